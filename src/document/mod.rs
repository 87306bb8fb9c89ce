//! The files that people write for provegreen to read.

use std::path::{Path, PathBuf};

use crate::domain::Task;
use crate::error::Result;

pub struct Story {
    /// Absolute.
    pub path: PathBuf,
    pub task: Task,
}

/// Finds and reads the story that `name` means: `tasks/NAME.md` under `root`, or a path from `cwd`.
pub fn read_story(name: &str, root: &Path, cwd: &Path) -> Result<Story> {
    todo!("{name} {root:?} {cwd:?}")
}

/// Text as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line ending.
pub fn decode(bytes: &[u8], shown_path: &str) -> Result<String> {
    todo!("{bytes:?} {shown_path}")
}
