//! Keeping a child that runs in a copy away from the checkout.
//!
//! A shell with an active virtual environment names the checkout in `PATH` and `VIRTUAL_ENV`, so
//! an agent's `pip install` would write there.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

#[derive(Clone)]
struct Redirection {
    moves: Vec<(PathBuf, PathBuf)>,
    read_only: Vec<PathBuf>,
}

/// By the top of the copy.
static COPIES: Mutex<BTreeMap<PathBuf, Redirection>> = Mutex::new(BTreeMap::new());

/// For children that start in `copy`: variables name the counterpart of each place in `moves`,
/// and `read_only` cannot be written. `false` if this machine cannot see to the latter.
pub fn redirect(copy: &Path, moves: Vec<(PathBuf, PathBuf)>, read_only: Vec<PathBuf>) -> bool {
    let is_protected = read_only.is_empty() || bubblewrap().is_some();
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    copies.insert(copy.to_owned(), Redirection { moves, read_only });
    is_protected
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

/// What starts `command` with the shared folders read-only, and all else as it is.
pub(super) fn protect_shared(command: &Command) -> Option<Command> {
    let (_, Redirection { read_only, .. }) =
        find(command).filter(|it| !it.1.read_only.is_empty())?;
    let mut outer = Command::new(bubblewrap()?);
    outer.args(["--dev-bind", "/", "/"]).current_dir(command.get_current_dir()?);
    for path in &read_only {
        outer.arg("--ro-bind-try").args([path, path]);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer.arg("--").arg(command.get_program()).args(command.get_args());
    Some(outer)
}

fn bubblewrap() -> Option<&'static OsString> {
    static PROGRAM: OnceLock<Option<OsString>> = OnceLock::new();
    let find = || {
        let program = which::which("bwrap").ok()?;
        let mut trial = Command::new(&program);
        trial.args(["--dev-bind", "/", "/", "true"]).stderr(Stdio::null());
        trial.status().ok()?.success().then(|| program.into())
    };
    PROGRAM.get_or_init(find).as_ref()
}
