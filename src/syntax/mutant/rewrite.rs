//! A mistake that one language spells for itself.

use super::Mistake;
use crate::syntax::tree::{Node, Shape, split_number};
use crate::text;

/// Other code for a node.
pub struct Rewrite<'a> {
    pub mistake: Mistake,
    /// The part of the node that differs.
    pub part: Node<'a>,
    pub code: String,
    /// Goes on from "no test notices if".
    pub change: String,
}

impl<'a> Rewrite<'a> {
    pub fn new(mistake: Mistake, part: Node<'a>, code: String, change: &str) -> Self {
        Self { mistake, part, code, change: change.to_owned() }
    }

    /// `node` with `other` in place of its `part`.
    pub fn swapped(mistake: Mistake, node: Node<'a>, part: Node<'a>, other: &str) -> Self {
        let (whole, own, tree) = (node.range(), part.range(), node.tree);
        let code = [tree.text(whole.start..own.start), other, tree.text(own.end..whole.end)];
        let change = format!("`{}` becomes `{}`", short(part.text()), short(other));
        Self { mistake, part, code: code.concat(), change }
    }

    /// `constraint` is an annotation within `node`, and `without` is `node` without it.
    pub fn of_constraint(node: Node<'a>, constraint: Node<'a>, without: String) -> Vec<Self> {
        let (mistake, name) = (Mistake::Declaration, short(constraint.text()));
        let bounds = constraint.descendants().filter(|it| it.is(Shape::Number));
        let moved = bounds.filter_map(|bound| {
            Some(Self::swapped(mistake, node, bound, &successor(bound.text())?))
        });
        let left_out = Self::new(mistake, constraint, without, &format!("`{name}` is left out"));
        [left_out].into_iter().chain(moved).collect()
    }

    /// Code as a message shows it.
    pub fn quote(code: &str) -> String {
        format!("`{}`", short(code))
    }
}

fn short(code: &str) -> String {
    text::head(&on_one_line(code), 40)
}

pub(super) fn on_one_line(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The number plus one, in the same type.
pub(super) fn successor(token: &str) -> Option<String> {
    let (value, suffix) = split_number(token);
    let next = match value.parse::<u128>() {
        Ok(whole) if !token.contains('.') => whole.checked_add(1)?.to_string(),
        _ => format!("{:?}", value.parse::<f64>().ok()? + 1.0),
    };
    Some(next + token.get(token.len().checked_sub(suffix.len())?..)?)
}
