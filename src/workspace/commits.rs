//! Commits that will land. They pass the user's hooks, and have the user's name and signature.

use std::path::Path;
use std::time::Duration;

use super::Workspace;
use crate::domain::Oid;
use crate::error::{Cannot, Error, Result};
use crate::process::{Exit, Process};
use crate::{disk, text};

impl Workspace {
    /// Commits `tree`, which is checked out, on top of `parent`. The pre-commit hook has run
    /// before.
    pub fn commit(
        &self,
        parent: &Oid,
        tree: &Oid,
        message: &str,
        log: &Path,
        timeout: Duration,
    ) -> Result<Oid> {
        let message = tidy(&self.pass_message_hooks(parent, message, log, timeout)?);
        if message.is_empty() {
            let hint = "fix the hook, then `provegreen resume`";
            return Err(Error::broken("a git hook left the commit without a message", hint));
        }
        let made = self.write_commit(parent, tree, &message, log, timeout)?;
        self.keep_commit("proved", &made)?;
        self.move_branch(&made)?;
        self.run_post_commit_hook(&made, log, timeout)?;
        Ok(made)
    }

    /// Git runs in the checkout, so that every setting which depends on the place applies.
    pub(super) fn write_commit(
        &self,
        parent: &Oid,
        tree: &Oid,
        message: &str,
        log: &Path,
        timeout: Duration,
    ) -> Result<Oid> {
        let [file, answer] = ["message", "commit"].map(|name| self.copy.state.join(name));
        disk::write_unsynced(&file, message)?;
        disk::remove(&answer)?;
        let git = Process::new("git", &self.checkout.top)
            .args(["commit-tree", &tree.0, "-p", &parent.0, "-F"])
            .arg(&file)
            .args(self.copy.settings.is_on("commit.gpgsign").then_some("--gpg-sign"));
        let git = git.with_terminal().stderr_to(log);
        check(
            "`git commit-tree`",
            self.copy.index.keeping_scan(|| git.run(&answer, timeout))?,
            log,
        )?;
        Ok(Oid(std::fs::read_to_string(&answer).cannot("read", &answer)?.trim().to_owned()))
    }

    pub(super) fn message_of(&self, commit: &Oid) -> Result<String> {
        let object = self.repo.git.contents(commit)?;
        let object = String::from_utf8_lossy(&object);
        Ok(object.split_once("\n\n").unwrap_or_default().1.to_owned())
    }

    pub fn subject_of(&self, commit: &Oid) -> Result<String> {
        let message = self.message_of(commit)?;
        let lines = message.split("\n\n").next().unwrap_or_default().lines();
        Ok(lines.map(str::trim_end).collect::<Vec<_>>().join(" "))
    }
}

/// As `git commit --cleanup=whitespace` leaves a message.
fn tidy(message: &str) -> String {
    let lines: Vec<_> = message.lines().map(str::trim_end).collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

pub(super) fn succeed(what: &str, process: Process, log: &Path, timeout: Duration) -> Result<()> {
    check(what, process.with_terminal().run(log, timeout)?, log)
}

fn check(what: &str, exit: Exit, log: &Path) -> Result<()> {
    let hint = match exit {
        Exit::Code(0) => return Ok(()),
        Exit::TimedOut => {
            "a signing prompt or a hook may be waiting: unlock the key or raise \
             `budget.commit_timeout`, then `provegreen resume`"
        }
        _ => "the work is kept; fix that, then `provegreen resume`",
    };
    let said = text::tail_of_file(log, 1500);
    Err(Error::broken(format!("{what} {exit}: {said}").trim_end_matches([':', ' ']), hint))
}
