//! Python, tested with pytest.

mod checks;
mod conventions;
mod runner;
mod syntax;
mod tasks;

pub use runner::outside_environment;

use super::common::Stack;

pub const STACK: Stack = Stack {
    conventions: &conventions::CONVENTIONS,
    checks: &checks::CHECKS,
    runners: &[runner::KIND],
};
