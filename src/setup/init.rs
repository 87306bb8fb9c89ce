//! A first `provegreen.toml`, from what the project and the machine have.

use serde::Serialize;

use super::runner_of;
use crate::agent;
use crate::config::Config;
use crate::error::Result;
use crate::stack::linters;
use crate::workspace::Repo;

#[derive(Serialize)]
pub struct Survey {
    /// The one that the file names.
    pub agent: Option<String>,
    pub agents: Vec<String>,
    pub runner: Option<String>,
    pub test_command: Option<String>,
    /// Why there is no runner, and how to get one.
    #[serde(skip)]
    pub lack: Option<String>,
    pub linters: Vec<String>,
}

impl Survey {
    /// A model's name cannot be guessed, so only an agent that needs none is proposed.
    pub fn of(repo: &Repo, chosen: Option<String>) -> Result<Self> {
        let agents = agent::present();
        if let Some(spec) = &chosen {
            agent::check_form(spec)?;
        }
        let runner = runner_of(repo, &Config::default());
        Ok(Self {
            agent: chosen.or_else(|| agents.iter().find(|spec| !spec.contains(':')).cloned()),
            agents,
            runner: runner.as_ref().ok().map(|runner| runner.name().to_owned()),
            test_command: runner.as_ref().ok().map(|runner| runner.command_line()),
            lack: runner.err().map(|error| format!("{}; {}", error.message, error.hint)),
            linters: linters::detect(&repo.root).into_iter().flatten().collect(),
        })
    }

    /// Only the agent is set. What was detected stays a comment, so that it follows the project.
    pub fn configuration(&self) -> String {
        let agent = match &self.agent {
            Some(spec) => format!("agent = {}", toml::Value::from(spec.as_str())),
            None => "# agent = \"claude\"".to_owned(),
        };
        let present = match self.agents.as_slice() {
            [] => "None was found on this machine".to_owned(),
            agents => format!("Found on this machine: {}", agents.join(", ")),
        };
        let runner = match self.runner.as_ref().zip(self.test_command.as_ref()) {
            Some((name, command)) => {
                let command = command.replace(char::is_control, " ");
                format!("# Detected: {name}, started as `{command}`.")
            }
            None => "# No runner could be started. `provegreen doctor` says why.".to_owned(),
        };
        let lint = toml::Value::from(self.linters.clone());
        let lint = lint.to_string().replace(char::is_control, " ");
        format!(
            "\
# Every key is optional. `provegreen doctor` checks this file, and `provegreen schema` describes it.

# Who plays the roles. {present}.
{agent}

[test]
{runner}
# timeout = \"10m\"

[checks]
# From green on, a new complaint from one of these fails the attempt.
# lint = {lint}

[budget]
# A run pauses at either limit. The cost is in US dollars.
# max_cost = 5.0
# max_tokens = 2_000_000
"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_valid_as_written_and_with_every_example_switched_on() {
        let survey = Survey {
            agent: Some("cmd:say \"hi\" \\ 'x'".into()),
            agents: vec!["claude".into()],
            runner: Some("node".into()),
            test_command: Some("one\ntwo".into()),
            lack: None,
            linters: vec!["ruff check .".into()],
        };
        let text = survey.configuration();
        let config = Config::parse(&text).unwrap();
        assert_eq!((config.agent, config.checks.lint), (survey.agent, vec![]));

        let examples = regex::Regex::new(r"(?m)^# (\w+ = )").unwrap();
        let config = Config::parse(&examples.replace_all(&text, "$1")).unwrap();
        assert_eq!((config.checks.lint, config.budget.max_cost), (survey.linters, Some(5.0)));
    }
}
