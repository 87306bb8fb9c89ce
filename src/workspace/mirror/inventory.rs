//! What the checkout holds that git does not track, and which of it a copy gets.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

use indicatif::{HumanBytes, HumanCount};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::builds::Build;
use super::links::{can_write, destination, is_too_wide};
use super::listing::{self, Entry, Kind, Listing, folders_above};
use super::untracked::GitsList;
use super::{Amount, OutsideEnvironment};
use crate::config::{self, WorktreeConfig};
use crate::error::{Error, Result};
use crate::stack::common::ecosystem::{Alias, IgnoredFile};
use crate::stack::ecosystems;
use crate::workspace::Repo;
use crate::{paths, process};

/// Of all the ignored files that are neither packages nor builds.
const MOST_DATA: Amount = Amount { files: 200_000, bytes: 2 << 30 };
/// A larger build is left out.
const LARGEST_BUILD: u64 = 512 << 20;
/// Of what a link leads to outside the checkout. More than this is shared, and not copied.
pub(super) const MOST_BEHIND_LINK: Amount = Amount { files: 10_000, bytes: 100 << 20 };

/// All paths are from the top.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Inventory {
    /// What no commit of the copy may take in. A folder ends in `/`.
    pub roots: BTreeSet<String>,
    /// The ignored paths, whether they are copied or not.
    pub ignored: Vec<String>,
    /// The paths with uncommitted changes.
    pub uncommitted: Vec<String>,
    pub builds: Vec<Build>,
    /// The user's own folders, to which the copy only has links.
    pub shared: BTreeSet<String>,
    pub aliases: BTreeSet<Alias>,
    pub outside: Option<OutsideEnvironment>,
}

impl Inventory {
    pub fn add_environment(&mut self, outside: OutsideEnvironment) {
        self.roots.insert(format!("{}/", outside.place));
        self.aliases.extend(outside.aliases());
        self.outside = Some(outside);
    }
}

struct Scanner<'a> {
    checkout: &'a Repo,
    top: &'a Path,
    copy: Vec<String>,
    share: Vec<String>,
    omit: Vec<String>,
    copy_top: &'a Path,
    inventory: Inventory,
    entries: Vec<(OsString, Entry)>,
    /// Each root's amount of data.
    data: Vec<(String, Amount)>,
    all_data: Amount,
}

/// `inventory` is what is known so far.
pub(super) fn take(
    checkout: &Repo,
    copy_top: &Path,
    config: &WorktreeConfig,
    inventory: Inventory,
    listed: &GitsList,
) -> Result<(Inventory, Listing)> {
    let from_top = |paths: &[String]| -> Vec<_> {
        paths.iter().map(|path| paths::joined(&checkout.prefix, path)).collect()
    };
    let mut scanner = Scanner {
        checkout,
        top: &checkout.top,
        copy: from_top(&config.copy),
        share: from_top(&config.share),
        omit: from_top(&config.omit),
        copy_top,
        inventory,
        entries: Vec::new(),
        data: Vec::new(),
        all_data: Amount::default(),
    };
    // What lies outside the checkout is a neighbour.
    let is_inside = |path: &str| !path.starts_with("..");
    scanner.copy.retain(|path| is_inside(path));
    let mut copied =
        config.copy.iter().filter(|it| is_inside(&paths::joined(&checkout.prefix, it)));
    copied.try_for_each(|path| require_ignored(checkout, path))?;
    let mut roots = listed.roots.clone();
    scanner.inventory.uncommitted.clone_from(&listed.uncommitted);
    scanner.inventory.ignored = roots.iter().map(|it| it.to_string_lossy().into_owned()).collect();
    roots.extend(scanner.copy.iter().map(OsString::from));
    for root in roots.iter().filter(|root| !copy_top.starts_with(checkout.top.join(root))) {
        process::check_interrupt()?;
        scanner.take_root(root)?;
    }
    scanner.take_empty_folders(&listed.folders)?;
    let shared = scanner.share.iter().filter(|it| checkout.top.join(it).exists());
    scanner.inventory.shared.extend(shared.cloned());
    Ok((scanner.inventory, scanner.entries.into_iter().collect()))
}

fn require_ignored(checkout: &Repo, path: &str) -> Result<()> {
    if checkout.root.join(path).exists() && checkout.ignores(path.trim_end_matches('/'))? {
        return Ok(());
    }
    let message =
        format!("`worktree.copy` names {path}, which is not an ignored file of the checkout");
    let hint = "create it and list it in .gitignore, or take it out of the list";
    Err(Error::bad_input(message, hint).at(config::FILE, None))
}

fn is_named(list: &[String], path: &str) -> bool {
    list.iter().any(|named| paths::is_within(path, named))
}

impl Scanner<'_> {
    /// Git shows no folder that has no file, and yet tests write their logs to one.
    fn take_empty_folders(&mut self, untracked: &[OsString]) -> Result<()> {
        for folder in untracked.iter().map(OsString::as_os_str) {
            let (name, top) = (folder.to_string_lossy(), self.top);
            let mut files = self.inventory.uncommitted.iter().chain(&self.inventory.ignored);
            if files.any(|it| paths::is_within(it, &name) || paths::is_within(&name, it)) {
                continue;
            }
            let mut found: Vec<_> = folders_above(folder).chain([folder]).map(Into::into).collect();
            listing::walk(top, folder, &mut |path, file| {
                let is_folder = file.file_type().is_ok_and(|it| it.is_dir());
                found.extend(is_folder.then(|| path.to_owned()));
                Ok(is_folder)
            })?;
            self.take_folders(found.iter().map(OsString::as_os_str));
        }
        Ok(())
    }

    /// Without what they hold.
    fn take_folders<'p>(&mut self, folders: impl Iterator<Item = &'p OsStr>) {
        for folder in folders {
            let found = self.top.join(folder).metadata();
            self.entries.extend(found.map(|it| (folder.to_owned(), Entry::of(&it))));
        }
    }

    fn take_root(&mut self, root: &OsStr) -> Result<()> {
        let (top, name) = (self.top, root.to_string_lossy().into_owned());
        let is_forced = is_named(&self.copy, &name);
        let above: Vec<_> = folders_above(root).map(OsStr::to_string_lossy).collect();
        let is_among_packages = above.iter().any(|it| ecosystems::is_package_folder(top, it));
        let is_in_cache = above.iter().any(|it| ecosystems::is_cache(top, it, true));
        let Ok(file) = top.join(root).symlink_metadata() else { return Ok(()) };
        if is_in_cache && !is_forced && !is_among_packages {
            return Ok(());
        }
        if let Some(folder) = above.iter().find(|it| ecosystems::is_environment(&top.join(&***it)))
        {
            self.learn_aliases(folder);
        }
        let first = self.entries.len();
        let mut scan = Scan { root: &name, is_forced, ..Scan::default() };
        self.take(root, file, is_among_packages, &mut scan)?;
        let Some((_, entry)) = self.entries.get(first).cloned() else { return Ok(()) };
        if !scan.sources.is_empty() && !is_forced {
            if scan.amount.bytes > LARGEST_BUILD {
                self.entries.truncate(first);
                return Ok(());
            }
            let sources = scan.sources.into_iter().map(str::to_owned).collect();
            let time_of =
                |path: &String| top.join(path).metadata().and_then(|it| it.modified()).ok();
            let older =
                self.inventory.uncommitted.iter().filter(|path| time_of(path) <= scan.last_built);
            self.inventory.builds.push(Build::new(top, &name, sources, older.cloned()));
        } else if !is_forced {
            self.all_data.files += scan.amount.files;
            self.all_data.bytes += scan.amount.bytes;
            self.data.push((name.clone(), scan.amount));
        }
        self.inventory.roots.insert(if entry.is_folder() { format!("{name}/") } else { name });
        self.take_folders(folders_above(root));
        Ok(())
    }

    /// Lists `path` and what it holds.
    fn take(
        &mut self,
        path: &OsStr,
        file: Metadata,
        is_among_packages: bool,
        scan: &mut Scan,
    ) -> Result<()> {
        let (top, name) = (self.top, path.to_string_lossy());
        let mut entry = Entry::of(&file);
        if is_named(&self.omit, &name) || entry.kind == Kind::Special {
            return Ok(());
        }
        if is_named(&self.share, &name) {
            self.entries.push((path.to_owned(), Entry::bare(Kind::Shared)));
            return Ok(());
        }
        if entry.kind == Kind::Link {
            let may_copy = !is_among_packages || name == scan.root;
            let Some(in_its_place) = self.take_link(&name, entry, may_copy) else { return Ok(()) };
            entry = in_its_place;
        }
        let is_left_out = ecosystems::is_cache(top, &name, entry.is_folder())
            || entry.is_folder() && is_another_work_tree(&top.join(path));
        if is_left_out && !is_named(&self.copy, &name) {
            return Ok(());
        }
        self.entries.push((path.to_owned(), entry));
        if entry.is_folder() && (is_among_packages || ecosystems::is_package_folder(top, &name)) {
            self.learn_aliases(&name);
            return self.take_packages(path);
        }
        if !is_among_packages {
            self.count(&name, &entry, file.modified().ok(), scan)?;
        }
        if !entry.is_folder() || scan.is_oversized_build() {
            return Ok(());
        }
        process::check_interrupt()?;
        for child in fs::read_dir(top.join(path)).into_iter().flatten().flatten() {
            let child_path = Path::new(path).join(child.file_name());
            if let Ok(file) = child.metadata() {
                self.take(child_path.as_os_str(), file, false, scan)?;
            }
        }
        Ok(())
    }

    /// Packages are many, so little is asked about each.
    fn take_packages(&mut self, folder: &OsStr) -> Result<()> {
        let (Self { top, omit, share, entries, .. }, mut links) = (&mut *self, Vec::new());
        listing::walk(top, folder, &mut |path, file| {
            let Ok(mut entry) = file.metadata().map(|it| Entry::of(&it)) else { return Ok(false) };
            if entry.is_folder() {
                let name = path.to_string_lossy();
                if ecosystems::is_package_cache(&name) || is_named(omit, &name) {
                    return Ok(false);
                }
                if is_named(share, &name) {
                    entry.kind = Kind::Shared;
                }
            }
            if entry.kind == Kind::Link {
                let is_omitted = is_named(omit, &path.to_string_lossy());
                links.extend((!is_omitted).then(|| (path.to_owned(), entry)));
            } else if entry.kind != Kind::Special {
                entries.push((path.to_owned(), entry));
            }
            Ok(entry.is_folder())
        })?;
        // A linked package finds its own dependencies from the place where it really is.
        for (path, entry) in links {
            let entry = self.take_link(&path.to_string_lossy(), entry, false);
            self.entries.extend(entry.map(|entry| (path, entry)));
        }
        Ok(())
    }

    /// What the copy gets for `link`, which must let no write through: a copy of what it leads to,
    /// the link itself with that protected, or nothing.
    fn take_link(&mut self, link: &str, own: Entry, may_copy: bool) -> Option<Entry> {
        let copied = || self.inventory.aliases.iter().map(|it| &*it.0).chain([self.top]);
        let real = destination(&self.top.join(link));
        let Some(real) = real.filter(|real| !copied().any(|it| real.starts_with(it))) else {
            return Some(own);
        };
        let (entry, holds_checkout) =
            (Entry::of(&real.metadata().ok()?), self.top.starts_with(&real));
        if is_too_wide(&real, self.copy_top) {
            let is_temporary = env::temp_dir().canonicalize().is_ok_and(|it| it == real);
            return (is_temporary && !holds_checkout).then_some(own);
        }
        // A program finds its libraries from the place where it really is.
        let is_program = entry.kind == Kind::File && entry.mode & 0o111 != 0;
        let is_wanted = || {
            is_named(&self.copy, link)
                || !is_program && (ecosystems::is_package_folder(self.top, link) || is_small(&real))
        };
        if may_copy && entry.kind != Kind::Special && !holds_checkout && is_wanted() {
            self.inventory.aliases.insert((real, link.into()));
            return Some(entry);
        }
        let mut above = Path::new(link).ancestors().skip(1).map(|it| self.top.join(it));
        let is_interpreter = is_program && above.any(|it| ecosystems::is_environment(&it));
        if entry.is_folder() || can_write(&real) && !is_interpreter {
            self.inventory.shared.insert(link.to_owned());
        }
        Some(own)
    }

    fn learn_aliases(&mut self, folder: &str) {
        self.inventory.aliases.extend(ecosystems::aliases(self.top, folder));
    }

    fn count(
        &self,
        path: &str,
        entry: &Entry,
        written: Option<SystemTime>,
        scan: &mut Scan,
    ) -> Result<()> {
        scan.amount.add(entry);
        if entry.kind == Kind::File {
            let is_program = entry.mode & 0o100 != 0;
            let file = IgnoredFile { top: self.top, path, root: scan.root, is_program };
            scan.sources.extend(ecosystems::built_from(&file));
            scan.last_built = scan.last_built.max(written);
        }
        let is_too_much = self.all_data.files + scan.amount.files > MOST_DATA.files
            || self.all_data.bytes + scan.amount.bytes > MOST_DATA.bytes;
        if !is_too_much || scan.is_forced || !scan.sources.is_empty() {
            return Ok(());
        }
        let weight = |it: &Amount| it.bytes.max(it.files * (MOST_DATA.bytes / MOST_DATA.files));
        let all = self.data.iter().map(|(root, amount)| (root.as_str(), amount));
        let largest = all.chain([(scan.root, &scan.amount)]).max_by_key(|it| weight(it.1));
        let (root, amount) = largest.unwrap_or((scan.root, &scan.amount));
        Err(too_much(&self.checkout.in_project(root.as_bytes()), amount))
    }
}

/// What has been seen of one root.
#[derive(Default)]
struct Scan<'a> {
    root: &'a str,
    is_forced: bool,
    amount: Amount,
    /// The extensions of the files that it may be built from.
    sources: BTreeSet<&'static str>,
    last_built: Option<SystemTime>,
}

impl Scan<'_> {
    fn is_oversized_build(&self) -> bool {
        !self.is_forced && !self.sources.is_empty() && self.amount.bytes > LARGEST_BUILD
    }
}

fn too_much(root: &str, amount: &Amount) -> Error {
    let (bytes, files) = (HumanBytes(amount.bytes), HumanCount(amount.files));
    let message = format!(
        "the ignored data is too much to copy: {root} alone holds at least {bytes} (files: {files})"
    );
    let hint = format!(
        "under [worktree], `share = [\"{root}\"]` lets the tests read it where it is, \
         `omit = [\"{root}\"]` leaves it out, and `copy` takes it whatever its size"
    );
    Error::bad_input(message, hint)
}

/// A linked worktree shares its repository with the checkout, and would lead back to it.
fn is_another_work_tree(folder: &Path) -> bool {
    let marker = folder.join(".git");
    marker.is_file() && fs::read_to_string(marker).is_ok_and(|text| text.starts_with("gitdir: /"))
}

fn is_small(place: &Path) -> bool {
    let mut amount = Amount::default();
    let mut files =
        WalkDir::new(place).into_iter().flatten().flat_map(|it| it.path().symlink_metadata());
    files.all(|file| {
        amount.add(&Entry::of(&file));
        !amount.exceeds(MOST_BEHIND_LINK)
    })
}
