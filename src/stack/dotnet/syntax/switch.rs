//! How C# spells the switch between mutants. Statements are switched, and one that declares a
//! variable together with its block.

use crate::pattern::Words;
use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

/// What gives a name to the statements that follow.
const DECLARATIONS: Words = Words(
    "local_declaration_statement local_function_statement labeled_statement \
     declaration_expression declaration_pattern var_pattern recursive_pattern",
);

fn choice(node: Node) -> Option<Choice> {
    let (parent, is_active) = (node.parent()?, "ProvegreenSwitch$file.Variant($site) == $variant");
    if parent.kind() == "arrow_expression_clause" {
        let has_value = parent.parent().is_some_and(|member| {
            let result = member.field("returns").or(member.field("type"));
            result.is_some_and(|it| it.text() != "void") || member.has_token("get")
        });
        let branch = format!("{is_active} ? $code :");
        return has_value.then(|| Choice::new("", &branch, "\n", "\nthrow null"));
    }
    let mut own = node.descendants_except(|it| it.is(Shape::Block));
    let is_statement = matches!(parent.kind(), "block" | "switch_section")
        && node.kind().ends_with("_statement")
        && !own.any(|it| DECLARATIONS.has(it.kind()));
    let branch = format!("if ({is_active}) {{\n$code\n}}");
    (is_statement || node.kind() == "block")
        .then(|| Choice::new("{ ", &branch, " else ", " else throw null; }"))
}

/// A warning may count as an error.
fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    let source = root.tree.source();
    let start = source.len() - source.trim_start_matches('\u{feff}').len();
    let code = format!("\n{}", wiring.filled(include_str!("switch.cs")));
    vec![(start, "#pragma warning disable\n".to_owned()), (source.len(), code)]
}
