//! A scripted model server on the loopback address. The route of each request picks the format
//! of the answer: Anthropic, OpenAI (chat or responses), Gemini or Ollama.

// Each test crate that includes this file uses a part of it.
#![allow(dead_code, clippy::unwrap_used)]

#[path = "model_formats.rs"]
mod formats;
#[path = "sealed_cli.rs"]
pub mod sealed_cli;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const KEY: &str = "sk-made-up-for-tests-0123456789";
/// Models that behave as OpenAI's current ones do, and as Gemini does in its compatible API.
pub const REASONER: &str = "reasoner";
pub const GEMINI: &str = "gemini-compatible";
/// What a reply reports, unless it is told otherwise. Half of the input comes from the cache.
pub const INPUT_TOKENS: u64 = 100;
pub const OUTPUT_TOKENS: u64 = 20;
const GEMINI_ROUTE: &str = ":streamGenerateContent";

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
    end: End,
    input_tokens: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Finished,
    CutOff,
    Filtered,
    /// The text is the model's refusal.
    Refused,
}

pub fn says(text: &str) -> Answer {
    let text = text.to_owned();
    Answer::Reply(Reply { text, calls: Vec::new(), end: End::Finished, input_tokens: INPUT_TOKENS })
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
    /// `arguments` that are a string are malformed ones, which each service treats in its way.
    pub fn and_calls(self, tool: &str, arguments: Value) -> Self {
        self.changed(|reply| reply.calls.push((tool.to_owned(), arguments)))
    }

    /// Stopped by the limit on output tokens.
    pub fn cut_off(self) -> Self {
        self.changed(|reply| reply.end = End::CutOff)
    }

    /// Stopped by the provider's content filter.
    pub fn filtered(self) -> Self {
        self.changed(|reply| reply.end = End::Filtered)
    }

    pub fn refused(self) -> Self {
        self.changed(|reply| reply.end = End::Refused)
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
        if let Some(message) = formats::objection(&request) {
            let error = json!({"error": {"type": "invalid_request_error", "message": message}});
            let _ = incoming.respond(Response::from_data(error.to_string()).with_status_code(400));
            continue;
        }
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
                let (status, kind, body) = reply.render(&request, number);
                (status, vec![("content-type".to_owned(), kind.to_owned())], body)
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
