//! Around an agent's turn: what it must find locked, and what it did that no tree shows.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::git::fields;
use super::{Workspace, strays};
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Result};

/// Git settings that decide what is committed, or which checks a commit passes.
const GUARDED_SETTINGS: &str = r"^(core\.(hookspath|attributesfile|worktree|sparsecheckout)|commit\.gpgsign|(filter|gpg|hook|user)\..*)$";
const LARGEST_HOOK: u64 = 1 << 20;

/// On disk, because a host's turn or a kill ends the process in between.
#[derive(Serialize, Deserialize)]
struct Watch {
    turn: String,
    strays: BTreeSet<String>,
    /// Each read-only file, with its mode before.
    locked: Vec<(PathBuf, u32)>,
    hooks_folder: PathBuf,
    hooks: BTreeMap<PathBuf, Saved>,
    settings: String,
    config: (PathBuf, Option<Saved>),
    home: Option<Oid>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Saved {
    bytes: Vec<u8>,
    mode: u32,
}

#[derive(Default)]
pub struct Aftermath {
    /// What was changed in git itself. It has been put back.
    pub breaches: Vec<String>,
    /// New ignored files, and where they are now.
    pub set_aside: Option<(Vec<String>, PathBuf)>,
}

impl Workspace {
    pub fn begin_turn(&self, turn: &str, read_only: &[&str]) -> Result<()> {
        let mode_of = |path: PathBuf| {
            let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            Some((path, metadata.permissions().mode()))
        };
        let hooks_folder = self.repo.hooks_folder()?;
        let asked = ["rev-parse", "--path-format=absolute", "--git-path", "config"];
        let config = PathBuf::from(self.repo.git.call(&asked).text()?);
        let watch = Watch {
            turn: turn.to_owned(),
            strays: self.strays()?,
            locked: read_only
                .iter()
                .filter_map(|path| mode_of(self.repo.root.join(path)))
                .collect(),
            hooks: read_hooks(&hooks_folder),
            hooks_folder,
            settings: self.guarded_settings()?,
            config: (config.clone(), Saved::read(&config)),
            home: self.repo.tip(&self.start.branch)?,
        };
        disk::write_json(&self.watch_file(), &watch)?;
        for (path, mode) in &watch.locked {
            // Only a courtesy to the agent: the gates compare content.
            let _ = fs::set_permissions(path, Permissions::from_mode(mode & !0o222));
        }
        Ok(())
    }

    /// The turn that an earlier process began and did not end.
    pub fn open_turn(&self) -> Result<Option<String>> {
        Ok(disk::read_json::<Watch>(&self.watch_file())?.map(|watch| watch.turn))
    }

    /// Undoes all that the turn did outside the files that would be committed. Safe to repeat.
    pub fn settle_turn(&self) -> Result<Aftermath> {
        let Some(watch) = disk::read_json::<Watch>(&self.watch_file())? else {
            return Ok(Aftermath::default());
        };
        unlock(&watch);
        let mut breaches = self.restore_hooks_and_settings(&watch)?;
        breaches.extend(self.restore_home(&watch)?);
        breaches.extend(self.stash_submodule_edits()?);
        self.freshen(&watch)?;
        let newcomers = strays::newcomers(&watch.strays, &self.strays()?);
        Ok(Aftermath { breaches, set_aside: self.set_aside(newcomers)? })
    }

    /// Call this once the turn's work is recorded.
    pub fn forget_turn(&self) -> Result<()> {
        disk::remove(&self.watch_file())
    }

    fn watch_file(&self) -> PathBuf {
        watch_file(&self.repo)
    }

    fn strays(&self) -> Result<BTreeSet<String>> {
        Ok(strays::expand(&self.repo.top, &self.index.status(&self.found.ignored)?.left_out))
    }

    /// Moves paths, given from the top, into the run's record.
    pub(super) fn set_aside(&self, paths: Vec<String>) -> Result<Option<(Vec<String>, PathBuf)>> {
        let shelf = self.new_shelf();
        for path in paths.iter().map(|path| path.trim_end_matches('/')) {
            disk::move_to(&self.repo.top.join(path), &shelf.join(path))?;
        }
        let notable = paths.iter().filter(|path| !strays::is_cache(path));
        let notable: Vec<_> = notable.map(|path| self.repo.in_project(path.as_bytes())).collect();
        Ok((!notable.is_empty()).then_some((notable, shelf)))
    }

    fn new_shelf(&self) -> PathBuf {
        let shelves = (1..).map(|number| self.attic.join(number.to_string()));
        shelves.into_iter().find(|shelf| !shelf.exists()).unwrap_or_default()
    }

    fn guarded_settings(&self) -> Result<String> {
        let asked = self.repo.git.call_as_configured(&["config", "--get-regexp", GUARDED_SETTINGS]);
        Ok(asked.answer()?.unwrap_or_default())
    }

    fn restore_hooks_and_settings(&self, watch: &Watch) -> Result<Vec<String>> {
        let hooks = read_hooks(&watch.hooks_folder);
        let paths: BTreeSet<_> = hooks.keys().chain(watch.hooks.keys()).collect();
        let changed = paths.into_iter().filter(|path| hooks.get(*path) != watch.hooks.get(*path));
        let mut to_restore: Vec<_> = changed.map(|path| (path, watch.hooks.get(path))).collect();
        if self.guarded_settings()? != watch.settings {
            to_restore.push((&watch.config.0, watch.config.1.as_ref()));
        }
        let shelf = self.new_shelf().join("git");
        let restore = |(path, saved): (&PathBuf, Option<&Saved>)| {
            if path.exists() {
                disk::copy(path, &shelf.join(path.file_name().unwrap_or_default()))?;
            }
            saved.map_or_else(|| disk::remove(path), |saved| saved.write(path))?;
            Ok(format!("git's hooks or settings were changed ({})", path.display()))
        };
        to_restore.into_iter().map(restore).collect()
    }

    /// A branch that moved while this work tree was on it was moved by the turn.
    fn restore_home(&self, watch: &Watch) -> Result<Option<String>> {
        let home = &self.start.branch;
        let (Some(before), Some(now)) = (&watch.home, self.repo.tip(home)?) else {
            return Ok(None);
        };
        if *before == now || !self.visited_home()? {
            return Ok(None);
        }
        let kept = self.ref_named(&format!("moved-{}", now.short()));
        self.repo.set_ref(&kept, &now)?;
        self.repo.set_ref(&format!("refs/heads/{home}"), before)?;
        Ok(Some(format!("commits were made on `{home}`; they are now under {kept}")))
    }

    fn visited_home(&self) -> Result<bool> {
        if self.repo.current_branch()?.as_ref() == Some(&self.start.branch) {
            return Ok(true);
        }
        let log = self.repo.git.call(&["reflog", "-n", "200", "--format=%gs", "HEAD"]).answer()?;
        let arrival = format!(" to {}", self.start.branch);
        let log = log.unwrap_or_default();
        let mut since_ours = log.lines().take_while(|line| *line != "provegreen");
        Ok(since_ours.any(|line| line.starts_with("checkout:") && line.ends_with(&arrival)))
    }

    fn stash_submodule_edits(&self) -> Result<Vec<String>> {
        if !self.repo.top.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let stash = "git diff --quiet HEAD || { git stash -q && echo \"$displaypath\"; }";
        let each = self.repo.git.call(&["submodule", "foreach", "--quiet", "--recursive", stash]);
        let edited = each.anonymous().text()?;
        let breach = |path| format!("the submodule {path} was edited; the edits are in its stash");
        Ok(edited.lines().map(breach).collect())
    }

    /// Gives each touched file the time of now, so that no build cache takes it for an old one.
    fn freshen(&self, watch: &Watch) -> Result<()> {
        let touched = self.index.git.call(&["diff-files", "--name-only", "-z"]).bytes()?;
        let touched = fields(&touched).map(|path| self.repo.top.join(OsStr::from_bytes(path)));
        for path in touched.chain(watch.locked.iter().map(|(path, _)| path.clone())) {
            if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
                let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
        Ok(())
    }
}

fn watch_file(repo: &super::Repo) -> PathBuf {
    repo.state().join("turn.json")
}

/// For a checkout that a person took back in the middle of a turn.
pub(super) fn abandon_turn(repo: &super::Repo) -> Result<()> {
    if let Some(watch) = disk::read_json(&watch_file(repo))? {
        unlock(&watch);
    }
    disk::remove(&watch_file(repo))
}

fn unlock(watch: &Watch) {
    for (path, mode) in &watch.locked {
        if let Ok(now) = path.symlink_metadata().map(|metadata| metadata.permissions().mode())
            && now == mode & !0o222
        {
            let _ = fs::set_permissions(path, Permissions::from_mode(*mode));
        }
    }
}

fn read_hooks(folder: &Path) -> BTreeMap<PathBuf, Saved> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let hooks = paths.filter(|path| path.extension() != Some(OsStr::new("sample")));
    hooks.filter_map(|path| Some((path.clone(), Saved::read(&path)?))).collect()
}

impl Saved {
    fn read(path: &Path) -> Option<Self> {
        let metadata =
            path.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST_HOOK)?;
        Some(Self { bytes: fs::read(path).ok()?, mode: metadata.permissions().mode() })
    }

    fn write(&self, path: &Path) -> Result<()> {
        disk::write(path, &self.bytes)?;
        fs::set_permissions(path, Permissions::from_mode(self.mode)).cannot("restore", path)
    }
}
