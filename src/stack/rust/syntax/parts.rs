//! Splits a Rust file into tests and items.

use std::mem::take;

use super::{attributes, checks, imports};
use crate::syntax::SyntaxHash;
use crate::syntax::part::{Part, Role, Test};
use crate::syntax::tree::{Node, Shape};

pub fn split(root: Node) -> Vec<Part> {
    let mut parts = Vec::new();
    let scope = Scope { test_only: attributes::is_test_only_inside(root), ..Scope::default() };
    scope.add_block(root, &mut parts);
    parts
}

#[derive(Clone, Default)]
struct Scope {
    names: Vec<String>,
    test_only: bool,
    /// Its functions belong to a trait, and are as public as that.
    is_trait: bool,
    /// It is compiled on some condition besides `test`.
    is_conditional: bool,
}

impl Scope {
    fn add_block<'a>(&self, block: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let mut head = Vec::new();
        let is_brace = |node: &Node| !node.is_named() && block.kind() == "declaration_list";
        for node in block.tokens().filter(|node| !node.is_decoration() && !is_brace(node)) {
            match node.kind() {
                "attribute_item" => head.push(node),
                "ERROR" if head.is_empty() && node.tokens().next().is_some() => {
                    self.add_block(node, parts)
                }
                _ => self.add(take(&mut head), node, parts),
            }
        }
        if let Some(stray) = head.pop() {
            self.add(head, stray, parts);
        }
    }

    fn add<'a>(&self, head: Vec<Node<'a>>, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let body = node.field("body").filter(|body| body.kind() == "declaration_list");
        let test_only = self.test_only
            || head.iter().any(|&it| attributes::requires_test(it) || attributes::marks_a_test(it))
            || body.is_some_and(attributes::is_test_only_inside)
            || makes_tests(node, parts);
        let part = |name: &str, role| Part {
            head: head.clone(),
            test_only,
            ..Part::new(&self.names, name, role, node)
        };
        let name = node.field_text("name");
        match (node.kind(), body) {
            ("use_declaration" | "extern_crate_declaration", _) => {
                for import in imports::of(node) {
                    let meaning = Some(SyntaxHash::of((visibility(node), import.hash())));
                    let name = if import.name == "_" { "" } else { &import.name };
                    parts.push(Part { meaning, ..part(name, Role::Import) });
                }
            }
            (kind, Some(body)) => {
                let role = if kind == "mod_item" { Role::Group } else { Role::Class };
                let header = Part { holes: vec![body], ..part(&header_name(node), role) };
                let scope = Self {
                    names: header.names.clone(),
                    test_only,
                    is_trait: kind == "trait_item" || node.field("trait").is_some(),
                    is_conditional: self.is_conditional || head.iter().any(|&it| is_condition(it)),
                };
                parts.push(header);
                scope.add_block(body, parts);
            }
            ("function_item", _) if head.iter().any(|&it| attributes::marks_a_test(it)) => {
                parts.push(Part {
                    needs: fixtures(node),
                    ..part(name, Role::Test(self.test(&head, node)))
                });
            }
            _ => parts.push(part(name, self.role(&head, node))),
        }
    }

    fn role<'a>(&self, head: &[Node], node: Node<'a>) -> Role<'a> {
        let name = node.field_text("name");
        match node.kind() {
            "function_item" => Role::Function {
                function: node,
                private: !matches!(visibility(node), "pub") && !self.is_trait && name != "main",
                automatic: head.iter().any(|&it| matches!(attributes::name(it), "ctor" | "dtor")),
            },
            "mod_item" => Role::Import,
            "const_item" | "static_item" => Role::Value(node.value()),
            "macro_definition" if checks::is_standard(name) => Role::Statement,
            "struct_item"
            | "enum_item"
            | "union_item"
            | "type_item"
            | "associated_type"
            | "function_signature_item"
            | "macro_definition" => Role::Declaration,
            _ if has_test_attribute(node) => Role::Declaration,
            _ => Role::Statement,
        }
    }

    fn test<'a>(&self, head: &[Node<'a>], function: Node<'a>) -> Test<'a> {
        let result = function.field("body").and_then(|body| body.children().last());
        let throws = head.iter().any(|it| it.mentions(&["should_panic"]));
        Test {
            function: Some(function),
            rows: head.iter().copied().filter(|&it| attributes::is_row(it)).collect(),
            inverted: throws,
            throws,
            excused: self.is_conditional
                || head.iter().any(|&it| it.mentions(&["ignore"]) || is_condition(it)),
            checked_outside: function.field("return_type").is_some()
                && result.is_some_and(|it| it.text() != "Ok(())"),
            ..Test::default()
        }
    }
}

fn visibility(node: Node<'_>) -> &str {
    node.children().find(|child| child.kind() == "visibility_modifier").map_or("", Node::text)
}

fn header_name(node: Node) -> String {
    let compact = |field| node.field_text(field).split_whitespace().collect::<String>();
    match (node.kind(), node.field("trait")) {
        ("impl_item", Some(_)) => format!("impl {} for {}", compact("trait"), compact("type")),
        ("impl_item", None) => format!("impl {}", compact("type")),
        _ => compact("name"),
    }
}

/// A `cfg` that may keep a test from being compiled.
fn is_condition(attribute: Node) -> bool {
    attributes::name(attribute) == "cfg"
        && attribute.names().any(|it| !matches!(it.text(), "cfg" | "test"))
}

/// The parameters that no attribute fills in.
fn fixtures(function: Node) -> Vec<String> {
    let parameters: Vec<_> =
        function.field("parameters").into_iter().flat_map(Node::children).collect();
    let entries = parameters.split_inclusive(|node| node.kind() != "attribute_item");
    entries
        .filter(|entry| entry.len() == 1)
        .flatten()
        .flat_map(|it| it.bound_names())
        .map(str::to_owned)
        .collect()
}

/// A macro that holds tests, or a use of one that this file defines.
fn makes_tests(node: Node, earlier: &[Part]) -> bool {
    let defines_it = |part: &Part| part.name() == node.last_name() && has_test_attribute(part.node);
    has_test_attribute(node) || (node.inner().is(Shape::Call) && earlier.iter().any(defines_it))
}

fn has_test_attribute(node: Node) -> bool {
    let is_mark = |it: Node| {
        it.text().starts_with('[') && it.children().last().is_some_and(|it| it.text() == "test")
    };
    node.inner().kind().starts_with("macro_")
        && node
            .descendants()
            .any(|token| token.text() == "#" && token.next_token().is_some_and(is_mark))
}
