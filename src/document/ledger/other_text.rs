//! What a reader made of the tracker's text outside its bugs, and how the ledger remembers that.

use super::{Blocker, Entry, Ledger};
use crate::document::Language;
use crate::document::markup;
use crate::document::tracker::{NewBug, Passage, Stamp};

#[derive(Clone)]
pub enum Judgement {
    /// With the reason.
    NoBug(String),
    /// Each with its line's position in the passage.
    Bugs(Vec<(usize, NewBug)>),
    /// A script was shown the tracker's introduction, and had nothing to say.
    NoReport,
    Unread,
}

impl Judgement {
    pub fn blocker(&self, passage: &Passage) -> Option<Blocker> {
        let placed = |(at, bug): &(usize, NewBug)| {
            (passage.lines.get(*at).copied().unwrap_or_default(), bug.summary.clone())
        };
        match self {
            Self::NoBug(_) | Self::NoReport => None,
            Self::Bugs(bugs) => {
                Some(Blocker::Unlisted(passage.clone(), bugs.iter().map(placed).collect()))
            }
            Self::Unread => Some(Blocker::Unread(passage.clone())),
        }
    }

    /// Its line in the final report, unless it is among the blockers there.
    pub(super) fn describe(&self, passage: &Passage, language: Language) -> Option<String> {
        let not_read =
            language.pick("not read, as the agent gave no report", "智能体没有报告，未读");
        match self {
            Self::NoBug(why) => Some(format!("{}, {}: {why}", passage.digest, passage.place())),
            Self::NoReport => Some(format!("{}: {not_read}", passage.place())),
            Self::Bugs(_) | Self::Unread => None,
        }
    }
}

impl Ledger {
    /// Why `passage` holds no bug, if a person's waiver or the last final report says so.
    pub fn why_no_bug(&self, passage: &Passage) -> Option<String> {
        let (name, start) = (name_in_log(passage), format!("- {}, ", passage.digest));
        if self.entries.iter().any(|entry| entry.bug == name) {
            return Some(self.tracker.language.pick("waived", "人工豁免").to_owned());
        }
        let (_, why) =
            self.report.lines().find_map(|it| it.strip_prefix(&start)?.split_once(": "))?;
        Some(markup::unescape(why))
    }

    pub fn waive_passage(&mut self, passage: &Passage, why: &str, stamp: &Stamp) {
        self.log(&Entry {
            bug: name_in_log(passage),
            summary: passage.opening.clone(),
            round: stamp.round,
            date: stamp.date.clone(),
            waiver: why.to_owned(),
            ..Entry::default()
        });
    }
}

fn name_in_log(passage: &Passage) -> String {
    format!("Text {}", passage.digest)
}
