//! Makes the mutants of one function or constant.

use super::results::{self, TYPE_FIELDS};
use super::rewrite::{on_one_line, successor};
use super::{Mistake, Mutant, MutantSpelling, Rewrite};
use crate::domain::Fault;
use crate::pattern::Words;
use crate::syntax::file::File;
use crate::syntax::part::{Part, Role};
use crate::syntax::tree::{Node, Shape};
use crate::{paths, text};

const OPPOSITES: &[(&str, &str)] = &[
    ("<", "<="),
    (">", ">="),
    ("==", "!="),
    ("===", "!=="),
    ("is", "is not"),
    ("&&", "||"),
    ("and", "or"),
    ("+", "-"),
    ("*", "/"),
    ("+=", "-="),
    ("*=", "/="),
    ("<<", ">>"),
    ("true", "false"),
    ("True", "False"),
];
/// Operators whose stand-in has another opposite.
const ONE_WAY: &[(&str, &str)] = &[("//", "*"), ("%", "*"), ("&", "|"), ("not in", "in")];
/// No test should have to pin down what is logged.
const LOGGERS: Words = Words(
    "log logger logging console tracing warnings print println eprintln printf debug info warn \
     trace",
);
/// A function that is handed to one of these is a condition.
const FILTERS: Words = Words(
    "filter retain removeIf Where Any All Count First FirstOrDefault Single SingleOrDefault When \
     Unless",
);
/// Errors that say nothing by their type.
const PLAIN_ERRORS: Words = Words("Error Exception");
const ANNOTATIONS: Words = Words("decorator annotation attribute_list attribute_item");

pub struct Mutator<'f, 'a> {
    file: &'f File<'a>,
    part: &'f Part<'a>,
    spelling: MutantSpelling,
}

impl<'f, 'a> Mutator<'f, 'a> {
    pub fn new(file: &'f File<'a>, part: &'f Part<'a>) -> Self {
        Self { file, part, spelling: file.language().mutant_spelling(paths::extension(file.path)) }
    }

    pub fn mutants(&self) -> Vec<Mutant> {
        let mut mutants = Vec::new();
        for node in self.nodes() {
            let first = mutants.len();
            mutants.extend(self.results(node));
            mutants.extend(self.conditions(node));
            mutants.extend(self.texts(node));
            let ways = [
                Self::operator,
                Self::fallback,
                Self::negation,
                Self::call,
                Self::removal,
                Self::error,
                Self::constant,
                Self::named_constant,
            ];
            mutants.extend(ways.iter().filter_map(|mutate| mutate(self, node)));
            let own = (self.spelling.rewrites)(node).into_iter();
            mutants.extend(own.map(|rewrite| self.rewritten(node, rewrite)));
            let is_message = node.ancestors().any(Node::is_raise) && !node.is(Shape::Call);
            for mutant in &mut mutants[first..] {
                let is_looks =
                    mutant.mistake >= Mistake::Constant && self.file.language().is_styling(node);
                if is_message || is_looks || is_logged(node) {
                    mutant.mistake = Mistake::Detail;
                }
            }
        }
        let is_elsewhere = |node| self.part.holes.contains(&node);
        for node in self.part.node.descendants_except(is_elsewhere).filter(|it| it.is_named()) {
            let own = (self.spelling.declarations)(node).into_iter();
            mutants.extend(own.map(|rewrite| self.rewritten(node, rewrite)));
        }
        mutants
    }

    fn nodes(&self) -> Vec<Node<'a>> {
        let is_no_behaviour = |node: Node| {
            self.part.holes.contains(&node)
                || node.is_decoration()
                || ANNOTATIONS.has(node.kind())
                || TYPE_FIELDS.contains(&node.role())
        };
        let nodes = self.part.node.live_descendants(is_no_behaviour).filter(|it| it.is_named());
        let name = self.part.name();
        match self.part.role {
            Role::Value(_) if name.starts_with("__") || is_logger(name) => Vec::new(),
            Role::Function { .. } | Role::Value(_) => nodes.collect(),
            // Set-up at the top level is left alone, but not the handlers that it registers.
            Role::Statement => nodes.filter(|it| function_around(*it).is_some()).collect(),
            _ => Vec::new(),
        }
    }

    /// `change` goes on from "no test notices if".
    fn mutant(&self, mistake: Mistake, node: Node, replacement: String, change: String) -> Mutant {
        let is_token = matches!(mistake, Mistake::Constant | Mistake::Text);
        let shown = node.parent().filter(|it| is_token && !it.is(Shape::Block)).unwrap_or(node);
        let fault = Fault {
            file: self.file.path.to_owned(),
            line: node.line(),
            symbol: self.part.names.join("."),
            original: text::head(&on_one_line(shown.text()), 100),
            change,
        };
        let lines = node.line()..=node.last_line();
        Mutant { fault, mistake, lines, range: node.range(), replacement }
    }

    /// A mutant of `node` in which only `token` differs.
    fn swapped(&self, mistake: Mistake, node: Node, token: Node, other: &str) -> Mutant {
        self.rewritten(node, Rewrite::swapped(mistake, node, token, other))
    }

    fn rewritten(&self, node: Node, Rewrite { mistake, part, code, change }: Rewrite) -> Mutant {
        let mut mutant = self.mutant(mistake, node, code, change);
        (mutant.fault.line, mutant.lines) = (part.line(), part.line()..=part.last_line());
        mutant
    }

    fn results(&self, node: Node<'a>) -> Vec<Mutant> {
        if !self.is_result(node) || node.inner().is_raise() || is_condition(node) {
            return Vec::new();
        }
        let function = function_around(node).unwrap_or(self.part.node);
        let declared = results::declared_type(node, function);
        let declared = declared.map(|it| results::awaited(it, function, &self.spelling));
        let wrong = (self.spelling.wrong_results)(node.text(), declared).into_iter();
        let mutants = wrong.map(|wrong| {
            let mistake = wrong.detail.map_or(Mistake::Result, |_| Mistake::Detail);
            let how = wrong.detail.unwrap_or("is wrong");
            self.mutant(mistake, node, wrong.code, format!("the result {how}"))
        });
        mutants.collect()
    }

    fn is_result(&self, node: Node) -> bool {
        results::is_result(node, &self.spelling)
    }

    /// The condition is still evaluated, so that what it binds or uses stays bound and used.
    fn conditions(&self, node: Node<'a>) -> Vec<Mutant> {
        let binds = node.descendants().any(|it| !it.is_named() && it.text() == "let");
        let fixed = ["true", "false"].into_iter().zip(self.spelling.fixed_truths);
        let mutants = fixed.filter(|_| is_condition(node) && !binds).map(|(truth, spelled)| {
            let code = format!("(({}) {spelled})", node.text());
            self.mutant(Mistake::Condition, node, code, format!("the condition is always {truth}"))
        });
        mutants.collect()
    }

    fn operator(&self, node: Node<'a>) -> Option<Mutant> {
        let is_binary = matches!(node.shape(), Shape::Operator | Shape::Update | Shape::Binding)
            && node.children().count() == 2;
        let token = node.tokens().find(|token| !token.is_named()).filter(|_| is_binary)?;
        let own = on_one_line(token.text());
        let one_way = ONE_WAY.iter().find(|(from, _)| *from == own).map(|(_, to)| *to);
        let other = opposite(OPPOSITES, &own).or(one_way)?;
        let builds_text = own.starts_with(['+', '*', '%']) && holds_text(node);
        (!builds_text).then(|| self.swapped(Mistake::Operator, node, token, other))
    }

    /// Any other mutant of `option || default` spoils the default too, which most tests notice.
    fn fallback(&self, node: Node<'a>) -> Option<Mutant> {
        let (_, default) = node.sides(&["||", "??", "or"]).filter(|_| !is_condition(node))?;
        if default.is_raise() {
            return None;
        }
        let change = format!("what stands before `{}` is ignored", node.operator());
        Some(self.mutant(Mistake::Detail, node, format!("({})", default.text()), change))
    }

    /// A whole condition has mutants of its own.
    fn negation(&self, node: Node<'a>) -> Option<Mutant> {
        let not = Some(node.operator()).filter(|it| matches!(*it, "!" | "not"))?;
        let operand = node.only_child().filter(|_| !is_condition(node) && !self.is_result(node))?;
        let code = format!("({})", operand.text());
        Some(self.mutant(Mistake::Operator, node, code, format!("`{not}` is left out")))
    }

    fn call(&self, node: Node<'a>) -> Option<Mutant> {
        let (callee, name) = (node.callee().filter(|_| !is_statement(node))?, node.last_name());
        if let Some(other) = opposite(self.spelling.opposites, name) {
            let token = callee.descendants().filter(|it| it.is_word()).last()?;
            return Some(self.swapped(Mistake::Call, node, token, other));
        }
        let is_module = |it: &Node| {
            it.is(Shape::Name)
                && (it.is_capitalised() || self.file.imports.iter().any(|to| to.name == it.text()))
        };
        let receiver =
            callee.children().next().filter(|it| callee.is(Shape::Member) && !is_module(it));
        let subject = receiver.or_else(|| node.arguments().first().copied())?;
        let (code, change) = (format!("({})", subject.text()), format!("`{name}` is left out"));
        self.spelling.adjusters.has(name).then(|| self.mutant(Mistake::Call, node, code, change))
    }

    fn removal(&self, node: Node<'a>) -> Option<Mutant> {
        let inner = node.inner();
        let acts = match inner.shape() {
            Shape::Call | Shape::Update | Shape::Raise => true,
            Shape::Binding => inner.target().is_some_and(|target| target.receiver().is_some()),
            _ => false,
        };
        let is_in_block = node.parent().is_some_and(|parent| parent.is(Shape::Block));
        let is_value = self.spelling.has_tail_values && !node.text().ends_with(';');
        let (code, change) = (self.spelling.no_op.into(), "the statement is left out".into());
        (acts && is_in_block && !is_value)
            .then(|| self.mutant(Mistake::Removal, node, code, change))
    }

    fn error(&self, node: Node<'a>) -> Option<Mutant> {
        let is_raised = node.parent()?.is(Shape::Raise);
        let kind = node.callee().filter(|it| is_raised && it.is_capitalised())?;
        let mistake =
            if PLAIN_ERRORS.has(kind.last_name()) { Mistake::Detail } else { Mistake::Error };
        let other = self.spelling.other_error.filter(|it| *it != kind.text())?;
        Some(self.swapped(mistake, node, kind, other))
    }

    fn constant(&self, node: Node<'a>) -> Option<Mutant> {
        let other = match node.shape() {
            _ if self.is_result(node) => return None,
            Shape::Number => successor(node.text())?,
            Shape::Atom => opposite(OPPOSITES, node.text())?.to_owned(),
            _ => return None,
        };
        Some(self.swapped(Mistake::Constant, node, node, &other))
    }

    /// `Colour.RED` becomes another member of `Colour` that the file names.
    fn named_constant(&self, node: Node<'a>) -> Option<Mutant> {
        let owner = node.receiver().filter(|_| is_member_constant(node))?;
        let mentions = node.tree.mentions_of(owner.text()).filter_map(Node::parent);
        let mut others = mentions.filter(|it| is_member_constant(*it) && it.text() != node.text());
        let is_pattern = node.ancestors().chain([node]).any(|it| it.role() == "pattern");
        let other = others.next().filter(|_| !is_pattern)?;
        Some(self.swapped(Mistake::Constant, node, node, other.text()))
    }

    /// A longer text gets past a search for the right one, so a quite different text is tried too.
    fn texts(&self, node: Node<'a>) -> Vec<Mutant> {
        let (own, mut mutants) = (node.text(), Vec::new());
        let is_whole = node.parent().is_some_and(|it| !it.is(Shape::Text) && !it.is(Shape::Call));
        let is_character = self.spelling.has_characters && own.ends_with('\'');
        if !node.is(Shape::Text) || !is_whole || is_character || node.is_key() {
            return mutants;
        }
        let ends_simply = !["\"\"\"", "'''", "#"].iter().any(|end| own.ends_with(end));
        if node.string().is_some()
            && ends_simply
            && !self.is_result(node)
            && let Some((start, quote)) = own.split_at_checked(own.len().saturating_sub(1))
        {
            mutants.push(self.swapped(Mistake::Text, node, node, &format!("{start}X{quote}")));
        }
        // Within another text, these quotes could end that one.
        let is_nested = node.ancestors().any(|it| it.is(Shape::Text));
        if !is_nested && node.string().is_none_or(|content| !content.contains('{')) {
            mutants.push(self.swapped(Mistake::Detail, node, node, "\"X\""));
        }
        mutants
    }
}

fn opposite(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    let mut both_ways = pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    both_ways.find(|(from, _)| *from == word).map(|(_, to)| to)
}

fn is_condition(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    if parent.is(Shape::Branch) {
        // The condition of `a if b else c`, or of a comprehension, fills no field.
        let mut after_keyword = parent.tokens().skip_while(|token| token.text() != "if").skip(1);
        return parent.field("condition").or_else(|| after_keyword.next()) == Some(node);
    }
    let mut above =
        parent.ancestors().skip_while(|it| matches!(it.shape(), Shape::Pair | Shape::Arguments));
    results::is_body(node)
        && !node.is(Shape::Block)
        && above.next().is_some_and(|call| call.is(Shape::Call) && FILTERS.has(call.last_name()))
}

fn is_statement(node: Node) -> bool {
    node.parent().is_some_and(|it| it.is(Shape::Statement))
}

/// `Type.MEMBER`, where it is a value and no part of a longer path or a call.
fn is_member_constant(node: Node) -> bool {
    let is_applied = node.parent().is_some_and(|it| it.receiver() == Some(node));
    node.is(Shape::Member)
        && node.is_capitalised()
        && node.receiver().is_some_and(|it| it.is(Shape::Name) && it.is_capitalised())
        && !is_applied
        && !node.kind().contains("type")
}

fn function_around(node: Node) -> Option<Node> {
    node.ancestors().find(|it| it.is(Shape::Function))
}

fn holds_text(node: Node) -> bool {
    node.children().any(|it| it.is(Shape::Text) || it.is(Shape::Operator) && holds_text(it))
}

fn is_logger(name: &str) -> bool {
    LOGGERS.has(&name.trim_start_matches('_').to_lowercase())
}

/// Whether it is a statement that logs, or part of one. `log(x)` in a sum is a logarithm.
fn is_logged(node: Node) -> bool {
    let logs =
        |it: Node| it.inner().is(Shape::Call) && it.inner().chain().into_iter().any(is_logger);
    node.ancestors().chain([node]).any(|it| it.is(Shape::Statement) && logs(it))
}
