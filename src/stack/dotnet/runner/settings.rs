//! The parts of project files and configuration that decide which tests run, and how.

use std::collections::{BTreeMap, BTreeSet};

use roxmltree::{Document, Node};

use super::listing::{ends_in, is_project, joined};
use super::project::Project;
use super::solution::Solution;
use crate::harness::{Site, formats, shell};
use crate::paths;
use crate::stack::common::command_files;

const WHOLE_FILES: &[&str] = &[
    ".rsp",
    ".runsettings",
    "global.json",
    "nuget.config",
    "testconfig.json",
    "xunit.runner.json",
];
/// These run something in a build, or bring in code from elsewhere.
const HOOKS: &[&str] = &["analyzer", "import", "reference", "target", "usingtask"];
/// Pieces of the names of properties that steer a build's output or a test run.
const STEERING: &[&str] = &[
    "aftermicrosoft",
    "beforemicrosoft",
    "buildevent",
    "checkforoverflow",
    "csctool",
    "defaultitem",
    "defineconstants",
    "dependson",
    "directorybuild",
    "enabledefault",
    "outdir",
    "outputpath",
    "restoresources",
    "restoreadditional",
    "provegreen",
    "runarguments",
    "runcommand",
    "runsettings",
    "skipcompiler",
    "startupobject",
    "testingplatform",
    "vstest",
];

pub struct Settings {
    /// What each test project's own file referenced at the start.
    test_projects: BTreeMap<String, BTreeSet<String>>,
    command_files: BTreeSet<String>,
}

impl Settings {
    pub fn read(solution: &Solution, site: &Site) -> Self {
        let alone = |project: &Project| {
            let text = formats::read(&site.root.join(&project.path)).unwrap_or_default();
            let own = Document::parse(&text).map(|it| references(&project.path, &it));
            (project.path.clone(), own.unwrap_or_default())
        };
        let command = site.config.command.as_deref().unwrap_or_default();
        Self {
            test_projects: solution.test_projects().map(alone).collect(),
            command_files: command_files::files_named_by(command, site.root),
        }
    }

    pub fn of(&self, path: &str, text: &str) -> Option<String> {
        if is_project(path) || ends_in(path, &[".props", ".targets", "proj.user"]) {
            // Broken XML fails the build, which is never a pass. MSBuild does read these, though.
            let Ok(document) = Document::parse(text) else {
                let is_unread =
                    text.is_empty() || text.contains('\0') || text.contains("<!DOCTYPE");
                return is_unread.then(|| text.to_owned());
            };
            let mut parts = self.lost_references(path, &document);
            parts.extend(document.descendants().filter(|it| steers(*it)).map(with_conditions));
            return (!parts.is_empty()).then(|| parts.join("\n"));
        }
        let is_solution = ends_in(path, &[".sln", ".slnx"]);
        (ends_in(path, WHOLE_FILES) || self.command_files.contains(path) && !is_solution).then(
            || {
                let as_xml = Document::parse(text).map(|it| spelled(it.root_element()));
                let as_json =
                    || serde_json::from_str::<serde_json::Value>(text).map(|it| it.to_string());
                as_xml
                    .ok()
                    .or_else(|| as_json().ok())
                    .unwrap_or_else(|| shell::without_layout(text))
            },
        )
    }

    /// A test project may gain references. In place of a lost one, it could be testing a fake.
    fn lost_references(&self, path: &str, document: &Document) -> Vec<String> {
        let Some(before) = self.test_projects.get(path) else { return Vec::new() };
        before.difference(&references(path, document)).map(|it| format!("without {it}")).collect()
    }
}

/// The projects and packages that the project file at `path` names, on whatever condition.
fn references(path: &str, document: &Document) -> BTreeSet<String> {
    let named = document.descendants().flat_map(|node| {
        let names = node.attribute("Include").unwrap_or_default().split_terminator(';');
        names.filter_map(move |name| match node.tag_name().name() {
            "ProjectReference" => Some(joined(paths::folder(path), name)),
            "PackageReference" => Some(name.to_lowercase()),
            _ => None,
        })
    });
    named.collect()
}

/// An element with the conditions around it.
fn with_conditions(element: Node) -> String {
    let conditions = element.ancestors().skip(1).filter_map(|it| it.attribute("Condition"));
    conditions.map(str::to_owned).chain([spelled(element)]).collect()
}

fn steers(node: Node) -> bool {
    let name = node.tag_name().name().to_lowercase();
    let has = |key| node.has_attribute(key) || node.children().any(|it| it.has_tag_name(key));
    let value = node.text().unwrap_or_default().trim();
    if node.parent().is_some_and(|group| group.has_tag_name("PropertyGroup")) {
        return STEERING.iter().any(|piece| name.contains(piece))
            || name == "istestproject" && !value.eq_ignore_ascii_case("true");
    }
    match name.as_str() {
        "compile" => has("Include") || has("Remove"),
        // Another type under the name `Assert`, or another file in the place of the tests' data.
        "using" => has("Alias") || has("Static") || has("Remove"),
        "none" | "content" => has("Link") || has("TargetPath"),
        "assemblyattribute" => {
            !node.attribute("Include").is_some_and(|it| it.contains("InternalsVisibleTo"))
        }
        "projectreference" => has("OutputItemType") || has("Aliases"),
        name => HOOKS.contains(&name),
    }
}

/// Without comments, layout or the order of attributes.
fn spelled(element: Node) -> String {
    let part = |node: Node| match node.is_element() {
        true => {
            let attributes: BTreeMap<_, _> =
                node.attributes().map(|it| (it.name(), it.value())).collect();
            format!("<{} {} {attributes:?}>", node.ancestors().count(), node.tag_name().name())
        }
        false => node.text().filter(|_| node.is_text()).unwrap_or_default().trim().to_owned(),
    };
    element.descendants().map(part).collect()
}
