//! Java, built with Maven or Gradle.

pub mod runner;
pub mod syntax;
