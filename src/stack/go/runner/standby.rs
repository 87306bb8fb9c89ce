//! Go's test binaries on standby.

use std::collections::BTreeMap;
use std::path::Path;

use super::Go;
use super::session::Session;
use crate::error::Result;
use crate::harness::lines;
use crate::harness::standby::{Binaries, Duty, Harness, StartNotes};

const HARNESS: Harness = Harness {
    arguments: |names, _| {
        vec!["-test.v=true".into(), format!("-test.run={}", super::session::pattern(names))]
    },
    verdicts,
    outermost: |name| name.split('/').next().unwrap_or(name),
    shares_process: true,
};

impl Go {
    pub(super) fn binaries(&self, duty: &Duty) -> Result<Binaries> {
        let notes = StartNotes::in_folder(&duty.request.scratch.join("starts"))?;
        let launcher = format!("-exec=sh '{}' goes", notes.script.display());
        let packages = Session::new(self, duty.request).start_with(&launcher)?;
        let starts = notes.read().into_iter().filter_map(|start| {
            let package = packages.iter().find(|package| package.dir == start.folder)?;
            let tests = duty.tests.iter().filter(|(_, test)| package.name_of(test).is_some());
            Some((start, tests.map(|(number, test)| (*number, test.names.join("/"))).collect()))
        });
        Ok(Binaries::new(duty, HARNESS, starts.collect()))
    }
}

/// From lines such as `--- PASS: TestSum/empty (0.00s)`.
fn verdicts(_: &[&str], _: &Path, output: &Path) -> BTreeMap<String, bool> {
    let verdict = |line: String| {
        let (word, rest) = line.rsplit_once("--- ")?.1.split_once(": ")?;
        let name = rest.rsplit_once(" (")?.0.to_owned();
        ["PASS", "SKIP", "FAIL"].contains(&word).then(|| (name, word != "FAIL"))
    };
    lines::of(output).filter_map(verdict).collect()
}
