//! The cases of a test specification, and why one may go without a test.

mod reader;

use std::collections::{HashMap, HashSet};

pub(super) use reader::cases;

use super::Ledger;
use crate::document::Language;
use crate::document::criteria::id::key;
use crate::document::markup::{self, mentions};
use crate::document::tracker::id;
use crate::domain::{Bug, State};
use crate::paths::file_name;

const MANUAL: [&str; 2] = ["cannot be automated", "无法自动化"];

#[derive(Clone, Debug, PartialEq)]
pub struct SpecCase {
    pub id: String,
    /// All that the specification says about it.
    pub text: String,
}

impl SpecCase {
    pub(super) fn id_in_its_file(&self) -> &str {
        self.id.split_once("_spec").map_or(&self.id, |(own, _)| own)
    }

    /// The line that it begins with, if that does not have its id.
    pub fn line_without_id(&self) -> Option<&str> {
        let line = self.text.lines().nth(self.text.trim_start().starts_with('|').into())?;
        (!line.contains(&self.id)).then_some(line)
    }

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
        let waived = self.is_waived(&case.id).then_some(Excuse::Waived);
        bug.map(|bug| Excuse::KnownBug(bug.id.clone())).or(waived)
    }

    pub(super) fn is_waived(&self, name: &str) -> bool {
        self.entries.iter().any(|it| it.bug == name && !it.waiver.is_empty())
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

/// The cases of all files, and the files that have more than a title and yet no case. An id that
/// files use for different cases gets its file's name after it, so that no test stands for both.
pub(super) fn read(paths: &[String], texts: &[String]) -> (Vec<SpecCase>, Vec<String>) {
    let by_file: Vec<_> = texts.iter().map(|text| cases(text)).collect();
    let mut texts_of = HashMap::<_, HashSet<_>>::new();
    for case in by_file.iter().flatten() {
        texts_of.entry(key(&case.id)).or_default().insert(case.text.clone());
    }
    let (mut all, mut ids, mut without_cases) = (Vec::new(), HashSet::new(), Vec::new());
    for ((path, text), cases) in paths.iter().zip(texts).zip(by_file) {
        let mut lines = text.lines().filter(|line| line.contains(char::is_alphanumeric));
        if cases.is_empty()
            && (lines.next().is_some_and(|it| !it.starts_with("# ")) || lines.next().is_some())
        {
            without_cases.push(path.clone());
        }
        for mut case in cases {
            if texts_of[&key(&case.id)].len() > 1 {
                case.id += &suffix_for(path, paths);
            }
            all.extend(ids.insert(case.id.clone()).then_some(case));
        }
    }
    (all, without_cases)
}

/// `_spec_ui` for `test-spec-ui.md`, and then its folder if another of `paths` has that name too.
fn suffix_for(path: &str, paths: &[String]) -> String {
    let name = file_name(path);
    let has_namesake =
        paths.iter().any(|it| it != path && file_name(it).eq_ignore_ascii_case(name));
    let folder = path.strip_suffix(name).filter(|_| has_namesake).unwrap_or_default();
    let stem = name.to_lowercase().replacen("test-", "", 1).replace(".md", "");
    format!("_{}", markup::words(&format!("{stem} {folder}")).replace(' ', "_"))
}
