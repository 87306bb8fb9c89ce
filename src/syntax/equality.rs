//! Equalities that hold for any two values. No test shows that, unless it has a wrong value to try.

use super::edit;
use super::tree::{Node, Shape};
use crate::pattern;

const NAMES: &[&str] = &["__eq__", "eq", "Equals", "Equal", "Is", "equals", "operator =="];

// In these, `_` stands for either of the two values, and `@` for their type.
const MISSING_OR_SAME: &str = r"_ (==|is) (null|nil|None|_)|(\w+\.)?ReferenceEquals\(\w+, \w+\)";
const PRESENT: &str = r"_ (!=|is not) (null|nil|None)";
const OF_THE_TYPE: &str = r"_ (instanceof|is) @(<.*>)?( \w+)?|isinstance\(_, (@|type\(_\))\)";
const OF_ANOTHER_TYPE: &str = r"_ is not @(<.*>)?( \w+)?";
const A_TYPE: &str = r"(_\??\.)?(getClass|GetType)\(\)|type(of)?\([_@]\)|[_@]\.(class|__class__)";

pub fn is_equality(name: &str) -> bool {
    NAMES.contains(&name)
}

/// Whether `function` surely calls two separate values of its type equal, whatever they hold.
pub(super) fn is_always_true(function: Node) -> bool {
    let values = [function.parameters(), vec!["this"]].concat();
    let own_type = function.ancestors().nth(1).map_or("", |it| it.field_text("name"));
    let reading = Reading { values, own_type, holds_data: holds_data(function) };
    let takes_own_type = function.field("parameters").is_some_and(|it| it.mentions(&[own_type]));
    // Two values of a type that holds nothing are rightly equal.
    (reading.holds_data || !takes_own_type)
        && function.field("body").is_some_and(|body| reading.result(body) == Some(Some(true)))
}

struct Reading<'a> {
    /// The names of the two values.
    values: Vec<&'a str>,
    own_type: &'a str,
    holds_data: bool,
}

impl Reading<'_> {
    /// What `block` returns, where that is certain. `None` if it runs to its end.
    fn result(&self, block: Node) -> Option<Option<bool>> {
        let statements = block.statements();
        statements.iter().find_map(|statement| {
            let node = statement.inner();
            let is_value = !statement.is(Shape::Statement) && statements.last() == Some(statement);
            match node.shape() {
                Shape::Return => Some(node.only_child().and_then(|it| self.truth(it))),
                Shape::Block => self.result(node),
                Shape::Branch => match node.field("condition").and_then(|it| self.truth(it)) {
                    Some(true) => self.result(node.field("consequence")?),
                    Some(false) => {
                        let mut others = node.children().filter(|it| it.role() == "alternative");
                        others.find_map(|it| self.result(it))
                    }
                    None => Some(None),
                },
                _ if is_value => Some(self.truth(node)),
                _ => node
                    .descendants()
                    .any(|it| it.is(Shape::Return) || it.is_raise())
                    .then_some(None),
            }
        })
    }

    fn truth(&self, node: Node) -> Option<bool> {
        for (operators, decisive) in [(["or", "||"], true), (["and", "&&"], false)] {
            if let Some((left, right)) = node.sides(&operators) {
                let (left, right) = (self.truth(left), self.truth(right));
                let is_decided = [left, right].contains(&Some(decisive));
                return if is_decided { Some(decisive) } else { left.and(right) };
            }
        }
        match node.operator() {
            "not" | "!" => self.truth(node.only_child()?).map(|it| !it),
            _ if self.reads(MISSING_OR_SAME, node) => Some(false),
            _ if self.reads(PRESENT, node) => Some(true),
            _ => self.type_test(node).filter(|_| self.holds_data).or(node.truth()),
        }
    }

    /// How a test that only asks for a value's type comes out.
    fn type_test(&self, node: Node) -> Option<bool> {
        let compares_types = |operators| {
            let sides = node.sides(operators);
            sides.is_some_and(|(left, right)| self.reads(A_TYPE, left) && self.reads(A_TYPE, right))
        };
        if self.reads(OF_ANOTHER_TYPE, node) || compares_types(&["!=", "is not"]) {
            return Some(false);
        }
        (self.reads(OF_THE_TYPE, node) || compares_types(&["==", "is"])).then_some(true)
    }

    fn reads(&self, form: &str, node: Node) -> bool {
        let mark = |word: Node| {
            let mark = self.values.contains(&word.text()).then_some("_");
            Some((word.range(), mark.or((word.text() == self.own_type).then_some("@"))?.to_owned()))
        };
        let words = node.descendants().filter(|it| it.tokens().next().is_none());
        let text = edit::respelled(node, words.filter_map(mark));
        pattern::matches(&format!("^({form})$"), &text)
    }
}

/// Whether the type around `function` has a field, or sets or takes one.
fn holds_data(function: Node) -> bool {
    let is_data = |member: Node| {
        let is_field = ["field", "property"].iter().any(|it| member.kind().starts_with(it))
            || member.inner().is(Shape::Binding) && member.inner().field("type").is_some();
        let is_shared_or_computed = |it: Node| matches!(it.text(), "static" | "const" | "=>");
        let sets_one = |it: Node| it.target().is_some_and(|target| target.is(Shape::Member));
        is_field && !member.descendants().any(is_shared_or_computed)
            || member.descendants().any(sets_one)
    };
    let Some(members) = function.parent() else { return false };
    let mut header = members.parent().into_iter().flat_map(Node::children);
    members.children().any(is_data)
        || header.any(|it| it.kind() == "parameter_list" || it.role() == "parameters")
}
