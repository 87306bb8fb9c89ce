//! The project's linters and type checkers.

use crate::domain::{Code, Finding, Oid, Ruling};
use crate::error::Result;
use crate::referee::Lab;
use crate::referee::rules::lint::CheckRun;
use crate::text;

pub struct Checks<'a> {
    pub lab: &'a dyn Lab,
    pub base: &'a Oid,
    pub head: &'a Oid,
    /// `checks.lint`, as the base has it.
    pub commands: &'a [String],
}

impl Checks<'_> {
    pub fn judge(&self) -> Result<Ruling> {
        let mut findings = Vec::new();
        for command in self.commands {
            findings.extend(self.complaint(command)?);
        }
        let names = text::list(self.commands.iter().map(|command| format!("`{command}`")));
        let evidence = if names.is_empty() { names } else { format!("nothing new from {names}") };
        Ok(Ruling::new(evidence, findings))
    }

    /// A command runs once on each tree.
    pub fn run(&self, command: &str, tree: &Oid) -> Result<CheckRun> {
        self.lab.check(&format!("lint/{tree}/{command}"), tree, command)
    }

    fn complaint(&self, command: &str) -> Result<Option<Finding>> {
        let now = self.run(command, self.head)?;
        if now.passed {
            return Ok(None);
        }
        let old = format!("`{command}` fails, as it did before this work began");
        let new = now.worse_than(&self.run(command, self.base)?);
        Ok(new.or(Some(Finding::new(Code::OldFailure, old))))
    }
}
