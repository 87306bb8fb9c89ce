//! cargo nextest. It takes any exit status of 0 for a pass, so each test is started through
//! `launch-one.sh`, and its verdict comes from libtest's log file.

use std::path::Path;

use super::binaries::{Ran, Reader, Verdict, timeout};
use super::modules::Modules;
use crate::disk;
use crate::domain::{Cause, Failure, SuiteRun, TestResult};
use crate::error::Result;
use crate::harness::{Request, files, lines};
use crate::process::Exit;
use crate::text;

pub const INSTALL: &str = "run `cargo install --locked cargo-nextest`";
pub const CONFIGURATION: &str = ".config/nextest.toml";
const TESTS_FAILED: i32 = 100;

/// The options for building, which cargo takes too, and whether each has a value.
const BUILDING: &[(&str, bool)] = &[
    ("-p", true),
    ("--package", true),
    ("--exclude", true),
    ("--workspace", false),
    ("--all", false),
    ("-F", true),
    ("--features", true),
    ("--all-features", false),
    ("--no-default-features", false),
    ("-r", false),
    ("--release", false),
    ("--cargo-profile", true),
    ("--target", true),
    ("--manifest-path", true),
    ("--config", true),
    ("--frozen", false),
    ("--locked", false),
    ("--offline", false),
];
pub const TARGETS: &[(&str, bool)] = &[
    ("--lib", false),
    ("--bins", false),
    ("--tests", false),
    ("--examples", false),
    ("--benches", false),
    ("--all-targets", false),
    ("--bin", true),
    ("--test", true),
    ("--example", true),
    ("--bench", true),
];
/// What these say is decided by [`options`].
const OVERRULED: &[(&str, bool)] = &[
    ("--retries", true),
    ("--max-fail", true),
    ("--no-tests", true),
    ("--fail-fast", false),
    ("--ff", false),
    ("--nff", false),
];

/// The options of a `cargo nextest run`, sorted by who needs them. Each is shell text.
#[derive(Default)]
pub struct Options {
    pub for_nextest: String,
    pub for_building: String,
    /// Without the choice of targets, since nextest offers no way to choose the doc tests.
    pub for_doc_tests: String,
}

impl Options {
    pub fn sort(text: &str) -> Option<Self> {
        let mut sorted = Self::default();
        let mut words = shlex::split(text)?.into_iter().flat_map(apart);
        while let Some(word) = words.next() {
            let name = word.split('=').next().unwrap_or_default();
            let find = |list: &[(&str, bool)]| list.iter().find(|it| it.0 == name).map(|it| it.1);
            let [building, target, overruled] = [BUILDING, TARGETS, OVERRULED].map(find);
            let has_value = building.or(target).or(overruled) == Some(true) && name == word;
            let value = has_value.then(|| words.next()).flatten();
            let whole = format!(
                " {}",
                shlex::try_join([&word].into_iter().chain(&value).map(|it| &**it)).ok()?
            );
            let for_cargo = whole.replacen("--cargo-profile", "--profile", 1);
            sorted.for_nextest.extend(overruled.is_none().then_some(whole));
            sorted.for_building.extend(building.or(target).map(|_| &*for_cargo));
            sorted.for_doc_tests.extend(building.map(|_| &*for_cargo));
        }
        Some(sorted)
    }
}

/// Splits the short options for building from what is joined to them, as in `-rFfast`.
fn apart(word: String) -> Vec<String> {
    match word.split_at_checked(2) {
        Some(("-r", more)) if !more.is_empty() => {
            [vec!["-r".into()], apart(format!("-{more}"))].concat()
        }
        Some((flag @ ("-F" | "-p"), value)) if !value.is_empty() => {
            vec![flag.into(), value.trim_start_matches('=').into()]
        }
        _ => vec![word],
    }
}

/// Every test runs, once, and nothing is written to the tree.
pub fn options(request: &Request) -> Result<Vec<String>> {
    let [file, store] = ["nextest.toml", "nextest"].map(|name| request.scratch.join(name));
    disk::write(&file, format!("store.dir = {}\n", toml::Value::from(&*store.to_string_lossy())))?;
    let own = format!("--tool-config-file=provegreen:{}", file.display());
    Ok(vec![own, "--retries=0".into(), "--no-tests=pass".into()])
}

pub fn read(ran: Ran, run: &mut SuiteRun) {
    let Ran { binaries, request, call, .. } = ran;
    let (mut modules, mut all_succeeded, mut any_ran) = (Modules::default(), true, false);
    for binary in binaries {
        let folder = binary.folder(request);
        let mut started = Vec::new();
        for own in files::paths_in(&folder).into_iter().filter(|path| path.is_dir()) {
            let reader = ran.reader(binary, own);
            let Some(name) = listed(&reader.folder.join("list")).next() else { continue };
            run.tests.push(result(&reader, &name, folder.join("arguments").exists(), &mut modules));
            (all_succeeded, any_ran) = (all_succeeded && reader.status == Some(0), true);
            started.push(name);
        }
        let reader = ran.reader(binary, folder.clone());
        for name in listed(&folder.join("ignored")).filter(|name| !started.contains(name)) {
            let place = modules.find(&binary.target.src_path, &name);
            run.tests.push(reader.result(&name, &place, Verdict::Ignored, None));
        }
    }
    let was_used = any_ran || binaries.iter().any(|it| it.folder(request).join("ignored").exists());
    let expected = Exit::Code(if all_succeeded { 0 } else { TESTS_FAILED });
    if call.exit != expected || !was_used {
        let said = call.error_tail(300);
        run.ending.doubt(format!("nextest {}, which its tests do not explain: {said}", call.exit));
    }
}

fn listed(file: &Path) -> impl Iterator<Item = String> + use<> {
    lines::of(file).filter_map(|line| Some(line.strip_suffix(": test")?.to_owned()))
}

/// A process holds one test, so whatever is wrong with its report is that test's failure.
fn result(reader: &Reader, name: &str, uses_libtest: bool, modules: &mut Modules) -> TestResult {
    let mut found = Vec::new();
    let doubt = match uses_libtest {
        true => reader.libtest(modules, &mut found),
        false => (reader.status != Some(0))
            .then(|| text::tail_of_file(&reader.folder.join("output"), 500)),
    };
    if let Some(result) = found.pop().filter(|it| doubt.is_none() || it.failure().is_some()) {
        return result;
    }
    let fault = doubt.map(|doubt| match reader.status {
        None => timeout(),
        Some(_) => (
            Cause::Raised,
            Failure { message: format!("its process {doubt}"), ..Failure::default() },
        ),
    });
    let place = modules.find(&reader.binary.target.src_path, name);
    reader.result(name, &place, Verdict::Passed, fault)
}
