//! What a project file says, as far as can be seen without evaluating it.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node};

use crate::paths;
use crate::stack::common::test_paths::is_test_folder;

/// Any of these makes a project one that runs tests. The frameworks alone may serve a library of helpers.
const TEST_HOSTS: &[&str] = &[
    "microsoft.net.test.sdk",
    "microsoft.testing.platform",
    "microsoft.testing.platform.msbuild",
    "mstest",
    "mstest.testadapter",
    "nunit3testadapter",
    "tunit",
    "tunit.engine",
    "xunit.v3",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Xunit,
    NUnit,
    MsTest,
    TUnit,
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// Of the project file, from the root.
    pub path: String,
    /// Such as `Microsoft.NET.Sdk.Web`, without a version.
    pub sdks: Vec<String>,
    /// In lower case, as NuGet compares them.
    pub packages: BTreeSet<String>,
    /// The paths of the projects that it references itself.
    pub references: BTreeSet<String>,
    properties: BTreeMap<String, String>,
}

impl Project {
    /// `shared` holds the `Directory.Build` files above it, outermost first.
    pub fn parse(path: &str, text: &str, shared: &[&str]) -> Self {
        let mut project = Self { path: path.to_owned(), ..Self::default() };
        // What shared files set on a condition is most often meant for the test projects.
        let takes_all = is_test_folder(&format!("{}/{}", project.folder(), project.name()));
        shared.iter().for_each(|text| project.take_in(text, takes_all));
        project.take_in(text, true);
        project
    }

    fn take_in(&mut self, text: &str, with_conditions: bool) {
        let Ok(document) = Document::parse(text) else { return };
        let applies = |node: &Node| {
            with_conditions || node.ancestors().all(|it| !it.has_attribute("Condition"))
        };
        for node in document.descendants().filter(Node::is_element).filter(applies) {
            let list = |name| node.attribute(name).unwrap_or_default().split_terminator(';');
            let sdks = |name| list(name).filter_map(|it| it.split('/').next()).map(str::to_owned);
            let name = node.tag_name().name();
            match name {
                _ if node.parent().is_some_and(|it| it.has_tag_name("PropertyGroup")) => {
                    let value = node.text().unwrap_or_default().trim();
                    self.properties.insert(name.to_lowercase(), value.to_owned());
                }
                "Project" => self.sdks.extend(sdks("Sdk")),
                "Sdk" => self.sdks.extend(sdks("Name")),
                "PackageReference" => self.packages.extend(list("Include").map(str::to_lowercase)),
                "ProjectReference" => {
                    let paths: Vec<_> =
                        list("Include").map(|it| joined(self.folder(), it)).collect();
                    self.references.extend(paths);
                }
                _ => {}
            }
        }
    }

    /// Without the last slash. Empty at the root.
    pub fn folder(&self) -> &str {
        paths::folder(&self.path)
    }

    pub fn name(&self) -> &str {
        paths::stem(&self.path)
    }

    /// As written, such as `Exe` for `OutputType`.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn is_on(&self, property: &str) -> bool {
        self.property(property).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn has_sdk(&self, name: &str) -> bool {
        self.sdks.iter().any(|sdk| sdk.eq_ignore_ascii_case(name))
    }

    /// Whether it references a package whose name starts so.
    pub fn uses(&self, start: &str) -> bool {
        self.packages.iter().any(|package| package.starts_with(start))
    }

    pub fn framework(&self) -> Option<Framework> {
        let by_package = [
            ("tunit", Framework::TUnit),
            ("xunit", Framework::Xunit),
            ("nunit", Framework::NUnit),
            ("mstest", Framework::MsTest),
        ];
        // TUnit's assertions also serve other frameworks.
        let is_used = |start| {
            self.packages.iter().any(|it| it.starts_with(start) && it != "tunit.assertions")
        };
        let found = by_package.into_iter().find(|(start, _)| is_used(*start));
        found.map(|(_, it)| it).or(self.has_sdk("MSTest.Sdk").then_some(Framework::MsTest))
    }

    pub fn is_test(&self) -> bool {
        let is_host =
            |it: &String| TEST_HOSTS.contains(&it.as_str()) || it.starts_with("xunit.v3.mtp");
        let is_set_up = self.packages.iter().any(is_host)
            || self.has_sdk("MSTest.Sdk")
            || self.framework().is_some() && self.property("OutputType") == Some("Exe");
        // A value that is computed says nothing here.
        let said = self.property("IsTestProject").and_then(|it| it.to_lowercase().parse().ok());
        said.unwrap_or(is_set_up)
    }
}

/// Whether `path` lies in `folder`, which is empty for the root.
pub(super) fn holds(folder: &str, path: &str) -> bool {
    folder.is_empty() || paths::is_below(path, folder)
}

/// The path from the root of what a file in `folder` calls `relative`.
pub(super) fn joined(folder: &str, relative: &str) -> String {
    paths::joined(folder, &relative.trim().replace('\\', "/"))
}
