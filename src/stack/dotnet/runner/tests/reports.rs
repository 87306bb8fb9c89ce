//! Reports and build errors in the forms that the real frameworks and the compiler give them.

use super::super::diagnostics::Diagnostic;
use super::super::locate::Sources;
use super::super::{diagnostics, reports, results};
use super::solutions::{self, TEST_PROJECT, WORDS, WORDS_TESTS};
use super::{bench, blog};
use crate::domain::Cause;
use crate::harness::formats::{Case, Fault, Outcome, Report};
use crate::process::Exit;

#[test]
fn every_frameworks_way_of_naming_a_test_leads_to_its_source() {
    let project = bench(&solutions::library());
    let tests = "namespace Blog.Tests;\nclass C {\n[Test] void A(int x) {}\n[Fact(DisplayName = \"Adds up\")] void B() {}\n}";
    project.write(&[
        (WORDS_TESTS, tests),
        ("tests/Blog.Tests/A.cs", &tests.replace("Blog.Tests", "Other")),
        (
            "tests/Blog.Tests/D.cs",
            "namespace Blog.Tests;\nclass D { class In { [Test] void A() {} } }",
        ),
        (
            "tests/Blog.Tests/E.cs",
            "namespace Blog.Tests;\nclass E<T> { class In { [Test] void A() {} } }",
        ),
    ]);
    let solution = blog();
    let tests = solution.project(TEST_PROJECT).unwrap();
    let sources = Sources::of(tests, &solution, &project.root);
    let reader = results::Reader { project: tests, sources: &sources, root: &project.root };
    for (class, method, name, id, file, line) in [
        ("Blog.Tests.C", "A(1.5)", "A(1.5)", "Blog.Tests.C.A(1.5)", WORDS_TESTS, 3),
        ("Blog.Tests.C", "A", "A (1,2)", "Blog.Tests.C.A(1,2)", WORDS_TESTS, 3),
        (
            "Blog.Tests.C",
            "Blog.Tests.C.A(x: 1)",
            "Blog.Tests.C.A(x: 1)",
            "Blog.Tests.C.A(x: 1)",
            WORDS_TESTS,
            3,
        ),
        ("Blog.Tests.C", "Adds up", "Adds up", "Blog.Tests.C.Adds up", WORDS_TESTS, 4),
        ("Blog.Tests.E`1+In", "A", "A", "Blog.Tests.E`1+In.A", "tests/Blog.Tests/E.cs", 2),
        ("Other.C", "B", "Adds up", "Blog.Tests::Other.C.B [Adds up]", "tests/Blog.Tests/A.cs", 4),
    ] {
        let (class, method, name) = (class.into(), Some(method.into()), name.into());
        let test = reader.test(&Case { class, method, name, ..Case::default() });
        assert_eq!((&*test.id.0, test.file.as_deref(), test.line), (id, Some(file), Some(line)));
    }
}

#[test]
fn the_exit_status_must_agree_with_the_report() {
    let report = |outcome, error: &str| {
        let cases = vec![Case { outcome, ..Case::default() }];
        [Report { cases, errors: vec![error.into()], failed: !error.is_empty() }]
    };
    let failed = || Outcome::Failed(Fault::default());
    for (outcome, error, code, is_sound) in [
        (Outcome::Passed, "", 0, true),
        (failed(), "Exit code indicates failure: '2'", 2, true),
        (Outcome::Skipped, "", 8, true),
        (failed(), "", 0, false),
        (failed(), "", 13, false),
        (failed(), "The active test run was aborted. Reason: crashed", 1, false),
        (failed(), "[xUnit.net 00:01:00.83] Catastrophic failure: Test process crashed", 1, false),
        (failed(), "Test host process pid: 4208 crashed.", 2, false),
        (Outcome::Passed, "", 1, false),
        (Outcome::Passed, "An adapter threw", 0, false),
    ] {
        let doubt = results::doubt(&report(outcome, error), Exit::Code(code), "");
        assert!(doubt.iter().all(|it| it.contains(error)), "{doubt:?}");
        assert_eq!(doubt.is_none(), is_sound, "{error} {code}: {doubt:?}");
    }
}

#[test]
fn only_a_name_that_the_code_could_gain_is_missing() {
    let project = bench(&solutions::library());
    let solution = blog();
    let cause = |file: &str, code: &str, error: &str| {
        let output =
            format!("{}(1,2): error {error} [/a/b.csproj]", project.root.join(file).display());
        project.write(&[(file, code), ("output", &output)]);
        let sources =
            Sources::of(solution.project(TEST_PROJECT).unwrap(), &solution, &project.root);
        let errors = diagnostics::read(&project.root.join("output"));
        errors.first().unwrap().load_error(&project.root, &solution, &sources).cause
    };
    let no_type = |name| format!("CS0246: The type or namespace name '{name}' could not be found");
    let no_name = |name| format!("CS0103: The name '{name}' does not exist in the current context");
    let no_member =
        |owner, name| format!("CS1061: '{owner}' does not contain a definition for '{name}'");
    let not_in = |owner| {
        format!("CS0234: The type or namespace name 'X' does not exist in the namespace '{owner}'")
    };
    let no_overload = |name| format!("CS1501: No overload for method '{name}' takes 2 arguments");
    let library = |name: &str| Cause::UnknownLibrary(name.into());
    for (code, error, expected) in [
        ("new Slug();", no_type("Slug"), Cause::MissingOwnName),
        ("new Count();", no_type("Count"), Cause::MissingOwnName),
        ("Slug.Of(1);", no_name("Slug"), Cause::MissingOwnName),
        ("it.Longest();", no_member("Words", "Longest"), Cause::MissingOwnName),
        ("using Blog.X;", not_in("Blog"), Cause::MissingOwnName),
        ("Words.Count(1, 2);", no_overload("Count"), Cause::MissingOwnName),
        ("using Moq;", no_type("Moq"), library("Moq")),
        ("using Microsoft.X;", not_in("Microsoft"), library("Microsoft.X")),
        ("new Mock<I>();", no_type("Mock<>"), Cause::UnknownName),
        ("[Fakt]", no_type("Fakt"), Cause::UnknownName),
        ("Words.Count(1);", no_name("Words"), Cause::UnknownName),
        ("resutl.Trim();", no_name("resutl"), Cause::UnknownName),
        ("it.Should();", no_member("Words", "Should"), Cause::UnknownName),
        ("it.Lenght;", no_member("string", "Lenght"), Cause::UnknownName),
        ("Assert.Null(1, 2);", no_overload("Null"), Cause::Setup),
        ("var a", "CS1002: ; expected".into(), Cause::Syntax),
        (
            "",
            "NU1101: Unable to find package Left.Pad. No packages exist".into(),
            library("Left.Pad"),
        ),
    ] {
        assert_eq!(cause(WORDS_TESTS, code, &error), expected, "{code}");
    }
    assert_eq!(cause(WORDS, "new Slug();", &no_type("Slug")), Cause::Setup);
}

#[test]
fn an_error_of_several_lines_is_one_and_belongs_to_its_project() {
    let project = bench(&solutions::library());
    let own = project.root.join(TEST_PROJECT);
    let line =
        |text| format!("/sdk/A.targets(7,5): error NETSDK1: {text} [{}::A=b]\n", own.display());
    let output = ["Version conflict.", " A -> B 1", " C -> B 2"].map(line).concat();
    project.write(&[("output", &output.repeat(2))]);
    let errors = diagnostics::read(&project.root.join("output"));
    let [error] = &errors[..] else { panic!("{errors:?}") };
    let error = error.load_error(&project.root, &blog(), &Sources::default());
    assert_eq!(error.failure.summary(), "NETSDK1 Version conflict. A -> B 1 C -> B 2");
    assert_eq!((error.file.as_deref(), error.failure.line), (Some(TEST_PROJECT), None));

    let restores = [" [/sdk/NuGet.targets]", ""].map(|by| {
        ["No xunit", " - Found 2"]
            .map(|it| format!("/A.csproj : error NU1102: {it}{by}\n"))
            .concat()
    });
    project.write(&[("output", &restores.concat())]);
    let errors = diagnostics::read(&project.root.join("output"));
    let said = |it: &Diagnostic| it.load_error(&project.root, &blog(), &Sources::default());
    let said = Vec::from_iter(errors.iter().map(|it| said(it).failure.message));
    assert_eq!(said, ["NU1102 No xunit - Found 2"]);
}

#[test]
fn a_missing_runtime_is_named() {
    let said = "Testhost process exited with error: You must install or update .NET to run this \
                application.\n\nApp: /a/testhost.dll\nArchitecture: x64\n\
                Framework: 'Microsoft.NETCore.App', version '8.0.0' (x64)\n.NET location: /dotnet/";
    assert_eq!(
        results::last_words(said),
        "the runtime Microsoft.NETCore.App 8.0.0 is not installed"
    );
}

#[test]
fn a_long_message_keeps_its_first_line_apart_and_its_inner_exception() {
    let (solution, sources) = (blog(), Sources::default());
    let project = solution.project(TEST_PROJECT).unwrap();
    let reader = results::Reader { project, sources: &sources, root: "/".as_ref() };
    let message = format!("No server\n{}---- IOException : No disk", "tried a port\n".repeat(99));
    let outcome = Outcome::Failed(Fault { message, ..Fault::default() });
    let said = reader.test(&Case { outcome, ..Case::default() }).failure().unwrap().summary();
    assert!(said.starts_with("No server ↵ tried") && said.ends_with("No disk"), "{said}");
    assert!(said.len() < 1000);
}

#[test]
fn a_row_of_a_class_keeps_its_number_whichever_fails() {
    let (solution, sources) = (blog(), Sources::default());
    let project = solution.project(TEST_PROJECT).unwrap();
    let reader = results::Reader { project, sources: &sources, root: "/".as_ref() };
    let failing = |failed: &str, passed: &str| {
        let rows = [(failed, "Failed"), (passed, "Passed")].map(|(id, outcome)| {
            format!(r#"<UnitTestResult testId="{id}" testName="A" outcome="{outcome}" />"#)
        });
        let tests = [failed, passed].map(|id| {
            format!(r#"<UnitTest id="{id}"><TestMethod className="C" name="A" /></UnitTest>"#)
        });
        let (rows, tests) = (rows.concat(), tests.concat());
        let report =
            format!("<TestRun><Results>{rows}</Results>{tests}<ResultSummary /></TestRun>");
        reader.test(&reports::with_rows_numbered(&report).unwrap().cases[0]).id.0
    };
    assert_eq!([failing("a", "b"), failing("b", "a")], ["Blog.Tests::C.A", "Blog.Tests::C.A #2"]);
}

#[test]
fn two_rows_with_one_name_get_a_method_each() {
    let row = |method, result| {
        format!(r#"<test-case fullname="N.C.a.b" methodname="{method}" result="{result}" />"#)
    };
    let rows = row("Fails", "Failed") + &row("Passes", "Passed");
    let report = format!(r#"<test-suite type="TestFixture" fullname="N.C">{rows}</test-suite>"#);
    let case =
        |outcome| Case { class: "N.C.a".into(), name: "b".into(), outcome, ..Case::default() };
    let mut cases = [Outcome::Failed(Fault::default()), Outcome::Passed].map(case);
    reports::name_methods(&mut cases, &report);
    assert_eq!(cases.map(|it| it.class + "." + &it.method.unwrap()), ["N.C.Fails", "N.C.Passes"]);
}
