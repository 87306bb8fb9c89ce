//! Every language without a stack of its own.

mod checks;
pub mod conventions;
mod ecosystem;
mod runner;
mod tasks;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    ecosystem: &ecosystem::ECOSYSTEM,
    runners: &[runner::KIND],
    test_projects: None,
};
