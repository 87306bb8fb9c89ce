//! Go, with its `testing` package and testify.

mod checks;
mod directives;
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

pub use parts::{BUILT_IN, usual_name};

pub struct Go;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds::NONE,
    binders: &[
        ("short_var_declaration", "left"),
        ("for_statement", "left"),
        ("receive_statement", "left"),
        ("type_switch_statement", "alias"),
        ("var_spec", "name"),
        ("const_spec", "name"),
        ("type_spec", "name"),
        ("type_alias", "name"),
        ("function_declaration", "name"),
        ("parameter_declaration", "name"),
        ("variadic_parameter_declaration", "name"),
        ("type_parameter_declaration", "name"),
    ],
    raisers: &["panic"],
    list_makers: &[],
    constructors: &["New", "Errorf", "int64", "uint64", "float64", "byte", "rune", "string"],
    conversions: &[],
    initialisers: &["New"],
    builtins: Words(
        "_ any append bool byte cap clear close comparable complex complex64 complex128 copy \
         delete error float32 float64 imag int int8 int16 int32 int64 len make max min new panic \
         print println real recover rune string uint uint8 uint16 uint32 uint64 uintptr",
    ),
    standard_modules: Words(
        "archive bufio bytes cmp compress container context crypto database/sql embed encoding \
         errors flag fmt go/ast go/parser go/token go/types hash html image io iter log maps math \
         mime net os path reflect regexp runtime slices sort strconv strings sync syscall \
         text/template time unicode unsafe",
    ),
    test_modules: Words(
        "testing github.com/stretchr/testify github.com/google/go-cmp gotest.tools \
         github.com/matryer/is github.com/onsi",
    ),
    launchers: Words("os/exec StartProcess net/http"),
    runner_signs: Words(
        "runtime.Caller runtime.Callers runtime.Stack runtime/debug.Stack os.Executable \
         syscall.Exit",
    ),
    runner_names: Words(""),
    overrides: Words("Skip Skipf SkipNow Exit Goexit recover"),
    conditions: &[],
};

impl Grammar for Go {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        (extension == "go").then(|| tree_sitter_go::LANGUAGE.into())
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        match kind {
            "identifier" if field == "key" => Shape::Label,
            "type_identifier" if parent == "qualified_type" => Shape::Label,
            "package_identifier" if parent == "qualified_type" => Shape::Name,
            "identifier" | "type_identifier" => Shape::Name,
            "field_identifier" => Shape::Label,
            _ if matches!(field, "path" | "tag") => Shape::Other,
            "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => Shape::Text,
            "int_literal" | "float_literal" | "imaginary_literal" => Shape::Number,
            "true" | "false" | "nil" | "iota" => Shape::Atom,
            "literal_value" | "expression_list" => Shape::Collection,
            "keyed_element" => Shape::Pair,
            "selector_expression" | "qualified_type" => Shape::Member,
            "index_expression" | "slice_expression" => Shape::Index,
            "call_expression" => Shape::Call,
            "argument_list" => Shape::Arguments,
            "binary_expression" | "unary_expression" => Shape::Operator,
            "composite_literal" | "type_assertion_expression" | "variadic_argument" => {
                Shape::Wrapper
            }
            "function_declaration" | "method_declaration" | "func_literal" => Shape::Function,
            "block" => Shape::Block,
            "expression_statement" | "var_declaration" | "const_declaration" => Shape::Statement,
            "short_var_declaration" | "var_spec" | "const_spec" => Shape::Binding,
            "assignment_statement" | "inc_statement" | "dec_statement" => Shape::Update,
            "if_statement" => Shape::Branch,
            "for_statement" => Shape::Loop,
            "expression_case" | "type_case" | "communication_case" | "default_case" => Shape::Arm,
            "return_statement" => Shape::Return,
            "break_statement" | "continue_statement" | "goto_statement" => Shape::Jump,
            _ => Shape::Other,
        }
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        let as_it_stands = || Spelling::Word(node.text().replace('\r', ""));
        match node.kind() {
            ";" if node.parent_kind() != "for_statement" => Spelling::Nothing,
            "empty_statement" => Spelling::Nothing,
            // Quotes decide the type and what a backslash means, and a first zero the base.
            "raw_string_literal" | "rune_literal" => as_it_stands(),
            "int_literal" if is_octal(node.text()) => {
                Spelling::Word(format!("0o{}", node.text().trim_start_matches(['0', 'o', 'O'])))
            }
            "identifier" => match directives::output_of_example(node) {
                Some(output) => Spelling::Word(format!("{} {output}", node.text())),
                None => Spelling::AsWritten,
            },
            _ => Spelling::AsWritten,
        }
    }

    fn only_groups(&self, kind: &str, children: usize) -> bool {
        match kind {
            "statement_list" | "range_clause" | "for_clause" => true,
            "expression_list" | "literal_element" => children == 1,
            _ => false,
        }
    }

    /// A capital also marks every exported function, and the fields of a variable.
    fn names_data(&self, path: Node) -> bool {
        let origin = path.origin().text();
        let is_local = || {
            let function = path.ancestors().filter(|it| it.is(Shape::Function)).last();
            function.is_some_and(|it| it.bound_names().any(|name| name == origin))
        };
        let is_error = path.last_name().strip_prefix("err").is_some_and(|rest| !rest.is_empty());
        (path.is_capitalised() || is_error) && path.role() != "function" && !is_local()
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        parts::import(node).into_iter().collect()
    }

    /// `recover` cannot undo a test's failure, and errors are values.
    fn catches(&self, _node: Node, _assertion: Node) -> bool {
        false
    }
}

impl Language for Go {
    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root, is_test_file)
    }

    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node, file)
    }

    /// The zero value of any type, in a way that leaves no variable unused.
    fn mutant_spelling(&self, _: &str) -> MutantSpelling {
        mutants::SPELLING
    }

    fn seeks_runner(&self, node: Node) -> bool {
        node.string().is_some_and(|text| {
            let is_flag = text.trim_start_matches('-').starts_with("test.");
            is_flag || text == ".test" || text.contains("--- PASS")
        })
    }

    fn probe_equality(&self, equality: &Equality, marker: &str) -> Vec<Edit> {
        probe::equality(equality, marker).unwrap_or_default()
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions).into_iter().collect()
    }
}

fn is_octal(number: &str) -> bool {
    number
        .strip_prefix('0')
        .is_some_and(|it| it.starts_with(|c| matches!(c, '0'..='7' | 'o' | 'O')))
}
