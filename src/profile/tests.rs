use super::*;
use crate::testing::folder_with;

fn with_project<T>(files: &[(&str, &str)], look: impl FnOnce(&Project) -> T) -> T {
    let paths: Vec<_> = files.iter().map(|(path, _)| (*path).to_owned()).collect();
    let read = |path: &str| files.iter().find(|it| it.0 == path).unwrap().1.to_owned();
    look(&Project { files: &paths, read: &read })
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
    assert_eq!(needs("aspire", &[target, host]), [sdk, "docker info"]);
    assert!(needs("aspire", &[target])[2].contains("workload"));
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
