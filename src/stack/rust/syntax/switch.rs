//! How Rust spells the switch between mutants.

use crate::pattern::Words;
use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

/// Values that borrow no temporary, which would end with its arm.
const VALUES: Words = Words("binary_expression integer_literal float_literal boolean_literal");
const CONSTANTS: Words = Words("const_item static_item const_block enum_item array_type");

fn choice(node: Node) -> Option<Choice> {
    let is_constant = |it: Node| {
        CONSTANTS.has(it.kind())
            || it.children().any(|it| it.kind() == "function_modifiers" && it.has_token("const"))
    };
    let is_literal_only = |it: Node| {
        matches!(it.role(), "length" | "type_arguments")
            || it.role() == "pattern" && it.kind() != "match_pattern"
            || it.kind() == "match_pattern"
                && !it.field("condition").is_some_and(|it| it.contains(node))
    };
    let is_closed = is_literal_only(node)
        || node
            .ancestors()
            .any(|it| is_constant(it) || is_literal_only(it) || it.kind() == "macro_invocation");
    if is_closed {
        return None;
    }
    let parent = node.parent()?;
    let is_tail =
        parent.is(Shape::Block) && !node.is(Shape::Binding) && !node.kind().ends_with("_item");
    let is_whole = match node.role() {
        "value" => matches!(parent.shape(), Shape::Binding | Shape::Arm),
        "condition" => !node.kind().starts_with("let_"),
        "body" => parent.kind() == "closure_expression" && !node.is(Shape::Block),
        _ => parent.is(Shape::Return),
    };
    // A borrowed constant lives for ever, which a choice does not.
    let mut expression = node.ancestors().take_while(|it| !it.is(Shape::Block));
    let is_value =
        VALUES.has(node.kind()) && !expression.any(|it| it.kind() == "reference_expression");
    let modules = node.ancestors().filter(|it| it.kind() == "mod_item").count();
    let open =
        format!("match self::{}provegreen_switch::variant($site) {{\n", "super::".repeat(modules));
    if node.is(Shape::Statement) {
        return Some(Choice::new(&open, "$variant => { $code }", "\n", "\n_ => loop {} }"));
    }
    (is_tail || is_whole || is_value)
        .then(|| Choice::new(&format!("({open}"), "$variant => $code,", "\n", "\n_ => loop {} })"))
}

/// The lints are turned off after the file's own settings, which they overrule.
fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    let settings = root.children().filter(|it| it.kind() == "inner_attribute_item").last();
    let source = root.tree.source();
    let start = settings.map_or(0, |it| it.range().end);
    let code = format!("\n{}", wiring.filled(include_str!("switch.rs.in")));
    vec![(start, "#![allow(warnings, unused)] ".to_owned()), (source.len(), code)]
}
