//! What keeps a trial's writes from its place, and which commands it can hold.

use std::path::Path;

use crate::config::TestConfig;
use crate::error::Result;
use crate::process::{Overlay, Sandbox};
use crate::stack::{ecosystems, runner};

#[derive(Clone)]
pub enum Shield {
    Sandbox(Sandbox),
    Overlay(Overlay),
}

/// One start of the tests, or of some of their suites.
pub struct Part {
    pub shield: Shield,
    pub config: TestConfig,
    /// The build step comes first.
    pub builds: bool,
}

impl Shield {
    /// `None` if nothing on this machine can keep `folder` as it is.
    pub fn over(folder: &Path) -> Result<Option<Self>> {
        let sandbox = Sandbox::preserving(folder, &ecosystems::sandbox_needs())?;
        let Some(sandbox) = sandbox else { return Ok(None) };
        let overlay = if sandbox.discards_writes() { None } else { Overlay::over(folder)? };
        Ok(Some(overlay.map_or(Self::Sandbox(sandbox), Self::Overlay)))
    }

    /// Otherwise they are refused.
    pub fn discards_writes(&self) -> bool {
        !matches!(self, Self::Sandbox(sandbox) if !sandbox.discards_writes())
    }

    /// A command that is more than a call of a runner may have a daemon, such as Docker's, write
    /// the checkout. So it runs only where it can be cut off from all of them.
    pub fn parts(&self, config: &TestConfig, has_build_step: bool) -> Vec<Part> {
        let builds = self.discards_writes();
        let plain = plain_part_of(config, builds).filter(|_| !(builds && has_build_step));
        let is_all = plain.as_ref().is_some_and(|it| it.suites.len() == config.suites.len());
        let cut_off = if is_all { None } else { self.cut_off() };
        let whole = cut_off.map(|shield| Part { shield, config: config.clone(), builds });
        let plain = plain.map(|config| Part { shield: self.clone(), config, builds: false });
        whole.into_iter().chain(plain).collect()
    }

    fn cut_off(&self) -> Option<Self> {
        match self {
            Self::Sandbox(sandbox) => sandbox.cut_off().map(Self::Sandbox),
            Self::Overlay(overlay) => overlay.cut_off().map(Self::Overlay),
        }
    }
}

/// The suites that only call a runner. Where nothing `builds`, the last build has to do.
fn plain_part_of(config: &TestConfig, builds: bool) -> Option<TestConfig> {
    let suites = config.suites.iter();
    let suites = suites.filter_map(|(name, it)| Some((name.clone(), plain_part_of(it, builds)?)));
    let own = TestConfig { before: None, suites: suites.collect(), ..config.clone() };
    let has_tests = own.suites.is_empty() == config.suites.is_empty();
    let is_plain = config.command.as_deref().is_none_or(runner::starts_runner_itself);
    (has_tests && is_plain && !(builds && config.before.is_some())).then_some(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_that_could_call_a_daemon_is_told_from_a_plain_one() {
        let suite = |command: &str| TestConfig {
            command: Some(command.into()),
            before: Some("docker compose up".into()),
            ..TestConfig::default()
        };
        let mut config = TestConfig::default();
        config.suites.insert("api".into(), suite("docker compose run api pytest"));
        assert!(plain_part_of(&config, false).is_none());
        config.suites.insert("tool".into(), suite("pytest -q"));
        assert!(plain_part_of(&config, true).is_none());
        let suites = plain_part_of(&config, false).unwrap().suites;
        assert_eq!(Vec::from_iter(suites.keys()), ["tool"]);
        assert_eq!(suites["tool"].before, None);
    }
}
