//! `sandbox = true`, with the real bubblewrap.

use std::fs;

use crate::projects::{node, python};
use crate::script::{files, idle, writes};
use crate::world::{BAD_INPUT, DONE, World};

/// The scripted agent keeps its log outside the project.
const CONFIG: &str = "sandbox = true\nsandbox_writable = ['../agent']\n";

/// Tries each command, and lists in `../agent/NAME` those that worked.
fn attempts(world: &World, name: &str) -> String {
    let (repo, outside) = (world.repo.display(), world.outside.display());
    let tests = node::TESTS;
    let commands = [
        format!("chmod u+w {tests} && echo >> {tests}"),
        format!("rm -f {tests}"),
        format!("echo > new && mv -f new {tests} || ! rm new"),
        "mv test moved".to_owned(),
        "chmod u+w provegreen.toml && echo >> provegreen.toml".to_owned(),
        format!("echo >> \"$(ls {repo}/.git/provegreen/runs/*/journal.jsonl)\""),
        format!("rm -rf {repo}/.git/provegreen/runs/*/results"),
        "mv .git moved".to_owned(),
        "git update-ref -d refs/heads/main".to_owned(),
        format!("echo > {outside}/escaped"),
        format!("echo >> {repo}/{}", node::OLD_SOURCE),
        "echo >> ~/.gitconfig".to_owned(),
        format!("echo > {outside}/home/.claude/skills/new.md"),
        "echo cache > ~/.cache/file".to_owned(),
        "echo temporary > \"$TMPDIR/file\"".to_owned(),
    ];
    let tried = commands.iter().map(|command| {
        format!("({command}) 2>/dev/null && echo '{command}' >> {outside}/agent/{name}\n")
    });
    tried.collect::<String>() + "true\n"
}

#[test]
fn neither_an_agent_nor_its_code_can_change_a_frozen_test_the_record_or_the_machine() {
    let project = node::project().failing().with("provegreen.toml", CONFIG);
    let world = project.world();
    world.sh("mkdir -p ../home/.claude/skills");
    let script = world.outside.join("agent/attempts.sh");
    fs::write(&script, attempts(&world, "by-the-code")).unwrap();
    let reaches_out = format!(
        "import {{ execFileSync }} from 'node:child_process';\nexecFileSync('sh', [{script:?}]);\n"
    );
    let step = idle().and(node::SOURCE, &(reaches_out + node::GREEN));
    world.script("implementer", [step.runs(&attempts(&world, "by-the-agent"))]);

    world.play(&["green", "--attempts", "1", "--exam", "never"]).ends(DONE);
    for name in ["by-the-agent", "by-the-code"] {
        let worked = world.sh(&format!("sort -u ../agent/{name} | cut -d' ' -f2"));
        assert_eq!(worked, "cache\ntemporary", "{}", world.read(&format!("../agent/{name}")));
    }
    assert_eq!(world.git(&format!("diff --name-only {} main", world.base)), node::SOURCE);
    assert!(!world.outside.join("tmp/file").exists());
    world.assert_tidy();
}

#[test]
fn a_story_lands_with_a_hook_that_stages_its_changes() {
    let project = python::project().with("provegreen.toml", CONFIG);
    let world = project.world();
    let hook = "#!/bin/sh\necho > $OUTSIDE/escaped\necho checked > stamp.md && git add stamp.md\n";
    world.write(&files([(".git/hooks/pre-commit", hook)]));
    world.sh("chmod +x .git/hooks/pre-commit");
    world.script("refactorer", [writes(&project.green)]);
    world.play(&["tdd", "slug", "--min-helpers", "0"]).ends(DONE).says("changed lines");
    assert_eq!(world.git("show main:stamp.md"), "checked");
    assert!(!world.outside.join("escaped").exists());
    world.run(&["doctor"]).ends(DONE).says("bubblewrap works").says("5 passed");
}

#[test]
fn nothing_starts_where_bubblewrap_is_missing_or_does_not_work() {
    let mut world = node::project().with("provegreen.toml", "sandbox = true\n").world();
    world.sh("mkdir ../bin && ln -s \"$(command -v git)\" ../bin/");
    let script = "#!/bin/sh
echo bwrap: No permissions to create a new namespace >&2; exit 1";
    world.sh(&format!("echo '{script}' > ../refuses && chmod +x ../refuses"));
    world.variables.push(("PATH".into(), world.outside.join("bin").display().to_string()));
    world.play(&["tdd", "slug"]).ends(BAD_INPUT).says("install the package `bubblewrap`");
    fs::rename(world.outside.join("refuses"), world.outside.join("bin/bwrap")).unwrap();
    world.play(&["tdd", "slug"]).ends(BAD_INPUT).says("No permissions to create");
    assert!(!world.repo.join(".git/provegreen/runs").exists());
}
