//! The old lines whose code a change really replaces, and does not just move, reformat or rename.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{DiffTag, TextDiff};

use super::{Edit, FileKind, Layout};
use crate::domain::Change;
use crate::stack::source;
use crate::syntax::{Function, ItemKind, Mistake, Mutant, Token};

/// A mistake that could be made in an old line, whose code is now gone.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub mutant: Mutant,
    pub line: u32,
    /// The line as it was.
    pub code: String,
    /// One of its operators, branches or constants has no successor in the change.
    pub has_vanished: bool,
    /// The change makes this very mistake, or means to.
    pub is_the_new_code: bool,
    /// The function that held it, if it was in one.
    pub function: Option<Function>,
    /// No changed file has a function of that name any more.
    pub is_removed: bool,
}

/// Adjacent lines that a change replaces, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

impl Hunk {
    pub fn all_of(change: &Change) -> Vec<Self> {
        let diff = TextDiff::from_lines(change.old_text(), change.new_text());
        let changed = diff.ops().iter().filter(|it| it.tag() != DiffTag::Equal);
        changed.map(|it| Self { old: it.old_range(), new: it.new_range() }).collect()
    }

    pub fn replaces(&self, line: u32) -> bool {
        (line as usize).checked_sub(1).is_some_and(|line| self.old.contains(&line))
    }

    /// The new text without this part of the change.
    pub fn undone(&self, change: &Change) -> String {
        let [old, new] = [change.old_text(), change.new_text()].map(|it| it.split_inclusive('\n'));
        let back = old.skip(self.old.start).take(self.old.len());
        new.clone().take(self.new.start).chain(back).chain(new.skip(self.new.end)).collect()
    }
}

/// The tokens of all changed code, since code may move between files.
#[derive(Default)]
struct Side {
    tokens: Vec<Token>,
    is_changed: Vec<bool>,
}

impl Side {
    fn add(&mut self, tokens: &[Token], is_changed: impl Fn(u32) -> bool) {
        self.tokens.extend_from_slice(tokens);
        self.is_changed.extend(tokens.iter().map(|token| is_changed(token.line)));
    }

    fn variables(&self) -> BTreeSet<&str> {
        self.tokens.iter().filter(|it| it.is_variable).map(|it| it.text.as_str()).collect()
    }

    /// For each place that reads `row`, whether the change wrote any of it. A variable in `renamed`
    /// stands for any other.
    fn places<'s>(
        &'s self,
        row: &'s [&Token],
        renamed: &'s BTreeSet<&str>,
    ) -> impl Iterator<Item = bool> + 's {
        let is_same = |(one, other): (&Token, &&Token)| {
            let is_renamed = [one, other].iter().any(|it| renamed.contains(it.text.as_str()));
            one.text == other.text || one.is_variable && other.is_variable && is_renamed
        };
        let size = row.len().max(1);
        let places = self.tokens.windows(size).zip(self.is_changed.windows(size));
        let same = places.filter(move |(tokens, _)| tokens.iter().zip(row).all(is_same));
        same.map(|(_, is_changed)| is_changed.contains(&true))
    }
}

/// `is_old` tells whether a line of a file's earlier version was there when the task began.
pub fn of(edits: &[Edit], layout: &Layout, is_old: impl Fn(&str, u32) -> bool) -> Vec<Rewrite> {
    let is_product =
        |edit: &&Edit| edit.kind == FileKind::Source && edit.is_parsed() && !edit.is_illustration();
    let edits: Vec<_> = edits.iter().filter(is_product).collect();
    let (mut before, mut after, mut files) = (Side::default(), Side::default(), Vec::new());
    for edit in &edits {
        let (path, change) = (layout.as_classified(edit.path()), &edit.change);
        let (old, new_lines) = (source::tokens(&path, change.old_text()), change.new_lines());
        before.add(&old, |_| false);
        after.add(&source::tokens(&path, change.new_text()), |line| new_lines.contains(&line));
        files.push((edit, old));
    }
    let (renamed, none) = (&before.variables() ^ &after.variables(), BTreeSet::new());
    let goes_on = |row: &[&Token]| {
        after.places(row, &renamed).any(|is_written| is_written)
            || after.places(row, &none).count() >= before.places(row, &none).count()
    };
    let items = edits.iter().flat_map(|edit| &edit.after.items);
    let names: BTreeSet<_> = items.filter_map(|it| Some(it.names.last()?.as_str())).collect();

    let mut rewrites = Vec::new();
    for (edit, tokens) in files {
        let (path, text) = (edit.path(), edit.change.old_text());
        let row = |line: u32| Vec::from_iter(tokens.iter().filter(|token| token.line == line));
        let replaced = Hunk::all_of(&edit.change).into_iter().flat_map(|hunk| hunk.old);
        let mut gone: BTreeSet<_> = replaced.filter_map(|it| u32::try_from(it + 1).ok()).collect();
        gone.retain(|&line| is_old(path, line) && !goes_on(&row(line)));
        let mutants = if gone.is_empty() { Vec::new() } else { layout.mutants(path, text) };
        for mutant in mutants.into_iter().filter(|mutant| !mutant.is_detail()) {
            let Some(line) = mutant.lines.clone().find(|it| gone.contains(it)) else { continue };
            let is_decision = matches!(
                mutant.mistake,
                Mistake::Operator | Mistake::Condition | Mistake::Constant
            );
            let is_lost = |token: &&Token| token.decides && !goes_on(&[token]);
            let mutated = mutant.applied_to(text);
            let mutated = mutated.lines().nth(line as usize - 1).map(str::trim);
            rewrites.push(Rewrite {
                is_the_new_code: edit.new_code().iter().any(|(_, new)| Some(*new) == mutated),
                code: text.lines().nth(line as usize - 1).unwrap_or_default().trim().to_owned(),
                has_vanished: is_decision && row(line).iter().any(is_lost),
                function: function_at(edit, line),
                is_removed: !names.contains(mutant.fault.name()),
                mutant,
                line,
            });
        }
    }
    rewrites
}

fn function_at(edit: &Edit, line: u32) -> Option<Function> {
    let mut around = edit.before.items.iter().filter(|item| item.lines.contains(&line));
    around.find_map(|item| match &item.kind {
        ItemKind::Function(function) => Some(function.clone()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Content;

    const FEE: &str = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n";

    fn change(path: &str, old: &str, new: &str) -> Change {
        let side = |text: &str| (!text.is_empty()).then(|| Content::Text(text.into()));
        Change { path: path.into(), before: side(old), after: side(new) }
    }

    /// The lines whose code is gone, and those of them that lose a decision.
    fn lines(files: &[(&str, &str, &str)]) -> [Vec<u32>; 2] {
        let layout = Layout::default();
        let edit = |&(path, old, new)| layout.edit(change(path, old, new), |_, _| None);
        let rewrites = of(&Vec::from_iter(files.iter().map(edit)), &layout, |_, _| true);
        [false, true].map(|only_vanished| {
            let picked = rewrites.iter().filter(|it| it.has_vanished || !only_vanished);
            Vec::from_iter(BTreeSet::from_iter(picked.map(|it| it.line)))
        })
    }

    #[test]
    fn code_that_is_moved_renamed_or_reformatted_goes_on() {
        let none: [Vec<u32>; 2] = Default::default();
        let spread = FEE.replace("total >= 50", "(\n        total\n        >= 50\n    )");
        for new in [FEE.replace("total", "amount"), spread] {
            assert_eq!(lines(&[("a.py", FEE, &new)]), none, "{new}");
        }
        assert_eq!(lines(&[("a.py", FEE, ""), ("b.py", "", FEE)]), none);
        assert_eq!(lines(&[("examples/a.py", FEE, ""), ("benchmark/a.py", FEE, "")]), none);
        let old = "export function f(a) {\n  if (a < 2) return 'x';\n}\n";
        let new = "export function f(a) {\n  if (a < 2) {\n    return \"x\"\n  }\n}\n";
        assert_eq!(lines(&[("a.js", old, new)]), none);
    }

    #[test]
    fn swapped_operands_and_dropped_brackets_are_rewrites() {
        let old = "def f(a, b, c):\n    return (a - b) * c\n";
        for new in ["(b - a) * c", "a - b * c"] {
            assert_eq!(lines(&[("a.py", old, &old.replace("(a - b) * c", new))])[0], [2], "{new}");
        }
    }

    #[test]
    fn a_decision_vanishes_only_if_nothing_takes_its_place() {
        let named = format!("FREE = 50\n{}", FEE.replace(">= 50", ">= FREE"));
        assert_eq!(lines(&[("a.py", FEE, &named)]), [vec![2], vec![]]);
        assert_eq!(lines(&[("a.py", FEE, &FEE.replace(">=", ">"))]), [vec![2], vec![2]]);
        let flat = "def fee(total):\n    return 5\n";
        assert_eq!(lines(&[("a.py", FEE, flat)]), [vec![2, 3], vec![2]]);
    }

    #[test]
    fn one_hunk_is_undone_and_the_others_stay() {
        let change = change("a.py", "a\nb\nc\nd\n", "x\ny\nb\nc\n");
        let hunks = Hunk::all_of(&change);
        assert!(hunks[0].replaces(1) && hunks[1].replaces(4) && !hunks[1].replaces(3));
        assert_eq!(hunks[0].undone(&change), "a\nb\nc\n");
        assert_eq!(hunks[1].undone(&change), "x\ny\nb\nc\nd\n");
    }
}
