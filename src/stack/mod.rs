//! Everything that depends on a language or its tools. Nothing outside this module tests a file's
//! extension or a tool's name.
//!
//! Each stack is a folder that fills in [`common::Stack`], and a line in [`list`]. The files beside
//! them put questions to that list.

pub mod common;
mod dotnet;
pub mod ecosystems;
pub mod effects;
mod go;
mod java;
mod javascript;
pub mod linters;
mod list;
mod other;
pub mod project;
mod python;
pub mod runner;
mod rust;
pub mod snapshots;
pub mod source;
#[cfg(test)]
mod tests;
pub mod tools;
