//! The command line of Jest.

use super::job::{Job, Purpose};
use super::plan::Call;
use crate::harness::shell::{Unwanted, Word};

const UNWANTED: Unwanted = Unwanted {
    switches: "--watch --watchAll --no-watchAll -u --updateSnapshot --ci --no-ci -b --bail --coverage \
               --no-coverage --collectCoverage --json -o --onlyChanged --lastCommit -f --onlyFailures \
               --passWithNoTests --watchman --no-watchman --testLocationInResults --notify",
    with_value: "--outputFile --changedSince --cacheDirectory --coverageDirectory --coverageProvider \
                 --coverageThreshold --collectCoverageFrom --testFailureExitCode",
    with_values: "--reporters --coverageReporters --coveragePathIgnorePatterns",
};

pub fn own_args(args: &[Word]) -> Vec<Word> {
    UNWANTED.remove_from(args)
}

pub fn command(call: &Call, job: &Job) -> String {
    let fixed = "--ci --watchAll=false --watchman=false --bail=0 --updateSnapshot=false \
                 --onlyChanged=false --passWithNoTests --testLocationInResults --reporters=default";
    let mut flags: Vec<_> = fixed.split_whitespace().map(str::to_owned).collect();
    flags.push(format!("--reporters={}", job.reporter("jest", "cjs")));
    // A transformer chooses its own cache key, so a cache that lasts can serve old code.
    flags.push(format!("--cacheDirectory={}", job.path("cache")));
    if job.wanted.files.is_some() && !call.has_flag("--filter") {
        flags.push(format!("--filter={}", job.path("jest-filter.cjs")));
    }
    let pattern = job.wanted.name_pattern(r"\s+");
    let pattern = pattern.filter(|_| !call.is_opaque && !call.has_flag("-t --testNamePattern"));
    flags.extend(pattern.map(|pattern| format!("--testNamePattern={pattern}")));
    match job.purpose {
        Purpose::Results | Purpose::Standby => flags.push("--coverage=false".to_owned()),
        Purpose::Coverage(provider) => {
            let fixed = "--coverage --coverageReporters=lcovonly --coverageThreshold={} \
                         --collectCoverageFrom=[] --coveragePathIgnorePatterns=/node_modules/";
            flags.extend(fixed.split_whitespace().map(str::to_owned));
            flags.push(format!("--coverageProvider={provider}"));
            flags.push(format!("--coverageDirectory={}", job.path("coverage")));
        }
    }
    call.with_flags(&flags)
}
