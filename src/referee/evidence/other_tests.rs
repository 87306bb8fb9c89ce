//! The steps of a test script of which only the exit status can be read.

use super::cross_run::{Manifests, Tests};
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::referee::Referee;
use crate::referee::rules::Edit;
use crate::referee::rules::lint::{self, CheckRun};
use crate::referee::rules::regression;
use crate::text;

impl Referee<'_> {
    /// The base's commands run too, so that taking one out of a script hides nothing.
    pub(super) fn other_tests(&self) -> Result<Vec<Finding>> {
        let old = self.base.lab.other_tests()?;
        let new = self.head.lab.other_tests()?.into_iter().filter(|it| !old.contains(it));
        let mut findings = Vec::new();
        for command in old.iter().cloned().chain(new) {
            let now = self.run_other(&command, self.head.tree)?;
            findings.push(match now {
                Some(now) if now.passed => continue,
                Some(now) if !old.contains(&command) => {
                    Finding { code: Code::TestFails, ..now.failure() }
                }
                now => {
                    let before = self.run_other(&command, self.base.tree)?;
                    regression::of_command(&command, before, now)
                }
            });
        }
        Ok(findings)
    }

    /// A question for each that passes at the head, and not with the old `test_files`.
    pub(super) fn bent_other_tests(&self, test_files: &[&Edit]) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for command in self.base.lab.other_tests()? {
            let is_allowed = |edit: &Edit| self.allow_list().covers(Some(edit.path()), None);
            let named =
                self.edits.iter().filter(|it| command.contains(it.path()) && !is_allowed(it));
            let undone: Vec<_> = named.chain(test_files.iter().copied()).collect();
            let Some(suspect) = undone.iter().find(|it| it.change.before.is_some()) else {
                continue;
            };
            if !self.run_other(&command, self.head.tree)?.is_some_and(|it| it.passed) {
                continue;
            }
            let tree = self.crossed_tree(Tests::Old, &undone, Manifests::None)?;
            if let Some(old_form) = self.run_other(&command, &tree)?.filter(|it| !it.passed) {
                let output = text::tail(&old_form.output, 600);
                let message =
                    format!("`{command}` fails with the tests in their old form: {output}");
                let finding = Finding::new(Code::OldTestChanged, message).at(suspect.path(), None);
                let diff = Some(text::head(&suspect.change.unified(), 4000));
                findings.push(Finding { diff, ..finding });
            }
        }
        Ok(findings)
    }

    /// `None` if the command cannot be started.
    fn run_other(&self, command: &str, tree: &Oid) -> Result<Option<CheckRun>> {
        lint::if_started(self.head.lab.check(
            &format!("other-tests/{tree}/{command}"),
            tree,
            command,
        ))
    }
}
