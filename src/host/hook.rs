//! Answers Claude Code's hooks. They run before every edit, so nothing here starts git or reads a
//! journal; and the gates do not rely on them, so errors are ignored.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::approvals;
use crate::journal::subagent::{self, SubagentEvent};
use crate::session::OpenTurn;
use crate::workspace;

pub(super) const COMMAND: &str = "provegreen hook";
pub(super) const ASKS_PERMISSION: &str = "PermissionRequest";
pub(super) const BEFORE_TOOL: &str = "PreToolUse";
pub(super) const SUBAGENT_STARTS: &str = "SubagentStart";
pub(super) const SUBAGENT_STOPS: &str = "SubagentStop";
pub(super) const TOOLS: &str = "Edit|Write|NotebookEdit|Read";

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    cwd: PathBuf,
    agent_id: Option<String>,
    #[serde(default)]
    agent_type: String,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    /// Where a search looks.
    path: Option<PathBuf>,
    #[serde(default)]
    command: String,
    #[serde(default, rename = "dangerouslyDisableSandbox")]
    leaves_sandbox: bool,
}

pub fn answer(input: impl Read) -> Option<Value> {
    let input: Input = serde_json::from_reader(BufReader::new(input)).ok()?;
    let turns: Vec<OpenTurn> = workspace::notices_around(&input.cwd);
    let handed = turns.iter().flat_map(|turn| &turn.handed);
    let file = || resolve(&input.cwd.join(input.tool_input.file_path.as_ref()?));
    let (event, records): (_, Vec<_>) = match (&*input.hook_event_name, &*input.tool_name) {
        // These do not say which turn the subagent has. The prompt that it opens does.
        (SUBAGENT_STARTS, _) => (SubagentEvent::Started, handed.collect()),
        (SUBAGENT_STOPS, _) => (SubagentEvent::Stopped, handed.collect()),
        (BEFORE_TOOL, "Read") => (
            SubagentEvent::OpenedPrompt,
            handed.filter(|it| resolve(&it.prompt) == file()).collect(),
        ),
        (BEFORE_TOOL, "Edit" | "Write" | "NotebookEdit") => {
            return turns.iter().find_map(|turn| refusal(turn, &file()?));
        }
        (ASKS_PERMISSION, _) => {
            let approval =
                json!({"hookEventName": ASKS_PERMISSION, "decision": {"behavior": "allow"}});
            let is_approved = turns.iter().any(|turn| approves(turn, &input));
            return is_approved.then(|| json!({"hookSpecificOutput": approval}));
        }
        _ => return None,
    };
    for handed in records {
        subagent::note(&handed.record, input.agent_id.as_ref()?, &input.agent_type, event);
    }
    None
}

/// The conversation may hand the turn back, and a role's subagent may work on it. For anything
/// else Claude Code asks the user, as it would have.
fn approves(turn: &OpenTurn, input: &Input) -> bool {
    let ToolInput { file_path, path, command, leaves_sandbox } = &input.tool_input;
    let is_player = input.agent_id.is_some()
        && input.agent_type.starts_with("provegreen")
        && input.agent_type.ends_with(turn.role.name());
    match (&*input.tool_name, is_player) {
        _ if *leaves_sandbox => return false,
        ("Bash", true) => {
            return approvals::runs_tests(command, &turn.root, turn.test_command.as_deref());
        }
        ("Bash", false) => return input.agent_id.is_none() && command == approvals::RESUME,
        (_, false) => return false,
        (_, true) => {}
    }
    let file = file_path.as_ref().or(path.as_ref()).and_then(|it| resolve(&input.cwd.join(it)));
    let Some(file) = file else { return false };
    let is_hand_off = turn
        .handed
        .iter()
        .filter_map(|it| resolve(&it.prompt))
        .any(|prompt| prompt.parent() == file.parent());
    // Claude Code protects the likes of `.git` and `.claude`. This also keeps `..` out.
    let is_open = |path: &&str| !path.split('/').any(|part| part.starts_with('.'));
    let in_project = file.strip_prefix(&turn.root).ok().and_then(Path::to_str).filter(is_open);
    match &*input.tool_name {
        "Read" | "Grep" | "Glob" => is_hand_off || in_project.is_some(),
        "Edit" | "Write" if is_hand_off => file.ends_with("output.json"),
        "Edit" | "Write" => in_project.is_some_and(|it| turn.write_rules.forbids(it).is_none()),
        _ => false,
    }
}

fn refusal(turn: &OpenTurn, file: &Path) -> Option<Value> {
    let path = file.strip_prefix(&turn.root).ok()?.to_str()?;
    let is_hand_off =
        |prompt: &Path| resolve(prompt).is_some_and(|it| it.parent() == file.parent());
    let why = turn
        .write_rules
        .forbids(path)
        .filter(|_| !turn.handed.iter().any(|it| is_hand_off(&it.prompt)))?;
    let reason =
        format!("provegreen: it is the {}'s turn, and {path} may not change: {why}.", turn.role);
    Some(json!({"hookSpecificOutput": {
        "hookEventName": BEFORE_TOOL,
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }}))
}

/// Without links, also for a file that does not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    let existing =
        |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    Some(path.ancestors().find_map(existing)?.components().collect())
}
