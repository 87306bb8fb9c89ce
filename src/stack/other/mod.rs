//! Every language without a stack of its own.

mod checks;
pub mod conventions;
mod runner;
mod tasks;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    runners: &[runner::KIND],
};
