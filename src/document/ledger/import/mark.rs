//! The line by which a tracker says that it stands in for an imported file with a tracker's name.

use super::Source;
use crate::config::FixConfig;
use crate::document::ledger::page::Page;
use crate::document::ledger::{Ledger, Paths};
use crate::document::tracker::{IMPORT_MARK, Tracker};
use crate::error::Result;

impl Source {
    /// `None` unless this file was imported into `tracker`.
    pub fn has_changed_since_import(&self, tracker: &Self) -> Option<bool> {
        let mark = tracker.text.lines().find(|line| line.starts_with(&self.start_of_mark()))?;
        Some(mark.trim_end() != self.mark())
    }

    fn start_of_mark(&self) -> String {
        format!("{IMPORT_MARK}{}, version ", self.name)
    }

    fn mark(&self) -> String {
        let digest = sha1_smol::Sha1::from(self.text.trim()).digest();
        format!("{}{:.12} -->", self.start_of_mark(), digest.to_string())
    }
}

impl Ledger {
    /// Notes in the tracker which version of `source` it holds, if the two could be mixed up.
    pub fn mark_imported(&mut self, source: &Source, config: &FixConfig) -> Result<()> {
        let path = &self.paths.tracker;
        if !Paths::has_trackers_name(path) || !Paths::has_trackers_name(&source.name) {
            return Ok(());
        }
        let mut page = Page::read(path, Some(self.tracker.bytes()))?;
        let start = page.text.len() - page.text.trim_start_matches('\u{feff}').len();
        match page.line_that_starts_with(&source.start_of_mark()) {
            Some(old) => page.replace(old, &source.mark()),
            None if page.text[start..].starts_with("---") => page.append("", &source.mark()),
            None => page.replace(start..start, &format!("{}\n\n", source.mark())),
        }
        self.tracker = Tracker::read(path, &page.bytes(), config)?;
        Ok(())
    }
}
