//! The experiments.

pub mod checks;
pub mod chosen;
pub mod coverage;
mod cross_run;
mod edited_tests;
mod left_out;
pub mod mutants;
mod nearby_mutants;
mod old_forms;
mod other_tests;
pub mod probe;
mod probe_runs;
mod proof;
mod rehearsal;
pub mod reruns;
mod suite;
pub mod test_side;
mod untested;
pub mod weakening;

pub use left_out::Search;
pub use rehearsal::Rehearsal;
