//! Exit 2: what is wrong, where, and what to do, before any agent is called.

use serde_json::Value;

use crate::projects::node;
use crate::script::files;
use crate::world::{BAD_INPUT, Ran, World};

/// The one finding. Stdout has been parsed whole, so it held one object and nothing else.
#[track_caller]
fn complaint(world: &World, ran: Ran) -> Value {
    let mut ran = ran.ends(BAD_INPUT);
    assert_eq!(ran.json["status"], "bad_input", "{}", ran.text);
    assert_ne!(ran.json["findings"][0]["hint"].as_str().unwrap(), "");
    assert!(world.calls().is_empty());
    ran.json["findings"][0].take()
}

#[test]
fn bad_arguments_are_named() {
    let world = node::project().world();
    for (args, words) in [
        (&["tdd", "slug", "--attempts", "0"][..], "--attempts"),
        (&["tdd", "slug", "--atempts", "2"], "--atempts"),
        (&["tdd", "slug", "--max-cost", "free"], "--max-cost"),
        (&["tdd", "slug", "--agent", "clod"], "clod"),
        (&["tdd", "slug"], "no agent is named"),
        (&["tdd", "slgu", "--agent", "host"], "slug"),
        (&["refactor", " ", "--agent", "host"], "empty"),
        (&["resume"], "no run"),
        (&["status", "7"], "no run `7`"),
    ] {
        let finding = complaint(&world, world.run(args));
        assert!(finding.to_string().contains(words), "{finding}");
    }
    world.assert_untouched();
}

#[test]
fn a_bad_configuration_or_story_is_placed() {
    let world = node::project().world();
    world.write(&files([("provegreen.toml", "[test]\n\ntimout = '1m'\n")]));
    let finding = complaint(&world, world.play(&["tdd", "slug"]));
    assert_eq!(
        (finding["path"].as_str(), finding["line"].as_u64()),
        (Some("provegreen.toml"), Some(3))
    );
    world.sh("rm provegreen.toml; >tasks/slug.md");
    assert_eq!(complaint(&world, world.play(&["tdd", "slug"]))["path"], "tasks/slug.md");
}

#[test]
fn a_checkout_that_is_not_fit_is_left_as_it_is() {
    for (spoil, words) in [
        ("git switch -q --detach", "not on a branch"),
        ("git rev-parse HEAD >.git/MERGE_HEAD", "git merge --abort"),
        ("rm ~/.gitconfig; git config user.useConfigOnly true", "user.name"),
    ] {
        let world = node::project().world();
        let state = || world.sh("git status --porcelain; git branch; ls .git/*.lock || true");
        world.sh(spoil);
        let before = state();
        let finding = complaint(&world, world.play(&["tdd", "slug"]));
        assert!(finding.to_string().contains(words), "{finding}");
        assert_eq!(state(), before);
    }
}
