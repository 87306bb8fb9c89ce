//! `go test`: tests, subtests, examples and the seeds of fuzz tests.

mod command;
mod coverage;
mod diagnostics;
mod failure;
mod modules;
mod package;
mod results;
mod session;
mod settings;
mod standby;
mod stream;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::{Coverage, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::launch::{has_passed, with_variables};
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Request, Runner, RunnerKind, Site, files, shell};
use crate::process::Process;
use crate::stack::common::command_files;
use command::Command;
use session::Session;

const INSTALL: &str = "install Go from https://go.dev/dl, and put its `bin` folder on PATH";
/// Each lets a snapshot library accept whatever it gets.
const UNSET: &[&str] = &["UPDATE_SNAPS", "UPDATE_SNAPSHOTS", "GOLDIE_UPDATE"];

pub const KIND: RunnerKind = RunnerKind {
    name: "go",
    detect: |site, _| detect(site),
    open: |site, _| Ok(Box::new(Go::open(site, env::var_os("PATH").unwrap_or_default())?)),
};

fn detect(site: &Site) -> bool {
    match &site.config.command {
        Some(line) => Command::is_go_test(line),
        None => ["go.mod", "go.work"].iter().any(|name| site.root.join(name).exists()),
    }
}

struct Go {
    root: PathBuf,
    top: PathBuf,
    /// Without one, every module below the root is tested.
    command: Option<Command>,
    command_files: BTreeSet<String>,
    timeout: Duration,
    variables: Vec<(&'static str, OsString)>,
}

impl Go {
    fn open(site: &Site, path: OsString) -> Result<Self> {
        let line = site.config.command.as_deref();
        if line.is_none() && which::which_in("go", Some(&path), site.root).is_err() {
            return Err(Error::bad_input("go is not on PATH", INSTALL));
        }
        Ok(Self {
            root: site.root.to_owned(),
            top: site.top.to_owned(),
            command: line.map(Command::parse).transpose()?,
            command_files: command_files::files_named_by(line.unwrap_or_default(), site.root),
            timeout: site.config.timeout,
            variables: vec![("PATH", path)],
        })
    }
}

impl Runner for Go {
    fn name(&self) -> &'static str {
        KIND.name
    }

    fn command_for_one_file(&self) -> Option<String> {
        Some(self.command_line())
            .filter(|it| !it.contains("&&") && it.contains("./..."))
            .map(|it| it.replace("./...", "./FOLDER"))
    }

    fn command_line(&self) -> String {
        if let Some(command) = &self.command {
            return command.line.clone();
        }
        let line = |module: &modules::Module| match files::relative(&module.folder, &self.root) {
            Some(folder) if !folder.is_empty() => {
                let folder = shell::quote(&folder);
                let alone = if module.is_left_out { "GOWORK=off " } else { "" };
                format!("{alone}go -C {folder} test ./...")
            }
            _ => "go test ./...".to_owned(),
        };
        modules::find(&self.root, &self.top).iter().map(line).collect::<Vec<_>>().join(" && ")
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        Session::new(self, request).run()
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        Ok(Some(Box::new(self.binaries(duty)?)))
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let line = self.command_line();
        if line.is_empty() {
            return Ok(None);
        }
        let process = with_variables(Process::shell(&line, &self.root), UNSET, &self.variables);
        process.run(log, self.timeout).map(has_passed)
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        coverage::measure(self, request)
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        let steers = self.command_files.contains(path);
        steers.then(|| shell::without_layout(text)).or_else(|| settings::of(path, text))
    }
}
