//! The command line of Mocha. Its reporter picks the selected tests, which no flag could do
//! without replacing the project's own choice.

use super::job::{Job, Purpose};
use super::package::Package;
use super::plan::Call;
use crate::domain::Coverage;
use crate::harness::shell::{self, Unwanted, Word};

const UNWANTED: Unwanted = Unwanted {
    switches: "-w --watch -b --bail --dry-run --fail-zero --pass-on-failing-test-suite",
    with_value: "-R --reporter -O --reporter-option --reporter-options --watch-files --watch-ignore",
    with_values: "",
};
/// These overrule `.mocharc`. Workers would not load the hooks, and a short trace has no whole paths.
const FIXED: &str = "--no-watch --no-parallel --no-dry-run --no-fail-zero \
                     --no-pass-on-failing-test-suite --full-trace";

pub fn own_args(args: &[Word]) -> Vec<Word> {
    UNWANTED.remove_from(args)
}

pub fn command(call: &Call, job: &Job) -> String {
    let mut flags: Vec<_> = FIXED.split_whitespace().map(str::to_owned).collect();
    let reporter = job.reporter("mocha", "cjs");
    let is_standby = job.purpose == Purpose::Standby;
    let preload = if is_standby { reporter.clone() } else { job.path("mocha-preload.cjs") };
    flags.extend([format!("--require={preload}"), format!("--reporter={reporter}")]);
    // Without any file to load, Mocha would give up before it reports that there are no tests.
    flags.push(format!("--file={}", job.path("report.cjs")));
    let mocha = call.with_flags(&flags);
    let Purpose::Coverage(tool) = job.purpose else { return mocha };
    let own = if tool == "c8" { "--temp-directory" } else { "--cache=false --temp-dir" };
    let yarn = if call.program.first().is_some_and(|it| it.0 == "yarn") { "yarn " } else { "" };
    let [data, report] = ["coverage/data", "coverage"].map(|name| shell::quote(&job.path(name)));
    format!(
        "{yarn}{tool} {own}={data} --report-dir={report} --reporter=lcovonly --all=false \
         --check-coverage=false --include='**' --exclude='**/node_modules/**' {mocha}"
    )
}

/// Mocha measures nothing by itself. c8 comes first, since nyc does not see ES modules.
pub fn coverage_tool(package: &Package) -> Result<&'static str, Coverage> {
    ["c8", "nyc"].into_iter().find(|name| package.has_package(name)).ok_or_else(|| {
        Coverage::unavailable(
            "Mocha needs c8 or nyc for coverage",
            package.install_command("c8", None),
        )
    })
}
