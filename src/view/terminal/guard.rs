//! The guard's last verdict, in `status`.

use super::layout::section;
use crate::guard::{LastVerdict, Outcome};
use crate::text::plain;
use crate::view::{GOOD, WARY, paint};

pub fn guard(verdict: &LastVerdict) -> String {
    let is_clear = matches!(verdict.outcome, Outcome::Passed | Outcome::Accepted);
    let summary = paint(if is_clear { GOOD } else { WARY }, plain(&verdict.summary));
    let findings = verdict.findings.iter().chain(&verdict.notes);
    let rows = findings.map(|finding| format!("{}: {}", finding.code, plain(&finding.message)));
    let title = format!("The guard, at {}", verdict.at.strftime("%F %RZ"));
    section(&title, [summary].into_iter().chain(rows))
}
