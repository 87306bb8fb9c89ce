//! Everything that depends on a language or its tools, with a folder for each stack.

pub mod dotnet;
pub mod go;
pub mod java;
pub mod javascript;
pub mod linters;
pub mod other;
pub mod packages;
pub mod placement;
pub mod python;
pub mod runner;
pub mod rust;
pub mod source;
#[cfg(test)]
mod tests;
