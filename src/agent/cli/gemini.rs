//! `gemini[:MODEL]`: Google's Gemini CLI.

use std::fs;

use serde_json::Value;

use super::{CallSummary, Cause, Cli, Ending, Product};
use crate::agent::tokens::Tokens;
use crate::agent::{Agent, Spec, Turn};
use crate::disk;
use crate::error::{Cannot, Result};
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
    fn configure(&self, process: Process, turn: &Turn) -> Result<Process> {
        // It refuses a folder that nobody has trusted, and a private copy is always one.
        let flags = ["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"];
        let prompt = fs::read(&turn.files.prompt).cannot("read", &turn.files.prompt)?;
        let process = process.args(flags);
        if prompt.contains(&b'@') { attach_prompt(process, turn) } else { Ok(process) }
    }

    fn summary(&self, events: &mut dyn Iterator<Item = Value>) -> CallSummary {
        let mut summary = CallSummary::default();
        let (mut last_message, mut last_error) = (String::new(), Value::Null);
        for event in events {
            match event["type"].as_str() {
                Some("message") if event["role"] == "assistant" => {
                    last_message += event["content"].as_str().unwrap_or_default();
                    last_error = Value::Null;
                }
                Some("tool_use") => (last_message, last_error) = Default::default(),
                Some("error") => last_error = event,
                Some("result") => {
                    summary.tokens = tokens(&event["stats"]);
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

/// On stdin it takes each `@word` for a file's name, and an escape would reach the model too.
/// The text of a file that is named in this way is passed on as it is.
fn attach_prompt(process: Process, turn: &Turn) -> Result<Process> {
    let (prompt, stdin) = (&turn.files.prompt, turn.record.join("stdin.txt"));
    let escape =
        |c: char| if c.is_alphanumeric() || c == '/' { c.into() } else { format!("\\{c}") };
    let escaped: String = prompt.to_string_lossy().chars().map(escape).collect();
    let pointer = format!(
        "My request is the text of @{escaped} and you are to carry it out. \
         If that file is not attached in full, read it first: {}\n",
        prompt.display()
    );
    disk::write_unsynced(&stdin, pointer)?;
    Ok(process.stdin_from(&stdin).arg("--include-directories").args(prompt.parent()))
}

fn tokens(stats: &Value) -> Tokens {
    let cache = [&stats["cached"], &Value::Null];
    Tokens::cache_within(&stats["input_tokens"], cache, &stats["output_tokens"])
        .with_total(&stats["total_tokens"])
}

/// `last_error` is null if the model went on after it.
fn ending(result: &Value, last_message: &str, last_error: &Value) -> Ending {
    if result["status"] == "success" {
        let warning = last_error["message"].as_str();
        // It also calls it a success when it has stopped the model. Of an overflow it says nothing.
        return match warning {
            Some(it) if it.starts_with("Loop detected") => Ending::Stopped("was caught in a loop"),
            Some(it) if it.starts_with("Maximum session turns") => Ending::OUT_OF_TURNS,
            Some(it) => Ending::failed(it, Cause::Unknown),
            None if !last_message.trim().is_empty() => {
                Ending::Finished { last_message: last_message.to_owned() }
            }
            None if result["stats"]["tool_calls"] == 0 => {
                let message = "it gave no answer, as when the prompt overflows the model's context";
                Ending::failed(message, Cause::Unknown)
            }
            None => Ending::Stopped("gave no last message, as when its context overflows"),
        };
    }
    if result["error"]["type"] == "FatalTurnLimitedError" {
        return Ending::OUT_OF_TURNS;
    }
    let message = result["error"]["message"].as_str().or(last_error["message"].as_str());
    let message = message.unwrap_or_default();
    // The API answers a wrong key with 400.
    Ending::failed(message, if message.contains("API key") { Cause::Login } else { Cause::Unknown })
}
