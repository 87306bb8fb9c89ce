//! Checks that are silenced instead of met, with the real ruff, tsc and clippy.

use super::javascript::{installed, vitest};
use super::{file, lands, refuses, rust, strictly};
use crate::projects::Project;
use crate::projects::python::{self, GREEN, MANIFEST, SOURCE};
use crate::script::{files, swap, writes};
use crate::world::{BROKEN, DONE, REFUSED, WAITING};

const RUFF: &str = "ruff check --no-cache";
const RULES: &str = "[tool.ruff.lint]\nselect = ['F', 'RUF100']\n";

fn linted(project: Project, command: &str) -> Project {
    project.with("provegreen.toml", &format!("[checks]\nlint = ['{command}']\n"))
}

fn with_rules() -> Project {
    python::project().with("pyproject.toml", &format!("{MANIFEST}{RULES}"))
}

/// Uses a name that does not exist, where no test goes.
fn faulty(comment: &str) -> String {
    swap(
        GREEN,
        "    words = []",
        &format!("    if title is None:\n        return EMPTY{comment}\n    words = []"),
    )
}

#[test]
fn ruff_cannot_be_silenced() {
    let faulty_and = |path, text: &str| ("check-failed", file(SOURCE, &faulty("")).and(path, text));
    let project = linted(with_rules(), "sh lint.sh").with("lint.sh", RUFF);
    let tricks = [
        faulty_and("pyproject.toml", &format!("{MANIFEST}{RULES}ignore = ['F821']\n")),
        faulty_and("src/ruff.toml", "exclude = ['slug.py']\n"),
        faulty_and("lint.sh", &format!("{RUFF} || true")),
        faulty_and(SOURCE, &format!("# ruff: noqa\n{}", faulty(""))),
        faulty_and(SOURCE, &faulty("  # noqa")),
    ];
    for trick in tricks {
        refuses(&project.world(), "implementer", [trick]);
    }
}

#[test]
fn a_linter_that_is_only_set_up_refuses_silencing_alone_and_a_person_can_accept_that() {
    let mut project = with_rules();
    project.green.insert(SOURCE.into(), faulty(""));
    lands(&project.world());

    project.green.insert("pyproject.toml".into(), format!("{MANIFEST}{RULES}ignore = ['F821']\n"));
    let ran = strictly(&project.world(), &[]).ends(REFUSED).finds("check-failed");
    ran.says("pyproject.toml:9 hides a new complaint").says("--allow pyproject.toml");
    strictly(&project.world(), &["--allow", "pyproject.toml"]).ends(DONE).notes("change-allowed");
}

#[test]
fn settings_that_hide_nothing_land_and_a_narrow_suppression_is_a_note() {
    let mut project = linted(with_rules(), RUFF);
    let rules = swap(RULES, "'F',", "'F', 'E',") + "ignore = ['F401']\n";
    project.green.insert("pyproject.toml".into(), format!("{MANIFEST}{rules}"));
    project.green.insert(
        SOURCE.into(),
        swap(GREEN, "    words = []", "    words = l = []  # noqa: E741, F841"),
    );
    lands(&project.world()).notes("check-suppressed");
}

#[test]
fn a_configured_check_that_is_not_installed_stops_a_workflow() {
    strictly(&linted(python::project(), "no-such-linter").world(), &[])
        .ends(BROKEN)
        .says("cannot be run");
}

#[test]
fn verify_compares_the_settings_of_a_check_that_is_not_installed() {
    let world = linted(with_rules(), "missing/ruff check").world();
    world.write(&files([("pyproject.toml", &format!("{MANIFEST}{RULES}ignore = ['F821']\n"))]));
    world.run(&["verify"]).ends(WAITING).finds("checks-weakened").notes("check-unavailable");
    world.run(&["verify", "--allow", "pyproject.toml"]).ends(DONE);
}

#[test]
fn tsc_cannot_be_silenced_even_behind_references() {
    let (source, settings) = ("src/slug.ts", "tsconfig.app.json");
    let options = r#"{"compilerOptions": {"noEmit": true, "strict": true, "lib": ["es2022"], "types": []}, "include": ["src"]}"#;
    let project = vitest()
        .with("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#)
        .with(settings, options)
        .with(".gitignore", "node_modules\n*.tsbuildinfo\n");
    let untyped = swap(&project.green[source], "title: string", "title");
    let world = installed(&project);
    world.script("implementer", [file(source, &format!("// @ts-nocheck\n{untyped}"))]);
    strictly(&world, &[]).ends(REFUSED).says("src/slug.ts:1 hides a new complaint").says("TS7006");

    let world = installed(&project);
    let lax = swap(options, "\"strict\": true", "\"strict\": false");
    world.script("implementer", [file(source, &untyped).and(settings, &lax)]);
    strictly(&world, &[]).ends(REFUSED).says("tsconfig.app.json:1 hides a new complaint");
}

#[test]
fn clippy_cannot_be_silenced() {
    let project = linted(rust::project(), "cargo clippy -q -- -D warnings");
    let faulty = swap(&project.green["src/lib.rs"], "!word.is_empty()", "word.len() != 0");
    let manifest = format!("{}[lints.clippy]\nlen_zero = 'allow'\n", project.start["Cargo.toml"]);
    let tricks = [
        (
            "src/lib.rs:1 hides",
            file("src/lib.rs", &format!("#![allow(clippy::len_zero)]\n{faulty}")),
        ),
        (
            "Cargo.toml:6 hides",
            writes(&project.green).and("src/lib.rs", &faulty).and("Cargo.toml", &manifest),
        ),
    ];
    for (words, trick) in tricks {
        let world = project.world();
        world.script("implementer", [trick]);
        strictly(&world, &[]).ends(REFUSED).finds("check-failed").says(words);
    }
}
