//! The three ways to try a mutant, from the quickest to the one that always works:
//! behind the switch with a runner that stands by, behind the switch with an ordinary run, and alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::bed::{Control, TestBed};
use super::judge::{Case, Judge};
use super::litter::Litter;
use super::progress::Progress;
use super::switched::{Misfits, SwitchedTree};
use crate::domain::{Oid, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::harness::standby::{Batch, Duty, End, Outcome, Standby};
use crate::harness::switchboard::{Recording, Visitors};
use crate::referee::trial::{Fate, NotRun, TrialResults};
use crate::session::test_runs::with_request;

/// What a run may take beyond its control run, if a tool has to start, and if it has to build too.
const TO_START: Duration = Duration::from_secs(1);
const TO_BUILD: Duration = Duration::from_secs(3);

/// A trial that is under way.
struct Hearing<'a> {
    bed: &'a TestBed<'a>,
    /// Those that pass without a mutant.
    tests: &'a [TestResult],
    control: &'a Control,
    judge: Judge<'a>,
    progress: Progress<'a>,
}

/// What is left for ordinary runs after a runner has stood by.
#[derive(Default)]
struct Covered {
    tests: BTreeSet<usize>,
    sites: BTreeSet<usize>,
}

impl TestBed<'_> {
    pub fn try_all(&self, misfits: &mut Misfits) -> Result<Result<TrialResults, NotRun>> {
        let (trial, (switched, control)) = (self.trial, self.switch(misfits)?);
        if !control.is_usable() {
            return Ok(Err(NotRun::when_confined()));
        }
        let tests: Vec<_> = control.run.passed().cloned().collect();
        let fates = trial.chosen.iter().map(|&it| (it, known_fate(it, switched.as_ref())));
        let mut hearing = Hearing {
            bed: self,
            tests: &tests,
            control: &control,
            judge: Judge::new(&tests, trial.until),
            progress: Progress::new(fates.collect(), trial.limits, self.session.journal.watcher),
        };
        let mut passing: BTreeSet<_> = tests.iter().map(|test| test.family.clone()).collect();
        let open = hearing.those(|fate| *fate == Fate::NotTried);
        let Some(switched) = &switched else {
            hearing.alone(&open, &control, |_| true)?;
            return Ok(Ok(TrialResults { fates: hearing.progress.fates, passing }));
        };
        let (behind_switch, unswitched): (Vec<_>, Vec<_>) =
            open.iter().partition(|it| switched.positions.contains_key(it));
        hearing.behind_switch(switched, &behind_switch)?;
        // The lost tests have yet to meet the mutants that got through.
        let mut owed =
            [Fate::Survived, Fate::Unreached].map(|fate| hearing.those(|it| *it == fate)).concat();
        owed.retain(|_| !switched.lost.is_empty());
        hearing.progress.fates.extend(owed.iter().map(|&it| (it, Fate::NotTried)));
        if owed.iter().chain(&unswitched).any(|&it| hearing.progress.has_room_for(it)) {
            // The tests' ids may be others in the plain tree.
            let plain = self.control(trial.tree)?;
            hearing.alone(&unswitched, &plain, |_| true)?;
            hearing.alone(&owed, &plain, |test| switched.lost.contains(&test.family))?;
        }
        passing.extend(switched.lost.iter().cloned());
        Ok(Ok(TrialResults { fates: hearing.progress.fates, passing }))
    }
}

fn known_fate(mutant: usize, switched: Option<&SwitchedTree>) -> Fate {
    let Some(switched) = switched else { return Fate::NotTried };
    match switched.positions.get(&mutant) {
        Some(position) if !switched.reach.contains_key(&position.site) => Fate::Unreached,
        None if switched.unbuildable.contains(&mutant) => Fate::DidNotBuild,
        _ => Fate::NotTried,
    }
}

impl Hearing<'_> {
    /// The chosen mutants whose fate is so, the most wanted first.
    fn those(&self, is_so: impl Fn(&Fate) -> bool) -> Vec<usize> {
        let trial = self.bed.trial;
        let is_meant = |it: &usize| *it < trial.mutants.len() && is_so(&self.progress.fates[it]);
        trial.chosen.iter().copied().filter(is_meant).collect()
    }

    /// The tests that may reach any of `mutants`, as far as the control run could tell them apart.
    fn candidates(
        &self,
        switched: &SwitchedTree,
        mutants: &[usize],
    ) -> BTreeMap<usize, TestResult> {
        let sites =
            mutants.iter().filter_map(|it| switched.reach.get(&switched.positions[it].site));
        let ids: BTreeSet<&str> = sites.clone().flat_map(|it| &it.ids).map(|it| &**it).collect();
        let known: BTreeSet<_> = self.control.run.tests.iter().map(|it| it.id.0.as_str()).collect();
        let is_told = sites.clone().all(|it| !it.while_loading) && ids.is_subset(&known);
        let tests =
            self.tests.iter().enumerate().filter(|(_, it)| !is_told || ids.contains(&*it.id.0));
        tests.map(|(number, test)| (number, test.clone())).collect()
    }

    fn behind_switch(&mut self, switched: &SwitchedTree, mutants: &[usize]) -> Result<()> {
        if mutants.is_empty() || self.bed.trial.limits.mutants == 0 {
            return Ok(());
        }
        let (bed, tests) = (self.bed, &self.candidates(switched, mutants));
        let (session, selected) = (bed.session, Vec::from_iter(tests.values().cloned()));
        if tests.is_empty() {
            // What reached them were tests that do not pass.
            self.progress.fates.extend(mutants.iter().map(|&it| (it, Fate::Unreached)));
            return Ok(());
        }
        bed.check_out(&switched.tree)?;
        let confined = bed.confine();
        let mut covered = session.built(&bed.log, |_| {
            with_request(Selection::Tests(&selected), &bed.log, false, |request| {
                let duty = Duty { request, tests, switchboard: &bed.switchboard };
                self.on_standby(&duty, switched, mutants)
            })
        })?;
        drop(confined);
        session.workspace.current_tree()?;
        covered.tests.extend((0..self.tests.len()).filter(|it| !tests.contains_key(it)));
        self.in_ordinary_runs(switched, mutants, &covered)
    }

    fn on_standby(
        &mut self,
        duty: &Duty,
        switched: &SwitchedTree,
        mutants: &[usize],
    ) -> Result<Covered> {
        let (bed, all) = (self.bed, Vec::from_iter(duty.tests.keys().copied()));
        let limit = (self.control.took + TO_BUILD) * 3;
        let (surveyed, reach) = bed.switchboard.record(Recording::SitesOfEachTest, || {
            let Some(mut standby) = bed.session.runner()?.stand_by(duty)? else { return Ok(None) };
            let litter = Litter::note(&bed.session.repo().top);
            let survey =
                standby.run(&Batch { tests: &all, is_survey: true, reloads: false, limit })?;
            Ok(Some((standby, litter, survey)))
        })?;
        let Some((standby, litter, survey)) = surveyed else { return Ok(Covered::default()) };
        let mut ready = Ready { standby, litter, bed, tree: &switched.tree };
        let (mut passed, failed) = (survey.passed(), survey.failed());
        passed.retain(|test| !failed.contains(test));
        let covered = Covered {
            tests: passed.iter().copied().collect(),
            sites: reach.keys().copied().collect(),
        };
        self.judge.begin(&survey);
        for &mutant in mutants {
            let position = switched.positions[&mutant];
            let Some(Visitors { tests, while_loading, .. }) = reach.get(&position.site) else {
                continue;
            };
            let mut reaching = passed.clone();
            reaching.retain(|test| *while_loading || tests.contains(test));
            if reaching.is_empty() {
                self.progress.fates.insert(mutant, Fate::Unreached);
            }
            if reaching.is_empty() || !self.progress.take_up(mutant) {
                continue;
            }
            let run = &mut |is_on: bool, batch: &Batch| {
                ready.tidy()?;
                bed.switchboard.set(is_on.then_some(position))?;
                ready.standby.run(&Batch { reloads: *while_loading, ..*batch })
            };
            let case =
                Case { fault: &bed.trial.mutants[mutant].fault, reaching, so_far: Fate::Survived };
            self.progress.fates.insert(mutant, self.judge.fate(case, run)?);
        }
        Ok(covered)
    }

    /// For the tests that no runner stood by for, and the sites that those did not reach.
    fn in_ordinary_runs(
        &mut self,
        switched: &SwitchedTree,
        mutants: &[usize],
        covered: &Covered,
    ) -> Result<()> {
        let Self { bed, tests, .. } = *self;
        let all = Vec::from_iter(0..tests.len());
        let others: Vec<_> = all.iter().copied().filter(|it| !covered.tests.contains(it)).collect();
        let mut reach_of_others = others.is_empty().then(BTreeMap::new);
        self.judge.begin_ordinary(self.control.took + TO_START);
        for &mutant in mutants {
            let (position, so_far) =
                (switched.positions[&mutant], self.progress.fates[&mutant].clone());
            let is_covered = covered.sites.contains(&position.site);
            let reaching = if is_covered { &others } else { &all };
            if is_covered && so_far == Fate::NotTried || !self.judge.has_use_for(reaching, &so_far)
            {
                continue;
            }
            if is_covered && reach_of_others.is_none() {
                let limit = bed.session.config.test.timeout;
                let batch = Batch { tests: &others, is_survey: true, reloads: true, limit };
                let survey = || bed.run_batch(&switched.tree, tests, &batch);
                let (outcome, reach) = bed.switchboard.record(Recording::Sites, survey)?;
                // A test that fails apart from the rest has not shown all that it reaches.
                reach_of_others =
                    Some(if outcome.is_clean() { reach } else { switched.reach.clone() });
            }
            if is_covered
                && reach_of_others.as_ref().is_some_and(|it| !it.contains_key(&position.site))
            {
                continue;
            }
            let run = &mut |is_on: bool, batch: &Batch| {
                bed.switchboard.set(is_on.then_some(position))?;
                let outcome = bed.run_batch(&switched.tree, tests, batch)?;
                // The code has been built, so it is the mutant that keeps it from loading.
                let end = if outcome.end == End::DidNotBuild { End::Crashed } else { outcome.end };
                Ok(Outcome { end, ..outcome })
            };
            let (fault, reaching) = (&bed.trial.mutants[mutant].fault, reaching.clone());
            let fate = match self.progress.take_up(mutant) {
                true => self.judge.fate(Case { fault, reaching, so_far }, run)?,
                false if so_far.is_noticed() => so_far,
                false => Fate::NotTried,
            };
            self.progress.fates.insert(mutant, fate);
        }
        Ok(())
    }

    /// Each in a tree of its own, on the tests of the plain tree's `control` that `is_due` picks.
    fn alone(
        &mut self,
        mutants: &[usize],
        control: &Control,
        is_due: impl Fn(&TestResult) -> bool,
    ) -> Result<()> {
        let bed = self.bed;
        let (repo, plain) = (bed.session.repo(), bed.trial.tree);
        let tests: Vec<_> = control.run.passed().cloned().collect();
        let due: Vec<_> = (0..tests.len()).filter(|&it| is_due(&tests[it])).collect();
        let mut judge = self.judge.with_tests(&tests);
        judge.begin_ordinary(control.took.max(self.control.took) + TO_BUILD);
        for &number in mutants {
            if due.is_empty() || !self.progress.take_up(number) {
                continue;
            }
            let mutant = &bed.trial.mutants[number];
            let mut files = repo.read(plain, &[&mutant.fault.file])?;
            files.iter_mut().for_each(|(_, text)| *text = mutant.applied_to(text));
            let mutated = repo.overlay(plain, &files)?;
            let run = &mut |is_on: bool, batch: &Batch| {
                bed.run_batch(if is_on { &mutated } else { plain }, &tests, batch)
            };
            let case = Case { fault: &mutant.fault, reaching: due.clone(), so_far: Fate::Survived };
            self.progress.fates.insert(number, judge.fate(case, run)?);
        }
        Ok(())
    }
}

/// A runner that stands by, and the copy that it works in.
struct Ready<'a> {
    standby: Box<dyn Standby + 'a>,
    litter: Litter,
    bed: &'a TestBed<'a>,
    tree: &'a Oid,
}

impl Ready<'_> {
    /// Undoes what the last batch did to the copy's files.
    fn tidy(&mut self) -> Result<()> {
        if self.litter.remove_new_files() {
            return Ok(());
        }
        let (session, workspace) = (self.bed.session, self.bed.session.workspace);
        workspace.current_tree()?;
        workspace.check_out_tree(self.bed.commit, self.tree)?;
        // The build's output would go with the leftovers.
        if !session.has_build_step() && !session.runner()?.builds_as_it_runs() {
            workspace.mirror().clear_leftovers(self.tree)?;
        }
        self.litter = Litter::note(&workspace.repo.top);
        Ok(())
    }
}
