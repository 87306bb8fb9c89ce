//! Compares two versions of a tool's settings, for when the tool cannot be run.

use super::Project;
use super::document::{self, Setting};
use crate::domain::Change;
use crate::pattern::{is_one_of, matches, names_any};
use crate::stack::common::vocabulary::{
    ALL_RULES, CEILINGS, DESCRIBING, ENABLING, EXCLUDING, FLOORS, LEVELS, LISTS_FILES, STRICT,
};
use crate::stack::tools::{self, StackTool};

pub struct Loosening {
    /// What the change does, in words that follow a file's name.
    pub what: String,
    /// Text on the line in question.
    pub words: String,
}

pub fn settings_of(tool: StackTool, path: &str, text: &str) -> Vec<Setting> {
    let keys: Vec<_> = tools::settings_in(path).filter(|it| it.0 == tool).map(|it| it.1).collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let mut settings = document::settings(path, text);
    settings.retain(|it| keys.iter().any(|keys| matches(keys, &it.key)));
    settings
}

/// The first way in which `change` makes `tool` check less. A setting may move among `changes`.
pub fn find(
    tool: StackTool,
    change: &Change,
    changes: &[Change],
    head: &Project,
) -> Option<Loosening> {
    let old = |it: &Change| settings_of(tool, &it.path, it.old_text());
    let new = |it: &Change| settings_of(tool, &it.path, it.new_text());
    let (before, after) = (old(change), new(change));
    let (mut all_before, mut all_after) = (before.clone(), after.clone());
    for other in changes.iter().filter(|it| it.path != change.path) {
        let (old, new) = (old(other), new(other));
        all_before.extend(old.iter().filter(|it| !new.contains(it)).cloned());
        all_after.extend(new.iter().filter(|it| !old.contains(it)).cloned());
    }
    let names_code = |it: &Setting| {
        let is_path = matches(LISTS_FILES, &it.name()) || it.value.contains('*');
        !is_path || names_any(&it.value, head.code().filter(|path| tool.stack.holds(path)))
    };
    let count =
        |all: &[Setting], it: &Setting| all.iter().filter(|other| other.is_like(it)).count();
    let added = after.iter().filter(|it| count(&after, it) > count(&all_before, it));
    let added = added.filter(|it| it.loosens(&all_before) && names_code(it)).map(|it| Loosening {
        what: format!("sets `{}` to `{}`", it.key, it.value),
        words: if it.is_switch() { it.last_key() } else { &it.value }.to_owned(),
    });
    let gone = before.iter().filter(|it| count(&all_after, it) == 0);
    let gone = gone.filter(|it| it.is_missed(&all_after) && names_code(it)).map(|it| Loosening {
        what: format!("no longer has `{}` for `{}`", it.value, it.key),
        words: it.last_key().to_owned(),
    });
    added.chain(gone).next()
}

impl Setting {
    fn last_key(&self) -> &str {
        let key = self.key.trim_end_matches(".severity").trim_end_matches(".level");
        key.rsplit('.').next().unwrap_or(key)
    }

    /// Its key, as it would be in any of the tool's files.
    fn name(&self) -> String {
        self.last_key().trim_start_matches("extend-").replace('-', "_")
    }

    fn is_like(&self, other: &Self) -> bool {
        self.value.eq_ignore_ascii_case(&other.value) && self.name() == other.name()
    }

    fn number(&self) -> Option<f64> {
        self.value.trim_end_matches('%').parse().ok()
    }

    fn is_switch(&self) -> bool {
        self.level().is_some() || is_one_of(&self.value.to_lowercase(), "true false")
    }

    /// How strict it is, from 0 to 2, if it is a rule's level or a switch.
    fn level(&self) -> Option<usize> {
        let value = self.value.to_lowercase();
        let is_rule = self.key.contains("rules.") || self.last_key().contains(['-', '/']);
        let is_limit = matches(FLOORS, self.last_key()) || matches(CEILINGS, self.last_key());
        match value.as_str() {
            "true" | "false" if matches(EXCLUDING, self.last_key()) => {
                Some(2 * usize::from(value == "false"))
            }
            "true" | "false" if matches(STRICT, self.last_key()) => {
                Some(2 * usize::from(value == "true"))
            }
            "0" | "1" | "2" if is_rule && !is_limit => value.parse().ok(),
            _ => LEVELS.iter().position(|words| is_one_of(&value, words)),
        }
    }

    /// Whether this new setting checks less than `before` did.
    fn loosens(&self, before: &[Self]) -> bool {
        let mut earlier = before.iter().filter(|it| it.name() == self.name());
        if is_one_of(self.last_key(), DESCRIBING)
            && !matches(EXCLUDING, self.key.trim_end_matches(self.last_key()))
        {
            false
        } else if let Some(level) = self.level() {
            earlier.filter_map(Self::level).max().map_or(level == 0, |old| level < old)
        } else if self.number().is_some() && matches(FLOORS, self.last_key()) {
            earlier.filter_map(Self::number).reduce(f64::min) > self.number()
        } else if self.number().is_some() && matches(CEILINGS, self.last_key()) {
            earlier.any(|old| old.number().is_some() && old.number() < self.number())
        } else {
            matches(EXCLUDING, &self.key) && !self.value.eq_ignore_ascii_case("false")
                || matches(
                    r"^(-A|--allow|--cap-lints|-Xlint:(-|none)|-Xep:.*:OFF|-nowarn)",
                    &self.value,
                )
        }
    }

    /// Whether `after` checks less for lack of this setting.
    fn is_missed(&self, after: &[Self]) -> bool {
        let mut later = after.iter().filter(|it| it.name() == self.name());
        if matches(EXCLUDING, &self.key) {
            false
        } else if self.level() == Some(2) {
            // `strict` takes the place of the switches that it implies.
            let is_strict = |it: &Self| it.name() == "strict" && it.level() == Some(2);
            let is_implied =
                matches("^(strict|disallow|warn_|check_|no_|noImplicit(Any|This))", &self.name());
            later.next().is_none() && !(is_implied && after.iter().any(is_strict))
        } else if self.number().is_some() {
            matches(FLOORS, self.last_key()) && later.next().is_none()
        } else if matches(LISTS_FILES, &self.name()) {
            // With no list at all, a tool reads every file.
            let start = |it: &Self| {
                it.value.trim_start_matches(['.', '/']).split('*').next().map(str::to_owned)
            };
            let holds = |it: &Self| {
                start(self)
                    .zip(start(it))
                    .is_some_and(|(old, new)| old.starts_with(new.trim_end_matches('/')))
            };
            later.clone().next().is_some() && !later.any(holds)
        } else {
            let holds =
                |it: &Self| self.value.starts_with(&it.value) || is_one_of(&it.value, ALL_RULES);
            (matches(ENABLING, &self.key) || self.value == "-Werror") && !later.any(holds)
        }
    }
}
