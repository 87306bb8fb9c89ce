//! End-to-end tests: the real program, real git and real test runners, with scripted agents.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod batch;
mod build;
mod crash;
mod projects;
mod script;
mod tdd;
mod verify;
mod world;
