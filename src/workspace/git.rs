//! The git program, for plumbing that runs no hook and always finishes.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use super::batch_process::GitBatchProcess;
use super::locked;
use super::places::Places;
use super::tree_object::TreeObject;
use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::process::without_git_variables;
use crate::text;

/// Whatever the user's settings, a changed file must be seen as changed.
const SETTINGS: &[&str] = &[
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "submodule.recurse=false",
];

type Words = &'static [&'static str];

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    index: Option<PathBuf>,
    /// Set where `folder` is a copy, whose own `.git` must not be asked.
    git_dir: Option<PathBuf>,
    batch_processes: Arc<Mutex<HashMap<Words, GitBatchProcess>>>,
    pub trees: Arc<Mutex<ObjectCache>>,
}

/// Objects that were read before. An id names the same bytes for good.
#[derive(Default)]
pub(super) struct ObjectCache {
    pub objects: HashMap<Oid, Arc<TreeObject>>,
    pub bytes: usize,
}

pub(super) struct Call {
    command: Command,
    name: String,
    input: Vec<u8>,
}

impl Git {
    pub fn in_folder(folder: &Path) -> Self {
        let (index, git_dir, batch_processes, trees) = Default::default();
        Self { folder: folder.to_owned(), index, git_dir, batch_processes, trees }
    }

    /// Git with the objects, refs and settings of this one's `git_dir`, and the files in `folder`.
    pub fn for_copy(&self, git_dir: &Path, folder: &Path, index: &Path) -> Self {
        let (git_dir, trees) = (Some(git_dir.to_owned()), Arc::clone(&self.trees));
        Self { git_dir, trees, ..Self::in_folder(folder).with_index(index) }
    }

    pub fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self.clone() }
    }

    /// Asks the git that runs with `args`, which is started the first time.
    pub fn with_batch_process<T>(
        &self,
        args: Words,
        ask: impl FnOnce(&mut GitBatchProcess) -> io::Result<T>,
    ) -> Result<T> {
        let mut batch_processes = locked(&self.batch_processes);
        let start = || GitBatchProcess::start(&mut self.call(args).command).map_err(cannot_start);
        let mut batch_process = batch_processes.remove(args).map_or_else(start, Ok)?;
        match ask(&mut batch_process) {
            Ok(answer) => {
                batch_processes.insert(args, batch_process);
                Ok(answer)
            }
            // It is ended, so that no later question gets this one's answer.
            Err(cause) => Err(failed(
                args.first().unwrap_or(&""),
                &batch_process.finish().unwrap_or_else(|| cause.to_string()),
            )),
        }
    }

    pub fn call(&self, args: &[&str]) -> Call {
        self.call_with(SETTINGS, args)
    }

    /// Confines a command to `places`, of which there has to be one.
    pub fn call_about(&self, args: &[&str], places: &Places) -> Call {
        self.call(&[&["--no-literal-pathspecs"], args, &["--"]].concat()).args(places.pathspecs())
    }

    /// For questions about the user's own settings.
    pub fn call_as_configured(&self, args: &[&str]) -> Call {
        self.call_with(&[], args)
    }

    fn call_with(&self, settings: &[&str], args: &[&str]) -> Call {
        let mut command = Command::new("git");
        // A group of its own, so that Ctrl-C cannot stop a restore halfway.
        without_git_variables(&mut command).current_dir(&self.folder).process_group(0);
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        command.args(["--literal-pathspecs", "--no-replace-objects"]).args(args);
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index);
        }
        if let Some(git_dir) = &self.git_dir {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &self.folder);
        }
        let name = args.iter().find(|it| !it.starts_with('-')).copied().unwrap_or_default();
        Call { command, name: name.to_owned(), input: Vec::new() }
    }
}

impl Call {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = bytes.into();
        self
    }

    /// For commits that only keep work reachable: they need no identity of the user's.
    pub fn anonymous(mut self) -> Self {
        for who in ["AUTHOR", "COMMITTER"] {
            self.command.env(format!("GIT_{who}_NAME"), "provegreen");
            self.command.env(format!("GIT_{who}_EMAIL"), "provegreen@localhost");
        }
        self
    }

    fn output(&mut self) -> Result<Output> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(cannot_start)?;
        let (stdin, input) = (child.stdin.take(), &self.input);
        thread::scope(|scope| {
            if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().map_err(cannot_start)
        })
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(failed(&self.name, &String::from_utf8_lossy(&output.stderr)))
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    pub fn oid(self) -> Result<Oid> {
        self.text().map(Oid)
    }

    /// The output, or `None` when git answers no with its exit status.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| line(&output.stdout)))
    }
}

fn cannot_start(cause: io::Error) -> Error {
    let hint = "install git 2.36 or later, and put it on PATH";
    Error::broken(format!("cannot run git: {cause}"), hint)
}

fn failed(command: &str, said: &str) -> Error {
    let message = format!("`git {command}` failed: {}", text::tail(said.trim(), 1500));
    Error::broken(message, "fix that, then `provegreen resume`")
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned()
}

/// The fields of `-z` output.
pub(super) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub(super) fn joined(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref(), &[0]].concat()).collect()
}
