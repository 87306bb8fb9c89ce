mod model;
mod outputs;
mod reports;
mod sdk;

use super::project::{Project, Target};
use super::solution::Solution;
use crate::harness::bench::Bench;
use crate::testing::solutions::{self, Files, TEST_PROJECT};

fn bench(files: &Files) -> Bench {
    Bench::with(
        &files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>(),
    )
}

/// `NAME/NAME.csproj`, as MSBuild might describe it. One with packages is a test project.
pub fn project(name: &str, references: &[&str], packages: &[&str]) -> Project {
    let path = |name: &str| format!("{name}/{name}.csproj");
    let target = Target {
        project: path(name),
        properties: [("IsTestProject".into(), (!packages.is_empty()).to_string())].into(),
        packages: packages.iter().map(|it| (*it).to_owned()).collect(),
        restored: packages.iter().map(|it| (it.to_lowercase(), "4.0.0".into())).collect(),
        references: references.iter().map(|it| path(it)).collect(),
        ..Target::default()
    };
    Project { path: path(name), targets: vec![target] }
}

pub fn solution_of(projects: impl Into<Vec<Project>>) -> Solution {
    let projects = projects.into();
    let entries = projects.iter().map(|it| it.path.clone()).collect();
    Solution { projects, entries, wants_platform: false }
}

/// That of [`solutions::library`].
fn blog() -> Solution {
    let mut tests = project("Blog.Tests", &[], &solutions::XUNIT);
    let library = Project { path: "src/Blog/Blog.csproj".into(), ..project("Blog", &[], &[]) };
    tests.targets[0].references.push(library.path.clone());
    solution_of([library, Project { path: TEST_PROJECT.into(), ..tests }])
}
