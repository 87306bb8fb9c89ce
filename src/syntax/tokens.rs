//! A file's code as a row of tokens, without what a formatter changes.

use super::file::File;
use super::tree::{Node, Shape};

const LAYOUT: &[&str] = &["(", ")", "{", "}", ",", ";", ":"];

#[derive(Clone, Debug)]
pub struct Token {
    pub line: u32,
    pub text: String,
    /// It is an operator, a constant or the start of a branch.
    pub decides: bool,
    pub is_variable: bool,
}

pub fn tokens(file: &File) -> Vec<Token> {
    let for_tests = file.parts.iter().filter(|part| part.test_only);
    let for_tests: Vec<_> = for_tests.flat_map(|part| part.nodes()).collect();
    let is_left_out = |node: Node| {
        let is_in_text = node.parent().is_some_and(|it| plain_text(it).is_some());
        is_in_text || node.is_decoration() || for_tests.contains(&node)
    };
    file.root.descendants_except(is_left_out).filter_map(token).collect()
}

fn plain_text(node: Node) -> Option<String> {
    node.is(Shape::Text).then(|| node.string())?
}

fn token(node: Node) -> Option<Token> {
    let is_operator = !node.is_named() && node.parent().is_some_and(|it| it.is(Shape::Operator));
    let is_called = node.parent().and_then(Node::callee) == Some(node);
    let (text, decides) = match node.shape() {
        Shape::Branch => ("<branch>".to_owned(), true),
        // In place of brackets, this shows what each operator applies to.
        Shape::Operator => ("<operation>".to_owned(), false),
        _ if let Some(text) = plain_text(node) => (format!("{text:?}"), false),
        _ if node.tokens().next().is_some() || LAYOUT.contains(&node.text()) => return None,
        shape => {
            (node.text().to_owned(), is_operator || matches!(shape, Shape::Number | Shape::Atom))
        }
    };
    let is_variable = node.is(Shape::Name) && !node.is_capitalised() && !is_called;
    Some(Token { line: node.line(), text, decides, is_variable })
}
