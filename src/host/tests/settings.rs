use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use crate::host::settings::Hooks;

fn with_hooks(text: Option<&str>) -> Result<String, String> {
    Hooks::of_skills().added_to(text)
}

fn without_hooks(text: &str) -> Result<Option<String>, String> {
    Hooks::of_skills().removed_from(text)
}

/// Settings with some of the user's own hooks, laid out in one of the usual ways.
fn users_settings() -> impl Strategy<Value = String> {
    let own =
        json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo \"},]字\""}]}]);
    let settings = select(vec![
        json!({}),
        json!({"model": "sonnet", "permissions": {"allow": []}}),
        json!({"hooks": {"Stop": own}, "z": 1.50}),
        json!({"a": null, "hooks": {"PreToolUse": own, "SubagentStop": own}}),
    ]);
    let layout =
        (select(vec![None, Some("  "), Some("    "), Some("\t")]), any::<bool>(), "\n{0,2}");
    (settings, layout).prop_map(|(settings, (indent, is_crlf, end))| {
        let text = indent.map_or_else(|| settings.to_string(), |it| indented(&settings, it)) + &end;
        if is_crlf { text.replace('\n', "\r\n") } else { text }
    })
}

fn indented(value: &Value, indent: &str) -> String {
    let style = PrettyFormatter::with_indent(indent.as_bytes());
    let mut writer = Serializer::with_formatter(Vec::new(), style);
    value.serialize(&mut writer).unwrap();
    String::from_utf8(writer.into_inner()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn hooks_are_added_once_and_go_without_a_trace(before in users_settings()) {
        let merged = with_hooks(Some(&before)).unwrap();
        let mut expected: Value = serde_json::from_str(&before).unwrap();
        for (event, entry) in Hooks::of_skills().entries {
            let own = expected["hooks"][event].as_array().cloned().unwrap_or_default();
            expected["hooks"][event] = own.into_iter().chain([entry]).collect();
        }
        prop_assert_eq!(serde_json::from_str::<Value>(&merged).unwrap(), expected);
        prop_assert_eq!(&with_hooks(Some(&merged)).unwrap(), &merged);
        prop_assert_eq!(without_hooks(&merged).unwrap(), Some(before));
    }
}

#[test]
fn the_users_indentation_is_followed() {
    let merged = with_hooks(Some("{\n\t\"model\": \"sonnet\"\n}")).unwrap();
    assert_eq!(merged, indented(&serde_json::from_str(&merged).unwrap(), "\t"));
}

#[test]
fn what_the_user_adds_or_adapts_later_stays() {
    let mut settings: Value = serde_json::from_str(&with_hooks(None).unwrap()).unwrap();
    assert_eq!(without_hooks(&format!("{settings:#}\n")), Ok(None));

    settings["hooks"]["SubagentStop"][0]["hooks"][0]["command"] = json!("~/bin/provegreen hook");
    settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(json!("mine"));
    let text = settings.to_string();
    assert_eq!(with_hooks(Some(&text)).unwrap(), text);
    let left: Value = serde_json::from_str(&without_hooks(&text).unwrap().unwrap()).unwrap();
    let adapted = &settings["hooks"]["SubagentStop"];
    assert_eq!(left["hooks"], json!({"PreToolUse": ["mine"], "SubagentStop": adapted}));
}

#[test]
fn settings_of_another_shape_are_refused() {
    for text in ["{", "[]", "3", r#"{"hooks": []}"#, r#"{"hooks": {"PreToolUse": {}}}"#] {
        assert!(with_hooks(Some(text)).is_err(), "{text}");
        assert_eq!(without_hooks(text), Ok(Some(text.to_owned())));
    }
}

#[test]
fn comments_stay() {
    for before in [
        "{\n  // Mine.\n  \"model\": \"x\" // Too.\n}\n",
        "{\n  // Nothing yet.\n}\n",
        "{\"hooks\": {\"PreToolUse\": [ /* Soon. */ ]}}",
    ] {
        let merged = with_hooks(Some(before)).unwrap();
        assert_eq!(merged.matches("provegreen hook").count(), 4, "{merged}");
        assert_eq!(without_hooks(&merged).unwrap().unwrap(), before);
    }
}
