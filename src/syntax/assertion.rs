//! Assertions, in the same terms for every test framework.

use super::tree::{Node, Shape};
use crate::pattern::Words;

/// How the names of helpers that assert begin.
const CHECKING_VERBS: Words = Words("assert check verify expect ensure should must compare");

#[derive(Clone)]
pub struct Assertion<'a> {
    pub node: Node<'a>,
    pub check: Check<'a>,
}

#[derive(Clone)]
pub enum Check<'a> {
    /// A condition is true.
    Holds(Node<'a>),
    /// A call that fails at once unless two values are equal.
    Equal(Node<'a>, Node<'a>),
    /// Any other claim about these values.
    Relates(Vec<Node<'a>>),
    /// Something happens: an error, a call of a mock.
    Happens,
    /// It fails whenever it is reached.
    Fails,
    /// No assertion as such, but it may well fail the test: `unwrap`, a helper from elsewhere.
    Implied,
    /// It looks like an assertion and checks nothing.
    Nothing,
}

/// A claim that a value is the expected one.
pub struct Equality<'a> {
    /// The comparison, or the call that compares.
    pub node: Node<'a>,
    pub actual: Node<'a>,
    pub expected: Node<'a>,
    /// The function that it stands in.
    pub scope: Node<'a>,
}

impl Equality<'_> {
    pub fn expected_comes_first(&self) -> bool {
        self.expected.range().start < self.actual.range().start
    }
}

pub fn sounds_like_a_check(call: Node) -> bool {
    let name = call.last_name().trim_start_matches('_');
    let starts_with =
        |verb| name.strip_prefix(verb).is_some_and(|it| !it.starts_with(char::is_lowercase));
    call.is(Shape::Call) && (CHECKING_VERBS.iter().any(starts_with) || name.contains("assert"))
}

impl<'a> Assertion<'a> {
    pub fn is_explicit(&self) -> bool {
        !matches!(self.check, Check::Implied)
    }

    /// The values that it is about, without its message.
    pub fn operands(&self) -> Vec<Node<'a>> {
        match &self.check {
            Check::Holds(condition) => vec![*condition],
            Check::Equal(left, right) => vec![*left, *right],
            Check::Relates(operands) => operands.clone(),
            Check::Happens | Check::Implied => vec![self.node],
            Check::Fails | Check::Nothing => Vec::new(),
        }
    }

    /// The equalities that it demands, where the text shows which side is the expected one.
    pub fn equalities(&self, scope: Node<'a>) -> Vec<Equality<'a>> {
        let pairs = match self.check {
            Check::Equal(left, right) => vec![(self.node, (left, right))],
            Check::Holds(condition) => conjuncts(condition)
                .into_iter()
                .filter_map(|node| Some((node, node.sides(&["==", "==="])?)))
                .collect(),
            _ => Vec::new(),
        };
        let orient = |(node, (left, right))| {
            let (actual, expected) =
                match expectedness(left, scope).cmp(&expectedness(right, scope)) {
                    std::cmp::Ordering::Less => (left, right),
                    std::cmp::Ordering::Greater => (right, left),
                    std::cmp::Ordering::Equal => return None,
                };
            Some(Equality { node, actual, expected, scope })
        };
        pairs.into_iter().filter_map(orient).collect()
    }
}

fn conjuncts(condition: Node) -> Vec<Node> {
    match condition.sides(&["and", "&&"]) {
        Some((left, right)) => [conjuncts(left), conjuncts(right)].concat(),
        None => vec![condition],
    }
}

/// How sure it is that the test, and not the code, supplies this value.
fn expectedness(side: Node, scope: Node) -> u8 {
    let says_so =
        |name: &&str| ["expect", "want"].iter().any(|it| name.to_lowercase().starts_with(it));
    let is_given = || {
        let name = side.inner();
        let is_case = |it: Node| {
            it.text() == name.text()
                && it.binds()
                && !it.parent().is_some_and(|it| it.is(Shape::Binding))
        };
        name.is(Shape::Name) && (side.resolved_in(scope).is_data() || scope.names().any(is_case))
    };
    match side {
        _ if side.is_constant() => 4,
        _ if side.is_path() && side.chain().iter().any(says_so) => 3,
        _ if side.is_data() => 2,
        _ if is_given() => 1,
        _ => 0,
    }
}
