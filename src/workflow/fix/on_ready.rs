//! `fix.on_ready`: the project's own command for a release that is ready.

use crate::config::{self, Config};
use crate::domain::Oid;
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::process::Process;
use crate::workspace::Workspace;
use crate::{secrets, text};

/// The step that holds the commit which is ready for release.
pub(super) const READY: &str = "ready";

/// Runs `fix.on_ready` in the checkout.
pub fn run_on_ready(journal: &Journal, workspace: &Workspace, config: &Config) -> Result<()> {
    let (Some(command), Some(ready)) = (&config.fix.on_ready, journal.result::<Oid>(READY)?) else {
        return Ok(());
    };
    journal.step("on-ready", || {
        check_checkout_is_at(&ready, workspace)?;
        journal.watcher.remark(&format!("the release is ready: running `{command}`"));
        let log = journal.folder.join("on-ready.log");
        let process =
            Process::shell(command, &workspace.checkout.root).env("PROVEGREEN_COMMIT", &ready.0);
        let exit = process.outside_the_sandbox().run(&log, config.budget.agent_timeout)?;
        secrets::redact_file(&log)?;
        let message = format!("`{command}` {exit}: {}", text::tail_of_file(&log, 1500));
        exit.success().then_some(()).ok_or_else(|| {
            Error::broken(message, "fix that, then `provegreen resume` runs it again")
        })
    })
}

/// The command sees the checkout's files, so these have to be the ones that were judged.
fn check_checkout_is_at(ready: &Oid, workspace: &Workspace) -> Result<()> {
    let Workspace { checkout, start, .. } = workspace;
    let home = &start.branch;
    if workspace.user_branch_tip()? != *ready {
        let message = format!("`{home}` has moved since {} was found ready", ready.short());
        let hint = "`provegreen abort`, then `provegreen fix` judges it as it is now";
        return Err(Error::bad_input(message, hint));
    }
    let hint = |step: &str| format!("{step}, then the same `provegreen fix` runs `fix.on_ready`");
    if checkout.current_branch()?.as_ref() != Some(home) {
        let message = format!("the release is on `{home}`, and the checkout is elsewhere");
        return Err(Error::bad_input(message, hint(&format!("`git switch {home}`"))));
    }
    let is_input = |path: &str| path == config::FILE || start.has_input(path);
    checkout.check_clean(ready, &checkout.survey()?, is_input).map_err(|mut error| {
        if error.kind == ErrorKind::BadInput {
            error.hint = hint("stash them (`git stash -u`)");
        }
        error
    })
}
