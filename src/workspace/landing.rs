//! Moving the user's branch, and moving the run's commits when that branch moved first.

use std::path::Path;
use std::time::Duration;

use super::git::joined;
use super::{Repo, Workspace};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::process::Exit;
use crate::text;

impl Workspace {
    pub fn home_tip(&self) -> Result<Oid> {
        let branch = &self.start.branch;
        self.repo.tip(branch)?.ok_or_else(|| {
            let hint = format!(
                "`git branch {branch} {}`, then `provegreen resume`",
                self.start.head.short()
            );
            Error::broken(format!("the branch `{branch}` is gone"), hint)
        })
    }

    /// Repeats `commit` on top of what is shown. `Err` inside names the files that conflict.
    pub fn pick(&self, commit: &Oid, log: &Path, timeout: Duration) -> Result<Result<Oid, String>> {
        let pick = self.porcelain(&["cherry-pick", "--keep-redundant-commits", &commit.0])?;
        let exit = pick.with_terminal().run(log, timeout);
        let conflicts = self.repo.git.call(&["diff", "--name-only", "--diff-filter=U"]).text()?;
        self.repo.git.call(&["cherry-pick", "--quit"]).run()?;
        self.take_snapshot()?;
        match (exit?, self.repo.tip(&self.branch)?) {
            (Exit::Code(0), Some(picked)) => Ok(Ok(picked)),
            _ if !conflicts.is_empty() => Ok(Err(text::list(conflicts.lines()))),
            (exit, _) => Err(Error::broken(
                format!("`git cherry-pick` {exit}: {}", text::tail_of_file(log, 1500)),
                "mend that, then `provegreen resume`",
            )),
        }
    }

    /// Moves the user's branch from `old` to `new`. `false` if it is no longer at `old`.
    pub fn land(&self, old: &Oid, new: &Oid) -> Result<bool> {
        let tip = self.home_tip()?;
        if self.repo.merge_base(&tip, new)?.as_ref() == Some(new) {
            return Ok(true);
        }
        if tip != *old {
            return Ok(false);
        }
        let branch = format!("refs/heads/{}", self.start.branch);
        if let Some(checkout) = self.checkout_on(&branch)? {
            self.update_files_of(&checkout, old, new)?;
        }
        let reason = format!("provegreen: run {}", self.run);
        self.repo.git.call(&["update-ref", "-m", &reason, &branch, &new.0, &old.0]).run()?;
        Ok(true)
    }

    fn checkout_on(&self, branch: &str) -> Result<Option<Repo>> {
        let listing = self.repo.git.call(&["worktree", "list", "--porcelain", "-z"]).text()?;
        let wanted = format!("branch {branch}");
        let block =
            listing.split("\0\0").find(|block| block.split('\0').any(|line| line == wanted));
        let folder = block.and_then(|block| block.split('\0').next()?.strip_prefix("worktree "));
        let repo = folder.map(Path::new).filter(|folder| folder.exists()).map(Repo::discover);
        Ok(repo.transpose()?.map(|repo| repo.at(&self.repo.prefix)))
    }

    /// A fast-forward that keeps the user's uncommitted work, or changes nothing.
    fn update_files_of(&self, checkout: &Repo, old: &Oid, new: &Oid) -> Result<()> {
        let on_disk = checkout.survey()?;
        let (edited, unlike_new) =
            (checkout.changed_paths(old, &on_disk)?, checkout.changed_paths(new, &on_disk)?);
        let (mut already_there, mut in_the_way) = (Vec::new(), Vec::new());
        for difference in checkout.differences(old, new)? {
            let path = checkout.in_project(&difference.path);
            let is_ignored_file =
                difference.before.is_empty() && checkout.root.join(&path).is_file();
            if !unlike_new.contains(&path) {
                already_there.push(difference.path);
            } else if edited.contains(&path) || is_ignored_file {
                in_the_way.push(path);
            }
        }
        if !in_the_way.is_empty() {
            return Err(Error::bad_input(
                format!("landing would overwrite uncommitted work: {}", text::list(in_the_way)),
                "commit it or move it away, then `provegreen resume`",
            ));
        }
        let stage = checkout.git.call(&["update-index", "--add", "--remove", "-z", "--stdin"]);
        stage.input(joined(already_there)).run()?;
        checkout.git.call(&["update-index", "-q", "--refresh"]).answer()?;
        checkout.git.call(&["read-tree", "-m", "-u", &old.0, &new.0]).run()
    }
}
