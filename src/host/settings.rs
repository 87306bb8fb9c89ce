//! provegreen's hooks in Claude Code's `settings.json`, among whatever else the user keeps there.

use serde_json::{Value, json};

use super::{hook, json_list};

pub const FILE: &str = "settings.json";
const HOOKS: &str = "hooks";
const COMMAND: &str = "provegreen hook";
/// What a new file starts as. If that is all that is left, it was never the user's.
const SEED: &str =
    "{\n  \"$schema\": \"https://json.schemastore.org/claude-code-settings.json\"\n}\n";

/// Each event, and what is added to its list.
pub fn entries() -> [(&'static str, Value); 3] {
    // A colleague without provegreen must see no error, and exit code 2 would block the tool.
    let command = format!("{COMMAND} 2>/dev/null || true");
    let hooks = json!([{"type": "command", "command": command, "timeout": 5}]);
    [
        (hook::BEFORE_TOOL, json!({"matcher": hook::TOOLS, HOOKS: hooks})),
        (hook::SUBAGENT_STARTS, json!({HOOKS: hooks})),
        (hook::SUBAGENT_STOPS, json!({HOOKS: hooks})),
    ]
}

/// An entry that the user has adapted stands in for provegreen's own. `Err` says what is wrong.
pub fn with_hooks(text: Option<&str>) -> Result<String, String> {
    let mut text = text.filter(|text| !text.trim().is_empty()).unwrap_or(SEED).to_owned();
    for (event, entry) in entries() {
        if !read(&text)?[HOOKS][event].to_string().contains(COMMAND) {
            text = json_list::append(&text, &[HOOKS, event], &entry)
                .ok_or_else(|| format!("`{HOOKS}.{event}` is not a list in an object"))?;
        }
    }
    Ok(text)
}

/// `None` if the file can go.
pub fn without_hooks(text: &str) -> Result<Option<String>, String> {
    if !text.contains(COMMAND) {
        return Ok(Some(text.to_owned()));
    }
    let mut text = text.to_owned();
    for (event, entry) in entries() {
        let settings = read(&text)?;
        let place =
            settings[HOOKS][event].as_array().and_then(|it| it.iter().position(|it| *it == entry));
        let without = place.and_then(|place| json_list::remove(&text, &[HOOKS, event], place));
        text = without.unwrap_or(text);
    }
    Ok(Some(text).filter(|text| text != SEED))
}

fn read(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|cause| format!("it is not JSON: {cause}"))
}
