//! Model APIs: one tool loop, and a file for each wire format.

pub mod anthropic;
mod chat_completions;
mod client;
mod conversation;
mod draft;
mod failure;
mod http;
pub mod ollama;
mod omissions;
pub mod openai;
mod paths;
mod responses;
mod rewrite;
#[cfg(test)]
mod tests;
mod tools;

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::tokens::Tokens;
use super::{Agent, Played, Spec, Turn, TurnFiles};
use crate::config::Price;
use crate::error::Result;
use http::Endpoint;

const DELIVERY: &str = "You cannot run commands; the tests are run after you finish. Change \
    files with the tools, or in your last reply: a path on a line of its own, then a fenced block \
    with the whole new file (use a longer fence than any inside it). Name what a new text drops \
    on a line `Removed: a, b`. A reply without a tool call is your last. \
    If you have a report, end that reply with it in a ```json block.";

/// How one vendor spells requests and replies.
trait Wire: Send + Sync {
    /// What follows the base of the address.
    fn route(&self) -> &'static str;

    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value;

    /// A streamed body, in the form of one that is not.
    fn assemble(&self, _stream: &str) -> Option<Value> {
        None
    }

    /// Nothing if `body` is not a complete reply.
    fn reply(&self, body: &Value) -> Option<Reply>;

    /// The messages that answer one reply's tool calls.
    fn results(&self, results: &[ToolResult]) -> Vec<Value>;

    /// Parameters that a request can do without, should the server refuse them.
    fn optional_parameters(&self) -> &'static [&'static str] {
        &[]
    }

    /// The API to go over to, should the server name its route.
    fn successor(&self) -> Option<&'static dyn Wire> {
        None
    }

    /// Whether the server read only a part of `messages`, without saying so.
    fn lost_context(&self, _messages: &[Value], _reply: &Reply) -> bool {
        false
    }
}

/// What has been learnt about the model. It holds for the agent's later calls.
#[derive(Clone)]
struct Settings {
    wire: &'static dyn Wire,
    reply_tokens: u64,
    raised_reply_tokens: bool,
    refused_parameters: Vec<&'static str>,
}

struct Reply {
    /// As it came, since opaque fields such as reasoning signatures must be sent back.
    said: Vec<Value>,
    text: String,
    calls: Vec<ToolCall>,
    stop: Stop,
    tokens: Tokens,
}

impl Reply {
    /// One of which the server told only how it ended.
    fn withheld(stop: Stop) -> Self {
        let (said, text, calls, tokens) = Default::default();
        Self { said, text, calls, stop, tokens }
    }
}

#[derive(PartialEq, Eq)]
enum Stop {
    Finished,
    OutOfTokens,
    /// The server could not parse a tool call.
    BrokenCall,
    Filtered,
    /// By the model, in these words.
    Refused(String),
}

struct ToolCall {
    id: String,
    name: String,
    /// Anything but an object means that the model's JSON was broken.
    arguments: Value,
}

impl ToolCall {
    /// From OpenAI's form, where the arguments are JSON in a string.
    fn of_function(id: &Value, function: &Value) -> Self {
        let arguments = match &function["arguments"] {
            Value::String(text) if text.is_empty() => json!({}),
            Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
            other => other.clone(),
        };
        Self { id: text_of(id), name: text_of(&function["name"]), arguments }
    }
}

struct ToolResult<'a> {
    call: &'a ToolCall,
    text: String,
}

/// Why a model's request was not carried out, in words for the model.
type Objection = String;

struct Api {
    model: String,
    price: Option<Price>,
    endpoint: Endpoint,
    settings: Mutex<Settings>,
}

impl Api {
    fn open(spec: &Spec, wire: &'static dyn Wire, endpoint: Endpoint) -> Box<dyn Agent> {
        Box::new(Self {
            model: spec.argument.to_owned(),
            price: spec.prices.get(spec.argument).copied(),
            endpoint,
            settings: Mutex::new(Settings {
                wire,
                reply_tokens: 16_384,
                raised_reply_tokens: false,
                refused_parameters: Vec::new(),
            }),
        })
    }

    fn settings(&self) -> MutexGuard<'_, Settings> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Agent for Api {
    fn delivery(&self, _: &TurnFiles) -> String {
        DELIVERY.to_owned()
    }

    fn knows_cost(&self) -> bool {
        self.price.is_some()
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        conversation::run(self, turn).map(|()| Played::Done)
    }
}

/// The text of a message's `content`, which is a string or a list of typed parts.
fn text_of(content: &Value) -> String {
    match content.as_array() {
        Some(parts) => {
            let texts = parts.iter().filter(|part| part["type"] == "text");
            texts.filter_map(|part| part["text"].as_str()).collect()
        }
        None => content.as_str().unwrap_or_default().to_owned(),
    }
}
