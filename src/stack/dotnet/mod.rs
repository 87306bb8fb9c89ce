//! C# on .NET.

mod checks;
mod conventions;
pub mod runner;
mod syntax;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    runners: &[runner::TEST, runner::RUN],
};
