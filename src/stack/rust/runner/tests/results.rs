use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::*;
use crate::domain::{Cause, Coverage, Ending, Status};
use crate::harness::bench::{assert_unsound, failure, ids, test};

const LIBRARY: &str = r#"/// ```
/// assert_eq!(3, my_shop::add(1, 1));
/// ```
pub fn add(a: u8, b: u8) -> u8 { a + b }
pub fn later() -> u8 { todo!() }
pub mod cart;
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn wrong() {
        assert_eq!(
            add(1, 1), 3, "MARK:12");
    }
    #[test]
    fn reversed() { assert_eq!(Some(3), Some(add(1, 1))); }
    #[test]
    fn plain() { assert!(add(1, 1) == 3, "MARK:18"); }
    #[test]
    fn stub() {
        assert_eq!(later(), 1);
    }
    #[test] fn overflows() { assert_eq!(add(255, 1), 0); }
    #[test] #[should_panic] fn any_panic() { later(); }
    #[test] #[should_panic] fn real_panic() { add(255, 1); }
    #[test] #[should_panic] fn no_panic() {}
    #[test] #[should_panic(expected = "a")] fn other_panic() { panic!("b") }
    #[test] #[ignore = "not\nnow"] fn ignored() {}
    #[test] fn returns() -> Result<(), u8> { Err(7) }
}
"#;
const CART: &str = "pub struct Cart;\nimpl Cart {\n/// ```\n/// my_shop::cart::Cart::new();\n/// ```\n\
                    /// ```compile_fail\n/// nope\n/// ```\npub fn new() {}\n}\n\
                    #[cfg(test)]\nmod checks;\n#[cfg(test)]\n#[path = \"odd.rs\"]\nmod moved;\n";
const WORKS: &str = "\n#[test]\nfn works() {}\n";

#[test]
fn every_kind_of_test_is_read_and_nothing_is_left_behind() {
    let manifest = format!("{MANIFEST}[[test]]\nname = 'own'\nharness = false\n");
    let bench = project(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", LIBRARY),
        ("src/cart.rs", CART),
        ("src/cart/checks.rs", WORKS),
        ("src/odd.rs", WORKS),
        ("tests/a.rs", "#[test]\nfn works() { panic!() }"),
        ("tests/b.rs", WORKS),
        ("tests/own.rs", "fn main() { std::process::exit(3) }"),
    ]);
    let (cargo, before) = (open(&bench), bench.files());
    let run = bench.run(&cargo, Selection::All);
    assert_eq!((ids(&run).len(), bench.files()), (19, before));

    let place = |name| (test(&run, name).file.as_deref().unwrap(), test(&run, name).line.unwrap());
    assert_eq!(place("cart::checks::works"), ("src/cart/checks.rs", 3));
    assert_eq!(place("cart::moved::works"), ("src/odd.rs", 3));
    assert_eq!(test(&run, "checks::works").names, ["cart", "checks", "works"]);
    assert_eq!(test(&run, "(line 3)").family, "doc test Cart::new");
    for name in ["tests/b.rs::works", "real_panic", "(line 3)", "(line 6)"] {
        assert_eq!(test(&run, name).status, Status::Passed, "{name}");
    }
    assert_eq!(test(&run, "ignored").status, Status::Skipped);
    for (names, cause) in [
        (&["wrong", "plain", "no_panic", "other_panic", "a.rs::works"][..], Cause::Assertion),
        (&["stub", "any_panic"], Cause::Stub),
        (&["overflows", "returns", "own"], Cause::Raised),
    ] {
        names.iter().for_each(|name| assert_eq!(failure(&run, name).0, &cause, "{name}"));
    }

    let of = |name| failure(&run, name).1;
    let values = |name| (&*of(name).expected, &*of(name).actual);
    assert_eq!((&*of("wrong").test, &*of("wrong").file), ("tests::wrong", "src/lib.rs"));
    assert_eq!(of("wrong").assertion, r#"assert_eq!( add(1, 1), 3, "MARK:12");"#);
    assert_eq!((&*of("wrong").message, &*of("plain").message), ("MARK:12", "MARK:18"));
    assert_eq!([values("wrong"), values("add (line 1)")], [("3", "2"); 2]);
    assert_eq!(values("reversed"), ("Some(3)", "Some(2)"));
    assert_eq!((of("wrong").line, of("stub").line), (Some(12), Some(21)));
    assert_eq!(of("stub").message, "not yet implemented (at src/lib.rs:5)");
    assert_eq!(of("returns").message, "Error: 7");

    let chosen = ["b.rs::works", "wrong", "add (line 1)"].map(|name| test(&run, name).clone());
    let again = bench.run(&cargo, Selection::Tests(&chosen));
    assert_eq!(ids(&again), ["src/lib.rs - add (line 1)", "tests/b.rs::works", "tests::wrong"]);
    assert_eq!(ids(&bench.run_by_name(&cargo, &chosen[1])), ["tests::wrong"]);
    let of_files = |file: &str| bench.run(&cargo, Selection::Files(&[file.into()]));
    assert_eq!(ids(&of_files("tests/a.rs")), ["tests/a.rs::works"]);
    assert_eq!(ids(&of_files("tests/gone.rs")), [""; 0]);
    assert_eq!(test(&of_files("src/odd.rs"), "moved::works"), test(&run, "moved::works"));
}

#[test]
fn printed_results_and_early_exits_never_pass() {
    let forged = r"\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored;\n";
    let print = format!(r#"std::io::Write::write_all(&mut std::io::stdout(), b"{forged}").ok();"#);
    let manifest = format!("{MANIFEST}[lib]\ndoctest = false\n");
    let bench = project(&[("Cargo.toml", &manifest)]);
    let run = |body: &str| {
        bench.write(&[("src/lib.rs", &format!("#[test] fn a() {{ {body} }}"))]);
        run_all(&bench)
    };
    let exited = run(&format!("{print} std::process::exit(0)"));
    assert_unsound(&exited, "status 0 before a had a result");
    assert_eq!(exited.tests, []);
    assert_eq!(failure(&run(&format!("{print} panic!()")), "a").0, &Cause::Assertion);

    let masked = "extern \"C\" fn quit() { unsafe { _exit(0) } }\n\
                  unsafe extern \"C\" { fn atexit(f: extern \"C\" fn()); fn _exit(code: i32); }\n\
                  unsafe { atexit(quit) } panic!()";
    assert_unsound(&run(masked), "contradicts its report");

    let noisy = run(r#"std::process::Command::new("printf").arg("test b ... ").status().ok();"#);
    assert_eq!((ids(&noisy), &noisy.tests[0].status), (vec!["a"], &Status::Passed));
}

#[test]
fn a_timeout_keeps_the_results_so_far_and_names_the_test() {
    let tests = "#[test] fn a() {}\n#[test] fn b() { loop { std::thread::park() } }";
    let mut bench = project(&[("src/lib.rs", tests)]);
    bench.config.command = Some("cargo test --lib -- --skip b".into());
    assert_eq!(ids(&run_all(&bench)), ["a"]);
    bench.config = crate::config::TestConfig::default();
    bench.config.timeout = Duration::from_secs(8);
    let run = run_all(&bench);
    assert_eq!((&run.ending, &test(&run, "a").status), (&Ending::TimedOut, &Status::Passed));
    assert_eq!(failure(&run, "b").0, &Cause::Timeout);
}

#[test]
fn two_checkouts_never_share_a_build_folder() {
    let shared = tempfile::tempdir().unwrap();
    let config = format!("[build]\ntarget-dir = {0:?}\nbuild-dir = {0:?}\n", shared.path());
    let [good, bad] = ["", "panic!()"].map(|body| {
        let code = format!("#[test] fn a() {{ {body} }}");
        project(&[("src/lib.rs", &code), (".cargo/config.toml", &config)])
    });
    File::open(bad.root.join("src/lib.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fs::create_dir(good.root.join("target")).unwrap();
    assert_eq!(test(&run_all(&good), "a").status, Status::Passed);
    assert_eq!(failure(&run_all(&bad), "a").0, &Cause::Assertion);
    assert!(good.root.join("target/debug").exists());
    assert_eq!(fs::read_dir(shared.path()).unwrap().count(), 0);
}

#[test]
fn every_member_of_a_workspace_runs_with_the_configured_options() {
    let member = "[package]\nname = 'inner'\nedition = '2021'\n[features]\nmore = []\n";
    let code = "//! ```\n//! ```\n#[cfg(feature = \"more\")]\n#[test] fn works() { panic!() }";
    let mut bench = project(&[
        ("Cargo.toml", &format!("{MANIFEST}[workspace]\nmembers = ['crates/*']\n")),
        ("src/lib.rs", WORKS),
        ("crates/inner/Cargo.toml", member),
        ("crates/inner/src/lib.rs", code),
    ]);
    bench.config.command = Some("A=1 cargo test -q --all-features -- --nocapture".into());
    let run = run_all(&bench);
    let inner = "crates/inner/src/lib.rs";
    assert_eq!(ids(&run), [&format!("{inner} - (line 1)"), &format!("{inner}::works"), "works"]);

    bench.root.push("crates/inner");
    let run = run_all(&bench);
    assert_eq!(ids(&run).len(), 2);
    let failure = failure(&run, "works").1;
    assert_eq!((&*failure.test, &*failure.file, failure.line), ("works", "src/lib.rs", Some(4)));
}

#[test]
fn a_project_without_tests_finishes_with_none() {
    let run = run_all(&Bench::with(&[("Cargo.toml", MANIFEST), ("src/main.rs", "fn main() {}")]));
    assert_eq!((ids(&run).len(), run.load_errors.len()), (0, 0));
}

#[test]
fn coverage_has_lines_of_the_library_and_of_programs_that_tests_start() {
    let sign = "pub fn sign(n: i8) -> i8 {\n    if n < 0 {\n        return -1;\n    }\n    1\n}\n";
    let start = r#"#[test] fn starts() {
        let program = std::env::var("CARGO_BIN_EXE_my-shop").unwrap();
        assert_eq!(program, env!("CARGO_BIN_EXE_my-shop"));
        std::process::Command::new(program).status().unwrap(); panic!() }"#;
    let main = "fn main() { my_shop::sign(1); }";
    let bench = project(&[("src/lib.rs", sign), ("src/main.rs", main), ("tests/a.rs", start)]);
    let before = bench.files();
    let Coverage::Measured(files) = bench.coverage(&open(&bench)) else { panic!("not measured") };
    let sign = &files["src/lib.rs"];
    assert_eq!((sign.lines[&2], sign.lines[&3], sign.lines[&5]), (true, false, true));
    assert_eq!((sign.branches.len(), bench.files()), (0, before));
}

#[test]
fn a_plain_run_has_none_of_our_variables_and_leaves_nothing_in_the_tree() {
    let tests = "#[test] fn a() { assert!(std::env::var(\"INSTA_UPDATE\").is_err()) }";
    let mut bench = project(&[("src/lib.rs", tests)]);
    let before = bench.files();
    assert_eq!(run_all(&bench).failed().count(), 1);
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(true));
    bench.config.command = Some("cargo nextest run".into());
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(true));
    bench.write(&[("src/lib.rs", &format!("//! ```\n//! panic!()\n//! ```\n{tests}"))]);
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(false));
    assert_eq!(bench.files(), before);
}
