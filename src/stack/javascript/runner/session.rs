//! One start of a runner: its files, its environment and its process.

use std::fs;
use std::path::PathBuf;

use super::job::Job;
use super::package::Package;
use super::plan::Call;
use super::report::Report;
use super::{JavaScript, Tool};
use crate::error::{Cannot, Result};
use crate::harness::launch::{Launcher, with_variables};
use crate::process::Process;

const REPORTERS: [(&str, &str); 17] = [
    ("bun-preload.cjs", include_str!("reporters/bun-preload.cjs")),
    ("report.cjs", include_str!("reporters/report.cjs")),
    ("node.cjs", include_str!("reporters/node.cjs")),
    ("node-preload.cjs", include_str!("reporters/node-preload.cjs")),
    ("jest.cjs", include_str!("reporters/jest.cjs")),
    ("jest-filter.cjs", include_str!("reporters/jest-filter.cjs")),
    ("mocha.cjs", include_str!("reporters/mocha.cjs")),
    ("mocha-preload.cjs", include_str!("reporters/mocha-preload.cjs")),
    ("vitest.mjs", include_str!("reporters/vitest.mjs")),
    ("standby.cjs", include_str!("reporters/standby.cjs")),
    ("node-standby.cjs", include_str!("reporters/node-standby.cjs")),
    ("node-verdicts.cjs", include_str!("reporters/node-verdicts.cjs")),
    ("jest-standby.cjs", include_str!("reporters/jest-standby.cjs")),
    ("mocha-standby.cjs", include_str!("reporters/mocha-standby.cjs")),
    ("warm.cjs", include_str!("reporters/warm.cjs")),
    ("vitest-warm.mjs", include_str!("reporters/vitest-warm.mjs")),
    ("vitest-standby.mjs", include_str!("reporters/vitest-standby.mjs")),
];

impl Job<'_> {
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

    pub fn write_files(&self) -> Result<()> {
        fs::create_dir_all(self.folder.join("coverage")).cannot("create", self.folder)?;
        let selection = serde_json::json!(self.wanted.files).to_string();
        let names = self.wanted.name_pattern(r"\s+").unwrap_or_default();
        let fresh = [
            ("selection.json", selection.as_str()),
            ("names.txt", &names),
            ("report.jsonl", ""),
            ("processes.jsonl", ""),
        ];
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
