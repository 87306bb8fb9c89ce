//! Lays out the Python package in `plugin/` for one run.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Framework, PythonRunner};
use crate::error::{Cannot, Result};
use crate::harness::{Request, Selection};
use crate::stack::common::test_paths::TEST_FOLDERS;

const MODULES: &[(&str, &str)] = &[
    ("__init__.py", include_str!("plugin/__init__.py")),
    ("cases.py", include_str!("plugin/cases.py")),
    ("causes.py", include_str!("plugin/causes.py")),
    ("django_hooks.py", include_str!("plugin/django_hooks.py")),
    ("failures.py", include_str!("plugin/failures.py")),
    ("forks.py", include_str!("plugin/forks.py")),
    ("hidden.py", include_str!("plugin/hidden.py")),
    ("hooks.py", include_str!("plugin/hooks.py")),
    ("items.py", include_str!("plugin/items.py")),
    ("launch.py", include_str!("plugin/launch.py")),
    ("options.py", include_str!("plugin/options.py")),
    ("outcomes.py", include_str!("plugin/outcomes.py")),
    ("patches.py", include_str!("plugin/patches.py")),
    ("project.py", include_str!("plugin/project.py")),
    ("report.py", include_str!("plugin/report.py")),
    ("standby.py", include_str!("plugin/standby.py")),
    ("startup.py", include_str!("plugin/startup.py")),
    ("unittest_hooks.py", include_str!("plugin/unittest_hooks.py")),
    ("unittest_report.py", include_str!("plugin/unittest_report.py")),
    ("unittest_standby.py", include_str!("plugin/unittest_standby.py")),
    ("verdicts.py", include_str!("plugin/verdicts.py")),
    ("watch.py", include_str!("plugin/watch.py")),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'a> {
    Results,
    /// With the settings file for coverage.py.
    Coverage(&'a Path),
    /// Nothing reports. Python is only kept to the tree under test.
    Plain,
}

pub struct Plugin {
    /// The folder to put on `PYTHONPATH`.
    pub home: PathBuf,
    /// It holds the modules to give to `-p`.
    pub package: String,
    pub launcher: PathBuf,
    pub report: PathBuf,
}

impl Plugin {
    pub fn write(runner: &PythonRunner, request: &Request, purpose: Purpose) -> Result<Self> {
        let home = request.scratch.canonicalize().cannot("open", request.scratch)?.join("python");
        // A name that no file of the project can have.
        let package = format!("provegreen_{:016x}", fastrand::u64(..));
        let folder = home.join(&package);
        let write = |path: PathBuf, text: &str| fs::write(&path, text).cannot("write", &path);
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        for (name, text) in MODULES {
            write(folder.join(name), text)?;
        }
        write(folder.join("plan.json"), &plan(runner, request, purpose).to_string())?;
        if purpose != Purpose::Results
            || runner.origin.is_some()
            || runner.framework != Framework::Pytest
        {
            write(home.join("sitecustomize.py"), &format!("import {package}.startup\n"))?;
        }
        Ok(Self {
            package,
            launcher: folder.join("launch.py"),
            report: Self::report_in(request.scratch),
            home,
        })
    }

    pub fn report_in(scratch: &Path) -> PathBuf {
        scratch.join("report.jsonl")
    }
}

fn plan(runner: &PythonRunner, request: &Request, purpose: Purpose) -> Value {
    let (files, ids): (Option<Vec<_>>, Option<Vec<_>>) = match request.selection {
        Selection::All => (None, None),
        Selection::Files(files) | Selection::Named { files, .. } => {
            (Some(files.iter().collect()), None)
        }
        Selection::Tests(tests) => (
            tests.iter().map(|test| test.file.as_ref()).collect(),
            Some(tests.iter().map(|test| &test.id).collect()),
        ),
    };
    let coverage = if let Purpose::Coverage(settings) = purpose { Some(settings) } else { None };
    json!({
        "framework": runner.framework.name(),
        "root": runner.root.to_string_lossy(),
        "top": runner.top.to_string_lossy(),
        "origin": runner.origin.as_deref().map(Path::to_string_lossy),
        "report": Plugin::report_in(request.scratch).to_string_lossy(),
        "cache": request.scratch.join("pytest-cache").to_string_lossy(),
        "coverage": coverage.map(Path::to_string_lossy),
        "plain": purpose == Purpose::Plain,
        "inspect": request.inspect,
        "files": files,
        "ids": ids,
        "names": request.selection.last_names(),
        "test_folders": TEST_FOLDERS.iter().collect::<Vec<_>>(),
        "paths": runner.config.paths,
        "not_paths": runner.config.not_paths,
        "own_names": runner.settings.own_names,
    })
}

/// Replaces the project's own settings, which may leave files out.
pub fn coverage_settings(root: &Path, scratch: &Path) -> String {
    let literal = |path: &Path| path.to_string_lossy().replace('$', "$$");
    format!(
        "[run]\nbranch = true\nparallel = true\ndata_file = {}/coverage\nsource = {}\n\
         omit = */site-packages/*\n\
         disable_warnings = no-data-collected, module-not-measured, couldnt-parse\n",
        literal(scratch),
        literal(root),
    )
}
