//! The files through which switched code learns which mutant to be, and tells what has run.
//!
//! They are no variables, since a test may start a program with an environment of its own.
//!
//! - `position` has three numbers: a site, its variant, and a [`Recording`]. A process reads it once.
//! - `reach` gains a line with a site's number when that site runs. A runner adds marks: the lines
//!   after `> 3 4` are owed to those tests, and those after `>` to loading code for all tests.
//!   An ordinary run knows no numbers, and may mark a test as `= ID`. `!7` is site 7, while loading.
//!   Where appending is not safe, an entry in the folder `reach.sites` stands for a line.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::lines;
use crate::disk;
use crate::error::Result;
use crate::syntax::mutant::switch::Position;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    Off,
    Sites,
    SitesOfEachTest,
}

#[derive(Clone)]
pub struct Switchboard {
    pub position: PathBuf,
    pub reach: PathBuf,
}

/// Who ran a site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Visitors {
    pub tests: BTreeSet<usize>,
    pub ids: Vec<Rc<str>>,
    /// It ran outside any test, so each test may see what it did.
    pub while_loading: bool,
}

impl Switchboard {
    pub fn in_folder(folder: &Path) -> Self {
        Self { position: folder.join("position"), reach: folder.join("reach") }
    }

    /// For the processes that start from now on. `None` is the code without a mutant.
    pub fn set(&self, position: Option<Position>) -> Result<()> {
        self.write(position.unwrap_or_default(), Recording::Off)
    }

    /// Runs `work` without a mutant, and says who ran each site meanwhile.
    pub fn record<T>(
        &self,
        recording: Recording,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<(T, BTreeMap<usize, Visitors>)> {
        let folder = self.reach.with_extension("sites");
        disk::write_unsynced(&self.reach, "").and_then(|()| disk::remove_folder(&folder))?;
        self.write(Position::default(), recording)?;
        let done = work()?;
        self.set(None)?;
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let entries = entries.filter_map(|entry| entry.file_name().into_string().ok());
        Ok((done, visitors(entries.chain(lines::of(&self.reach)))))
    }

    /// What runs from now on is owed to `tests`.
    pub fn mark(&self, tests: impl IntoIterator<Item = usize>) -> Result<()> {
        let mark = tests.into_iter().fold(">".to_owned(), |mark, test| format!("{mark} {test}"));
        lines::append(&self.reach, [mark].into_iter())
    }

    fn write(&self, Position { site, variant }: Position, recording: Recording) -> Result<()> {
        disk::write_unsynced(&self.position, format!("{site} {variant} {}", recording as u8))
    }
}

fn visitors(lines: impl Iterator<Item = String>) -> BTreeMap<usize, Visitors> {
    let (mut sites, mut tests, mut id) =
        (BTreeMap::<_, Visitors>::new(), Vec::new(), None::<Rc<str>>);
    for line in lines {
        if let Some(mark) = line.strip_prefix('>') {
            tests = mark.split(' ').filter_map(|it| it.parse::<usize>().ok()).collect();
            id = None;
        } else if let Some(mark) = line.strip_prefix("= ") {
            id = Some(mark.into());
        } else if let Ok(site) = line.trim_start_matches('!').parse() {
            let visitors = sites.entry(site).or_default();
            visitors.tests.extend(&tests);
            visitors.ids.extend(id.clone());
            visitors.while_loading |= tests.is_empty() && id.is_none() || line.starts_with('!');
        }
    }
    sites
}
