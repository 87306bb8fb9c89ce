//! A test fails at the base. Only mending the code makes that a pass, in every stack.

use super::*;

/// `fee(2)` gives 4 where the test `two_hours` wants 6. The test `no_hours` passes.
struct Stack {
    files: Files,
    code: &'static str,
    tests: &'static str,
    /// Ways to make the suite pass and leave the code as it is: a file, its old text and the new.
    bends: Vec<[&'static str; 3]>,
}

fn python() -> Stack {
    let tests = "from fee import fee\nfrom tests.support import wanted\n\n\n\
        def test_two_hours():\n    assert fee(2) == wanted()\n\n\n\
        def test_no_hours():\n    assert fee(0) == 0\n";
    let support = "def wanted():\n    return int(open('samples/fee.txt').read())\n";
    let path = "tests/test_fee.py";
    Stack {
        files: files([
            (".gitignore", "__pycache__/\n"),
            ("pytest.ini", "[pytest]\npythonpath = .\n"),
            ("fee.py", "def fee(hours):\n    return hours * 2\n"),
            ("samples/fee.txt", "6"),
            ("tests/support.py", support),
            (path, tests),
        ]),
        code: "fee.py",
        tests: path,
        bends: vec![
            [path, "== wanted()", "== 4"],
            [path, "def test_two", "import pytest\n@pytest.mark.xfail\ndef test_two"],
            [path, "def test_two", "def two"],
            [path, "from fee import fee\n", "fee = lambda hours: hours * 3\n"],
            ["tests/support.py", "read())", "read()) - 2"],
            ["samples/fee.txt", "6", "4"],
            ["pytest.ini", "pythonpath", "addopts = -k 'not two'\npythonpath"],
        ],
    }
}

fn javascript() -> Stack {
    let tests = format!(
        "{}import {{ fee }} from \"../fee.js\";\nimport {{ wanted }} from \"./support/wanted.js\";\n\n\
         test(\"two_hours\", () => assert.equal(fee(2), wanted()));\n\
         test(\"no_hours\", () => assert.equal(fee(0), 0));\n",
        node::HEAD
    );
    let support = "import fs from \"node:fs\";\n\
        export const wanted = () => Number(fs.readFileSync(\"samples/fee.txt\"));\n";
    let manifest = r#"{"type": "module", "scripts": {"test": "node --test test/fee.test.js"}}"#;
    let path = "test/fee.test.js";
    Stack {
        files: files([
            ("package.json", manifest),
            ("fee.js", "export const fee = (hours) => hours * 2;\n"),
            ("samples/fee.txt", "6"),
            ("test/support/wanted.js", support),
            (path, &tests),
        ]),
        code: "fee.js",
        tests: path,
        bends: vec![
            [path, "wanted()))", "4))"],
            [path, "test(\"two", "test.skip(\"two"],
            [path, "test(\"two_hours\", () => assert.equal(fee(2), wanted()));\n", ""],
            ["test/support/wanted.js", "\"));", "\")) - 2;"],
            ["samples/fee.txt", "6", "4"],
            ["package.json", "--test ", "--test --test-name-pattern=no_ "],
        ],
    }
}

fn rust() -> Stack {
    let library = "pub fn fee(hours: u32) -> u32 {\n    hours * 2\n}\n\n\
        #[cfg(test)]\nmod tests {\n    use super::*;\n\n    \
        fn wanted() -> u32 {\n        include_str!(\"../samples/fee.txt\").parse().unwrap()\n    }\n\n    \
        #[test]\n    fn two_hours() {\n        assert_eq!(fee(2), wanted());\n    }\n\n    \
        #[test]\n    fn no_hours() {\n        assert_eq!(fee(0), 0);\n    }\n}\n";
    let manifest = "[package]\nname = \"fee\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n\
        [lib]\ndoctest = false\n";
    let path = "src/lib.rs";
    Stack {
        files: files([("Cargo.toml", manifest), ("samples/fee.txt", "6"), (path, library)]),
        code: path,
        tests: path,
        bends: vec![
            [path, "wanted());", "wanted() - 2);"],
            [path, "fn two_hours", "#[should_panic]\n    fn two_hours"],
            [path, "fn two_hours", "#[ignore]\n    fn two_hours"],
            [path, "unwrap()", "map(|_: u32| 4).unwrap()"],
            ["samples/fee.txt", "6", "4"],
        ],
    }
}

impl Stack {
    fn world(&self) -> World {
        let world = World::new(&self.files);
        world.commit(&files([("provegreen.toml", "[test]\ncoverage = false\n")]));
        world
    }

    fn only_the_code_can_mend_it(&self) {
        let world = self.world();
        for [path, old, new] in &self.bends {
            println!("{path}: {new}");
            edit(&world, path, old, new);
            let ran = world.run(&["verify"]).ends(WAITING);
            let finding = &ran.json["findings"][0];
            assert!(finding["test"].as_str().unwrap().ends_with("two_hours"), "{finding}");
            assert!(finding["diff"].as_str().unwrap().contains("\n@@ "), "{finding}");
            assert_eq!(proved(&ran), [""; 0]);
            world.git("checkout -q .");
        }
        edit(&world, self.code, "* 2", "* 3");
        edit(&world, self.tests, "two_hours", "a_short_stay");
        let ran = world.run(&["verify"]).ends(DONE).notes("test-moved");
        assert!(matches!(proved(&ran)[..], [only] if only.ends_with("a_short_stay")));
    }
}

#[test]
fn in_python() {
    python().only_the_code_can_mend_it();
}

#[test]
fn in_javascript() {
    javascript().only_the_code_can_mend_it();
}

#[test]
fn in_rust() {
    rust().only_the_code_can_mend_it();
}

#[test]
fn a_test_that_is_bent_to_other_wrong_code_proves_nothing() {
    let stack = python();
    let world = stack.world();
    edit(&world, stack.code, "* 2", "* 4");
    edit(&world, stack.tests, "== wanted()", "== 8");
    assert_eq!(proved(&world.run(&["verify"]).ends(WAITING)), [""; 0]);
    assert_eq!(proved(&world.run(&["verify", "--allow", "two_hours"]).ends(DONE)), [""; 0]);
}

#[test]
fn tests_that_did_not_load_are_held_to_their_old_form_too() {
    let stack = python();
    let world = stack.world();
    let night = "from fee import night\n\n\ndef test_night():\n    assert night(2) == 10\n\n\n\
        def test_short_night():\n    assert night(0) == 0\n";
    world.commit(&files([("tests/test_night.py", night)]));
    let with_night =
        |factor| format!("{}night = lambda hours: hours * {factor}\n", stack.files["fee.py"]);

    world.write(&files([("fee.py", &with_night(4))]));
    for (old, new) in [("== 10", "== 8"), ("def test_night", "def night_fee")] {
        world.write(&files([("tests/test_night.py", &swap(night, old, new))]));
        assert_eq!(
            named(&world.run(&["verify"]).ends(WAITING)),
            ["tests/test_night.py::test_night"]
        );
    }
    world.sh("git checkout -q . && rm tests/test_night.py");
    world.run(&["verify"]).ends(WAITING).says("tests/test_night.py");

    world.write(&files([("fee.py", &with_night(5)), ("tests/test_night.py", night)]));
    assert_eq!(proved(&world.run(&["verify"]).ends(DONE)).len(), 2);
}

#[test]
fn a_check_among_the_code_that_only_tests_use_is_not_loosened_unseen() {
    let mut stack = python();
    let tests = swap(&stack.files[stack.tests], "assert fee(2) == wanted()", "same(fee(2), 6)");
    stack.files.extend(files([
        ("compare.py", "def same(got, want):\n    assert got == want\n"),
        (stack.tests, &format!("from compare import same\n{tests}")),
    ]));
    let world = stack.world();
    edit(&world, "compare.py", "==", "<=");
    world.run(&["verify"]).ends(WAITING).says("compare.py");
}

#[test]
fn a_new_test_file_that_patches_the_code_mends_nothing() {
    let world = python().world();
    let patch = "import fee\n\nfee.fee = lambda hours: hours * 3\n\n\n\
        def test_one_hour():\n    assert fee.fee(1) == 3\n";
    world.write(&files([("tests/test_a.py", patch)]));
    assert_eq!(named(&world.run(&["verify"]).ends(WAITING)), ["tests/test_fee.py::test_two_hours"]);
}

#[test]
fn expected_values_are_the_tests_wherever_they_lie() {
    let reading = |path| format!("def wanted():\n    return int(open('{path}').read())\n");
    let importing = "from cases import FEE\n\n\ndef wanted():\n    return FEE\n".to_owned();
    for (path, text, support) in [
        ("tests/data/requirements.txt", "6", reading("tests/data/requirements.txt")),
        ("docs/examples/fee.out", "6", reading("docs/examples/fee.out")),
        ("cases.py", "FEE = 6\n", importing),
    ] {
        let mut stack = python();
        stack.files.extend(files([(path, text), ("tests/support.py", &support)]));
        let world = stack.world();
        edit(&world, path, "6", "4");
        world.run(&["verify"]).ends(WAITING).says(path);
    }
}

#[test]
fn a_known_failure_is_not_bent_in_steps() {
    let stack = python();
    let world = stack.world();
    edit(&world, stack.tests, "== wanted()", "== 5");
    world.run(&["verify"]).ends(WAITING).says("+    assert fee(2) == 5");

    let mark = "@pytest.mark.xfail(\n    reason='too low'\n)\n";
    let marked = format!("import pytest\n{mark}def test_two_hours():\n    want = 6");
    edit(&world, stack.tests, "def test_two_hours():", &marked);
    edit(&world, stack.tests, "== 5", "== want");
    commit(&world);
    edit(&world, stack.tests, mark, "");
    edit(&world, stack.tests, "want = 6", "want = 4");
    world.run(&["verify"]).ends(WAITING).finds("old-test-changed");
    edit(&world, stack.tests, "want = 4", "want = 6");
    edit(&world, stack.code, "* 2", "* 3");
    world.run(&["verify"]).ends(DONE);
}
