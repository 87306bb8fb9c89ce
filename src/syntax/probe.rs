//! Rewrites tests so that they must fail, and say so if an assertion has stopped binding.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::assertion::{Assertion, Check, Equality};
use super::case::{Case, assertions_in, cases};
use super::edit::Edit;
use super::equality::is_equality;
use super::file::File;
use super::part::Role;
use super::tree::{Node, Shape};
use super::{TestCase, edit};

/// Values that are meant to equal many others.
const MATCHERS: &[&str] = &["approx", "ANY", "anything", "expect"];

/// A test file rewritten so that each probed test must fail.
#[derive(Clone, Debug)]
pub struct Probe {
    pub text: String,
    /// The [`TestCase::names`] of the tests that now must fail.
    pub probed: BTreeSet<Vec<String>>,
    /// The lines of each comparison that is tried with wrong values.
    pub compared: Vec<Lines>,
    /// The first lines of the comparisons for which no wrong value is known.
    pub without_wrong_values: BTreeSet<u32>,
    /// The lines of each rewritten test, and whether it ends in a bare failure.
    tests: Vec<(Lines, bool)>,
    /// The comparisons that the fallbacks left as they are.
    spared: Vec<Lines>,
}

type Lines = RangeInclusive<u32>;

/// What the probe of one file does without, because it could not be run. Each by its first line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fallbacks {
    /// These get no wrong values, each for its reason.
    pub comparisons: BTreeMap<u32, String>,
    /// These tests end in a bare failure, and not by an assertion like their own.
    pub bare_endings: BTreeSet<u32>,
    /// These are left as they are, each for its reason.
    pub tests: BTreeMap<u32, String>,
}

impl Probe {
    /// Gives up as little as could have caused an error at `line`.
    pub fn fall_back(&self, line: Option<u32>, why: &str, fallbacks: &mut Fallbacks) {
        let is_here = |lines: &Lines| line.is_some_and(|line| lines.contains(&line));
        let entry = |lines: &Lines| (*lines.start(), why.to_owned());
        let test = self.tests.iter().find(|(lines, _)| is_here(lines));
        let is_near = |it: &Lines| test.is_none_or(|(lines, _)| lines.contains(it.start()));
        if self.compared.iter().any(is_here) {
            fallbacks.comparisons.extend(self.compared.iter().filter(|it| is_here(it)).map(entry));
        } else if let Some((lines, false)) = test {
            fallbacks.bare_endings.insert(*lines.start());
            // A comparison that shares the ending's line may have been blamed for it.
            for blamed in self.spared.iter().filter(|it| is_here(it)) {
                fallbacks.comparisons.remove(blamed.start());
            }
        } else if self.compared.iter().any(is_near) {
            fallbacks.comparisons.extend(self.compared.iter().filter(|it| is_near(it)).map(entry));
        } else {
            let tests = self.tests.iter().map(|(lines, _)| lines);
            fallbacks.tests.extend(tests.filter(|it| is_near(it)).map(entry));
        }
    }
}

pub fn rewrite(
    file: &File,
    wanted: &dyn Fn(&TestCase) -> bool,
    marker: &str,
    fallbacks: &Fallbacks,
) -> Probe {
    let language = file.language();
    let (mut edits, mut tests, mut probed) = (Vec::new(), Vec::new(), BTreeSet::new());
    let (mut unprobed, mut equalities, mut exact) = (BTreeSet::new(), Vec::new(), Vec::new());
    for case in cases(file) {
        let lines = case.part.lines();
        let can_fail = case.body.is_some() && !case.test.inverted && !case.test.excused;
        if can_fail && !fallbacks.tests.contains_key(lines.start()) && wanted(&case.describe()) {
            let is_bare = fallbacks.bare_endings.contains(lines.start());
            let assertions = if is_bare { &[][..] } else { &case.assertions };
            edits.extend(language.probe_ending(case.scope, assertions));
            equalities.extend(equalities_of(&case));
            exact.extend(case.assertions.iter().filter_map(comparison).map(Node::line));
            tests.push((lines, is_bare));
            probed.insert(case.part.names.clone());
        } else {
            unprobed.insert(case.part.names.clone());
        }
    }
    equalities.sort_by_key(|equality| (equality.node.range().start, equality.node.range().end));
    equalities.dedup_by_key(|equality| equality.node);
    equalities.retain(|it| {
        !is_lenient(it, file) && !edits.iter().any(|edit: &Edit| edit.removes(it.node))
    });
    let (mut compared, mut spared) = (Vec::new(), Vec::new());
    let mut without_wrong_values = BTreeSet::from_iter(exact);
    for equality in &equalities {
        let lines = equality.node.line()..=equality.node.last_line();
        let own = language.probe_equality(equality, marker);
        if own.is_empty() {
            continue;
        }
        without_wrong_values.remove(lines.start());
        if fallbacks.comparisons.contains_key(lines.start()) {
            spared.push(lines);
        } else {
            edits.extend(own);
            compared.push(lines);
        }
    }
    let marker = if compared.is_empty() { "" } else { marker };
    let support = (!edits.is_empty()).then(|| language.probe_support(file.root, marker));
    Probe {
        text: edit::apply(file.root.tree.source(), edits) + &support.unwrap_or_default(),
        // A name that a probed test shares with another promises nothing.
        probed: &probed - &unprobed,
        compared,
        without_wrong_values,
        tests,
        spared,
    }
}

fn comparison<'a>(assertion: &Assertion<'a>) -> Option<Node<'a>> {
    let compares = |it: &Node| it.operator() == "==" || is_equality(it.last_name());
    match assertion.check {
        Check::Equal(..) => Some(assertion.node),
        Check::Holds(condition) => Some(condition).filter(compares),
        _ => None,
    }
}

/// Those of its helpers too: an equality that binds behaves as before, so no other test notices.
fn equalities_of<'a>(case: &Case<'_, 'a>) -> Vec<Equality<'a>> {
    let helpers = case.reach.helpers.iter().filter_map(|helper| match helper.role {
        Role::Function { function, .. } => Some((function, assertions_in(function, case.file))),
        _ => None,
    });
    let mut equalities = Vec::new();
    for (scope, assertions) in helpers.chain([(case.scope, case.assertions.clone())]) {
        equalities.extend(assertions.iter().flat_map(|assertion| assertion.equalities(scope)));
    }
    equalities
}

/// Whether the test itself may have put a matcher on the side that looks like the actual one.
fn is_lenient(equality: &Equality, file: &File) -> bool {
    let actual = equality.actual.resolved_in(equality.scope);
    let origin = actual.origin().text();
    let is_test_library =
        file.import(origin).is_some_and(|it| file.vocabulary().test_modules.has_module(&it.module));
    let is_test_type = origin.starts_with(char::is_uppercase) && file.is_from_support(origin);
    let defines_equality = |name: Node| {
        file.definitions(name.text())
            .any(|part| part.node.mentions(MATCHERS) || part.node.mentions(&["__eq__"]))
    };
    actual.mentions(MATCHERS)
        || is_test_library
        || is_test_type
        || actual.names().any(defines_equality)
}

/// The assertions to end a test with, best first. Equalities come last: they have their own probe.
pub fn ending_candidates<'s, 'a>(
    assertions: &'s [Assertion<'a>],
) -> impl Iterator<Item = Node<'a>> + 's {
    let is_exact = |assertion: &&Assertion| matches!(assertion.check, Check::Equal(..));
    let others = assertions.iter().filter(move |it| it.is_explicit() && !is_exact(it));
    others.chain(assertions.iter().filter(is_exact)).map(|assertion| assertion.node)
}

pub fn returns_of(function: Node) -> impl Iterator<Item = Node> {
    function.own_descendants().filter(|node| node.is(Shape::Return))
}

/// `marker` as two string literals, since runners quote source lines in their reports.
pub fn quoted_halves(marker: &str) -> [String; 2] {
    let (first, second) = marker.split_at(marker.floor_char_boundary(marker.len() / 2));
    [format!("{first:?}"), format!("{second:?}")]
}
