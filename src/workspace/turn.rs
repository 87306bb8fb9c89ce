//! An agent's turn: where it is played, and the tree that it leaves.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_folder::Audience;
use super::places::Places;
use super::turn_state::{
    ENDED, HOLDER, HostTurn, OPEN, Place, SIDE, TurnEnd, holder_of, is_open, restore_modes, touch,
};
use super::{Repo, Workspace, locked, notice, old_release};
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::{disk, text};

/// In a copy's state folder: the files that are read-only for a turn, with their modes before.
const READ_ONLY: &str = "read-only.json";

/// The files at the end of a turn. It is an agent's work, and so a stored format.
#[derive(Serialize, Deserialize)]
pub struct TurnResult {
    pub tree: Oid,
    /// What the turn did that no role may, whatever the tree holds.
    pub breaches: Vec<String>,
}

impl Repo {
    /// The run whose files are in this checkout now.
    pub fn holder(&self) -> Result<Option<String>> {
        match holder_of(&self.state()) {
            Some(record) => Ok(record.file_name().map(|id| id.to_string_lossy().into_owned())),
            None => old_release::holder(self),
        }
    }

    pub fn check_not_held(&self) -> Result<()> {
        let Some(holder) = self.holder()? else { return Ok(()) };
        Err(Error::bad_input(
            format!("the unfinished run {holder} holds this checkout"),
            format!("`provegreen resume {holder}` or `provegreen abort {holder}`"),
        ))
    }
}

impl Workspace {
    /// Begins a turn on the tree that is checked out.
    pub fn begin_turn(&self, read_only: &[&str]) -> Result<()> {
        // What a test run left in a submodule must not be blamed on the agent.
        self.copy.check_out_submodules()?;
        let mode_of = |path: &&str| {
            let path = self.repo.root.join(path);
            let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            Some((path, metadata.permissions().mode()))
        };
        let files: Vec<_> = read_only.iter().filter_map(mode_of).collect();
        disk::write_unsynced(
            &self.copy.state.join(READ_ONLY),
            serde_json::to_vec(&files).unwrap_or_default(),
        )?;
        self.copy.index.invalidate_scan();
        for (path, mode) in files {
            // This only saves the agent a wasted attempt: the gates compare content.
            let _ = fs::set_permissions(path, Permissions::from_mode(mode & !0o222));
        }
        Ok(())
    }

    /// Leaves the turn to the host, and returns the project root in which it is to work: the
    /// checkout's if that can take the run's changes since `base`, else the copy's.
    pub fn hand_to_host(&self, step: &str, base: &Oid, may_write: bool) -> Result<PathBuf> {
        let (commit, given) = self.checked_out()?;
        let holder = match self.is_side_copy() {
            true => format!("{}/{SIDE}", self.run),
            false => self.run.clone(),
        };
        let open = |place, state: &Path| {
            self.save_turn(&HostTurn { step: step.to_owned(), given: given.clone(), place })?;
            disk::write(&state.join(HOLDER), &holder)
        };
        let in_checkout =
            |checkout_turn| open(Place::Checkout(Box::new(checkout_turn)), &self.checkout.state());
        if self.begin_checkout_turn(base, (&commit, &given), may_write, in_checkout)? {
            self.unlock_files()?;
            return Ok(self.checkout.root.clone());
        }
        let ignored = locked(&self.copy.ignored).clone();
        open(Place::Copy { commit, ignored }, &self.slot.state)?;
        notice::point_to(&self.checkout, &self.copy.git_folder.path)?;
        Ok(self.repo.root.clone())
    }

    fn checked_out(&self) -> Result<(Oid, Oid)> {
        let no_turn = || Error::broken("no turn is open in the copy", "`provegreen resume`");
        locked(&self.copy.checked_out).clone().ok_or_else(no_turn)
    }

    pub(super) fn hosts_turn(&self) -> Result<Option<HostTurn>> {
        disk::read_json(&self.turns.join(OPEN))
    }

    pub(super) fn save_turn(&self, turn: &HostTurn) -> Result<()> {
        disk::write_json(&self.turns.join(OPEN), turn)
    }

    /// The step of the host's turn that an earlier process began and did not end.
    pub fn open_turn(&self) -> Result<Option<String>> {
        Ok(self.hosts_turn()?.map(|turn| turn.step))
    }

    /// Whether the work of the turn that is ending lies in the copy.
    pub fn is_turn_in_copy(&self) -> Result<bool> {
        let is_held = || holder_of(&self.slot.state).is_some();
        Ok(self.hosts_turn()?.is_none_or(|it| matches!(it.place, Place::Copy { .. }) && is_held()))
    }

    /// The files that the host's last turn began with, once it has ended.
    pub fn start_of_turn(&self) -> Result<Option<Oid>> {
        Ok(disk::read_json::<HostTurn>(&self.turns.join(ENDED))?.map(|turn| turn.given))
    }

    /// Whether a host's work lies in the copy. If so, the copy knows again what that began with.
    pub(super) fn take_up_turn_in_copy(&self) -> Result<bool> {
        let Some(HostTurn { given, place: Place::Copy { commit, ignored }, .. }) =
            self.hosts_turn()?.filter(|_| holder_of(&self.slot.state).is_some())
        else {
            return self.unlock_files().map(|_| false);
        };
        *locked(&self.copy.ignored) = ignored;
        *locked(&self.copy.checked_out) = Some((commit, given));
        Ok(true)
    }

    /// Reads the turn's work, and restores the checkout if the turn took place there. Safe to
    /// repeat.
    pub fn end_turn(&self) -> Result<TurnResult> {
        let (given, mut left) = match self.hosts_turn()? {
            None => (self.checked_out()?.1, self.read_copy()?),
            Some(turn) => (turn.given.clone(), self.read_hosts_turn(turn, TurnEnd::HandedIn)?),
        };
        let hooks = text::list(self.changed_hooks(&given, &left.tree)?);
        left.breaches
            .extend((!hooks.is_empty()).then(|| format!("git's hooks were changed: {hooks}")));
        Ok(left)
    }

    /// Ends a host's turn that will not be judged.
    pub fn drop_turn(&self, why: TurnEnd) -> Result<()> {
        let Some(turn) = self.hosts_turn()? else { return Ok(()) };
        let given = turn.given.clone();
        let work = self.read_hosts_turn(turn, why)?.tree;
        let paths = text::list(self.repo.changed_paths(&given, &work)?);
        if !paths.is_empty() {
            self.rescue(&work, format!("edits that no gate had accepted were set aside: {paths}"))?;
        }
        self.forget_turn()
    }

    fn read_hosts_turn(&self, turn: HostTurn, why: TurnEnd) -> Result<TurnResult> {
        let tree = match turn.place {
            Place::Read(tree) => tree,
            Place::Checkout(checkout_turn) => {
                self.take_back(turn.step, turn.given, *checkout_turn, why)?
            }
            Place::Copy { .. } if self.take_up_turn_in_copy()? => return self.read_copy(),
            Place::Copy { .. } => {
                let message =
                    "the copy in which the host worked was not found, so its turn is empty";
                self.note(message.into(), "look in the folder that the turn's prompt named");
                turn.given
            }
        };
        Ok(TurnResult { tree, breaches: Vec::new() })
    }

    fn read_copy(&self) -> Result<TurnResult> {
        let (copy, (commit, _)) = (&self.copy, self.checked_out()?);
        copy.make_top()?;
        let unlocked = self.unlock_files()?;
        let edited = text::list(copy.check_out_submodules()?);
        let look = copy.index.look();
        self.touch_files(&look.places, unlocked)?;
        let tree = copy.finish_scan(look)?.tree;
        copy.reset_git_folder(&commit, Audience::Agents)?;
        let breach =
            format!("files of a submodule were changed, which no commit here holds: {edited}");
        Ok(TurnResult { tree, breaches: Vec::from_iter((!edited.is_empty()).then_some(breach)) })
    }

    /// Call this once the turn's work is recorded.
    pub fn forget_turn(&self) -> Result<()> {
        if !is_open(&self.turns) {
            return Ok(());
        }
        for state in self.held_states() {
            notice::remove(&state).and_then(|()| disk::remove(&state.join(HOLDER)))?;
        }
        disk::move_to(&self.turns.join(OPEN), &self.turns.join(ENDED))
    }

    /// The state of the checkout or of the copy, whichever this run's host works in.
    pub(super) fn held_states(&self) -> Vec<PathBuf> {
        let mut states = vec![self.checkout.state(), self.slot.state.clone()];
        states.retain(|state| holder_of(state).as_ref() == Some(&self.turns));
        states
    }

    /// Makes the files writable again that the last turn in this copy found read-only.
    fn unlock_files(&self) -> Result<Vec<PathBuf>> {
        let file = self.copy.state.join(READ_ONLY);
        let files: Vec<_> = disk::read_json(&file).ok().flatten().unwrap_or_default();
        restore_modes(&files);
        disk::remove(&file).map(|()| files.into_iter().map(|(path, _)| path).collect())
    }

    /// Gives each touched file the time of now, so that no build cache takes it for an old one.
    fn touch_files(&self, places: &Places, unlocked: Vec<PathBuf>) -> Result<()> {
        let touched = self.copy.index.touched_files(places)?;
        let touched = touched.iter().map(|path| self.repo.top.join(OsStr::from_bytes(path)));
        touched.chain(unlocked).for_each(|path| touch(&path));
        Ok(())
    }
}
