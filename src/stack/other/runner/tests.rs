//! With shell commands as the test tool. `tests/cli/gates/command.rs` drives a real one.

use super::*;
use crate::domain::{Cause, Ending};
use crate::harness::Selection;
use crate::harness::bench::{Bench, assert_unsound, failure, ids, test};
use crate::stack::runner::open;

const PASS: &str = "<testsuite name='A'><testcase classname='A' name='a'/></testsuite>";

fn bench(command: &str, files: &[(&str, &str)]) -> Bench {
    let mut bench = Bench::with(&[&[("pass.xml", PASS)], files].concat());
    bench.config.command = Some(format!("mkdir -p out && {command}"));
    bench.config.reports = vec!["out/*.xml".into()];
    bench
}

fn run(command: &str, files: &[(&str, &str)]) -> SuiteRun {
    let bench = bench(command, files);
    bench.run(&*open(&bench.site()).unwrap(), Selection::All)
}

#[test]
fn only_reports_of_this_run_count_and_new_ones_are_taken_away() {
    let stale = PASS.replace("'a'", "'stale'");
    let bench = bench("cp pass.xml out/a.xml && cp pass.xml out/b.xml", &[("out/old.xml", &stale)]);
    let run = bench.run(&*open(&bench.site()).unwrap(), Selection::All);
    assert_eq!(ids(&run), ["A::a", "A::a #2"]);
    assert_eq!(bench.files(), ["out/old.xml", "pass.xml"]);
    assert_eq!(ids(&self::run("cp -p pass.xml out/old.xml", &[("out/old.xml", &stale)])), ["A::a"]);
}

#[test]
fn a_run_without_a_whole_fresh_report_that_agrees_with_its_exit_is_unsound() {
    assert_unsound(&run("true", &[]), "out/*.xml was not written");
    assert_unsound(&run("true", &[("out/a.xml", PASS)]), "left from an earlier run");
    assert_unsound(&run("head -c 55 pass.xml >out/a.xml", &[]), "cut off");
    assert_unsound(&run("cp pass.xml out && exit 1", &[]), "shows no failure");
    assert_unsound(&run("cp pass.xml out && kill -9 $$", &[]), "cut short");
    let stray = PASS.replace("/></", "/><error message='bad plan'/></");
    assert_unsound(&run("cp stray.xml out", &[("stray.xml", &stray)]), "bad plan");
}

#[test]
fn what_keeps_tests_from_running_is_a_load_error() {
    let uncompiled = run("echo 'a.c:1: no' && exit 2", &[]);
    assert!(uncompiled.tests.is_empty());
    assert!(uncompiled.load_errors[0].failure.message.contains("a.c:1: no"));
    let report = "<testsuite name='a.test.js'><testcase classname='Test suite failed to run' \
                  name='a.test.js'><error>Cannot find module</error></testcase></testsuite>";
    let unloaded = run("cp r.xml out; exit 1", &[("r.xml", report), ("a.test.js", "")]);
    assert_eq!((unloaded.tests.len(), unloaded.ending), (0, Ending::Finished));
    assert_eq!(unloaded.load_errors[0].file.as_deref(), Some("a.test.js"));
    let empty = run("echo 'No tests executed!' && exit 1", &[]);
    assert!(ids(&empty).is_empty() && empty.load_errors.is_empty());
}

#[test]
fn talk_of_no_tests_excuses_neither_a_bad_report_nor_a_crash() {
    assert_unsound(&run("echo '? a [no test files]'", &[]), "was not written");
    assert_unsound(&run("head -c 55 pass.xml >out/a.xml; echo 'No tests'", &[]), "cut off");
    assert_eq!(run("echo 'no tests ran'; echo FAIL; exit 1", &[]).suite_blockers().count(), 1);

    let mut bench = bench("echo 'no tests ran'", &[]);
    let crashing = TestConfig { command: Some("exit 2".into()), ..bench.config.clone() };
    let suites = [("a".to_owned(), bench.config), ("b".to_owned(), crashing)].into();
    bench.config = TestConfig { suites, ..TestConfig::default() };
    let run = bench.run(&*open(&bench.site()).unwrap(), Selection::All);
    assert_eq!(Vec::from_iter(run.suite_blockers().map(|it| &*it.failure.test)), ["exit 2"]);
}

#[test]
fn a_test_that_only_sounds_like_a_load_error_is_a_test() {
    let names = ["initializationError", "initializationErrorIsTold", "a collection failure ends"];
    let cases =
        names.map(|it| format!("<testcase classname='A' name='{it}'><failure/></testcase>"));
    let report = format!("<testsuite name='A'>{}</testsuite>", cases.concat());
    let run = run("cp r.xml out", &[("r.xml", &report)]);
    assert_eq!(ids(&run), ["A::a collection failure ends", "A::initializationErrorIsTold"]);
    assert_eq!(run.load_errors.len(), 1);
}

#[test]
fn results_are_traced_to_their_source() {
    let mocha = "describe('slug', () => {\n  it('joins', () => {});\n  it('drops', () => {});\n});\n\
                 describe('count', () => {\n  it('joins', () => {});\n});";
    let report = "<testsuite name='Mocha'>
        <testcase name='slug joins' classname='joins'/><testcase name='count joins' classname='joins'/>
        <testcase name='slug drops' classname='drops'>
          <failure message='expected 4 to equal 3'>at x (/ci/test/a.js:3:9)</failure></testcase>
        <testcase classname='Elixir.Blog.SlugTest' name='test joins'/>
        <testcase classname='Ns' name='rows with data set #0' file='./spec/b.rb' line='4'/></testsuite>";
    let files = [("test/a.js", mocha), ("test/blog/slug_test.exs", ""), ("spec/b.rb", "")];
    let run = run("cp r.xml out", &[&files[..], &[("r.xml", report)]].concat());
    let place = |name| (test(&run, name).file.as_deref().unwrap(), test(&run, name).line);
    assert_eq!(place("slug joins"), ("test/a.js", Some(2)));
    assert_eq!(place("count joins"), ("test/a.js", Some(6)));
    assert_eq!(place("test joins"), ("test/blog/slug_test.exs", None));
    assert_eq!((place("#0"), &*test(&run, "#0").family), (("spec/b.rb", Some(4)), "Ns::rows"));
    let (cause, failure) = failure(&run, "drops");
    assert_eq!((cause, failure.line), (&Cause::Assertion, Some(3)));
    assert_eq!((&*failure.expected, &*failure.assertion), ("3", "it('drops', () => {});"));
}

#[test]
fn coverage_is_merged_from_whole_fresh_reports() {
    let one = "SF:a.c\nDA:1,1\nDA:2,0\nend_of_record\n";
    let other = "<coverage><packages><class filename='a.c'><line number='2' hits='1'/></class>\
                 </packages></coverage>";
    let mut bench = bench("true", &[("one", one), ("other", other), ("cut", "SF:a.c\nDA:1,1")]);
    let mut measure = |command: &str| {
        bench.config.coverage_reports = vec!["*.cov".into()];
        bench.config.coverage_command = Some(command.into());
        bench.coverage(&*open(&bench.site()).unwrap())
    };
    let Coverage::Measured(files) = measure("cp one 1.cov && cp other 2.cov") else { panic!() };
    assert_eq!(files["a.c"].lines, [(1, true), (2, true)].into());
    for command in ["true", "cp cut 1.cov"] {
        assert!(matches!(measure(command), Coverage::Unavailable { .. }), "{command}");
    }
}

#[test]
fn the_commands_scripts_and_the_tools_settings_are_frozen_but_not_what_it_compiles() {
    let compiled = ["src/a.c", "cipher.c", "src/latest.c", "out/r.xml"];
    let scripts = ["ci/all.py", "runTests.sh", "ci.py", "smoke.js"];
    let named = [&compiled[..], &scripts].concat();
    let files: Vec<_> =
        named.iter().map(|it| (*it, "")).chain([("check.sh", "#!/bin/sh")]).collect();
    let steps = "A=b python3.12 -u ci.py cipher.c && ./smoke.js && npm run unit";
    let bench = bench(&format!("./check.sh {} && {steps}", named.join(" ")), &files);
    let runner = open(&bench.site()).unwrap();
    let steers = |path| runner.settings(path, "x").is_some();
    assert_eq!(["check.sh", "phpunit.xml.dist", ".rspec"].map(steers), [true; 3]);
    assert_eq!((scripts.map(steers), compiled.map(steers)), ([true; 4], [false; 4]));
    let manifest = r#"{"scripts": {"unit": "mocha", "start": "node ."}, "version": "2"}"#;
    assert_eq!(runner.settings("package.json", manifest).unwrap(), r#"{"scripts.unit":"mocha"}"#);
}

#[test]
fn a_command_needs_reports() {
    let mut bench = Bench::with(&[]);
    bench.config.runner = Some("command".into());
    assert!(open(&bench.site()).err().unwrap().message.contains("`reports`"));
}

/// The id and the outcome of each test, from suites with one case each.
fn outcomes_in(suites: &[(&str, bool)]) -> Vec<(String, bool)> {
    let suite = |(name, passes): &(&str, bool)| {
        let fault = if *passes { "" } else { "<failure/>" };
        let case = format!("<testcase classname='Cart' name='works'>{fault}</testcase>");
        name.rsplit('|')
            .fold(case, |inner, it| format!("<testsuite name='{it}'>{inner}</testsuite>"))
    };
    let report =
        format!("<testsuites>{}</testsuites>", String::from_iter(suites.iter().map(suite)));
    let run = run(r#"sed "s|ROOT|$PWD|" r.xml >out/r.xml"#, &[("r.xml", &report)]);
    let mut all: Vec<_> = run.tests.iter().map(|it| (it.id.to_string(), it.passed())).collect();
    all.sort();
    all
}

#[test]
fn a_suite_is_in_an_id_as_far_as_it_tells_more_and_stays_the_same() {
    for (suites, id) in [
        ("short", "short > Cart::works"),
        ("GET /users/list", "GET /users/list > Cart::works"),
        ("pytest", "Cart::works"),
        ("ROOT/phpunit.xml|Unit|Cart|Cart::works", "Cart::works"),
        ("ROOT/spec/a.js", "spec/a.js > Cart::works"),
        ("/tmp/x7Yq/run", "Cart::works"),
        ("unit (2026-03-01T10:00:00)", "unit > Cart::works"),
        ("unit Sun Mar  1 10:00:00 2026", "unit > Cart::works"),
        ("unit-1772359200", "unit > Cart::works"),
    ] {
        assert_eq!(outcomes_in(&[(suites, true)]), [(id.into(), true)]);
    }
}

#[test]
fn namesakes_keep_their_ids_in_any_order() {
    for (passing, failing, expected) in [
        ("long", "short", ["long > Cart::works", "short > Cart::works"]),
        ("one|Cart", "two|Cart", ["Cart::works [one]", "Cart::works [two]"]),
        ("Cart", "Cart", ["Cart::works", "Cart::works #2"]),
    ] {
        let expected = [(expected[0].into(), true), (expected[1].into(), false)];
        assert_eq!(outcomes_in(&[(passing, true), (failing, false)]), expected);
        assert_eq!(outcomes_in(&[(failing, false), (passing, true)]), expected);
    }
}

#[test]
fn a_number_that_a_test_has_in_its_name_is_not_given_again() {
    let cases = ["a", "a", "a #2"].map(|it| format!("<testcase classname='A' name='{it}'/>"));
    let run =
        run("cp r.xml out", &[("r.xml", &format!("<testsuite>{}</testsuite>", cases.concat()))]);
    assert_eq!(
        Vec::from_iter(run.tests.iter().map(|it| &*it.id.0)),
        ["A::a", "A::a #3", "A::a #2"]
    );
}
