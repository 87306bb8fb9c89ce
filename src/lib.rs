//! The inside of the `provegreen` program. `ARCHITECTURE.md` is the map.

mod agent;
mod briefing;
mod cli;
mod config;
mod disk;
mod document;
mod domain;
mod error;
mod gate;
mod guard;
mod harness;
mod host;
mod journal;
mod lock;
mod paths;
mod pattern;
mod phase;
mod process;
mod profile;
mod referee;
mod secrets;
mod session;
mod setup;
mod stack;
mod syntax;
#[cfg(test)]
mod testing;
mod text;
mod view;
mod workflow;
mod workspace;

pub use cli::main;
