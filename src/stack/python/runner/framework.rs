//! The test frameworks of Python, and how each is started where no command is configured.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::detect::{self, TestFile};
use super::settings;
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

/// Django looks in the folder that it is started in, or in those that it is given as labels.
fn management(site: &Site) -> Result<(String, Vec<String>)> {
    let Some(folder) = detect::django_folder(site.root) else {
        let hint = "set `command` under [test] to what runs the tests, such as \
                    `python -m django test --settings=tests.settings`";
        return Err(Error::bad_input("found no single `manage.py` of Django", hint));
    };
    let mut files: Vec<_> = detect::test_files(site.root).collect();
    let is_configured = settings::is_pytest_configured(site.root);
    if let Some(file) = files.iter().find(|it| it.has_tests_for_pytest_alone(is_configured)) {
        let why = format!("{} has tests that only pytest runs", file.path);
        return Err(out_of_reach(&why, "set pytest-django up"));
    }
    let is_borrowed = |it: &&TestFile| !it.has_usual_name() && it.is_imported(site.root, &files);
    let borrowed: Vec<_> = files.iter().filter(is_borrowed).map(|it| it.path.clone()).collect();
    files.retain(|it| it.has_cases() && !borrowed.contains(&it.path));

    let places = places(site.root, &folder, &files)?;
    let is_all_inside = places.iter().all(|it| Path::new(it).starts_with(&folder));
    let (start, script) = match is_all_inside {
        true => (folder, "manage.py".to_owned()),
        false => (String::new(), format!("{folder}/manage.py")),
    };
    let mut arguments = vec![script, "test".into()];
    if places.len() > 1 {
        // A bare name would be tried as a module first.
        let below = places.iter().filter_map(|it| Path::new(it).strip_prefix(&start).ok());
        arguments.extend(below.map(|it| format!("./{}", it.display())));
    }
    if let Some(odd) = files.iter().find(|it| !it.has_usual_name()) {
        if files.iter().any(TestFile::has_usual_name) {
            let why = format!("the name of {} does not start with `test`", odd.path);
            return Err(out_of_reach(&why, "rename that file"));
        }
        arguments.extend(words("--pattern *_test.py"));
    }
    Ok((start, arguments))
}

/// The site's `folder`, and each other from which Django has to start to reach one of `files`.
fn places(root: &Path, folder: &str, files: &[TestFile]) -> Result<BTreeSet<String>> {
    let mut places = BTreeSet::from([folder.to_owned()]);
    let mut modules = BTreeMap::new();
    for file in files {
        let place = file.import_root(root);
        let is_above_site = Path::new(folder).starts_with(&place);
        let below = file.path.strip_prefix(&place).unwrap_or_default();
        let module = below.split(['/', '.']).find(|it| !it.is_empty()).unwrap_or_default();
        let first = modules.entry(module).or_insert_with(|| place.clone());
        if *first != place || !is_above_site && file.has_relative_imports() {
            let why = match *first == place {
                true => format!("{} has relative imports, and {place}/ is no package", file.path),
                false => format!("./{first} and ./{place} each have a module `{module}`"),
            };
            return Err(out_of_reach(&why, "give each folder of tests an `__init__.py`"));
        }
        if !(is_above_site && file.is_in(folder)) {
            places.insert(place);
        }
    }
    Ok(places)
}

fn out_of_reach(why: &str, remedy: &str) -> Error {
    Error::bad_input(
        format!("`manage.py test` would leave tests out: {why}"),
        format!("set `command` under [test] to what runs your tests, or {remedy}"),
    )
}

/// Discovery enters only packages, and takes one pattern. To reach just some tests would hide the
/// failures of the others.
fn discovery(site: &Site) -> Result<Vec<String>> {
    let reach = |file: TestFile| {
        let folder = file.import_root(site.root);
        let folder = Some(folder).filter(|it| !it.is_empty()).map(|it| ["-s".to_owned(), it]);
        let pattern = (!file.has_usual_name()).then(|| words("-p *_test.py"));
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
