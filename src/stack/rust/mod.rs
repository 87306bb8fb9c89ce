//! Rust, tested with cargo or nextest.

pub mod runner;
pub mod syntax;
