//! The rules for tests of code that exists.

pub mod bounds;
mod sighting;
pub mod style;
#[cfg(test)]
mod tests;
pub mod weakening;

pub use sighting::{Extent, Reject, Sighting};
