//! Asks `verify` about two trees, and keeps what the guard needs of its answer.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::base::Base;
use super::{HOOK_TIME, safe};
use crate::config::Config;
use crate::domain::{Code, Finding, Oid, SuiteRun};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::{Event, Outcome, Record, Reply, Runs, Watcher};
use crate::referee::rules::{FileKind, Layout, bounds, old_tests};
use crate::session::Options;
use crate::workflow::run::{self, Launch, RunResult};
use crate::workflow::verify::{FIRST_LOOK, Purpose, Range, Request};
use crate::workflow::{Job, Plan};
use crate::workspace::Repo;
use crate::{config, disk, document, process};

/// What is left of a hook's time for ending the tests and answering.
const MARGIN: Duration = Duration::from_secs(5 * 60);
/// Begins the path from a project to anything outside it.
const OUTSIDE: &str = "../";
/// The notes that say that green may mean less than it seems.
const WORTH_A_WORD: &[Code] = &[
    Code::CheckSuppressed,
    Code::Flaky,
    Code::OldFailure,
    Code::Suspicious,
    Code::TestIdle,
    Code::TestWeaker,
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub problems: Vec<Finding>,
    pub notes: Vec<Finding>,
    /// Such as `12 passed, 1 skipped`.
    pub tally: String,
    /// How many tests fail without the change.
    pub proved: usize,
    /// The other projects that have changed, and for which there is no verdict.
    pub not_judged: Vec<String>,
    /// The project holds tests that its test command does not run.
    #[serde(default)]
    pub leaves_tests_out: bool,
}

impl Verdict {
    pub fn old_failures(&self) -> impl Iterator<Item = &Finding> {
        self.notes.iter().filter(|note| note.code == Code::OldFailure)
    }

    pub fn is_partial(&self) -> bool {
        self.problems.iter().any(|it| it.gate.as_deref() == Some(FIRST_LOOK))
    }

    /// Adds the verdict on another project of the checkout, which is reached through `folder`.
    fn add(&mut self, folder: &str, other: Self) {
        let from_here = |finding: Finding| Finding {
            path: finding.path.as_ref().map(|path| format!("{folder}{path}")),
            test: finding.test.as_ref().map(|test| format!("{folder}: {test}")),
            ..finding
        };
        self.problems.extend(other.problems.into_iter().map(from_here));
        self.notes.extend(other.notes.into_iter().map(from_here));
        self.tally += &format!("; in {folder} {}", other.tally);
        self.proved += other.proved;
    }
}

/// `Err` where there is no verdict. It is `Interrupted` only if the agent has ended the hook.
pub(super) fn judge(repo: &Repo, base: &Base, tree: &Oid, purpose: Purpose) -> Result<Verdict> {
    repo.learn_secrets()?;
    let started = Instant::now();
    let owed = base.owed.iter().filter(|test| !test.starts_with(OUTSIDE)).cloned().collect();
    let mut verdict = judge_project(repo, (base, tree), purpose, owed, started)?;
    let changed = repo.changed_paths(&base.tree, tree)?;
    let projects = |are_outside: bool| -> BTreeSet<_> {
        let paths = changed.iter().filter(|path| path.starts_with(OUTSIDE) == are_outside);
        paths.filter_map(|path| repo.project_of(path)).collect()
    };
    for prefix in projects(true) {
        let folder = repo.in_project(prefix.as_bytes());
        let owed =
            base.owed.iter().filter_map(|test| test.strip_prefix(&folder)?.strip_prefix(": "));
        let (project, owed) = (repo.clone().at(&prefix), owed.map(str::to_owned).collect());
        match judge_project(&project, (base, tree), purpose, owed, started) {
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Ok(other) if other.problems.iter().all(|it| it.code != Code::NothingTested) => {
                verdict.add(&folder, other);
            }
            _ => verdict.not_judged.push(folder),
        }
    }
    // Only a suite of its own reaches a project of another kind that lies inside this one. One of
    // the same kind is reached for sure only if the run has left no test out.
    if config_in(repo, tree).is_ok_and(|config| config.test.suites.is_empty()) {
        let is_apart = |it: &String| {
            it.len() > repo.prefix.len()
                && (verdict.leaves_tests_out || !repo.is_of_a_kind_with(it))
        };
        let apart: Vec<_> = projects(false).into_iter().filter(is_apart).collect();
        verdict.not_judged.extend(apart.iter().map(|prefix| repo.in_project(prefix.as_bytes())));
    }
    Ok(verdict)
}

fn judge_project(
    repo: &Repo,
    (base, tree): (&Base, &Oid),
    purpose: Purpose,
    must_run: Vec<String>,
    started: Instant,
) -> Result<Verdict> {
    // The work under judgement must not be able to turn the guard off.
    let old = config_in(repo, &base.tree);
    if let (Ok(_), Err(error)) = (&old, config_in(repo, tree)) {
        let message = format!("no test can run, since this no longer loads: {error}");
        let problem = Finding::new(Code::SettingsChanged, message).hint(error.hint);
        let problems = vec![to_keep(&problem.at(config::FILE, None))];
        return Ok(Verdict { problems, ..Verdict::default() });
    }
    let limit = run::config_on_disk(repo)?.budget.guard_timeout;
    let limit =
        old.map_or(limit, |old| old.budget.guard_timeout.max(limit)).min(HOOK_TIME - MARGIN);
    let base = repo.loose_commit("the conversation's base", &base.tree, base.commit.as_ref())?;
    let head = repo.loose_commit("the work tree", tree, Some(&base))?;
    let range = Range { base, head, is_work_tree: false };
    let request = Request { purpose, must_run, ..Request::about(range) };
    let launch = || Launch {
        repo,
        watcher: &Unwatched,
        options: Options::default(),
        reply: Reply::default(),
        shared_usage: None,
    };
    let left = limit.saturating_sub(started.elapsed());
    let (ran, is_late) = process::interrupt_after(left, || run::begin_verify(launch, request));
    if let Ok(RunResult { record, .. }) = &ran {
        // Another conversation may be tidying too, and that must not cost the verdict.
        let _ = keep_only(&launch(), record);
    }
    ran.and_then(verdict_of).map_err(|error| match error.kind {
        ErrorKind::Interrupted if is_late => Error::broken(
            format!("the tests took more than {}", humantime::format_duration(limit)),
            format!("raise `guard_timeout` under [budget] in {}", config::FILE),
        ),
        _ => error,
    })
}

fn config_in(repo: &Repo, tree: &Oid) -> Result<Config> {
    let bytes = repo.read_bytes(tree, &[config::FILE.into()])?.remove(config::FILE);
    Config::parse(&document::decode(&bytes.unwrap_or_default(), config::FILE)?)
}

fn verdict_of(RunResult { record, stop }: RunResult) -> Result<Verdict> {
    match (stop.outcome, stop.findings.first()) {
        (Outcome::Done | Outcome::Refused | Outcome::Waiting, _) => {}
        (Outcome::Broken | Outcome::BadInput, Some(cause)) => {
            let hint = cause.hint.replace("then `provegreen resume`", "then `provegreen verify`");
            return Err(Error::broken(&cause.message, hint));
        }
        _ => return Err(Error::interrupted()),
    }
    let problems = stop.findings.iter().map(to_keep).collect();
    let mut verdict = Verdict { problems, ..Verdict::default() };
    for event in record.events() {
        match event {
            Event::Proved(tests) => verdict.proved = tests.len(),
            Event::Judged(judgement) => {
                let suite = judgement.passed.iter().find(|it| it.gate == "whole suite");
                verdict.tally = suite.map(|it| it.evidence.clone()).unwrap_or_default();
                verdict.leaves_tests_out =
                    judgement.notes.iter().any(|it| it.code == Code::TestsLeftOut);
                let notes = judgement.notes.iter().filter(|it| WORTH_A_WORD.contains(&it.code));
                verdict.notes = notes.map(to_keep).collect();
            }
            _ => {}
        }
    }
    Ok(verdict)
}

/// Without a secret, and without what differs each time that the same thing is found.
pub(super) fn to_keep(finding: &Finding) -> Finding {
    let Finding { message, hint, test, diff, .. } = finding;
    let (test, diff) = (test.as_deref().map(safe), diff.as_deref().map(safe));
    let (message, hint) = (safe(message), safe(hint));
    Finding { message, hint, test, diff, commit: None, failure: None, ..finding.clone() }
}

/// Nobody began such a run, so no command means it unless it is named.
pub fn is_guards(run: &Record) -> bool {
    let plan = run.stored::<Plan>(&run.heading.plan);
    plan.is_ok_and(|it| matches!(it.job, Job::Verify(it) if it.purpose != Purpose::Report))
}

/// There is a run for every turn, and they must not pile up. That includes those of killed hooks.
fn keep_only(launch: &Launch, latest: &Record) -> Result<()> {
    let runs = Runs::under(&launch.repo.state());
    for record in runs.all().flatten().filter(|it| is_guards(it) && !it.is_at_work()) {
        if !record.has_ended() {
            run::abort(launch, &record)?;
        }
        if record.id != latest.id {
            launch.repo.forget_run(&record.id)?;
            disk::remove_folder(&record.folder)?;
        }
    }
    Ok(())
}

/// Whether a change holds nothing but new tests, with the stubs that a red phase may write.
pub(super) fn only_adds_tests(repo: &Repo, from: &Oid, to: &Oid) -> Result<bool> {
    let layout = Layout::new(&run::config_on_disk(repo)?.test, Vec::new());
    let changes = repo.changes(from, to)?.into_iter();
    let edits: Vec<_> = changes.map(|change| layout.edit(change, |_, _| None)).collect();
    Ok(edits.iter().any(|edit| edit.fresh_cases().next().is_some())
        && edits.iter().all(|edit| edit.kind != FileKind::Manifest)
        && bounds::check(&edits).passes()
        && old_tests::amendments(&edits, &SuiteRun::default()).is_empty())
}

/// Some agents show a hook's stderr, or take it for the answer.
struct Unwatched;

impl Watcher for Unwatched {
    fn event(&self, _: &Event) {}
    fn activity(&self, _: &str) {}
    fn remark(&self, _: &str) {}
    fn beside(&self, _: &str) -> Box<dyn Watcher> {
        Box::new(Self)
    }
}

/// The others are about the project or the machine, and are for the user to mend.
pub(super) fn is_about_the_work(problem: &Finding) -> bool {
    let others = [Code::NothingTested, Code::TestsCannotRun, Code::Broken, Code::BadInput];
    !others.contains(&problem.code)
}
