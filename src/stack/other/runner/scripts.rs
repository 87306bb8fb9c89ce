//! What a command runs of a `package.json` or a `composer.json`.

use serde_json::{Map, Value};

use crate::stack::javascript::runner as javascript;

/// Test tools that take their settings from a key of `package.json`.
const TOOL_KEYS: &[&str] = &["ava", "jest", "mocha"];

/// The part of the manifest called `name` that steers `command`.
pub fn part_of(name: &str, text: &str, command: &str) -> Option<String> {
    let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let words = command.split(|c: char| c.is_whitespace() || "();&'\"".contains(c));
    let mut part = if name == "composer.json" {
        of_composer(&manifest, words.collect())
    } else {
        let called = javascript::scripts_in(&manifest, command);
        javascript::steering_part(&manifest, words.map(str::to_owned).chain(called), TOOL_KEYS)
    };
    part.sort_keys();
    (!part.is_empty()).then(|| Value::from(part).to_string())
}

/// A script is one command or a list of them, and calls another as `@NAME` or through `composer`.
fn of_composer<'a>(manifest: &'a Value, mut unread: Vec<&'a str>) -> Map<String, Value> {
    let mut part = Map::new();
    while let Some(name) = unread.pop() {
        let Some(script) = manifest["scripts"].get(name) else { continue };
        if part.insert(name.to_owned(), script.clone()).is_none() {
            let steps = script.as_array().map_or(std::slice::from_ref(script), Vec::as_slice);
            let steps = steps.iter().filter_map(Value::as_str);
            let calls = steps.filter(|step| step.starts_with('@') || step.contains("composer "));
            unread.extend(calls.flat_map(|step| step.split([' ', '@'])));
        }
    }
    part
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_script_on_the_way_to_the_tool_is_a_setting_and_no_other_is() {
        let npm = r#"{"scripts": {"test": "npm run unit", "unit": "mocha A", "pretest": "B",
                      "start": "node X"}, "mocha": {"require": "C"}, "version": "Y"}"#;
        let composer = r#"{"scripts": {"test": ["@unit", "B"], "unit": "phpunit A C",
                           "start": "X"}, "version": "Y"}"#;
        for (name, text, command) in [
            ("package.json", npm, "npm test"),
            ("package.json", npm, "npm t"),
            ("composer.json", composer, "composer test"),
        ] {
            let part = |text: &str| part_of(name, text, command);
            let steers = |old| part(&text.replace(old, "new")) != part(text);
            let expected = [true, true, true, false, false];
            assert_eq!(["A", "B", "C", "X", "Y"].map(steers), expected, "{command}");
        }
    }
}
