//! The copy has what the project needs, and `--worktree` and `[worktree]` still apply to it.

use crate::projects::node::{self, GREEN, OLD_SOURCE, SOURCE, TESTS};
use crate::projects::python;
use crate::script::{files, idle, swap};
use crate::world::{BAD_INPUT, DONE, WAITING, tool};

#[test]
fn packages_submodules_copies_and_the_setup_are_there_each_time() {
    let config = "[worktree]\ncopy = ['local/env']\nsetup = 'echo made >local/made'\n";
    let needs = "import 'left-pad';\nimport fs from 'node:fs';\n\
                 ['vendor/data', 'local/env', 'local/made'].forEach((it) => fs.readFileSync(it));\n";
    let project = node::project();
    let tests = needs.to_owned() + &swap(&project.red[TESTS], "../src/slug.js", "@blog/own");
    let own = r#"{"name": "@blog/own", "type": "module", "main": "slug.js"}"#;
    let project = project.with("provegreen.toml", config).with("src/package.json", own);
    let world = project.with(TESTS, &tests).with(".gitignore", "node_modules/\nlocal/\n").world();
    world.add_submodule("vendor");
    world.write(&files([("local/env", ""), ("node_modules/left-pad/index.js", "")]));
    world.sh("mkdir node_modules/@blog; ln -s ../../src node_modules/@blog/own");

    world.play(&["green", "--worktree"]).ends(DONE);
    world.play(&["refactor", "tidy", "--worktree"]).ends(DONE);
    let calls = world.calls();
    assert!(calls[0].folder == calls[1].folder && !calls[0].folder.starts_with(&world.repo));
    assert_eq!(world.git("diff --name-only main~2 main"), SOURCE);
    assert_eq!(
        world.sh("ls local node_modules/left-pad | xargs"),
        "local: env node_modules/left-pad: index.js"
    );
    world.assert_tidy();
}

#[test]
fn an_editable_install_in_the_venv_imports_the_worktree() {
    let manifest = swap(python::MANIFEST, "pythonpath = [\"src\"]", "");
    let world = python::project().failing().with("pyproject.toml", &manifest).world();
    world.sh(&format!(
        "python -m venv --without-pip .venv; cd .venv/lib/*/site-packages; >only_here.py
         (echo {}/src; echo {}/*/site-packages) >paths.pth",
        world.repo.display(),
        tool("python/lib").display()
    ));
    let code = format!("import only_here\n\n\n{}", python::GREEN);
    world.script("implementer", [idle().and(python::SOURCE, &code)]);
    world.play(&["green", "--worktree", "--attempts", "1"]).ends(DONE);
    assert_eq!(world.git("diff --name-only main~ main"), python::SOURCE);
    world.assert_tidy();
}

#[test]
fn landing_keeps_unrelated_edits_and_waits_for_those_in_its_way() {
    let world = node::project().with(".gitignore", "notes\n").world();
    world.write(&node::project().red);
    world.write(&files([(OLD_SOURCE, "let mine = 1;\n"), ("notes/a", "")]));
    world.git(&format!("add {OLD_SOURCE}"));
    let work = idle().and(SOURCE, GREEN).and(".gitignore", "").runs("rm -r notes; >notes");
    world.script("implementer", [work.meanwhile(&format!("echo 'let mine = 2;' >{SOURCE}"))]);
    world.play(&["green", "--worktree"]).ends(BAD_INPUT).says("notes/a, src/slug.js");
    assert_eq!(world.git("rev-parse main"), world.base);
    assert_eq!(world.read(SOURCE), "let mine = 2;\n");

    world.sh(&format!("git checkout -q {SOURCE}; rm -r notes"));
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.read(SOURCE), GREEN);
    assert_eq!(world.git("status --porcelain"), format!("M  {OLD_SOURCE}"));
}

#[test]
fn a_library_beside_the_checkout_is_beside_the_copy_too() {
    let project = node::project().failing();
    let manifest =
        swap(&project.start["package.json"], "{", r#"{"dependencies": {"dash": "file:../dash"},"#);
    let tests = format!("import '../../dash/index.js';\n{}", project.red[TESTS]);
    let world = project.with("package.json", &manifest).with(TESTS, &tests).world();
    world.write(&files([("../dash/index.js", "")]));
    world.play(&["green", "--attempts", "1"]).ends(DONE);
    world.run(&["prune", "--older-than", "0"]).ends(DONE);
    assert!(world.outside.join("dash/index.js").exists());
}

#[test]
fn a_host_can_resume_from_inside_the_worktree() {
    let mut world = node::project().failing().world();
    let ran = world.run(&["green", "--worktree", "--agent", "host"]).ends(WAITING);
    world.assert_untouched();
    world.git("switch -q --detach");
    let again = world.run(&["green", "--worktree", "--agent", "host"]);
    assert_eq!(again.json["run"], ran.json["run"]);
    world.git("switch -qc feature");
    let other = world.run(&["green", "--worktree", "--agent", "host"]).ends(WAITING);
    assert_ne!(other.json["run"], ran.json["run"], "it would land on main");
    world.git("switch -q main");
    let worktree = ran.json["next"][0]["root"].as_str().unwrap().into();
    let checkout = std::mem::replace(&mut world.repo, worktree);
    world.write(&files([(SOURCE, GREEN)]));
    world.run(&["resume"]).ends(DONE);
    world.repo = checkout;
    assert_eq!(world.read(SOURCE), GREEN);
}
