use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::guard::Moment;
use crate::host::install::Plan;
use crate::host::{GuardSettings, Host, guard_hook};
use crate::testing::folder_with;

const GUARDED: [Host; 5] = [Host::Claude, Host::Codex, Host::Gemini, Host::Cursor, Host::Copilot];

fn moment(input: &Value) -> Option<Moment> {
    guard_hook::event(input, String::new(), false).map(|event| event.moment)
}

#[test]
fn each_agents_stop_is_read() {
    let log = json!({"type": "assistant.message", "data": {"content": "Done."}});
    let folder = folder_with(&[("events.jsonl", &format!("{log}\n{{\"type\": \"other\"}}\n"))]);
    let transcript = folder.path().join("events.jsonl");
    for stop in [
        json!({"hook_event_name": "Stop", "session_id": "1", "cwd": "/a", "last_assistant_message": "Done."}),
        json!({"hook_event_name": "AfterAgent", "session_id": "1", "cwd": "/a", "prompt": "Go.", "prompt_response": "Done."}),
        json!({"sessionId": "1", "cwd": "/a", "stopReason": "end_turn", "transcriptPath": transcript}),
        json!({"hook_event_name": "stop", "conversation_id": "1", "workspace_roots": ["/a"], "transcript_path": transcript}),
    ] {
        let event = guard_hook::event(&stop, String::new(), false).unwrap();
        assert_eq!((&*event.conversation, event.folder.to_str()), ("1", Some("/a")), "{stop}");
        let done = Moment::Stop { reply: Some("Done.".into()), has_running_task: false };
        assert_eq!(event.moment, done, "{stop}");
    }
}

#[test]
fn a_stop_counts_only_at_the_end_of_the_work() {
    let waiting = |kind| json!({"hook_event_name": "Stop", "background_tasks": [{"type": kind, "status": "running"}]});
    assert_eq!(moment(&waiting("subagent")), None);
    assert_eq!(
        moment(&waiting("shell")),
        Some(Moment::Stop { reply: None, has_running_task: true })
    );
    assert_eq!(moment(&json!({"prompt": "<task-notification>\n<status>"})), Some(Moment::Notice));
    assert_eq!(moment(&json!({"hook_event_name": "stop", "status": "aborted"})), None);
    assert_eq!(moment(&json!({"stopReason": "end_turn", "parentAgentId": "1"})), None);
}

#[test]
fn cursor_is_answered_in_its_own_form_also_through_claude_codes_hook() {
    let folder = folder_with(&[]);
    let stop =
        json!({"hook_event_name": "stop", "workspace_roots": [folder.path()], "loop_count": 0});
    let input = format!("\u{feff}{stop}");
    let answer = guard_hook::answer(Host::Claude, false, input.as_bytes()).unwrap();
    assert!(answer["followup_message"].as_str().unwrap().contains("not judged"), "{answer}");
    // One for all projects has nothing to say outside a checkout.
    assert_eq!(guard_hook::answer(Host::Cursor, true, input.as_bytes()), None);
}

/// What the installed hook for a stop prints on a machine without provegreen.
fn without_the_program(host: Host, input: &str) -> String {
    let folder = folder_with(&[]);
    crate::disk::link(&which::which("grep").unwrap(), &folder.path().join("grep")).unwrap();
    let settings = GuardSettings::of(host, Some(folder.path())).unwrap().unwrap();
    let (_, entry) = settings.hooks.entries.last().unwrap();
    let places = [&entry["command"], &entry["bash"], &entry["hooks"][0]["command"]];
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", places.iter().find_map(|it| it.as_str()).unwrap()])
        .env("PATH", folder.path());
    let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _ = shell.stdin.take().unwrap().write_all(input.as_bytes());
    let output = shell.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_hook_that_cannot_start_says_so_and_holds_nobody() {
    for host in GUARDED {
        let answer: Value =
            serde_json::from_str(&without_the_program(host, r#"{"loop_count":0}"#)).unwrap();
        assert!(answer.to_string().contains("not on PATH") && answer.get("decision").is_none());
    }
    assert_eq!(without_the_program(Host::Cursor, r#"{"loop_count": 1}"#), "");
}

#[test]
fn the_guard_is_installed_once_and_goes_without_a_trace() {
    let own = "{\n\t\"theme\": \"dark\" // Mine.\n}\n";
    let project = folder_with(&[(".gemini/settings.json", own)]);
    for host in GUARDED {
        let settings = GuardSettings::of(host, Some(project.path())).unwrap().unwrap();
        let changes = [true, true, false].map(|is_wanted| {
            let plan = Plan::in_folder(&settings.folder).with_guard(&settings, is_wanted).unwrap();
            plan.carry_out().unwrap();
            plan.files.iter().filter(|step| step.changes()).count()
        });
        assert_eq!(changes, [1, 0, 1], "{host:?}");
    }
    assert_eq!(fs::read_dir(project.path()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(project.path().join(".gemini/settings.json")).unwrap(), own);
}

#[test]
fn settings_that_are_a_link_stay_one_and_lose_the_hooks() {
    let project = folder_with(&[("dotfiles/gemini.json", "{}\n"), (".gemini/other", "")]);
    let link = project.path().join(".gemini/settings.json");
    crate::disk::link(&project.path().join("dotfiles/gemini.json"), &link).unwrap();
    let settings = GuardSettings::of(Host::Gemini, Some(project.path())).unwrap().unwrap();
    for is_wanted in [true, false] {
        let plan = Plan::in_folder(&settings.folder).with_guard(&settings, is_wanted).unwrap();
        plan.carry_out().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&link).unwrap().contains("guard-hook"), is_wanted);
    }
}
