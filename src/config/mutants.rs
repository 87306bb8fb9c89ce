//! The `[mutants]` table.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MutantsConfig {
    /// The most mutants of a change's lines that are run. 0 turns all mutants off.
    pub limit: usize,
    /// In one experiment, no further mutant is begun after this long.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub time: Duration,
}

impl Default for MutantsConfig {
    fn default() -> Self {
        Self { limit: 60, time: Duration::from_secs(2 * 60) }
    }
}
