use super::*;
use crate::domain::Cause::{self, *};
use crate::harness::bench::{failure, ids, test};

fn library(name: &str) -> Cause {
    UnknownLibrary(name.into())
}

#[test]
fn a_failing_test_says_whether_the_code_or_the_test_is_at_fault() {
    let head = "import os, pytest\nfrom unittest import mock\nfrom shop import calc, models\n\
                @pytest.fixture\ndef stubbed(): calc.later()\n\
                @pytest.fixture\ndef lacking(): calc.Basket()\n\
                @pytest.fixture\ndef paged(): models.Book(pages=3)\n\
                @pytest.fixture\ndef mistitled(): models.Book(title=3)\n\
                @pytest.fixture\ndef broken(): 1 / 0\n";
    let cases = [
        ("(): calc.later()", Stub),
        ("(): calc.div(1, 2)", MissingOwnName),
        ("(): calc.Cart().empty()", MissingOwnName),
        ("(): calc.Cart.load()", MissingOwnName),
        ("(): calc.Cart(3)", MissingOwnName),
        ("(): calc.add(1, 2, 3)", MissingOwnName),
        ("(): calc.Cart().total(tax=1)", MissingOwnName),
        ("(): import shop.tax", MissingOwnName),
        ("(): import shop_kit", MissingOwnName),
        ("(): mock.patch('shop.calc.div').start()", MissingOwnName),
        ("(monkeypatch): monkeypatch.setattr(calc, 'div', 1)", MissingOwnName),
        ("(): import nonesuch.deep", library("nonesuch")),
        ("():\n    calc.later()\n    import nonesuch", library("nonesuch")),
        ("(): os.nope()", UnknownName),
        ("(): nope()", UnknownName),
        ("(): models.render('nope')", Raised),
        ("(): eval('nope')", UnknownName),
        ("(nope): pass", UnknownName),
        ("(stubbed, nope): pass", UnknownName),
        ("(): os.getcwd(deep=1)", Raised),
        ("(): calc.add(1, 2).nope", Raised),
        ("(stubbed): pass", Stub),
        ("(lacking): pass", MissingOwnName),
        ("(broken): pass", Setup),
        ("(paged): pass", MissingOwnName),
        ("(mistitled): pass", Setup),
    ];
    let tests = cases.iter().enumerate().map(|(n, (rest, _))| format!("def test_{n}{rest}\n"));
    let bench = project(&[("tests/test_a.py", &(head.to_owned() + &tests.collect::<String>()))]);
    let models = "class Model:\n    def __init__(self, **given): raise TypeError(f'bad: {given}')\n\
                  class Book(Model): title: str\n\
                  def render(template): return eval(template)\n";
    bench.write(&[("src/shop/models.py", models)]);
    let run = bench.inspect(&open(&bench));
    for (n, (rest, cause)) in cases.iter().enumerate() {
        assert_eq!(failure(&run, &format!("test_{n}")).0, cause, "{rest}");
    }
}

#[test]
fn a_file_that_does_not_load_gives_every_cause_that_it_holds() {
    let fair = "import pytest\nfrom unittest.mock import patch\nfrom shop.tax import vat\n\
                try:\n    import optional\nexcept ImportError:\n    pass\n\
                @pytest.mark.parametrize('a,b', [])\ndef test_1(a, b, tmp_path, shared, c=1): pass\n\
                @patch('os.sep')\ndef test_2(sep): pass\n";
    let cases = [
        (fair, vec![MissingOwnName]),
        ("from shop.calc import div", vec![MissingOwnName]),
        ("from shop import calc\ncalc.later()", vec![Stub]),
        ("def test(:", vec![Syntax]),
        ("1 / 0", vec![Setup]),
        ("from os import nope", vec![UnknownName]),
        ("from unit_tests.helpers import nope", vec![UnknownName]),
        ("import shop.tax, nonesuch", vec![MissingOwnName, library("nonesuch")]),
        ("import shop.tax\ndef test_it(nope): pass", vec![MissingOwnName, UnknownName]),
    ];
    let conftest = "import pytest\n@pytest.fixture\ndef shared(): pass\n";
    let bench = project(&[("tests/unit/conftest.py", conftest)]);
    bench.write(&[("tests/test_ok.py", "def test_ok(): pass"), ("src/unit_tests/helpers.py", "")]);
    let path = |n| format!("tests/unit/test_{n}.py");
    for (n, (text, _)) in cases.iter().enumerate() {
        bench.write(&[(&path(n), text)]);
    }
    let run = bench.inspect(&open(&bench));
    assert_eq!(ids(&run), ["tests/test_ok.py::test_ok"]);
    for (n, (text, causes)) in cases.iter().enumerate() {
        let errors = run.load_errors.iter().filter(|error| error.file == Some(path(n)));
        assert_eq!(&Vec::from_iter(errors.map(|error| error.cause.clone())), causes, "{text}");
    }
    assert_eq!(run.load_errors[0].failure.assertion, "from shop.tax import vat");
}

#[test]
fn a_test_file_with_an_unusual_name_is_still_blamed_for_its_typo() {
    let ini = ("pytest.ini", "[pytest]\npython_files = check_*.py");
    let run = run_all(&Bench::with(&[ini, ("check_a.py", "def test_it(): nope()")]));
    assert_eq!(failure(&run, "test_it").0, &UnknownName);
}

#[test]
fn a_conftest_that_needs_missing_code_is_a_load_error() {
    let run = run_all(&project(&[("tests/conftest.py", "from shop.calc import div")]));
    assert_eq!(ids(&run), [""; 0]);
    let error = &run.load_errors[0];
    assert_eq!((error.file.as_deref(), &error.cause), (Some("tests/conftest.py"), &MissingOwnName));
}

#[test]
fn inspection_sees_what_each_test_runs_and_reads() {
    let tests = "\
import inspect, pathlib, subprocess, threading, pytest
from shop import calc
from shop.calc import RATE

@pytest.fixture(scope='module')
def three(): return calc.add(1, 2)
def add(a, b): return a + b

def test_calls(): assert calc.add(1, 2)
def test_first_user(three): assert three
def test_second_user(three): assert three
def test_child(): subprocess.run(['true'])
def test_thread():
    thread = threading.Thread(target=calc.add, args=(1, 2))
    thread.start(), thread.join()
def test_constant(): assert RATE == 4
@pytest.mark.parametrize('made', [calc.add(1, 2)])
def test_computed(made): assert made == 4
@pytest.mark.parametrize('n', [1])
def test_literal(n): assert n == 4
class TestHolder:
    cart = calc.Cart()
    def test_held(self): assert self.cart
def test_copy(): assert add(1, 2) == 4
def test_false(): assert not callable(calc.add)
def test_text(): assert 'div' in pathlib.Path('src/shop/calc.py').read_text()
def test_source(): assert 'div' in inspect.getsource(calc.add)
def test_imports(): import shop.other
def test_gone(): assert not hasattr(calc, 'add')
def test_there(): assert hasattr(calc, 'div')
def test_warns():
    with pytest.warns(DeprecationWarning): calc.add
";
    let bench = project(&[("tests/test_a.py", tests), ("src/shop/other.py", "")]);
    let run = bench.inspect(&open(&bench));
    let seen = |name| (test(&run, name).ran_project_code, test(&run, name).read_project_source);
    for name in ["calls", "first_user", "second_user", "child", "thread", "imports"] {
        assert_eq!(seen(name), (Some(true), false), "{name}");
    }
    assert_eq!(["constant", "computed[3]", "held", "gone", "warns"].map(seen), [(None, false); 5]);
    assert_eq!(["copy", "false", "literal[1]", "there"].map(seen), [(Some(false), false); 4]);
    assert_eq!([seen("text"), seen("source")], [(Some(false), true); 2]);
}

#[test]
fn a_leak_after_the_last_test_hides_no_failure_and_is_no_pass() {
    let leak = "def pytest_unconfigure(): raise ResourceWarning('unclosed file')";
    let with = |test| run_all(&project(&[("conftest.py", leak), ("tests/test_a.py", test)]));
    assert_eq!(ids(&with("def test_it(): assert 0")), ["tests/test_a.py::test_it"]);
    crate::harness::bench::assert_unsound(&with("def test_it(): pass"), "unclosed file");
}
