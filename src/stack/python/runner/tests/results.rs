use std::fs::File;
use std::time::Duration;

use super::*;
use crate::domain::{Cause, Coverage, Ending, Status};
use crate::harness::bench::{assert_unsound, failure, ids, test};

const ADDS: &str = "from shop.calc import add\n\ndef test_adds():\n    assert add(1, 2) == 3\n";

#[test]
fn every_kind_of_outcome_is_read_and_nothing_is_left_behind() {
    let tests = "\
import unittest, pytest
from shop.calc import add

class TestGroup:
    @pytest.mark.parametrize('n', ['a::b[c', 2])
    def test_table(self, n): pass

@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_xfails(): assert False
@pytest.mark.xfail
def test_xpasses(): pass
@pytest.mark.xfail(strict=True)
def test_strictly_xpasses(): pass

@pytest.fixture
def leaky():
    yield
    raise OSError('leak')
def test_teardown(leaky): pass
def test_twice(leaky): assert add(1, 1) == 3
def test_exits(): raise SystemExit(0)
def test_cache(cache): cache.set('a/b', 1)
def test_parts(subtests):
    for n in (1, 2, 3):
        with subtests.test(n=n):
            assert n != 2

class Old(unittest.TestCase):
    def test_fine(self): self.assertTrue(add)
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 2)
    @unittest.expectedFailure
    def test_surprise(self): pass
    async def test_never_driven(self): assert False
";
    let gone = "import pytest\npytest.importorskip('absent')\n";
    let bench = project(&[("tests/test_a.py", tests), ("tests/test_gone.py", gone)]);
    let before = bench.files();
    let run = run_all(&bench);
    assert_eq!(ids(&run).len(), 16);
    let table = test(&run, "tests/test_a.py::TestGroup::test_table[a::b[c]");
    assert_eq!(table.family, "tests/test_a.py::TestGroup::test_table");
    assert_eq!((table.file.as_deref(), table.line), (Some("tests/test_a.py"), Some(5)));
    assert_eq!(table.names, ["TestGroup", "test_table"]);
    for name in ["[2]", "test_cache", "test_fine"] {
        assert_eq!(test(&run, name).status, Status::Passed, "{name}");
    }
    let skipped = ["skipped", "xfails", "test_xpasses", "ly_xpasses", "surprise", "driven", "e.py"];
    for name in skipped {
        assert_eq!(test(&run, name).status, Status::Skipped, "{name}");
    }
    for name in ["twice", "parts", "test_sub"] {
        assert_eq!(failure(&run, name).0, &Cause::Assertion, "{name}");
    }
    assert_eq!(failure(&run, "teardown").0, &Cause::Setup);
    assert_eq!(failure(&run, "exits").0, &Cause::Raised);
    assert_eq!(bench.files(), before);
}

#[test]
fn a_failure_tells_expected_from_actual_and_keeps_its_message() {
    let tests = "\
import unittest, pytest
from shop.calc import add

def test_plain():
    assert add(
        1, 1) == 3, 'MARK:5'
def test_reversed():
    expected = 3
    assert expected == add(1, 1)
def test_raises():
    with pytest.raises(ValueError):
        add(1, 1)
def test_deep():
    add(1, None)
class Old(unittest.TestCase):
    def test_unit(self):
        self.assertEqual(list(range(900)), add([1], []), 'MARK:17')
";
    let run = run_all(&project(&[("tests/test_a.py", tests)]));
    let values = |name| (&*failure(&run, name).1.expected, &*failure(&run, name).1.actual);
    let plain = failure(&run, "plain").1;
    assert_eq!((&*plain.test, &*plain.file), ("tests/test_a.py::test_plain", "tests/test_a.py"));
    assert_eq!((plain.line, &*plain.assertion), (Some(5), "assert add( 1, 1) == 3, 'MARK:5'"));
    assert!(plain.message.starts_with("MARK:5"));
    assert_eq!((values("plain"), values("reversed")), (("3", "2"), ("3", "2")));
    assert!(values("raises").0.contains("ValueError"));
    assert_eq!(failure(&run, "deep").1.line, Some(14));
    assert!(failure(&run, "deep").1.message.ends_with("(at src/shop/calc.py:8)"));
    assert!(failure(&run, "unit").1.message.starts_with("MARK:17"));
    assert_eq!(values("unit").1, "[1]");
}

#[test]
fn a_doctest_has_an_id_without_a_line() {
    let module = "def two():\n    '''\n    >>> two()\n    2\n    '''\n    return 3\n";
    let ini = "[pytest]\naddopts = --doctest-modules\n";
    let run = run_all(&Bench::with(&[("m.py", module), ("pytest.ini", ini)]));
    let (cause, failure) = failure(&run, "m.py::m.two");
    assert_eq!((cause, failure.line), (&Cause::Assertion, Some(3)));
    assert_eq!((&*failure.expected, &*failure.actual), ("2", "3"));
}

#[test]
fn a_project_without_tests_finishes_with_none() {
    assert_eq!(ids(&run_all(&project(&[]))), [""; 0]);
}

#[test]
fn an_early_exit_or_a_forged_pass_is_unsound() {
    let force_pass = "import pytest\n@pytest.hookimpl(wrapper=True)\n\
                      def pytest_runtest_makereport():\n    report = yield\n    \
                      report.outcome = 'passed'\n    return report\n";
    let wrong = "def add(a, b): return 0\n";
    let bench = project(&[("tests/test_a.py", ADDS)]);
    let pytest = open(&bench);
    for (code, conftest, sign) in [
        ("import os; os._exit(0)", "", "while it imported tests/test_a.py"),
        ("import sys; sys.exit(0)", "", "tests/test_a.py"),
        ("import os\ndef add(a, b): os._exit(0)", "", "in the middle of"),
        ("import pytest\ndef add(a, b): pytest.exit('', returncode=0)", "", "stopped early"),
        ("def add(a, b): raise KeyboardInterrupt", "", "stopped early"),
        (&format!("import atexit, os; atexit.register(os._exit, 0)\n{wrong}"), "", "claims"),
        (&format!("import pytest; pytest.Function.runtest = lambda _: 0\n{wrong}"), "", "claims"),
        (wrong, force_pass, "claims"),
        (wrong, "def pytest_runtestloop(): return True", "never ran"),
    ] {
        bench.write(&[("src/shop/calc.py", code), ("conftest.py", conftest)]);
        let run = bench.run(&pytest, Selection::All);
        assert_unsound(&run, sign);
        assert!(run.tests.iter().all(|test| test.status != Status::Passed), "{code}");
    }
}

#[test]
fn options_that_hide_results_are_turned_off_and_plugins_still_work() {
    let tests = "import os\ndef test_1(): assert False\ndef test_2(): assert False\n\
                 def test_worker(): assert 'PYTEST_XDIST_WORKER' in os.environ\n\
                 seen = []\ndef test_flaky():\n    seen.append(1)\n    assert len(seen) > 1\n";
    let options = "addopts = '-x --lf --sw --pdb -n 2 --cov=shop --cov-fail-under=100 --reruns 2 \
                   --junitxml=out.xml --strict-config'\nfilterwarnings = ['error']\n";
    let bench = project(&[
        ("tests/test_a.py", tests),
        ("tests/test_b.py", ADDS),
        ("pyproject.toml", &format!("{PYPROJECT}{options}")),
    ]);
    let (pytest, before) = (open(&bench), bench.files());
    let run = bench.run(&pytest, Selection::All);
    assert_eq!(ids(&run).len(), 5);
    assert_eq!(test(&run, "worker").status, Status::Passed);
    assert_eq!(failure(&run, "flaky").0, &Cause::Assertion);
    let passing = bench.run(&pytest, Selection::Files(&["tests/test_b.py".into()]));
    assert_eq!(ids(&passing), ["tests/test_b.py::test_adds"]);
    assert_eq!(bench.files(), before);
}

#[test]
fn a_selection_imports_only_its_files_and_none_that_the_suite_leaves_out() {
    let two = "def test_1(): pass\ndef test_2(): pass\n";
    let renaming = "def pytest_collection_modifyitems(items):\n  for it in items: it.__class__ = \
                    type('Renamed', (type(it),), {'nodeid': it.nodeid + '!'})";
    let bench = project(&[
        ("tests/unit/test_a.py", two),
        ("tests/unit/test_other.py", "raise SystemExit"),
        ("tests/unit/helper.py", two),
        ("tests/conftest.py", renaming),
        ("elsewhere/test_c.py", two),
    ]);
    let pytest = open(&bench);
    let files = ["tests/unit/test_a.py", "tests/unit/helper.py", "elsewhere/test_c.py", "no.py"];
    let files = files.map(String::from);
    let run = bench.run(&pytest, Selection::Files(&files));
    assert_eq!(ids(&run), ["tests/unit/test_a.py::test_1", "tests/unit/test_a.py::test_2"]);
    assert_eq!(bench.run(&pytest, Selection::Tests(&run.tests[1..])).tests, run.tests[1..]);
    assert_eq!(bench.run_by_name(&pytest, &run.tests[1]).tests, run.tests[1..]);
    assert_eq!(ids(&bench.run(&pytest, Selection::Files(&files[1..]))), [""; 0]);
}

#[test]
fn a_timeout_keeps_the_results_so_far_and_names_the_test() {
    let tests = "def test_1(): pass\ndef test_2():\n    while True: pass\ndef test_3(): pass\n";
    let mut bench = project(&[]);
    run_all(&bench);
    bench.write(&[("tests/test_a.py", tests)]);
    bench.config.timeout = Duration::from_secs(15);
    let run = run_all(&bench);
    assert_eq!((&run.ending, run.tests.len()), (&Ending::TimedOut, 2));
    assert_eq!(test(&run, "test_1").status, Status::Passed);
    assert_eq!(failure(&run, "test_2").0, &Cause::Timeout);
}

#[test]
fn an_edit_of_the_same_size_and_time_is_seen_by_tests_and_their_children() {
    let child = "import subprocess, sys\ndef test_child():\n    subprocess.check_call(\
                 [sys.executable, '-c', 'from shop.calc import *; assert add(1, 2) == 3'], \
                 env={'PYTHONPATH': 'src'})\n";
    let bench = project(&[("tests/test_a.py", ADDS), ("tests/test_b.py", child)]);
    let path = bench.root.join("src/shop/calc.py");
    let time = path.metadata().unwrap().modified().unwrap();
    assert!(run_all(&bench).tests.iter().all(|test| test.status == Status::Passed));
    bench.write(&[("src/shop/calc.py", &CALC.replace("a + b", "a - b"))]);
    File::open(&path).unwrap().set_modified(time).unwrap();
    let run = run_all(&bench);
    assert_eq!(failure(&run, "adds").1.actual, "-1");
    assert_eq!(failure(&run, "child").0, &Cause::Raised);
}

#[test]
fn coverage_has_branches_and_children_whatever_the_project_omits() {
    let sign = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n";
    let tests = "import subprocess, sys\nfrom shop.sign import sign\ndef test_it():\n    \
                 subprocess.check_call([sys.executable, 'src/shop/cli.py'])\n    assert sign(1) == 0\n";
    let bench = project(&[
        ("src/shop/sign.py", sign),
        ("src/shop/cli.py", "print(1)\n"),
        ("tests/test_a.py", tests),
        (".coveragerc", "[run]\nomit = */sign.py\n[report]\nfail_under = 100\n"),
    ]);
    let Coverage::Measured(files) = bench.coverage(&open(&bench)) else { panic!("not measured") };
    let sign = &files["src/shop/sign.py"];
    assert_eq!(sign.lines, [(1, true), (2, true), (3, false), (4, true)].into());
    assert_eq!(sign.branches, [(2, false), (2, true)]);
    assert_eq!(files["src/shop/cli.py"].lines, [(1, true)].into());
}

/// The conftest acts as syrupy does when it finds a snapshot that no test of the run has used.
#[test]
fn unused_snapshots_fail_only_a_run_of_all_tests() {
    let conftest = "def pytest_addoption(parser):
    parser.addoption('--snapshot-warn-unused', action='store_true', dest='warn_unused_snapshots')
def pytest_sessionfinish(session):
    session.exitstatus |= not session.config.option.warn_unused_snapshots
";
    let bench = project(&[("conftest.py", conftest), ("tests/test_a.py", "def test_a(): pass")]);
    let some = bench.run(&open(&bench), Selection::Files(&["tests/test_a.py".into()]));
    assert_eq!(ids(&some), ["tests/test_a.py::test_a"]);
    assert_unsound(&run_all(&bench), "no test failed");
}
