//! The test project that a file's tests belong in.

use std::collections::BTreeSet;

use super::listing::is_project;
use super::project::{Project, Target};
use super::solution::Solution;
use crate::stack::common::test_projects::{Facts, TestProject, TestProjects};

/// They decide whether a new test compiles.
const TOLD_SETTINGS: [&str; 4] =
    ["LangVersion", "Nullable", "ImplicitUsings", "TreatWarningsAsErrors"];
const CENTRAL_VERSIONS: &str = "Packages are managed centrally: a PackageReference has no Version, \
    and each package needs a PackageVersion in Directory.Packages.props.";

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

    fn facts(&self, target: &str, home: Option<&TestProject>) -> Facts {
        let (owner, mut testers) = (self.owner(target), self.testers_of(target));
        if testers.is_empty() {
            testers.extend(self.test_projects());
        }
        testers.retain(|it| home.is_none_or(|home| home.project == it.path));
        let mut told = Vec::from_iter(owner.map(|it| format!("The code is in {}", about(it))));
        match home.and_then(|home| self.project(&home.project)) {
            Some(home) => told.push(format!("The tests go into {}", about(home))),
            None => told.extend(testers.iter().take(1).map(|it| {
                format!("No test project references it yet. One for other code is {}", about(it))
            })),
        }
        if self.targets().any(|it| it.is_on("ManagePackageVersionsCentrally")) {
            told.push(CENTRAL_VERSIONS.to_owned());
        }
        let code = owner.map(|it| self.closure(it)).unwrap_or_default();
        // The tests also get the packages of the helpers that they reference.
        let mut tests: Vec<_> = testers.iter().flat_map(|it| self.closure(it)).collect();
        tests.retain(|project| code.iter().all(|it| it.path != project.path));
        Facts { told, test_packages: package_names(&tests), code_packages: package_names(&code) }
    }

    fn files_about(&self, target: &str, files: &[String]) -> Vec<String> {
        let testers = self.testers_of(target);
        let is_foreign = |file: &String| {
            let is_test = self.project(file).is_some_and(Project::is_test);
            let is_unlisted = is_project(file) && self.project(file).is_none();
            is_unlisted && !self.projects.is_empty()
                || is_test && !testers.is_empty() && testers.iter().all(|it| it.path != *file)
        };
        files.iter().filter(|file| !is_foreign(file)).cloned().collect()
    }
}

/// Its path, its frameworks, and what it references.
fn about(project: &Project) -> String {
    let frameworks = Vec::from_iter(project.targets.iter().map(Target::name)).join(" and ");
    let settings = TOLD_SETTINGS.into_iter().filter_map(|name| {
        let value = project.targets.first()?.property(name);
        (!value.is_empty()).then(|| format!(", {name} {value}"))
    });
    let packages =
        project.packages().into_iter().map(|(name, version)| format!("{name} {version}"));
    let references = packages.chain(project.references().into_iter().map(str::to_owned));
    let references = Some(Vec::from_iter(references).join(", ")).filter(|it| !it.is_empty());
    let (settings, references) =
        (String::from_iter(settings), references.unwrap_or("nothing".into()));
    format!("{} ({frameworks}{settings}), which references {references}.", project.path)
}

fn package_names(projects: &[&Project]) -> Vec<String> {
    let names = projects.iter().flat_map(|it| it.packages().into_keys()).map(str::to_owned);
    Vec::from_iter(names.collect::<BTreeSet<_>>())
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
        assert_eq!(solution.files_about(target, &["templates/T.csproj".into()]), [""; 0]);

        let facts = solution.facts(target, solution.home_for(target, None).as_ref());
        assert!(facts.told[1].ends_with(&format!("references {host} 4.0.0, Shop/Shop.csproj.")));
        assert_eq!(facts.test_packages, [host]);
        assert_eq!(solution.facts(target, None).test_packages, [web, host]);
    }
}
