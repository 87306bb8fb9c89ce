//! The user's checkout, lent to the host for a turn.
//!
//! It stays on the user's branch, and gets the run's changes as uncommitted files. Afterwards those
//! and the turn's own edits are taken back, and what was uncommitted before is as it was.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Workspace;
use super::survey::Survey;
use super::turn::{HostTurn, Place, TurnEnd};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::{disk, text};

/// In a run's record: the host's edits could not be told from a person's, so it now gets the copy.
const HOST_IN_COPY: &str = "host-in-copy";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Loan {
    /// The checkout's commit, index and files before the turn.
    head: Oid,
    staged: Oid,
    before: Oid,
    /// Those files, with the run's among them.
    lent: Oid,
    ignored: BTreeSet<String>,
    may_write: bool,
    /// Saved before any file is taken back, so that a kill leaves nothing to guess.
    reading: Option<Reading>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Reading {
    /// The run's tree, with the turn's edits.
    work: Oid,
    /// The checkout's files at the end of the turn, and its files and index as they are to be.
    after: Oid,
    restored: Oid,
    staged: Oid,
}

impl Workspace {
    /// Puts the changes from `base` to `shown` in the checkout, once `save` has the loan on disk.
    /// `false` if the checkout cannot take them.
    pub(super) fn lend_checkout(
        &self,
        base: &Oid,
        shown: (&Oid, &Oid),
        may_write: bool,
        save: impl FnOnce(Loan) -> Result<()>,
    ) -> Result<bool> {
        let (checkout, _alone) = (&self.checkout, self.checkout.lock_files()?);
        if self.start.spares_checkout
            || self.record.join(HOST_IN_COPY).exists()
            || !self.is_checkout_at_home()?
            || checkout.check_no_operation().is_err()
        {
            return Ok(false);
        }
        let (staged, survey) = checkout.survey_closely(&BTreeSet::new(), |_| true)?;
        let update = self.plan_update(checkout, &survey.tree, base, shown)?;
        if !update.in_the_way.is_empty() {
            return Ok(false);
        }
        let (head, before, lent) = (self.home_tip()?, survey.tree.clone(), update.tree);
        let found = self.keep("found", &before, std::slice::from_ref(&head))?;
        self.keep("lent", &lent, &[found])?;
        let ignored = survey.left_out.clone();
        save(Loan { head, staged, before, lent: lent.clone(), ignored, may_write, reading: None })?;
        checkout.write_files(&survey, &lent).map(|()| true)
    }

    /// On another branch, every file that differs would look like the host's work.
    pub fn check_loan_can_be_read(&self) -> Result<()> {
        let Some(HostTurn { place: Place::Checkout(loan), .. }) = self.hosts_turn()? else {
            return Ok(());
        };
        let home = &self.start.branch;
        if loan.reading.is_none() && !self.checkout.is_on(home)? {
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
        loan: Loan,
        why: TurnEnd,
    ) -> Result<Oid> {
        let (checkout, _alone) = (&self.checkout, self.checkout.lock_files()?);
        checkout.wait_for_index()?;
        let (staged, survey) = checkout.survey_closely(&loan.ignored, |_| true)?;
        let reading = match loan.reading.clone() {
            Some(reading) => reading,
            None => self.read_loan(&given, &loan, &survey, why)?,
        };
        let loan = Box::new(Loan { reading: Some(reading.clone()), ..loan });
        self.save_turn(&HostTurn { step, given, place: Place::Checkout(loan) })?;

        let Reading { work, after, restored, staged: staged_before } = reading;
        checkout.write_unless_edited(&survey, &after, &restored)?;
        let taken_back = self.repo.changed(&after, &restored)?;
        let staged_by_host = &taken_back & &self.repo.changed(&staged_before, &staged)?;
        checkout.stage_from(&staged_before, &staged_by_host).map(|()| work)
    }

    fn read_loan(
        &self,
        given: &Oid,
        loan: &Loan,
        survey: &Survey,
        why: TurnEnd,
    ) -> Result<Reading> {
        let repo = &self.repo;
        // Edits on another branch are those of a person who has gone on to other work.
        let are_hosts =
            why != TurnEnd::NeverAnnounced && self.checkout.is_on(&self.start.branch)?;
        let after = if are_hosts { survey.tree.clone() } else { loan.lent.clone() };
        let mut head = self.checkout.id_of("HEAD")?.unwrap_or_else(|| loan.head.clone());
        if why == TurnEnd::HandedIn {
            head = self.fold_hosts_commits(loan, head, &after)?;
        }
        // What a person has committed or pulled meanwhile is as if it had been there before.
        let committed = repo.changed(&loan.head, &head)?;
        let arrived = &committed & &repo.changed(&loan.lent, &after)?;
        let settled = &arrived | &(&committed & &repo.changed(&loan.before, &loan.lent)?);
        let lent = repo.graft(&loan.lent, &head, |path| arrived.contains(path))?;
        let before = repo.graft(&loan.before, &head, |path| settled.contains(path))?;
        let staged = repo.graft(&loan.staged, &head, |path| committed.contains(path))?;

        let shared = &repo.changed(given, &lent)? & &repo.changed(&lent, &after)?;
        let (mut merged, mut unclear) = (Vec::new(), BTreeSet::new());
        for path in &shared {
            match self.merge_file(path, [given, &lent, &after])? {
                Some(bytes) => merged.push((path.clone(), bytes)),
                None => drop(unclear.insert(path.clone())),
            }
        }
        let work = repo.reapply(given, (&lent, &after), |path| !shared.contains(path))?;
        let restored = repo.graft(&before, &after, |path| unclear.contains(path))?;
        self.tell_of_unclear_edits(given, &before, &unclear)?;
        Ok(Reading { work: repo.overlay(&work, &merged)?, after, restored, staged })
    }

    /// The file of the first tree, with its changes from the second to the third, if they fit.
    fn merge_file(&self, path: &str, trees: [&Oid; 3]) -> Result<Option<Vec<u8>>> {
        let (folder, mut files) = (self.repo.passing_folder()?, Vec::new());
        for (number, tree) in trees.into_iter().enumerate() {
            let bytes = self.repo.read_bytes(tree, &[path.to_owned()])?.remove(path);
            let (Some(bytes), file) = (bytes, folder.path().join(number.to_string())) else {
                return Ok(None);
            };
            disk::jot(&file, bytes)?;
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
    fn fold_hosts_commits(&self, loan: &Loan, head: Oid, after: &Oid) -> Result<Oid> {
        let (repo, checkout, home) = (&self.repo, &self.checkout, &self.start.branch);
        if head == loan.head || !repo.contains(&head, &loan.head)? {
            return Ok(head);
        }
        let (committed, edited) =
            (repo.changed(&loan.head, &head)?, repo.changed(&loan.lent, after)?);
        let holds_runs_files = !committed.is_disjoint(&repo.changed(&loan.before, &loan.lent)?);
        let is_the_turn = loan.may_write && !edited.is_empty() && edited.is_subset(&committed);
        let range = format!("{}..{head}", loan.head);
        let plain =
            ["rev-list", "--no-merges", "--invert-grep", "--grep=^Provegreen-Run: ", &range];
        let unshared = checkout.git.call(&plain).args(["--not", "--remotes"]).text()?;
        let are_unshared =
            unshared.lines().count() == repo.commits_between(&loan.head, &head)?.len();
        if !(are_unshared && (holds_runs_files || is_the_turn)) {
            return Ok(head);
        }
        let kept = self.keep_commit("moved", &head)?;
        checkout.stage_from(&loan.staged, &committed)?;
        let (reason, branch) = ("provegreen: a turn's commits", format!("refs/heads/{home}"));
        checkout.git.call(&["update-ref", "-m", reason, &branch, &loan.head.0, &head.0]).run()?;
        let message = format!("commits made on `{home}` during the turn were folded into its work");
        self.note(message, format!("`git log {home}..{kept}` shows them"));
        Ok(loan.head.clone())
    }
}
