//! Projects, command lines and settings, with no SDK.

use std::collections::BTreeSet;
use std::path::Path;

use super::super::command::{Command, Verb};
use super::super::platform::Launch;
use super::super::scope::Scope;
use super::super::settings::Settings;
use super::super::{Framework, Project, Solution, detect};
use super::bench;
use super::solutions::{self, TEST_PROJECT, WORDS, test_project};

#[test]
fn a_solution_knows_its_projects_and_who_tests_a_file() {
    let mut files = solutions::web_api();
    files.remove("Blog.slnx");
    let entry =
        |path| format!("Project(\"{{9A19}}\") = \"x\", \"{path}\", \"{{1}}\"\nEndProject\n");
    let listed = [r"tests\Blog.Tests\Blog.Tests.csproj", r"e2e\Flows.Tests\Flows.Tests.csproj"];
    let shared = r#"<Project><ItemGroup Condition="$(MSBuildProjectName.EndsWith('Tests'))">
        <PackageReference Include="NUnit;NUnit3TestAdapter" /></ItemGroup></Project>"#;
    let indirect = r#"<Project><ItemGroup><ProjectReference Include="../Kit/Kit.csproj" /></ItemGroup></Project>"#;
    let more = [
        ("Blog.sln", listed.map(entry).concat()),
        ("e2e/Directory.Build.props", shared.into()),
        ("e2e/Flows.Tests/Flows.Tests.csproj", indirect.into()),
        ("e2e/Kit/Kit.csproj", test_project("", &["xunit"])),
        ("samples/Old/Old.csproj", test_project("", &["MSTest"])),
    ];
    files.extend(more.map(|(path, text)| (path.to_owned(), text)));
    let solution = Solution::read(&bench(&files).root);

    let tests: Vec<_> = solution.test_projects().map(|it| (it.name(), it.framework())).collect();
    assert_eq!(
        tests,
        [("Flows.Tests", Some(Framework::NUnit)), ("Blog.Tests", Some(Framework::Xunit))]
    );
    assert!(solution.owner(WORDS).unwrap().has_sdk("Microsoft.NET.Sdk.Web"));
    let testers: Vec<_> = solution.testers_of(WORDS).into_iter().map(Project::name).collect();
    assert_eq!(testers, ["Flows.Tests", "Old", "Blog.Tests"]);
}

#[test]
fn tunit_is_run_and_the_rest_is_tested() {
    assert_eq!(detect(&bench(&solutions::library()).site()), Some(Verb::Test));
    let mut project = bench(&solutions::executable_tests());
    assert_eq!(detect(&project.site()), Some(Verb::Run));
    project.config.command = Some("make check".into());
    assert_eq!(detect(&project.site()), None);
    assert_eq!(detect(&bench(&Default::default()).site()), None);
}

#[test]
fn a_project_among_the_files_of_a_go_module_does_not_own_the_root() {
    let files = [("go.mod", "module shop"), ("examples/Client.csproj", "<Project />")];
    let files = files.map(|(path, text)| (path.to_owned(), text.to_owned()));
    assert_eq!(detect(&bench(&files.into()).site()), None);
}

#[test]
fn a_computed_is_test_project_leaves_it_to_the_packages() {
    let is_test = |value: &str, packages: &[&str]| {
        let text = test_project(&format!("<IsTestProject>{value}</IsTestProject>"), packages);
        Project::parse("A.csproj", &text, &[]).is_test()
    };
    let computed = "$(MSBuildProjectName.EndsWith('Tests'))";
    assert!(is_test(computed, &["MSTest"]) && !is_test(computed, &[]));
    assert!(is_test("True", &[]) && !is_test("false", &["MSTest"]));
}

#[test]
fn a_command_keeps_its_options_and_may_not_skip_the_build() {
    let project = bench(&solutions::library());
    let parse = |line| Command::parse(Some(line), Verb::Test, &project.root);
    let line =
        "A=1 dotnet test tests/Blog.Tests -c Release --no-restore --filter 'A&B' -- x=1 2>&1";
    let (command, solution) = (parse(line).unwrap(), Solution::read(&project.root));
    assert_eq!(command.projects(&solution)[0].path, TEST_PROJECT);
    assert_eq!(
        (command.options.join(" "), command.passed_on),
        ("-c Release --filter A&B".into(), vec!["x=1".into()])
    );
    for line in [
        "dotnet test --no-build",
        "dotnet run -- --ignore-exit-code 2",
        "dotnet test || true",
        "dotnet test && echo 'done'",
        "cd a && dotnet test",
        "dotnet test Missing.sln",
    ] {
        assert!(parse(line).is_err(), "{line}");
    }
}

#[test]
fn each_framework_gets_its_documented_options() {
    let methods = Scope::Methods(BTreeSet::from(["N.C.A".into(), "N.C.B".into()]));
    let line = |properties: &str, packages: &[&str]| {
        let project = Project::parse("T.csproj", &test_project(properties, packages), &[]);
        let launch = Launch::of(&project, &Solution::default(), Verb::Test);
        [launch.start("T"), launch.reporting(Path::new("R")), launch.filtering(&methods)]
            .concat()
            .join(" ")
    };
    let switch = |name| format!("<{name}>true</{name}>");
    assert_eq!(
        line("", &["NUnit", "Microsoft.NET.Test.Sdk"]),
        "test T --logger trx --results-directory R --filter FullyQualifiedName~N.C.A|FullyQualifiedName~N.C.B"
    );
    assert_eq!(
        line("", &["xunit.v3"]),
        "run --project T -trx R/results.trx -method N.C.A -method N.C.B"
    );
    assert_eq!(
        line(&switch("UseMicrosoftTestingPlatformRunner"), &["xunit.v3"]),
        "run --project T --report-xunit-trx --results-directory R --filter-method N.C.A N.C.B"
    );
    assert_eq!(
        line(&switch("EnableMSTestRunner"), &["MSTest.TestAdapter"]),
        "run --project T --report-trx --results-directory R --filter FullyQualifiedName=N.C.A|FullyQualifiedName=N.C.B"
    );
    assert_eq!(
        line("", &["TUnit"]),
        "run --project T --report-trx --results-directory R --treenode-filter /*/*/*C/(A)|(B)"
    );
}

#[test]
fn references_may_be_added_and_what_steers_a_run_may_not_change() {
    let files = solutions::library();
    let project = bench(&files);
    let settings = Settings::read(&Solution::read(&project.root), &project.site());
    let old = &files[TEST_PROJECT];
    let with = |xml: &str| {
        settings.of(TEST_PROJECT, &old.replace("</Project>", &format!("{xml}</Project>")))
    };
    let (item, property) = (
        |xml| with(&format!("<ItemGroup>{xml}</ItemGroup>")),
        |name| with(&format!("<PropertyGroup><{name}>false</{name}></PropertyGroup>")),
    );
    let harmless = [
        with("<!-- a note -->"),
        item(r#"<PackageReference Include="Moq" Version="4" />"#),
        item(r#"<None Update="data.json" CopyToOutputDirectory="Always" />"#),
        item(r#"<Using Include="Xunit" />"#),
        property("IsPackable"),
        settings.of("Blog.slnx", "<Solution />"),
    ];
    assert_eq!(harmless, [const { None }; 6]);
    let steering = [
        with(r#"<Target Name="VSTest" />"#),
        item(r#"<Compile Remove="WordsTests.cs" />"#),
        item(r#"<Using Include="Fake" Alias="Assert" />"#),
        property("IsTestProject"),
        property("VSTestTestCaseFilter"),
        property("TestingPlatformCommandLineArguments"),
        settings.of(TEST_PROJECT, &old.replace("Blog.csproj", "Fake.csproj")),
        settings.of(TEST_PROJECT, &format!("<!DOCTYPE Project>{old}")),
        settings.of("src/Directory.Build.rsp", "-p:VSTestNoBuild=true"),
    ];
    assert!(steering.iter().all(Option::is_some), "{steering:#?}");
    let of_run = |xml| settings.of("ci.runsettings", xml);
    assert_eq!(of_run("<A>\n  <B>1</B> <!-- c -->\n</A>"), of_run("<A><B>1</B></A>"));
    assert_ne!(of_run("<A><B>2</B></A>"), of_run("<A><B>1</B></A>"));
}
