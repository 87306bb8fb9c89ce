//! What each service does in its own way, in the form that its documentation or its users show.

use serde_json::Value;

use super::replies::corrected;
use super::*;
use crate::agent::fixture::model_server::fails;

const ANTHROPIC: &str = "anthropic:m";
const GEMINI: &str = "openai:gemini-compatible";

fn error(status: u16, error: Value) -> Answer {
    raw(status, &json!({"error": error}).to_string())
}

fn stream(events: &[Value]) -> Answer {
    raw(200, &events.iter().map(|it| format!("event: e\r\ndata: {it}\r\n\r\n")).collect::<String>())
}

/// The same request is sent again, and then goes well.
fn is_retried(spec: &str, answer: Answer) {
    let requests = corrected(spec, answer).server.requests();
    assert_eq!(requests[0].body, requests[1].body);
}

fn stops_at_once(spec: &str, answer: Answer, remedy: &str) -> Error {
    let scene = Scene::new(spec, [answer, honest()]);
    let error = scene.broken();
    assert!(error.hint.contains(remedy) && scene.requests() == 1, "{error:?}");
    error
}

#[test]
fn a_model_that_refuses_tools_in_chat_gets_them_in_the_responses_api() {
    let edit = calls("edit", json!({"path": "src/a.py", "old": "1", "new": "3"}));
    let scene = Scene::new(RESPONSES, [edit, says("{\"notes\": \"three\"}")]).done();
    assert_eq!(scene.call.read("src/a.py"), "x = 3\n");
    assert_eq!(scene.call.report(), Some(json!({"notes": "three"})));
    assert_eq!((scene.call.usage().input_tokens, scene.call.usage().output_tokens), (200, 40));
    let request = scene.server.requests().remove(1);
    assert_eq!((&*request.route, &request.body["store"]), ("/v1/responses", &json!(false)));
    let result = json!({"type": "function_call_output", "call_id": "call_0_0", "output": "Done."});
    assert_eq!(request.body["input"][3], result);
    assert_eq!(scene.done().call.notices(), "reasoner asks for `/responses`");
}

#[test]
fn a_model_that_does_not_reason_is_not_asked_for_its_reasoning() {
    let message = "Encrypted content is not supported with this model.";
    let scene = corrected(RESPONSES, error(400, json!({"message": message, "param": "include"})));
    assert_eq!(scene.server.requests()[1].body.get("include"), None);
}

#[test]
fn a_response_that_failed_is_asked_for_again() {
    let body = json!({"status": "failed", "output": [], "error": {"code": "server_error"}});
    is_retried(RESPONSES, raw(200, &body.to_string()));
}

#[test]
fn an_error_that_asks_for_a_higher_limit_raises_it_once() {
    let message = "Could not finish the message because max_tokens or model output limit was \
                   reached. Please try again with higher max_tokens.";
    let scene = Scene::new(OPENAI, [fails(400, message)]);
    assert!(scene.broken().message.ends_with("on reasoning"));
    let limits = scene.server.requests().into_iter().map(|mut it| it.body["max_tokens"].take());
    assert_eq!(limits.collect::<Vec<_>>(), [16_384, 65_536]);
}

#[test]
fn a_refusal_is_quoted_and_is_no_finished_turn() {
    for spec in [OPENAI, RESPONSES] {
        let error = stops_at_once(spec, says("I cannot.").refused(), "reword");
        assert!(error.message.ends_with("refused: I cannot."), "{error}");
    }
}

#[test]
fn anthropics_stream_is_put_together_with_its_thinking() {
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let list = json!({"type": "tool_use", "id": "1", "name": "list", "input": {}});
    let events = [
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 7, "output_tokens": 1}}}),
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"thinking": "h"})),
        delta(0, json!({"thinking": "m"})),
        delta(0, json!({"signature": "sealed"})),
        start(1, json!({"type": "text", "text": ""})),
        start(2, list.clone()),
        delta(2, json!({"partial_json": ""})),
        json!({"type": "message_delta", "usage": {"input_tokens": null, "output_tokens": 5}}),
        json!({"type": "message_stop"}),
    ];
    let scene = corrected(ANTHROPIC, stream(&events));
    let request = scene.server.requests().remove(1).body;
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "sealed"});
    assert_eq!(request["messages"][1]["content"], json!([thinking, list]));
    assert_eq!(request["stream"], true);
    assert_eq!((scene.call.usage().input_tokens, scene.call.usage().output_tokens), (107, 25));
}

#[test]
fn a_stream_that_breaks_off_is_not_applied() {
    let block = json!({"type": "text", "text": "half.py\n```\nx\n```\n"});
    let half = json!({"type": "content_block_start", "index": 0, "content_block": block});
    let failure = |kind| json!({"type": "error", "error": {"type": kind, "message": "no"}});
    let overloaded = stream(&[half.clone(), failure("overloaded_error")]);
    assert!(corrected(ANTHROPIC, overloaded).call.notices().contains("answered 529: no"));
    stops_at_once(ANTHROPIC, stream(&[half.clone(), failure("invalid_request_error")]), "check");
    is_retried(ANTHROPIC, stream(&[half]));
}

#[test]
fn the_server_has_the_last_word_on_a_retry() {
    let told = |status, words, retry| {
        fails(status, words).with_header("x-should-retry", retry).with_header("retry-after", "0")
    };
    is_retried(ANTHROPIC, told(400, "odd", "true"));
    stops_at_once(ANTHROPIC, told(500, "odd", "false"), "wait");
    corrected(ANTHROPIC, told(400, "max_tokens: too many", "false"));
}

#[test]
fn geminis_thinking_is_counted_and_its_malformed_call_is_corrected() {
    let scene = corrected(GEMINI, calls("write", json!("print(write())")));
    assert!(scene.told(1)[0].contains("malformed"));
    assert_eq!(scene.call.usage().output_tokens, 40);
}

#[test]
fn geminis_quota_is_waited_for_unless_it_is_the_days() {
    let exceeded = |period: &str, delay: &str| {
        let id = format!("GenerateRequestsPer{period}PerProjectPerModel-FreeTier");
        let details = json!([{"violations": [{"quotaId": id}]}, {"retryDelay": delay}]);
        let message =
            "You exceeded your current quota, please check your plan and billing details.";
        raw(
            429,
            &json!([{"error": {"code": 429, "message": message, "details": details}}]).to_string(),
        )
    };
    is_retried(GEMINI, exceeded("Minute", "0s"));
    stops_at_once(GEMINI, exceeded("Minute", "119s"), "wait 2m");
    let error = stops_at_once(GEMINI, exceeded("Day", "0s"), "add credit");
    assert!(error.message.contains("answered 429: You exceeded"), "{error}");
}

#[test]
fn a_tool_call_that_ollama_cannot_parse_is_corrected() {
    let of_xml = json!("XML syntax error on line 8: element <function> closed by </parameter>");
    for answer in [calls("write", json!("{\"usage limit")), error(500, of_xml)] {
        assert!(corrected("ollama:m", answer).told(1)[0].contains("malformed"));
    }
    let crash =
        error(500, json!("an error was encountered while running the model: unexpected EOF"));
    is_retried("ollama:m", crash.with_header("retry-after", "0"));
}

#[test]
fn openrouters_errors_mean_the_same_inside_a_success() {
    let flagged = json!({"reasons": ["violence"], "flagged_input": "kill the usage limit"});
    let spent = json!({"limit_source": "openrouter_key_limit"});
    for (code, metadata, remedy) in [
        (402, json!(null), "add credit"),
        (403, flagged, "reword"),
        (403, spent, "add credit"),
        (403, json!(null), "OPENAI_API_KEY"),
        (400, json!({"raw": "no such model"}), "the model's name"),
    ] {
        let fields = json!({"code": code, "message": "no", "metadata": metadata});
        let choice = json!({"message": {"content": "Do"}, "error": fields});
        let beside_a_reply = raw(200, &json!({"choices": [choice]}).to_string());
        for answer in [error(code, fields.clone()), error(200, fields), beside_a_reply] {
            let message = stops_at_once(OPENAI, answer, remedy).message;
            let passed_on = metadata["raw"].as_str().unwrap_or("no");
            assert!(message.contains(&format!("answered {code}")) && message.ends_with(passed_on));
        }
    }
}

#[test]
fn a_402_that_asks_for_a_wait_is_retried() {
    let metadata = json!({"limit_source": "openrouter_in_flight_budget"});
    let fields = json!({"code": 402, "message": "Insufficient credits", "metadata": metadata});
    is_retried(OPENAI, error(402, fields).with_header("retry-after", "0"));
}

#[test]
fn a_limit_that_openrouters_users_share_passes_whatever_its_provider_calls_it() {
    let metadata = json!({
        "limit_source": "upstream_provider_shared_pool", "provider_error_code": "insufficient_quota",
    });
    is_retried(OPENAI, error(429, json!({"code": 429, "message": "no", "metadata": metadata})));
}

#[test]
fn anthropics_monthly_cap_is_no_rate_limit() {
    let details = json!({"error_code": "enforced_spend_limit_reached"});
    let fields = json!({"type": "rate_limit_error", "message": "no", "details": details});
    stops_at_once(ANTHROPIC, error(429, fields), "add credit");
}
