//! What can be known about an expression without running it.

use super::{Literal, Node, Shape};

impl Node<'_> {
    /// Made of literals alone.
    pub fn is_constant(self) -> bool {
        self.is_made_of(&|_| false)
    }

    /// Made of literals and named constants.
    pub fn is_plain(self) -> bool {
        self.is_made_of(&Node::is_named_constant)
    }

    /// Made of literals, named constants and constructors.
    pub fn is_data(self) -> bool {
        self.is_made_of(&|node| node.is_named_constant() || node.constructs_from(&Node::is_data))
    }

    /// It calls a constructor, or a conversion, on values that `accepts`.
    pub fn constructs_from(self, accepts: &dyn Fn(Self) -> bool) -> bool {
        let Some(callee) = self.callee() else { return false };
        let vocabulary = self.language().vocabulary();
        if self.is_call_of(vocabulary.conversions) && self.arguments().is_empty() {
            return callee.receiver().is_some_and(accepts);
        }
        let makes = self.language().names_data(callee)
            || self.is_call_of(vocabulary.constructors)
            || self.is_call_of(vocabulary.list_makers);
        makes && callee.is_path() && self.arguments().into_iter().all(accepts)
    }

    /// Made of literals, and of what `is_leaf` accepts.
    pub fn is_made_of(self, is_leaf: &dyn Fn(Self) -> bool) -> bool {
        let node = self.inner();
        match node.shape() {
            Shape::Number | Shape::Atom | Shape::Label => true,
            Shape::Text => node.literal().is_some(),
            Shape::Collection | Shape::Pair | Shape::Operator => {
                node.children().all(|child| child.is_made_of(is_leaf))
            }
            _ => is_leaf(node),
        }
    }

    fn is_named_constant(self) -> bool {
        self.is_path() && self.language().names_data(self)
    }

    pub fn is_capitalised(self) -> bool {
        self.last_name().trim_start_matches('_').starts_with(char::is_uppercase)
    }

    /// How it comes out as a condition, where that is certain.
    pub fn truth(self) -> Option<bool> {
        let either =
            |(left, right): (Self, Self), decisive: bool| match (left.truth(), right.truth()) {
                (left, right) if left == Some(decisive) || right == Some(decisive) => {
                    Some(decisive)
                }
                (left, right) => left.and(right),
            };
        match self.shape() {
            Shape::Atom => Some(self.text().eq_ignore_ascii_case("true")),
            Shape::Number | Shape::Text => self.literal().map(|literal| match literal {
                Literal::Text(text) => !text.is_empty(),
                Literal::Number(number) => number != "0",
            }),
            Shape::Collection => self.children().any(|it| !it.is(Shape::Other)).then_some(true),
            Shape::Operator => match self.operator() {
                "not" | "!" => self.only_child()?.truth().map(|truth| !truth),
                "or" | "||" => either(self.sides(&["or", "||"])?, true),
                "and" | "&&" => either(self.sides(&["and", "&&"])?, false),
                "!=" | "!==" => {
                    self.sides(&["!=", "!=="]).and_then(|(a, b)| a.equals(b)).map(|it| !it)
                }
                _ => self.sides(&["==", "===", "is"]).and_then(|(a, b)| a.equals(b)),
            },
            _ => None,
        }
    }

    /// Whether two simple literals of one sort are equal.
    pub fn equals(self, other: Self) -> Option<bool> {
        match (self.shape(), other.shape()) {
            (Shape::Atom, Shape::Atom) => Some(self.truth() == other.truth()),
            (one, another) if one == another => Some(self.literal()? == other.literal()?),
            _ => None,
        }
    }

    /// It is a branch whose condition is never met.
    pub fn is_ruled_out(self) -> bool {
        let Some(parent) = self.parent() else { return false };
        let condition = || parent.field("condition").and_then(Self::truth);
        match (parent.shape(), self.role()) {
            (Shape::Branch | Shape::Loop, "consequence" | "body") => condition() == Some(false),
            (Shape::Branch, "alternative") => condition() == Some(true),
            (Shape::Operator, "right") => matches!(
                (parent.operator(), parent.field("left").and_then(Self::truth)),
                ("and" | "&&", Some(false)) | ("or" | "||", Some(true))
            ),
            _ => false,
        }
    }

    /// All in it that can run, apart from the branches that `skip` picks.
    pub fn live_descendants(self, skip: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let leaves = |node: &Self| matches!(node.inner().shape(), Shape::Return | Shape::Raise);
        let unreachable: Vec<_> = (self.descendants().filter(|node| node.is(Shape::Block)))
            .flat_map(|block| block.children().skip_while(move |it| !leaves(it)).skip(1))
            .filter(|statement| !statement.is(Shape::Function))
            .collect();
        self.descendants_except(move |it| {
            skip(it) || it.is_ruled_out() || unreachable.contains(&it)
        })
    }
}
