//! Saved files that go on top of the checkout's: a new package, or what `worktree.setup` made.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::drift::Source;
use super::listing::{self, Entry, Listing, folders_above};
use crate::disk;
use crate::error::{Cannot, Result};

/// Written last, so a layer that has it is whole.
const FACTS: &str = "layer.json";

#[derive(Serialize, Deserialize)]
struct Facts {
    origin: PathBuf,
    /// What the layer takes away, with all that it holds, before it adds its files.
    replaces: Vec<String>,
}

pub(super) struct Layer {
    pub source: Source,
    pub replaces: Vec<String>,
    pub entries: Listing,
}

/// The folder that holds a layer's files under their own paths.
pub(super) fn files_of(layer: &Path) -> PathBuf {
    layer.join("files")
}

/// Adds `paths` below `origin` to the layer in `folder`.
pub(super) fn save<'a>(
    folder: &Path,
    origin: &Path,
    paths: impl Iterator<Item = &'a OsString>,
    replaces: Vec<String>,
) -> Result<()> {
    let files = files_of(folder);
    disk::make_folder(folder.parent().unwrap_or(folder))?;
    DirBuilder::new().recursive(true).mode(0o700).create(&files).cannot("create", &files)?;
    for path in paths {
        let mut chain: Vec<_> = folders_above(path).chain([path.as_os_str()]).collect();
        chain.sort();
        for part in chain.into_iter().filter(|it| files.join(it).symlink_metadata().is_err()) {
            let (from, to) = (origin.join(part), files.join(part));
            if part == path && from.is_symlink() {
                disk::link(&fs::read_link(&from).cannot("read", &from)?, &to)?;
            } else if let Some(folder) = from.metadata().ok().filter(fs::Metadata::is_dir) {
                DirBuilder::new()
                    .mode(Entry::of(&folder).mode)
                    .create(&to)
                    .cannot("create", &to)?;
            } else if from.is_file() {
                disk::copy_with_time(&from, &to)?;
            }
        }
    }
    disk::write_json(&folder.join(FACTS), &Facts { origin: origin.to_owned(), replaces })
}

impl Layer {
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let Some(Facts { origin, replaces }) = disk::read_json(&folder.join(FACTS))? else {
            return Ok(None);
        };
        let (folder, mut entries) = (files_of(folder), Listing::new());
        listing::walk(&folder, OsStr::new(""), &mut |path, file| {
            let entry = Entry::of(&file.metadata().cannot("read", &file.path())?);
            entries.insert(path.to_owned(), entry);
            Ok(entry.is_folder())
        })?;
        Ok(Some(Self { source: Source { folder, origin }, replaces, entries }))
    }

    pub fn lay_over(self, entries: &mut Listing, sources: &mut Vec<Source>) {
        self.replaces.iter().for_each(|path| listing::remove_within(entries, path));
        for (path, entry) in self.entries {
            let was_folder = entries.get(&path).is_some_and(Entry::is_folder);
            if was_folder && entry.is_folder() {
                continue;
            }
            if was_folder {
                listing::remove_within(entries, &path.to_string_lossy());
            }
            entries.insert(path, Entry { source: sources.len(), ..entry });
        }
        sources.push(self.source);
    }
}
