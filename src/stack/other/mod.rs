//! Every language without a stack of its own.

pub mod runner;
