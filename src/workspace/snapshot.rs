//! An index of provegreen's own, so that nothing an agent tells git can hide a change.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::git::{Git, fields, joined};
use super::last_scan::{Known, WorktreeScan, steers_git};
use super::places::Places;
use super::status::{Answer, Status, Untracked};
use super::trees::Difference;
use super::{Repo, locked};
use crate::disk;
use crate::domain::Oid;
use crate::error::Result;

/// Git matches each of its entries against each named path.
const MOST_RESTORED: usize = 8;

pub(super) struct Index {
    pub git: Git,
    file: PathBuf,
    pub top: PathBuf,
    /// The tree that the file held, and the two files when they were last made equal.
    recorded: Mutex<Option<(Version, Oid)>>,
    published: Mutex<Option<[Version; 2]>>,
    pub scan: Mutex<Option<WorktreeScan>>,
    pub known: Mutex<Option<Known>>,
    /// Files whose times the index has yet to learn. Until then git reads them at each scan.
    touched: Mutex<BTreeSet<Vec<u8>>>,
    overlooks_nothing: AtomicBool,
}

/// Differs once a file has been written or replaced.
type Version = Option<(u64, u64, i64, i64)>;

fn version(path: &Path) -> Version {
    path.metadata().ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()))
}

impl Index {
    pub fn at(repo: &Repo, file: &Path) -> Result<Self> {
        // No other process uses this file, so this one is a killed git's.
        disk::remove(&file.with_extension("lock"))?;
        let (git, file, top) = (repo.git.with_index(file), file.to_owned(), repo.top.clone());
        let (recorded, published, scan, known, touched, overlooks_nothing) = Default::default();
        Ok(Self { git, file, top, recorded, published, scan, known, touched, overlooks_nothing })
    }

    /// Starts from the user's index, which knows the files' times and the sparse checkout.
    pub fn start_from(&self, users: &Path) -> Result<()> {
        self.invalidate_scan();
        copy_index(users, &self.file)?;
        self.unhide_unchanged_files()
    }

    /// Makes the index and the tracked files `tree`, whatever they hold.
    pub fn reset(&self, tree: &Oid) -> Result<()> {
        self.invalidate_scan();
        locked(&self.touched).clear();
        self.git.call(&["read-tree", "--reset", "-u", &tree.0]).run()?;
        *locked(&self.recorded) = Some((version(&self.file), tree.clone()));
        Ok(())
    }

    /// In a copy, git overlooks only what lies outside a sparse checkout.
    pub fn note_sparse_checkout(&self, is_sparse: bool) {
        self.overlooks_nothing.store(!is_sparse, Relaxed);
    }

    /// Files that the user told git to overlook stay overlooked only if they hold a local edit.
    fn unhide_unchanged_files(&self) -> Result<()> {
        let listing = self.git.call(&["ls-files", "-v", "-z"]).bytes()?;
        let hidden =
            fields(&listing).filter(|entry| matches!(entry.first(), Some(b'h' | b's' | b'S')));
        let hidden: Vec<_> = hidden.filter_map(|entry| entry.get(2..)).collect();
        self.overlooks_nothing.store(hidden.is_empty(), Relaxed);
        if hidden.is_empty() {
            return Ok(());
        }
        let mark = |flag, paths: &[&[u8]]| {
            self.git.call(&["update-index", flag, "-z", "--stdin"]).input(joined(paths)).run()
        };
        mark("--no-assume-unchanged", &hidden)?;
        mark("--no-skip-worktree", &hidden)?;
        let edited: BTreeSet<_> = self.ask(&Places::all())?.changed.into_iter().collect();
        mark(
            "--skip-worktree",
            &hidden.into_iter().filter(|path| edited.contains(*path)).collect::<Vec<_>>(),
        )
    }

    /// Lets local edits show too. What a sparse checkout leaves out stays overlooked.
    pub fn unhide_present_files(&self) -> Result<()> {
        let mut present = self.overlooked()?;
        present.retain(|path| self.top.join(path).symlink_metadata().is_ok());
        if present.is_empty() {
            return Ok(());
        }
        let unhide = self.git.call(&["update-index", "--no-skip-worktree", "-z", "--stdin"]);
        unhide.input(joined(present)).run()
    }

    /// Whether the user's index is known to have had no entry that git is told to overlook.
    fn overlooks_nothing(&self) -> bool {
        self.overlooks_nothing.load(Relaxed)
    }

    /// The files whose local edits git overlooks, and those outside a sparse checkout.
    fn overlooked(&self) -> Result<Vec<String>> {
        if self.overlooks_nothing() {
            return Ok(Vec::new());
        }
        let listing = self.git.call(&["ls-files", "-v", "-z"]).bytes()?;
        let skipped = fields(&listing).filter_map(|entry| entry.strip_prefix(b"S "));
        Ok(skipped.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    pub fn status(&self, places: &Places, ignored: &BTreeSet<String>) -> Result<Status> {
        Ok(self.ask(places)?.sorted_out(&self.top, ignored))
    }

    pub fn ask(&self, places: &Places) -> Result<Answer> {
        let mut answer = Answer::default();
        if places.is_empty() {
            return Ok(answer);
        }
        let form = ["status", "--porcelain", "-z", "--no-renames"];
        let scope = ["-uall", "--ignored=matching", "--ignore-submodules=dirty"];
        for entry in fields(&self.git.call_about(&[&form[..], &scope].concat(), places).bytes()?) {
            let [_, state, _, path @ ..] = entry else { continue };
            match state {
                b' ' => {}
                b'!' => drop(answer.untracked.insert(path.to_vec(), Untracked::Ignored)),
                b'?' => drop(answer.untracked.insert(path.to_vec(), Untracked::NotIgnored)),
                _ => answer.changed.push(path.to_vec()),
            }
        }
        Ok(answer)
    }

    /// The tracked files whose size or times differ from the index's, whatever they hold.
    pub fn touched_files(&self, places: &Places) -> Result<BTreeSet<Vec<u8>>> {
        let asked = ["diff-files", "--name-only", "-z", "--ignore-submodules"];
        let listing = (!places.is_empty()).then(|| self.git.call_about(&asked, places).bytes());
        let listing = listing.transpose()?.unwrap_or_default();
        let touched: BTreeSet<_> = fields(&listing).map(<[u8]>::to_vec).collect();
        locked(&self.touched).clone_from(&touched);
        Ok(touched)
    }

    /// The tree that the index holds.
    pub fn tree(&self) -> Result<Oid> {
        self.tree_with(&[])
    }

    /// Takes `changed` into the index, and returns its tree.
    pub fn record(&self, mut changed: Vec<Vec<u8>>) -> Result<Oid> {
        let mut touched = std::mem::take(&mut *locked(&self.touched));
        for path in &changed {
            touched.remove(path);
        }
        changed.extend(touched);
        self.tree_with(&changed)
    }

    fn tree_with(&self, changed: &[Vec<u8>]) -> Result<Oid> {
        let known = locked(&self.recorded).take().filter(|it| it.0 == version(&self.file));
        let tree = match known {
            Some((_, tree)) if changed.is_empty() => tree,
            _ => self.write_tree(changed)?,
        };
        *locked(&self.recorded) = Some((version(&self.file), tree.clone()));
        Ok(tree)
    }

    fn write_tree(&self, changed: &[Vec<u8>]) -> Result<Oid> {
        // Git lists the files of a folder that became a link, and then refuses to look for them.
        let (beyond_links, rest): (Vec<_>, Vec<_>) = changed.iter().partition(|path| {
            let mut folders = Path::new(OsStr::from_bytes(path)).ancestors().skip(1);
            folders.any(|folder| self.top.join(folder).is_symlink())
        });
        for (how, paths) in [("--force-remove", beyond_links), ("--remove", rest)] {
            if !paths.is_empty() {
                let update = ["update-index", "--add", how, "--replace", "-z", "--stdin"];
                self.git.call(&update).input(joined(paths)).run()?;
            }
        }
        self.git.call(&["write-tree"]).oid()
    }

    /// Touches only the paths that differ, and fails rather than overwrite an unseen edit.
    pub fn switch(&self, from: &Oid, to: &Oid, differences: &[Difference]) -> Result<()> {
        if !self.restore_a_few(to, differences)? {
            let switch = || self.git.call(&["read-tree", "-m", "-u", &from.0, &to.0]).run();
            // Git also refuses, before it writes anything, for a file whose time alone has changed.
            switch().or_else(|_| self.refresh().and_then(|()| switch()))?;
        }
        *locked(&self.recorded) = Some((version(&self.file), to.clone()));
        Ok(())
    }

    /// A shortcut for files that are as the index has them, or not there: it reads no other folder.
    fn restore_a_few(&self, to: &Oid, differences: &[Difference]) -> Result<bool> {
        let paths = || differences.iter().map(|it| OsStr::from_bytes(&it.path));
        let is_fit = (1..=MOST_RESTORED).contains(&differences.len())
            // `restore` may write a file before the attributes that apply to it.
            && differences.iter().all(|it| it.is_of_plain_file() && !steers_git(&it.path))
            && differences.iter().all(|it| it.before.is_some() || self.is_vacant(&it.path))
            && self.overlooks_nothing()
            && self.git.call(&["diff-files", "--quiet", "--"]).args(paths()).answer()?.is_some();
        let restore = ["restore", "--source", &to.0, "--staged", "--worktree", "--"];
        is_fit.then(|| self.git.call(&restore).args(paths()).run()).transpose()?;
        Ok(is_fit)
    }

    /// Whether a file can be written at `path` with nothing else having to go.
    fn is_vacant(&self, path: &[u8]) -> bool {
        let place = self.top.join(OsStr::from_bytes(path));
        let mut parts = place.ancestors().take_while(|part| *part != self.top);
        parts.all(|part| match part.symlink_metadata() {
            Ok(found) => found.is_dir() && part != place,
            Err(cause) => cause.kind() == ErrorKind::NotFound,
        })
    }

    fn refresh(&self) -> Result<()> {
        self.git.call(&["update-index", "-q", "--refresh"]).answer().map(drop)
    }

    /// Copies it to where agents and hooks find their index.
    pub fn publish(&self, theirs: &Path) -> Result<()> {
        let versions = || Some([version(&self.file), version(theirs)]);
        if *locked(&self.published) != versions() {
            copy_index(&self.file, theirs)?;
            *locked(&self.published) = versions();
        }
        Ok(())
    }
}

/// Keeps the file's time, by which git knows which entries are too fresh to trust.
pub(super) fn copy_index(from: &Path, to: &Path) -> Result<()> {
    if from.exists() { disk::copy_with_time(from, to) } else { disk::remove(to) }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::{folder_with, write_files};
    use crate::workspace::pool::remove_by_force;

    #[test]
    fn a_switch_writes_its_files_and_overwrites_no_edit_made_since_the_last_look() {
        // A few files take the shortcut, and many the long way.
        for written in
            [&["old", "in/new"][..], &["old", "in/new", "3", "4", "5", "6", "7", "8", "9"]]
        {
            let folder = folder_with(&[("old", "first")]);
            Repo::create(folder.path()).unwrap();
            let repo = Repo::discover(folder.path()).unwrap();
            let index = Index::at(&repo, &repo.state().join("index")).unwrap();
            index.start_from(&repo.git_dir.join("index")).unwrap();
            let first = index.scan(&BTreeSet::new()).unwrap().tree;
            let files: Vec<_> = written.iter().map(|name| (name.to_string(), "second")).collect();
            let second = repo.overlay(&first, &files).unwrap();
            let switch = |from, to| index.switch(from, to, &repo.differences(from, to).unwrap());
            let text = || fs::read_to_string(folder.path().join("old")).unwrap();

            for in_the_way in ["in", "in/new", "in/new/inner"] {
                write_files(folder.path(), &[(in_the_way, "saved")]);
                assert!(switch(&first, &second).is_err(), "{in_the_way}");
                assert_eq!(fs::read_to_string(folder.path().join(in_the_way)).unwrap(), "saved");
                remove_by_force(&folder.path().join("in")).unwrap();
            }
            switch(&first, &second).unwrap();
            assert_eq!(text(), "second");
            assert_eq!(index.git.call(&["write-tree"]).oid().unwrap(), second);
            fs::write(folder.path().join("old"), "edited").unwrap();
            assert!(switch(&second, &first).is_err());
            assert_eq!(text(), "edited");
        }
    }
}
