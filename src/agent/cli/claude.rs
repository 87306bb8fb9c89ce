//! `claude[:MODEL]`: Claude Code.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::api::anthropic;
use crate::agent::tokens::Tokens;
use crate::agent::{Agent, Spec, Turn};
use crate::error::Result;
use crate::process::Process;
use crate::text;

const PRODUCT: Product = Product {
    name: "Claude Code",
    program: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    login: "log in to `claude`, or check the key in ANTHROPIC_API_KEY",
    trial: "claude -p hello",
    billed_key: Some("ANTHROPIC_API_KEY"),
    reports_cost: true,
};

const TOOLS: &str = "Bash,Read,Edit,Write,Grep,Glob";
const MOST_TURNS: &str = "100";
const RETRIES_VARIABLE: &str = "CLAUDE_CODE_MAX_RETRIES";
/// Its own default takes three minutes to give up on a wrong key.
const RETRIES: &str = "4";

/// Inherited from a Claude Code that started us, these stop the new one or tie it to the old.
const PARENT_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_HOST_SESSION_ID",
    "CLAUDE_CODE_SESSION_ACCESS_TOKEN",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_JOB_DIR",
    "CLAUDE_PID",
];

#[derive(Default)]
pub(super) struct Claude {
    retries: String,
}

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let retries = spec.variable(RETRIES_VARIABLE).unwrap_or_else(|| RETRIES.to_owned());
    super::open(spec, PRODUCT, Claude { retries })
}

pub fn without_parent_variables(process: Process) -> Process {
    PARENT_VARIABLES.iter().fold(process, |process, name| process.env_remove(name))
}

impl Cli for Claude {
    fn configure(&self, process: Process, turn: &Turn) -> Result<Process> {
        Ok(without_parent_variables(process)
            .args(["-p", "--output-format", "stream-json", "--verbose"])
            // The mode that bypasses permissions is refused to root.
            .args(["--permission-mode", "dontAsk", "--tools", TOOLS, "--allowedTools", TOOLS])
            .args(["--no-session-persistence", "--strict-mcp-config", "--max-turns", MOST_TURNS])
            .args(turn.limits.cost_usd.map(|limit| format!("--max-budget-usd={limit}")))
            .env(RETRIES_VARIABLE, &self.retries)
            // Its memory is per repository, so every role would share it.
            .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
            .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"))
    }

    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary {
        let mut result = None;
        // A message comes once for each of its blocks.
        let mut by_message = BTreeMap::new();
        for event in events {
            if event["type"] == "result" {
                result = Some(event);
            } else if event["type"] == "assistant" {
                let tokens = anthropic::tokens(&event["message"]["usage"]);
                by_message.insert(event["message"]["id"].to_string(), tokens);
            }
        }
        CallSummary {
            tokens: result.as_ref().map_or_else(|| by_message.into_values().sum(), tokens),
            ending: result.as_ref().map(ending),
            denied: result.as_ref().map(denied).unwrap_or_default(),
            ..CallSummary::default()
        }
    }
}

/// The result's own `usage` leaves out every model but the main one.
fn tokens(result: &Value) -> Tokens {
    let of_model = |model: &Value| {
        let cache = [&model["cacheReadInputTokens"], &model["cacheCreationInputTokens"]];
        let tokens = Tokens::cache_apart(&model["inputTokens"], cache, &model["outputTokens"]);
        Tokens { cost_usd: model["costUSD"].as_f64(), ..tokens }
    };
    result["modelUsage"].as_object().into_iter().flat_map(|it| it.values()).map(of_model).sum()
}

fn denied(result: &Value) -> Vec<String> {
    let denials = result["permission_denials"].as_array().into_iter().flatten();
    let tools: BTreeSet<_> = denials.filter_map(|denial| denial["tool_name"].as_str()).collect();
    tools.into_iter().map(text::plain).collect()
}

/// Neither the exit code nor `subtype` alone shows a failure: a rate limit can end in "success".
fn ending(result: &Value) -> Ending {
    let said =
        result["result"].as_str().or_else(|| result["errors"][0].as_str()).unwrap_or_default();
    let status = result["api_error_status"].as_u64();
    let reason = result["terminal_reason"].as_str().unwrap_or("completed");
    let never_answered = result["num_turns"] == 0
        || result["modelUsage"].as_object().is_some_and(|models| models.is_empty());
    let failed = result["is_error"] == true
        || status.is_some()
        || reason != "completed"
        || never_answered
        || said.starts_with("API Error");
    let is_cut_off = matches!(
        result["stop_reason"].as_str(),
        Some("max_tokens" | "model_context_window_exceeded")
    );
    match result["subtype"].as_str() {
        Some("error_max_turns") => Ending::OUT_OF_TURNS,
        Some("error_max_budget_usd") => Ending::OverBudget,
        Some("success") if !failed && is_cut_off => {
            Ending::CutOff { last_message: said.to_owned() }
        }
        Some("success") if !failed => Ending::Finished { last_message: said.to_owned() },
        _ if result["api_error"] == "no_credential" => Ending::failed(said, Cause::Login),
        _ if said.is_empty() => {
            let message = format!("it ended as `{reason}`, with no answer");
            Ending::failed(&message, Cause::of_status(status))
        }
        _ => Ending::failed(said, Cause::of_status(status)),
    }
}
