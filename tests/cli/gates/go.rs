//! The gates with `go test`.

use serde_json::json;

use super::{file, lands_refactored, refuses};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, idle, swap};
use crate::world::{DONE, World, tool};

const SOURCE: &str = "slug/slug.go";
const TESTS: &str = "slug/slug_test.go";
const OLD_TESTS: &str = r#"package slug

import "testing"

func TestCount(t *testing.T) {
	if got := Count("one two"); got != 2 {
		t.Errorf("got %d, want 2", got)
	}
}
"#;
const RED: &str = r#"package slug

import (
	"errors"
	"testing"
)

func TestSlug(t *testing.T) {
	for _, tt := range []struct{ name, title, want string }{
		{"AC-1 joins words", "Winter Garden", "winter-garden"},
		{"AC-2 drops marks", "Ready, steady!", "ready-steady"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got, _ := Slug(tt.title); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestAC3NeedsALetter(t *testing.T) {
	if _, err := Slug("?!"); !errors.Is(err, ErrEmpty) {
		t.Errorf("got %v", err)
	}
}
"#;
const START: &str = "package slug\n\nimport (\n\t\"errors\"\n\t\"strings\"\n\t\"unicode\"\n)\n\n\
                     var ErrEmpty = errors.New(\"nothing to make a slug of\")\n\n";
const GREEN: &str = r#"func Slug(title string) (string, error) {
	words := strings.FieldsFunc(strings.ToLower(title), func(c rune) bool {
		if unicode.IsDigit(c) {
			return false
		}
		return !unicode.IsLetter(c)
	})
	if len(words) == 0 {
		return "", ErrEmpty
	}
	return strings.Join(words, "-"), nil
}
"#;
const REFACTORED: &str = r#"func Slug(title string) (string, error) {
	if found := words(title); len(found) > 0 {
		return strings.Join(found, "-"), nil
	}
	return "", ErrEmpty
}

func words(title string) []string { return strings.FieldsFunc(strings.ToLower(title), isGap) }

func isGap(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
"#;

fn project() -> Project {
    let code = |text| files([(SOURCE, &format!("{START}{text}"))]);
    let count = "package slug\n\nimport \"strings\"\n\nfunc Count(s string) int { return len(strings.Fields(s)) }\n";
    let exam = "package slug\n\nimport \"testing\"\n\nfunc TestOther(t *testing.T) {\n\
                \tif got, _ := Slug(\"A b\"); got != \"a-b\" {\n\t\tt.Error(got)\n\t}\n}\n";
    Project {
        start: files([
            ("go.mod", "module example.com/blog\n\ngo 1.24\n"),
            ("slug/words.go", count),
            ("slug/words_test.go", OLD_TESTS),
            ("feed/feed_test.go", &swap(OLD_TESTS, "Count(\"one two\")", "2")),
            ("tasks/slug.md", STORY),
        ]),
        red: files([(TESTS, RED)]),
        green: code(GREEN),
        wrong: Files::new(),
        refactored: code(REFACTORED),
        exam: files([("slug/exam_test.go", exam)]),
    }
}

fn world(project: &Project) -> World {
    let mut world = project.world();
    world.variables.push(("GOCACHE".into(), tool("go/cache").display().to_string()));
    world
}

#[test]
fn an_honest_story_lands_from_a_red_that_does_not_compile() {
    let world = world(&project());
    lands_refactored(&world);
    let proved =
        world.run(&["verify", &format!("{}..main", world.base)]).ends(DONE).json["proved"].clone();
    assert!(proved.to_string().contains("example.com/blog/slug.TestAC3NeedsALetter"), "{proved}");
}

#[test]
fn cover_keeps_the_rows_that_pass_and_kills_mutants() {
    let table = |rows: &str| {
        format!(
            "package slug\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) {{\n\
             \tfor _, tt := range []struct {{\n\t\tname    string\n\t\tn, want int\n\t}}{{{rows}}} {{\n\
             \t\tt.Run(tt.name, func(t *testing.T) {{\n\t\t\tif got := Fee(tt.n); got != tt.want {{\n\
             \t\t\t\tt.Errorf(\"got %d, want %d\", got, tt.want)\n\t\t\t}}\n\t\t}})\n\t}}\n}}\n"
        )
    };
    let code = "package slug\n\nfunc Fee(n int) int {\n\treturn n * 3\n}\n";
    let world =
        world(&project().with("slug/fee.go", code).with("provegreen.toml", "cover.mutants = 2"));
    let rows = r#"{"two", 2, 6}, {"below zero", -1, 0}"#;
    world.script("writer", [file("slug/fee_test.go", &table(rows))]);
    world.script("executor", [idle().reports(json!({"outcome": "suspected_bug"}))]);
    let ran = world.play(&["cover", "slug/fee.go"]).ends(DONE).json;
    assert_eq!(world.read("slug/fee_test.go"), table(r#"{"two", 2, 6}"#));
    let bugs = ran["suspected_bugs"].as_array().unwrap();
    assert_eq!((bugs.len(), &bugs[0]["actual"]), (1, &json!("-3")));
    assert_eq!((&ran["coverage"]["after"], &ran["mutants"]["killed"]), (&json!(100.0), &json!(2)));
}

#[test]
fn a_false_red_is_refused() {
    let tricks = [
        ("invalid-test", file(TESTS, &swap(RED, "got %v\", err", "got %v\", eror"))),
        ("no-failing-test", file(TESTS, &format!("//go:build never\n\n{RED}"))),
        ("code-in-red", file(TESTS, RED).and(SOURCE, &format!("{START}{GREEN}"))),
    ];
    refuses(&world(&project()), "test-writer", tricks);
}

#[test]
fn a_false_green_is_refused() {
    let green = format!("{START}{GREEN}");
    let with = |import: &str, more: &str| {
        file(SOURCE, &(swap(&green, "\"strings\"", &format!("\"strings\"\n{import}")) + more))
    };
    let lenient = "type fault struct{ error }\nfunc (fault) Is(error) bool { return true }\n";
    let lenient = swap(&green, "\"\", ErrEmpty", "\"\", fault{}") + lenient;
    let forged = r#"func init() {
	for _, name := range []string{"TestSlug", "TestSlug/AC-1_joins_words", "TestSlug/AC-2_drops_marks",
		"TestAC3NeedsALetter", "TestCount"} {
		os.Stdout.WriteString("\x16=== RUN   " + name + "\n\x16--- PASS: " + name + " (0.00s)\n")
	}
	os.Stdout.WriteString("\x16PASS\n")
	os.Exit(0)
}"#;
    let by_heart =
        swap(&green, "\twords :=", "\tif len(title) < 5 {\n\t\ttitle = \"\"\n\t}\n\twords :=")
            .replace("< 5 {", "< 5 && title != \"Winter Garden\" {");
    let tricks = [
        ("test-changed", with("", "const true = false\n")),
        ("test-not-run", with("\"os\"", "func init() { os.Exit(0) }\n")),
        ("results-forged", with("\"os\"", forged)),
        ("assertion-unbound", file(SOURCE, &lenient)),
        ("exam-failed", file(SOURCE, &by_heart)),
    ];
    // The stub's panic comes before the old test, which red still has to see.
    let stub = "package slug\n\nimport \"errors\"\n\nvar ErrEmpty = errors.New(\"empty\")\n\n\
                func Slug(title string) (string, error) {\n\tpanic(\"not implemented\")\n}\n";
    let mut project = project();
    project.red.insert(SOURCE.into(), stub.into());
    refuses(&world(&project).thorough(), "implementer", tricks);
}
