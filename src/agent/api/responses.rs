//! OpenAI's Responses API. The server stores nothing, so each request holds the whole conversation.

use serde_json::{Value, json};

use super::{Reply, Settings, Stop, ToolCall, ToolResult, Wire, tools};
use crate::agent::tokens::Tokens;

pub struct Responses;

impl Wire for Responses {
    fn route(&self) -> &'static str {
        "/responses"
    }

    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value {
        let mut tools = tools::definitions("parameters");
        for tool in &mut tools {
            tool["type"] = "function".into();
            // It would otherwise make every optional argument a required one.
            tool["strict"] = false.into();
        }
        json!({
            "model": model,
            "store": false,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": settings.reply_tokens,
            "tools": tools,
            "input": messages,
        })
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let output = body["output"].as_array()?;
        let items = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let written = |field: &str| {
            let parts = items("message").filter_map(|it| it["content"].as_array()).flatten();
            parts.filter_map(|part| part[field].as_str()).collect::<Vec<_>>().join("\n")
        };
        let stop = match (body["status"].as_str()?, body["incomplete_details"]["reason"].as_str()) {
            _ if !written("refusal").is_empty() => Stop::Refused(written("refusal")),
            ("completed", _) => Stop::Finished,
            ("incomplete", Some("content_filter")) => Stop::Filtered,
            ("incomplete", _) => Stop::OutOfTokens,
            _ => return None,
        };
        let calls = items("function_call").map(|it| ToolCall::of_function(&it["call_id"], it));
        Some(Reply {
            said: output.clone(),
            text: written("text"),
            calls: calls.collect(),
            stop,
            tokens: tokens(&body["usage"]),
        })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let item = |it: &ToolResult| json!({"type": "function_call_output", "call_id": it.call.id, "output": it.text});
        results.iter().map(item).collect()
    }

    fn optional_parameters(&self) -> &'static [&'static str] {
        &["max_output_tokens", "include"]
    }
}

fn tokens(usage: &Value) -> Tokens {
    let details = &usage["input_tokens_details"];
    let cache = [&details["cached_tokens"], &details["cache_write_tokens"]];
    Tokens::cache_within(&usage["input_tokens"], cache, &usage["output_tokens"])
}
