//! `anthropic:MODEL`: the Messages API.

mod stream;

use serde_json::{Value, json};

use super::http::{Endpoint, Vendor};
use super::{Api, Reply, Settings, Stop, ToolCall, ToolResult, Wire, text_of, tools};
use crate::agent::tokens::Tokens;
use crate::agent::{Agent, Spec};
use crate::error::Result;

const VENDOR: Vendor = Vendor {
    base_variable: "ANTHROPIC_BASE_URL",
    key_variable: "ANTHROPIC_API_KEY",
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
};

struct Anthropic;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    VENDOR.require_key(spec)?;
    let base = spec.variable(VENDOR.base_variable);
    let base = base.as_deref().unwrap_or("https://api.anthropic.com");
    let base = base.trim_end_matches('/').trim_end_matches("/v1");
    Ok(Api::open(spec, &Anthropic, Endpoint::new(spec, VENDOR, base)?))
}

pub fn tokens(usage: &Value) -> Tokens {
    let cache = [&usage["cache_read_input_tokens"], &usage["cache_creation_input_tokens"]];
    Tokens::cache_apart(&usage["input_tokens"], cache, &usage["output_tokens"])
}

impl Wire for Anthropic {
    fn route(&self) -> &'static str {
        "/v1/messages"
    }

    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value {
        let tools = tools::definitions("input_schema");
        let mut request = json!({
            "model": model,
            // A connection that is silent for the whole of a long reply is dropped.
            "stream": true,
            "max_tokens": settings.reply_tokens,
            "tools": tools,
            "messages": messages,
        });
        // Writing the cache costs extra, which a call of one request would never earn back.
        if messages.len() > 1 {
            request["cache_control"] = json!({"type": "ephemeral"});
        }
        request
    }

    fn assemble(&self, stream: &str) -> Option<Value> {
        stream::assemble(stream)
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let content = &body["content"];
        let uses = content.as_array()?.iter().filter(|block| block["type"] == "tool_use");
        let calls = uses.map(|block| ToolCall {
            id: text_of(&block["id"]),
            name: text_of(&block["name"]),
            arguments: block["input"].clone(),
        });
        Some(Reply {
            said: vec![json!({"role": "assistant", "content": content})],
            text: text_of(content),
            calls: calls.collect(),
            stop: match body["stop_reason"].as_str() {
                Some("max_tokens" | "model_context_window_exceeded") => Stop::OutOfTokens,
                Some("refusal") => Stop::Filtered,
                _ => Stop::Finished,
            },
            tokens: tokens(&body["usage"]),
        })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let blocks = results.iter().map(
            |it| json!({"type": "tool_result", "tool_use_id": it.call.id, "content": it.text}),
        );
        vec![json!({"role": "user", "content": blocks.collect::<Value>()})]
    }

    fn optional_parameters(&self) -> &'static [&'static str] {
        &["cache_control"]
    }
}
