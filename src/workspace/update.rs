//! Writing a run's files to a checkout of the user's, and nothing else there.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::git::joined;
use super::survey::Survey;
use super::trees::Difference;
use super::{Repo, Workspace};
use crate::domain::Oid;
use crate::error::Result;
use crate::lock::Lock;

/// How the files of a checkout would take a change.
pub(super) struct Update {
    /// The files afterwards.
    pub tree: Oid,
    /// Inputs that the run did not change, and that a person has edited further. They stay.
    pub edited_further: BTreeSet<String>,
    /// Uncommitted or ignored work that would be lost.
    pub in_the_way: BTreeSet<String>,
}

impl Workspace {
    /// Plans to give files that stand `on_disk` the change from the commit `base` to `tree`.
    /// An uncommitted file may go if the run took it in just so, at its start or up to `commit`.
    pub(super) fn plan_update(
        &self,
        checkout: &Repo,
        on_disk: &Oid,
        base: &Oid,
        (commit, tree): (&Oid, &Oid),
    ) -> Result<Update> {
        let (repo, start) = (&self.repo, &self.start);
        let wanted = &repo.changed(base, tree)? & &repo.changed(on_disk, tree)?;
        let mut edited = &wanted & &repo.changed(base, on_disk)?;
        if !edited.is_empty() {
            for known in repo.commits_between(base, commit)?.iter().chain([&start.tree]) {
                let unlike = repo.changed(known, on_disk)?;
                let taken_in = &repo.changed(base, known)? - &unlike;
                edited = &edited - &taken_in;
            }
        }
        let changed_by_run = repo.changed(&start.tree, tree)?;
        let (edited_further, mut in_the_way): (BTreeSet<_>, BTreeSet<_>) =
            edited.into_iter().partition(|it| start.has_input(it) && !changed_by_run.contains(it));
        let written = &wanted - &edited_further;
        let tree = repo.graft(on_disk, tree, |path| written.contains(path))?;
        in_the_way.extend(checkout.in_the_way_of(on_disk, &tree, &written)?);
        Ok(Update { tree, edited_further, in_the_way })
    }
}

impl Repo {
    /// Runs of one checkout write to it one at a time.
    pub(super) fn lock_files(&self) -> Result<Lock> {
        Lock::wait(&self.state().join("files"))
    }

    /// What else would go if the `written` paths went from `on_disk` to `tree`: a file replaces a
    /// folder of its name, and git overwrites an ignored file without a word.
    pub(super) fn in_the_way_of(
        &self,
        on_disk: &Oid,
        tree: &Oid,
        written: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let ousted = &self.changed(on_disk, tree)? - written;
        let obstacles = self.obstacles(&self.differences(on_disk, tree)?);
        Ok(obstacles.iter().map(|path| self.in_project(path.as_bytes())).chain(ousted).collect())
    }

    /// Makes the surveyed files `tree`, and fails rather than overwrite what was saved since.
    pub(super) fn write_files(&self, survey: &Survey, tree: &Oid) -> Result<()> {
        let differences = self.differences(&survey.tree, tree)?;
        if differences.is_empty() {
            return Ok(());
        }
        survey.index.switch(&survey.tree, tree, &differences)?;
        self.move_submodules(&differences)
    }

    /// Gives the files that differ between `from` and `to` their later version, wherever they still
    /// have the earlier one.
    pub(super) fn write_unless_edited(&self, survey: &Survey, from: &Oid, to: &Oid) -> Result<()> {
        let mut written = &self.changed(from, to)? - &self.changed(from, &survey.tree)?;
        let tree = self.graft(&survey.tree, to, |path| written.contains(path))?;
        let blocked = self.in_the_way_of(&survey.tree, &tree, &written)?;
        let overlap = |one: &str, other: &str| Path::new(one).starts_with(other);
        written.retain(|path| !blocked.iter().any(|it| overlap(it, path) || overlap(path, it)));
        self.write_files(survey, &self.graft(&survey.tree, to, |path| written.contains(path))?)
    }

    /// Stages `paths` as `tree` has them, and leaves the rest of the user's index alone.
    pub(super) fn stage_from(&self, tree: &Oid, paths: &BTreeSet<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.wait_for_index()?;
        let reset = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", &tree.0];
        self.git.call(&reset).input(joined(paths.iter().map(|it| self.in_checkout(it)))).run()
    }

    /// The files, from the top, that stand where `differences` add a file or need a folder.
    pub(super) fn obstacles(&self, differences: &[Difference]) -> Vec<String> {
        let place = |difference: &Difference| self.top.join(OsStr::from_bytes(&difference.path));
        let (added, tracked): (Vec<_>, Vec<_>) =
            differences.iter().partition(|it| it.before.is_none());
        let tracked: BTreeSet<_> = tracked.into_iter().map(place).collect();
        let added = added.into_iter().filter(|it| it.submodule_commit().is_none());
        let found = added.flat_map(|it| self.files_in_the_way_of(&place(it)));
        let untracked: BTreeSet<_> = found.filter(|path| !tracked.contains(path)).collect();
        let from_top = untracked.iter().filter_map(|path| path.strip_prefix(&self.top).ok());
        from_top.filter_map(|path| Some(path.to_str()?.to_owned())).collect()
    }

    fn files_in_the_way_of(&self, place: &Path) -> Vec<PathBuf> {
        let is_no_folder = |path: &&Path| path.symlink_metadata().is_ok_and(|it| !it.is_dir());
        let parts = place.ancestors().take_while(|part| *part != self.top);
        if let Some(topmost) = parts.filter(is_no_folder).last() {
            return vec![topmost.to_owned()];
        }
        let inside = WalkDir::new(place).into_iter().flatten();
        inside.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
    }
}
