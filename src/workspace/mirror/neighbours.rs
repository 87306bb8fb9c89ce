//! What lies beside the checkout and belongs to its build, such as a library at `../shared`.
//!
//! It is copied beside the copy, and put back like any ignored file. What is too large for that,
//! lies further up or is named under `worktree.share` is linked, and read-only.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::drift::{Drift, Source, Wanted};
use super::inventory::{Inventory, MOST_BEHIND_LINK};
use super::listing::{self, Entry, Kind, Listing};
use super::tracked::Tracked;
use super::{Amount, Mirror};
use crate::config::{self, WorktreeConfig};
use crate::error::{Error, Result};
use crate::stack::ecosystems;
use crate::{disk, paths};

const UPWARD_PATH: &str = r"(\.\.[/\\])+[[:alnum:]_@.-]+";
/// A copy has this many folders of its own above it.
const MOST_LEVELS: usize = 2;

pub fn may_name_neighbour(path: &str) -> bool {
    let mut endings =
        ecosystems::files_with_paths().filter_map(|pattern| pattern.rsplit('*').next());
    endings.any(|ending| path.ends_with(ending))
}

impl Mirror<'_> {
    /// For a manifest that has changed during the run.
    pub fn add_neighbours(&self, config: &WorktreeConfig) -> Result<()> {
        let Some(mut plan) = self.plan() else { return Ok(()) };
        let (beside, files) = self.find_neighbours(config)?;
        plan.inventory.aliases.extend(beside.aliases);
        plan.inventory.shared.extend(beside.shared);
        listing::save(&files, &self.neighbours_files())?;
        self.save(&plan)?;
        self.restore_neighbours().map(drop)
    }

    /// An inventory that holds only the neighbours, and their files from the folder above the top.
    pub(super) fn find_neighbours(&self, config: &WorktreeConfig) -> Result<(Inventory, Listing)> {
        let (mut inventory, mut files) = (Inventory::default(), Listing::new());
        let (top, shared) =
            (&self.checkout.top, self.neighbours_in(&config.share, "share", MOST_LEVELS)?);
        let copied = self.neighbours_in(&config.copy, "copy", 1)?;
        let omitted = self.neighbours_in(&config.omit, "omit", MOST_LEVELS)?;
        let above = top.parent().unwrap_or(top);
        for path in &self.named_by_manifests()? | &(&shared | &copied) {
            let original = paths::without_dots(&top.join(&path));
            let Some(name) = original.file_name() else { continue };
            if !original.exists() || top.starts_with(&original) {
                continue;
            }
            let place = paths::without_dots(&self.copy.top.join(&path));
            if omitted.contains(&path) {
                // An earlier run may have left a link.
                place.is_symlink().then(|| disk::remove(&place)).transpose()?;
                continue;
            } else if original.parent() != Some(above) {
                // Another task of a batch may be making the same link.
                disk::link(&original, &place)
                    .or_else(|it| place.exists().then_some(()).ok_or(it))?;
            } else if !shared.contains(&path)
                && let Some(own) =
                    list(above, name, (!copied.contains(&path)).then_some(MOST_BEHIND_LINK))?
            {
                let names = original.canonicalize().into_iter().chain([original.clone()]);
                inventory.aliases.extend(names.map(|name| (name, place.clone())));
                files.extend(own);
                continue;
            } else {
                files.insert(name.to_owned(), Entry::bare(Kind::Shared));
            }
            inventory.shared.insert(path);
        }
        Ok((inventory, files))
    }

    /// Paths from the top.
    pub(super) fn named_by_manifests(&self) -> Result<BTreeSet<String>> {
        let search = ["--no-literal-pathspecs", "grep", "--cached", "-z", "-o", "-I", "-E"];
        let plainly = ["--no-color", "--no-line-number", "--no-column", UPWARD_PATH, "--"];
        let manifests = ecosystems::files_with_paths();
        let hits = self.copy.git.call(&search).args(plainly).args(manifests).answer()?;
        let from_top = |(manifest, path): (&str, &str)| {
            let path = path.replace('\\', "/");
            let ups = Path::new(&path).components().filter(|it| *it == Component::ParentDir);
            let levels = ups.count().saturating_sub(manifest.matches('/').count());
            let is_near = (1..=MOST_LEVELS).contains(&levels);
            is_near.then(|| "../".repeat(levels) + paths::file_name(&path))
        };
        let hits = hits.iter().flat_map(|it| it.lines()).filter_map(|it| it.split_once('\0'));
        Ok(hits.filter_map(from_top).collect())
    }

    /// The neighbours that `list`, the value of `key`, leads into. Paths from the top.
    fn neighbours_in(
        &self,
        list: &[String],
        key: &str,
        most_levels: usize,
    ) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for named in list {
            let path = paths::joined(&self.checkout.prefix, named);
            let levels = path.split('/').take_while(|part| *part == "..").count();
            if levels > most_levels {
                let message = format!("`worktree.{key}` names {named}, which lies too far outside");
                let hint = "it can name what lies in the checkout, or right beside it";
                return Err(Error::bad_input(message, hint).at(config::FILE, None));
            }
            let name = path.split('/').nth(levels).filter(|_| levels > 0);
            found.extend(name.map(|name| "../".repeat(levels) + name));
        }
        Ok(found)
    }

    /// Puts the neighbours' copies back. Returns the files that had been changed, from the top.
    pub fn restore_neighbours(&self) -> Result<Vec<String>> {
        let entries = listing::load(&self.neighbours_files())?;
        let [Some(origin), Some(above)] = [self.checkout, self.copy].map(|it| it.top.parent())
        else {
            return Ok(Vec::new());
        };
        // What `worktree.setup` has made beside the copy stays, unless it is a link.
        let beside = fs::read_dir(above).into_iter().flatten().flatten();
        let beside = beside.filter(|it| !it.path().is_symlink()).map(|it| it.file_name());
        let files = beside.filter(|name| !entries.contains_key(name)).collect();
        let sources = vec![Source { folder: origin.to_owned(), origin: origin.to_owned() }];
        let relocation = self.relocation(&self.last_inventory(), &[])?;
        let (wanted, ledger) = (Wanted { entries, sources, relocation }, self.state.join("beside"));
        let drift = wanted.compare(above, &Tracked::only(files), None, &ledger)?;
        let Drift { changed, found, .. } = &drift;
        let edited = changed.iter().filter(|path| {
            found.get(*path).is_some_and(|it| !it.is_folder()) && !self.is_in_cache(path)
        });
        let edited = edited.map(|path| format!("../{}", path.to_string_lossy())).collect();
        wanted.enforce(above, drift, &ledger, &|_, _| {})?;
        Ok(edited)
    }

    pub(super) fn neighbours_files(&self) -> PathBuf {
        self.state.join("neighbours")
    }
}

/// Without its repository and its caches. `None` if it holds more than `most`.
fn list(above: &Path, name: &OsStr, most: Option<Amount>) -> Result<Option<Listing>> {
    let is_too_much = |amount: Amount| most.is_some_and(|most| amount.exceeds(most));
    let Ok(own) = above.join(name).metadata() else { return Ok(None) };
    let mut files = Listing::from([(name.to_owned(), Entry::of(&own))]);
    let mut amount = Amount { files: 1, bytes: own.len() };
    listing::walk(above, name, &mut |path, file| {
        let Ok(entry) = file.metadata().map(|it| Entry::of(&it)) else { return Ok(false) };
        if is_too_much(amount)
            || file.file_name() == ".git"
            || ecosystems::is_cache(above, &path.to_string_lossy(), entry.is_folder())
        {
            return Ok(false);
        }
        amount.add(&entry);
        files.insert(path.to_owned(), entry);
        Ok(entry.is_folder())
    })?;
    Ok((!is_too_much(amount)).then_some(files))
}
