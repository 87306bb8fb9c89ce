//! `codex[:MODEL]`: OpenAI's Codex CLI.

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::tokens::Tokens;
use crate::agent::{Agent, Spec, Turn};
use crate::error::Result;
use crate::process::Process;

const PRODUCT: Product = Product {
    name: "Codex",
    program: "codex",
    install: "npm install -g @openai/codex",
    login: "run `codex login`, or check the key in CODEX_API_KEY",
    trial: "codex exec hello",
    billed_key: Some("CODEX_API_KEY"),
    reports_cost: false,
};

pub(super) struct Codex;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    super::open(spec, PRODUCT, Codex)
}

impl Cli for Codex {
    fn configure(&self, process: Process, _: &Turn) -> Result<Process> {
        Ok(process
            .args(["exec", "--json", "--ephemeral"])
            // In its default sandbox every edit fails, and it still exits with 0.
            .args(["--sandbox", "workspace-write", "--config", "approval_policy=\"never\""]))
    }

    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary {
        let (mut summary, mut last_message) = (CallSummary::default(), String::new());
        let (mut tried_to_edit, mut edited) = (false, false);
        for event in events {
            let item = &event["item"];
            // `error` events are left out: they also tell of retries that went well.
            match (event["type"].as_str(), item["type"].as_str()) {
                (Some("item.completed"), Some("agent_message")) => {
                    last_message = item["text"].as_str().unwrap_or_default().to_owned();
                }
                (Some("item.completed"), Some("file_change")) => {
                    tried_to_edit = true;
                    edited |= item["status"] == "completed";
                }
                (Some("turn.started"), _) => summary.ending = None,
                (Some("turn.completed"), _) => {
                    summary.tokens += tokens(&event["usage"]);
                    summary.ending = Some(Ending::Finished { last_message: last_message.clone() });
                }
                (Some("turn.failed"), _) => {
                    let message = event["error"]["message"].as_str().unwrap_or_default();
                    summary.ending = Some(Ending::failed(message, cause(message)));
                }
                _ => {}
            }
        }
        summary.denied.extend((tried_to_edit && !edited).then(|| "apply_patch".to_owned()));
        summary
    }
}

fn tokens(usage: &Value) -> Tokens {
    let cache = [&usage["cached_input_tokens"], &usage["cache_write_input_tokens"]];
    Tokens::cache_within(&usage["input_tokens"], cache, &usage["output_tokens"])
}

/// Its errors are prose, such as "exceeded retry limit, last status: 429 Too Many Requests".
fn cause(message: &str) -> Cause {
    if message.starts_with("Missing environment variable") {
        return Cause::Login;
    }
    if message.contains("usage limit") {
        return Cause::Provider;
    }
    let after = message.split_once("status").map(|(_, rest)| rest.trim_start_matches([':', ' ']));
    Cause::of_status(after.and_then(|rest| rest.get(..3)?.parse().ok()))
}
