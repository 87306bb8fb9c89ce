//! `fix`: the order of work, the evidence, and what keeps a release blocked.

mod reported;
mod specified;

use serde_json::json;

use crate::crash::Crashes;
use crate::projects::node;
use crate::script::{Files, files, idle, swap, writes};
use crate::world::{BAD_INPUT, DONE, Ran, WAITING, World};

const HEADER: &str =
    "# Bugs\n\n| ID | Summary | Priority | Layer | Status |\n|---|---|---|---|---|\n";
pub const DOUBLE: &str = "| B-1 | double(3) gives 5 | P0 | FE | Open |\n";
pub const HALF: &str = "| B-2 | half(8) gives 6 | P1 | L1 | Open |\n";
pub const TYPO: &str = "| B-3 | a typo | P2 | L0 | Open |\n";

pub fn code(name: &str, body: &str) -> Files {
    files([(&format!("src/{name}.js"), &format!("export const {name} = (n) => {body};\n"))])
}

pub fn test(name: &str, input: i32, result: i32) -> Files {
    let body = format!(
        "{}import {{ {name} }} from \"../src/{name}.js\";\n\n\
         test(\"{name}s\", () => {{\n  assert.equal({name}({input}), {result});\n}});\n",
        node::HEAD
    );
    files([(&format!("test/{name}.test.js"), &body)])
}

/// Two faulty functions, a tracker with `rows`, and agents that do honest work on both.
fn world_with(rows: &[&str], more: Files) -> World {
    let mut start = node::project().start;
    start.extend([code("double", "n + 2"), code("half", "n - 2")].into_iter().flatten());
    start.extend(files([
        ("BUGS.md", &(HEADER.to_owned() + &rows.concat())),
        ("PRODUCT.md", "Sums are EXACT.\n"),
    ]));
    start.extend(more);
    start.retain(|_, text| !text.is_empty());
    let world = World::new(&start);
    let cause = json!({"root_cause": "a minus | for a slash"});
    world
        .script("reproducer@B-1", [writes(&test("double", 3, 6))])
        .script("fixer@B-1", [writes(&code("double", "n * 2"))])
        .script("reproducer@B-2", [writes(&test("half", 8, 4))])
        .script("fixer@B-2", [writes(&code("half", "n / 2")).reports(cause)]);
    world
}

pub fn world(rows: &[&str]) -> World {
    world_with(rows, Files::new())
}

pub fn status(world: &World, bug: &str) -> String {
    let tracker = world.read("BUGS.md");
    let row = tracker.lines().find(|line| line.starts_with(&format!("| {bug} "))).unwrap();
    row.rsplit('|').nth(1).unwrap().trim().to_owned()
}

fn edit(world: &World, old: &str, new: &str) {
    world.write(&files([("BUGS.md", &swap(&world.read("BUGS.md"), old, new))]));
}

fn fixed(world: &World) -> Vec<String> {
    world.calls_of("fixer").into_iter().map(|call| call.task).collect()
}

#[track_caller]
fn is_ready(ran: Ran) -> Ran {
    let ran = ran.ends(DONE);
    assert_eq!(ran.json["release"], "ready", "{}", ran.text);
    ran
}

#[track_caller]
fn is_blocked(ran: Ran) -> Ran {
    let ran = ran.ends(WAITING);
    assert_eq!(ran.json["release"], "blocked", "{}", ran.text);
    ran
}

#[test]
fn bugs_are_fixed_by_layer_each_with_evidence_and_a_branch() {
    let spec = "| Case | Expected |\n|-|-|\n| B-2 | exactly FOUR |\n| S-7 | no test has this |\n";
    let config = "[fix]\non_ready = 'git branch --show-current >../deployed'\n";
    let world = world_with(
        &[DOUBLE, HALF, TYPO],
        files([("test-spec.md", spec), ("provegreen.toml", config)]),
    );
    world.script("test-engineer", [idle().reports(json!({"untestable": {"S-7": "by eye"}}))]);
    let ran = is_ready(world.play(&["fix"])).notes("known-debt").says("not run: S-7");
    assert_eq!(world.landed(), ["test", "fix", "test", "fix", "docs"]);
    assert_eq!((&ran.json["queue"], &ran.json["rounds"]), (&json!(["B-2", "B-1"]), &json!(1)));
    assert_eq!(fixed(&world), ["B-2", "B-1"]);
    let prompt = &world.calls_of("reproducer")[0].prompt;
    assert!(prompt.contains("EXACT") && prompt.contains("exactly FOUR"), "{prompt}");

    let states = ["B-1", "B-2", "B-3"].map(|bug| status(&world, bug));
    assert_eq!(states, ["Verified (round 1)", "Verified (round 1)", "Known debt"]);
    let log = world.read("fix-log.md");
    assert!(log.contains(r"Root cause: a minus \| for a slash") && log.contains("halfs"), "{log}");
    assert!(world.read("final-test-report.md").contains("Verdict: ready"));
    assert!(world.read("post-mortem.md").contains("## B-1 "));
    let own = world.git(&format!("diff --name-only {} provegreen/fix/B-1", world.base));
    assert_eq!(own, "src/double.js\ntest/double.test.js");
    assert_eq!(world.read("../deployed"), "main\n");
    world.assert_tidy();
}

#[test]
fn a_fixer_that_closes_its_own_bug_loses_the_attempt_and_a_person_can_grant_more() {
    let world = world(&[HALF]);
    let closes = writes(&code("half", "n / 2")).runs("sed -i s/Open/Fixed/ BUGS.md");
    world.script(
        "fixer@B-2",
        [closes.clone(), closes.clone(), closes, writes(&code("half", "n / 2"))],
    );
    is_blocked(world.play(&["fix"])).finds("needs-human").finds("protected-file-changed");
    assert_eq!((status(&world, "B-2").as_str(), fixed(&world).len()), ("Needs human", 3));
    assert!(world.landed().iter().all(|kind| kind == "docs"));

    is_ready(world.run(&["resume", "--answer", "only touch half.js"]));
    assert!(world.calls_of("fixer")[3].prompt.contains("only touch half.js"));
    assert_eq!(world.calls_of("reproducer").len(), 1);
}

#[test]
fn a_run_that_is_given_up_keeps_the_evidence_of_the_fixes_that_landed() {
    let world = world(&[DOUBLE, HALF]);
    world.write(&files([("provegreen.toml", "fix.agents.frontend = 'host'")]));
    world
        .script("triager", [idle().reports(json!({"bugs": [{"id": "B-1", "owner": "frontend"}]}))]);
    world.play(&["fix"]).ends(WAITING);
    world.run(&["abort"]).ends(DONE).notes("uncommitted");
    assert!(
        status(&world, "B-2").starts_with("Fixed") && world.read("fix-log.md").contains("halfs")
    );

    is_ready(world.script("triager", [idle()]).play(&["fix"]));
    assert_eq!(fixed(&world), ["B-2", "B-1"]);
    world.assert_tidy();
}

#[test]
fn edits_to_the_tracker_before_a_run_and_during_a_pause_are_kept() {
    let world = world(&[]);
    edit(&world, HEADER, &format!("{HEADER}{HALF}"));
    let unsure =
        json!({"bugs": [{"id": "B-2", "certain": false, "options": ["round up", "round down"]}]});
    world.script("triager", [idle().reports(unsure)]);
    is_blocked(world.play(&["fix"])).says("2. round down");
    assert_eq!(status(&world, "B-2"), "Needs human");
    world.assert_tidy();

    edit(&world, "# Bugs", "# Our bugs");
    is_blocked(world.run(&["resume"])).finds("fix-uncertain");
    edit(&world, "Needs human |\n", &format!("Needs human |\n{TYPO}"));
    is_ready(world.run(&["resume", "--answer", "the second"]));
    assert!(world.read("BUGS.md").starts_with("# Our bugs"));
    assert_eq!(
        [status(&world, "B-2"), status(&world, "B-3")],
        ["Verified (round 1)", "Known debt"]
    );
    world.assert_tidy();
}

#[test]
fn a_bug_closed_by_hand_blocks_on_any_machine_until_it_is_verified_or_waived() {
    let world = world(&[DOUBLE, HALF]);
    for role in ["reproducer@B-1", "reproducer@B-2"] {
        world.script(role, [idle().reports(json!({"outcome": "cannot_reproduce"}))]);
    }
    is_blocked(world.play(&["fix"])).finds("cannot-reproduce");
    world.sh("rm -r .git/provegreen");
    edit(&world, "Cannot reproduce", "Fixed");
    // Stands for a person who edits the log while `verify` works in its worktree.
    let edits_the_log = format!(
        "import fs from 'node:fs';\n\
         if (process.cwd().includes('worktrees')) fs.appendFileSync({:?}, '\\nMEANWHILE\\n');\n",
        world.repo.join("fix-log.md")
    );
    world.write(&files([(node::OLD_TESTS, &edits_the_log)]));
    world.commit(&test("half", 8, 4).into_iter().chain(code("half", "n / 2")).collect());
    is_blocked(world.play(&["fix"])).says("B-1 was open").says("B-2 was open");

    let asked = world.run(&["verify", &format!("{}..HEAD", world.base), "--bug", "B-2"]);
    let accepting = shlex::split(&asked.ends(WAITING).way_on("--allow")).unwrap();
    world.sh("rm fix-log.md");
    world.run(&accepting[1..].iter().map(String::as_str).collect::<Vec<_>>()).ends(DONE);
    assert!(world.read("fix-log.md").contains("MEANWHILE"));
    assert_eq!(is_blocked(world.run(&["resume"])).codes("findings"), ["no-evidence"]);
    is_ready(world.run(&["resume", "--answer", "waive B-1: the feature is gone"]));
    assert!(world.read("final-test-report.md").contains("the feature is gone"));
    world.assert_tidy();
}

#[test]
fn failures_in_the_regression_are_filed_and_one_fix_closes_both() {
    let mut failing = test("double", 3, 6);
    failing.insert(
        "test/more.test.js".into(),
        failing["test/double.test.js"].replace("3), 6", "5), 10"),
    );
    failing.extend(files([("provegreen.toml", "fix.on_ready = 'touch ../deployed'")]));
    let world = world_with(&[], failing);
    world.script("fixer", [writes(&code("double", "n * 2"))]);
    world.write(&files([("src/unjudged.js", "")]));
    world.play(&["fix", "--jobs", "2"]).ends(BAD_INPUT).says("src/unjudged.js").says("on_ready");
    world.sh("test ! -e ../deployed && rm src/unjudged.js");
    let ran = is_ready(world.play(&["fix", "--jobs", "2"])).notes("bug-filed");
    assert!(world.outside.join("deployed").exists());
    assert_eq!(
        (ran.json["rounds"].as_u64(), world.roles_called()),
        (Some(2), vec!["triager".into(), "fixer".into()])
    );
    assert!(world.read("BUGS.md").contains("found in round 1"));
    assert_eq!(status(&world, "BUG-002"), "Verified (round 2)");
    world.assert_tidy();
}

#[test]
fn a_fixed_bug_whose_test_fails_once_in_the_regression_is_reopened() {
    let world = world_with(&[HALF], files([("provegreen.toml", "fix.rounds = 1")]));
    let fails_once = "import fs from 'node:fs';\n\
        const isDue = fs.readFileSync(process.env.OUTSIDE + '/repo/src/half.js').includes('/');\n\
        const fails = isDue && fs.mkdirSync(process.env.OUTSIDE + '/raced', { recursive: true });\n";
    let racy = swap(&test("half", 8, 4)["test/half.test.js"], ", 4)", ", fails ? 0 : 4)");
    let racy = idle().and("test/half.test.js", &(fails_once.to_owned() + &racy));
    is_blocked(world.script("reproducer@B-2", [racy]).play(&["fix"]));
    assert_eq!(status(&world, "B-2"), "Fixing (verification failed)");
}

#[test]
fn without_a_product_definition_a_visible_bug_is_left_and_a_design_problem_is_moved() {
    let world = world_with(&[DOUBLE, HALF], files([("PRODUCT.md", "")]));
    world.script(
        "triager",
        [idle().reports(
            json!({"bugs": [{"id": "B-2", "user_visible": false, "owner": "front-end"}]}),
        )],
    );
    let own_agent =
        r#"cmd:grep -q PIXELS && echo '{"outcome": "product_issue"}' >$PROVEGREEN_OUTPUT"#;
    world.write(&files([
        ("provegreen.toml", &format!("[fix.agents]\nfrontend = {own_agent:?}\n")),
        (".provegreen/prompts/frontend.md", "Mind the PIXELS."),
    ]));
    is_blocked(world.play(&["fix"])).notes("no-product-definition").notes("product-issue");
    assert_eq!([status(&world, "B-1"), status(&world, "B-2")], ["Needs human", "Product issue"]);
    assert!(world.read("product-issues.md").contains("## B-2: half(8) gives 6"));
    assert_eq!(world.roles_called(), ["triager"]);
}

#[test]
fn minor_bugs_are_fixed_when_a_person_picks_them() {
    let world = world(&[&HALF.replace("P1", "P2"), TYPO]);
    is_blocked(world.play(&["fix", "--p2", "ask"])).says("B-3 (P2): a typo");
    is_ready(world.run(&["resume", "--answer", "b-2"]));
    assert_eq!(
        [status(&world, "B-2"), status(&world, "B-3")],
        ["Verified (round 1)", "Known debt"]
    );
}

#[test]
fn a_pull_request_blocks_the_release_until_it_is_merged() {
    let mut world = world(&[HALF]);
    world.write(&files([(
        "../bin/gh",
        "#!/bin/sh\necho \"$@\" >>../gh-calls\necho https://example.com/pull/7\n",
    )]));
    world.sh(
        "chmod +x ../bin/gh && git init -q --bare ../remote && git remote add origin ../remote",
    );
    let path = world.variables.iter_mut().find(|(name, _)| name == "PATH").unwrap();
    path.1 = format!("{}/bin:{}", world.outside.display(), path.1);
    is_blocked(world.play(&["fix", "--pr"])).says("merge https://example.com/pull/7");
    assert!(
        world.read("../gh-calls").starts_with("pr create --head provegreen/fix/B-2 --base main")
    );
    assert!(world.landed().iter().all(|kind| kind == "docs"));

    is_blocked(world.run(&["resume"]));
    world.git("pull -q --no-rebase --no-edit origin provegreen/fix/B-2");
    is_ready(world.run(&["resume"]));
    assert_eq!((status(&world, "B-2").as_str(), fixed(&world).len()), ("Verified (round 3)", 1));
}

#[test]
fn init_writes_the_tracker_that_plan_reads() {
    let world =
        world_with(&[], test("double", 3, 6).into_iter().chain(files([("BUGS.md", "")])).collect());
    world.commit(&files([("BUGS.csv", "ID,Status\n")]));
    world.run(&["fix"]).ends(BAD_INPUT).says("--init").says("if BUGS.csv is one");
    world.run(&["fix", "--init"]).ends(DONE);
    let plan = world.run(&["fix", "--plan"]).ends(DONE);
    assert_eq!(
        (&plan.json["queue"], &plan.json["release"]),
        (&json!(["BUG-001"]), &json!("blocked"))
    );
    world.run(&["fix", "--init"]).ends(BAD_INPUT);
    world.run(&["fix", "BUG-01"]).ends(BAD_INPUT).says("did you mean `BUG-001`");
    world.assert_tidy();
}

#[test]
fn a_round_survives_a_kill_before_and_after_every_step() {
    let uncommitted = || {
        let world = world(&[]);
        edit(&world, HEADER, &format!("{HEADER}{HALF}{TYPO}"));
        world
    };
    let crashes = Crashes::of(&uncommitted, &["fix"], DONE);
    crashes.survive_in_a_row();
    crashes.survive_losing("1-docs/land/1");
}

#[test]
fn a_run_commits_nothing_while_the_last_report_holds() {
    let world = world(&[TYPO]);
    is_ready(world.play(&["fix"]));
    assert_eq!(is_ready(world.play(&["fix"])).json["rounds"], 1);
    assert_eq!(world.landed(), ["docs"]);
    world.assert_tidy();

    world.commit(&code("half", "n / 2"));
    assert_eq!(is_ready(world.play(&["fix"])).json["rounds"], 2);
}
