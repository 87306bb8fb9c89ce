//! Splits a JavaScript or TypeScript file into tests and items.

use std::collections::HashSet;
use std::mem::take;

use super::modules;
use super::suite::{self, Declares, Frame};
use crate::syntax::SyntaxHash;
use crate::syntax::part::{Part, Role};
use crate::syntax::tree::{Import, Node, Shape};

pub fn split(root: Node, is_test_file: bool) -> Vec<Part> {
    let imports: Vec<_> = root.descendants().flat_map(modules::imports).collect();
    let exported = modules::exported_names(root);
    // A runner can be told to collect any name, and no product declares tests as it loads.
    let declares_tests = |statement: Node| {
        let call = statement.inner();
        let declares = suite::declared_by(call, &imports);
        matches!(declares, Some(Declares::Test | Declares::Group))
            && suite::callback(call).is_some()
            && call.arguments().first().is_some_and(|title| title.is(Shape::Text))
    };
    let test_only = !is_test_file && root.children().any(declares_tests);
    let scope = Scope {
        imports: &imports,
        exported: &exported,
        place: Place { test_only, ..Place::default() },
        holds_tests: is_test_file || test_only,
    };
    let mut parts = Vec::new();
    scope.add_all(root.tokens(), &mut parts);
    parts
}

#[derive(Clone)]
struct Scope<'s, 'a> {
    imports: &'s [Import],
    exported: &'s HashSet<&'a str>,
    holds_tests: bool,
    place: Place<'a>,
}

#[derive(Clone, Default)]
struct Place<'a> {
    names: Vec<String>,
    test_only: bool,
    excused: bool,
    on_a_condition: bool,
    /// The heads of the loops and conditions around it, and the tables among them.
    head: Vec<Node<'a>>,
    tables: Vec<Node<'a>>,
}

impl<'a> Scope<'_, 'a> {
    fn part(&self, name: &str, role: Role<'a>, node: Node<'a>) -> Part<'a> {
        Part { test_only: self.place.test_only, ..Part::new(&self.place.names, name, role, node) }
    }

    fn add_all(&self, nodes: impl IntoIterator<Item = Node<'a>>, parts: &mut Vec<Part<'a>>) {
        for node in nodes.into_iter().filter(|node| !node.is_decoration()) {
            if !(self.holds_tests && self.add_suite(node, parts).is_some()) {
                self.add(node, parts);
            }
        }
    }

    /// Adds the header of something with a body, and returns the scope of its members.
    fn enter(&self, header: Part<'a>, body: Node<'a>, parts: &mut Vec<Part<'a>>) -> Self {
        let place = Place { names: header.names.clone(), ..self.place.clone() };
        parts.push(Part { holes: vec![body], ..header });
        Self { place, ..self.clone() }
    }

    /// Adds `node` if it declares tests or a hook.
    fn add_suite(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) -> Option<()> {
        let call = node.inner();
        match suite::declared_by(call, self.imports) {
            Some(Declares::Test) => {
                let mut test = suite::test(call);
                test.excused |= self.place.excused;
                test.on_a_condition |= self.place.on_a_condition;
                test.tables.extend(&self.place.tables);
                let head = self.place.head.clone();
                parts.push(Part { head, ..self.part(&suite::title(call), Role::Test(test), node) });
            }
            Some(Declares::Group) => {
                let body = suite::callback(call)?.field("body")?;
                let mut scope =
                    self.enter(self.part(&suite::title(call), Role::Group, node), body, parts);
                scope.place.excused |= suite::is_excused(call);
                scope.place.on_a_condition |= suite::is_excused_on_a_condition(call);
                scope.add_all(body.statements(), parts);
            }
            Some(Declares::Hook) => {
                let role = Role::Function {
                    function: suite::callback(call)?,
                    private: false,
                    automatic: true,
                };
                parts.push(self.part(call.last_name(), role, node));
            }
            None => {
                let is_test = |it| suite::declared_by(it, self.imports) == Some(Declares::Test);
                let frame =
                    Frame::of(call).filter(|frame| frame.body.descendants().any(is_test))?;
                let mut scope = self.clone();
                scope.place.excused |= call.is(Shape::Branch);
                scope.place.head.extend(frame.head);
                scope.place.tables.extend(frame.table);
                scope.add_all(frame.body.statements(), parts);
            }
        }
        Some(())
    }

    fn add(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let is_export = node.kind() == "export_statement";
        let exported =
            node.field("declaration").or_else(|| node.field("value")).filter(|_| is_export);
        let subject = exported.unwrap_or(node);
        let name = subject.field("name").map_or(if is_export { "default" } else { "" }, Node::text);
        match subject.kind() {
            "import_statement" => self.add_imports(node, node, parts),
            "export_statement" => self.add_export_list(node, parts),
            "lexical_declaration" | "variable_declaration" => {
                self.add_variables(node, subject, parts)
            }
            "class" | "class_declaration" | "abstract_class_declaration" => {
                self.add_class(name, node, subject, parts)
            }
            "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration"
            | "ambient_declaration"
            | "function_signature" => parts.push(self.part(name, Role::Declaration, node)),
            "ERROR" if node.tokens().next().is_some() => self.add_all(node.tokens(), parts),
            _ if self.add_block(node, subject.inner(), parts).is_some() => {}
            _ if is_export => self.add_export(name, node, subject, parts),
            _ if subject.is(Shape::Function) => {
                parts.push(self.definition(name, node, Some(subject), self.is_private(name)))
            }
            _ => match modules::commonjs_name(node.inner()).zip(node.inner().value()) {
                Some((name, value)) => self.add_export(name, node, value, parts),
                None => parts.push(self.statement(node)),
            },
        }
    }

    /// Adds `subject` if it is a namespace, or Vitest's block of in-source tests.
    fn add_block(
        &self,
        node: Node<'a>,
        subject: Node<'a>,
        parts: &mut Vec<Part<'a>>,
    ) -> Option<()> {
        if subject.kind() == "internal_module" {
            let (header, body) =
                (self.part(subject.field_text("name"), Role::Group, node), subject.field("body")?);
            self.enter(header, body, parts).add_all(body.statements(), parts);
            return Some(());
        }
        let body = Frame::of(subject)
            .filter(|_| subject.field("condition").is_some_and(modules::is_in_source_guard))?
            .body;
        let scope = Self {
            holds_tests: true,
            place: Place { test_only: true, ..self.place.clone() },
            ..self.clone()
        };
        parts.push(Part { holes: vec![body], ..scope.part("", Role::Group, node) });
        scope.add_all(body.statements(), parts);
        Some(())
    }

    fn statement(&self, node: Node<'a>) -> Part<'a> {
        let target =
            node.inner().target().filter(|_| node.inner().is(Shape::Update)).map(Node::chain);
        match (target.as_deref(), node.inner().value()) {
            (Some([class, "prototype", name]), Some(function))
                if function.is(Shape::Function) && !self.holds_tests =>
            {
                let method = self.definition(name, node, Some(function), name.starts_with('_'));
                Part {
                    names: [self.place.names.clone(), vec![class.to_string(), name.to_string()]]
                        .concat(),
                    ..method
                }
            }
            _ => self.part("", Role::Statement, node),
        }
    }

    fn is_private(&self, name: &str) -> bool {
        !self.exported.contains(name)
    }

    fn definition(
        &self,
        name: &str,
        node: Node<'a>,
        value: Option<Node<'a>>,
        private: bool,
    ) -> Part<'a> {
        let role = match value.map(Node::inner) {
            Some(function) if function.is(Shape::Function) => {
                Role::Function { function, private, automatic: false }
            }
            _ => Role::Value(value),
        };
        self.part(name, role, node)
    }

    fn reference(&self, name: &str, node: Node<'a>, meaning: SyntaxHash) -> Part<'a> {
        Part { meaning: Some(meaning), ..self.part(name, Role::Import, node) }
    }

    fn add_imports(&self, node: Node<'a>, importer: Node<'a>, parts: &mut Vec<Part<'a>>) {
        for import in modules::imports(importer) {
            parts.push(match import.name.as_str() {
                "" => self.part("", Role::Statement, node),
                name => self.reference(
                    name,
                    node,
                    SyntaxHash::of((node.has_token("export"), import.hash())),
                ),
            });
        }
    }

    fn add_export_list(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let Some(list) = node.children().find(|child| child.kind() == "export_clause") else {
            let role = if node.field("source").is_some() { Role::Import } else { Role::Statement };
            return parts.push(self.part("", role, node));
        };
        for entry in list.children() {
            let name = format!("export {}", entry.children().last().map_or("", Node::text));
            parts.push(self.reference(
                &name,
                node,
                SyntaxHash::of((node.hash_without(&[list]), entry.hash())),
            ));
        }
    }

    /// Adds what `node` exports as `name`: an object counts as a list of exports.
    fn add_export(&self, name: &str, node: Node<'a>, value: Node<'a>, parts: &mut Vec<Part<'a>>) {
        match value.kind() {
            "object" if name == "default" => {
                for entry in value.children() {
                    let key = entry.field("key").or_else(|| entry.field("name")).unwrap_or(entry);
                    let name = key.string().unwrap_or_else(|| key.text().to_owned());
                    self.add_export(
                        &format!("export {name}"),
                        entry,
                        entry.field("value").unwrap_or(entry),
                        parts,
                    );
                }
            }
            "class" => self.add_class(name, node, value, parts),
            _ if value.is(Shape::Name) => {
                let name = format!("export {}", name.trim_start_matches("export "));
                parts.push(self.reference(&name, node, node.hash()));
            }
            _ => parts.push(self.definition(
                name.trim_start_matches("export "),
                node,
                Some(value),
                false,
            )),
        }
    }

    fn add_variables(&self, node: Node<'a>, declaration: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let keywords = (node.has_token("export"), declaration.tokens().next().map(Node::text));
        for declarator in declaration.children() {
            let own = if declaration.only_child().is_some() { node } else { declarator };
            if !modules::imports(declarator).is_empty() {
                self.add_imports(own, declarator, parts);
                continue;
            }
            let name = declarator.target().filter(|it| it.is(Shape::Name)).map_or("", Node::text);
            let part = self.definition(
                name,
                own,
                declarator.value(),
                node == declaration && self.is_private(name),
            );
            parts.push(Part {
                meaning: Some(SyntaxHash::of((keywords, declarator.hash()))),
                ..part
            });
        }
    }

    fn add_class(&self, name: &str, node: Node<'a>, class: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let header = self.part(name, Role::Class, node);
        let Some(body) = class.field("body") else { return parts.push(header) };
        let (scope, mut decorators) = (self.enter(header, body, parts), Vec::new());
        for member in body.children() {
            match member.kind() {
                "decorator" => decorators.push(member),
                _ => parts.push(Part { head: take(&mut decorators), ..scope.member(member) }),
            }
        }
    }

    fn member(&self, member: Node<'a>) -> Part<'a> {
        let name = member.field("name").or_else(|| member.field("property")).map_or("", Node::text);
        let private = name.starts_with(['#', '_'])
            || member.children().any(|it| it.text() == "private" && it.role() != "name");
        match (member.kind(), member.field("value")) {
            ("method_definition", _) => self.definition(name, member, Some(member), private),
            ("class_static_block" | "ERROR", _) => self.part("", Role::Statement, member),
            (_, None) => self.part(name, Role::Declaration, member),
            (_, value) => self.definition(name, member, value, private),
        }
    }
}
