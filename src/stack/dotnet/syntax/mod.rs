//! C#, with xUnit, NUnit, MSTest and TUnit.

mod attributes;
mod checks;
mod mutants;
mod parts;
mod probe;
mod rewrites;
mod switch;
#[cfg(test)]
mod tests;
mod wrong;

use crate::pattern::Words;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::file::{File, Language};
use crate::syntax::mutant::MutantSpelling;
use crate::syntax::part::Part;
use crate::syntax::tree::{Grammar, Import, Node, NodeKinds, Shape, Spelling, Vocabulary};

pub struct CSharp;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds {
        directives: Words("attribute_list global_attribute preproc_nullable preproc_pragma"),
        pragmas: Words("preproc_nullable preproc_pragma"),
        marks: Words("attribute_list base_list"),
        attribute_brackets: Words("attribute_list"),
        accessors: Words("accessor_declaration"),
        characters: Words("character_literal"),
        ..NodeKinds::NONE
    },
    binders: &[
        ("variable_declarator", "name"),
        ("parameter", "name"),
        ("lambda_expression", "parameters"),
        ("foreach_statement", "left"),
        ("catch_declaration", "name"),
        ("declaration_expression", "name"),
        ("declaration_pattern", "name"),
        ("local_function_statement", "name"),
    ],
    raisers: &[],
    list_makers: &[],
    constructors: &["FromResult", "Empty"],
    conversions: &[],
    initialisers: &[parts::CONSTRUCTOR],
    // None is listed, so no test counts as missing the code: any name can come from anywhere.
    builtins: Words(""),
    standard_modules: Words("System"),
    test_modules: Words(
        "Xunit NUnit TUnit Microsoft.VisualStudio.TestTools Microsoft.VisualStudio.TestPlatform \
         Microsoft.Testing FluentAssertions AwesomeAssertions Shouldly Moq NSubstitute FakeItEasy",
    ),
    launchers: Words("Process"),
    runner_signs: Words(
        "StackTrace StackFrame GetCallingAssembly GetEntryAssembly GetAssemblies FriendlyName \
         ModuleInitializer ProcessExit",
    ),
    runner_names: Words(""),
    overrides: Words(
        "Exit Assert.Skip Assert.SkipWhen Assert.SkipUnless Assert.Ignore Assert.Inconclusive \
         Assert.Pass Assume.That Skip.If Skip.IfNot Skip.Test Skip.When Skip.Unless",
    ),
    conditions: &[],
};

/// Pieces of the names of test hosts and frameworks, in lower case.
const RUNNER_NAMES: Words = Words("xunit nunit tunit mstest testhost vstest testingplatform trx");
/// Directives that decide which code is compiled.
const CONDITIONAL_DIRECTIVES: Words =
    Words("preproc_if preproc_else preproc_endif preproc_define preproc_undef");

impl Grammar for CSharp {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        (extension == "cs").then(|| tree_sitter_c_sharp::LANGUAGE.into())
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        let is_statement = matches!(parent, "expression_statement" | "for_statement");
        let fills_an_object = parent.ends_with("object_creation_expression");
        match kind {
            "identifier" if field == "name" && names_a_member(parent) => Shape::Label,
            "identifier" | "implicit_parameter" | "predefined_type" => Shape::Name,
            "string_literal"
            | "verbatim_string_literal"
            | "raw_string_literal"
            | "character_literal"
            | "interpolated_string_expression" => Shape::Text,
            "interpolation" => Shape::Interpolation,
            "integer_literal" | "real_literal" => Shape::Number,
            "boolean_literal" | "null_literal" | "default_expression" => Shape::Atom,
            "initializer_expression" if fills_an_object => Shape::Arguments,
            "argument_list" | "attribute_argument_list" => Shape::Arguments,
            "initializer_expression" | "collection_expression" | "tuple_expression" => {
                Shape::Collection
            }
            "assignment_expression" if parent == "initializer_expression" => Shape::Pair,
            "argument" | "attribute_argument" => Shape::Pair,
            "member_access_expression" | "qualified_name" | "conditional_access_expression" => {
                Shape::Member
            }
            "element_access_expression" => Shape::Index,
            "invocation_expression" | "object_creation_expression" => Shape::Call,
            "prefix_unary_expression" | "postfix_unary_expression" if is_statement => Shape::Update,
            "binary_expression" | "prefix_unary_expression" | "unary_expression" => Shape::Operator,
            "await_expression"
            | "cast_expression"
            | "postfix_unary_expression"
            | "generic_name"
            | "member_binding_expression"
            | "arrow_expression_clause"
            | "array_creation_expression"
            | "implicit_array_creation_expression" => Shape::Wrapper,
            "method_declaration"
            | "constructor_declaration"
            | "destructor_declaration"
            | "operator_declaration"
            | "conversion_operator_declaration"
            | "property_declaration"
            | "indexer_declaration"
            | "accessor_declaration"
            | "local_function_statement"
            | "lambda_expression"
            | "anonymous_method_expression" => Shape::Function,
            "block" | "accessor_list" => Shape::Block,
            "expression_statement" | "global_statement" => Shape::Statement,
            "variable_declarator" => Shape::Binding,
            "assignment_expression" => Shape::Update,
            "if_statement" | "conditional_expression" => Shape::Branch,
            "for_statement" | "foreach_statement" | "while_statement" | "do_statement" => {
                Shape::Loop
            }
            "switch_section" | "switch_expression_arm" => Shape::Arm,
            "try_statement" => Shape::Try,
            "catch_clause" => Shape::Handler,
            "return_statement" => Shape::Return,
            "break_statement" | "continue_statement" | "goto_statement" | "yield_statement" => {
                Shape::Jump
            }
            "throw_statement" | "throw_expression" => Shape::Raise,
            _ => Shape::Other,
        }
    }

    fn field<'f>(&self, kind: &str, field: &'f str, parent: &str) -> &'f str {
        match (kind, parent) {
            ("arrow_expression_clause" | "accessor_list", _) => "body",
            ("initializer_expression", "array_creation_expression") => "value",
            (_, "variable_declarator") if field.is_empty() => "value",
            _ => field,
        }
    }

    fn keeps_extra(&self, kind: &str) -> bool {
        CONDITIONAL_DIRECTIVES.has(kind)
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        match node.kind() {
            "empty_statement" | "#" => Spelling::Nothing,
            // A test's attributes count one by one, as its head.
            "attribute_list" if node.parent().is_some_and(attributes::is_test) => Spelling::Nothing,
            kind if kind.starts_with("preproc_") && !CONDITIONAL_DIRECTIVES.has(kind) => {
                Spelling::Nothing
            }
            _ => Spelling::AsWritten,
        }
    }

    fn only_groups(&self, kind: &str, children: usize) -> bool {
        let groups = ["argument", "attribute_argument", "collection_element", "expression_element"];
        children == 1 && groups.contains(&kind)
    }

    /// Methods and properties start with a capital too, so that alone shows nothing.
    fn names_data(&self, path: Node) -> bool {
        let origin = path.origin();
        match path.parent_kind() {
            "invocation_expression" => false,
            _ if path.role() == "type" || path.parent().is_some_and(|it| it.role() == "type") => {
                true
            }
            _ if origin == path => false,
            _ if origin.kind() == "predefined_type" => true,
            // Only flags are put together from constants as a rule. Others may be inherited members.
            "binary_expression" if path.parent().is_some_and(|it| it.operator() != "|") => false,
            _ => origin.is_capitalised() && !is_own_member(origin),
        }
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        let module = (node.kind() == "using_directive").then(|| node.children().last()).flatten();
        module.map(|it| Import::new(node.field_text("name"), "", it.text())).into_iter().collect()
    }

    fn catches(&self, node: Node, _assertion: Node) -> bool {
        let caught = node.children().find(|it| it.kind() == "catch_declaration");
        let name = caught.and_then(|it| it.field("type")).map_or("Exception", Node::last_name);
        let is_assertion = name.contains("Assert") || name == "XunitException";
        node.is(Shape::Handler)
            && node.children().all(|it| it.kind() != "catch_filter_clause")
            && (name == "Exception" || is_assertion)
    }
}

impl Language for CSharp {
    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root, is_test_file)
    }

    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node, file)
    }

    fn mutant_spelling(&self, _: &str) -> MutantSpelling {
        mutants::SPELLING
    }

    fn seeks_runner(&self, node: Node) -> bool {
        let name = node.field_text("name");
        let names_a_runner = |text: String| {
            let text = text.to_lowercase();
            let mut words = text.split(|c: char| !c.is_alphanumeric());
            words.any(|word| RUNNER_NAMES.has(word)) && !text.contains(' ')
        };
        // A name in the tests' own namespace wins over one that they import.
        match node.kind() {
            "class_declaration" | "struct_declaration" => name.ends_with("Assert") || name == "Is",
            "method_declaration" => checks::is_fluent(name) && node.text().contains("(this "),
            kind if kind.ends_with("namespace_declaration") => {
                VOCABULARY.test_modules.has_module(name)
            }
            _ => node.string().is_some_and(names_a_runner),
        }
    }

    fn probe_equality(&self, equality: &Equality, _marker: &str) -> Vec<Edit> {
        probe::equality(equality).unwrap_or_default()
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions).unwrap_or_default()
    }

    fn probe_support(&self, root: Node, marker: &str) -> String {
        probe::support(root, marker)
    }
}

/// Whether a type around `name` declares it. After `Status Status`, it may mean the type too.
fn is_own_member(name: Node) -> bool {
    let declares = |it: Node| {
        let declared = || it.field("type").or_else(|| it.parent()?.field("type"));
        matches!(it.kind(), "property_declaration" | "variable_declarator" | "parameter")
            && it.field_text("name") == name.text()
            && declared().is_none_or(|it| it.text().trim_end_matches('?') != name.text())
    };
    let is_code = |it: Node| matches!(it.kind(), "method_declaration" | "constructor_declaration");
    let bodies = name.ancestors().filter(|it| it.kind() == "declaration_list");
    bodies.filter_map(Node::parent).flat_map(|it| it.descendants_except(is_code)).any(declares)
}

fn names_a_member(parent: &str) -> bool {
    matches!(parent, "member_access_expression" | "member_binding_expression" | "qualified_name")
        || parent.ends_with("argument")
}
