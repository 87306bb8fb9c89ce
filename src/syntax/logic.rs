//! What code computes, apart from the calls that merely connect it to the outside.

use std::collections::BTreeSet;

use super::SyntaxHash;
use super::file::File;
use super::tree::{Node, Shape};

const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "<<", ">>", "^", "&", "|"];

/// One computation, call, number or change of state.
#[derive(Clone, Debug)]
pub struct Step {
    pub hash: SyntaxHash,
    pub line: u32,
    /// The name that it calls, if it is a call.
    pub call: Option<String>,
}

/// Tests for the names of calls.
pub struct Plumbing<'a> {
    /// They may differ, with the literals that feed them and the conditions that guard them.
    pub is_call: &'a dyn Fn(&str) -> bool,
    /// They hand back their last argument. One may replace another, with the same data.
    pub is_result: &'a dyn Fn(&str) -> bool,
}

pub fn steps(file: &File, reader: &Plumbing) -> Vec<Step> {
    let nodes = file.root.descendants().filter(|node| node.is_named());
    let step = |node: Node| {
        let call = node.is(Shape::Call).then(|| node.last_name().to_owned());
        Some(Step { hash: reader.logic_of(node)?, line: node.line(), call })
    };
    nodes.filter_map(step).collect()
}

impl Plumbing<'_> {
    fn is_plumbing(&self, node: Node) -> bool {
        node.is(Shape::Call) && (self.is_call)(node.last_name())
    }

    fn is_result(&self, node: Node) -> bool {
        node.is(Shape::Call) && (self.is_result)(node.last_name())
    }

    /// Whether `node` lies in an argument of a result other than its data, such as an address.
    fn labels_result(&self, call: Node, node: Node) -> bool {
        self.is_result(call) && call.arguments().last().is_none_or(|data| !data.contains(node))
    }

    /// It answers or gives up, and does nothing else.
    fn is_guard(&self, node: Node) -> bool {
        let mut outcomes = ["consequence", "alternative"].iter().filter_map(|it| node.field(it));
        let only_answers = |outcome: Node| {
            let answers = |it: Node| self.is_plumbing(it.inner());
            outcome.statements().into_iter().all(|it| {
                answers(it) || it.is(Shape::Return) && it.only_child().is_some_and(answers)
            })
        };
        node.is(Shape::Branch) && outcomes.any(only_answers)
    }

    /// Whether the nearest thing that uses the value is plumbing: an attribute, a guard or a call.
    fn only_feeds_plumbing(&self, node: Node) -> bool {
        let mut way_up = [node].into_iter().chain(node.ancestors());
        let user = way_up.find(|it| {
            it.kind().starts_with("attribute")
                || it.role() == "condition"
                || *it != node && matches!(it.shape(), Shape::Call | Shape::Function)
        });
        user.is_some_and(|user| match user.role() {
            "condition" => user.parent().is_some_and(|branch| self.is_guard(branch)),
            _ => {
                user.kind().starts_with("attribute")
                    || self.is_plumbing(user)
                    || self.labels_result(user, node)
            }
        })
    }

    fn logic_of(&self, node: Node) -> Option<SyntaxHash> {
        let is_logic = match node.shape() {
            Shape::Call if self.is_plumbing(node) => false,
            Shape::Call if self.is_result(node) => return variables_in(*node.arguments().last()?),
            Shape::Call => {
                // Its receiver and its callbacks are steps of their own.
                let arguments = node.arguments().into_iter();
                let values =
                    arguments.filter(|it| !it.descendants().any(|it| it.is(Shape::Function)));
                return Some(SyntaxHash::of((
                    node.last_name(),
                    values.map(Node::hash).collect::<Vec<_>>(),
                )));
            }
            Shape::Operator if ARITHMETIC.contains(&node.operator()) => !node.is_constant(),
            Shape::Number | Shape::Text | Shape::Atom => !self.only_feeds_plumbing(node),
            Shape::Update | Shape::Jump | Shape::Raise => true,
            Shape::Binding => node.value().is_some_and(|value| value.is_path()),
            Shape::Return => node.only_child().is_none_or(|value| !value.inner().is(Shape::Call)),
            _ => node.role() == "condition" && !self.only_feeds_plumbing(node),
        };
        let decides = node.role() == "condition" && !self.only_feeds_plumbing(node);
        (is_logic || decides).then(|| node.hash())
    }
}

/// Without the names of members and fields, which are only the data's shape.
fn variables_in(data: Node) -> Option<SyntaxHash> {
    let is_variable = |name: &Node| {
        let is_member =
            name.parent().is_some_and(|it| it.is(Shape::Member) && it.origin() != *name);
        !is_member && name.next_token().is_none_or(|next| !matches!(next.text(), "=" | ":"))
    };
    let names: BTreeSet<_> = data.names().filter(is_variable).map(Node::text).collect();
    (!names.is_empty()).then(|| SyntaxHash::of(names))
}
