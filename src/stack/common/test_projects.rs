//! Projects that hold only tests. A solution often has several.

use serde::{Deserialize, Serialize};

use crate::harness::Site;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestProject {
    pub project: String,
    pub packages: Vec<String>,
}

impl TestProject {
    /// `file`, moved into this project's folder.
    pub fn take_in(&self, file: &str) -> String {
        let folder = self.project.trim_end_matches(|c| c != '/');
        format!("{folder}{}", crate::paths::file_name(file))
    }
}

/// What the projects around a file are made of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// For a brief, each a sentence.
    pub told: Vec<String>,
    /// The names of the packages that the tests depend on, and of those that the code does.
    pub test_packages: Vec<String>,
    pub code_packages: Vec<String>,
}

impl Facts {
    pub fn packages(&self) -> Vec<String> {
        [self.test_packages.as_slice(), &self.code_packages].concat()
    }
}

/// Asks the build tool. If that fails there are none, and the runner says why when it is opened.
pub type ReadTestProjects = fn(&Site) -> Box<dyn TestProjects>;

pub trait TestProjects {
    /// Of those that can reach `target`: one that uses `package`, else the plainest.
    fn home_for(&self, target: &str, package: Option<&str>) -> Option<TestProject>;

    /// Without a `home`, the tests' packages are those of each project that could become it.
    fn facts(&self, target: &str, home: Option<&TestProject>) -> Facts;

    /// `files` without the test projects that cannot reach `target`, which say nothing about it.
    fn files_about(&self, target: &str, files: &[String]) -> Vec<String>;
}
