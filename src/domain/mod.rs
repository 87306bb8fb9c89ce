//! The plain types that every layer shares. Paths in them are relative to the project root.

mod bug;
mod change;
mod check;
mod cover;
mod coverage;
mod finding;
mod judgement;
mod mutant;
mod package;
mod report;
mod role;
mod suite;
mod task;
mod usage;

pub use bug::{Bug, Field, Priority, Release, RoundTally, Standing, State};
pub use change::{Change, Commit, Content, Oid};
pub use check::Check;
pub use cover::{CoverResult, CoverageGain, Gain, TestRemark};
pub use coverage::{Coverage, FileCoverage};
pub use finding::{Code, Finding, Weight};
pub use judgement::{Judgement, Ruling};
pub use mutant::{Fault, MutantScore};
pub use package::{Install, InstallReason, Novelty, Package, Requirement};
pub use report::{Claim, Report};
pub use role::Role;
pub use suite::{Cause, Ending, Failure, LoadError, Status, SuiteRun, TestId, TestResult};
pub use task::{Criterion, CriterionProof, RedTest, Task};
pub use usage::Usage;
