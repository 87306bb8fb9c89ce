//! Commits that will land. These go through git's porcelain, so hooks and signing apply.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::guard::hooks_in;
use super::{Workspace, locked};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::process::{Exit, Process};
use crate::{disk, text};

impl Workspace {
    /// Asked once, since no turn may change it.
    pub(super) fn hooks_folder(&self) -> Result<PathBuf> {
        let known = self.hooks_folder.get().cloned();
        let folder = known.map_or_else(|| self.repo.hooks_folder(), Ok)?;
        Ok(self.hooks_folder.get_or_init(|| folder).clone())
    }

    /// A worktree lacks hooks that live in an ignored folder, so it borrows the checkout's.
    fn hooks(&self) -> Result<PathBuf> {
        let own = self.hooks_folder()?;
        if own.exists() || !self.is_worktree() { Ok(own) } else { self.checkout.hooks_folder() }
    }

    pub(super) fn porcelain(&self, args: &[&str]) -> Result<Process> {
        let hooks = format!("core.hooksPath={}", self.hooks()?.display());
        Ok(Process::new("git", &self.repo.top)
            .args(["-c", &hooks, "-c", "maintenance.auto=false"])
            .args(args)
            .env("GIT_EDITOR", ":"))
    }

    /// Newer versions of git also take hooks from their settings.
    fn has_hooks(&self) -> Result<bool> {
        let known = locked(&self.settings).clone();
        let settings = known.map_or_else(|| self.guarded_settings(), Ok)?;
        Ok(hooks_in(&self.hooks()?).next().is_some()
            || settings.lines().any(|line| line.starts_with("hook.")))
    }

    pub fn has_pre_commit_hook(&self) -> Result<bool> {
        let hook = self.hooks()?.join("pre-commit").metadata();
        Ok(hook.is_ok_and(|hook| hook.permissions().mode() & 0o111 != 0))
    }

    /// The hook, to run on what is shown. It runs apart from the commit, so that the gates can
    /// judge the tree that it leaves.
    pub fn pre_commit_hook(&self) -> Result<Process> {
        self.porcelain(&["hook", "run", "--ignore-missing", "pre-commit"])
    }

    /// Commits `tree`, which is shown, on top of `parent`.
    pub fn commit(
        &self,
        parent: &Oid,
        tree: &Oid,
        message: &str,
        log: &Path,
        timeout: Duration,
    ) -> Result<Oid> {
        let file = self.repo.state().join("message");
        disk::jot(&file, message)?;
        let commit = ["commit", "--quiet", "--no-verify", "--cleanup=whitespace", "--file"];
        let commit = self.porcelain(&commit)?.arg(&file);
        if self.has_hooks()? {
            // `--no-verify` spares the pre-commit hook a second run, and would skip this one too.
            let check = self.porcelain(&["hook", "run", "--ignore-missing", "commit-msg", "--"])?;
            succeed("the commit-msg hook", check.arg(&file), log, timeout)?;
            succeed("`git commit`", commit, log, timeout)?;
        } else {
            self.with_eyes_closed(|| succeed("`git commit`", commit, log, timeout))?;
        }
        let made = self.repo.tip(&self.branch)?.filter(|made| made != parent);
        let is_as_judged = |made: &Oid| -> Result<bool> {
            let nth_parent = |number| self.repo.id_of(&format!("{made}^{number}"));
            let has_one_parent =
                nth_parent(1)?.as_ref() == Some(parent) && nth_parent(2)?.is_none();
            Ok(self.repo.tree_of(made)? == *tree && has_one_parent)
        };
        match made {
            Some(made) if is_as_judged(&made)? => {
                self.keep_commit("proved", &made)?;
                Ok(made)
            }
            _ => Err(Error::broken(
                "a git hook changed the commit after it was judged",
                "make such changes in the pre-commit hook, then `provegreen resume`",
            )),
        }
    }

    pub fn subject_of(&self, commit: &Oid) -> Result<String> {
        let object = self.repo.git.contents(commit)?;
        let object = String::from_utf8_lossy(&object);
        let lines = object.split("\n\n").nth(1).unwrap_or_default().lines();
        Ok(lines.map(str::trim_end).collect::<Vec<_>>().join(" "))
    }
}

pub(super) fn succeed(what: &str, process: Process, log: &Path, timeout: Duration) -> Result<()> {
    let exit = process.with_terminal().run(log, timeout)?;
    let hint = match exit {
        Exit::Code(0) => return Ok(()),
        Exit::TimedOut => {
            "a signing prompt or a hook may be waiting: unlock the key or raise \
             `budget.commit_timeout`, then `provegreen resume`"
        }
        _ => "the work is kept; mend that, then `provegreen resume`",
    };
    let said = text::tail_of_file(log, 1500);
    Err(Error::broken(format!("{what} {exit}: {said}").trim_end_matches([':', ' ']), hint))
}
