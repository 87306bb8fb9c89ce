//! Child processes that end when told to, leave nothing behind and write to files.

mod aside;
mod descendants;
mod environment;
mod interrupt;
mod redirect;
mod sandbox;
mod surroundings;
mod uvx;

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

pub use aside::{Aside, aside_name};
pub use descendants::{adopt_children_of, is_child_of_a_run};
pub use environment::without_git_variables;
pub use interrupt::{catch_interrupts, check_interrupt, interrupt_after, sleep};
pub use redirect::{end_redirections, redirect};
pub use sandbox::{Access, Confinement, Overlay, Sandbox, ToolNeeds};
pub use surroundings::surroundings;
pub use uvx::{leave_uvx, stays_on_path};

use crate::error::{Cannot, Error, Result};
use descendants::ProcessTree;

thread_local! {
    static STARTED: Cell<u64> = const { Cell::new(0) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// How many children this thread has run. While it stays the same, none has written anything.
pub fn children_started() -> u64 {
    STARTED.get()
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

impl Exit {
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with {code}"),
            Self::Signal(signal) => write!(f, "was ended by signal {signal}"),
            Self::TimedOut => f.write_str("ran out of time"),
        }
    }
}

/// A command to run. It gets no API keys, no input and no terminal unless asked.
pub struct Process {
    command: Command,
    stdin: Option<PathBuf>,
    stderr: Option<PathBuf>,
    keeps_keys: bool,
    keeps_terminal: bool,
    keeps_rights: bool,
    is_piped: bool,
}

impl Process {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let mut command = Command::new(program);
        without_git_variables(&mut command).current_dir(folder).env("PWD", folder);
        let (keeps_keys, keeps_terminal, keeps_rights, is_piped) = Default::default();
        Self {
            command,
            stdin: None,
            stderr: None,
            keeps_keys,
            keeps_terminal,
            keeps_rights,
            is_piped,
        }
    }

    /// A `program` that confines its own children.
    pub fn under(overlay: &Overlay, program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let (launcher, args) = overlay.launcher();
        let mut process = Self::new(launcher, folder).args(args).arg(program);
        redirect::rewrite_variables(&mut process.command);
        process.outside_the_sandbox()
    }

    pub fn shell(line: &str, folder: &Path) -> Self {
        Self::new("sh", folder).args(["-c", line])
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn stdin_from(mut self, path: &Path) -> Self {
        self.stdin = Some(path.to_owned());
        self
    }

    /// Keeps stderr out of the log that `run` is given.
    pub fn stderr_to(mut self, path: &Path) -> Self {
        self.stderr = Some(path.to_owned());
        self
    }

    /// For agents, which need their provider's key.
    pub fn with_api_keys(mut self) -> Self {
        self.keeps_keys = true;
        self
    }

    /// For git, which may ask for a passphrase and start a key agent that should live on.
    pub fn with_terminal(mut self) -> Self {
        self.keeps_terminal = true;
        self.outside_the_sandbox()
    }

    /// For what acts in the user's name once the work is judged.
    pub fn outside_the_sandbox(mut self) -> Self {
        self.keeps_rights = true;
        self
    }

    /// Runs to the end or to `timeout`, appending the output to `log`.
    /// When this returns, all that the child started has ended too.
    pub fn run(self, log: &Path, timeout: Duration) -> Result<Exit> {
        let (keeps_terminal, mut running) = (self.keeps_terminal, self.start(log)?);
        let left = DEADLINE.get().map(|end| end.saturating_duration_since(Instant::now()));
        let exit = wait(&mut running.child, left.map_or(timeout, |left| left.min(timeout)));
        if keeps_terminal && matches!(exit, Ok(Exit::Code(_))) {
            running.tree = None;
        }
        drop(running);
        check_interrupt().and(exit)
    }

    /// Starts it and does not wait. The output is appended to `log`.
    pub fn start(mut self, log: &Path) -> Result<Running> {
        check_interrupt()?;
        let program = self.command.get_program().to_string_lossy().into_owned();
        let cannot_start = |cause| {
            Error::broken(
                format!("cannot start `{program}`: {cause}"),
                format!("check that `{program}` is installed and on PATH"),
            )
        };
        let mut sandbox = None;
        if !self.keeps_rights {
            redirect::rewrite_variables(&mut self.command);
            let own = Sandbox::for_child(self.keeps_keys).map_err(cannot_start)?;
            sandbox = own.or_else(|| redirect::protection_for(&self.command));
        }
        // A child may open its log anew, as `/dev/stderr`.
        let logs = [log, self.stderr.as_deref().unwrap_or(log)].map(Path::to_owned);
        if let Some(sandbox) = &sandbox {
            sandbox.wrap(&mut self.command).map_err(cannot_start)?;
        }
        self.connect(log)?;
        STARTED.set(STARTED.get() + 1);
        if !self.keeps_keys {
            environment::without_api_keys(&mut self.command);
        }
        if !self.keeps_terminal {
            self.command.process_group(0);
        }
        let mut tree = ProcessTree::mark(&mut self.command);
        let child = match &sandbox {
            Some(sandbox) => sandbox.spawn(&mut self.command, &logs),
            None => self.command.spawn(),
        };
        let child = child.map_err(cannot_start)?;
        if !self.keeps_terminal {
            tree.watch_group(&child);
        }
        Ok(Running { child, tree: Some(tree) })
    }

    /// Starts it with pipes for its input and output. Its stderr is appended to `log`.
    pub fn start_piped(mut self, log: &Path) -> Result<(Running, ChildStdin, ChildStdout)> {
        self.is_piped = true;
        let mut running = self.start(log)?;
        let pipes = running.child.stdin.take().zip(running.child.stdout.take());
        let (input, output) =
            pipes.ok_or_else(|| Error::broken("a child process has no pipes", "try again"))?;
        Ok((running, input, output))
    }

    fn connect(&mut self, log: &Path) -> Result<()> {
        let append = |path: &Path| {
            File::options().create(true).append(true).open(path).cannot("write", path)
        };
        self.command.stdout(append(log)?).stderr(append(self.stderr.as_deref().unwrap_or(log))?);
        self.command.stdin(match &self.stdin {
            Some(path) => File::open(path).cannot("read", path)?.into(),
            None => Stdio::null(),
        });
        if self.is_piped {
            self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        }
        Ok(())
    }
}

/// A child that ends, with all that it has started, when this is dropped.
pub struct Running {
    child: Child,
    tree: Option<ProcessTree>,
}

impl Running {
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Waits for its end, or for `timeout`.
    pub fn wait(&mut self, timeout: Duration) -> Result<Exit> {
        wait(&mut self.child, timeout)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(tree) = self.tree.take() {
            tree.end(&mut self.child);
        }
    }
}

/// The children that `work` runs are out of time after `limit`, whatever their own limits.
pub fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    let outer = DEADLINE.replace(Instant::now().checked_add(limit));
    let done = work();
    DEADLINE.set(outer);
    done
}

/// `work` for another thread, whose children then belong to this thread's run and sandbox.
pub fn as_this_thread<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let (run, sandbox) = (descendants::current_run(), Sandbox::current());
    move || {
        descendants::mark_children_for(run);
        let _confinement = sandbox.map(Sandbox::enter);
        work()
    }
}

fn wait(child: &mut Child, timeout: Duration) -> Result<Exit> {
    let (started, pid) = (Instant::now(), Pid::from_child(child));
    let (alarm, woken) = mpsc::channel::<()>();
    thread::spawn(move || {
        let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        drop(alarm);
    });
    loop {
        let status = child.try_wait().map_err(|cause| {
            Error::broken(format!("lost track of a child process: {cause}"), "try again")
        })?;
        if let Some(status) = status {
            let signal = || Exit::Signal(status.signal().unwrap_or_default());
            return Ok(status.code().map_or_else(signal, Exit::Code));
        }
        check_interrupt()?;
        if started.elapsed() >= timeout {
            return Ok(Exit::TimedOut);
        }
        if woken.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Disconnected) {
            // A signal can wake that thread early, and this one must not spin then.
            thread::sleep(Duration::from_micros(100));
        }
    }
}

/// How often a wait looks for an interrupt, and at the clock.
const POLL: Duration = Duration::from_millis(25);

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::folder_with;

    fn is_running(pid: &str) -> bool {
        let listed = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
        listed.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
    }

    fn run_and_read_pid(script: &str, timeout: Duration) -> (Exit, String) {
        let folder = folder_with(&[]);
        let log = folder.path().join("log");
        let exit = Process::shell(script, folder.path()).run(&log, timeout).unwrap();
        (exit, fs::read_to_string(log).unwrap())
    }

    #[test]
    fn a_timeout_ends_the_grandchildren() {
        let (exit, pid) = run_and_read_pid("sleep 60 & echo $!; wait", Duration::from_secs(1));
        assert_eq!(exit, Exit::TimedOut);
        assert!(!is_running(&pid));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_child_that_left_the_group_is_ended_too() {
        let script = "setsid sleep 60 & echo $!; sleep 0.3; exit 3";
        let (exit, pid) = run_and_read_pid(script, Duration::from_secs(30));
        assert_eq!(exit, Exit::Code(3));
        assert!(!is_running(&pid));
    }
}
