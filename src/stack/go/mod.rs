//! Go.

pub mod runner;
pub mod syntax;
