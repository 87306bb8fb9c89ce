//! How Go spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, WrongResult};

pub const SPELLING: MutantSpelling = MutantSpelling {
    adjusters: Words("TrimSpace Trim TrimPrefix TrimSuffix ToLower ToUpper ReplaceAll Abs Round"),
    opposites: &[("min", "max"), ("HasPrefix", "HasSuffix"), ("Floor", "Ceil")],
    ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
};

const NUMBERS: Words =
    Words("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune float32 float64");

/// Of the same length, unless that is 0.
const OTHER_TEXT: &str = r#"func(it string) string { if it == "" { return "X" }; return string(rune(it[0]&127^1)) + it[1:] }"#;

fn wrong_results(value: &str, declared: Option<&str>) -> Vec<WrongResult> {
    let Some(declared) = declared.filter(|_| value != "nil") else { return Vec::new() };
    let other = match declared {
        "bool" => format!("!({value})"),
        "string" => format!("{OTHER_TEXT}({value})"),
        _ if NUMBERS.has(declared) => format!("({value}) + 1"),
        _ if declared.starts_with("[]") => format!("make({declared}, len({value}))"),
        // The zero value, in a way that still uses what the right one does.
        _ => format!("map[bool]{declared}{{false: {value}}}[true]"),
    };
    let disguised = format!(
        "func(it error) error {{ if it == nil {{ return nil }}; return struct{{ error }}{{it}} }}({value})"
    );
    let disguised =
        (declared == "error").then(|| WrongResult::detail("is another error", disguised));
    [WrongResult::other(other)].into_iter().chain(disguised).collect()
}
