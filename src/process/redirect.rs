//! Keeping a child that runs in a copy away from the checkout.
//!
//! A shell with an active virtual environment names the checkout in `PATH` and `VIRTUAL_ENV`, so
//! an agent's `pip install` would write there.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::Sandbox;

#[derive(Clone)]
struct Redirection {
    moves: Vec<(PathBuf, PathBuf)>,
    protection: Option<Sandbox>,
}

/// By the top of the copy.
static COPIES: Mutex<BTreeMap<PathBuf, Redirection>> = Mutex::new(BTreeMap::new());

/// For children that start in `copy`: variables name the counterpart of each place in `moves`,
/// and those that have no other sandbox get `protection`.
pub fn redirect(copy: &Path, moves: Vec<(PathBuf, PathBuf)>, protection: Option<Sandbox>) {
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    copies.insert(copy.to_owned(), Redirection { moves, protection });
}

/// Removes the sandboxes' temporary folders. No child may start afterwards.
pub fn end_redirections() {
    COPIES.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

fn find(command: &Command) -> Option<(PathBuf, Redirection)> {
    let (folder, copies) = (command.get_current_dir()?, COPIES.lock().ok()?);
    folder.ancestors().find_map(|top| Some((top.to_owned(), copies.get(top)?.clone())))
}

pub(super) fn rewrite_variables(command: &mut Command) {
    let Some((copy, Redirection { moves, .. })) = find(command) else { return };
    let counterpart = |place: &Path| -> Option<PathBuf> {
        let mut found =
            moves.iter().filter_map(|(from, to)| Some((to, place.strip_prefix(from).ok()?)));
        let (to, rest) = found.next().filter(|_| !place.starts_with(&copy))?;
        let moved: PathBuf = to.join(rest).components().collect();
        // A URL has further slashes in front.
        let slashes = place.as_os_str().as_bytes().iter().take_while(|it| **it == b'/').count();
        let mut value = OsString::from("/".repeat(slashes.saturating_sub(1)));
        value.push(&moved);
        // A folder that the copy lacks is a tool's own, such as CARGO_HOME in CI.
        (!rest.starts_with(".git") && (moved.exists() || !place.is_dir())).then(|| value.into())
    };
    let mut variables: BTreeMap<_, _> = env::vars_os().map(|(name, it)| (name, Some(it))).collect();
    let own = command.get_envs().map(|(name, it)| (name.to_owned(), it.map(OsStr::to_owned)));
    variables.extend(own.collect::<Vec<_>>());
    variables.remove(OsStr::new("HOME"));
    for (name, value) in variables {
        let parts: Vec<_> = value.iter().flat_map(env::split_paths).collect();
        let moved: Vec<_> = parts.iter().map(|it| counterpart(it).unwrap_or(it.clone())).collect();
        if moved != parts
            && let Ok(value) = env::join_paths(moved)
        {
            command.env(name, value);
        }
    }
}

pub(super) fn protection_for(command: &Command) -> Option<Sandbox> {
    find(command)?.1.protection
}
