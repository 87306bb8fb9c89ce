//! Takes tests out of a file, with whatever only they needed.

use std::collections::BTreeSet;
use std::ops::Range;

use super::file::{File, Source};
use super::part::{Part, Role};
use super::rows;
use super::tree::{Node, Shape};

/// Removing a helper can leave another unused, and a list of imports loses one name at a time.
const MOST_SWEEPS: usize = 40;

pub fn without_tests(source: Source, is_unwanted: &dyn Fn(&[String]) -> bool) -> String {
    let tests = |file: &File| {
        let unwanted = file.parts.iter().filter(|it| it.test().is_some() && is_unwanted(&it.names));
        unwanted.map(Part::range).collect()
    };
    let Some(mut rest) = cut(source, tests) else { return source.text.to_owned() };
    let was_used = source.read(used_names).unwrap_or_default();
    let held_tests = source.read(groups_with_tests).unwrap_or_default();
    for _ in 0..MOST_SWEEPS {
        match cut(Source { text: &rest, ..source }, |file| leftovers(file, &was_used, &held_tests))
        {
            Some(tidier) => rest = tidier,
            None => break,
        }
    }
    rest
}

/// The text without some rows of a test's table. `None` unless that has one row for each of `keep`.
pub fn without_rows(source: Source, names: &[String], keep: &[bool]) -> Option<String> {
    if source.read(|file| rows::nodes(file, names).len())? != keep.len() || !keep.contains(&false) {
        return None;
    }
    // One at a time, since neighbours would both take the comma between them.
    let mut unwanted = (0..keep.len()).rev().filter(|place| !keep[*place]);
    unwanted.try_fold(source.text.to_owned(), |text, place| {
        let row = |file: &File| rows::nodes(file, names).get(place).copied().map(with_comma);
        cut(Source { text: &text, ..source }, |file| Vec::from_iter(row(file)))
    })
}

/// `None` if `pick` picks nothing.
fn cut(source: Source, pick: impl Fn(&File) -> Vec<Range<usize>>) -> Option<String> {
    let text = source.text;
    let mut ranges = source.read(pick).filter(|ranges| !ranges.is_empty())?;
    ranges.sort_by_key(|range| range.start);
    let (mut rest, mut done) = (String::new(), 0);
    for range in ranges {
        rest += text.get(done..range.start).unwrap_or_default();
        done = done.max(range.end);
        let after = text.get(done..).unwrap_or_default();
        let line_end = after.find('\n').map_or(after.len(), |end| end + 1);
        let (line, later) = after.split_at(line_end);
        let indented = rest.trim_end_matches([' ', '\t']).len();
        let starts_line =
            rest.get(..indented).is_some_and(|it| it.is_empty() || it.ends_with('\n'));
        if starts_line && matches!(line.trim(), "" | ";") {
            rest.truncate(indented);
            done += line_end;
            done += blank_lines_to_drop(&mut rest, later);
        } else {
            done += after.len() - after.trim_start_matches(' ').len();
        }
    }
    Some(rest + text.get(done..).unwrap_or_default())
}

/// Of the gaps before and after what was cut, one stays. Returns how much of `later` to skip.
fn blank_lines_to_drop(earlier: &mut String, later: &str) -> usize {
    let blank = later.split_inclusive('\n').take_while(|line| line.trim().is_empty());
    let gap: usize = blank.map(str::len).sum();
    let is_last = later.trim_start().is_empty() || later.trim_start().starts_with(['}', ')', ']']);
    let last_line_end = earlier.trim_end().len();
    let own_break = earlier.get(last_line_end..).and_then(|gap| gap.find('\n'));
    let kept = own_break.map_or(earlier.len(), |at| last_line_end + at + 1);
    if is_last || gap >= earlier.len() - kept && !earlier.trim_end().ends_with(['{', ':']) {
        earlier.truncate(kept);
        return if is_last || earlier.is_empty() { gap } else { 0 };
    }
    gap
}

/// The node with the comma that belongs to it.
fn with_comma(node: Node) -> Range<usize> {
    let brackets =
        node.parent().filter(|it| it.is_among(|it| it.attribute_brackets) && !it.has_token(","));
    let Range { start, end } = brackets.unwrap_or(node).range();
    let is_comma = |token: &Node| token.text() == ",";
    if let Some(comma) = node.next_token().filter(is_comma) {
        return start..comma.range().end;
    }
    let earlier = node.parent().into_iter().flat_map(Node::tokens).take_while(|it| *it != node);
    earlier.last().filter(is_comma).map_or(start, |comma| comma.range().start)..end
}

/// The names that are mentioned outside the parts that define them.
fn used_names(file: &File) -> BTreeSet<String> {
    let definers: Vec<_> = file.parts.iter().filter(|part| is_support(file, part)).collect();
    let is_defining = |name: &Node| {
        definers.iter().any(|part| part.name() == name.text() && part.node.contains(*name))
    };
    let words = file.root.descendants().filter(|it| it.is_named() && it.tokens().next().is_none());
    words.filter(|word| !is_defining(word)).map(|word| word.text().to_owned()).collect()
}

fn is_support(file: &File, part: &Part) -> bool {
    let is_called_by_name = match part.role {
        Role::Function { automatic, .. } => !automatic,
        Role::Import | Role::Value(_) => true,
        _ => false,
    };
    is_called_by_name && (file.is_test || part.test_only)
}

fn groups_with_tests(file: &File) -> BTreeSet<Vec<String>> {
    let tests = file.parts.iter().filter(|part| part.test().is_some());
    let scopes =
        tests.flat_map(|test| (1..test.names.len()).filter_map(|end| test.names.get(..end)));
    scopes.map(<[String]>::to_vec).collect()
}

fn leftovers(
    file: &File,
    was_used: &BTreeSet<String>,
    held_tests: &BTreeSet<Vec<String>>,
) -> Vec<Range<usize>> {
    let (is_used, holds_tests) = (used_names(file), groups_with_tests(file));
    let is_emptied = |part: &&Part| {
        matches!(part.role, Role::Class | Role::Group)
            && held_tests.contains(&part.names)
            && !holds_tests.contains(&part.names)
    };
    let is_unused = |part: &Part| {
        is_support(file, part) && was_used.contains(part.name()) && !is_used.contains(part.name())
    };
    let place = |part: &Part| {
        let mut sharing = file.parts.iter().filter(|other| other.node == part.node);
        if sharing.all(is_unused) {
            return Some(list_of(part).map_or(part.range(), |_| with_comma(part.node)));
        }
        // One name of an import that brings in several.
        let mut names =
            part.node.descendants().filter(|it| it.is_named() && it.text() == part.name());
        let entry = names.find(|it| it.parent().is_some_and(|list| list.has_token(",")))?;
        (!entry.is(Shape::Text)).then(|| with_comma(entry))
    };
    let emptied = file.parts.iter().filter(is_emptied).map(Part::range);
    let mut unused: Vec<_> = file.parts.iter().filter(|part| is_unused(part)).collect();
    // Neighbours in a list would both take the comma between them.
    unused.dedup_by_key(|part| list_of(part).unwrap_or(part.node.range()));
    emptied.chain(unused.into_iter().filter_map(place)).collect()
}

/// The declaration that it shares with others, as in `let a = 1, b = 2`.
fn list_of(part: &Part) -> Option<Range<usize>> {
    part.node.parent().filter(|it| it.has_token(",")).map(Node::range)
}
