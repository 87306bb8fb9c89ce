//! What a stack has to say about itself, and the pieces from which several build their answers.

pub mod changes;
pub mod checks;
pub mod command_files;
pub mod conventions;
pub mod ecosystem;
pub mod format;
pub mod own_files;
pub mod placement;
pub mod scripts;
pub mod test_paths;
pub mod test_projects;
pub mod vendored;
pub mod vocabulary;

use crate::harness::RunnerKind;
use checks::Checks;
use conventions::Conventions;
use ecosystem::Ecosystem;
use test_projects::ReadTestProjects;

/// A language with its tools. No field has a default, so the compiler lists what a new one lacks.
pub struct Stack {
    pub conventions: &'static Conventions,
    pub checks: &'static Checks,
    pub ecosystem: &'static Ecosystem,
    /// In order of precedence.
    pub runners: &'static [RunnerKind],
    /// For a stack whose tests lie in projects of their own.
    pub test_projects: Option<ReadTestProjects>,
}

impl Stack {
    /// The words by which a command starts its tools.
    pub fn programs(&self) -> impl Iterator<Item = &'static str> {
        let usual = self.conventions.usual_commands.iter().filter_map(|it| it.split(' ').next());
        usual.chain(self.runners.iter().map(|kind| kind.name))
    }
}
