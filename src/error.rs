//! Errors that say what went wrong, where, and what to do next.

use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Arguments, configuration, a document or a pre-flight check.
    BadInput,
    /// An agent, provider, runner, git or the disk. No attempt is spent on it.
    Broken,
    /// The run's token or cost budget is used up.
    OverBudget,
    Interrupted,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: String,
    pub path: Option<String>,
    pub line: Option<u32>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), path: None, line: None }
    }

    pub fn bad_input(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message, hint)
    }

    pub fn broken(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Broken, message, hint)
    }

    pub fn over_budget(message: impl Into<String>) -> Self {
        let hint = "raise it with `provegreen resume --max-tokens N` or `--max-cost USD`, \
                    or leave with `provegreen abort`";
        Self::new(ErrorKind::OverBudget, message, hint)
    }

    pub fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "stopped by a signal", "`provegreen resume` goes on")
    }

    /// Names the file, and the line if known, that the error is about.
    pub fn at(mut self, path: impl Into<String>, line: Option<u32>) -> Self {
        self.path = Some(path.into());
        self.line = line;
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: {}", self.message),
            (Some(path), None) => write!(f, "{path}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Gives a failed file operation its verb and path: `fs::read(&p).cannot("read", &p)`.
pub trait Cannot<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Cannot<T> for Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::broken(
                format!("cannot {verb} {}: {cause}", path.display()),
                "check the path, its permissions and the free disk space, then try again",
            )
        })
    }
}
