//! The copies of one checkout: where they lie, which one a run gets, and how many stay.

use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, ffi};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::{Repo, mirror, turn_state};
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Result};
use crate::lock::Lock;

/// More are made while more runs work at once, and removed when their command ends.
const MOST_KEPT: u32 = 4;
/// Every so many slots are for mutants, so that no verdict rests on a cache that one has written.
const MUTANTS_EVERY: u32 = 3;
const SLOT: &str = "copy-";
/// In a pool, it names the git folder of the checkout. Each run renews it.
const OWNER: &str = "owner";
/// A repository may only have been moved, or lie on a disk that is not mounted now.
const ORPHANS_STAY: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A place for one copy. No other run can take it while this lives.
pub struct Slot {
    /// It has the checkout's own name, which some builds depend on.
    pub top: PathBuf,
    /// What provegreen knows of the copy. It lies in the user's git folder, out of an agent's way.
    pub(super) state: PathBuf,
    pub(super) cache: PathBuf,
    folder: PathBuf,
    _lock: Lock,
}

pub fn user_cache() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))
}

/// Runners crawl copies that lie inside a project. Installed skills may edit under this name.
pub(super) fn pool(checkout: &Repo) -> PathBuf {
    let is_usable = |cache: &PathBuf| {
        !cache.starts_with(&checkout.top) && disk::make_folder(&cache.join("provegreen")).is_ok()
    };
    let cache = user_cache().filter(is_usable).unwrap_or_else(env::temp_dir);
    let id = Oid::of(checkout.git_dir.as_os_str().as_bytes());
    // Runners report real paths, and any part of this one may be a link to another disk.
    let pools = cache.join("provegreen/worktrees");
    let real = disk::make_folder(&pools).ok().and_then(|()| pools.canonicalize().ok());
    real.unwrap_or(pools).join(id.short())
}

impl Slot {
    /// The one in which the run of `record` has a host's turn open, else the first that is free.
    pub(super) fn claim(checkout: &Repo, record: &Path, is_for_mutants: bool) -> Result<Self> {
        let pool = pool(checkout);
        disk::make_folder(&pool)?;
        fs::set_permissions(&pool, Permissions::from_mode(0o700)).cannot("protect", &pool)?;
        disk::write_unsynced(&pool.join(OWNER), checkout.git_dir.as_os_str().as_bytes())?;
        let holder = |number| turn_state::holder_of(&state_of(checkout, number));
        let own = numbers_in(&pool).into_iter().find(|it| holder(*it).as_deref() == Some(record));
        if let Some(number) = own.filter(|_| !is_for_mutants) {
            let lock = Lock::wait(&state_of(checkout, number).join("lock"))?;
            return Ok(Self::at(checkout, &pool, number, lock));
        }
        let mut number = 1_u32;
        loop {
            if number.is_multiple_of(MUTANTS_EVERY) == is_for_mutants
                && let Some(slot) = Self::take_if_idle(checkout, &pool, number)?
            {
                return Ok(slot);
            }
            number += 1;
        }
    }

    fn take_if_idle(checkout: &Repo, pool: &Path, number: u32) -> Result<Option<Self>> {
        let state = state_of(checkout, number);
        let lock =
            Lock::take(&state.join("lock"))?.filter(|_| turn_state::holder_of(&state).is_none());
        Ok(lock.map(|lock| Self::at(checkout, pool, number, lock)))
    }

    fn at(checkout: &Repo, pool: &Path, number: u32, _lock: Lock) -> Self {
        let folder = pool.join(format!("{SLOT}{number}"));
        let top = folder.join(checkout.top.file_name().unwrap_or(ffi::OsStr::new("project")));
        let (state, cache) = (state_of(checkout, number), folder.with_extension("cache"));
        Self { top, state, cache, folder, _lock }
    }

    pub fn last_used(&self) -> Timestamp {
        let used = self.state.join("index").metadata().and_then(|it| it.modified());
        used.ok().and_then(|it| it.try_into().ok()).unwrap_or_default()
    }

    pub fn remove(&self) -> Result<()> {
        // Without its index, what is left of a copy is not used again.
        disk::remove(&self.state.join("index"))?;
        remove_by_force(&self.state.join(mirror::STATE))?;
        remove_by_force(&self.cache).and_then(|()| remove_by_force(&self.folder))
    }
}

fn state_of(checkout: &Repo, number: u32) -> PathBuf {
    checkout.state().join("copies").join(number.to_string())
}

fn numbers_in(pool: &Path) -> Vec<u32> {
    let names = fs::read_dir(pool).into_iter().flatten().flatten().map(|it| it.file_name());
    let mut numbers: Vec<_> =
        names.filter_map(|name| name.to_str()?.strip_prefix(SLOT)?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

impl Repo {
    pub fn idle_copies(&self) -> Result<Vec<Slot>> {
        let pool = pool(self);
        let slots = numbers_in(&pool).into_iter().map(|it| Slot::take_if_idle(self, &pool, it));
        slots.filter_map(Result::transpose).collect()
    }

    /// Removes the idle copies beyond the first few, and those of repositories that are long gone.
    pub fn trim_copies(&self) -> Result<()> {
        let pool = pool(self);
        for number in numbers_in(&pool).into_iter().filter(|number| *number > MOST_KEPT) {
            Slot::take_if_idle(self, &pool, number)?.iter().try_for_each(Slot::remove)?;
        }
        let pools = fs::read_dir(pool.with_file_name("")).into_iter().flatten().flatten();
        pools.map(|it| it.path()).filter(|it| is_orphan(it)).try_for_each(|it| remove_by_force(&it))
    }
}

fn is_orphan(pool: &Path) -> bool {
    let file = pool.join(OWNER);
    let idle = file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    idle.is_some_and(|idle| idle > ORPHANS_STAY)
        && fs::read(&file).is_ok_and(|owner| !Path::new(ffi::OsStr::from_bytes(&owner)).exists())
}

/// Removes whatever is at `path`, also folders that a tool has made read-only. Follows no link.
pub(super) fn remove_by_force(path: &Path) -> Result<()> {
    if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        return disk::remove(path);
    }
    disk::remove_folder(path).or_else(|_| {
        for folder in WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_dir())
        {
            let _ = fs::set_permissions(folder.path(), Permissions::from_mode(0o700));
        }
        disk::remove_folder(path)
    })
}
