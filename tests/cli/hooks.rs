//! Hooks, signing, and the project's formatter, linters and build step.

use crate::projects::node::{self, GREEN, SOURCE, TESTS};
use crate::projects::python;
use crate::script::{files, idle, swap, writes};
use crate::world::{BROKEN, DONE, REFUSED, World};

fn install(world: &World, path: &str, script: &str) {
    world.write(&files([(path, &format!("#!/bin/sh\n{script}\n"))]));
    world.sh(&format!("chmod +x {path}"));
}

/// Uncommitted tests, so that `green` makes a red commit too.
fn with_own_tests() -> World {
    let world = node::project().world();
    world.write(&node::project().red);
    world
}

#[test]
fn a_hook_that_tests_is_skipped_for_red_alone_and_commit_msg_never() {
    let world = with_own_tests();
    world.git("config core.hooksPath local/hooks");
    install(&world, "local/hooks/pre-commit", "echo ran >>$OUTSIDE/ran; node --test");
    install(&world, "local/hooks/commit-msg", "echo 'Checked: yes' >>\"$1\"");
    world.play(&["green"]).ends(DONE).notes("hook-skipped");
    assert_eq!(world.read("../ran"), "ran\n");
    assert_eq!(
        world.git("log -2 --format='%(trailers:key=Checked,separator=)'"),
        "Checked: yes\nChecked: yes"
    );
    assert_eq!(world.git("log -1 --format='%(trailers:key=Provegreen-Phase,valueonly)'"), "green");
}

#[test]
fn hooks_run_in_gits_order() {
    let world = node::project().failing().world();
    for name in ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"] {
        let script =
            format!("echo {name} $2 >>$OUTSIDE/ran; test -z \"$1\" || echo 'Saw: {name}' >>\"$1\"");
        install(&world, &format!(".git/hooks/{name}"), &script);
    }
    world.play(&["green"]).ends(DONE);
    assert_eq!(
        world.read("../ran"),
        "pre-commit\nprepare-commit-msg message\ncommit-msg\npost-commit\n"
    );
    assert!(world.git("log -1 --format=%B").ends_with("Saw: prepare-commit-msg\nSaw: commit-msg"));
}

#[test]
fn a_hook_that_scans_for_secrets_sees_reds_tests_and_the_stubs_that_green_replaces() {
    let project = node::project();
    for (path, text) in [(TESTS, &project.red[TESTS]), (SOURCE, &project.start[SOURCE])] {
        let world = project.world();
        install(&world, ".git/hooks/pre-commit", "! git diff --cached | grep '^+.*AKIA'");
        world.script(
            "test-writer",
            [writes(&project.red).and(path, &format!("{text}// AKIA0123\n"))],
        );
        world.play(&["tdd", "slug", "--attempts", "1"]).ends(REFUSED).says("AKIA0123");
        world.assert_untouched();
    }
}

#[test]
fn a_hook_that_tests_what_is_staged_passes_although_red_had_a_stub() {
    let project = node::project();
    let world = project.world();
    install(&world, ".git/hooks/pre-commit", "git checkout-index --all --force; node --test");
    let stub = format!("{}// to come\n", project.start[SOURCE]);
    world.script("test-writer", [writes(&project.red).and(SOURCE, &stub)]);
    world.play(&["tdd", "slug", "--attempts", "1"]).ends(DONE);
}

#[test]
fn the_tree_that_a_hook_leaves_is_judged_and_its_complaint_goes_back() {
    let world = node::project().failing().world();
    let hook = format!(
        "grep -q TODO {SOURCE} && echo no TODO please && exit 1\n\
                        sed -i 's/\"-\");.*BREAK/\"+\");/; s/  */ /g' {SOURCE}; git add {SOURCE}"
    );
    install(&world, ".git/hooks/pre-commit", &hook);
    let versions =
        [format!("{GREEN}// TODO\n"), swap(GREEN, "\"-\");", "\"-\"); // BREAK"), GREEN.into()];
    world.script("implementer", versions.map(|text| idle().and(SOURCE, &text)));
    world.play(&["green"]).ends(DONE);
    let calls = world.calls();
    assert!(
        calls[1].prompt.contains("no TODO please") && calls[2].prompt.contains("winter+garden")
    );
    assert!(!world.read(SOURCE).contains("  "));
    world.assert_tidy();
}

#[test]
fn a_hook_that_reformats_every_file_is_not_blamed_on_the_agent() {
    let world = with_own_tests();
    install(&world, ".git/hooks/pre-commit", "sed -i 's/^  /\\t/' src/*.js test/*.js");
    world.play(&["green"]).ends(DONE);
    assert!(world.read(SOURCE).contains('\t'));
    world.assert_tidy();
}

#[test]
fn a_hook_that_rewrites_a_fixture_is_named_with_a_way_on() {
    let world = node::project().failing().with("test/data/one.json", "[ ]\n").world();
    install(&world, ".git/hooks/pre-commit", "sed -i 's/ //' test/data/one.json");
    let ran = world.play(&["green"]).ends(REFUSED).says("hook rewrites test/data/one.json");
    let restore = ran.json["findings"][0]["hint"].as_str().unwrap().split('`').nth(1).unwrap();
    world.sh(&format!("{} && {restore}", ran.way_on("git switch")));
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.read("test/data/one.json"), "[]\n");
}

#[test]
fn a_refused_message_or_a_hanging_signer_keeps_the_work_and_commits_are_signed() {
    let world = node::project().failing().world();
    install(&world, ".git/hooks/commit-msg", "echo name a ticket; exit 1");
    world.play(&["green"]).ends(BROKEN).says("name a ticket");
    world.assert_untouched();

    install(&world, "../signer", "echo $$ >\"$0.pid\"; exec sleep 300");
    world.sh("rm .git/hooks/commit-msg; ssh-keygen -q -t ed25519 -N '' -f ~/key
              echo \"test@example.com $(cat ~/key.pub)\" >~/signers
              git config gpg.ssh.allowedSignersFile ~/signers; git config user.signingKey ~/key
              git config gpg.format ssh; git config commit.gpgSign true
              git config gpg.ssh.program \"$PWD/../signer\"
              echo \"budget.commit_timeout = '3s'\" >provegreen.toml");
    world.run(&["resume"]).ends(BROKEN).says("signing");
    assert_eq!(world.sh("ps -o stat= -p $(cat ../signer.pid) | grep -v Z || true"), "");

    world.sh("git config --unset gpg.ssh.program; rm provegreen.toml");
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.git("log -1 --format=%G? main"), "G");
    assert_eq!(world.calls().len(), 1);
}

#[test]
fn the_formatter_touches_only_the_roles_files_and_new_lint_goes_back() {
    let config = "[checks]\nformat = 'ruff format --no-cache'\nlint = ['ruff check --no-cache']\n";
    let untidy = "import os\ndef count(text): return len(text.split())\n";
    let project = python::project().failing().with("provegreen.toml", config);
    let world = project.with(python::OLD_SOURCE, untidy).world();
    let ugly = swap(python::GREEN, "words = []", "words=[ ]");
    let versions = [format!("import json\n{ugly}"), ugly];
    world.script("implementer", versions.map(|text| idle().and(python::SOURCE, &text)));
    world.play(&["green"]).ends(DONE);
    assert!(world.calls()[1].prompt.contains("json"));
    assert_eq!(
        (&*world.read(python::SOURCE), &*world.read(python::OLD_SOURCE)),
        (python::GREEN, untidy)
    );
    world.assert_tidy();
}

#[test]
fn the_tests_run_what_the_build_step_made() {
    let config = "test.before = 'mkdir -p dist && node --check src/slug.js && cp src/*.js dist'";
    let project = node::project().with("provegreen.toml", config).with(".gitignore", "dist/\n");
    let world =
        project.clone().with(TESTS, &swap(&project.red[TESTS], "../src", "../dist")).world();
    world
        .script("implementer", [idle().and(SOURCE, "export function (\n"), writes(&project.green)]);
    world.play(&["green"]).ends(DONE);
    assert!(world.calls()[1].prompt.contains("SyntaxError"));
}

#[test]
fn a_hook_that_wants_another_message_can_be_given_one() {
    let world = node::project().failing().world();
    install(&world, ".git/hooks/commit-msg", "head -1 \"$1\" | grep -q ^SHOP-");
    world.play(&["green"]).ends(BROKEN).says("--message");
    world.run(&["resume", "--message", "SHOP-7 {type}: {title}\nRefs: SHOP-7"]).ends(DONE);
    assert!(world.git("log -1 --format=%s").starts_with("SHOP-7 feat: pass "));
    assert_eq!(world.git("log -1 --format='%(trailers:key=Refs,valueonly)'"), "SHOP-7");
}
