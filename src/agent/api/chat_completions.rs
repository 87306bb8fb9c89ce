//! Chat Completions, as the servers that are compatible with OpenAI speak it.

use serde_json::{Value, json};

use super::responses::Responses;
use super::{Reply, Settings, Stop, ToolCall, ToolResult, Wire, text_of, tools};
use crate::agent::tokens::Tokens;

/// The names of the limit on a reply, the likelier first.
const LIMIT_NAMES: &[&str] = &["max_tokens", "max_completion_tokens"];

pub struct ChatCompletions;

impl Wire for ChatCompletions {
    fn route(&self) -> &'static str {
        "/chat/completions"
    }

    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value {
        let mut request = json!({"model": model, "tools": functions(), "messages": messages});
        let refused = &settings.refused_parameters;
        if let Some(name) = LIMIT_NAMES.iter().find(|name| !refused.contains(name)) {
            request[name] = settings.reply_tokens.into();
        }
        request
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let (choice, tokens) = (&body["choices"][0], tokens(&body["usage"]));
        let message = &choice["message"];
        let stop = match message["refusal"].as_str() {
            Some(words) if !words.is_empty() => Stop::Refused(words.to_owned()),
            _ => stop(choice["finish_reason"].as_str().unwrap_or_default())?,
        };
        // Gemini leaves the message out of a reply that it stops.
        let is_whole = choice["error"].is_null() && (message.is_object() || stop != Stop::Finished);
        is_whole.then(|| Reply {
            said: vec![message.clone()],
            text: text_of(&message["content"]),
            calls: function_calls(message),
            stop,
            tokens,
        })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let message = |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.call.id, "content": it.text});
        results.iter().map(message).collect()
    }

    fn optional_parameters(&self) -> &'static [&'static str] {
        LIMIT_NAMES
    }

    fn successor(&self) -> Option<&'static dyn Wire> {
        Some(&Responses)
    }
}

/// Nothing if the reply broke off. Gemini adds a detail, as in `content_filter: RECITATION`.
fn stop(finish_reason: &str) -> Option<Stop> {
    Some(match finish_reason.split(':').next()? {
        "error" | "insufficient_system_resource" => return None,
        "length" | "model_length" => Stop::OutOfTokens,
        "content_filter" => Stop::Filtered,
        "function_call_filter" | "malformed_function_call" => Stop::BrokenCall,
        _ => Stop::Finished,
    })
}

fn tokens(usage: &Value) -> Tokens {
    let details = &usage["prompt_tokens_details"];
    let cache = [&details["cached_tokens"], &details["cache_write_tokens"]];
    Tokens::cache_within(&usage["prompt_tokens"], cache, &usage["completion_tokens"])
        .with_total(&usage["total_tokens"])
}

pub fn functions() -> Value {
    let tools = tools::definitions("parameters").into_iter();
    tools.map(|tool| json!({"type": "function", "function": tool})).collect()
}

pub fn function_calls(message: &Value) -> Vec<ToolCall> {
    let call = |call: &Value| ToolCall::of_function(&call["id"], &call["function"]);
    message["tool_calls"].as_array().into_iter().flatten().map(call).collect()
}
