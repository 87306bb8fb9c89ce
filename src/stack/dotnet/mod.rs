//! C# on .NET.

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
    runners: &[runner::TEST, runner::RUN],
    test_projects: Some(|site| Box::new(runner::evaluate(site).unwrap_or_default())),
};
