//! The .NET profiles, with the real SDK and test frameworks.

use serde_json::json;

use crate::script::{Files, idle, swap};
use crate::solutions::{self, QUICK_START, WORDS};
use crate::world::{BAD_INPUT, DONE, World};

fn world_of(mut files: Files, settings: &str) -> World {
    files.insert("provegreen.toml".into(), settings.into());
    let mut world = World::new(&files);
    world.variables.extend(QUICK_START.map(|(name, value)| (name.into(), value.into())));
    world
}

/// The file for the new tests of [`WORDS`], whose first is taken.
const MORE_TESTS: &str = "tests/Blog.Tests/WordsCountTests.cs";

fn class(head: &str, members: &str) -> String {
    format!("{head}namespace Blog.Tests;\n\npublic class WordsCountTests\n{{\n{members}}}\n")
}

#[test]
fn unit_takes_a_class_through_its_mutants() {
    let world = world_of(solutions::library(), "[cover]\nmutants = 3");
    let test =
        "    [Fact]\n    public void 空文本没有词() => Assert.Equal(0, Words.Count(\"\"));\n";
    world.script("writer", [idle().and(MORE_TESTS, &class("using Xunit;\n\n", test))]);
    let ran = world.play(&["cover", "Words"]).ends(DONE);
    assert_eq!(world.calls_of("writer")[0].input["test_file"], MORE_TESTS);
    assert_eq!(ran.json["profiles"], json!(["unit"]));
    assert_eq!(ran.json["tests"], json!(["Blog.Tests.WordsCountTests.空文本没有词"]));
    assert_eq!(
        (&ran.json["mutants"]["killed"], &ran.json["mutants"]["total"]),
        (&json!(3), &json!(3))
    );
    let coverage = &ran.json["coverage"];
    assert!(
        coverage["before"].as_f64().unwrap() < 100.0 && coverage["after"] == 100.0,
        "{coverage}"
    );
    assert_eq!(world.git("status --porcelain --ignored"), "");
}

#[test]
fn tunit_starts_the_test_project_as_a_program() {
    let world =
        world_of(solutions::executable_tests(), "[test]\ncoverage = false\n[cover]\nmutants = 1");
    let test = "    [Test]\n    public async Task Empty() => await Assert.That(Words.Count(\"\")).IsEqualTo(0);\n";
    world.script("writer", [idle().and(MORE_TESTS, &class("", test))]);
    let ran = world.play(&["cover", WORDS]).ends(DONE);
    assert_eq!(
        (&ran.json["profiles"], &ran.json["mutants"]["killed"]),
        (&json!(["tunit"]), &json!(1))
    );
    assert!(world.calls_of("writer")[0].prompt.contains("`dotnet run --project"));
}

#[test]
fn integration_may_mend_a_route_but_not_the_logic_behind_it() {
    let (program, tests) = ("src/Blog/Program.cs", "tests/Blog.Tests/ProgramTests.cs");
    let mut files = solutions::web_api();
    let right = files[program].clone();
    files.insert(program.into(), swap(&right, "/words/", "/wrods/"));
    let test = swap(&files[solutions::WORDS_TESTS], "WordsTests", "ProgramTests");
    let test = swap(
        &swap(&swap(&test, "\"ok\"", "\"2\""), "/health", "/words/a b"),
        "IsHealthy",
        "Counts",
    );
    let world = world_of(files, "[test]\ncoverage = false\n[cover]\nmutants = 0");
    world.script("writer", [idle().and(tests, &test)]);
    let bent = swap(&right, "Blog.Words.Count(text)", "2");
    world.script("executor", [idle().and(program, &bent), idle().and(program, &right)]);
    let ran =
        world.play(&["cover", program]).ends(DONE).notes("code-mended").says("its logic differs");
    assert_eq!(
        (&ran.json["profiles"], &ran.json["code_changed"]),
        (&json!(["integration"]), &json!([program]))
    );
    assert_eq!(world.landed(), ["fix", "test"]);
    assert_eq!(world.git("diff --name-only main~2 main~"), program);
    assert_eq!(world.read(program), right);
}

#[test]
fn aspire_asks_for_docker_before_any_agent_is_called() {
    let mut files = solutions::library();
    let host = "var builder = DistributedApplication.CreateBuilder(args);\nbuilder.AddRedis(\"cache\");\nbuilder.Build().Run();\n";
    files.insert("src/Host/Program.cs".into(), host.into());
    let mut world = world_of(files, "");
    world.sh("mkdir ../bin; printf '#!/bin/sh\\necho no engine; exit 1' >../bin/docker; chmod +x ../bin/docker");
    let path = format!("{}:{}", world.outside.join("bin").display(), world.sh("echo $PATH"));
    world.variables.push(("PATH".into(), path));
    world
        .play(&["cover", "src/Host/Program.cs"])
        .ends(BAD_INPUT)
        .says("a Docker engine")
        .says("no engine");
    assert!(world.calls().is_empty());
}
