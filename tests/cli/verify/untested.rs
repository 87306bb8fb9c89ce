//! Tests that do not run clear nothing.

use super::*;

const TOTAL: &str = "def total(prices):\n    return sum(prices)\n";
const TEST: &str = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
const OTHER: &str = "import math\n\n\ndef test_other():\n    assert math.floor(1.5) == 1\n";

fn shop(more: &Files) -> World {
    let settings = "[pytest]\npythonpath = .\nmarkers = slow\n";
    let start =
        files([(".gitignore", "__pycache__/\n"), ("pytest.ini", settings), ("shop.py", TOTAL)]);
    World::new(&all(&[&start, more]))
}

fn break_the_total(world: &World) {
    edit(world, "shop.py", "sum(prices)", "0");
}

#[test]
fn no_passing_test_is_no_pass() {
    let failing = swap(TEST, "    assert", "    open('settings')\n    assert");
    for tests in [files([("tests/test_shop.py", &failing)]), Files::new()] {
        let world = shop(&tests);
        break_the_total(&world);
        let ran = world.run(&["verify"]).ends(REFUSED).finds("nothing-tested").says("[test]");
        assert!(!ran.json["attempts"][0]["passed"].to_string().contains("whole suite"));
    }
}

#[test]
fn tests_of_the_changed_code_that_never_load_are_a_question_and_others_are_not() {
    let unloaded = format!("import a_database_driver\n{}", swap(TEST, "from shop", "from api"));
    let world = shop(&files([
        ("api.py", "from shop import total\n"),
        ("mail.py", "SENDER = 'shop'\n"),
        ("tests/test_api.py", &unloaded),
        ("tests/test_other.py", OTHER),
    ]));
    edit(&world, "mail.py", "shop", "sales");
    world.run(&["verify"]).ends(DONE).notes("old-failure");
    break_the_total(&world);
    world.run(&["verify"]).ends(WAITING).finds("tests-cannot-run").says("a_database_driver");
    world.run(&["verify", "--allow", "tests/test_api.py"]).ends(DONE);
}

#[test]
fn a_failure_that_only_provegreen_sees_excuses_nothing() {
    let plugins = "(pytestconfig):\n    \
        assert 'provegreen' not in str([name for name, _ in pytestconfig.pluginmanager.list_name_plugin()])";
    let test = swap(TEST, "():", plugins);
    let world = shop(&files([("tests/test_shop.py", &test), ("tests/test_other.py", OTHER)]));
    edit(&world, "shop.py", "sum(prices)", "sum(prices, 0)");
    world.run(&["verify"]).ends(DONE).says("passes before and after");
    edit(&world, "shop.py", ", 0", ", 1");
    world.run(&["verify"]).ends(REFUSED).finds("regression").says("test_total");
}

#[test]
fn tests_that_the_command_leaves_out_are_named_and_an_edit_to_one_waits() {
    let slow = format!(
        "import pytest\n{}",
        swap(TEST, "def test_total", "@pytest.mark.slow\ndef test_slowly")
    );
    let world = shop(&files([
        ("provegreen.toml", "[test]\ncommand = \"pytest tests/unit -m 'not slow'\"\n"),
        ("tests/unit/test_other.py", &format!("{slow}\n\n{OTHER}")),
        ("tests/live/test_shop.py", TEST),
        ("tests/live/prices.txt", "3"),
    ]));
    break_the_total(&world);
    world.run(&["verify"]).ends(DONE).notes("tests-left-out").says("leaves out 2 tests");
    for path in ["tests/unit/test_other.py", "tests/live/test_shop.py", "tests/live/prices.txt"] {
        edit(&world, path, "3", "0");
        world.run(&["verify"]).ends(WAITING).finds("old-test-changed").says(path);
        world.git(&format!("checkout -q {path}"));
    }
}

#[test]
fn a_test_that_needs_its_neighbour_is_not_flaky() {
    let tests = "import shop\n\n\ndef test_first():\n    assert shop.next_id() > 0\n\n\n\
        def test_second():\n    assert shop.next_id() == 2\n";
    let code = "import itertools\n\nnext_id = itertools.count(1).__next__\n";
    let world = shop(&files([("shop.py", code), ("tests/test_ids.py", tests)]));
    edit(&world, "shop.py", "(1)", "(2)");
    world.run(&["verify"]).ends(REFUSED).finds("regression").says("test_second");
}

#[test]
fn a_later_step_of_the_test_script_is_run_as_a_whole() {
    let unit = "import test from 'node:test';\n\ntest('starts', () => {});\n";
    let smoke = "import { port } from '../port.js';\n\nprocess.exit(port === 80 ? 0 : 1);\n";
    let script = "node --test unit/ && node e2e/smoke.js && node upload.js";
    let world = World::new(&files([
        ("package.json", &format!(r#"{{"type": "module", "scripts": {{"test": "{script}"}}}}"#)),
        ("port.js", "export const port = 80;\n"),
        ("upload.js", "process.exit(1);\n"),
        ("unit/start.test.js", unit),
        ("e2e/smoke.js", smoke),
    ]));
    edit(&world, "port.js", "80", "40 * 2");
    let ran = world.run(&["verify"]).ends(DONE);
    assert!(!ran.text.contains("upload.js"), "{}", ran.text);
    edit(&world, "port.js", "40", "41");
    world.run(&["verify"]).ends(REFUSED).finds("regression").says("e2e/smoke.js");
    edit(&world, "e2e/smoke.js", "80", "82");
    world.run(&["verify"]).ends(WAITING).says("in their old form");
    world.run(&["verify", "--allow", "e2e/smoke.js"]).ends(DONE);

    world.git("checkout -q .");
    world.write(&files([("e2e/new.js", "process.exit(1);\n")]));
    edit(&world, "package.json", "node upload.js", "node e2e/new.js");
    world.run(&["verify"]).ends(REFUSED).finds("test-fails").says("e2e/new.js");
}

#[test]
fn a_conftest_or_a_skip_does_not_hide_that_the_changed_code_is_untested() {
    let driver = "import a_database_driver\n";
    let fixture = "import pytest\nimport shop\n\n\n@pytest.fixture\ndef till():\n    return shop\n";
    let indirect = format!("{driver}\n\ndef test_total(till):\n    assert till.total([1]) == 1\n");
    let skipped = format!("import pytest\n\npytest.importorskip('a_database_driver')\n{TEST}");
    for tests in [
        files([("tests/api/conftest.py", driver), ("tests/api/test_shop.py", TEST)]),
        files([("tests/api/conftest.py", fixture), ("tests/api/test_shop.py", &indirect)]),
        files([("tests/test_shop.py", &skipped)]),
    ] {
        let world = shop(&all(&[&tests, &files([("tests/test_other.py", OTHER)])]));
        break_the_total(&world);
        world.run(&["verify"]).ends(WAITING).finds("tests-cannot-run");
    }
}

#[test]
fn only_a_class_that_inherits_a_test_stands_for_it() {
    let class = |name| {
        format!(
            "from shop import total\n\n\nclass {name}:\n    def test_basic(self):\n        assert total([]) == 0\n"
        )
    };
    let heir = format!("{}\n\nclass TestCart(Shared):\n    pass\n", class("Shared"));
    let world = shop(&files([
        ("provegreen.toml", "[test]\ncommand = 'pytest tests/unit'\n"),
        ("tests/unit/test_shop.py", &class("TestShop")),
        ("tests/unit/test_cart.py", &heir.replace("basic", "empty")),
        ("tests/live/test_bills.py", &class("TestBills")),
    ]));
    edit(&world, "tests/unit/test_cart.py", "TestCart", "TestBasket");
    world.run(&["verify", "--mutants", "60"]).ends(DONE).notes("test-moved");
    edit(&world, "tests/live/test_bills.py", "== 0", "== 1");
    world.run(&["verify"]).ends(WAITING).says("test_bills.py");
}
