//! What the text alone shows of code in a language that provegreen does not parse.

use similar::{ChangeTag, TextDiff};

use super::words::words;
use super::{Edit, FileKind, Target};
use crate::domain::{Code, Finding};
use crate::paths::extension;
use crate::text::identifiers;

/// Words that decide or repeat something, which no stub does.
const LOGIC: &[&str] =
    &["if", "elif", "elsif", "elseif", "unless", "for", "foreach", "while", "until", "switch"];
/// Words that can keep an old test from running to its end, or run around it.
const INTRUSIONS: &[&str] = &[
    "return", "exit", "skip", "pending", "next", "try", "begin", "rescue", "catch", "before",
    "after", "around", "setup", "set", "teardown", "tear", "todo", "disabled", "ignore",
];
const CHECKS: &[&str] = &["assert", "expect", "should", "refute", "check", "require", "must"];
const TAP_CHECKS: &[&str] = &["is", "isnt", "ok", "like", "unlike", "cmp"];
const IMPORTS: &[&str] = &["import", "use", "using", "include", "alias", "load", "open"];
const DEFINITIONS: &[&str] = &["def", "function", "fun", "func", "sub"];
const SHORTEST_ECHO: usize = 5;

/// A line that is new, and its number.
type Line<'a> = (u32, &'a str);

impl Edit {
    /// The runs of new lines, without blank ones and comments. `None` if an old line is gone,
    /// other than one that `may_go`.
    fn insertions(&self, may_go: impl Fn(&str) -> bool) -> Option<Vec<Vec<Line<'_>>>> {
        let (old, new) = (self.change.old_text(), self.change.new_text());
        let [old, new] = [old, new].map(|it| it.lines().map(str::trim_end).collect::<Vec<_>>());
        let mut runs = vec![Vec::new()];
        for change in TextDiff::from_slices(&old, &new).iter_all_changes() {
            let line = change.value();
            match (change.tag(), change.new_index(), runs.last_mut()) {
                _ if is_prose(line) => {}
                (ChangeTag::Delete, ..) if !may_go(line) => return None,
                (ChangeTag::Insert, Some(index), Some(run)) => {
                    run.push((index as u32 + 1, new[index]))
                }
                (ChangeTag::Equal, _, Some(run)) if !run.is_empty() => runs.push(Vec::new()),
                _ => {}
            }
        }
        Some(runs)
    }
}

fn is_prose(line: &str) -> bool {
    let line = line.trim();
    matches!(line, "" | "#" | "*" | "/**" | "*/")
        || ["# ", "//", "-- ", "* ", ";; ", "% "].iter().any(|start| line.starts_with(start))
        || line.starts_with("/*") && line.ends_with("*/")
}

/// What is in quotes, or else all the rest.
fn pieces(line: &str, quoted: bool) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    while let Some(start) = rest.find(['"', '\'']) {
        let (before, after) = (&rest[..start], &rest[start + 1..]);
        let Some((inside, later)) = after.split_once(&rest[start..=start]) else { break };
        pieces.push(if quoted { inside } else { before });
        rest = later;
    }
    pieces.extend((!quoted).then_some(rest));
    pieces
}

/// At red, the code may gain lines with no logic in them. A stub may make way for another.
pub(super) fn more_than_stubs(edit: &Edit) -> Option<Finding> {
    let finding = |what: &str, line| {
        Finding::new(Code::CodeInRed, format!("{} {what}", edit.path())).at(edit.path(), line)
    };
    let is_stub = |line: &str| {
        let words = words(line).concat();
        ["notimplemented", "todo", "unsupported"].iter().any(|sign| words.contains(sign))
    };
    let Some(runs) = edit.insertions(is_stub) else {
        return Some(finding("lost or changed a line, where only stubs may be added", None));
    };
    let has_logic = |(_, line): &Line| {
        let mut names = pieces(line, false).into_iter().flat_map(identifiers);
        !line.starts_with('#') && names.any(|name| LOGIC.contains(&name))
    };
    let (line, _) = runs.into_iter().flatten().find(has_logic)?;
    Some(finding("gained a branch or a loop, which is more than a stub", Some(line)))
}

/// Whether a test file gained nothing but whole blocks, assertions and imports.
pub(super) fn only_gains_tests(edit: &Edit) -> bool {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let is_harmless = |run: &Vec<Line>| {
        // A line is inside a new block only after a new line that is less indented.
        let mut outermost = usize::MAX;
        let mut outer = run.iter().enumerate().filter(|(_, (_, line))| {
            outermost = outermost.min(depth(line));
            depth(line) == outermost
        });
        outer.all(|(place, (_, line))| {
            let next = run.iter().skip(place + 1).find(|(_, next)| next.trim() != "{");
            may_stand_among_tests(line, next.is_some_and(|it| depth(it.1) > depth(line)), edit)
        })
    };
    edit.is_unread && edit.insertions(|_| false).is_some_and(|runs| runs.iter().all(is_harmless))
}

fn may_stand_among_tests(line: &str, opens_a_block: bool, edit: &Edit) -> bool {
    let all = words(&pieces(line, false).concat());
    let is_modifier = |word: &&str| {
        DEFINITIONS.contains(word) || matches!(*word, "public" | "protected" | "override" | "this")
    };
    let first = all.iter().map(String::as_str).find(|word| !is_modifier(word));
    let has = |wanted: &[&str]| all.iter().any(|word| wanted.contains(&word.as_str()));
    let is_redefined = || has(DEFINITIONS) && edit.change.old_text().lines().any(|it| it == line);
    match first {
        None | Some("end") => !line.contains("/*"),
        Some(word) if LOGIC.contains(&word) || INTRUSIONS.contains(&word) => false,
        _ if opens_a_block => !is_redefined(),
        Some(word) => {
            has(CHECKS)
                || [TAP_CHECKS, IMPORTS].iter().any(|words| words.contains(&word))
                || line.trim_start().starts_with(['@', '['])
                || line.trim_start().starts_with("#[")
        }
    }
}

/// The line that names a test, with the comments and marks above it.
pub(super) fn labels<'e>(target: &Target, edits: &'e [Edit]) -> Vec<&'e str> {
    let is_home = |it: &&Edit| target.file.as_deref().is_none_or(|file| file == it.path());
    let name = target.names.last().map(|name| words(name)).unwrap_or_default();
    let names_it = |line: &&str| {
        let mut titles = pieces(line, true).into_iter().map(words);
        !name.is_empty() && words(line).windows(name.len()).any(|part| part == name)
            || titles.any(|title| title.len() > 1 && name.ends_with(&title))
    };
    let about = |edit: &'e Edit| {
        let lines: Vec<_> = edit.change.new_text().lines().collect();
        let place = lines.iter().position(names_it)?;
        let is_note = |line: &&&str| {
            !line.trim().is_empty() && (is_prose(line) || line.trim().starts_with(['@', '#']))
        };
        let above = lines[..place].iter().rev().take_while(is_note);
        let inside = lines.iter().skip(place + 1).filter(|line| line.trim() != "{");
        Some(above.chain(inside.take_while(is_note)).chain([&lines[place]]).copied().collect())
    };
    let tests = edits.iter().filter(|edit| edit.kind == FileKind::Test && edit.is_unread);
    tests.filter(is_home).find_map(about).unwrap_or_default()
}

/// The first new line of code that quotes a text which one of `tests` quotes too.
pub(super) fn echo<'e>(edit: &'e Edit, tests: &[(String, String)], task: &str) -> Option<Line<'e>> {
    let is_import = |line: &str| {
        identifiers(line)
            .next()
            .is_some_and(|it| IMPORTS.contains(&it) || it.starts_with("require"))
    };
    let lines = tests.iter().flat_map(|(_, text)| text.lines()).filter(|line| !is_import(line));
    let mut values: Vec<_> = lines.flat_map(|line| pieces(line, true)).collect();
    // A message or a key that the task dictates has to be spelled out. An example does not.
    let is_dictated = |value: &str| task.contains(value) && value.chars().all(char::is_lowercase);
    values.retain(|value| value.len() >= SHORTEST_ECHO && !is_dictated(value));
    let raises = |line: &str| identifiers(line).any(|it| matches!(it, "throw" | "raise" | "die"));
    let repeats = |(_, line): &Line| {
        !raises(line) && pieces(line, true).iter().any(|piece| values.contains(piece))
    };
    edit.new_code().into_iter().find(repeats)
}

/// Says what red's gates could not check.
pub fn caveat(edits: &[Edit]) -> Option<Finding> {
    let unread = edits.iter().find(|edit| edit.is_unread)?;
    let message = format!(
        "`.{}` files are not parsed: stubs and additions to old tests are judged by their lines, \
         and no test is checked for empty assertions or for running the code",
        extension(unread.path())
    );
    Some(Finding::new(Code::CheckUnavailable, message))
}
