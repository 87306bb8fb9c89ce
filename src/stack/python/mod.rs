//! Python, tested with pytest.

mod checks;
mod conventions;
mod declared;
mod ecosystem;
mod installed;
mod requirement;
mod runner;
mod syntax;
mod tasks;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    ecosystem: &ecosystem::ECOSYSTEM,
    runners: &[runner::KIND],
    test_projects: None,
};
