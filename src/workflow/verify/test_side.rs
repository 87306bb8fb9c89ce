//! Which changes are to the tests, and which to the code.

use std::collections::BTreeMap;

use super::crossing::{Tests, mixed};
use super::review::Review;
use crate::error::Result;
use crate::phase::fixtures::only_tests_mention;
use crate::referee::rules::{Edit, FileKind};

impl Review<'_> {
    /// The changed files that belong to the tests, as a whole or in part.
    pub(super) fn test_side(&self) -> Result<Vec<&Edit>> {
        let mut asked = BTreeMap::new();
        let mut edits = Vec::new();
        for edit in &self.edits {
            let belongs = match edit.kind {
                _ if edit.settings_changed => true,
                FileKind::Test => true,
                FileKind::Source => mixed(edit, Tests::New).is_some(),
                FileKind::Manifest | FileKind::Protected => false,
                _ => self.holds_examples(edit) || self.is_fixture(edit, &mut asked)?,
            };
            edits.extend(belongs.then_some(edit));
        }
        Ok(edits)
    }

    /// A document whose examples the runner executes.
    fn holds_examples(&self, edit: &Edit) -> bool {
        let mut results = self.before.tests.iter().chain(&self.after.tests);
        results.any(|test| test.file.as_deref() == Some(edit.path()))
    }

    /// A file that only tests name or, if nothing names it, whose folder only tests name.
    fn is_fixture(&self, edit: &Edit, asked: &mut BTreeMap<String, Option<bool>>) -> Result<bool> {
        let is_prose = edit.path().starts_with("docs/")
            || edit.kind == FileKind::Docs && !edit.path().contains('/');
        if is_prose || self.layout.is_declared_code(edit.path()) {
            return Ok(false);
        }
        // For an old file, a mention that the same change added proves nothing.
        let tree = if edit.change.before.is_some() { &self.stage.tree } else { &self.head };
        for name in edit.path().rsplit('/').filter(|name| *name != "..") {
            let key = format!("{tree}/{name}");
            let answer = match asked.get(&key) {
                Some(answer) => *answer,
                None => only_tests_mention(self.at_head().repo(), &self.layout, tree, name)?,
            };
            asked.insert(key, answer);
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
        Ok(false)
    }
}
