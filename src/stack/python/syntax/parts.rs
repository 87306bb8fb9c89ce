//! Splits a Python file into tests and items.

use super::docstring;
use crate::pattern::Words;
use crate::syntax::part::{Part, Role, Test};
use crate::syntax::tree::{Node, Shape};
use crate::syntax::{Snapshot, SyntaxHash};

const HOOKS: Words = Words(
    "setUp tearDown setUpClass tearDownClass setUpModule tearDownModule asyncSetUp asyncTearDown \
     setUpTestData setup teardown setup_method teardown_method setup_class teardown_class \
     setup_function teardown_function setup_module teardown_module load_tests",
);
/// The runner reads these variables.
const SETTINGS: Words =
    Words("pytestmark pytest_plugins collect_ignore collect_ignore_glob __test__");
const EXCUSES: &[&str] = &["skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure"];
const BUILT_IN_FIXTURES: Words = Words(
    "self cls tmp_path tmp_path_factory tmpdir capsys capsysbinary capfd caplog monkeypatch \
     recwarn pytestconfig subtests",
);
const PLAIN_BASES: Words = Words("object TestCase IsolatedAsyncioTestCase");
const TYPE_MAKERS: &[&str] = &[
    "TypeVar",
    "ParamSpec",
    "NewType",
    "NamedTuple",
    "namedtuple",
    "TypedDict",
    "Enum",
    "field",
    "Field",
    "auto",
];

pub fn split(root: Node, is_test_file: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    let scope = Scope { holds_tests: is_test_file, is_test_file, ..Scope::default() };
    scope.add_block(root, &mut parts);
    parts
}

#[derive(Clone, Default)]
struct Scope<'a> {
    names: Vec<String>,
    is_test_file: bool,
    holds_tests: bool,
    /// The decorators and `pytestmark` values that apply to every test in it.
    marks: Vec<Node<'a>>,
    bases: Vec<String>,
}

impl<'a> Scope<'a> {
    fn add_block(&self, block: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let mut scope = self.clone();
        let is_mark =
            |node: &Node| node.is(Shape::Binding) && node.field_text("left") == "pytestmark";
        scope
            .marks
            .extend(block.children().map(Node::inner).filter(is_mark).filter_map(Node::value));
        for statement in block.tokens().filter(|statement| !statement.is_decoration()) {
            scope.add(statement, parts);
        }
    }

    fn add(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let definition = node.field("definition").unwrap_or(node);
        match definition.kind() {
            "function_definition" => self.add_function(node, definition, parts),
            "class_definition" => self.add_class(node, definition, parts),
            "import_statement" | "import_from_statement" | "future_import_statement" => {
                self.add_imports(node, SyntaxHash::default(), parts);
            }
            "if_statement" if is_for_type_checkers(node) => {
                let imports = node.field("consequence").into_iter().flat_map(Node::statements);
                imports
                    .for_each(|import| self.add_imports(import, SyntaxHash::of("typing"), parts));
            }
            "type_alias_statement" => {
                parts.push(self.part(node.field_text("left"), Role::Declaration, node))
            }
            "ERROR" if node.tokens().next().is_some() => self.add_block(node, parts),
            // A class without members, whose first member will replace this filler.
            _ if matches!(node.text(), "pass" | "...") => {}
            _ if node.inner().field_text("left") == "__all__" => self.add_exports(node, parts),
            _ if node.inner().kind() == "assignment" => parts.push(self.assignment(node)),
            _ => self.add_statement(node, parts),
        }
    }

    fn part(&self, name: &str, role: Role<'a>, node: Node<'a>) -> Part<'a> {
        Part::new(&self.names, name, role, node)
    }

    /// A statement, then the functions and classes that it defines on some condition.
    fn add_statement(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let is_definition = |it: Node| it.kind().ends_with("_definition");
        let outer = node.descendants_except(|it| it.parent().is_some_and(is_definition));
        let holes: Vec<_> = outer.filter(|&it| it != node && is_definition(it)).collect();
        parts.push(Part { holes: holes.clone(), ..self.part("", Role::Statement, node) });
        holes.into_iter().for_each(|definition| self.add(definition, parts));
    }

    fn add_imports(&self, node: Node<'a>, guard: SyntaxHash, parts: &mut Vec<Part<'a>>) {
        for import in node.language().imports(node) {
            // `import a.b` and `import a.c` add to `a`; neither replaces the other.
            let is_submodule = import.original.is_empty()
                && import.module.starts_with(&format!("{}.", import.name));
            let name = if is_submodule { &import.module } else { &import.name };
            let meaning = Some(SyntaxHash::of((guard, import.hash())));
            parts.push(Part { meaning, ..self.part(name, Role::Import, node) });
        }
    }

    fn add_exports(&self, node: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let elements = node.inner().value().and_then(Node::elements);
        let names =
            elements.and_then(|it| it.into_iter().map(Node::string).collect::<Option<Vec<_>>>());
        let Some(names) = names else { return self.add_statement(node, parts) };
        for name in names.iter().map(|name| format!("export {name}")) {
            parts.push(Part {
                meaning: Some(SyntaxHash::of(&name)),
                ..self.part(&name, Role::Import, node)
            });
        }
    }

    fn assignment(&self, node: Node<'a>) -> Part<'a> {
        let (binding, name) = (node.inner(), node.inner().field_text("left"));
        let is_variable = binding.target().is_some_and(|target| target.is(Shape::Name));
        match binding.value() {
            _ if !is_variable => self.part("", Role::Statement, node),
            _ if SETTINGS.has(name) => self.part(name, Role::Statement, node),
            Some(function) if function.is(Shape::Function) => {
                let role = Role::Function {
                    function,
                    private: is_private(name),
                    automatic: is_hook(name),
                };
                self.part(name, role, node)
            }
            Some(value) if !describes_a_type(name, value) => {
                self.part(name, Role::Value(Some(value)), node)
            }
            _ => self.part(name, Role::Declaration, node),
        }
    }

    fn add_class(&self, node: Node<'a>, class: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let name = class.field_text("name");
        let bases = class.field("superclasses").into_iter().flat_map(Node::children);
        let bases: Vec<_> = bases.map(Node::last_name).filter(|base| !base.is_empty()).collect();
        let is_suite =
            |name: &&str| ["Test", "Case", "Suite", "Mixin"].iter().any(|it| name.contains(it));
        let header = Part {
            holes: class.field("body").into_iter().collect(),
            ..self.part(name, Role::Class, node)
        };
        let mut scope = Self { names: header.names.clone(), ..self.clone() };
        scope.holds_tests = self.is_test_file && (is_suite(&name) || bases.iter().any(is_suite));
        scope.marks.extend(decorators(node));
        scope
            .bases
            .extend(bases.into_iter().filter(|base| !PLAIN_BASES.has(base)).map(str::to_owned));
        parts.push(header);
        class.field("body").into_iter().for_each(|body| scope.add_block(body, parts));
    }

    /// A test that slipped into another one, and that nothing calls, is a test that never runs.
    fn add_function(&self, node: Node<'a>, function: Node<'a>, parts: &mut Vec<Part<'a>>) {
        let mut part = self.function(node, function);
        let has_slipped = |inner: &Node| {
            let name = inner.field_text("name");
            inner.kind() == "function_definition"
                && name.starts_with("test_")
                && function.names().filter(|it| it.text() == name).count() == 1
        };
        let statements = function.field("body").into_iter().flat_map(Node::statements);
        let slipped: Vec<_> = statements.filter(has_slipped).collect();
        if part.test().is_none() || function.mentions(&["locals", "vars"]) {
            return parts.push(part);
        }
        let scope = Self { names: part.names.clone(), ..self.clone() };
        part.holes.extend(&slipped);
        parts.push(part);
        parts.extend(slipped.into_iter().map(|inner| scope.test(inner, inner)));
    }

    fn function(&self, node: Node<'a>, function: Node<'a>) -> Part<'a> {
        let name = function.field_text("name");
        let fixture = decorators(node).find(|it| it.last_name().ends_with("fixture"));
        if self.holds_tests && name.starts_with("test") && fixture.is_none() {
            return self.test(node, function);
        }
        let is_autouse = |argument: &Node| {
            argument.field_text("name") == "autouse"
                && argument.value().and_then(Node::truth) != Some(false)
        };
        let automatic =
            is_hook(name) || fixture.is_some_and(|it| it.arguments().iter().any(is_autouse));
        let role = Role::Function { function, private: is_private(name), automatic };
        let needs = fixture.map(|_| fixtures(function, &[])).unwrap_or_default();
        Part { needs, ..self.part(name, role, node) }
    }

    fn test(&self, node: Node<'a>, function: Node<'a>) -> Part<'a> {
        let marks: Vec<_> = self.marks.iter().copied().chain(decorators(node)).collect();
        let table = |mark: &Node<'a>| match mark.last_name() {
            "parametrize" => mark
                .arguments()
                .get(1)
                .map(|it| it.field("value").filter(|_| it.is(Shape::Pair)).unwrap_or(*it)),
            "expand" => mark.arguments().first().copied(),
            _ => None,
        };
        let ids = |mark: &Node<'a>| {
            mark.arguments().into_iter().find(|it| it.field_text("name") == "ids")?.value()
        };
        let is_known = |mark: Node| {
            ["mark", "patch", "unittest"].iter().any(|it| mark.chain().contains(it))
                || mark.mentions(EXCUSES)
        };
        let test = Test {
            function: Some(function),
            tables: marks.iter().filter_map(table).collect(),
            row_names: marks.iter().filter(|it| table(it).is_some()).filter_map(ids).collect(),
            docstring: function.field("body").and_then(docstring).and_then(Node::string),
            excused: marks.iter().any(|mark| mark.mentions(EXCUSES)),
            checked_outside: !decorators(node).all(is_known),
            snapshot: snapshot(function),
            ..Test::default()
        };
        let needs = [fixtures(function, &marks), self.bases.clone()].concat();
        Part { needs, ..self.part(function.field_text("name"), Role::Test(test), node) }
    }
}

/// With syrupy, a test compares a value with its fixture `snapshot`.
fn snapshot(function: Node) -> Option<Snapshot> {
    let is_fixture = |side: Node| side.callee().unwrap_or(side).text() == "snapshot";
    let mut compared = function.descendants().filter_map(|node| node.sides(&["=="]));
    let has_one = function.parameters().contains(&"snapshot")
        && compared.any(|(left, right)| is_fixture(left) || is_fixture(right));
    let title = function.field_text("name").to_owned();
    has_one.then_some(Snapshot::Filed { title, library: Some("syrupy") })
}

fn decorators(node: Node) -> impl Iterator<Item = Node> {
    node.children().filter(|child| child.kind() == "decorator").filter_map(Node::only_child)
}

/// The fixtures that `function` asks for and pytest does not bring.
fn fixtures(function: Node, marks: &[Node]) -> Vec<String> {
    let strings = |mark: &str, count: usize| -> Vec<String> {
        let calls = marks.iter().filter(|it| it.last_name() == mark);
        let arguments = calls.flat_map(|it| it.arguments().into_iter().take(count));
        arguments.flat_map(Node::descendants).filter_map(Node::string).collect()
    };
    let columns = strings("parametrize", 1).join(",");
    let is_given = |name: &&str| {
        BUILT_IN_FIXTURES.has(name) || columns.split(',').any(|it| it.trim() == *name)
    };
    let asked = function.parameters().into_iter().filter(|name| !is_given(name));
    asked.map(str::to_owned).chain(strings("usefixtures", usize::MAX)).collect()
}

fn is_private(name: &str) -> bool {
    name.starts_with('_') && !name.ends_with("__")
}

fn is_hook(name: &str) -> bool {
    HOOKS.has(name) || name.starts_with("pytest_")
}

fn is_for_type_checkers(condition: Node) -> bool {
    let only_imports =
        |block: Node| block.statements().iter().all(|it| it.kind().starts_with("import_"));
    condition.field("condition").is_some_and(|it| it.is_path() && it.last_name() == "TYPE_CHECKING")
        && condition.field("alternative").is_none()
        && condition.field("consequence").is_some_and(only_imports)
}

/// A type alias, or the description of a field or variant.
fn describes_a_type(name: &str, value: Node) -> bool {
    let is_type_name = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let runs = |node: Node| matches!(node.shape(), Shape::Call | Shape::Function);
    let is_alias = is_type_name && !value.is_constant() && !value.descendants().any(runs);
    is_alias || (value.is_call_of(TYPE_MAKERS) && !value.descendants().skip(1).any(runs))
}
