//! The little that the runner needs from Rust source: declarations, and the statement at a place.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use tree_sitter::{Node, Point, Tree};

use crate::stack::rust::conventions::CONVENTIONS;

/// Words that an expected value is built with, as in `Some(vec!["a".to_string()])`.
const BUILDERS: &[&str] =
    &["vec", "to_string", "to_owned", "into", "from", "new", "true", "false", "format"];

/// By their path through the inline modules of one file.
#[derive(Default)]
pub struct Declarations {
    pub modules: BTreeMap<Vec<String>, Vec<Module>>,
    pub functions: BTreeMap<Vec<String>, Function>,
}

pub struct Module {
    pub inline: bool,
    /// From `#[path]`.
    pub path: Option<String>,
}

pub struct Function {
    pub lines: RangeInclusive<u32>,
    /// It has `#[should_panic]` with no expected message.
    pub expects_any_panic: bool,
}

fn parse(text: &str) -> Option<Tree> {
    CONVENTIONS.source("lib.rs", text)?.parser()?.parse(text, None)
}

fn source<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

fn line(point: Point) -> u32 {
    u32::try_from(point.row + 1).unwrap_or(u32::MAX)
}

pub fn declarations(text: &str) -> Declarations {
    let mut found = Declarations::default();
    let Some(tree) = parse(text) else { return found };
    let mut pending = vec![(tree.root_node(), Vec::new())];
    while let Some((list, scope)) = pending.pop() {
        let mut attributes = Vec::new();
        for item in list.named_children(&mut list.walk()).filter(|item| !item.is_extra()) {
            if item.kind() == "attribute_item" {
                attributes.push(source(item, text));
                continue;
            }
            let attributes = std::mem::take(&mut attributes);
            let Some(name) = item.child_by_field_name("name") else { continue };
            let name = source(name, text).trim_start_matches("r#").to_owned();
            let names = [scope.as_slice(), &[name]].concat();
            if item.kind() == "function_item" {
                let lines = line(item.start_position())..=line(item.end_position());
                let expects_any_panic = attributes.contains(&"#[should_panic]");
                found.functions.entry(names).or_insert(Function { lines, expects_any_panic });
            } else if item.kind() == "mod_item" {
                let body = item.child_by_field_name("body");
                let path = attributes.iter().find_map(|attribute| path_in(attribute));
                let module = Module { inline: body.is_some(), path };
                found.modules.entry(names.clone()).or_default().push(module);
                pending.extend(body.map(|body| (body, names)));
            }
        }
    }
    found
}

fn path_in(attribute: &str) -> Option<String> {
    let value = attribute.split_once("path")?.1.trim_start().strip_prefix('=')?;
    value.split('"').nth(1).map(str::to_owned)
}

pub struct Statement {
    pub line: u32,
    pub text: String,
    /// The first argument of its macro looks more like a written-down answer than the second.
    pub expects_first: bool,
}

/// The innermost statement at a line and column, both from 1.
pub fn statement_at(text: &str, row: u32, column: u32) -> Option<Statement> {
    let row = usize::try_from(row.checked_sub(1)?).ok()?;
    let before = text.lines().nth(row)?.chars().take(column.saturating_sub(1).try_into().ok()?);
    let point = Point::new(row, before.map(char::len_utf8).sum());
    let tree = parse(text)?;
    let mut node = tree.root_node().descendant_for_point_range(point, point)?;
    let mut call = None;
    while let Some(parent) = node.parent() {
        call = call.or((node.kind() == "macro_invocation").then_some(node));
        if ["block", "source_file", "declaration_list"].contains(&parent.kind()) {
            break;
        }
        node = parent;
    }
    let scores = call.map(|call| expectedness_of_arguments(call, text)).unwrap_or_default();
    Some(Statement {
        line: line(node.start_position()),
        text: source(node, text).lines().map(str::trim).collect::<Vec<_>>().join(" "),
        expects_first: matches!(scores[..], [first, second, ..] if first > second),
    })
}

fn expectedness_of_arguments(call: Node, text: &str) -> Vec<u8> {
    let arguments = call.children(&mut call.walk()).find(|child| child.kind() == "token_tree");
    let tokens: Vec<_> = arguments.map(|a| a.children(&mut a.walk()).collect()).unwrap_or_default();
    let score = |argument: &[Node]| {
        let (mut pending, mut names) = (argument.to_vec(), Vec::new());
        while let Some(node) = pending.pop() {
            if node.kind() == "identifier" {
                names.push(source(node, text));
            }
            pending.extend(node.children(&mut node.walk()));
        }
        names.retain(|name| name.starts_with(char::is_lowercase) && !BUILDERS.contains(name));
        let is_answer = |name: &&str| name.contains("expected") || name.starts_with("want");
        if names.is_empty() { 2 } else { u8::from(names.iter().any(is_answer)) }
    };
    tokens.split(|token| token.kind() == ",").map(score).collect()
}
