//! `ollama:MODEL`: Ollama's own chat route, where the size of the context can be set.

use std::net::Ipv6Addr;

use serde_json::{Value, json};

use super::chat_completions::{function_calls, functions};
use super::http::{BEARER, Endpoint, Vendor, host_of};
use super::{Api, Reply, Settings, Stop, ToolResult, Wire, text_of};
use crate::agent::tokens::{Tokens, count};
use crate::agent::{Agent, Spec};
use crate::error::Result;

const VENDOR: Vendor = Vendor {
    base_variable: "OLLAMA_HOST",
    key_variable: "OLLAMA_API_KEY",
    key_header: BEARER,
    headers: &[],
};

const FEWEST_BYTES_PER_TOKEN: u64 = 3;
const MOST_BYTES_PER_TOKEN: u64 = 8;
/// A cut prompt keeps half of the smallest context. A lower count is a cache hit, or none at all.
const SHORTEST_CUT_PROMPT: u64 = 1000;

struct Ollama;

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let base = base_url(&spec.variable(VENDOR.base_variable).unwrap_or_default());
    Ok(Api::open(spec, &Ollama, Endpoint::new(spec, VENDOR, &base)?))
}

/// The hosted service is reached only by HTTPS, since the key goes with each request.
fn base_url(variable: &str) -> String {
    let url = completed(variable.trim_matches(['"', '\'']));
    if host_of(&url) == "ollama.com" { "https://ollama.com".to_owned() } else { url }
}

/// The variable may leave out the scheme, the host or the port.
fn completed(variable: &str) -> String {
    if variable.contains("://") {
        return variable.to_owned();
    }
    let (address, path) = variable.split_at(variable.find('/').unwrap_or(variable.len()));
    let (host, port) = match address.rsplit_once(':') {
        _ if address.parse::<Ipv6Addr>().is_ok() => (&*format!("[{address}]"), "11434"),
        Some((host, port)) if !port.ends_with(']') => (host, port),
        _ => (address, "11434"),
    };
    let host = if matches!(host, "" | "0.0.0.0") { "127.0.0.1" } else { host };
    format!("http://{host}:{port}{}", path.trim_end_matches('/'))
}

impl Wire for Ollama {
    fn route(&self) -> &'static str {
        "/api/chat"
    }

    fn request(&self, model: &str, messages: &[Value], settings: &Settings) -> Value {
        let mut request = json!({
            "model": model,
            "stream": false,
            "truncate": false,
            "shift": false,
            "tools": functions(),
            "messages": messages,
        });
        let needed = request.to_string().len() as u64 / FEWEST_BYTES_PER_TOKEN;
        // In big steps, because each new size reloads the model.
        let context = (needed + settings.reply_tokens).next_power_of_two();
        request["options"] = json!({"num_ctx": context, "num_predict": settings.reply_tokens});
        request
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let message = body.get("message").filter(|it| it.is_object() && body["done"] != false)?;
        Some(Reply {
            said: vec![message.clone()],
            text: text_of(&message["content"]),
            calls: function_calls(message),
            stop: if body["done_reason"] == "length" { Stop::OutOfTokens } else { Stop::Finished },
            tokens: Tokens {
                fresh_input: count(&body["prompt_eval_count"]),
                output: count(&body["eval_count"]),
                ..Tokens::default()
            },
        })
    }

    fn results(&self, results: &[ToolResult]) -> Vec<Value> {
        let message = |it: &ToolResult| json!({"role": "tool", "tool_name": it.call.name, "content": it.text});
        results.iter().map(message).collect()
    }

    fn lost_context(&self, messages: &[Value], reply: &Reply) -> bool {
        let sent: usize = messages.iter().map(|message| text_of(&message["content"]).len()).sum();
        (SHORTEST_CUT_PROMPT..sent as u64 / MOST_BYTES_PER_TOKEN).contains(&reply.tokens.input())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_host_variable_may_leave_parts_out() {
        for (variable, url) in [
            ("", "http://127.0.0.1:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":8080", "http://127.0.0.1:8080"),
            ("[::1]", "http://[::1]:11434"),
            ("gpu.test:1/", "http://gpu.test:1"),
            ("https://gpu.test", "https://gpu.test"),
            ("::1", "http://[::1]:11434"),
            ("'gpu.test/llm'", "http://gpu.test:11434/llm"),
            ("ollama.com", "https://ollama.com"),
            ("Ollama.com:443/", "https://ollama.com"),
            ("http://ollama.com", "https://ollama.com"),
            ("ollama.com.test", "http://ollama.com.test:11434"),
        ] {
            assert_eq!(super::base_url(variable), url);
        }
    }
}
