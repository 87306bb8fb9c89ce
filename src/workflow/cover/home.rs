//! The .NET test project that a target's tests belong in. A solution often has several.

use serde::{Deserialize, Serialize};

use crate::profile::Profile;
use crate::stack::dotnet::runner::{Project, Solution};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Home {
    pub project: String,
    pub packages: Vec<String>,
}

impl Home {
    /// Of those that can reach `target`: one with the profile's package, else the plainest.
    pub fn find(solution: &Solution, target: &str, profile: &Profile) -> Option<Self> {
        let package = profile.test_package.as_deref().map(str::to_lowercase);
        let owner = format!("{}.", solution.owner(target)?.name());
        let distance = |project: &&Project| {
            let lacks_package = package.as_deref().is_some_and(|it| !project.uses(it));
            let size = solution.closure(project).len() + project.packages.len();
            (lacks_package, !project.name().starts_with(&owner), size)
        };
        let project = solution.testers_of(target).into_iter().min_by_key(distance)?;
        Some(Self {
            project: project.path.clone(),
            packages: Vec::from_iter(project.packages.clone()),
        })
    }

    /// `file`, moved into this project's folder.
    pub fn take_in(&self, file: &str) -> String {
        let folder = self.project.trim_end_matches(|c| c != '/');
        format!("{folder}{}", crate::paths::file_name(file))
    }
}

/// `files` without the test projects that cannot reach `target`, which say nothing about it.
pub(super) fn files_about(solution: &Solution, target: &str, files: &[String]) -> Vec<String> {
    let testers = solution.testers_of(target);
    let is_foreign = |file: &String| {
        let is_test = solution.project(file).is_some_and(Project::is_test);
        is_test && !testers.is_empty() && testers.iter().all(|it| it.path != *file)
    };
    files.iter().filter(|file| !is_foreign(file)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_profile_finds_its_own_test_project() {
        let tests = |reaches: &str, packages: &[&str]| {
            let packages = packages.iter().map(|it| format!("<PackageReference Include='{it}'/>"));
            let packages: String = packages.collect();
            format!(
                "<Project>{packages}<ProjectReference Include='../{reaches}/{reaches}.csproj'/></Project>"
            )
        };
        let (host, web) = ("Microsoft.NET.Test.Sdk", "Microsoft.AspNetCore.Mvc.Testing");
        let projects = [
            ("Shop", "<Project/>".to_owned()),
            ("Mail", "<Project/>".to_owned()),
            ("Mail.Tests", tests("Mail", &["TUnit"])),
            ("Shop.ApiTests", tests("Shop", &[host, web])),
            ("Shop.Specs", tests("Shop", &[host])),
        ];
        let texts = projects.map(|(name, text)| (format!("{name}/{name}.csproj"), text));
        let files = texts.clone().map(|(path, _)| path);
        let (solution, target) = (Solution::of(texts.into()), "Shop/Cart.cs");
        let place = |name: &str| {
            let profile =
                crate::profile::built_in().unwrap().into_iter().find(|it| it.name == name);
            Home::find(&solution, target, &profile.unwrap()).unwrap().take_in("tests/CartTests.cs")
        };
        assert_eq!(place("unit"), "Shop.Specs/CartTests.cs");
        assert_eq!(place("integration"), "Shop.ApiTests/CartTests.cs");
        assert!(!files_about(&solution, target, &files).contains(&files[2]));
    }
}
