//! Keeps the manual's table of stacks true.

use crate::stack::runner::kinds;
use crate::stack::source;
use crate::text::quoted;

/// The cells of each row.
fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    let rows =
        include_str!("../../../docs/stacks.md").lines().filter(|line| line.starts_with("| ["));
    rows.map(|row| row.split('|').skip(1).map(str::trim).collect())
}

#[test]
fn every_runner_has_one_row() {
    let mut listed: Vec<_> = rows().flat_map(|row| quoted(row[1])).collect();
    let mut known: Vec<_> = kinds().map(|kind| kind.name).collect();
    listed.sort_unstable();
    known.sort_unstable();
    assert_eq!(listed, known);
}

#[test]
fn source_gates_and_mutants_are_promised_exactly_where_the_code_is_read() {
    for row in rows() {
        for extension in quoted(row[2]) {
            let code = match extension {
                "py" => "def f(a):\n    return a + 1\n",
                "rs" => "fn f(a: u8) -> u8 { a + 1 }",
                "go" => "package p\nfunc f(a int) int { return a + 1 }\n",
                "java" | "cs" => "class C { int f(int a) { return a + 1; } }",
                _ => "function f(a) { return a + 1; }",
            };
            let path = format!("code.{extension}");
            let is_read = source::outline(&path, code).is_some_and(|it| !it.items.is_empty());
            let is_mutated = source::mutants(&path, code).len() >= 3;
            assert_eq!((row[3] == "yes", row[4] == "yes"), (is_read, is_mutated), "{path}");
        }
    }
}
