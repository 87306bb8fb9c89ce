//! LLVM's source-based coverage. Stable Rust records no branches, and nothing for doc tests.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Cargo;
use super::session::Session;
use crate::domain::{Coverage, Ending};
use crate::error::{Cannot, Result};
use crate::harness::formats::lcov;
use crate::harness::{Request, launch};
use crate::process::Process;
use crate::text;

pub fn measure(cargo: &Cargo, request: &Request) -> Result<Coverage> {
    let Some([cov, profdata]) = find_tools(cargo)? else {
        let why = "llvm-cov and llvm-profdata of rustc's LLVM version are not installed";
        return Ok(Coverage::unavailable(why, "rustup component add llvm-tools"));
    };
    let profiles = request.scratch.join("profiles");
    let mut session = Session::new(cargo, request);
    session.build_folder = cargo.cache.join("coverage-target");
    session.runs_doc_tests = false;
    session.variables.extend([
        ("RUSTC_WORKSPACE_WRAPPER", write_wrapper(cargo)?.into()),
        ("LLVM_PROFILE_FILE", profiles.join("%4m.profraw").into()),
    ]);
    let run = session.run()?;
    if run.ending != Ending::Finished || !run.load_errors.is_empty() {
        let why = "the tests did not build and finish with coverage on";
        return Ok(Coverage::unavailable(
            why,
            format!("make `{}` run to its end", cargo.command.line),
        ));
    }
    if !profiles.exists() || session.executables.is_empty() {
        return Ok(Coverage::Measured(Default::default()));
    }
    let [merged, report] = ["merged.profdata", "coverage.lcov"].map(|n| request.scratch.join(n));
    let merge = Process::new(profdata, &cargo.root).args(["merge", "-sparse", "-o"]);
    let export = Process::new(cov, &cargo.root)
        .args(["export", "-format=lcov", "-skip-functions", "-instr-profile"])
        .arg(&merged)
        .args(session.executables.iter().flat_map(|path| [Path::new("-object"), path]))
        .stderr_to(request.log);
    if !(merge.args([&merged, &profiles]).run(request.log, cargo.timeout)?.success()
        && export.run(&report, cargo.timeout)?.success())
    {
        let why =
            format!("LLVM cannot read the profiles: {}", text::tail_of_file(request.log, 200));
        return Ok(Coverage::unavailable(why, "rustup component add llvm-tools"));
    }
    let text = fs::read_to_string(&report).cannot("read", &report)?;
    Ok(Coverage::Measured(lcov::parse(&text, &cargo.root)))
}

/// Unlike `RUSTFLAGS`, a wrapper keeps the project's own flags and leaves dependencies alone.
/// Its path is part of every build's fingerprint, so it stays in one place.
fn write_wrapper(Cargo { cache, shell, .. }: &Cargo) -> Result<PathBuf> {
    let script = format!("#!{shell}\nexec \"$@\" -C instrument-coverage\n");
    let path = cache.join("instrument-coverage");
    if !fs::read_to_string(&path).is_ok_and(|text| text == script) {
        let written = fs::create_dir_all(cache).and_then(|()| fs::write(&path, script));
        written.cannot("write", &path)?;
    }
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).cannot("write", &path)?;
    Ok(path)
}

/// `llvm-cov` and `llvm-profdata`. Only those of rustc's own major version read its profiles.
fn find_tools(cargo: &Cargo) -> Result<Option<[PathBuf; 2]>> {
    let ask = |program: &Path, arguments: &[&str]| {
        let process = Process::new(program, &cargo.root).env("PATH", &cargo.path).args(arguments);
        launch::ask(process, cargo.timeout).map(Option::unwrap_or_default)
    };
    let toolchain = cargo.command.program.split(' ').find(|word| word.starts_with('+'));
    let rustc =
        |arguments: &[&str]| ask(Path::new("rustc"), &[toolchain.as_slice(), arguments].concat());
    let Some(wanted) = llvm_major(&rustc(&["-vV"])?) else { return Ok(None) };
    let bundled = PathBuf::from(rustc(&["--print", "target-libdir"])?).with_file_name("bin");
    let mut found = Vec::new();
    for (name, variable) in [("llvm-cov", "LLVM_COV"), ("llvm-profdata", "LLVM_PROFDATA")] {
        let named =
            [bundled.join(name)].into_iter().chain(env::var_os(variable).map(PathBuf::from));
        for candidate in named.chain([name.into(), format!("{name}-{wanted}").into()]) {
            let Ok(path) = which::which_in(candidate, Some(&cargo.path), &cargo.root) else {
                continue;
            };
            if llvm_major(&ask(&path, &["--version"])?) == Some(wanted) {
                found.push(path);
                break;
            }
        }
    }
    Ok(found.try_into().ok())
}

fn llvm_major(version: &str) -> Option<u32> {
    let (_, rest) = version.split_once("LLVM version")?;
    rest.trim_start_matches([':', ' ']).split('.').next()?.parse().ok()
}
