//! Which projects are Python's, and which framework runs their tests.

use std::path::Path;

use toml::Table;

use super::framework::Framework;
use super::interpreter::{Interpreter, Variables};
use super::settings::{self, python_files};
use crate::harness::{Registry, Site, files};
use crate::paths;
use crate::pattern::compiled;
use crate::stack::common::command_files;
use crate::stack::python::conventions::CONVENTIONS;

pub fn framework(site: &Site, registry: Registry, variables: &Variables) -> Option<Framework> {
    let command = site.config.command.as_deref().unwrap_or_default();
    if let Some(named) = named_in(command) {
        return Some(named);
    }
    if (registry.starts_another_stack)(command, Framework::Pytest.name()) || !is_python(site.root) {
        return None;
    }
    let scripts = command_files::files_named_by(command, site.root);
    let scripts: String = scripts.iter().map(|it| files::text(site.root.join(it))).collect();
    Some(named_in(&scripts).unwrap_or_else(|| by_tests(site, variables)))
}

/// The framework that a command or a script starts.
fn named_in(text: &str) -> Option<Framework> {
    let signs = [
        (Framework::Pytest, r"py\.?test"),
        (Framework::Django, r"(manage\.py|django-admin|-m django) +test\b|\bdjango\.test\b"),
        (Framework::Unittest, r"(-m *|import )unittest\b"),
    ];
    signs.into_iter().find(|(_, sign)| says(text, sign)).map(|(framework, _)| framework)
}

/// pytest runs the tests of the others too, so they are chosen only where it cannot.
fn by_tests(site: &Site, variables: &Variables) -> Framework {
    let tests = || test_files(site.root);
    let is_written_for_pytest = || tests().any(|it| it.needs_pytest());
    let has_pytest = || Interpreter::find(site, variables, Framework::Pytest).is_ok();
    if let Some(folder) = django_folder(site.root) {
        let is_site = tests().any(|it| says(&it.text, r"\b(django|rest_framework)\.test\b"))
            || !is_written_for_pytest() && tests().all(|it| it.is_in(&folder));
        let can_use_pytest = || is_written_for_pytest() || has_pytest();
        if is_site && !(pytest_sets_django_up(site.root) && can_use_pytest()) {
            return Framework::Django;
        }
    }
    let is_for_pytest = settings::is_pytest_configured(site.root)
        || is_written_for_pytest()
        || !tests().any(|it| it.has_cases())
        || tests().any(|it| is_named_for_pytest(&it.path)) && has_pytest();
    if is_for_pytest { Framework::Pytest } else { Framework::Unittest }
}

fn pytest_sets_django_up(root: &Path) -> bool {
    let hooks = python_files(root).filter(|path| path.ends_with("conftest.py")).map(files::text);
    let mut settings = settings::pytest_configuration(root).chain(hooks);
    let by_itself = r"pytest.django|\bdjango_db\b|\bdjango\.setup\(";
    settings.any(|text| says(&text, r"(?i)django|--ds\b"))
        || test_files(root).any(|it| says(&it.text, by_itself))
}

/// Where Django's `manage.py` is: in the root, or else in just one of the folders there.
pub fn django_folder(root: &Path) -> Option<String> {
    let has_script =
        |folder: &String| says(&files::text(root.join(folder).join("manage.py")), "(?i)django");
    Some(String::new()).filter(has_script).or_else(|| {
        let mut folders = files::names_in(root).filter(has_script);
        folders.next().filter(|_| folders.next().is_none())
    })
}

fn is_python(root: &Path) -> bool {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| files::text(root.join(name));
    let django = django_folder(root);
    if settings::is_pytest_configured(root) || django.as_deref() == Some("") {
        return true;
    }
    let pyproject: Table = read("pyproject.toml").parse().unwrap_or_default();
    let packaged = has("setup.py") || settings::project_name(&pyproject).is_some();
    let has_tests_in =
        |folder: &Path| python_files(folder).any(|it| is_named_for_pytest(&it.to_string_lossy()));
    if has("Cargo.toml") || read("package.json").contains("\"test\"") {
        return packaged && has_tests_in(root);
    }
    if has_go_or_dotnet(root) {
        return packaged && has_tests_in(root) || has_tests_in(&root.join("tests"));
    }
    let loose = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "Pipfile"];
    let has_other_signs = || {
        loose.into_iter().any(has) || django.is_some() || test_files(root).any(|it| it.has_cases())
    };
    packaged || has_tests_in(root) || !has("package.json") && has_other_signs()
}

fn has_go_or_dotnet(root: &Path) -> bool {
    files::names_in(root).any(|name| {
        match paths::extension(&name) {
            // Visual Studio keeps Python projects in solutions too.
            "sln" | "slnx" => !files::text(root.join(&name)).contains(".pyproj"),
            "csproj" | "fsproj" | "vbproj" => true,
            _ => matches!(&*name, "go.mod" | "go.work"),
        }
    })
}

fn is_named_for_pytest(path: &str) -> bool {
    paths::stem(path).starts_with("test_") || paths::stem(path).ends_with("_test")
}

fn says(text: &str, pattern: &str) -> bool {
    compiled(pattern).is_some_and(|it| it.is_match(text))
}

/// A file that one of the frameworks would look into.
pub struct TestFile {
    /// From the project root.
    pub path: String,
    text: String,
}

pub fn test_files(root: &Path) -> impl Iterator<Item = TestFile> {
    python_files(root).filter_map(move |file| {
        let path = file.strip_prefix(root).ok()?.to_str()?.to_owned();
        let is_named = paths::file_name(&path).starts_with("test") || is_named_for_pytest(&path);
        is_named.then(|| TestFile { path, text: files::text(&file) })
    })
}

/// Those that unittest finds though their names do not mark them as tests, such as `testcart.py`.
pub fn oddly_named_tests(root: &Path) -> Vec<String> {
    let paths = test_files(root).filter(TestFile::has_cases).map(|it| it.path);
    paths.filter(|path| !CONVENTIONS.is_test_path(path)).collect()
}

impl TestFile {
    /// Whether unittest's default pattern matches it.
    pub fn has_usual_name(&self) -> bool {
        paths::file_name(&self.path).starts_with("test")
    }

    pub fn has_relative_imports(&self) -> bool {
        says(&self.text, r"(?m)^\s*from \.")
    }

    /// Whether its package or one of `others` takes its tests in, as from a base class.
    pub fn is_imported(&self, root: &Path, others: &[Self]) -> bool {
        let package = files::text(root.join(&self.path).with_file_name("__init__.py"));
        let import =
            format!(r"(?m)^from [\w.]*\b{} import", regex::escape(paths::stem(&self.path)));
        others.iter().map(|it| &it.text).chain([&package]).any(|text| says(text, &import))
    }

    pub fn is_in(&self, folder: &str) -> bool {
        Path::new(&self.path).starts_with(folder)
    }

    /// Whether it has test methods in a class that may derive from unittest's.
    pub fn has_cases(&self) -> bool {
        says(&self.text, r"(?ms)^class \w+\(\s*\w.*^\s+(async )?def test")
    }

    /// Whether unittest could not import it, or would pass over its tests.
    fn needs_pytest(&self) -> bool {
        let has_other_tests = || says(&self.text, r"(?m)^(async )?def test|^class Test\w*:");
        says(&self.text, r"(?m)^(import|from) pytest\b")
            || is_named_for_pytest(&self.path) && has_other_tests() && !self.has_cases()
    }

    /// Whether it has tests outside unittest's classes. A script may only name its steps so.
    pub fn has_tests_for_pytest_alone(&self, is_pytest_configured: bool) -> bool {
        let has = |pattern: &str| says(&self.text, pattern);
        // Beside cases, a plain class is their mixin.
        let start = match self.has_cases() {
            true => r"(?m)^(async )?def test_",
            false => r"(?m)^((async )?def test|class Test\w*:)",
        };
        let asserts = || has(&format!(r"{start}(.|\n+[ \t\r)#])*\bassert[ (_]"));
        let is_script = || has("__main__") && !self.has_cases();
        is_named_for_pytest(&self.path)
            && has(start)
            && (is_pytest_configured
                || has(r"(?m)^(import|from) pytest\b")
                || asserts() && !is_script())
    }

    /// The nearest folder above it that is no package.
    pub fn import_root(&self, root: &Path) -> String {
        let mut folders = Path::new(&self.path).ancestors().skip(1);
        let plain = folders.find(|folder| !root.join(folder).join("__init__.py").exists());
        plain.and_then(Path::to_str).unwrap_or_default().to_owned()
    }
}
