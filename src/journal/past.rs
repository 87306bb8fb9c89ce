//! The part of a record that every later version can use: the agents' work, and what a person was
//! asked and answered. It is found by events and stops, never by a step's name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::{Attempt, Entry, Event, Stop};
use crate::domain::{Finding, Oid, Report, Role};

/// What a call left. This is a stored format: add to it, never change it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub tree: Oid,
    pub report: Report,
    /// What is wrong with it whatever the tree holds.
    pub faults: Vec<Finding>,
}

/// How a person went on from a pause. This is a stored format too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// They ran `resume`, not just the same command again.
    pub deliberate: bool,
    pub answer: Option<String>,
    pub skip_refactor: bool,
    pub rewrite_tests: bool,
    /// The tree of the run's branch, if they changed it.
    pub amended: Option<Oid>,
    /// What the tests that go back had led to. Only their writer is told.
    #[serde(skip)]
    pub sent_back: Option<String>,
}

impl Reply {
    /// The answer, unless it only agrees.
    pub fn objection(&self) -> Option<&str> {
        const AGREES: &[&str] =
            &["", "y", "yes", "ok", "okay", "approve", "approved", "accept", "allow", "lgtm"];
        let agrees = |answer: &str| {
            AGREES.contains(&answer.trim().trim_end_matches(['.', '!']).to_lowercase().as_str())
        };
        self.answer.as_deref().filter(|answer| !agrees(answer))
    }
}

/// A finished call. Each `place` counts the entries of the journal, and so gives the order.
#[derive(Clone)]
pub struct PastCall {
    pub place: usize,
    pub attempt: Attempt,
    pub task: String,
    /// Its folder in the record, which also names it.
    pub folder: String,
    /// The folders of the agents that worked beside it.
    pub other_folders: Vec<String>,
    pub work: Work,
}

/// A pause at which a process stopped for a person.
#[derive(Clone)]
pub struct PastQuestion {
    pub place: usize,
    /// Counts the run's questions.
    pub number: usize,
    pub stop: Stop,
    /// The call whose work it is about: the last one before it.
    pub after: Option<String>,
    pub reply: Option<Reply>,
}

/// A run's calls and questions under all its versions, oldest first.
#[derive(Default)]
pub struct Past {
    pub calls: Vec<PastCall>,
    pub questions: Vec<PastQuestion>,
    /// The call whose work the latest version has taken last. The examiner's do not count: they run
    /// beside the others, so they mark no place in a workflow.
    pub last_call: Option<String>,
    /// The agents of the calls that were begun and not finished, each with its folder.
    pub unfinished: Vec<(Attempt, String)>,
    /// Where the latest version took over. 0 if it began the run.
    upgrade: usize,
    reused_calls: BTreeSet<String>,
    reused_replies: BTreeSet<usize>,
    events: Vec<(usize, Event)>,
}

impl Past {
    pub(super) fn of(entries: &[Entry]) -> Self {
        let (mut past, mut task) = (Self::default(), "");
        for (place, entry) in entries.iter().enumerate() {
            match entry {
                Entry::Upgraded(_) => {
                    (past.upgrade, past.last_call) = (place, None);
                    past.unfinished.clear();
                    past.reused_calls.clear();
                    past.reused_replies.clear();
                }
                Entry::Stopped(stop) if stop.awaits_a_person() => past.ask(place, stop),
                Entry::Finished { step, value, events } => {
                    past.answer(step, value);
                    past.finish_call(place, task, value, events);
                }
                _ => {}
            }
            for event in entry.events() {
                match event {
                    Event::Calling { attempt, task: own, folder, .. } => {
                        if attempt.share.is_none_or(|share| share == 1) {
                            past.unfinished.retain(|(other, _)| other.role != attempt.role);
                        }
                        past.unfinished.push((attempt.clone(), folder.clone()));
                        task = own;
                    }
                    Event::ReusedCall { folder, .. } => {
                        let call = past.calls.iter().find(|call| call.folder == *folder);
                        if call.is_none_or(|call| call.attempt.role != Role::Examiner) {
                            past.last_call = Some(folder.clone());
                        }
                        past.reused_calls.insert(folder.clone());
                    }
                    Event::ReusedReply(number) => drop(past.reused_replies.insert(*number)),
                    _ => {}
                }
                past.events.push((place, event.clone()));
            }
        }
        past
    }

    /// A run may stop at one pause many times. The person answers what they saw last.
    fn ask(&mut self, place: usize, stop: &Stop) {
        if let Some(again) = self.open_question(stop.pause.as_deref()) {
            again.stop = stop.clone();
            return;
        }
        let (number, after) = (self.questions.len(), self.last_call.clone());
        self.questions.push(PastQuestion { place, number, stop: stop.clone(), after, reply: None });
    }

    fn answer(&mut self, step: &str, value: &Value) {
        if let Some(question) = self.open_question(Some(step)) {
            question.reply = Reply::deserialize(value).ok();
        }
    }

    fn open_question(&mut self, step: Option<&str>) -> Option<&mut PastQuestion> {
        let upgrade = self.upgrade;
        let mut open = self.questions.iter_mut().filter(|it| it.place >= upgrade);
        open.find(|it| it.reply.is_none() && it.stop.pause.as_deref() == step)
    }

    fn finish_call(&mut self, place: usize, task: &str, value: &Value, events: &[Event]) {
        let called = events.iter().find_map(|event| match event {
            Event::Called { attempt, .. } => Some(attempt.role),
            _ => None,
        });
        let Some(role) = called else { return };
        let agents: Vec<_> = self.unfinished.extract_if(.., |(it, _)| it.role == role).collect();
        let mut agents = agents.into_iter();
        let Some(((attempt, folder), work)) = agents.next().zip(Work::deserialize(value).ok())
        else {
            return;
        };
        if role != Role::Examiner {
            self.last_call = Some(folder.clone());
        }
        let (task, other_folders) = (task.to_owned(), agents.map(|(_, it)| it).collect());
        self.calls.push(PastCall { place, attempt, task, folder, other_folders, work });
    }

    pub fn is_earlier(&self, place: usize) -> bool {
        place < self.upgrade
    }

    /// What happened under earlier versions, with its place.
    pub fn earlier_events(&self) -> impl DoubleEndedIterator<Item = (usize, &Event)> {
        let events = self.events.iter().map(|(place, event)| (*place, event));
        events.filter(|(place, _)| self.is_earlier(*place))
    }

    pub fn earlier_calls(&self) -> impl DoubleEndedIterator<Item = &PastCall> {
        self.calls.iter().filter(|call| self.is_earlier(call.place))
    }

    pub fn earlier_questions(&self) -> impl DoubleEndedIterator<Item = &PastQuestion> {
        self.questions.iter().filter(|question| self.is_earlier(question.place))
    }

    /// The calls of earlier versions that the latest has not taken.
    pub fn unused_calls(&self) -> impl Iterator<Item = &PastCall> {
        self.earlier_calls().filter(|call| !self.reused_calls.contains(&call.folder))
    }

    /// The replies to earlier versions that the latest has not taken.
    pub fn unused_replies(&self) -> impl Iterator<Item = (&PastQuestion, &Reply)> {
        let unused =
            self.earlier_questions().filter(|it| !self.reused_replies.contains(&it.number));
        unused.filter_map(|question| Some((question, question.reply.as_ref()?)))
    }

    /// Whether the latest version stands at the work that `question` was about.
    pub fn is_at(&self, question: &PastQuestion) -> bool {
        question.after.is_some() && question.after == self.last_call
    }

    /// Whether a person has said something to the latest version that `call` was made without.
    pub fn has_news_for(&self, call: &PastCall) -> bool {
        let said = |pick: &dyn Fn(&PastQuestion) -> bool| -> BTreeSet<_> {
            let picked = self.questions.iter().filter(|it| pick(it));
            picked.filter_map(|it| it.reply.as_ref()?.objection()).collect()
        };
        let now =
            said(&|it| !self.is_earlier(it.place) || self.reused_replies.contains(&it.number));
        !now.is_subset(&said(&|it| it.place < call.place))
    }

    /// Whether the latest version has called an agent itself, other than the examiner.
    pub fn has_called_anew(&self) -> bool {
        let mut own = self.events.iter().filter(|(place, _)| !self.is_earlier(*place));
        own.any(|(_, it)| matches!(it, Event::Calling { attempt, .. } if attempt.role != Role::Examiner))
    }

    /// The question at which the latest version waits.
    pub fn waiting(&self) -> Option<&PastQuestion> {
        let went_on = |question: &PastQuestion| {
            let mut later = self.events.iter().filter(|(place, _)| *place > question.place);
            later.any(|(_, event)| matches!(event, Event::Calling { .. } | Event::Judged(_)))
        };
        let last = self.questions.last();
        last.filter(|it| it.reply.is_none() && !self.is_earlier(it.place) && !went_on(it))
    }
}
