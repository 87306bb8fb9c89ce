//! provegreen inside a coding agent.

mod guard;
mod hooks;
mod skill;

use crate::model_server::{ModelServer, sealed_cli};
use crate::projects::node;
use crate::script::files;
use crate::world::{BAD_INPUT, DONE, Ran, WAITING, World, tool};

/// Runs a real coding agent, which finds provegreen on its `PATH`.
fn sealed(world: &World, program: &str, server: &ModelServer, args: &[&str]) -> Ran {
    let bin = world.outside.join("bin");
    sealed_cli::install(&tool(&format!("agents/{program}")), server, &bin);
    world.sh(&format!("ln -s '{}' ../bin/", env!("CARGO_BIN_EXE_provegreen")));
    Ran::from(world.command(bin.join(program).to_str().unwrap()).args(args).output().unwrap())
}

#[test]
fn an_install_can_be_previewed_repeated_and_undone() {
    let world = World::new(&files([(".claude/settings.json", "{ \"model\": \"sonnet\" }")]));
    let preview = world.provegreen(&["install", "claude", "--dry-run"]).output().unwrap();
    assert!(String::from_utf8_lossy(&preview.stdout).contains("Would update\n  settings.json\n"));
    world.assert_untouched();

    world.run(&["install", "claude"]).ends(DONE);
    assert!(world.read(".claude/settings.json").contains("provegreen hook"));
    assert!(!world.run(&["install", "claude"]).ends(DONE).text.contains("update"));
    world.run(&["install", "claude", "--no-hooks"]).ends(DONE);
    assert_eq!(world.git("status --porcelain"), "?? .claude/agents/\n?? .claude/skills/");
    world.run(&["install", "claude", "--uninstall"]).ends(DONE);
    world.assert_untouched();
    world.run(&["install", "emacs"]).ends(BAD_INPUT).says("opencode");
}

#[test]
fn an_install_names_the_skills_that_git_would_leave_out() {
    let printed = World::new(&files([(".gitignore", "build/\n")])).printed(&["install", "claude"]);
    assert!(printed.contains("`git add -f .claude/skills/build/SKILL.md`"), "{printed}");
}

#[test]
fn an_install_for_the_user_needs_no_repository() {
    let world = World::new(&files([]));
    let mut outside = world.provegreen(&["install", "claude"]);
    Ran::from(outside.current_dir(&world.outside).output().unwrap()).ends(BAD_INPUT).says("--user");
    for (host, folder) in [("claude", ".claude"), ("codex", ".agents")] {
        let mut install = world.provegreen(&["install", host, "--user"]);
        assert!(install.current_dir(&world.outside).output().unwrap().status.success());
        assert!(
            world.read(&format!("../home/{folder}/skills/tdd/SKILL.md")).contains("--agent host")
        );
    }
    world.assert_untouched();
}

#[test]
fn the_skills_own_resume_approves_nothing_and_repeats_no_history() {
    let project = node::project();
    let world = project.world();
    world.run(&["tdd", "slug", "--agent", "host"]).ends(WAITING);
    world.write(&project.red);
    world.sh(&format!("rm {}", node::OLD_TESTS));
    for _ in 0..2 {
        let ran = world.run(&["resume", "--no-approval"]).ends(WAITING).says(node::OLD_TESTS);
        assert!(ran.json["next"].is_null() && ran.json["calls"][0].is_object());
    }
    let ran = world.run(&["resume"]).ends(WAITING);
    assert!(ran.json["next"][0]["role"] == "implementer" && ran.json["calls"][0].is_null());
}
