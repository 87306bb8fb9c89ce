//! Splits a Java file into tests and items.

use crate::pattern::Words;
use crate::syntax::part::{Part, Role, Test};
use crate::syntax::tree::{Node, Shape};

pub const CONSTRUCTOR: &str = "constructor";
const TEST_MARKS: Words = Words("TestFactory TestTemplate Property Example Theory");
const OFF_MARKS: Words = Words("Disabled Ignore");
/// They run, or act on every test, without being called.
const HOOKS: Words = Words(
    "Before After BeforeClass AfterClass BeforeEach AfterEach BeforeAll AfterAll BeforeMethod \
     AfterMethod BeforeTest AfterTest BeforeSuite AfterSuite Rule ClassRule RegisterExtension \
     Parameters",
);

pub fn split(root: Node, is_test_file: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    Scope { is_test_file, ..Scope::default() }.add_members(root, &mut parts);
    parts
}

fn modifiers(declaration: Node) -> Option<Node> {
    declaration.children().find(|child| child.kind() == "modifiers")
}

pub fn has_modifier(declaration: Node, word: &str) -> bool {
    modifiers(declaration).is_some_and(|modifiers| modifiers.has_token(word))
}

fn annotations(declaration: Node) -> impl Iterator<Item = Node> {
    modifiers(declaration).into_iter().flat_map(Node::children)
}

fn name_of(annotation: Node<'_>) -> &str {
    annotation.field("name").map_or("", Node::last_name)
}

fn is_marked(declaration: Node, marks: Words) -> bool {
    annotations(declaration).any(|annotation| marks.has(name_of(annotation)))
}

/// What an annotation of `declaration` gives as `key`.
fn setting<'a>(declaration: Node<'a>, key: &str) -> Option<Node<'a>> {
    let mut pairs = annotations(declaration).flat_map(Node::descendants);
    pairs.find(|it| it.is(Shape::Pair) && it.field_text("key") == key)?.value()
}

fn is_off(declaration: Node) -> bool {
    is_marked(declaration, OFF_MARKS)
        || setting(declaration, "enabled").is_some_and(|it| it.text() == "false")
}

#[derive(Clone, Default)]
struct Scope {
    names: Vec<String>,
    is_test_file: bool,
    is_private: bool,
    is_off: bool,
    /// How the names begin of the public methods that are tests with no mark of their own.
    unmarked: Option<&'static str>,
    /// The classes and interfaces that it, or a class around it, builds on.
    bases: Vec<String>,
}

impl Scope {
    fn add_members<'a>(&self, body: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let is_punctuation = |node: &Node| matches!(node.kind(), "{" | "}" | ";" | ",");
        for node in body.tokens().filter(|node| !is_punctuation(node)) {
            match node.kind() {
                "enum_body_declarations" => self.add_members(node, parts),
                "ERROR" if node.tokens().next().is_some() => self.add_members(node, parts),
                _ => self.add(node, parts),
            }
        }
    }

    fn add<'a>(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let part = |name: &str, role| Part::new(&self.names, name, role, node);
        let name = node.field_text("name");
        let function = |automatic| Role::Function {
            function: node,
            private: self.is_private || has_modifier(node, "private"),
            automatic,
        };
        parts.push(match node.kind() {
            "package_declaration" => part("package", Role::Declaration),
            "module_declaration" | "annotation_type_element_declaration" => {
                part(name, Role::Declaration)
            }
            "import_declaration" => {
                let import = node.language().imports(node).pop();
                part(&import.map(|it| it.name).unwrap_or_default(), Role::Import)
            }
            "method_declaration" if self.is_test(node) => {
                Part { needs: self.needs(node), ..part(name, Role::Test(self.test(node))) }
            }
            "method_declaration" => {
                let is_hook = self.unmarked.is_some() && matches!(name, "setUp" | "tearDown");
                part(name, function(is_hook || is_marked(node, HOOKS)))
            }
            _ if node.is(Shape::Function) => part(CONSTRUCTOR, function(self.is_test_file)),
            "field_declaration" | "constant_declaration" => {
                let variable = node.field("declarator");
                part(variable.map_or("", |it| it.field_text("name")), field_role(node))
            }
            "enum_constant" if node.field("body").is_none() => part(name, Role::Declaration),
            _ => match node.field("body").filter(|body| body.kind().ends_with("_body")) {
                Some(body) => return self.add_type(node, body, parts),
                None => part("", Role::Statement),
            },
        });
    }

    fn add_type<'a>(&self, node: Node<'a>, body: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let header = Part::new(&self.names, node.field_text("name"), Role::Class, node);
        let supers = ["superclass", "interfaces"].into_iter().filter_map(|it| node.field(it));
        let bases: Vec<_> = supers.flat_map(Node::names).map(|it| it.text().to_owned()).collect();
        let unmarked = match is_marked(node, Words("Test")) {
            true => Some(""),
            false => bases.iter().any(|base| base.ends_with("TestCase")).then_some("test"),
        };
        let scope = Self {
            names: header.names.clone(),
            is_test_file: self.is_test_file,
            is_private: self.is_private || has_modifier(node, "private"),
            is_off: self.is_off || is_off(node),
            unmarked,
            bases: [self.bases.clone(), bases].concat(),
        };
        parts.push(Part { holes: vec![body], ..header });
        scope.add_members(body, parts);
    }

    fn is_test(&self, method: Node) -> bool {
        // Projects derive their own marks from `Test`, and name them after it.
        let is_mark = |name: &str| name.ends_with("Test") || TEST_MARKS.has(name);
        let is_unmarked_test = self.unmarked.is_some_and(|start| {
            method.field_text("name").starts_with(start)
                && has_modifier(method, "public")
                && method.field_text("type") == "void"
        });
        self.is_test_file
            && !is_marked(method, HOOKS)
            && (is_unmarked_test || annotations(method).map(name_of).any(is_mark))
    }

    /// The methods that supply its cases, and the classes that may run code around it.
    fn needs(&self, method: Node) -> Vec<String> {
        let sources = annotations(method).filter(|it| name_of(*it) == "MethodSource");
        let sources = sources.chain(setting(method, "dataProvider")).flat_map(Node::descendants);
        sources.filter_map(Node::string).chain(self.bases.iter().cloned()).collect()
    }

    fn test<'a>(&self, method: Node<'a>) -> Test<'a> {
        let sources = annotations(method).filter(|it| name_of(*it).ends_with("Source"));
        let title = annotations(method).find(|it| name_of(*it) == "DisplayName");
        let title = title.or(setting(method, "description")).into_iter();
        let mut calls = method.descendants().filter(|node| node.is(Shape::Call));
        let expects_an_exception =
            ["expected", "expectedExceptions"].iter().any(|key| setting(method, key).is_some())
                || method.tree.mentions(&["ExpectedException"])
                    && calls.any(|call| call.is_call_of(&["expect", "expectMessage"]));
        Test {
            // A factory's tests are its values, which its text does not show.
            function: Some(method).filter(|_| !is_marked(method, Words("TestFactory"))),
            tables: sources
                .flat_map(Node::descendants)
                .filter(|node| node.is(Shape::Collection))
                .collect(),
            row_sources: row_sources(method),
            docstring: title.flat_map(Node::descendants).find_map(Node::string),
            inverted: expects_an_exception,
            throws: expects_an_exception,
            excused: self.is_off || is_off(method),
            // A property may answer with its verdict.
            checked_outside: expects_an_exception || method.field_text("type") != "void",
            ..Test::default()
        }
    }
}

/// A field that starts out unset or empty is part of a type's shape.
fn field_role(field: Node) -> Role {
    let values: Vec<_> =
        field.children().filter(|it| it.is(Shape::Binding)).filter_map(Node::value).collect();
    let is_blank =
        |value: &Node| value.kind() == "object_creation_expression" && value.arguments().is_empty();
    match values.as_slice() {
        _ if is_marked(field, HOOKS) => Role::Statement,
        values if values.iter().all(is_blank) => Role::Declaration,
        [value] => Role::Value(Some(*value)),
        _ => Role::Value(Some(field)),
    }
}

/// A `@MethodSource` that names no method means the test's namesake.
fn row_sources(method: Node) -> Vec<String> {
    let Some(source) = annotations(method).find(|it| name_of(*it) == "MethodSource") else {
        return Vec::from_iter(setting(method, "dataProvider").and_then(Node::string));
    };
    let named: Vec<_> = source.descendants().filter_map(Node::string).collect();
    if named.is_empty() { vec![method.field_text("name").to_owned()] } else { named }
}
