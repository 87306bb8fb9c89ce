//! Starts a test tool, within the time limit and with its output kept.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Request, lines};
use crate::error::{Cannot, Error, Result};
use crate::process::{Exit, Process};
use crate::text;

/// Makes the calls of one run, which share one time limit.
pub struct Launcher<'a> {
    request: &'a Request<'a>,
    timeout: Duration,
    started: Instant,
}

/// How a call ended, and the files that hold what it alone printed.
pub struct Call {
    pub exit: Exit,
    pub out: PathBuf,
    /// The same as `out`, unless the streams were kept apart.
    pub err: PathBuf,
}

impl<'a> Launcher<'a> {
    pub fn new(request: &'a Request<'a>, timeout: Duration) -> Self {
        Self { request, timeout, started: Instant::now() }
    }

    /// Both streams go to one file, which is then added to the log.
    pub fn run(&self, process: Process) -> Result<Call> {
        let out = self.new_file();
        self.call(process, out.clone(), out)
    }

    /// For a tool that reports on stdout. Only stderr is added to the log.
    pub fn run_apart(&self, process: Process) -> Result<Call> {
        self.call(process, self.new_file(), self.new_file())
    }

    fn new_file(&self) -> PathBuf {
        self.request.scratch.join(format!("{:x}.log", fastrand::u64(..)))
    }

    fn call(&self, process: Process, out: PathBuf, err: PathBuf) -> Result<Call> {
        let left = self.timeout.saturating_sub(self.started.elapsed());
        let exit = process.stderr_to(&err).run(&out, left);
        let kept = self.request.keep_in_log(&err);
        exit.and_then(|exit| kept.map(|()| Call { exit, out, err }))
    }
}

impl Call {
    /// The last `limit` bytes of its complaints.
    pub fn error_tail(&self, limit: usize) -> String {
        text::tail_of_file(&self.err, limit)
    }

    /// An error with the hint `install`, if the shell did not find the program.
    pub fn require_started(self, program: &str, install: &str) -> Result<Self> {
        if self.exit != Exit::Code(127) {
            return Ok(self);
        }
        Err(Error::broken(format!("cannot start {program}: {}", self.error_tail(300)), install))
    }
}

/// Shell text, after which the process's arguments go.
pub fn with_arguments(line: &str, folder: &Path) -> Process {
    Process::shell(&format!("{line} \"$@\""), folder).arg("sh")
}

/// `process` without the variables in `unset`, and with those in `set`.
pub fn with_variables(
    process: Process,
    unset: &[&str],
    set: &[(&str, impl AsRef<OsStr>)],
) -> Process {
    let process = unset.iter().fold(process, |process, name| process.env_remove(name));
    set.iter().fold(process, |process, (name, value)| process.env(name, value))
}

/// What a tool prints to stdout when it is asked a short question, if it succeeds.
pub fn ask(process: Process, timeout: Duration) -> Result<Option<String>> {
    let folder = tempfile::tempdir().cannot("create a folder in", &env::temp_dir())?;
    let out = folder.path().join("out");
    let exit = process.stderr_to(&folder.path().join("err")).run(&out, timeout)?;
    Ok(exit.success().then(|| lines::of(&out).collect::<Vec<_>>().join("\n")))
}

/// What the end of a plain run says about its tests. The shell's 126 and 127 mean that none started.
pub fn has_passed(exit: Exit) -> Option<bool> {
    match exit {
        Exit::Code(126 | 127) | Exit::Signal(_) | Exit::TimedOut => None,
        Exit::Code(code) => Some(code == 0),
    }
}
