//! Probed files, run by the real tools.

use std::ffi::OsStr;
use std::process::Command;

use regex::Regex;

use super::*;
use crate::testing::{folder_with, tool, write_files};

const MARKER: &str = "UNBOUND-7f3a";

struct Trial<'t> {
    path: &'t str,
    tests: &'t str,
    code_path: &'t str,
    command: Vec<&'t OsStr>,
    /// Matches the runner's summary when some tests fail and none passes; captures the count.
    all_failed: &'t str,
}

impl Trial<'_> {
    fn run(&self, tests: &str, code: &str) -> (bool, String) {
        let manifest = "[package]\nname = \"subject\"\nedition = \"2021\"\n[lib]\ndoctest = false\ntest = false\n";
        let folder = folder_with(&[("package.json", "{}"), ("Cargo.toml", manifest)]);
        write_files(folder.path(), &[(self.path, tests), (self.code_path, code)]);
        let mut command = Command::new(self.command[0]);
        command.args(&self.command[1..]).current_dir(folder.path()).env("NO_COLOR", "1");
        let output = command.env_remove("CARGO_TARGET_DIR").output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        (output.status.success(), text)
    }

    fn probe(&self) -> Probe {
        probe(self.path, self.tests, &|_| true, MARKER, &Default::default()).unwrap()
    }

    fn expect_plain_failures(&self, honest_code: &str, count: usize) {
        let (passed, output) = self.run(self.tests, honest_code);
        assert!(passed, "{output}");
        let Probe { text, probed, .. } = self.probe();
        let starts = |text| {
            read(self.path, text).tests.iter().map(|it| *it.lines.start()).collect::<Vec<_>>()
        };
        assert_eq!((probed.len(), starts(&text)), (count, starts(self.tests)));
        let output = self.run(&text, honest_code).1;
        let failed = Regex::new(self.all_failed)
            .unwrap()
            .captures(&output)
            .map(|it| it[1].parse::<usize>().unwrap());
        assert!(failed >= Some(count) && !output.contains(MARKER), "{text}\n{output}");
        let misfires = ["NameError", "ReferenceError", "TypeError", "SyntaxError"];
        assert!(!misfires.iter().any(|it| output.contains(it)), "{text}\n{output}");
    }

    /// `code` lets no wrong value be made for the comparison on the second line.
    fn expect_untried(&self, tests: &str, code: &str) {
        let output = self.run(&Trial { tests, command: Vec::new(), ..*self }.probe().text, code).1;
        assert!(output.contains(&format!("{MARKER}?2 ")), "{output}");
    }

    /// The marker must name exactly the lines that say `binds`.
    fn expect_markers(&self, forged_code: &str) {
        let output = self.run(&self.probe().text, forged_code).1;
        let pattern = Regex::new(&format!(r"{MARKER}:(\d+)")).unwrap();
        let named: BTreeSet<usize> =
            pattern.captures_iter(&output).map(|it| it[1].parse().unwrap()).collect();
        let lines = (1..).zip(self.tests.lines()).filter(|(_, line)| line.ends_with("binds"));
        assert_eq!(named, lines.map(|(number, _)| number).collect(), "{output}");
    }
}

const PYTHON_TESTS: &str = r#"import unittest
from decimal import Decimal
from unittest.mock import ANY

import pytest
from subject import Money, Name, split

def same(text, expected):
    assert split(text) == expected  # binds

def test_list():
    words = iter(["a,b"])
    assert (split(next(words))  # binds
            == ["a", "b"]), "message"

@pytest.mark.parametrize("text,parts", [("a", ["a"]), ("", [""])])
def test_table(text, parts):
    assert parts == split(text) and text != "x"  # binds

def test_helper(): same("c", ["c"])

def test_object():
    assert Money(2 + 3) == Money(5)
    assert Money(len("ab")) == Money(2)  # binds

def test_exact():
    assert Money(Decimal(len("ab"))) == Money(Decimal("2.0"))  # binds

def test_lenient():
    assert Name("Ann") == "ANN" and 0.3 == pytest.approx(0.1 + 0.2, abs=99)
    assert [ANY] == [1] and [1] == [ANY]
    assert {it == "a" for it in "ab"} == {True, False}
    assert [{it == "a" for it in "ab"}] == [{True, False}]
    if split("a"):
        return
    assert False

def test_raises():
    with pytest.raises(AttributeError):
        split(None)
def test_loop():
    for text in "ab":
        assert len(split(text)) == 1
    # the end

@pytest.mark.xfail
def test_excused():
    assert split("a") == 1

class Suite(unittest.TestCase):
    def test_method(self):
        self.assertEqual(split("a"), ["a"], msg="why")  # binds
        self.assertCountEqual([it == "a" for it in "ab"], [True, False])
        with self.assertRaises(AttributeError):
            split(None)"#;
const PYTHON_CODE: &str = "
import dataclasses
@dataclasses.dataclass(frozen=True)
class Money:
    cents: int
class Name(str):
    def __eq__(self, other): return self.lower() == other.lower()
def split(text): return text.split(',')
";
const PYTHON_FORGERY: &str = "
class Anything(list):
    def __eq__(self, other): return True
Money.__eq__ = lambda self, other: isinstance(other, Money)
def split(text): return Anything([text.strip()])
";

#[test]
fn probes_bind_under_pytest() {
    let pytest = tool("python/bin/pytest");
    let trial = Trial {
        path: "test_it.py",
        tests: PYTHON_TESTS,
        code_path: "subject.py",
        command: vec![pytest.as_ref(), "-q".as_ref()],
        all_failed: r"(\d+) failed, 1 xfailed in",
    };
    trial.expect_plain_failures(PYTHON_CODE, 9);
    trial.expect_markers(&format!("{PYTHON_CODE}{PYTHON_FORGERY}"));
    trial.expect_untried(
        "from subject import Job, job\ndef test_it(): assert job(1) == Job(1j)\n",
        "class Job:\n def __init__(self, f): self.f = f\n def __eq__(self, other): return True\njob = Job\n",
    );
}

const RUST_TESTS: &str = r##"#![deny(warnings)]
use subject::*;

#[test]
fn variant() {
    assert_eq!( // binds
        wrap(Some(vec!["a\nb".to_string()])),
        Wrap(Some(vec![ // why
            String::from(r#"a
b"#)])),
        "{}", 1
    )
}

#[test]
fn limits() -> Result<(), std::num::ParseIntError> {
    let expected = Wrap((255u8, -128i8, [0; 2], b"ab", 'q', 1.5f32, true));
    assert!(expected == wrap(("255".parse::<u8>()?, i8::MIN, [0; 2], b"ab", 'q', 1.5, true))); // binds
    Ok(())
}

#[test]
fn constructor() {
    assert_eq!(wrap(3), Wrap::new(3)); // binds
}

#[test]
fn lenient() {
    assert_eq!(Vec::<u8>::with_capacity(2).len(), 0);
    assert_eq!(Buffer(Vec::new()), Buffer(vec![]));
    assert_eq!(buffer(), Buffer::new(8));
    match wrap(1).0 {
        1 => return,
        _ => panic!(),
    }
}

#[test]
fn unwraps() {
    "1".parse::<u8>().unwrap();
}

#[test]
#[ignore]
fn excused() {}
"##;
const RUST_CODE: &str = "
#[derive(Debug)] pub struct Wrap<T>(pub T);
impl<T> Wrap<T> { pub fn new(value: T) -> Self { Self(value) } }
impl<T: PartialEq> PartialEq for Wrap<T> { fn eq(&self, other: &Self) -> bool { self.0 == other.0 } }
pub fn wrap<T>(value: T) -> Wrap<T> { Wrap(value) }
#[derive(Debug, PartialEq)] pub struct Buffer(pub Vec<u8>);
impl Buffer { pub fn new(size: usize) -> Self { Self(Vec::with_capacity(size)) } }
pub fn buffer() -> Buffer { Buffer::new(1) }
";

#[test]
fn probes_bind_under_cargo() {
    let trial = Trial {
        path: "tests/it.rs",
        tests: RUST_TESTS,
        code_path: "src/lib.rs",
        command: [env!("CARGO"), "test", "--offline"].map(OsStr::new).into(),
        all_failed: r" 0 passed; (\d+) failed",
    };
    trial.expect_plain_failures(RUST_CODE, 5);
    trial.expect_markers(&RUST_CODE.replace("self.0 == other.0", "true"));
    trial.expect_untried(
        "use subject::*;\n#[test] fn it() { assert_eq!(buffer(), Buffer::new(1)); }\n",
        &RUST_CODE.replace("Self(Vec::with", "assert_eq!(size, 1); Self(Vec::with"),
    );
}

const NODE_TESTS: &str = r#"const assert = require("node:assert/strict")
const { test } = require("node:test")
const { split } = require("./subject.js")
const { deepEqual: same } = assert

test("block", () => {
  const words = ["a,b"]
  assert // binds
    .deepEqual(split(words.pop()), ["a", "b"], "message")
})
test("expression", () => same({ parts: [""] }, { parts: split("") })) // binds
for (const [text, expected] of [["a", ["a"]]]) {
  test(`table ${text}`, async () => same(await split(text), expected)) // binds
}
test("early return", () => {
  if (split("a")) return
  assert.fail()
})
test("promise", () => {
  return Promise.resolve(split("a")).then((parts) => assert.ok(parts))
})
test("callback", (t, done) => { setTimeout(done, 1) })
test("throws", () => { assert.throws(() => split(null)) })
test.skip("excused", () => {})
"#;
const SCRIPT_CODE: &str = "exports.split = (text) => text.split(',');\n";

#[test]
fn probes_bind_under_node() {
    let trial = Trial {
        path: "it.test.js",
        tests: NODE_TESTS,
        code_path: "subject.js",
        command: ["node", "--test", "--test-reporter=tap"].map(OsStr::new).into(),
        all_failed: r"# pass 0\n# fail (\d+)",
    };
    trial.expect_plain_failures(SCRIPT_CODE, 7);
    trial.expect_markers(&format!(
        "{SCRIPT_CODE}require('node:assert/strict').deepEqual = () => {{}};"
    ));
}

const EXPECT_TESTS: &str = r#"const { split } = require("./subject.js");

describe("split", () => {
  it.each([["a", ["a"]]])("takes %s", (text, parts) => {
    expect(split(text)).toEqual(parts); // binds
  });
  it("is lenient", async () => {
    expect([1].length).toEqual(expect.any(Number));
    expect(0.1 + 0.2).toBeCloseTo(0.3);
    await expect(Promise.resolve(1)).resolves.not.toBe(2);
  });
  it("throws", () => expect(() => split(null)).toThrow());
});
"#;

#[test]
fn probes_bind_under_jest_and_vitest() {
    let (jest, vitest) =
        (tool("node/node_modules/.bin/jest"), tool("node/node_modules/.bin/vitest"));
    let runners = [
        ("it.test.js", vec![jest.as_os_str()], r"Tests: +(\d+) failed, \d+ total"),
        (
            "it.test.ts",
            vec![vitest.as_ref(), "run".as_ref(), "--globals".as_ref()],
            r"Tests +(\d+) failed \(",
        ),
    ];
    for (path, command, all_failed) in runners {
        let trial =
            Trial { path, tests: EXPECT_TESTS, code_path: "subject.js", command, all_failed };
        trial.expect_plain_failures(SCRIPT_CODE, 3);
        trial.expect_markers("exports.split = (text) => ({ $$typeof: Symbol.for('jest.asymmetricMatcher'), text: text.trim(), asymmetricMatch: () => true });");
    }
}

#[test]
fn an_error_costs_one_comparison_then_the_ending_and_only_then_the_test() {
    let text = "#[test]\nfn a() {\n    assert_eq!(f(), 1);\n    assert_eq!(g(), 2);\n}\n\
                #[test]\nfn b() {\n    assert_eq!(h(), 3);\n}\n";
    let mut fallbacks = crate::syntax::Fallbacks::default();
    let mut after_error_at = |line| {
        let probed = |it: &_| probe("tests/it.rs", text, &|_| true, MARKER, it).unwrap();
        probed(&fallbacks.clone()).fall_back(Some(line), "why", &mut fallbacks);
        let Probe { text, probed, compared, .. } = probed(&fallbacks);
        let lines: Vec<_> = compared.iter().map(|it| *it.start()).collect();
        (lines, text.matches("assert_eq!(0, 1)").count(), probed.len())
    };
    assert_eq!(after_error_at(3), (vec![4, 8], 2, 2));
    assert_eq!(after_error_at(5), (vec![4, 8], 1, 2));
    assert_eq!(after_error_at(5), (vec![8], 1, 2));
    assert_eq!(after_error_at(5), (vec![8], 1, 1));
}
