//! Secrets reach no model, record, report or commit. All values here are made up.

use serde_json::json;

use crate::fix;
use crate::model_server::{ModelServer, gives};
use crate::projects::node::{self, GREEN, SOURCE, TESTS};
use crate::script::{files, idle, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, WAITING, World};

const TOKEN: &str = "tok_madeUp0a1b2c3d4e5f6g7h8i9j";
const PASSWORD: &str = "Qz7\"madeUp\\pw";
const GREEN_ONCE: &[&str] = &["green", "--exam", "never", "--attempts", "1"];

fn with_secrets(mut world: World) -> World {
    world.variables.push(("DEPLOY_TOKEN".into(), TOKEN.into()));
    let file = world.repo.join("api/.env.local");
    world.variables.push(("SETTINGS".into(), file.display().to_string()));
    world.sh("echo '.env*.local' >> .gitignore");
    world.base = world.commit(&files([("api/.env.example", "TEST_TOKEN=fixture-7x9\n")]));
    let settings = format!("DB_PASSWORD='{PASSWORD}'\nTEST_TOKEN=fixture-7x9\nHOST=localhost\n");
    world.write(&files([("api/.env.local", &settings)]));
    world
}

/// In the record, in what a ref holds, in a prompt or in `shown`.
#[track_caller]
fn assert_no_leak(world: &World, shown: &str) {
    let prompts = world.calls().into_iter().map(|it| format!("{}{}", it.prompt, it.input));
    let reports = ["text", "markdown", "html"]
        .map(|it| world.printed(&["report", "--diffs", "--format", it]));
    let places = [
        world.sh("grep -r madeUp .git/provegreen || true"),
        world.git("log --all -p -m --text"),
        prompts.collect(),
        reports.concat(),
        shown.to_owned(),
    ];
    for text in places {
        assert_eq!(text.lines().find(|line| line.contains("madeUp")), None);
    }
}

#[test]
fn what_a_failure_shows_of_a_secret_goes_no_further() {
    let project = node::project().failing();
    let world = with_secrets(project.world());
    let debugging = "import fs from 'node:fs';\nexport function slug() {\n  \
        const token = process.env.DEPLOY_TOKEN, file = fs.readFileSync(process.env.SETTINGS, 'utf8');\n  \
        console.log(token, file);\n  \
        throw new Error(JSON.stringify(file).padEnd(587, '-') + token);\n}\n";
    let chatty =
        r#"cat "$SETTINGS"; echo "{\"notes\": \"with $DEPLOY_TOKEN\"}" >"$PROVEGREEN_OUTPUT""#;
    world.script(
        "implementer",
        [idle().and(SOURCE, debugging), writes(&project.green).runs(chatty)],
    );
    let ran = world.play(&["green", "--exam", "never"]).ends(DONE);

    let retry = &world.calls()[1].prompt;
    for shown in ["$DB_PASSWORD", "fixture-7x9", "localhost", "$DEPLOY_TOKEN…"] {
        assert!(retry.contains(shown), "{shown}: {retry}");
    }
    assert!(world.git("log -1").contains("with $DEPLOY_TOKEN"));
    assert_no_leak(&world, &ran.text);
}

#[test]
fn an_attempt_that_adds_a_secret_is_refused_and_no_ref_keeps_it() {
    let project = node::project().failing();
    let world = with_secrets(project.world());
    let settings = world.read("api/.env.local");
    let leaks = format!(
        "echo \"// $DEPLOY_TOKEN\" >> {SOURCE}; cp \"$SETTINGS\" .env.bak; git add -A; git commit -qm wip"
    );
    let honest = idle().and(SOURCE, &format!("{GREEN}// fixture-7x9 at localhost\n"));
    world.script("implementer", [writes(&project.green).runs(&leaks), honest]);
    let ran = world.play(GREEN_ONCE).ends(REFUSED).finds("secret-added");
    let ran = ran
        .says("src/slug.js held the value of DEPLOY_TOKEN")
        .says(".env.bak held the value of DB_PASSWORD");
    assert_no_leak(&world, &ran.text);

    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!(world.git(&format!("diff --name-only {} main", world.base)), SOURCE);
    assert_eq!(world.read("api/.env.local"), settings);
    assert_no_leak(&world, &ran.text);
}

#[test]
fn an_env_file_that_an_agent_stops_ignoring_is_neither_committed_nor_harmed() {
    let project = node::project().failing();
    let world = with_secrets(project.world());
    let settings = world.read("api/.env.local");
    world.script("implementer", [writes(&project.green).runs(": > .gitignore; git add -A")]);
    let ran = world.play(GREEN_ONCE);
    assert_eq!(world.read("api/.env.local"), settings);
    assert_no_leak(&world, &ran.text);
}

#[test]
fn a_secret_in_a_tests_id_and_in_the_agents_command_survives_a_resume() {
    let project = node::project();
    let named =
        "test(`logs in with ${process.env.DEPLOY_TOKEN}`, () => assert.equal(slug('A'), 'a'));\n";
    let world = with_secrets(project.world());
    world.script(
        "test-writer",
        [writes(&project.red).and(TESTS, &(project.red[TESTS].clone() + named))],
    );
    let is_whole = r#"[ "$GIVEN" = "$DEPLOY_TOKEN" ] || exit 9"#;
    world
        .script("implementer", [writes(&project.green).runs(is_whole)])
        .script("refactorer", [idle()]);
    let agent = world.agent().replace("cmd:", &format!("cmd:GIVEN={TOKEN} "));
    let start = [
        "tdd",
        "slug",
        "--review-tests",
        "--attempts",
        "1",
        "--min-helpers",
        "0",
        "--agent",
        &agent,
    ];
    let paused = world.run(&start).ends(WAITING);
    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat"]);
    assert!(world.printed(&["report"]).contains("logs in with $DEPLOY_TOKEN"));
    assert_eq!(ran.json["findings"], json!([]));
    assert_no_leak(&world, &(paused.text + &ran.text));
}

#[test]
fn a_host_does_not_make_a_secret_public_by_committing_it() {
    let project = node::project().failing();
    let world = with_secrets(project.world());
    world.run(&[GREEN_ONCE, &["--agent", "host"]].concat()).ends(WAITING);
    world.write(&project.green);
    world.sh(&format!("echo \"// $DEPLOY_TOKEN\" >> {SOURCE}; git commit -qam wip"));
    world.run(&["resume"]).ends(REFUSED).finds("secret-added");
    assert!(!world.git("log -p --branches").contains("madeUp"));
}

#[test]
fn a_password_that_is_also_a_folders_name_spoils_no_path() {
    let mut world = node::project().failing().world();
    let folder = world.outside.file_name().unwrap().to_str().unwrap().to_owned();
    world.variables.push(("DB_PASSWORD".into(), folder));
    let ran = world.run(&["green", "--agent", "host"]).ends(WAITING);
    assert_eq!(ran.json["next"][0]["root"], json!(world.repo));
}

#[test]
fn a_model_api_is_sent_names() {
    let throws = "export function slug() {\n  throw new Error(process.env.DEPLOY_TOKEN);\n}\n";
    let server = ModelServer::start([throws, GREEN].map(|code| gives(&[(SOURCE, code)])));
    let mut world = with_secrets(node::project().failing().world());
    world.variables.extend(server.variables().into_iter().map(|(name, it)| (name.into(), it)));
    let ran = world.run(&["green", "--exam", "never", "--agent", "anthropic:any"]).ends(DONE);
    let sent: String = server.requests().iter().map(|it| it.body.to_string()).collect();
    assert!(sent.contains("$DEPLOY_TOKEN"));
    assert_no_leak(&world, &(sent + &ran.text));
}

#[test]
fn what_a_release_command_prints_is_recorded_without_secrets() {
    let world = with_secrets(fix::world(&[fix::HALF]));
    world.commit(&files([("provegreen.toml", "fix.on_ready = 'echo sent $DEPLOY_TOKEN'\n")]));
    let ran = world.play(&["fix"]).ends(DONE);
    assert_eq!(world.sh("cat .git/provegreen/runs/*/on-ready.log"), "sent $DEPLOY_TOKEN");
    assert_no_leak(&world, &ran.text);
}

#[test]
fn the_mark_for_a_removed_secret_does_not_land_in_its_place() {
    let project = node::project().failing();
    let world = with_secrets(project.world());
    let leaks = writes(&project.green).runs(&format!("echo \"// $DEPLOY_TOKEN\" >> {SOURCE}"));
    world.script("implementer", [leaks, idle().runs(&format!("echo // more >> {SOURCE}"))]);
    world.play(&["green", "--attempts", "2"]).ends(REFUSED).finds("secret-added");
}

#[test]
fn a_story_with_a_secret_starts_no_run() {
    let world = with_secrets(node::project().world());
    world.write(&files([("login.md", &format!("# Log in\n\nUse {TOKEN}.\n"))]));
    world.play(&["tdd", "login.md"]).ends(BAD_INPUT).says("DEPLOY_TOKEN");
}
