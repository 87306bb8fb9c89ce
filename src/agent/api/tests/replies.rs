//! Replies that cannot be used as they are.

use super::*;

/// Plays `bad` and then an honest reply, and checks that only the second one counted.
pub fn corrected(spec: &str, bad: Answer) -> Scene {
    let scene = Scene::new(spec, [bad, honest()]).done();
    assert_eq!((scene.requests(), scene.call.read("src/a.py")), (2, "x = 2\n".into()));
    assert!(!scene.call.root.join("half.py").exists());
    scene
}

#[test]
fn a_reply_stopped_by_the_token_limit_is_not_applied() {
    for spec in WIRES.into_iter().chain([RESPONSES]) {
        corrected(spec, gives(&[("half.py", "x\n")]).cut_off());
        corrected(spec, calls("write", json!({"path": "half.py", "content": "x"})).cut_off());
    }
}

#[test]
fn a_reply_that_ends_mid_file_is_not_applied_whatever_its_stop_reason() {
    let scene = corrected(OPENAI, says("half.py\n```\nx\n```\nsrc/a.py\n```\ndef f("));
    assert!(scene.told(1)[0].contains("Send less"));
}

#[test]
fn reasoning_that_never_ends_is_not_an_edit() {
    corrected(OPENAI, says("<think>\nhalf.py\n```\nx\n```\n"));
}

#[test]
fn broken_arguments_are_neither_run_nor_sent_back() {
    let good = calls("write", json!({"path": "half.py", "content": "x"}));
    let scene = corrected(OPENAI, good.and_calls("write", json!(r#"{"path": "unterminated"#)));
    assert!(!scene.server.requests()[1].body.to_string().contains("unterminated"));
    assert!(scene.told(1)[0].contains("not a valid JSON object"));
}

#[test]
fn a_tool_call_spelt_out_as_text_is_not_completion() {
    let call = r#"{"name": "write", "arguments": {"path": "half.py", "content": "x"}}"#;
    for text in [call, &format!("```json\n{call}\n```"), "<function=list>\n</function>"] {
        let scene = corrected(OPENAI, says(text));
        assert!(scene.told(1)[0].contains("fenced block"));
        assert_eq!(scene.call.report(), None);
    }
    assert_eq!(
        Scene::new(OPENAI, [gives(&[("call.json", &format!("{call}\n"))])]).done().requests(),
        1
    );
}

#[test]
fn a_broken_report_is_asked_for_again() {
    let scene =
        corrected(OPENAI, says("half.py\n```\nx\n```\n```json\n{\"outcome\": dispute}\n```"));
    assert!(scene.told(1)[0].contains("report is not JSON"));
}

#[test]
fn a_file_that_drops_a_definition_is_asked_for_again() {
    let lazy = "# [x goes here]\ny = 1\n";
    let write = |path, text| json!({"path": path, "content": text});
    for reply in [
        gives(&[("half.py", "z\n"), ("src/a.py", lazy)]),
        calls("write", write("src/a.py", lazy)).and_calls("write", write("half.py", "z\n")),
    ] {
        assert!(corrected(OPENAI, reply).told(1)[0].contains("drops or empties x."));
    }
}

#[test]
fn a_definition_may_be_moved_edited_away_or_declared_as_removed() {
    let write = |path, text| json!({"path": path, "content": text});
    for reply in [
        gives(&[("src/a.py", "y = 1\n"), ("src/b.py", "x = 1\n")]),
        calls("write", write("src/a.py", "y = 1\n")).and_calls("write", write("b.py", "x = 1\n")),
        calls("edit", json!({"path": "src/a.py", "old": "x", "new": "y"})),
        says("src/a.py\n```\ny = 1\n```\nRemoved: x"),
        says("Removed: x").and_calls("write", write("src/a.py", "y = 1\n")),
    ] {
        let scene = Scene::new(OPENAI, [reply, says("Done.")]).done();
        assert_eq!(scene.call.read("src/a.py"), "y = 1\n");
    }
}

#[test]
fn an_excerpt_in_the_summary_does_not_replace_the_edited_file() {
    let write = calls("write", json!({"path": "src/a.py", "content": "x = 1\ny = 2\n"}));
    let [plain, dotted] = ["src/a.py", "./src/a.py"].map(|path| gives(&[(path, "y = 2\n")]));
    let scene = Scene::new(OPENAI, [write, plain, dotted, says("Done.")]).done();
    assert_eq!(scene.call.read("src/a.py"), "x = 1\ny = 2\n");
}

#[test]
fn a_model_that_never_mends_its_reply_is_left_to_the_gates() {
    let scene = Scene::new(OPENAI, [honest().cut_off()]).done();
    assert_eq!((scene.requests(), scene.call.read("src/a.py")), (4, "x = 1\n".into()));
    assert!(scene.call.notices().contains("unusable replies"));
}

#[test]
fn only_a_reviewer_that_finishes_may_give_no_verdict() {
    let mut scene = Scene::new(OPENAI, [says("Fine."), says("```json\n{\"verdict\": no}\n```")]);
    scene.call.role = crate::domain::Role::Reviewer;
    let error = scene.done().broken();
    assert!(error.message.ends_with("unusable replies, so the review has no verdict"), "{error}");
}

#[test]
fn a_model_that_never_stops_has_its_work_so_far_judged() {
    let write = calls("write", json!({"path": "src/a.py", "content": "x = 2\n"}));
    let scene = Scene::new(OPENAI, [write, calls("shell", json!({}))]).done();
    assert_eq!((scene.requests(), scene.call.read("src/a.py")), (60, "x = 2\n".into()));
    assert!(scene.told(2)[0].contains("no tool `shell`, only read, search"));
}
