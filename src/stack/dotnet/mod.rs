//! C# on .NET.

pub mod runner;
pub mod syntax;
