//! How Java spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, WrongResult};

pub const SPELLING: MutantSpelling = MutantSpelling {
    other_error: Some("SecurityException"),
    adjusters: Words("trim strip toLowerCase toUpperCase replace replaceAll sorted distinct abs"),
    opposites: &[
        ("min", "max"),
        ("anyMatch", "allMatch"),
        ("startsWith", "endsWith"),
        ("floor", "ceil"),
    ],
    ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
};

const NUMBERS: Words = Words("int long double float Integer Long Double Float");
const WITHOUT_NULL: Words = Words("void char byte short");

fn wrong_results(value: &str, declared: Option<&str>) -> Vec<WrongResult> {
    let Some(declared) = declared.filter(|it| value != "null" && !WITHOUT_NULL.has(it)) else {
        return Vec::new();
    };
    let is_filled = !value.ends_with("of()") && !value.ends_with("emptyList()");
    vec![WrongResult::other(match declared {
        "boolean" | "Boolean" => format!("!({value})"),
        "String" => format!(r#"("" + ({value})).replaceFirst("(?s)^.?", "\1")"#),
        _ if NUMBERS.has(declared) => format!("({value}) + 1"),
        _ if declared.starts_with("List<") && is_filled => {
            format!("java.util.Collections.nCopies(({value}).size(), null)")
        }
        _ => "null".to_owned(),
    })]
}
