//! A test specification: cases with ids, as table rows, headings, list items or bold titles.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Ledger;
use crate::document::Language;
use crate::document::markup::{self, mentions};
use crate::document::tracker::id::{self, NAMED};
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
        // A bare number in a case is a value.
        let names_it = id::is_named(&bug.id) && mentions(&self.text, &bug.id);
        bug.is_called(&self.id) || mentions(&bug.entry, &self.id) || names_it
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

/// How far a case's text goes.
#[derive(Clone, Copy)]
enum Extent {
    /// To the next heading of this level or above.
    Section(usize),
    /// Over the lines that are indented further.
    Item(usize),
}

fn parts(text: &str) -> Vec<SpecCase> {
    const UNDER_ANY_HEADING: usize = 7;
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let mark = r"#+|\||[-*+](?: \[.\])?|[0-9]+[.)]|\*\*";
        let lead = r"(?:[0-9][0-9.]*\s*\|?)?[^\p{L}\p{N}|#]*(?:(?i:test case|case|test|测试用例|用例)[\s:：]+)?";
        markup::pattern(&format!(r"^\s*(?:{mark})\s*{lead}({NAMED})(?-u:\b)(.*)"))
    });
    let mut cases = Vec::<SpecCase>::new();
    // The cases that go on at this line, the outermost first.
    let (mut header, mut open) = ("", Vec::<(usize, Extent)>::new());
    for line in markup::lines(text).map(|line| &text[line]) {
        let (content, start) = (line.trim_start(), START.captures(line));
        let (indent, is_row) = (line.len() - content.len(), content.starts_with('|'));
        let level = match line.len() - line.trim_start_matches('#').len() {
            0 => (start.is_some() && line.starts_with("**")).then_some(UNDER_ANY_HEADING),
            level => Some(level),
        };
        if !is_row || header.is_empty() {
            header = if is_row { line } else { "" };
        }
        open.retain(|(_, extent)| match *extent {
            Extent::Section(own) => level.is_none_or(|level| level > own),
            Extent::Item(own) => indent > own || content.is_empty(),
        });
        let outer = open.last().and_then(|(at, _)| cases.get_mut(*at));
        // Inside a case, an id may only point to a bug, a requirement or another case.
        let is_case = |found: &Captures| {
            let is_reference = |outer: &&mut SpecCase| {
                id::series(&outer.id) == id::series(&found[1])
                    || id::says_bug(&found[1])
                    || !found[2].contains(char::is_alphanumeric)
            };
            level.is_some() || !outer.as_ref().is_some_and(is_reference)
        };
        match start.filter(is_case) {
            Some(found) => {
                let text = if is_row { format!("{header}\n{line}") } else { line.to_owned() };
                open.push((cases.len(), level.map_or(Extent::Item(indent), Extent::Section)));
                cases.push(SpecCase { id: found[1].to_owned(), text });
            }
            None => outer.into_iter().for_each(|case| case.text.extend(["\n", line])),
        }
    }
    cases.iter_mut().for_each(|case| case.text.truncate(case.text.trim_end().len()));
    cases
}
