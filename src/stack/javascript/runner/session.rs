//! One start of a runner: its files, its environment and its process.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::package::Package;
use super::plan::Call;
use super::report::Report;
use super::{JavaScript, Tool};
use crate::domain::{Status, TestResult};
use crate::error::{Cannot, Result};
use crate::harness::Selection;
use crate::harness::launch::{Launcher, with_variables};
use crate::process::Process;

const REPORTERS: [(&str, &str); 7] = [
    ("bun-preload.cjs", include_str!("reporters/bun-preload.cjs")),
    ("report.cjs", include_str!("reporters/report.cjs")),
    ("node.cjs", include_str!("reporters/node.cjs")),
    ("node-preload.cjs", include_str!("reporters/node-preload.cjs")),
    ("jest.cjs", include_str!("reporters/jest.cjs")),
    ("jest-filter.cjs", include_str!("reporters/jest-filter.cjs")),
    ("vitest.mjs", include_str!("reporters/vitest.mjs")),
];
/// The whole command is one argument to the shell. A selection that is longer is widened.
pub const LONGEST_SELECTION: usize = 30_000;

/// A selection, in the terms that the runners take.
pub struct Wanted<'a> {
    pub root: String,
    /// Absolute. `None` for the whole suite.
    pub files: Option<BTreeSet<String>>,
    tests: &'a [TestResult],
}

impl<'a> Wanted<'a> {
    pub fn of(selection: Selection<'a>, root: &Path) -> Self {
        let absolute = |file: &String| root.join(file).display().to_string();
        let (files, tests) = match selection {
            Selection::All => (None, &[][..]),
            Selection::Files(files) => (Some(files.iter().map(absolute).collect()), &[][..]),
            Selection::Tests(tests) => {
                (tests.iter().map(|test| test.file.as_ref().map(absolute)).collect(), tests)
            }
        };
        Self { root: root.display().to_string(), files, tests }
    }

    pub fn is_nothing(&self) -> bool {
        self.files.as_ref().is_some_and(BTreeSet::is_empty)
    }

    /// A pattern for the selected tests, with each one's escaped names joined by `separator`.
    pub fn name_pattern(&self, separator: &str) -> Option<String> {
        let escaped = |c: char| match c {
            '\\' | '^' | '$' | '.' | '*' | '+' | '?' | '(' | ')' | '[' | ']' | '{' | '}' | '|'
            | '/' => format!("\\{c}"),
            _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
            _ => c.to_string(),
        };
        let of_test = |test: &TestResult| {
            let names = test.names.iter().map(|name| name.trim().chars().map(escaped).collect());
            names.collect::<Vec<String>>().join(separator)
        };
        let names: Vec<_> = self.tests.iter().map(of_test).collect();
        let pattern = format!(r"^\s*({})\s*$", names.join("|"));
        // A name that was not valid Unicode would not match itself.
        let is_usable = pattern.len() < LONGEST_SELECTION && !pattern.contains('\u{fffd}');
        (!names.is_empty() && is_usable).then_some(pattern)
    }

    /// Runners report the tests that a pattern left out as skipped.
    pub fn drop_filtered(&self, results: &mut Vec<TestResult>) {
        let ids: BTreeSet<_> = self.tests.iter().map(|test| &test.id).collect();
        results.retain(|test| {
            ids.is_empty() || test.status != Status::Skipped || ids.contains(&test.id)
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Results,
    /// With the runner's name for the tool that measures it.
    Coverage(&'static str),
}

pub struct Job<'a> {
    pub folder: &'a Path,
    pub wanted: &'a Wanted<'a>,
    pub tool: Tool,
    pub purpose: Purpose,
}

impl Job<'_> {
    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    pub fn run(&self, runner: &JavaScript, call: &Call, launcher: &Launcher) -> Result<Report> {
        self.write_files()?;
        let line = call.after_its_commands(&self.tool.command(call, self));
        let mut process = process(runner, &line);
        if self.tool == Tool::Bun {
            process = process.env("CI", "true");
        }
        let ended = launcher.run(process)?;
        Ok(Report::read(PathBuf::from(self.folder), self.tool, ended.exit, &ended.out))
    }

    fn write_files(&self) -> Result<()> {
        fs::create_dir_all(self.folder.join("coverage")).cannot("create", self.folder)?;
        let selection = serde_json::json!(self.wanted.files).to_string();
        let fresh =
            [("selection.json", selection.as_str()), ("report.jsonl", ""), ("processes.jsonl", "")];
        REPORTERS.into_iter().chain(fresh).try_for_each(|(name, text)| {
            let path = self.folder.join(name);
            fs::write(&path, text).cannot("write", &path)
        })
    }
}

/// `line` as a script of the package. It downloads nothing, and keeps no code for a later run.
pub fn process(runner: &JavaScript, line: &str) -> Process {
    let process = Process::shell(line, &runner.package.root)
        .env("PATH", runner.package.search_path())
        .env("npm_config_yes", "false")
        .env("BABEL_DISABLE_CACHE", "1");
    with_variables(process, &["NODE_TEST_CONTEXT", "UPDATE_SNAPSHOT"], &runner.variables)
}

/// What `npm test` would set, and tests are known to read.
pub fn npm_variables(package: &Package) -> Vec<(&'static str, String)> {
    let npmrc = package.read(".npmrc").unwrap_or_default();
    let options = super::settings::npmrc_entries(&npmrc).find(|(key, _)| *key == "node-options");
    let manifest = package.root.join("package.json");
    let variables = [
        ("npm_lifecycle_event", Some("test")),
        ("npm_package_name", package.field("name")),
        ("npm_package_version", package.field("version")),
        ("npm_package_json", manifest.to_str()),
        ("INIT_CWD", package.root.to_str()),
        ("NODE_OPTIONS", options.map(|(_, value)| value)),
    ];
    variables.into_iter().filter_map(|(name, value)| Some((name, value?.to_owned()))).collect()
}
