//! Restores a work tree that version 0.1.0 left in the middle of a run.
//!
//! That release worked in the checkout itself or in a linked worktree. After a kill, or during a
//! host's turn, it left the work tree on the run's branch, with these files in git's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use super::snapshot::copy_index;
use super::turn_state::{HostTurn, Place, restore_modes};
use super::{Repo, Workspace, branch_of, notice};
use crate::domain::Oid;
use crate::error::{Cannot, Result};
use crate::{disk, text};

const HELD_CHECKOUT: &str = "custody.json";
/// Another program may be writing to these, so they are put back only if they are gone.
const LIVE: &[&str] = &["db", "log", "sqlite", "sqlite3"];

/// The work tree as the run found it.
#[derive(Deserialize)]
struct HeldCheckout {
    run: String,
    head: Oid,
    tree: Oid,
    ignored: BTreeSet<String>,
}

/// The turn that was open.
#[derive(Deserialize)]
struct Watch {
    turn: String,
    locked: Vec<(PathBuf, u32)>,
    git: Guarded,
}

#[derive(Deserialize)]
struct Guarded {
    files: BTreeMap<PathBuf, Hook>,
}

#[derive(Deserialize)]
struct Hook {
    bytes: Vec<u8>,
    mode: u32,
    link: Option<PathBuf>,
}

fn held_checkout(repo: &Repo) -> Result<Option<HeldCheckout>> {
    disk::read_json(&repo.state().join(HELD_CHECKOUT))
}

pub(super) fn holder(repo: &Repo) -> Result<Option<String>> {
    let Some(HeldCheckout { run, .. }) = held_checkout(repo)? else { return Ok(None) };
    Ok(repo.is_on(&branch_of(&run))?.then_some(run))
}

impl Workspace {
    /// Returns whether a turn was open, whose work is then ready to be judged or dropped.
    pub(super) fn restore_checkout_of_old_release(&self) -> Result<bool> {
        let own = format!("branch refs/heads/{}", self.branch);
        let linked = |facts: &[&str]| facts.iter().any(|fact| fact.starts_with(&own));
        let mut had_turn = false;
        for repo in self.checkout.other_work_trees(linked)?.iter().chain([&self.checkout]) {
            let scratch = format!("{}-scratch", self.run);
            if let Some(found) =
                held_checkout(repo)?.filter(|it| it.run == self.run || it.run == scratch)
            {
                had_turn |= self.restore_held_checkout(repo, &found)?;
            }
        }
        Ok(had_turn)
    }

    fn restore_held_checkout(&self, repo: &Repo, found: &HeldCheckout) -> Result<bool> {
        let (state, is_checkout) = (repo.state(), repo.top == self.checkout.top);
        let watch: Option<Watch> = disk::read_json(&state.join("turn.json"))?;
        watch.iter().for_each(|watch| restore_modes(&watch.locked));
        let is_held = repo.is_on(&branch_of(&found.run))?;
        if is_held {
            repo.wait_for_index()?;
            let (staged, now) = repo.survey_keeping_out(&found.ignored)?;
            if found.run == self.run {
                self.save_files_of(&state, &now, watch.as_ref())?;
            }
            // Git removes the run's new files only if it tracks them.
            repo.stage_from(&now, &repo.changed(&staged, &now)?)?;
            match is_checkout {
                true => self.switch_to_user_branch(repo, "--discard-changes")?,
                false => repo.git.call(&["checkout", "--quiet", "--force", "--detach"]).run()?,
            }
        }
        if is_checkout {
            self.restore_as_found(found, is_held)?;
        }
        self.restore_saved_files(repo, watch.as_ref())?;
        if found.run != self.run {
            repo.forget_run(&found.run)?;
        }
        notice::remove(&state)?;
        for name in ["turn.json", "shown.json", "found-index", "index", HELD_CHECKOUT] {
            disk::remove(&state.join(name))?;
        }
        Ok(is_held && watch.is_some())
    }

    /// An open turn's files are its work. Without one, whatever differs is a person's.
    fn save_files_of(&self, state: &Path, now: &Oid, watch: Option<&Watch>) -> Result<()> {
        let checked_out: Option<Oid> = disk::read_json(&state.join("shown.json"))?;
        let given = checked_out.unwrap_or_else(|| self.start.tree.clone());
        if let Some(Watch { turn, .. }) = watch {
            return self.save_turn(&HostTurn {
                step: turn.clone(),
                given,
                place: Place::Read(now.clone()),
            });
        }
        match text::list(self.repo.changed_paths(&given, now)?).as_str() {
            "" => Ok(()),
            paths => {
                self.rescue(now, format!("edits that no gate had accepted were set aside: {paths}"))
            }
        }
    }

    fn restore_as_found(&self, found: &HeldCheckout, was_held: bool) -> Result<()> {
        let checkout = &self.checkout;
        if checkout.is_on(&self.start.branch)? {
            self.restore_uncommitted(checkout, (&found.head, &found.tree))?;
        }
        let index = checkout.state().join("found-index");
        if was_held && index.exists() && self.user_branch_tip()? == found.head {
            copy_index(&index, &checkout.git_dir.join("index"))?;
            checkout.git.call(&["update-index", "-q", "--refresh"]).answer()?;
        }
        Ok(())
    }

    /// Ignored files and hooks that were saved before a turn, or moved out of a tracked file's way.
    fn restore_saved_files(&self, repo: &Repo, watch: Option<&Watch>) -> Result<()> {
        let (folder, mut saved) = (repo.state().join("belongings"), Vec::new());
        for file in
            WalkDir::new(&folder).into_iter().flatten().filter(|it| !it.file_type().is_dir())
        {
            let below = file.path().strip_prefix(&folder).cannot("read", &folder)?;
            saved.push((file.path().to_owned(), repo.top.join(below)));
        }
        let hooks = watch.iter().flat_map(|watch| &watch.git.files);
        for (number, (place, hook)) in hooks.enumerate() {
            let copy = repo.state().join(format!("hook-{number}"));
            match &hook.link {
                Some(link) => disk::remove(&copy).and_then(|()| disk::link(link, &copy))?,
                None => {
                    disk::write(&copy, &hook.bytes)?;
                    fs::set_permissions(&copy, Permissions::from_mode(hook.mode))
                        .cannot("write", &copy)?;
                }
            }
            saved.push((copy, place.clone()));
        }
        let list = self.record.join("displaced.json");
        let displaced: Vec<(String, PathBuf)> = disk::read_json(&list)?.unwrap_or_default();
        let displaced = displaced.into_iter().map(|(path, copy)| (copy, repo.top.join(path)));
        saved.extend(displaced.filter(|(copy, place)| exists(copy) && !exists(place)));
        saved.iter().try_for_each(|(copy, place)| self.put_back(copy, place))?;
        disk::remove(&list).and_then(|()| disk::remove_folder(&folder))
    }

    /// Where the two differ, both stay: one in its place, and one in the run's record.
    fn put_back(&self, copy: &Path, place: &Path) -> Result<()> {
        let content = |path: &Path| {
            let link = fs::read_link(path).ok();
            (link.is_none().then(|| fs::read(path).ok()), link)
        };
        if exists(place) && content(copy) == content(place) {
            return disk::remove(copy);
        }
        let is_live = place.extension().is_some_and(|it| LIVE.iter().any(|live| it == *live));
        let has_no_room = place.ancestors().skip(1).any(Path::is_file);
        if exists(place) || has_no_room {
            let shelves = (1..).map(|number: u32| self.record.join(format!("set-aside/{number}")));
            let shelf = shelves.into_iter().find(|shelf| !shelf.exists()).unwrap_or_default();
            let aside = shelf.join(place.file_name().unwrap_or_default());
            let message =
                format!("{} changed during a turn, and both versions are kept", place.display());
            self.note(message, format!("the other one is {}", aside.display()));
            if is_live || has_no_room {
                return disk::move_to(copy, &aside);
            }
            disk::move_to(place, &aside)?;
        }
        disk::move_to(copy, place)
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
