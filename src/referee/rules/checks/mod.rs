//! Whether a change meets the project's checks, or silences them.
//!
//! [`silencers`] finds what could hide a complaint, and says how to undo it for an experiment.
//! What cannot be run is compared: settings by [`loosening`], CI and scripts by [`pipeline`].

mod ci;
mod context;
mod document;
mod loosening;
pub mod pipeline;
mod restore;
mod shell;
pub mod silencers;
mod steps;
mod suppressions;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::domain::Change;
use crate::paths::{extension, folder, stem};
use crate::pattern::is_named;
use crate::stack::common::vocabulary;
use crate::stack::{source, tools};

/// What these rules know of a tree.
#[derive(Default)]
pub struct Project {
    pub paths: Vec<String>,
    /// The text of the files that [`is_read`] picks.
    pub texts: BTreeMap<String, String>,
}

impl Project {
    fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    fn has(&self, path: &str) -> bool {
        self.paths.iter().any(|it| it == path)
    }

    fn code(&self) -> impl Iterator<Item = &str> {
        let paths = self.paths.iter().map(String::as_str);
        paths.filter(|path| source::is_code(path) && !path.starts_with("docs/"))
    }
}

/// Whether a file may say which checks run, or how strictly.
pub fn is_read(path: &str) -> bool {
    let is_script = is_named(vocabulary::SHELL_SCRIPTS, path)
        || extension(path).is_empty() && is_named(vocabulary::SCRIPT_FOLDERS, folder(path));
    let is_runner = tools::script_runners().any(|runner| is_named(runner.files, path));
    // This settles most files quickly. Settings that are code have two dots, as in `a.config.js`.
    if source::is_source_path(path) && !stem(path).contains('.') {
        return is_runner;
    }
    is_script
        || folder(path).is_empty() && extension(path).is_empty()
        || [vocabulary::CI, vocabulary::ACTIONS, vocabulary::HOOKS]
            .iter()
            .any(|it| is_named(it, path))
        || is_runner
        || tools::settings_in(path).next().is_some()
}

/// Whether a change is worth reading both trees for.
pub fn may_silence(change: &Change) -> bool {
    is_read(&change.path) || suppressions::may_hold(&change.path, change.new_text())
}

/// The first new line that holds `words`, or else the place where they were taken out.
fn line_of(change: &Change, words: &str) -> u32 {
    let diff = similar::TextDiff::from_lines(change.old_text(), change.new_text());
    let mut line = 1;
    let places = diff.iter_all_changes().map(|it| {
        let place = (it.tag(), it.value().contains(words), line);
        line += u32::from(it.new_index().is_some());
        place
    });
    let rank = |&(tag, holds, _): &(similar::ChangeTag, bool, u32)| match tag {
        similar::ChangeTag::Insert if holds => 0,
        similar::ChangeTag::Delete if holds => 1,
        similar::ChangeTag::Equal if holds => 2,
        similar::ChangeTag::Equal => 4,
        _ => 3,
    };
    let found = places.min_by_key(rank).map_or(1, |(.., line)| line);
    found.min(line - 1).max(1)
}
