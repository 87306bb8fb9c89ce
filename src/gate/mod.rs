//! The gates that belong to a role. Each gathers evidence on one attempt, and hands it to a rule in
//! [`crate::referee::rules`]. `workflow/phases.rs` says which phase has which gates.

pub mod checks;
pub mod cover;
pub mod criteria;
pub mod exam;
mod fixtures;
pub mod green;
pub mod more_tests;
pub mod mutants;
mod old_code;
pub mod old_tests;
pub mod pins;
pub mod probe;
pub mod red;
pub mod specified;
pub mod suite;
