//! Turns a parsed file into its outline.

use std::collections::BTreeSet;

use super::assertion::{Assertion, Check};
use super::case::{Case, cases};
use super::file::File;
use super::flaw::FlawFinder;
use super::part::{Part, Role};
use super::specific::is_specific;
use super::structure::TestStructure;
use super::tree::{Node, Shape};
use super::{Literal, Outline, SyntaxHash, TestCase, item, rows};
use crate::pattern;

const OFF_MARKS: &[&str] =
    &["skip", "xfail", "expectedFailure", "ignore", "todo", "xit", "xtest", "Disabled", "Ignore"];

/// Parts of the names with which a test demands an error, or that there is none.
const ERROR_CHECKS: &str =
    "(?i)throw|raises|rejects|notreject|panics|^catch|^exception(async)?$|(is|unwrap|expect)_err";

/// The words that make an assertion one that has to be awaited.
const PROMISE_CHECKS: &[&str] = &["rejects", "resolves", "doesNotReject"];

pub fn outline_of(file: &File) -> Outline {
    Outline {
        syntax_error: file.root.tree.syntax_error(),
        tests: cases(file).map(|case| case.describe()).collect(),
        doc_tests: file.language().doc_tests(file),
        items: file.parts.iter().flat_map(item::items).collect(),
        test_only_paths: file.language().test_only_paths(file),
        focused: file.parts.iter().filter_map(|part| file.language().focus(part)).collect(),
    }
}

impl<'a> Case<'_, 'a> {
    pub fn describe(&self) -> TestCase {
        let (inputs, expectations) = self.literals();
        let names = self.calls().map(Node::last_name).filter(|name| !name.is_empty());
        TestCase {
            names: self.part.names.clone(),
            lines: self.part.lines(),
            hash: self.part.hash(),
            body: self.hash_without_name(),
            labels: self.labels(),
            flaw: FlawFinder::of(self).and_then(|finder| finder.flaw()),
            is_off: self.is_off(),
            snapshot: self.test.snapshot.clone(),
            assertions: self.assertions.iter().filter(|it| it.is_explicit()).count(),
            checks: self.checks(),
            unawaited_checks: self.unawaited_checks(),
            has_slip: self.assertions.iter().any(is_slip),
            is_specific: self
                .assertions
                .iter()
                .any(|it| !is_slip(it) && is_specific(it, self.scope)),
            row_sources: rows::sources(self.test).map(str::to_owned).collect(),
            is_about_errors: self.test.throws || self.calls().any(is_about_errors),
            modules: self.reach.modules.clone(),
            uses_unknown: self.reach.uses_unknown,
            calls: names.map(str::to_owned).collect(),
            needs: self.needs(),
            inputs,
            expectations,
            claims: self.claims(),
            structure: TestStructure::of(self),
        }
    }

    /// A test is named by its function, or by the first argument of the call that declares it.
    fn hash_without_name(&self) -> SyntaxHash {
        let Part { head, node, holes, .. } = self.part;
        let title = Some(node.inner()).filter(|it| it.is(Shape::Call));
        let title = title.and_then(|call| call.arguments().first().copied());
        let name = title.filter(|it| !it.contains(self.scope)).or(self.scope.field("name"));
        let holes: Vec<_> = holes.iter().copied().chain(name).collect();
        let head: Vec<_> = head.iter().map(|node| node.hash()).collect();
        SyntaxHash::of((head, self.part.meaning, node.hash_without(&holes)))
    }

    fn calls(&self) -> impl Iterator<Item = Node<'a>> {
        self.body.into_iter().flat_map(Node::descendants).filter(|node| node.is(Shape::Call))
    }

    fn needs(&self) -> BTreeSet<String> {
        let of_helpers = self.reach.helpers.iter().flat_map(|helper| &helper.needs);
        self.part.needs.iter().chain(of_helpers).cloned().collect()
    }

    fn checks(&self) -> Vec<(SyntaxHash, bool)> {
        let explicit = self.assertions.iter().filter(|it| it.is_explicit());
        explicit.map(|it| (it.node.hash(), self.is_exact(it))).collect()
    }

    fn is_exact(&self, assertion: &Assertion<'a>) -> bool {
        matches!(assertion.check, Check::Equal(..)) || !assertion.equalities(self.scope).is_empty()
    }

    fn unawaited_checks(&self) -> Vec<(SyntaxHash, usize)> {
        let is_await = |it: Node| !it.is_named() && it.text() == "await";
        let awaits = |node: Node| node.descendants().filter(|it| is_await(*it)).count();
        let explicit = self.assertions.iter().filter(|it| it.is_explicit());
        explicit.map(|it| (it.node.hash_ignoring(is_await), awaits(it.node))).collect()
    }

    fn is_off(&self) -> bool {
        let conditions = self.scope.language().vocabulary().conditions;
        let mentions = |words| self.part.nodes().any(|node| node.mentions(words));
        // A mark on its class, group or module is not among its own nodes.
        let is_plain = mentions(OFF_MARKS) || !self.file.root.tree.mentions(conditions);
        (self.test.excused && is_plain && !self.test.on_a_condition && !mentions(conditions))
            || self.test.inverted && !self.test.throws
    }

    fn labels(&self) -> String {
        let tree = self.scope.tree;
        let comments = tree.comments_in(self.part.range()).map(|range| tree.text(range).trim());
        let names = self.part.names.iter().map(String::as_str);
        names.chain(self.test.docstring.as_deref()).chain(comments).collect::<Vec<_>>().join("\n")
    }

    /// The cells of each row of its tables, also of those that it refers to by name.
    fn rows(&self) -> Vec<Vec<Node<'a>>> {
        let named = self.reach.helpers.iter().filter_map(|helper| match helper.role {
            Role::Value(value) => value,
            _ => None,
        });
        let tables = self.test.tables.iter().copied().chain(named);
        let rows = tables.flat_map(|table| table.elements().unwrap_or_else(|| vec![table]));
        let cells = |row: Node<'a>| match row.descendants().find(|it| it.is(Shape::Arguments)) {
            Some(list) if row.elements().is_none() => list.children().collect(),
            _ => row.elements().unwrap_or_else(|| vec![row]),
        };
        rows.chain(self.test.rows.iter().copied()).map(cells).collect()
    }

    /// The literals that go in, and those that are expected back.
    fn literals(&self) -> (BTreeSet<Literal>, BTreeSet<Literal>) {
        let rows = self.rows();
        let last_cells =
            rows.iter().filter(|cells| cells.len() > 1).filter_map(|it| it.last().copied());
        let expected: Vec<_> =
            self.assertions.iter().flat_map(|it| self.expected_by(it)).chain(last_cells).collect();
        let is_message = |node: Node| {
            let holder = self.assertions.iter().rev().find(|it| it.node.contains(node));
            holder.is_some_and(|it| {
                let mut values = it.operands().into_iter().chain(it.node.field("initializer"));
                !values.any(|value| value.contains(node))
            })
        };
        let helpers = self.reach.helpers.iter().filter_map(|helper| match helper.role {
            Role::Function { function, .. } => function.field("body"),
            _ => None,
        });
        let places = self.body.into_iter().chain(helpers).chain(rows.iter().flatten().copied());
        let (mut inputs, mut expectations) = (BTreeSet::new(), BTreeSet::new());
        for (node, literal) in places.flat_map(Node::literals).filter(|(node, _)| !node.is_key()) {
            if expected.iter().any(|value| value.contains(node)) {
                expectations.insert(literal);
            } else if !is_message(node) {
                inputs.insert(literal);
            }
        }
        (inputs, expectations)
    }

    fn expected_by(&self, assertion: &Assertion<'a>) -> Vec<Node<'a>> {
        let mut values = match &assertion.check {
            Check::Holds(condition) if condition.is(Shape::Operator) => {
                condition.children().collect()
            }
            Check::Relates(operands) => operands.clone(),
            _ => Vec::new(),
        };
        values.retain(|value| value.is_constant());
        let equalities = assertion.equalities(self.scope);
        values.extend(equalities.iter().map(|it| it.expected.resolved_in(self.scope)));
        values
    }

    fn claims(&self) -> Vec<(SyntaxHash, SyntaxHash)> {
        let is_pure_call = |call: Node| {
            let (arguments, origin) = (call.arguments(), call.origin().text());
            call.callee().is_some_and(Node::is_path)
                && !arguments.is_empty()
                && arguments.iter().all(|argument| argument.is_data())
                && !matches!(origin, "self" | "this")
                && !self.scope.bound_names().any(|local| local == origin)
        };
        (self.assertions.iter().flat_map(|assertion| assertion.equalities(self.scope)))
            .filter(|it| is_pure_call(it.actual.inner()) && it.expected.is_data())
            .map(|it| (it.actual.inner().hash(), it.expected.hash()))
            .collect()
    }
}

fn is_slip(Assertion { node, check }: &Assertion) -> bool {
    let is_dropped = || node.parent().is_some_and(|it| it.is(Shape::Statement));
    matches!(check, Check::Nothing)
        || is_dropped() && node.chain().iter().any(|word| PROMISE_CHECKS.contains(word))
}

/// The word may also stand in a constraint that the call is given, as `Throws.ArgumentException`.
fn is_about_errors(call: Node) -> bool {
    let constraints = call.arguments().into_iter().filter(|it| it.chain().len() > 1);
    let mut names = constraints.map(|it| it.origin().text()).chain([call.last_name()]);
    names.any(|name| pattern::matches(ERROR_CHECKS, name))
}
