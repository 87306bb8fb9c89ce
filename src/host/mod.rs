//! provegreen inside a coding agent: the files that teach it the loop, and the hooks that it calls.

mod approvals;
mod front_matter;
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

use crate::error::{Error, Result};
pub use kit::Sources;
use kit::Subagents;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

impl Host {
    /// The other three share one folder of skills, and use their own general subagents.
    pub fn folder_in(self, parent: &Path) -> PathBuf {
        parent.join(if self == Self::Claude { ".claude" } else { ".agents" })
    }

    pub fn user_folder(self) -> Result<PathBuf> {
        let variable = |name| env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
        let moved = variable("CLAUDE_CONFIG_DIR").filter(|_| self == Self::Claude);
        moved.or_else(|| Some(self.folder_in(&variable("HOME")?))).ok_or_else(|| {
            Error::bad_input("HOME is not set", "set it, or install into the project")
        })
    }

    /// How a person starts the `tdd` skill there.
    pub fn example(self) -> &'static str {
        match self {
            Self::Claude => "type `/tdd STORY` in Claude Code",
            Self::Codex => "type `$tdd STORY` in Codex",
            Self::Gemini => "ask Gemini CLI to use the tdd skill on a story",
            Self::Opencode => "ask opencode to use the tdd skill on a story",
        }
    }

    fn subagents(self) -> Option<Subagents> {
        (self == Self::Claude).then_some(Subagents::INSTALLED)
    }
}
