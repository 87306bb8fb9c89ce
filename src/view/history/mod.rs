//! All that a report tells about a run. The terminal, Markdown and HTML draw from this alone.

mod cover;
mod diff;
mod proofs;
mod tables;
mod timeline;

use jiff::Timestamp;
use serde_json::Value;

pub use cover::measures;
pub use diff::{Diff, FileDiff, Mark};
pub use proofs::{Proof, TestCourse};
pub use tables::Table;
pub use timeline::{Span, Step};

use super::Summary;
use crate::journal::Record;
use crate::workspace::Repo;

pub struct History<'a> {
    pub summary: &'a Summary,
    pub started: Timestamp,
    /// Without the time in which it waited for a person.
    pub millis: u64,
    pub steps: Vec<Step<'a>>,
    pub proofs: Vec<Proof>,
    pub changes: Vec<Changeset>,
    /// A batch's runs.
    pub tasks: Vec<History<'a>>,
}

/// A commit that landed, or the range that `verify` judged.
pub struct Changeset {
    pub name: String,
    pub subject: String,
    /// `None` if git no longer has it.
    pub diff: Option<Diff>,
}

impl<'a> History<'a> {
    pub fn of(record: &Record, summary: &'a Summary, repo: &Repo) -> Self {
        let records = record.tasks();
        let task = |summary: &'a Summary| {
            let record = records.iter().find(|it| Some(&it.id) == summary.run.as_ref())?;
            Some(Self::of(record, summary, repo))
        };
        Self {
            summary,
            started: record.started,
            millis: record.millis(),
            steps: timeline::steps(record, summary),
            proofs: proofs::of(record),
            changes: if record.heading.is_batch {
                Vec::new()
            } else {
                changes(record, summary, repo)
            },
            tasks: summary.tasks.iter().flatten().filter_map(task).collect(),
        }
    }

    /// This run, then its tasks.
    pub fn runs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.tasks)
    }

    pub fn dateline(&self) -> String {
        let (started, took) = (self.started.strftime("%F %R UTC"), super::duration(self.millis));
        format!("Begun {started}, at work for {took}")
    }
}

impl Changeset {
    pub fn size(&self) -> String {
        self.diff.as_ref().map_or_else(|| "no longer in this repository".into(), Diff::size)
    }

    pub fn files(&self) -> &[FileDiff] {
        self.diff.as_ref().map_or(&[], |diff| &diff.files)
    }
}

fn changes(record: &Record, summary: &Summary, repo: &Repo) -> Vec<Changeset> {
    // The plan may be another version's, so only single facts are picked from it.
    let planned = |place: &str| record.heading.plan.pointer(place).and_then(Value::as_str);
    let repo = repo.clone().at(planned("/start/prefix").unwrap_or_default());
    let diff = |from: &str, to: &str| {
        let (from, to) = (repo.resolve(from).ok()??, repo.resolve(to).ok()??);
        Some(Diff::read(repo.patch(&from, &to).ok()?.as_slice()))
    };
    let range = planned("/job/verify/range/base").zip(planned("/job/verify/range/head"));
    if let Some((base, head)) = range {
        let (name, diff) = (record.heading.title.clone(), diff(base, head));
        return vec![Changeset { name, subject: "what was judged".into(), diff }];
    }
    let landed = summary.commits.iter().map(|commit| Changeset {
        name: commit.sha.short().to_owned(),
        subject: commit.subject.clone(),
        diff: diff(&format!("{}^", commit.sha), &commit.sha.0),
    });
    landed.collect()
}
