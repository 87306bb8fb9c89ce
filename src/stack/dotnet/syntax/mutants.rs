//! How C# spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, WrongResult};

pub const SPELLING: MutantSpelling = MutantSpelling {
    other_error: Some("System.ApplicationException"),
    adjusters: Words(
        "Trim TrimStart TrimEnd ToLower ToUpper ToLowerInvariant ToUpperInvariant Replace \
         Distinct DistinctBy Except Concat Reverse Order OrderDescending Abs Round",
    ),
    opposites: &[
        ("Min", "Max"),
        ("MinBy", "MaxBy"),
        ("StartsWith", "EndsWith"),
        ("Floor", "Ceiling"),
        ("First", "Last"),
        ("FirstOrDefault", "LastOrDefault"),
        ("OrderBy", "OrderByDescending"),
        ("ThenBy", "ThenByDescending"),
        ("Skip", "Take"),
        ("Union", "Intersect"),
    ],
    futures: Words("Task ValueTask"),
    rewrites: super::rewrites::in_code,
    declarations: super::rewrites::in_declarations,
    ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
};

const NUMBERS: Words = Words("int long uint ulong decimal double float");
const LISTS: Words = Words("List IList IReadOnlyList IReadOnlyCollection ICollection IEnumerable");

fn wrong_results(value: &str, declared: Option<&str>) -> Vec<WrongResult> {
    let is_nothing = matches!(value, "null" | "default");
    let Some(declared) = declared.filter(|it| !is_nothing && *it != "void") else {
        return Vec::new();
    };
    let list = declared.strip_suffix('>').and_then(|it| it.split_once('<'));
    let blanks = |item| format!("new {item}[System.Linq.Enumerable.Count(({declared})({value}))]");
    vec![WrongResult::other(match (declared, list, declared.strip_suffix("[]")) {
        ("bool", ..) => format!("!({value})"),
        ("string", ..) => format!(
            r#"System.Text.RegularExpressions.Regex.Replace(({value}) ?? "", "(?s)^.?", "\u0001")"#
        ),
        _ if NUMBERS.has(declared) => format!("({value}) + 1"),
        _ if value == "[]" || value.starts_with("new(") => "default!".to_owned(),
        (_, Some((list, item)), _) if LISTS.has(list) => {
            format!("new System.Collections.Generic.List<{item}>({})", blanks(item))
        }
        (.., Some(item)) => blanks(item),
        _ => "default!".to_owned(),
    })]
}
