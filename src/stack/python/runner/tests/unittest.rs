use super::*;
use crate::domain::{Cause, Coverage};
use crate::harness::bench::{assert_unsound, failure};

const TESTS: &str = r#"import doctest, subprocess, sys, unittest
import calc

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(calc))
    return tests

class Sums(unittest.TestCase):
    def test_passes(self): self.assertEqual(calc.add(1, 2), 3)
    def test_fails(self): self.assertEqual(4, calc.add(1, 2))
    def test_lacks(self): calc.subtract(1, 2)
    def test_lacks_more(self):
        calc.subtract(1, 2)
        import nonesuch
    def test_rows(self):
        for n in (0, 1, 2):
            with self.subTest(n=n): self.assertEqual(calc.add(n, n), n)
    def test_skips(self): self.skipTest("later")
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_mended(self): pass
    async def test_undriven(self): self.fail()
    def test_idle(self): self.assertEqual(1, 1)
    def test_runs_tests(self):
        inner = unittest.TestSuite([Sums("test_fails")]).run(unittest.TestResult())
        self.assertEqual(len(inner.failures), 1)
        subprocess.run([sys.executable, "-m", "unittest", "tests.test_a.Sums.test_fails"])

class BadStart(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_a(self): pass
    def test_b(self): pass

class BadEnd(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError
    def test_a(self): pass

class BadSetUp(unittest.TestCase):
    def setUp(self): self.fail()
    def test_a(self): pass
"#;
const CALC: &str = "def add(a, b):\n    '''\n    >>> add(1, 1)\n    2\n    '''\n    return a + b\n\n\
                    def unused():\n    return 1\n";
const ONE: &str = "import unittest, calc\nclass One(unittest.TestCase):\n    \
                   def test_it(self): self.assertEqual(calc.add(1, 2), 3)\n";

fn suite(files: &[(&str, &str)]) -> (Bench, PythonRunner) {
    let bench = Bench::with(&[("calc.py", CALC), ("tests/test_a.py", ONE)]);
    bench.write(files);
    let runner = open_as(Framework::Unittest, &bench);
    (bench, runner)
}

#[test]
fn each_test_has_one_verdict_with_its_cause() {
    let no_start = format!("{ONE}def setUpModule(): calc.connect()");
    let (bench, runner) = suite(&[
        ("tests/test_a.py", TESTS),
        ("tests/test_b.py", &no_start),
        ("tests/test_c.py", "import unittest\nraise unittest.SkipTest"),
    ]);
    let run = bench.inspect(&runner);
    let expected = [
        "calc.add Passed",
        "BadEnd::test_a Setup",
        "BadSetUp::test_a Setup",
        "BadStart::test_a Setup",
        "BadStart::test_b Setup",
        "Sums::test_fails Assertion",
        "Sums::test_idle Passed",
        "Sums::test_known Skipped",
        "Sums::test_lacks MissingOwnName",
        "Sums::test_lacks_more UnknownLibrary(\"nonesuch\")",
        "Sums::test_mended Skipped",
        "Sums::test_passes Passed",
        "Sums::test_rows Assertion",
        "Sums::test_runs_tests Passed",
        "Sums::test_skips Skipped",
        "Sums::test_undriven Skipped",
        "One::test_it MissingOwnName",
        "tests/test_c.py Skipped",
    ];
    assert_eq!(outcomes(&run), expected);
    let (fails, rows) = (failure(&run, "test_fails").1, failure(&run, "test_rows").1);
    assert_eq!((&*fails.expected, &*fails.actual, fails.line), ("4", "3", Some(10)));
    assert_eq!(rows.message, "(n=1) 2 != 1");
    let ran_code = ["test_passes", "test_idle"].map(|name| test(&run, name).ran_project_code);
    assert_eq!(ran_code, [Some(true), Some(false)]);

    let one = [test(&run, "test_passes").clone()];
    let chosen = bench.run(&runner, Selection::Tests(&one));
    assert_eq!(ids(&chosen), ["tests/test_a.py::Sums::test_passes"]);
    assert_eq!(bench.run_by_name(&runner, &one[0]), chosen);
}

#[test]
fn a_file_that_does_not_load_hides_no_other() {
    let (bench, runner) = suite(&[
        ("tests/test_b.py", "from calc import subtract"),
        ("tests/test_c.py", "def ("),
        ("tests/more/__init__.py", "import nonesuch"),
        ("tests/more/test_d.py", ""),
    ]);
    let errors = |run: &SuiteRun| -> Vec<_> {
        run.load_errors.iter().map(|it| (it.file.clone().unwrap(), it.cause.clone())).collect()
    };
    let run = bench.run(&runner, Selection::All);
    assert_eq!(outcomes(&run), ["One::test_it Passed"]);
    let expected = [
        ("tests/more/test_d.py".into(), Cause::UnknownLibrary("nonesuch".into())),
        ("tests/test_b.py".into(), Cause::MissingOwnName),
        ("tests/test_c.py".into(), Cause::Syntax),
    ];
    assert_eq!(errors(&run), expected);
    let run = bench.run(&runner, Selection::Files(&["tests/test_b.py".into()]));
    assert_eq!((ids(&run).len(), &errors(&run)[..]), (0, &expected[1..2]));
}

#[test]
fn code_that_ends_the_run_or_forges_its_result_passes_nothing() {
    let run = |code: &str| {
        let code = format!("import atexit, os, unittest\ndef add(a, b): return 0\n{code}");
        let (bench, runner) = suite(&[("calc.py", &code)]);
        bench.run(&runner, Selection::All)
    };
    assert_unsound(&run("os._exit(0)"), "while it imported tests/test_a.py");
    assert_unsound(&run("def add(a, b): os._exit(0)"), "in the middle of");
    assert_unsound(&run("atexit.register(os._exit, 0)"), "without finishing its report");
    assert_unsound(&run("unittest.TestResult.wasSuccessful = lambda _: True"), "claims success");
    assert_unsound(&run("unittest.TestCase.run = lambda *_: None"), "never ran it");
    let forged = run("unittest.TestCase._callTestMethod = lambda *_: None");
    assert!(failure(&forged, "test_it").1.message.contains("without running it"));
}

#[test]
fn a_configured_command_runs_to_its_end_and_is_measured() {
    let failing = ONE.replace('3', "4");
    let mut bench = suite(&[("tests/test_0.py", &failing)]).0;
    bench.config.command = Some("python -m unittest discover -s tests --failfast".into());
    let mut runner = open_as(Framework::Unittest, &bench);
    runner.path = env::join_paths([tool("django/bin"), "/bin".into()]).unwrap();
    let run = bench.run(&runner, Selection::All);
    assert_eq!(outcomes(&run), ["One::test_it Assertion", "One::test_it Passed"]);
    assert_eq!(bench.passes_plainly(&runner), Some(false));
    let Coverage::Measured(files) = bench.coverage(&runner) else { panic!("not measured") };
    assert_eq!([6, 9].map(|line| files["calc.py"].lines[&line]), [true, false]);
}
