//! Runs that an earlier version of the workflows left unfinished.
//!
//! Such a record is made from today's: it loses its version, its calls get other names, and every
//! value but an agent's work and a person's reply becomes nonsense.

use std::fs;

use serde_json::{Value, json};

use crate::crash::killed_at;
use crate::projects::node::{self, SOURCE, TESTS};
use crate::script::{files, idle, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, Ran, WAITING, World};
use crate::{batch, build, cover, fix};

const TDD: &[&str] = &["tdd", "slug", "--min-helpers", "0"];
const REVIEWED: &[&str] = &["tdd", "slug", "--min-helpers", "0", "--review-tests"];
const ONE_MORE: &str = "test(\"trims\", () => {\n  assert.equal(slug(\" A \"), \"a\");\n});\n";

/// Changes the entries of every run's journal.
fn rewrite(world: &World, change: impl Fn(&mut Vec<Value>)) {
    for run in fs::read_dir(world.repo.join(".git/provegreen/runs")).unwrap() {
        let path = run.unwrap().path().join("journal.jsonl");
        let text = fs::read_to_string(&path).unwrap();
        let entry = |line| serde_json::from_str::<Value>(line).unwrap()["entry"].take();
        let mut entries = text.lines().map(entry).collect();
        change(&mut entries);
        let line = |entry| format!("{}\n", json!({"at": "2026-01-01T00:00:00Z", "entry": entry}));
        fs::write(path, entries.into_iter().map(line).collect::<String>()).unwrap();
    }
}

fn age(world: &World) {
    rewrite(world, |entries| {
        entries[0]["started"].as_object_mut().unwrap().remove("version");
        let pauses: Vec<_> = entries.iter().map(|it| it["stopped"]["pause"].clone()).collect();
        for entry in entries {
            if let Some(settings) = entry.get_mut("opened") {
                settings["config"]["budget"]["dropped_since"] = json!(1);
            }
            let Some(step) = entry.get_mut("finished") else { continue };
            let is_work = step["events"][0]["called"].is_object();
            if !is_work && !pauses.contains(&step["step"]) {
                step["value"] = json!({"of": "another shape"});
            } else if is_work {
                step["step"] = json!("a name of old");
            }
        }
    });
}

/// As if the run had been killed before the last entry that holds `words`.
fn cut_before(world: &World, words: &str) {
    rewrite(world, |entries| {
        entries.truncate(entries.iter().rposition(|it| it.to_string().contains(words)).unwrap());
    });
}

/// Kills the command once its first run's journal has a finished step with `words`.
fn kill_after(new_world: impl Fn() -> World, args: &[&str], words: &str) -> World {
    let trial = new_world();
    trial.play(args);
    let journal = trial.sh("cat .git/provegreen/runs/0001-*/journal.jsonl");
    let line = journal.lines().position(|it| it.contains("\"finished\"") && it.contains(words));
    let world = new_world();
    let ran = killed_at(&world, &[args, &["--agent", &world.agent()]].concat(), line.unwrap() + 1);
    assert_eq!(ran.code, None, "{}", ran.text);
    world
}

fn count(ran: &Ran, list: &str) -> usize {
    ran.json[list].as_array().unwrap().len()
}

fn amend(world: &World, ran: &Ran, path: &str, text: &str) {
    world.sh(&ran.way_on("git switch"));
    world.write(&files([(path, text)]));
}

#[test]
fn recorded_work_is_judged_again_and_counted_once_despite_kills() {
    let world = node::project().world();
    world.script("test-writer", [writes(&node::project().red).and("test/data.bin", "\0\u{1}")]);
    world.play(REVIEWED).ends(WAITING);
    world.run(&["resume", "--answer", "MORE"]).ends(WAITING);
    age(&world);
    assert_eq!(count(&world.run(&["report"]).ends(DONE), "attempts"), 2);
    for line in [1, 2, 2, 5, 9] {
        assert_eq!(killed_at(&world, &["resume"], line).code, None);
    }
    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!(world.roles_called(), ["test-writer", "test-writer", "implementer", "refactorer"]);
    assert!(world.calls()[2].prompt.contains("MORE"));
    assert_eq!((count(&ran, "attempts"), count(&ran, "calls")), (4, 4));
    assert!(!ran.codes("notes").contains(&"set-aside"), "{}", ran.text);
    assert!(!world.printed(&["report"]).contains("handed in"));
    world.assert_tidy();
}

#[test]
fn work_that_is_refused_today_gets_a_new_call_and_what_stood_on_it_is_kept() {
    let project = node::project();
    let world = project.world();
    world.script("implementer", [writes(&project.wrong).and("src/old-try.js", "// OLD-TRY\n")]);
    world.play(&[TDD, &["--attempts", "1"]].concat()).ends(REFUSED);
    age(&world);
    // Today's gates refuse a report that the earlier ones let through.
    rewrite(&world, |entries| {
        let call = entries.iter_mut().find(|it| it["finished"]["value"]["faults"].is_array());
        call.unwrap()["finished"]["value"]["faults"] =
            json!([{"code": "bad-report", "message": "STRICTER", "hint": ""}]);
    });
    let more = project.red[TESTS].clone() + ONE_MORE;
    world.script("test-writer", [idle().and(TESTS, &more)]);
    world.script("implementer", [writes(&project.green)]);
    let ran = world.run(&["resume", "--attempts", "2", "--answer", "UNHEARD"]).ends(DONE);
    assert!(world.calls_of("test-writer")[1].prompt.contains("STRICTER"));
    let ran = ran.says("your answer was not used").says("earlier-002-implementer");
    let kept =
        format!("refs/provegreen/{}/earlier-002-implementer", ran.json["run"].as_str().unwrap());
    assert!(world.git(&format!("show {kept}")).contains("OLD-TRY"));
    assert!(!world.repo.join("src/old-try.js").exists());
}

#[test]
fn an_approval_holds_only_for_the_question_that_was_seen() {
    for (seen, code) in [(None, DONE), (Some("Another question?"), WAITING)] {
        let world = node::project().world();
        let removal = format!("rm {}", node::OLD_TESTS);
        world.script("test-writer", [writes(&node::project().red).runs(&removal)]);
        world.play(TDD).ends(WAITING);
        age(&world);
        rewrite(&world, |entries| {
            let question = &mut entries.last_mut().unwrap()["stopped"]["question"];
            *question = seen.map_or(question.clone(), Value::from);
        });
        world.run(&["resume"]).ends(code);
        assert_eq!(world.calls_of("test-writer").len(), 1);
    }
}

#[test]
fn the_same_command_goes_on_and_approves_nothing() {
    let world = node::project().world();
    let removal = format!("rm {}", node::OLD_TESTS);
    world.script("test-writer", [writes(&node::project().red).runs(&removal)]);
    world.play(TDD).ends(WAITING);
    age(&world);
    world.play(TDD).ends(WAITING).says("judged again");
    assert_eq!(world.roles_called(), ["test-writer"]);
}

#[test]
fn an_amendment_survives_a_kill_during_the_upgrade() {
    let project = node::project();
    let world = project.world();
    amend(
        &world,
        &world.play(REVIEWED).ends(WAITING),
        TESTS,
        &(project.red[TESTS].clone() + ONE_MORE),
    );
    age(&world);
    assert_eq!(killed_at(&world, &["resume"], 2).code, None);
    let ran = world.run(&["resume"]).ends(DONE);
    assert!(world.read(TESTS).contains("trims"));
    assert!(!ran.codes("notes").contains(&"set-aside"), "{}", ran.text);
    assert_eq!(world.calls_of("test-writer").len(), 1);
}

#[test]
fn an_amendment_lands_though_the_work_that_it_mends_passes_today() {
    let project = node::project();
    let world = project.world();
    let stricter = world.outside.join("stricter");
    let lint = format!("! test -e {} || ! grep -q LINT {SOURCE}", stricter.display());
    world.commit(&files([("provegreen.toml", &format!("[checks]\nlint = ['{lint}']\n"))]));
    fs::write(&stricter, "").unwrap();
    world.script("implementer", [idle().and(SOURCE, &format!("// LINT\n{}", node::GREEN))]);
    world.script("refactorer", [idle()]);
    let ran = world.play(&[TDD, &["--attempts", "1"]].concat()).ends(REFUSED);
    amend(&world, &ran, SOURCE, &format!("// MINE\n{}", node::GREEN));
    age(&world);
    fs::remove_file(stricter).unwrap();
    world.run(&["resume"]).ends(DONE);
    assert!(world.read(SOURCE).contains("MINE"));
}

#[test]
fn an_answer_reaches_the_agent_though_the_limits_have_changed() {
    let project = node::project().failing();
    let world = project.world();
    world.script("implementer", [writes(&project.wrong), writes(&project.green)]);
    world.play(&["green", "--attempts", "1"]).ends(REFUSED);
    age(&world);
    world.run(&["resume", "--attempts", "5", "--answer", "DROP-COMMAS"]).ends(DONE);
    assert_eq!(world.calls().len(), 2);
    assert!(world.calls()[1].prompt.contains("DROP-COMMAS"));
}

#[test]
fn a_hosts_edits_are_judged() {
    let project = node::project();
    let world = project.world();
    world.run(&[TDD, &["--agent", "host"]].concat()).ends(WAITING);
    world.write(&project.red);
    let ran = world.run(&["resume"]).ends(WAITING);
    world.write(&project.green);
    fs::write(ran.json["next"][0]["output"].as_str().unwrap(), r#"{"notes": "HOSTS"}"#).unwrap();
    age(&world);
    assert_eq!(killed_at(&world, &["resume"], 2).code, None);
    assert_eq!(world.run(&["resume"]).ends(WAITING).json["next"][0]["role"], "refactorer");
    assert_eq!(count(&world.run(&["resume"]).ends(DONE), "calls"), 3);
    assert!(world.git("log -1 --format=%b").contains("HOSTS"));
}

#[test]
fn a_landing_that_was_not_recorded_is_not_repeated() {
    let world = kill_after(|| node::project().world(), TDD, "\"landed\"");
    cut_before(&world, "\"landed\"");
    let tip = world.git("rev-parse main");
    age(&world);
    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!((world.git("rev-parse main"), count(&ran, "commits")), (tip, 3));
    world.assert_tidy();
}

#[test]
fn a_plan_of_another_shape_is_reported_aborted_and_pruned() {
    let world = kill_after(|| node::project().world(), TDD, "\"judged\"");
    age(&world);
    rewrite(&world, |entries| entries[0]["started"]["plan"]["job"] = json!("gone"));
    world.run(&["resume"]).ends(BAD_INPUT).says("provegreen abort");
    rewrite(&world, |entries| entries[0]["started"]["version"] = json!(999));
    world.run(&["resume"]).ends(BAD_INPUT).says("a later version");
    assert!(world.printed(&["report"]).contains("red 1"));
    world.run(&["abort"]).ends(DONE);
    world.assert_untouched();
    world.run(&["prune", "--older-than", "0s", "--unlanded"]).ends(DONE);
    assert_eq!(world.sh("ls .git/provegreen/runs"), "");
}

/// As version 0.1.0 left the checkout when it was killed in a turn that had removed an ignored file.
fn hold_the_checkout(world: &World, run: &str) {
    world.git(&format!("switch -q provegreen/{run}"));
    let [tree, shown] = ["main", "HEAD"].map(|it| world.git(&format!("rev-parse {it}^{{tree}}")));
    let custody = json!({"run": run, "head": world.base, "tree": tree, "ignored": ["local/"]});
    let locked = [(world.repo.join(node::OLD_TESTS), 0o100644)];
    let turn = json!({"turn": "green/1/call", "locked": locked, "git": {"files": {}}});
    world.write(&files([
        (".git/provegreen/custody.json", &custody.to_string()),
        (".git/provegreen/turn.json", &turn.to_string()),
        (".git/provegreen/shown.json", &json!(shown).to_string()),
        (".git/provegreen/belongings/local/notes.txt", "mine\n"),
        (SOURCE, "// half\n"),
    ]));
    world.sh(&format!("chmod 444 {}", node::OLD_TESTS));
}

#[test]
fn a_checkout_that_the_first_release_was_killed_in_is_given_back() {
    for (command, commits) in [("abort", 0), ("resume", 3)] {
        let world = node::project().world();
        let ran = world.play(REVIEWED).ends(WAITING);
        age(&world);
        hold_the_checkout(&world, ran.json["run"].as_str().unwrap());
        world.play(&["refactor", "tidy"]).ends(BAD_INPUT).says("holds this checkout");

        let ran = world.run(&[command]).ends(DONE);
        assert_eq!(world.rescued(&ran, SOURCE), "// half");
        assert_eq!(world.read("local/notes.txt"), "mine\n");
        assert_eq!(world.sh("find src test -type f ! -perm -u+w"), "");
        assert_eq!(world.landed().len(), commits);
        world.assert_tidy();
    }
}

#[test]
fn build_and_cover_repeat_no_call() {
    let world = kill_after(build::world, build::BUILD, "\"reviewer\"");
    age(&world);
    assert_eq!(count(&world.run(&["resume"]).ends(DONE), "reviews"), 1);
    assert_eq!(world.roles_called(), ["analyst", "test-writer", "implementer", "reviewer"]);

    let world =
        kill_after(|| cover::world_with(&[cover::GOOD]), &["cover", cover::SOURCE], "\"reviewer\"");
    age(&world);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.roles_called(), ["analyzer", "writer", "reviewer"]);
}

#[test]
fn a_batch_goes_on_with_each_task() {
    let world = batch::world("");
    world.play(&[batch::TWO_AT_ONCE, &["--review-tests"]].concat()).ends(WAITING);
    age(&world);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.landed(), ["test", "feat", "test", "feat"]);
    assert_eq!(world.calls_of("test-writer").len(), 2);
}

#[test]
fn a_fix_that_landed_is_logged_and_does_not_land_again() {
    let two_bugs = || fix::world(&[fix::DOUBLE, fix::HALF]);
    let world = kill_after(two_bugs, &["fix"], r#""commits":[{"phase":"red""#);
    cut_before(&world, "\"landed\"");
    age(&world);
    for line in [3, 25, 25] {
        assert_eq!(killed_at(&world, &["resume"], line).code, None);
    }
    let ran = world.run(&["resume"]).ends(DONE);
    assert_eq!(world.roles_called(), ["triager", "reproducer", "fixer", "reproducer", "fixer"]);
    let code: Vec<_> = world.landed().into_iter().filter(|kind| kind != "docs").collect();
    assert_eq!(code, ["test", "fix", "test", "fix"]);
    assert_eq!((count(&ran, "commits"), count(&ran, "attempts")), (world.landed().len(), 4));
    assert_eq!((&ran.json["queue"], &ran.json["rounds"]), (&json!(["B-2", "B-1"]), &json!(1)));
    assert_eq!(fix::status(&world, "B-2"), "Verified (round 1)");
}

#[test]
fn a_landed_fix_that_is_refused_today_is_mended_on_top() {
    let world = kill_after(|| fix::world(&[fix::HALF]), &["fix"], r#""commits":[{"phase":"red""#);
    age(&world);
    rewrite(&world, |entries| {
        let call = entries.iter_mut().rfind(|it| it["finished"]["value"]["faults"].is_array());
        call.unwrap()["finished"]["value"]["faults"] =
            json!([{"code": "bad-report", "message": "STRICTER", "hint": ""}]);
    });
    world.script("fixer@B-2", [writes(&fix::code("half", "n * 0.5"))]);
    world.run(&["resume"]).ends(DONE);
    let code: Vec<_> = world.landed().into_iter().filter(|kind| kind != "docs").collect();
    assert_eq!(code, ["test", "fix", "fix"]);
    assert!(world.read("src/half.js").contains("0.5"));
}

#[test]
fn a_fix_that_was_offered_gets_no_second_branch() {
    let mut world = kill_after(|| fix::world(&[fix::HALF]), &["fix"], "-bug/branch");
    // The commits that are made again get other ids.
    world.variables.push(("GIT_COMMITTER_DATE".into(), "2031-01-01T00:00:00Z".into()));
    age(&world);
    world.run(&["resume"]).ends(DONE);
    assert_eq!(world.git("branch --list 'provegreen/fix/*'").trim(), "provegreen/fix/B-2");
}

#[test]
fn each_question_of_the_bug_loop_takes_its_answer() {
    let answered = |world: &World, args: &[&str], answer: &str| {
        world.play(args).ends(WAITING);
        let before = world.calls().len();
        age(world);
        world.run(&["resume", "--answer", answer]).ends(DONE);
        world.calls().split_off(before)
    };
    let roles = |calls: &[crate::script::Call]| -> Vec<_> {
        calls.iter().map(|call| (call.role.clone(), call.prompt.contains("DIVIDE"))).collect()
    };
    let both_told = [("reproducer".to_owned(), true), ("fixer".to_owned(), true)];

    let world = fix::world(&[fix::HALF]);
    let (wrong, right) = (fix::code("half", "n - 1"), fix::code("half", "n / 2"));
    world.script("fixer@B-2", [writes(&wrong), writes(&right)]);
    assert_eq!(roles(&answered(&world, &["fix", "--attempts", "1"], "DIVIDE")), both_told[1..]);

    let world = fix::world(&[fix::HALF]);
    let unsure = json!({"bugs": [{"id": "B-2", "certain": false, "options": ["a", "b"]}]});
    world.script("triager", [idle().reports(unsure)]);
    assert_eq!(roles(&answered(&world, &["fix"], "DIVIDE")), both_told);

    let world = fix::world(&[fix::HALF]);
    let gives_up = idle().reports(json!({"outcome": "cannot_reproduce"}));
    world.script("reproducer@B-2", [gives_up, writes(&fix::test("half", 8, 4))]);
    assert_eq!(roles(&answered(&world, &["fix"], "B-2: DIVIDE")), both_told);

    let world = fix::world(&[&fix::HALF.replace("P1", "P2"), fix::TYPO]);
    answered(&world, &["fix", "--p2", "ask"], "B-2");
    assert_eq!(fix::status(&world, "B-2"), "Verified (round 1)");
}
