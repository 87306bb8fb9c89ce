//! Rust, with its built-in test harness.

mod attributes;
mod checks;
mod doc_tests;
mod imports;
mod mutants;
mod parts;
mod probe;
mod switch;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::pattern::Words;
use crate::syntax::DocTest;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::file::{File, Language};
use crate::syntax::mutant::MutantSpelling;
use crate::syntax::part::{Doc, Part};
use crate::syntax::tree::{Grammar, Import, Node, NodeKinds, Shape, Spelling, Vocabulary};

pub struct Rust;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds {
        directives: Words("attribute_item inner_attribute_item"),
        marks: Words("attribute_item"),
        callers: Words("token_tree"),
        macros: Words("macro_definition"),
        characters: Words("char_literal"),
        ..NodeKinds::NONE
    },
    binders: &[
        ("let_declaration", "pattern"),
        ("let_condition", "pattern"),
        ("for_expression", "pattern"),
        ("parameter", "pattern"),
        ("closure_parameters", "*"),
        ("match_pattern", "*"),
        ("function_item", "name"),
        ("const_item", "name"),
        ("static_item", "name"),
        ("struct_item", "name"),
        ("enum_item", "name"),
        ("type_item", "name"),
        ("macro_definition", "name"),
    ],
    raisers: &["panic", "todo", "unimplemented", "unreachable", "bail"],
    list_makers: &["vec"],
    constructors: &["new", "default", "from", "empty"],
    conversions: &["into", "to_string", "to_owned", "to_vec"],
    initialisers: &["new"],
    builtins: Words(
        "test cfg ignore should_panic self Self Some None Ok Err Option Result Vec String Box \
         Default drop bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 \
         assert assert_eq assert_ne panic vec format print println eprintln dbg matches concat \
         env file include_str include_bytes",
    ),
    standard_modules: Words("std core alloc"),
    test_modules: Words(
        "test rstest proptest quickcheck insta pretty_assertions test_case mockall",
    ),
    launchers: Words("Command std::process"),
    runner_signs: Words("thread.current Backtrace current_exe set_hook Location.caller"),
    runner_names: Words("rust_test_ nextest cargo_target_tmpdir /deps/"),
    overrides: Words("todo exit"),
    conditions: &["cfg", "cfg_attr"],
};

impl Grammar for Rust {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        (extension == "rs").then(|| tree_sitter_rust::LANGUAGE.into())
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        match kind {
            "identifier" | "type_identifier"
                if field == "name" && parent.starts_with("scoped_") =>
            {
                Shape::Label
            }
            "identifier"
            | "type_identifier"
            | "primitive_type"
            | "shorthand_field_identifier"
            | "self"
            | "super"
            | "crate" => Shape::Name,
            "field_identifier" => Shape::Label,
            "string_literal" | "raw_string_literal" | "char_literal" => Shape::Text,
            "integer_literal" if parent == "field_expression" && field == "field" => Shape::Label,
            "integer_literal" | "float_literal" => Shape::Number,
            "boolean_literal" => Shape::Atom,
            "array_expression" if takes_tokens(parent) => Shape::Arguments,
            "arguments" | "field_initializer_list" => Shape::Arguments,
            "array_expression" | "tuple_expression" | "unit_expression" => Shape::Collection,
            "field_initializer" => Shape::Pair,
            "field_expression" | "scoped_identifier" | "scoped_type_identifier" => Shape::Member,
            "index_expression" => Shape::Index,
            "call_expression" | "macro_invocation" | "struct_expression" => Shape::Call,
            "binary_expression" | "unary_expression" | "range_expression" | "negative_literal" => {
                Shape::Operator
            }
            "reference_expression"
            | "await_expression"
            | "try_expression"
            | "type_cast_expression"
            | "generic_function"
            | "generic_type"
            | "generic_type_with_turbofish"
            | "shorthand_field_initializer" => Shape::Wrapper,
            "function_item" | "closure_expression" | "async_block" => Shape::Function,
            "block" => Shape::Block,
            "expression_statement" => Shape::Statement,
            "let_declaration" => Shape::Binding,
            "assignment_expression" | "compound_assignment_expr" => Shape::Update,
            "if_expression" => Shape::Branch,
            "for_expression" | "while_expression" | "loop_expression" => Shape::Loop,
            "match_arm" => Shape::Arm,
            "return_expression" => Shape::Return,
            "break_expression" | "continue_expression" => Shape::Jump,
            _ => Shape::Other,
        }
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        let inside = match (node.kind(), node.parent_kind()) {
            ("empty_statement", _) => return Spelling::Nothing,
            ("use_list", _) => {
                let sorted: BTreeSet<_> = node.children().map(Node::hash).collect();
                return Spelling::Word(format!("{sorted:?}"));
            }
            ("expression_statement", _) => node.only_child().filter(|_| is_value(node)),
            ("block", "closure_expression" | "match_arm") => {
                node.only_child().filter(|&it| is_value(it))
            }
            ("or_pattern", _) => node.only_child(),
            _ => None,
        };
        inside.map_or(Spelling::AsWritten, Spelling::Like)
    }

    /// The arguments of most macros and attributes read as the elements of an array.
    fn embedded(&self, kind: &str, parent: &str, text: &str) -> Option<String> {
        let inside = (kind == "token_tree" && takes_tokens(parent)).then_some(text)?;
        Some(format!("[{}];", inside.get(1..inside.len().checked_sub(1)?)?))
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        imports::of(node)
    }

    fn catches(&self, node: Node, _assertion: Node) -> bool {
        checks::is_run_for_nothing(node)
    }
}

impl Language for Rust {
    fn mutant_spelling(&self, _: &str) -> MutantSpelling {
        mutants::SPELLING
    }

    fn parts<'a>(&self, root: Node<'a>, _is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root)
    }

    fn docs(&self, file: &File) -> Vec<Doc> {
        doc_tests::docs(file)
    }

    fn doc_tests(&self, file: &File) -> Vec<DocTest> {
        doc_tests::find(file)
    }

    fn test_only_paths(&self, file: &File) -> Vec<String> {
        imports::test_only_paths(file)
    }

    fn check<'a>(&self, node: Node<'a>, _file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node)
    }

    fn seeks_runner(&self, node: Node) -> bool {
        let name = || node.children().next().map_or("", Node::last_name);
        match node.kind() {
            "attribute" | "macro_invocation" => name() == "cfg" && node.mentions(&["test"]),
            "macro_definition" => checks::is_standard(name()),
            "use_as_clause" => checks::is_standard(node.field_text("alias")),
            _ => false,
        }
    }

    fn probe_equality(&self, equality: &Equality, marker: &str) -> Vec<Edit> {
        probe::equality(equality, marker).unwrap_or_default()
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions).unwrap_or_default()
    }
}

fn takes_tokens(kind: &str) -> bool {
    matches!(kind, "macro_invocation" | "attribute")
}

/// Whether `statement` means the same as a bare expression at the end of a block.
fn is_value(statement: Node) -> bool {
    !statement.has_token(";") || matches!(statement.inner().shape(), Shape::Return | Shape::Jump)
}
