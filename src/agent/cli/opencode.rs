//! `opencode[:PROVIDER/MODEL]`.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::tokens::Tokens;
use crate::agent::{Agent, Spec, Turn};
use crate::disk;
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

const EXPORT_TIME: Duration = Duration::from_secs(60);

pub(super) struct Opencode;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    super::open(spec, PRODUCT, Opencode)
}

impl Cli for Opencode {
    fn configure(&self, process: Process, turn: &Turn) -> Result<Process> {
        Ok(process
            .args(["run", "--format", "json", "--auto"])
            // Without a title it asks a model for one, and does not report those tokens.
            .arg(format!("--title=provegreen {}", turn.role))
            // It would believe an inherited PWD, which is the user's checkout and not the copy.
            .arg("--dir")
            .arg(turn.root))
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
                    summary.tokens += tokens(part);
                    summary.ending = ending(part, &last_message);
                }
                Some("tool_use") => summary.child_sessions.extend(child_session(part)),
                Some("error") => failure = Some(failure_in(&event["error"])),
                _ => {}
            }
        }
        CallSummary { ending: failure.or(summary.ending), ..summary }
    }

    fn spent_by(&self, child_sessions: &[String], program: &Path, turn: &Turn) -> Tokens {
        let (mut waiting, mut seen) = (child_sessions.to_vec(), BTreeSet::new());
        let mut spent = Tokens::default();
        while let Some(session) = waiting.pop() {
            // A subagent can be called again, and its export holds all of its calls.
            if !seen.insert(session.clone()) {
                continue;
            }
            let Some(parts) = exported_parts(&session, program, turn) else {
                (turn.notify)("opencode did not export a subagent's session, so it is not counted");
                continue;
            };
            spent += parts.iter().filter(|part| part["type"] == "step-finish").map(tokens).sum();
            waiting.extend(parts.iter().filter_map(child_session));
        }
        spent
    }
}

fn child_session(part: &Value) -> Option<String> {
    let session = part["state"]["metadata"]["sessionId"].as_str()?;
    (part["tool"] == "task").then(|| session.to_owned())
}

/// The parts of all of a session's messages.
fn exported_parts(session: &str, program: &Path, turn: &Turn) -> Option<Vec<Value>> {
    let folder = disk::temporary_folder().ok()?;
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.path().join(name));
    // Only an agent's own process may write its state, in the sandbox.
    let process = Process::new(program, turn.root).with_api_keys().args(["export", session]);
    process.stderr_to(&stderr).run(&stdout, EXPORT_TIME).ok()?;
    let export: Value = disk::read_json(&stdout).ok()??;
    let messages = export["messages"].as_array()?;
    Some(messages.iter().filter_map(|it| it["parts"].as_array()).flatten().cloned().collect())
}

fn tokens(step: &Value) -> Tokens {
    let counts = &step["tokens"];
    let cache = [&counts["cache"]["read"], &counts["cache"]["write"]];
    let tokens = Tokens::cache_apart(&counts["input"], cache, &counts["output"]);
    Tokens { cost_usd: step["cost"].as_f64(), ..tokens.with_reasoning(&counts["reasoning"]) }
}

fn ending(step: &Value, last_message: &str) -> Option<Ending> {
    let last_message = last_message.to_owned();
    match step["reason"].as_str()? {
        "tool-calls" => None,
        "stop" => Some(Ending::Finished { last_message }),
        reason @ ("error" | "content-filter") => {
            Some(Ending::failed(&format!("its last reply ended as `{reason}`"), Cause::Unknown))
        }
        // `length`, or `unknown` for a stream that broke off.
        _ => Some(Ending::CutOff { last_message }),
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
