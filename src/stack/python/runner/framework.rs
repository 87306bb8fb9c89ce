//! The test frameworks of Python, and how each is started where no command is configured.

use std::collections::BTreeSet;

use super::detect::{self, TestFile};
use crate::error::{Error, Result};
use crate::harness::{Site, shell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Pytest,
    Unittest,
    /// unittest, under `manage.py test`.
    Django,
}

/// What a person would type to run the whole suite.
pub struct Start {
    /// Where, from the project root.
    pub folder: String,
    /// For Python.
    pub arguments: Vec<String>,
}

impl Framework {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Django => "django",
        }
    }

    pub fn start(self, site: &Site) -> Result<Start> {
        let (folder, arguments) = match self {
            Self::Pytest => (String::new(), words("-m pytest")),
            Self::Unittest => (String::new(), discovery(site)?),
            Self::Django => management(site)?,
        };
        Ok(Start { folder, arguments })
    }

    /// `line` runs the whole suite.
    pub fn command_for_one_file(self, line: &str) -> Option<String> {
        let has = |ending| line.split(' ').any(|word| word.ends_with(ending));
        let more = match self {
            Self::Pytest if has("pytest") => "FILE",
            Self::Unittest if has("discover") => "-p FILE_NAME",
            Self::Unittest if line.ends_with("unittest") => "FILE",
            Self::Django if line.ends_with("manage.py test") => "DOTTED.MODULE",
            // A further label would add to those that the command has.
            Self::Django if has("manage.py") => "--pattern FILE_NAME",
            _ => return None,
        };
        Some(format!("{line} {more}"))
    }
}

impl Start {
    pub fn line(&self, python: &str) -> String {
        let arguments: Vec<_> = self.arguments.iter().map(|it| shell::quote(it)).collect();
        let line = format!("{python} {}", arguments.join(" "));
        match self.folder.as_str() {
            "" => line,
            folder => format!("cd {} && {line}", shell::quote(folder)),
        }
    }
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

/// Django looks for tests below the folder that it is started in.
fn management(site: &Site) -> Result<(String, Vec<String>)> {
    let Some(folder) = detect::django_folder(site.root) else {
        let hint = "set `command` under [test] to what runs the tests, such as \
                    `python -m django test --settings=tests.settings`";
        return Err(Error::bad_input("found no single `manage.py` of Django", hint));
    };
    if detect::test_files(site.root).filter(TestFile::has_cases).all(|it| it.is_in(&folder)) {
        return Ok((folder, words("manage.py test")));
    }
    Ok((String::new(), vec![format!("{folder}/manage.py"), "test".into()]))
}

/// Discovery enters only packages, and takes one pattern. To reach just some tests would hide the
/// failures of the others.
fn discovery(site: &Site) -> Result<Vec<String>> {
    let reach = |file: TestFile| {
        let folder = file.import_root(site.root);
        let folder = Some(folder).filter(|it| !it.is_empty()).map(|it| ["-s".to_owned(), it]);
        let pattern = (!file.name().starts_with("test")).then(|| words("-p *_test.py"));
        let options = folder.into_iter().flatten().chain(pattern.into_iter().flatten());
        words("-m unittest discover").into_iter().chain(options).collect::<Vec<_>>()
    };
    let files = detect::test_files(site.root).filter(TestFile::has_cases);
    let mut ways: BTreeSet<_> = files.map(reach).collect();
    if ways.len() <= 1 {
        return Ok(ways.pop_first().unwrap_or_else(|| words("-m unittest discover")));
    }
    let line =
        |arguments| format!("`{}`", Start { folder: String::new(), arguments }.line("python"));
    let lines: Vec<_> = ways.into_iter().map(line).collect();
    Err(Error::bad_input(
        format!("no single run of unittest finds all the tests: it takes {}", lines.join(" and ")),
        "set `command` under [test] to the one that you use, or install pytest, which finds them all",
    ))
}
