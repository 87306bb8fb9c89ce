//! Faults of the provider, and limits.

use std::net::TcpListener;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use super::*;
use crate::agent::fixture::model_server::fails;
use crate::agent::fixture::with_environment;
use crate::error::ErrorKind;

fn busy(status: u16, delay: &str) -> Answer {
    fails(status, "busy").with_header("retry-after", delay)
}

#[test]
fn a_short_rate_limit_is_waited_out() {
    let started = Instant::now();
    let scene = Scene::new(OPENAI, [busy(429, "0.3"), busy(529, "0"), honest()]).done();
    assert!(started.elapsed() >= Duration::from_millis(300));
    assert!(scene.call.notices().contains("answered 429: busy; trying again"));
    assert_eq!(scene.call.read("src/a.py"), "x = 2\n");
}

#[test]
fn what_waiting_cannot_mend_stops_after_one_request() {
    for (answer, hint) in [
        (busy(429, "1382400"), "wait 16days"),
        (busy(429, "Fri, 01 Jan 2100 00:00:00 GMT"), "years"),
        (fails(429, "You exceeded your current quota"), "add credit"),
        (fails(400, "Your credit balance is too low"), "add credit"),
        (fails(401, "who?"), "OPENAI_API_KEY"),
        (fails(404, "no such model"), "the model's name"),
        (raw(307, "").with_header("location", "/v1/chat/completions"), "OPENAI_BASE_URL"),
        (raw(200, &" ".repeat(33 << 20)), "check the server"),
    ] {
        let scene = Scene::new(OPENAI, [answer]);
        let error = scene.broken();
        assert!(error.hint.contains(hint), "{error:?}");
        assert_eq!(scene.requests(), 1);
    }
}

#[test]
fn an_outage_is_retried_a_bounded_number_of_times_and_changes_no_file() {
    let write = calls("write", json!({"path": "src/a.py", "content": "x = 0\n"}));
    let scene = Scene::new(OPENAI, [write, busy(529, "0")]);
    assert!(scene.broken().message.ends_with("answered 529: busy"));
    assert_eq!((scene.requests(), scene.call.usage().input_tokens), (6, 100));
    assert_eq!(scene.call.read("src/a.py"), "x = 1\n");
}

#[test]
fn half_a_reply_under_a_good_status_is_discarded() {
    let half = json!({"role": "assistant", "content": "half.py\n```\nx\n```\n"});
    for body in [
        json!({"choices": [{"message": half}], "error": {"message": "overloaded"}}).to_string(),
        json!({"choices": [{"message": half, "finish_reason": "error"}]}).to_string(),
        format!("data: {half}\n\nevent: error\ndata: {{}}\n\n"),
    ] {
        let scene = Scene::new(OPENAI, [raw(200, &body), honest()]).done();
        assert_eq!((scene.requests(), scene.call.root.join("half.py").exists()), (2, false));
    }
}

#[test]
fn a_refused_parameter_is_switched_then_dropped_and_that_is_remembered() {
    let script = [
        fails(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        fails(400, "max_completion_tokens is too large"),
        honest(),
    ];
    let scene = Scene::new(OPENAI, script).done().done();
    let names = ["max_tokens", "max_completion_tokens", "temperature"];
    let sent = |body: &serde_json::Value| names.map(|name| body.get(name).is_some());
    let sent: Vec<_> = scene.server.requests().iter().map(|request| sent(&request.body)).collect();
    assert_eq!(sent, [[true, false, false], [false, true, false], [false; 3], [false; 3]]);
}

#[test]
fn a_required_limit_is_lowered_but_not_for_ever() {
    let scene = Scene::new("anthropic:m", [fails(400, "max_tokens: too many for this model")]);
    scene.broken();
    let limits = scene.server.requests().into_iter().map(|mut it| it.body["max_tokens"].take());
    assert_eq!(limits.collect::<Vec<_>>(), [16_384, 8192, 4096]);
}

#[test]
fn a_model_without_tools_is_asked_without_them() {
    let refusal = raw(400, r#"{"error": "small:1b does not support tools"}"#);
    let scene = Scene::new("ollama:small:1b", [refusal, honest()]).done();
    let body = &scene.server.requests()[1].body;
    assert_eq!((body.get("tools"), &body["model"]), (None, &json!("small:1b")));
}

#[test]
fn reasoning_that_eats_the_reply_raises_the_limit_once_and_is_paid_for() {
    let scene = Scene::new(OPENAI, [says("").cut_off(), says("<think>and").cut_off()]);
    assert!(scene.broken().message.ends_with("65536 tokens on reasoning"));
    assert_eq!(scene.server.requests()[1].body["max_tokens"], 65_536);
    assert_eq!(scene.call.usage().output_tokens, 40);
}

#[test]
fn a_limit_that_another_call_raised_meanwhile_is_tried() {
    let scene = Scene::new(OPENAI, [says("").cut_off(), says("").cut_off(), honest()]);
    let (agent, once) = (&*scene.agent, std::sync::Once::new());
    // The meter runs between a reply's arrival and its use.
    let meter = |_| once.call_once(|| assert!(Call::new(PROJECT).play(agent).is_ok()));
    scene
        .call
        .with_turn(|turn| agent.play(&crate::agent::Turn { meter: &meter, ..*turn }))
        .unwrap();
    let limits = scene.server.requests().into_iter().map(|mut it| it.body["max_tokens"].take());
    assert_eq!(limits.collect::<Vec<_>>(), [16_384, 16_384, 65_536, 65_536]);
}

#[test]
fn a_filtered_reply_is_not_applied() {
    for spec in ["anthropic:m", OPENAI, RESPONSES, "openai:gemini-compatible"] {
        let scene = Scene::new(spec, [honest().filtered()]);
        assert!(scene.broken().message.contains("content filter"), "{spec}");
        assert_eq!((scene.requests(), scene.call.read("src/a.py")), (1, "x = 1\n".into()));
    }
}

#[test]
fn ollama_is_given_room_and_caught_when_it_drops_context() {
    let scene = Scene::new("ollama:m", [honest().having_read(2050), honest().having_read(20_000)]);
    std::fs::write(&scene.call.files.prompt, "word ".repeat(20_000)).unwrap();
    assert!(scene.broken().message.contains("read only 2050 tokens"));
    assert_eq!(scene.call.read("src/a.py"), "x = 1\n");
    assert_eq!(scene.done().server.requests()[0].body["options"]["num_ctx"], 65_536);
}

#[test]
fn a_used_up_budget_stops_the_next_request() {
    for (tokens, cost_usd) in [(Some(200), None), (None, Some(0.3))] {
        let mut scene = Scene::new(OPENAI, [calls("list", json!({}))]);
        (scene.call.limits.tokens, scene.call.limits.cost_usd) = (tokens, cost_usd);
        assert_eq!((scene.play().unwrap_err().kind, scene.requests()), (ErrorKind::OverBudget, 2));
    }
}

#[test]
fn a_silent_server_is_left_at_the_time_limit() {
    let mut scene = Scene::new(OPENAI, [Answer::Silence]);
    scene.call.limits.time = Duration::from_millis(300);
    assert_eq!(scene.broken().message, "priced did not finish within 300ms");
}

#[test]
fn ctrl_c_ends_a_request_at_once() {
    with_environment(&[], || {
        crate::process::catch_interrupts();
        let scene = Scene::new(OPENAI, [Answer::Silence]);
        let started = Instant::now();
        thread::scope(|scope| {
            scope.spawn(|| {
                while scene.requests() == 0 {
                    thread::sleep(Duration::from_millis(10));
                }
                Command::new("sh").args(["-c", "kill -INT $PPID"]).status().unwrap();
            });
            assert_eq!(scene.play().unwrap_err().kind, ErrorKind::Interrupted);
        });
        assert!(started.elapsed() < scene.call.limits.time / 4);
    });
}

#[test]
fn a_local_server_that_is_down_is_named_without_retries() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let call = Call::new(&[]);
    let error = call.play(&*agent("ollama:m", &[("OLLAMA_HOST", &address)])).unwrap_err();
    assert_eq!(error.message, format!("the request to {address} failed: nothing listens there"));
    assert_eq!(call.notices(), "");
}

#[test]
fn a_proxy_is_not_used_for_the_loopback_address() {
    let proxy = ModelServer::start([fails(403, "this is the proxy")]);
    with_environment(&[("ALL_PROXY", &proxy.url())], || {
        assert_eq!(Scene::new(OPENAI, [honest()]).done().requests(), 1);
    });
}

#[test]
fn an_echoed_key_reaches_neither_the_error_nor_the_record() {
    with_environment(&[("OPENAI_API_KEY", KEY)], || {
        let scene = Scene::new(OPENAI, [fails(401, &format!("{KEY} is wrong"))]);
        assert!(scene.broken().message.ends_with("$OPENAI_API_KEY is wrong"));
        assert!(scene.call.recorded("transcript.jsonl").contains("$OPENAI_API_KEY is wrong"));
    });
}
