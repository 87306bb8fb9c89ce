//! How Codex, Gemini CLI and opencode fail. The end-to-end tests show the real ones at work.

use serde_json::{Value, json};

use super::{agent_in, play_real, play_stand_in, stand_in};
use crate::agent::Played;
use crate::agent::fixture::Call;
use crate::agent::fixture::model_server::{calls, fails, says};
use crate::domain::Role;
use crate::error::ErrorKind;

/// A command that prints `events` and exits with `code`.
fn prints(events: &[Value], code: u8) -> String {
    let lines: String = events.iter().map(|event| format!("printf '%s\\n' '{event}'\n")).collect();
    format!("{lines}exit {code}")
}

fn step(reason: &str) -> Value {
    let tokens =
        json!({"input": 1, "output": 2, "reasoning": 4, "cache": {"read": 8, "write": 16}});
    json!({"type": "step_finish", "part": {"reason": reason, "tokens": tokens, "cost": 0.25}})
}

#[test]
fn the_real_codex_tells_a_wrong_key_from_a_rate_limit() {
    for (status, remedy) in [(401, "codex login"), (429, "wait for the limit")] {
        let call = Call::new(&[]).in_repository();
        let error = play_real("codex", &call, vec![fails(status, "no")]).0.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Broken);
        assert!(error.message.contains(&status.to_string()), "{error:?}");
        assert!(error.hint.contains(remedy), "{error:?}");
    }
}

#[test]
fn each_failure_comes_with_its_remedy() {
    let codex = |message| json!({"type": "turn.failed", "error": {"message": message}});
    let gemini =
        |message| json!({"type": "result", "status": "error", "error": {"message": message}});
    let opencode = |name, status| json!({"type": "error", "error": {"name": name, "data": {"statusCode": status}}});
    for (spec, event, code, remedy) in [
        ("codex", codex("Missing environment variable: `KEY`."), 1, "codex login"),
        ("codex", codex("You have hit your usage limit."), 1, "wait for"),
        ("codex", codex("stream disconnected"), 0, "`codex exec hello`"),
        ("gemini", gemini("API key not valid."), 144, "sign in"),
        ("gemini", gemini("who?"), 145, "sign in"),
        ("gemini", gemini("slow down"), 173, "wait for"),
        ("gemini", gemini(""), 0, "`gemini -p hello`"),
        ("opencode", opencode("APIError", Some(401)), 1, "auth login"),
        ("opencode", opencode("ProviderAuthError", None), 1, "auth login"),
        ("opencode", opencode("APIError", Some(529)), 0, "wait for"),
        ("opencode", step("content-filter"), 0, "`opencode run hello`"),
    ] {
        let error = play_stand_in(spec, &Call::new(&[]), &prints(&[event], code)).unwrap_err();
        assert!(error.message.contains(" failed: ") && error.hint.contains(remedy), "{error:?}");
    }
}

#[test]
fn codex_may_retry_and_a_sandbox_that_lets_no_edit_through_is_pointed_out() {
    let call = Call::new(&[]);
    let events = [
        json!({"type": "error", "message": "Reconnecting... 1/5"}),
        json!({"type": "item.completed", "item": {"type": "file_change", "status": "failed"}}),
        json!({"type": "turn.completed"}),
    ];
    assert_eq!(play_stand_in("codex", &call, &prints(&events, 0)).unwrap(), Played::Done);
    assert_eq!(call.notices(), "Codex was denied the use of apply_patch");
}

#[test]
fn a_price_gives_a_cost_to_a_program_that_reports_none() {
    let usage = json!({"input_tokens": 1000, "cached_input_tokens": 900, "output_tokens": 100});
    let folder =
        stand_in("codex", &prints(&[json!({"type": "turn.completed", "usage": usage})], 0));
    for (spec, cost) in [("codex:priced", Some(0.69)), ("codex:other", None)] {
        let (call, agent) = (Call::new(&[]), agent_in(&folder, spec));
        call.play(&*agent).unwrap();
        assert_eq!((call.usage().cost_usd, agent.knows_cost()), (cost, cost.is_some()));
    }
}

#[test]
fn gemini_clis_report_is_pieced_together_from_its_last_message() {
    let says = |text| json!({"type": "message", "role": "assistant", "content": text});
    let events = [
        says("```\nunclosed"),
        json!({"type": "tool_use"}),
        says("```json\n{\"no"),
        says("tes\": \"whole\"}\n```"),
        json!({"type": "result", "status": "success"}),
    ];
    let call = Call::new(&[]);
    play_stand_in("gemini", &call, &prints(&events, 0)).unwrap();
    assert_eq!(call.report(), Some(json!({"notes": "whole"})));
}

#[test]
fn gemini_clis_turn_limit_is_left_to_the_gates() {
    let error = json!({"type": "FatalTurnLimitedError"});
    let script = prints(&[json!({"type": "result", "status": "error", "error": error})], 53);
    assert_eq!(play_stand_in("gemini", &Call::new(&[]), &script).unwrap(), Played::Done);
}

#[test]
fn the_real_gemini_cli_gets_at_signs_as_they_are_and_its_loop_is_no_finished_turn() {
    let prompt = "Keep\n    @Test\n    @src/a.py\nand ann@test.example, and \\@ too.";
    let mut call = Call::new(&[("Test.java", "SWALLOWED\n"), ("src/a.py", "SWALLOWED\n")]);
    call.role = Role::Reviewer;
    std::fs::write(&call.files.prompt, prompt).unwrap();
    let again = calls("list_directory", json!({"dir_path": "src"}));
    let (played, server) = play_real("gemini:gemini-2.5-pro", &call, vec![again]);
    let sent = server.requests()[0].body.to_string();
    assert!(sent.contains(json!(prompt).to_string().trim_matches('"')), "{sent}");
    assert!(!sent.contains("SWALLOWED"));
    let message = played.unwrap_err().message;
    assert_eq!(message, "Gemini CLI was caught in a loop, so the review has no verdict");
}

#[test]
fn gemini_clis_success_without_a_last_message_is_an_overflow() {
    let ends =
        |calls| json!({"type": "result", "status": "success", "stats": {"tool_calls": calls}});
    let call = Call::new(&[]);
    let error = play_stand_in("gemini", &call, &prints(&[ends(0)], 0)).unwrap_err();
    assert!(error.message.contains("the prompt overflows"), "{error}");
    let says = json!({"type": "message", "role": "assistant", "content": "A look first."});
    let script = prints(&[says, json!({"type": "tool_use"}), ends(1)], 0);
    play_stand_in("gemini", &call, &script).unwrap();
    assert!(call.notices().ends_with("context overflows; its work so far is judged"));
}

#[test]
fn the_real_opencodes_subagent_is_counted() {
    let task = json!({"description": "look", "prompt": "Look.", "subagent_type": "general"});
    let call = Call::new(&[]).in_repository();
    let script = vec![calls("task", task), says("Seen."), says("Done.")];
    let (played, server) = play_real("opencode", &call, script);
    played.unwrap();
    assert_eq!((server.requests().len(), call.usage().input_tokens), (3, 300));
}

#[test]
fn opencodes_sessions_are_counted_once_at_any_depth_or_pointed_out() {
    let task = |id| json!({"tool": "task", "state": {"metadata": {"sessionId": id}}});
    let spent = json!({"type": "step-finish", "cost": 1});
    let export = |parts: Value| prints(&[json!({"messages": [{"parts": parts}]})], 0);
    let uses = |id| json!({"type": "tool_use", "part": task(id)});
    let script = format!(
        "case $2 in\nchild) {};;\ngrandchild) {};;\nlost) exit 1;;\nesac\n{}",
        export(json!([spent, task("grandchild")])),
        export(json!([spent])),
        prints(&[uses("child"), uses("child"), uses("lost"), step("stop")], 0),
    );
    let call = Call::new(&[]);
    play_stand_in("opencode", &call, &script).unwrap();
    assert_eq!(call.usage().cost_usd, Some(2.25));
    assert!(call.notices().ends_with("so it is not counted"));
}

#[test]
fn opencode_that_stops_between_steps_is_a_fault_and_its_steps_add_up() {
    let call = Call::new(&[]);
    let script = prints(&[step("tool-calls"), step("tool-calls")], 0);
    let error = play_stand_in("opencode", &call, &script).unwrap_err();
    assert!(error.message.contains("gave no result"), "{error}");
    let usage = call.usage();
    assert_eq!((usage.input_tokens, usage.output_tokens, usage.cost_usd), (50, 12, Some(0.5)));
}

#[test]
fn opencode_is_told_where_to_work() {
    let call = Call::new(&[]);
    let script = format!("echo \"$*\" >arguments\n{}", prints(&[step("stop")], 0));
    play_stand_in("opencode", &call, &script).unwrap();
    assert!(call.read("arguments").contains(&format!("--dir {}", call.root.display())));
}

#[test]
fn a_review_that_was_cut_off_gives_no_verdict() {
    let approval = "```json\n{\"verdict\": \"approve\"}\n```\nOn second thought";
    let text = |text: &str| json!({"type": "text", "part": {"text": text}});
    let claude = json!({
        "type": "result", "subtype": "success", "result": approval, "stop_reason": "max_tokens",
    });
    let review = || {
        let mut call = Call::new(&[]);
        call.role = Role::Reviewer;
        call
    };
    for (spec, events) in [
        ("opencode", vec![text(approval), step("length")]),
        ("opencode", vec![text(approval), step("unknown")]),
        ("claude", vec![claude]),
    ] {
        let error = play_stand_in(spec, &review(), &prints(&events, 0)).unwrap_err();
        assert!(error.message.ends_with("was cut off, so the review has no verdict"), "{error}");
    }
    let (call, unclosed) = (review(), format!("{approval}:\n```python\ndef"));
    play_stand_in("opencode", &call, &prints(&[text(&unclosed), step("stop")], 0)).unwrap();
    assert_eq!(call.recorded("output.json").trim(), unclosed);
}
