//! An edit to an old test is judged by what the tests still catch.

use std::collections::BTreeSet;

use super::edit::{excerpt, is_among};
use super::old_tests::Amendment;
use super::words::has_word;
use super::{ByFile, Case, Edit};
use crate::domain::{Code, Fault, Finding, TestResult};
use crate::referee::trial::NotRun;
use crate::syntax::{ByName, Flaw, Item, ItemKind, Literal, SyntaxHash, TestCase};

/// In each question, this stands between the edit and the reason to doubt it.
pub(super) const AND_NO: &str = ", and no ";
/// Where time runs out, so many mutants of the nearest code have to have been noticed.
const LARGE_SAMPLE: usize = 200;
/// The same for a test that keeps its assertions. Whatever disarms those lets most mutants through.
const SMALL_SAMPLE: usize = 10;

/// An edit, with the old tests that it acts on and that pass in their old form.
pub struct Edited<'a> {
    pub amendment: &'a Amendment,
    pub tests: Vec<TestResult>,
}

/// A mutant that an old form notices.
pub struct Catch<'a> {
    pub fault: &'a Fault,
    /// The families of the old forms that were seen to fail.
    pub by: &'a BTreeSet<String>,
    pub now: Now,
}

/// Who notices it after the edit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Now {
    /// The edited tests, or new ones.
    Successors,
    OtherTests,
    Nobody,
    Unknown,
}

pub struct Evidence<'a> {
    pub edits: &'a [Edit],
    /// The most telling first.
    pub catches: &'a [Catch<'a>],
    /// The functions that the old forms run, and for some of whose mutants there was no time.
    pub untried: &'a BTreeSet<&'a str>,
}

pub enum Verdict {
    /// With a note, if the test itself catches less and leaves that to others.
    Tidied(Option<Finding>),
    InQuestion(Finding),
}

impl Edited<'_> {
    pub fn judge(&self, evidence: &Evidence) -> Verdict {
        let is_own = |catch: &&Catch| self.tests.iter().any(|it| catch.by.contains(&it.family));
        // A hang or a crash names no test, so it may be anyone's.
        let caught = || evidence.catches.iter().filter(|it| is_own(it) || it.by.is_empty());
        let first = |now: Now| caught().find(|catch| catch.now == now).map(|catch| catch.fault);
        let (what, old) = (&self.amendment.finding.message, self.amendment.old.as_ref());
        if let Some(fault) = first(Now::Nobody) {
            let message = format!("{what}{AND_NO}test notices any more if {}", placed(fault));
            return Verdict::InQuestion(self.finding(Code::OldTestWeakened, message));
        }
        if !evidence.catches.iter().any(|catch| is_own(&catch)) {
            if old.is_some_and(|old| checked_nothing(old, evidence.edits)) {
                return Verdict::Tidied(None);
            }
            let why = "its old form notices none of those that could be made";
            return self.not_judged(&NotRun::new(why, ""));
        }
        let keeps_its_checks = old.is_some_and(|old| keeps_its_checks(old, evidence.edits));
        let calls_untried =
            old.is_some_and(|old| old.test.calls.iter().any(|it| evidence.untried.contains(&**it)));
        let is_sharpened = old.is_some_and(|old| is_sharpened(old, evidence.edits));
        let sample = if keeps_its_checks || is_sharpened { SMALL_SAMPLE } else { LARGE_SAMPLE };
        let is_sampled_well =
            evidence.catches.len() >= sample && (keeps_its_checks || !calls_untried);
        if first(Now::Unknown).is_some() || !evidence.untried.is_empty() && !is_sampled_well {
            return self.not_judged(&NotRun::past_the_limits());
        }
        // Mutants are only a sample of all mistakes, so they excuse no test that simply went.
        let left_to_others = first(Now::OtherTests);
        if let Some(old) = old.filter(|_| !keeps_its_checks) {
            let is_emptied = namesakes(old, evidence.edits).iter().any(|it| it.flaw.is_some());
            let is_gone = namesakes(old, evidence.edits).is_empty() && left_to_others.is_some();
            if is_gone || is_emptied && old.test.flaw.is_none() {
                let message = format!("{what}{AND_NO}test has taken over its assertions");
                return Verdict::InQuestion(self.finding(Code::OldTestWeakened, message));
            }
        }
        Verdict::Tidied(left_to_others.filter(|_| !keeps_its_checks).map(|fault| {
            let message = format!("{what}, and leaves it to others to notice if {}", placed(fault));
            Finding { diff: None, ..self.finding(Code::TestWeaker, message) }
        }))
    }

    /// A test that only moved has not been edited, so it takes a mutant to put it in question.
    pub fn not_judged(&self, NotRun { why, hint }: &NotRun) -> Verdict {
        if self.amendment.is_move {
            return Verdict::Tidied(None);
        }
        let what = &self.amendment.finding.message;
        let message = format!("{what}{AND_NO}mutant shows that it catches as much: {why}");
        let finding = self.finding(Code::OldTestChanged, message);
        let hint = [&finding.hint, hint].map(String::as_str).join("; or ");
        Verdict::InQuestion(finding.hint(hint.trim_end_matches("; or ")))
    }

    fn finding(&self, code: Code, message: String) -> Finding {
        let Finding { path, line, test, .. } = self.amendment.finding.clone();
        let diff = Some(self.amendment.short_diff()).filter(|diff| !diff.is_empty());
        Finding { path, line, test, diff, ..Finding::new(code, message) }
    }
}

/// Whether an amendment could leave its tests catching less. A move with all its support cannot.
pub fn is_possible(amendment: &Amendment, edits: &[Edit]) -> bool {
    let took_its_support = |old: &Case| {
        let from = edits.iter().find(|edit| edit.path() == old.file);
        let had = from.map(|it| used_by(&old.test, it.support(&it.before), it.change.old_text()));
        edits.iter().any(|to| {
            let mut arrived = to.after.tests.iter().filter(|new| new.continues(&old.test));
            arrived
                .any(|new| Some(used_by(new, to.support(&to.after), to.change.new_text())) == had)
        })
    };
    let is_mere_move = amendment.is_move && amendment.old.as_ref().is_some_and(took_its_support);
    !is_mere_move && !amendment.is_of_settings(edits)
}

/// The items of its own file that act on a test: unasked, by name, or through one another.
fn used_by(test: &TestCase, mut support: Vec<&Item>, text: &str) -> BTreeSet<SyntaxHash> {
    support.retain(|item| item.kind != ItemKind::Declaration);
    let (mut used, mut code) = (BTreeSet::new(), excerpt(text, &test.lines));
    loop {
        let acts = |item: &mut &Item| name_of(item).is_none_or(|name| has_word(&code, name));
        let found: Vec<_> = support.extract_if(.., acts).collect();
        if found.is_empty() {
            return used;
        }
        used.extend(found.iter().map(|item| item.hash));
        let bodies = found.iter().filter(|item| item.kind != ItemKind::Import);
        code = bodies.map(|item| excerpt(text, &item.lines)).collect();
    }
}

/// `None` for an item that acts without being named.
fn name_of(item: &Item) -> Option<&str> {
    let is_automatic = matches!(&item.kind, ItemKind::Function(function) if function.automatic);
    item.names.last().map(String::as_str).filter(|it| !is_automatic && !matches!(*it, "" | "*"))
}

fn placed(fault: &Fault) -> String {
    format!("{} ({}:{})", fault.in_words(), fault.file, fault.line)
}

/// The tests that go by an old one's name.
pub fn namesakes<'e>(old: &Case, edits: &'e [Edit]) -> Vec<&'e TestCase> {
    let in_file = edits.iter().filter(|edit| edit.path() == old.file);
    in_file.flat_map(|edit| ByName::of(&edit.after).namesakes(&old.test).to_vec()).collect()
}

/// Whether `old` only compared constants, and its successor does more. It had no meaning to lose.
pub fn checked_nothing(old: &Case, edits: &[Edit]) -> bool {
    old.test.flaw == Some(Flaw::ConstantAssertion)
        && namesakes(old, edits).iter().any(|new| new.flaw.is_none())
}

/// Whether one test still makes all the assertions of `old`, about all of its values.
pub fn keeps_its_checks(old: &Case, edits: &[Edit]) -> bool {
    let old = &old.test;
    let has_all = |new: &TestCase| {
        new.flaw.is_none()
            && old.checks.iter().all(|check| new.checks.contains(check))
            && old.inputs.is_subset(&new.inputs)
    };
    !old.checks.is_empty() && edits.iter().flat_map(|edit| &edit.after.tests).any(has_all)
}

/// Whether the test still has all the values of `old`, and some more or a longer text. It may only
/// demand more, which the run of its old form on the new code will show.
pub fn keeps_its_values(old: &Case, edits: &[Edit]) -> bool {
    let values = |test: &TestCase| &test.inputs | &test.expectations;
    let grows_into = |old: &Literal, new: &Literal| match (old, new) {
        (Literal::Text(old), Literal::Text(new)) if old.contains(' ') => new.contains(old),
        _ => old == new,
    };
    let had = values(&old.test);
    namesakes(old, edits)
        .into_iter()
        .map(values)
        .any(|has| has != had && had.iter().all(|old| has.iter().any(|new| grows_into(old, new))))
}

/// Whether only its values grew, and it calls and asserts just as it did.
fn is_sharpened(old: &Case, edits: &[Edit]) -> bool {
    let exactness = |test: &TestCase| Vec::from_iter(test.checks.iter().map(|check| check.1));
    let is_alike =
        |new: &&TestCase| new.calls == old.test.calls && exactness(new) == exactness(&old.test);
    keeps_its_values(old, edits) && namesakes(old, edits).iter().all(is_alike)
}

/// The names by which tests use what changed in a file of support. Empty if it acts unasked.
pub fn changed_names(edit: &Edit) -> BTreeSet<&str> {
    let all = |outline| [edit.support(outline), edit.code(outline)].concat();
    let (old, new) = (all(&edit.before), all(&edit.after));
    let differing = old.iter().filter(|it| !is_among(it, &new));
    let differing = differing.chain(new.iter().filter(|it| !is_among(it, &old)));
    let Some(changed) = differing.map(|it| name_of(it)).collect::<Option<BTreeSet<_>>>() else {
        return BTreeSet::new();
    };
    let uses_one = |item: &Item| {
        let text = excerpt(edit.change.old_text(), &item.lines);
        changed.iter().any(|name| has_word(&text, name))
    };
    let users = old.into_iter().filter(|item| uses_one(item));
    users.filter_map(|item| item.names.last()).map(String::as_str).collect()
}

/// The passing results in `run` of those `cases` of one file that use `name`.
pub fn users<'r>(
    name: &str,
    (text, cases): (&str, &[Case]),
    run: &ByFile<'r>,
) -> Vec<&'r TestResult> {
    let uses = |case: &&Case| {
        case.test.needs.contains(name) || has_word(&excerpt(text, &case.test.lines), name)
    };
    cases.iter().filter(uses).flat_map(|case| run.results(case)).filter(|it| it.passed()).collect()
}
