//! `opencode[:PROVIDER/MODEL]`.

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::{Agent, Spec, Turn, usage_in};
use crate::domain::Usage;
use crate::error::Result;
use crate::process::Process;

const PRODUCT: Product = Product {
    name: "opencode",
    program: "opencode",
    install: "npm install -g opencode-ai",
    login: "run `opencode auth login`, or check the provider's key",
    trial: "opencode run hello",
    billed_key: None,
    reports_cost: true,
};

pub(super) struct Opencode;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    super::open(spec, PRODUCT, Opencode)
}

impl Cli for Opencode {
    fn configure(&self, process: Process, turn: &Turn) -> Process {
        process
            .args(["run", "--format", "json", "--auto"])
            // Without a title it asks a model for one, and does not report those tokens.
            .arg(format!("--title=provegreen {}", turn.role))
            // It would believe an inherited PWD, which is the user's checkout and not the copy.
            .arg("--dir")
            .arg(turn.root)
    }

    /// It prints no total and no verdict, only each step's.
    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary {
        let (mut summary, mut last_message) = (CallSummary::default(), String::new());
        let mut failure = None;
        for event in events {
            let part = &event["part"];
            match event["type"].as_str() {
                Some("step_start") => {
                    (summary.ending, failure) = (None, None);
                    last_message.clear();
                }
                Some("text") => last_message.extend([part["text"].as_str().unwrap_or(""), "\n"]),
                Some("step_finish") => {
                    summary.usage += usage(part);
                    summary.ending = ending(part, &last_message);
                }
                Some("error") => failure = Some(failure_in(&event["error"])),
                _ => {}
            }
        }
        CallSummary { ending: failure.or(summary.ending), ..summary }
    }
}

fn usage(step: &Value) -> Usage {
    let tokens = &step["tokens"];
    let mut usage = usage_in(tokens, &["input"], "output");
    usage += usage_in(tokens, &[], "reasoning");
    usage += usage_in(&tokens["cache"], &["read", "write"], "");
    Usage { cost_usd: step["cost"].as_f64(), ..usage }
}

fn ending(step: &Value, last_message: &str) -> Option<Ending> {
    match step["reason"].as_str()? {
        "tool-calls" => None,
        "length" => Some(Ending::CutOff { last_message: last_message.to_owned() }),
        reason @ ("error" | "content-filter") => {
            Some(Ending::failed(&format!("its last reply ended as `{reason}`"), Cause::Unknown))
        }
        _ => Some(Ending::Finished { last_message: last_message.to_owned() }),
    }
}

fn failure_in(error: &Value) -> Ending {
    let message = error["data"]["message"].as_str().or(error["name"].as_str());
    let cause = match error["name"].as_str() {
        Some("ProviderAuthError") => Cause::Login,
        _ => Cause::of_status(error["data"]["statusCode"].as_u64()),
    };
    Ending::failed(message.unwrap_or_default(), cause)
}
