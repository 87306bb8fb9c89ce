//! Splits an item into what it computes, and entries that may only declare something.

use std::collections::BTreeSet;

use super::SyntaxHash;
use super::part::{Part, Role};
use super::stub::{is_stub, only_stores};
use super::tree::{Node, Shape};

/// An enum's member has a value and perhaps a label. More could be a table of answers.
const MOST_LITERALS: usize = 2;

#[derive(Clone, Debug, Default)]
pub struct Makeup {
    /// Its hash without its entries, types and visibility. `None` if it cannot gain anything.
    frame: Option<SyntaxHash>,
    /// Parameters, fields, rows, and arms that only raise.
    entries: Vec<(SyntaxHash, Effect)>,
    whole: Effect,
}

#[derive(Clone, Debug, Default)]
enum Effect {
    Declares,
    /// It passes these names on, as registering a handler does.
    Passes(BTreeSet<String>),
    #[default]
    Computes,
}

impl Makeup {
    pub(super) fn of(part: &Part) -> Self {
        let is_member = !part.scope().is_empty();
        match part.role {
            Role::Function { function, .. } => of_function(part, function).unwrap_or_default(),
            Role::Value(Some(value)) => {
                let rows = rows_of(value);
                Self {
                    frame: Some(skeleton(value, &rows)),
                    entries: rows.iter().map(|row| (row.hash(), Effect::of(*row, false))).collect(),
                    whole: Effect::of(value, is_member),
                }
            }
            Role::Statement if part.name().is_empty() => {
                Self { whole: Effect::of(part.node, false), ..Self::default() }
            }
            // A module's declaration, which may become public.
            Role::Import if part.meaning.is_none() && !part.name().is_empty() => {
                Self { frame: Some(SyntaxHash::of(hashes(&part.head))), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// Whether a new value or statement is a declaration, or registers one of `stubs`.
    pub fn only_declares(&self, stubs: &BTreeSet<&str>) -> bool {
        self.whole.is_idle(stubs)
    }

    /// Whether this is all of `old`, with entries added that are such declarations.
    pub fn only_declares_beyond(&self, old: &Self, stubs: &BTreeSet<&str>) -> bool {
        let mut kept = old.entries.iter().peekable();
        let fits = |(hash, effect): &(SyntaxHash, Effect)| {
            kept.next_if(|it| it.0 == *hash).is_some() || effect.is_idle(stubs)
        };
        self.frame.is_some()
            && self.frame == old.frame
            && self.entries.iter().all(fits)
            && kept.next().is_none()
    }
}

impl Effect {
    fn of(node: Node, is_member: bool) -> Self {
        let is_a_stub = |it: Node| it.is(Shape::Function) && is_stub(it, "");
        let computes = |it: Node| match it.shape() {
            Shape::Operator => !it.is_constant(),
            Shape::Branch | Shape::Loop | Shape::Try | Shape::Arm => true,
            Shape::Function | Shape::Interpolation => true,
            _ => false,
        };
        let inner = node.inner();
        let describes_a_field = is_member
            && inner.callee().is_some_and(Node::is_path)
            && inner.arguments().into_iter().all(Node::is_data);
        if node.descendants_except(is_a_stub).any(computes) {
            Self::Computes
        } else if node.descendants().any(is_a_stub)
            || node.is_data() && node.literals().count() <= MOST_LITERALS
            || describes_a_field
        {
            Self::Declares
        } else if node.literals().count() > MOST_LITERALS {
            Self::Computes
        } else {
            let words = node.descendants().filter(|it| it.is_word() && !it.is_key());
            Self::Passes(words.map(|word| word.text().to_owned()).collect())
        }
    }

    fn is_idle(&self, stubs: &BTreeSet<&str>) -> bool {
        match self {
            Self::Declares => true,
            Self::Passes(names) => names.iter().any(|name| stubs.contains(name.as_str())),
            Self::Computes => false,
        }
    }
}

/// Also of a table that one call wraps, to freeze it for example.
fn rows_of(value: Node) -> Vec<Node> {
    let wrapped = || match value.inner().arguments().as_slice() {
        [only] => only.elements(),
        _ => None,
    };
    value.elements().or_else(wrapped).unwrap_or_default()
}

fn of_function(part: &Part, function: Node) -> Option<Makeup> {
    let (body, parameters) = (function.field("body")?, function.field("parameters"));
    let initialises = function.language().vocabulary().initialisers.contains(&part.name());
    let is_entry = |node: &Node| {
        only_raises(*node) || fills_a_field(*node) || initialises && keeps_a_value(*node, body)
    };
    let inner: Vec<_> = body.descendants().filter(is_entry).collect();

    let acts = |node: &Node| match node.shape() {
        Shape::Function => *node != function,
        Shape::Call => parameters.is_none_or(|list| !list.contains(*node)),
        _ => node.is_among(|it| it.marks) && node.names().next().is_some(),
    };
    let header = part.nodes().flat_map(|node| node.descendants_except(move |it| it == body));
    let header: Vec<_> = header.filter(acts).collect();

    let names = function.parameters().into_iter().map(SyntaxHash::of);
    let defaults = parameters.into_iter().flat_map(Node::children).flat_map(|parameter| {
        let literals = parameter.literals().map(|(node, _)| node);
        parameter.value().into_iter().chain(literals).map(Node::hash)
    });
    let entries = names.chain(defaults).chain(hashes(&inner));
    Some(Makeup {
        frame: Some(SyntaxHash::of((hashes(&header), skeleton(body, &inner)))),
        entries: entries.map(|hash| (hash, Effect::Declares)).collect(),
        whole: Effect::Computes,
    })
}

fn only_raises(arm: Node) -> bool {
    let acts = |node: Node| {
        use Shape::{Binding, Branch, Call, Jump, Loop, Return, Update};
        matches!(node.shape(), Binding | Branch | Call | Jump | Loop | Return | Update)
    };
    arm.is(Shape::Arm)
        && arm.descendants().any(Node::is_raise)
        && !arm.descendants_except(Node::is_raise).any(acts)
}

/// A type that gains a field needs a value for it wherever it is built.
fn fills_a_field(pair: Node) -> bool {
    let builds =
        |list: Node| list.is(Shape::Collection) || list.parent().is_some_and(Node::is_capitalised);
    pair.is(Shape::Pair)
        && pair.parent().is_some_and(builds)
        && pair.children().last().is_some_and(Node::is_data)
}

/// `self.mark = mark`, where nothing else in the initialiser names that member.
fn keeps_a_value(statement: Node, body: Node) -> bool {
    let node = statement.inner();
    let is_new_member = |target: Node| {
        target.is(Shape::Member)
            && body.descendants().filter(|it| it.text() == target.text()).count() == 1
    };
    statement.parent() == Some(body)
        && matches!(node.shape(), Shape::Binding | Shape::Update)
        && node.has_token("=")
        && node.value().is_some_and(only_stores)
        && node.target().is_some_and(is_new_member)
}

/// A hash in which `left_out` and the commas around them leave no trace.
fn skeleton(node: Node, left_out: &[Node]) -> SyntaxHash {
    if node.is(Shape::Text) || node.tokens().next().is_none() {
        return node.hash();
    }
    let counts = |it: &Node| it.kind() != "," && !it.is_decoration() && !left_out.contains(it);
    let inner: Vec<_> = node.tokens().filter(counts).map(|it| skeleton(it, left_out)).collect();
    SyntaxHash::of((node.kind(), inner))
}

fn hashes(nodes: &[Node]) -> Vec<SyntaxHash> {
    nodes.iter().map(|node| node.hash()).collect()
}
