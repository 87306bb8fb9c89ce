//! How Java spells its mutants.

use crate::pattern::Words;
use crate::syntax::mutant::{MutantSpelling, Rewrite, WrongResult};
use crate::syntax::tree::Node;

pub const SPELLING: MutantSpelling = MutantSpelling {
    other_error: Some("SecurityException"),
    adjusters: Words("trim strip toLowerCase toUpperCase replace replaceAll sorted distinct abs"),
    opposites: &[
        ("min", "max"),
        ("anyMatch", "allMatch"),
        ("startsWith", "endsWith"),
        ("floor", "ceil"),
    ],
    declarations: constraints,
    ..MutantSpelling::with_braces(wrong_results, super::switch::SPELLING)
};

const NUMBERS: Words = Words("int long double float Integer Long Double Float");
const WITHOUT_NULL: Words = Words("void char byte short");

/// Bean Validation's. Other libraries have a `@NotNull` too, which only tools read.
const CONSTRAINTS: Words = Words(
    "NotNull NotBlank NotEmpty Size Min Max DecimalMin DecimalMax Digits Pattern Email Positive \
     PositiveOrZero Negative NegativeOrZero Past PastOrPresent Future FutureOrPresent Valid",
);

fn constraints(node: Node) -> Vec<Rewrite> {
    let is_constraint = matches!(node.kind(), "annotation" | "marker_annotation")
        && CONSTRAINTS.has(node.field_text("name"))
        && node.tree.source().contains(".validation.");
    if is_constraint { Rewrite::of_constraint(node, node, String::new()) } else { Vec::new() }
}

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
