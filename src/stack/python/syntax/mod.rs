//! Python, with pytest and unittest.

mod checks;
mod doc_tests;
mod mutants;
mod parts;
mod probe;
mod switch;
#[cfg(test)]
mod tests;

use crate::pattern::Words;
use crate::syntax::DocTest;
use crate::syntax::assertion::{Assertion, Check, Equality};
use crate::syntax::edit::Edit;
use crate::syntax::file::{File, Language};
use crate::syntax::mutant::MutantSpelling;
use crate::syntax::part::{Doc, Part, Role};
use crate::syntax::tree::{Grammar, Import, Node, NodeKinds, Shape, Spelling, Vocabulary};

pub struct Python;

const VOCABULARY: Vocabulary = Vocabulary {
    kinds: NodeKinds { marks: Words("decorator"), callers: Words("decorator"), ..NodeKinds::NONE },
    binders: &[
        ("assignment", "left"),
        ("named_expression", "name"),
        ("for_statement", "left"),
        ("for_in_clause", "left"),
        ("as_pattern", "alias"),
        ("except_clause", "alias"),
        ("function_definition", "name"),
        ("class_definition", "name"),
        ("parameters", "*"),
        ("lambda_parameters", "*"),
        ("case_pattern", "*"),
        ("type_parameter", "*"),
        ("type_alias_statement", "left"),
        ("global_statement", "*"),
    ],
    raisers: &[],
    list_makers: &[],
    constructors: &[
        "list",
        "dict",
        "set",
        "frozenset",
        "tuple",
        "str",
        "bytes",
        "int",
        "float",
        "iter",
    ],
    conversions: &[],
    initialisers: &["__init__"],
    builtins: Words(
        "_ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr \
         classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec \
         exit filter float format frozendict frozenset getattr globals hasattr hash help hex id \
         input int isinstance issubclass iter len license list locals map max memoryview min next \
         object oct open ord pow print property quit range repr reversed round sentinel set \
         setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis \
         NotImplemented Exception BaseException ExceptionGroup BaseExceptionGroup GeneratorExit \
         KeyboardInterrupt StopIteration StopAsyncIteration SystemExit AssertionError \
         AttributeError FileNotFoundError IndexError KeyError NotImplementedError OSError \
         RuntimeError TypeError ValueError __file__ __name__",
    ),
    standard_modules: Words(
        "__future__ abc argparse ast asyncio base64 builtins codecs collections configparser \
         contextlib copy csv dataclasses datetime decimal difflib dis enum fnmatch fractions \
         functools glob gzip hashlib importlib inspect io itertools json linecache logging math \
         operator os pathlib pickle pprint random re runpy shlex shutil string struct subprocess \
         sys tempfile textwrap threading time tokenize tomllib traceback types typing \
         unicodedata uuid warnings zipfile",
    ),
    test_modules: Words(
        "pytest _pytest pluggy unittest mock doctest nose hypothesis pytest_asyncio pytest_mock \
         freezegun dirty_equals hamcrest parameterized syrupy numpy.testing pandas.testing",
    ),
    launchers: Words(
        "subprocess importlib runpy multiprocessing doctest pickle asyncio.subprocess system popen \
         execv spawnv exec eval __import__ importorskip create_subprocess_exec \
         create_subprocess_shell",
    ),
    runner_signs: Words(
        "sys.modules sys.settrace sys.gettrace sys.setprofile _getframe currentframe f_back \
         f_locals f_globals inspect.stack extract_stack format_stack walk_stack gc.get_referrers \
         gc.get_objects __builtins__ os._exit",
    ),
    runner_names: Words("pytest unittest"),
    overrides: Words("skip skipTest xfail importorskip exit _exit applymarker add_marker"),
    conditions: &["skipif", "skipIf", "skipUnless", "platform", "env"],
};

impl Grammar for Python {
    fn grammar(&self, extension: &str) -> Option<tree_sitter::Language> {
        matches!(extension, "py" | "pyi").then(|| tree_sitter_python::LANGUAGE.into())
    }

    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn shape(&self, kind: &str, field: &str, parent: &str) -> Shape {
        match kind {
            "identifier" => match (parent, field) {
                ("attribute", "attribute") | ("keyword_argument", "name") => Shape::Label,
                _ => Shape::Name,
            },
            "string" | "concatenated_string" => Shape::Text,
            "interpolation" => Shape::Interpolation,
            "integer" | "float" => Shape::Number,
            "true" | "false" | "none" | "ellipsis" => Shape::Atom,
            "list" | "tuple" | "set" | "dictionary" | "expression_list" => Shape::Collection,
            "pair" | "keyword_argument" => Shape::Pair,
            "attribute" => Shape::Member,
            "subscript" => Shape::Index,
            "call" => Shape::Call,
            "argument_list" => Shape::Arguments,
            "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "not_operator"
            | "unary_operator" => Shape::Operator,
            "await" => Shape::Wrapper,
            "function_definition" | "lambda" => Shape::Function,
            "block" => Shape::Block,
            "expression_statement" => Shape::Statement,
            "assignment" | "named_expression" => Shape::Binding,
            "augmented_assignment" => Shape::Update,
            "if_statement" | "elif_clause" | "conditional_expression" | "if_clause" => {
                Shape::Branch
            }
            "for_statement" | "while_statement" | "for_in_clause" => Shape::Loop,
            "case_clause" => Shape::Arm,
            "try_statement" => Shape::Try,
            "except_clause" => Shape::Handler,
            "return_statement" => Shape::Return,
            "break_statement" | "continue_statement" | "yield" => Shape::Jump,
            "raise_statement" => Shape::Raise,
            _ => Shape::Other,
        }
    }

    fn spelling<'a>(&self, node: Node<'a>) -> Spelling<'a> {
        let siblings = || node.parent().map_or(0, |parent| parent.children().count());
        match (node.kind(), node.parent_kind()) {
            ("expression_statement", _) if bare_string(node).is_some() => Spelling::Nothing,
            (";" | "string_end", _) => Spelling::Nothing,
            ("argument_list", "class_definition") if node.children().next().is_none() => {
                Spelling::Nothing
            }
            ("string_start", _) => {
                Spelling::Word(node.text().to_lowercase().replace(['"', '\''], ""))
            }
            ("string_content", _) => Spelling::Word(node.text().replace("\r\n", "\n")),
            // The grammar reads an annotation differently once it is in parentheses.
            ("type", _) => {
                let words = node
                    .descendants()
                    .filter(|it| it.tokens().next().is_none() && !"(),\"'".contains(it.text()));
                Spelling::Word(words.map(Node::text).collect::<Vec<_>>().join(" "))
            }
            ("expression_list", _) => Spelling::Kind("tuple"),
            ("pattern_list", _) => Spelling::Kind("tuple_pattern"),
            // These commas make a tuple of one.
            (",", "subscript") if siblings() == 2 => Spelling::Kind(","),
            (",", "tuple_pattern" | "pattern_list") if siblings() == 1 => Spelling::Kind(","),
            _ => Spelling::AsWritten,
        }
    }

    fn imports(&self, node: Node) -> Vec<Import> {
        let from = match node.kind() {
            "import_statement" => None,
            "import_from_statement" => Some(node.field_text("module_name")),
            "future_import_statement" => Some("__future__"),
            _ => return Vec::new(),
        };
        let import = |entry: Node| {
            let path = entry.field("name").unwrap_or(entry).text();
            let first = path.split(['.', '*']).next().unwrap_or_default();
            let name = entry.field("alias").map_or(first, Node::text);
            from.map_or_else(
                || Import::new(name, "", path),
                |module| Import::new(name, path, module),
            )
        };
        node.children().filter(|child| child.role() != "module_name").map(import).collect()
    }

    fn catches(&self, node: Node, assertion: Node) -> bool {
        checks::catches(node, assertion)
    }
}

impl Language for Python {
    fn mutant_spelling(&self, _: &str) -> MutantSpelling {
        mutants::SPELLING
    }

    /// The lists of a Django migration repeat the models. Its functions are somebody's own.
    fn is_derived(&self, part: &Part, file: &File) -> bool {
        matches!(part.role, Role::Value(_))
            && part.scope() == ["Migration"]
            && file.import("migrations").is_some_and(|it| it.module.starts_with("django."))
    }

    fn parts<'a>(&self, root: Node<'a>, is_test_file: bool) -> Vec<Part<'a>> {
        parts::split(root, is_test_file)
    }

    fn docs(&self, file: &File) -> Vec<Doc> {
        doc_tests::docs(file.root)
    }

    fn doc_tests(&self, file: &File) -> Vec<DocTest> {
        doc_tests::find(file.root)
    }

    fn check<'a>(&self, node: Node<'a>, file: &File<'a>) -> Option<Check<'a>> {
        checks::check(node, file)
    }

    fn is_undefined(&self, name: Node, file: &File) -> bool {
        let text = name.text();
        let may_be_built_in =
            text.starts_with("__") || text.ends_with("Error") || text.ends_with("Warning");
        let is_looked_up =
            name.ancestors().all(|it| it.kind() != "type" && !it.kind().contains("import"));
        is_looked_up
            && !may_be_built_in
            && !file.root.tree.mentions(&["NameError", "globals", "builtins", "exec"])
    }

    fn seeks_runner(&self, node: Node) -> bool {
        let is_sniffed = || {
            let mut around = node.ancestors().take_while(|it| !it.is(Shape::Block));
            around.any(|it| {
                it.literals().any(|(text, _)| text.text().contains("test")) && it.parent().is_some()
            })
        };
        match node.kind() {
            "identifier" => node.text() == "argv" && is_sniffed(),
            "assignment" => node.target().is_some_and(|it| it.chain().first() == Some(&"builtins")),
            _ => false,
        }
    }

    fn probe_equality(&self, equality: &Equality, _marker: &str) -> Vec<Edit> {
        probe::equality(equality)
    }

    fn probe_ending(&self, function: Node, assertions: &[Assertion]) -> Vec<Edit> {
        probe::ending(function, assertions)
    }

    fn probe_support(&self, _root: Node, marker: &str) -> String {
        probe::support(marker)
    }
}

/// The string, if that is all there is to `statement`.
fn bare_string(statement: Node) -> Option<Node> {
    let is_plain =
        |it: &Node| it.is(Shape::Text) && !it.descendants().any(|it| it.is(Shape::Interpolation));
    statement.only_child().filter(|_| statement.is(Shape::Statement)).filter(is_plain)
}

fn docstring(block: Node) -> Option<Node> {
    bare_string(block.children().next()?)
}
