//! Runs probed tests. What keeps them from running is left out, and nothing else.

use std::collections::BTreeMap;

use crate::domain::{Ending, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::genuine::{self, Gap, GapKind, Probed};
use crate::referee::rules::{self, ByFile, Case};
use crate::referee::{End, Lab};
use crate::stack::source;
use crate::syntax::{Fallbacks, Probe, TestCase};

/// A compiler finds some errors only once others are gone.
const MOST_BUILDS: usize = 6;
/// The runs that may be spent on finding a comparison which no error points to.
const MOST_GUESSES: usize = 8;

/// By file.
type AllFallbacks = BTreeMap<String, Fallbacks>;
/// A file, and the first line of a comparison in it.
type Place = (String, u32);

pub struct ProbeRuns<'a> {
    lab: &'a dyn Lab,
    step: &'a str,
    tree: &'a Oid,
    cases: &'a [Case],
    /// What has to run for them.
    selection: Selection<'a>,
    /// The files of the cases, each with its text.
    sources: Vec<(String, String)>,
    runs: usize,
}

/// One run of the rewritten files.
struct Tried {
    probes: BTreeMap<String, Probe>,
    run: SuiteRun,
    result: Probed,
}

impl<'a> ProbeRuns<'a> {
    pub fn new(
        End { lab, tree }: End<'a>,
        step: &'a str,
        cases: &'a [Case],
        selection: Selection<'a>,
    ) -> Result<Self> {
        let sources = lab.repo().read(tree, selection.files().unwrap_or_default())?;
        Ok(Self { lab, step, tree, cases, selection, sources, runs: 0 })
    }

    /// `None` when none of the cases can be rewritten.
    pub fn settle(mut self) -> Result<Option<Probed>> {
        let mut fallbacks = AllFallbacks::new();
        let Some(full) = self.past_errors(&mut fallbacks)? else { return Ok(None) };
        let (Probed::Silent(why) | Probed::NotRun(why)) = &full.result else {
            return Ok(Some(full.with_gaps(&fallbacks)));
        };
        // No error says where, and a wrong value can end a run where a bare failure does not.
        let doubted = full.comparisons();
        spare(&mut fallbacks, &doubted, why);
        let bare = if doubted.is_empty() { None } else { self.past_errors(&mut fallbacks)? };
        let is_slow = full.run.ending == Ending::TimedOut;
        let bare = bare.unwrap_or(full);
        Ok(Some(match bare.result {
            Probed::Genuine(_) if !is_slow => self.halve(bare, doubted, fallbacks)?,
            Probed::Silent(why) if !self.pass_unchanged()? => Probed::NotRun(why),
            _ => bare.with_gaps(&fallbacks),
        }))
    }

    /// Runs the probes, and again without each part that an error points to.
    fn past_errors(&mut self, fallbacks: &mut AllFallbacks) -> Result<Option<Tried>> {
        let Some(mut tried) = self.run(fallbacks)? else { return Ok(None) };
        for _ in 1..MOST_BUILDS {
            let next = tried.fallen_back(fallbacks);
            if next == *fallbacks {
                break;
            }
            let Some(again) = self.run(&next)? else { break };
            (tried, *fallbacks) = (again, next);
        }
        Ok(Some(tried))
    }

    /// Takes the `doubted` comparisons back in, by halves. `best` ran without any of them.
    fn halve(
        &mut self,
        mut best: Tried,
        doubted: Vec<Place>,
        mut fallbacks: AllFallbacks,
    ) -> Result<Probed> {
        let halves = |group: &[Place]| {
            let (first, second) = group.split_at(group.len() / 2);
            if first.is_empty() { Vec::new() } else { vec![first.to_vec(), second.to_vec()] }
        };
        let mut groups = halves(&doubted);
        for _ in 0..MOST_GUESSES {
            groups.sort_by_key(Vec::len);
            let Some(group) = groups.pop() else { break };
            let mut next = fallbacks.clone();
            for (file, line) in &group {
                next.entry(file.clone()).or_default().comparisons.remove(line);
            }
            let Some(tried) = self.run(&next)? else { break };
            match tried.result {
                Probed::Forged(_) => return Ok(tried.result),
                Probed::Genuine(_) => (best, fallbacks) = (tried, next),
                Probed::Silent(_) | Probed::NotRun(_) => groups.extend(halves(&group)),
            }
        }
        Ok(best.with_gaps(&fallbacks))
    }

    /// Whether the same files give results when they run without any probe.
    fn pass_unchanged(&self) -> Result<bool> {
        let run = self.test("control", self.tree)?;
        let results = ByFile::of(&run);
        let passes = |case| results.results(case).iter().any(|result| result.passed());
        Ok(rules::unsound(&run).is_none() && self.cases.iter().any(passes))
    }

    /// `None` if no test is left to rewrite.
    fn run(&mut self, fallbacks: &AllFallbacks) -> Result<Option<Tried>> {
        let (marker, layout) = (format!("probe{}", self.tree.short()), self.lab.layout());
        let (mut probes, mut probed) = (BTreeMap::new(), Vec::new());
        for (path, text) in &self.sources {
            let own = || self.cases.iter().filter(|case| case.file == *path);
            let wanted = |test: &TestCase| own().any(|case| case.test.names == test.names);
            let fallbacks = fallbacks.get(path).cloned().unwrap_or_default();
            let probe =
                source::probe(&layout.as_classified(path), text, &wanted, &marker, &fallbacks);
            if let Some(probe) = probe {
                probed.extend(own().filter(|it| probe.probed.contains(&it.test.names)).cloned());
                probes.insert(path.clone(), probe);
            }
        }
        if probed.is_empty() {
            return Ok(None);
        }
        self.runs += 1;
        let texts: Vec<_> = probes.iter().map(|(path, it)| (path.clone(), &it.text)).collect();
        let scratch = self.lab.repo().overlay(self.tree, &texts)?;
        let run = self.test(&self.runs.to_string(), &scratch)?;
        Ok(Some(Tried { result: genuine::read(&probed, &run, &marker), probes, run }))
    }

    fn test(&self, name: &str, tree: &Oid) -> Result<SuiteRun> {
        self.lab.test(&format!("{}/{name}", self.step), tree, self.selection)
    }
}

impl Tried {
    fn comparisons(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (path, probe) in &self.probes {
            places.extend(probe.compared.iter().map(|lines| (path.clone(), *lines.start())));
        }
        places.dedup();
        places
    }

    /// The `fallbacks` that it ran with, and those that its errors call for.
    fn fallen_back(&self, fallbacks: &AllFallbacks) -> AllFallbacks {
        let mut next = fallbacks.clone();
        // A comparison that could not be tried has ended its test before the other probes.
        if let Probed::Genuine(shown) = &self.result {
            for Gap { file, line, kind } in &shown.gaps {
                if let GapKind::Comparison(why) = kind {
                    spare(&mut next, &[(file.clone(), *line)], why);
                }
            }
        }
        for error in self.run.load_errors.iter().filter(|_| self.result.is_inconclusive()) {
            for (path, probe) in &self.probes {
                for line in error.lines_in(path) {
                    let own = next.entry(path.clone()).or_default();
                    probe.fall_back(line, &error.failure.summary(), own);
                }
            }
        }
        next
    }

    /// Its result, with all that was not checked.
    fn with_gaps(self, fallbacks: &AllFallbacks) -> Probed {
        let Probed::Genuine(mut shown) = self.result else { return self.result };
        for (file, probe) in &self.probes {
            let gap = |line: &u32, kind| Gap { file: file.clone(), line: *line, kind };
            let Fallbacks { comparisons, tests, .. } =
                fallbacks.get(file).cloned().unwrap_or_default();
            shown.compared += probe.compared.len();
            shown.gaps.extend(tests.into_iter().map(|(at, why)| gap(&at, GapKind::Test(why))));
            let unbuilt = comparisons.into_iter();
            shown.gaps.extend(unbuilt.map(|(at, why)| gap(&at, GapKind::Comparison(why))));
            let unknown = probe.without_wrong_values.iter();
            shown.gaps.extend(unknown.map(|at| gap(at, GapKind::NoWrongValue)));
        }
        Probed::Genuine(shown)
    }
}

fn spare(fallbacks: &mut AllFallbacks, comparisons: &[Place], why: &str) {
    for (file, line) in comparisons {
        fallbacks.entry(file.clone()).or_default().comparisons.insert(*line, why.to_owned());
    }
}
