//! Reading trees the way that the gates need them.

use super::{Session, Stage};
use crate::domain::Oid;
use crate::error::Result;
use crate::gate::{Case, Edit, Layout};
use crate::source;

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
        Ok(self
            .repo()
            .read(tree, files)?
            .iter()
            .flat_map(|(path, text)| layout.cases(path, text))
            .collect())
    }
}
