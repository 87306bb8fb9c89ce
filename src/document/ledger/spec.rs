//! A test specification: cases with ids, as table rows, headings or list items.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Ledger;
use crate::document::Language;
use crate::document::markup::{self, mentions};
use crate::document::tracker::id::NAMED;
use crate::domain::{Bug, State};

const MANUAL: [&str; 2] = ["cannot be automated", "无法自动化"];

#[derive(Clone, Debug, PartialEq)]
pub struct SpecCase {
    pub id: String,
    /// All that the specification says about it.
    pub text: String,
}

impl SpecCase {
    pub fn is_about(&self, bug: &Bug) -> bool {
        bug.is_called(&self.id) || mentions(&bug.entry, &self.id) || mentions(&self.text, &bug.id)
    }
}

/// A case that no test covers. Without an excuse, it blocks the release.
pub struct NotRun {
    pub case: String,
    pub excuse: Option<Excuse>,
}

pub enum Excuse {
    /// With the test-engineer's reason.
    Manual(String),
    /// A test would only find this bug again.
    KnownBug(String),
    Waived,
}

impl NotRun {
    pub fn describe(&self, language: Language) -> String {
        let why = match &self.excuse {
            None => return self.case.clone(),
            Some(Excuse::Manual(why)) => format!("{}: {why}", language.pick(MANUAL[0], MANUAL[1])),
            Some(Excuse::KnownBug(id)) => format!("{} {id}", language.pick("waits for", "等待")),
            Some(Excuse::Waived) => language.pick("waived", "人工豁免").to_owned(),
        };
        format!("{} ({why})", self.case)
    }
}

impl Ledger {
    /// Why no test is to be written for `case`, if the files give a reason.
    pub fn excuse_for(&self, case: &SpecCase) -> Option<Excuse> {
        let is_open = |bug: &&Bug| !bug.state.is_settled() || bug.state == State::ProductIssue;
        let bug = self.tracker.bugs().iter().filter(is_open).find(|bug| case.is_about(bug));
        let is_waived = self.entries.iter().any(|it| it.bug == case.id && !it.waiver.is_empty());
        bug.map(|bug| Excuse::KnownBug(bug.id.clone())).or(is_waived.then_some(Excuse::Waived))
    }

    /// Why `case` cannot be automated, if the last final report says so.
    pub fn reported_as_manual(&self, case: &SpecCase) -> Option<String> {
        let starts = MANUAL.map(|words| format!("- {} ({words}: ", case.id));
        let why = |line: &str| {
            let rest = starts.iter().find_map(|start| line.strip_prefix(start))?;
            Some(markup::unescape(rest.strip_suffix(')')?))
        };
        self.report.lines().find_map(why)
    }
}

/// A case may stand in an overview and again in full.
pub(super) fn cases(text: &str) -> Vec<SpecCase> {
    let (mut cases, mut places) = (Vec::<SpecCase>::new(), HashMap::new());
    for case in parts(text) {
        let place = *places.entry(case.id.clone()).or_insert(cases.len());
        match cases.get_mut(place) {
            Some(earlier) => earlier.text.extend(["\n", &case.text]),
            None => cases.push(case),
        }
    }
    cases
}

fn parts(text: &str) -> Vec<SpecCase> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        markup::pattern(&format!(
            r"^\s*(?:#+|\||[-*+](?: \[.\])?|[0-9]+\.)\s*[*`\[]*({NAMED})(?-u:\b)"
        ))
    });
    let mut cases = Vec::<SpecCase>::new();
    let (mut header, mut open_level) = ("", None);
    for line in markup::lines(text).map(|line| &text[line]) {
        let level = line.len() - line.trim_start_matches('#').len();
        let is_row = line.trim_start().starts_with('|');
        header = if !is_row {
            ""
        } else if header.is_empty() {
            line
        } else {
            header
        };
        open_level.take_if(|open| (1..=*open).contains(&level));
        match (START.captures(line), cases.last_mut()) {
            (Some(found), _) if level > 0 || open_level.is_none() => {
                let text = if is_row { format!("{header}\n{line}") } else { line.to_owned() };
                cases.push(SpecCase { id: found[1].to_owned(), text });
                open_level = (level > 0).then_some(level);
            }
            (_, Some(case)) if open_level.is_some() => case.text.extend(["\n", line]),
            _ => {}
        }
    }
    cases
}
