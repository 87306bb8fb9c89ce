//! A test specification: cases with ids, as table rows, headings or list items.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::markup::{self, mentions};
use crate::document::tracker::id::NAMED;
use crate::domain::Bug;

#[derive(Clone, Debug, PartialEq)]
pub struct SpecCase {
    pub id: String,
    /// All that the specification says about it.
    pub text: String,
}

impl SpecCase {
    pub fn is_about(&self, bug: &Bug) -> bool {
        bug.is_called(&self.id) || mentions(&bug.entry, &self.id) || mentions(&self.text, &bug.id)
    }
}

pub(super) fn cases(text: &str) -> Vec<SpecCase> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        markup::pattern(&format!(
            r"^\s*(?:#+|\||[-*+](?: \[.\])?|[0-9]+\.)\s*[*`\[]*({NAMED})(?-u:\b)"
        ))
    });
    let mut cases = Vec::<SpecCase>::new();
    let (mut header, mut open_level) = ("", None);
    for line in markup::lines(text).map(|line| &text[line]) {
        let level = line.len() - line.trim_start_matches('#').len();
        let is_row = line.trim_start().starts_with('|');
        header = if !is_row {
            ""
        } else if header.is_empty() {
            line
        } else {
            header
        };
        open_level.take_if(|open| (1..=*open).contains(&level));
        match (START.captures(line), cases.last_mut()) {
            (Some(found), _) if level > 0 || open_level.is_none() => {
                let text = if is_row { format!("{header}\n{line}") } else { line.to_owned() };
                cases.push(SpecCase { id: found[1].to_owned(), text });
                open_level = (level > 0).then_some(level);
            }
            (_, Some(case)) if open_level.is_some() => case.text.extend(["\n", line]),
            _ => {}
        }
    }
    cases
}
