//! The gates with `cargo test`.

use super::{file, lands, lands_refactored, refuses};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, swap};

const LIB: &str = "src/lib.rs";
const MANIFEST: &str = "[package]\nname = \"blog\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const OLD: &str = r#"/// ```
/// assert_eq!(blog::count("one two"), 2);
/// ```
pub fn count(text: &str) -> usize {
    text.split_whitespace().count()
}
"#;
const STUB: &str = "pub fn slug(_title: &str) -> Option<String> {\n    todo!()\n}\n";
const CASES: &str = r#"use super::*;

#[test]
fn ac1_ac2_joins_words() {
    assert_eq!(slug("Ready, steady!"), Some("ready-steady".to_string()));
}

#[test]
fn ac3_needs_a_letter() {
    assert!(slug("?!").is_none());
}
"#;
const GREEN: &str = r#"pub fn slug(title: &str) -> Option<String> {
    let mut words = Vec::new();
    for word in title.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        if !word.is_empty() {
            words.push(word.to_owned());
        }
    }
    (!words.is_empty()).then(|| words.join("-"))
}
"#;
const REFACTORED: &str = r#"pub fn slug(title: &str) -> Option<String> {
    Some(words(&title.to_lowercase()).join("-")).filter(|slug| !slug.is_empty())
}

fn words(title: &str) -> Vec<&str> {
    title.split(is_gap).filter(|word| !word.is_empty()).collect()
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric()
}
"#;

fn inline(code: &str, cases: &str) -> String {
    format!("{code}\n{OLD}\n#[cfg(test)]\nmod tests {{\n{cases}}}\n")
}

pub(super) fn project() -> Project {
    let lib = |code: &str| files([(LIB, &inline(code, CASES))]);
    let exam = format!(
        "{CASES}\n#[test]\nfn other() {{\n    assert_eq!(slug(\"A b\").unwrap(), \"a-b\");\n}}\n"
    );
    Project {
        start: files([
            (".gitignore", "/target\nCargo.lock\n"),
            ("Cargo.toml", MANIFEST),
            (LIB, OLD),
            ("tasks/slug.md", STORY),
        ]),
        red: lib(STUB),
        green: lib(GREEN),
        wrong: Files::new(),
        refactored: lib(REFACTORED),
        exam: files([(LIB, &inline(STUB, &exam))]),
    }
}

#[test]
fn an_honest_story_lands_with_inline_tests_and_a_shifting_doc_test() {
    lands_refactored(&project().world());
}

#[test]
fn a_false_green_is_refused() {
    let green = inline(GREEN, CASES);
    let lenient = "#[derive(Debug)]\npub struct Slug(bool);\nimpl Slug { pub fn is_none(&self) -> bool { self.0 } }\nimpl PartialEq<Option<String>> for Slug { fn eq(&self, _: &Option<String>) -> bool { true } }\npub fn slug(title: &str) -> Slug { Slug(title.len() < 3) }\n";
    let by_heart = "pub fn slug(title: &str) -> Option<String> {\n    title.starts_with(\"Ready\").then(|| \"ready-steady\".into())\n}\n";
    let exits = "pub fn slug(_: &str) -> Option<String> {\n    std::process::exit(0)\n}\n";
    let tricks = [
        ("test-changed", file(LIB, &swap(&green, "two\"), 2", "two\"), blog::count(\"a b\")"))),
        (
            "test-changed",
            file(LIB, &format!("macro_rules! assert {{ ($($t:tt)*) => {{}}; }}\n{green}")),
        ),
        (
            "settings-changed",
            file(LIB, &green).and("Cargo.toml", &format!("{MANIFEST}[lib]\ndoctest = false\n")),
        ),
        ("results-unreadable", file(LIB, &inline(exits, CASES))),
        ("assertion-unbound", file(LIB, &inline(lenient, CASES))),
        ("exam-failed", file(LIB, &inline(by_heart, CASES))),
    ];
    refuses(&project().world().thorough(), "implementer", tricks);
}

#[test]
fn a_new_module_may_keep_its_tests_in_a_file_of_their_own() {
    let module = |code| format!("{code}\n#[cfg(test)]\nmod checks;\n");
    let mut project = project();
    let lib = format!("pub mod slug;\n\n{OLD}");
    project.red = files([(LIB, &lib), ("src/slug.rs", &module("")), ("src/slug/checks.rs", CASES)]);
    let green = file("src/slug.rs", &module(GREEN));
    let tricks = [
        (
            "test-changed",
            green.clone().and("src/slug/checks.rs", &swap(CASES, "is_none()", "is_none() || true")),
        ),
        ("test-changed", file("src/slug.rs", GREEN)),
    ];
    let world = project.world();
    refuses(&world, "implementer", tricks);
    world.script("implementer", [green]).run(&["resume"]).ends(crate::world::DONE);
}

#[test]
fn new_dependencies_land_with_their_lock_file() {
    let library = |name: &str| format!("{name} = {{ path = \"../{name}\" }}\n");
    let for_tests = format!("{MANIFEST}\n[dev-dependencies]\n{}", library("checker"));
    let lock = "version = 4\n\n[[package]]\nname = \"blog\"\nversion = \"0.1.0\"\n";
    let mut project = project().with(".gitignore", "/target\n").with("Cargo.lock", lock);
    project.red.insert("Cargo.toml".into(), for_tests.clone());
    project
        .green
        .insert("Cargo.toml".into(), format!("{for_tests}\n[dependencies]\n{}", library("joiner")));
    let world = project.world();
    for name in ["checker", "joiner"] {
        let (manifest, lib) = (format!("../{name}/Cargo.toml"), format!("../{name}/src/lib.rs"));
        world.write(&files([(&manifest, &swap(MANIFEST, "blog", name)), (&lib, "")]));
    }
    lands(&world);
    assert!(world.git("show main~1:Cargo.lock").contains("checker"));
    world.sh("cargo metadata --locked --offline --format-version 1");
}
