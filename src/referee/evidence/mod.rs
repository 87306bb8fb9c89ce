//! The experiments.

pub mod checks;
