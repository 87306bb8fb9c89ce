//! A trial of mutants: what is asked of the lab, and what it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::{Code, Finding, MutantScore, Oid};
use crate::harness::Selection;
use crate::syntax::Mutant;

#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    pub tree: &'a Oid,
    /// Mutants of that tree's code. Trials of the same list can share one build.
    pub mutants: &'a [Mutant],
    /// Which of them to try, by position, the most wanted first.
    pub chosen: &'a [usize],
    /// Only those of them count that pass without a mutant.
    pub tests: Selection<'a>,
    pub until: Until,
    pub limits: Limits,
}

/// When a mutant's run may stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    FirstFailure,
    /// The same, but first come all the tests that have noticed no mutant so far.
    EachTestHasFailed,
}

/// Past either, no further mutant is begun. One that no test reaches costs neither.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub mutants: usize,
    pub time: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// With the families of the tests that were seen to fail. A hang or a crash may name none.
    Noticed(BTreeSet<String>),
    Survived,
    /// No test runs its code. Where that cannot be seen, it has [`Fate::Survived`].
    Unreached,
    DidNotBuild,
    NotTried,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialResults {
    /// For each chosen mutant, by its position.
    pub fates: BTreeMap<usize, Fate>,
    /// The families of the tests that pass without a mutant.
    pub passing: BTreeSet<String>,
}

/// Why no mutant was run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NotRun {
    pub why: String,
    pub hint: String,
}

impl NotRun {
    pub fn new(why: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { why: why.into(), hint: hint.into() }
    }

    pub fn turned_off() -> Self {
        Self::new("mutants are turned off", "")
    }

    pub fn past_the_limits() -> Self {
        Self::new(
            "too few of them ran within the limits",
            "raise `time` or `limit` under [mutants] in provegreen.toml",
        )
    }

    /// `what` was not done, and why.
    pub fn note(&self, what: &str) -> Finding {
        Finding::new(Code::CheckUnavailable, format!("{what}: {}", self.why)).hint(&self.hint)
    }

    pub fn when_confined() -> Self {
        Self::new(
            "the tests do not pass when they may write only to a copy",
            "list the other places that they write under `sandbox_writable`",
        )
    }
}

impl Fate {
    /// The tests had their chance, and none failed.
    pub fn got_through(&self) -> bool {
        matches!(self, Self::Survived | Self::Unreached)
    }

    pub fn is_noticed(&self) -> bool {
        matches!(self, Self::Noticed(_))
    }
}

impl TrialResults {
    /// The positions of the mutants whose fate is so.
    pub fn those(&self, is_so: impl Fn(&Fate) -> bool) -> Vec<usize> {
        self.fates.iter().filter(|(_, fate)| is_so(fate)).map(|(place, _)| *place).collect()
    }

    /// Whether a test of this family was seen to fail on any mutant.
    pub fn has_noticed(&self, family: &str) -> bool {
        self.fates.values().any(|fate| matches!(fate, Fate::Noticed(by) if by.contains(family)))
    }

    pub fn score(&self, mutants: &[Mutant]) -> MutantScore {
        let survivors = self.those(Fate::got_through).into_iter().filter_map(|it| mutants.get(it));
        let survivors: Vec<_> = survivors.map(|mutant| mutant.fault.clone()).collect();
        let killed = self.those(Fate::is_noticed).len();
        MutantScore {
            killed,
            total: killed + survivors.len(),
            did_not_build: self.those(|fate| *fate == Fate::DidNotBuild).len(),
            not_tried: self.those(|fate| *fate == Fate::NotTried).len(),
            survivors,
        }
    }
}
