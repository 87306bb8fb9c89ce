//! Projects, command lines and settings, with no SDK.

use std::collections::BTreeSet;
use std::path::Path;

use super::super::command::{Command, Verb};
use super::super::platform::{Launch, TRX_PACKAGE};
use super::super::scope::Scope;
use super::super::settings::Settings;
use super::super::solution::Solution;
use super::super::{detect, listing};
use super::solutions::{self, TEST_PROJECT};
use super::{bench, blog, project, solution_of};

#[test]
fn the_projects_are_those_that_the_command_or_the_solutions_name() {
    let entry =
        |path| format!("Project(\"{{9A19}}\") = \"x\", \"{path}\", \"{{1}}\"\nEndProject\n");
    let filter = r#"{ "solution": { "path": "..\\A.sln", "projects": ["b\\B.csproj"] } }"#;
    let files = [
        ("A.sln", &*[r"a\A.csproj", r"gone\Gone.csproj", r"D\d.csproj"].map(entry).concat()),
        ("B.slnx", r#"<Project Path="b/B.csproj" /><!-- <Project Path="c/C.csproj" /> -->"#),
        ("ci/Some.slnf", filter),
        ("a/A.csproj", ""),
        ("b/B.csproj", ""),
        ("c/C.csproj", ""),
        ("d/D.csproj", ""),
    ];
    let folder = crate::testing::folder_with(&files);
    let entries = |target| listing::entry_projects(folder.path(), target).join(" ");
    assert_eq!(entries(None), "a/A.csproj b/B.csproj d/D.csproj");
    assert_eq!(entries(Some("ci/Some.slnf")), "b/B.csproj");
    assert_eq!(entries(Some("c/C.csproj")), "c/C.csproj");
}

#[test]
fn a_solution_knows_who_tests_a_file_and_whose_failure_matters() {
    let host = ["Microsoft.NET.Test.Sdk"];
    let mut linking = project("Linking", &[], &host);
    linking.targets[0].source_folders.push("Shop/Cart".into());
    let solution = solution_of([
        project("Shop", &[], &[]),
        project("Desktop", &["Shop"], &[]),
        project("Kit", &["Shop"], &["xunit"]),
        project("Flows", &["Kit"], &host),
        linking,
    ]);
    let testers = |file| Vec::from_iter(solution.testers_of(file).iter().map(|it| it.name()));
    assert_eq!(testers("Shop/Cart/Cart.cs"), ["Flows", "Linking"]);
    assert_eq!(testers("Shop/Tax.cs"), ["Flows"]);
    let matters = |name| solution.may_serve_tests(&format!("{name}/{name}.csproj"));
    assert_eq!(["Shop", "Desktop", "Unread"].map(matters), [true, false, true]);
}

#[test]
fn a_solution_is_detected_unless_the_command_is_another() {
    let mut project = bench(&solutions::library());
    assert_eq!(detect(&project.site()), Some(Verb::Test));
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
fn a_command_keeps_its_options_and_may_not_skip_the_build() {
    let project = bench(&solutions::library());
    let parse = |line| Command::parse(Some(line), Verb::Test, &project.root);
    let line = "A=1 dotnet test tests/Blog.Tests -c Release --no-restore --filter 'A&B=1' -p:C=2 \
                --logger:html --blame-hang-timeout 5m -- x=1 2>&1";
    let command = parse(line).unwrap();
    assert_eq!(command.target.as_deref(), Some(TEST_PROJECT));
    assert_eq!(command.properties, ["-property:Configuration=Release", "-property:C=2"]);
    assert_eq!(command.filter.as_deref(), Some("A&B=1"));
    assert_eq!(command.other_options, ["--blame-hang-timeout", "5m"]);
    assert_eq!(command.passed_on, ["x=1"]);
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
    let line = |switches: &str, sdk: &str, packages: &[&str]| {
        let mut project = project("T", &[], packages);
        let switches = switches.split_whitespace().map(|it| (it, "true"));
        let properties = switches.chain([("OutputType", "Exe"), ("NETCoreSdkVersion", sdk)]);
        project.targets[0]
            .properties
            .extend(properties.map(|(it, value)| (it.into(), value.into())));
        let solution = Solution { wants_platform: sdk.ends_with("+global"), ..Solution::default() };
        let launch = Launch::of(&project, &project.targets[0], &solution, Verb::Test);
        [launch.through_the_sdk("T"), launch.reporting(Path::new("R")), launch.filtering(&methods)]
            .concat()
            .join(" ")
    };
    let (program, host) = ("IsTestingPlatformApplication", "Microsoft.NET.Test.Sdk");
    let xunit = "xunit.v3.runner.inproc.console";
    assert_eq!(
        line("", "10.0", &["NUnit3TestAdapter", host]),
        "test T --logger trx --results-directory R --filter FullyQualifiedName~N.C.A|FullyQualifiedName~N.C.B"
    );
    assert_eq!(
        line(program, "10.0", &[xunit, host]),
        "run --project T -result-trx R/results.trx -method N.C.A -method N.C.B"
    );
    assert_eq!(
        line(&format!("{program} UseMicrosoftTestingPlatformRunner"), "10.0+global", &[xunit]),
        "test --project T --report-xunit-trx --results-directory R --filter-method N.C.A N.C.B"
    );
    assert_eq!(
        line(program, "10.0", &["TUnit.Engine", TRX_PACKAGE]),
        "run --project T --report-trx --results-directory R --treenode-filter /*/*/*C/(A)|(B)"
    );
    let both = ["MSTest.TestAdapter", host, TRX_PACKAGE, "Microsoft.Testing.Platform.MSBuild"];
    for (sdk, start) in [
        ("9.0+global", "test T --logger"),
        ("10.0", "run --project T"),
        ("10.0+global", "test --project"),
    ] {
        assert!(line(program, sdk, &both).starts_with(start), "{sdk}");
    }
}

#[test]
fn references_may_be_added_and_what_steers_a_run_may_not_change() {
    let files = solutions::library();
    let project = bench(&files);
    let settings = Settings::read(&blog(), &project.site());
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

#[test]
fn a_target_for_windows_needs_that_only_with_a_desktop() {
    let mut target = super::project("Service.Tests", &[], &["xunit"]).targets.remove(0);
    target.properties.insert("TargetPlatformIdentifier".into(), "Windows".into());
    assert!(!target.needs_another_system());
    target.properties.insert("UseWPF".into(), "true".into());
    assert!(target.needs_another_system());
}
