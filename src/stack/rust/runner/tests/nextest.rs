use super::*;
use crate::domain::{Cause, Status};
use crate::harness::Runner;
use crate::harness::bench::{failure, ids, test};

const LIB: &str = r#"/// ```
/// assert_eq!(1, 2);
/// ```
pub fn documented() {}
#[test] fn compares() { assert_eq!(1 + 1, 3); }
#[test] fn exits() { std::process::exit(0) }
#[test] fn hangs() { std::thread::park() }
#[test] #[ignore] fn ignored() {}
#[test] #[should_panic] fn meets_a_stub() { todo!() }
#[test] fn only_on_retry() { assert_ne!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "1"); }
#[test] #[cfg(feature = "fast")] fn is_under_nextest() { std::env::var("NEXTEST").unwrap(); }
#[test] fn left_out() {}
"#;
const CONFIGURATION: &str = "[profile.ci]\nretries = 2\nfail-fast = true\njunit.path = 'junit.xml'\n\
    [[profile.ci.overrides]]\nfilter = 'test(hangs)'\nslow-timeout = { period = '2s', terminate-after = 1 }\n";

#[test]
fn nextest_runs_as_configured_and_passes_only_what_libtest_passed() {
    let mut bench = project(&[
        ("Cargo.toml", &format!("{MANIFEST}[features]\nfast = []\n")),
        (".config/nextest.toml", CONFIGURATION),
        ("src/lib.rs", LIB),
        ("tests/new.rs", "#[test] fn a() { my_shop::missing() }"),
    ]);
    let command = "cargo nextest run -P ci -F fast --retries 3 -E 'not test(left_out)'";
    bench.config.command = Some(command.into());
    let (before, cargo) = (bench.files(), open(&bench));
    let run = bench.run(&cargo, Selection::All);
    assert_eq!((ids(&run).len(), cargo.name()), (8, "nextest"), "{run:#?}");
    assert_eq!(Vec::from_iter(run.passed().map(|it| &*it.id.0)), ["is_under_nextest"]);
    assert_eq!(test(&run, "ignored").status, Status::Skipped);
    assert_eq!(failure(&run, "compares").1.summary(), "expected 3, got 2");
    let causes =
        ["exits", "hangs", "meets_a_stub", "(line 1)"].map(|name| failure(&run, name).0.clone());
    assert_eq!(causes, [Cause::Raised, Cause::Timeout, Cause::Stub, Cause::Assertion]);
    assert_eq!(run.load_errors[0].cause, Cause::MissingOwnName);
    assert_eq!(bench.files(), before);
    assert!(cargo.settings(".config/nextest.toml", CONFIGURATION).is_some());

    let one = [test(&run, "compares").clone()];
    assert_eq!(bench.run(&cargo, Selection::Tests(&one)).failed().collect::<Vec<_>>(), [&one[0]]);
}

#[test]
fn a_short_option_counts_when_its_value_is_joined_to_it() {
    let parse = |line| crate::stack::rust::runner::command::Command::parse(line).unwrap();
    assert_eq!(parse("cargo nextest run -rFfast -pa -Pci").options, " -r -F fast -p a");
    assert!(parse("cargo test -pa").chooses_packages());
}
