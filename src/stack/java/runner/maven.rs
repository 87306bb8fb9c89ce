//! Starts Maven, and collects what Surefire wrote.

use std::fs;
use std::path::{Path, PathBuf};

use super::selection::{self, Wanted};
use super::stash::{self, Output};
use super::{Build, Built, Tool, settings};
use crate::error::Result;
use crate::harness::formats::{self, Report, junit};
use crate::harness::launch::Call;
use crate::harness::{Selection, files};
use crate::paths;
use crate::pattern;
use crate::stack::common::own_files::own_files;

pub const TOOL: Tool = Tool {
    name: "maven",
    program: "mvn",
    one_class: "test -Dtest=CLASS -Dsurefire.failIfNoSpecifiedTests=false",
    wrapper: "mvnw",
    manifests: &["pom.xml"],
    usual_goal,
    build,
    build_plainly,
};

const JACOCO: &str = "org.jacoco:jacoco-maven-plugin";
/// For projects that name none.
const JACOCO_VERSION: &str = "0.8.13";
/// Failing tests must not keep later modules from running, nor a cache replay a pass.
const OPTIONS: &str = "--batch-mode --fail-at-end -Dmaven.test.failure.ignore=true \
    -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false -Djacoco.haltOnFailure=false \
    -Dit.failIfNoSpecifiedTests=false -Dfailsafe.failIfNoSpecifiedTests=false \
    -Dmaven.build.cache.enabled=false -Ddevelocity.cache.local.enabled=false \
    -Ddevelocity.cache.remote.enabled=false";
/// Plugins that would refuse, or rewrite, the layout of a probe or a mutant.
const STYLE_CHECKS: &str =
    "checkstyle pmd spotless.check spotless.apply spring-javaformat fmt formatter impsort";

/// The phase before `verify`, in which linters and signing would decide the result.
const AFTER_ALL_TESTS: &str = "post-integration-test";
/// A filter that no class passes.
const NO_CLASS: &str = "ProvegreenRunsNone";

fn usual_goal(root: &Path) -> &'static str {
    let files = own_files(root);
    if has_integration_tests(&poms(root, &files), &files) { "verify" } else { "test" }
}

fn poms(root: &Path, files: &[String]) -> Vec<String> {
    let read = |module: &&str| fs::read_to_string(root.join(module).join("pom.xml")).ok();
    modules(files).iter().filter_map(read).collect()
}

/// A parent from elsewhere may bring Failsafe, so with one, Maven is left to find that out.
fn has_integration_tests(poms: &[String], files: &[String]) -> bool {
    let is_named_so =
        |path: &String| path.contains("src/test/") && is_for_failsafe(paths::stem(path));
    poms.iter().any(|pom| settings::has_integration_tests(pom))
        || poms.iter().any(|pom| pom.contains("<parent>")) && files.iter().any(is_named_so)
}

/// The command, and the output that it must not find from an earlier build.
fn line_for(build: &Build, with_integration_tests: bool) -> (String, Output) {
    let line = &build.java.line;
    match line.rsplit_once(' ').filter(|_| build.java.config.command.is_none()) {
        None => (line.clone(), Output::OfTests),
        Some((mvn, _)) if with_integration_tests => {
            (format!("{mvn} {AFTER_ALL_TESTS}"), Output::All)
        }
        Some((mvn, _)) => (format!("{mvn} test"), Output::OfTests),
    }
}

/// The folder of each module, with a slash at its end unless it is the root.
fn modules(files: &[String]) -> Vec<&str> {
    let is_module = |folder: &&str| !folder.split('/').any(|part| part == "src");
    let folders = files.iter().filter_map(|path| path.strip_suffix("pom.xml"));
    folders.filter(|it| it.is_empty() || it.ends_with('/')).filter(is_module).collect()
}

fn targets(build: &Build) -> Vec<PathBuf> {
    modules(build.files).iter().map(|it| build.java.root.join(it).join("target")).collect()
}

fn build_plainly(build: &Build) -> Result<Call> {
    let poms = poms(&build.java.root, build.files);
    let (line, output) = line_for(build, has_integration_tests(&poms, build.files));
    stash::without_output(&targets(build), output, || build.start(&line, &[]))
}

fn build(build: &Build) -> Result<Built> {
    let (modules, poms) = (modules(build.files), poms(&build.java.root, build.files));
    let has_integration_tests = has_integration_tests(&poms, build.files);
    let wanted = wanted(build, &poms, has_integration_tests);
    let is_integration = |it: &Wanted| has_integration_tests && is_for_failsafe(&it.class);
    let needs_them =
        wanted.as_ref().map_or(has_integration_tests, |it| it.iter().any(is_integration));
    let (mut line, output) = line_for(build, needs_them);

    let mut arguments: Vec<_> = OPTIONS.split_whitespace().map(String::from).collect();
    arguments.extend(STYLE_CHECKS.split(' ').map(|plugin| format!("-D{plugin}.skip=true")));
    if let Some(wanted) = &wanted {
        let unit = wanted.iter().filter(|it| !is_integration(it) || is_for_surefire(&it.class));
        arguments.push(format!("-Dtest={}", filter(unit)));
        let integration = wanted.iter().filter(|it| is_integration(it));
        arguments
            .extend(has_integration_tests.then(|| format!("-Dit.test={}", filter(integration))));
    }
    if build.with_coverage {
        let is_declared = poms.iter().any(|pom| pom.contains("jacoco-maven-plugin"));
        let plugin = if is_declared { JACOCO.into() } else { format!("{JACOCO}:{JACOCO_VERSION}") };
        let data = build.request.scratch.join("jacoco.exec");
        let files = ["destFile", "dataFile"].map(|it| format!("-Djacoco.{it}={}", data.display()));
        arguments.extend(files.into_iter().chain([format!("{plugin}:report")]));
        line = with_first_goal(&line, &format!("{plugin}:prepare-agent"));
    }

    let targets = targets(build);
    stash::without_output(&targets, output, || {
        let call = build.start(&line, &arguments)?;
        let results = modules.iter().zip(&targets).map(|(module, target)| reports(module, target));
        let results = results.collect::<Result<Vec<_>, _>>().map(|all| all.concat());
        let coverage = targets.iter().map(|it| formats::read(&it.join("site/jacoco/jacoco.xml")));
        Ok(Built { call, results, coverage: coverage.flatten().collect() })
    })
}

fn with_first_goal(line: &str, goal: &str) -> String {
    let mut words: Vec<_> = line.split(' ').collect();
    let program = words.iter().rposition(|word| TOOL.is_named_by(word));
    words.insert(program.map_or(words.len(), |place| place + 1), goal);
    words.join(" ")
}

/// A filter overrules what the project includes and excludes, so it has to keep within that.
/// `None` if only the whole suite is sure to.
fn wanted(build: &Build, poms: &[String], has_integration_tests: bool) -> Option<Vec<Wanted>> {
    let mut wanted = selection::of(build.request.selection, &build.java.root)?;
    let has_own_choice = poms.iter().any(|pom| settings::chooses_tests(pom))
        || ["-Dtest=", "-Dit.test=", "cludes"].iter().any(|it| build.java.line.contains(it));
    // A class's name then does not tell in which phase it runs.
    if has_own_choice && has_integration_tests {
        return None;
    }
    if let Selection::Files(_) = build.request.selection {
        let is_found =
            |class| is_for_surefire(class) || has_integration_tests && is_for_failsafe(class);
        let found = wanted.iter().filter(|it| !has_own_choice && is_found(&it.class));
        wanted = found.cloned().collect();
    }
    (!wanted.is_empty()).then_some(wanted)
}

fn filter<'w>(wanted: impl Iterator<Item = &'w Wanted>) -> String {
    let pattern = |Wanted { class, method }: &Wanted| match method {
        Some(method) => format!("{class}#{method}+{method}[*]"),
        None => format!("{class},{class}$*"),
    };
    wanted.map(pattern).reduce(|all, next| format!("{all},{next}")).unwrap_or(NO_CLASS.into())
}

fn is_for_surefire(class: &str) -> bool {
    is_named(class, "Test", &["Test", "Tests", "TestCase"])
}

fn is_for_failsafe(class: &str) -> bool {
    is_named(class, "IT", &["IT", "ITCase"])
}

/// A nested class goes by the one around it.
fn is_named(class: &str, start: &str, ends: &[&str]) -> bool {
    let name = class.rsplit('.').next().and_then(|it| it.split('$').next()).unwrap_or(class);
    name.starts_with(start) || ends.iter().any(|end| name.ends_with(end))
}

/// Each case gets its module as its outermost suite: `/`, or `/core/`.
fn reports(module: &str, target: &Path) -> Result<Vec<Report>, String> {
    let folders = ["failsafe-reports", "surefire-reports"].map(|name| target.join(name));
    let is_report = |path: &PathBuf| pattern::is_named("TEST-*.xml", &path.to_string_lossy());
    let paths: Vec<_> =
        folders.iter().flat_map(|it| files::paths_in(it)).filter(is_report).collect();
    let read = |path: &PathBuf| {
        let report = formats::read_with(path, junit::parse);
        let mut report = report.map_err(|why| format!("the report {} {why}", path.display()))?;
        for case in &mut report.cases {
            case.suites.insert(0, format!("/{module}"));
        }
        Ok(report)
    };
    paths.iter().map(read).collect()
}
