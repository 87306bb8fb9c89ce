//! The test project that a file's tests belong in.

use super::project::Project;
use super::solution::Solution;
use crate::stack::common::test_projects::{TestProject, TestProjects};

impl TestProjects for Solution {
    fn home_for(&self, target: &str, package: Option<&str>) -> Option<TestProject> {
        let package = package.map(str::to_lowercase);
        let owner = format!("{}.", self.owner(target)?.name());
        let distance = |project: &&Project| {
            let lacks_package = package.as_deref().is_some_and(|it| !project.uses(it));
            let size = self.closure(project).len() + project.packages().len();
            (lacks_package, !project.name().starts_with(&owner), size)
        };
        let project = self.testers_of(target).into_iter().min_by_key(distance)?;
        Some(TestProject {
            project: project.path.clone(),
            packages: project.packages().into_keys().map(str::to_lowercase).collect(),
        })
    }

    fn files_about(&self, target: &str, files: &[String]) -> Vec<String> {
        let testers = self.testers_of(target);
        let is_foreign = |file: &String| {
            let is_test = self.project(file).is_some_and(Project::is_test);
            is_test && !testers.is_empty() && testers.iter().all(|it| it.path != *file)
        };
        files.iter().filter(|file| !is_foreign(file)).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{project, solution_of};
    use super::*;

    #[test]
    fn each_profile_finds_its_own_test_project() {
        let (host, web) = ("Microsoft.NET.Test.Sdk", "Microsoft.AspNetCore.Mvc.Testing");
        let solution = solution_of([
            project("Shop", &[], &[]),
            project("Mail", &[], &[]),
            project("Mail.Tests", &["Mail"], &[host]),
            project("Shop.ApiTests", &["Shop"], &[host, web]),
            project("Shop.Specs", &["Shop"], &[host]),
        ]);
        let (files, target) = (solution.entries.clone(), "Shop/Cart.cs");
        let place = |name: &str| {
            let profile =
                crate::profile::built_in().unwrap().into_iter().find(|it| it.name == name);
            solution
                .home_for(target, profile.unwrap().test_package.as_deref())
                .unwrap()
                .take_in("tests/CartTests.cs")
        };
        assert_eq!(place("unit"), "Shop.Specs/CartTests.cs");
        assert_eq!(place("integration"), "Shop.ApiTests/CartTests.cs");
        assert!(!solution.files_about(target, &files).contains(&files[2]));
    }
}
