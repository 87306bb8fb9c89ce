//! How much of the changed code the new tests run. It is reported, and refuses nothing.

use super::chosen::Chosen;
use crate::domain::Ruling;
use crate::error::Result;
use crate::referee::rules::{self, Edit, FileKind};
use crate::referee::{End, Referee};

pub fn of_changed_code(head: End, step: &str, edits: &[Edit], tests: &Chosen) -> Result<Ruling> {
    if tests.selection().is_empty() || edits.iter().all(|edit| edit.kind != FileKind::Source) {
        return Ok(Ruling::default());
    }
    let coverage = head.lab.coverage(step, head.tree, tests.selection())?;
    Ok(coverage.map(|coverage| rules::coverage::report(edits, &coverage)).unwrap_or_default())
}

impl Referee<'_> {
    pub fn coverage(&self) -> Result<Ruling> {
        let files = || Chosen::files(self.passing_fresh().map(|case| case.file.clone()));
        let tests = self.fresh_apart()?.map_or_else(files, |apart| apart.chosen);
        of_changed_code(self.head, &self.step("coverage"), &self.edits, &tests)
    }
}
