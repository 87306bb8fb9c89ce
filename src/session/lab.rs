//! The referee's `Lab` for a run: experiments run in its copy, and its journal records the results.

use super::{Session, TaskState};
use crate::domain::{Change, Content, Coverage, Oid, SuiteRun};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::Lab;
use crate::referee::rules::lint::CheckRun;
use crate::referee::rules::{Case, Edit, Layout};
use crate::referee::trial::{Limits, NotRun, Trial, TrialResults};
use crate::workspace::Repo;

#[derive(Clone, Copy)]
pub struct RunLab<'a> {
    pub session: &'a Session<'a>,
    pub state: &'a TaskState,
}

impl Lab for RunLab<'_> {
    fn repo(&self) -> &Repo {
        self.session.repo()
    }

    fn layout(&self) -> Layout {
        self.session.layout(self.state)
    }

    fn edits(&self, from: &Oid, to: &Oid) -> Result<Vec<Edit>> {
        Ok(self.session.edits(self.state, from, to)?.0)
    }

    fn changes_settings(&self, change: &Change) -> Result<bool> {
        let runner = self.session.runner()?;
        let [old, new] = [&change.before, &change.after].map(|side| match side {
            Some(Content::Text(text)) => runner.settings(&change.path, text),
            Some(Content::Opaque) | None => None,
        });
        Ok(old != new)
    }

    fn cases(&self, tree: &Oid, files: &[String]) -> Result<Vec<Case>> {
        self.session.cases(self.state, tree, files)
    }

    fn test(&self, step: &str, tree: &Oid, selection: Selection) -> Result<SuiteRun> {
        Ok(self.session.test(step, self.state, tree, selection)?.run)
    }

    fn test_command(&self) -> Result<String> {
        Ok(self.session.runner()?.command_line())
    }

    fn passes_plainly(&self, step: &str, tree: &Oid) -> Result<Option<bool>> {
        self.session.passes_plainly(step, &self.state.commit, tree)
    }

    fn other_tests(&self) -> Result<Vec<String>> {
        Ok(self.session.runner()?.other_tests())
    }

    fn coverage(&self, step: &str, tree: &Oid, selection: Selection) -> Result<Option<Coverage>> {
        let measure = || self.session.coverage(step, self.state, tree, selection);
        self.session.config.test.coverage.then(measure).transpose()
    }

    fn mutant_limits(&self) -> Limits {
        let Session { options, config, .. } = self.session;
        Limits {
            mutants: options.mutants.unwrap_or(config.mutants.limit),
            time: config.mutants.time,
        }
    }

    fn try_mutants(&self, step: &str, trial: &Trial) -> Result<Result<TrialResults, NotRun>> {
        self.session.try_mutants(step, &self.state.commit, trial)
    }

    fn check(&self, step: &str, tree: &Oid, command: &str) -> Result<CheckRun> {
        self.session.check(step, &self.state.commit, tree, command)
    }
}
