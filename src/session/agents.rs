//! Which agent plays which role.

use std::collections::{BTreeMap, BTreeSet};

use super::Settings;
use super::call::Call;
use crate::agent::{self, Agent};
use crate::config::STRONG_TIER;
use crate::domain::Role;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct RoleAgents {
    specs: BTreeMap<Role, String>,
    /// Who takes a phase's last attempt, if the project escalates.
    last_resort: Option<String>,
    agents: BTreeMap<String, Box<dyn Agent>>,
}

impl RoleAgents {
    /// Opens an agent for each role, so that a bad one is found before any is called.
    pub fn open(roles: &[Role], settings: &Settings) -> Result<Self> {
        let mut role_agents = Self::default();
        for role in roles {
            role_agents.specs.insert(
                *role,
                spec_for(*role, settings).ok_or_else(|| no_agent(*role))?.to_owned(),
            );
        }
        let config = &settings.config;
        role_agents.last_resort = config
            .roles
            .get(STRONG_TIER)
            .filter(|_| config.budget.escalate && !roles.is_empty())
            .cloned();
        let owners = config.fix.agents.values().filter(|_| roles.contains(&Role::Fixer));
        for spec in role_agents
            .specs
            .values()
            .chain(&role_agents.last_resort)
            .chain(owners)
            .collect::<BTreeSet<_>>()
        {
            let agent = agent::open(spec, &config.prices).map_err(|it| config.blame(spec, it))?;
            if settings.max_cost().is_some() && !agent.knows_cost() {
                let hint = "give the model's prices under [prices.MODEL], or use `--max-tokens`";
                return Err(Error::bad_input(format!("`{spec}` reports no cost to limit"), hint));
            }
            role_agents.agents.insert(spec.clone(), agent);
        }
        Ok(role_agents)
    }

    /// Whether a program of the user's plays `role`, with or without a model behind it.
    pub fn is_script(&self, role: Role) -> bool {
        self.specs.get(&role).is_some_and(|spec| spec.starts_with("cmd:"))
    }

    /// Whether the caller plays `role`, under its own permissions.
    pub fn is_host(&self, role: Role) -> bool {
        self.specs.get(&role).is_some_and(|spec| spec == "host")
    }

    /// The call's agent, and its spec.
    pub(super) fn agent_for(&self, call: &Call) -> Result<(&dyn Agent, &str)> {
        let role = call.attempt.role;
        let owners =
            call.state.agent.as_ref().filter(|_| matches!(role, Role::Reproducer | Role::Fixer));
        let spec = self
            .last_resort
            .as_ref()
            .filter(|_| call.is_last_try)
            .or(owners)
            .or(self.specs.get(&role));
        let agent = spec.and_then(|spec| self.agents.get_key_value(spec));
        agent.map(|(spec, agent)| (agent.as_ref(), spec.as_str())).ok_or_else(|| no_agent(role))
    }
}

fn spec_for(role: Role, Settings { options, config }: &Settings) -> Option<&str> {
    let (own, default) =
        (config.agent_for(role), options.agent.as_deref().or(config.agent.as_deref()));
    let test_writers = config.agent_for(Role::TestWriter);
    match role {
        // The model that wrote the tests shows whether they can be passed.
        Role::CrossChecker => own.or(test_writers).or(default),
        Role::Examiner => own.or(default).or(test_writers),
        Role::TestEngineer => own.or(default).or(config.agent_for(Role::Reproducer)),
        Role::Importer => own.or(default).or(config.agent_for(Role::Triager)),
        _ => own.or(default),
    }
}

fn no_agent(role: Role) -> Error {
    Error::bad_input(
        format!("no agent is named for the {role}"),
        "pass `--agent claude` (or `codex`, `gemini`, `opencode`, `host`, `anthropic:MODEL`, \
         `openai:MODEL`, `ollama:MODEL`, `acp:COMMAND`, `cmd:COMMAND`), or set `agent` in \
         provegreen.toml",
    )
}
