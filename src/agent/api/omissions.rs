//! What a file's new text leaves out. A model may shorten a file that it was to give whole, and
//! no test need notice. So whatever is gone has to have moved, or to be named as removed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use similar::TextDiff;

use super::Objection;
use crate::stack::source;
use crate::syntax::{ItemKind, Outline, SyntaxHash};
use crate::text;

const DECLARATION: &str = "Removed:";
const COMMENT_MARKS: &[&str] = &["#", "//", "/*", "{/*", "<!--", "--", "...", "…"];
/// A file that is not parsed shows no definitions, so there a gap of this many lines counts.
const LONG_GAP: usize = 10;

/// A file before and after a change.
pub struct Versions<'a> {
    pub path: &'a str,
    pub old: &'a str,
    pub new: &'a str,
}

#[derive(Clone)]
struct Definition {
    /// The enclosing names, then its own.
    names: Vec<String>,
    lines: RangeInclusive<u32>,
    hash: SyntaxHash,
    has_body: bool,
    /// A constant or a private function, which may go with its last use.
    is_helper: bool,
}

impl Definition {
    fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    fn lives_on_in(&self, other: &Self) -> bool {
        self.hash == other.hash || (self.names == other.names && (other.has_body || !self.has_body))
    }
}

/// Objects to what `file` loses, unless it is new in one of `others` or `remarks` declares it.
pub fn check(file: &Versions, others: &[Versions], remarks: &str) -> Result<(), Objection> {
    let declared = Declared::in_remarks(remarks);
    let (lost, gained) = file.lost_and_gained();
    let mut vanished = file.vanished(lost.clone(), gained, others);
    // "`old` from `Parser`" also names a class, which covers its members only if it is gone too.
    let is_gone = |name: &str| lost.iter().any(|it| it.name() == name);
    vanished.retain(|it| !it.names.iter().any(|name| is_gone(name) && declared.has(name)));
    let (what, example) = match vanished.first() {
        Some(first) => {
            let names: Vec<_> = vanished.iter().map(|it| it.names.join(".")).collect();
            (format!("drops or empties {}", names.join(", ")), first.name())
        }
        None => match file.first_gap(&lost, others).filter(|_| !declared.has_file(file.path)) {
            Some(gap) => (gap, file.path),
            None => return Ok(()),
        },
    };
    Err(format!(
        "{}: this text {}. Send the whole file, or use the edit tool. If you mean to remove that, \
         send the text again, and name all of it on a line outside the file, like `{DECLARATION} {example}`",
        file.path,
        text::head(&what, 2000)
    ))
}

impl Versions<'_> {
    /// Those of the `lost` that have neither moved nor gone with their last use.
    fn vanished(
        &self,
        lost: Vec<Definition>,
        mut gained: Vec<Definition>,
        others: &[Versions],
    ) -> Vec<Definition> {
        if !lost.is_empty() {
            gained.extend(others.iter().flat_map(|other| other.lost_and_gained().1));
        }
        let (before, after) = (mentions(self.old), mentions(self.new));
        let went_with_its_uses = |it: &Definition| {
            let was_used = before.get(it.name()).is_some_and(|count| *count > 1);
            it.is_helper && was_used && !after.contains_key(it.name())
        };
        let mut vanished = unmatched(lost, &mut gained, Definition::lives_on_in);
        vanished.retain(|it| !went_with_its_uses(it));
        vanished
    }

    /// The definitions that only the old text has, and those that only the new one has.
    fn lost_and_gained(&self) -> (Vec<Definition>, Vec<Definition>) {
        let outlines =
            [self.old, self.new].map(|text| source::outline(self.path, text).unwrap_or_default());
        let [old, mut new] = outlines.each_ref().map(definitions);
        // Overloads share a name, so those that are unchanged are paired first.
        let changed = unmatched(old, &mut new, |a, b| a.hash == b.hash && a.names == b.names);
        let mut lost = unmatched(changed, &mut new, |a, b| a.names == b.names && a.lives_on_in(b));
        // A grammar can fail on valid code, and then overlooks definitions that are there.
        if outlines.iter().any(|it| it.syntax_error.is_some()) {
            let kept: BTreeSet<_> = filled_lines(self.new).into_iter().collect();
            let old_lines: BTreeMap<_, _> = (1..).zip(self.old.lines().map(str::trim)).collect();
            lost.retain(|it| {
                let mut own = it.lines.clone().filter_map(|line| old_lines.get(&line));
                own.find(|line| line.contains(it.name())).is_none_or(|line| !kept.contains(line))
            });
        }
        (lost, new)
    }

    /// Describes the first place, outside the `lost` definitions, where lines give way to a
    /// comment or leave a long gap.
    fn first_gap(&self, lost: &[Definition], others: &[Versions]) -> Option<String> {
        let accounted_for: BTreeSet<_> = lost.iter().flat_map(|it| it.lines.clone()).collect();
        let old = (1..).zip(self.old.lines()).filter(|(number, _)| !accounted_for.contains(number));
        let old: Vec<_> = old.flat_map(|(_, line)| filled_lines(line)).collect();
        let new = filled_lines(self.new);
        let texts = others.iter().map(|other| other.new).chain([self.new]);
        let kept: BTreeSet<_> = texts.flat_map(filled_lines).collect();
        let is_parsed = source::is_source_path(self.path);
        let diff = TextDiff::configure().timeout(Duration::from_secs(5)).diff_slices(&old, &new);
        diff.ops().iter().find_map(|change| {
            let (removed, added) = (&old[change.old_range()], &new[change.new_range()]);
            let gone: Vec<_> =
                removed.iter().filter(|it| !is_comment(it) && !kept.contains(**it)).collect();
            let code = added.iter().filter(|it| !is_comment(it)).count();
            let is_placeholder = code < added.len() && gone.len() >= 2 * (code + 1);
            let is_long = !is_parsed && gone.len() >= added.len() + LONG_GAP;
            let first = gone.first().filter(|_| is_placeholder || is_long)?;
            Some(format!("drops {} lines, from `{}`", gone.len(), text::head(first, 100)))
        })
    }
}

/// Those of `wanted` that have no match in `offered`. An offer is used up by its match.
fn unmatched(
    mut wanted: Vec<Definition>,
    offered: &mut Vec<Definition>,
    matches: impl Fn(&Definition, &Definition) -> bool,
) -> Vec<Definition> {
    wanted.retain(|one| {
        let found = offered.iter().position(|other| matches(one, other));
        found.map(|index| offered.remove(index)).is_none()
    });
    wanted
}

fn definitions(outline: &Outline) -> Vec<Definition> {
    let functions = outline.items.iter().filter(|it| matches!(it.kind, ItemKind::Function(_)));
    let functions: BTreeSet<_> = functions.map(|it| it.names.as_slice()).collect();
    let items = outline.items.iter().filter_map(|item| {
        let (name, outer) = item.names.split_last()?;
        let (has_body, is_helper) = match &item.kind {
            ItemKind::Function(function) => (!function.stub, function.private),
            ItemKind::Value { .. } => (false, true),
            ItemKind::Declaration => (false, false),
            ItemKind::Import | ItemKind::Statement => return None,
        };
        // A header such as `impl Trait for Type` defines nothing itself, and its members follow.
        let is_named = !name.is_empty() && !name.contains(' ');
        let (names, lines, hash) = (item.names.clone(), item.lines.clone(), item.hash);
        let definition = Definition { names, lines, hash, has_body, is_helper };
        (is_named && !functions.contains(outer)).then_some(definition)
    });
    let tests = outline.tests.iter().map(|test| {
        let (names, lines, hash) = (test.names.clone(), test.lines.clone(), test.hash);
        Definition { names, lines, hash, has_body: false, is_helper: false }
    });
    items.chain(tests).collect()
}

fn mentions(code: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    text::identifiers(code).for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

fn filled_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn is_comment(line: &str) -> bool {
    COMMENT_MARKS.iter().any(|mark| line.starts_with(mark))
}

/// What follows `Removed:` on the lines of a reply.
struct Declared<'a>(Vec<&'a str>);

impl<'a> Declared<'a> {
    fn in_remarks(remarks: &'a str) -> Self {
        Self(remarks.lines().filter_map(|line| Some(line.split_once(DECLARATION)?.1)).collect())
    }

    /// Only as an item of its own: "`x` from calc.py" says where `x` was.
    fn has_file(&self, path: &str) -> bool {
        let is_mark = |it: char| it.is_whitespace() || "`*\"'".contains(it);
        let mut items = self.0.iter().flat_map(|line| line.split([',', ';']));
        items.any(|item| item.trim_end().trim_end_matches('.').trim_matches(is_mark) == path)
    }

    /// `Class.method` names the method, and not its whole class.
    fn has(&self, name: &str) -> bool {
        let stands_alone = |line: &str, at: usize| {
            let after = line[at + name.len()..].trim_start_matches(['.', ':']);
            !line[..at].ends_with(text::is_name_character)
                && !after.starts_with(text::is_name_character)
        };
        self.0.iter().any(|line| line.match_indices(name).any(|(at, _)| stands_alone(line, at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str = "def a(x):\n    return x + 1\n";
    const B: &str = "def b(x):\n    y = x * 2\n    y += 3\n    return y\n";
    const CLASS: &str = "class C:\n  def m(s): return s.x\n  def n(s): return s.y\n";

    /// What the objection says is lost.
    fn loss(path: &str, old: &str, new: &str, remarks: &str) -> Option<String> {
        let objection = check(&Versions { path, old, new }, &[], remarks).err()?;
        Some(objection.split_once("this text ")?.1.split_once(". Send")?.0.to_owned())
    }

    #[test]
    fn a_definition_that_vanishes_is_named_whatever_stands_in_its_place() {
        for rest in ["", "# [b goes here]\n", "# reszta bez zmian\n", "def b(x):\n    ...\n"] {
            let loss = loss("a.py", &format!("{A}{B}"), &format!("{A}{rest}"), "");
            assert_eq!(loss.as_deref(), Some("drops or empties b"), "{rest}");
        }
    }

    #[test]
    fn each_language_shows_its_definitions() {
        for (path, kept, dropped, end, name) in [
            ("a.py", A, "LIMIT = 3\n", "", "LIMIT"),
            ("test_a.py", "", "def test_b():\n    assert b()\n", "", "test_b"),
            ("a.ts", "", "export const b = (x: number) => x + 1;\n", "", "b"),
            ("a.go", "package a\n", "type B struct{}\n", "", "B"),
            ("a.rs", "struct A;\nimpl A {\n", "pub fn b(&self) { c() }\n", "}\n", "b"),
            ("A.java", "class A { int f() { return g(); }", "int f(int x) { return x; }", "}", "f"),
            ("A.cs", "class A {", "public int F(int x) { return x; }", "}", "F"),
        ] {
            let loss = loss(path, &format!("{kept}{dropped}{end}"), &format!("{kept}{end}"), "");
            assert!(loss.as_ref().is_some_and(|it| it.ends_with(name)), "{path}: {loss:?}");
        }
    }

    #[test]
    fn a_removal_holds_once_all_of_it_is_declared() {
        let old = format!("{A}{B}{CLASS}");
        assert_eq!(loss("a.py", &old, A, "Done.\n**Removed:** `b`, C."), None);
        for (remarks, rest) in [("Removed: C, b2", "b"), ("Removed: b, C.m\nC", "C, C.n")] {
            assert_eq!(loss("a.py", &old, A, remarks), Some(format!("drops or empties {rest}")));
        }
    }

    #[test]
    fn the_place_of_a_removal_is_not_removed_with_it() {
        let (old, new) =
            (format!("{CLASS}  def o(s): return 1\n"), "class C:\n  def o(s): return 1\n");
        assert_eq!(
            loss("a.py", &old, new, "Removed: `m` from `C`").unwrap(),
            "drops or empties C.n"
        );
        let (old, new) = (format!("{A}{B}"), "def b(x):\n    # as it was\n    return y\n");
        assert!(loss("a.py", &old, new, "Removed: `a` from a.py").is_some());
        assert_eq!(loss("a.py", &old, new, "**Removed:** `a`, `a.py`."), None);
    }

    #[test]
    fn honest_rewrites_need_no_declaration() {
        let helped = "N = 2\ndef _f(x):\n    return x * N\ndef a(x):\n    return _f(x)\n";
        let nested = "def a(x):\n    def inner():\n        return x\n    return inner()\n";
        for (old, new) in [
            (format!("{A}{B}"), format!("# The rest is unchanged.\n{B}{A}")),
            (helped.into(), A.into()),
            (nested.into(), A.into()),
            (
                "def a(x):\n    raise NotImplementedError\n".into(),
                "def a(x):\n    return 1\n".into(),
            ),
        ] {
            assert_eq!(loss("a.py", &old, &new, ""), None, "{new}");
        }
        let still_used = helped.replace("def _f(x):\n    return x * N\n", "");
        assert_eq!(loss("a.py", helped, &still_used, "").unwrap(), "drops or empties _f");
    }

    #[test]
    fn a_definition_may_move_to_a_file_that_did_not_have_it() {
        let file = Versions { path: "a.py", old: &format!("{A}{B}"), new: A };
        let other = |old| [Versions { path: "b.py", old, new: B }];
        assert_eq!(check(&file, &other(""), ""), Ok(()));
        assert!(check(&file, &other("def b():\n    return c()\n"), "").is_err());
    }

    #[test]
    fn lines_that_give_way_to_a_comment_are_missed_in_any_file() {
        let shortened = "def b(x):\n    # as it was\n    return y\n";
        assert_eq!(loss("a.py", B, shortened, "").unwrap(), "drops 2 lines, from `y = x * 2`");
        assert!(loss("a.yml", "a: 1\nb: 2\nc: 3\n", "a: 1\n# and so on\n", "").is_some());
        assert_eq!(loss("a.py", B, shortened, "Removed: a.py"), None);
    }

    #[test]
    fn a_comment_may_stand_beside_a_changed_line() {
        let old = "def b(x):\n    y = x * 2\n    y += 3\n    y -= 4\n    y *= 5\n    return y\n";
        let new = "def b(x):\n    y = x * 7\n    # and so on\n    return y\n";
        assert_eq!(loss("a.py", old, new, "").unwrap(), "drops 4 lines, from `y = x * 2`");
        assert_eq!(loss("a.py", B, new, ""), None);
    }

    #[test]
    fn a_declared_definition_is_not_missed_again_as_lines() {
        let new = format!("{A}# For b, see the manual.\n");
        assert_eq!(loss("a.py", &format!("{A}{B}"), &new, "Removed: b"), None);
    }

    #[test]
    fn code_that_does_not_parse_loses_only_what_is_gone_from_its_text() {
        let (old, broken) = (format!("{A}{B}{CLASS}"), "def a(x):\n    return f([x,\n");
        assert_eq!(loss("a.py", &old, &format!("{broken}{B}{CLASS}"), ""), None);
        assert_eq!(
            loss("a.py", &old, &format!("{broken}{CLASS}"), "").unwrap(),
            "drops or empties b"
        );
    }

    #[test]
    fn a_long_gap_counts_in_a_file_that_is_not_parsed() {
        let text = |lines: usize| (0..lines).map(|it| format!("line {it}\n")).collect::<String>();
        assert!(loss("notes.md", &text(30), &(text(5) + "(etc.)\n"), "").is_some());
        assert_eq!(loss("notes.md", &text(30), &text(25), ""), None);
    }
}
