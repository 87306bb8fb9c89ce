//! `cover`, with pytest, Node's runner and cargo.

mod confinement;
mod dotnet;
mod keeping;
mod knowing;

use serde_json::{Value, json};

use crate::crash::Crashes;
use crate::projects::python;
use crate::script::{Step, files, idle, swap, writes};
use crate::world::{BAD_INPUT, DONE, REFUSED, Ran, WAITING, World};

pub const SOURCE: &str = "src/price.js";
const TESTS: &str = "test/price.test.js";
const CODE: &str = "exports.fee = function fee(weight) {\n  return weight * 3;\n};\n";
const HEAD: &str = "const test = require('node:test');\nconst assert = require('node:assert');\n\
                    const { fee } = require('../src/price.js');\n";
pub const GOOD: &str = "test('three for each', () => assert.equal(fee(2), 6));\n";
const WRONG: &str = "test('free below one', () => assert.equal(fee(0.5), 0));\n";
/// The one mutant is a wrong result.
const QUICK: &str = "[test]\ncoverage = false\n[cover]\nmutants = 1\n";

fn writes_tests(tests: &[&str]) -> Step {
    writes(&files([(TESTS, &format!("{HEAD}{}", tests.concat()))]))
}

pub fn world_with(tests: &[&str]) -> World {
    let manifest = r#"{"name": "shop", "scripts": {"test": "node --test"}}"#;
    let old = "require('node:test')('old', () => require('node:assert').equal(1 + 1, 2));\n";
    let world = World::new(&files([
        ("package.json", manifest),
        (SOURCE, CODE),
        ("test/old.test.js", old),
        ("provegreen.toml", QUICK),
    ]));
    world.script("writer", [writes_tests(tests)]);
    world
}

fn cover(world: &World) -> Ran {
    world.play(&["cover", SOURCE])
}

fn texts<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap()).collect()
}

#[test]
fn each_test_is_judged_alone_and_only_those_that_catch_something_land() {
    let (source, tests) = ("src/blog/fee.py", "tests/test_fee.py");
    let world =
        World::new(&python::project().with(source, "def fee(n):\n    return n * 3\n").start);
    let table = |rows: &str| {
        format!(
            "import pytest\n\nfrom blog.fee import fee\n\n\n@pytest.mark.parametrize('n, due', [{rows}])\n\
             def test_rate(n, due):\n    assert fee(n) == due\n"
        )
    };
    let others = format!(
        "\n\nSEEN = []\n\n\ndef test_weak():\n    SEEN.append(1)\n    assert fee(1) is not None\n\
         \n\ndef test_leans():\n    assert fee(len(SEEN)) == 3\n\
         \n\ndef test_empty():\n    fee(1)\n\
         \n\ndef test_flaky():\n    with open('{}/runs', 'a') as runs:\n        \
         runs.write('x')\n        assert fee(runs.tell() % 2) == 3\n",
        world.outside.display()
    );
    world.script(
        "writer",
        [writes(&files([(tests, &(table("(2, 6), (-1, 0), (5, 15)") + &others))]))],
    );
    world.script(
        "executor",
        [idle().reports(json!({"outcome": "suspected_bug", "notes": "no floor"}))],
    );
    let ran = world.play(&["cover", source]).ends(DONE).notes("suspected-bug");

    assert_eq!(world.read(tests), table("(2, 6), (5, 15)"));
    assert_eq!(world.roles_called(), ["analyzer", "writer", "executor", "reviewer"]);
    let bug = &ran.json["suspected_bugs"][0];
    assert_eq!((&bug["expected"], &bug["actual"]), (&json!("0"), &json!("-3")));
    let dropped =
        texts(&ran.json["dropped"], "test").into_iter().zip(texts(&ran.json["dropped"], "why"));
    let dropped: Vec<_> =
        dropped.map(|(test, why)| format!("{} {why}", &test[tests.len() + 2..])).collect();
    for words in
        ["test_empty asserts nothing", "test_leans passes only together", "test_weak catches none"]
    {
        assert!(dropped.iter().any(|it| it.starts_with(words)), "{words}: {dropped:?}");
    }
    assert!(dropped.iter().any(|it| it.starts_with("test_flaky")), "{dropped:?}");
    assert_eq!(
        (&ran.json["coverage"]["before"], &ran.json["coverage"]["after"]),
        (&json!(0.0), &json!(100.0))
    );
    assert_eq!(
        (&ran.json["mutants"]["killed"], &ran.json["mutants"]["total"]),
        (&json!(3), &json!(3))
    );
    assert_eq!(world.git("log -1 --format=%s"), "test(fee): add 2 tests for fee.py");
    assert_eq!(
        world.git("for-each-ref '*scratch*' refs/heads --format='%(refname)'"),
        "refs/heads/main"
    );
    world.assert_tidy();
}

#[test]
fn the_executor_may_neither_weaken_a_test_nor_touch_the_code_or_an_old_test() {
    let world = world_with(&[WRONG]);
    let weakened = writes_tests(&[&swap(WRONG, ", 0)", ", 1.5)")]);
    let bent = idle().and(SOURCE, &swap(CODE, "weight *", "Math.floor(weight) *"));
    world.script("executor", [weakened, bent, idle().runs("rm test/old.test.js")]);
    let ran = cover(&world).ends(REFUSED).finds("nothing-kept");
    let refusals =
        ran.json["attempts"].as_array().unwrap().iter().filter(|it| it["phase"] == "mend");
    let codes: Vec<_> = refusals.map(|attempt| &attempt["findings"][0]["code"]).collect();
    assert_eq!(codes, ["test-weakened", "code-changed", "test-changed"]);
    assert_eq!(ran.json["suspected_bugs"][0]["actual"], "1.5");
    world.assert_untouched();

    let good = swap(GOOD, "each", "each \u{fffd}");
    world.script("writer", [writes_tests(&[&good, &swap(WRONG, ", 0)", ", 1.5)")])]);
    let ran = world.run(&["resume", "--answer", "fractions are charged"]).ends(DONE);
    assert_eq!(world.read(TESTS), [HEAD, &good].concat());
    assert_eq!(texts(&ran.json["suspected_bugs"], "actual"), ["1.5"]);
    let prompt = &world.calls_of("writer")[1].prompt;
    assert!(
        prompt.contains("fractions are charged") && prompt.contains("free below one"),
        "{prompt}"
    );
    assert_eq!((world.landed(), world.calls_of("analyzer").len()), (vec!["test".to_owned()], 1));
}

#[test]
fn survivors_go_back_once_and_a_review_is_applied_only_on_request() {
    let zero = "test('nothing for nothing', () => assert.equal(fee(0), 0));\n";
    let renamed = swap(GOOD, "three for each", "charges three a kilo");
    for (flags, last) in [(&[][..], GOOD), (&["--apply-review"][..], &renamed)] {
        let world = world_with(&[]);
        world.commit(&files([("provegreen.toml", &swap(QUICK, "= 1", "= 3"))]));
        world.script("writer", [&[zero][..], &[zero, GOOD], &[zero, &renamed]].map(writes_tests));
        world.script("reviewer", [idle().reports(json!({"suggestions": ["name the unit"]}))]);
        let ran = world.play(&[&["cover", "fee"], flags].concat()).ends(DONE);
        let survivors = &world.calls_of("writer")[1].input["survivors"];
        assert_eq!(texts(survivors, "change"), ["`*` becomes `/`", "`3` becomes `4`"]);
        assert_eq!(world.read(TESTS), [HEAD, zero, last].concat());
        assert_eq!(ran.codes("notes").contains(&"suggestion"), flags.is_empty());
    }
}

#[test]
fn a_second_version_that_catches_less_is_not_taken() {
    let world = world_with(&[]);
    world.commit(&files([("provegreen.toml", &swap(QUICK, "= 1", "= 2"))]));
    let zero = "test('nothing for nothing', () => assert.equal(fee(0), 0));\n";
    let weak = "test('a number', () => assert.equal(typeof fee(1), 'number'));\n";
    world.script("writer", [writes_tests(&[zero]), writes_tests(&[weak])]);
    let ran = cover(&world).ends(DONE).says("caught fewer mutants");
    assert_eq!(
        (world.read(TESTS), &ran.json["mutants"]["killed"]),
        ([HEAD, zero].concat(), &json!(1))
    );
}

fn large_analysis() -> Step {
    let method = |name, scenarios| json!({"name": name, "scenarios": vec!["a case"; scenarios]});
    idle().reports(json!({"methods": [method("fee", 11), method("other", 10)]}))
}

#[test]
fn a_host_gets_both_writers_at_once_and_no_hand_off_is_left() {
    let world = world_with(&[]);
    let ran = world.run(&["cover", "src", "--agent", "host"]).ends(WAITING);
    let analysis = json!({"methods": [{"name": "fee", "scenarios": vec!["a"; 20]}, {"name": "x", "scenarios": ["b"]}]});
    std::fs::write(ran.json["next"][0]["output"].as_str().unwrap(), analysis.to_string()).unwrap();
    let ran = world.run(&["resume"]).ends(WAITING);
    let inputs =
        texts(&ran.json["next"], "input").into_iter().map(|path| std::fs::read(path).unwrap());
    let inputs: Vec<Value> = inputs.map(|bytes| serde_json::from_slice(&bytes).unwrap()).collect();
    let (one, other) = ("test/price-fee.test.js", "test/price-x.test.js");
    assert_eq!([&inputs[0]["test_file"], &inputs[1]["test_file"]], [one, other]);
    assert_eq!(inputs[0]["style"], inputs[1]["style"]);
    let drifting = [HEAD, &swap(GOOD, "three for each", "three_each")].concat();
    world.write(&files([(one, &[HEAD, GOOD].concat()), (other, &drifting)]));
    assert_eq!(world.run(&["resume"]).ends(WAITING).json["next"][0]["role"], "reviewer");
    let ran = world.run(&["resume"]).ends(DONE).notes("style-drift");
    assert_eq!(world.sh("ls ../tmp | grep -c turn || true"), "0");

    let (recording, landed) = (
        format!("replay:{}", ran.json["run"].as_str().unwrap()),
        world.git("rev-parse main^{tree}"),
    );
    world.git(&format!("reset -q --hard {}", world.base));
    world.run(&["cover", "src", "--agent", &recording]).ends(DONE);
    assert_eq!(world.git("rev-parse main^{tree}"), landed);
}

#[test]
fn two_writers_work_at_the_same_time_unless_told_not_to() {
    let meet = "touch ../here-$$; for _ in $(seq 600); do [ $(ls ../here-* | wc -l) = 2 ] && break; sleep 0.1; done; \
                [ $(ls ../here-* | wc -l) = 2 ] || exit 1";
    let world = world_with(&[]);
    world
        .script("analyzer", [large_analysis()])
        .script("writer", [writes_tests(&[GOOD]).runs(meet)]);
    cover(&world).ends(DONE);

    let world = world_with(&[GOOD]);
    world.script("analyzer", [large_analysis()]);
    world.play(&["cover", SOURCE, "--no-split"]).ends(DONE);
    assert_eq!(world.calls_of("writer").len(), 1);
}

#[test]
fn a_private_rust_module_gets_inline_tests_and_one_that_does_not_build_goes_alone() {
    let (source, code) = ("src/fee.rs", "pub fn fee(n: u32) -> u32 {\n    n * 3\n}\n");
    let world = World::new(&files([
        (
            "Cargo.toml",
            "[package]
name = 'shop'
version = '1.0.0'
edition = '2024'
",
        ),
        (
            ".gitignore",
            "target
Cargo.lock
",
        ),
        (
            "provegreen.toml",
            "[test]
coverage = false
",
        ),
        (
            "src/lib.rs",
            "mod fee;
pub use fee::fee;
",
        ),
        (source, code),
    ]));
    let module = |more: &str| {
        format!(
            "{code}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n    #[test]\n    fn rate() {{\n        \
             assert_eq!(fee(2), 6);\n    }}\n{more}}}\n"
        )
    };
    let broken = "\n    #[test]\n    fn text() {\n        assert_eq!(fee(\"2\"), 6);\n    }\n";
    world.script("writer", [idle().and(source, &module(broken))]);
    let ran = world.play(&["cover", source, "--attempts", "1"]).ends(DONE);
    assert_eq!(world.calls_of("writer")[0].input["test_file"], source);
    assert_eq!(world.read(source), module(""));
    assert_eq!(ran.json["mutants"]["killed"], 3);
}

#[test]
fn a_new_complaint_of_the_linter_goes_to_the_executor() {
    let world = world_with(&[GOOD, "// TODO\n"]);
    world.commit(&files([(
        "provegreen.toml",
        &format!("{QUICK}[checks]\nlint = ['! grep -r TODO test']"),
    )]));
    let manifest = swap(
        &world.read("package.json"),
        "\"scripts\"",
        r#""devDependencies": {"sinon": "1"}, "scripts""#,
    );
    let smuggled = writes_tests(&[GOOD, "test('nothing', () => {});\n"]);
    world.script("executor", [smuggled, writes_tests(&[GOOD]).and("package.json", &manifest)]);
    assert_eq!(cover(&world).ends(DONE).json["packages"], json!(["sinon"]));
    assert_eq!(world.read(TESTS), [HEAD, GOOD].concat());
}

#[test]
fn an_idle_subtest_stays_with_one_that_catches_and_each_copy_is_set_up_once() {
    let nested = "test('fee', async (t) => {\n  await t.test('exact', () => assert.equal(fee(2), 6));\n  \
                  await t.test('type', () => assert.equal(typeof fee, 'function'));\n});\n";
    let world = world_with(&[nested]);
    let setup = format!("[worktree]\nsetup = 'echo once >> {}/setups'", world.outside.display());
    world.commit(&files([("provegreen.toml", &format!("{QUICK}{setup}"))]));
    assert_eq!(cover(&world).ends(DONE).json["mutants"]["killed"], 1);
    assert_eq!(world.read(TESTS), [HEAD, nested].concat());
    assert_eq!(world.read("../setups"), "once\nonce\n", "for the run, and for its mutants");
}

#[test]
fn a_projects_own_profile_brings_its_checks_know_how_and_skills() {
    let world = world_with(&[GOOD]);
    let profile = "[[detect]]\ntarget = 'src/*.js'\n[[checks]]\nneeds = 'a scale'\ncommand = 'test -e $OUTSIDE/scale'\n\
                   remedy = 'get one'\n[roles.writer]\nprompt = 'Weigh first.'\nskills = ['skills/weigh']";
    world.commit(&files([
        (".provegreen/profiles/shop.toml", profile),
        ("skills/weigh/SKILL.md", ""),
    ]));
    cover(&world).ends(BAD_INPUT).says("this needs a scale").says("get one");
    for (args, words) in [
        (&["cover", "src/prise.js"][..], "did you mean src/price.js?"),
        (&["cover", "test/old.test.js"], "not the project's code"),
        (&["cover", "src/price.js::Fee"], "does not define `Fee`"),
        (&["cover", SOURCE, "--profile", "shob"], "did you mean `--profile shop`?"),
    ] {
        world.play(args).ends(BAD_INPUT).says(words);
    }
    world.write(&files([("src/new.js", CODE)]));
    world.play(&["cover", "src/new.js", "--worktree"]).ends(BAD_INPUT).says("is not committed");
    assert!(world.calls().is_empty());
    world.sh("rm src/new.js && touch ../scale");
    assert_eq!(cover(&world).ends(DONE).json["profiles"], json!(["shop"]));
    let prompt = &world.calls_of("writer")[0].prompt;
    assert!(
        prompt.contains("Weigh first.") && prompt.contains("skills/weigh/SKILL.md"),
        "{prompt}"
    );
}

#[test]
fn a_kill_during_a_mutant_leaves_none_in_the_checkout() {
    let world = world_with(&[]);
    let pid = world.outside.join("pid");
    let killer = format!(
        "test('rate', () => {{\n  if (fee(2) !== 6) process.kill(Number(require('fs').readFileSync('{}')), 9);\n  \
         assert.equal(fee(2), 6);\n}});\n",
        pid.display()
    );
    world.script("writer", [writes_tests(&[&killer])]);
    let mut child = world.provegreen(&["cover", SOURCE, "--agent", &world.agent()]);
    let mut child = child.stderr(std::process::Stdio::null()).spawn().unwrap();
    std::fs::write(&pid, child.id().to_string()).unwrap();
    assert_eq!(child.wait().unwrap().code(), None);
    assert_eq!(world.read(SOURCE), CODE);
    world.run(&["abort"]).ends(DONE);
    world.assert_untouched();
    assert_eq!(world.git("branch --format='%(refname:short)'"), "main");
}

#[test]
fn cover_survives_a_kill_before_and_after_every_step() {
    let new_world = || {
        let world = world_with(&[GOOD, WRONG]);
        world.write(&files([("provegreen.toml", "[cover]\nmutants = 1\n[budget]\nattempts = 1")]));
        world
    };
    Crashes::of(&new_world, &["cover", SOURCE], DONE).survive_in_a_row();
}
