//! The exception behind a status 500, which an application under test only writes to its log.

use std::path::Path;

use super::listing::files_under;
use crate::domain::{Failure, Status, TestResult};
use crate::harness::formats;
use crate::{pattern, text};

const MOST_SHOWN: usize = 2;
const LONGEST_ENTRY: usize = 400;
const LONGEST_OUTPUT: usize = 1 << 20;

/// The log is in the reports in `folder`, or else in the run's `output`. It names no test.
pub fn explain(tests: &mut [TestResult], folder: &Path, output: &Path) {
    let failures = tests.iter_mut().filter_map(|test| match &mut test.status {
        Status::Failed(_, failure) if met_a_server_error(failure) => Some(failure),
        _ => None,
    });
    let failures: Vec<_> = failures.collect();
    if failures.is_empty() {
        return;
    }
    let reports = files_under(folder, "", &[".trx"]);
    let mut log: String = reports.iter().filter_map(|it| printed(&folder.join(it))).collect();
    log += &text::tail_of_file(output, LONGEST_OUTPUT);
    let logged = exceptions(&log);
    for failure in failures {
        failure.message.extend(logged.iter().map(|it| format!("\nThe server logged: {it}")));
    }
}

fn met_a_server_error(failure: &Failure) -> bool {
    pattern::matches(r"\b500\b|Internal ?Server ?Error", &failure.message)
}

fn printed(report: &Path) -> Option<String> {
    let report = formats::read(report).ok()?;
    let report = roxmltree::Document::parse(&report).ok()?;
    let outputs = report.descendants().filter(|it| it.has_tag_name("StdOut"));
    Some(outputs.filter_map(|it| it.text()).flat_map(|it| [it, "\n"]).collect())
}

/// Those in the console logger's `fail:` entries, each once and with its innermost line of source.
fn exceptions(log: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in log.split("fail: ").skip(1) {
        let mut lines = entry.lines().skip(1).take_while(|it| it.starts_with(' ')).map(str::trim);
        let Some(thrown) = lines.find(|it| pattern::matches(r"^[\w.+`]+Exception\b", it)) else {
            continue;
        };
        let place = lines.find_map(|it| it.rsplit_once('/').filter(|it| it.1.contains(":line ")));
        let place = place.map(|(_, place)| format!(" ({place})")).unwrap_or_default();
        let told = text::head(thrown, LONGEST_ENTRY) + &place;
        if !found.contains(&told) && found.len() < MOST_SHOWN {
            found.push(told);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_told_once_with_its_place() {
        let entry = "fail: Microsoft.AspNetCore.Diagnostics.DeveloperExceptionPageMiddleware[1]\n      \
                     An unhandled exception has occurred while executing the request.\n      \
                     System.InvalidOperationException: no store is set\n         at Lookup()\n         \
                     at Program.Main() in /repo/src/Program.cs:line 2\ninfo: Hosting[2]\n      Done\n";
        let told = "System.InvalidOperationException: no store is set (Program.cs:line 2)";
        assert_eq!(exceptions(&entry.repeat(2)), [told]);
    }
}
