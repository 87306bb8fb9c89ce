//! Containment: children can write only what is opened to them.
//!
//! A sandbox belongs to a thread, as a run does. [`super::Process`] applies it to every child, so
//! that no runner or agent can forget to.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod overlay;
mod places;
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
mod sockets;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{env, io};

use tempfile::TempDir;

pub use overlay::Overlay;
pub use places::ToolNeeds;

use crate::error::{Error, Result};
use crate::{disk, text};

thread_local! {
    static CURRENT: RefCell<Option<Sandbox>> = const { RefCell::new(None) };
}
/// Once `sandbox = true` holds for any thread, one that was not handed a sandbox starts nothing.
static REQUIRED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Writes seem to work, and are thrown away. Only bubblewrap can do that.
    Discard,
}

/// In this order a folder comes before what it holds, so the deeper rule wins.
type Rules = BTreeMap<PathBuf, Access>;
/// Rules that open this are no containment. They only keep some folders from being written.
const EVERYTHING: &str = "/";

fn opens_everything(rules: &Rules) -> bool {
    rules.get(Path::new(EVERYTHING)) == Some(&Access::Write)
}

#[derive(Clone)]
enum Tool {
    Bubblewrap(PathBuf),
    /// It cannot take a part of a writable folder out again.
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt,
}

#[derive(Clone)]
pub struct Sandbox {
    tool: Tool,
    rules: Rules,
    /// Where children put temporary files, unless the tool gives them a `/tmp` of their own.
    temporary: Option<Arc<TempDir>>,
    /// For the tools that have to be told of `temporary`.
    temporary_options: Vec<(&'static str, &'static str)>,
    /// It is for all of a run's children, and not only for mutants.
    is_required: bool,
    /// Children reach no network and no socket.
    is_cut_off: bool,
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
    pub fn open(needs: &[&ToolNeeds]) -> Result<Self> {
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
        let mut sandbox = Self { is_required: true, ..Self::with(Tool::Bubblewrap(program)) };
        sandbox.try_out().map_err(|why| {
            let why = format!("bubblewrap does not work here: {}", text::tail(why.trim(), 400));
            unavailable(why, "let it create namespaces (a container or AppArmor may forbid that)")
        })?;
        places::open_caches(&mut sandbox);
        places::open_build_caches(&mut sandbox, needs);
        Ok(sandbox)
    }

    /// One in which only build caches and a private temporary folder can be written.
    /// `None` if nothing on this machine can provide it.
    pub fn for_mutants(needs: &[&ToolNeeds]) -> Result<Option<Self>> {
        let tool = Self::current().map(|it| it.tool).or_else(best_tool);
        tool.map(|tool| Self::with_build_caches(tool, needs)).transpose()
    }

    /// As [`Self::for_mutants`], and with no way to a server: for tests that run beside others.
    pub fn apart(needs: &[&ToolNeeds]) -> Result<Option<Self>> {
        let tool = tool_to_protect(&[]).filter(|tool| !matches!(tool, Tool::Seatbelt));
        let sandbox = tool.map(|tool| Self::with_build_caches(tool, needs)).transpose()?;
        Ok(sandbox.map(|sandbox| Self { is_cut_off: true, ..sandbox }))
    }

    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// As [`Self::for_mutants`], for tests in `folder` that must leave it as it is. Where the
    /// machine allows, they can write to it all the same.
    pub fn preserving(folder: &Path, needs: &[&ToolNeeds]) -> Result<Option<Self>> {
        let Some(tool) = tool_to_protect(&[folder]) else { return Ok(None) };
        let mut sandbox = Self::with_build_caches(tool, needs)?;
        sandbox.protect(folder);
        let mut discarding = sandbox.clone();
        discarding.set(Access::Discard, [folder]);
        let can_discard = sandbox.has_own_tmp() && discarding.try_out().is_ok();
        Ok(Some(if can_discard { discarding } else { sandbox }))
    }

    /// One in which all but `folders` can be written, and `record` even if one of them holds it.
    /// `None` if nothing here can provide it.
    pub fn protecting(
        folders: &[&Path],
        record: &Path,
        needs: &[&ToolNeeds],
    ) -> Result<Option<Self>> {
        let Some(mut sandbox) = tool_to_protect(folders).map(Self::with) else { return Ok(None) };
        sandbox.set(Access::Write, [EVERYTHING]);
        sandbox.set(Access::Read, folders);
        sandbox
            .set(Access::Write, folders.iter().any(|it| record.starts_with(it)).then_some(record));
        if env::temp_dir().canonicalize().is_ok_and(|it| sandbox.bars_new_entries_in(&it)) {
            sandbox.add_temporary_folder(needs)?;
        }
        places::make_ahead(places::of_tools(needs), |it| sandbox.bars_new_entries_in(it));
        Ok(Some(sandbox))
    }

    /// The same one, in which no daemon can be asked to write. Only bubblewrap can provide that.
    pub fn cut_off(&self) -> Option<Self> {
        let sandbox = Self { is_cut_off: true, ..self.clone() };
        (sandbox.has_own_tmp() && sandbox.try_out().is_ok()).then_some(sandbox)
    }

    /// Under Landlock, no folder above a protected one can get a new entry.
    pub fn bars_new_entries_in(&self, folder: &Path) -> bool {
        let mut protected = self.rules.iter().filter(|(_, access)| **access == Access::Read);
        !matches!(self.tool, Tool::Bubblewrap(_) | Tool::Seatbelt)
            && protected.any(|(path, _)| path != folder && path.starts_with(folder))
    }

    fn with_build_caches(tool: Tool, needs: &[&ToolNeeds]) -> Result<Self> {
        let mut sandbox = Self::with(tool);
        if !sandbox.has_own_tmp() {
            sandbox.add_temporary_folder(needs)?;
        }
        places::open_build_caches(&mut sandbox, needs);
        Ok(sandbox)
    }

    fn add_temporary_folder(&mut self, needs: &[&ToolNeeds]) -> Result<()> {
        let folder = disk::temporary_folder()?;
        let locks = needs.iter().flat_map(|it| (it.lock_folders)());
        self.set(Access::Write, locks.chain([folder.path().to_owned()]));
        self.temporary_options = needs.iter().filter_map(|it| it.temporary_option).collect();
        self.temporary = Some(Arc::new(folder));
        Ok(())
    }

    /// A clone shares its temporary folder until then.
    pub fn renew_temporary_folder(&mut self) -> Result<()> {
        let Some(shared) = self.temporary.take() else { return Ok(()) };
        let (shared, own) = (shared.path().canonicalize().ok(), disk::temporary_folder()?);
        self.rules.retain(|path, _| Some(path) != shared.as_ref());
        self.set(Access::Write, [own.path()]);
        self.temporary = Some(Arc::new(own));
        Ok(())
    }

    fn with(tool: Tool) -> Self {
        Self {
            tool,
            rules: Rules::new(),
            temporary: None,
            temporary_options: Vec::new(),
            is_required: false,
            is_cut_off: false,
        }
    }

    fn try_out(&self) -> Result<(), String> {
        let mut trial = Command::new("/bin/sh");
        trial.args(["-c", ":"]).current_dir("/");
        let trial = self.wrap(&mut trial).and_then(|()| trial.output());
        let trial = trial.map_err(|cause| cause.to_string())?;
        trial.status.success().then_some(()).ok_or(String::from_utf8_lossy(&trial.stderr).into())
    }

    pub fn discards_writes(&self) -> bool {
        self.rules.values().any(|access| *access == Access::Discard)
    }

    /// Whether each child gets an empty `/tmp`.
    pub fn has_own_tmp(&self) -> bool {
        matches!(self.tool, Tool::Bubblewrap(_))
    }

    /// Makes `folder` read-only, by closing whatever was opened around it too.
    pub fn protect(&mut self, folder: &Path) {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        self.rules.retain(|path, _| !real.starts_with(path));
        self.set(Access::Read, [real]);
    }

    /// Paths that do not exist are passed over.
    pub fn set(&mut self, access: Access, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let real = paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok());
        self.rules.extend(real.map(|path| (path, access)));
    }

    /// Applies to the children that this thread starts from now on.
    pub fn enter(self) -> Confinement {
        REQUIRED.fetch_or(self.is_required, Ordering::SeqCst);
        Confinement(CURRENT.replace(Some(self)))
    }

    /// Changes the rules for a while, if this thread has a sandbox.
    pub fn amend(change: impl FnOnce(&mut Self) -> Result<()>) -> Result<Option<Confinement>> {
        Self::current().map(|mut it| change(&mut it).map(|()| it.enter())).transpose()
    }

    pub fn current() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone)
    }

    /// The sandbox for this thread's next child, if there is to be one.
    pub(super) fn for_child(is_agent: bool) -> io::Result<Option<Self>> {
        let Some(mut sandbox) = Self::current() else {
            let is_fine = !REQUIRED.load(Ordering::SeqCst);
            return is_fine.then_some(None).ok_or(io::Error::other("its thread has no sandbox"));
        };
        if is_agent {
            places::open_agent_state(&mut sandbox);
        }
        Ok(Some(sandbox))
    }

    /// Makes `command` the one that [`Self::spawn`] takes. Its streams must not be set yet.
    pub(super) fn wrap(&self, command: &mut Command) -> io::Result<()> {
        if let Some(folder) = &self.temporary {
            places::redirect_temporary_files(command, folder.path(), &self.temporary_options);
        }
        let mut outer = match &self.tool {
            Tool::Bubblewrap(program) => {
                bubblewrap::launcher(program, &self.rules, self.is_cut_off, command)
            }
            Tool::Seatbelt => seatbelt::launcher(&self.rules, command.get_current_dir()),
            #[cfg(target_os = "linux")]
            Tool::Landlock => return Ok(()),
        };
        // From a launcher, a missing program would look like one that failed.
        let folder = command.get_current_dir().unwrap_or(Path::new("/"));
        let path = places::variable_of(command, "PATH");
        which::which_in(command.get_program(), path, folder).or(Err(io::ErrorKind::NotFound))?;
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => outer.env(name, value),
                None => outer.env_remove(name),
            };
        }
        outer.arg(command.get_program()).args(command.get_args());
        *command = outer;
        Ok(())
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Landlock asks"))]
    pub(super) fn spawn(&self, command: &mut Command, logs: &[PathBuf]) -> io::Result<Child> {
        #[cfg(target_os = "linux")]
        if matches!(self.tool, Tool::Landlock) {
            let (mut opened, closed): (Vec<_>, Vec<_>) =
                self.rules.keys().cloned().partition(|path| self.rules[path] == Access::Write);
            if opens_everything(&self.rules) {
                opened.retain(|path| closed.iter().all(|it| !it.starts_with(path)));
                opened.extend(landlock::all_but(&closed));
            }
            let writable = opened.iter().chain(logs).map(PathBuf::as_path);
            return landlock::spawn(command, writable, self.is_cut_off);
        }
        command.spawn()
    }
}

/// The quickest that confines well.
fn best_tool() -> Option<Tool> {
    #[cfg(target_os = "linux")]
    if landlock::is_available() {
        let better = if landlock::forbids_truncating() { None } else { launcher() };
        return better.or(Some(Tool::Landlock));
    }
    launcher()
}

/// The one that best keeps the user's `folders` as they are, if any can.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Landlock asks"))]
fn tool_to_protect(folders: &[&Path]) -> Option<Tool> {
    let launcher = launcher();
    #[cfg(target_os = "linux")]
    if launcher.is_none() && folders.iter().all(|it| landlock::can_protect(it)) {
        return Some(Tool::Landlock);
    }
    launcher
}

/// The system's program is tried, since a container or AppArmor may forbid what it needs.
fn launcher() -> Option<Tool> {
    static WORKING: OnceLock<Option<Tool>> = OnceLock::new();
    let find = || match cfg!(target_os = "macos") {
        true => Some(Tool::Seatbelt),
        false => which::which("bwrap").ok().map(Tool::Bubblewrap),
    };
    let works = |tool: &Tool| Sandbox::with(tool.clone()).try_out().is_ok();
    WORKING.get_or_init(|| find().filter(works)).clone()
}
