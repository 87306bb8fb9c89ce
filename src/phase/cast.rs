//! Which agent plays which role.

use std::collections::BTreeMap;

use super::Settings;
use crate::agent::{self, Agent};
use crate::domain::Role;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Cast {
    specs: BTreeMap<Role, String>,
    agents: BTreeMap<String, Box<dyn Agent>>,
}

impl Cast {
    /// Opens an agent for each role, so that a bad one is found before any is called.
    pub fn open(roles: &[Role], settings: &Settings) -> Result<Self> {
        let Settings { options, config } = settings;
        let mut cast = Self::default();
        for role in roles {
            let default = options.agent.as_deref().or(config.agent.as_deref());
            // An exam is tests, so whoever writes the tests can set one.
            let stand_in =
                || config.agent_for(Role::TestWriter).filter(|_| *role == Role::Examiner);
            let spec = config.agent_for(*role).or(default).or_else(stand_in);
            let spec = spec.ok_or_else(|| no_agent(*role))?;
            if !cast.agents.contains_key(spec) {
                let agent = agent::open(spec, &config.prices)?;
                if settings.max_cost().is_some() && !agent.knows_cost() {
                    let hint =
                        "give the model's prices under [prices.MODEL], or use `--max-tokens`";
                    return Err(Error::bad_input(
                        format!("`{spec}` reports no cost to limit"),
                        hint,
                    ));
                }
                cast.agents.insert(spec.to_owned(), agent);
            }
            cast.specs.insert(*role, spec.to_owned());
        }
        Ok(cast)
    }

    /// The role's agent, and its spec.
    pub(super) fn playing(&self, role: Role) -> Result<(&dyn Agent, &str)> {
        let spec = self.specs.get(&role).ok_or_else(|| no_agent(role))?;
        Ok((self.agents.get(spec).ok_or_else(|| no_agent(role))?.as_ref(), spec))
    }
}

fn no_agent(role: Role) -> Error {
    Error::bad_input(
        format!("no agent is named for the {role}"),
        "pass `--agent claude` (or `host`, `anthropic:MODEL`, `openai:MODEL`, `ollama:MODEL`, \
         `cmd:COMMAND`), or set `agent` in provegreen.toml",
    )
}
