//! How JavaScript and TypeScript spell the switch between mutants.

use crate::pattern::Words;
use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

const STATEMENTS: Words = Words("expression_statement throw_statement return_statement");
const VALUES: Words = Words(
    "identifier this string template_string number true false null undefined regex array object \
     arrow_function class jsx_element jsx_self_closing_element",
);
/// The fields in which a value in brackets would mean something else, or be no code at all.
const TIGHT_FIELDS: Words = Words("function constructor object key name property arguments");
const TIGHT_PARENTS: Words = Words("jsx_attribute jsx_element update_expression");
/// What is settled when the code is compiled or bundled.
const COMPILED: Words = Words("enum_body literal_type type_arguments ambient_declaration");

fn choice(node: Node) -> Option<Choice> {
    let is_import = |it: Node| it.is_call_of(&["require", "import"]);
    if node.ancestors().any(|it| COMPILED.has(it.kind()) || is_import(it)) {
        return None;
    }
    let is_active = "provegreenVariant($site) === $variant";
    if STATEMENTS.has(node.kind()) {
        let is_in_place = node.inner().is(Shape::Text)
            || node.inner().is_call_of(&["super"])
            || node.parent_kind() == "for_statement" && node.role() != "body";
        let branch = format!("if ({is_active}) {{ $code }}");
        return (!is_in_place).then(|| Choice::new("{ ", &branch, "\nelse ", "\n}"));
    }
    let parent = node.parent()?;
    let is_tight = TIGHT_FIELDS.has(node.role())
        || TIGHT_PARENTS.has(parent.kind())
        || node.role() == "left" && !parent.is(Shape::Operator)
        || parent.has_token("delete");
    // Without semicolons, a bracket would continue the line before.
    let begins_statement = node
        .ancestors()
        .any(|it| it.kind() == "expression_statement" && it.range().start == node.range().start);
    let is_value = VALUES.has(node.kind())
        || node.kind().ends_with("_expression") && !node.is(Shape::Interpolation);
    (is_value && !is_tight && !begins_statement)
        .then(|| Choice::new("(", &format!("{is_active} ? ($code) :"), "\n", "\nundefined)"))
}

/// A function is hoisted, so it serves from the end of the file. Nothing in it is to be type-checked.
fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    let source = root.tree.source();
    let start = source.find('\n').filter(|_| source.starts_with("#!")).map_or(0, |end| end + 1);
    let code = format!("\n{}", wiring.filled(include_str!("switch.js")));
    vec![(start, "// @ts-nocheck\n".to_owned()), (source.len(), code)]
}
