mod coverage;
mod limits;
mod properties;
mod results;
mod wordings;

use super::*;

/// Each case as a letter: passed, failed or skipped.
fn letters(report: &Report) -> String {
    let letter = |case: &Case| match case.outcome {
        Outcome::Passed => 'P',
        Outcome::Failed(_) => 'F',
        Outcome::Skipped => 'S',
    };
    report.cases.iter().map(letter).collect()
}

fn suite(body: &str) -> String {
    format!("<?xml version='1.0' encoding='UTF-8'?>\n<testsuite name='s'>{body}</testsuite>")
}

fn test_run(results: &str, rest: &str) -> String {
    format!(
        "<TestRun xmlns='http://microsoft.com/schemas/VisualStudio/TeamTest/2010'>\
         <Results>{results}</Results>{rest}</TestRun>"
    )
}

const COMPLETED: &str = "<ResultSummary outcome='Completed'/>";
