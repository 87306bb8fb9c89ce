//! Splits a C# file into tests and items. Namespaces are no part of their names.

use super::attributes;
use crate::pattern::Words;
use crate::syntax::SyntaxHash;
use crate::syntax::part::{Part, Role, Test};
use crate::syntax::tree::{Node, Shape};

pub const CONSTRUCTOR: &str = "constructor";
/// What xUnit calls around each test of a class.
const LIFETIME: Words = Words("constructor Dispose DisposeAsync InitializeAsync");
const HTTP_METHODS: Words = Words("Get Post Put Patch Delete");

pub fn split(root: Node, is_test_file: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    let scope = Scope { names: Vec::new(), is_test_file, is_interface: false, is_off: false };
    root.children().for_each(|node| scope.add(node, &mut parts));
    parts
}

struct Scope {
    names: Vec<String>,
    is_test_file: bool,
    is_interface: bool,
    /// Its tests are all skipped.
    is_off: bool,
}

impl Scope {
    fn part<'a>(&self, name: &str, role: Role<'a>, node: Node<'a>) -> Part<'a> {
        Part::new(&self.names, name, role, node)
    }

    fn add<'a>(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let mut children = node.children();
        let body = children.find(|it| matches!(it.kind(), "declaration_list" | "extension_body"));
        match (node.kind(), body) {
            _ if node.is_decoration() => {}
            ("ERROR", _) if node.children().next().is_some() => {
                node.children().for_each(|child| self.add(child, parts));
            }
            ("namespace_declaration" | "file_scoped_namespace_declaration", _) => {
                self.add_namespace(node, body.unwrap_or(node), parts);
            }
            (_, Some(body)) => self.add_type(node, body, parts),
            _ if attributes::is_test(node) => parts.push(self.test(node)),
            _ => parts.push(self.item(node)),
        }
    }

    fn add_namespace<'a>(&self, node: Node<'a>, body: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let name = format!("namespace {}", node.field_text("name"));
        let members: Vec<_> = body.children().filter(|it| it.role() != "name").collect();
        let (holes, meaning) = (members.clone(), Some(SyntaxHash::of(&name)));
        parts.push(Part { holes, meaning, ..self.part(&name, Role::Group, node) });
        members.into_iter().for_each(|member| self.add(member, parts));
    }

    fn add_type<'a>(&self, node: Node<'a>, body: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let name = node.field("name").map_or("extension", Node::text);
        let header = Part { holes: vec![body], ..self.part(name, Role::Class, node) };
        let scope = Self {
            names: header.names.clone(),
            is_test_file: self.is_test_file,
            is_interface: node.kind() == "interface_declaration",
            is_off: self.is_off || attributes::is_off(node),
        };
        parts.push(header);
        body.children().for_each(|member| scope.add(member, parts));
    }

    fn test<'a>(&self, method: Node<'a>) -> Part<'a> {
        let head: Vec<_> = attributes::of(method).collect();
        let throws = head.iter().any(|it| attributes::name(*it) == "ExpectedException");
        let test = Test {
            function: Some(method),
            rows: head.iter().copied().filter(|it| attributes::is_row(*it)).collect(),
            row_sources: head.iter().filter_map(|it| attributes::row_source(*it)).collect(),
            docstring: display_name(&head),
            inverted: throws,
            throws,
            excused: self.is_off || attributes::is_off(method),
            checked_outside: head.iter().any(|it| it.mentions(&["ExpectedResult"])),
            ..Test::default()
        };
        let part = self.part(method.field_text("name"), Role::Test(test), method);
        Part { head, test_only: true, ..part }
    }

    fn item<'a>(&self, node: Node<'a>) -> Part<'a> {
        let inner = node.only_child().filter(|_| node.kind() == "global_statement").unwrap_or(node);
        let name = name_of(inner);
        let has_code =
            inner.descendants().any(|it| it.role() == "body" && it.kind() != "accessor_list");
        let role = match inner.kind() {
            "using_directive" => Role::Import,
            "field_declaration" | "event_field_declaration" => field_role(inner),
            "property_declaration" if !has_code => {
                inner.value().map_or(Role::Declaration, |value| Role::Value(Some(value)))
            }
            _ if inner.is(Shape::Function) => self.function(inner, &name),
            kind if kind.ends_with("_declaration") => Role::Declaration,
            _ => match endpoint(inner) {
                Some((route, function)) => {
                    let role = Role::Function { function, private: false, automatic: false };
                    return self.part(&route, role, node);
                }
                None => return self.part("", Role::Statement, node),
            },
        };
        self.part(&name, role, node)
    }

    fn function<'a>(&self, function: Node<'a>, name: &str) -> Role<'a> {
        let is_open = ["public", "protected"].iter().any(|it| function.has_token(it))
            || function.children().any(|it| it.kind() == "explicit_interface_specifier")
            || self.is_interface && !function.has_token("private")
            || matches!(name, "Main" | CONSTRUCTOR);
        let automatic = attributes::is_hook(function) || self.is_test_file && LIFETIME.has(name);
        Role::Function { function, private: !is_open, automatic }
    }
}

fn name_of(member: Node) -> String {
    let declared = || declarators(member).next().map_or("", |it| it.field_text("name"));
    match (member.kind(), member.field("name")) {
        ("constructor_declaration", _) => CONSTRUCTOR.to_owned(),
        ("destructor_declaration", _) => "finalizer".to_owned(),
        ("indexer_declaration", _) => "this[]".to_owned(),
        ("operator_declaration", _) => format!("operator {}", member.field_text("operator")),
        ("conversion_operator_declaration", _) => format!("operator {}", member.field_text("type")),
        (_, Some(name)) => name.text().to_owned(),
        ("using_directive", None) => {
            format!("using {}", member.children().last().map_or("", Node::text))
        }
        _ => declared().to_owned(),
    }
}

fn declarators(field: Node) -> impl Iterator<Item = Node> {
    field.children().flat_map(Node::children).filter(|it| it.is(Shape::Binding))
}

fn field_role(field: Node) -> Role {
    match *declarators(field).filter_map(Node::value).collect::<Vec<_>>() {
        [] => Role::Declaration,
        [value] => Role::Value(Some(value)),
        _ => Role::Statement,
    }
}

/// What a test is called in reports, or says about itself.
fn display_name(attributes: &[Node]) -> Option<String> {
    let described = attributes.iter().filter(|it| !attributes::is_row(**it));
    let texts: Vec<_> =
        described.flat_map(|it| it.descendants()).filter_map(Node::string).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// `GET /orders` and its handler, for `app.MapGet("/orders", () => …)`.
fn endpoint(statement: Node) -> Option<(String, Node)> {
    statement.links().filter(|link| link.is(Shape::Call)).find_map(|call| {
        let method = call.last_name().strip_prefix("Map").filter(|it| HTTP_METHODS.has(it))?;
        let [route, handler] = *call.arguments() else { return None };
        let name = format!("{} {}", method.to_uppercase(), route.string()?);
        handler.is(Shape::Function).then_some((name, handler))
    })
}
