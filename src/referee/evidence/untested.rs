//! Finds out whether tests that cannot run are about the changed code.

use std::collections::BTreeSet;

use crate::domain::Finding;
use crate::error::Result;
use crate::referee::Referee;
use crate::referee::rules::untested::{self, Blocked};
use crate::referee::rules::{self, FileKind};

impl Referee<'_> {
    /// The refusal of a change at whose head no test passes.
    pub fn nothing_passes(&self) -> Result<Option<Finding>> {
        Ok(untested::nothing_passes(&self.after, &self.head.lab.test_command()?))
    }

    /// A question for each file with tests of the changed code that run at neither end.
    pub fn blocked_tests(&self) -> Result<Vec<Finding>> {
        let blocked = untested::blocked_files(&self.before, &self.after);
        if blocked.is_empty() || self.after.passed().next().is_none() {
            return Ok(Vec::new());
        }
        let users = self.users_of_the_change()?;
        let is_user = |file: &str| {
            users.contains(file)
                || users
                    .iter()
                    .filter_map(|it| untested::package_of(it))
                    .any(|it| file.starts_with(it))
        };
        // An error of a compiler keeps the tests beside the changed files from running too.
        let hides_a_change = |file: &str| {
            let mut errors = self
                .edits
                .iter()
                .filter_map(|it| rules::blocking_load_error(&self.after, Some(it.path())));
            errors.any(|error| error.file.as_deref() == Some(file))
        };
        let is_tested = self.after.passed().filter_map(|it| it.file.as_deref()).any(is_user);
        let serves = |support: &str, file: &str| {
            untested::served_folder(support).is_some_and(|folder| file.starts_with(folder))
        };
        let matters = |&Blocked { file, does_load, .. }: &Blocked| {
            let stops_a_user = users.iter().any(|user| serves(file, user));
            (is_user(file) || hides_a_change(file) || stops_a_user) && !(does_load && is_tested)
                || !is_tested && users.iter().any(|user| serves(user, file))
        };
        let mut findings: Vec<_> =
            blocked.into_iter().filter(matters).map(|it| it.finding).collect();
        self.allow_list().accept(&mut findings);
        Ok(findings)
    }

    /// The changed files, and all that import one of them, directly or through others.
    fn users_of_the_change(&self) -> Result<BTreeSet<String>> {
        let (repo, layout) = (self.head.lab.repo(), self.head.lab.layout());
        let changed = self.edits.iter().filter(|it| {
            !matches!(it.kind, FileKind::Protected | FileKind::Manifest | FileKind::Docs)
        });
        let mut latest: Vec<_> = changed.map(|edit| edit.path().to_owned()).collect();
        let mut users = BTreeSet::from_iter(latest.clone());
        while !latest.is_empty() {
            let handles = latest.iter().filter(|path| untested::package_of(path).is_none());
            let handles: Vec<_> = handles.map(|path| untested::handle(path)).collect();
            let mut files = repo.files_mentioning(self.head.tree, &handles)?;
            files.retain(|path| layout.is_code(path) && !users.contains(path));
            let texts = repo.read(self.head.tree, &files)?.into_iter();
            let found = texts.filter(|(_, text)| handles.iter().any(|it| untested::uses(text, it)));
            latest = found.map(|(path, _)| path).collect();
            users.extend(latest.clone());
        }
        Ok(users)
    }
}
