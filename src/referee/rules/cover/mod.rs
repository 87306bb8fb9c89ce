//! The rules for tests of code that exists.

pub mod bounds;
mod new_tests;
pub mod rows;
pub mod style;
#[cfg(test)]
mod tests;
pub mod weakening;

pub use new_tests::{Extent, NewTestResults, Reject, passes_again};
