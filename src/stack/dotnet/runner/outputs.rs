//! The folders in the tree that a build fills. Each run finds only committed files there, so that
//! nothing stale or planted lies beside the tests, and leaves them as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::msbuild::{BuildOptions, MsBuild, SUFFIX};
use super::solution::Solution;
use crate::disk;
use crate::domain::Oid;
use crate::error::{Cannot, Error, Result};
use crate::harness::launch;
use crate::process::Process;

/// A verdict comes back to the head's build after its probes and old forms.
const MOST_KEPT: usize = 4;
/// Through such a file a web project serves what lies in `obj/`, which is not kept.
const MANIFEST: &str = ".staticwebassets.runtime.json";

type Stamps = BTreeMap<PathBuf, Stamp>;

#[derive(PartialEq)]
enum Stamp {
    /// What any write to the file changes.
    Written(u64, u64, i64, i64),
    /// For code, which experiments replace and put back.
    Content(Oid),
}

/// The last builds, oldest first. They lie in the cache, and a run of the same files needs no other.
#[derive(Default)]
pub struct KeptBuilds(Mutex<Vec<Record>>);

impl KeptBuilds {
    fn records(&self) -> MutexGuard<'_, Vec<Record>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Record {
    place: TempDir,
    sources: Stamps,
    outputs: Stamps,
    assemblies: BTreeSet<PathBuf>,
    options: BuildOptions,
    /// Its tests load nothing that a later build could have replaced.
    stands_alone: bool,
}

pub struct Outputs<'a> {
    top: &'a Path,
    store: PathBuf,
    folders: Vec<PathBuf>,
    /// No assembly is written anywhere else.
    has_all_folders: bool,
    /// Where each committed file of theirs lies meanwhile, and where it belongs.
    committed: Vec<(PathBuf, PathBuf)>,
    kept: &'a KeptBuilds,
    /// Of the build that the folders hold now.
    record: Option<Record>,
    sources: Stamps,
}

impl<'a> Outputs<'a> {
    pub fn clear(msbuild: &'a MsBuild, solution: &Solution, kept: &'a KeptBuilds) -> Result<Self> {
        let (top, store) = (&*msbuild.top, msbuild.cache.join("outputs"));
        let is_ours = |folder: &&Path| {
            let real = folder.ancestors().find_map(|it| it.canonicalize().ok());
            let mut projects = solution.projects.iter().map(|it| msbuild.root.join(&it.path));
            match msbuild.is_checkout {
                true => folder.extension().is_some_and(|it| it == &SUFFIX[1..]),
                false => {
                    real.is_some_and(|it| it.starts_with(top))
                        && !projects.any(|it| it.starts_with(folder))
                }
            }
        };
        // What no test references is not built again, and `test.before` may have made it for them.
        let built = solution.test_projects().flat_map(|it| solution.closure(it));
        let all = built.flat_map(|it| &it.targets).filter_map(|it| it.assembly().parent());
        let (ours, others): (BTreeSet<_>, _) = all.partition(|it| it.is_absolute() && is_ours(it));
        let mut folders = Vec::from_iter(ours.into_iter().map(Path::to_owned));
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        disk::remove_folder(&store.join("found"))?;
        if kept.records().is_empty() {
            disk::remove_folder(&store.join("built"))?;
        }
        let mut committed = Vec::new();
        for (number, folder) in folders.iter().enumerate() {
            let usual = if msbuild.is_checkout { &folder.with_extension("") } else { folder };
            let names = committed_in(usual, top)?;
            let aside =
                if msbuild.is_checkout { usual } else { &place(&store.join("found"), number) };
            committed.extend(names.iter().map(|name| (aside.join(name), folder.join(name))));
        }
        for (number, folder) in folders.iter().enumerate() {
            match msbuild.is_checkout {
                true => disk::remove_folder(folder)?,
                false => shift(folder, &place(&store.join("found"), number))?,
            }
        }
        let (record, sources, has_all_folders) = (None, Stamps::new(), others.is_empty());
        let mut outputs =
            Self { top, store, folders, has_all_folders, committed, kept, record, sources };
        outputs.sources = outputs.stamps_of_sources();
        // Also a build that fails, and so is never noted, replaces what lies outside the folders.
        kept.records().retain(|it| it.stands_alone || it.sources == outputs.sources);
        Ok(outputs)
    }

    /// Readies the folders for a build.
    pub fn add_committed_files(&self) -> Result<()> {
        for (aside, place) in &self.committed {
            disk::copy(aside, place)?;
            // The build replaces only what is older than its sources.
            if !place.is_symlink() {
                let long_ago = UNIX_EPOCH + Duration::from_secs(1);
                File::open(place)
                    .and_then(|it| it.set_modified(long_ago))
                    .cannot("write", place)?;
            }
        }
        Ok(())
    }

    /// Brings a kept build back, if one is of these very files and has all that is wanted.
    pub fn reuse(&mut self, wanted: &BTreeSet<PathBuf>, options: BuildOptions) -> Result<bool> {
        let fits = |it: &mut Record| {
            it.sources == self.sources
                && wanted.is_subset(&it.assemblies)
                && (it.options.with_host || !options.with_host)
        };
        let Some(record) = self.kept.records().extract_if(.., fits).next() else {
            return Ok(false);
        };
        for (number, folder) in self.folders.iter().enumerate() {
            shift(&place(record.place.path(), number), folder)?;
        }
        self.record = Some(record);
        if self.tidy()? {
            return Ok(true);
        }
        self.record = None;
        self.folders.iter().try_for_each(|it| disk::remove_folder(it)).map(|()| false)
    }

    /// Removes the files that tests have added. Returns whether all is then as it was built.
    pub fn tidy(&self) -> Result<bool> {
        let Some(Record { outputs, .. }) = &self.record else { return Ok(false) };
        let mut now = stamps(&self.folders, &[]);
        for (path, _) in now.extract_if(.., |path, _| !outputs.contains_key(path)) {
            disk::remove(&path)?;
        }
        Ok(now == *outputs)
    }

    /// Notes a build without errors, unless it wrote files that would not be kept with it.
    pub fn note(
        &mut self,
        assemblies: BTreeSet<PathBuf>,
        options: BuildOptions,
        has_own_targets: bool,
    ) -> Result<()> {
        let (sources, outputs) = (self.stamps_of_sources(), stamps(&self.folders, &[]));
        let is_whole =
            sources == self.sources && assemblies.iter().all(|it| outputs.contains_key(it));
        let has_manifest = outputs.keys().any(|it| it.to_string_lossy().ends_with(MANIFEST));
        let stands_alone = self.has_all_folders && !has_manifest && !has_own_targets;
        let builds = self.store.join("built");
        disk::make_folder(&builds)?;
        let place = tempfile::tempdir_in(&builds).cannot("write in", &builds)?;
        self.record = is_whole.then_some(Record {
            place,
            sources,
            outputs,
            assemblies,
            options,
            stands_alone,
        });
        Ok(())
    }

    fn stamps_of_sources(&self) -> Stamps {
        let committed = self.committed.iter().map(|(aside, _)| aside.clone());
        stamps(&Vec::from_iter(committed.chain([self.top.to_owned()])), &self.folders)
    }
}

impl Drop for Outputs<'_> {
    fn drop(&mut self) {
        for (number, folder) in self.folders.iter().enumerate() {
            if let Some(record) = &self.record {
                let _ = shift(folder, &place(record.place.path(), number));
            }
            let _ = disk::remove_folder(folder);
            let _ = shift(&place(&self.store.join("found"), number), folder);
            // Only empty folders go.
            let _ = folder.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        let mut records = self.kept.records();
        records.extend(self.record.take());
        if records.len() > MOST_KEPT {
            records.remove(0);
        }
    }
}

/// From `folder`, the files in it that git has staged. In a copy, those are the tree's.
fn committed_in(folder: &Path, top: &Path) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let list = Process::new("git", folder).args(["ls-files", "-z"]);
    let listed = launch::ask(list, Duration::from_secs(60))?;
    if listed.is_none() && top.join(".git").exists() {
        let message = format!("`git ls-files` fails in {}", folder.display());
        return Err(Error::broken(message, "run it there, and mend what git reports"));
    }
    let listed = listed.unwrap_or_default();
    let names = listed.split_terminator('\0').filter(|name| folder.join(name).exists());
    Ok(names.map(str::to_owned).collect())
}

fn place(store: &Path, number: usize) -> PathBuf {
    store.join(number.to_string())
}

/// Moves a folder, if there is one.
fn shift(from: &Path, to: &Path) -> Result<()> {
    if from.exists() { disk::move_to(from, to) } else { Ok(()) }
}

fn stamps(folders: &[PathBuf], except: &[PathBuf]) -> Stamps {
    let entries = folders.iter().flat_map(|folder| {
        WalkDir::new(folder).into_iter().filter_entry(|entry| {
            let is_skipped = [".git", "node_modules"].iter().any(|it| entry.file_name() == *it);
            !is_skipped && except.iter().all(|it| it != entry.path())
        })
    });
    let stamp = |entry: walkdir::DirEntry| {
        let file = entry.path().symlink_metadata().ok().filter(|it| !it.is_dir())?;
        let is_code = file.is_file() && entry.path().extension().is_some_and(|it| it == "cs");
        let stamp = match is_code.then(|| fs::read(entry.path())) {
            Some(Ok(code)) => Stamp::Content(Oid::of(&code)),
            _ => Stamp::Written(file.ino(), file.len(), file.ctime(), file.ctime_nsec()),
        };
        Some((entry.into_path(), stamp))
    };
    entries.flatten().filter_map(stamp).collect()
}
