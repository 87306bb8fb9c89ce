//! How much of the changed code the new tests run. It is reported, and refuses nothing.

use crate::domain::Ruling;
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::{self, Edit, FileKind};
use crate::referee::{End, Referee};

pub fn of_changed_code(
    head: End,
    step: &str,
    edits: &[Edit],
    test_files: &[String],
) -> Result<Ruling> {
    if test_files.is_empty() || edits.iter().all(|edit| edit.kind != FileKind::Source) {
        return Ok(Ruling::default());
    }
    let coverage = head.lab.coverage(step, head.tree, Selection::Files(test_files))?;
    Ok(coverage.map(|coverage| rules::coverage::report(edits, &coverage)).unwrap_or_default())
}

impl Referee<'_> {
    pub fn coverage(&self) -> Result<Ruling> {
        let mut files: Vec<_> = self.passing_fresh().map(|case| case.file.clone()).collect();
        files.dedup();
        of_changed_code(self.head, &self.step("coverage"), &self.edits, &files)
    }
}
