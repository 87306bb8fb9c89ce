//! Go.

mod checks;
mod conventions;
mod ecosystem;
mod runner;
mod syntax;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    ecosystem: &ecosystem::ECOSYSTEM,
    runners: &[runner::KIND],
    test_projects: None,
};
