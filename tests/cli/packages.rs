//! The program as the npm package, `uvx` and pre-commit start it.

use std::process::Stdio;

use crate::interrupts::wait_until;
use crate::projects::node;
use crate::script::files;
use crate::world::{BROKEN, DONE, REFUSED, Ran, WAITING, World};

const TOP: &str = env!("CARGO_MANIFEST_DIR");
const PROGRAM: &str = env!("CARGO_BIN_EXE_provegreen");

#[test]
fn the_npm_package_passes_on_arguments_signals_and_the_exit_code() {
    let script = "#!/bin/sh\ntrap 'echo \"$1\"; exit 3' TERM; >ready; while :; do sleep 0.1; done";
    let world = World::new(&files([("program", script), ("user/package.json", "{}")]));
    world.sh(&format!(
        "'{TOP}/scripts/npm-package' $(node -p 'process.platform + \"-\" + process.arch')=program
         cd user; npm install --offline --no-audit ../provegreen-{}.tgz",
        env!("CARGO_PKG_VERSION")
    ));
    let mut launcher = world.command("user/node_modules/.bin/provegreen");
    let child = launcher.arg("two words").stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the program runs", || world.repo.join("ready").exists());
    world.sh(&format!("kill {}", child.id()));
    Ran::from(child.wait_with_output().unwrap()).ends(WAITING).says("two words");

    world.sh("rm -r user/node_modules/provegreen/programs");
    Ran::from(launcher.output().unwrap()).ends(BROKEN).says("does not run on");
}

#[test]
fn the_environment_that_uvx_made_comes_last_for_the_tests() {
    let project = node::project().with("provegreen.toml", "test.coverage = false");
    let world = World::new(&project.start);
    let test = "import { test } from 'node:test'; import { execSync } from 'node:child_process';
        test('python', () => { execSync('python3 -c \"import pytest\"'); });";
    world.write(&files([("test/python.test.js", test)]));
    world.sh(&format!(
        "python3 -m venv --without-pip ../tool; ln '{PROGRAM}' ../tool/bin || cp '{PROGRAM}' ../tool/bin"
    ));
    let verify = |variables: &str| {
        let line =
            format!("{variables} PATH=$OUTSIDE/tool/bin:$PATH provegreen verify --mutants 0");
        Ran::from(world.command("sh").args(["-c", &line]).output().unwrap())
    };
    verify("UV=uv").ends(DONE);
    verify("UV=uv VIRTUAL_ENV=$OUTSIDE/tool").ends(REFUSED).says("python");
}

#[test]
fn the_pre_commit_hook_judges_the_push_or_else_the_work_tree() {
    let hooks = yaml_rust2::YamlLoader::load_from_str(include_str!("../../.pre-commit-hooks.yaml"));
    let world =
        World::new(&files([("provegreen", "#!/bin/sh\nprintf '[%s]' \"$@\"; exit ${CODE:-0}")]));
    world.sh("chmod +x provegreen");
    for hook in hooks.unwrap()[0].as_vec().unwrap() {
        let entry = hook["entry"].as_str().unwrap();
        let run = |variables| world.sh(&format!("PATH=.:$PATH {variables} {entry} --require-red"));
        assert_eq!(run(""), "[verify][--require-red]");
        let push = "PRE_COMMIT_FROM_REF=a PRE_COMMIT_TO_REF=b";
        assert_eq!(run(push), "[verify][a..b][--require-red]");
        let asked = world.sh(&format!("PATH=.:$PATH CODE=3 {entry}; echo $?"));
        assert!(asked.ends_with("push with --no-verify.\n3"), "{asked}");
    }
}
