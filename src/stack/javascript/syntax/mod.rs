//! JavaScript and TypeScript, with `node:test`, Jest and Vitest.

mod checks;
mod modules;
mod mutants;
mod parts;
mod probe;
mod suite;
mod switch;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use crate::pattern::Words;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::file::{File, Language};
use crate::syntax::mutant::MutantSpelling;
use crate::syntax::part::{Part, Role};
use crate::syntax::tree::{Grammar, Import, Node, NodeKinds, Shape, Spelling, Vocabulary};

pub struct JavaScript;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds {
        marks: Words("decorator class_heritage"),
        callers: Words("decorator"),
        markup: Words("jsx_element jsx_self_closing_element jsx_text"),
        ..NodeKinds::NONE
    },
    binders: &[
        ("variable_declarator", "name"),
        ("formal_parameters", "*"),
        ("arrow_function", "parameter"),
        ("catch_clause", "parameter"),
        ("for_in_statement", "left"),
        ("function_declaration", "name"),
        ("function_expression", "name"),
        ("generator_function", "name"),
        ("generator_function_declaration", "name"),
        ("class", "name"),
        ("class_declaration", "name"),
        ("enum_declaration", "name"),
    ],
    raisers: &[],
    list_makers: &[],
    constructors: &["resolve", "reject", "freeze"],
    conversions: &[],
    initialisers: &["constructor"],
    builtins: Words(
        "this super arguments test it describe expect jest vi beforeEach afterEach beforeAll \
         afterAll require module exports __dirname __filename process console global globalThis \
         setTimeout clearTimeout setInterval clearInterval setImmediate clearImmediate \
         queueMicrotask structuredClone parseInt parseFloat isNaN isFinite encodeURI decodeURI \
         encodeURIComponent decodeURIComponent escape unescape atob btoa performance crypto \
         Array BigInt Boolean Buffer Date Error Infinity JSON Map Math NaN Number Object Promise \
         RangeError RegExp Set String Symbol TypeError URL",
    ),
    standard_modules: Words(
        "node assert buffer bun child_process crypto events fs module os path process stream url util \
         vm worker_threads",
    ),
    test_modules: Words(
        "node:test node:assert assert vitest @vitest jest @jest expect chai sinon @testing-library \
         supertest fast-check bun:test mocha should",
    ),
    // Any of Mocha's hooks, in any file, can leave an object in `this`.
    launchers: Words(
        "child_process node:child_process worker_threads node:worker_threads vm node:vm eval \
         createRequire requireActual importActual Function Bun spawn spawnSync $ this",
    ),
    runner_signs: Words(
        "jest vitest JEST_WORKER_ID VITEST VITEST_WORKER_ID NODE_TEST_CONTEXT __vitest_worker__ \
         npm_lifecycle_event execArgv prepareStackTrace getCallSites asymmetricMatch require.cache \
         arguments.callee globalThis.expect global.expect globalThis.test globalThis.it \
         globalThis.describe global.it global.describe Bun.main",
    ),
    runner_names: Words("jest_worker vitest node_test_context node:test bun:test _mocha /mocha"),
    overrides: Words("skip todo exit mock doMock unmock"),
    conditions: &["skipIf", "runIf", "platform", "env"],
};
/// Globals in lower case that only some platforms have.
const PLATFORM_GLOBALS: Words = Words(
    "eval fetch gc self window document navigator location history localStorage sessionStorage \
     screen customElements getComputedStyle requestAnimationFrame cancelAnimationFrame matchMedia \
     addEventListener removeEventListener dispatchEvent postMessage reportError indexedDB caches",
);

impl Grammar for JavaScript {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        Some(match extension {
            "js" | "jsx" | "mjs" | "cjs" => tree_sitter_javascript::LANGUAGE.into(),
            "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            "tsx" => tree_sitter_typescript::LANGUAGE_TSX.into(),
            _ => return None,
        })
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        match kind {
            "type_identifier" if field == "name" && parent.starts_with("class") => Shape::Name,
            "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "this"
            | "super" => Shape::Name,
            "property_identifier" | "private_property_identifier" => Shape::Label,
            "string" | "template_string" => Shape::Text,
            "template_substitution" | "jsx_expression" => Shape::Interpolation,
            "number" => Shape::Number,
            "true" | "false" | "null" | "undefined" | "regex" => Shape::Atom,
            "array" | "object" => Shape::Collection,
            "pair" => Shape::Pair,
            "member_expression" => Shape::Member,
            "subscript_expression" => Shape::Index,
            "call_expression"
            | "new_expression"
            | "jsx_opening_element"
            | "jsx_self_closing_element" => Shape::Call,
            "arguments" => Shape::Arguments,
            "binary_expression" | "unary_expression" => Shape::Operator,
            "await_expression"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression" => Shape::Wrapper,
            "function_declaration"
            | "function_expression"
            | "generator_function"
            | "generator_function_declaration"
            | "arrow_function"
            | "method_definition" => Shape::Function,
            "statement_block" => Shape::Block,
            "expression_statement" | "lexical_declaration" | "variable_declaration" => {
                Shape::Statement
            }
            "variable_declarator" => Shape::Binding,
            "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
                Shape::Update
            }
            "if_statement" | "ternary_expression" => Shape::Branch,
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => {
                Shape::Loop
            }
            "switch_case" => Shape::Arm,
            "try_statement" => Shape::Try,
            "catch_clause" => Shape::Handler,
            "return_statement" => Shape::Return,
            "break_statement" | "continue_statement" | "yield_expression" => Shape::Jump,
            "throw_statement" => Shape::Raise,
            _ => Shape::Other,
        }
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        let like_its_child = || node.only_child().map_or(Spelling::AsWritten, Spelling::Like);
        match (node.kind(), node.parent_kind()) {
            (";", "for_statement") => Spelling::AsWritten,
            (";", _) | (",", "interface_body" | "object_type") => Spelling::Nothing,
            ("empty_statement", "program" | "statement_block") => Spelling::Nothing,
            ("arguments", "new_expression") if node.children().next().is_none() => {
                Spelling::Nothing
            }
            ("formal_parameters", "arrow_function") | ("union_type", _) => like_its_child(),
            ("as_expression", _) if node.has_token("const") => {
                node.children().next().map_or(Spelling::AsWritten, Spelling::Like)
            }
            ("required_parameter", _) if node.tokens().count() == 1 => like_its_child(),
            ("string", _) if matches!(node.role(), "key" | "name") => {
                Spelling::Word(node.string().unwrap_or_default())
            }
            ("jsx_expression", "jsx_element") if node.text() == "{\" \"}" => Spelling::Nothing,
            ("jsx_text", _) if node.text().trim().is_empty() => Spelling::Nothing,
            ("jsx_text", _) => {
                Spelling::Word(node.text().split_whitespace().collect::<Vec<_>>().join(" "))
            }
            _ => Spelling::AsWritten,
        }
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        modules::imports(node)
    }

    fn catches(&self, node: Node, _assertion: Node) -> bool {
        node.is(Shape::Handler)
    }
}

impl Language for JavaScript {
    fn mutant_spelling(&self, extension: &str) -> MutantSpelling {
        mutants::spelling(extension.contains("ts"))
    }

    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root, is_test_file)
    }

    fn mocked_modules(&self, root: Node) -> HashSet<String> {
        root.children().filter_map(modules::mocked_by).collect()
    }

    fn is_styling(&self, node: Node) -> bool {
        let attribute = node.ancestors().find(|it| it.kind() == "jsx_attribute");
        let name = attribute.and_then(|it| it.children().next());
        name.is_some_and(|it| matches!(it.text(), "class" | "className" | "style"))
    }

    fn inline_snapshot_calls(&self) -> &'static [&'static str] {
        suite::INLINE_SNAPSHOTS
    }

    fn focus(&self, part: &Part) -> Option<(u32, String)> {
        let call = part.node.inner();
        let is_focused =
            matches!(part.role, Role::Test(_) | Role::Group) && suite::is_focused(call);
        is_focused.then(|| (call.line(), call.chain().join(".")))
    }

    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node, file)
    }

    /// Jest and Vitest have set-up files and plugins that define any global they like.
    fn is_undefined(&self, name: Node, file: &File) -> bool {
        let is_variable =
            name.text().starts_with(char::is_lowercase) && !PLATFORM_GLOBALS.has(name.text());
        let is_read =
            name.role() != "left" || name.parent().is_some_and(|it| it.is(Shape::Operator));
        let may_be_unset = |it: Node| {
            it.operator() == "typeof" || it.kind().contains("type") || it.kind().starts_with("jsx")
        };
        is_variable
            && is_read
            && !name.ancestors().any(may_be_unset)
            && file.imports.iter().any(|import| import.module == "node:test")
            && !file.root.tree.mentions(&["global", "globalThis", "ReferenceError", "eval"])
    }

    fn seeks_runner(&self, node: Node) -> bool {
        let reads_the_stack = node.is(Shape::Member)
            && node.last_name() == "stack"
            && node.receiver().is_some_and(|it| it.is_call_of(&["Error"]));
        let looks_for_globals = node.operator() == "typeof"
            && node
                .only_child()
                .is_some_and(|it| matches!(it.text(), "expect" | "describe" | "vi"));
        reads_the_stack || looks_for_globals
    }

    fn probe_equality(&self, equality: &Equality, _marker: &str) -> Vec<Edit> {
        probe::equality(equality).unwrap_or_default()
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions).unwrap_or_default()
    }

    fn probe_support(&self, _root: Node, marker: &str) -> String {
        probe::support(marker)
    }
}
