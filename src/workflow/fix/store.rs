//! The tracker and its logs: as they stand on the user's branch, with the round's changes on top.
//!
//! Those changes are committed together, when the round ends or a person is asked. Until then they
//! are made again on whatever a person edits meanwhile.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::docs_commit::{self, HookEdits};
use super::{Request, unsaved};
use crate::config::FixConfig;
use crate::document::ledger::{Ledger, Round};
use crate::document::tracker::{Stamp, Tracker};
use crate::domain::{Commit, Finding, Oid, Report, SuiteRun, Task};
use crate::error::{Error, Result};
use crate::journal::{Event, PastQuestion, Reply, Stop};
use crate::session::{Flow, Session, TaskState};
use crate::workflow::land;

pub(super) struct LedgerStore<'a> {
    pub session: &'a Session<'a>,
    request: &'a Request,
    snapshot: Snapshot,
    /// As the tip has it.
    saved: Ledger,
    /// With the pending changes.
    pub ledger: Ledger,
    pending: Vec<Change>,
    /// Its commit is the tip of the user's branch.
    state: TaskState,
    /// The tree on which the state's suite ran.
    measured: Option<Oid>,
    /// The round under way. Its row is kept up to date with every change.
    pub round: Option<Round>,
    steps: u32,
}

struct Change {
    title: String,
    make: Box<Edit>,
}

type Edit = dyn Fn(&mut Ledger) -> Result<()>;

/// Everything that was read from outside the journal, so that a replay sees the same.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Snapshot {
    tip: Oid,
    /// With the edits that a person has not committed.
    tree: Oid,
    config: FixConfig,
    date: String,
}

impl<'a> LedgerStore<'a> {
    pub fn open(session: &'a Session<'a>, request: &'a Request) -> Flow<Self> {
        let (snapshot, ledger) = read(session, "read", |it| ledger_at(session, request, it))?;
        let state = TaskState::unmeasured(
            session,
            Task::default(),
            (snapshot.tip.clone(), snapshot.tree.clone()),
        )?;
        let mut store = Self {
            session,
            request,
            snapshot,
            saved: ledger.clone(),
            ledger,
            pending: Vec::new(),
            state,
            measured: None,
            round: None,
            steps: 0,
        };
        store.take_in_edits()?;
        Ok(store)
    }

    /// A journal name that is unique in the run. A replay asks for the same ones in the same order.
    pub fn step(&mut self, what: &str) -> String {
        self.steps += 1;
        format!("{}-{what}", self.steps)
    }

    pub fn config(&self) -> &FixConfig {
        &self.snapshot.config
    }

    pub fn stamp(&self) -> Stamp {
        let round =
            self.round.as_ref().map_or_else(|| self.ledger.last_round(), |round| round.number);
        Stamp { round, date: self.snapshot.date.clone() }
    }

    pub fn tip(&self) -> &Oid {
        &self.snapshot.tip
    }

    pub fn tree(&self) -> &Oid {
        &self.snapshot.tree
    }

    /// The state for `task` on the tip, on which no role may touch the ledger.
    pub fn state_for(&self, task: Task) -> TaskState {
        self.state.next_task(
            task,
            self.request.paths.all(),
            (self.tip().clone(), self.tree().clone()),
        )
    }

    pub fn reread(&mut self) -> Flow<()> {
        let step = self.step("read");
        (self.snapshot, (self.saved, self.ledger)) = read(self.session, &step, |it| self.load(it))?;
        self.take_in_edits()
    }

    /// The ledger as `snapshot` has it, and the same with the pending changes.
    fn load(&self, snapshot: &Snapshot) -> Result<(Ledger, Ledger)> {
        let changed = self.session.repo().changed_paths(self.tree(), &snapshot.tree)?;
        let is_edited = self.request.paths.all().iter().any(|path| changed.contains(path));
        if !is_edited && snapshot.config == self.snapshot.config {
            return Ok((self.saved.clone(), self.ledger.clone()));
        }
        let saved = ledger_at(self.session, self.request, snapshot)?;
        let mut ledger = saved.clone();
        self.pending.iter().try_for_each(|change| (change.make)(&mut ledger))?;
        self.round.iter().for_each(|round| ledger.write_round(round));
        Ok((saved, ledger))
    }

    /// A person's edits land exactly as they are, which is how the checkout knows them for landed.
    fn take_in_edits(&mut self) -> Flow<()> {
        let tree = self.tree().clone();
        if self.session.repo().tree_of(self.tip())? == tree {
            return Ok(());
        }
        self.commit("take in uncommitted edits", "", tree, HookEdits::Dropped)
    }

    /// Rereads the files, and changes them.
    pub fn update(
        &mut self,
        title: &str,
        change: impl Fn(&mut Ledger, &Stamp) -> Result<()> + 'static,
    ) -> Flow<()> {
        self.reread()?;
        self.write(title, change)
    }

    /// As [`Self::update`], for files that have just been read.
    pub fn write(
        &mut self,
        title: &str,
        change: impl Fn(&mut Ledger, &Stamp) -> Result<()> + 'static,
    ) -> Flow<()> {
        let (before, stamp) = (self.ledger.clone(), self.stamp());
        change(&mut self.ledger, &stamp)?;
        if !self.ledger.changes_since(&before).is_empty() {
            let make = Box::new(move |ledger: &mut Ledger| change(ledger, &stamp));
            self.pending.push(Change { title: title.to_owned(), make });
        }
        if let Some(round) = &mut self.round {
            round.note_serious(before.tracker.bugs().iter().chain(self.ledger.tracker.bugs()));
            self.ledger.write_round(round);
        }
        if !self.ledger.changes_since(&before).is_empty() {
            self.keep_unsaved()?;
        }
        Ok(())
    }

    /// Lands the pending changes in one commit. The files have just been read.
    pub fn save(&mut self, title: &str) -> Flow<()> {
        let tree = self.tree_with_changes()?;
        let body: Vec<_> = self.pending.drain(..).map(|it| format!("- {}", it.title)).collect();
        self.ledger = self.saved.clone();
        if tree != *self.tree() {
            self.commit(title, &body.join("\n"), tree, HookEdits::Kept)?;
        }
        Ok(self.keep_unsaved()?)
    }

    pub fn has_only_opened_a_round(&self) -> bool {
        self.ledger.changes_since(&self.saved).iter().all(|it| it.0 == self.ledger.paths.rounds)
    }

    /// Forgets the pending changes.
    pub fn discard(&mut self) -> Result<()> {
        (self.ledger, self.pending) = (self.saved.clone(), Vec::new());
        self.keep_unsaved()
    }

    fn tree_with_changes(&self) -> Result<Oid> {
        let mut files = self.ledger.changes_since(&self.saved);
        if self.request.only_files_bugs() {
            files = vec![(self.ledger.paths.tracker.clone(), self.ledger.tracker.bytes())];
        }
        if files.is_empty() {
            return Ok(self.tree().clone());
        }
        self.session.repo().overlay(self.tree(), &files)
    }

    fn keep_unsaved(&mut self) -> Result<()> {
        let step = self.step("unsaved");
        self.session.journal.step(&step, || {
            unsaved::keep(self.session.workspace, self.tip(), &self.tree_with_changes()?)
        })
    }

    fn commit(&mut self, title: &str, body: &str, tree: Oid, hook_edits: HookEdits) -> Flow<()> {
        let step = self.step("docs");
        let task = Task { title: title.to_owned(), scope: Some("bugs".into()), ..Task::default() };
        let mut state = TaskState { tree, ..self.state_for(task) };
        docs_commit::commit(self.session, &step, &mut state, &Report::saying(body), hook_edits)?;
        self.land(&step, &state).map(drop)
    }

    /// Lands the state's commits, which become the new tip.
    pub fn land(&mut self, step: &str, state: &TaskState) -> Flow<Vec<Commit>> {
        let landed = land::land(self.session, &format!("{step}/land"), state)?;
        landed.last().map_or(Ok(()), |last| self.set_tip(&last.sha))?;
        Ok(landed)
    }

    /// Treats `commit` as the tip, until the branch is read again.
    pub fn set_tip(&mut self, commit: &Oid) -> Result<()> {
        let tree = self.session.repo().tree_of(commit)?;
        let snapshot = Snapshot { tip: commit.clone(), tree, ..self.snapshot.clone() };
        (self.saved, self.ledger) = self.load(&snapshot)?;
        self.snapshot = snapshot;
        Ok(())
    }

    pub fn ledger_on(&self, commit: &Oid) -> Result<Ledger> {
        let tree = self.session.repo().tree_of(commit)?;
        ledger_at(self.session, self.request, &Snapshot { tree, ..self.snapshot.clone() })
    }

    /// Takes a landed fix's last run of the suite as the next bug's baseline.
    pub fn build_on(&mut self, proved: &TaskState) {
        (self.state, self.measured) = (proved.clone(), Some(proved.tree.clone()));
    }

    /// The whole suite on the present code: the last run, if that still holds.
    pub fn suite(&mut self) -> Result<SuiteRun> {
        match &self.measured {
            Some(tree) if self.has_code_of(tree)? => self.session.suite(&self.state.proof.suite),
            _ => self.run_suite(),
        }
    }

    pub fn run_suite(&mut self) -> Result<SuiteRun> {
        let (step, base) = (self.step("suite"), (self.tip().clone(), self.tree().clone()));
        self.state =
            TaskState::begin(self.session, &step, Task::default(), self.request.paths.all(), base)?;
        self.measured = Some(self.tree().clone());
        self.session.suite(&self.state.proof.suite)
    }

    /// Whether the tip differs from `tree` in the ledger at most.
    pub fn has_code_of(&self, tree: &Oid) -> Result<bool> {
        let own = self.request.paths.all();
        Ok(self
            .session
            .repo()
            .changed_paths(tree, self.tree())?
            .iter()
            .all(|path| own.contains(path)))
    }

    /// Brings the files up to date for a person, waits, and rereads what they may have edited.
    pub fn pause(&mut self, stop: Stop) -> Flow<Reply> {
        if let Some(number) = self.round.as_ref().map(|round| round.number) {
            self.reread()?;
            self.save(&format!("record round {number} so far"))?;
        }
        let step = self.step("pause");
        let reply = self.session.pause(&step, self.tip(), stop)?;
        self.reread()?;
        Ok(reply)
    }

    /// As [`Self::pause`], without the wait, if an earlier version got the reply that `pick` picks.
    pub fn earlier_reply(&mut self, pick: impl Fn(&PastQuestion) -> bool) -> Flow<Option<Reply>> {
        let step = self.step("answer");
        let reply = self.session.reuse_reply(&step, |_, it, reply| pick(it).then_some(reply))?;
        reply.map(|reply| self.reread().map(|()| reply)).transpose()
    }

    pub fn emit(&mut self, event: Event) -> Result<()> {
        let step = self.step("told");
        self.session.journal.emit_once(&step, vec![event])
    }

    pub fn note(&mut self, note: Finding) -> Result<()> {
        self.emit(Event::Noted(note))
    }

    /// Prints a line, unless this is a replay.
    pub fn remark(&mut self, text: &str) -> Result<()> {
        let (journal, step) = (self.session.journal, self.step("remark"));
        journal.step(&step, || {
            journal.watcher.remark(text);
            Ok(())
        })
    }
}

/// Files that cannot be read are not recorded, so that they are read again once they are fixed.
fn read<T>(
    session: &Session,
    step: &str,
    load: impl Fn(&Snapshot) -> Result<T>,
) -> Result<(Snapshot, T)> {
    let mut fresh = None;
    let snapshot = session.journal.step::<_, Error>(step, || {
        let tip = session.workspace.user_branch_tip()?;
        let tree = session.workspace.with_pending_inputs(&tip)?;
        let snapshot = Snapshot { tip, tree, config: session.config.fix.clone(), date: today() };
        fresh = Some(load(&snapshot)?);
        Ok(snapshot)
    })?;
    let ledger = fresh.map_or_else(|| load(&snapshot), Ok)?;
    Ok((snapshot, ledger))
}

fn ledger_at(session: &Session, request: &Request, snapshot: &Snapshot) -> Result<Ledger> {
    let paths = &request.paths;
    let mut files = session.repo().read_bytes(&snapshot.tree, &paths.all())?;
    if request.only_files_bugs() && !files.contains_key(&paths.tracker) {
        files.insert(
            paths.tracker.clone(),
            Tracker::empty(&paths.tracker, &snapshot.config)?.bytes(),
        );
    }
    Ledger::read(paths, &snapshot.config, |path| Ok(files.get(path).cloned()))
}

pub(super) fn today() -> String {
    Timestamp::now().strftime("%F").to_string()
}
