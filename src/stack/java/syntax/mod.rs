//! Java, with JUnit 3 to 5, TestNG, AssertJ and Hamcrest.

mod checks;
mod mutants;
mod parts;
mod probe;
mod switch;
#[cfg(test)]
mod tests;

use crate::pattern::Words;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::file::{File, Language};
use crate::syntax::mutant::MutantSpelling;
use crate::syntax::part::Part;
use crate::syntax::tree::{Grammar, Import, Node, NodeKinds, Shape, Spelling, Vocabulary};

pub struct Java;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds {
        directives: Words("annotation"),
        marks: Words("annotation marker_annotation superclass super_interfaces"),
        characters: Words("character_literal"),
        ..NodeKinds::NONE
    },
    binders: &[
        ("variable_declarator", "name"),
        ("formal_parameter", "name"),
        ("catch_formal_parameter", "name"),
        ("enhanced_for_statement", "name"),
        ("instanceof_expression", "name"),
        ("resource", "name"),
        ("lambda_expression", "parameters"),
        ("method_declaration", "name"),
        ("class_declaration", "name"),
        ("record_declaration", "name"),
    ],
    raisers: &[],
    list_makers: &["of", "asList"],
    constructors: &["empty", "emptyList", "emptyMap", "emptySet", "valueOf", "entry", "arguments"],
    conversions: &[],
    initialisers: &[parts::CONSTRUCTOR],
    builtins: Words(
        "this super var Object String StringBuilder Boolean Byte Character Double Float Integer \
         Long Short Math System Override SuppressWarnings Throwable Exception RuntimeException \
         AssertionError IllegalArgumentException IllegalStateException NullPointerException \
         ArithmeticException UnsupportedOperationException",
    ),
    standard_modules: Words("java javax"),
    test_modules: Words(
        "junit org.junit org.testng org.assertj org.hamcrest org.mockito org.opentest4j \
         com.google.common.truth",
    ),
    launchers: Words(
        "ProcessBuilder Runtime forName ServiceLoader java.lang.reflect java.lang.invoke java.net",
    ),
    runner_signs: Words("getStackTrace StackWalker"),
    runner_names: Words("junit testng surefire"),
    overrides: Words("exit halt Assumptions.abort assumeTrue assumeFalse assumeThat assumeNotNull"),
    conditions: &[],
};

impl Grammar for Java {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        (extension == "java").then(|| tree_sitter_java::LANGUAGE.into())
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        match kind {
            "identifier" => match (parent, field) {
                ("callee" | "scoped_identifier", "name") | (_, "field" | "key") => Shape::Label,
                _ => Shape::Name,
            },
            "type_identifier" | "this" | "super" => Shape::Name,
            "string_literal" | "character_literal" => Shape::Text,
            "true" | "false" | "null_literal" => Shape::Atom,
            _ if kind.ends_with("_literal") && kind != "class_literal" => Shape::Number,
            "array_initializer" | "element_value_array_initializer" => Shape::Collection,
            "element_value_pair" => Shape::Pair,
            "argument_list" => Shape::Arguments,
            "callee"
            | "field_access"
            | "method_reference"
            | "scoped_identifier"
            | "scoped_type_identifier" => Shape::Member,
            "array_access" => Shape::Index,
            "method_invocation"
            | "object_creation_expression"
            | "explicit_constructor_invocation" => Shape::Call,
            "binary_expression" | "unary_expression" | "instanceof_expression" => Shape::Operator,
            "cast_expression"
            | "generic_type"
            | "class_literal"
            | "array_creation_expression"
            | "switch_label" => Shape::Wrapper,
            "method_declaration"
            | "constructor_declaration"
            | "lambda_expression"
            | "compact_constructor_declaration" => Shape::Function,
            "block" | "constructor_body" => Shape::Block,
            "expression_statement" => Shape::Statement,
            "variable_declarator" => Shape::Binding,
            "assignment_expression" | "update_expression" => Shape::Update,
            "if_statement" | "ternary_expression" => Shape::Branch,
            "for_statement" | "enhanced_for_statement" | "while_statement" | "do_statement" => {
                Shape::Loop
            }
            "switch_rule" | "switch_block_statement_group" => Shape::Arm,
            "try_statement" | "try_with_resources_statement" => Shape::Try,
            "catch_clause" => Shape::Handler,
            "return_statement" => Shape::Return,
            "break_statement" | "continue_statement" | "yield_statement" => Shape::Jump,
            "throw_statement" => Shape::Raise,
            _ => Shape::Other,
        }
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        let text = node.text();
        match node.kind() {
            "octal_integer_literal" => Spelling::Word(text.to_owned()),
            "string_literal" if text.starts_with("\"\"\"") => Spelling::Word(without_margin(text)),
            _ => Spelling::AsWritten,
        }
    }

    fn has_loose_callee(&self, call: tree_sitter::Node) -> bool {
        call.kind() == "method_invocation" && call.child_by_field_name("object").is_some()
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        let path = node.children().next().filter(|_| node.kind() == "import_declaration");
        let import = path.map(Node::chain).map(|mut path| match node.has_token("*") {
            true => Import::new("", "*", &path.join(".")),
            false => {
                let name = path.pop().unwrap_or_default();
                Import::new(name, name, &path.join("."))
            }
        });
        import.into_iter().collect()
    }

    fn catches(&self, node: Node, _assertion: Node) -> bool {
        let types = &["Throwable", "Error", "AssertionError", "AssertionFailedError"];
        node.is(Shape::Handler) && node.children().next().is_some_and(|it| it.mentions(types))
    }
}

impl Language for Java {
    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root, is_test_file)
    }

    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node, file)
    }

    fn mutant_spelling(&self, _: &str) -> MutantSpelling {
        mutants::SPELLING
    }

    fn probe_equality(&self, equality: &Equality, marker: &str) -> Vec<Edit> {
        probe::equality(equality, marker).unwrap_or_default()
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions).unwrap_or_default()
    }
}

/// A text block as the compiler reads it: without the indentation that all its lines share.
fn without_margin(block: &str) -> String {
    let lines = || block.lines().skip(1).map(str::trim_end);
    let indented = lines().filter(|line| !line.is_empty());
    let margin = indented.map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
    lines().map(|line| line.get(margin..).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
