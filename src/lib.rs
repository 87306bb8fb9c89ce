//! The inside of the `provegreen` program. `ARCHITECTURE.md` is the map.

pub mod agent;
pub mod config;
pub mod document;
pub mod domain;
pub mod error;
pub mod process;
pub mod runner;
pub mod source;
#[cfg(test)]
mod testing;
pub mod text;
