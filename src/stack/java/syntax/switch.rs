//! How Java spells the switch between mutants. A conditional expression would convert its values,
//! so statements are switched, and a declaration together with its block.

use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

fn choice(node: Node) -> Option<Choice> {
    let branch = "if (ProvegreenSwitch$file.variant($site) == $variant) {\n$code\n}";
    let is_listed =
        node.parent()?.is(Shape::Block) || node.parent_kind() == "switch_block_statement_group";
    let is_statement = is_listed && node.kind().ends_with("_statement");
    (is_statement || node.kind() == "block")
        .then(|| Choice::new("{ ", branch, " else ", " else throw new java.lang.Error(); }"))
}

fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    vec![(root.tree.source().len(), format!("\n{}", wiring.filled(include_str!("switch.java"))))]
}
