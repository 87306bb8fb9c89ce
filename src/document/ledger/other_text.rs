//! What a reader made of the tracker's free text.
//!
//! The final report alone remembers both what was read and the bugs that were found in it, so that
//! the second is never forgotten without the first.

use std::collections::HashMap;

use super::page::{header, row};
use super::{Entry, Ledger};
use crate::document::tracker::{NewBug, Passage, Stamp};
use crate::document::{Language, markup};
use crate::domain::Priority;
use crate::text;

#[derive(Clone)]
pub enum Judgement {
    /// With what it was taken for. Each bug in it is an [`Unlisted`].
    Read(String),
    /// A script was shown the tracker's introduction, and had nothing to say.
    NoReport,
    Unread,
}

impl Judgement {
    /// Its line in the final report, unless it is among the blockers there.
    pub(super) fn describe(&self, passage: &Passage, language: Language) -> Option<String> {
        let not_read =
            language.pick("not read, as the agent gave no report", "智能体没有报告，未读");
        match self {
            Self::Read(what) => Some(format!("{}, {}: {what}", passage.digest, passage.place())),
            Self::NoReport => Some(format!("{}: {not_read}", passage.place())),
            Self::Unread => None,
        }
    }
}

/// A bug that was found in that text. It is known by its line's words, whatever changes around them.
#[derive(Clone, Debug, PartialEq)]
pub struct Unlisted {
    pub(super) line_digest: String,
    pub line: u32,
    /// Tells it from the other bugs on its line, if there are any.
    pub(super) letter: String,
    pub bug: NewBug,
    /// That it was filed or waived. It blocks the release while this is empty.
    pub outcome: String,
}

impl Unlisted {
    /// What a waiver calls it.
    pub fn name(&self) -> String {
        format!("line {}{}", self.line, self.letter)
    }

    fn row(&self) -> String {
        let NewBug { id, priority, summary, module, notes, .. } = &self.bug;
        let (line, priority) = (self.line.to_string(), priority.to_string());
        row(&[&self.line_digest, &line, id, &priority, summary, module, notes, &self.outcome])
    }

    fn from_row(cells: Vec<String>) -> Option<Self> {
        let cells = <[String; 8]>::try_from(cells).ok()?;
        let [line_digest, line, id, priority, summary, module, notes, outcome] =
            cells.map(|it| if it == "-" { String::new() } else { it });
        let priority = Priority::ALL.into_iter().find(|it| it.to_string() == priority)?;
        let [test, failure, layer, letter] = <[String; 4]>::default();
        let bug = NewBug { id, summary, notes, test, failure, module, priority, layer };
        Some(Self { line_digest, line: line.parse().ok()?, letter, bug, outcome })
    }
}

impl Ledger {
    /// What each passage that has been read was taken for, by its digest.
    pub fn readings(&self) -> HashMap<&str, String> {
        let lines = self.report.lines().filter_map(|it| it.strip_prefix("- ")?.split_once(", "));
        let read = lines.filter_map(|(digest, rest)| Some((digest, rest.split_once(": ")?.1)));
        read.map(|(digest, what)| (digest, markup::unescape(what))).collect()
    }

    pub fn note_reading(&mut self, passage: &Passage, judgement: &Judgement) {
        if let Some(line) = judgement.describe(passage, self.tracker.language) {
            self.add_to_report(&format!("- {}", markup::escape(&line)));
        }
    }

    /// Those whose lines the other text still has.
    pub fn unlisted(&self) -> Vec<Unlisted> {
        let mut lines = HashMap::<_, Vec<u32>>::new();
        for passage in self.tracker.unread() {
            for (digest, line) in passage.line_digests.iter().zip(&passage.lines) {
                lines.entry(digest).or_default().push(*line);
            }
        }
        let placed = |(_, cells)| {
            let found = Unlisted::from_row(cells)?;
            let alike = lines.get(&found.line_digest)?.iter();
            Some(Unlisted { line: *alike.min_by_key(|it| it.abs_diff(found.line))?, ..found })
        };
        let mut all: Vec<_> = self.report.rows().filter_map(placed).collect();
        all.sort_by_key(|it| it.line);
        for on_a_line in all.chunk_by_mut(|a, b| a.line == b.line).filter(|it| it.len() > 1) {
            on_a_line.iter_mut().zip('a'..='z').for_each(|(it, letter)| it.letter = letter.into());
        }
        all
    }

    /// Enters it, in place of what was known about it.
    pub fn note_unlisted(&mut self, found: &Unlisted) {
        let is_it = |it: Unlisted| {
            it.line_digest == found.line_digest && it.bug.summary == found.bug.summary
        };
        let old = self
            .report
            .rows()
            .find_map(|(span, cells)| is_it(Unlisted::from_row(cells)?).then_some(span));
        match old {
            Some(span) => self.report.replace(span, &found.row()),
            None => self.add_to_report(&found.row()),
        }
    }

    /// Empty if there are none.
    pub(super) fn unlisted_table(&self) -> String {
        let labels = self.tracker.language.pick(
            ["Text", "Line", "ID", "Priority", "Summary", "Module", "Notes", "Outcome"],
            ["文字", "行", "ID", "优先级", "问题描述", "涉及模块", "备注", "处理结果"],
        );
        let rows: String = self.unlisted().iter().map(|it| it.row() + "\n").collect();
        if rows.is_empty() { rows } else { format!("{}\n{rows}", header(&labels)) }
    }

    pub fn waive_passages(&mut self, passages: &[&Passage], why: &str, stamp: &Stamp) {
        let Some(first) = passages.first() else { return };
        let places = text::list(passages.iter().map(|it| it.place()));
        self.log_waiver(&first.digest, &format!("{places}: {}", first.opening), why, stamp);
        let waived = Judgement::Read(self.waived());
        passages.iter().for_each(|passage| self.note_reading(passage, &waived));
    }

    pub fn waive_unlisted(&mut self, found: &Unlisted, why: &str, stamp: &Stamp) {
        self.log_waiver(&found.line_digest, &found.bug.summary, why, stamp);
        self.note_unlisted(&Unlisted { outcome: self.waived(), ..found.clone() });
    }

    fn log_waiver(&mut self, digest: &str, summary: &str, why: &str, stamp: &Stamp) {
        self.log(&Entry {
            bug: format!("Text {digest}"),
            summary: summary.to_owned(),
            round: stamp.round,
            date: stamp.date.clone(),
            waiver: why.to_owned(),
            ..Entry::default()
        });
    }

    fn waived(&self) -> String {
        self.tracker.language.pick("waived", "人工豁免").to_owned()
    }

    /// The verdict puts the line in its section.
    fn add_to_report(&mut self, line: &str) {
        self.report.append(self.report_title(), line);
    }
}
