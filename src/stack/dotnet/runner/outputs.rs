//! The folders in the tree that a build fills. Each run finds them empty, so that nothing stale or
//! planted lies beside the tests, and leaves them as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use walkdir::WalkDir;

use super::msbuild::{BuildOptions, MsBuild, SUFFIX};
use super::solution::Solution;
use crate::disk;
use crate::error::Result;

/// For each file, what any write to it changes.
type Stamps = BTreeMap<PathBuf, (u64, u64, i64, i64)>;

/// The last build, which lies in the cache. A run of the same files needs no other.
#[derive(Default)]
pub struct LastBuild(Mutex<Option<Record>>);

struct Record {
    sources: Stamps,
    outputs: Stamps,
    assemblies: BTreeSet<PathBuf>,
    options: BuildOptions,
}

pub struct Outputs<'a> {
    top: &'a Path,
    store: PathBuf,
    folders: Vec<PathBuf>,
    last: &'a LastBuild,
    /// Of the build that the folders hold now.
    record: Option<Record>,
    sources: Stamps,
}

impl<'a> Outputs<'a> {
    pub fn clear(msbuild: &'a MsBuild, solution: &Solution, last: &'a LastBuild) -> Result<Self> {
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
        let all = all.filter(|it| it.is_absolute()).filter(is_ours);
        let mut folders = Vec::from_iter(BTreeSet::from_iter(all.map(Path::to_owned)));
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        disk::remove_folder(&store.join("found"))?;
        for (number, folder) in folders.iter().enumerate().filter(|(_, it)| it.exists()) {
            match msbuild.is_checkout {
                true => disk::remove_folder(folder)?,
                false => shift(folder, &place(&store, "found", number))?,
            }
        }
        let mut outputs = Self { top, store, folders, last, record: None, sources: Stamps::new() };
        outputs.sources = outputs.stamps_of_sources();
        Ok(outputs)
    }

    /// Brings the last build back, if it is of these very files and has all that is wanted.
    pub fn reuse(&mut self, wanted: &BTreeSet<PathBuf>, options: BuildOptions) -> Result<bool> {
        let record = self.last.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        let fits = |it: &Record| {
            it.sources == self.sources
                && wanted.is_subset(&it.assemblies)
                && (it.options.with_host || !options.with_host)
        };
        let Some(record) = record.filter(fits) else { return Ok(false) };
        for (number, folder) in self.folders.iter().enumerate() {
            shift(&place(&self.store, "built", number), folder)?;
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
    pub fn note(&mut self, assemblies: BTreeSet<PathBuf>, options: BuildOptions) {
        let (sources, outputs) = (self.stamps_of_sources(), stamps(&self.folders, &[]));
        let is_whole =
            sources == self.sources && assemblies.iter().all(|it| outputs.contains_key(it));
        self.record = is_whole.then_some(Record { sources, outputs, assemblies, options });
    }

    fn stamps_of_sources(&self) -> Stamps {
        stamps(&[self.top.to_owned()], &self.folders)
    }
}

impl Drop for Outputs<'_> {
    fn drop(&mut self) {
        let _ = disk::remove_folder(&self.store.join("built"));
        for (number, folder) in self.folders.iter().enumerate() {
            if self.record.is_some() {
                let _ = shift(folder, &place(&self.store, "built", number));
            }
            let _ = disk::remove_folder(folder);
            let _ = shift(&place(&self.store, "found", number), folder);
            // Only empty folders go.
            let _ = folder.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
        *self.last.0.lock().unwrap_or_else(PoisonError::into_inner) = self.record.take();
    }
}

fn place(store: &Path, kind: &str, number: usize) -> PathBuf {
    store.join(kind).join(number.to_string())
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
        Some((entry.into_path(), (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
    };
    entries.flatten().filter_map(stamp).collect()
}
