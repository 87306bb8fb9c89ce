//! The .NET projects under a folder, and how they belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::project::{Project, holds, joined};
use crate::harness::files::{self, Entry};
use crate::harness::formats;
use crate::paths;
use crate::pattern::groups;

const PROJECTS: &[&str] = &[".csproj", ".fsproj", ".vbproj"];
const SOLUTIONS: &[&str] = &[".sln", ".slnx"];
/// What else decides which packages are restored.
const RESTORE_INPUTS: &[&str] =
    &[".props", ".targets", ".rsp", ".slnf", "global.json", "nuget.config", "packages.lock.json"];

#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// All of them, whether or not a solution file lists them.
    pub projects: Vec<Project>,
    /// The solution files at the root.
    pub files: Vec<String>,
    texts: BTreeMap<String, String>,
}

impl Solution {
    pub fn read(root: &Path) -> Self {
        let paths = files_under(root, "", &[PROJECTS, SOLUTIONS, RESTORE_INPUTS].concat());
        let read = |path: String| Some((formats::read(&root.join(&path)).ok()?, path));
        Self::of(paths.into_iter().filter_map(read).map(|(text, path)| (path, text)).collect())
    }

    /// From the texts of its files, by path.
    pub fn of(texts: BTreeMap<String, String>) -> Self {
        let mut shared: Vec<_> = texts.iter().filter(|(path, _)| is_shared(path)).collect();
        shared.sort_by_key(|(path, _)| paths::folder(path).len());
        let parse = |(path, text): (&String, &String)| {
            let above = shared.iter().filter(|(it, _)| holds(paths::folder(it), path));
            Project::parse(path, text, &above.map(|(_, text)| text.as_str()).collect::<Vec<_>>())
        };
        let files = texts.keys().filter(|path| !path.contains('/') && ends_in(path, SOLUTIONS));
        Self {
            projects: texts.iter().filter(|(path, _)| is_project(path)).map(parse).collect(),
            files: files.cloned().collect(),
            texts,
        }
    }

    /// Those that the solution files at the root list or, without such a file, all.
    pub fn test_projects(&self) -> impl Iterator<Item = &Project> {
        let listed = self.files.iter().flat_map(|file| self.listed_in(file));
        let listed: BTreeSet<_> = listed.map(|project| &project.path).collect();
        let is_listed = move |it: &&Project| self.files.is_empty() || listed.contains(&it.path);
        self.projects.iter().filter(|project| project.is_test()).filter(is_listed)
    }

    /// The projects that a `.sln`, `.slnx` or `.slnf` file names. All three put them in quotes.
    pub fn listed_in(&self, file: &str) -> Vec<&Project> {
        let entries = groups(r#"(?s:<!--.*?-->)|"([^"\n]+proj)""#, self.text(file));
        let paths = entries.iter().map(|[entry]| joined(paths::folder(file), entry));
        paths.filter_map(|path| self.project(&path)).collect()
    }

    pub(super) fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn project(&self, path: &str) -> Option<&Project> {
        self.projects.iter().find(|project| project.path == path)
    }

    /// The project in the nearest folder above `file`.
    pub fn owner(&self, file: &str) -> Option<&Project> {
        let around = self.projects.iter().filter(|project| holds(project.folder(), file));
        around.max_by_key(|project| project.folder().len())
    }

    /// `project` and all that it references, directly or not.
    pub fn closure<'s>(&'s self, project: &'s Project) -> Vec<&'s Project> {
        let (mut found, mut pending) = (Vec::<&Project>::new(), vec![project]);
        while let Some(next) = pending.pop() {
            if found.iter().all(|known| known.path != next.path) {
                found.push(next);
                pending.extend(next.references.iter().filter_map(|path| self.project(path)));
            }
        }
        found
    }

    /// The test projects that are built from `file`.
    pub fn testers_of(&self, file: &str) -> Vec<&Project> {
        let Some(owner) = self.owner(file) else { return Vec::new() };
        let reaches = |tests: &&Project| self.closure(tests).iter().any(|it| it.path == owner.path);
        self.projects.iter().filter(|project| project.is_test()).filter(reaches).collect()
    }

    /// The folders that hold test projects and no other.
    pub(super) fn test_folders(&self) -> impl Iterator<Item = &str> {
        let holds_code = |folder: &str| {
            folder.is_empty()
                || self.projects.iter().any(|it| !it.is_test() && holds(folder, &it.path))
        };
        self.test_projects().map(Project::folder).filter(move |folder| !holds_code(folder))
    }

    /// Whether `global.json` has `dotnet test` speak Microsoft.Testing.Platform and not VSTest.
    pub(super) fn uses_testing_platform(&self) -> bool {
        let mut lines =
            self.text("global.json").lines().filter(|line| !line.trim_start().starts_with("//"));
        lines.any(|line| line.to_lowercase().contains("\"microsoft.testing.platform\""))
    }

    /// Changes with anything that could change what is restored.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.texts.hash(&mut hasher);
        hasher.finish()
    }
}

/// Whether a solution or a project lies in `root` itself.
pub(super) fn begins_at(root: &Path) -> bool {
    files::names_in(root)
        .any(|name| !name.starts_with('.') && (is_project(&name) || ends_in(&name, SOLUTIONS)))
}

pub(super) fn is_project(path: &str) -> bool {
    ends_in(path, PROJECTS)
}

pub(super) fn ends_in(path: &str, endings: &[&str]) -> bool {
    let path = path.to_lowercase();
    endings.iter().any(|ending| path.ends_with(ending))
}

fn is_shared(path: &str) -> bool {
    ends_in(path, &["directory.build.props", "directory.build.targets"])
}

/// The paths from `root` of the files below `folder` that have one of these endings.
pub(super) fn files_under(root: &Path, folder: &str, endings: &[&str]) -> Vec<String> {
    let is_skipped = |it: &Entry| it.is_hidden_or("bin obj node_modules target");
    let entries = files::below(&root.join(folder), files::ANY_DEPTH, is_skipped);
    entries
        .map(|it| paths::joined(folder, &it.path))
        .filter(|path| ends_in(path, endings))
        .collect()
}
