//! Small mistakes that good tests notice.

use std::collections::BTreeMap;
use std::ops::Range;

use super::file::File;
use super::mutant_spelling::{MutantSpelling, WrongResult};
use super::part::{Part, Role};
use super::tree::{Node, Shape, split_number};
use crate::domain::Fault;
use crate::paths;
use crate::pattern::Words;
use crate::text;

const SWAPS: &[(&str, &str)] = &[
    ("<", "<="),
    ("<=", "<"),
    (">", ">="),
    (">=", ">"),
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("//", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("/=", "*="),
];
const TRUTHS: &[(&str, &str)] =
    &[("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
const EMPTY_VALUES: Words = Words("None null nil undefined default");
/// No test should have to pin down what is logged.
const LOGGERS: Words = Words(
    "log logger logging console tracing warnings print println eprintln printf debug info warn \
     trace",
);
const ANNOTATIONS: Words = Words("decorator annotation attribute_list attribute_item");
const TYPE_FIELDS: [&str; 4] = ["return_type", "returns", "result", "type"];

#[derive(Clone, Debug)]
pub struct Mutant {
    pub fault: Fault,
    range: Range<usize>,
    replacement: String,
}

impl Mutant {
    /// `text` is the file that the mutant was made from.
    pub fn applied_to(&self, text: &str) -> String {
        let part = |range: Range<usize>| text.get(range).unwrap_or_default();
        [part(0..self.range.start), &self.replacement, part(self.range.end..text.len())].concat()
    }
}

/// Each symbol's first, then each one's second, and so on.
pub fn mutants(file: &File) -> Vec<Mutant> {
    let spelling = file.language().mutant_spelling(paths::extension(file.path));
    let mut ranked = Vec::new();
    for part in file.parts.iter().filter(|part| !part.test_only) {
        let mutator = Mutator { file, part, spelling };
        let mut seen = BTreeMap::<usize, usize>::new();
        let mut own = Vec::new();
        for node in mutator.nodes() {
            let ways = [
                Mutator::result,
                Mutator::condition,
                Mutator::operator,
                Mutator::removal,
                Mutator::constant,
            ];
            for (way, mutate) in ways.iter().enumerate() {
                if let Some(mutant) = mutate(&mutator, node) {
                    let earlier = seen.entry(way).or_default();
                    own.push(((*earlier, way), mutant));
                    *earlier += 1;
                }
            }
        }
        own.sort_by_key(|(turn, _)| *turn);
        ranked.extend(own.into_iter().map(|(_, mutant)| mutant).enumerate());
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

struct Mutator<'f, 'a> {
    file: &'f File<'a>,
    part: &'f Part<'a>,
    spelling: MutantSpelling,
}

impl<'a> Mutator<'_, 'a> {
    fn nodes(&self) -> Vec<Node<'a>> {
        let is_no_behaviour = |node: Node| {
            self.part.holes.contains(&node)
                || node.is_decoration()
                || ANNOTATIONS.has(node.kind())
                || TYPE_FIELDS.contains(&node.role())
                || is_logging(node.inner())
        };
        let nodes = self.part.node.live_descendants(is_no_behaviour).filter(|it| it.is_named());
        match self.part.role {
            Role::Function { .. } | Role::Value(_) => nodes.collect(),
            // Set-up at the top level is left alone, but not the handlers that it registers.
            Role::Statement => nodes.filter(|it| function_around(*it).is_some()).collect(),
            _ => Vec::new(),
        }
    }

    /// Replaces `place`, which is `node` or one of its tokens.
    fn mutant(&self, node: Node, place: Node, replacement: String, change: String) -> Mutant {
        let original = node.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let fault = Fault {
            file: self.file.path.to_owned(),
            line: place.line(),
            symbol: self.part.names.join("."),
            original: text::head(&original, 100),
            change,
        };
        Mutant { fault, range: place.range(), replacement }
    }

    fn operator(&self, node: Node<'a>) -> Option<Mutant> {
        let is_binary = matches!(node.shape(), Shape::Operator | Shape::Update | Shape::Binding)
            && node.children().count() == 2;
        let token = node.tokens().find(|token| !token.is_named()).filter(|_| is_binary)?;
        let (from, to) = SWAPS.iter().find(|(from, _)| *from == token.text())?;
        let builds_text = from.starts_with(['+', '*', '%']) && holds_text(node);
        let change = format!("with `{to}` for `{from}`");
        (!builds_text).then(|| self.mutant(node, token, (*to).to_owned(), change))
    }

    fn condition(&self, node: Node<'a>) -> Option<Mutant> {
        let branch = node.parent().filter(|parent| parent.is(Shape::Branch))?;
        // Python gives no name to the condition of `a if b else c`, or of a comprehension.
        let mut after_keyword = branch.tokens().skip_while(|token| token.text() != "if").skip(1);
        let condition = branch.field("condition").or_else(|| after_keyword.next())?;
        let binds = node.descendants().any(|it| it.kind() == "let_condition");
        let negated = format!("{}({})", self.spelling.not, node.text());
        (condition == node && !binds).then(|| self.mutant(node, node, negated, "negated".into()))
    }

    fn constant(&self, node: Node<'a>) -> Option<Mutant> {
        let replacement = match node.shape() {
            _ if node.ancestors().any(Node::is_raise) || self.is_result(node) => return None,
            Shape::Number => successor(node.text())?,
            Shape::Atom => TRUTHS.iter().find(|(from, _)| *from == node.text())?.1.to_owned(),
            Shape::Text if self.is_plain_text(node) => {
                let (start, quote) =
                    node.text().split_at_checked(node.text().len().checked_sub(1)?)?;
                format!("{start}X{quote}")
            }
            _ => return None,
        };
        let change = format!(
            "with `{}` for `{}`",
            text::head(&replacement, 40),
            text::head(node.text(), 40)
        );
        Some(self.mutant(node.parent().unwrap_or(node), node, replacement, change))
    }

    fn is_plain_text(&self, node: Node) -> bool {
        let is_typed = matches!(self.spelling.result, WrongResult::Typed { .. });
        let is_one_token = node.parent().is_some_and(|parent| !parent.is(Shape::Text));
        let ends_simply = !["\"\"\"", "'''", "#"].iter().any(|end| node.text().ends_with(end));
        let is_character = is_typed && node.text().ends_with('\'');
        node.string().is_some() && is_one_token && ends_simply && !is_character && !node.is_key()
    }

    fn removal(&self, node: Node<'a>) -> Option<Mutant> {
        let inner = node.inner();
        let acts = match inner.shape() {
            Shape::Call | Shape::Update | Shape::Raise => true,
            Shape::Binding => inner.target().is_some_and(|target| target.receiver().is_some()),
            _ => false,
        };
        let is_statement = node.parent().is_some_and(|parent| parent.is(Shape::Block));
        let is_value = self.spelling.has_tail_values && !node.text().ends_with(';');
        (acts && is_statement && !is_value)
            .then(|| self.mutant(node, node, self.spelling.no_op.into(), "left out".into()))
    }

    fn is_result(&self, node: Node) -> bool {
        let Some(parent) = node.parent() else { return false };
        let is_body =
            |it: Node| it.role() == "body" && it.parent().is_some_and(|it| it.is(Shape::Function));
        match parent.shape() {
            Shape::Return => parent.only_child() == Some(node),
            _ if parent.kind() == "expression_list" => self.is_result(parent),
            Shape::Block => {
                let is_last = parent.children().last() == Some(node) && !node.text().ends_with(';');
                self.spelling.has_tail_values && is_body(parent) && is_last
            }
            _ if parent.kind() == "arrow_expression_clause" => true,
            _ => {
                is_body(node) && !node.is(Shape::Block) && node.kind() != "arrow_expression_clause"
            }
        }
    }

    fn result(&self, node: Node<'a>) -> Option<Mutant> {
        let value =
            Some(node.text()).filter(|_| self.is_result(node) && !node.inner().is_raise())?;
        let replacement = match self.spelling.result {
            WrongResult::Through(function) => format!("({function})(({value}))"),
            WrongResult::Typed { otherwise } => {
                let function = function_around(node).unwrap_or(self.part.node);
                let declared = TYPE_FIELDS.iter().find_map(|field| function.field(field));
                let is_opaque =
                    |it: &str| self.spelling.opaque_types.iter().any(|part| it.contains(part));
                let declared = type_of_result(node, declared?).filter(|it| !is_opaque(it))?;
                other_value(value, declared, otherwise)?
            }
        };
        Some(self.mutant(node, node, replacement, "returned wrongly".into()))
    }
}

/// Go declares and returns several results. Beside an error, the others mean nothing.
fn type_of_result<'a>(result: Node, declared: Node<'a>) -> Option<&'a str> {
    if declared.kind() != "parameter_list" {
        return Some(declared.text());
    }
    let of_each_name = |entry: Node<'a>| {
        std::iter::repeat_n(entry.field_text("type"), entry.bound_names().count().max(1))
    };
    let types: Vec<_> = declared.children().flat_map(of_each_name).collect();
    let values: Vec<_> = result.parent()?.children().collect();
    let is_error = types.last() == Some(&"error") && values.last()?.text() != "nil";
    let place = values.iter().position(|value| *value == result)?;
    let counts = values.len() == types.len() && (!is_error || place + 1 == types.len());
    types.get(place).copied().filter(|_| counts)
}

fn other_value(value: &str, declared: &str, otherwise: &str) -> Option<String> {
    const WHOLE: Words = Words(
        "int long short uint ulong int32 int64 uint32 uint64 decimal double float float32 float64 \
         i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize",
    );
    Some(match declared {
        "bool" | "boolean" => format!("!({value})"),
        "string" | "String" => format!("({value}) + \"X\""),
        "f32" | "f64" => format!("({value}) + 1.0"),
        _ if WHOLE.has(declared) => format!("({value}) + 1"),
        _ if declared == "void" || declared.starts_with('(') || EMPTY_VALUES.has(value) => {
            return None;
        }
        _ => otherwise.replace("$type", declared).replace("$value", value),
    })
}

/// The number plus one, in the same type.
fn successor(token: &str) -> Option<String> {
    let (value, suffix) = split_number(token);
    let next = match value.parse::<u128>() {
        Ok(whole) if !token.contains('.') => whole.checked_add(1)?.to_string(),
        _ => format!("{:?}", value.parse::<f64>().ok()? + 1.0),
    };
    Some(next + token.get(token.len().checked_sub(suffix.len())?..)?)
}

fn function_around(node: Node) -> Option<Node> {
    node.ancestors().find(|it| it.is(Shape::Function))
}

fn holds_text(node: Node) -> bool {
    node.children().any(|it| it.is(Shape::Text) || it.is(Shape::Operator) && holds_text(it))
}

/// Only a whole statement counts: `log(x)` in a sum is a logarithm.
fn is_logging(node: Node) -> bool {
    let is_statement = node.parent().is_some_and(|it| matches!(it.shape(), Shape::Statement));
    let is_logger = |name: &&str| LOGGERS.has(&name.trim_start_matches('_').to_lowercase());
    node.is(Shape::Call) && is_statement && node.chain().iter().any(is_logger)
}
