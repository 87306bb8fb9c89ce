//! Reading the user's checkout as a tree, through an index that is thrown away afterwards.

use std::collections::BTreeSet;

use tempfile::TempDir;

use super::places::Places;
use super::snapshot::Index;
use super::status::Status;
use super::{Repo, locked};
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Result};

pub struct Survey {
    /// The tracked files as they are on disk, with the untracked ones that were asked for.
    pub tree: Oid,
    /// The untracked files that were not asked for.
    pub passed_over: Vec<String>,
    /// What no commit would hold, in paths from the top.
    pub(super) left_out: BTreeSet<String>,
    /// It holds `tree`.
    pub(super) index: Index,
    _folder: TempDir,
}

impl Repo {
    /// The files as a tree, uncommitted ones included. Changes nothing.
    pub fn survey(&self) -> Result<Oid> {
        Ok(self.survey_of(|_| true)?.tree)
    }

    /// Reads only the untracked files that `pick` accepts, since the others may be large or
    /// private.
    pub fn survey_of(&self, pick: impl Fn(&str) -> bool) -> Result<Survey> {
        self.read_files(self.temp_index()?, &BTreeSet::new(), pick)
    }

    /// What is staged, and every edit on disk, also those that git was told to overlook.
    pub(super) fn survey_closely(
        &self,
        ignored: &BTreeSet<String>,
        pick: impl Fn(&str) -> bool,
    ) -> Result<(Oid, Survey)> {
        let (index, folder) = self.temp_index()?;
        index.unhide_present_files()?;
        Ok((index.tree()?, self.read_files((index, folder), ignored, pick)?))
    }

    /// As [`Self::survey_closely`] for `paths`. Other files may be taken as they are staged.
    pub(super) fn survey_paths(&self, paths: &BTreeSet<String>) -> Result<(Oid, Survey)> {
        let (index, folder) = self.temp_index()?;
        index.unhide_present_files()?;
        let places = Places::around(paths.iter().map(|path| self.in_checkout(path)));
        let (staged, status) = (index.tree()?, index.status(&places, &BTreeSet::new())?);
        Ok((staged, self.survey_from((index, folder), status, |path| paths.contains(path))?))
    }

    /// What no commit would hold, in paths from the top. The survey that a run begins with will do.
    pub(super) fn left_out(&self) -> Result<BTreeSet<String>> {
        let last = locked(&self.last_left_out).clone();
        last.map_or_else(|| Ok(self.survey_of(|_| false)?.left_out), Ok)
    }

    /// What is staged, and the files as a tree without the `ignored` ones.
    pub(super) fn survey_keeping_out(&self, ignored: &BTreeSet<String>) -> Result<(Oid, Oid)> {
        let (index, folder) = self.temp_index()?;
        Ok((index.tree()?, self.read_files((index, folder), ignored, |_| true)?.tree))
    }

    /// The files as a tree, with every edit on disk, also those that git was told to overlook.
    pub fn work_tree(&self) -> Result<Oid> {
        let (index, folder) = self.temp_index()?;
        index.unhide_present_files()?;
        Ok(self.read_files((index, folder), &BTreeSet::new(), |_| true)?.tree)
    }

    /// [`Self::work_tree`] on top of `tip`, or `tip` itself if nothing differs.
    pub fn work_tree_as_commit(&self, tip: &Oid) -> Result<Oid> {
        self.loose_commit("the work tree", &self.work_tree()?, Some(tip))
    }

    /// A commit of `tree` that no ref holds, or `parent` if that has the same files.
    pub fn loose_commit(&self, what: &str, tree: &Oid, parent: Option<&Oid>) -> Result<Oid> {
        if let Some(parent) = parent
            && self.tree_of(parent)? == *tree
        {
            return Ok(parent.clone());
        }
        let commit =
            ["commit-tree", "--no-gpg-sign", "-m", &format!("provegreen: {what}"), &tree.0];
        self.git.call(&commit).args(parent.iter().flat_map(|it| ["-p", &it.0])).anonymous().oid()
    }

    /// A folder in git's own, for files that are needed for a moment.
    pub(super) fn temp_folder(&self) -> Result<TempDir> {
        let folder = self.state().join("scratch");
        disk::make_folder(&folder)?;
        tempfile::tempdir_in(&folder).cannot("create a folder in", &folder)
    }

    fn temp_index(&self) -> Result<(Index, TempDir)> {
        let folder = self.temp_folder()?;
        let index = Index::at(self, &folder.path().join("index"))?;
        index.start_from(&self.git_dir.join("index"))?;
        Ok((index, folder))
    }

    fn read_files(
        &self,
        (index, folder): (Index, TempDir),
        ignored: &BTreeSet<String>,
        pick: impl Fn(&str) -> bool,
    ) -> Result<Survey> {
        let status = index.status(&Places::all(), ignored)?;
        *locked(&self.last_left_out) = ignored.is_empty().then(|| status.left_out.clone());
        self.survey_from((index, folder), status, pick)
    }

    fn survey_from(
        &self,
        (index, _folder): (Index, TempDir),
        Status { mut changed, new, left_out }: Status,
        pick: impl Fn(&str) -> bool,
    ) -> Result<Survey> {
        let (picked, rest): (Vec<_>, Vec<_>) =
            new.into_iter().partition(|path| pick(&self.in_project(path)));
        changed.extend(picked);
        let passed_over = rest.iter().map(|path| self.in_project(path)).collect();
        Ok(Survey { tree: index.record(changed)?, passed_over, left_out, index, _folder })
    }
}
