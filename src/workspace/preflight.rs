//! Whether a checkout is fit to be worked in.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Repo;
use super::git::fields;
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::{process, text};

const OLDEST_GIT: (u32, u32) = (2, 36);
/// What git leaves in its folder while a command is half done.
const OPERATIONS: &[(&str, &str)] = &[
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("rebase-merge", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

impl Repo {
    /// The branch that a run would land on, and its tip, if the checkout is fit to commit in.
    pub fn landing_branch(&self) -> Result<(String, Oid)> {
        self.check_no_operation()?;
        let branch = self.current_branch()?.ok_or_else(|| {
            let hint = "`git switch -c NAME` gives the work a branch to land on";
            Error::bad_input("HEAD is not on a branch", hint)
        })?;
        // An old git fails at this question.
        let tip = self.tip(&branch).or_else(|error| self.check_version().and(Err(error)))?;
        let tip = tip.ok_or_else(|| {
            let hint = "`git add -A && git commit` makes the first";
            Error::bad_input("the repository has no commit yet", hint)
        })?;
        if self.git.call(&["var", "GIT_COMMITTER_IDENT"]).answer()?.is_none() {
            let hint = "set `user.name` and `user.email` with `git config`";
            return Err(Error::bad_input("git does not know who is committing", hint));
        }
        Ok((branch, tip))
    }

    fn check_version(&self) -> Result<()> {
        let version = self.git.call(&["version"]).text()?;
        let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
        if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
            let (major, minor) = OLDEST_GIT;
            let hint = format!("install git {major}.{minor} or later");
            return Err(Error::bad_input(format!("{version} is too old"), hint));
        }
        Ok(())
    }

    fn operations(&self) -> impl Iterator<Item = &'static str> {
        let under_way = OPERATIONS.iter().filter(|(mark, _)| self.git_dir.join(mark).exists());
        under_way.map(|(_, command)| *command)
    }

    pub(super) fn check_no_operation(&self) -> Result<()> {
        let Some(command) = self.operations().next() else { return Ok(()) };
        Err(Error::bad_input(
            format!("a `git {command}` is under way in this checkout"),
            format!("finish it, or run `git {command} --abort`"),
        ))
    }

    /// An editor holds the lock for a moment. Only a person can know that it is stale.
    pub(super) fn wait_for_index(&self) -> Result<()> {
        let lock = self.git_dir.join("index.lock");
        for _ in 0..40 {
            if !lock.exists() {
                return Ok(());
            }
            process::sleep(Duration::from_millis(50))?;
        }
        let hint = format!("if no git command is running, remove {}", lock.display());
        Err(Error::bad_input("git's index is locked", hint))
    }

    /// The paths that differ between a tree and the index that `git add` writes to.
    fn staged_paths(&self, since: &Oid) -> Result<Vec<String>> {
        let staged = self.git.call(&["diff-index", "--cached", "--name-only", "-z", &since.0]);
        Ok(fields(&staged.bytes()?).map(|path| self.in_project(path)).collect())
    }

    /// Fails if anything is uncommitted that `is_input` rejects.
    pub fn check_clean(
        &self,
        head: &Oid,
        tree: &Oid,
        is_input: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let uncommitted =
            self.changed_paths(head, tree)?.into_iter().chain(self.staged_paths(head)?);
        let uncommitted = uncommitted.chain(self.edited_submodule_paths()?);
        let foreign: BTreeSet<_> = uncommitted.filter(|path| !is_input(path)).collect();
        if foreign.is_empty() {
            return Ok(());
        }
        Err(Error::bad_input(
            format!("the checkout has uncommitted changes: {}", text::list(foreign)),
            "commit or stash them (`git stash -u`)",
        ))
    }
}
