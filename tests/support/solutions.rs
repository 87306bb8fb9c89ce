//! Small .NET solutions for the real SDK. `scripts/tools/nuget.sh` installs their packages.

use std::collections::BTreeMap;

pub type Files = BTreeMap<String, String>;

pub const TEST_PROJECT: &str = "tests/Blog.Tests/Blog.Tests.csproj";
pub const WORDS: &str = "src/Blog/Words.cs";
pub const WORDS_TESTS: &str = "tests/Blog.Tests/WordsTests.cs";

const WORDS_CODE: &str = r#"namespace Blog;

public static class Words
{
    public static int Count(string text)
    {
        if (text.Length == 0)
        {
            return 0;
        }
        return text.Split(' ').Length;
    }
}
"#;

const API_CODE: &str = r#"var app = WebApplication.CreateBuilder(args).Build();

app.MapGet("/health", () => "ok");
app.MapGet("/words/{text}", (string text) => Results.Ok(Blog.Words.Count(text)));

app.Run();

public partial class Program;
"#;

/// Without analyzers, which cost more than all the rest of a build.
const SHARED: &str = r#"<Project>
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
    <ImplicitUsings>enable</ImplicitUsings>
    <Nullable>enable</Nullable>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <RunAnalyzers>false</RunAnalyzers>
    <NuGetAudit>false</NuGetAudit>
    <NoWarn>NU1603</NoWarn>
    <SatelliteResourceLanguages>en</SatelliteResourceLanguages>
  </PropertyGroup>
</Project>
"#;

pub const XUNIT: [&str; 4] =
    ["Microsoft.NET.Test.Sdk", "xunit", "xunit.runner.visualstudio", "coverlet.collector"];

/// The class library `Blog`, and one xUnit test of [`WORDS`].
pub fn library() -> Files {
    let tests = r#"using Xunit;

namespace Blog.Tests;

public class WordsTests
{
    [Fact]
    public void CountsWords() => Assert.Equal(2, Words.Count("one two"));
}
"#;
    solution("Microsoft.NET.Sdk", &test_project("", &XUNIT), tests)
}

/// The same library, tested by a TUnit program.
pub fn executable_tests() -> Files {
    let tests = r#"namespace Blog.Tests;

public class WordsTests
{
    [Test]
    public async Task CountsWords() => await Assert.That(Words.Count("one two")).IsEqualTo(2);
}
"#;
    let packages = [
        "TUnit.Engine",
        "TUnit.Assertions",
        "Microsoft.Testing.Extensions.TrxReport",
        "coverlet.MTP",
    ];
    solution("Microsoft.NET.Sdk", &test_project("", &packages), tests)
}

/// `Blog` as an ASP.NET Core API with `src/Blog/Program.cs`, and a test of `/health` over HTTP.
pub fn web_api() -> Files {
    let tests = r#"using Microsoft.AspNetCore.Mvc.Testing;
using Xunit;

namespace Blog.Tests;

public class WordsTests(WebApplicationFactory<Program> app) : IClassFixture<WebApplicationFactory<Program>>
{
    [Fact]
    public async Task IsHealthy() => Assert.Equal("ok", await app.CreateClient().GetStringAsync("/health"));
}
"#;
    let packages = [&XUNIT[..], &["Microsoft.AspNetCore.Mvc.Testing"]].concat();
    let mut files = solution("Microsoft.NET.Sdk.Web", &test_project("", &packages), tests);
    files.insert("src/Blog/Program.cs".into(), API_CODE.into());
    files
}

/// A project for a folder in `tests/` that references `Blog`.
pub fn test_project(properties: &str, packages: &[&str]) -> String {
    let installed = include_str!("dotnet/Directory.Packages.props");
    let reference = |name: &&str| {
        let line = installed.lines().find(|line| line.contains(&format!("\"{name}\"")));
        line.unwrap_or(name).replace("PackageVersion", "PackageReference") + "\n"
    };
    let packages: String = packages.iter().map(reference).collect();
    format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>{properties}</PropertyGroup>
  <ItemGroup>
{packages}    <ProjectReference Include="..\..\src\Blog\Blog.csproj" />
  </ItemGroup>
</Project>
"#
    )
}

fn solution(sdk: &str, test_project: &str, tests: &str) -> Files {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/.tools/nuget/packages");
    let installed = format!(r#"<clear /><add key="installed" value="{folder}" />"#);
    // As a fallback folder, they are used where they lie.
    let sources = ["packageSources", "fallbackPackageFolders"];
    let sources = sources.map(|list| format!("<{list}>{installed}</{list}>")).concat();
    let projects =
        format!(r#"<Project Path="src/Blog/Blog.csproj" /><Project Path="{TEST_PROJECT}" />"#);
    let files = [
        (".gitignore", "bin/\nobj/\n"),
        ("Blog.slnx", &format!("<Solution>{projects}</Solution>\n")),
        ("Directory.Build.props", SHARED),
        ("nuget.config", &format!("<configuration>{sources}</configuration>\n")),
        ("src/Blog/Blog.csproj", &format!("<Project Sdk=\"{sdk}\">\n</Project>\n")),
        (WORDS, WORDS_CODE),
        (TEST_PROJECT, test_project),
        (WORDS_TESTS, tests),
    ];
    files.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// These spare the processor in the SDK's short-lived programs.
pub const QUICK_START: [(&str, &str); 3] = [
    ("DOTNET_EnableWriteXorExecute", "0"),
    ("DOTNET_TC_CallCountingDelayMs", "100000"),
    ("DOTNET_TieredPGO", "0"),
];
