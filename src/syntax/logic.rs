//! What code computes, apart from the calls that merely connect it to the outside.

use std::collections::BTreeSet;

use super::SyntaxHash;
use super::file::File;
use super::tree::{Node, Shape};

const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "<<", ">>", "^", "&", "|"];
/// How the names of the calls begin that hand their options to a callback.
const SET_UP_VERBS: &[&str] = &["Add", "Use"];
/// A value is followed back through this many.
const MOST_VARIABLES: usize = 4;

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
    // In the order in which they are computed, which a variable for one of them does not change.
    let mut nodes: Vec<_> = file.root.descendants().filter(|node| node.is_named()).collect();
    nodes.sort_by_key(|node| (node.range().end, node.range().len()));
    let step = |node: Node| {
        let call = node.is(Shape::Call).then(|| node.last_name().to_owned());
        Some(Step { hash: reader.logic_of(node)?, line: node.line(), call })
    };
    nodes.into_iter().filter_map(step).collect()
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

    /// As `it => it.Option = true` does, where that callback is all that a set-up call is handed.
    fn sets_an_option(&self, node: Node) -> bool {
        let is_own_option = || {
            let callback = node.ancestors().find(|it| it.is(Shape::Function))?;
            let call = callback.ancestors().find(|it| it.is(Shape::Call))?;
            let option = node.target().filter(|it| it.is(Shape::Member) && it.is_path())?;
            let sets_up = SET_UP_VERBS.iter().any(|verb| call.last_name().starts_with(verb));
            Some(
                sets_up
                    && self.is_plumbing(call)
                    && call.arguments() == [callback]
                    && callback.parameters() == [option.origin().text()],
            )
        };
        node.is(Shape::Update)
            && node.has_token("=")
            && node.value().is_some_and(Node::is_constant)
            && is_own_option() == Some(true)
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

    /// A call is a step of its own, also where a guard chooses between two.
    fn answers_by_call(&self, value: Node) -> bool {
        let mut outcomes = ["consequence", "alternative"].iter().filter_map(|it| value.field(it));
        value.inner().is(Shape::Call)
            || self.is_guard(value) && outcomes.all(|it| self.answers_by_call(it))
    }

    /// Whether the nearest thing that uses the value is plumbing: an attribute, a guard or a call.
    fn only_feeds_plumbing(&self, node: Node) -> bool {
        let mut way_up = [node].into_iter().chain(node.ancestors());
        let user = way_up.find(|it| {
            it.kind().starts_with("attribute")
                || is_condition(*it)
                || *it != node && matches!(it.shape(), Shape::Call | Shape::Function)
        });
        user.is_some_and(|user| match is_condition(user) {
            true => user.parent().is_some_and(|branch| self.is_guard(branch)),
            false => {
                user.kind().starts_with("attribute")
                    || self.is_plumbing(user)
                    || self.labels_result(user, node)
            }
        })
    }

    fn logic_of(&self, node: Node) -> Option<SyntaxHash> {
        let is_logic = match node.shape() {
            _ if node.parent().into_iter().chain([node]).any(|it| self.sets_an_option(it)) => false,
            Shape::Call if self.is_plumbing(node) => false,
            Shape::Call if self.is_result(node) => return origin_of(*node.arguments().last()?),
            Shape::Call => {
                // Its receiver and its callbacks are steps of their own.
                let arguments = node.arguments().into_iter();
                let values =
                    arguments.filter(|it| !it.descendants().any(|it| it.is(Shape::Function)));
                return Some(SyntaxHash::of((
                    node.last_name(),
                    values.map(hash).collect::<Vec<_>>(),
                )));
            }
            Shape::Operator if ARITHMETIC.contains(&node.operator()) => !node.is_constant(),
            Shape::Number | Shape::Text | Shape::Atom => !self.only_feeds_plumbing(node),
            Shape::Update | Shape::Jump | Shape::Raise => true,
            Shape::Binding => node.value().is_some_and(|value| value.is_path()),
            Shape::Return => node.only_child().is_none_or(|value| !self.answers_by_call(value)),
            _ => false,
        };
        let decides = is_condition(node) && !self.only_feeds_plumbing(node);
        (is_logic || decides).then(|| hash(node))
    }
}

/// A grammar may also call the `a` of `a?.b` so.
fn is_condition(node: Node) -> bool {
    node.role() == "condition" && node.parent().is_some_and(|it| !it.is(Shape::Member))
}

/// After a guard, `a?.b` and `a!.b` are written `a.b`.
fn hash(node: Node) -> SyntaxHash {
    node.hash_ignoring(|token| {
        let is_in = |shape| token.parent().is_some_and(|it| it.is(shape));
        token.text() == "?" && is_in(Shape::Member) || token.text() == "!" && is_in(Shape::Wrapper)
    })
}

/// What `data` is made from: without the names of members and fields, which are only its shape, and
/// without the variables that hold a part of it.
fn origin_of(data: Node) -> Option<SyntaxHash> {
    let mut sources = BTreeSet::new();
    add_sources(data, MOST_VARIABLES, &mut sources);
    (!sources.is_empty()).then(|| SyntaxHash::of(sources))
}

fn add_sources(data: Node, depth: usize, sources: &mut BTreeSet<SyntaxHash>) {
    let is_variable = |name: &Node| {
        let is_member =
            name.parent().is_some_and(|it| it.is(Shape::Member) && it.origin() != *name);
        !is_member && name.next_token().is_none_or(|next| !matches!(next.text(), "=" | ":"))
    };
    let computed = data.descendants().filter(|it| it.is(Shape::Call) || it.is(Shape::Operator));
    sources.extend(computed.map(hash));
    let function = data.ancestors().find(|it| it.is(Shape::Function));
    for name in data.names().filter(is_variable) {
        let value = function.and_then(|function| name.definition_in(function)?.value());
        match value.filter(|it| depth > 0 && it.names().next().is_some()) {
            Some(value) => add_sources(value, depth - 1, sources),
            None => drop(sources.insert(name.hash())),
        }
    }
}
