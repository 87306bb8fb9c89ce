//! Git objects, and the difference between two trees.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

/// The id of a commit, tree or blob.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Oid(pub String);

impl Oid {
    /// A digest: the id that git gives a file of these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let mut digest = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
        digest.update(bytes);
        Self(digest.digest().to_string())
    }

    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub phase: String,
    pub sha: Oid,
    pub subject: String,
}

/// One path that differs. A side without the file is `None`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String),
    /// Binary, very large, a link or a submodule.
    Opaque,
}

impl Change {
    pub fn old_text(&self) -> &str {
        text_of(self.before.as_ref())
    }

    pub fn new_text(&self) -> &str {
        text_of(self.after.as_ref())
    }

    pub fn is_opaque(&self) -> bool {
        [&self.before, &self.after].contains(&&Some(Content::Opaque))
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    /// The numbers of the lines that are new or different, from 1.
    pub fn new_lines(&self) -> BTreeSet<u32> {
        let diff = TextDiff::from_lines(self.old_text(), self.new_text());
        let inserted = diff.iter_all_changes().filter(|line| line.tag() == ChangeTag::Insert);
        inserted.filter_map(|line| u32::try_from(line.new_index()? + 1).ok()).collect()
    }

    /// Of those, the ones beyond the number of old lines that they replace.
    pub fn surplus_lines(&self) -> BTreeSet<u32> {
        let diff = TextDiff::from_lines(self.old_text(), self.new_text());
        let surplus = diff.ops().iter().flat_map(|op| op.new_range().skip(op.old_range().len()));
        surplus.filter_map(|index| u32::try_from(index + 1).ok()).collect()
    }

    /// Where a line of the old text is in the new.
    pub fn follow(&self, line: u32) -> u32 {
        let diff = TextDiff::from_lines(self.old_text(), self.new_text());
        let mut lines = diff.iter_all_changes();
        let same = lines.find(|it| it.old_index().is_some_and(|old| old + 1 == line as usize));
        same.and_then(|it| u32::try_from(it.new_index()? + 1).ok()).unwrap_or(line)
    }

    pub fn unified(&self) -> String {
        if self.is_opaque() {
            return format!("{} {} (not text)\n", self.path, self.verb());
        }
        let diff = TextDiff::from_lines(self.old_text(), self.new_text());
        let (old, new) = (format!("a/{}", self.path), format!("b/{}", self.path));
        diff.unified_diff().header(&old, &new).to_string()
    }
}

fn text_of(content: Option<&Content>) -> &str {
    match content {
        Some(Content::Text(text)) => text,
        Some(Content::Opaque) | None => "",
    }
}
