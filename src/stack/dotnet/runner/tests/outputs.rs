//! Which builds are reused. Files stand in for what a build writes.

use std::collections::BTreeSet;

use super::super::command::{Command, Verb};
use super::super::msbuild::{BuildOptions, MsBuild};
use super::super::outputs::{KeptBuilds, Outputs};
use super::super::solution::Solution;
use super::sdk::bench_for;
use super::solutions::{Files, XUNIT};
use super::{project, solution_of};
use crate::harness::bench::Bench;

/// A private copy with tests and a library, whose assembly lies at `library`.
fn copy_with(library: &str) -> (Bench, MsBuild, Solution) {
    let mut bench = bench_for(&Files::new(), "test");
    bench.origin = Some(bench.cache.join("checkout"));
    let command = Command::parse(bench.config.command.as_deref(), Verb::Test, &bench.root).unwrap();
    let msbuild = MsBuild::find(&bench.site(), command).unwrap();
    let mut projects = [project("T", &["L"], &XUNIT), project("L", &[], &[])];
    for (project, assembly) in projects.iter_mut().zip(["T/bin/T.dll", library]) {
        let assembly = bench.root.join(assembly).display().to_string();
        project.targets[0].properties.insert("TargetPath".into(), assembly);
    }
    (bench, msbuild, solution_of(projects))
}

#[test]
fn a_build_is_reused_after_another_only_if_that_left_nothing_for_its_tests_to_load() {
    for (library, written, has_own_targets, stands_alone) in [
        ("L/bin/L.dll", "T/bin/T.pdb", false, true),
        ("L/bin/L.dll", "T/bin/T.pdb", true, false),
        ("L/bin/L.dll", "T/bin/L.staticwebassets.runtime.json", false, false),
        ("../out/L.dll", "T/bin/T.pdb", false, false),
    ] {
        let ((bench, msbuild, solution), kept) = (copy_with(library), KeptBuilds::default());
        let wanted = BTreeSet::from([bench.root.join("T/bin/T.dll")]);
        let is_reused = |code| {
            bench.write(&[("L/L.cs", code)]);
            let mut outputs = Outputs::clear(&msbuild, &solution, &kept).unwrap();
            let is_reused = outputs.reuse(&wanted, BuildOptions::default()).unwrap();
            if !is_reused && code != "broken" {
                bench.write(&[("T/bin/T.dll", code), (written, "")]);
                outputs.note(wanted.clone(), BuildOptions::default(), has_own_targets).unwrap();
            }
            is_reused
        };
        assert_eq!(
            ["a", "a", "b", "a", "broken", "a"].map(is_reused),
            [false, true, false, stands_alone, false, stands_alone],
            "{library} {written} {has_own_targets}"
        );
    }
}

#[test]
fn a_failure_of_git_does_not_mean_that_no_file_is_committed() {
    let (bench, msbuild, solution) = copy_with("L/bin/L.dll");
    bench.write(&[(".git", "damaged"), ("T/bin/rows.csv", "")]);
    let error = Outputs::clear(&msbuild, &solution, &KeptBuilds::default()).err().unwrap();
    assert!(error.to_string().contains("`git ls-files` fails"), "{error}");
    assert!(bench.root.join("T/bin/rows.csv").exists());
}
