//! A sealed place for one test: a repository, a home folder, an agent, and no inherited variables.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::script::{Call, Files, Step};

pub const DONE: i32 = 0;
pub const REFUSED: i32 = 1;
pub const BAD_INPUT: i32 = 2;
pub const WAITING: i32 = 3;
pub const BROKEN: i32 = 4;

const JUDGING: [&str; 6] = ["tdd", "green", "refactor", "build", "fix", "verify"];

/// A path under the folder that `scripts/install-tools` fills. A missing tool fails the test.
pub fn tool(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools").join(path);
    assert!(path.exists(), "{} is missing: run scripts/test", path.display());
    path
}

pub struct World {
    /// Holds the repository, and is the place for files that must lie outside it.
    pub outside: PathBuf,
    pub repo: PathBuf,
    /// The first commit.
    pub base: String,
    pub variables: Vec<(String, String)>,
    /// Whether the experiments run that cost most time. Only the tests that are about them ask.
    is_thorough: bool,
    _folder: TempDir,
}

impl World {
    /// A repository on `main`, whose one commit holds `files`.
    pub fn new(files: &Files) -> Self {
        let folder = tempfile::Builder::new().prefix("provegreen-e2e-").tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        for name in ["repo", "home", "tmp"] {
            fs::create_dir(outside.join(name)).unwrap();
        }
        fs::write(
            outside.join("home/.gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        )
        .unwrap();
        let (repo, variables) = (outside.join("repo"), sealed_variables(&outside));
        let base = String::new();
        let mut world =
            Self { outside, repo, base, variables, is_thorough: false, _folder: folder };
        world.git("init -q -b main");
        world.base = world.commit(files);
        world
    }

    /// With the program's own defaults.
    pub fn thorough(self) -> Self {
        Self { is_thorough: true, ..self }
    }

    pub fn write(&self, files: &Files) {
        for (path, text) in files {
            let path = self.repo.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    /// As in a container that allows no namespaces.
    pub fn break_bubblewrap(&mut self) {
        self.break_programs(&["bwrap"]);
    }

    /// As in a container that gives its users no namespaces.
    pub fn forbid_namespaces(&mut self) {
        self.break_programs(&["bwrap", "unshare"]);
    }

    fn break_programs(&mut self, names: &[&str]) {
        self.sh("mkdir -p ../bin");
        for name in names {
            self.sh(&format!("printf '#!/bin/sh\\nexit 1' >../bin/{name}; chmod +x ../bin/{name}"));
        }
        let path = format!("{}:{}", self.outside.join("bin").display(), self.sh("echo $PATH"));
        self.variables.push(("PATH".into(), path));
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
    }

    pub fn commit(&self, files: &Files) -> String {
        self.write(files);
        self.sh("git add -A && git commit -q --allow-empty --no-verify -m 'chore: change' && git rev-parse HEAD")
    }

    /// Runs a shell command in the repository, which has to succeed.
    pub fn sh(&self, line: &str) -> String {
        let output = self.command("sh").args(["-c", line]).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "`{line}` failed:\n{stdout}{stderr}");
        stdout.trim_end().to_owned()
    }

    pub fn git(&self, line: &str) -> String {
        self.sh(&format!("git {line}"))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.variables.clone())
            .current_dir(&self.repo)
            .stdin(Stdio::null());
        command
    }

    /// The program with these arguments, not yet started.
    pub fn provegreen(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_provegreen"));
        command.args(args);
        let judges = args.first().is_some_and(|it| JUDGING.contains(it));
        if judges && !self.is_thorough && !args.iter().any(|it| it.starts_with("--mutants")) {
            command.args(["--mutants", "0"]);
        }
        let has_exams = judges && args[0] != "verify";
        if has_exams && !self.is_thorough && !args.iter().any(|it| it.starts_with("--exam")) {
            command.args(["--exam", "auto"]);
        }
        command
    }

    /// Runs the program with `--json`.
    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::from(self.provegreen(args).arg("--json").output().unwrap())
    }

    /// What a command that has to succeed prints for a person.
    #[track_caller]
    pub fn printed(&self, args: &[&str]) -> String {
        let output = self.provegreen(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// As [`Self::run`], with the scripted agent.
    pub fn play(&self, args: &[&str]) -> Ran {
        self.run(&[args, &["--agent", &self.agent()]].concat())
    }

    pub fn agent(&self) -> String {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/agent.sh");
        format!("cmd:sh '{script}' '{}'", self.outside.join("agent").display())
    }

    /// Sets what `role`, or `role@task`, does on each call from now on. The last step repeats.
    pub fn script(&self, role: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        let folder = self.outside.join("agent/steps").join(role);
        let _ = fs::remove_dir_all(&folder);
        (1..).zip(steps).for_each(|(number, step)| step.save(&folder.join(number.to_string())));
        self
    }

    pub fn calls(&self) -> Vec<Call> {
        let entries = fs::read_dir(self.outside.join("agent/calls")).into_iter().flatten();
        let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        folders.sort();
        folders.iter().filter_map(|folder| Call::read(folder)).collect()
    }

    pub fn calls_of(&self, role: &str) -> Vec<Call> {
        self.calls().into_iter().filter(|call| call.role == role).collect()
    }

    pub fn roles_called(&self) -> Vec<String> {
        self.calls().into_iter().map(|call| call.role).collect()
    }

    /// The Conventional Commits type of each commit on `main` since the first.
    pub fn landed(&self) -> Vec<String> {
        let subjects = self.git(&format!("log --reverse --format=%s {}..main", self.base));
        subjects
            .lines()
            .map(|subject| subject.split(['(', ':']).next().unwrap().to_owned())
            .collect()
    }

    /// A file's text, by the command that the output gives for bringing it back.
    #[track_caller]
    pub fn rescued(&self, ran: &Ran, path: &str) -> String {
        let mut notes = ran.json["notes"].as_array().unwrap().iter();
        let note = notes.find(|it| {
            it["message"].as_str().unwrap().contains(path)
                && it["hint"].as_str().unwrap().contains("--source")
        });
        let hint =
            note.unwrap_or_else(|| panic!("no word of {path}:\n{}", ran.text))["hint"].to_string();
        let source = hint.split("--source ").nth(1).unwrap().split(' ').next().unwrap();
        self.git(&format!("show {source}:{path}"))
    }

    /// Commits a submodule that holds the file `data`.
    pub fn add_submodule(&self, path: &str) {
        self.sh(&format!(
            "git init -q ../library; (cd ../library; echo 0 >data; git add data; git commit -qm data)
             git -c protocol.file.allow=always submodule -q add ../library {path}; git commit -qm chore"
        ));
    }

    #[track_caller]
    pub fn assert_tidy(&self) {
        assert_eq!(self.git("branch --show-current"), "main");
        assert_eq!(self.git("status --porcelain"), "");
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        self.assert_tidy();
        assert_eq!(self.git("rev-parse main"), self.base, "main has moved");
    }
}

fn sealed_variables(outside: &Path) -> Vec<(String, String)> {
    let own = |name: &str| outside.join(name).display().to_string();
    let inherited = |name: &str| env::var(name).unwrap_or_default();
    let rust_home = |name, default| {
        env::var(name).unwrap_or_else(|_| format!("{}/{default}", inherited("HOME")))
    };
    let path =
        format!("{}:{}:{}", tool("python/bin").display(), tool("bin").display(), inherited("PATH"));
    let variables = [
        // Agents and tests run in a copy, from where `..` is somewhere else.
        ("OUTSIDE", outside.display().to_string()),
        ("HOME", own("home")),
        ("TMPDIR", own("tmp")),
        ("PATH", path),
        ("LANG", "C.UTF-8".to_owned()),
        // Shared, so that pytest is compiled once.
        ("PYTHONPYCACHEPREFIX", format!("{}/pycache", env!("CARGO_TARGET_TMPDIR"))),
        ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ("CARGO_HOME", rust_home("CARGO_HOME", ".cargo")),
        ("RUSTUP_HOME", rust_home("RUSTUP_HOME", ".rustup")),
    ];
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// How one invocation ended.
pub struct Ran {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub json: Value,
    /// Both streams.
    pub text: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        Self { code: output.status.code(), json, text }
    }
}

impl Ran {
    #[track_caller]
    pub fn ends(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "the output lacks {words:?}:\n{}", self.text);
        self
    }

    /// It stopped because of a finding with this code.
    #[track_caller]
    pub fn finds(self, code: &str) -> Self {
        assert!(self.codes("findings").contains(&code), "no finding `{code}`:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn notes(self, code: &str) -> Self {
        assert!(self.codes("notes").contains(&code), "no note `{code}`:\n{}", self.text);
        self
    }

    /// The command with these words among those that the output offers.
    #[track_caller]
    pub fn way_on(&self, words: &str) -> String {
        let offered = self.json["ways_on"].as_array().unwrap().iter();
        let found = offered.filter_map(|way| way["command"].as_str()).find(|it| it.contains(words));
        found.unwrap_or_else(|| panic!("`{words}` is not offered:\n{}", self.text)).to_owned()
    }

    pub fn codes(&self, list: &str) -> Vec<&str> {
        self.json[list]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["code"].as_str())
            .collect()
    }
}
