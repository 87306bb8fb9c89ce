//! What mutants may write and, with `sandbox = true`, agents and the project's own commands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Session;
use crate::config::Config;
use crate::disk;
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::process::{Access, Confinement, Sandbox};
use crate::referee::rules::{FileKind, Layout};
use crate::stack::{ecosystems, effects, source};
use crate::workspace::Repo;

/// Bubblewrap's start takes longer with the square of its mounts.
const MOST_MOUNTS: usize = 200;

/// The sandbox that the configuration asks for, or why a run cannot start without it.
pub fn sandbox_for(config: &Config, checkout: &Repo) -> Result<Option<Sandbox>> {
    if !config.sandbox {
        return Ok(None);
    }
    let mut sandbox = Sandbox::open(&ecosystems::sandbox_needs())?;
    open_configured(&mut sandbox, config, checkout)?;
    sandbox.set(Access::Read, [&checkout.top]);
    Ok(Some(sandbox))
}

fn open_configured(sandbox: &mut Sandbox, config: &Config, checkout: &Repo) -> Result<()> {
    writable_places(config, checkout).map(|places| sandbox.set(Access::Write, places))
}

pub(super) fn writable_places(config: &Config, checkout: &Repo) -> Result<Vec<PathBuf>> {
    let place = |named: &String| {
        let in_home = named.strip_prefix("~/").zip(std::env::home_dir());
        let path = in_home.map_or_else(|| checkout.root.join(named), |(it, home)| home.join(it));
        if !path.exists() {
            let message = format!("`sandbox_writable` names {named}, which does not exist");
            return Err(config.blame(named, Error::bad_input(message, "create it, or take it out")));
        }
        Ok(path)
    };
    config.sandbox_writable.iter().map(place).collect()
}

pub fn confine_to(mut sandbox: Sandbox, repo: &Repo) -> Result<Confinement> {
    open_work_tree(&mut sandbox, repo).map(|()| sandbox.enter())
}

/// Opens the copy and its runners' cache, and nothing of git's, which holds the record.
pub(super) fn open_work_tree(sandbox: &mut Sandbox, repo: &Repo) -> Result<()> {
    disk::make_folder(&repo.cache())?;
    sandbox.set(Access::Write, [&repo.top, &repo.cache()]);
    sandbox.set(Access::Read, repo.git_places());
    Ok(())
}

pub fn open_folders<'a>(
    folders: impl IntoIterator<Item = &'a Path>,
) -> Result<Option<Confinement>> {
    Sandbox::amend(|sandbox| {
        sandbox.set(Access::Write, folders);
        Ok(())
    })
}

impl Session<'_> {
    /// For mutants in `copy`, and for their control run. `None` if this machine has no sandbox. It
    /// costs a temporary folder, and at most one trial of a launcher.
    pub(super) fn sandbox_for_mutants(&self, copy: &Repo) -> Result<Option<Sandbox>> {
        // Beside other tests, not even the places under `sandbox_writable` may be shared.
        if let Some(mut apart) = Sandbox::current().filter(Sandbox::is_cut_off) {
            return open_work_tree(&mut apart, copy).map(|()| Some(apart));
        }
        let needs = ecosystems::sandbox_needs();
        let Some(mut sandbox) = Sandbox::for_mutants(&needs)? else { return Ok(None) };
        open_configured(&mut sandbox, self.config, &self.workspace.checkout)?;
        sandbox.protect(&self.workspace.checkout.top);
        open_work_tree(&mut sandbox, copy)?;
        Ok(Some(sandbox))
    }

    /// Why mutants must not run without a sandbox, if running the files in `start` could write.
    pub(super) fn could_write(&self, tree: &Oid, start: &[&str]) -> Result<Option<String>> {
        let mut paths = self.repo().files(tree)?;
        paths.retain(|path| source::is_code(path));
        let files = self.repo().read(tree, &paths)?;
        let writer = effects::first_writer(start, &files);
        Ok(writer
            .map(|(path, word)| format!("{path} could write or delete files, through `{word}`")))
    }

    /// Makes `frozen`, which are among the project's `files`, read-only.
    pub(super) fn freeze(&self, frozen: &[&str], files: &[String]) -> Result<Option<Confinement>> {
        Sandbox::amend(|sandbox| {
            let places = cover(frozen, files).unwrap_or_else(|some| {
                self.journal.watcher.remark(
                    "the sandbox cannot hold this many frozen files; the gates still judge them all",
                );
                some
            });
            self.pin(sandbox, &places);
            Ok(())
        })
    }

    /// For a run of the tests or checks on `tree`. They may write data, but not themselves.
    pub(super) fn freeze_for_tests(&self, tree: &Oid) -> Result<Option<Confinement>> {
        Sandbox::amend(|sandbox| {
            let layout = Layout::new(&self.config.test, self.workspace.start.inputs.clone());
            let is_frozen = |path: &String| match layout.kind(path) {
                FileKind::Test => source::is_source_path(path),
                kind => kind == FileKind::Protected,
            };
            // Whole folders stay open here, since some tools build beside the tests.
            let mut frozen: Vec<_> =
                self.repo().files(tree)?.into_iter().filter(is_frozen).collect();
            let new = self.repo().changed_paths(&self.workspace.start.tree, tree)?;
            frozen.sort_by_cached_key(|it| (layout.kind(it) == FileKind::Test, !new.contains(it)));
            self.pin(sandbox, &first_that_fit(frozen.iter().map(String::as_str)));
            Ok(())
        })
    }

    /// The pre-commit hook stages files, which takes the copy's `.git`.
    pub fn open_git(&self) -> Result<Option<Confinement>> {
        open_folders([self.repo().top.join(".git").as_path()])
    }

    /// A mount cannot be moved, so each folder above a read-only place is made one too.
    fn pin(&self, sandbox: &mut Sandbox, places: &[&str]) {
        let repo = self.repo();
        let is_real = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
        let places: Vec<_> = places.iter().map(|it| repo.root.join(it)).filter(is_real).collect();
        let above = places.iter().flat_map(|place| place.ancestors().skip(1));
        sandbox.set(Access::Write, above.filter(|folder| folder.starts_with(&repo.top)));
        sandbox.set(Access::Read, &places);
    }
}

fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// The files themselves or, if they are too many, the folders that hold nothing else.
/// `Err` has as many as fit.
fn cover<'a>(frozen: &[&'a str], files: &[String]) -> Result<Vec<&'a str>, Vec<&'a str>> {
    let singly = first_that_fit(frozen.iter().copied());
    if singly.len() == frozen.len() {
        return Ok(singly);
    }
    let is_frozen = BTreeSet::from_iter(frozen.iter().copied());
    let others = files.iter().filter(|file| !is_frozen.contains(file.as_str()));
    let mixed: BTreeSet<_> = others.flat_map(|file| folders_of(file)).collect();
    let topmost = |file: &&'a str| folders_of(file).find(|it| !mixed.contains(it)).unwrap_or(file);
    let mut places = Vec::from_iter(frozen.iter().map(topmost).collect::<BTreeSet<_>>());
    places.sort_by_key(|place| folders_of(place).count());
    let fitting = first_that_fit(places.iter().copied());
    if fitting.len() == places.len() { Ok(fitting) } else { Err(fitting) }
}

fn first_that_fit<'a>(places: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut mounts = BTreeSet::new();
    let fits = |place: &&'a str| {
        mounts.extend(folders_of(place).chain([*place]));
        mounts.len() <= MOST_MOUNTS
    };
    places.take_while(fits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_frozen_files_are_covered_by_folders_that_hold_no_code() {
        let tests: Vec<_> = (0..500).map(|number| format!("api/tests/unit/{number}.py")).collect();
        let mut frozen: Vec<_> = tests.iter().map(String::as_str).collect();
        frozen.push("api/a_test.py");
        let mut files = [tests.clone(), vec!["api/a_test.py".into(), "api/a.py".into()]].concat();
        assert_eq!(cover(&frozen[499..], &files), Ok(frozen[499..].to_vec()));
        assert_eq!(cover(&frozen, &files), Ok(vec!["api/a_test.py", "api/tests"]));
        files.push("api/tests/unit/code.py".into());
        assert!(cover(&frozen, &files).is_err_and(|some| some[0] == "api/a_test.py"));
    }
}
