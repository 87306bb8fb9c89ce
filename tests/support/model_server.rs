//! A scripted model server on the loopback address. The route of each request picks the format
//! of the answer: Anthropic (plain or streamed), OpenAI (chat or responses), Gemini or Ollama.

// Each test crate that includes this file uses a part of it.
#![allow(dead_code, clippy::unwrap_used)]

#[path = "sealed_cli.rs"]
pub mod sealed_cli;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const KEY: &str = "sk-made-up-for-tests-0123456789";
/// What a reply reports, unless it is told otherwise.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;
const GEMINI_ROUTE: &str = ":streamGenerateContent";
const STREAM: &str = "text/event-stream";

#[derive(Clone)]
pub enum Answer {
    Reply(Reply),
    Raw {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// Keeps the request waiting for as long as the server lives.
    Silence,
    /// Made when the request is there.
    Chosen(Arc<dyn Fn(&Request) -> Answer + Send + Sync>),
}

#[derive(Clone)]
pub struct Reply {
    text: String,
    calls: Vec<(String, Value)>,
    cut_off: bool,
    input_tokens: u64,
}

pub fn says(text: &str) -> Answer {
    let text = text.to_owned();
    Answer::Reply(Reply { text, calls: Vec::new(), cut_off: false, input_tokens: INPUT_TOKENS })
}

/// A closing reply that gives whole files.
pub fn gives(files: &[(&str, &str)]) -> Answer {
    let blocks = files.iter().map(|(path, text)| format!("{path}\n````\n{text}````\n\n"));
    says(&blocks.collect::<String>())
}

pub fn calls(tool: &str, arguments: Value) -> Answer {
    says("").and_calls(tool, arguments)
}

pub fn chosen(choose: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Answer {
    Answer::Chosen(Arc::new(choose))
}

pub fn fails(status: u16, message: &str) -> Answer {
    let error = json!({"type": "error", "error": {"type": "api_error", "message": message}});
    raw(status, &error.to_string())
}

pub fn raw(status: u16, body: &str) -> Answer {
    Answer::Raw { status, headers: Vec::new(), body: body.to_owned() }
}

impl Answer {
    /// In the OpenAI format, `arguments` that are a string are sent as they are.
    pub fn and_calls(self, tool: &str, arguments: Value) -> Self {
        self.changed(|reply| reply.calls.push((tool.to_owned(), arguments)))
    }

    /// Stopped by the limit on output tokens.
    pub fn cut_off(self) -> Self {
        self.changed(|reply| reply.cut_off = true)
    }

    pub fn having_read(self, tokens: u64) -> Self {
        self.changed(|reply| reply.input_tokens = tokens)
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        if let Self::Raw { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }

    fn changed(mut self, change: impl FnOnce(&mut Reply)) -> Self {
        if let Self::Reply(reply) = &mut self {
            change(reply);
        }
        self
    }
}

#[derive(Clone)]
pub struct Request {
    pub route: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub bytes: usize,
}

pub struct ModelServer {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl ModelServer {
    /// Gives the answers in order, and then the last one again and again.
    pub fn start(script: impl IntoIterator<Item = Answer>) -> Self {
        let script: Vec<_> = script.into_iter().collect();
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::default();
        let this = Self { server: Arc::clone(&server), requests: Arc::clone(&requests) };
        thread::spawn(move || serve(&server, &script, &requests));
        this
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The environment that points every API agent here.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        vec![
            ("ANTHROPIC_BASE_URL", self.url()),
            ("ANTHROPIC_API_KEY", KEY.to_owned()),
            ("OPENAI_BASE_URL", self.url() + "/v1"),
            ("OPENAI_API_KEY", KEY.to_owned()),
            ("OLLAMA_HOST", self.url()),
        ]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(server: &Server, script: &[Answer], requests: &Mutex<Vec<Request>>) {
    let mut unanswered = Vec::new();
    for mut incoming in server.incoming_requests() {
        let Some(request) = read(&mut incoming) else {
            let _ = incoming.respond(Response::empty(404));
            continue;
        };
        let mut requests = requests.lock().unwrap();
        let number = requests.len();
        requests.push(request.clone());
        drop(requests);
        let answer = match &script[number.min(script.len() - 1)] {
            Answer::Chosen(choose) => choose(&request),
            answer => answer.clone(),
        };
        let (status, headers, body) = match &answer {
            Answer::Reply(reply) => {
                let (kind, body) = reply.render(&request, number);
                (200, vec![("content-type".to_owned(), kind.to_owned())], body)
            }
            Answer::Raw { status, headers, body } => (*status, headers.clone(), body.clone()),
            Answer::Silence | Answer::Chosen(_) => {
                unanswered.push(incoming);
                continue;
            }
        };
        let mut response = Response::from_data(body).with_status_code(status);
        for (name, value) in headers {
            response.add_header(Header::from_bytes(name, value).unwrap());
        }
        let _ = incoming.respond(response);
    }
}

/// Nothing unless it asks a model for a reply.
fn read(incoming: &mut tiny_http::Request) -> Option<Request> {
    let route = incoming.url().split('?').next()?.to_owned();
    let known = ["/v1/messages", "/v1/chat/completions", "/v1/responses", "/api/chat"];
    if !known.contains(&route.as_str()) && !route.ends_with(GEMINI_ROUTE) {
        return None;
    }
    let mut text = String::new();
    incoming.as_reader().read_to_string(&mut text).ok()?;
    let header = |it: &Header| (it.field.to_string().to_lowercase(), it.value.to_string());
    let headers = incoming.headers().iter().map(header).collect();
    Some(Request { route, headers, body: serde_json::from_str(&text).ok()?, bytes: text.len() })
}

impl Reply {
    fn render(&self, request: &Request, number: usize) -> (&'static str, String) {
        let body = match request.route.as_str() {
            "/v1/messages" => self.anthropic(&request.body["model"], number),
            "/api/chat" => self.ollama(),
            "/v1/responses" => return (STREAM, self.responses_stream(number)),
            route if route.ends_with(GEMINI_ROUTE) => {
                return (STREAM, format!("data: {}\n\n", self.gemini()));
            }
            _ => self.openai(number),
        };
        if request.route == "/v1/messages" && request.body["stream"] == true {
            return (STREAM, anthropic_stream(body));
        }
        ("application/json", body.to_string())
    }

    fn stop<'a>(&self, [finished, calling, cut_off]: [&'a str; 3]) -> &'a str {
        match (self.cut_off, self.calls.is_empty()) {
            (true, _) => cut_off,
            (false, true) => finished,
            (false, false) => calling,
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
            "stop_reason": self.stop(["end_turn", "tool_use", "max_tokens"]),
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
        let content = Some(&self.text).filter(|text| !text.is_empty());
        json!({
            "choices": [{
                "message": {"role": "assistant", "content": content, "tool_calls": calls.collect::<Value>()},
                "finish_reason": self.stop(["stop", "tool_calls", "length"]),
            }],
            "usage": {"prompt_tokens": self.input_tokens, "completion_tokens": OUTPUT_TOKENS},
        })
    }

    fn responses_stream(&self, number: usize) -> String {
        let content = json!([{"type": "output_text", "text": self.text}]);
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
        let response = json!({"id": format!("resp_{number}"), "usage": usage});
        let done = |item| json!({"type": "response.output_item.done", "item": item});
        let items = text.into_iter().chain(calls).map(done);
        items
            .chain([json!({"type": "response.completed", "response": response})])
            .map(frame)
            .collect()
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
                "finishReason": self.stop(["STOP", "STOP", "MAX_TOKENS"]),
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
            "done_reason": self.stop(["stop", "stop", "length"]),
            "prompt_eval_count": self.input_tokens,
            "eval_count": OUTPUT_TOKENS,
        })
    }
}

fn anthropic_stream(mut message: Value) -> String {
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop = json!({"stop_reason": message["stop_reason"].take()});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, mut block) in blocks.as_array().unwrap().iter().cloned().enumerate() {
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut block["text"], json!(""))})
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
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
