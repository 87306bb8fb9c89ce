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
        "expects an error of which no mutant could be made",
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
