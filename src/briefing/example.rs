//! The old tests that are nearest to a task, cut down to code that still runs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::{MOST_FILES_PARSED, files_about};
use crate::agent::Brief;
use crate::error::Result;
use crate::referee::rules::{FileKind, Layout, is_test_line};
use crate::session::{Session, TaskState};
use crate::stack::source;
use crate::syntax::{Outline, TestCase};
use crate::text::identifiers;

/// An example is left out rather than cut. Below the first size, it may hold two tests.
const SHORT: usize = 1500;
const LONGEST: usize = 4000;

pub fn style_example(
    session: &Session,
    state: &TaskState,
    names: &BTreeSet<String>,
    brief: Brief,
) -> Result<Brief> {
    let (suite, own) = (session.suite(&state.proof.suite)?, state.proof.target_files());
    let with_tests = suite.passed().filter_map(|test| test.file.as_ref()).chain(&own);
    let mut files = Vec::from_iter(with_tests.collect::<BTreeSet<_>>());

    let (about, layout) = (files_about(session, state, names)?, session.layout(state));
    let code = about.iter().map(|(path, _)| path).filter(|it| layout.kind(it) == FileKind::Source);
    let named = state.task.text.split([' ', '`', '\n']).filter(|word| word.contains('/'));
    let places: Vec<_> = named.chain(code.map(String::as_str).take(MOST_FILES_PARSED)).collect();
    let words: BTreeSet<_> = places.iter().flat_map(|path| words_of(path)).collect();
    let topic: BTreeSet<_> = words_of(&state.task.title).collect();
    files.sort_by_cached_key(|path| {
        let text = about.iter().find(|(other, _)| other == *path).map_or("", |(_, text)| text);
        let shared =
            |with: &BTreeSet<String>| words_of(path).filter(|it| with.contains(it)).count();
        Reverse((own.contains(path), mentions(text, names), shared(&words) + shared(&topic)))
    });
    files.truncate(MOST_FILES_PARSED);
    let files = session.repo().read(&state.tree, &files)?;
    let example = files.iter().find_map(|(path, text)| example(&layout, path, text, names));
    Ok(brief.quote("style_example", "A nearby test, for its style", &example.unwrap_or_default()))
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| it.len() > 2).map(str::to_lowercase)
}

/// How many of `names` stand in `text`.
fn mentions(text: &str, names: &BTreeSet<String>) -> usize {
    identifiers(text).filter(|word| names.contains(*word)).collect::<BTreeSet<_>>().len()
}

/// The file with only its nearest tests, and all the set-up that they need.
fn example(layout: &Layout, path: &str, text: &str, names: &BTreeSet<String>) -> Option<String> {
    let Outline { mut tests, items, .. } = layout.outline(path, text);
    let lines = Vec::from_iter(text.lines());
    let named_in = |part: &RangeInclusive<u32>| {
        let own = lines.get(*part.start() as usize - 1..*part.end() as usize).unwrap_or_default();
        mentions(&own.join("\n"), names)
    };
    // Often only a group's set-up names the code.
    let set_ups: Vec<_> = items.iter().filter(|it| named_in(&it.lines) > 0).collect();
    let has_near_set_up = |test: &TestCase| {
        let groups = set_ups.iter().filter_map(|it| Some(it.names.split_last()?.1));
        groups.filter(|group| !group.is_empty()).any(|group| test.names.starts_with(group))
    };
    tests.retain(|test| !test.is_off && test.flaw.is_none());
    tests.sort_by_cached_key(|test| Reverse((named_in(&test.lines), has_near_set_up(test))));
    let with = |count: usize, longest: usize| {
        let kept = tests.get(..count)?;
        let is_unwanted = |names: &[String]| kept.iter().all(|test| test.names != names);
        let rest = source::without_tests(&layout.as_classified(path), text, &is_unwanted);
        let rest = without_code(layout, path, rest);
        (rest.len() <= longest).then(|| format!("{path}:\n{rest}"))
    };
    with(2, SHORT).or_else(|| with(1, LONGEST))
}

fn without_code(layout: &Layout, path: &str, text: String) -> String {
    if layout.kind(path) == FileKind::Test {
        return text;
    }
    let outline = layout.outline(path, &text);
    let lines = (1..).zip(text.lines()).filter(|(number, _)| is_test_line(&outline, *number));
    lines.flat_map(|(_, line)| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_example_is_the_nearest_test_with_its_set_up_and_all_its_brackets() {
        let head = "import { beforeEach, describe, it } from 'vitest';\n";
        let group = |name: &str| {
            format!(
                "describe('{name}', () => {{\n  beforeEach(() => db.reset());\n  \
                 it('works', () => expect({name}('{}')).toBe(1));\n}});\n",
                "a".repeat(900)
            )
        };
        let text = [head, &group("first"), &group("second"), &group("third")].concat();
        let shown = example(&Layout::default(), "a.test.js", &text, &["third".to_owned()].into());
        assert_eq!(shown.unwrap(), format!("a.test.js:\n{head}{}", group("third")));
    }

    #[test]
    fn a_test_is_near_if_its_set_up_names_the_code() {
        let class = |name: &str| {
            format!(
                "class {name}s(TestCase):\n    def setUp(self): self.it = {name}()\n    \
                 def test_a(self): assert self.it.a\n    def test_b(self): assert self.it.b\n"
            )
        };
        let text = class("Author") + &class("Book");
        let shown = example(&Layout::default(), "test_a.py", &text, &["Book".to_owned()].into());
        assert_eq!(shown.unwrap(), format!("test_a.py:\n{}", class("Book")));
    }
}
