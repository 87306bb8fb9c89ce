//! Translates between the guard and each coding agent's hooks.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::{Value, json};

use super::Host;
use crate::guard::{self, Answer, Event, Moment};

/// The hidden command. Its arguments are the agent, and `--user` in a hook for all projects.
pub const COMMAND: &str = "guard-hook";
pub const FOR_USER: &str = "--user";
/// Opens the prompt with which Claude Code reports the end of a background task.
const TASK_ENDED: &str = "<task-notification>";

/// What to print for the event in `input`.
pub fn answer(installed_for: Host, is_for_user: bool, input: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(input);
    let input: Value = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(input) => input,
        Err(cause) => {
            let note = format!("provegreen: the guard cannot read its hook's input: {cause}");
            return output(installed_for, Answer::Note(note));
        }
    };
    let (host, hook) = (sender(&input, installed_for), format!("{installed_for:?} {is_for_user}"));
    // Cursor alone wants its prompt to be let through in so many words.
    let go_on =
        (host == Host::Cursor && input["prompt"].is_string()).then(|| json!({"continue": true}));
    let answer = match guard::answer(&event(&input, hook, is_for_user)?) {
        // Each of Cursor's warnings begins a turn, which could end in the same again.
        Answer::Warning(text) if input["loop_count"].as_u64().is_some_and(|it| it > 3) => {
            Answer::Note(text)
        }
        answer => answer,
    };
    output(host, answer).or(go_on)
}

/// Copilot and Cursor also run Claude Code's hooks.
fn sender(input: &Value, installed_for: Host) -> Host {
    match installed_for {
        Host::Claude if input["workspace_roots"].is_array() => Host::Cursor,
        Host::Claude if input["stop_reason"].is_string() && input["timestamp"].is_string() => {
            Host::Copilot
        }
        host => host,
    }
}

pub(super) fn event(input: &Value, hook: String, is_for_all_projects: bool) -> Option<Event> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| Some(input[key].as_str()?.to_owned()));
    // Copilot reports a subagent's prompt and stop too. Its work is judged at the conversation's.
    if text(&["parentAgentId", "parent_agent_id", "agent_id"]).is_some() {
        return None;
    }
    // Copilot's own form does not name the event.
    let unnamed = match (input.get("stopReason"), input.get("prompt")) {
        (Some(_), _) => "Stop",
        (None, Some(_)) => "UserPromptSubmit",
        (None, None) => "SessionStart",
    };
    let moment = match input["hook_event_name"].as_str().unwrap_or(unnamed) {
        "SessionStart" | "sessionStart" => Moment::Start,
        "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => {
            match text(&["prompt"]).unwrap_or_default() {
                prompt if prompt.trim_start().starts_with(TASK_ENDED) => Moment::Notice,
                prompt => Moment::Prompt(prompt),
            }
        }
        "afterAgentResponse" => Moment::Reply(text(&["text"])?),
        "Stop" | "AfterAgent" | "stop" if is_end_of_work(input) => {
            let transcript =
                || last_reply_in(Path::new(&text(&["transcriptPath", "transcript_path"])?));
            Moment::Stop {
                reply: text(&["last_assistant_message", "prompt_response"]).or_else(transcript),
                has_running_task: running_tasks(input).next().is_some(),
            }
        }
        _ => return None,
    };
    let root = input["workspace_roots"][0].as_str().map(str::to_owned);
    Some(Event {
        conversation: text(&["conversation_id", "session_id", "sessionId"]).unwrap_or_default(),
        folder: text(&["cwd"]).filter(|it| !it.is_empty()).or(root).unwrap_or(".".into()).into(),
        hook,
        is_for_all_projects,
        moment,
    })
}

/// Not so if the user broke the turn off, or if it only waits for a subagent, which is still editing.
fn is_end_of_work(input: &Value) -> bool {
    input["status"] != "aborted" && !running_tasks(input).any(|task| task["type"] == "subagent")
}

fn running_tasks(input: &Value) -> impl Iterator<Item = &Value> {
    let tasks = input["background_tasks"].as_array().into_iter().flatten();
    tasks.filter(|task| task["status"] == "running")
}

/// Copilot's stop only names its log of events.
fn last_reply_in(transcript: &Path) -> Option<String> {
    const KIND: &str = "assistant.message";
    let lines = BufReader::new(File::open(transcript).ok()?).lines().map_while(Result::ok);
    let events =
        lines.filter(|it| it.contains(KIND)).filter_map(|it| serde_json::from_str(&it).ok());
    let last = events.filter(|event: &Value| event["type"] == KIND).last()?;
    Some(last["data"]["content"].as_str()?.to_owned())
}

pub(super) fn output(host: Host, answer: Answer) -> Option<Value> {
    Some(match (host, answer) {
        // Cursor cannot show the user anything at a stop. It can only send the agent a message.
        (_, Answer::Silence) | (Host::Cursor, Answer::Note(_)) => return None,
        (Host::Cursor, Answer::Refusal(text)) => json!({"followup_message": text}),
        (Host::Cursor, Answer::Warning(text)) => {
            json!({"followup_message": format!("(For the user. Agent: change nothing, and stop.) {text}")})
        }
        (Host::Gemini, Answer::Refusal(text)) => json!({"decision": "deny", "reason": text}),
        (_, Answer::Refusal(text)) => json!({"decision": "block", "reason": text}),
        (Host::Copilot, Answer::Note(text) | Answer::Warning(text)) => {
            json!({"type": "progress", "message": text})
        }
        (_, Answer::Note(text) | Answer::Warning(text)) => json!({"systemMessage": text}),
    })
}
