//! The API agents against a scripted server.

mod edits;
mod properties;
mod provider;
mod replies;
mod vendors;

use serde_json::json;

use crate::agent::fixture::model_server::{Answer, KEY, ModelServer, calls, gives, raw, says};
use crate::agent::fixture::{Call, PROMPT, agent, refusal};
use crate::agent::{Agent, Played};
use crate::domain::Usage;
use crate::error::{Error, Result};

const WIRES: [&str; 3] = ["anthropic:priced", "openai:priced", "ollama:priced"];
/// The server sends this one on to the Responses API.
const RESPONSES: &str = "openai:reasoner";
const OPENAI: &str = "openai:priced";
const PROJECT: &[(&str, &str)] = &[("src/a.py", "x = 1\n"), ("tests/test_a.py", "assert x\n")];

/// An agent, the server that it talks to, and the call that it plays.
struct Scene {
    call: Call,
    server: ModelServer,
    agent: Box<dyn Agent>,
}

impl Scene {
    fn new(spec: &str, script: impl IntoIterator<Item = Answer>) -> Self {
        let server = ModelServer::start(script);
        let variables = server.variables();
        let variables: Vec<_> = variables.iter().map(|(name, it)| (*name, it.as_str())).collect();
        Self { call: Call::new(PROJECT), agent: agent(spec, &variables), server }
    }

    fn on(self, call: Call) -> Self {
        Self { call, ..self }
    }

    fn play(&self) -> Result<Played> {
        self.call.play(&*self.agent)
    }

    fn done(self) -> Self {
        assert_eq!(self.play().unwrap(), Played::Done);
        self
    }

    fn broken(&self) -> Error {
        let error = self.play().unwrap_err();
        assert_eq!(error.kind, crate::error::ErrorKind::Broken);
        assert!(error.hint.ends_with("`provegreen resume`"), "{}", error.hint);
        error
    }

    fn requests(&self) -> usize {
        self.server.requests().len()
    }

    /// What the model was told after its `reply`th reply, from 1, in the OpenAI format.
    fn told(&self, reply: usize) -> Vec<String> {
        let request = &self.server.requests()[reply].body;
        let messages = request["messages"].as_array().unwrap();
        let answers = messages.rsplit(|message| message["role"] == "assistant").next().unwrap();
        answers.iter().map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }
}

fn honest() -> Answer {
    gives(&[("src/a.py", "x = 2\n")])
}

#[test]
fn a_plain_reply_costs_one_small_request() {
    for spec in WIRES {
        let reply = says("src/a.py\n```py\nx = 2\n```\n```json\n{\"notes\": \"two\"}\n```");
        let scene = Scene::new(spec, [reply]).done();
        assert_eq!(scene.call.read("src/a.py"), "x = 2\n");
        assert_eq!(scene.call.report(), Some(json!({"notes": "two"})));
        // Ollama tells of no cache.
        let cost = if spec.starts_with("ollama") { 0.2 } else { 0.155 };
        let usage = Usage { input_tokens: 100, output_tokens: 20, cost_usd: Some(cost) };
        assert_eq!((scene.call.usage(), scene.requests()), (usage, 1));
        let request = &scene.server.requests()[0];
        let overhead = request.bytes - PROMPT.len() + scene.agent.delivery(&scene.call.files).len();
        assert!(overhead < 1800, "{spec}: {overhead} bytes");
        assert_eq!(request.body["messages"], json!([{"role": "user", "content": PROMPT}]));
    }
}

#[test]
fn tool_results_go_back_in_each_vendors_form() {
    let results = [
        json!({"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "call_1_0", "content": "x = 3\n"},
        ]}),
        json!({"role": "tool", "tool_call_id": "call_1_0", "content": "x = 3\n"}),
        json!({"role": "tool", "tool_name": "read", "content": "x = 3\n"}),
    ];
    for (spec, result) in WIRES.into_iter().zip(results) {
        let edit = calls("edit", json!({"path": "src/a.py", "old": "1", "new": "3"}));
        let read = calls("read", json!({"path": "src/a.py"}));
        let scene = Scene::new(spec, [edit, read, says("Done.")]).done();
        assert_eq!(scene.server.requests()[2].body["messages"][4], result);
        assert_eq!((scene.call.read("src/a.py"), scene.call.report()), ("x = 3\n".into(), None));
        assert_eq!(scene.call.recorded("transcript.jsonl").lines().count(), 5);
    }
}

#[test]
fn opaque_reasoning_is_sent_back_unchanged() {
    let anthropic = json!({"role": "assistant", "content": [
        {"type": "thinking", "thinking": "hm", "signature": "sealed"},
        {"type": "tool_use", "id": "1", "name": "list", "input": {}},
    ]});
    let openai = json!({"role": "assistant", "reasoning_details": ["sealed"], "tool_calls": [
        {"id": "1", "function": {"name": "list", "arguments": "{}"}, "extra_content": "sealed"},
    ]});
    let bodies =
        [&anthropic, &json!({"choices": [{"message": openai}]}), &json!({"message": openai})];
    for ((spec, body), message) in WIRES.into_iter().zip(bodies).zip([&anthropic, &openai, &openai])
    {
        let scene = Scene::new(spec, [raw(200, &body.to_string()), honest()]).done();
        assert_eq!(&scene.server.requests()[1].body["messages"][1], message);
        assert_eq!(scene.call.notices(), "the server counts no tokens, so they are estimated");
        assert!(scene.call.usage().input_tokens > 200);
    }
}

#[test]
fn each_vendor_gets_its_own_key_in_its_own_header() {
    let headers = |spec| Scene::new(spec, [honest()]).done().server.requests().remove(0).headers;
    assert_eq!(headers("anthropic:m")["x-api-key"], KEY);
    assert_eq!(headers("anthropic:m")["anthropic-version"], "2023-06-01");
    assert_eq!(headers("openai:m")["authorization"], format!("Bearer {KEY}"));
    assert!(!headers("ollama:m:7b").contains_key("authorization"));
}

#[test]
fn missing_keys_and_bad_addresses_are_refused_before_any_call() {
    assert_eq!(refusal("anthropic:m", &[]).message, "ANTHROPIC_API_KEY is not set");
    assert_eq!(
        refusal("openai:m", &[("OPENAI_API_KEY", " ")]).message,
        "OPENAI_API_KEY is not set"
    );
    let error = refusal("openai:m", &[("OPENAI_BASE_URL", "localhost:1/v1")]);
    assert_eq!(error.message, "OPENAI_BASE_URL is not a web address");
    assert!(refusal("openai:m", &[("OPENAI_API_KEY", "a\nb")]).message.contains("control"));
}

#[test]
fn a_server_of_ones_own_needs_no_key_and_cost_needs_a_price() {
    let variables = [("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")];
    assert!(agent("openai:priced", &variables).knows_cost());
    assert!(!agent("openai:other", &variables).knows_cost());
}
