//! The fix log. It is also the evidence that a release rests on, wherever it is read.

use std::collections::BTreeSet;

use super::page::{self, Page};
use crate::document::{Language, markup};
use crate::domain::Bug;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub bug: String,
    pub summary: String,
    pub priority: String,
    pub round: u32,
    pub date: String,
    pub module: String,
    pub root_cause: String,
    pub change: String,
    /// The tests that failed before the change.
    pub tests: Vec<String>,
    pub failure: String,
    pub passing_run: String,
    pub whole_suite: String,
    pub rechecked: String,
    pub commits: String,
    pub branch: String,
    /// Set while the fix waits there, and has not landed.
    pub pull_request: String,
    /// A person's reason to release without evidence.
    pub waiver: String,
}

type Label = (&'static str, &'static str);

const ROUND: Label = ("Round", "轮次");
const TEST: Label = ("Failing test", "失败的测试");

impl Entry {
    pub fn about(bug: &Bug, round: u32, date: &str) -> Self {
        Self {
            bug: bug.id.clone(),
            summary: bug.summary.clone(),
            priority: bug.rank().to_string(),
            round,
            date: date.to_owned(),
            module: bug.module.clone(),
            ..Self::default()
        }
    }

    pub fn shows_red_and_green(&self) -> bool {
        !self.tests.is_empty() && !self.passing_run.is_empty() && self.pull_request.is_empty()
    }

    fn texts(&mut self) -> [(Label, &mut String); 13] {
        [
            (("Date", "日期"), &mut self.date),
            (("Priority", "优先级"), &mut self.priority),
            (("Module", "涉及模块"), &mut self.module),
            (("Root cause", "根因"), &mut self.root_cause),
            (("Change", "改动"), &mut self.change),
            (("Failure", "失败信息"), &mut self.failure),
            (("Passing run", "通过的运行"), &mut self.passing_run),
            (("Whole suite", "全量测试"), &mut self.whole_suite),
            (("Tests re-checked", "复查的测试"), &mut self.rechecked),
            (("Commits", "提交"), &mut self.commits),
            (("Branch", "分支"), &mut self.branch),
            (("Pull request", "合并请求"), &mut self.pull_request),
            (("Waived", "人工豁免"), &mut self.waiver),
        ]
    }

    pub fn render(&self, language: Language) -> String {
        const BEFORE_THE_TESTS: usize = 5;
        let (mut copy, round) = (self.clone(), self.round.to_string());
        let mut lines: Vec<_> = copy.texts().map(|(label, value)| (label, value.as_str())).into();
        lines.splice(
            BEFORE_THE_TESTS..BEFORE_THE_TESTS,
            self.tests.iter().map(|test| (TEST, test.as_str())),
        );
        lines.insert(0, (ROUND, &round));
        let lines = lines
            .into_iter()
            .map(|((english, chinese), value)| (language.pick(english, chinese), value));
        format!(
            "## {}: {}\n\n{}",
            markup::escape(&self.bug),
            markup::escape(&self.summary),
            page::facts(lines)
        )
    }

    fn take(&mut self, label: &str, value: String) {
        let is = |(english, chinese): Label| label == english || label == chinese;
        if is(ROUND) {
            self.round = value.parse().unwrap_or(0);
        } else if is(TEST) {
            self.tests.push(value);
        } else if let Some((_, text)) = self.texts().into_iter().find(|(label, _)| is(*label)) {
            *text = value;
        }
    }
}

pub(super) fn read(page: &Page) -> Vec<Entry> {
    let mut entries = Vec::new();
    for line in page.lines().map(str::trim_end) {
        if line.starts_with('#') {
            let title = markup::unescape(line.trim_start_matches('#').trim_start()) + " ";
            let (bug, summary) = title.split_once(": ").unwrap_or((&title, ""));
            entries.push(Entry {
                bug: bug.trim().into(),
                summary: summary.trim().into(),
                ..Entry::default()
            });
        } else if let Some((label, value)) =
            line.strip_prefix(['-', '*']).and_then(|it| it.split_once(": "))
            && let Some(entry) = entries.last_mut()
        {
            entry.take(label.trim(), markup::unescape(value.trim()));
        }
    }
    entries.retain(|entry| !entry.tests.is_empty() || !entry.waiver.is_empty());
    entries
}

/// The earlier fixes most like `bug`: of the bug itself, in its module, or in the same words.
pub(super) fn similar<'a>(entries: &'a [Entry], bug: &Bug) -> Vec<&'a Entry> {
    const MOST: usize = 3;
    let wanted = terms(&bug.summary);
    let likeness = |entry: &Entry| {
        let is_in_module = !bug.module.is_empty()
            && (entry.module == bug.module || entry.change.contains(&bug.module));
        let shared =
            terms(&format!("{} {}", entry.summary, entry.root_cause)).intersection(&wanted).count();
        shared + 3 * usize::from(is_in_module) + 9 * usize::from(bug.is_called(&entry.bug))
    };
    let fixes = entries.iter().rev().filter(|entry| entry.waiver.is_empty());
    let mut alike: Vec<_> =
        fixes.map(|entry| (likeness(entry), entry)).filter(|(score, _)| *score > 1).collect();
    alike.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    alike.into_iter().take(MOST).map(|(_, entry)| entry).collect()
}

/// The longer words and, as Chinese has no spaces, its pairs of characters.
fn terms(text: &str) -> BTreeSet<String> {
    let split = |word: &str| -> Vec<String> {
        let letters: Vec<_> = word.chars().collect();
        let size = if Language::is_chinese(word) { 2 } else { letters.len().max(4) };
        letters.windows(size).map(String::from_iter).collect()
    };
    markup::words(text).split(' ').flat_map(split).collect()
}
