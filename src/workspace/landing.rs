//! Moving the user's branch, and moving the run's commits when that branch moved first.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::git::joined;
use super::{Repo, Workspace};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::process::Exit;
use crate::text;

/// What the log of the user's branch says of a landing, before the run's id.
pub(super) const REASON: &str = "provegreen: run ";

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
        self.keep("picked", &self.take_snapshot()?, &[])?;
        match (exit?, self.repo.tip(&self.branch)?) {
            (Exit::Code(0), Some(picked)) => {
                self.keep_commit("picked", &picked).map(|_| Ok(picked))
            }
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
        if tip != *old || old == new {
            return self.repo.contains(&tip, new);
        }
        let branch = format!("refs/heads/{}", self.start.branch);
        if let Some(checkout) = self.other_checkout_on(&self.start.branch)? {
            self.update_files_of(&checkout, old, new)?;
        }
        let reason = format!("{REASON}{}", self.run);
        self.repo.git.call(&["update-ref", "-m", &reason, &branch, &new.0, &old.0]).run()?;
        Ok(true)
    }

    pub(super) fn other_checkout_on(&self, branch: &str) -> Result<Option<Repo>> {
        let wanted = format!("branch refs/heads/{branch}");
        Ok(self.repo.other_work_trees(|facts| facts.contains(&wanted.as_str()))?.pop())
    }

    /// A fast-forward that keeps the user's uncommitted work, or changes nothing.
    fn update_files_of(&self, checkout: &Repo, old: &Oid, new: &Oid) -> Result<()> {
        checkout.wait_for_index()?;
        let on_disk = checkout.survey()?;
        let (edited, unlike_new) =
            (checkout.changed_paths(old, &on_disk)?, checkout.changed_paths(new, &on_disk)?);
        let (to_write, already_there): (Vec<_>, Vec<_>) = checkout
            .differences(old, new)?
            .into_iter()
            .partition(|it| unlike_new.contains(&checkout.in_project(&it.path)));
        let paths = to_write.iter().map(|it| checkout.in_project(&it.path));
        let mut in_the_way: BTreeSet<_> = paths.filter(|path| edited.contains(path)).collect();
        let obstacles = checkout.obstacles(&to_write);
        in_the_way.extend(obstacles.iter().map(|path| checkout.in_project(path.as_bytes())));
        if !in_the_way.is_empty() {
            return Err(Error::bad_input(
                format!("landing would overwrite uncommitted work: {}", text::list(in_the_way)),
                "commit it or move it away, then `provegreen resume`",
            ));
        }
        let stage = checkout.git.call(&["update-index", "--add", "--remove", "-z", "--stdin"]);
        stage.input(joined(already_there.iter().map(|it| &it.path))).run()?;
        checkout.git.call(&["update-index", "-q", "--refresh"]).answer()?;
        checkout.git.call(&["read-tree", "-m", "-u", &old.0, &new.0]).run()
    }
}
