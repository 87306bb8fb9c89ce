//! The first minutes: `init`, `doctor`, and what the program says about itself.

use std::fs;

use serde_json::{Value, json};

use crate::projects::{node, python};
use crate::script::files;
use crate::world::{BAD_INPUT, DONE, Ran, World};

/// Leaves only these programs on PATH, so that the machine's own agents are not found.
fn with_programs(mut world: World, real: &[&str], empty: &[&str]) -> World {
    world.sh("mkdir ../bin");
    for name in real {
        world.sh(&format!("ln -s \"$(command -v {name})\" ../bin/"));
    }
    for name in empty {
        world.sh(&format!("touch ../bin/{name}; chmod +x ../bin/{name}"));
    }
    world.variables.push(("PATH".into(), world.outside.join("bin").display().to_string()));
    world
}

fn health(ran: &Ran) -> Vec<String> {
    let word = |check: &Value, field: &str| check[field].as_str().unwrap().to_owned();
    let checks = ran.json["checks"].as_array().unwrap().iter();
    checks.map(|check| word(check, "subject") + " " + &word(check, "health")).collect()
}

#[test]
fn init_names_what_it_finds_and_never_overwrites() {
    let world = World::new(&node::project().start);
    let mut world = with_programs(world, &["git", "node", "sh"], &["claude", "host", "ollama"]);
    world.variables.push(("ANTHROPIC_API_KEY".into(), "made-up-key".into()));
    let found = &world.run(&["init"]).ends(DONE).json["found"];
    assert_eq!(found["agents"], json!(["claude", "anthropic:MODEL", "ollama:MODEL"]));
    assert_eq!(found["runner"], "node");
    let written = world.read("provegreen.toml");
    assert!(written.contains("\nagent = \"claude\"\n"), "{written}");

    world.run(&["init", "--agent", "host"]).ends(BAD_INPUT).says("exists already");
    world.run(&["init", "--print", "--agent", "clod"]).ends(BAD_INPUT).says("no agent named");
    assert!(world.printed(&["init", "--print", "--agent", "host"]).contains("agent = \"host\""));
    assert_eq!(world.read("provegreen.toml"), written);
    let ran = world.run(&["doctor", "--quick"]).ends(DONE);
    assert_eq!(health(&ran), ["git fine", "configuration fine", "agent fine", "runner fine"]);
}

#[test]
fn doctor_tries_the_suite_and_the_coverage_tool_and_leaves_no_trace() {
    let world = World::new(&python::project().start);
    let ran = world.run(&["doctor", "--agent", "host"]).ends(DONE).says("2 passed");
    assert_eq!(health(&ran)[4..], ["tests fine", "coverage fine"]);
    world.assert_untouched();

    let writes_and_fails = "def test_it():\n    open('out.txt', 'w')\n    assert 1 + 1 == 3\n";
    world.commit(&files([
        ("tests/test_it.py", writes_and_fails),
        ("provegreen.toml", "test.coverage = false"),
    ]));
    let ran = world.run(&["doctor"]).ends(DONE).says("test_it fails").says("wrote out.txt");
    assert!(health(&ran).contains(&"agent warning".into()));

    world.commit(&files([("conftest.py", "import os\nos._exit(0)\n")]));
    world.run(&["doctor"]).ends(BAD_INPUT).says("the suite does not run");
    assert_eq!(world.sh("cat $(find .git -name doctor.log) | grep -c test_it || true"), "0");
}

#[test]
fn doctor_lists_every_fault_with_its_remedy() {
    let config = "agent = 'claude'\n[roles]\nstrong = 'anthropic:big'\n";
    let world = World::new(&python::project().with("provegreen.toml", config).start);
    world.git("switch -q --detach");
    let world = with_programs(world, &["git"], &[]);
    let ran = world.run(&["doctor"]).ends(BAD_INPUT);
    let faults = ["git fault", "configuration fine", "agent fault", "agent fault", "runner fault"];
    assert_eq!(health(&ran), faults);
    ran.says("git switch -c").says("npm install -g").says("ANTHROPIC_API_KEY").says("install");

    world.write(&files([("provegreen.toml", "agnet = 'host'")]));
    world.run(&["doctor"]).ends(BAD_INPUT).says("did you mean `agent`?");
    fs::remove_dir_all(world.repo.join(".git")).unwrap();
    world.run(&["doctor"]).ends(BAD_INPUT).says("`git init`");
}

#[test]
fn the_generated_files_match_the_code() {
    let world = World::new(&files([]));
    for (path, args) in
        [("docs/cli.md", &["man", "--markdown"][..]), ("docs/provegreen.schema.json", &["schema"])]
    {
        let kept = fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(kept == world.printed(args), "{path} is out of date: run scripts/generate");
    }
}

#[test]
fn bash_completes_a_flag_and_the_man_page_describes_it() {
    let world = World::new(&files([]));
    let script = world.printed(&["completions", "bash"])
        + "COMP_WORDS=(provegreen verify --req) COMP_CWORD=2
           _provegreen provegreen --req verify; echo \"${COMPREPLY[@]}\"";
    world.write(&files([("complete", &script)]));
    assert_eq!(world.sh("bash complete"), "--require-red");
    let page = world.printed(&["man"]);
    let verify = page.split(".SS ").find(|part| part.starts_with("verify")).unwrap();
    assert!(verify.contains(r"\-\-require\-red") && verify.contains("Refuse a change"), "{verify}");
}

#[test]
fn no_color_wins_even_over_forced_colour() {
    let world = World::new(&node::project().start);
    for args in [&["doctor", "--quick"][..], &["--help"], &["tdd", "nothing"]] {
        let is_coloured = |no_color| {
            let mut command = world.provegreen(args);
            let output = command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output();
            Ran::from(output.unwrap()).text.contains('\x1b')
        };
        assert_eq!((is_coloured(""), is_coloured("1")), (true, false), "{args:?}");
    }
}
