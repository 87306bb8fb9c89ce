//! Tries old tests on mutants, before an edit and after it.

use std::collections::{BTreeMap, BTreeSet};

use super::mutants::near_then_all;
use super::nearby_mutants;
use crate::domain::{Finding, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::End;
use crate::referee::rules::old_tests::Amendment;
use crate::referee::rules::weakening::{self, Catch, Edited, Evidence, Now, Verdict};
use crate::referee::rules::{ByFile, Edit, fixtures};
use crate::referee::trial::{Fate, Limits, NotRun, Trial, TrialResults, Until};
use crate::syntax::Mutant;
use crate::text;

/// A helper can serve the whole suite. A loose one shows in the first few tests that use it.
const MOST_USERS: usize = 20;

/// Two forms of the tests, on the same code.
pub struct Weakening<'a> {
    pub step: &'a str,
    pub old: (End<'a>, &'a SuiteRun),
    pub new: (End<'a>, &'a SuiteRun),
    pub edits: &'a [Edit],
}

#[derive(Default)]
pub struct Judged {
    pub findings: Vec<Finding>,
    /// The families of the old tests whose edit lost nothing.
    pub tidied: BTreeSet<String>,
    /// How many mutants their old forms notice.
    pub caught: usize,
}

impl Weakening<'_> {
    /// An amendment that acts on no passing test is passed over: there is nothing to lose.
    pub fn judge(&self, amendments: &[&Amendment]) -> Result<Judged> {
        let mut edited = Vec::new();
        for amendment in amendments {
            let tests = self.tests_under(amendment)?;
            edited.extend((!tests.is_empty()).then_some(Edited { amendment, tests }));
        }
        let mut judged = Judged::default();
        if edited.is_empty() {
            return Ok(judged);
        }
        let verdicts = match self.compare(&edited)? {
            Ok((verdicts, caught)) => {
                judged.caught = caught;
                verdicts
            }
            Err(not_run) => edited.iter().map(|it| it.not_judged(&not_run)).collect(),
        };
        let mut doubted = BTreeSet::new();
        for (Edited { tests, .. }, verdict) in edited.into_iter().zip(verdicts) {
            let (families, finding) = match verdict {
                Verdict::Tidied(note) => (&mut judged.tidied, note),
                Verdict::InQuestion(question) => (&mut doubted, Some(question)),
            };
            families.extend(tests.into_iter().map(|test| test.family));
            judged.findings.extend(finding);
        }
        judged.tidied.retain(|family| !doubted.contains(family));
        Ok(judged)
    }

    /// The passing old forms that an amendment acts on.
    pub fn tests_under(&self, amendment: &Amendment) -> Result<Vec<TestResult>> {
        let (End { lab, tree }, run) = self.old;
        let Amendment { finding, families, old, .. } = amendment;
        if finding.test.is_some() {
            // A test whose file did not load at the base has no family there.
            let is_own = |test: &&TestResult| {
                families.contains(&test.family)
                    || families.is_empty() && old.iter().any(|case| case.produced(test))
            };
            return Ok(run.passed().filter(is_own).cloned().collect());
        }
        let path = finding.path.as_deref().unwrap_or_default();
        let edit = self.edits.iter().find(|edit| edit.path() == path && edit.is_parsed());
        let handles = || fixtures::handles(path).into_iter().collect();
        let names = edit.map_or_else(handles, weakening::changed_names);

        let mut files = lab.repo().files_mentioning(tree, &Vec::from_iter(names.clone()))?;
        files.push(path.to_owned());
        let in_files = run.passed().filter(|test| test.file.iter().any(|it| files.contains(it)));
        let in_files: Vec<_> = in_files.collect();
        let files: BTreeSet<_> = in_files.iter().filter_map(|test| test.file.as_ref()).collect();
        let (results, mut users) = (ByFile::of(run), BTreeMap::<_, Vec<_>>::new());
        for (path, text) in lab.repo().read(tree, &Vec::from_iter(files))? {
            let cases = lab.layout().cases(&path, &text);
            for name in &names {
                users.entry(name).or_default().extend(weakening::users(
                    name,
                    (&text, &cases),
                    &results,
                ));
            }
        }
        // Only tests that are known to use the change can stand for the others that do.
        let users = users.into_values().flat_map(spread).collect();
        let narrowest =
            [users, in_files, run.passed().collect()].into_iter().find(|it| !it.is_empty());
        Ok(narrowest.into_iter().flatten().cloned().collect())
    }

    /// A verdict on each, and the number of mutants that the old forms notice.
    fn compare(&self, edited: &[Edited]) -> Result<Result<(Vec<Verdict>, usize), NotRun>> {
        let ((old, _), (new, suite)) = (self.old, self.new);
        let limits = old.lab.mutant_limits();
        if limits.mutants == 0 {
            return Ok(Err(NotRun::turned_off()));
        }
        let tests = edited.iter().flat_map(|it| &it.tests).map(|test| (&test.id, test.clone()));
        let tests: Vec<_> = tests.collect::<BTreeMap<_, _>>().into_values().collect();
        let mutants = nearby_mutants::around(old, self.names_in(&tests)?)?;
        if mutants.is_empty() {
            return Ok(Err(NotRun::new("none can be made of this code", "")));
        }
        let trial = Trial {
            tree: old.tree,
            mutants: &mutants,
            chosen: &Vec::from_iter(0..mutants.len()),
            tests: Selection::Tests(&tests),
            until: Until::EachTestHasFailed,
            limits: Limits { mutants: usize::MAX, ..limits },
        };
        let then = match old.lab.try_mutants(&format!("{}/old", self.step), &trial)? {
            Ok(results) => results,
            Err(not_run) => return Ok(Err(not_run)),
        };

        let (twins, twin_of) = twins(&mutants, new)?;
        let caught = then.those(Fate::is_noticed);
        let chosen: Vec<_> = caught.iter().filter_map(|it| twin_of.get(it).copied()).collect();
        let successors = self.successors(&tests);
        let trial = Trial {
            tree: new.tree,
            mutants: &twins,
            chosen: &chosen,
            tests: Selection::Tests(&successors),
            until: Until::FirstFailure,
            // These have all been run once, so they get the time to finish.
            limits: Limits { time: limits.time.saturating_mul(2), ..trial.limits },
        };
        let now = match chosen.is_empty() {
            true => Default::default(),
            false => match near_then_all(new.lab, &format!("{}/new", self.step), &trial, suite)? {
                Ok(results) => results,
                Err(not_run) => return Ok(Err(not_run)),
            },
        };
        let catches = catches(&mutants, &then, &twin_of, &now);
        let untried = then.those(|fate| *fate == Fate::NotTried).into_iter();
        let untried = &untried.filter_map(|place| Some(mutants.get(place)?.fault.name())).collect();
        let evidence = Evidence { edits: self.edits, catches: &catches, untried };
        Ok(Ok((edited.iter().map(|it| it.judge(&evidence)).collect(), catches.len())))
    }

    /// The words in these tests, and in the helpers beside them that they name.
    fn names_in(&self, tests: &[TestResult]) -> Result<BTreeSet<String>> {
        let End { lab, tree } = self.old.0;
        let files: BTreeSet<_> = tests.iter().filter_map(|test| test.file.as_ref()).collect();
        let mut names = BTreeSet::new();
        for (path, text) in lab.repo().read(tree, &Vec::from_iter(files))? {
            let cases = lab.layout().cases(&path, &text).into_iter();
            let own = cases.filter(|case| tests.iter().any(|test| case.produced(test)));
            let lines: BTreeSet<_> = own.flat_map(|case| case.test.lines).collect();
            let own = (1..).zip(text.lines()).filter(|(number, _)| lines.contains(number));
            names.extend(own.flat_map(|(_, line)| text::identifiers(line)).map(str::to_owned));
            let mut helpers = lab.layout().outline(&path, &text).items;
            helpers.retain(|item| item.names.last().is_some_and(|name| names.contains(name)));
            names.extend(helpers.into_iter().flat_map(|item| item.calls));
        }
        Ok(names)
    }

    /// What `tests` have become, and all other new and changed tests.
    fn successors(&self, tests: &[TestResult]) -> Vec<TestResult> {
        let (run, results) = (self.new.1, ByFile::of(self.new.1));
        let fresh =
            self.edits.iter().flat_map(Edit::fresh_cases).flat_map(|it| results.results(&it));
        let families: BTreeSet<_> = fresh.chain(tests).map(|test| &test.family).collect();
        run.passed().filter(|test| families.contains(&test.family)).cloned().collect()
    }
}

/// Whole families, taken evenly from all over the list.
fn spread(tests: Vec<&TestResult>) -> Vec<&TestResult> {
    let families: BTreeSet<_> = tests.iter().map(|test| &test.family).collect();
    let step = families.len().div_ceil(MOST_USERS).max(1);
    let taken: BTreeSet<_> = families.into_iter().step_by(step).collect();
    tests.iter().filter(|test| taken.contains(&test.family)).copied().collect()
}

/// The same mutants in another tree, where inline tests may have moved them, and the position
/// there of each one here.
fn twins(mutants: &[Mutant], other: End) -> Result<(Vec<Mutant>, BTreeMap<usize, usize>)> {
    let likeness = |it: &Mutant| {
        let fault = it.fault.clone();
        (fault.file, fault.symbol, fault.original, fault.change)
    };
    let files: BTreeSet<_> = mutants.iter().map(|mutant| &mutant.fault.file).collect();
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (path, text) in other.lab.repo().read(other.tree, &Vec::from_iter(files))? {
        for mutant in other.lab.layout().mutants(&path, &text).into_iter().rev() {
            alike.entry(likeness(&mutant)).or_default().push(mutant);
        }
    }
    let (mut twins, mut twin_of) = (Vec::new(), BTreeMap::new());
    for (place, mutant) in mutants.iter().enumerate() {
        if let Some(twin) = alike.get_mut(&likeness(mutant)).and_then(Vec::pop) {
            twin_of.insert(place, twins.len());
            twins.push(twin);
        }
    }
    Ok((twins, twin_of))
}

fn catches<'a>(
    mutants: &'a [Mutant],
    then: &'a TrialResults,
    twin_of: &BTreeMap<usize, usize>,
    (successors, all): &(TrialResults, TrialResults),
) -> Vec<Catch<'a>> {
    let catch = |(place, fate): (&usize, &'a Fate)| {
        let (Fate::Noticed(by), twin) = (fate, twin_of.get(place)?) else { return None };
        let now = match (successors.fates.get(twin), all.fates.get(twin)) {
            (Some(Fate::Noticed(_)), _) => Now::Successors,
            (_, Some(Fate::Noticed(_))) => Now::OtherTests,
            (_, Some(fate)) if fate.got_through() => Now::Nobody,
            _ => Now::Unknown,
        };
        let mutant = mutants.get(*place)?;
        Some((mutant.is_detail(), Catch { fault: &mutant.fault, by, now }))
    };
    let mut catches: Vec<_> = then.fates.iter().filter_map(catch).collect();
    catches.sort_by_key(|(is_detail, _)| *is_detail);
    catches.into_iter().map(|(_, catch)| catch).collect()
}
