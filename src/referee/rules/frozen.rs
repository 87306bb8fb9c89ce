//! From green on, the tests, their support and the runner's settings are as they were.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::edit::{called, is_among};
use super::{Edit, FileKind, Ruling};
use crate::domain::{Code, Finding};
use crate::stack::source;
use crate::syntax::{ItemKind, Outline, SyntaxHash};
use crate::text;

/// `with_tests` holds the files in which the runner finds tests. Examples elsewhere are only docs.
pub fn check(edits: &[Edit], with_tests: &BTreeSet<String>) -> Ruling {
    let changed = edits.iter().filter_map(|edit| protected(edit).or_else(|| altered(edit)));
    let lost = lost_examples(edits, with_tests).into_iter().map(|(edit, line, _)| {
        Finding::new(Code::TestChanged, "a doc test was changed or removed")
            .at(edit.path(), Some(line))
    });
    let evidence =
        format!("{} changed; no test, fixture or setting", text::count(edits.len(), "file"));
    Ruling::new(evidence, changed.chain(lost))
}

pub(super) fn protected(edit: &Edit) -> Option<Finding> {
    let message = || format!("{} was {}", edit.path(), edit.change.verb());
    (edit.kind == FileKind::Protected)
        .then(|| Finding::new(Code::ProtectedFileChanged, message()).at(edit.path(), None))
}

fn altered(edit: &Edit) -> Option<Finding> {
    let (path, verb) = (edit.path(), edit.change.verb());
    let whole_file =
        |code, what: &str| Some(Finding::new(code, format!("{what} was {verb}")).at(path, None));
    let is_readable = edit.is_parsed() && edit.after.syntax_error.is_none();
    match edit.kind {
        FileKind::Test if verb != "changed" || !is_readable => {
            whole_file(Code::TestChanged, &format!("{path}, which belongs to the tests,"))
        }
        FileKind::Test => altered_region(edit),
        _ if edit.settings_changed => {
            whole_file(Code::SettingsChanged, &format!("what {path} tells the runner"))
        }
        // A syntax error in the code can garble the tests below it, which is not tampering.
        FileKind::Source
            if edit.after.syntax_error.is_some() && edit.before.syntax_error.is_none() =>
        {
            let finding = Finding::new(Code::BuildFailed, format!("{path} has a syntax error"));
            altered_region(edit).map(|_| finding.at(path, edit.after.syntax_error))
        }
        _ => altered_region(edit).or_else(|| redefined_assertion(edit)),
    }
}

/// A macro of the code's own is what the tests after it get under that name, and Go lets a package
/// give its tests another `len` or `nil`.
fn redefined_assertion(edit: &Edit) -> Option<Finding> {
    let old = edit.code(&edit.before);
    let is_assertion = |name: &String| {
        name == "assert"
            || name.starts_with("assert_")
            || source::any_stack(|it| it.scoping.redefinable_names.has(name))
    };
    let item = edit.code(&edit.after).into_iter().find(|item| {
        item.kind == ItemKind::Statement
            && item.names.last().is_some_and(is_assertion)
            && !is_among(item, &old)
    })?;
    let message = format!("{}, which the tests use, was redefined", called(item));
    Some(Finding::new(Code::TestChanged, message).at(edit.path(), Some(*item.lines.start())))
}

#[derive(Clone, Copy)]
struct Region<'o> {
    names: &'o [String],
    hash: SyntaxHash,
    line: u32,
    is_test: bool,
}

/// Those of `regions` that `others` lack.
fn lacking<'o>(regions: &[Region<'o>], others: &[Region<'o>]) -> Vec<Region<'o>> {
    let others: BTreeSet<_> = others.iter().map(|it| (it.names, it.hash)).collect();
    regions.iter().filter(|it| !others.contains(&(it.names, it.hash))).copied().collect()
}

fn regions<'o>(edit: &Edit, outline: &'o Outline) -> Vec<Region<'o>> {
    let tests = outline.tests.iter().map(|it| (&it.names, it.hash, &it.lines, true));
    let support =
        edit.support(outline).into_iter().map(|it| (&it.names, it.hash, &it.lines, false));
    let region = |(names, hash, lines, is_test): (&'o Vec<String>, _, &RangeInclusive<u32>, _)| {
        Region { names, hash, line: *lines.start(), is_test }
    };
    tests.chain(support).map(region).collect()
}

fn altered_region(edit: &Edit) -> Option<Finding> {
    let (old, new) = (regions(edit, &edit.before), regions(edit, &edit.after));
    let (gone, added) = (lacking(&old, &new), lacking(&new, &old));
    let (region, verb) = if let Some(gone) = gone.first() {
        let successor = added.iter().find(|it| it.names == gone.names);
        successor.map_or((gone, "removed"), |successor| (successor, "changed"))
    } else if let Some(added) = added.first() {
        (added, "added")
    } else if is_reordered(edit) || old.len() != new.len() {
        (new.first()?, "moved")
    } else {
        return None;
    };
    let name = region.names.join("::");
    let finding = |what: &str| {
        Finding::new(Code::TestChanged, format!("{what} was {verb}"))
            .at(edit.path(), Some(region.line))
    };
    Some(match (region.is_test, name.is_empty()) {
        (true, _) => finding(&format!("the test {name}")).about(&name),
        (false, false) => finding(&format!("`{name}`, which the tests use,")),
        (false, true) => finding("code that the tests use"),
    })
}

/// Formatters sort imports. Any other order decides which definition wins and what runs first.
fn is_reordered(edit: &Edit) -> bool {
    let order = |outline| {
        let support = edit.support(outline).into_iter();
        let placed = support.filter(|item| item.kind != ItemKind::Import);
        let tests = outline.tests.iter().map(|test| (*test.lines.start(), test.hash));
        let mut placed: Vec<_> =
            placed.map(|item| (*item.lines.start(), item.hash)).chain(tests).collect();
        placed.sort_by_key(|(line, _)| *line);
        placed.into_iter().map(|(_, hash)| hash).collect::<Vec<_>>()
    };
    order(&edit.before) != order(&edit.after)
}

/// The old doc tests that are in none of the changed files any more: where each was, and its owner.
pub(super) fn lost_examples<'e>(
    edits: &'e [Edit],
    with_tests: &BTreeSet<String>,
) -> Vec<(&'e Edit, u32, String)> {
    let hashes = |edit: &'e Edit| edit.after.doc_tests.iter().map(|it| (edit.path(), it.hash));
    let mut kept: Vec<_> = edits.iter().flat_map(hashes).collect();
    let mut lost = Vec::new();
    for edit in edits.iter().filter(|edit| with_tests.contains(edit.path())) {
        for example in &edit.before.doc_tests {
            // What stands in its place runs under its id, wherever a copy of it may be.
            let is_replaced = edit.after.doc_tests.iter().any(|new| {
                new.owner == example.owner
                    && edit.before.doc_tests.iter().all(|old| old.hash != new.hash)
            });
            let is_it = |&(path, hash): &(&str, SyntaxHash)| {
                hash == example.hash && (path == edit.path() || !is_replaced)
            };
            match kept.iter().position(is_it) {
                Some(place) => drop(kept.swap_remove(place)),
                None => lost.push((edit, *example.lines.start(), example.owner.clone())),
            }
        }
        if !edit.is_parsed() && edit.kind != FileKind::Test {
            let new = prose_examples(edit.change.new_text());
            let old = prose_examples(edit.change.old_text()).into_iter();
            let gone = old.filter(|(_, example)| new.iter().all(|(_, kept)| kept != example));
            lost.extend(gone.map(|(line, _)| (edit, line, String::new())));
        }
    }
    lost
}

/// The fenced blocks and `>>>` sessions of a document, with their first lines.
fn prose_examples(text: &str) -> Vec<(u32, String)> {
    let mut examples = Vec::<(u32, String)>::new();
    let (mut in_fence, mut in_session) = (false, false);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        if !in_fence && (is_fence || !in_session && line.starts_with(">>>")) {
            examples.push((number, String::new()));
        }
        in_session = !in_fence && !line.is_empty() && (in_session || line.starts_with(">>>"));
        if let Some((_, example)) =
            examples.last_mut().filter(|_| in_fence || is_fence || in_session)
        {
            example.extend([line, "\n"]);
        }
        in_fence ^= is_fence;
    }
    examples
}
