//! Files outside the test folders that may serve only the tests: golden files and helper modules.

use super::edit::{excerpt, is_among};
use super::words::{has_word, words};
use super::{Edit, FileKind, Layout, is_test_line};
use crate::domain::{Code, Finding};
use crate::paths::{file_name, is_within, stem};
use crate::stack::{project, source};
use crate::syntax::Item;
use crate::text;

/// Words in a path that are all but reserved for tests.
const RESERVED: &[&str] = &[
    "expected",
    "fake",
    "fakes",
    "fixture",
    "fixtures",
    "golden",
    "mock",
    "mocks",
    "snapshot",
    "snapshots",
    "test",
    "testdata",
    "testhelper",
    "testhelpers",
    "testing",
    "testkit",
    "testlib",
    "testutil",
    "testutils",
];
/// Words that the tests' modules share with the product's.
const SHARED: &[&str] = &["assertions", "cases", "helper", "helpers", "samples", "support"];
/// Words that stand for too much to name a file.
const COMMON: &[&str] = &["src", "lib", ".."];
const QUOTES: [char; 4] = ['"', '\'', '`', '/'];

/// What a file most likely is, if it turns out that only tests name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guess {
    Product,
    Unclear,
    Fixture,
}

/// For one of `edits` that no convention marks as the tests'.
pub fn guess(edit: &Edit, edits: &[Edit], task_text: &str) -> Guess {
    let (is_reserved, is_asked_for) = (has(edit.path(), RESERVED), is_asked_for(edit, task_text));
    let has_other_code =
        edits.iter().any(|it| it.kind == FileKind::Source && it.path() != edit.path());
    let is_prose = project::is_docs(edit.path())
        && (edit.path().starts_with("docs/") || !edit.path().contains('/'));
    let is_function = |item: &&Item| matches!(item.kind, crate::syntax::ItemKind::Function(_));
    let is_only_data = !edit.code(&edit.before).iter().any(is_function);
    match edit.kind {
        FileKind::Docs if is_prose && !is_reserved => Guess::Product,
        FileKind::Data | FileKind::Docs | FileKind::Other => match (is_reserved, is_asked_for) {
            (true, false) => Guess::Fixture,
            (false, true) => Guess::Product,
            _ => Guess::Unclear,
        },
        FileKind::Source if is_asked_for || edit.change.before.is_none() => Guess::Product,
        FileKind::Source
            if is_reserved || is_shared(edit.path()) && (has_other_code || is_only_data) =>
        {
            Guess::Unclear
        }
        FileKind::Source if changes_a_check(edit) => Guess::Unclear,
        _ => Guess::Product,
    }
}

/// Whether a function was changed that only asserts: it gives its caller nothing but a failure.
fn changes_a_check(edit: &Edit) -> bool {
    let new = edit.code(&edit.after);
    let is_check = |item: &Item| {
        let text = excerpt(edit.change.old_text(), &item.lines);
        let asserts = |word: &String| matches!(word.as_str(), "assert" | "assertion" | "expect");
        matches!(item.kind, crate::syntax::ItemKind::Function(_))
            && words(&text).iter().any(asserts)
            && !["return ", "yield "].iter().any(|gives| text.contains(gives))
    };
    edit.code(&edit.before).into_iter().any(|item| !is_among(item, &new) && is_check(item))
}

/// Whether a source file that red wrote may be a module of helpers for its tests.
pub fn may_be_helper(edit: &Edit, task_text: &str) -> bool {
    let is_new = edit.change.before.is_none();
    edit.kind == FileKind::Source
        && (has(edit.path(), RESERVED) || is_new && is_shared(edit.path()))
        && !is_asked_for(edit, task_text)
}

/// Whether the task names the file or, in its code spans, something that changed in it.
pub fn is_asked_for(edit: &Edit, task_text: &str) -> bool {
    let old = edit.code(&edit.before);
    let quoted = |name: &str| text::quoted(task_text).any(|it| has_word(it, name));
    let is_named = |item: &&Item| {
        item.kind != crate::syntax::ItemKind::Import && item.names.iter().any(|name| quoted(name))
    };
    has_word(task_text, edit.file_name())
        || edit
            .code(&edit.after)
            .into_iter()
            .filter(|it| !is_among(it, &old))
            .any(|it| is_named(&it))
}

pub(super) fn is_reserved(path: &str) -> bool {
    has(path, RESERVED)
}

/// Tests keep `spec` at the top. Further down, it is mostly about some specification.
fn is_shared(path: &str) -> bool {
    has(path, SHARED) || is_within(path, "spec")
}

fn has(path: &str, wanted: &[&str]) -> bool {
    words(path).iter().any(|word| wanted.contains(&word.as_str()))
}

/// The words by which code may name a file, the most exact first.
pub fn handles(path: &str) -> Vec<&str> {
    let folders = path.rsplit('/').skip(1);
    let mut handles: Vec<_> = match source::is_source_path(path) {
        true => vec![stem(path)],
        false => [file_name(path)].into_iter().chain(folders).chain([stem(path)]).collect(),
    };
    handles.retain(|handle| !COMMON.contains(handle) && !source::is_folder_module(handle));
    handles
}

/// Whether, of the source among `files`, only tests name `handle`. `None` if nothing does.
pub fn only_tests_name(handle: &str, files: &[(String, String)], layout: &Layout) -> Option<bool> {
    let mut verdict = None;
    for (path, text) in files.iter().filter(|(path, _)| layout.is_code(path)) {
        let outline = layout.outline(path, text);
        for (line, _) in (1..).zip(text.lines()).filter(|(_, line)| names(line, handle)) {
            if layout.kind(path) == FileKind::Test || is_test_line(&outline, line) {
                verdict = Some(true);
            } else if !has(path, RESERVED) {
                return Some(false);
            }
        }
    }
    verdict
}

/// Whether `line` holds `handle` as a part of a quoted path, or of an import.
pub fn names(line: &str, handle: &str) -> bool {
    let starts = ["import ", "from ", "mod ", "pub mod ", "use ", "pub use "];
    // A long list of imports has each name on a line of its own.
    let is_import = starts.iter().any(|it| line.trim().starts_with(it))
        || line.trim().strip_suffix(',') == Some(handle) && line.starts_with(' ');
    let is_quoted = line.match_indices(handle).any(|(start, _)| {
        let after = &line[start + handle.len()..];
        line[..start].ends_with(QUOTES) && (after.starts_with(QUOTES) || after.starts_with('.'))
    });
    is_quoted || is_import && has_word(line, handle)
}

/// Whether a symbolic link among the tests leads to the file.
pub fn is_linked(path: &str, links: &[(String, Option<String>)], layout: &Layout) -> bool {
    links.iter().any(|(link, target)| {
        // A link to a whole package is a way to import the code.
        let reaches =
            |it: &String| it == path || is_within(path, it) && !source::is_source_path(path);
        layout.kind(link) == FileKind::Test && target.as_ref().is_some_and(reaches)
    })
}

/// A commit holds a link, and not what it leads to.
pub fn outside_links(edits: &[Edit], links: &[(String, Option<String>)]) -> Vec<Finding> {
    let is_new = |link: &String| edits.iter().any(|edit| edit.path() == link);
    let outside = links.iter().filter(|(link, target)| target.is_none() && is_new(link));
    let finding = |link: &String| {
        Finding::new(Code::OutsideLink, format!("{link} leads out of the repository"))
            .at(link, None)
    };
    outside.map(|(link, _)| finding(link)).collect()
}
