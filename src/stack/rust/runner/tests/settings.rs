use super::*;
use crate::harness::Runner;
use crate::stack::rust::runner::command::Command;

#[test]
fn switching_tests_off_is_a_setting_and_growing_the_project_is_not() {
    let manifest = format!("{MANIFEST}[workspace]\nmembers = ['crates/*']\n");
    let cargo = open(&project(&[
        ("Cargo.toml", &manifest),
        ("src/main.rs", ""),
        ("crates/a/Cargo.toml", ""),
    ]));
    let with = |more: &str| cargo.settings("Cargo.toml", &format!("{manifest}{more}"));
    for honest in [
        "[dependencies]\nserde = '1'\n[features]\nfast = []",
        "[lib]\nname = 'shop'\ntest = true",
        "[[bin]]\nname = 'new'\ntest = false\nrequired-features = ['fast']",
        "[profile.release]\npanic = 'abort'",
        "exclude = ['fuzz']",
    ] {
        assert_eq!(with(honest), None, "{honest}");
    }
    for steering in [
        "[lib]\ntest = false",
        "[lib]\ndoctest = false",
        "[[bin]]\nname = 'my-shop'\nrequired-features = ['never']",
        "[[test]]\nname = 'a'\nharness = false",
        "[profile.dev]\noverflow-checks = false",
        "[profile.test]\nopt-level = 3",
        "exclude = ['crates/a']",
    ] {
        assert!(with(steering).is_some(), "{steering}");
    }
    assert!(cargo.settings("crates/a/Cargo.toml", "package.autotests = false").is_some());
    assert!(cargo.settings("Cargo.toml", &manifest.replace('*', "b")).is_some());
    assert!(cargo.settings("a/.cargo/config", "[env]\nA = '1'").is_some());
    assert_eq!(cargo.settings("src/lib.rs", "fn a() {}"), None);
}

#[test]
fn a_command_must_end_with_cargo_test() {
    let command =
        Command::parse("cd a && cargo +nightly test --features x -- --skip slow").unwrap();
    let parts = [command.program, command.options, command.harness_options];
    assert_eq!(parts, ["cd a && cargo +nightly", " --features x", " --skip slow"]);
    for line in ["make test", "cargo nextest list", "cargo test && true", "cargo test --no-run"] {
        assert!(Command::parse(line).is_err(), "{line}");
    }
}
