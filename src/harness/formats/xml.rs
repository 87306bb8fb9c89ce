//! XML as test tools write it, within limits.

use std::borrow::Cow;
use std::str::FromStr;

use roxmltree::{Document, Error, Node, ParsingOptions};

use super::Unreadable;
use crate::pattern::compiled;

pub const DEEPEST: usize = 100;
const MOST_NODES: u32 = 5_000_000;

/// Hands the root element of a whole document to `read`.
pub fn with_root<T>(
    text: &str,
    read: impl FnOnce(Node) -> Result<T, Unreadable>,
) -> Result<T, Unreadable> {
    let text = legal(text.trim_start_matches('\u{feff}').trim_start());
    // Coverage reports name a DTD. None defines entities, which could make a small file huge.
    let allow_dtd = !text.contains("<!ENTITY");
    let options = ParsingOptions { allow_dtd, nodes_limit: MOST_NODES, ..Default::default() };
    let document = Document::parse_with_options(&text, options).map_err(|fault| match fault {
        Error::NoRootNode => "is empty".to_owned(),
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => "is cut off".to_owned(),
        Error::NodesLimitReached => format!("has more than the limit of {MOST_NODES} XML nodes"),
        Error::DtdDetected => "defines XML entities, which no test tool does".to_owned(),
        fault => format!("is cut off or is not XML: {fault}"),
    })?;
    let too_deep = |node: Node| node.is_element() && node.ancestors().nth(DEEPEST + 1).is_some();
    if document.descendants().any(too_deep) {
        return Err(format!("is nested deeper than the limit of {DEEPEST} elements"));
    }
    read(document.root_element())
}

/// XML forbids most control characters, and yet tools copy colours and NULs from a test's output.
fn legal(text: &str) -> Cow<'_, str> {
    let colour = r"(?:\x1b|&#27;|&#x0*1[bB];)\[[0-9;]*m";
    let raw = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]";
    let decimal = r"&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|6553[45]);";
    let hex = r"&#x0*(?i:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef]);";
    compiled(&[colour, raw, decimal, hex].join("|"))
        .map_or(text.into(), |forbidden| forbidden.replace_all(text, ""))
}

pub fn require(root: Node, names: &[&str], format: &str) -> Result<(), Unreadable> {
    match root.tag_name().name() {
        name if names.contains(&name) => Ok(()),
        name => Err(format!("is not {format}: it starts with <{}>", crate::text::head(name, 40))),
    }
}

/// Namespaces are ignored, here and below.
pub fn is(node: Node, name: &str) -> bool {
    node.is_element() && node.tag_name().name() == name
}

pub fn children<'a, 'i>(node: Node<'a, 'i>, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| is(*child, name))
}

pub fn below<'a, 'i>(node: Node<'a, 'i>, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |child| is(*child, name))
}

/// The first element at a path such as `Output/ErrorInfo`.
pub fn at<'a, 'i>(node: Node<'a, 'i>, path: &str) -> Option<Node<'a, 'i>> {
    path.split('/').try_fold(node, |node, name| children(node, name).next())
}

/// An element's own text, trimmed.
pub fn text(node: Node) -> String {
    let parts = node.children().filter(Node::is_text).filter_map(|part| part.text());
    parts.collect::<String>().trim().to_owned()
}

pub fn text_at(node: Node, path: &str) -> String {
    at(node, path).map(text).unwrap_or_default()
}

/// An attribute that is there and is not blank.
pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

pub fn number<T: FromStr>(node: Node, name: &str) -> Option<T> {
    attribute(node, name)?.parse().ok()
}
