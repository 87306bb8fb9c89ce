//! Every test here that runs a suite runs the real tool.

mod commands;
mod false_passes;
mod results;
mod settings;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use tempfile::TempDir;

use super::*;
use crate::config::TestConfig;
use crate::domain::{Cause, Failure, Status, TestResult};
use crate::runner::Selection;
use crate::testing::{folder_with, tool, write_files};

const TOOLS: [Tool; 3] = [Tool::Node, Tool::Jest, Tool::Vitest];

struct Project {
    _folder: TempDir,
    root: PathBuf,
    config: TestConfig,
}

impl Project {
    /// Its `node_modules` is a folder of links, as in a worktree.
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = folder_with(&[]);
        let root = folder.path().canonicalize().unwrap().join("поля (1)");
        write_files(&root, files);
        fs::create_dir_all(root.join("node_modules")).unwrap();
        for name in [".bin", "jest", "vitest", "@vitest", "typescript", "semver"] {
            symlink(tool("node/node_modules").join(name), root.join("node_modules").join(name))
                .unwrap();
        }
        Self { _folder: folder, root, config: TestConfig::default() }
    }

    fn with_script(script: &str, files: &[(&str, &str)]) -> Self {
        let manifest = serde_json::json!({"name": "own", "scripts": {"test": script}}).to_string();
        Self::new(&[&[("package.json", manifest.as_str())], files].concat())
    }

    /// Test files get `test`, `describe`, the hooks and `assert` on their first line.
    fn of(tool: Tool, files: &[(&str, &str)]) -> Self {
        let (script, head) = match tool {
            Tool::Node => (
                "node --test",
                "const { test, describe, beforeEach, before: beforeAll, after: afterAll } = require('node:test');",
            ),
            Tool::Jest => ("jest", ""),
            Tool::Vitest => ("vitest --globals", ""),
        };
        let project = Self::with_script(script, files);
        for (name, text) in files.iter().filter(|(name, _)| name.ends_with(".test.js")) {
            project.write(
                name,
                &format!("{head} const assert = require('node:assert/strict'); {text}"),
            );
        }
        project
    }

    fn write(&self, name: &str, text: &str) {
        write_files(&self.root, &[(name, text)]);
    }

    fn site(&self) -> Site<'_> {
        Site {
            root: &self.root,
            top: &self.root,
            origin: None,
            cache: &self.root,
            config: &self.config,
        }
    }

    fn open(&self) -> Box<dyn Runner> {
        crate::runner::open(&self.site()).unwrap()
    }

    fn ask<T>(&self, selection: Selection, what: impl Fn(&dyn Runner, &Request) -> Result<T>) -> T {
        let folder = tempfile::Builder::new().prefix("scratch it's ").tempdir().unwrap();
        let (scratch, log) = (folder.path(), &folder.path().join("log"));
        let answer = what(&*self.open(), &Request { selection, scratch, log, inspect: true });
        println!("{}", crate::text::tail_of_file(log, 1500));
        answer.unwrap()
    }

    fn select(&self, selection: Selection) -> SuiteRun {
        self.ask(selection, |runner, request| runner.run(request))
    }

    fn run(&self) -> SuiteRun {
        self.select(Selection::All)
    }
}

/// Each test and load error of a finished run on a line, sorted.
#[track_caller]
fn outcomes(run: &SuiteRun) -> Vec<String> {
    assert_eq!(run.ending, Ending::Finished, "{run:#?}");
    let tests = run.tests.iter().map(|test| match &test.status {
        Status::Failed(cause, _) => format!("{}: {cause:?}", test.id),
        status => format!("{}: {status:?}", test.id),
    });
    let errors = run
        .load_errors
        .iter()
        .map(|error| format!("{}: {:?}", error.file.as_ref().unwrap(), error.cause));
    let mut lines: Vec<_> = tests.chain(errors).collect();
    lines.sort();
    lines
}

#[track_caller]
fn named<'a>(run: &'a SuiteRun, name: &str) -> &'a TestResult {
    run.tests.iter().find(|test| test.id.0.ends_with(name)).unwrap()
}

#[track_caller]
fn failure_of<'a>(run: &'a SuiteRun, name: &str) -> (&'a Cause, &'a Failure) {
    let Status::Failed(cause, failure) = &named(run, name).status else { panic!("{run:#?}") };
    (cause, failure)
}
