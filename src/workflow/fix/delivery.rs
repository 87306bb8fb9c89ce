//! A proven fix: landed or opened as a pull request, put on a branch of its own, and logged.

use super::roles::FIX;
use super::store::LedgerStore;
use crate::document::ledger::{self, Entry, Ledger};
use crate::document::tracker::Stamp;
use crate::domain::{Bug, Code, Commit, Finding, Oid, Report, State, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::Selection;
use crate::phase::message;
use crate::process::{Exit, Process};
use crate::referee::rules::{self, regression};
use crate::session::{Flow, TaskState};
use crate::stack::source;
use crate::text;
use crate::workflow::land;

pub(super) struct Fix {
    /// The start of its journal names.
    pub name: String,
    pub red: TaskState,
    pub proved: TaskState,
    pub report: Report,
}

/// A fix that an earlier version landed and did not log.
pub(super) struct Landed {
    /// Holds the work as it was judged then.
    pub judged: Oid,
    pub commits: Vec<Commit>,
}

pub(super) fn deliver(
    store: &mut LedgerStore,
    bug: &Bug,
    fix: &Fix,
    earlier: Option<&Landed>,
    as_pull_request: bool,
) -> Flow<()> {
    let (session, Fix { name, proved, .. }) = (store.session, fix);
    let (before, after) =
        (session.suite(&fix.red.proof.suite)?, session.suite(&proved.proof.suite)?);
    let mut entry = describe(store, bug, fix, &after)?;
    if as_pull_request {
        let commits = own_branch(store, fix, &proved.commits, &mut entry)?;
        entry.commits = list(&commits);
        entry.pull_request = session
            .journal
            .step(&format!("{name}/pull-request"), || open_pull_request(store, &commits, &entry))?;
        return store
            .update(&format!("{} waits in a pull request", bug.id), move |ledger, stamp| {
                record(ledger, &entry, State::Fixing, stamp)
            });
    }
    let landed = match earlier {
        Some(earlier) => [earlier.commits.clone(), land_the_rest(store, fix, earlier)?].concat(),
        None => store.land(name, proved)?,
    };
    store.build_on(proved);
    entry.commits = list(&landed);
    own_branch(store, fix, &landed, &mut entry)?;
    store.update(&format!("{} is fixed", bug.id), move |ledger, stamp| {
        record(ledger, &entry, State::Fixed, stamp)?;
        let others = fixed_on_the_way(ledger, &entry, &before, &after);
        others.iter().try_for_each(|other| record(ledger, other, State::Fixed, stamp))
    })
}

/// Lands what today's gates asked for beyond the fix that is there already.
fn land_the_rest(store: &mut LedgerStore, fix: &Fix, earlier: &Landed) -> Flow<Vec<Commit>> {
    let (session, Fix { name, proved, report, .. }) = (store.session, fix);
    let (commit, tree) = (earlier.judged.clone(), session.repo().tree_of(&earlier.judged)?);
    if tree == proved.tree {
        return Ok(Vec::new());
    }
    let mut rest =
        TaskState { base: (commit.clone(), tree), commit, commits: Vec::new(), ..proved.clone() };
    message::commit(session, &format!("{name}/rest"), &FIX, &mut rest, report)?;
    store.land(name, &rest)
}

/// Marks the bugs whose pull requests have been merged, as their tests show.
pub(super) fn take_in_merged(store: &mut LedgerStore) -> Flow<()> {
    let waiting: Vec<_> = store.ledger.waiting_in_pull_requests().collect();
    if waiting.is_empty() {
        return Ok(());
    }
    let run = store.suite()?;
    store.update("record merged pull requests", move |ledger, Stamp { round, date }| {
        waiting.iter().filter(|entry| ledger::passes(entry, &run)).try_for_each(|entry| {
            let (change, date) =
                (format!("{}, merged from {}", entry.change, entry.pull_request), date.clone());
            let merged = Entry {
                round: *round,
                date: date.clone(),
                change,
                pull_request: String::new(),
                ..entry.clone()
            };
            record(ledger, &merged, State::Fixed, &Stamp { round: *round, date })
        })
    })
}

/// A state in which a person has settled the bug meanwhile stays.
fn record(ledger: &mut Ledger, entry: &Entry, state: State, stamp: &Stamp) -> Result<()> {
    ledger.log(entry);
    let is_open = ledger.tracker.bug(&entry.bug).is_some_and(|bug| !bug.state.is_settled());
    ledger.set_state(is_open.then_some(entry.bug.as_str()).as_slice(), state, stamp)
}

/// Other bugs whose own failing tests this fix has made pass.
fn fixed_on_the_way(
    ledger: &Ledger,
    fix: &Entry,
    before: &SuiteRun,
    after: &SuiteRun,
) -> Vec<Entry> {
    let entry = |bug: &Bug| {
        let failed: Vec<_> =
            before.failed().filter(|test| ledger.is_shown_by(bug, &test.id.0)).collect();
        let Entry { bug, summary, priority, module, .. } = Entry::about(bug, fix.round, &fix.date);
        let failure = failed.first()?.failure()?.summary();
        let tests: Vec<_> = failed.iter().map(|test| test.id.to_string()).collect();
        let passing_run =
            format!("{} passed with the fix for {}", text::count(tests.len(), "test"), fix.bug);
        Some(Entry { bug, summary, priority, module, tests, failure, passing_run, ..fix.clone() })
    };
    let open = ledger.tracker.bugs().iter().filter(|bug| !bug.state.is_settled());
    open.filter_map(entry).filter(|entry| ledger::passes(entry, after)).collect()
}

fn describe(
    store: &LedgerStore,
    bug: &Bug,
    Fix { red, proved, report, .. }: &Fix,
    run: &SuiteRun,
) -> Result<Entry> {
    let (repo, stamp) = (store.session.repo(), store.stamp());
    let changed = repo.changed_paths(&red.tree, &proved.tree)?;
    let passed_at_red =
        |id: &String| red.proof.targets.iter().any(|it| it.id == *id && !it.was_red);
    let tests: Vec<_> = proved
        .proof
        .targets
        .iter()
        .map(|it| it.id.clone())
        .filter(|id| !passed_at_red(id))
        .collect();

    let stems = changed
        .iter()
        .filter(|path| source::is_source_path(path))
        .filter_map(|path| std::path::Path::new(path).file_stem()?.to_str());
    let near = [repo.files_mentioning(&proved.tree, &stems.collect::<Vec<_>>())?, changed.clone()]
        .concat();
    let related = run.passed().filter(|test| {
        !tests.contains(&test.id.0) && test.file.as_ref().is_some_and(|file| near.contains(file))
    });
    let related: Vec<_> = related.map(|test| &test.id).collect();

    let or = |text: String, instead: &str| if text.is_empty() { instead.to_owned() } else { text };
    Ok(Entry {
        root_cause: or(report.text("root_cause"), "the fixer gave none"),
        change: format!("{}; {}", text::list(&changed), report.notes())
            .trim_end_matches([';', ' '])
            .to_owned(),
        failure: red.proof.failures.first().map(|it| it.summary()).unwrap_or_default(),
        passing_run: format!(
            "{} passed in run {}",
            text::count(tests.len(), "test"),
            store.session.journal.id
        ),
        whole_suite: format!(
            "{} in {:.1} s",
            regression::tally(run),
            proved.proof.suite_time.as_secs_f64()
        ),
        rechecked: or(text::list(related), "no other test mentions the changed code"),
        tests,
        ..Entry::about(bug, stamp.round, &stamp.date)
    })
}

/// Repeats the fix on the run's starting commit. One that needs an earlier fix stays on top of that.
fn own_branch(
    store: &mut LedgerStore,
    fix: &Fix,
    stacked: &[Commit],
    entry: &mut Entry,
) -> Result<Vec<Commit>> {
    let (session, Fix { name, proved, .. }) = (store.session, fix);
    let start = &session.workspace.start.head;
    let picked: Result<Vec<Commit>, String> =
        session.journal.step(&format!("{name}/pick"), || land::pick(session, proved, start))?;
    let commits = match picked {
        Ok(picked) if stands_alone(store, fix, &picked)? => picked,
        _ => {
            let message = format!(
                "the fix for {} needs later commits than {}, so its branch holds those too",
                entry.bug,
                start.short()
            );
            store.note(Finding::new(Code::BranchStacked, message))?;
            stacked.to_vec()
        }
    };
    let Some(last) = commits.last() else { return Ok(commits) };
    let offered: Vec<Commit>;
    (entry.branch, offered) =
        session.journal.step::<_, Error>(&format!("{name}/branch"), || {
            let branch = session.workspace.offer_branch(&entry.bug, &last.sha)?;
            // A branch that was offered before holds the same work under other ids.
            let mut offered = commits.clone();
            for (back, commit) in offered.iter_mut().rev().enumerate() {
                let sha = session.repo().resolve(&format!("refs/heads/{branch}~{back}"))?;
                commit.sha = sha.unwrap_or_else(|| commit.sha.clone());
            }
            Ok((branch, offered))
        })?;
    Ok(offered)
}

fn stands_alone(
    store: &LedgerStore,
    Fix { name, proved, .. }: &Fix,
    picked: &[Commit],
) -> Result<bool> {
    let (session, Some(last)) = (store.session, picked.last()) else { return Ok(true) };
    let tree = session.repo().tree_of(&last.sha)?;
    let own = store.ledger.paths.all();
    if session.repo().changed_paths(&tree, &proved.tree)?.iter().all(|path| own.contains(path)) {
        return Ok(true);
    }
    let files = proved.proof.target_files();
    let state = TaskState { commit: last.sha.clone(), ..proved.clone() };
    let run = session.test(&format!("{name}/alone"), &state, &tree, Selection::Files(&files))?.run;
    Ok(rules::targets::pass(&proved.proof.targets, &run, &[]).passes())
}

/// Returns its address. One that a killed run opened already is taken as opened now.
fn open_pull_request(store: &LedgerStore, commits: &[Commit], entry: &Entry) -> Result<String> {
    let session = store.session;
    session.journal.sync()?;
    let (log, timeout) = (session.new_log("push")?, session.config.budget.commit_timeout);
    session.workspace.push(&entry.branch, &log, timeout)?;
    let title = commits.last().map_or(&entry.bug, |commit| &commit.subject);
    let body = entry.render(store.ledger.tracker.language);
    let gh = Process::new("gh", &session.workspace.checkout.root).args([
        "pr",
        "create",
        "--head",
        &entry.branch,
    ]);
    let gh =
        gh.args(["--base", &session.workspace.start.branch, "--title", title, "--body", &body]);
    let log = session.new_log("gh")?;
    let exit = gh.outside_the_sandbox().run(&log, timeout)?;
    let said = text::tail_of_file(&log, 1500);
    if exit != Exit::Code(0) && !said.contains("already exists") {
        let hint = "fix that (`gh auth status` checks the login), then `provegreen resume`";
        return Err(Error::broken(format!("`gh pr create` {exit}: {said}"), hint));
    }
    Ok(said
        .split_whitespace()
        .rfind(|word| word.starts_with("http"))
        .unwrap_or(&entry.branch)
        .to_owned())
}

fn list(commits: &[Commit]) -> String {
    commits
        .iter()
        .map(|commit| format!("{} {}", commit.sha.short(), commit.subject))
        .collect::<Vec<_>>()
        .join("; ")
}
