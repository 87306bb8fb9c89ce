//! What git does not track, in the run's copy.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use super::mirror::{Choice, Mirror, OutsideEnvironment, Progress};
use super::places::Places;
use super::{Workspace, locked, strays};
use crate::config::WorktreeConfig;
use crate::domain::Oid;
use crate::error::{Cannot, Result};
use crate::stack::ecosystems;

impl Workspace {
    pub fn mirror(&self) -> Mirror<'_> {
        Mirror::new(&self.checkout, &self.repo, &self.slot.state, &self.record)
            .sharing(&self.copy.index, &self.first_survey)
    }

    /// Looks at the checkout's ignored files. `false` if there was nothing new to look at.
    pub fn survey_ignored_once(
        &self,
        config: &WorktreeConfig,
        outside: impl FnOnce() -> Option<OutsideEnvironment>,
    ) -> Result<bool> {
        let has_new_manifest = self.has_new_manifest.swap(false, Relaxed);
        if self.has_surveyed.load(Relaxed) {
            if has_new_manifest {
                self.mirror().add_neighbours(config)?;
            }
            return Ok(has_new_manifest);
        }
        self.mirror().survey(config, outside())?;
        *locked(&self.copy.ignored) = self.mirror().roots();
        self.has_surveyed.store(true, Relaxed);
        Ok(true)
    }

    /// Gives the copy, which holds `tree`, just the ignored files that it should have.
    pub fn restore_ignored(&self, tree: &Oid, choice: Choice, show: Progress) -> Result<()> {
        self.mirror().restore(tree, choice, show)
    }

    /// Does `work`, then clears the copy of the ignored files that it made. Builds rarely remove
    /// what a deleted file compiled to, so the next tree would inherit this one's code and tests.
    pub fn leaving_no_build<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let status = || self.copy.index.status(&Places::all(), &locked(&self.copy.ignored));
        let ignored = || status().map(|status| status.left_out);
        let (top, before) = (&self.repo.top, ignored()?);
        let result = work();
        for path in
            ignored()?.difference(&before).filter(|it| !ecosystems::holds_dependencies(top, it))
        {
            self.copy.index.invalidate_scan();
            let path = top.join(path);
            let removed = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            removed.cannot("remove", &path)?;
        }
        result
    }

    /// What tests may depend on and no tree holds: the checkout's ignored files, and the folders
    /// that change when a package is installed.
    pub fn untracked_inputs(&self) -> Result<Vec<PathBuf>> {
        let (top, known) = (&self.checkout.top, self.ignored_in_checkout.get().cloned());
        let left_out = known.map_or_else(|| self.checkout.left_out(), Ok)?;
        let left_out = self.ignored_in_checkout.get_or_init(|| left_out);
        let mut files = strays::expand(top, left_out);
        files.retain(|path| !strays::is_cache(path) && !path.ends_with('/'));
        let installed = left_out.iter().filter(|path| ecosystems::holds_dependencies(top, path));
        let installed = installed.flat_map(|path| ecosystems::changed_by_installs(top.join(path)));
        Ok(files.iter().map(|path| top.join(path)).chain(installed).collect())
    }
}
