//! What a target's project depends on, in a stack that has no projects of tests to ask.

use crate::error::Result;
use crate::paths::{folder, is_below};
use crate::profile::{Project, libraries};
use crate::stack::common::test_projects::Facts;
use crate::stack::project;
use crate::text;

const MOST_PACKAGES: usize = 60;
/// A line with a package's name may hold much else.
const LONGEST_ENTRY: usize = 100;

/// From the manifests in the folders above `target`.
pub(super) fn from_manifests(target: &str, Project { files, read, .. }: &Project) -> Result<Facts> {
    let is_above = |path: &&String| folder(path).is_empty() || is_below(target, folder(path));
    let (mut facts, is_for_tests) = (Facts::default(), libraries::is_for_tests()?);
    for path in files.iter().filter(is_above).filter(|path| project::is_manifest(path)) {
        let text = read(path);
        let (tests, code): (Vec<_>, Vec<_>) =
            project::packages_in(path, &text).into_iter().partition(&is_for_tests);
        let entries = tests.iter().chain(&code).take(MOST_PACKAGES).map(|it| entry(it, &text));
        let entries = entries.collect::<Vec<_>>().join(", ");
        facts.told.extend((!entries.is_empty()).then(|| format!("{path} depends on {entries}.")));
        facts.test_packages.extend(tests);
        facts.code_packages.extend(code);
    }
    Ok(facts)
}

/// The package with the version that follows its name in the manifest, if one does.
fn entry(package: &str, manifest: &str) -> String {
    let version = format!(
        r#"(?:^|[^\w./-]){}["']?[ :=]*?(?:\{{ *version *=)?[ "']*((?:[<>=~^!]+ ?|v)?\d[\w.*-]*)"#,
        regex::escape(package)
    );
    let version = crate::pattern::first_group(&version, manifest).unwrap_or_default();
    text::head(format!("{package} {version}").trim_end(), LONGEST_ENTRY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifests_above_a_target_give_its_packages_with_their_versions() {
        let manifests = [
            ("web/package.json", r#"{"devDependencies": {"ts-jest": "1", "jest": "^29.1.0"}}"#),
            ("pyproject.toml", "[project]\ndependencies = ['flask>=3.0', 'attrs']"),
            ("other/Cargo.toml", "[dependencies]\nserde = '1'"),
        ];
        let files = manifests.map(|(path, _)| path.to_owned());
        let read = |path: &str| manifests.iter().find(|it| it.0 == path).unwrap().1.to_owned();
        let project = Project { files: &files, read: &read, packages: &[] };
        let facts = from_manifests("web/a.js", &project).unwrap();
        let told = [
            "web/package.json depends on jest ^29.1.0, ts-jest 1.",
            "pyproject.toml depends on attrs, flask >=3.0.",
        ];
        assert_eq!(facts.told, told);
        assert_eq!(facts.code_packages, ["attrs", "flask"]);
    }
}
