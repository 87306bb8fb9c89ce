//! Containment with bubblewrap: children see the machine read-only, but for what is opened to them.
//!
//! A sandbox belongs to a thread, as a run does. [`super::Process`] applies it to every child, so
//! that no runner or agent can forget to.

mod places;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};
use crate::text;

/// A user who is root would keep the right to mount. `/proc` would lead to our own view of the files.
const ISOLATION: &str = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc \
                         --new-session --die-with-parent --cap-drop ALL";

thread_local! {
    static CURRENT: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
}
/// Once any thread has a sandbox, one that was not handed it starts nothing.
static REQUIRED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub struct Sandbox {
    program: PathBuf,
    /// In this order a folder comes before what it holds, so the deeper rule wins.
    rules: BTreeMap<PathBuf, Access>,
}

/// Brings the thread's earlier sandbox back when dropped.
#[must_use]
pub struct Confinement(Option<Sandbox>);

impl Drop for Confinement {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Sandbox {
    /// One in which only the user's caches can be written, if this machine can provide it.
    pub fn open() -> Result<Self> {
        let unavailable = |why: String, remedy: &str| {
            let message = format!("`sandbox = true`, but {why}");
            Error::bad_input(message, format!("{remedy}, or take `sandbox` out of provegreen.toml"))
        };
        if !cfg!(target_os = "linux") {
            return Err(unavailable("it needs Linux".into(), "work in a Linux container"));
        }
        let program = which::which("bwrap").map_err(|_| {
            unavailable("`bwrap` is not on PATH".into(), "install the package `bubblewrap`")
        })?;
        let mut sandbox = Self { program, rules: BTreeMap::new() };
        sandbox.try_out().map_err(|why| {
            let why = format!("bubblewrap does not work here: {}", text::tail(why.trim(), 400));
            unavailable(why, "let it create namespaces (a container or AppArmor may forbid that)")
        })?;
        places::open_caches(&mut sandbox);
        Ok(sandbox)
    }

    fn try_out(&self) -> Result<(), String> {
        let trial = self.around(Command::new("true").current_dir("/")).output();
        let trial = trial.map_err(|cause| cause.to_string())?;
        trial.status.success().then_some(()).ok_or(String::from_utf8_lossy(&trial.stderr).into())
    }

    /// Paths that do not exist are passed over.
    pub fn set(&mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let real = paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
        self.rules.extend(real.map(|path| (path, access)));
    }

    /// Applies to the children that this thread starts from now on.
    pub fn enter(self) -> Confinement {
        REQUIRED.store(true, Ordering::SeqCst);
        Confinement(CURRENT.replace(Some(self)))
    }

    /// Changes the rules for a while, if this thread has a sandbox.
    pub fn amend(change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Option<Confinement>> {
        Self::current().map(|mut it| change(&mut it).map(|()| it.enter())).transpose()
    }

    pub fn current() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// What starts `command` in this thread's sandbox, if there is to be one.
    pub(super) fn wrap(command: &Command, is_agent: bool) -> io::Result<Option<Command>> {
        let Some(mut sandbox) = Self::current() else {
            let is_fine = !REQUIRED.load(Ordering::SeqCst);
            return is_fine.then_some(None).ok_or(io::Error::other("its thread has no sandbox"));
        };
        // From bubblewrap, a missing program would look like one that failed.
        let own_path = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|it| it.1);
        let path = own_path.map(ToOwned::to_owned).or(std::env::var_os("PATH"));
        let folder = command.get_current_dir().unwrap_or(Path::new("/"));
        which::which_in(command.get_program(), path, folder).or(Err(io::ErrorKind::NotFound))?;
        if is_agent {
            places::open_agent_state(&mut sandbox);
        }
        Ok(Some(sandbox.around(command)))
    }

    fn around(&self, command: &Command) -> Command {
        let mut outer = Command::new(&self.program);
        outer.args(ISOLATION.split(' '));
        for folder in places::TEMPORARY.iter().filter(|it| Path::new(it).is_dir()) {
            outer.args(["--tmpfs", folder]);
        }
        let named = places::named_in_temporary(command, self.rules.keys());
        let mut rules: BTreeMap<_, _> = named.into_iter().map(|it| (it, Access::Read)).collect();
        rules.extend(self.rules.clone());
        for (path, access) in &rules {
            let flag = if *access == Access::Write { "--bind-try" } else { "--ro-bind-try" };
            outer.arg(flag).args([path, path]);
        }
        if let Some(folder) = command.get_current_dir() {
            outer.arg("--chdir").arg(folder);
        }
        outer.env("TMPDIR", "/tmp");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => outer.env(name, value),
                None => outer.env_remove(name),
            };
        }
        outer.arg("--").arg(command.get_program()).args(command.get_args());
        outer
    }
}
