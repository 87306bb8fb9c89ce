//! The git program, for plumbing that runs no hook and always finishes.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use super::locked;
use super::objects::Objects;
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

const MOST_REMEMBERED_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub(super) struct Git {
    folder: PathBuf,
    index: Option<PathBuf>,
    objects: Arc<Mutex<Option<Objects>>>,
    answers: Arc<Mutex<HashMap<String, Arc<[u8]>>>>,
}

pub(super) struct Call {
    command: Command,
    name: String,
    input: Vec<u8>,
}

impl Git {
    pub fn in_folder(folder: &Path) -> Self {
        let (index, objects, answers) = Default::default();
        Self { folder: folder.to_owned(), index, objects, answers }
    }

    pub fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self.clone() }
    }

    pub fn objects<T>(&self, ask: impl FnOnce(&mut Objects) -> io::Result<T>) -> Result<T> {
        let mut running = locked(&self.objects);
        let start = || Objects::start(&mut self.call(&["cat-file", "--batch-command"]).command);
        // After a fault it is dropped, so that no later question gets this one's answer.
        let answer = running
            .take()
            .map_or_else(start, Ok)
            .and_then(|mut objects| ask(&mut objects).inspect(|_| *running = Some(objects)));
        answer.map_err(|cause| {
            let hint = "see what `git fsck` says, then `provegreen resume`";
            Error::broken(format!("`git cat-file` failed: {cause}"), hint)
        })
    }

    /// For a question about objects that are named by id, whose answer cannot change.
    pub fn ask_once(&self, args: &[&str]) -> Result<Arc<[u8]>> {
        let (mut answers, question) = (locked(&self.answers), args.join(" "));
        if let Some(answer) = answers.get(&question) {
            return Ok(Arc::clone(answer));
        }
        if answers.values().map(|answer| answer.len()).sum::<usize>() > MOST_REMEMBERED_BYTES {
            answers.clear();
        }
        let answer = Arc::from(self.call(args).bytes()?);
        answers.insert(question, Arc::clone(&answer));
        Ok(answer)
    }

    pub fn call(&self, args: &[&str]) -> Call {
        self.call_with(SETTINGS, args)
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
        Call {
            command,
            name: args.first().copied().unwrap_or_default().to_owned(),
            input: Vec::new(),
        }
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
        let cannot_start = |cause| {
            Error::broken(
                format!("cannot run git: {cause}"),
                "install git 2.36 or later, and put it on PATH",
            )
        };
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
        let said = text::tail(String::from_utf8_lossy(&output.stderr).trim(), 1500);
        Err(Error::broken(
            format!("`git {}` failed: {said}", self.name),
            "mend that, then `provegreen resume`",
        ))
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
