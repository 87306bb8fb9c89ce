use super::*;
use crate::harness::Runner;
use crate::stack::python::runner::detect;
use crate::stack::runner::REGISTRY;

const MANAGE: &str = "from django.core.management import execute_from_command_line";
const CASES: &str = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
const SITE_CASES: &str =
    "from django.test import TestCase\nclass A(TestCase):\n    def test_a(self): pass\n";
const FUNCTIONS: &str = "def test_a(): pass\n";

#[test]
fn pytest_is_kept_wherever_it_can_run_the_tests() {
    use Framework::{Django, Pytest, Unittest};
    let (manage, site_tests) = (("manage.py", MANAGE), ("books/tests.py", SITE_CASES));
    let for_django = ("pytest.ini", "[pytest]\nDJANGO_SETTINGS_MODULE = shop.settings");
    let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let cases: [(&[_], _); 10] = [
        (&[("tests/test_a.py", CASES)], [Pytest, Unittest]),
        (&[("tests.py", CASES)], [Unittest, Unittest]),
        (&[("test_a.py", CASES), ("test_b.py", FUNCTIONS)], [Pytest, Pytest]),
        (&[("test_a.py", CASES), ("conftest.py", "")], [Pytest, Pytest]),
        (&[manage, site_tests, package], [Django, Django]),
        (&[manage, site_tests, ("pytest.ini", ""), ("test_b.py", FUNCTIONS)], [Django, Django]),
        (&[manage, site_tests, for_django], [Pytest, Django]),
        (&[manage, site_tests, for_django, ("test_b.py", FUNCTIONS)], [Pytest, Pytest]),
        (&[("site/manage.py", MANAGE), ("site/books/tests.py", SITE_CASES)], [Django, Django]),
        (&[("example/manage.py", MANAGE), ("tests/test_a.py", CASES)], [Pytest, Unittest]),
    ];
    for (files, expected) in cases {
        let bench = Bench::with(files);
        let chosen = |variables| detect::framework(&bench.site(), REGISTRY, &variables).unwrap();
        assert_eq!([surroundings(), without_pytest()].map(chosen), expected, "{files:?}");
    }
}

#[test]
fn a_command_or_its_script_names_the_framework() {
    let files = [("manage.py", MANAGE), ("tests.py", SITE_CASES), ("Makefile", "test:\n\tpytest")];
    let mut bench = Bench::with(&files);
    for (command, expected) in [
        ("uv run python -m unittest discover -s tests", Framework::Unittest),
        ("./manage.py test --settings=shop.ci", Framework::Django),
        ("python -m django test", Framework::Django),
        ("make test", Framework::Pytest),
    ] {
        bench.config.command = Some(command.into());
        let chosen = detect::framework(&bench.site(), REGISTRY, &surroundings());
        assert_eq!(chosen, Some(expected), "{command}");
    }
}

#[test]
fn the_default_command_reaches_every_test_or_is_refused() {
    let line = |framework: Framework, files: &[_]| {
        framework.start(&Bench::with(files).site()).map(|start| start.line("py"))
    };
    let unittest = |files: &[_]| line(Framework::Unittest, files);
    let (test, package) = (("tests/test_a.py", CASES), ("tests/__init__.py", ""));
    assert_eq!(unittest(&[test, package]).unwrap(), "py -m unittest discover");
    assert_eq!(unittest(&[test]).unwrap(), "py -m unittest discover -s tests");
    assert_eq!(
        unittest(&[("a_test.py", CASES)]).unwrap(),
        "py -m unittest discover -p '*_test.py'"
    );
    let apart = unittest(&[test, ("tests/slow/test_b.py", CASES)]).unwrap_err();
    assert!(apart.message.contains("-s tests/slow"), "{}", apart.message);

    let manage = ("site/manage.py", MANAGE);
    let bench = Bench::with(&[manage, ("site/tests.py", SITE_CASES)]);
    let one_file = open_as(Framework::Django, &bench).command_for_one_file().unwrap();
    assert!(one_file.starts_with("cd site && ") && one_file.ends_with("test DOTTED.MODULE"));
}

#[test]
fn django_is_told_every_place_with_tests_or_is_refused() {
    let line = |more: &[_]| {
        let app = [("src/books/__init__.py", ""), ("src/books/tests.py", SITE_CASES)];
        let bench = Bench::with(&[&[("src/manage.py", MANAGE)], &app[..], more].concat());
        Framework::Django.start(&bench.site()).map(|start| start.line("py"))
    };
    let (plain, asserts) = ("cd src && py manage.py test", "def test_a():\n\n    assert 1\n");
    let (script, mixed) =
        (format!("{asserts}if __name__ == '__main__': test_a()"), [CASES, asserts].concat());
    let (base, heir) = (("src/books/base_test.py", CASES), "from .base_test import A");
    let reached: [(&[_], _); 7] = [
        (&[("src/books/more/__init__.py", ""), ("src/books/more/test_a.py", CASES)], plain),
        (&[("test_mail.py", &script), ("src/test_db.py", FUNCTIONS)], plain),
        (&[base, ("src/books/test_a.py", heir)], plain),
        (&[base, ("src/books/tests.py", "")], "cd src && py manage.py test --pattern '*_test.py'"),
        (&[("src/books/more/test_a.py", CASES)], "cd src && py manage.py test ./ ./books/more"),
        (&[("tests/test_a.py", CASES)], "py src/manage.py test ./src ./tests"),
        (&[("e2e/__init__.py", ""), ("e2e/test_a.py", CASES)], "py src/manage.py test ./ ./src"),
    ];
    for (files, expected) in reached {
        assert_eq!(line(files).unwrap(), expected, "{files:?}");
    }
    let relative = format!("from ..models import Book\n{CASES}");
    let refused: [(&[_], _); 6] = [
        (&[("src/books/test_a.py", asserts)], "test_a.py has tests that only pytest runs"),
        (&[("src/books/test_a.py", &mixed)], "only pytest"),
        (&[("src/books/test_a.py", FUNCTIONS), ("pytest.ini", "")], "only pytest"),
        (&[base], "base_test.py does not start with `test`"),
        (&[("src/books/more/test_a.py", &relative)], "src/books/more/ is no package"),
        (&[("a/test_a.py", CASES), ("b/test_a.py", CASES)], "each have a module `test_a`"),
    ];
    for (files, why) in refused {
        let error = line(files).unwrap_err();
        assert!(error.message.contains(why), "{}", error.message);
    }
}
