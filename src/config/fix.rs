//! The `[fix]` section.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::{Field, Priority, State};

const LAYERS: [&str; 11] = [
    "L0 deployment",
    "L1 state",
    "L2 concurrency",
    "L3 model calls",
    "L4 data isolation",
    "L5 agent framework",
    "L6 observability",
    "L7 security",
    "L8 performance",
    "L9 scale",
    "FE front end",
];
const ROUNDS: NonZeroU32 = NonZeroU32::new(5).unwrap();

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FixConfig {
    /// The tracker's path. Found by its name if left out.
    pub tracker: Option<String>,
    pub p2: MinorPolicy,
    /// The most rounds before a person is asked.
    pub rounds: NonZeroU32,
    /// Runs when the release is ready.
    pub on_ready: Option<String>,
    /// Lowest first. Each begins with its code.
    pub layers: Vec<String>,
    /// The agent that reproduces and fixes each kind of bug.
    pub agents: BTreeMap<Owner, String>,
    /// A tracker's own words.
    pub columns: BTreeMap<String, Field>,
    pub states: BTreeMap<String, State>,
    pub priorities: BTreeMap<String, Priority>,
}

impl Default for FixConfig {
    fn default() -> Self {
        Self {
            tracker: None,
            p2: MinorPolicy::Skip,
            rounds: ROUNDS,
            on_ready: None,
            layers: LAYERS.map(Into::into).into(),
            agents: BTreeMap::new(),
            columns: BTreeMap::new(),
            states: BTreeMap::new(),
            priorities: BTreeMap::new(),
        }
    }
}

/// What becomes of P2 and P3 bugs.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum MinorPolicy {
    /// List them, and mark them as known debt
    Skip,
    FixAll,
    Ask,
}

/// Whose kind of bug it is, as the triager sees it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    Backend,
    Frontend,
    Ai,
}

impl Owner {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}
