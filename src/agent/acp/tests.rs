//! The real Gemini CLI and opencode at work, and a shell script for what goes wrong.

use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use crate::agent::fixture::model_server::{KEY, ModelServer, calls, says, sealed_cli};
use crate::agent::fixture::{Call, agent, refusal, with_environment};
use crate::domain::{Role, Usage};
use crate::error::{ErrorKind, Result};
use crate::testing::{folder_with, tool};

const REPORT: &str = "Done.\n```json\n{\"notes\": \"copied\"}\n```";

/// What the real `program` reports of a turn in which it runs one command.
fn runs_a_command(program: &str, arguments: &str, shell_tool: &str) -> Usage {
    let prompt = "Keep @Test and ann@test.example as they are.";
    let call = Call::new(&[("Test.java", "x\n")]).in_repository();
    fs::write(&call.files.prompt, prompt).unwrap();
    let copy = calls(shell_tool, json!({"command": "cp Test.java copy"}));
    let (server, folder) = (ModelServer::start([copy, says(REPORT)]), folder_with(&[]));
    sealed_cli::install(&tool(&format!("agents/{program}")), &server, folder.path());
    let path = [("PATH", folder.path().to_str().unwrap())];
    call.play(&*agent(&format!("acp:{program} {arguments}"), &path)).unwrap();
    assert_eq!(
        (call.read("copy"), call.report()),
        ("x\n".into(), Some(json!({"notes": "copied"})))
    );
    assert!(server.requests()[0].body.to_string().contains(prompt));
    call.usage()
}

#[test]
fn gemini_cli_is_allowed_its_command_and_its_tokens_are_counted() {
    let usage = runs_a_command("gemini", "--acp --model gemini-2.5-pro", "run_shell_command");
    assert_eq!(usage, Usage { input_tokens: 200, output_tokens: 40, cost_usd: None });
}

#[test]
fn opencode_reports_its_cost() {
    let usage = runs_a_command("opencode", "acp", "bash");
    assert!(usage.input_tokens >= 100 && usage.cost_usd.unwrap() > 0.0, "{usage:?}");
}

fn prints(message: Value) -> String {
    format!("printf '%s\\n' '{message}'\n")
}

fn update(update: Value) -> String {
    prints(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}))
}

fn chunk(id: &str, text: &str) -> String {
    update(
        json!({"sessionUpdate": "agent_message_chunk", "messageId": id, "content": {"text": text}}),
    )
}

fn stops(reason: &str) -> String {
    prints(json!({"id": 3, "result": {"stopReason": reason}}))
}

/// Plays a program that opens a session, and runs `script` once it has the prompt.
fn play(call: &Call, script: &str) -> Result<()> {
    let hello = prints(json!({"id": 1, "result": {"protocolVersion": 1}}));
    let session = prints(json!({"id": 2, "result": {"sessionId": "s"}}));
    play_program(call, &format!("echo Welcome; read _; {hello}read _; {session}read _; {script}"))
}

fn play_program(call: &Call, script: &str) -> Result<()> {
    let spec = format!("acp:sh -c {}", shlex::try_quote(script).unwrap());
    call.play(&*agent(&spec, &[("PATH", &env::var("PATH").unwrap())])).map(drop)
}

#[test]
fn the_report_is_pieced_together_from_the_last_message() {
    let (start, end) = REPORT.split_at(20);
    let script = [chunk("a", "```\nopen"), chunk("b", start), chunk("b", end), stops("end_turn")];
    let call = Call::new(&[]);
    play(&call, &(script.concat() + "sleep 60")).unwrap();
    assert_eq!(call.report(), Some(json!({"notes": "copied"})));
}

#[test]
fn a_tool_is_allowed_once_and_other_requests_are_declined() {
    let options = json!([
        {"kind": "allow_always", "optionId": "always"}, {"kind": "allow_once", "optionId": "once"},
    ]);
    let asks = |id: Value, method: &str| {
        prints(json!({"id": id, "method": method, "params": {"options": options}}))
            + "read -r answer; echo \"$answer\" >>answers\n"
    };
    let requests =
        asks(json!(3), "session/request_permission") + &asks(json!("x"), "terminal/create");
    let call = Call::new(&[]);
    play(&call, &(requests + &chunk("a", "Done.") + &stops("end_turn"))).unwrap();
    let answers = call.read("answers");
    let answers: Vec<Value> = answers.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(answers[0]["result"]["outcome"], json!({"outcome": "selected", "optionId": "once"}));
    assert_eq!((&answers[1]["id"], &answers[1]["error"]["code"]), (&json!("x"), &json!(-32601)));
}

#[test]
fn a_turn_that_does_not_end_well_is_a_fault_with_a_remedy() {
    let error = |code| prints(json!({"id": 3, "error": {"code": code, "message": "no"}}));
    for (script, message, remedy) in [
        (error(-32000), "`sh` failed: no", "log in to `sh`"),
        (error(429), "`sh` failed: no", "wait for"),
        (stops("refusal"), "refused the task", "reword"),
        (stops("end_turn"), "with no answer", "see its output"),
        (chunk("a", REPORT) + &stops("cancelled"), "as \"cancelled\"", "see its output"),
        (chunk("a", REPORT), "exited with 0 and gave no result", "see its output"),
        ("sleep 60 & echo crashed >&2; exit 7".into(), "exited with 7:\ncrashed", "see its output"),
    ] {
        let call = Call::new(&[]);
        let error = play(&call, &script).unwrap_err();
        assert!(error.message.contains(message) && error.hint.contains(remedy), "{error:?}");
        assert_eq!((error.kind, call.report()), (ErrorKind::Broken, None));
    }
    let newer = prints(json!({"id": 1, "result": {"protocolVersion": 2}}));
    assert!(play_program(&Call::new(&[]), &newer).unwrap_err().message.contains("version 2"));
}

#[test]
fn unfinished_work_is_judged_and_such_a_review_has_no_verdict() {
    let approval = chunk("a", "{\"verdict\": \"approve\"}");
    let silence = update(json!({"sessionUpdate": "tool_call"})) + &stops("end_turn");
    for script in [stops("max_tokens"), silence].map(|end| format!("{approval}{end}")) {
        let mut call = Call::new(&[]);
        play(&call, &script).unwrap();
        assert!(call.notices().ends_with("its work so far is judged"));
        call.role = Role::Reviewer;
        assert!(play(&call, &script).unwrap_err().message.ends_with("the review has no verdict"));
    }
}

#[test]
fn a_program_that_does_not_read_its_prompt_is_ended_at_the_time_limit() {
    let mut call = Call::new(&[]);
    call.limits.time = Duration::from_millis(300);
    fs::write(&call.files.prompt, "word ".repeat(100_000)).unwrap();
    let opened = [json!({"protocolVersion": 1}), json!({"sessionId": "s"})];
    let opened = (1..).zip(opened).map(|(id, result)| prints(json!({"id": id, "result": result})));
    let error = play_program(&call, &(opened.collect::<String>() + "sleep 60")).unwrap_err();
    assert_eq!(error.message, "`sh` did not finish within 300ms");
}

#[test]
fn the_cost_limit_stops_further_work_and_one_that_sees_nothing_is_pointed_out() {
    let costs =
        update(json!({"sessionUpdate": "usage_update", "cost": {"amount": 2, "currency": "USD"}}));
    let (done, end) = (chunk("a", "Done."), stops("end_turn"));
    let mut call = Call::new(&[]);
    call.limits.cost_usd = Some(1.0);
    let goes_on = format!("{done}{costs}{}sleep 60", update(json!({"sessionUpdate": "tool_call"})));
    assert_eq!(play(&call, &goes_on).unwrap_err().kind, ErrorKind::OverBudget);
    play(&call, &format!("{done}{costs}{end}")).unwrap();
    assert_eq!((call.usage().cost_usd, call.notices()), (Some(4.0), String::new()));
    play(&call, &(done + &end)).unwrap();
    assert!(call.notices().ends_with("the cost limit misses it"));
}

#[test]
fn the_program_gets_the_keys_and_the_record_does_not() {
    with_environment(&[("OPENAI_API_KEY", KEY)], || {
        let call = Call::new(&[]);
        let error = play(&call, "echo $OPENAI_API_KEY; echo $OPENAI_API_KEY >&2").unwrap_err();
        assert!(error.message.ends_with("$OPENAI_API_KEY"), "{error}");
        assert!(call.recorded("stdout.log").ends_with("$OPENAI_API_KEY\n"));
    });
}

#[test]
fn a_command_that_cannot_start_is_refused_before_any_call() {
    assert_eq!(refusal("acp:goose acp", &[]).message, "`goose` is not on PATH");
    assert_eq!(refusal("acp:goose 'acp", &[]).hint, "close its quotes");
}
