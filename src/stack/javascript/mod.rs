//! JavaScript and TypeScript.

mod checks;
mod conventions;
mod declared;
mod ecosystem;
mod installed;
pub mod runner;
mod spec_folder;
mod syntax;
mod tasks;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    ecosystem: &ecosystem::ECOSYSTEM,
    runners: &[
        runner::WORKSPACES,
        runner::VITEST,
        runner::JEST,
        runner::MOCHA,
        runner::BUN,
        runner::NODE,
    ],
    test_projects: None,
};
