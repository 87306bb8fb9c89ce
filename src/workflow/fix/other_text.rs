//! The tracker's free text. The importer reads it before a release is called ready.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::import;
use super::store::LedgerStore;
use crate::document::ledger::import::{Item, Reading, Source};
use crate::document::ledger::{Judgement, Ledger, Unlisted};
use crate::document::tracker::Passage;
use crate::document::{Language, mentions};
use crate::domain::{Bug, Code, Finding, Report, Role};
use crate::error::Result;
use crate::session::Flow;
use crate::text;

const TASK: &str = "These are the lines of a bug tracker that nobody has read yet: its notes, and \
    the free text of its filed bugs. Find each open bug in them, before the project is released. \
    Leave out what only describes a filed bug, or its fix. If a line shows that one which is filed \
    as closed is back, or was never fixed, that is a bug.";
const MOST_FILED_SHOWN: usize = 300;
/// After these, a person is asked in the agent's place.
const RETRIES: u32 = 2;

/// What this run knows about passages, by their digests.
#[derive(Default)]
pub(super) struct OtherText {
    /// Until a verdict puts them on file.
    judged: HashMap<String, Judgement>,
    /// The reports that the loop has written, or has given to a reproducer.
    worked_on: HashSet<String>,
}

impl OtherText {
    /// Each of the tracker's passages, with what is known about it.
    pub fn judgements(&self, ledger: &Ledger) -> Vec<(Passage, Judgement)> {
        let on_file = ledger.readings();
        let judged = |passage: &Passage| {
            let read = on_file.get(passage.digest.as_str()).cloned().map(Judgement::Read);
            let known = read.or_else(|| self.judged.get(&passage.digest).cloned());
            (passage.clone(), known.unwrap_or(Judgement::Unread))
        };
        ledger.tracker.unread().iter().map(judged).collect()
    }

    /// Notes the reports of the bugs `ids` as they stand now, if they have at most `longest` bytes.
    pub fn note_work_on(&mut self, ledger: &Ledger, ids: &[&str], longest: usize) {
        let bugs = ids.iter().filter_map(|id| ledger.tracker.bug(id));
        let whole: HashSet<_> =
            bugs.filter(|it| it.entry.len() <= longest).map(|it| Some(&it.id)).collect();
        let reports = ledger.tracker.unread().iter().filter(|it| whole.contains(&it.bug.as_ref()));
        self.worked_on.extend(reports.map(|it| it.digest.clone()));
    }

    /// Has the passages read that nobody has read yet.
    pub fn read(&mut self, store: &mut LedgerStore) -> Flow<()> {
        let judged = self.judgements(&store.ledger).into_iter();
        let due: Vec<_> =
            judged.filter(|it| matches!(it.1, Judgement::Unread)).map(|it| it.0).collect();
        let items = Source::items_of(&store.ledger.tracker, &due)?;
        let (mut whole, mut is_silent) = (Reading::default(), true);
        for part in import::parts(&items) {
            let (filed, retries) = (filed(&store.ledger, part), Cell::new(0));
            let check = |_: &LedgerStore, report: &Report| match Reading::of(report, part) {
                Err(why)
                    if !report.0.is_empty() && retries.replace(retries.get() + 1) < RETRIES =>
                {
                    Err(why)
                }
                reading => Ok(reading.unwrap_or_default()),
            };
            let request = import::Request { task: TASK, earlier: &[], part, filed, answers: &[] };
            let advice = request.ask(store, check)?;
            is_silent &= advice.report.0.is_empty();
            whole.join(advice.value);
        }
        let is_silent_script = !items.is_empty() && is_silent && is_script(store)?;
        // A script need not know this role, and nearly every tracker has such text.
        for passage in due.iter().filter(|_| is_silent_script) {
            let judgement = match &passage.bug {
                Some(id) if self.worked_on.contains(&passage.digest) => {
                    let what = store.ledger.tracker.language.pick("the report of", "问题报告");
                    Judgement::Read(format!("{what} {id}"))
                }
                None if passage.is_introduction => Judgement::NoReport,
                _ => continue,
            };
            self.judged.insert(passage.digest.clone(), judgement);
        }
        let (judgements, found) = (whole.judge(&due, &items), whole.unlisted(&store.ledger));
        store.write("read the tracker's other text", move |ledger, _| {
            due.iter().zip(&judgements).for_each(|(passage, it)| ledger.note_reading(passage, it));
            found.iter().for_each(|it| ledger.note_unlisted(it));
            Ok(())
        })
    }
}

/// Enters the bugs that were found in the tracker.
pub(super) fn file_found(store: &mut LedgerStore) -> Flow<()> {
    for mut found in store.ledger.unlisted().into_iter().filter(|it| it.outcome.is_empty()) {
        if store.ledger.tracker.bug(&found.bug.id).is_some() {
            found.bug.id = store.ledger.next_id(&[]);
        }
        found.outcome = format!("filed as {}", found.bug.id);
        let message = format!("{}: {}", found.name(), found.outcome);
        store.write(&format!("file {}", found.bug.id), move |ledger, stamp| {
            ledger.note_unlisted(&found);
            ledger.file(&found.bug, stamp)
        })?;
        store.note(Finding::new(Code::BugFiled, message))?;
    }
    Ok(())
}

pub(super) fn note_no_report(
    store: &mut LedgerStore,
    judgements: &[(Passage, Judgement)],
) -> Result<()> {
    let Some((passage, _)) = judgements.iter().find(|it| matches!(it.1, Judgement::NoReport))
    else {
        return Ok(());
    };
    let message = format!("the importer gave no report on the tracker's text: {}", passage.opening);
    let note = Finding::new(Code::TextNotRead, message)
        .at(&store.ledger.paths.tracker, Some(passage.first_line()));
    store.note(note)
}

fn is_script(store: &mut LedgerStore) -> Result<bool> {
    let (session, step) = (store.session, store.step("script"));
    session.journal.remember(&step, session.role_agents.is_script(Role::Importer))
}

/// The bugs that `items` mention come first, and those that were found before come last.
fn filed(ledger: &Ledger, items: &[Item]) -> Vec<String> {
    let mut bugs: Vec<_> = ledger.tracker.bugs().iter().collect();
    let all = items.iter().map(|it| format!("{}\n{}\n", it.under, it.text)).collect::<String>();
    bugs.sort_by_cached_key(|bug| !mentions(&all, &bug.id));
    let line = |bug: &Bug| {
        let summary = text::head(&text::line(&bug.summary), 200);
        format!("{} ({}): {summary}", bug.id, Language::English.state(bug.state))
    };
    let found = |it: Unlisted| format!("From line {}: {}", it.line, it.bug.summary);
    let found = ledger.unlisted().into_iter().map(found);
    bugs.into_iter().take(MOST_FILED_SHOWN).map(line).chain(found).collect()
}
