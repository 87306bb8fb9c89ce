//! What the mutants of a change say about its tests.

use std::collections::BTreeSet;

use super::Ruling;
use crate::domain::{Code, Finding, MutantScore};
use crate::pattern::matches;
use crate::referee::trial::{Fate, NotRun, TrialResults};
use crate::syntax::Mutant;
use crate::syntax::mutant::Mistake;
use crate::text;

/// A reviewer acts on a few, and skips a long list.
const MOST_SHOWN: usize = 5;

/// The mutants of a change, and their fates.
pub struct Mutated {
    pub mutants: Vec<Mutant>,
    pub results: TrialResults,
    /// How many may count in the score.
    pub most: usize,
}

impl Mutated {
    /// Its survivors stand in the order of [`Self::survivors`].
    pub fn score(&self) -> MutantScore {
        let survivors = self.survivors().into_iter().map(|(it, _)| it.fault.clone()).collect();
        MutantScore { survivors, ..self.sample().score(&self.mutants) }
    }

    /// A mutant that no test reaches is never run, so more may have a fate than are to count.
    fn sample(&self) -> TrialResults {
        let mut sample = self.results.clone();
        let decided = sample.fates.values_mut().filter(|it| it.is_noticed() || it.got_through());
        decided.skip(self.most).for_each(|fate| *fate = Fate::NotTried);
        sample
    }

    /// Each with whether a test runs its code, the most telling first.
    pub fn survivors(&self) -> Vec<(&Mutant, bool)> {
        let fates = self.sample().fates.into_iter().filter(|(_, fate)| fate.got_through());
        let mut survivors: Vec<_> = fates
            .filter_map(|(place, fate)| Some((self.mutants.get(place)?, fate == Fate::Survived)))
            .collect();
        survivors.sort_by_key(|(it, is_run)| (!is_run, it.mistake, &it.fault.file, it.fault.line));
        survivors
    }

    /// Whether the tests' writer should hear of the survivors. A constant or a `strip` is seldom
    /// worth a call of its own, and nor is one guard that no test trips.
    pub fn are_worth_a_call(&self) -> bool {
        let (run, unrun): (Vec<_>, Vec<_>) = self.survivors().into_iter().partition(|it| it.1);
        let place = |it: &Mutant| (it.fault.file.clone(), it.fault.line);
        let places_of = |mistake| -> BTreeSet<_> {
            run.iter().filter(|(it, _)| it.mistake == mistake).map(|(it, _)| place(it)).collect()
        };
        // The runner or an import may trip a guard too, and no test is any the wiser.
        let mut guards = &places_of(Mistake::Removal) & &places_of(Mistake::Error);
        guards.extend(unrun.iter().map(|(it, _)| place(it)));
        let is_guard = |it: &Mutant| {
            let mut lines = it.fault.line..=it.lines.end() + 1;
            lines.any(|line| guards.contains(&(it.fault.file.clone(), line)))
        };
        let is_slight = |it: &Mutant| {
            let is_fixed_text = matches(r#"^("[^"]*"|'[^']*')$"#, &it.fault.original);
            it.mistake >= Mistake::Call || it.mistake == Mistake::Result && is_fixed_text
        };
        guards.len() > 1 || run.iter().any(|(it, _)| !is_slight(it) && !is_guard(it))
    }

    /// A note for each line with a survivor. Of code that no test runs, one for each function.
    pub fn notes(&self) -> Vec<Finding> {
        let (mut survivors, mut places) = (self.survivors(), BTreeSet::new());
        survivors.retain(|(Mutant { fault, .. }, is_run)| {
            places.insert((&fault.file, &fault.symbol, is_run.then_some(fault.line)))
        });
        let note = |(Mutant { fault, .. }, is_run): (&Mutant, bool)| {
            let message = match is_run {
                true => format!("no test notices if {}", fault.in_words()),
                false => format!("no test runs `{}`", fault.original),
            };
            let message = format!("{}:{}: {message}", fault.file, fault.line);
            Finding::new(Code::MutantSurvived, message).at(&fault.file, Some(fault.line))
        };
        survivors.into_iter().map(note).collect()
    }

    pub fn few_notes(&self) -> Vec<Finding> {
        let mut notes = self.notes();
        let rest = notes.split_off(MOST_SHOWN.min(notes.len()));
        let more = format!("mutants survive in {}", text::count(rest.len(), "more place"));
        let more = Finding::new(Code::MutantSurvived, more).hint("`--json` lists all as `mutants`");
        notes.extend((!rest.is_empty()).then_some(more));
        notes
    }
}

/// `min_score` is the percentage of the mutants that the tests have to notice.
pub fn rule(mutated: &Result<Mutated, NotRun>, min_score: Option<f64>) -> Ruling {
    let (score, mut findings) = match mutated {
        Ok(mutated) => (mutated.score(), mutated.few_notes()),
        Err(not_run) => (MutantScore::default(), vec![not_run.note("no mutant was tried")]),
    };
    if let Some(least) = min_score.filter(|least| *least > 0.0) {
        // A mutant for which there was no time counts against the score.
        let most = mutated.as_ref().map_or(0, |it| it.most);
        let due = most.min(score.total + score.not_tried);
        let is_met = due > 0 && 100.0 * score.killed as f64 >= least * due as f64;
        let message = format!("the tests notice too few mutants for a score of {least}%: {score}");
        findings.extend((!is_met).then(|| Finding::new(Code::ScoreTooLow, message)));
    }
    Ruling::new(if mutated.is_ok() { score.to_string() } else { String::new() }, findings)
}
