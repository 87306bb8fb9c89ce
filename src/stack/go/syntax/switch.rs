//! How Go spells the switch between mutants. It has no conditional expression, so statements are
//! switched, and a declaration together with its block.

use crate::syntax::mutant::switch::{Choice, SwitchSpelling, Wiring};
use crate::syntax::tree::{Node, Shape};

pub const SPELLING: SwitchSpelling = SwitchSpelling { choice, support };

fn choice(node: Node) -> Option<Choice> {
    let branch = "if provegreenVariant$file($site) == $variant {\n$code\n}";
    let choice =
        |open, close| Choice::new(open, branch, " else ", &format!(" else {{ for {{}} }}{close}"));
    let is_listed =
        matches!(node.parent()?.shape(), Shape::Block | Shape::Arm) && node.role().is_empty();
    let is_statement = node.kind().ends_with("_statement") && node.kind() != "labeled_statement";
    match node.shape() {
        Shape::Block => Some(choice("{\n", "\n}")),
        _ => (is_listed && is_statement).then(|| choice("", "")),
    }
}

fn support(root: Node, wiring: &Wiring) -> Vec<(usize, String)> {
    let imports = "; import (provegreenFmt \"fmt\"; provegreenOs \"os\"; provegreenSync \"sync\")";
    let (_, code) = include_str!("switch.go").split_once("\n)\n").unwrap_or_default();
    let package = root.children().find(|it| it.kind() == "package_clause");
    let imports = package.map(|it| (it.range().end, imports.to_owned()));
    imports.into_iter().chain([(root.tree.source().len(), wiring.filled(code))]).collect()
}
