use super::*;
use crate::stack::project;
use crate::testing::folder_with;

fn with_project<T>(files: &[(&str, &str)], look: impl FnOnce(&Project) -> T) -> T {
    let paths: Vec<_> = files.iter().map(|(path, _)| (*path).to_owned()).collect();
    let read = |path: &str| files.iter().find(|it| it.0 == path).unwrap().1.to_owned();
    let packages = files.iter().flat_map(|(path, text)| project::packages_in(path, text));
    look(&Project { files: &paths, read: &read, packages: &Vec::from_iter(packages) })
}

/// The first file is the target.
fn detected(profiles: &[Profile], files: &[(&str, &str)]) -> String {
    with_project(files, |project| choose(profiles, None, files[0].0, project).unwrap().name.clone())
}

fn needs(name: &str, files: &[(&str, &str)]) -> Vec<String> {
    let profile = built_in().unwrap().into_iter().find(|it| it.name == name).unwrap();
    let applies = |check: &Check| with_project(files, |it| check.applies(files[0].0, it));
    profile.checks.into_iter().filter(applies).map(|check| check.command).collect()
}

#[test]
fn the_target_and_its_project_choose_the_profile() {
    let profiles = built_in().unwrap();
    let class = ("src/A/Price.cs", "public class Price {}");
    let tunit = ("tests/T/T.csproj", r#"<PackageReference Include="TUnit" />"#);
    let controller = ("src/A/C.cs", "class C : ControllerBase {}");
    let host = ("Host/Program.cs", "var b = DistributedApplication.CreateBuilder(args);");
    assert_eq!(detected(&profiles, &[class, controller]), "unit");
    assert_eq!(detected(&profiles, &[class, tunit]), "tunit");
    assert_eq!(detected(&profiles, &[controller, tunit]), "integration");
    assert_eq!(
        detected(&profiles, &[("Program.cs", "app.MapGet(\"/\", () => 1);")]),
        "integration"
    );
    assert_eq!(detected(&profiles, &[host]), "aspire");
    assert_eq!(detected(&profiles, &[("a.py", "app.MapGet(1)"), tunit]), "general");
}

#[test]
fn docker_and_the_workload_are_asked_for_only_where_they_are_needed() {
    let (target, sdk) = (("Program.cs", ""), "dotnet --version");
    let containers = ("T/T.csproj", r#"<PackageReference Include="Testcontainers.Redis" />"#);
    assert_eq!(needs("integration", &[target]), [sdk]);
    assert_eq!(needs("integration", &[target, containers]), [sdk, "docker info"]);
    let host = ("H/H.csproj", r#"<Sdk Name="Aspire.AppHost.Sdk" Version="9.0.0" />"#);
    let (plain, stores) = ("b.AddProject<Api>(\"api\");", "b.AddRedis(\"cache\");");
    assert_eq!(needs("aspire", &[("Program.cs", plain), host]), [sdk]);
    assert_eq!(needs("aspire", &[("Program.cs", stores), host]), [sdk, "docker info"]);
    let beside = |path, text| needs("aspire", &[("H/Program.cs", plain), host, (path, text)]);
    assert_eq!(beside("H/Parts/Stores.cs", stores), [sdk, "docker info"]);
    assert_eq!(beside("H/Stores.cs", "  // b.AddRedis(\"cache\");"), [sdk]);
    assert_eq!(beside("Other.AppHost/Program.cs", stores), [sdk]);
    assert!(needs("aspire", &[target])[1].contains("workload"));
}

#[test]
fn a_project_adds_profiles_and_lays_its_own_keys_over_built_in_ones() {
    let root = folder_with(&[
        (".provegreen/profiles/views.toml", "\u{feff}[[detect]]\r\ntarget = 'views/*.py'\r\n"),
        (".provegreen/profiles/unit.toml", "[roles.writer]\nskills = ['skills/xunit']"),
        ("skills/xunit/SKILL.md", ""),
    ]);
    let profiles = of_project(root.path()).unwrap();
    assert_eq!(detected(&profiles, &[("views/a.py", "")]), "views");
    assert_eq!(detected(&profiles, &[("C.cs", "[ApiController]")]), "integration");
    let writer = &profiles.iter().find(|it| it.name == "unit").unwrap().roles[&Role::Writer];
    assert_eq!(writer.skills, ["skills/xunit"]);
    assert!(writer.prompt.contains("[Theory]"));
}

#[test]
fn a_faulty_profile_is_refused_with_its_file() {
    for (text, line, complaint) in [
        ("\nentri = 'x'", Some(2), "unknown field `entri`"),
        ("[[detect]]\nsays = '('", None, "unclosed group"),
        ("[roles.fixer]", None, "the fixer has no part"),
        ("[roles.writer]\nskills = ['gone']", None, "there is no gone/SKILL.md"),
        ("[executor_may_change]\nfiles = ['{']", None, "error parsing glob"),
    ] {
        let root = folder_with(&[(".provegreen/profiles/own.toml", text)]);
        let error = of_project(root.path()).unwrap_err();
        assert!(error.message.contains(complaint), "{error}");
        assert_eq!(
            (error.path.unwrap().as_str(), error.line),
            (".provegreen/profiles/own.toml", line)
        );
    }
}

#[test]
fn know_how_is_given_only_for_packages_that_are_there() {
    let told = |code: &str, package: &str| {
        let project = format!("<PackageReference Include=\"{package}\" />");
        let files = [("A.cs", code), ("T.csproj", &project)];
        with_project(&files, |it| libraries::know_how("A.cs", it, Role::Writer).unwrap().concat())
    };
    let (clock, fakes) =
        ("class A(TimeProvider clock);", "Microsoft.Extensions.TimeProvider.Testing");
    assert!(told(clock, fakes).contains("Microsoft.Extensions.Time.Testing"));
    assert!(
        told(clock, "xunit").contains("GetUtcNow") && !told(clock, "xunit").contains("FakeTime")
    );
    assert!(told("", "awesomeassertions").contains("using AwesomeAssertions;"));
    assert_eq!(told("public class A;", "Polly"), "");
}

#[test]
fn skills_are_chosen_by_the_packages_the_target_and_the_analysis() {
    let skill = |folder: &str, name: &str, about: &str| {
        let text = format!("\u{feff}---\r\nname: {name}\r\ndescription: |\r\n  {about}\r\n---\r\n");
        (format!("{folder}/skills/{name}/SKILL.md"), text)
    };
    let files = [
        skill(".claude", "testing-nsubstitute-mocking", "Fakes."),
        skill(".agents", "testing-nsubstitute-mocking", "A second copy."),
        skill(".github", "awesome-assertions-guide", "Assertions for tests."),
        skill(".agents", "unit-test-fundamentals", "The basics."),
        skill(".agents", "test-naming", "Names."),
        skill(".agents", "fluentvalidation-testing", "Validators."),
        skill(".agents", "tunit-testing", "Another framework."),
        skill(".agents", "autodata-xunit-testing", "AutoFixture with xUnit."),
        skill(".agents", "xunit-upgrade-guide", "From one version of the tests to the next."),
        skill(".agents", "python-unit-testing", "Another language."),
        skill(".agents", "deploy-xunit", "Ships it."),
        skill(".claude", "cover-unit", "Has provegreen write tests."),
    ];
    let root = folder_with(&files.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    let installed = skills::installed(root.path(), 0);
    let test_packages = ["xunit", "NSubstitute", "AwesomeAssertions"].map(String::from);
    let choice = |text| {
        let (code_packages, path, profile) = (&["FluentValidation".into()], "A.cs", "unit");
        let target =
            skills::Target { path, text, profile, test_packages: &test_packages, code_packages };
        skills::Choice::new(&installed, &target).unwrap()
    };
    let names = |choice: &skills::Choice, role| {
        Vec::from_iter(choice.for_role(role).map(|it| it.name.clone())).join(" ")
    };
    let (mut service, libraries) =
        (choice(""), "testing-nsubstitute-mocking awesome-assertions-guide");
    assert_eq!(names(&service, Role::Writer), format!("unit-test-fundamentals {libraries}"));
    assert_eq!(names(&service, Role::Executor), libraries);
    service.add(&["test-naming", "tunit-testing", "python-unit-testing"].map(String::from));
    assert_eq!(names(&service, Role::Reviewer), "unit-test-fundamentals test-naming");
    let validator = choice("using FluentValidation;");
    assert_eq!(
        names(&validator, Role::Analyzer),
        "fluentvalidation-testing unit-test-fundamentals"
    );
}
