//! What a stack has to say about itself, and the pieces from which several build their answers.

pub mod checks;
pub mod command_files;
pub mod conventions;
pub mod format;
pub mod own_files;
pub mod placement;
pub mod scripts;
pub mod test_paths;
pub mod vocabulary;

use crate::harness::RunnerKind;
use checks::Checks;
use conventions::Conventions;

/// A language with its tools. No field has a default, so the compiler lists what a new one lacks.
pub struct Stack {
    pub conventions: &'static Conventions,
    pub checks: &'static Checks,
    /// In order of precedence.
    pub runners: &'static [RunnerKind],
}
