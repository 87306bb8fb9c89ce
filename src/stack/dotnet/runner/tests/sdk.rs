//! With the real SDK. Builds are slow, so each test learns much from few runs.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::Command;
use std::thread;
use std::time::SystemTime;

use super::solutions::{
    self, Files, QUICK_START, TEST_PROJECT, WORDS, WORDS_TESTS, XUNIT, test_project,
};
use crate::domain::{Cause, Coverage, Status};
use crate::harness::bench::{Bench, assert_unsound, failure, ids, test};
use crate::harness::{Runner, Selection};
use crate::stack::{runner, source};
use crate::testing::tool;

pub fn bench_for(files: &Files, verb: &str) -> Bench {
    let mut bench = super::bench(files);
    let variables = QUICK_START.map(|(name, value)| format!("{name}={value}")).join(" ");
    let (home, dotnet) = (bench.cache.display(), tool("bin/dotnet"));
    bench.config.command = Some(format!("HOME='{home}' {variables} '{}' {verb}", dotnet.display()));
    bench
}

/// As in a private copy.
fn opened(files: &Files, verb: &str) -> (Bench, Box<dyn Runner>) {
    let mut bench = bench_for(files, verb);
    bench.origin = Some(bench.cache.join("checkout"));
    let runner = runner::open(&bench.site()).unwrap();
    (bench, runner)
}

/// Has NuGet ask for known vulnerabilities at a server that hangs up.
fn audit_in_vain(files: &mut Files) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let source = format!(
        r#"<auditSources><add key="down" value="http://{}/index.json" allowInsecureConnections="true" />
        </auditSources></configuration>"#,
        server.local_addr().unwrap()
    );
    thread::spawn(move || server.incoming().for_each(drop));
    let mut edit = |path: &str, old, new| files.insert(path.into(), files[path].replace(old, new));
    edit("nuget.config", "</configuration>", &source);
    edit("Directory.Build.props", "<NuGetAudit>false", "<NuGetAudit>true");
}

const MIXED: &str = r#"using Xunit;

namespace Blog.Tests;

public abstract class Shared
{
    [Fact] public void IsInherited() => Assert.Equal(new[] { "./staged.csv" }, Directory.GetFiles(".", "*.csv"));
}

public class WordsTests : Shared
{
    [Theory]
    [InlineData("a b", 2)]
    [InlineData("a  b", 2)]
    public void 数单词(string text, int count)
    {
        Assert.Equal(count,
            Words.Count(text));
    }

    [Fact(Skip = "later")] public void IsSkipped() => Assert.True(false);

    public class Inner
    {
        [Fact(DisplayName = "is a stub")] public void Throws() => throw new NotImplementedException();
    }
}
"#;

#[test]
fn vstest_runs_each_project_and_never_a_stale_build() {
    let mut files = solutions::library();
    files.remove("Blog.slnx");
    files.insert(WORDS_TESTS.into(), MIXED.into());
    files.insert("tests/More/More.csproj".into(), files[TEST_PROJECT].clone());
    let lacking =
        "public class T { [Xunit.Fact] public void A() { Blog.Words.Longest(\"a\"); Helper(); } }";
    files.insert("tests/More/T.cs".into(), lacking.into());
    for name in ["staged", "planted"] {
        files.insert(format!("tests/Blog.Tests/bin/Debug/net10.0/{name}.csv"), String::new());
    }
    audit_in_vain(&mut files);
    let (bench, runner) = opened(&files, "test");
    let stage = "git init -q && git add -f tests/*/bin/*/*/staged.csv";
    assert!(
        Command::new("sh").args(["-c", stage]).current_dir(&bench.root).status().unwrap().success()
    );
    let before = bench.files();

    let run = bench.run(&*runner, Selection::All);
    let expected = [
        "Blog.Tests.WordsTests+Inner.Throws [is a stub]",
        "Blog.Tests.WordsTests.IsInherited",
        "Blog.Tests.WordsTests.IsSkipped",
        r#"Blog.Tests.WordsTests.数单词(text: "a  b", count: 2)"#,
        r#"Blog.Tests.WordsTests.数单词(text: "a b", count: 2)"#,
    ];
    assert_eq!(ids(&run), expected);
    assert_eq!(test(&run, "IsSkipped").status, Status::Skipped);
    let inherited = test(&run, "IsInherited");
    assert_eq!((inherited.line, &inherited.status), (Some(7), &Status::Passed));
    assert_eq!(test(&run, "stub]").names, ["WordsTests", "Inner", "Throws"]);
    assert_eq!(failure(&run, "stub]").0, &Cause::Stub);
    let (cause, row) = failure(&run, expected[3]);
    assert_eq!((cause, row.file.as_str(), row.line), (&Cause::Assertion, WORDS_TESTS, Some(17)));
    assert_eq!(
        [&row.expected, &row.actual, &row.assertion],
        ["2", "3", "Assert.Equal(count, Words.Count(text));"]
    );
    let causes: Vec<_> =
        run.load_errors.iter().map(|it| (it.file.as_deref().unwrap(), &it.cause)).collect();
    assert_eq!(
        causes,
        [("tests/More/T.cs", &Cause::UnknownName), ("tests/More/T.cs", &Cause::MissingOwnName)]
    );

    let rewrite_in_the_past = |old, new| {
        bench.write(&[(WORDS, &files[WORDS].replace(old, new))]);
        File::open(bench.root.join(WORDS)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    };
    let rows = [test(&run, expected[4]).clone()];
    rewrite_in_the_past("' '", "'_'");
    let again = bench.run(&*runner, Selection::Tests(&rows));
    assert_eq!((ids(&again).as_slice(), again.load_errors.len()), (&expected[3..], 0));
    assert_eq!(failure(&again, expected[4]).1.actual, "1");

    // Files that are put back need no build, also after another one.
    rewrite_in_the_past("return 0;", "return -1;");
    assert!(test(&bench.run(&*runner, Selection::Tests(&rows)), expected[4]).passed());
    rewrite_in_the_past("' '", "'_'");
    let digests = bench.cache.join("dotnet/obj").join(bench.root.strip_prefix("/").unwrap());
    let digest =
        || fs::read(digests.join("src/Blog/Blog.csproj/Debug/net10.0/sources.digest")).unwrap();
    let built = digest();
    let kept = bench.run(&*runner, Selection::Tests(&rows));
    assert_eq!((&*failure(&kept, expected[4]).1.actual, digest()), ("1", built));

    rewrite_in_the_past("return 0;", "Environment.Exit(0);");
    bench.write(&[(WORDS_TESTS, &MIXED.replace("a  b", ""))]);
    assert_unsound(&bench.run(&*runner, Selection::Tests(&rows)), "Blog.Tests");
    assert_eq!(bench.files(), before);
    assert!(!bench.root.join("src/Blog/bin").exists());
}

#[test]
fn a_test_program_is_run_measured_and_also_started_by_dotnet_test() {
    let mut files = solutions::executable_tests();
    let other = files[WORDS_TESTS].replace("WordsTests", "OtherTests").replace("(2)", "(3)");
    files.insert("tests/Blog.Tests/OtherTests.cs".into(), other);
    let (mut bench, runner) = opened(&files, "run");
    assert_eq!(runner.name(), "dotnet-run");
    let own = [WORDS_TESTS.to_owned()];
    let coverage = bench.ask(Selection::Files(&own), false, |it| runner.coverage(it)).unwrap();
    let Coverage::Measured(measured) = coverage else { panic!("{coverage:?}") };
    assert_eq!([7, 9, 11].map(|line| measured[WORDS].lines[&line]), [true, false, true]);

    let run = bench.run(&*runner, Selection::All);
    let (cause, failed) = failure(&run, "OtherTests.CountsWords");
    assert_eq!((cause, &*failed.expected, &*failed.actual), (&Cause::Assertion, "3", "2"));

    let mode = r#"{ "test": { "runner": "Microsoft.Testing.Platform" } }"#;
    fs::write(bench.root.join("global.json"), mode).unwrap();
    bench.config.command =
        bench.config.command.map(|line| line.replace("' run", "' test Blog.slnx"));
    let runner = runner::open(&bench.site()).unwrap();
    let run =
        bench.run(&*runner, Selection::Tests(&[test(&run, "WordsTests.CountsWords").clone()]));
    assert_eq!(ids(&run), ["Blog.Tests.WordsTests.CountsWords"]);
    assert!(run.tests[0].passed());
}

const OVER_HTTP: &str = r#"using Microsoft.AspNetCore.Mvc.Testing;
using Xunit;

namespace Blog.Tests;

public record Percent(int Value)
{
    public int Value { get; } = Math.Min(Value, 10);
}

public class Money
{
    readonly (int, string) value;
    public Money(int cents, string currency) => value = currency.Length == 3 ? (cents, currency) : throw new ArgumentException();
    public static implicit operator Money(string currency) => new(0, currency);
    public override bool Equals(object? other) => true;
    public override int GetHashCode() => 0;
}

public record Nothing { public Nothing(int ignored) { } }

public class ApiTests(WebApplicationFactory<Program> app) : IClassFixture<WebApplicationFactory<Program>>
{
    [Fact]
    public async Task Polls()
    {
        while (true)
        {
            var expected = "2";
            Assert.Equal(expected, await app.CreateClient().GetStringAsync("/words/a b"));
            return;
        }
    }

    [Fact] public Task HandsOn() => Task.Run(() => Assert.Equal(new[] { -1.5 }, new[] { -1.5 * Words.Count("a") }));

    [Fact] public void Clamps() => Assert.Equal(new Percent(100), new Percent(50 * Words.Count("a")));

    [Fact] public void Validates() => Assert.Equal(new Money(1, "EUR"), new Money(Words.Count("a"), "EUR"));

    [Fact] public void Converts() => Assert.Equal<Money>("EUR", new Money(Words.Count("a"), "EUR"));

    [Fact] public void HasNoOtherValue() => Assert.Equal(new Nothing(1), new Nothing(Words.Count("a")));

    [Fact] public void Throws() { Assert.Throws<NullReferenceException>(() => Words.Count(null!)); }

    [Fact] public void HasManyFields() => Assert.Equal(new Order("EUR"), new Order("EUR".Trim()));

    [Fact] public void HasItems() => Assert.Equal(new[] { new Money(1, "EUR") }, new[] { new Money(Words.Count("a"), "EUR") });

    [Fact] public void HasAnId() { var full = new Volume(100); Assert.Equal(full, new Volume(50 * Words.Count("a"))); }

    [Fact] public void IsGuarded() => Assert.Equal(new Guarded(1), new Guarded(Words.Count("a")));

    [Fact] public void NamesAValue() => Assert.Equal(new Money(byte.MaxValue, "EUR"), new Money(Words.Count("a"), "EUR"));
}

public class Order(string currency) : Money(1, currency)
{
    public (string?, int?, Order?, List<int>?, IReadOnlyList<Money>?, Action?) Unset;
    public (char, Guid, DateTime, DateTimeOffset, TimeSpan, DateOnly, double) Plain = ('a', default, DateTime.MaxValue, default, default, default, double.NaN);
    public (byte[], List<string>, Dictionary<string, int>, object) Held = ([255], [], new() { ["a"] = 1 }, new());
}

public class Volume(int level)
{
    public readonly (int Level, Guid, DateTime) State = (Math.Min(level, 10), Guid.NewGuid(), DateTime.UtcNow);
    public override bool Equals(object? other) => other is Volume it && it.State.Level == State.Level;
    public override int GetHashCode() => 0;
}

public sealed record Guarded(int Value)
{
    class DebugAssertException : Exception;
    public bool Equals(Guarded? other) => Value == other?.Value ? true : throw new DebugAssertException();
    public override int GetHashCode() => 0;
}
"#;

#[test]
fn probed_tests_of_a_web_api_compile_without_a_warning_and_fail_at_their_ends() {
    let mut files = solutions::web_api();
    let path = "tests/Blog.Tests/ApiTests.cs";
    files.insert(
        path.into(),
        source::probe(path, OVER_HTTP, &|_| true, "unbound", &Default::default()).unwrap().text,
    );
    let (bench, runner) = opened(&files, "test");
    let run = bench.run(&*runner, Selection::All);
    assert!(test(&run, "IsHealthy").passed());
    for name in ["Polls", "HandsOn", "Clamps", "HasAnId"] {
        assert_eq!(failure(&run, name).1.summary(), "expected 0, got 1", "{name}");
    }
    for (name, said) in [
        ("Throws", "No exception was thrown"),
        ("Validates", "unbound:39"),
        ("Converts", "unbound?41 a wrong value throws ArgumentException"),
        ("HasNoOtherValue", "unbound?43 no other value"),
        ("HasManyFields", "unbound:47"),
        ("HasItems", "unbound:49"),
        ("NamesAValue", "unbound:55"),
        ("IsGuarded", "unbound?53 a wrong value throws DebugAssertException"),
    ] {
        let message = &failure(&run, name).1.message;
        assert!(message.contains(said), "{name}: {message}");
    }
}

#[test]
fn rows_that_read_alike_run_despite_a_warning_and_a_plain_run_leaves_no_build() {
    let rows = "public class T {
        [Xunit.Theory, Xunit.InlineData(1), Xunit.InlineData(1L)]
        public void A(object row) => Xunit.Assert.True(row is long);
    }";
    let mut files = solutions::library();
    files.insert(
        WORDS_TESTS.into(),
        rows.replace("{\n", "{ string s = null;\n").replace("(row is", "(s == null && row is"),
    );
    let (bench, runner) = opened(&files, "test --blame");
    let before = bench.files();
    let run = bench.run(&*runner, Selection::All);
    assert!(run.load_errors[0].failure.message.starts_with("CS8625"), "{run:#?}");
    assert!(run.tests.len() == 2 && !test(&run, " #2").passed(), "{run:#?}");
    bench.write(&[(WORDS_TESTS, &rows.replace("(1)", "(2L)"))]);
    assert_eq!(bench.passes_plainly(&*runner), Some(true));
    assert_eq!(bench.files(), before);
}

const NUNIT_ROWS: &str = r#"using NUnit.Framework;

namespace Rows;

public class T
{
    static IEnumerable<TestCaseData> Texts() => new[] { new TestCaseData("a").SetName("one. word") };

    [TestCaseSource(nameof(Texts))] public void Counts(string text) => Assert.That(Blog.Words.Count(text), Is.EqualTo(2));

    [TestCase(1, TestName = "{m} of {a}")] public void Passes(int number) => Assert.That(number, Is.Positive);
}
"#;

const MS_TEST: &str = r#"using Microsoft.VisualStudio.TestTools.UnitTesting;

[TestClass]
public class T
{
    [TestMethod, DataRow(2)] public void Counts(int count) => Assert.AreEqual(count, Blog.Words.Count("a"));
}
"#;

const XUNIT_3: &str = r#"using Xunit;

public class T
{
    [Fact(Explicit = true)] public void OnlyWhenAsked() => Assert.Fail();

    [Theory, InlineData("a\\b")] public void Quotes(string text) => Assert.Equal("x", text);
}
"#;

#[test]
fn each_project_is_run_as_msbuild_sets_it_up_and_the_users_build_stays() {
    let mut files = solutions::library();
    let host = "Microsoft.NET.Test.Sdk";
    let imported = test_project("", &XUNIT[..3]).replace(r#" Sdk="Microsoft.NET.Sdk""#, "");
    let importing = r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework />
        <TargetFrameworks>net48;net10.0</TargetFrameworks><LangVersion>latest</LangVersion>
        </PropertyGroup><Import Project="../../eng/tests.xml" /></Project>"#;
    let reads = r#"public class T { [Xunit.Fact] public void Reads() =>
        Xunit.Assert.Equal("a", File.ReadAllText("../../../../want.txt")); }"#;
    let shared =
        "<Platform>x64</Platform><BaseIntermediateOutputPath>tmp/</BaseIntermediateOutputPath>";
    let shared =
        files["Directory.Build.props"].replace("<Nullable>", &format!("{shared}<Nullable>"));
    let without_report = "<EnableNUnitRunner>true</EnableNUnitRunner><OutputType>Exe</OutputType>";
    let teardown =
        "T\n{ [OneTimeTearDown] public void End() => throw new IOException(\"No:\\ndisk\");";
    let more = [
        ("Directory.Build.props", shared),
        ("eng/tests.xml", imported.replace("<ProjectReference", "<None")),
        (TEST_PROJECT, importing.into()),
        (WORDS_TESTS, reads.into()),
        ("tests/Blog.Tests/want.txt", "a".into()),
        ("tests/Blog.Tests/tmp/Old.cs", "not C#".into()),
        ("tests/Blog.Tests/bin/x64/Debug/net10.0/Blog.Tests.dll", "the user's".into()),
        ("tests/Rows/Rows.csproj", test_project("", &[host, "NUnit", "NUnit3TestAdapter"])),
        ("tests/Rows/T.cs", NUNIT_ROWS.into()),
        ("tests/Bare/Bare.csproj", test_project(without_report, &["NUnit", "NUnit3TestAdapter"])),
        ("tests/Bare/T.cs", NUNIT_ROWS.replace("Rows;", "Bare;").replace("T\n{", teardown)),
        (
            "tests/Three/Three.csproj",
            test_project("<OutputType>Exe</OutputType>", &[host, "xunit.v3"]),
        ),
        ("tests/Three/T.cs", XUNIT_3.into()),
        (
            "tests/Vs/Vs.csproj",
            test_project("", &[host, "MSTest.TestAdapter", "MSTest.TestFramework"]),
        ),
        ("tests/Vs/T.cs", MS_TEST.into()),
        (
            "apps/Broken/Broken.csproj",
            test_project("<TargetFramework>net99.0</TargetFramework>", &[]),
        ),
    ];
    files.remove("Blog.slnx");
    files.extend(more.map(|(path, text)| (path.to_owned(), text)));
    let mut bench = bench_for(&files, "test");
    // Microsoft.Testing.Platform then colours what it prints.
    bench.config.command = bench.config.command.map(|command| format!("CI=true {command}"));
    let (runner, before) = (runner::open(&bench.site()).unwrap(), bench.files());

    let run = bench.run(&*runner, Selection::All);
    let expected = [
        "Bare.T.Counts [one. word]",
        "Bare.T.OneTimeTearDown",
        "Bare.T.Passes [Passes of (1)]",
        "Blog.Tests::T.Reads",
        "Rows.T.Counts [one. word]",
        "Rows.T.Passes [Passes of (1)]",
        "Three::T.OnlyWhenAsked",
        r#"Three::T.Quotes(text: "a\\b")"#,
        "Vs::T.Counts(2)",
    ];
    assert_eq!((ids(&run), &run.load_errors), (expected.into(), &Vec::new()));
    assert_eq!(run.left_out == ["Blog.Tests for net48"], which::which("mono").is_err());
    assert!(test(&run, "Reads").passed());
    assert_eq!(test(&run, "OnlyWhenAsked").status, Status::Skipped);
    assert_eq!(failure(&run, expected[7]).1.expected, r#""x""#);
    assert!(failure(&run, expected[1]).1.summary().ends_with("IOException : No: ↵ disk"));
    assert_eq!(failure(&run, expected[8]).1.summary(), "expected 2, got 1");
    for row in [expected[0], expected[4]] {
        assert_eq!((test(&run, row).line, &*failure(&run, row).1.actual), (Some(9), "1"));
    }
    let again = bench.run(&*runner, Selection::Tests(&[test(&run, expected[4]).clone()]));
    assert!(ids(&again).contains(&expected[4]), "{again:#?}");
    assert_eq!(bench.files(), before);
    let users = bench.root.join("tests/Blog.Tests/bin/x64/Debug/net10.0/Blog.Tests.dll");
    assert_eq!(fs::read_to_string(users).unwrap(), "the user's");
}
