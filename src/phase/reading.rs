//! Reading trees the way that the gates need them.

use std::sync::PoisonError;

use super::{Session, Stage};
use crate::domain::Oid;
use crate::error::Result;
use crate::referee::rules::{Case, Edit, Layout};
use crate::stack::source;

/// Most gates of an attempt ask for the tests of the same files, and parsing them is slow.
#[derive(Default)]
pub(super) struct Read {
    /// Each file's path, the path that says what it is, and its text.
    files: Vec<(String, String, String)>,
    cases: Vec<Case>,
}

impl Session<'_> {
    pub fn layout(&self, stage: &Stage) -> Layout {
        let mut config = self.config.test.clone();
        config.paths.extend(self.runner.get().into_iter().flat_map(|it| it.test_paths().to_vec()));
        Layout::new(&config, stage.protected.clone()).with_support(stage.proof.support.clone())
    }

    /// The files that differ between two trees, read, and the layout that sorted them.
    pub fn edits(&self, stage: &Stage, from: &Oid, to: &Oid) -> Result<(Vec<Edit>, Layout)> {
        let (runner, changes) = (self.runner()?, self.repo().changes(from, to)?);
        let mut declarers: Vec<_> =
            changes.iter().flat_map(|change| source::declarers(&change.path)).collect();
        declarers.sort();
        declarers.dedup();
        let texts =
            [self.repo().read(from, &declarers)?, self.repo().read(to, &declarers)?].concat();
        let outlines = texts.iter().filter_map(|(path, text)| source::outline(path, text));
        let layout =
            self.layout(stage).with_support(outlines.flat_map(|outline| outline.test_only_paths));
        let edits = changes
            .into_iter()
            .map(|change| layout.edit(change, |path, text| runner.settings(path, text)));
        Ok((edits.collect(), layout))
    }

    /// The tests that `files` hold in `tree`.
    pub fn cases(&self, stage: &Stage, tree: &Oid, files: &[String]) -> Result<Vec<Case>> {
        let layout = self.layout(stage);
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
