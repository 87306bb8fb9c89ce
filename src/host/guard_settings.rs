//! Where each coding agent keeps its hooks, and the guard's entries there.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::settings::{self, HOOKS, Hooks};
use super::{Host, guard_hook, variable_or_home};
use crate::error::Result;
use crate::guard::{Answer, HOOK_TIME};

const QUICK_SECONDS: u64 = 60;
const FAILED: &str = "provegreen: this turn was not judged, since `provegreen` is not on PATH, is too \
    old, or crashed. Install it, or take the guard out of the hooks.";
/// Succeeds at a stop that follows a message of Cursor's hooks, which must not bring another.
const HAS_FOLLOWED_UP: &str = r#"grep -q '"loop_count": *[1-9]'"#;

pub struct GuardSettings {
    pub folder: PathBuf,
    /// From `folder`.
    pub(super) file: &'static str,
    pub(super) hooks: Hooks,
}

impl GuardSettings {
    /// For one project or, without one, for the user. `None` if the agent has no hook for a stop.
    pub fn of(host: Host, project: Option<&Path>) -> Result<Option<Self>> {
        let folder = |name: &str, variable, in_home: &str| match project {
            Some(root) => Ok(root.join(name)),
            None => variable_or_home(variable, in_home),
        };
        let usual = ["SessionStart", "UserPromptSubmit", "Stop"];
        let (plain, versioned) = ("{}\n", "{\n  \"version\": 1\n}\n");
        let (folder, file, seed, events): (_, _, _, &[_]) = match host {
            Host::Claude => {
                let folder = folder(".claude", Some("CLAUDE_CONFIG_DIR"), ".claude");
                (folder, settings::FILE, settings::SEED, &usual)
            }
            Host::Codex => {
                (folder(".codex", Some("CODEX_HOME"), ".codex"), "hooks.json", plain, &usual)
            }
            Host::Gemini => (
                folder("", Some("GEMINI_CLI_HOME"), "").map(|parent| parent.join(".gemini")),
                "settings.json",
                plain,
                &["SessionStart", "BeforeAgent", "AfterAgent"],
            ),
            Host::Cursor => (
                folder(".cursor", None, ".cursor"),
                "hooks.json",
                versioned,
                &["sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "stop"],
            ),
            Host::Copilot => (
                folder(".github", Some("COPILOT_HOME"), ".copilot"),
                "hooks/provegreen.json",
                versioned,
                &["sessionStart", "userPromptSubmitted", "agentStop"],
            ),
            Host::Opencode => return Ok(None),
        };
        let is_stop = |event| events.last() == Some(event);
        let entries = events.iter().map(|it| (*it, entry(host, project.is_none(), is_stop(it))));
        let hooks = Hooks { command: guard_hook::COMMAND, seed, entries: entries.collect() };
        Ok(Some(Self { folder: folder?, file, hooks }))
    }
}

fn entry(host: Host, is_for_user: bool, is_stop: bool) -> Value {
    let scope = if is_for_user { format!(" {}", guard_hook::FOR_USER) } else { String::new() };
    // Exit code 2 would hold the agent, and a guard that is not there must not seem content.
    let otherwise = match guard_hook::output(host, Answer::Warning(FAILED.into())) {
        Some(warning) if is_stop && host == Host::Cursor => {
            format!("{HAS_FOLLOWED_UP} || echo '{warning}'")
        }
        Some(warning) if is_stop => format!("echo '{warning}'"),
        _ => "true".to_owned(),
    };
    let call = format!("provegreen {} {}{scope}", guard_hook::COMMAND, host.name());
    let command = format!("{call} 2>/dev/null || {otherwise}");
    let seconds = if is_stop { HOOK_TIME.as_secs() } else { QUICK_SECONDS };
    match host {
        Host::Cursor => json!({"command": command, "timeout": seconds}),
        Host::Copilot => json!({"type": "command", "bash": command, "timeoutSec": seconds}),
        _ => {
            let timeout = if host == Host::Gemini { seconds * 1000 } else { seconds };
            json!({HOOKS: [{"type": "command", "command": command, "timeout": timeout}]})
        }
    }
}
