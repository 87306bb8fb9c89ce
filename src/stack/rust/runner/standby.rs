//! Cargo's test binaries on standby. Doc tests have no binary, and are left to ordinary runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Cargo;
use super::binaries::{self, Verdict};
use super::session::Session;
use crate::error::Result;
use crate::harness::files;
use crate::harness::launch::ask;
use crate::harness::standby::{Binaries, Duty, Harness, StartNotes};

impl Cargo {
    pub(super) fn binaries(&self, duty: &Duty) -> Result<Option<Binaries>> {
        let notes = StartNotes::in_folder(&duty.request.scratch.join("starts"))?;
        let launcher = [&*self.shell, &notes.script.to_string_lossy(), "stays"].map(str::to_owned);
        let mut session = Session::new(self, duty.request);
        // A backtrace takes longer than most tests, and nobody reads it.
        session.variables.push(("RUST_BACKTRACE", "0".into()));
        let Some((workspace, built)) = session.start_with(&launcher)? else { return Ok(None) };
        let mut starts = Vec::new();
        for start in notes.read() {
            let Some(binary) = built.iter().find(|it| it.executable == start.program) else {
                continue;
            };
            if !binary.target.uses_libtest(&binary.manifest_path) {
                continue;
            }
            // Targets can share the start of their tests' ids.
            let list = ask(start.process().args(["--list", "--format=terse"]), self.timeout)?;
            let list = list.unwrap_or_default();
            let listed: BTreeSet<_> =
                list.lines().filter_map(|it| it.strip_suffix(": test")).collect();
            let tests = duty.tests.iter().filter_map(|(number, test)| {
                let name = workspace.name_in(&binary.target, test)?;
                listed.contains(name).then(|| (*number, name.to_owned()))
            });
            starts.push((start, tests.collect()));
        }
        let shares_process = self.command.nextest.is_none();
        let harness = Harness { arguments, verdicts, outermost: |name| name, shares_process };
        Ok(Some(Binaries::new(duty, harness, starts)))
    }

    pub(super) fn is_build_script_or_macro(&self, path: &str) -> bool {
        let file = self.root.join(path);
        let mut manifests = file.ancestors().skip(1).map(|folder| folder.join("Cargo.toml"));
        let Some(manifest) = manifests.find(|it| it.is_file()) else { return false };
        let table: toml::Table = files::text(&manifest).parse().unwrap_or_default();
        let setting = |section: &str, key: &str| table.get(section)?.get(key);
        let script = setting("package", "build").and_then(|it| it.as_str()).unwrap_or("build.rs");
        setting("lib", "proc-macro").is_some_and(|it| it.as_bool() == Some(true))
            || manifest.with_file_name(script) == file
    }
}

fn arguments(names: &[&str], report: &Path) -> Vec<String> {
    let report = report.to_string_lossy();
    ["--exact", "--logfile", &report].iter().chain(names).map(|word| (*word).to_owned()).collect()
}

fn verdicts(names: &[&str], report: &Path, _: &Path) -> BTreeMap<String, bool> {
    let (verdicts, _) =
        binaries::read_log(report, &names.iter().map(|it| (*it).to_owned()).collect());
    let ran = verdicts.into_iter().filter(|(_, verdict)| *verdict != Verdict::Ignored);
    ran.map(|(name, verdict)| (name, verdict == Verdict::Passed)).collect()
}
