//! The `[cover]` table.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CoverConfig {
    /// The most mutants that are scored for one file. 0 turns them off.
    pub mutants: usize,
    /// No further mutant of a file is begun after this long.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub mutation_time: Duration,
}

impl Default for CoverConfig {
    fn default() -> Self {
        Self { mutants: 60, mutation_time: Duration::from_secs(10 * 60) }
    }
}
