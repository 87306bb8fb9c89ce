//! What stands between a project and its first run, and how to fix each thing.

use std::collections::BTreeSet;
use std::slice;

use serde::Serialize;

use super::runner_of;
use crate::config::{self, Config};
use crate::domain::{Coverage, SuiteRun};
use crate::error::{Cannot, Error, Result};
use crate::harness::{Request, Runner, Selection};
use crate::journal::Watcher;
use crate::process::{self, Process};
use crate::referee::rules::{self, regression};
use crate::workflow::run::config_on_disk;
use crate::workspace::Repo;
use crate::{agent, disk, secrets, session, text};

const LOG: &str = "doctor.log";

#[derive(Serialize)]
pub struct Diagnosis {
    pub subject: &'static str,
    pub health: Health,
    pub detail: String,
    /// Empty when all is well.
    pub remedy: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Fine,
    /// Some runs will work, or will tell less than they could.
    Warning,
    Fault,
}

impl Diagnosis {
    fn fine(subject: &'static str, detail: impl Into<String>) -> Self {
        Self { subject, health: Health::Fine, detail: detail.into(), remedy: String::new() }
    }

    fn warning(
        subject: &'static str,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { health: Health::Warning, remedy: remedy.into(), ..Self::fine(subject, detail) }
    }

    fn fault(subject: &'static str, error: &Error) -> Self {
        Self { health: Health::Fault, ..Self::warning(subject, error.to_string(), &error.hint) }
    }
}

pub struct Doctor<'a> {
    /// Checked in place of the configuration's.
    pub agent: Option<String>,
    pub runs_tests: bool,
    pub watcher: &'a dyn Watcher,
}

impl Doctor<'_> {
    /// Goes as far as the faults allow. Only an interrupt is an error.
    pub fn examine(&self, repo: Result<Repo>) -> Result<Vec<Diagnosis>> {
        let repo = match repo {
            Ok(repo) => repo,
            Err(error) => return Ok(vec![Diagnosis::fault("git", &error)]),
        };
        let mut found = vec![git(&repo).unwrap_or_else(|error| Diagnosis::fault("git", &error))];
        let config = match config_on_disk(&repo) {
            Ok(config) => config,
            Err(error) => {
                found.push(Diagnosis::fault("configuration", &error));
                return Ok(found);
            }
        };
        let state =
            if repo.root.join(config::FILE).exists() { "is valid" } else { "is not needed" };
        found.push(Diagnosis::fine("configuration", format!("{} {state}", config::FILE)));
        found.extend(self.agents(&config));
        let confined = session::sandbox_for(&config, &repo)
            .and_then(|sandbox| sandbox.map(|it| session::confine_to(it, &repo)).transpose());
        match &confined {
            Ok(None) => {}
            Ok(Some(_)) => found.push(Diagnosis::fine("sandbox", "bubblewrap works")),
            Err(error) => {
                found.push(Diagnosis::fault("sandbox", error));
                return Ok(found);
            }
        }
        match runner_of(&repo, &config) {
            Ok(runner) => {
                let detail = format!("{}, started as `{}`", runner.name(), runner.command_line());
                found.push(Diagnosis::fine("runner", detail));
                if self.runs_tests {
                    let trial = self.try_out(&repo, &config, runner.as_ref(), &mut found);
                    let log = repo.state().join(LOG);
                    log.is_file().then(|| secrets::redact_file(&log)).transpose()?;
                    found.extend(trial.err().map(|error| Diagnosis::fault("tests", &error)));
                }
            }
            Err(error) => found.push(Diagnosis::fault("runner", &error)),
        }
        process::check_interrupt().map(|()| found)
    }

    /// No agent is called, since that would cost money.
    fn agents(&self, config: &Config) -> Vec<Diagnosis> {
        let main = self.agent.as_ref().or(config.agent.as_ref());
        let others = config.roles.values().chain(config.fix.agents.values());
        let check = |spec: &String| match agent::open(spec, &config.prices) {
            Ok(_) => Diagnosis::fine("agent", format!("{spec} is set up; it was not called")),
            Err(error) => Diagnosis::fault("agent", &config.blame(spec, error)),
        };
        let specs: BTreeSet<_> = main.into_iter().chain(others).collect();
        specs.into_iter().map(check).chain(main.is_none().then(no_agent)).collect()
    }

    /// Runs the suite in the checkout, and one passing test under the coverage tool.
    fn try_out(
        &self,
        repo: &Repo,
        config: &Config,
        runner: &dyn Runner,
        found: &mut Vec<Diagnosis>,
    ) -> Result<()> {
        repo.check_not_held()?;
        let (log, uncommitted) = (repo.state().join(LOG), repo.uncommitted()?);
        // Some runners read all of the log.
        disk::remove(&log)?;
        let see_log = format!("its output is in {}", log.display());
        self.watcher.remark("running the suite; `--quick` leaves that out");
        if let Some(command) = config.test.before.clone().or(runner.build_step()) {
            let exit = Process::shell(&command, &repo.root).run(&log, config.test.timeout)?;
            if !exit.success() {
                return Err(Error::broken(format!("`{command}` {exit}"), see_log));
            }
        }
        let folder = || tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir());
        let (for_tests, for_coverage) = (folder()?, folder()?);
        let _opened = session::open_folders([for_tests.path(), for_coverage.path()])?;
        let request = Request {
            selection: Selection::All,
            scratch: for_tests.path(),
            log: &log,
            inspect: false,
        };
        let run = runner.run(&request)?;
        found.push(tests(&run, format!("make `{}` work; {see_log}", runner.command_line())));

        if let Some(test) = run.passed().next().filter(|_| config.test.coverage) {
            let selection = Selection::Tests(slice::from_ref(test));
            let request = Request { selection, scratch: for_coverage.path(), ..request };
            found.push(match runner.coverage(&request)? {
                Coverage::Measured(_) => Diagnosis::fine("coverage", "it can be measured"),
                Coverage::Unavailable { why, remedy } => {
                    Diagnosis::warning("coverage", why, remedy)
                }
            });
        }
        let mut artifacts = repo.uncommitted()?;
        artifacts.retain(|path| !uncommitted.contains(path));
        if !artifacts.is_empty() {
            let detail = format!("the tests wrote {}", text::list(artifacts));
            found.push(Diagnosis::warning("git", detail, "commit that, or list it in .gitignore"));
        }
        Ok(())
    }
}

fn git(repo: &Repo) -> Result<Diagnosis> {
    repo.check_not_held()?;
    let (branch, _) = repo.landing_branch()?;
    let mut uncommitted = repo.uncommitted()?;
    uncommitted.retain(|path| path != config::FILE);
    if uncommitted.is_empty() {
        return Ok(Diagnosis::fine("git", format!("runs would land on {branch}")));
    }
    Ok(Diagnosis::warning(
        "git",
        format!("there are uncommitted changes: {}", text::list(uncommitted)),
        "a run takes in only its own inputs, so commit what else it needs",
    ))
}

fn no_agent() -> Diagnosis {
    let choice = match agent::present().as_slice() {
        [] => "none was found here, but `host` lets you play the roles yourself".to_owned(),
        present => format!("found here: {}", present.join(", ")),
    };
    let remedy = format!("set `agent` in {}, or pass `--agent`; {choice}", config::FILE);
    Diagnosis::warning("agent", "none is named, and only `verify` needs none", remedy)
}

fn tests(run: &SuiteRun, remedy: String) -> Diagnosis {
    let unloaded = run.load_errors.first().map(|error| error.failure.summary());
    if let Some(why) = rules::suite_blocker(run) {
        let message = format!("the suite does not run as it is: {why}");
        return Diagnosis::fault("tests", &Error::broken(message, remedy));
    }
    match run.failed().next().map(|test| format!("{} fails", test.id)).or(unloaded) {
        Some(example) => Diagnosis::warning(
            "tests",
            format!("{}; {example}", regression::tally(run)),
            "runs report old failures and go on; `provegreen green` sets an agent on them",
        ),
        None if run.tests.is_empty() => Diagnosis::warning(
            "tests",
            "the runner found none, so coverage was not tried",
            "if the project has tests, set `command` under [test] in provegreen.toml",
        ),
        None => Diagnosis::fine("tests", regression::tally(run)),
    }
}
