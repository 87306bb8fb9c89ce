//! The parts of calls, bindings, operators and the other shared constructs.

use std::iter::successors;

use super::{Node, Shape};

impl<'a> Node<'a> {
    fn first_field(self, names: &[&str]) -> Option<Self> {
        names.iter().find_map(|name| self.field(name))
    }

    /// Without the statements and wrappers around it.
    pub fn inner(self) -> Self {
        let inside = match self.shape() {
            Shape::Statement => self.only_child(),
            Shape::Wrapper => {
                self.first_field(&["value", "body"]).or_else(|| self.children().next())
            }
            _ => None,
        };
        inside.map_or(self, Self::inner)
    }

    pub fn callee(self) -> Option<Self> {
        self.children().next().filter(|_| self.is(Shape::Call)).map(Self::inner)
    }

    pub fn arguments(self) -> Vec<Self> {
        match self.children().skip(1).last().filter(|_| self.is(Shape::Call)) {
            // A constructor's arguments may be followed by a list of members to set.
            Some(last) if last.is(Shape::Arguments) => {
                let lists = self.children().skip(1).filter(|list| list.is(Shape::Arguments));
                lists.flat_map(Self::children).collect()
            }
            other => other.into_iter().collect(),
        }
    }

    /// What a member, index or call is applied to.
    pub fn receiver(self) -> Option<Self> {
        let applies = matches!(self.shape(), Shape::Member | Shape::Index | Shape::Call);
        self.children().next().filter(|_| applies).map(Self::inner)
    }

    /// `a.b().c`, `a.b()`, `a.b`, then `a`.
    pub fn links(self) -> impl Iterator<Item = Self> {
        successors(Some(self.inner()), |link| link.receiver())
    }

    /// `a` of `a.b().c`.
    pub fn origin(self) -> Self {
        self.links().last().unwrap_or(self)
    }

    /// `c` of `a.b().c` and of `a.c()`. Empty if it has no name.
    pub fn last_name(self) -> &'a str {
        let node = self.inner();
        match node.shape() {
            Shape::Name | Shape::Label => node.text(),
            Shape::Member => node.children().last().map_or("", |name| name.inner().text()),
            Shape::Call => node.callee().map_or("", Self::last_name),
            _ => "",
        }
    }

    /// `a`, `b` and `c` of `a.b().c`.
    pub fn chain(self) -> Vec<&'a str> {
        let named = self.links().filter(|link| matches!(link.shape(), Shape::Name | Shape::Member));
        let mut names: Vec<_> = named.map(Self::last_name).collect();
        names.reverse();
        names
    }

    /// A name, or members of one, with no call or index.
    pub fn is_path(self) -> bool {
        self.links().all(|link| matches!(link.shape(), Shape::Name | Shape::Member))
    }

    pub fn is_call_of(self, names: &[&str]) -> bool {
        self.is(Shape::Call) && names.contains(&self.last_name())
    }

    pub fn is_raise(self) -> bool {
        self.is(Shape::Raise) || self.is_call_of(self.language().vocabulary().raisers)
    }

    pub fn operator(self) -> &'a str {
        let token = self.tokens().find(|token| !token.is_named());
        token.filter(|_| self.is(Shape::Operator)).map_or("", Self::text)
    }

    /// The two sides of one of `operators`.
    pub fn sides(self, operators: &[&str]) -> Option<(Self, Self)> {
        let mut operands = self.children();
        let sides =
            operators.contains(&self.operator()).then(|| operands.next().zip(operands.next()));
        sides.flatten().filter(|_| operands.next().is_none())
    }

    /// What a binding or update assigns to.
    pub fn target(self) -> Option<Self> {
        let counted = || self.only_child().filter(|_| self.is(Shape::Update));
        self.first_field(&["left", "pattern", "name", "argument"]).or_else(counted)
    }

    /// What a binding assigns, or a loop runs over.
    pub fn value(self) -> Option<Self> {
        self.first_field(&["right", "value"])
    }

    /// The elements, if it is written as a list.
    pub fn elements(self) -> Option<Vec<Self>> {
        let node = self.inner();
        if node.is_call_of(self.language().vocabulary().list_makers) {
            return Some(node.arguments());
        }
        node.is(Shape::Collection).then(|| node.children().collect())
    }

    /// It names an entry, in a table or in a lookup.
    pub fn is_key(self) -> bool {
        self.parent().is_some_and(|parent| match parent.shape() {
            Shape::Pair => parent.children().next() == Some(self),
            Shape::Index => parent.children().next() != Some(self),
            _ => false,
        })
    }

    /// The statements of a block, or the expression that stands in place of one.
    pub fn statements(self) -> Vec<Self> {
        match self.shape() {
            Shape::Block => self.children().filter(|child| !child.is_decoration()).collect(),
            _ => vec![self],
        }
    }

    /// All in it, apart from the functions that it defines.
    pub fn own_descendants(self) -> impl Iterator<Item = Self> {
        self.descendants_except(|node| node.is(Shape::Function))
    }

    pub fn names(self) -> impl Iterator<Item = Self> {
        self.descendants().filter(|node| node.is(Shape::Name))
    }

    pub fn is_word(self) -> bool {
        matches!(self.shape(), Shape::Name | Shape::Label)
    }

    pub fn mentions(self, words: &[&str]) -> bool {
        self.descendants().any(|node| node.is_word() && words.contains(&node.text()))
    }

    /// It is a name at the place that introduces it.
    pub fn binds(self) -> bool {
        let binders = self.language().vocabulary().binders;
        let in_pattern = |node: &Self| {
            let is_subpattern = node.role() == "value" && node.parent_kind().ends_with("pattern");
            (is_subpattern
                || !matches!(
                    node.role(),
                    "value" | "right" | "type" | "body" | "condition" | "key"
                ))
                && !matches!(
                    node.shape(),
                    Shape::Member | Shape::Index | Shape::Call | Shape::Block
                )
        };
        self.is(Shape::Name)
            && successors(Some(self), |node| node.parent()).take_while(in_pattern).any(|node| {
                let (kind, role) = (node.parent_kind(), node.role());
                binders.iter().any(|&binder| binder == (kind, role) || binder == (kind, "*"))
            })
    }

    pub fn bound_names(self) -> impl Iterator<Item = &'a str> {
        self.names().filter(|name| name.binds()).map(Self::text)
    }

    /// The names of a function's parameters.
    pub fn parameters(self) -> Vec<&'a str> {
        let list = self.first_field(&["parameters", "parameter"]);
        list.into_iter().flat_map(Self::bound_names).collect()
    }

    /// For a variable that `scope` sets once, the binding that does so.
    pub fn definition_in(self, scope: Self) -> Option<Self> {
        let is_set = |name: &Self| {
            name.binds()
                || name
                    .parent()
                    .is_some_and(|it| it.is(Shape::Update) && it.target() == Some(*name))
        };
        let name = Some(self.inner()).filter(|node| node.is(Shape::Name))?;
        let mut places = scope.names().filter(|other| other.text() == name.text()).filter(is_set);
        let place = places.next().filter(|_| places.next().is_none())?;
        place.parent().filter(|parent| parent.is(Shape::Binding))
    }

    /// For a variable that `scope` sets once, its value; else itself.
    pub fn resolved_in(self, scope: Self) -> Self {
        self.definition_in(scope).and_then(Self::value).unwrap_or(self)
    }
}
