//! Branches that are made for others to see.

use std::path::Path;
use std::time::Duration;

use super::commits::succeed;
use super::{Repo, Workspace, branch_of};
use crate::domain::Oid;
use crate::error::Result;
use crate::process::Process;

impl Workspace {
    /// Puts `commit` on a new branch for `bug`, and returns its name. No older branch is moved.
    /// One on which this run has offered the same files is offered again, as it is.
    pub fn offer_branch(&self, bug: &str, commit: &Oid) -> Result<String> {
        let safe: String = bug.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        let mut branch = branch_of(&format!("fix/{}", safe.trim_start_matches('-')));
        let mut copies = 1;
        let plain = branch.clone();
        while let Some(tip) = self.repo.tip(&branch)? {
            let has_same_files = self.repo.tree_of(&tip)? == self.repo.tree_of(commit)?;
            if tip == *commit
                || has_same_files && self.trailer_of(&tip, "Provegreen-Run")? == self.run
            {
                return Ok(branch);
            }
            copies += 1;
            branch = format!("{plain}_{copies}");
        }
        self.repo.set_branch(&branch, commit)?;
        Ok(branch)
    }

    /// Pushes to the remote of the user's branch, else to `origin` or the first. Without any, does nothing.
    pub fn push(&self, branch: &str, log: &Path, timeout: Duration) -> Result<()> {
        let git = &self.repo.git;
        let own =
            git.call(&["config", &format!("branch.{}.remote", self.start.branch)]).answer()?;
        let remotes = git.call(&["remote"]).text()?;
        let liking = |remote: &&str| (Some(*remote) != own.as_deref(), *remote != "origin");
        let Some(remote) = remotes.lines().min_by_key(liking) else { return Ok(()) };
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        let push =
            Process::new("git", &self.checkout.top).args(["push", "--quiet", remote, &refspec]);
        succeed("`git push`", push, log, timeout)
    }
}

impl Repo {
    /// The nearest tag and the distance from it, else the commit's short id.
    pub fn describe(&self, commit: &Oid) -> Result<String> {
        self.git.call(&["describe", "--tags", "--always", &commit.0]).text()
    }
}
