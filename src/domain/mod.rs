//! The plain types that every layer shares. Paths in them are relative to the project root.

mod coverage;
mod role;
mod suite;
mod task;
mod usage;

pub use coverage::{Coverage, FileCoverage};
pub use role::Role;
pub use suite::{Cause, Ending, Failure, LoadError, Status, SuiteRun, TestId, TestResult};
pub use task::{Criterion, Task};
pub use usage::Usage;
