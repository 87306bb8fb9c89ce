//! Telling whether a turn edited a package that it installed, by installing that once more.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Session, open_folders};
use crate::domain::{Code, Finding, Oid, Package};
use crate::error::{Cannot, Result};
use crate::process::Process;
use crate::stack::common::ecosystem::FreshInstall;
use crate::stack::ecosystems;
use crate::{disk, text};

const QUOTED_OUTPUT: usize = 600;

/// The packages that a fresh install gave otherwise.
#[derive(Default)]
pub(super) struct Rejected<'p> {
    /// Of each package.
    pub places: BTreeSet<&'p Vec<String>>,
    /// Notes on those that it did not give at all. An agent may have a cache or a registry of its own.
    pub failures: Vec<Finding>,
}

/// The new packages that one command installs.
struct Group<'p> {
    installer: &'static FreshInstall,
    /// Where it runs, from the top.
    folder: &'p str,
    /// Each with its own folder.
    packages: Vec<(&'p Package, &'p str)>,
}

struct Outcome {
    command: &'static str,
    log: PathBuf,
    succeeded: bool,
    /// For each package, whether the turn left it as this install did, if this install has it.
    is_same: Vec<Option<bool>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    /// As CI would.
    Exact,
    /// For a stale lock file, a failing script, or old packages that are out of reach.
    OnlyNewPackages,
}

impl Session<'_> {
    /// Compares `packages`, which lie below `top`, with those of a fresh clone of `tree`.
    pub(super) fn compare_with_fresh_install<'p>(
        &self,
        top: &Path,
        packages: impl Iterator<Item = &'p Package>,
        tree: &Oid,
    ) -> Result<Rejected<'p>> {
        let mut rejected = Rejected::default();
        for group in groups(packages) {
            // A host's turn ends in a process that may not have started any child yet.
            self.keep_children_off_the_checkout(tree)?;
            let exact = self.install(&group, Attempt::Exact, top, tree)?;
            // An install that broke off may have left a package unfinished.
            let trusted = exact.is_same.iter().map(|it| it.filter(|same| *same || exact.succeeded));
            let mut answers: Vec<_> = trusted.collect();
            if !exact.succeeded && answers.contains(&None) {
                let second = self.install(&group, Attempt::OnlyNewPackages, top, tree)?;
                for (answer, is_same) in answers.iter_mut().zip(second.is_same) {
                    *answer = answer.or(is_same.filter(|same| *same));
                }
            }
            let judged = || group.packages.iter().map(|it| it.0).zip(&answers);
            rejected
                .places
                .extend(judged().filter(|it| *it.1 == Some(false)).map(|it| &it.0.places));
            let unknown = judged().filter(|it| it.1.is_none()).map(|it| &it.0.name);
            rejected.failures.extend(exact.failure_to_give(unknown.collect()));
        }
        Ok(rejected)
    }

    fn install(&self, group: &Group, attempt: Attempt, top: &Path, tree: &Oid) -> Result<Outcome> {
        self.workspace.with_fresh_clone(tree, |clone| {
            let (folder, log) = (clone.join(group.folder), self.new_log("install")?);
            group.copy_settings(&self.workspace.checkout.top, clone)?;
            if attempt == Attempt::OnlyNewPackages {
                group.copy_other_packages(&self.repo().top, clone)?;
            }
            let command = (group.installer.commands)(&folder)[attempt as usize];
            self.journal.watcher.activity(&format!("running {command} in a fresh clone"));
            let _opened = open_folders([clone])?;
            let variables = group.installer.variables.iter();
            let process = variables
                .fold(Process::shell(command, &folder), |it, (name, value)| it.env(name, value));
            let succeeded =
                folder.is_dir() && process.run(&log, self.config.test.timeout)?.success();
            let compare = |place| (group.installer.is_same)(&top.join(place), &clone.join(place));
            let is_same = group.packages.iter().map(|it| compare(it.1)).collect();
            Ok(Outcome { command, log, succeeded, is_same })
        })
    }
}

fn groups<'p>(packages: impl Iterator<Item = &'p Package>) -> impl Iterator<Item = Group<'p>> {
    let mut groups = BTreeMap::new();
    for package in packages {
        let Some(place) = package.places.first() else { continue };
        let Some(installer) = ecosystems::fresh_install(place) else { continue };
        let folder = package.install.folder.as_str();
        let group = groups.entry(folder).or_insert(Group { installer, folder, packages: vec![] });
        group.packages.push((package, place.as_str()));
    }
    groups.into_values()
}

impl Group<'_> {
    fn copy_settings(&self, checkout: &Path, clone: &Path) -> Result<()> {
        let names = || self.installer.settings.iter();
        let folders = Path::new(self.folder).ancestors();
        for path in folders.flat_map(|folder| names().map(move |name| folder.join(name))) {
            let (from, to) = (checkout.join(&path), clone.join(&path));
            if from.is_file() && to.symlink_metadata().is_err() {
                copy_file(&from, &to)?;
            }
        }
        Ok(())
    }

    /// Without links and the installer's records, so that it looks at what is there.
    fn copy_other_packages(&self, copy: &Path, clone: &Path) -> Result<()> {
        let new: BTreeSet<_> = self.packages.iter().map(|it| copy.join(it.1)).collect();
        let folders: BTreeSet<_> = self.packages.iter().map(|it| &it.0.folder).collect();
        for folder in folders {
            let found = WalkDir::new(copy.join(folder)).into_iter().filter_entry(|it| {
                let is_record =
                    it.depth() == 1 && it.file_name().to_string_lossy().starts_with('.');
                !is_record && !new.contains(it.path())
            });
            for file in found.flatten().filter(|it| it.file_type().is_file()) {
                let Ok(path) = file.path().strip_prefix(copy) else { continue };
                copy_file(file.path(), &clone.join(path))?;
            }
        }
        Ok(())
    }
}

fn copy_file(from: &Path, to: &Path) -> Result<()> {
    disk::make_folder(to.parent().unwrap_or(to))?;
    fs::copy(from, to).map(drop).cannot("write", to)
}

impl Outcome {
    fn failure_to_give(&self, names: BTreeSet<&String>) -> Option<Finding> {
        let (command, names) = (self.command, text::list(names));
        let message = format!(
            "`{command}` in a fresh clone did not give these packages, so they could not be \
             checked for edits: {names}"
        );
        let hint = format!(
            "install them yourself, and run the tests; it ended with: {}",
            text::line(&text::tail_of_file(&self.log, QUOTED_OUTPUT))
        );
        (!names.is_empty()).then(|| Finding::new(Code::CheckUnavailable, message).hint(hint))
    }
}
