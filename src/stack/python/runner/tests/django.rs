use super::*;
use crate::domain::Cause;
use crate::harness::Runner;
use crate::harness::bench::failure;
use crate::stack::python::django_site::DJANGO_SITE;

const TESTS: &str = r#"from django.test import TestCase
from django.urls import reverse
from .models import Book

class Books(TestCase):
    @classmethod
    def setUpTestData(cls): Book.objects.create(title="Emma")
    def test_count(self): self.assertEqual(Book.objects.count(), 2)
    def test_pages(self): Book.objects.create(pages=1)
    async def test_waits(self): self.assertEqual(await Book.objects.acount(), 1)

class Pages(TestCase):
    def setUp(self): self.url = reverse("shelf")
    def test_shelf(self): self.client.get(self.url)

class Routes(TestCase):
    def test_home(self): self.assertEqual(self.client.get("/").status_code, 200)
"#;

fn site() -> Bench {
    let bench = Bench::with(DJANGO_SITE);
    bench.write(&[("books/tests.py", TESTS)]);
    bench
}

#[test]
fn a_site_is_tested_by_its_own_runner_in_one_process() {
    let own = "import unittest\nfrom django.test.runner import DiscoverRunner\n\
               class Runner(DiscoverRunner):\n    def run_suite(self, suite):\n        \
               return suite.run(unittest.TestResult())\n";
    let mut bench = site();
    bench.write(&[("own.py", own)]);
    let python = tool("django/bin/python");
    let options = "--parallel 2 --failfast --testrunner own.Runner";
    bench.config.command = Some(format!("'{}' manage.py test {options}", python.display()));
    let mut runner = open_as(Framework::Django, &bench);
    runner.path = surroundings().path;
    let run = bench.inspect(&runner);
    let expected = [
        "Books::test_count Assertion",
        "Books::test_pages MissingOwnName",
        "Books::test_waits Passed",
        "Pages::test_shelf MissingOwnName",
        "Routes::test_home Assertion",
    ];
    assert_eq!(outcomes(&run), expected);
    assert_eq!(failure(&run, "test_home").1.summary(), "expected 200, got 404");
    assert_eq!(test(&run, "test_home").ran_project_code, None);
}

#[test]
fn a_site_that_does_not_start_is_a_load_error() {
    let unchecked = "from django.db import models\nclass Book(models.Model):\n    \
                     title = models.DecimalField()";
    for (models, cause, said) in
        [("def (", Cause::Syntax, "SyntaxError"), (unchecked, Cause::Setup, "decimal_places")]
    {
        let bench = site();
        bench.write(&[("books/models.py", models)]);
        let run = bench.run(&open_as(Framework::Django, &bench), Selection::All);
        assert_eq!(ids(&run).len(), 0);
        let [error] = &run.load_errors[..] else { panic!("{run:#?}") };
        assert_eq!((&error.file, &error.cause), (&None, &cause));
        assert!(error.failure.message.contains(said), "{error:?}");
    }
}

#[test]
fn of_a_sites_settings_only_what_chooses_the_runner_or_serves_the_tests_is_protected() {
    let mut bench = site();
    let chosen = "TEST_RUNNER = (\n    'shop.runner.Quick'\n)\n";
    bench.write(&[("shop/settings/base.py", chosen)]);
    bench.config.command = Some("python manage.py test --settings=shop.settings.test".into());
    let runner = open_as(Framework::Django, &bench);
    let of = |text: &str| runner.settings("shop/settings/base.py", text);
    assert_eq!(of(chosen), of(&format!("APPS = ['a']\n{chosen}")));
    assert_ne!(of(chosen), of(&chosen.replace("Quick", "Other")));
    assert_eq!(of("APPS = []"), None);
    let steering = "manage.py shop/runner.py shop/settings/test.py unittest.py \
                    books/management/commands/test.py";
    for path in steering.split_whitespace() {
        assert!(runner.settings(path, "a = 1").is_some(), "{path}");
    }
}

const PLAIN: &str = "import unittest\nfrom books.models import Book\n\
                     class Plain(unittest.TestCase):\n    \
                     def test_it(self): self.assertEqual(Book.objects.count(), 0)\n";

#[test]
fn a_file_that_does_not_load_leaves_no_test_with_the_real_database() {
    let bench = site();
    // The second is in no package, so it takes a label to find it.
    bench.write(&[("books/tests.py", "from .models import Shelf"), ("more/test_a.py", PLAIN)]);
    let run = bench.run(&open_as(Framework::Django, &bench), Selection::All);
    assert_eq!(outcomes(&run), ["Plain::test_it Passed"]);
    assert!(!bench.root.join("db").exists());
}

#[test]
fn a_test_database_is_kept_only_if_it_is_the_real_one() {
    let cases = [("other", "--keepdb", false), ("db", "--keepdb", true), ("db", "", true)];
    for (name, flag, is_kept) in cases {
        let mut bench = site();
        let settings = format!(
            "from settings import *\nDATABASES['default']['TEST'] = {{'NAME': '{name}'}}\n"
        );
        bench.write(&[("kept.py", &settings), (name, "")]);
        bench.config.command = Some(format!("python manage.py test {flag} --settings=kept"));
        let mut runner = open_as(Framework::Django, &bench);
        runner.path = env::join_paths([tool("django/bin"), "/bin".into()]).unwrap();
        let run = bench.run(&runner, Selection::All);
        match flag {
            "" => crate::harness::bench::assert_unsound(&run, "would drop the real database"),
            _ => assert!(test(&run, "test_waits").passed()),
        }
        assert_eq!(bench.root.join(name).exists(), is_kept, "{name}");
    }
}
