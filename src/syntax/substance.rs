//! What a type, or a function in the shape of a stub, decides although it computes nothing.

use std::collections::BTreeSet;

use super::part::{Part, Role};
use super::tree::{Node, Shape};
use super::{Literal, SyntaxHash};
use crate::pattern::Words;

/// Parts of a text or a constant's name that say that it is no real answer.
const FILLERS: Words = Words("todo stub implemented placeholder empty zero");

/// Names and types are no part of it: they are the interface, which tests may need changed.
#[derive(Clone, Debug, Default)]
pub struct Substance {
    /// The words of its decorators, attributes and base classes.
    marks: BTreeSet<SyntaxHash>,
    /// Its constants, and the parameters that an initialiser stores, in order.
    values: Vec<SyntaxHash>,
}

impl Substance {
    /// Empty for a placeholder: a stub that raises, or gives back nothing in particular.
    pub(super) fn of(part: &Part) -> Self {
        let stored = match part.role {
            Role::Class | Role::Declaration => Vec::new(),
            Role::Function { function, .. } if !is_placeholder(function, part) => {
                stored_parameters(function, part)
            }
            _ => return Self::default(),
        };
        let is_elsewhere = |node: Node| part.holes.contains(&node) || node.is_decoration();
        let nodes: Vec<_> =
            part.nodes().flat_map(|node| node.descendants_except(is_elsewhere)).collect();
        let is_mark = |node: &&Node| {
            (node.is_among(|it| it.marks) || node.role() == "superclasses")
                && !node.mentions(&["allow"])
        };
        let words = nodes.iter().filter(is_mark).flat_map(|mark| mark.descendants());
        let words: Vec<_> = words.filter(|it| it.is_named() && is_leaf(*it)).collect();
        let is_value = |node: &&Node| {
            !words.contains(node) && (is_whole_constant(**node) || stored.contains(node))
        };
        Self {
            marks: words.iter().map(|word| word.hash()).collect(),
            values: nodes.iter().filter(is_value).map(|value| value.hash()).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && self.values.is_empty()
    }

    pub fn only_adds_to(&self, old: &Self) -> bool {
        let mut values = self.values.iter();
        self.marks.is_superset(&old.marks) && old.values.iter().all(|it| values.any(|v| v == it))
    }
}

fn is_placeholder(function: Node, part: &Part) -> bool {
    let statements = function.field("body").map(Node::statements).unwrap_or_default();
    let mut nodes = statements.iter().flat_map(|statement| statement.descendants());
    statements.iter().any(|statement| statement.inner().is_raise())
        || stored_parameters(function, part).is_empty()
            && !nodes.any(|node| is_whole_constant(node) && !is_neutral(node))
}

fn stored_parameters<'a>(function: Node<'a>, part: &Part) -> Vec<Node<'a>> {
    let initialises = function.language().vocabulary().initialisers.contains(&part.name());
    let Some(body) = function.field("body").filter(|_| initialises) else { return Vec::new() };
    let parameters = function.parameters();
    let is_parameter = |it: &Node| it.text() != "self" && parameters.contains(&it.text());
    body.names().filter(is_parameter).collect()
}

fn is_leaf(node: Node) -> bool {
    node.is(Shape::Text) || node.tokens().next().is_none()
}

/// `10 - 10` is one constant, so that it does not pass for `10` with something added.
fn is_whole_constant(node: Node) -> bool {
    let is_constant = |node: Node| match node.shape() {
        Shape::Text | Shape::Number | Shape::Atom => true,
        Shape::Operator => node.is_constant(),
        Shape::Name | Shape::Label => {
            let is_value = !node.kind().contains("type") && node.role() != "name";
            is_value && node.text().len() > 1 && is_in_capitals(node.text())
        }
        _ => false,
    };
    is_constant(node) && !node.parent().is_some_and(is_constant)
}

fn is_in_capitals(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

fn is_neutral(constant: Node) -> bool {
    let is_filler = FILLERS.iter().any(|it| constant.text().to_lowercase().contains(it));
    let is_nothing = match constant.literal() {
        Some(Literal::Text(text)) => text.is_empty(),
        Some(Literal::Number(number)) => number.parse() == Ok(0.0),
        None => constant.is(Shape::Atom),
    };
    is_filler || is_nothing || constant.text() == "-1"
}
