//! Splits a Go file into tests and items.

use super::{checks, directives};
use crate::pattern::Words;
use crate::syntax::SyntaxHash;
use crate::syntax::growth::looped_over;
use crate::syntax::part::{Part, Role, Test};
use crate::syntax::tree::{Import, Node, Quoted, Shape};

/// Built-in names that checks rest on. A package may define them anew, for its tests too.
pub const BUILT_IN: Words = Words("len nil true false recover string");
/// Run without being named: by the language, by `go test`, and by testify's suites.
const HOOKS: Words = Words(
    "init TestMain SetupSuite SetupTest SetupSubTest TearDownSuite TearDownTest TearDownSubTest \
     BeforeTest AfterTest",
);

pub fn split(root: Node, is_test_file: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    for node in root.tokens().filter(|node| !node.is_decoration()) {
        let found = match node.kind() {
            "package_clause" => vec![Part::new(&[], "package", Role::Import, node)],
            "function_declaration" | "method_declaration" => vec![function(node, is_test_file)],
            "import_declaration" | "const_declaration" | "var_declaration" | "type_declaration" => {
                declarations(node)
            }
            _ => vec![Part::new(&[], "", Role::Statement, node)],
        };
        parts.extend(found.into_iter().map(|part| with_directives(part, node)));
    }
    parts
}

fn with_directives<'a>(mut part: Part<'a>, node: Node) -> Part<'a> {
    let directives = directives::above(node);
    if !directives.is_empty() {
        part.meaning = Some(SyntaxHash::of((part.hash(), directives)));
    }
    part
}

pub fn import(node: Node) -> Option<Import> {
    let path = node.field("path").filter(|_| node.kind() == "import_spec")?;
    let module = Quoted::new(path.text()).body;
    Some(match node.field("name").map(Node::text) {
        Some(".") => Import::new("", "*", module),
        Some("_") => Import { ambient: true, ..Import::new("_", "", module) },
        name => Import::new(name.unwrap_or_else(|| usual_name(module)), "", module),
    })
}

/// `yaml` for `example.com/go-yaml/v3` and for `example.com/yaml.v3`.
pub fn usual_name(module: &str) -> &str {
    let is_version = |it: &&str| it.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}

/// One part for each entry, alike whether or not they stand in a group.
fn declarations(node: Node) -> Vec<Part> {
    let list = node.children().find(|it| it.kind().ends_with("_list")).unwrap_or(node);
    let entries: Vec<_> = list.children().collect();
    let part = |&entry| {
        let import = import(entry);
        let name = import.as_ref().map_or(entry.field_text("name"), |it| &it.name);
        let hash = import.as_ref().map_or(entry.hash(), Import::hash);
        let name = if name == "_" { "" } else { name };
        let place = if entries.len() == 1 { node } else { entry };
        let meaning = Some(SyntaxHash::of((node.kind(), hash)));
        with_directives(Part { meaning, ..Part::new(&[], name, role(entry), place) }, entry)
    };
    entries.iter().map(part).collect()
}

fn role(entry: Node) -> Role {
    let (name, value) = (entry.field_text("name"), entry.value());
    let is_sentinel = |value: Node| value.chain() == ["errors", "New"] && value.is_data();
    match entry.kind() {
        "import_spec" => Role::Import,
        _ if entry.children().any(|it| it.role() == "name" && BUILT_IN.has(it.text())) => {
            Role::Statement
        }
        "type_spec" | "type_alias" => Role::Declaration,
        // `var _ Reader = (*File)(nil)` only asks the compiler a question.
        _ if name == "_" && entry.field("type").is_some() => Role::Declaration,
        _ if value.is_some_and(is_sentinel) => Role::Value(None),
        "var_spec" | "const_spec" if name != "_" => Role::Value(value),
        _ => Role::Statement,
    }
}

fn function(node: Node, is_test_file: bool) -> Part {
    let name = node.field_text("name");
    let mut receiver = node.field("receiver").into_iter().flat_map(Node::descendants);
    let owner = receiver.find(|it| it.kind() == "type_identifier").map(|it| it.text().to_owned());
    let is_exported = name.starts_with(char::is_uppercase);
    let role = match node {
        _ if is_test_file && is_test(node) => Role::Test(test(node)),
        _ if owner.is_none() && BUILT_IN.has(name) => Role::Statement,
        _ => Role::Function {
            function: node,
            private: !is_exported && !matches!(name, "main" | "init"),
            automatic: HOOKS.has(name) && (is_test_file || name == "init"),
        },
    };
    Part::new(owner.as_slice(), name, role, node)
}

fn is_test(function: Node) -> bool {
    let is_named = |prefix| {
        let rest = function.field_text("name").strip_prefix(prefix);
        rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
    };
    let parameters = function.field("parameters");
    if function.kind() == "method_declaration" {
        let is_bare = parameters.is_some_and(|it| it.children().next().is_none());
        return is_named("Test") && is_bare && function.field("result").is_none();
    }
    (is_named("Test") || is_named("Fuzz")) && !parameters.is_some_and(|it| it.mentions(&["M"]))
        || is_named("Example")
            && function.field("name").and_then(directives::output_of_example).is_some()
}

fn test(function: Node) -> Test {
    let looped = function.descendants().filter_map(looped_over);
    let tables: Vec<_> =
        looped.map(|it| it.resolved_in(function)).filter(|it| it.elements().is_some()).collect();
    let statements = function.field("body").map(Node::statements).unwrap_or_default();
    let skips = |it: &Node| checks::is_skip(it.inner());
    Test {
        function: Some(function),
        docstring: Some(subtest_names(function, &tables).join("\n")).filter(|it| !it.is_empty()),
        tables,
        excused: statements.iter().any(skips),
        // An example has its output, and a fuzz target may only have to survive.
        checked_outside: !function.field_text("name").starts_with("Test"),
        ..Test::default()
    }
}

/// The texts that start a call of `Run`, or a row.
fn subtest_names(function: Node, tables: &[Node]) -> Vec<String> {
    let runs = function.descendants().filter(|it| it.is_call_of(&["Run"]));
    let rows = tables.iter().flat_map(|table| table.elements().unwrap_or_default());
    let first_text = |node: Node| node.descendants().find(|it| it.is(Shape::Text))?.string();
    let titles = runs.filter_map(|run| run.arguments().first().copied());
    titles.chain(rows).filter_map(first_text).collect()
}
