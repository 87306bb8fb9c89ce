//! A round: triage, the P0 and P1 bugs, the rest by policy, and the full regression.

use std::collections::{BTreeMap, BTreeSet};

use super::delivery::{self, Landed};
use super::other_text::OtherText;
use super::regression::Regression;
use super::specification::Specification;
use super::store::LedgerStore;
use super::turn::Turn;
use super::{Request, answers, triage};
use crate::config::{FixConfig, MinorPolicy};
use crate::document::ledger::{Blocker, Counts, Layers, Round, Triage};
use crate::domain::{Bug, Code, Finding, Oid, Priority, Release, Standing, State};
use crate::journal::{Event, PastQuestion, Stop};
use crate::session::Flow;
use crate::text;

/// What a run knows beyond the files.
pub(super) struct FixLoop<'a> {
    pub store: LedgerStore<'a>,
    pub request: &'a Request,
    pub triage: BTreeMap<String, Triage>,
    /// What a person has said about a bug.
    pub answers: BTreeMap<String, Vec<String>>,
    /// Why this run handed a bug to a person.
    pub parked: BTreeMap<String, Vec<Finding>>,
    /// Turns that came to a question of the gates while the run was to keep going.
    pub set_aside: BTreeMap<String, Turn>,
    pub specification: Specification,
    pub other_text: OtherText,
    /// Bugs that a person wants tried, whatever their state.
    pub wanted: BTreeSet<String>,
    /// Each bug gets one turn in a round.
    pub tried: BTreeSet<String>,
    pub standing: Standing,
}

/// The turn that a bug was having when an earlier version stopped.
pub(super) struct OpenTurn {
    pub bug: String,
    pub base: Oid,
    /// The place in the record at which it began.
    pub place: usize,
    pub landed: Option<Landed>,
}

/// The queue as the tracker alone gives it.
pub fn planned<'a>(bugs: &'a [Bug], request: &Request, config: &FixConfig) -> Vec<&'a Bug> {
    let takes_all = request.p2.unwrap_or(config.p2) == MinorPolicy::FixAll;
    let is_queued = |bug: &&Bug| match request.bugs.as_slice() {
        [] if bug.is_serious() => is_workable(bug),
        [] => takes_all && is_optional(bug),
        named => !bug.state.is_settled() && named.contains(&bug.id),
    };
    Layers::of(&config.layers).order(bugs.iter().filter(is_queued).collect(), &BTreeMap::new())
}

fn is_workable(bug: &Bug) -> bool {
    matches!(bug.state, State::Open | State::Fixing | State::VerificationFailed)
}

fn is_optional(bug: &Bug) -> bool {
    !bug.is_serious() && (is_workable(bug) || bug.state == State::KnownDebt)
}

impl<'a> FixLoop<'a> {
    pub fn new(store: LedgerStore<'a>, request: &'a Request) -> Self {
        Self {
            store,
            request,
            triage: BTreeMap::new(),
            answers: BTreeMap::new(),
            parked: BTreeMap::new(),
            set_aside: BTreeMap::new(),
            specification: Specification::default(),
            other_text: OtherText::default(),
            wanted: request.bugs.iter().cloned().collect(),
            tried: BTreeSet::new(),
            standing: Standing::default(),
        }
    }

    /// Runs rounds while they find new P0 or P1 bugs, and returns what then blocks the release.
    pub fn rounds(&mut self, mut open_turn: Option<OpenTurn>) -> Flow<Vec<Blocker>> {
        let mut left = self.store.config().rounds.get();
        loop {
            left -= 1;
            self.open_round()?;
            open_turn.take().map_or(Ok(()), |turn| self.finish_turn(turn))?;
            self.work_through(Bug::is_serious)?;
            let (regression, has_new_work) = self.minor_bugs_and_regression()?;
            if !has_new_work || left == 0 {
                return self.conclude(&regression);
            }
            self.close_round(&regression)?;
        }
    }

    /// A round that was left unfinished, here or on another machine, goes on under its number.
    fn open_round(&mut self) -> Flow<()> {
        self.tried.clear();
        self.triage_new_bugs()?;
        let (ledger, date) = (&self.store.ledger, self.store.stamp().date);
        let scope = match self.request.bugs.as_slice() {
            [] => ledger.tracker.language.pick("all bugs", "全部问题").to_owned(),
            named => named.join(", "),
        };
        let (number, at_start) =
            (ledger.last_round() + 1, Counts::of(ledger.tracker.bugs()).to_string());
        let unfinished =
            ledger.rounds().pop().filter(|round| round.number > 0 && round.conclusion.is_empty());
        let round =
            unfinished.unwrap_or(Round { number, date, scope, at_start, ..Round::default() });
        let tally = self.layers().tally(ledger.tracker.bugs(), &self.triage);
        (self.standing.rounds, self.standing.release) = (round.number, Release::Blocked);
        self.store.round = Some(round);
        self.store.remark(&format!("Round {}\n{tally}", self.standing.rounds))?;
        self.publish()?;
        if self.store.ledger.product.is_empty() && self.request.bugs.is_empty() {
            let message = "there is no product definition, so bugs that change what users see are left to a person";
            self.store.note(Finding::new(Code::NoProductDefinition, message))?;
        }
        self.store.update(&format!("open round {}", self.standing.rounds), |_, _| Ok(()))?;
        delivery::take_in_merged(&mut self.store)
    }

    fn triage_new_bugs(&mut self) -> Flow<()> {
        let is_new = |bug: &&Bug| self.is_due(bug) && !self.triage.contains_key(&bug.id);
        let bugs = self.store.ledger.tracker.bugs().iter().filter(is_new);
        let subjects: Vec<_> = bugs.map(|bug| (bug.id.clone(), bug.entry.clone())).collect();
        if subjects.is_empty() {
            return Ok(());
        }
        let verdicts = triage::consult(&mut self.store, &subjects)?;
        self.triage.extend(verdicts.clone());
        self.store.update("enter the triage", move |ledger, _| {
            let words = |id: &str| {
                verdicts.get(id).map(|it| (it.priority.unwrap_or(Priority::P1), it.layer.as_str()))
            };
            ledger.tracker = ledger.tracker.with_triage(words)?;
            Ok(())
        })
    }

    /// Works on the due bugs for which `like` is true. The queue is drawn up anew after each.
    fn work_through(&mut self, like: impl Fn(&Bug) -> bool) -> Flow<()> {
        loop {
            self.triage_new_bugs()?;
            let waiting = self.in_pull_requests();
            let is_free = |bug: &Bug| !waiting.contains(&bug.id) || self.wanted.contains(&bug.id);
            let due = self
                .store
                .ledger
                .tracker
                .bugs()
                .iter()
                .filter(|bug| like(bug) && self.is_due(bug) && is_free(bug));
            let queue = self.layers().order(due.collect(), &self.triage);
            let Some(&next) = queue.first() else { return Ok(()) };
            let next = next.clone();
            self.standing.queue.retain(|id| queue.iter().all(|bug| bug.id != *id));
            self.standing.queue.extend(queue.iter().map(|bug| bug.id.clone()));
            self.publish()?;
            self.tried.insert(next.id.clone());
            self.wanted.remove(&next.id);
            self.work_on(next, None)?;
        }
    }

    /// Goes back and forth while the regression finds only minor bugs, or the specification gets new
    /// tests. Says whether the regression found worse.
    fn minor_bugs_and_regression(&mut self) -> Flow<(Regression, bool)> {
        let (mut last, mut left) = (None::<Regression>, self.store.config().rounds.get());
        loop {
            self.minor_bugs()?;
            let regression = match last {
                Some(regression) if self.store.has_code_of(&regression.tree)? => regression,
                _ => Regression::run(&mut self.store)?,
            };
            let before = self.store.ledger.tracker.clone();
            let found = regression.file(&mut self.store, &self.specification, &mut self.triage)?;
            // The loop has written the reports of the new ones itself.
            let written = found.iter().map(String::as_str).filter(|id| before.bug(id).is_none());
            self.other_text.note_work_on(&self.store.ledger, &Vec::from_iter(written), usize::MAX);
            self.store.round.iter_mut().for_each(|round| round.new_bugs.extend(found.clone()));
            let mut new = found.iter().filter_map(|id| self.store.ledger.tracker.bug(id));
            let has_new_work = new.any(|bug| bug.is_serious() && self.is_in_scope(bug));
            let is_last = found.is_empty() || has_new_work || left == 0;
            let adds_tests = is_last
                && !has_new_work
                && self.request.tests_the_specification()
                && self.specification.add_tests(&mut self.store, &regression.run)?;
            if is_last && !adds_tests {
                return Ok((regression, has_new_work));
            }
            (last, left) = (Some(regression), left.saturating_sub(1));
        }
    }

    fn minor_bugs(&mut self) -> Flow<()> {
        let is_open =
            |bug: &&Bug| is_optional(bug) && self.is_in_scope(bug) && !self.tried.contains(&bug.id);
        let minor: Vec<_> =
            self.store.ledger.tracker.bugs().iter().filter(is_open).cloned().collect();
        let ids = || minor.iter().map(|bug| bug.id.clone()).collect::<Vec<_>>();
        let chosen = match self.request.p2.unwrap_or(self.store.config().p2) {
            MinorPolicy::FixAll => ids(),
            MinorPolicy::Ask if !minor.is_empty() && self.request.bugs.is_empty() => {
                self.ask_which(&minor)?
            }
            MinorPolicy::Ask | MinorPolicy::Skip => Vec::new(),
        };
        let waiting = self.in_pull_requests();
        self.wanted.extend(chosen.into_iter().filter(|id| !waiting.contains(id)));
        let wanted = self.wanted.clone();
        self.work_through(|bug| bug.is_serious() || wanted.contains(&bug.id))?;

        let skipped: BTreeSet<_> = ids()
            .into_iter()
            .filter(|id| !self.tried.contains(id) && !waiting.contains(id))
            .collect();
        self.tried.extend(skipped.clone());
        if skipped.is_empty() {
            return Ok(());
        }
        self.store.update("mark the skipped bugs as known debt", move |ledger, stamp| {
            let is_skipped =
                |bug: &&Bug| is_workable(bug) && !bug.is_serious() && skipped.contains(&bug.id);
            let ids: Vec<_> =
                ledger.tracker.bugs().iter().filter(is_skipped).map(|bug| bug.id.clone()).collect();
            ledger.set_state(
                &ids.iter().map(String::as_str).collect::<Vec<_>>(),
                State::KnownDebt,
                stamp,
            )
        })
    }

    fn ask_which(&mut self, minor: &[Bug]) -> Flow<Vec<String>> {
        const SHOWN: usize = 50;
        let line =
            |bug: &Bug| format!("\n{} ({}): {}", bug.id, bug.rank(), text::head(&bug.summary, 100));
        let listed: String = minor.iter().take(SHOWN).map(line).collect();
        let stop = Stop::asking(
            format!(
                "Which of the {} should be fixed now?{listed}",
                text::count(minor.len(), "minor bug")
            ),
            Vec::new(),
        )
        .or("provegreen resume --answer IDS", "fix these")
        .or("provegreen resume --answer all", "fix them all")
        .or("provegreen resume --answer none", "mark them as known debt");
        let ids = minor.iter().map(|bug| bug.id.clone());
        // Some of the bugs that an earlier version listed may have been fixed since.
        let listed_these = |it: &PastQuestion| {
            let question = it.stop.question.as_deref().unwrap_or_default();
            let is_a_choice =
                it.reply.as_ref().is_some_and(|it| it.deliberate || it.answer.is_some());
            is_a_choice && minor.iter().take(SHOWN).all(|bug| question.contains(&line(bug)))
        };
        while let Some(reply) = self.store.earlier_reply(listed_these)? {
            let answer = reply.answer.unwrap_or_else(|| "none".into());
            let bugs = self.store.ledger.tracker.bugs().iter().map(|bug| bug.id.clone());
            if answers::is_refusal(&answer) || !answers::picked(&answer, bugs).is_empty() {
                return Ok(answers::picked(&answer, ids));
            }
        }
        loop {
            let reply = self.store.pause(stop.clone())?;
            let ids = ids.clone();
            match reply.answer.as_deref().map(|answer| (answer, answers::picked(answer, ids))) {
                Some((answer, _)) if answers::is_refusal(answer) => return Ok(Vec::new()),
                Some((_, picked)) if !picked.is_empty() => return Ok(picked),
                None if reply.deliberate => return Ok(Vec::new()),
                _ => {}
            }
        }
    }

    fn in_pull_requests(&self) -> Vec<String> {
        self.store.ledger.waiting_in_pull_requests().map(|entry| entry.bug).collect()
    }

    fn is_due(&self, bug: &Bug) -> bool {
        let is_wanted = !bug.state.is_settled() && self.wanted.contains(&bug.id);
        self.is_in_scope(bug) && !self.tried.contains(&bug.id) && (is_workable(bug) || is_wanted)
    }

    pub fn is_in_scope(&self, bug: &Bug) -> bool {
        self.request.bugs.is_empty() || self.is_named(bug)
    }

    pub fn is_named(&self, bug: &Bug) -> bool {
        self.request.bugs.contains(&bug.id)
    }

    fn layers(&self) -> Layers {
        Layers::of(&self.store.config().layers)
    }

    pub fn publish(&mut self) -> Flow<()> {
        self.standing.count(Counts::of(self.store.ledger.tracker.bugs()).0);
        Ok(self.store.emit(Event::Standing(self.standing.clone()))?)
    }
}
