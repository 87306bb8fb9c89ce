//! Every test here that runs a suite runs the real tool.

mod bun;
mod commands;
mod false_passes;
mod mocha;
mod plain;
mod results;
mod settings;
mod warm;

use std::fs;
use std::os::unix::fs::symlink;

use super::*;
use crate::domain::{Cause, Status};
use crate::harness::Selection;
use crate::harness::bench::{Bench, failure as failure_of, test as named};
use crate::testing::{folder_with, tool};

const TOOLS: [Tool; 4] = [Tool::Node, Tool::Jest, Tool::Vitest, Tool::Mocha];

/// Its `node_modules` is a folder of links, as in a worktree.
fn with_packages(files: &[(&str, &str)]) -> Bench {
    let bench = Bench::with(files);
    let modules = bench.root.join("node_modules");
    fs::create_dir(&modules).unwrap();
    for name in
        [".bin", "jest", "vitest", "@vitest", "typescript", "semver", "mocha", "c8", "ts-node"]
    {
        symlink(tool("node/node_modules").join(name), modules.join(name)).unwrap();
    }
    bench
}

fn with_script(script: &str, files: &[(&str, &str)]) -> Bench {
    let manifest = serde_json::json!({"name": "own", "scripts": {"test": script}}).to_string();
    with_packages(&[&[("package.json", manifest.as_str())], files].concat())
}

/// Test files get `test`, `describe`, the hooks and `assert` on their first line.
fn with_tool(tool: Tool, files: &[(&str, &str)]) -> Bench {
    let from_node = "const { test, describe, beforeEach, before: beforeAll, after: afterAll } = \
                     require('node:test');";
    let (script, head) = match tool {
        Tool::Node => ("node --test", from_node),
        Tool::Jest => ("jest", ""),
        Tool::Vitest => ("vitest --globals", ""),
        Tool::Mocha => {
            ("mocha '*.test.js'", "const [test, beforeAll, afterAll] = [it, before, after];")
        }
        Tool::Bun => ("bun test", ""),
    };
    let bench = with_script(script, files);
    for (name, text) in files.iter().filter(|(name, _)| name.ends_with(".test.js")) {
        bench.write(&[(
            name,
            &format!("{head} const assert = require('node:assert/strict'); {text}"),
        )]);
    }
    bench
}

fn opened(bench: &Bench) -> Box<dyn Runner> {
    crate::stack::runner::open(&bench.site()).unwrap()
}

fn run_all(bench: &Bench) -> SuiteRun {
    bench.inspect(&*opened(bench))
}

fn select(bench: &Bench, selection: Selection) -> SuiteRun {
    bench.run(&*opened(bench), selection)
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
