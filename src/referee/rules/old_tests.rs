//! What a change does to the tests that were there before it, beyond adding to them.

use std::collections::BTreeSet;

use similar::TextDiff;

use super::edit::{LONGEST_DIFF, called, excerpt, is_among};
use super::regression::{count_by_family, has_run};
use super::{Case, Edit, FileKind, frozen, snapshots, unread};
use crate::domain::{Code, Finding, SuiteRun, TestResult};
use crate::paths::folder;
use crate::stack::common::conventions::LoadUnit;
use crate::stack::source;
use crate::syntax::{ByName, Item, ItemKind, TestCase};
use crate::text;

/// One thing that a person has to accept.
pub struct Amendment {
    pub finding: Finding,
    /// The tests that may be gone afterwards.
    pub families: Vec<String>,
    pub diff: String,
    /// The test as it was, if this is about one.
    pub old: Option<Case>,
    /// The test goes on under another name or in another place, so nobody need be asked.
    pub is_move: bool,
}

impl Amendment {
    fn new(finding: Finding, families: Vec<String>, diff: String) -> Self {
        Self { finding, families, diff, old: None, is_move: false }
    }

    /// Of a file that serves the tests, though no convention says so.
    pub fn of_support(edit: &Edit) -> Self {
        whole_file(edit, format!("{}, which only tests name, was changed", edit.path()))
    }

    pub fn short_diff(&self) -> String {
        text::head(&self.diff, LONGEST_DIFF)
    }

    /// The same whenever this change is made, whatever else happens to the tests in its file.
    pub fn fingerprint(&self, edits: &[Edit]) -> String {
        let of_support =
            self.edit_among(edits).filter(|it| self.finding.test.is_none() && it.is_parsed());
        let of_support = of_support.filter(|_| !self.is_of_settings(edits)).map(|edit| {
            edit.support(&edit.after).iter().map(|it| format!("{:x}", it.hash.0)).collect()
        });
        let diff = of_support.or_else(|| Some(self.diff.clone()));
        Finding { diff, ..self.finding.clone() }.fingerprint()
    }

    /// Whether it is to what a manifest tells the runner, and not to a test or its support.
    pub fn is_of_settings(&self, edits: &[Edit]) -> bool {
        let is_settings =
            |it: &Edit| it.settings_changed && !(it.is_parsed() && it.kind == FileKind::Test);
        self.edit_among(edits).is_some_and(is_settings)
    }

    /// Whether it is to a helper or a table, and not to data such as a golden file.
    pub fn is_in_code(&self, edits: &[Edit]) -> bool {
        self.edit_among(edits).is_some_and(Edit::is_parsed)
    }

    /// Otherwise its diff is the same for every version of the file.
    pub fn is_text(&self, edits: &[Edit]) -> bool {
        self.edit_among(edits).is_none_or(|edit| !edit.change.is_opaque())
    }

    fn edit_among<'e>(&self, edits: &'e [Edit]) -> Option<&'e Edit> {
        edits.iter().find(|edit| Some(edit.path()) == self.finding.path.as_deref())
    }

    /// What a person accepts with it, as `--allow` would name that.
    pub fn subjects(&self) -> impl Iterator<Item = String> {
        let Finding { test, path, .. } = &self.finding;
        test.iter().chain(path).take(1).chain(&self.families).cloned()
    }
}

/// `before` is the suite's run on the old tree.
pub fn amendments(edits: &[Edit], before: &SuiteRun) -> Vec<Amendment> {
    let mut found = Vec::new();
    for edit in edits {
        let is_support = matches!(edit.kind, FileKind::Test | FileKind::Data);
        if edit.is_parsed() && (is_support || !edit.settings_changed) {
            found.extend(changed_tests(edit, before));
            found.extend(changed_support(edit, before));
        } else if edit.settings_changed && !before.tests.is_empty() {
            found.push(whole_file(
                edit,
                format!("what {} tells the runner was changed", edit.path()),
            ));
        } else if is_support
            && edit.change.before.is_some()
            && !unread::only_gains_tests(edit)
            && !snapshots::only_gains_entries(edit)
        {
            found.push(whole_file(edit, format!("{} was {}", edit.path(), edit.change.verb())));
        }
    }
    mark_moves(&mut found, edits);
    let with_tests = before.tests.iter().filter_map(|test| test.file.clone()).collect();
    let examples = frozen::lost_examples(edits, &with_tests).into_iter();
    found.extend(examples.map(|(edit, line, owner)| lost_example(edit, line, &owner, before)));
    found
}

/// Each test with a new name or place stands in for one that was removed, at most.
fn mark_moves(amendments: &mut [Amendment], edits: &[Edit]) {
    let mut arrived: Vec<&TestCase> = Vec::new();
    for edit in edits {
        let old = ByName::of(&edit.before);
        arrived.extend(edit.after.tests.iter().filter(|test| old.namesakes(test).is_empty()));
    }
    for amendment in amendments {
        let Some(old) = &amendment.old else { continue };
        let in_file = edits.iter().filter(|edit| edit.path() == old.file);
        let is_there = in_file.flat_map(|it| &it.after.tests).any(|it| it.names == old.test.names);
        if let Some(place) = arrived.iter().position(|new| !is_there && new.continues(&old.test)) {
            arrived.remove(place);
            amendment.is_move = true;
        }
    }
}

fn lost_example(edit: &Edit, line: u32, owner: &str, before: &SuiteRun) -> Amendment {
    let is_inline =
        |test: &TestResult| edit.before.tests.iter().any(|it| edit.case(it).produced(test));
    let in_file = before.tests.iter().filter(|test| test.file.as_deref() == Some(edit.path()));
    let examples = in_file.filter(|test| test.id.0.contains(owner) && !is_inline(test));
    let families: Vec<_> = examples.map(|test| test.family.clone()).collect();
    let finding = Finding::new(Code::OldTestChanged, "a doc test was changed or removed");
    let finding =
        Finding { test: families.first().cloned(), ..finding.at(edit.path(), Some(line)) };
    Amendment::new(finding, families, edit.change.unified())
}

/// The tests that ran in `before`, and that `now` skips or lacks although it ran their files.
pub fn lost(before: &SuiteRun, now: &SuiteRun, ran: impl Fn(&str) -> bool) -> Vec<Amendment> {
    let did_load = |file: &str| super::blocking_load_error(now, Some(file)).is_none();
    let (running, had_run) = (count_by_family(now, has_run), count_by_family(before, has_run));
    let mut seen = BTreeSet::new();
    let fewer = before.tests.iter().filter(|test| {
        let family = test.family.as_str();
        running.get(family) < had_run.get(family)
            && test.file.as_deref().is_some_and(|file| ran(file) && did_load(file))
            && seen.insert(family)
    });
    let amendment = |test: &TestResult| {
        let finding = Finding::new(Code::OldTestLost, format!("{} no longer runs", test.family));
        let finding = Finding { path: test.file.clone(), ..finding.about(&test.family) };
        Amendment::new(finding, vec![test.family.clone()], String::new())
    };
    fewer.map(amendment).collect()
}

fn whole_file(edit: &Edit, message: String) -> Amendment {
    let finding = Finding::new(Code::OldTestChanged, message).at(edit.path(), None);
    Amendment::new(finding, Vec::new(), edit.change.unified())
}

fn changed_tests(edit: &Edit, before: &SuiteRun) -> Vec<Amendment> {
    let (then, now) = (ByName::of(&edit.before), ByName::of(&edit.after));
    let amendment = |old| {
        let successors = now.namesakes(old);
        let is_kept = successors.iter().any(|new| new.hash == old.hash || new.only_adds_to(old));
        let verb = match (is_kept, successors.len()) {
            (true, count) if count <= then.namesakes(old).len() => return None,
            (true, _) => "was defined a second time",
            (false, 0) => "was removed",
            (false, _) => "was changed",
        };
        let successor = successors.last().copied().or_else(|| in_its_place(edit, old));
        Some(changed_test(edit, (old, successor), verb, before))
    };
    edit.before.tests.iter().filter_map(amendment).collect()
}

fn changed_test(
    edit: &Edit,
    (old, successor): (&TestCase, Option<&TestCase>),
    verb: &str,
    before: &SuiteRun,
) -> Amendment {
    let case = edit.case(old);
    let id = case.id_in(before);
    let old_text = excerpt(edit.change.old_text(), &old.lines);
    let new_text = successor.map_or(String::new(), |it| excerpt(edit.change.new_text(), &it.lines));
    let diff =
        TextDiff::from_lines(&old_text, &new_text).unified_diff().header(&id, &id).to_string();
    let finding = Finding::new(Code::OldTestChanged, format!("the test {id} {verb}"));
    Amendment {
        finding: finding.at(edit.path(), Some(*old.lines.start())).about(id),
        families: case.results(before).iter().map(|test| test.family.clone()).collect(),
        diff,
        old: Some(case),
        is_move: false,
    }
}

/// The test with a new name that stands where `old` stood, so that a diff can show a renaming.
fn in_its_place<'e>(edit: &'e Edit, old: &TestCase) -> Option<&'e TestCase> {
    let place = edit.before.tests.iter().position(|test| test.names == old.names)?;
    let is_new = |new: &&TestCase| edit.before.tests.iter().all(|test| test.names != new.names);
    edit.after.tests.get(place).filter(is_new)
}

/// A helper, fixture or import that old tests rely on was changed, or something new acts on them.
fn changed_support(edit: &Edit, before: &SuiteRun) -> Option<Amendment> {
    let (old, new) = (edit.support(&edit.before), edit.support(&edit.after));
    let grown: Vec<_> = edit.grown_tables().collect();
    let matters = |item: &&&Item| {
        grown.iter().all(|table| table.names != item.names) && reaches_old_tests(item, edit, before)
    };
    let is_rebound = |item: &Item| new.iter().any(|it| it.names == item.names);
    let lost = old.iter().filter(|item| !is_among(item, &new));
    let mut lost = lost.filter(|item| item.kind != ItemKind::Import || is_rebound(item));
    let mut intruding = new.iter().filter(|it| !is_among(it, &old) && intrudes(it, edit, &old));
    let (item, verb) = match lost.find(matters) {
        Some(item) => (item, "was changed or removed"),
        None => (intruding.find(matters)?, "was added"),
    };
    let message = format!("{} {verb} in {}, and acts on old tests", called(item), edit.path());
    let mut amendment = whole_file(edit, message);
    amendment.finding.line = Some(*item.lines.start());
    Some(amendment)
}

fn reaches_old_tests(item: &Item, edit: &Edit, before: &SuiteRun) -> bool {
    if edit.before.tests.is_empty() {
        return serves_others(edit, before);
    }
    let scope = item.names.split_last().map_or(&[][..], |(_, scope)| scope);
    let now = ByName::of(&edit.after);
    let survives = |test: &&TestCase| !now.namesakes(test).is_empty();
    edit.before.tests.iter().filter(survives).any(|test| test.names.starts_with(scope))
}

/// Whether a file without tests of its own acts on old ones. One that the runner loads unasked
/// does so in its folder.
fn serves_others(edit: &Edit, before: &SuiteRun) -> bool {
    let tests = &edit.conventions().tests;
    if (tests.load_unit)(edit.path()) == LoadUnit::Folder {
        let mut files = before.tests.iter().filter_map(|test| test.file.as_deref());
        return files.any(|file| folder(file) == folder(edit.path()));
    }
    let folder = tests.folder_setup.and_then(|it| edit.path().strip_suffix(it)).unwrap_or_default();
    let is_below = |test: &TestResult| test.file.as_ref().is_none_or(|it| it.starts_with(folder));
    let is_old_helper = edit.change.before.is_some() && edit.after.tests.is_empty();
    (is_old_helper || edit.settings_changed) && before.tests.iter().any(is_below)
}

fn intrudes(item: &Item, edit: &Edit, old: &[&Item]) -> bool {
    let name = item.names.last().filter(|name| !name.is_empty() && *name != "*");
    let rebinds = name.is_some() && old.iter().any(|it| it.names == item.names)
        || replaces_a_fixture(item, edit);
    let shadows =
        name.is_some_and(|name| edit.before.tests.iter().any(|test| test.calls.contains(name)));
    match &item.kind {
        ItemKind::Statement => acts_on_loading(item, edit),
        ItemKind::Function(function) => function.automatic || rebinds || shadows,
        ItemKind::Value { .. } => rebinds || shadows,

        ItemKind::Import if name.is_none() => edit.conventions().scoping.glob_imports_win,
        ItemKind::Import => rebinds || shadows && overrides_a_glob(edit, old),
        ItemKind::Declaration => false,
    }
}

/// Whether an item of the new text does something as soon as its file is loaded.
pub fn acts_on_loading(item: &Item, edit: &Edit) -> bool {
    item.kind == ItemKind::Statement && {
        let text = excerpt(edit.change.new_text(), &item.lines);
        !edit.conventions().scoping.harmless_statements.iter().any(|start| text.starts_with(start))
    }
}

fn replaces_a_fixture(item: &Item, edit: &Edit) -> bool {
    let Some((name, scope)) = item.names.split_last() else { return false };
    let asks = |test: &TestCase| test.names.starts_with(scope) && test.needs.contains(name);
    edit.conventions().scoping.injects_fixtures && edit.before.tests.iter().any(asks)
}

/// Whether an old test takes from another module what a glob import may have given it.
fn overrides_a_glob(edit: &Edit, old: &[&Item]) -> bool {
    let is_glob =
        |it: &&Item| it.kind == ItemKind::Import && it.names.last().is_some_and(String::is_empty);
    let now = ByName::of(&edit.after);
    let is_rerouted = |old: &TestCase| {
        let same = now.namesakes(old).iter();
        let mut gained = same.flat_map(|new| new.modules.difference(&old.modules));
        gained.any(|module| !source::is_toolkit_module(edit.path(), module))
    };
    old.iter().any(is_glob) && edit.before.tests.iter().any(is_rerouted)
}
