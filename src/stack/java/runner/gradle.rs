//! Starts Gradle with a script that records each test task's results.

use super::selection::{self, Wanted};
use super::{Build, Built, Tool};
use crate::disk;
use crate::error::Result;
use crate::harness::files;
use crate::harness::formats::{self, junit};
use crate::harness::launch::Call;

pub const TOOL: Tool = Tool {
    name: "gradle",
    program: "gradle",
    one_class: "test --tests CLASS",
    wrapper: "gradlew",
    manifests: &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    usual_goal: |_| "test",
    build,
    build_plainly,
};

/// Caches could replay a pass, and would drop the script's listeners. A daemon would not be confined.
const OPTIONS: &str = "--no-daemon --continue --no-build-cache --console=plain \
    -Dorg.gradle.configuration-cache=false -Dorg.gradle.unsafe.configuration-cache=false \
    -Dorg.gradle.vfs.watch=false -Pkotlin.compiler.execution.strategy=in-process";

/// With a history of its own, which is empty, no task is up to date.
fn build_plainly(build: &Build) -> Result<Call> {
    let history = format!("--project-cache-dir={}", build.request.scratch.join("gradle").display());
    let own = ["--no-daemon".into(), "--no-build-cache".into(), history];
    build.start(&build.java.line, &[own.to_vec(), tests_of_check(build)?].concat())
}

/// Without a configured command, the arguments that add the test tasks which `check` would run.
fn tests_of_check(build: &Build) -> Result<Vec<String>> {
    if build.java.config.command.is_some() {
        return Ok(Vec::new());
    }
    let script = build.java.cache.join("provegreen.check.gradle");
    disk::write(&script, include_str!("check.gradle"))?;
    Ok(vec![format!("--init-script={}", script.display()), "provegreenTests".into()])
}

fn build(build: &Build) -> Result<Built> {
    let (java, scratch) = (build.java, build.request.scratch);
    let (script, history) = (java.cache.join("provegreen.init.gradle"), java.cache.join("gradle"));
    disk::write(&script, include_str!("init.gradle"))?;
    // Gradle compiles by content, but knows a file's hash for as long as its size and time stay.
    for version in files::paths_in(&history).iter().filter(|path| path.is_dir()) {
        disk::remove_folder(&version.join("fileHashes"))?;
    }
    let pattern = |Wanted { class, method }: &Wanted| match method {
        Some(method) => format!("{class}.{method}"),
        None => format!("{class},{class}$*"),
    };
    let wanted = selection::of(build.request.selection, &java.root).unwrap_or_default();
    let mut arguments: Vec<_> = OPTIONS.split_whitespace().map(String::from).collect();
    arguments.extend([
        format!("--init-script={}", script.display()),
        format!("--project-cache-dir={}", history.display()),
        format!("-Dprovegreen.reports={}", scratch.display()),
        format!("-Dprovegreen.tests={}", wanted.iter().map(pattern).collect::<Vec<_>>().join(",")),
        format!("-Dprovegreen.coverage={}", build.with_coverage),
    ]);
    arguments.extend(tests_of_check(build)?);
    arguments.extend(build.with_coverage.then(|| "jacocoTestReport".to_owned()));
    let call = build.start(&java.line, &arguments)?;

    let written =
        |folder| files::paths_in(&scratch.join(folder)).into_iter().map(|it| formats::read(&it));
    let results = written("results").map(|text| junit::parse(&text?)).collect::<Result<_, _>>();
    let results = results.map_err(|why| format!("Gradle's report {why}"));
    Ok(Built { call, results, coverage: written("coverage").flatten().collect() })
}
