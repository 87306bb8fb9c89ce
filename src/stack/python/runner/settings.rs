//! Which parts of which files steer a run of Python's tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::framework::Framework;
use crate::harness::files::{self, Entry};
use crate::harness::{Site, manifest, shell};
use crate::paths;
use crate::pattern::groups;
use crate::stack::common::command_files;
use crate::stack::python::conventions::CONVENTIONS;
use crate::syntax::Outline;

const CONFIGURATION: &[&str] = &[
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];
const PYPROJECT_PARTS: &[&str] =
    &["tool.pytest", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11"];
/// Python or pytest loads these unasked, or would in place of the real ones.
const LOADED_UNASKED: &[&str] = &["conftest.py", "sitecustomize.py", "usercustomize.py"];
const MARKERS: &str = "markers";
const RUNNERS_THEMSELVES: &[&str] = &["pytest", "_pytest", "pluggy", "unittest"];
/// Django's setting for the class that runs the tests.
const TEST_RUNNER: &str = "TEST_RUNNER";
/// An app's command of this name replaces Django's.
const TEST_COMMAND: &str = "management/commands/test.py";

/// pytest's part of each configuration file that has one.
pub fn pytest_configuration(root: &Path) -> impl Iterator<Item = String> {
    let part = |name: &&str| configuration(name, &fs::read_to_string(root.join(name)).ok()?);
    CONFIGURATION.iter().filter_map(part)
}

pub fn is_pytest_configured(root: &Path) -> bool {
    pytest_configuration(root).next().is_some() || root.join("conftest.py").exists()
}

pub struct Settings {
    /// Top-level modules that would be the project's, though they may not exist yet.
    pub own_names: BTreeSet<String>,
    /// Plugins and other modules that steer the run, as paths without their ending.
    plugins: BTreeSet<String>,
    /// The product's packages, where no module can be imported by its name alone.
    packages: BTreeSet<String>,
    command_files: BTreeSet<String>,
    is_django: bool,
}

impl Settings {
    pub fn read(site: &Site, framework: Framework) -> Self {
        let read = |path: &Path| files::text(site.root.join(path));
        let command = site.config.command.as_deref().unwrap_or_default();
        let mut plugins: Vec<_> = pytest_configuration(site.root)
            .chain(pytest_options(command))
            .flat_map(|text| named_by_option(&text))
            .collect();
        let files: Vec<_> = python_files(site.root).collect();
        for path in files.iter().filter(|path| path.ends_with("conftest.py")) {
            plugins.extend(quoted_after("pytest_plugins", &read(path)));
        }
        let is_django = framework == Framework::Django;
        if is_django {
            plugins = django_modules(command, &files);
        }
        let files = files.iter().filter_map(|path| path.strip_prefix(site.root).ok()?.to_str());
        let packages = files
            .filter(|path| !CONVENTIONS.is_test_path(path))
            .filter_map(|path| path.strip_suffix("/__init__.py"));
        let listed =
            CONFIGURATION.iter().filter_map(|n| option(n, &read(Path::new(n)), "pythonpath"));
        let mut roots: Vec<_> = listed.flatten().map(|it| paths::joined("", &it)).collect();
        roots.push("src".into());
        let packages = packages.filter(|folder| roots.iter().all(|root| root != folder));
        let pyproject: Table = read(Path::new("pyproject.toml")).parse().unwrap_or_default();
        let checkout = site.origin.filter(|_| site.root == site.top).unwrap_or(site.root);
        let folder = checkout.file_name().and_then(|name| name.to_str());
        let names = project_name(&pyproject).into_iter().chain(folder);
        Self {
            own_names: names.map(|name| name.to_lowercase().replace(['-', '.'], "_")).collect(),
            plugins: plugins.iter().map(|module| module.replace('.', "/")).collect(),
            packages: packages.map(str::to_owned).collect(),
            command_files: command_files::files_named_by(command, site.root),
            is_django,
        }
    }

    pub fn of(&self, path: &str, text: &str) -> Option<String> {
        let name = paths::file_name(path);
        let has_dependencies = ["pyproject.toml", "setup.cfg"].contains(&name);
        if self.is_django && (name == "manage.py" || path.ends_with(TEST_COMMAND)) {
            Some(python(path, text))
        } else if name.ends_with(".pth") || (self.command_files.contains(path) && !has_dependencies)
        {
            Some(shell::without_layout(text))
        } else if CONFIGURATION.contains(&name) || name == "entry_points.txt" {
            configuration(name, text)
        } else if LOADED_UNASKED.contains(&name) || self.is_part_of_the_runner(path) {
            Some(python(path, text))
        } else if self.is_django && name.ends_with(".py") {
            chosen_runner(text)
        } else {
            let registers = name == "setup.py" && text.contains("pytest11");
            registers.then(|| quoted_after("pytest11", text).join("\n"))
        }
    }

    fn is_part_of_the_runner(&self, path: &str) -> bool {
        let Some(module) = path.strip_suffix(".py") else { return false };
        let top = module.trim_start_matches("src/").split('/').next().unwrap_or_default();
        let module = module.trim_end_matches("/__init__");
        let is_in_package = self.packages.contains(paths::folder(module));
        let is_named = |plugin: &String| {
            Path::new(module).ends_with(plugin) && (plugin.contains('/') || !is_in_package)
        };
        RUNNERS_THEMSELVES.contains(&top)
            || LOADED_UNASKED.contains(&format!("{top}.py").as_str())
            || self.plugins.iter().any(is_named)
    }
}

/// The module of the project's own runner, and that of settings which serve only the tests.
/// Other settings are part of the product.
fn django_modules(command: &str, files: &[PathBuf]) -> Vec<String> {
    let named = |options: &str, text: &str| {
        let values = groups(&format!(r#"(?:{options})["',= ]+([\w.]+)"#), text);
        values.into_iter().map(|[value]| value).collect::<Vec<_>>()
    };
    let texts = |part: &'static str| {
        files.iter().filter(move |it| it.to_string_lossy().contains(part)).map(files::text)
    };
    let classes = texts("settings").flat_map(|text| quoted_after(TEST_RUNNER, &text));
    let classes = classes.chain(named("--testrunner", command));
    let runners = classes.filter_map(|class| Some(class.rsplit_once('.')?.0.to_owned()));
    let starters = texts("manage.py").chain([command.to_owned()]);
    let settings = starters.flat_map(|text| named("--settings|DJANGO_SETTINGS_MODULE", &text));
    let is_for_tests = |module: &String| {
        module.split(['.', '_']).any(|word| matches!(word, "test" | "tests" | "testing" | "ci"))
    };
    runners.chain(settings.filter(is_for_tests)).collect()
}

/// What a module of Django's settings says about the runner.
fn chosen_runner(text: &str) -> Option<String> {
    let lines = text.lines().filter(|line| line.trim_start().starts_with(TEST_RUNNER));
    let said: String = lines.map(|line| line.replace([' ', '(', '"', '\''], "")).collect();
    (!said.is_empty()).then(|| format!("{said} {:?}", quoted_after(TEST_RUNNER, text)))
}

/// Globs for what `python_files` and `testpaths` mark as tests, unless the code is there too.
pub fn test_paths(root: &Path) -> Vec<String> {
    let read = |name: &&str| fs::read_to_string(root.join(name)).ok();
    let texts: Vec<_> = CONFIGURATION.iter().filter_map(|n| Some((*n, read(n)?))).collect();
    let option = |key| texts.iter().find_map(|(name, text)| option(name, text, key));
    let mut names = option("python_files").unwrap_or_default();
    names.retain(|name| !matches!(name.as_str(), "*" | "*.py" | "__init__.py"));
    let mut globs: Vec<_> = names.iter().flat_map(|it| [it.clone(), format!("*/{it}")]).collect();

    let runs_examples = option("addopts").unwrap_or_default().concat().contains("--doctest");
    let imported = option("pythonpath").unwrap_or_default();
    for folder in option("testpaths").unwrap_or_default().iter().filter(|_| !runs_examples) {
        let folder = folder.trim_start_matches("./").trim_end_matches('/');
        let may_hold_code = matches!(folder, "" | "." | "src" | "lib")
            || folder.starts_with("..")
            || imported.iter().any(|it| Path::new(it).starts_with(folder))
            || !python_files(root).any(|path| is_code_outside(&path, root, folder));
        let is_package = || python_files(&root.join(folder)).any(|it| it.ends_with("__init__.py"));
        if !may_hold_code && root.join(folder).is_dir() && !is_package() {
            globs.push(format!("{folder}/**"));
        }
    }
    globs
}

fn is_code_outside(path: &Path, root: &Path, folder: &str) -> bool {
    let path = path.strip_prefix(root).unwrap_or(path);
    let is_test = CONVENTIONS.is_test_path(&path.to_string_lossy());
    !(is_test || path.starts_with(folder) || path.ends_with("setup.py"))
}

/// The words of one of pytest's options, if this configuration file sets it.
fn option(name: &str, text: &str, key: &str) -> Option<Vec<String>> {
    let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    if !name.ends_with(".toml") {
        let start = format!("{key} = ");
        return ini(text)?.lines().find_map(|line| line.strip_prefix(&start)).map(words);
    }
    let table: Table = text.parse().ok()?;
    let sections = ["tool.pytest.ini_options", "tool.pytest", "pytest"];
    match sections.iter().find_map(|section| manifest::at(&table, &format!("{section}.{key}")))? {
        Value::Array(items) => {
            Some(items.iter().filter_map(Value::as_str).flat_map(words).collect())
        }
        value => value.as_str().map(words),
    }
}

/// A module's syntax, so that a formatter changes nothing.
fn python(path: &str, text: &str) -> String {
    match CONVENTIONS.outline(path, text).filter(|outline| outline.syntax_error.is_none()) {
        Some(Outline { items, tests, .. }) => {
            let items = items.iter().map(|item| (&item.names, item.hash));
            let parts = items.chain(tests.iter().map(|test| (&test.names, test.hash)));
            parts.map(|(names, hash)| format!("{} {:x}\n", names.join("."), hash.0)).collect()
        }
        None => shell::without_layout(text),
    }
}

/// pytest's part of a configuration file. Its own files count even when empty, as they hide others.
fn configuration(name: &str, text: &str) -> Option<String> {
    match name.trim_start_matches('.') {
        "pyproject.toml" => {
            manifest::parts(text, |table| without_markers(manifest::pick(table, PYPROJECT_PARTS)))
        }
        "pytest.toml" => {
            Some(manifest::parts(text, |table| without_markers(table.clone())).unwrap_or_default())
        }
        "pytest.ini" => Some(ini(text).unwrap_or_default()),
        _ => ini(text),
    }
}

/// To register a marker changes no result, and one that is lacking can only make tests fail.
fn without_markers(table: Table) -> Table {
    let others = table.into_iter().filter(|(key, value)| key != MARKERS || !value.is_array());
    let inner = |(key, value)| match value {
        Value::Table(inner) => (key, Value::Table(without_markers(inner))),
        value => (key, value),
    };
    others.map(inner).collect()
}

/// pytest's sections and entry points, with keys sorted and spaces folded.
fn ini(text: &str) -> Option<String> {
    let mut entries = BTreeMap::<(&str, &str), Vec<&str>>::new();
    let (mut section, mut key) = ("", "");
    for line in text.trim_start_matches('\u{feff}').lines() {
        if line.trim_start().starts_with(['#', ';']) {
            continue;
        }
        let mut value = line;
        if let Some(header) = line.strip_prefix('[') {
            (section, key, value) = (header.split(']').next().unwrap_or_default().trim(), "", "");
        } else if line.starts_with(|first: char| !first.is_whitespace()) {
            (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
        }
        if ["pytest", "tool:pytest", "pytest11"].contains(&section) || key.trim() == "pytest11" {
            entries.entry((section, key.trim())).or_default().extend(value.split_whitespace());
        }
    }
    entries.retain(|(section, key), _| *key != MARKERS || *section == "pytest11");
    let lines = entries.iter().map(|((_, key), words)| format!("{key} = {}\n", words.join(" ")));
    (!entries.is_empty()).then(|| lines.collect())
}

pub fn project_name(pyproject: &Table) -> Option<&str> {
    let names = ["project.name", "tool.poetry.name"];
    names.into_iter().find_map(|key| manifest::at(pyproject, key).and_then(Value::as_str))
}

/// What each step gives to pytest. A last step that does not name it may hand anything on.
fn pytest_options(command: &str) -> impl Iterator<Item = String> {
    let steps = command.rsplit("&&").flat_map(|part| part.rsplit(';')).enumerate();
    steps.filter_map(|(from_end, step)| {
        let options = step.split_once("PYTEST_ADDOPTS=").or_else(|| step.split_once("pytest "));
        let options = options.map(|(_, options)| options);
        options.or((from_end == 0).then_some(step)).map(str::to_owned)
    })
}

fn named_by_option(options: &str) -> Vec<String> {
    let parts = options.split(|c: char| c.is_whitespace() || "\"',[]\\".contains(c));
    let words: Vec<_> = parts.filter(|word| !word.is_empty()).collect();
    let following = words.iter().skip(1).chain([&""]);
    let names = words.iter().zip(following).filter_map(|(word, next)| {
        word.strip_prefix("-p").map(|joined| if joined.is_empty() { *next } else { joined })
    });
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// The strings in the value that is given to `name`, be it one string, a list or a tuple.
fn quoted_after(name: &str, source: &str) -> Vec<String> {
    let values = source.split(name).skip(1).filter_map(|rest| {
        let value = rest.split_once(if rest.starts_with(['"', '\'']) { ':' } else { '=' })?.1;
        let is_list = value.trim_start().starts_with(['[', '(']);
        value.split(if is_list { &[']', ')'][..] } else { &['\n'] }).next()
    });
    values.flat_map(|value| value.split(['"', '\'']).skip(1).step_by(2)).map(Into::into).collect()
}

pub fn python_files(root: &Path) -> impl Iterator<Item = PathBuf> {
    let is_foreign = |it: &Entry| it.is_hidden_or("node_modules target build dist site-packages");
    files::below(root, 6, is_foreign)
        .filter(|it| it.path.ends_with(".py"))
        .map(|it| root.join(it.path))
}
