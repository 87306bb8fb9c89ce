//! `gemini[:MODEL]`: Google's Gemini CLI.

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::{Agent, Spec, Turn, usage_in};
use crate::domain::Usage;
use crate::error::Result;
use crate::process::{Exit, Process};

const PRODUCT: Product = Product {
    name: "Gemini CLI",
    program: "gemini",
    install: "npm install -g @google/gemini-cli",
    login: "sign in to `gemini`, or check the key in GEMINI_API_KEY",
    trial: "gemini -p hello",
    billed_key: None,
    reports_cost: false,
};

const NOT_SIGNED_IN: i32 = 41;
const STATUSES: [u16; 5] = [401, 403, 429, 500, 503];

pub(super) struct Gemini;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    super::open(spec, PRODUCT, Gemini)
}

impl Cli for Gemini {
    fn configure(&self, process: Process, _: &Turn) -> Process {
        // It refuses a folder that nobody has trusted, and a private copy is always one.
        process.args(["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"])
    }

    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary {
        let mut summary = CallSummary::default();
        let (mut last_message, mut last_error) = (String::new(), Value::Null);
        for event in events {
            match event["type"].as_str() {
                Some("message") if event["role"] == "assistant" => {
                    last_message += event["content"].as_str().unwrap_or_default();
                }
                Some("tool_use") => last_message.clear(),
                Some("error") => last_error = event,
                Some("result") => {
                    summary.usage = usage(&event["stats"]);
                    summary.ending = Some(ending(&event, &last_message, &last_error));
                }
                _ => {}
            }
        }
        summary
    }

    /// It exits with the HTTP status, of which a process keeps the lowest byte.
    fn cause_of(&self, exit: Exit) -> Cause {
        if exit == Exit::Code(NOT_SIGNED_IN) {
            return Cause::Login;
        }
        let status = STATUSES.into_iter().find(|it| exit == Exit::Code((it % 256).into()));
        Cause::of_status(status.map(u64::from))
    }
}

/// Thinking is billed as output, and only the total includes it.
fn usage(stats: &Value) -> Usage {
    let usage = usage_in(stats, &["input_tokens"], "output_tokens");
    let total = stats["total_tokens"].as_u64().unwrap_or_default();
    let output_tokens = total.saturating_sub(usage.input_tokens).max(usage.output_tokens);
    Usage { output_tokens, ..usage }
}

fn ending(result: &Value, last_message: &str, last_error: &Value) -> Ending {
    if result["status"] == "success" {
        return Ending::Finished { last_message: last_message.to_owned() };
    }
    if result["error"]["type"] == "FatalTurnLimitedError" {
        return Ending::OutOfTurns;
    }
    let message = result["error"]["message"].as_str().or(last_error["message"].as_str());
    let message = message.unwrap_or_default();
    // The API answers a wrong key with 400.
    Ending::failed(message, if message.contains("API key") { Cause::Login } else { Cause::Unknown })
}
