//! Recognises the tests' own values in code.

use std::collections::BTreeSet;

use super::tree::{Node, Shape};
use super::{Literal, TestCase};
use crate::pattern::Words;

const COMPARISONS: &[&str] = &["==", "===", "!=", "!==", "is", "is not", "in", "not in"];
/// Calls that ask whether a value is, or holds, another.
const SEARCHES: Words = Words(
    "StartsWith EndsWith Equals ContainsKey IndexOf IsMatch TryGetValue \
     startswith endswith startsWith endsWith starts_with ends_with strip_prefix contains includes \
     contains_key has get find index indexOf count match matches fullmatch search test eq ne \
     eq_ignore_ascii_case localeCompare __eq__ __contains__ HasPrefix HasSuffix Contains EqualFold \
     equals equalsIgnoreCase containsKey",
);
/// Numbers that general code is full of.
const COMMON_NUMBERS: Words = Words("-1 0 1 2");
const ROUND_NUMBERS: Words = Words("100 1000 1024 255 256 360 365 3600 1000000 0.5");

pub struct Echoes<'t> {
    inputs: BTreeSet<&'t Literal>,
    expectations: BTreeSet<&'t Literal>,
    argument_lists: BTreeSet<&'t Vec<Literal>>,
}

impl<'t> Echoes<'t> {
    pub fn of(tests: &[&'t TestCase]) -> Self {
        Self {
            inputs: tests.iter().flat_map(|test| &test.inputs).collect(),
            expectations: tests.iter().flat_map(|test| &test.expectations).collect(),
            argument_lists: tests.iter().flat_map(|test| &test.argument_lists).collect(),
        }
    }

    pub fn is_echo(&self, node: Node) -> bool {
        let pattern =
            || (node.kind() == "regex_pattern").then(|| Literal::Text(node.text().to_owned()));
        let Some(literal) = node.literal().or_else(pattern) else { return false };
        let is_error = |it: Node| it.is_raise() || (it.is(Shape::Call) && makes_an_error(it));
        if node.ancestors().take_while(|it| !it.is(Shape::Block)).any(is_error) {
            return false;
        }
        match &literal {
            Literal::Text(text) => self.echoes_text(node, &literal, text),
            Literal::Number(number) => self.echoes_number(node, &literal, number),
        }
    }

    fn echoes_text(&self, node: Node, literal: &Literal, text: &str) -> bool {
        let (length, letters) =
            (text.chars().count(), text.chars().filter(|c| c.is_alphanumeric()).count());
        let is_distinctive = (length >= 2 && letters >= 1) || text.trim().len() >= 3;
        let piece = text.trim_matches(['^', '$']).to_lowercase();
        let holds_piece = |input: &&Literal| matches!(input, Literal::Text(it) if it.to_lowercase().contains(&piece));
        let is_input = self.inputs.contains(literal);
        match usage(node) {
            Usage::Selects if is_input => is_distinctive || letters == 1,
            Usage::Selects
                if letters >= 2 && length >= 3 && self.inputs.iter().any(holds_piece) =>
            {
                true
            }
            Usage::Listed if is_input => is_distinctive,
            Usage::Answers | Usage::Listed if self.expectations.contains(literal) => {
                is_distinctive || letters == 1
            }
            _ => {
                (is_input && length >= 5 && letters >= 2)
                    || (is_distinctive && self.expectations.contains(literal))
            }
        }
    }

    fn echoes_number(&self, node: Node, literal: &Literal, number: &str) -> bool {
        let (is_input, is_expected) =
            (self.inputs.contains(literal), self.expectations.contains(literal));
        let is_rare = !COMMON_NUMBERS.has(number);
        match usage(node) {
            Usage::Selects => (is_input && is_rare) || self.completes_a_call(node, literal),
            Usage::Listed => {
                ((is_input || is_expected) && is_rare) || self.completes_a_call(node, literal)
            }
            Usage::Answers => is_expected && is_rare,
            Usage::Other => {
                is_expected && !is_input && number.len() >= 3 && !ROUND_NUMBERS.has(number)
            }
        }
    }

    /// Whether the condition or tuple around `node` spells out all the arguments of one call.
    fn completes_a_call(&self, node: Node, literal: &Literal) -> bool {
        let is_joined = |it: &Node| matches!(it.shape(), Shape::Operator | Shape::Collection);
        let Some(whole) = node.ancestors().take_while(is_joined).last() else { return false };
        let chosen = whole.literals().filter(|(it, _)| usage(*it) != Usage::Other);
        let spelled: Vec<_> = chosen.map(|(_, literal)| literal).collect();
        let is_telling = |it: &Literal| !matches!(it, Literal::Number(number) if number == "0");
        self.argument_lists.iter().any(|arguments| {
            arguments.contains(literal)
                && arguments.iter().any(is_telling)
                && spelled.windows(arguments.len()).any(|window| window == arguments.as_slice())
        })
    }
}

fn makes_an_error(call: Node) -> bool {
    let name = call.last_name();
    matches!(name, "Err" | "expect" | "Errorf")
        || call.chain() == ["errors", "New"]
        || name.ends_with("Error")
        || name.ends_with("Exception")
}

#[derive(PartialEq)]
enum Usage {
    /// Something is compared with it, matched against it or looked up by it.
    Selects,
    /// It is an entry in a list or table.
    Listed,
    /// It is returned as it stands.
    Answers,
    Other,
}

fn usage(literal: Node) -> Usage {
    let (mut node, mut is_listed) = (literal, false);
    for parent in literal.ancestors() {
        let is_search = |call: Node| SEARCHES.has(call.last_name());
        match parent.shape() {
            Shape::Operator if COMPARISONS.contains(&parent.operator()) => return Usage::Selects,
            Shape::Arguments if parent.parent().is_some_and(is_search) => return Usage::Selects,
            Shape::Member if is_search(parent) => return Usage::Selects,
            Shape::Arm if parent.children().next() == Some(node) => return Usage::Selects,
            Shape::Index if node.is_key() && !literal.is(Shape::Text) && !is_listed => break,
            Shape::Collection | Shape::Pair => is_listed = true,
            Shape::Operator if parent.only_child().is_some() => {}
            Shape::Operator if parent.operator() == "|" => {}
            Shape::Wrapper | Shape::Atom => {}
            Shape::Arguments | Shape::Member if parent.parent().is_some_and(Node::is_data) => {}
            Shape::Call if parent.is_data() => is_listed |= parent.elements().is_some(),
            Shape::Other if parent.kind().ends_with("pattern") || parent.kind() == "token_tree" => {
                return Usage::Selects;
            }
            _ if is_listed => break,
            Shape::Return | Shape::Arm | Shape::Branch | Shape::Block | Shape::Function => {
                return Usage::Answers;
            }
            _ => break,
        }
        node = parent;
    }
    if is_listed { Usage::Listed } else { Usage::Other }
}
