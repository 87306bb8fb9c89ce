//! JavaScript and TypeScript.

pub mod runner;
pub mod syntax;
