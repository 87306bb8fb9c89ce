//! Finds tests and names in C# files, since TRX says where a test is only when it fails.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::listing::{ends_in, files_under, holds};
use super::project::Project;
use super::solution::Solution;
use crate::harness::{files, formats};
use crate::paths;
use crate::stack::dotnet::conventions::CONVENTIONS;
use crate::syntax::{Item, Outline, TestCase};
use crate::text::identifiers;

/// The C# files of one test project and of all that it references. Each is parsed when first needed.
#[derive(Default)]
pub struct Sources {
    files: BTreeMap<String, File>,
    /// The classes among the tests, by their own names.
    classes: BTreeMap<String, Vec<Class>>,
}

struct File {
    text: String,
    /// It is in a test project, or in a folder of tests.
    serves_tests: bool,
    /// Each with the line of its header.
    namespaces: Vec<(String, u32)>,
    outline: OnceCell<Outline>,
}

struct Class {
    path: String,
    /// Every word after the colon of its header.
    bases: Vec<String>,
}

impl Sources {
    pub fn of(project: &Project, solution: &Solution, root: &Path) -> Self {
        let projects = solution.closure(project).into_iter();
        let paths: BTreeSet<_> = projects.flat_map(|it| files_of(it, root)).collect();
        let mut sources = Self::default();
        for path in paths {
            let serves_tests = CONVENTIONS.is_test_path(&path)
                || solution.owner(&path).map_or_else(|| links(project, &path), Project::is_test);
            let text = formats::read(&root.join(&path)).unwrap_or_default();
            for header in headers(&text, "class ").filter(|_| serves_tests) {
                let bases =
                    identifiers(header.split_once(':').unwrap_or_default().1).map(str::to_owned);
                let class = Class { path: path.clone(), bases: bases.collect() };
                let name = identifiers(header).next().unwrap_or_default();
                sources.classes.entry(name.to_owned()).or_default().push(class);
            }
            let namespaces = namespaces(&text);
            sources
                .files
                .insert(path, File { text, serves_tests, namespaces, outline: OnceCell::new() });
        }
        sources
    }

    fn outline(&self, path: &str) -> Option<&Outline> {
        let file = self.files.get(path)?;
        Some(file.outline.get_or_init(|| CONVENTIONS.outline(path, &file.text).unwrap_or_default()))
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    pub fn serves_tests(&self, path: &str) -> bool {
        self.files.get(path).is_some_and(|file| file.serves_tests)
    }

    pub fn lines_from(&self, path: &str, number: u32) -> impl Iterator<Item = &str> + use<'_> {
        let lines = self.files.get(path).into_iter().flat_map(|file| file.text.lines());
        lines.skip((number as usize).saturating_sub(1))
    }

    /// The classes with tests in a file. `None` if there are none, or other classes inherit them.
    pub fn test_classes(&self, path: &str) -> Option<Vec<String>> {
        let classes: BTreeSet<_> = self.outline(path)?.tests.iter().filter_map(class_of).collect();
        let mut bases = self.classes.values().flatten().flat_map(|class| &class.bases);
        (!classes.is_empty() && !bases.any(|base| classes.contains(base.as_str())))
            .then(|| classes.into_iter().map(str::to_owned).collect())
    }

    /// Where the test is that a report calls `name`: in its class, or else in a base class.
    /// `classes` are the nested ones, outermost first.
    pub fn test(&self, namespace: &str, classes: &[&str], name: &str) -> Option<(&str, &TestCase)> {
        let (mut owners, mut seen) = (vec![*classes.last()?], BTreeSet::new());
        let mut found = Vec::new();
        while let Some(owner) = owners.pop() {
            let parts = self.classes.get(owner).into_iter().flatten();
            for Class { path, bases } in
                parts.filter(|it| seen.insert((&it.path, &it.bases, owner)))
            {
                let tests = self.outline(path).into_iter().flat_map(|it| &it.tests);
                let own = tests.filter(|test| class_of(test) == Some(owner));
                found.extend(own.map(|test| (path.as_str(), test)));
                owners.extend(bases.iter().map(String::as_str));
            }
        }
        let has_name = |test: &TestCase| test.names.last().is_some_and(|it| it == name);
        found.retain(|(path, test)| has_name(test) || self.is_titled(path, test, name));
        found.into_iter().min_by_key(|(path, test)| {
            let is_at_home = self.lies_in(namespace, path, test);
            let is_inherited = class_of(test) != classes.last().copied();
            let is_own = is_at_home && test.names.split_last().is_some_and(|it| it.1 == classes);
            (!has_name(test), !is_own, !is_inherited, !is_at_home)
        })
    }

    /// Of nested namespaces, the innermost is compared.
    fn lies_in(&self, namespace: &str, path: &str, test: &TestCase) -> bool {
        let headers = self.files.get(path).into_iter().flat_map(|file| &file.namespaces);
        match headers.take_while(|(_, line)| line <= test.lines.start()).last() {
            Some((own, _)) => namespace == own || namespace.ends_with(&format!(".{own}")),
            None => namespace.is_empty(),
        }
    }

    /// Whether an attribute gives the test, or one of its rows, this name.
    fn is_titled(&self, path: &str, test: &TestCase, title: &str) -> bool {
        let mut lines = self.lines_from(path, *test.lines.start()).take(test.lines.clone().count());
        lines.any(|line| line.trim_start().starts_with('[') && line.contains(&format!("\"{title}")))
    }

    /// Whether the code under test declares a type or member of this name.
    pub fn code_declares(&self, name: &str) -> bool {
        self.items_near(name).any(|item| item.names.iter().any(|it| it == name))
    }

    /// Whether a `using` could supply this name from the code under test.
    pub fn code_has_type(&self, name: &str) -> bool {
        self.items_near(name).any(|item| item.names == [name])
    }

    /// Those of the files of code that mention `name`.
    fn items_near(&self, name: &str) -> impl Iterator<Item = &Item> {
        let files =
            self.files.iter().filter(move |(_, it)| !it.serves_tests && it.text.contains(name));
        files.filter_map(|(path, _)| self.outline(path)).flat_map(|it| &it.items)
    }

    /// Whether a namespace of the code under test, or of the tests, starts with this name.
    pub fn has_namespace(&self, first: &str) -> bool {
        let mut namespaces = self.files.values().flat_map(|file| &file.namespaces);
        namespaces.any(|(namespace, _)| identifiers(namespace).next() == Some(first))
    }
}

/// Those in the project's folder, and in the folders that it links files from.
fn files_of(project: &Project, root: &Path) -> Vec<String> {
    let folders = project.targets.iter().flat_map(|target| &target.source_folders);
    let linked = folders.filter(|it| *it != project.folder() && !holds(project.folder(), it));
    let linked = linked.flat_map(|folder| {
        let names = files::names_in(&root.join(folder)).filter(|name| ends_in(name, &[".cs"]));
        names.map(|name| paths::joined(folder, &name))
    });
    linked.chain(files_under(root, project.folder(), &[".cs"])).collect()
}

fn links(project: &Project, path: &str) -> bool {
    project.targets.iter().flat_map(|it| &it.source_folders).any(|it| it == paths::folder(path))
}

fn namespaces(text: &str) -> Vec<(String, u32)> {
    let header = |(line, number): (&str, u32)| {
        let rest = line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix("namespace ")?;
        Some((rest.split(['{', ';', '/']).next()?.trim().to_owned(), number))
    };
    text.lines().zip(1..).filter_map(header).collect()
}

/// What stands between each `keyword` and the body that follows it.
fn headers<'t>(text: &'t str, keyword: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(keyword).skip(1).filter_map(|rest| rest.split(['{', ';']).next())
}

fn class_of(test: &TestCase) -> Option<&str> {
    test.names.iter().rev().nth(1).map(String::as_str)
}
