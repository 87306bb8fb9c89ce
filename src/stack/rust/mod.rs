//! Rust, tested with cargo or nextest.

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
    runners: &[runner::NEXTEST, runner::KIND],
    test_projects: None,
};
