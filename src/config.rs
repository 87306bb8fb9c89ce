//! `provegreen.toml`.

mod cover;
mod fix;
mod mutants;
mod schema;
mod suites;

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cover::CoverConfig;
pub use fix::{FixConfig, MinorPolicy, Owner};
pub use mutants::MutantsConfig;

use crate::domain::Role;
use crate::error::{Error, Result};
use crate::text;

pub const FILE: &str = "provegreen.toml";
/// The project's own prompts are in `prompts/` under this.
pub const FOLDER: &str = ".provegreen";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The agent for every role that has none of its own.
    pub agent: Option<String>,
    /// An agent for one role, or as `strong` for those that judge.
    pub roles: BTreeMap<String, String>,
    /// On Linux, runs agents and tests under bubblewrap.
    pub sandbox: bool,
    /// What they, and mutants, may write besides the run's copy and the usual caches.
    pub sandbox_writable: Vec<String>,
    pub test: TestConfig,
    pub checks: Checks,
    pub mutants: MutantsConfig,
    pub worktree: WorktreeConfig,
    pub budget: Budget,
    pub fix: FixConfig,
    pub cover: CoverConfig,
    /// By model name, for the APIs, which report tokens and no cost.
    pub prices: BTreeMap<String, Price>,
    /// The file as it was read: which keys it gives, and on which lines.
    #[serde(skip)]
    pub text: String,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|fault| {
            let line = line_at(text, fault.span());
            Error::bad_input(fault.message().trim(), hint_for(fault.message())).at(FILE, line)
        })?;
        config.text = text.to_owned();
        config.test.take_in_globs_of_suites();
        config.default_timeout_to(TestConfig::default().timeout);
        match config.fault() {
            Some((key, message, hint)) => {
                Err(Error::bad_input(message, hint).at(FILE, line_of(text, &key)))
            }
            None => Ok(config),
        }
    }

    /// Sets the tests' time limit where the file gives none. A suite without one takes `[test]`'s.
    pub fn default_timeout_to(&mut self, timeout: Duration) {
        let file: toml::Table = toml::from_str(&self.text).unwrap_or_default();
        let test = file.get("test");
        if test.and_then(|test| test.get("timeout")).is_none() {
            self.test.timeout = timeout;
        }
        for (name, suite) in &mut self.test.suites {
            if test.and_then(|test| test.get("suites")?.get(name)?.get("timeout")).is_none() {
                suite.timeout = self.test.timeout;
            }
        }
    }

    /// Points an error at the line that holds `value`, if the file does.
    pub fn blame(&self, value: &str, error: Error) -> Error {
        let quoted = |quote| line_of(&self.text, &format!("{quote}{value}{quote}"));
        match quoted('"').or_else(|| quoted('\'')) {
            Some(line) => error.at(FILE, Some(line)),
            None => error,
        }
    }

    /// The agent that the file gives a role: its own, else its tier's.
    pub fn agent_for(&self, role: Role) -> Option<&str> {
        let tier = || self.roles.get(STRONG_TIER).filter(|_| role.judges());
        self.roles.get(role.name()).or_else(tier).map(String::as_str)
    }

    /// Rejects values that have the right type and are still invalid.
    fn fault(&self) -> Option<Fault> {
        if let Some(fault) = self.test.suites_fault() {
            return Some(fault);
        }
        let roles = role_keys();
        if let Some(name) = self.roles.keys().find(|name| !roles.contains(&name.as_str())) {
            let hint = match text::nearest(name, roles.iter().copied()) {
                Some(role) => format!("did you mean `{role}`?"),
                None => format!("the roles are: {}", roles.join(", ")),
            };
            return Some((name.clone(), format!("`{name}` is not a role"), hint));
        }
        if self.budget.escalate && !self.roles.contains_key(STRONG_TIER) {
            let hint = "name an agent as `strong` under [roles]".into();
            return Some((
                "escalate".into(),
                "there is no strong tier to escalate to".into(),
                hint,
            ));
        }
        let TestConfig { paths, not_paths, reports, coverage_reports, .. } = &self.test;
        for glob in [paths, not_paths, reports, coverage_reports].into_iter().flatten() {
            if let Err(fault) = globset::Glob::new(glob) {
                return Some((
                    glob.clone(),
                    fault.to_string(),
                    "write it like \"checks/**\"".into(),
                ));
            }
        }
        let WorktreeConfig { copy, share, omit, .. } = &self.worktree;
        if let Some(path) = [copy, share, omit].into_iter().flatten().find(|it| it.starts_with('/'))
        {
            let hint = "give a path from the project root".into();
            return Some((path.clone(), format!("`{path}` lies outside the project"), hint));
        }
        if let Some((model, _)) = self.prices.iter().find(|(_, price)| !price.is_valid()) {
            let hint = "give dollars per million tokens, from 0 up".into();
            return Some((model.clone(), format!("a price of `{model}` is no amount"), hint));
        }
        let limits = [
            ("timeout", self.test.timeout.as_secs_f64()),
            ("agent_timeout", self.budget.agent_timeout.as_secs_f64()),
            ("commit_timeout", self.budget.commit_timeout.as_secs_f64()),
            ("guard_timeout", self.budget.guard_timeout.as_secs_f64()),
            ("max_cost", self.budget.max_cost.unwrap_or(1.0)),
        ];
        let of_suites = self.test.suites.values().map(|it| ("timeout", it.timeout.as_secs_f64()));
        let (key, _) = limits
            .into_iter()
            .chain(of_suites)
            .find(|(_, limit)| !(limit.is_finite() && *limit > 0.0))?;
        Some((
            key.into(),
            format!("`{key}` must be above zero"),
            "give a positive limit, or leave the key out".into(),
        ))
    }
}

/// The text to look for in the file, what is wrong, and the way out.
type Fault = (String, String, String);

pub const STRONG_TIER: &str = "strong";

fn role_keys() -> Vec<&'static str> {
    Role::ALL.iter().map(|role| role.name()).chain([STRONG_TIER]).collect()
}

/// Each of `patterns`, and all below a folder that it matches. Bad ones were refused on reading.
pub fn globs(patterns: &[String]) -> globset::GlobSet {
    let with_contents =
        patterns.iter().flat_map(|it| [it.clone(), format!("{}/**", it.trim_end_matches('/'))]);
    let valid = with_contents.filter_map(|it| globset::Glob::new(&it).ok());
    globset::GlobSet::new(valid).unwrap_or_default()
}

fn hint_for(message: &str) -> String {
    let mut quoted = text::quoted(message);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown field"));
    match unknown.and_then(|key| text::nearest(key, quoted)) {
        Some(key) => format!("did you mean `{key}`?"),
        None if message.contains("duration") => "write a time like \"90s\" or \"10m\"".into(),
        None => "docs/configuration.md lists every key and its form".into(),
    }
}

/// The line on which a part of a TOML file starts.
pub fn line_at(text: &str, span: Option<std::ops::Range<usize>>) -> Option<u32> {
    u32::try_from(text.get(..span?.start)?.split('\n').count()).ok()
}

fn line_of(text: &str, needle: &str) -> Option<u32> {
    let holds = |line: &str| !line.trim_start().starts_with('#') && line.contains(needle);
    u32::try_from(text.lines().position(holds)? + 1).ok()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestConfig {
    /// Detected if left out.
    pub runner: Option<String>,
    /// A shell command that starts the runner. Reporting flags are appended to it.
    pub command: Option<String>,
    /// For each test run, such as "90s" or "10m".
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    /// Runs before each test run.
    pub before: Option<String>,
    /// Globs for tests and their support that no convention identifies.
    pub paths: Vec<String>,
    /// Globs for code that a convention would mistake for tests.
    pub not_paths: Vec<String>,
    /// For a test tool of your own: globs for the JUnit XML or TRX files that `command` writes.
    pub reports: Vec<String>,
    /// With `reports`: globs for the lcov or Cobertura files.
    pub coverage_reports: Vec<String>,
    /// The command that writes `coverage_reports`, if `command` does not.
    pub coverage_command: Option<String>,
    /// Whether coverage of the changed code is measured.
    pub coverage: bool,
    /// Several suites by name, all judged together. Each takes the keys of `[test]`.
    pub suites: BTreeMap<String, TestConfig>,
    /// For one of `suites`: its folder, from the project root.
    pub root: Option<String>,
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
            reports: Vec::new(),
            coverage_reports: Vec::new(),
            coverage_command: None,
            coverage: true,
            suites: BTreeMap::new(),
            root: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    /// Runs before each attempt is judged.
    pub format: Option<String>,
    /// From green on, a new complaint fails the attempt.
    pub lint: Vec<String>,
    /// What `build` shows its reviewer, in place of the tools that it would detect.
    pub review: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeConfig {
    /// Ignored files and folders, or folders beside the checkout, to copy even if they are large, or look like a build or a cache.
    pub copy: Vec<String>,
    /// Ignored folders, or folders beside the checkout, that tests read where they are.
    pub share: Vec<String>,
    /// Ignored files and folders, or folders beside the checkout, that the copy goes without.
    pub omit: Vec<String>,
    /// Runs in the copy before its first test run.
    pub setup: Option<String>,
    /// Tests, or their files, that do not pass in the checkout either, and so are not tried there.
    pub known_failures: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// For every phase.
    pub attempts: Option<NonZeroU32>,
    /// A phase's last attempt goes to the strong tier.
    pub escalate: bool,
    /// For one call.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub agent_timeout: Duration,
    /// For one commit, with its signing and message hook.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub commit_timeout: Duration,
    /// For the guard's verdict at the end of one turn. More than 55 minutes count as 55.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "String")]
    pub guard_timeout: Duration,
    /// For a run, input and output together.
    pub max_tokens: Option<NonZeroU64>,
    /// For a run, in US dollars.
    pub max_cost: Option<f64>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            attempts: None,
            escalate: false,
            agent_timeout: Duration::from_secs(30 * 60),
            commit_timeout: Duration::from_secs(45),
            guard_timeout: Duration::from_secs(10 * 60),
            max_tokens: None,
            max_cost: None,
        }
    }
}

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input that is read from the provider's cache. A tenth of `input` by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<f64>,
    /// For input that is written to it, where that is counted. 1.25 times `input` by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

impl Price {
    /// Any other would keep a budget from ever running out.
    fn is_valid(&self) -> bool {
        let rates = [Some(self.input), Some(self.output), self.cache_read, self.cache_write];
        rates.into_iter().flatten().all(|rate| rate.is_finite() && rate >= 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(text: &str) -> (Option<u32>, String) {
        let error = Config::parse(text).unwrap_err();
        (error.line, error.hint)
    }

    #[test]
    fn a_mistake_gets_its_line_and_the_nearest_name() {
        assert_eq!(
            complaint("[test]\n\ntimout = '1s'"),
            (Some(3), "did you mean `timeout`?".into())
        );
        assert_eq!(
            complaint("[roles]\nimplementor = 'host'"),
            (Some(2), "did you mean `implementer`?".into())
        );
    }

    #[test]
    fn zero_never_means_unlimited() {
        for text in ["[budget]\nattempts = 0", "[budget]\nmax_cost = 0.0", "[test]\ntimeout = '0s'"]
        {
            assert_eq!(complaint(text).0, Some(2), "{text}");
        }
    }

    #[test]
    fn a_price_is_an_amount() {
        for rate in ["-1.0", "nan"] {
            assert_eq!(
                complaint(&format!("[prices.big]\ninput = 1.0\noutput = {rate}")).0,
                Some(1)
            );
        }
    }

    #[test]
    fn a_timeout_that_is_given_holds_even_if_it_equals_the_default() {
        let minutes = |text: &str| {
            let mut config = Config::parse(text).unwrap();
            config.default_timeout_to(Duration::from_secs(20 * 60));
            [&config.test, &config.test.suites["a"]].map(|it| it.timeout.as_secs() / 60)
        };
        assert_eq!(minutes("[test.suites.a]"), [20, 20]);
        assert_eq!(minutes("test.timeout = '10m'\n[test.suites.a]"), [10, 10]);
        assert_eq!(minutes("test.timeout = '1m'\n[test.suites.a]\ntimeout = '10m'"), [1, 10]);
    }

    #[test]
    fn a_role_of_its_own_beats_its_tier() {
        let config = Config::parse("[roles]\nstrong = 'big'\nreviewer = 'mine'").unwrap();
        assert_eq!(config.agent_for(Role::Reviewer), Some("mine"));
        assert_eq!(config.agent_for(Role::Analyst), Some("big"));
        assert_eq!(config.agent_for(Role::Implementer), None);
    }
}
