//! Starts Maven, and collects what Surefire wrote.

use std::fs;
use std::path::PathBuf;

use super::selection::{self, Wanted};
use super::{Build, Built, Tool, settings, shelf};
use crate::error::Result;
use crate::process::Exit;
use crate::runner::Selection;
use crate::runner::formats::{self, Report, junit};

pub const TOOL: Tool = Tool {
    name: "maven",
    program: "mvn",
    wrapper: "mvnw",
    manifests: &["pom.xml"],
    build,
    build_plainly,
};

const JACOCO: &str = "org.jacoco:jacoco-maven-plugin";
/// For projects that name none.
const JACOCO_VERSION: &str = "0.8.13";
/// Failing tests must not keep later modules from running, nor a cache replay a pass.
const OPTIONS: &str = "--batch-mode --fail-at-end -Dmaven.test.failure.ignore=true \
    -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Djacoco.haltOnFailure=false \
    -Dmaven.build.cache.enabled=false -Ddevelocity.cache.local.enabled=false \
    -Ddevelocity.cache.remote.enabled=false";
/// Plugins that would refuse, or rewrite, the layout of a probe or a mutant.
const STYLE_CHECKS: &str =
    "checkstyle pmd spotless.check spotless.apply spring-javaformat fmt formatter impsort";

/// The folder of each module, with a slash at its end unless it is the root.
fn modules(files: &[String]) -> Vec<&str> {
    let is_module = |folder: &&str| !folder.split('/').any(|part| part == "src");
    let folders = files.iter().filter_map(|path| path.strip_suffix("pom.xml"));
    folders.filter(|it| it.is_empty() || it.ends_with('/')).filter(is_module).collect()
}

fn targets(build: &Build) -> Vec<PathBuf> {
    modules(build.files).iter().map(|it| build.java.root.join(it).join("target")).collect()
}

fn build_plainly(build: &Build) -> Result<Exit> {
    shelf::without_output(&targets(build), || build.start(&build.java.line, &[]))
}

fn build(build: &Build) -> Result<Built> {
    let (root, modules) = (&build.java.root, modules(build.files));
    let read = |module: &&str| fs::read_to_string(root.join(module).join("pom.xml")).ok();
    let poms: Vec<_> = modules.iter().filter_map(read).collect();

    let mut line = build.java.line.clone();
    let mut arguments: Vec<_> = OPTIONS.split_whitespace().map(String::from).collect();
    arguments.extend(STYLE_CHECKS.split(' ').map(|plugin| format!("-D{plugin}.skip=true")));
    arguments.extend(filter(build, &poms).map(|tests| format!("-Dtest={tests}")));
    if build.with_coverage {
        let is_declared = poms.iter().any(|pom| pom.contains("jacoco-maven-plugin"));
        let plugin = if is_declared { JACOCO.into() } else { format!("{JACOCO}:{JACOCO_VERSION}") };
        let data = build.request.scratch.join("jacoco.exec");
        let files = ["destFile", "dataFile"].map(|it| format!("-Djacoco.{it}={}", data.display()));
        arguments.extend(files.into_iter().chain([format!("{plugin}:report")]));
        line = with_first_goal(&line, &format!("{plugin}:prepare-agent"));
    }

    let targets = targets(build);
    shelf::without_output(&targets, || {
        let exit = build.start(&line, &arguments)?;
        let results = modules.iter().zip(&targets).map(|(module, target)| reports(module, target));
        let results = results.collect::<Result<Vec<_>, _>>().map(|all| all.concat());
        let coverage = targets.iter().map(|it| formats::read(&it.join("site/jacoco/jacoco.xml")));
        Ok(Built { exit, results, coverage: coverage.flatten().collect() })
    })
}

fn with_first_goal(line: &str, goal: &str) -> String {
    let mut words: Vec<_> = line.split(' ').collect();
    let program = words.iter().rposition(|word| TOOL.is_named_by(word));
    words.insert(program.map_or(words.len(), |place| place + 1), goal);
    words.join(" ")
}

/// `-Dtest` overrules what the project includes and excludes, so it has to keep within that.
fn filter(build: &Build, poms: &[String]) -> Option<String> {
    let mut wanted = selection::of(build.request.selection, &build.java.root)?;
    if let Selection::Files(_) = build.request.selection {
        let has_own_choice = poms.iter().any(|pom| settings::chooses_tests(pom))
            || ["-Dtest=", "cludes"].iter().any(|option| build.java.line.contains(option));
        wanted.retain(|it| !has_own_choice && is_found_by_default(&it.class));
    }
    let pattern = |Wanted { class, method }: &Wanted| match method {
        Some(method) => format!("{class}#{method}+{method}[*]"),
        None => format!("{class},{class}$*"),
    };
    wanted.iter().map(pattern).reduce(|all, next| format!("{all},{next}"))
}

fn is_found_by_default(class: &str) -> bool {
    let name = class.rsplit('.').next().unwrap_or(class);
    name.starts_with("Test") || ["Test", "Tests", "TestCase"].iter().any(|end| name.ends_with(end))
}

/// Each case gets its module as its outermost suite: `/`, or `/core/`.
fn reports(module: &str, target: &std::path::Path) -> Result<Vec<Report>, String> {
    let folders = ["surefire-reports", "failsafe-reports"].map(|name| target.join(name));
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let is_report = |name: &str| name.starts_with("TEST-") && name.ends_with(".xml");
    let entries = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_report));
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    let read = |path: &PathBuf| {
        let report = formats::read(path).and_then(|text| junit::parse(&text));
        let mut report = report.map_err(|why| format!("the report {} {why}", path.display()))?;
        for case in &mut report.cases {
            case.suites.insert(0, format!("/{module}"));
        }
        Ok(report)
    };
    paths.iter().map(read).collect()
}
