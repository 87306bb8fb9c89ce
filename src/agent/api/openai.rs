//! `openai:MODEL`: Chat Completions, as OpenAI and the many compatible servers speak it.

use serde_json::{Value, json};

use super::http::{BEARER, Endpoint, Vendor};
use super::{Api, Reply, Settings, Stop, ToolCall, ToolResult, Wire, text_of, tools};
use crate::agent::{Agent, Spec, usage_in};
use crate::error::Result;

const VENDOR: Vendor = Vendor {
    base_variable: "OPENAI_BASE_URL",
    key_variable: "OPENAI_API_KEY",
    key_header: BEARER,
    headers: &[],
};

struct OpenAi {
    /// The names of the limit on a reply, the likelier first.
    limit_names: &'static [&'static str],
}

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let base = spec.variable(VENDOR.base_variable);
    let (base, limit_names): (_, &[_]) = match &base {
        Some(base) => (base.as_str(), &["max_tokens", "max_completion_tokens"]),
        None => {
            VENDOR.require_key(spec)?;
            ("https://api.openai.com/v1", &["max_completion_tokens"])
        }
    };
    let endpoint = Endpoint::new(spec, VENDOR, base, "/chat/completions")?;
    Ok(Api::open(spec, OpenAi { limit_names }, endpoint))
}

impl Wire for OpenAi {
    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value {
        let mut request = json!({"model": model, "tools": functions(), "messages": messages});
        let refused = &settings.refused_parameters;
        if let Some(name) = self.limit_names.iter().find(|name| !refused.contains(name)) {
            request[name] = settings.reply_tokens.into();
        }
        request
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = &body["choices"][0];
        let message = choice.get("message").filter(|message| message.is_object())?;
        Some(Reply {
            message: message.clone(),
            text: text_of(&message["content"]),
            calls: function_calls(message),
            stop: match choice["finish_reason"].as_str() {
                Some("error" | "insufficient_system_resource") => return None,
                Some("length" | "model_length") => Stop::OutOfTokens,
                Some("content_filter") => Stop::Filtered,
                _ => Stop::Finished,
            },
            usage: usage_in(&body["usage"], &["prompt_tokens"], "completion_tokens"),
        })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let message = |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.call.id, "content": it.text});
        results.iter().map(message).collect()
    }

    fn optional_parameters(&self) -> &'static [&'static str] {
        self.limit_names
    }
}

pub(super) fn functions() -> Value {
    let tools = tools::definitions("parameters").into_iter();
    tools.map(|tool| json!({"type": "function", "function": tool})).collect()
}

pub(super) fn function_calls(message: &Value) -> Vec<ToolCall> {
    let call = |call: &Value| ToolCall {
        id: text_of(&call["id"]),
        name: text_of(&call["function"]["name"]),
        arguments: match &call["function"]["arguments"] {
            Value::String(text) if text.is_empty() => json!({}),
            Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
            other => other.clone(),
        },
    };
    message["tool_calls"].as_array().into_iter().flatten().map(call).collect()
}
