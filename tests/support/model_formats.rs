//! How each service spells a scripted reply, and which requests it refuses.

use serde_json::{Value, json};

use super::{End, GEMINI, GEMINI_ROUTE, OUTPUT_TOKENS, REASONER, Reply, Request};

const JSON: &str = "application/json";
const STREAM: &str = "text/event-stream";

/// Why OpenAI would refuse the request. Such a one is not recorded, and uses up no answer.
pub(super) fn objection(Request { route, body, .. }: &Request) -> Option<&'static str> {
    if body["model"] != REASONER {
        return None;
    }
    let items = || body["input"].as_array().into_iter().flatten();
    let count = |kind: &str| items().filter(|item| item["type"] == kind).count();
    let is_unsealed = |it: &Value| it["type"] == "reasoning" && it["encrypted_content"].is_null();
    if route == "/v1/chat/completions" {
        body.get("tools").and(Some(
            "Function tools with reasoning_effort are not supported for reasoner in \
             /v1/chat/completions. To use function tools, use /v1/responses or set \
             reasoning_effort to 'none'.",
        ))
    } else if body["tools"][0]["name"].is_null() {
        Some("Missing required parameter: 'tools[0].name'.")
    } else if body["store"] == false && items().any(is_unsealed) {
        Some("Item not found. Items are not persisted when `store` is set to false.")
    } else if count("function_call") > 0 && count("reasoning") == 0 {
        Some("Item of type 'function_call' was provided without its required 'reasoning' item.")
    } else {
        (count("function_call") != count("function_call_output"))
            .then_some("No tool output found for function call.")
    }
}

impl Reply {
    /// The status, the type of content and the body.
    pub(super) fn render(&self, request: &Request, number: usize) -> (u16, &'static str, String) {
        let (model, is_streamed) = (&request.body["model"], request.body["stream"] == true);
        let body = match request.route.as_str() {
            "/v1/messages" if is_streamed => {
                return (200, STREAM, anthropic_stream(self.anthropic(model, number)));
            }
            "/v1/messages" => self.anthropic(model, number),
            "/v1/responses" if is_streamed => {
                return (200, STREAM, responses_stream(self.responses(&request.body, number)));
            }
            "/v1/responses" => self.responses(&request.body, number),
            "/api/chat" => match self.malformed_arguments() {
                Some(raw) => {
                    let error = format!("error parsing tool call: raw='{raw}', err=unexpected EOF");
                    return (500, JSON, json!({"error": error}).to_string());
                }
                None => self.ollama(),
            },
            route if route.ends_with(GEMINI_ROUTE) => {
                return (200, STREAM, format!("data: {}\n\n", self.gemini()));
            }
            _ if model == GEMINI => self.gemini_compatible(number),
            _ => self.openai(number),
        };
        (200, JSON, body.to_string())
    }

    fn malformed_arguments(&self) -> Option<&str> {
        self.calls.iter().find_map(|(_, arguments)| arguments.as_str())
    }

    fn stop<'a>(&self, [finished, calling, cut_off, filtered]: [&'a str; 4]) -> &'a str {
        match self.end {
            End::CutOff => cut_off,
            End::Filtered => filtered,
            _ if self.calls.is_empty() => finished,
            _ => calling,
        }
    }

    fn anthropic(&self, model: &Value, number: usize) -> Value {
        let text = (!self.text.is_empty()).then(|| json!({"type": "text", "text": self.text}));
        let uses = self.calls.iter().enumerate().map(|(index, (name, input))| {
            json!({"type": "tool_use", "id": format!("call_{number}_{index}"), "name": name, "input": input})
        });
        json!({
            "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": model,
            "content": text.into_iter().chain(uses).collect::<Value>(),
            "stop_reason": self.stop(["end_turn", "tool_use", "max_tokens", "refusal"]),
            "usage": {
                "input_tokens": self.input_tokens - self.input_tokens / 2,
                "cache_read_input_tokens": self.input_tokens / 2,
                "output_tokens": OUTPUT_TOKENS,
            },
        })
    }

    fn openai(&self, number: usize) -> Value {
        let calls = self.calls.iter().enumerate().map(|(index, (name, arguments))| {
            let arguments = arguments.as_str().map_or(arguments.to_string(), str::to_owned);
            let function = json!({"name": name, "arguments": arguments});
            json!({"id": format!("call_{number}_{index}"), "type": "function", "function": function})
        });
        let text = Some(&self.text).filter(|text| !text.is_empty());
        let (content, refusal) = if self.end == End::Refused { (None, text) } else { (text, None) };
        json!({
            "choices": [{
                "message": {"role": "assistant", "content": content, "refusal": refusal, "tool_calls": calls.collect::<Value>()},
                "finish_reason": self.stop(["stop", "tool_calls", "length", "content_filter"]),
            }],
            "usage": {
                "prompt_tokens": self.input_tokens,
                "prompt_tokens_details": {"cached_tokens": self.input_tokens / 2},
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": self.input_tokens + OUTPUT_TOKENS,
            },
        })
    }

    /// A quarter of the output is thinking, which only the total includes.
    fn gemini_compatible(&self, number: usize) -> Value {
        let mut body = self.openai(number);
        body["usage"]["completion_tokens"] = json!(OUTPUT_TOKENS - OUTPUT_TOKENS / 4);
        if self.end == End::Filtered {
            body["choices"][0] = json!({"finish_reason": "content_filter: PROHIBITED_CONTENT"});
        } else if self.malformed_arguments().is_some() {
            let reason = "function_call_filter: MALFORMED_FUNCTION_CALL";
            body["choices"][0] = json!({"finish_reason": reason, "message": {"role": "assistant"}});
        }
        body
    }

    fn responses(&self, request: &Value, number: usize) -> Value {
        let sealed = (request["include"][0] == "reasoning.encrypted_content").then_some("sealed");
        let reasoning = (request["model"] == REASONER)
            .then(|| json!({"type": "reasoning", "summary": [], "encrypted_content": sealed}));
        let content = match self.end {
            End::Refused => json!([{"type": "refusal", "refusal": self.text}]),
            _ => json!([{"type": "output_text", "text": self.text}]),
        };
        let text = (!self.text.is_empty())
            .then(|| json!({"type": "message", "role": "assistant", "content": content}));
        let calls = self.calls.iter().enumerate().map(|(index, (name, arguments))| {
            let id = format!("call_{number}_{index}");
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()})
        });
        let usage = json!({
            "input_tokens": self.input_tokens,
            "input_tokens_details": {"cached_tokens": self.input_tokens / 2},
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": self.input_tokens + OUTPUT_TOKENS,
        });
        let reason = self.stop(["", "", "max_output_tokens", "content_filter"]);
        json!({
            "id": format!("resp_{number}"),
            "status": if reason.is_empty() { "completed" } else { "incomplete" },
            "incomplete_details": (!reason.is_empty()).then(|| json!({"reason": reason})),
            "error": null,
            "output": reasoning.into_iter().chain(text).chain(calls).collect::<Value>(),
            "usage": usage,
        })
    }

    /// A quarter of the output is thinking.
    fn gemini(&self) -> Value {
        let text = (!self.text.is_empty()).then(|| json!({"text": self.text}));
        let calls = self.calls.iter();
        let calls = calls.map(|(name, args)| json!({"functionCall": {"name": name, "args": args}}));
        let parts: Value = text.into_iter().chain(calls).collect();
        json!({
            "candidates": [{
                "content": {"role": "model", "parts": parts},
                "finishReason": self.stop(["STOP", "STOP", "MAX_TOKENS", "SAFETY"]),
            }],
            "usageMetadata": {
                "promptTokenCount": self.input_tokens,
                "cachedContentTokenCount": self.input_tokens / 2,
                "candidatesTokenCount": OUTPUT_TOKENS - OUTPUT_TOKENS / 4,
                "thoughtsTokenCount": OUTPUT_TOKENS / 4,
                "totalTokenCount": self.input_tokens + OUTPUT_TOKENS,
            },
        })
    }

    fn ollama(&self) -> Value {
        let calls = self.calls.iter();
        let calls =
            calls.map(|(name, input)| json!({"function": {"name": name, "arguments": input}}));
        json!({
            "message": {"role": "assistant", "content": self.text, "tool_calls": calls.collect::<Value>()},
            "done": true,
            "done_reason": self.stop(["stop", "stop", "length", "stop"]),
            "prompt_eval_count": self.input_tokens,
            "eval_count": OUTPUT_TOKENS,
        })
    }
}

fn responses_stream(response: Value) -> String {
    let items = response["output"].as_array().unwrap().iter();
    let done = items.map(|item| json!({"type": "response.output_item.done", "item": item}));
    let end = format!("response.{}", response["status"].as_str().unwrap());
    done.chain([json!({"type": end, "response": response})]).map(frame).collect()
}

/// Each block comes in two pieces.
fn anthropic_stream(mut message: Value) -> String {
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop = json!({"stop_reason": message["stop_reason"].take()});
    message["usage"]["output_tokens"] = 1.into();
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in blocks.as_array().unwrap().iter().cloned().enumerate() {
        let (kind, field, whole) = match block["text"].as_str() {
            Some(text) => ("text_delta", "text", text.to_owned()),
            None => ("input_json_delta", "partial_json", block["input"].to_string()),
        };
        block = match field {
            "text" => json!({"type": "text", "text": ""}),
            _ => json!({"type": "tool_use", "id": block["id"], "name": block["name"], "input": {}}),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "ping"}));
        for piece in <[&str; 2]>::from(whole.split_at(whole.floor_char_boundary(whole.len() / 2))) {
            let delta = json!({"type": kind, field: piece});
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let usage = json!({"output_tokens": OUTPUT_TOKENS});
    events.push(json!({"type": "message_delta", "delta": stop, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events.into_iter().map(frame).collect()
}

fn frame(event: Value) -> String {
    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())
}
