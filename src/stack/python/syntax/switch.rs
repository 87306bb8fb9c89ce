//! How Python spells the switch between mutants.

use crate::pattern::Words;
use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

const STATEMENTS: Words =
    Words("expression_statement raise_statement return_statement delete_statement");
const EXPRESSIONS: Words = Words(
    "identifier string concatenated_string integer float true false none list tuple set dictionary \
     attribute subscript call binary_operator boolean_operator comparison_operator not_operator \
     unary_operator await lambda conditional_expression named_expression list_comprehension \
     set_comprehension dictionary_comprehension generator_expression yield",
);
/// What holds code that is no value of its own, or in which no line may break.
const CLOSED: Words =
    Words("string concatenated_string case_pattern as_pattern_target delete_statement");

fn choice(node: Node) -> Option<Choice> {
    if STATEMENTS.has(node.kind()) {
        return statement(node);
    }
    let is_target =
        |it: Node| it.role() == "left" && it.parent().is_some_and(|it| !it.is(Shape::Operator));
    let is_closed =
        is_target(node) || node.ancestors().any(|it| CLOSED.has(it.kind()) || is_target(it));
    let branch = "($code) if _provegreen_variant($site) == $variant else";
    (EXPRESSIONS.has(node.kind()) && !is_closed).then(|| Choice::new("(", branch, "\n", "\nNone)"))
}

/// An `if` needs a line of its own.
fn statement(node: Node) -> Option<Choice> {
    let (source, range) = (node.tree.source(), node.range());
    let before = source.get(..range.start)?.rsplit('\n').next()?;
    let code_before = before.trim_start();
    let is_whole_block = node.parent()?.only_child().is_some() && !before.contains(';');
    let ends_its_line = !source.get(range.end..)?.trim_start_matches(' ').starts_with(';');
    let indent = before.strip_suffix(code_before)?;
    let branch = "if _provegreen_variant($site) == $variant: $code";
    let (open, between) = match code_before {
        "" => (String::new(), format!("\n{indent}el")),
        _ if is_whole_block => (format!("\n{indent} "), format!("\n{indent} el")),
        _ => return None,
    };
    ends_its_line.then(|| Choice::new(&open, branch, &between, ""))
}

/// It comes before all but the docstring and the imports from the future.
fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    let leads = |it: &Node| it.is_decoration() || it.kind() == "future_import_statement";
    let code = serde_json::Value::from(wiring.filled(include_str!("switch.py")));
    let line = format!(
        "_provegreen_variant = (lambda own: exec({code}, own) or own['SHARED'].variant_at)({{'__name__': 'provegreen_switch'}})\n"
    );
    let first = root.children().find(|it| !leads(it));
    first.map(|it| (it.range().start, line)).into_iter().collect()
}
