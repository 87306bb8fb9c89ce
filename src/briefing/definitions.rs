//! Where the names that a task or its tests use are defined.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{MOST_FILES_PARSED, MOST_NAMES, files_about};
use crate::error::Result;
use crate::pattern::Words;
use crate::referee::rules::{FileKind, Layout};
use crate::session::{Session, TaskState};
use crate::stack::project;
use crate::syntax::{Item, ItemKind};
use crate::text;

const MOST_MEMBERS: usize = 8;
/// A name after one of these is used. After any other word, or a receiver, it may be defined.
const USES: Words = Words(
    "and as assert await else extends from if implements import in is new not of or raise return \
     throw with yield",
);

pub(super) fn signatures(
    session: &Session,
    state: &TaskState,
    names: &BTreeSet<String>,
) -> Result<Vec<String>> {
    Ok(definitions(&session.layout(state), files_about(session, state, names)?, names))
}

fn definitions(
    layout: &Layout,
    mut files: Vec<(String, String)>,
    names: &BTreeSet<String>,
) -> Vec<String> {
    files.retain(|(path, _)| layout.kind(path) == FileKind::Source);
    // Parsing is slow, so the likeliest files come first.
    files.sort_by_cached_key(|(path, text)| {
        (project::is_illustration(path), Reverse(seem_defined(text, names)))
    });
    let (mut found, mut members) = (Vec::new(), Vec::new());
    for (path, text) in files.iter().take(MOST_FILES_PARSED) {
        if project::is_illustration(path) && !found.is_empty() {
            break;
        }
        let mut items = layout.outline(path, text).items;
        items.retain(|item| !item.test_only);
        let is_named = |item: &Item| item.names.last().is_some_and(|name| names.contains(name));
        for item in items.iter().filter(|item| is_named(item)) {
            found.extend(line(path, item));
            let own = items.iter().filter(|it| is_member(it, item) && !is_named(it));
            members.extend(own.filter_map(|it| line(path, it)).take(MOST_MEMBERS));
        }
    }
    found.into_iter().chain(members).take(MOST_NAMES).collect()
}

pub(super) fn seem_defined(text: &str, names: &BTreeSet<String>) -> usize {
    let follows = |name: &&String| {
        let mut earlier = text
            .match_indices(name.as_str())
            .filter_map(|(at, _)| text.get(..at)?.strip_suffix(' '));
        earlier.any(|before| {
            let word = before.rsplit(|c| !text::is_name_character(c)).next().unwrap_or_default();
            before.ends_with([')', '>']) || !word.is_empty() && !USES.has(word)
        })
    };
    names.iter().filter(follows).count()
}

/// A public method of the type, also in a block of its own that ends in the type's name.
pub(super) fn is_member(item: &Item, owner: &Item) -> bool {
    let ([.., scope, _], Some(name)) = (item.names.as_slice(), owner.names.last()) else {
        return false;
    };
    owner.kind == ItemKind::Declaration
        && scope.rsplit(' ').next() == Some(name)
        && matches!(&item.kind, ItemKind::Function(function) if !function.private)
}

fn line(path: &str, item: &Item) -> Option<String> {
    let shown = match &item.kind {
        ItemKind::Function(function) if function.stub && item.substance.is_empty() => {
            format!("`{}` (a stub)", function.signature)
        }
        ItemKind::Function(function) => format!("`{}`", function.signature),
        ItemKind::Declaration => format!("the type `{}`", item.names.join(".")),
        ItemKind::Value { .. } => format!("the value `{}`", item.names.join(".")),
        ItemKind::Import | ItemKind::Statement => return None,
    };
    Some(text::head(&format!("{path}:{}: {shown}", item.lines.start()), 240))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_found_among_many_uses_and_an_examples_namesake() {
        let file = |path: &str, text: &str| (path.to_owned(), text.to_owned());
        let uses = "from types import IntRange\nsize = IntRange(1)\n";
        let mut files = vec![file("examples/a.py", "def clamp(ctx):\n    return ctx\n")];
        files.extend((0..20).map(|number| file(&format!("src/a{number}.py"), uses)));
        let class = "class IntRange:\n    def convert(self, value):\n        return int(value)\n";
        files.push(file("src/types.py", class));
        let names = ["IntRange", "clamp"].map(str::to_owned).into();
        assert_eq!(
            definitions(&Layout::default(), files, &names),
            ["src/types.py:1: the type `IntRange`", "src/types.py:2: `def convert(self, value)`"]
        );
    }
}
