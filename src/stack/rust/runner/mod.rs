//! `cargo test` and cargo nextest: unit, integration and doc tests.

mod binaries;
mod command;
mod coverage;
mod diagnostics;
mod doctests;
mod modules;
mod nextest;
mod panics;
mod session;
mod settings;
mod standby;
mod syntax;
#[cfg(test)]
mod tests;
mod workspace;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::domain::{Coverage, SuiteRun};
use crate::error::{Error, Result};
use crate::harness::standby::{Duty, Standby};
use crate::harness::{Request, Runner, RunnerKind, Site, files};
use command::Command;
use session::Session;
use settings::Settings;

pub const KIND: RunnerKind = RunnerKind {
    name: "cargo",
    detect: |site, _| detect(site),
    open: |site, _| Ok(Box::new(Cargo::open(site, env::var_os("PATH").unwrap_or_default())?)),
};

pub const NEXTEST: RunnerKind = RunnerKind {
    name: "nextest",
    detect: |site, _| detect(site) && wants_nextest(site, &env::var_os("PATH").unwrap_or_default()),
    open: KIND.open,
};

/// The project names it, or else configures it on a machine that has it.
fn wants_nextest(site: &Site, path: &OsStr) -> bool {
    let mut folders = files::folders_up(site.root, site.top);
    match (&site.config.command, &site.config.runner) {
        (Some(command), _) => command.contains(" nextest "),
        (None, Some(runner)) => runner == NEXTEST.name,
        (None, None) => {
            folders.any(|folder| folder.join(nextest::CONFIGURATION).exists())
                && which::which_in("cargo-nextest", Some(path), site.root).is_ok()
        }
    }
}

fn detect(site: &Site) -> bool {
    match &site.config.command {
        Some(command) if command.split_whitespace().any(|word| word.ends_with("cargo")) => true,
        Some(_) if site.root.join("package.json").exists() => false,
        _ => site.root.join("Cargo.toml").exists(),
    }
}

struct Cargo {
    root: PathBuf,
    cache: PathBuf,
    /// Never shared: cargo would run another checkout's binary if its sources look older.
    build_folder: PathBuf,
    command: Command,
    timeout: Duration,
    path: OsString,
    /// For scripts that cargo starts. dash would drop variables such as `CARGO_BIN_EXE_my-tool`.
    shell: String,
    settings: Settings,
}

impl Cargo {
    fn open(site: &Site, path: OsString) -> Result<Self> {
        let usual = command::USUAL[usize::from(wants_nextest(site, &path))];
        let command = Command::parse(site.config.command.as_deref().unwrap_or(usual))?;
        if site.config.command.is_none()
            && which::which_in("cargo", Some(&path), site.root).is_err()
        {
            return Err(Error::bad_input("cargo is not on PATH", command::INSTALL));
        }
        let folders = files::folders_up(site.root, site.top);
        let own = folders
            .filter(|folder| folder.join("Cargo.toml").exists())
            .map(|folder| folder.join("target"))
            .find(|target| target.is_dir() && !target.is_symlink());
        let bash = which::which_in("bash", Some(&path), site.root);
        Ok(Self {
            shell: bash.map_or("/bin/sh".into(), |bash| bash.display().to_string()),
            root: site.root.to_owned(),
            cache: site.cache.to_owned(),
            build_folder: own.unwrap_or_else(|| site.cache.join("target")),
            settings: Settings::read(site, &command),
            command,
            timeout: site.config.timeout,
            path,
        })
    }
}

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        if self.command.nextest.is_some() { NEXTEST.name } else { KIND.name }
    }

    fn command_for_one_file(&self) -> Option<String> {
        let line = self.command_line();
        (!line.contains(" -- ")).then(|| format!("{line} --test FILE_STEM"))
    }

    fn command_line(&self) -> String {
        let whole = self.settings.has_members() && !self.command.is_configured();
        format!("{}{}", self.command.line, if whole { " --workspace" } else { "" })
    }

    fn lock_step(&self, path: &str) -> Option<&'static str> {
        (path == "Cargo.lock")
            .then_some("cargo update --workspace --offline || cargo update --workspace")
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        Session::new(self, request).run()
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        Ok(self.binaries(duty)?.map(|it| Box::new(it) as Box<dyn Standby>))
    }

    fn runs_while_building(&self, path: &str) -> bool {
        self.is_build_script_or_macro(path)
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        Request::for_all(&self.cache, log, |request| Session::new(self, request).passes_plainly())
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        coverage::measure(self, request)
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        self.settings.of(path, text)
    }
}
