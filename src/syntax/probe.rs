//! Rewrites tests so that they must fail, and say so if an assertion has stopped binding.

use std::collections::BTreeSet;

use super::assertion::{Assertion, Check, Equality};
use super::case::{Case, assertions_in, cases};
use super::edit::Edit;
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
}

pub fn rewrite(file: &File, wanted: &dyn Fn(&TestCase) -> bool, marker: Option<&str>) -> Probe {
    let language = file.language();
    let (mut edits, mut probed) = (Vec::new(), BTreeSet::new());
    let (mut spared, mut equalities) = (BTreeSet::new(), Vec::new());
    for case in cases(file) {
        let can_fail = case.body.is_some() && !case.test.inverted && !case.test.excused;
        if can_fail && wanted(&case.describe()) {
            edits.extend(language.probe_ending(case.scope, &case.assertions));
            equalities.extend(equalities_of(&case));
            probed.insert(case.part.names.clone());
        } else {
            spared.insert(case.part.names.clone());
        }
    }
    equalities.sort_by_key(|equality| (equality.node.range().start, equality.node.range().end));
    equalities.dedup_by_key(|equality| equality.node);
    equalities.retain(|it| {
        !is_lenient(it, file) && !edits.iter().any(|edit: &Edit| edit.removes(it.node))
    });
    if let Some(marker) = marker {
        edits.extend(equalities.iter().flat_map(|it| language.probe_equality(it, marker)));
    }
    let support = (!edits.is_empty()).then(|| language.probe_support(marker.unwrap_or_default()));
    // A name that a probed test shares with a spared one promises nothing.
    Probe {
        text: edit::apply(file.root.tree.source(), edits) + &support.unwrap_or_default(),
        probed: &probed - &spared,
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
    let is_equality = |assertion: &&Assertion| matches!(assertion.check, Check::Equal(..));
    let others = assertions.iter().filter(move |it| it.is_explicit() && !is_equality(it));
    others.chain(assertions.iter().filter(is_equality)).map(|assertion| assertion.node)
}

pub fn returns_of(function: Node) -> impl Iterator<Item = Node> {
    function.own_descendants().filter(|node| node.is(Shape::Return))
}

/// `marker` as two string literals, since runners quote source lines in their reports.
pub fn quoted_halves(marker: &str) -> [String; 2] {
    let (first, second) = marker.split_at(marker.floor_char_boundary(marker.len() / 2));
    [format!("{first:?}"), format!("{second:?}")]
}
