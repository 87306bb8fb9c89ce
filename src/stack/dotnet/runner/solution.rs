//! The .NET projects under a folder, and how they belong together.

use serde::{Deserialize, Serialize};

use super::listing::holds;
use super::project::{Project, Target};
use crate::paths;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Solution {
    /// The entries, and all that they reference.
    pub projects: Vec<Project>,
    /// The projects that the test command or the solution files name.
    pub entries: Vec<String>,
    /// `global.json` asks `dotnet test` to speak Microsoft.Testing.Platform and not VSTest.
    pub wants_platform: bool,
}

impl Solution {
    /// Those whose tests are run.
    pub fn test_projects(&self) -> impl Iterator<Item = &Project> {
        self.projects.iter().filter(|it| it.is_test() && self.entries.contains(&it.path))
    }

    pub fn project(&self, path: &str) -> Option<&Project> {
        self.projects.iter().find(|project| project.path == path)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.projects.iter().flat_map(|project| &project.targets)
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
                pending.extend(next.references().iter().filter_map(|path| self.project(path)));
            }
        }
        found
    }

    /// The test projects that are built from `file`.
    pub fn testers_of(&self, file: &str) -> Vec<&Project> {
        let (owner, folder) = (self.owner(file).map(|it| &it.path), paths::folder(file));
        let compiles = |project: &&Project| {
            let mut folders = project.targets.iter().flat_map(|it| &it.source_folders);
            Some(&project.path) == owner || folders.any(|it| it == folder)
        };
        self.test_projects().filter(|tests| self.closure(tests).iter().any(compiles)).collect()
    }

    /// The folders that hold test projects and no other.
    pub fn test_folders(&self) -> impl Iterator<Item = &str> {
        let holds_code = |folder: &str| {
            folder.is_empty()
                || self.projects.iter().any(|it| !it.is_test() && holds(folder, &it.path))
        };
        self.test_projects().map(Project::folder).filter(move |folder| !holds_code(folder))
    }

    /// Whether it matters that this project could not be restored.
    pub fn may_serve_tests(&self, path: &str) -> bool {
        let may_be_test = |it: &Target| !it.needs_another_system() && it.may_be_test();
        let mut tests = self.projects.iter().filter(|it| it.targets.iter().any(may_be_test));
        self.project(path).is_none()
            || tests.any(|tests| self.closure(tests).iter().any(|it| it.path == path))
    }

    pub fn has_analyzers(&self) -> bool {
        self.targets().any(|target| !target.analyzers.is_empty())
    }

    /// The folders of the projects whose code runs in the compiler.
    pub fn analyzer_folders(&self) -> impl Iterator<Item = &str> {
        let analyzers =
            self.targets().flat_map(|it| &it.analyzers).filter_map(|it| self.project(it));
        analyzers.flat_map(|it| self.closure(it)).map(Project::folder)
    }
}
