//! The user's git settings, and the part of them that a copy gets.

use super::Repo;
use crate::error::Result;

/// These decide which files a tree becomes on disk, and what they hold.
const OF_FILES: &[&str] = &[
    "core.attributesfile",
    "core.autocrlf",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.symlinks",
    "filter.",
];
const IDENTITY: &[&str] = &["user.name", "user.email"];
/// These describe the user's repository itself, or lead to its remotes.
const NEVER_COPIED: &[&str] = &[
    "branch.",
    "core.bare",
    "core.repositoryformatversion",
    "core.worktree",
    "credential.",
    "extensions.",
    "http.",
    "include.",
    "includeif.",
    "remote.",
    "submodule.",
    "url.",
];

/// Every key and its value as git sees them in the checkout, with all includes followed.
pub(super) struct GitSettings(Vec<(String, String)>);

impl GitSettings {
    pub fn of(repo: &Repo) -> Result<Self> {
        let listing = repo.git.call_as_configured(&["config", "--list", "-z"]).text()?;
        let entry = |text: &str| {
            let (key, value) = text.split_once('\n').unwrap_or((text, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(Self(listing.split_terminator('\0').map(entry).collect()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(it, _)| it == key).map(|(_, value)| value.as_str())
    }

    pub fn is_on(&self, key: &str) -> bool {
        let is_off =
            |value: &str| ["", "0", "false", "no", "off"].contains(&&*value.to_lowercase());
        self.get(key).is_some_and(|value| !is_off(value))
    }

    /// Newer versions of git also take hooks from their settings.
    pub fn names_hook(&self, event: &str) -> bool {
        let is_event = |key: &str| key.starts_with("hook.") && key.ends_with(".event");
        self.0.iter().any(|(key, value)| is_event(key) && value == event)
    }

    pub fn of_files(&self) -> Vec<u8> {
        self.as_file(|key| is_among(key, OF_FILES))
    }

    pub fn for_agents(&self) -> Vec<u8> {
        self.as_file(|key| is_among(key, OF_FILES) || is_among(key, IDENTITY))
    }

    /// A hook may keep settings of its own there, as scanners for secrets do their patterns.
    pub fn for_hooks(&self) -> Vec<u8> {
        self.as_file(|key| !is_among(key, NEVER_COPIED))
    }

    fn as_file(&self, pick: impl Fn(&str) -> bool) -> Vec<u8> {
        let picked = self.0.iter().filter(|(key, _)| pick(key));
        picked.flat_map(|(key, value)| lines_for(key, value)).collect()
    }
}

fn is_among(key: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| key.starts_with(start))
}

/// One setting, as a file of git's spells it.
pub(super) fn lines_for(key: &str, value: &str) -> Vec<u8> {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let Some((section, name)) = key.rsplit_once('.') else { return Vec::new() };
    let section = match section.split_once('.') {
        Some((section, part)) => format!("{section} {}", quoted(part)),
        None => section.to_owned(),
    };
    format!("[{section}]\n\t{name} = {}\n", quoted(value)).into_bytes()
}
