//! provegreen's hooks in an agent's settings, among whatever else the user keeps there.

use serde_json::{Value, json};

use super::{hook, json_list};

/// Claude Code's.
pub const FILE: &str = "settings.json";
pub const SEED: &str =
    "{\n  \"$schema\": \"https://json.schemastore.org/claude-code-settings.json\"\n}\n";
pub const HOOKS: &str = "hooks";

pub struct Hooks {
    /// Words that every entry holds, also once the user has adapted it.
    pub command: &'static str,
    /// What a new file starts as. If that is all that is left, it was never the user's.
    pub seed: &'static str,
    /// Each event, and what is added to its list.
    pub entries: Vec<(&'static str, Value)>,
}

impl Hooks {
    /// Those that serve Claude Code's skills.
    pub fn of_skills() -> Self {
        // A colleague without provegreen must see no error, and exit code 2 would block the tool.
        let command = format!("{} 2>/dev/null || true", hook::COMMAND);
        let hooks = json!([{"type": "command", "command": command, "timeout": 5}]);
        let entries = vec![
            (hook::BEFORE_TOOL, json!({"matcher": hook::TOOLS, HOOKS: hooks})),
            (hook::ASKS_PERMISSION, json!({HOOKS: hooks})),
            (hook::SUBAGENT_STARTS, json!({HOOKS: hooks})),
            (hook::SUBAGENT_STOPS, json!({HOOKS: hooks})),
        ];
        Self { command: hook::COMMAND, seed: SEED, entries }
    }

    /// An entry that the user has adapted stands in for provegreen's own. `Err` says what is wrong.
    pub fn added_to(&self, text: Option<&str>) -> Result<String, String> {
        let mut text = text.filter(|text| !text.trim().is_empty()).unwrap_or(self.seed).to_owned();
        for (event, entry) in &self.entries {
            let items = json_list::items(&text, &[HOOKS, event])?;
            if !items.iter().any(|item| item.contains(self.command)) {
                text = json_list::append(&text, &[HOOKS, event], entry)
                    .ok_or_else(|| format!("`{HOOKS}.{event}` is not a list in an object"))?;
            }
        }
        Ok(text)
    }

    /// `None` if the file can go.
    pub fn removed_from(&self, text: &str) -> Result<Option<String>, String> {
        if !text.contains(self.command) {
            return Ok(Some(text.to_owned()));
        }
        let mut text = text.to_owned();
        for (event, entry) in &self.entries {
            let is_ours =
                |item: &&str| serde_json::from_str::<Value>(item).is_ok_and(|it| it == *entry);
            let place = json_list::items(&text, &[HOOKS, event])?.iter().position(is_ours);
            let without = place.and_then(|place| json_list::remove(&text, &[HOOKS, event], place));
            text = without.unwrap_or(text);
        }
        Ok(Some(text).filter(|text| text != self.seed))
    }
}
