//! Imports and exports, in ES modules and in CommonJS.

use std::collections::HashSet;

use crate::syntax::tree::{Import, Node, Shape};

pub fn imports(node: Node) -> Vec<Import> {
    match node.kind() {
        "import_statement" => declared(node),
        "variable_declarator" => assigned(node).unwrap_or_default(),
        _ => loaded_by(node).map(|module| unnamed(node, &module)).into_iter().collect(),
    }
}

fn declared(statement: Node) -> Vec<Import> {
    let source = statement.descendants().find(|node| node.role() == "source");
    let module = source.and_then(Node::string).unwrap_or_default();
    let import = |name: Node| match name.parent().filter(|it| it.kind() == "import_specifier") {
        Some(it) if it.field("alias").is_some_and(|alias| alias != name) => None,
        Some(it) => Some(Import::new(name.text(), it.field_text("name"), &module)),
        None => Some(Import::new(name.text(), "", &module)),
    };
    let imports: Vec<_> = statement.names().filter_map(import).collect();
    if imports.is_empty() { vec![Import::new("", "", &module)] } else { imports }
}

/// `const { a } = require("m")`, and its like for `assert` and `import.meta.vitest`.
fn assigned(declarator: Node) -> Option<Vec<Import>> {
    let (target, value) = (declarator.target()?, declarator.value()?.inner());
    let source = value.links().find(|link| !link.is(Shape::Member))?;
    let module = match source.text() {
        _ if is_in_source_guard(value) => "vitest".to_owned(),
        "assert" => "assert".to_owned(),
        _ => loaded_by(source)?,
    };
    let import = |name: Node| {
        let pair = name.parent().filter(|it| it.kind() == "pair_pattern");
        let original = match pair {
            Some(pair) => pair.field_text("key"),
            None if name != target => name.text(),
            None if value.is(Shape::Member) => value.last_name(),
            None => "",
        };
        Import::new(name.text(), original, &module)
    };
    Some(target.names().filter(|name| name.binds()).map(import).collect())
}

/// The module that a call of `require` or `import` loads.
fn loaded_by(call: Node) -> Option<String> {
    let argument = call
        .callee()
        .filter(|it| matches!(it.text(), "require" | "import"))
        .and(call.arguments().pop())?;
    Some(argument.string().unwrap_or_else(|| argument.text().to_owned()))
}

fn unnamed(call: Node, module: &str) -> Import {
    let is_for_effect = call
        .ancestors()
        .find(|it| !it.is(Shape::Wrapper))
        .is_some_and(|it| it.is(Shape::Statement));
    Import::new(if is_for_effect { "" } else { "*" }, "", module)
}

pub fn is_in_source_guard(node: Node) -> bool {
    node.is(Shape::Member) && node.last_name() == "vitest" && node.origin().text() == "import.meta"
}

/// For an assignment to `module.exports` or `exports`, the name that it is exported under.
pub fn commonjs_name(assignment: Node<'_>) -> Option<&str> {
    let target = assignment
        .target()
        .filter(|it| assignment.kind() == "assignment_expression" && it.is_path())?;
    match target.chain()[..] {
        ["module", "exports"] => Some("default"),
        ["module", "exports", name] | ["exports", name] => Some(name),
        _ => None,
    }
}

/// The names that the file exports somewhere other than where it defines them.
pub fn exported_names(root: Node<'_>) -> HashSet<&str> {
    let exports = root.children().filter_map(|statement| match statement.kind() {
        "export_statement" => Some(statement).filter(|it| it.field("declaration").is_none()),
        _ => commonjs_name(statement.inner()).map(|_| statement),
    });
    exports
        .flat_map(Node::own_descendants)
        .filter(|node| node.is(Shape::Name))
        .map(Node::text)
        .collect()
}

/// The module that `statement` tells Jest or Vitest to replace whole.
pub fn mocked_by(statement: Node) -> Option<String> {
    let call = statement.inner();
    let replaces_all = call.is_call_of(&["mock"])
        && !call.mentions(&["requireActual", "importActual", "importOriginal", "spy"])
        && call.arguments().iter().all(|factory| factory.parameters().is_empty());
    replaces_all.then(|| call.arguments().first()?.string())?
}
