//! What an agent may not do to git itself: its hooks, its settings and the user's branch.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Workspace, locked};
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Result};

/// Git settings that decide what is committed, or which checks a commit passes.
const GUARDED_SETTINGS: &str = r"^(core\.(hookspath|attributesfile|worktree|sparsecheckout)|commit\.gpgsign|(filter|gpg|hook|user)\..*)$";
const LARGEST_HOOK: u64 = 1 << 20;

/// Git as it was before a turn.
#[derive(Serialize, Deserialize)]
pub(super) struct Guarded {
    hooks_folder: PathBuf,
    /// The hooks, and the attributes that no commit holds.
    files: BTreeMap<PathBuf, Saved>,
    settings: String,
    config: Option<Saved>,
    home: Option<Oid>,
    tip: Option<Oid>,
}

impl Workspace {
    /// `beside` is from a turn that is open in another work tree, and may have changed what all share.
    pub(super) fn guard_git(&self, beside: Option<Guarded>) -> Result<Guarded> {
        // This entry in HEAD's log is where the search for a visit to the user's branch ends.
        self.point_head_at(&self.branch)?;
        let hooks_folder = self.hooks_folder()?;
        let mut files = self.guarded_files(&hooks_folder);
        let (settings, config) = match beside {
            Some(beside) => {
                if beside.hooks_folder == hooks_folder {
                    files = beside.files;
                }
                (beside.settings, beside.config)
            }
            None => (self.guarded_settings()?, Saved::read(&self.repo.common_dir.join("config"))),
        };
        *locked(&self.settings) = Some(settings.clone());
        let (home, tip) = (self.repo.tip(&self.start.branch)?, self.repo.tip(&self.branch)?);
        Ok(Guarded { hooks_folder, files, settings, config, home, tip })
    }

    /// Puts back what has changed, and says what that was.
    pub(super) fn restore_git(&self, before: &Guarded, blames_visits: bool) -> Result<Vec<String>> {
        let mut breaches = self.restore_files(before)?;
        breaches.extend(self.restore_home(before, blames_visits)?);
        self.repo.quit_operations()?;
        Ok(breaches)
    }

    fn guarded_files(&self, hooks: &Path) -> BTreeMap<PathBuf, Saved> {
        let paths = hooks_in(hooks).chain([self.repo.common_dir.join("info/attributes")]);
        paths.filter_map(|path| Some((path.clone(), Saved::read(&path)?))).collect()
    }

    pub(super) fn guarded_settings(&self) -> Result<String> {
        let asked = self.repo.git.call_as_configured(&["config", "--get-regexp", GUARDED_SETTINGS]);
        Ok(asked.answer()?.unwrap_or_default())
    }

    fn restore_files(&self, before: &Guarded) -> Result<Vec<String>> {
        let now = self.guarded_files(&before.hooks_folder);
        let paths: BTreeSet<_> = now.keys().chain(before.files.keys()).collect();
        let changed = paths.into_iter().filter(|path| now.get(*path) != before.files.get(*path));
        let mut to_restore: Vec<_> = changed.map(|path| (path, before.files.get(path))).collect();
        let config = self.repo.common_dir.join("config");
        if self.guarded_settings()? != before.settings {
            to_restore.push((&config, before.config.as_ref()));
        }
        let shelf = self.new_shelf().join("git");
        let restore = |(path, saved): (&PathBuf, Option<&Saved>)| {
            let mut breach = format!("git's hooks or settings were changed ({})", path.display());
            if let Ok(bytes) = fs::read(path) {
                disk::write(&shelf.join(path.file_name().unwrap_or_default()), bytes)?;
                breach += &format!("; the changed file is in {}", shelf.display());
            }
            saved.map_or_else(|| disk::remove(path), |saved| saved.write(path))?;
            Ok(breach)
        };
        to_restore.into_iter().map(restore).collect()
    }

    /// A person, or another run, may move the branch from another work tree. That is left alone.
    fn restore_home(&self, before: &Guarded, blames_visits: bool) -> Result<Option<String>> {
        let home = &self.start.branch;
        let (Some(old), Some(now)) = (&before.home, self.repo.tip(home)?) else {
            return Ok(None);
        };
        let took_the_runs_commits = || match &before.tip {
            Some(tip) => Ok(self.repo.contains(&now, tip)? && !self.repo.contains(old, tip)?),
            None => Ok(false),
        };
        if *old == now || !(blames_visits && self.moved_home(&now)? || took_the_runs_commits()?) {
            return Ok(None);
        }
        let mut moves = self.reflog(&format!("refs/heads/{home}"))?.into_iter();
        let is_landing = |why: &str| why.starts_with(super::landing::REASON);
        if moves.find(|(to, why)| to == old || is_landing(why)).is_some_and(|(to, _)| to != *old) {
            let log = format!("`git log {}..{home}`", old.short());
            return Ok(Some(format!(
                "commits were made on `{home}`, and stay beside another run's: see {log}"
            )));
        }
        let kept = self.keep_commit("moved", &now)?;
        self.repo.set_branch(home, old)?;
        Ok(Some(format!("commits were made on `{home}`; they are now under {kept}")))
    }

    /// Whether this work tree went to the user's branch, and made a commit that is on it `now`.
    fn moved_home(&self, now: &Oid) -> Result<bool> {
        if self.repo.is_on(&self.start.branch)? {
            return Ok(true);
        }
        let mut log = self.reflog("HEAD")?;
        log.truncate(log.iter().take_while(|(_, why)| why != "provegreen").count());
        let (arrival, mut is_at_home) = (format!(" to {}", self.start.branch), false);
        for (commit, why) in log.iter().rev() {
            if why.starts_with("checkout:") {
                is_at_home = why.ends_with(&arrival);
            } else if is_at_home && self.repo.contains(now, commit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where a ref went and why, the latest first.
    fn reflog(&self, name: &str) -> Result<Vec<(Oid, String)>> {
        let asked = ["reflog", "-n", "200", "--no-show-signature", "--format=%H %gs", name, "--"];
        let log = self.repo.git.call(&asked).answer()?.unwrap_or_default();
        let entries = log.lines().filter_map(|line| line.split_once(' '));
        Ok(entries.map(|(commit, why)| (Oid(commit.into()), why.into())).collect())
    }
}

pub(super) fn hooks_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension() != Some(OsStr::new("sample")))
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Saved {
    bytes: Vec<u8>,
    mode: u32,
    /// Hooks are often links to a script in the project.
    link: Option<PathBuf>,
}

impl Saved {
    fn read(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST_HOOK)?;
        let (mode, link) = (file.permissions().mode(), fs::read_link(path).ok());
        Some(Self { bytes: fs::read(path).ok()?, mode, link })
    }

    fn write(&self, path: &Path) -> Result<()> {
        let mut file = path.to_owned();
        if let Some(link) = &self.link {
            disk::make_folder(path.parent().unwrap_or(path))?;
            disk::remove(path).and_then(|()| disk::link(link, path))?;
            file = path.canonicalize().unwrap_or_else(|_| path.with_file_name(link));
        }
        disk::write(&file, &self.bytes)?;
        fs::set_permissions(&file, Permissions::from_mode(self.mode)).cannot("restore", path)
    }
}
