//! Good tests that are easy to lose.

use super::*;

const FEE: &str = "src/blog/fee.py";
const FEE_TESTS: &str = "tests/test_fee.py";

fn python_world(code: &str, tests: &str) -> World {
    let project =
        python::project().with(FEE, code).with("provegreen.toml", "[test]\ncoverage = false");
    let world = World::new(&project.start);
    world.script("writer", [writes(&files([(FEE_TESTS, tests)]))]);
    world.script("executor", [idle().reports(json!({"outcome": "suspected_bug"}))]);
    world
}

#[test]
fn a_test_stays_if_no_mutant_was_made_of_what_it_checks() {
    let code = "class Parcel:\n    __slots__ = ()\n\n\ndef fee(text):\n    return int(text)\n";
    let kept = "import pytest\n\nfrom blog.fee import Parcel, fee\n\n\n\
                def test_reads():\n    assert fee('2') == 2\n\n\n\
                def test_refuses():\n    with pytest.raises(ValueError):\n        fee('two')\n\n\n\
                def test_is_small():\n    assert not hasattr(Parcel(), '__dict__')\n";
    let weak = "\n\ndef test_weak():\n    assert all(map(fee, ['2']))\n";
    let world = python_world(code, &[kept, weak].concat());
    let ran = world.play(&["cover", FEE]).ends(DONE);
    assert_eq!(world.read(FEE_TESTS), kept);
    let excuses = [
        "is about an error of which no mutant could be made",
        "runs no code of which a mutant could be made",
    ];
    assert_eq!(texts(&ran.json["unproven"], "why"), excuses);
    assert_eq!(texts(&ran.json["dropped"], "why"), ["catches none of the mutants"]);
}

#[test]
fn random_rows_stay_a_failing_row_goes_alone_and_what_cannot_is_listed() {
    let tests = |rows: &str, more: &str| {
        format!(
            "import random\n\nimport pytest\n\nfrom blog.fee import fee\n\nROWS = [{rows}]\n\n\n\
             @pytest.mark.parametrize('row', ROWS)\ndef test_table(row):\n    assert fee(row[0]) == row[1]\n\n\n\
             @pytest.mark.parametrize('n', [random.randrange(1, 10**9)])\n\
             def test_any(n):\n    assert fee(n) == n\n{more}"
        )
    };
    let computed =
        "\n\n@pytest.mark.parametrize('n', range(2))\ndef test_range(n):\n    assert fee(n) == 1\n";
    let world =
        python_world("def fee(n):\n    return n\n", &tests("(1, 1), (2, 5), (3, 3)", computed));
    let ran = world.play(&["cover", FEE]).ends(DONE);
    assert_eq!(world.read(FEE_TESTS), tests("(1, 1), (3, 3)", ""));
    assert_eq!(texts(&ran.json["dropped"], "test"), ["tests/test_fee.py::test_range"]);
    let message = world.git("log -1 --format=%b");
    assert!(message.contains("test_table[row1]") && message.contains("Tests dropped"), "{message}");
}

#[test]
fn a_failing_row_goes_alone_though_it_gives_several_results() {
    let tests = |rows: &str| {
        format!(
            "import pytest\n\nfrom blog.fee import fee\n\n\n@pytest.fixture(params='ab')\n\
             def twice():\n    pass\n\n\n@pytest.mark.parametrize('row', [{rows}])\n\
             def test_table(twice, row):\n    assert fee(row[0]) == row[1]\n"
        )
    };
    let world = python_world("def fee(n):\n    return n\n", &tests("(4, 4), (6, 5), (3, 3)"));
    world.play(&["cover", FEE]).ends(DONE);
    assert_eq!(world.read(FEE_TESTS), tests("(4, 4), (3, 3)"));
}

#[test]
fn a_slip_goes_to_the_executor_whose_repair_outlives_a_refused_change_to_the_code() {
    let test = |ending: &str| {
        format!(
            "const {{ expect }} = require('../expect.js');\n\
             test('rate', () => {{ expect(fee(2)){ending}; }});\n"
        )
    };
    let world = world_with(&[&test("")]);
    let library = "exports.expect = (it) => ({ toBe: (due) => require('assert').equal(it, due) });";
    world.commit(&files([("expect.js", library)]));
    let bent = swap(CODE, "weight * 3", "3 * weight");
    world.script("executor", [writes_tests(&[&test(".toBe(6)")]).and(SOURCE, &bent)]);
    cover(&world).ends(DONE);
    assert_eq!(world.calls_of("executor").len(), 1);
    assert_eq!(
        (world.read(SOURCE).as_str(), world.read(TESTS)),
        (CODE, [HEAD, &test(".toBe(6)")].concat())
    );
    assert!(world.git("log -1 --format=%b").contains("1 of 1 killed; 2 not tried"));
}

#[test]
fn a_test_of_what_no_mutant_changes_stays_and_so_does_one_with_a_slip_that_nobody_mends() {
    let code = "def fee(store, key):\n    return store.get(key)\n";
    let tests = "from unittest.mock import Mock\n\nfrom blog.fee import fee\n\n\n\
                 def test_gives():\n    assert fee({1: 2}, 1) == 2\n    Mock().assert_called\n\n\n\
                 def test_asks():\n    store = Mock()\n    fee(store, 1)\n    \
                 store.get.assert_called_once_with(1)\n\n\n\
                 def test_leaves():\n    store = {1: 2}\n    fee(store, 1)\n    assert store == {1: 2}\n";
    let world = python_world(code, tests);
    let ran = world.play(&["cover", FEE]).ends(DONE);
    assert_eq!(
        (world.read(FEE_TESTS).as_str(), texts(&ran.json["unproven"], "why").len()),
        (tests, 2)
    );
    assert!(world.calls_of("executor")[0].prompt.contains("test_gives has an assertion that"));
    assert_eq!(ran.json["empty_assertions"], json!(["tests/test_fee.py::test_gives"]));
    let message = world.git("log -1 --format=%b");
    assert!(message.contains("checks nothing:\n- tests/test_fee.py::test_gives"), "{message}");
}

#[test]
fn a_test_meets_the_mutants_of_a_helper_that_the_sample_left_out() {
    let code = "def fee(n, seen):\n    _note(seen)\n    return n\n\n\n\
                def _note(seen):\n    seen.append(1)\n    seen.append(2)\n";
    let tests = "from blog.fee import fee\n\n\ndef test_gives():\n    assert fee(2, []) == 2\n\n\n\
                 def test_notes():\n    seen = [0]\n    fee(2, seen)\n    assert 3 not in seen\n";
    let world = python_world(code, tests);
    world.play(&["cover", FEE, "--mutants", "3"]).ends(DONE);
    assert_eq!(world.read(FEE_TESTS), tests);
}

#[test]
fn a_row_goes_alone_from_another_file_and_computed_rows_are_written_again() {
    let test = |name: &str, rows: &str| {
        format!(
            "\n\n@pytest.mark.parametrize('n', {rows})\ndef test_{name}(n):\n    assert fee(n) == 1\n"
        )
    };
    let head = "import pytest\nfrom conftest import ROWS\n\nfrom blog.fee import fee\n";
    let tests = |computed: &str| [head, &test("shared", "ROWS"), &test("range", computed)].concat();
    let (rows, world) = ("tests/conftest.py", python_world("def fee(n):\n    return n\n", ""));
    let first = idle().and(FEE_TESTS, &tests("range(2)")).and(rows, "ROWS = [7, 1]\n");
    world.script("writer", [first, idle().and(FEE_TESTS, &tests("[1]"))]);
    let ran = world.play(&["cover", FEE]).ends(DONE);
    assert_eq!((world.read(FEE_TESTS), world.read(rows)), (tests("[1]"), "ROWS = [1]\n".into()));
    assert!(world.calls_of("writer")[1].prompt.contains("range(2)"));
    assert_eq!(
        (&ran.json["dropped"], texts(&ran.json["suspected_bugs"], "test").len()),
        (&json!([]), 2)
    );
}

#[test]
fn a_row_is_not_cut_out_if_that_makes_others_fail() {
    let tests = "import pytest\n\nfrom blog.fee import fee\n\nGIVEN = [10, 20, 30]\nDUE = [10, 99, 30]\n\n\n\
                 def test_one():\n    assert fee(1) == 1\n\n\n\
                 @pytest.mark.parametrize('n', GIVEN)\n\
                 def test_table(n):\n    assert fee(n) == DUE[GIVEN.index(n)]\n";
    let ran = python_world("def fee(n):\n    return n\n", tests).play(&["cover", FEE]).ends(DONE);
    assert_eq!(texts(&ran.json["suspected_bugs"], "test"), ["tests/test_fee.py::test_table[20]"]);
}

#[test]
fn what_a_writer_removes_is_listed_and_a_target_without_tests_counts_in_the_score() {
    let zero = "test('nothing for nothing', () => assert.equal(fee(0), 0));\n";
    let world = world_with(&[]);
    world.commit(&files([("provegreen.toml", &swap(QUICK, "= 1", "= 3")), ("src/tax.js", CODE)]));
    world.script("writer", [writes_tests(&[zero]), writes_tests(&[GOOD])]);
    let ran = world.play(&["cover", SOURCE, "src/tax.js", "--attempts", "1"]).ends(DONE);
    assert_eq!(texts(&ran.json["dropped"], "why"), ["is gone from the writer's next version"]);
    assert!(world.git("log -1 --format=%b").contains("3 of 3 killed; 3 not tried"));
}
