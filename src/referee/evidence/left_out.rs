//! Finds the tests that the test command does not run.

use std::collections::BTreeSet;

use crate::domain::{Finding, Oid, Status, SuiteRun};
use crate::error::Result;
use crate::referee::Referee;
use crate::referee::rules::old_tests::Amendment;
use crate::referee::rules::{ByFile, Case, left_out};
use crate::stack::source;

/// Where to look. Reading every test file takes a while in a large suite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    AllFiles,
    FilesWithoutResults,
}

impl Referee<'_> {
    /// A note on the tests that the verdict does not cover.
    pub fn left_out(&self, search: Search) -> Result<Option<Finding>> {
        let tests = self.left_out_of(&self.after, self.head.tree, search)?;
        Ok(left_out::note(&tests, &self.head.lab.test_command()?))
    }

    /// Questions about changed helpers and data that only such tests would have tried.
    pub(super) fn support_of_left_out_tests(
        &self,
        amendments: &[Amendment],
    ) -> Result<Vec<Finding>> {
        if amendments.iter().all(|it| it.finding.test.is_some()) {
            return Ok(Vec::new());
        }
        let tests = self.left_out_of(&self.before, self.base.tree, Search::FilesWithoutResults)?;
        let files: Vec<_> = tests.into_iter().map(|(file, _)| file).collect();
        let question = |it| left_out::changed_support(it, &files, &self.before);
        Ok(amendments.iter().filter_map(question).collect())
    }

    /// The names of those of `cases` that ran in a class which does not define them itself.
    pub(super) fn inherited<'c>(
        &self,
        cases: impl Iterator<Item = &'c Case>,
        run: &SuiteRun,
        tree: &Oid,
    ) -> Result<BTreeSet<String>> {
        let members = cases.filter(|case| case.test.names.len() > 1);
        let names: BTreeSet<_> = members.filter_map(|case| case.test.names.last()).collect();
        let mut inherited = BTreeSet::new();
        for result in run.tests.iter().filter(|test| test.status != Status::Skipped) {
            let Some(name) = result.names.last().filter(|name| names.contains(name)) else {
                continue;
            };
            let own = self.head.lab.cases(tree, result.file.as_slice())?;
            if !own.iter().any(|case| result.names.ends_with(&case.test.names)) {
                inherited.insert(name.clone());
            }
        }
        Ok(inherited)
    }

    /// The file and the label of each.
    fn left_out_of(
        &self,
        run: &SuiteRun,
        tree: &Oid,
        search: Search,
    ) -> Result<Vec<(String, String)>> {
        let (lab, layout) = (self.head.lab, self.head.lab.layout());
        let mut files = lab.repo().files(tree)?;
        files.retain(|path| layout.is_test(path) && source::is_source_path(path));
        let mut files = BTreeSet::from_iter(files);
        if search == Search::AllFiles {
            let inline = lab.repo().files_mentioning(tree, &source::inline_test_marks())?;
            files.extend(inline.into_iter().filter(|path| source::is_source_path(path)));
        } else {
            for file in run.tests.iter().filter_map(|test| test.file.as_ref()) {
                files.remove(file);
            }
        }
        let (results, mut found) = (ByFile::of(run), Vec::new());
        for file in files {
            let cases = lab.cases(tree, std::slice::from_ref(&file))?;
            let unlisted = cases.iter().filter(|case| results.results(case).is_empty());
            let inherited = self.inherited(unlisted, run, tree)?;
            let tests = left_out::among(&cases, &results, run, &inherited).into_iter();
            found.extend(tests.map(|case| (file.clone(), case.label())));
        }
        Ok(found)
    }
}
