//! The real Claude Code against a scripted server, and stand-ins for what it rarely does.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{agent_in, play_real, play_stand_in, stand_in};
use crate::agent::Played;
use crate::agent::fixture::model_server::{KEY, calls, fails, says};
use crate::agent::fixture::{Call, PROMPT, refusal, with_environment};
use crate::domain::Role;
use crate::error::ErrorKind;
use crate::testing::folder_with;

const REAL: &str = "claude:haiku";

/// A command that prints a good result with `changes` made to it.
fn result_with(changes: Value) -> String {
    let mut result = json!({"type": "result", "subtype": "success", "result": "Done."});
    result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("printf '%s\\n' '{result}'")
}

#[test]
fn claude_code_edits_runs_commands_and_reports() {
    let call = Call::new(&[]);
    let script = vec![
        calls("Write", json!({"file_path": call.root.join("a.py"), "content": "x = 1\n"})),
        calls("Bash", json!({"command": "cp a.py b.py"})),
        says("Done.\n```json\n{\"notes\": \"copied\"}\n```"),
    ];
    let (played, server) = play_real(REAL, &call, script);
    assert_eq!(played.unwrap(), Played::Done);
    assert_eq!(call.read("b.py"), "x = 1\n");
    assert_eq!(call.report(), Some(json!({"notes": "copied"})));
    assert_eq!((call.usage().input_tokens, call.usage().output_tokens), (300, 60));
    assert!(call.usage().cost_usd.unwrap() > 0.0);
    assert_eq!(std::fs::read_dir(&call.root).unwrap().count(), 2);
    let first = &server.requests()[0].body;
    assert!(first["model"].as_str().unwrap().contains("haiku"));
    assert!(first["messages"].to_string().contains(PROMPT.trim()));
    assert!(!first.to_string().contains("MEMORY.md"));
}

#[test]
fn claude_code_gives_up_on_a_wrong_key_quickly() {
    let started = Instant::now();
    let (played, server) = play_real(REAL, &Call::new(&[]), vec![fails(401, "who?")]);
    let error = played.unwrap_err();
    assert!(error.message.contains("401") && error.hint.contains("ANTHROPIC_API_KEY"), "{error:?}");
    assert!(server.requests().len() <= 5 && started.elapsed() < Duration::from_secs(90));
}

#[test]
fn claude_code_stops_at_the_cost_limit() {
    let mut call = Call::new(&[]);
    call.limits.cost_usd = Some(0.000_001);
    let (played, _) = play_real(REAL, &call, vec![calls("Bash", json!({"command": "true"}))]);
    assert_eq!(played.unwrap_err().kind, ErrorKind::OverBudget);
    assert!(call.usage().tokens() > 0);
}

#[test]
fn a_failure_dressed_as_success_is_a_fault() {
    for changes in [
        json!({"is_error": true}),
        json!({"api_error_status": 429}),
        json!({"terminal_reason": "aborted_streaming"}),
        json!({"num_turns": 0, "result": ""}),
        json!({"modelUsage": {}}),
        json!({"result": "API Error: Rate limit reached"}),
        json!({"subtype": "error_during_execution"}),
    ] {
        let error = play_stand_in("claude", &Call::new(&[]), &result_with(changes)).unwrap_err();
        assert!(error.message.starts_with("Claude Code failed: "), "{error}");
    }
    let no_login = result_with(json!({"is_error": true, "api_error": "no_credential"}));
    assert!(
        play_stand_in("claude", &Call::new(&[]), &no_login).unwrap_err().hint.starts_with("log in")
    );
}

#[test]
fn output_that_stops_short_is_a_fault_and_its_tokens_count() {
    let call = Call::new(&[]);
    let event = json!({"type": "assistant", "message": {"id": "1", "usage": {"input_tokens": 9}}});
    let script = format!("echo '{event}'; echo '{event}'; echo lost >&2");
    let error = play_stand_in("claude", &call, &script).unwrap_err();
    assert_eq!(error.message, "Claude Code exited with 0 and gave no result:\nlost");
    assert_eq!(call.usage().input_tokens, 9);
}

#[test]
fn running_out_of_turns_is_left_to_the_gates_except_in_a_review() {
    let mut call = Call::new(&[]);
    let result = result_with(json!({"subtype": "error_max_turns", "is_error": true}));
    assert_eq!(play_stand_in("claude", &call, &format!("{result}; exit 1")).unwrap(), Played::Done);
    assert!(call.notices().contains("ran out of turns"));
    call.role = Role::Reviewer;
    let error = play_stand_in("claude", &call, &format!("{result}; exit 1")).unwrap_err();
    assert_eq!(error.message, "Claude Code ran out of turns, so the review has no verdict");
}

#[test]
fn a_broken_report_is_handed_in_as_it_is() {
    let (call, report) = (Call::new(&[]), r#"{"verdict": "rollback", "notes": "say "no""}"#);
    let script = result_with(json!({"result": format!("```json\n{report}\n```")}));
    play_stand_in("claude", &call, &script).unwrap();
    assert_eq!(call.recorded("output.json").trim(), report);

    let (call, example) = (Call::new(&[]), "It now returns:\n```json\n{\"items\": [...]}\n```");
    play_stand_in("claude", &call, &result_with(json!({"result": example}))).unwrap();
    assert_eq!(call.report(), None);
}

#[test]
fn the_last_result_counts_with_all_its_models() {
    let call = Call::new(&[]);
    let model = json!({"inputTokens": 1, "cacheCreationInputTokens": 2, "costUSD": 0.25});
    let denials = json!([{"tool_name": "Write"}, {"tool_name": "Write"}]);
    let last = json!({"modelUsage": {"a": model, "b": model}, "permission_denials": denials});
    let script = [json!({"modelUsage": {"a": model}}), last].map(result_with).join("\n");
    play_stand_in("claude", &call, &script).unwrap();
    assert_eq!((call.usage().input_tokens, call.usage().cost_usd), (6, Some(0.5)));
    assert!(call.notices().ends_with("was denied the use of Write"));
}

#[test]
fn the_billed_key_is_pointed_out_once() {
    let (call, folder) = (Call::new(&[]), stand_in("claude", &result_with(json!({}))));
    let agent = agent_in(&folder, "claude");
    call.play(&*agent).and_then(|_| call.play(&*agent)).unwrap();
    assert_eq!(call.notices().matches("bills that key").count(), 1);
}

#[test]
fn the_program_gets_the_key_but_no_parent_and_the_record_gets_no_key() {
    with_environment(&[("CLAUDECODE", "1"), ("ANTHROPIC_API_KEY", KEY)], || {
        let call = Call::new(&[]);
        play_stand_in("claude", &call, &format!("env; {}", result_with(json!({})))).unwrap();
        let log = call.recorded("stdout.log");
        assert!(log.contains("ANTHROPIC_API_KEY=$ANTHROPIC_API_KEY"));
        assert!(!log.contains("CLAUDECODE="));
    });
}

#[test]
fn a_missing_program_is_refused_with_how_to_install_it() {
    let empty = folder_with(&[]);
    let error = refusal("claude", &[("PATH", empty.path().to_str().unwrap())]);
    assert!(error.hint.contains("npm install"));
}
