//! A second work tree for a run, for trees that must never be seen in the user's checkout.

use std::path::Path;

use super::{Repo, Start, Workspace, branch_of};
use crate::error::Result;

impl Workspace {
    /// Does `work` in a worktree, and leaves no branch or ref of it.
    pub fn with_scratch<T>(
        &self,
        record: &Path,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let scratch = enter(&self.checkout, &self.start, &self.run, record)?;
        let result = work(&scratch);
        let dissolved = scratch.dissolve();
        result.and_then(|value| dissolved.map(|()| value))
    }

    fn dissolve(self) -> Result<()> {
        self.leave(false)?;
        let own = [self.ref_named(""), format!("refs/heads/{}", self.branch)];
        let list = self.repo.git.call(&["for-each-ref", "--format=delete %(refname)"]);
        self.repo.git.call(&["update-ref", "--stdin"]).input(list.args(own).bytes()?).run()
    }
}

/// Gives back the worktree that a killed process of `run` still holds, if there is one.
pub fn release_scratch(checkout: &Repo, start: &Start, run: &str, record: &Path) -> Result<()> {
    match checkout.tip(&branch_of(&name(run)))? {
        Some(_) => enter(checkout, start, run, record)?.dissolve(),
        None => Ok(()),
    }
}

fn enter(checkout: &Repo, start: &Start, run: &str, record: &Path) -> Result<Workspace> {
    Workspace::enter(checkout, &Start { in_worktree: true, ..start.clone() }, &name(run), record)
}

fn name(run: &str) -> String {
    format!("{run}-scratch")
}
