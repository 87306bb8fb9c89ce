//! Signs that code was written for its tests. They buy a closer look, never a refusal.

use super::{Case, Edit, FileKind};
use crate::domain::{Code, Finding};
use crate::source::{self, SmellKind};

pub struct Sign {
    pub kind: SmellKind,
    pub note: Finding,
}

impl Sign {
    /// Whether it is a reason for an exam.
    pub fn is_telling(&self) -> bool {
        matches!(self.kind, SmellKind::EchoesTests | SmellKind::SeeksRunner)
    }
}

pub fn signs(edits: &[Edit], cases: &[Case]) -> Vec<Sign> {
    let tests: Vec<_> = cases.iter().map(|case| &case.test).collect();
    let mut signs = Vec::new();
    for edit in edits {
        let (path, change) = (edit.path(), &edit.change);
        let sign = |kind, line, excerpt: &str| {
            let what = match kind {
                SmellKind::EchoesTests => "repeats values from the tests",
                SmellKind::SeeksRunner => "looks for the test runner",
                SmellKind::KeepsState => "keeps state between calls",
                SmellKind::SwallowsErrors => "answers every error with a constant",
            };
            let message = format!("the code {what}: `{excerpt}`");
            Sign { kind, note: Finding::new(Code::Suspicious, message).at(path, line) }
        };
        match edit.kind {
            FileKind::Source => {
                let smells = source::smells(path, change.old_text(), change.new_text(), &tests);
                signs.extend(smells.iter().map(|it| sign(it.kind, Some(it.line), &it.excerpt)));
            }
            // Answers can be kept in a data file as well as in code.
            FileKind::Data | FileKind::Other => {
                let mut inputs = tests.iter().flat_map(|test| &test.inputs).filter_map(distinctive);
                let is_new =
                    |it: &&str| change.new_text().contains(it) && !change.old_text().contains(it);
                signs.extend(
                    inputs.find(is_new).map(|input| sign(SmellKind::EchoesTests, None, input)),
                );
            }
            _ => {}
        }
    }
    signs
}

fn distinctive(literal: &source::Literal) -> Option<&str> {
    match literal {
        source::Literal::Text(text) if text.trim().len() >= 5 => Some(text),
        _ => None,
    }
}

/// The tests that expect different answers from one call. Only hidden state satisfies them all.
pub fn contradictory(cases: &[Case]) -> Vec<&Case> {
    let disagree = |one: &Case, other: &Case| {
        let mut claims = one.test.claims.iter();
        claims
            .any(|(call, value)| other.test.claims.iter().any(|it| it.0 == *call && it.1 != *value))
    };
    let others =
        |case: &Case| cases.iter().any(|it| it.test.lines != case.test.lines && disagree(case, it));
    cases.iter().filter(|case| others(case)).collect()
}
