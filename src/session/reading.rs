//! Reading trees the way that the gates need them.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use super::{Session, TaskState};
use crate::domain::{Oid, SuiteRun};
use crate::error::Result;
use crate::paths::{is_below, stem};
use crate::referee::rules::{Case, Edit, Layout, misnamed, shared_folder};
use crate::stack::source;

/// Most gates of an attempt ask for the tests of the same files, and parsing them is slow.
#[derive(Default)]
pub(super) struct Read {
    /// Each file's path, the path that says what it is, and its text.
    files: Vec<(String, String, String)>,
    cases: Vec<Case>,
}

impl Session<'_> {
    pub fn layout(&self, state: &TaskState) -> Layout {
        let mut config = self.config.test.clone();
        config.paths.extend(self.runner.get().into_iter().flat_map(|it| it.test_paths().to_vec()));
        Layout::new(&config, state.protected.clone())
            .with_support(state.proof.support.clone())
            .with_helpers(state.proof.helpers.clone())
            .with_misnamed(state.proof.misnamed.clone())
    }

    /// The files that differ between two trees, read, and the layout that sorted them.
    pub fn edits(&self, state: &TaskState, from: &Oid, to: &Oid) -> Result<(Vec<Edit>, Layout)> {
        let (runner, changes) = (self.runner()?, self.repo().changes(from, to)?);
        let mut declarers: Vec<_> =
            changes.iter().flat_map(|change| source::declarers(&change.path)).collect();
        declarers.sort();
        declarers.dedup();
        let texts =
            [self.repo().read(from, &declarers)?, self.repo().read(to, &declarers)?].concat();
        let outlines = texts.iter().filter_map(|(path, text)| source::outline(path, text));
        let layout =
            self.layout(state).with_support(outlines.flat_map(|outline| outline.test_only_paths));
        let mut added: Vec<_> =
            changes.iter().filter(|it| it.before.is_none()).map(|it| &it.path).collect();
        added.retain(|path| !layout.is_declared_code(path));
        let suite = || self.suite(&state.proof.suite);
        let helpers = self.helpers_among(&added, to, suite, &layout, &state.task.text)?;
        let misnamed = self.misnamed_among(added, to, &layout, &state.task.text)?;
        let layout = layout.with_helpers(helpers).with_misnamed(misnamed);
        let edits = changes
            .into_iter()
            .map(|change| layout.edit(change, |path, text| runner.settings(path, text)));
        Ok((edits.collect(), layout))
    }

    /// Those of `paths` in `tree` that are the product's code, though they are named like tests.
    pub(super) fn misnamed_among<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p String>,
        tree: &Oid,
        layout: &Layout,
        task_text: &str,
    ) -> Result<Vec<String>> {
        let (repo, mut found) = (self.repo(), Vec::new());
        let named: Vec<_> =
            paths.into_iter().filter(|it| source::is_test_by_name_alone(it)).collect();
        for (path, text) in repo.read(tree, &named)? {
            let users = || repo.read(tree, &repo.files_mentioning(tree, &[stem(&path)])?);
            if misnamed::may_be_code(&path, &text)
                && (misnamed::is_subject(&path, &text, task_text)
                    || misnamed::is_imported(&path, &users()?, layout))
            {
                found.push(path);
            }
        }
        Ok(found)
    }

    /// Those of `paths` in `tree` that serve only the tests, in a folder that could hold code too.
    pub(super) fn helpers_among(
        &self,
        paths: &[&String],
        tree: &Oid,
        suite: impl FnOnce() -> Result<SuiteRun>,
        layout: &Layout,
        task_text: &str,
    ) -> Result<Vec<String>> {
        let unmarked = paths.iter().filter(|path| !source::is_test_path(path));
        let Some(shared) = unmarked.filter_map(|path| source::shared_folder(path)).next() else {
            return Ok(Vec::new());
        };
        let repo = self.repo();
        let mut wanted = BTreeSet::from_iter(repo.files_mentioning(tree, &[shared.name])?);
        wanted.retain(|path| !is_below(path, shared.name));
        wanted
            .extend(repo.files(tree)?.into_iter().filter(|it| source::shared_folder(it).is_some()));
        let files = &repo.read(tree, &Vec::from_iter(wanted))?;
        let collected = &suite()?.tests.into_iter().filter_map(|test| test.file).collect();
        let evidence = shared_folder::Evidence { shared, files, collected, layout, task_text };
        let mut helpers = shared_folder::helpers(&evidence);
        helpers.retain(|path| paths.contains(&path));
        Ok(helpers)
    }

    /// The tests that `files` hold in `tree`.
    pub fn cases(&self, state: &TaskState, tree: &Oid, files: &[String]) -> Result<Vec<Case>> {
        let layout = self.layout(state);
        let classified =
            |(path, text): (String, _)| (path.clone(), layout.as_classified(&path), text);
        let files: Vec<_> = self.repo().read(tree, files)?.into_iter().map(classified).collect();
        let mut last = self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        if last.files != files {
            let cases = files.iter().flat_map(|(path, _, text)| layout.cases(path, text)).collect();
            *last = Read { files, cases };
        }
        Ok(last.cases.clone())
    }
}
