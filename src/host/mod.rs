//! provegreen inside a coding agent: the files that teach it the loop, and the hooks that it calls.

mod approvals;
mod front_matter;
pub mod guard_hook;
mod guard_settings;
pub mod hook;
pub mod install;
mod json_list;
mod kit;
mod settings;
mod stamp;
#[cfg(test)]
mod tests;

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::error::{Error, Result};
pub use guard_settings::GuardSettings;
pub use kit::Sources;
use kit::Subagents;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Cursor,
    Copilot,
}

impl Host {
    /// As the command line spells it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    }

    /// Of the skills. The others share one folder, and use their own general subagents.
    pub fn folder_in(self, parent: &Path) -> PathBuf {
        parent.join(if self == Self::Claude { ".claude" } else { ".agents" })
    }

    pub fn user_folder(self) -> Result<PathBuf> {
        match self {
            Self::Claude => variable_or_home(Some("CLAUDE_CONFIG_DIR"), ".claude"),
            _ => variable_or_home(None, ".agents"),
        }
    }

    /// How a person starts the `tdd` skill there. `None` where there are no skills.
    pub fn how_to_start_skill(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("type `/tdd STORY` in Claude Code"),
            Self::Codex => Some("type `$tdd STORY` in Codex"),
            Self::Gemini => Some("ask Gemini CLI to use the tdd skill on a story"),
            Self::Opencode => Some("ask opencode to use the tdd skill on a story"),
            Self::Cursor | Self::Copilot => None,
        }
    }

    /// What a person has to do before the guard's hooks run. `None` where there is no guard.
    pub fn how_to_start_guard(self) -> Option<&'static str> {
        match self {
            Self::Claude | Self::Cursor => Some("start a new conversation"),
            Self::Codex => Some(
                "start Codex, trust the folder, and trust the hooks with `/hooks`; it skips them until then",
            ),
            Self::Gemini | Self::Copilot => Some("start a new conversation, in a trusted folder"),
            Self::Opencode => None,
        }
    }

    fn subagents(self) -> Option<Subagents> {
        (self == Self::Claude).then_some(Subagents::INSTALLED)
    }
}

/// The folder that `variable` names, or else `in_home` in the home folder.
fn variable_or_home(variable: Option<&str>, in_home: &str) -> Result<PathBuf> {
    let folder = |name: &str| env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    variable
        .and_then(folder)
        .or_else(|| Some(folder("HOME")?.join(in_home)))
        .ok_or_else(|| Error::bad_input("HOME is not set", "set it, or install into the project"))
}
