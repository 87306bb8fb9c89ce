//! A call of an agent on a throwaway project, for the unit tests.

#[path = "../../tests/support/model_server.rs"]
pub mod model_server;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

use super::{Agent, Limits, Played, Turn, TurnFiles, spec};
use crate::config::Price;
use crate::domain::{Role, Usage};
use crate::error::{Error, ErrorKind, Result};
use crate::process::without_git_variables;
use crate::testing::{folder_with, write_files};

pub const PROMPT: &str = "Make the tests pass.\n";

/// Opens `spec` with `variables` as its whole environment. Only the model `priced` has a price.
fn open(spec: &str, variables: &[(&str, &str)]) -> Result<Box<dyn Agent>> {
    let price = Price { input: 1000.0, output: 5000.0, cache_read: None, cache_write: None };
    let prices = BTreeMap::from([("priced".to_owned(), price)]);
    let variables = BTreeMap::from_iter(variables.iter().copied());
    spec::open(spec, &prices, &|name| variables.get(name).map(ToString::to_string))
}

pub fn agent(spec: &str, variables: &[(&str, &str)]) -> Box<dyn Agent> {
    open(spec, variables).unwrap()
}

pub fn refusal(spec: &str, variables: &[(&str, &str)]) -> Error {
    let error = open(spec, variables).err().unwrap();
    assert_eq!(error.kind, ErrorKind::BadInput);
    error
}

/// Runs the calling test's `body` in a process of its own, whose environment is `variables`.
pub fn with_environment(variables: &[(&str, &str)], body: impl FnOnce()) {
    const INSIDE: &str = "PROVEGREEN_TEST_ENVIRONMENT";
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_clear()
        .envs(variables.iter().copied())
        .env("PATH", env::var_os("PATH").unwrap())
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(stdout.contains("ok. 1 passed"), "{stdout}");
}

/// A call, at first the implementer's. It may not write under `tests/`.
pub struct Call {
    pub role: Role,
    pub root: PathBuf,
    pub files: TurnFiles,
    pub limits: Limits,
    pub earlier_calls: usize,
    pub project_files: Vec<String>,
    folder: TempDir,
    usage: Mutex<Usage>,
    notices: Mutex<Vec<String>>,
}

impl Call {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = folder_with(&[("record/prompt.md", PROMPT), ("record/input.json", "{}")]);
        let root = folder.path().join("project");
        fs::create_dir(&root).unwrap();
        write_files(&root, files);
        let file = |name| folder.path().join("record").join(name);
        Self {
            role: Role::Implementer,
            root,
            files: TurnFiles {
                prompt: file("prompt.md"),
                input: file("input.json"),
                output: file("output.json"),
            },
            limits: Limits { time: Duration::from_secs(120), tokens: None, cost_usd: None },
            earlier_calls: 0,
            project_files: files.iter().map(|(name, _)| name.to_string()).collect(),
            folder,
            usage: Mutex::default(),
            notices: Mutex::default(),
        }
    }

    /// Makes the project a folder one level below a git root.
    pub fn in_repository(self) -> Self {
        let mut git = Command::new("git");
        without_git_variables(&mut git).args(["init", "-q"]).current_dir(self.folder.path());
        assert!(git.status().unwrap().success());
        self
    }

    pub fn with_turn<T>(&self, act: impl FnOnce(&Turn) -> T) -> T {
        act(&Turn {
            role: self.role,
            task: "story-7",
            attempt: 2,
            earlier_calls: self.earlier_calls,
            root: &self.root,
            files: &self.files,
            record: &self.folder.path().join("record"),
            project_files: &self.project_files,
            forbids: &|path| path.starts_with("tests/").then(|| "the tests are frozen".to_owned()),
            limits: self.limits,
            meter: &|usage| *self.usage.lock().unwrap() += usage,
            notify: &|line| self.notices.lock().unwrap().push(line.to_owned()),
        })
    }

    pub fn play(&self, agent: &dyn Agent) -> Result<Played> {
        self.with_turn(|turn| agent.play(turn))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn report(&self) -> Option<Value> {
        fs::read(&self.files.output).ok().map(|bytes| serde_json::from_slice(&bytes).unwrap())
    }

    pub fn recorded(&self, name: &str) -> String {
        fs::read_to_string(self.files.prompt.with_file_name(name)).unwrap()
    }

    pub fn usage(&self) -> Usage {
        *self.usage.lock().unwrap()
    }

    pub fn notices(&self) -> String {
        self.notices.lock().unwrap().join("\n")
    }
}
