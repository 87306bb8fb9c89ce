//! End-to-end tests: the real program, real git and real test runners, with scripted agents.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod action;
mod agents;
mod bad_input;
mod batch;
mod build;
mod checkout;
mod checkout_trial;
mod cost;
mod cover;
mod crash;
mod faults;
mod fix;
mod gates;
mod hooks;
mod host;
mod ignored_files;
mod interrupts;
#[path = "../support/model_server.rs"]
mod model_server;
mod mutants;
mod output;
mod packages;
mod pauses;
mod projects;
mod prune;
mod report;
mod sandbox;
mod script;
mod secrets;
mod setup;
mod single_phases;
#[allow(dead_code, reason = "the unit tests use the rest")]
#[path = "../support/solutions.rs"]
mod solutions;
mod tdd;
mod tutorial;
mod upgrade;
mod verify;
mod worktrees;
mod world;
