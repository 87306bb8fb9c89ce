//! The command line of `node --test`.

use super::job::{Job, Purpose};
use super::plan::Call;
use crate::harness::shell::{self, Unwanted, Word};

const UNWANTED: Unwanted = Unwanted {
    switches: "--test --watch --watch-preserve-output --test-only --test-update-snapshots \
               --experimental-test-coverage",
    with_value: "--watch-path --test-reporter --test-reporter-destination --test-rerun-failures \
                 --test-isolation --experimental-test-isolation --test-coverage-lines \
                 --test-coverage-branches --test-coverage-functions --test-coverage-include \
                 --test-coverage-exclude",
    with_values: "",
};

pub fn own_args(args: &[Word]) -> Vec<Word> {
    [vec![Word("--test".into())], UNWANTED.remove_from(args)].concat()
}

pub fn command(call: &Call, job: &Job) -> String {
    let mut flags = Vec::new();
    if matches!(job.purpose, Purpose::Coverage(_)) {
        flags.push("--experimental-test-coverage".to_owned());
    }
    // Each name on the way to a test must match alone, in the versions that filter groups too.
    let pattern = job.wanted.name_pattern("|");
    let pattern = pattern.filter(|_| !call.is_opaque && !call.has_flag("--test-name-pattern"));
    flags.extend(pattern.map(|pattern| format!("--test-name-pattern={pattern}")));

    // Node takes whatever follows the first file for another file.
    let program = Call { args: Vec::new(), ..call.clone() }.with_flags(&flags);
    let options = Word::quoting(&options(job)).0;
    format!("NODE_OPTIONS={options}\" $NODE_OPTIONS\" {program} {}", shell::join(&call.args))
}

/// These go through the environment, which reaches node inside any wrapper. The preload takes
/// them out again, up to the last.
fn options(job: &Job) -> String {
    let path = |name| format!("\"{}\"", job.path(name).replace('\\', r"\\").replace('"', "\\\""));
    let reporter =
        |name: &str, to: &str| format!("--test-reporter={name} --test-reporter-destination={to}");
    if job.purpose == Purpose::Standby {
        let own = path("node-standby.cjs");
        return format!("--require={own} {}", reporter(&own, "stderr"));
    }
    let mut options = vec![format!("--require={} --enable-source-maps", path("node-preload.cjs"))];
    if job.purpose != Purpose::Results {
        options.push(reporter("lcov", &path("coverage/lcov.info")));
    }
    options.extend([reporter("spec", "stdout"), reporter(&path("node.cjs"), "stderr")]);
    options.join(" ")
}
