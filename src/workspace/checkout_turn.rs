//! A host's turn in the user's own checkout.
//!
//! The checkout stays on the user's branch, and gets the run's changes as uncommitted files.
//! Afterwards those and the turn's own edits are taken back, and what was uncommitted before is as
//! it was.

use std::collections::BTreeSet;

use super::Workspace;
use super::survey::Survey;
use super::turn_state::{CheckoutTurn, HostTurn, Place, Reading, TurnEnd};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::{disk, text};

/// In a run's record: the host's edits could not be told from a person's, so it now gets the copy.
const HOST_IN_COPY: &str = "host-in-copy";

impl Workspace {
    /// Puts the changes from `base` to `checked_out` in the checkout, once `save` has stored how to
    /// undo that. `false` if the checkout cannot take them.
    pub(super) fn begin_checkout_turn(
        &self,
        base: &Oid,
        checked_out: (&Oid, &Oid),
        may_write: bool,
        save: impl FnOnce(CheckoutTurn) -> Result<()>,
    ) -> Result<bool> {
        let (checkout, _alone) = (&self.checkout, self.checkout.lock_files()?);
        if self.start.spares_checkout
            || self.record.join(HOST_IN_COPY).exists()
            || !self.is_on_user_branch()?
            || checkout.check_no_operation().is_err()
        {
            return Ok(false);
        }
        let (staged, survey) = checkout.survey_closely(&BTreeSet::new(), |_| true)?;
        let update = self.plan_update(checkout, &survey.tree, base, checked_out)?;
        if !update.in_the_way.is_empty() {
            return Ok(false);
        }
        let (head, before, with_run_files) =
            (self.user_branch_tip()?, survey.tree.clone(), update.tree);
        let found = self.keep("found", &before, std::slice::from_ref(&head))?;
        self.keep("lent", &with_run_files, &[found])?;
        let ignored = survey.left_out.clone();
        save(CheckoutTurn {
            head,
            staged,
            before,
            with_run_files: with_run_files.clone(),
            ignored,
            may_write,
            reading: None,
        })?;
        checkout.write_files(&survey, &with_run_files).map(|()| true)
    }

    /// On another branch, every file that differs would look like the host's work.
    pub fn check_checkout_turn_is_readable(&self) -> Result<()> {
        let Some(HostTurn { place: Place::Checkout(saved), .. }) = self.hosts_turn()? else {
            return Ok(());
        };
        let home = &self.start.branch;
        if saved.reading.is_none() && !self.checkout.is_on(home)? {
            let message = format!("the turn began on `{home}`, and the checkout is elsewhere");
            return Err(Error::bad_input(message, format!("`git switch {home}`, then try again")));
        }
        self.checkout.check_no_operation()
    }

    /// Returns `given` with the turn's edits, which leave the checkout together with the run's files.
    pub(super) fn take_back(
        &self,
        step: String,
        given: Oid,
        saved: CheckoutTurn,
        why: TurnEnd,
    ) -> Result<Oid> {
        let (checkout, _alone) = (&self.checkout, self.checkout.lock_files()?);
        checkout.wait_for_index()?;
        let (staged, survey) = checkout.survey_closely(&saved.ignored, |_| true)?;
        let reading = match saved.reading.clone() {
            Some(reading) => reading,
            None => self.read_checkout_turn(&given, &saved, &survey, why)?,
        };
        let saved = Box::new(CheckoutTurn { reading: Some(reading.clone()), ..saved });
        self.save_turn(&HostTurn { step, given, place: Place::Checkout(saved) })?;

        let Reading { work, after, restored, staged: staged_before } = reading;
        checkout.write_unless_edited(&survey, &after, &restored)?;
        let taken_back = self.repo.changed(&after, &restored)?;
        let staged_by_host = &taken_back & &self.repo.changed(&staged_before, &staged)?;
        checkout.stage_from(&staged_before, &staged_by_host).map(|()| work)
    }

    fn read_checkout_turn(
        &self,
        given: &Oid,
        saved: &CheckoutTurn,
        survey: &Survey,
        why: TurnEnd,
    ) -> Result<Reading> {
        let repo = &self.repo;
        // Edits on another branch are those of a person who has gone on to other work.
        let are_hosts =
            why != TurnEnd::NeverAnnounced && self.checkout.is_on(&self.start.branch)?;
        let after = if are_hosts { survey.tree.clone() } else { saved.with_run_files.clone() };
        let mut head = self.checkout.id_of("HEAD")?.unwrap_or_else(|| saved.head.clone());
        if why == TurnEnd::HandedIn {
            head = self.fold_hosts_commits(saved, head, &after)?;
        }
        // What a person has committed or pulled meanwhile is as if it had been there before.
        let committed = repo.changed(&saved.head, &head)?;
        let arrived = &committed & &repo.changed(&saved.with_run_files, &after)?;
        let settled =
            &arrived | &(&committed & &repo.changed(&saved.before, &saved.with_run_files)?);
        let with_run_files =
            repo.graft(&saved.with_run_files, &head, |path| arrived.contains(path))?;
        let before = repo.graft(&saved.before, &head, |path| settled.contains(path))?;
        let staged = repo.graft(&saved.staged, &head, |path| committed.contains(path))?;

        let shared =
            &repo.changed(given, &with_run_files)? & &repo.changed(&with_run_files, &after)?;
        let (mut merged, mut unclear) = (Vec::new(), BTreeSet::new());
        for path in &shared {
            match self.merge_file(path, [given, &with_run_files, &after])? {
                Some(bytes) => merged.push((path.clone(), bytes)),
                None => drop(unclear.insert(path.clone())),
            }
        }
        let work = repo.reapply(given, (&with_run_files, &after), |path| !shared.contains(path))?;
        let restored = repo.graft(&before, &after, |path| unclear.contains(path))?;
        self.tell_of_unclear_edits(given, &before, &unclear)?;
        Ok(Reading { work: repo.overlay(&work, &merged)?, after, restored, staged })
    }

    /// The file of the first tree, with its changes from the second to the third, if they fit.
    fn merge_file(&self, path: &str, trees: [&Oid; 3]) -> Result<Option<Vec<u8>>> {
        let (folder, mut files) = (self.repo.temp_folder()?, Vec::new());
        for (number, tree) in trees.into_iter().enumerate() {
            let bytes = self.repo.read_bytes(tree, &[path.to_owned()])?.remove(path);
            let (Some(bytes), file) = (bytes, folder.path().join(number.to_string())) else {
                return Ok(None);
            };
            disk::write_unsynced(&file, bytes)?;
            files.push(file);
        }
        Ok(self.checkout.git.call(&["merge-file", "--stdout"]).args(files).bytes().ok())
    }

    fn tell_of_unclear_edits(
        &self,
        given: &Oid,
        before: &Oid,
        paths: &BTreeSet<String>,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        if !self.repo.read_bytes(given, &Vec::from_iter(paths.clone()))?.is_empty() {
            disk::write(&self.record.join(HOST_IN_COPY), "")?;
        }
        let message = format!(
            "your uncommitted work changed during the turn; it stays as it is now and was not \
             judged, and its earlier version is kept: {}",
            text::list(paths)
        );
        self.rescue(before, message)
    }

    /// Takes commits off the user's branch that hold the run's unproven files, or that are all the
    /// turn did. Any other may be a person's, and stays. Returns the commit that HEAD is then at.
    fn fold_hosts_commits(&self, saved: &CheckoutTurn, head: Oid, after: &Oid) -> Result<Oid> {
        let (repo, checkout, home) = (&self.repo, &self.checkout, &self.start.branch);
        if head == saved.head || !repo.contains(&head, &saved.head)? {
            return Ok(head);
        }
        let (committed, edited) =
            (repo.changed(&saved.head, &head)?, repo.changed(&saved.with_run_files, after)?);
        let holds_runs_files =
            !committed.is_disjoint(&repo.changed(&saved.before, &saved.with_run_files)?);
        let is_the_turn = saved.may_write && !edited.is_empty() && edited.is_subset(&committed);
        let range = format!("{}..{head}", saved.head);
        let plain =
            ["rev-list", "--no-merges", "--invert-grep", "--grep=^Provegreen-Run: ", &range];
        let unshared = checkout.git.call(&plain).args(["--not", "--remotes"]).text()?;
        let are_unshared =
            unshared.lines().count() == repo.commits_between(&saved.head, &head)?.len();
        if !(are_unshared && (holds_runs_files || is_the_turn)) {
            return Ok(head);
        }
        let kept = self.keep_commit("moved", &head)?;
        checkout.stage_from(&saved.staged, &committed)?;
        let (reason, branch) = ("provegreen: a turn's commits", format!("refs/heads/{home}"));
        checkout.git.call(&["update-ref", "-m", reason, &branch, &saved.head.0, &head.0]).run()?;
        let message = format!("commits made on `{home}` during the turn were folded into its work");
        self.note(message, format!("`git log {home}..{kept}` shows them"));
        Ok(saved.head.clone())
    }
}
