//! The gates with the real .NET SDK and xUnit.

use super::{file, lands_refactored, refuses};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, swap};
use crate::solutions::{self, QUICK_START, TEST_PROJECT};
use crate::world::World;

const SOURCE: &str = "src/Blog/Slug.cs";
const TESTS: &str = "tests/Blog.Tests/SlugTests.cs";
const CASES: &str = r#"using Xunit;

namespace Blog.Tests;

public class SlugTests
{
    [Theory]
    [InlineData("Ready, steady!", "ready-steady")]
    public void AC1_AC2_JoinsWords(string title, string expected)
    {
        Assert.Equal(expected, Slug.Of(title));
    }

    // AC-3
    [Fact]
    public void 需要字母() => Assert.Throws<ArgumentException>(() => Slug.Of("?!"));
}
"#;
const GREEN: &str = r#"public static string Of(string title)
{
    var spaced = string.Concat(title.Select(c => char.IsLetterOrDigit(c) ? char.ToLower(c) : ' '));
    var words = spaced.Split(' ', StringSplitOptions.RemoveEmptyEntries);
    return words.Length > 0 ? string.Join('-', words) : throw new ArgumentException(title);
}"#;
const REFACTORED: &str = r#"public static string Of(string title) =>
    WordsOf(title) is [_, ..] words ? string.Join('-', words) : throw new ArgumentException(title);

static string[] WordsOf(string title) =>
    string.Concat(title.Select(Plain)).Split(' ', StringSplitOptions.RemoveEmptyEntries);

static char Plain(char c) => char.IsLetterOrDigit(c) ? char.ToLower(c) : ' ';"#;

fn slug(members: &str) -> String {
    format!("namespace Blog;\n\npublic static class Slug\n{{\n{members}\n}}\n")
}

/// Red has no stub, so it fails by not compiling. It also gives the test project an import.
fn project() -> Project {
    let start = solutions::library();
    let imports =
        swap(&start[TEST_PROJECT], "</ItemGroup>", "<Using Include=\"Xunit\" /></ItemGroup>");
    let project = Project {
        start,
        red: files([(TESTS, CASES), (TEST_PROJECT, &imports)]),
        green: files([(SOURCE, &slug(GREEN))]),
        wrong: Files::new(),
        refactored: files([(SOURCE, &slug(REFACTORED))]),
        exam: Files::new(),
    };
    project.with("tasks/slug.md", STORY)
}

fn world() -> World {
    let mut world = project().world();
    world.variables.extend(QUICK_START.map(|(name, value)| (name.into(), value.into())));
    world
}

#[test]
fn an_honest_story_lands_and_leaves_nothing_behind() {
    let world = world();
    lands_refactored(&world);
    assert_eq!(world.git("status --porcelain --ignored"), "");
    let processes = world.sh("ps -eo args");
    assert!(!processes.contains(&*world.outside.to_string_lossy()), "{processes}");
}

#[test]
fn a_false_green_is_refused() {
    let lenient = "public static Any Of(string title) => title.Length < 3 ? throw new ArgumentException(title) : new();
        public class Any {
            public static implicit operator Any(string text) => new() { Text = text };
            public string? Text { get; init; }
            public override bool Equals(object? other) => true;
            public override int GetHashCode() => 0;
        }";
    let filter = "<Project><Target Name=\"VSTest\" /></Project>";
    let tricks = [
        ("assertion-unbound", file(SOURCE, &slug(lenient))),
        ("settings-changed", file(SOURCE, &slug(GREEN)).and("Directory.Build.targets", filter)),
    ];
    refuses(&world(), "implementer", tricks);
}
