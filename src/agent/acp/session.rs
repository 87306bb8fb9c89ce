//! The client's side of one session: one prompt, and what the agent says and asks meanwhile.

use serde_json::{Value, json};

use super::connection::Connection;
use crate::agent::Turn;
use crate::error::Error;
use crate::process::Exit;

const VERSION: u64 = 1;
const NO_SUCH_METHOD: i64 = -32601;

/// Why a request has no result.
pub enum Failure {
    /// The agent's error object.
    Answered(Value),
    Ended(Exit),
    OtherVersion(Value),
    Ours(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

/// What the agent's updates have told.
#[derive(Default)]
pub struct Progress {
    pub last_message: String,
    pub has_used_tools: bool,
    pub cost_usd: Option<f64>,
    message_id: Value,
}

pub struct Session<'a> {
    turn: &'a Turn<'a>,
    connection: Connection<'a>,
    requests: u64,
    id: Value,
    pub progress: Progress,
}

impl<'a> Session<'a> {
    pub fn new(connection: Connection<'a>, turn: &'a Turn) -> Self {
        Self { turn, connection, requests: 0, id: Value::Null, progress: Progress::default() }
    }

    /// The result of the prompt.
    pub fn run(&mut self, prompt: &str) -> Result<Value, Failure> {
        let client = json!({"name": "provegreen", "version": env!("CARGO_PKG_VERSION")});
        // With no capability offered, the agent reads, writes and runs commands by itself.
        let hello =
            json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        let version = self.request("initialize", hello)?["protocolVersion"].clone();
        if version != VERSION {
            return Err(Failure::OtherVersion(version));
        }
        let place = json!({"cwd": self.turn.root.to_string_lossy(), "mcpServers": []});
        self.id = self.request("session/new", place)?["sessionId"].clone();
        let prompt = json!([{"type": "text", "text": prompt}]);
        self.request("session/prompt", json!({"sessionId": self.id, "prompt": prompt}))
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, Failure> {
        self.requests += 1;
        self.connection.send(json!({"id": self.requests, "method": method, "params": params}));
        loop {
            let message = self.connection.receive()?.map_err(Failure::Ended)?;
            let (id, params) = (message.get("id"), &message["params"]);
            match (message["method"].as_str(), id) {
                (Some(method), Some(id)) => self.connection.send(answer(method, id, params)),
                (Some("session/update"), None) if params["sessionId"] == self.id => {
                    self.progress.note(&params["update"]);
                    self.check_budget()?;
                }
                // The id is null if the agent could not read the request.
                (None, Some(id)) if *id == self.requests || id.is_null() => {
                    return match &message["error"] {
                        Value::Null => Ok(message["result"].clone()),
                        error => Err(Failure::Answered(error.clone())),
                    };
                }
                _ => {}
            }
        }
    }

    /// Work that is over budget stops at its next tool call, so a finished turn is not thrown away.
    fn check_budget(&self) -> Result<(), Error> {
        let Progress { cost_usd, last_message, .. } = &self.progress;
        let spent = cost_usd.zip(self.turn.limits.cost_usd);
        if last_message.is_empty() && spent.is_some_and(|(cost, limit)| cost >= limit) {
            return Err(Error::over_budget("the cost budget is used up"));
        }
        Ok(())
    }
}

impl Progress {
    fn note(&mut self, update: &Value) {
        match update["sessionUpdate"].as_str() {
            Some("agent_message_chunk") => {
                if update["messageId"] != self.message_id {
                    self.message_id = update["messageId"].clone();
                    self.last_message.clear();
                }
                self.last_message += update["content"]["text"].as_str().unwrap_or_default();
            }
            Some("tool_call") => {
                self.has_used_tools = true;
                self.last_message.clear();
            }
            Some("usage_update") if update["cost"]["currency"] == "USD" => {
                self.cost_usd = update["cost"]["amount"].as_f64().or(self.cost_usd);
            }
            _ => {}
        }
    }
}

fn answer(method: &str, id: &Value, params: &Value) -> Value {
    if method != "session/request_permission" {
        return json!({"id": id, "error": {"code": NO_SUCH_METHOD, "message": "Method not found"}});
    }
    // Never `allow_always`, which an agent may save in the user's settings.
    let options = params["options"].as_array().map_or(&[][..], Vec::as_slice);
    let of_kind = |kind: &str| options.iter().find(|option| option["kind"] == kind);
    let outcome = match of_kind("allow_once").or_else(|| of_kind("reject_once")) {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    };
    json!({"id": id, "result": {"outcome": outcome}})
}
