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
        let mut settings = self.guarded_settings()?;
        let mut config = Saved::read(&self.repo.common_dir.join("config"));
        if let Some(beside) = beside {
            if beside.hooks_folder == hooks_folder {
                files = beside.files;
            }
            // Settings alone can differ for good: the user's global ones, or a work tree's own.
            if beside.config != config && beside.settings != settings {
                (settings, config) = (beside.settings, beside.config);
            }
        }
        *locked(&self.settings) = Some(settings.clone());
        let (home, tip) = (self.repo.tip(&self.start.branch)?, self.repo.tip(&self.branch)?);
        Ok(Guarded { hooks_folder, files, settings, config, home, tip })
    }

    /// Puts back what has changed, and says what that was.
    pub(super) fn restore_git(&self, before: &Guarded, blames_visits: bool) -> Result<Vec<String>> {
        let mut breaches = self.restore_files(before)?;
        if let Some(home) = &before.home {
            breaches.extend(self.restore_home(home, before.tip.as_ref(), blames_visits)?);
        }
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
