//! Python, tested with pytest, unittest or Django.

mod checks;
mod conventions;
mod declared;
#[cfg(test)]
pub(super) mod django_site;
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
    runners: runner::KINDS,
    test_projects: None,
};
