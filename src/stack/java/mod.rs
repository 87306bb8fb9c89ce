//! Java, built with Maven or Gradle.

mod checks;
mod conventions;
mod runner;
mod syntax;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    runners: &[runner::MAVEN, runner::GRADLE],
};
