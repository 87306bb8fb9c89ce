//! The files of the bug loop as one value. They are its only state, so any machine can go on.

mod fix_log;
pub mod import;
mod other_text;
mod page;
mod paths;
mod queue;
mod report;
mod rounds;
mod spec;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeSet;

pub use fix_log::Entry;
pub use other_text::{Judgement, Unlisted};
pub use paths::Paths;
pub use queue::{Layers, Triage};
pub use report::Findings;
pub use rounds::{Conclusion, Counts, Round};
pub use spec::{Excuse, NotRun, SpecCase};
pub use verdict::{Blocker, passes};

use super::markup::{self, mentions};
use super::tracker::{NewBug, Stamp, Tracker};
use crate::config::FixConfig;
use crate::domain::{Bug, Failure, State, SuiteRun};
use crate::error::{Error, Result};
use page::Page;

#[derive(Clone)]
pub struct Ledger {
    pub paths: Paths,
    pub tracker: Tracker,
    /// Empty if the project has no product definition.
    pub product: String,
    pub spec: Vec<SpecCase>,
    /// The files of the specification that have text, and no case that could be found.
    pub specs_without_cases: Vec<String>,
    fix_log: Page,
    entries: Vec<Entry>,
    rounds: Page,
    product_issues: Page,
    report: Page,
    post_mortem: Page,
}

impl Ledger {
    /// `file` gives a path's bytes, if there is such a file.
    pub fn read(
        paths: &Paths,
        config: &FixConfig,
        file: impl Fn(&str) -> Result<Option<Vec<u8>>>,
    ) -> Result<Self> {
        let page = |path: &String| Page::read(path, file(path)?);
        let texts = |paths: &[String]| -> Result<Vec<_>> {
            paths.iter().map(|path| Ok(page(path)?.text.replace('\u{feff}', ""))).collect()
        };
        let tracker = file(&paths.tracker)?.ok_or_else(|| {
            let hint = "its updates are committed, so it has to be a file of the project that git does not ignore";
            Error::bad_input("git does not have the tracker", hint).at(&paths.tracker, None)
        })?;
        let fix_log = page(&paths.fix_log)?;
        let (spec, specs_without_cases) = spec::read(&paths.specs, &texts(&paths.specs)?);
        Ok(Self {
            paths: paths.clone(),
            tracker: Tracker::read(&paths.tracker, &tracker, config)?,
            product: texts(&paths.product)?.join("\n").trim().to_owned(),
            spec,
            specs_without_cases,
            entries: fix_log::read(&fix_log),
            fix_log,
            rounds: page(&paths.rounds)?,
            product_issues: page(&paths.product_issues)?,
            report: page(&paths.report)?,
            post_mortem: page(&paths.post_mortem)?,
        })
    }

    /// The files that differ from `earlier`, with their new bytes.
    pub fn changes_since(&self, earlier: &Self) -> Vec<(String, Vec<u8>)> {
        self.written()
            .into_iter()
            .zip(earlier.written())
            .filter(|(now, then)| now != then)
            .map(|it| it.0)
            .collect()
    }

    fn written(&self) -> [(String, Vec<u8>); 6] {
        let Paths { tracker, fix_log, rounds, product_issues, report, post_mortem, .. } =
            self.paths.clone();
        [
            (tracker, self.tracker.bytes()),
            (fix_log, self.fix_log.bytes()),
            (rounds, self.rounds.bytes()),
            (product_issues, self.product_issues.bytes()),
            (report, self.report.bytes()),
            (post_mortem, self.post_mortem.bytes()),
        ]
    }

    pub fn set_state(&mut self, ids: &[&str], state: State, stamp: &Stamp) -> Result<()> {
        self.tracker = self.tracker.with_state(ids, state, stamp)?;
        Ok(())
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Each bug's last entry.
    fn last_entries(&self) -> Vec<Entry> {
        let (mut entries, mut seen) = (self.entries.clone(), BTreeSet::new());
        entries.reverse();
        entries.retain(|entry| seen.insert(entry.bug.clone()));
        entries.reverse();
        entries
    }

    pub fn log(&mut self, entry: &Entry) {
        let language = self.tracker.language;
        self.fix_log.append(language.pick("Fix log", "修复记录"), &entry.render(language));
        self.entries = fix_log::read(&self.fix_log);
    }

    /// Earlier entries of the fix log that may help with `bug`.
    pub fn similar_fixes(&self, bug: &Bug) -> String {
        let alike = fix_log::similar(&self.entries, bug).into_iter();
        alike.map(|entry| entry.render(self.tracker.language)).collect::<Vec<_>>().join("\n")
    }

    pub fn rounds(&self) -> Vec<Round> {
        rounds::read(&self.rounds).into_iter().map(|(_, round)| round).collect()
    }

    pub fn last_round(&self) -> u32 {
        rounds::highest(&self.rounds)
    }

    pub fn write_round(&mut self, round: &Round) {
        rounds::write(&mut self.rounds, round, self.tracker.language);
    }

    /// An id that is not `taken`, and that no bug has, or had when a log was written. Nor does a case
    /// of the specification have it, which the bug's fix would seem to prove.
    pub fn next_id(&self, taken: &[String]) -> String {
        let in_rounds =
            self.rounds().into_iter().flat_map(|round| [round.serious, round.new_bugs].concat());
        let known: Vec<_> =
            in_rounds.chain(self.entries.iter().map(|entry| entry.bug.clone())).collect();
        let cases = self.spec.iter().map(SpecCase::id_in_its_file);
        self.tracker.next_id(known.iter().chain(taken).map(String::as_str).chain(cases))
    }

    pub fn file(&mut self, bug: &NewBug, stamp: &Stamp) -> Result<()> {
        if let Some(other) = self.tracker.bug(&bug.id) {
            let message = format!("the run has given the id {} to another bug", bug.id);
            let hint = "give this one a new id, then `provegreen resume`";
            return Err(Error::bad_input(message, hint).at(&self.paths.tracker, Some(other.line)));
        }
        self.tracker = self.tracker.with_bug(bug, stamp)?;
        Ok(())
    }

    pub fn move_to_product(&mut self, bug: &Bug, why: &str, stamp: &Stamp) -> Result<()> {
        let say = |english, chinese| self.tracker.language.pick(english, chinese);
        let facts = page::facts([
            (say("Moved", "转入"), format!("Round {}, {}", stamp.round, stamp.date).as_str()),
            (say("Priority", "优先级"), &bug.rank().to_string()),
            (say("Module", "涉及模块"), &bug.module),
            (say("Why it needs a product decision", "需要产品决策的原因"), why),
        ]);
        let title = markup::escape(&format!("{}: {}", bug.id, bug.summary));
        self.product_issues
            .append(say("Product issues", "产品问题追踪台"), &format!("## {title}\n\n{facts}"));
        self.set_state(&[&bug.id], State::ProductIssue, stamp)
    }

    /// Whether a bug that does not claim to be fixed accounts for this failing test.
    pub fn explains(&self, test: &str) -> bool {
        let name = in_prose(test);
        let named = self.tracker.bugs().iter().filter(|bug| mentions(&bug.entry, &name));
        named.chain(self.proved_by(test)).any(|bug| !claims_a_fix(bug))
    }

    /// Whether the tracker or the fix log gives this test as the bug's own.
    pub fn is_shown_by(&self, bug: &Bug, test: &str) -> bool {
        mentions(&bug.entry, &in_prose(test))
            || self.proved_by(test).is_some_and(|it| it.id == bug.id)
    }

    /// The entries of fixes that were opened as pull requests, and are not known to be merged.
    pub fn waiting_in_pull_requests(&self) -> impl Iterator<Item = Entry> {
        let is_waiting = |bug: &Bug| bug.state == State::Fixing || claims_a_fix(bug);
        let opened = self.last_entries().into_iter().filter(|entry| !entry.pull_request.is_empty());
        opened.filter(move |entry| self.tracker.bug(&entry.bug).is_some_and(is_waiting))
    }

    /// Moves each fixed bug on whose logged tests passed in the full regression.
    pub fn mark_verified(&mut self, regression: &SuiteRun, stamp: &Stamp) -> Result<()> {
        let entries = self.last_entries();
        let proved =
            entries.iter().filter(|entry| entry.shows_red_and_green() && passes(entry, regression));
        let fixed = proved.filter(|entry| {
            self.tracker.bug(&entry.bug).is_some_and(|bug| bug.state == State::Fixed)
        });
        let ids: Vec<_> = fixed.map(|entry| entry.bug.as_str()).collect();
        self.set_state(&ids, State::Verified, stamp)
    }

    /// The bug whose evidence in the fix log is this test.
    pub fn proved_by(&self, test: &str) -> Option<&Bug> {
        let test = markup::one_line(test);
        let mut logged = self.entries.iter().rev().filter(|entry| entry.tests.contains(&test));
        logged.find_map(|entry| self.tracker.bug(&entry.bug))
    }
}

fn claims_a_fix(bug: &Bug) -> bool {
    matches!(bug.state, State::Fixed | State::Verified)
}

/// How a bug names a test. An id that could be an ordinary word or phrase needs backticks.
pub fn in_prose(test: &str) -> String {
    if test.contains(['_', ':', '/', '.', '>']) { test.to_owned() } else { format!("`{test}`") }
}

/// Stands for the id of a file's tests when it does not load. Its bare path would not do, as any
/// bug in that file may give it.
pub fn loading(file: &str) -> String {
    format!("loading:{file}")
}

/// Each test that fails in `run`, and each file that does not load, once.
pub fn failures(run: &SuiteRun) -> Vec<Failure> {
    let tests = run.failed().filter_map(|test| {
        Some(Failure {
            test: test.id.to_string(),
            file: test.file.clone().unwrap_or_default(),
            ..test.failure()?.clone()
        })
    });
    let files = run.load_errors.iter().map(|error| {
        let file = error.file.clone().unwrap_or_default();
        Failure { test: loading(&file), file, ..error.failure.clone() }
    });
    let mut seen = BTreeSet::new();
    tests.chain(files).filter(|failure| seen.insert(failure.test.clone())).collect()
}
