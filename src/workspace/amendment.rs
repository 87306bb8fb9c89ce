//! A person's changes to a run's work during a pause.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{Repo, Workspace};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::text;

impl Workspace {
    /// How a person gets to the run's branch during a pause. Only the run's uncommitted inputs are
    /// stashed, since the branch has them too, and `resume` brings them back.
    pub fn switch_command(&self) -> String {
        let switch = format!("git switch {}", self.branch);
        let inputs = self.repo.changed(&self.start.head, &self.start.tree).unwrap_or_default();
        let inputs: Vec<_> =
            inputs.iter().map(|it| format!(":/{}", self.repo.in_checkout(it))).collect();
        match shlex::try_join(inputs.iter().map(String::as_str)) {
            Ok(paths) if !paths.is_empty() => format!("git stash -u -- {paths} && {switch}"),
            _ => switch,
        }
    }

    /// If the checkout is on the run's branch, commits its edits there and returns it to the user's.
    pub(super) fn take_amendment_from_checkout(&self) -> Result<()> {
        let (checkout, start) = (&self.checkout, &self.start);
        let Some(tip) = self.repo.tip(&self.branch)? else { return Ok(()) };
        if !checkout.is_on(&self.branch)? {
            return Ok(());
        }
        checkout.check_no_operation()?;
        checkout.wait_for_index()?;
        // `git switch` takes the user's other work along, which must not pass for an amendment.
        let (before, of_the_run) =
            (self.repo.tree_of(&tip)?, self.repo.changed(&start.head, &tip)?);
        let is_amended =
            |path: &str| of_the_run.contains(path) || checkout.is_newer_than_switch(path);
        let now = checkout.survey_of(is_amended)?;
        let amended = self.repo.graft(&before, &now.tree, is_amended)?;
        checkout.stage_from(&amended, &self.repo.changed(&before, &amended)?)?;
        if amended != before {
            checkout.set_branch(&self.branch, &self.wrap("amendment", &amended, &[tip])?)?;
        }
        let older = self.repo.changed_paths(&amended, &now.tree)?;
        let older = text::list(older.into_iter().chain(now.passed_over));
        if !older.is_empty() {
            let message = format!("edits from before `git switch` are no amendment: {older}");
            self.note(message, "they stay in your checkout");
        }
        self.switch_to_user_branch(checkout, "--no-overwrite-ignore")?;
        self.restore_uncommitted(checkout, (&start.head, &start.tree))
    }

    /// One git does it all, and a kill of this process does not stop that.
    pub(super) fn switch_to_user_branch(&self, checkout: &Repo, how: &str) -> Result<()> {
        let home = &self.start.branch;
        if self.repo.tip(home)?.is_none() {
            checkout.set_branch(home, &self.start.head)?;
        }
        checkout.git.call(&["switch", "--quiet", "--no-guess", how, home]).anonymous().run()
    }

    /// Writes files again that were uncommitted, and that git removed on leaving the run's branch.
    pub(super) fn restore_uncommitted(
        &self,
        checkout: &Repo,
        (head, tree): (&Oid, &Oid),
    ) -> Result<()> {
        let lost = self.repo.changed(head, tree)?;
        if lost.is_empty() {
            return Ok(());
        }
        let (_, survey) = checkout.survey_closely(&BTreeSet::new(), |path| lost.contains(path))?;
        checkout.write_unless_edited(&survey, head, tree)
    }

    /// The tree of the run's branch, if a person has changed it since it was left at `tip`.
    pub fn amendment(&self, tip: &Oid) -> Result<Option<Oid>> {
        // A branch that was deleted may have been made again at the run's start.
        let moved = self.repo.tip(&self.branch)?.filter(|now| *now != self.start.head);
        let now = self.repo.tree_of(moved.as_ref().unwrap_or(tip))?;
        self.check_nothing_left_elsewhere(&now)?;
        self.claim_foreign_commits()?;
        Ok((now != self.repo.tree_of(tip)?).then_some(now))
    }

    /// Fails if another work tree has the run's branch, with edits that are not in `tree`.
    pub(super) fn check_nothing_left_elsewhere(&self, tree: &Oid) -> Result<()> {
        if let Some(other) = self.checkout_on(&self.branch)? {
            let files = other.survey()?;
            if files != *tree && !self.has_kept(&files)? {
                let message = format!("{} has uncommitted changes", other.top.display());
                let hint = "commit them there, or stash them, then `provegreen resume`";
                return Err(Error::bad_input(message, hint));
            }
        }
        Ok(())
    }

    /// The tree of `tip`, if it differs with the picked inputs as a person has edited them since.
    pub fn edited_inputs(&self, tip: &Oid, pick: impl Fn(&str) -> bool) -> Result<Option<Oid>> {
        let is_picked = |path: &str| self.start.has_input(path) && pick(path);
        if !self.start.inputs.iter().any(|it| is_picked(it)) || !self.is_on_user_branch()? {
            return Ok(None);
        }
        let (tree, now) = (self.repo.tree_of(tip)?, self.checkout.survey_of(is_picked)?.tree);
        let uncommitted = self.repo.changed(&self.user_branch_tip()?, &now)?;
        let is_edit = |path: &str| uncommitted.contains(path) && is_picked(path);
        let edited = self.repo.reapply(&tree, (&self.start.tree, &now), is_edit)?;
        Ok((edited != tree).then_some(edited))
    }
}

impl Repo {
    /// Whether a file was written, or removed from its folder, since HEAD last changed its branch.
    fn is_newer_than_switch(&self, path: &str) -> bool {
        let written =
            |path: &Path| path.symlink_metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()));
        self.root.join(path).ancestors().find_map(written) >= written(&self.git_dir.join("HEAD"))
    }
}
