//! `provegreen.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub agent: Option<String>,
    pub roles: BTreeMap<String, String>,
    pub test: TestConfig,
    pub checks: Checks,
    pub worktree: WorktreeConfig,
    pub budget: Budget,
    /// By model name, for the APIs, which report tokens and no cost.
    pub prices: BTreeMap<String, Price>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TestConfig {
    pub runner: Option<String>,
    /// A shell command that starts the runner. Reporting flags are appended to it.
    pub command: Option<String>,
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
    pub before: Option<String>,
    /// Globs for tests and their support that no convention identifies.
    pub paths: Vec<String>,
    /// Globs for code that a convention would mistake for tests.
    pub not_paths: Vec<String>,
    pub coverage: bool,
}

impl Default for TestConfig {
    fn default() -> Self {
        Self {
            runner: None,
            command: None,
            timeout: Duration::from_secs(10 * 60),
            before: None,
            paths: Vec::new(),
            not_paths: Vec::new(),
            coverage: true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    pub format: Option<String>,
    pub lint: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeConfig {
    /// Ignored files and folders that the tests need, such as `.env`.
    pub copy: Vec<String>,
    pub setup: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub attempts: Option<NonZeroU32>,
    #[serde(with = "humantime_serde")]
    pub agent_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub commit_timeout: Duration,
    pub max_tokens: Option<NonZeroU64>,
    pub max_cost: Option<f64>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            attempts: None,
            agent_timeout: Duration::from_secs(30 * 60),
            commit_timeout: Duration::from_secs(2 * 60),
            max_tokens: None,
            max_cost: None,
        }
    }
}

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}
