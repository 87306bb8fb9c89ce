//! One call of a role: who plays it, within which limits, and the tree that it leaves.

use std::path::Path;
use std::sync::{MutexGuard, PoisonError};
use std::thread;

use jiff::Timestamp;

use super::handover::Handover;
use super::sandbox::open_folders;
use super::write_rules::{OpenTurn, WriteRules};
use super::{Flow, Session, TaskState, Writes};
use crate::agent::{Brief, Limits, Played, Turn, TurnFiles, recorded};
use crate::domain::{Code, Finding, Oid, Report, Role, Usage};
use crate::error::{Error, Result};
use crate::journal::{Attempt, Event, HostTurn, Record, Stop, Work};
use crate::stack::source;
use crate::workspace::{TurnEnd, TurnResult};
use crate::{disk, process, secrets};

pub struct Call<'a> {
    pub step: &'a str,
    pub attempt: Attempt,
    pub writes: Writes,
    pub state: &'a TaskState,
    /// What the role finds: the state's tree, or its own last attempt.
    pub tree: &'a Oid,
    /// No attempt follows this one, so it may go to the strong tier.
    pub is_last_try: bool,
}

impl Session<'_> {
    pub fn call(&self, call: &Call, brief: impl FnOnce() -> Result<Brief>) -> Flow<Work> {
        self.call_together(call, || Ok(vec![brief()?]))
    }

    /// One agent for each brief, all at the same time in one tree. Their work is one step.
    pub fn call_together(
        &self,
        call: &Call,
        briefs: impl FnOnce() -> Result<Vec<Brief>>,
    ) -> Flow<Work> {
        let (mut is_replayed, mut finished) = (true, Vec::new());
        let work = self.journal.step_with_events(call.step, || -> Flow<_> {
            is_replayed = false;
            let (handovers, left) = match self.returned_by_host(call.step)? {
                Some(returned) => returned,
                None => match self.reusable_work(call)? {
                    Some((work, event)) => return Ok((work, vec![event])),
                    None => (self.play(call, &briefs()?)?, self.take_work(call.step)?),
                },
            };
            let work = self.collect(call.tree, &handovers, left)?;
            // An exam stays out of every ref, where the next attempt could look it up.
            if call.attempt.role != Role::Examiner {
                self.workspace.keep(
                    call.step,
                    &work.tree,
                    std::slice::from_ref(&call.state.commit),
                )?;
            }
            finished = handovers;
            Ok((work, finished.iter().map(Handover::called).collect()))
        })?;
        if !is_replayed {
            self.workspace.forget_turn()?;
            finished.iter().for_each(Handover::clear);
        }
        Ok(work)
    }

    /// Ends a turn that an earlier process began. A host's work is recorded here and now, because
    /// the replay may check other trees out before it comes to that call.
    pub(super) fn close_open_turn(&self) -> Result<()> {
        let Some(turn) = self.workspace.open_turn()? else { return Ok(()) };
        let step = format!("{turn}/returned");
        if self.journal.result::<TurnResult>(&step)?.is_some() {
            return self.workspace.forget_turn();
        }
        if self.journal.awaits_answer(&turn) {
            self.journal.finish(&step, &self.take_work(&turn)?, Vec::new())?;
            self.journal.sync()?;
        } else {
            self.workspace.drop_turn(TurnEnd::NeverAnnounced)?;
            super::emit_workspace_notes(self.journal, self.workspace)?;
        }
        self.workspace.forget_turn()
    }

    /// Records a turn that an earlier version handed to the host as a call that is finished.
    pub(super) fn finish_hosts_call(&self, record: &Record) -> Result<()> {
        let Some(Stop { pause: Some(step), next, .. }) = record.hosts_turn() else { return Ok(()) };
        let left = self.journal.result::<TurnResult>(&format!("{step}/returned"))?;
        let left = left.filter(|_| self.journal.awaits_answer(step));
        let Some((left, from)) = left.zip(self.workspace.start_of_turn()?) else { return Ok(()) };
        let mut agents = record.past().unfinished;
        agents.retain(|(attempt, _)| next.first().is_some_and(|turn| turn.role == attempt.role));
        let agents = agents.into_iter().zip(next);
        let calls = record.folder.join(recorded::CALLS);
        let handovers: Vec<_> = agents
            .map(|((attempt, folder), turn)| Handover::to_host(attempt, calls.join(folder), turn))
            .collect();
        let work = self.collect(&from, &handovers, left)?;
        self.journal.finish(step, &work, handovers.iter().map(Handover::called).collect())
    }

    pub(super) fn returned_by_host(
        &self,
        step: &str,
    ) -> Result<Option<(Vec<Handover>, TurnResult)>> {
        let handover = self.journal.result(&format!("{step}/handed"))?;
        Ok(handover.zip(self.journal.result(&format!("{step}/returned"))?))
    }

    fn take_work(&self, step: &str) -> Result<TurnResult> {
        let left = self.workspace.end_turn()?;
        // Nothing is judged in the side copy, and whoever takes it next restores it.
        if !self.workspace.is_side_copy() {
            self.undo_ignored_changes(step, &left.tree)?;
        }
        super::emit_workspace_notes(self.journal, self.workspace).map(|()| left)
    }

    fn play(&self, call: &Call, briefs: &[Brief]) -> Flow<Vec<Handover>> {
        let (role, journal) = (call.attempt.role, self.journal);
        let limits = self.limits()?.shared_by(briefs.len());
        let (agent, spec) = self.role_agents.agent_for(call)?;
        let hand_over = |(share, brief)| {
            let attempt =
                Attempt { share: (briefs.len() > 1).then_some(share), ..call.attempt.clone() };
            self.hand_over(attempt, brief, agent, &call.state.base.1)
        };
        let mut handovers = (1..).zip(briefs).map(hand_over).collect::<Result<Vec<_>>>()?;

        let is_green = call.writes == Writes::Code && !call.state.proof.failures.is_empty();
        let marks = if is_green { source::inline_snapshot_marks() } else { Vec::new() };
        let (layout, project_files) = (self.layout(call.state), self.repo().files(call.tree)?);
        let is_guarded = |path: &&str| layout.is_test(path) || layout.is_protected(path);
        let mut read_only: Vec<_> =
            project_files.iter().map(String::as_str).filter(is_guarded).collect();
        let with_snapshots = self.repo().those_mentioning(call.tree, &marks, &read_only)?;
        let write_rules = WriteRules { layout, writes: call.writes, with_snapshots };
        let forbids = |path: &str| write_rules.forbids(path).map(str::to_owned);
        let artifacts = &call.state.proof.test_artifacts;
        read_only.retain(|path| forbids(path).is_some() && !artifacts.contains(*path));
        self.check_out_tree(&call.state.commit, call.tree)?;
        self.restore_ignored_files(call.tree)?;
        self.workspace.begin_turn(&read_only)?;
        for Handover { attempt, record, .. } in &handovers {
            let (attempt, task) = (attempt.clone(), call.state.task.id.clone());
            let folder = record.file_name().unwrap_or_default().to_string_lossy().into_owned();
            journal.emit(Event::Calling { attempt, agent: spec.to_owned(), task, folder })?;
        }
        let _frozen = self.freeze(&read_only, &project_files)?;
        let _opened = open_folders(handovers.iter().filter_map(|it| it.files.output.parent()))?;
        let earlier_calls = journal.finished_calls(role);
        let play = |place: usize, handover: &mut Handover| {
            let played = agent.play(&Turn {
                role,
                task: &call.state.task.id,
                attempt: call.attempt.number,
                earlier_calls: earlier_calls + place,
                root: &self.repo().root,
                files: &handover.files,
                record: &handover.record,
                project_files: &project_files,
                forbids: &forbids,
                limits,
                meter: &|usage| self.meter(&handover.attempt, usage),
                notify: &|text| journal.watcher.remark(text),
            })?;
            handover.ended = (played == Played::Done).then(Timestamp::now);
            Ok(())
        };
        side_by_side(&mut handovers, play)?;
        if handovers.iter().all(|handover| handover.ended.is_some()) {
            return Ok(handovers);
        }
        let may_write = call.writes != Writes::Nothing;
        let root = self.workspace.hand_to_host(call.step, &call.state.base.0, may_write)?;
        if root == self.workspace.checkout.root {
            self.workspace.mirror().watch_checkout(&self.config.worktree)?;
        }
        let handed = handovers.iter().map(Into::into).collect();
        let test_command = self.config.test.command.clone();
        let turn = OpenTurn { role, root: root.clone(), write_rules, handed, test_command };
        self.workspace.post_notice(turn)?;
        journal.finish(&format!("{}/handed", call.step), &handovers, Vec::new())?;
        Err(self.turn_to_host(call, handovers, &root).into())
    }

    fn turn_to_host(&self, call: &Call, handovers: Vec<Handover>, root: &Path) -> Stop {
        let role = call.attempt.role;
        let turn = |handover: Handover| {
            let TurnFiles { prompt, input, output } = handover.files;
            HostTurn { role, prompt, input, output, root: root.to_owned() }
        };
        let next: Vec<_> = handovers.into_iter().map(turn).collect();
        let prompts: Vec<_> = next.iter().map(|turn| turn.prompt.display().to_string()).collect();
        let question = format!(
            "It is the {role}'s turn. In {}, do what {} says.",
            root.display(),
            prompts.join(" says, and what ")
        );
        let stop =
            Stop { next, pause: Some(call.step.to_owned()), ..Stop::asking(question, Vec::new()) };
        stop.or("provegreen resume", "judge the work")
    }

    fn meter(&self, attempt: &Attempt, usage: Usage) {
        self.shared_usage().into_iter().for_each(|mut shared_usage| *shared_usage += usage);
        // A journal that cannot be written fails the step right after this.
        drop(self.journal.emit(Event::Spent { attempt: attempt.clone(), usage }));
    }

    fn shared_usage(&self) -> Option<MutexGuard<'_, Usage>> {
        self.shared_usage
            .map(|shared_usage| shared_usage.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// What the budget leaves for the next call.
    fn limits(&self) -> Result<Limits> {
        let spent =
            self.shared_usage().map_or_else(|| self.journal.spent(), |shared_usage| *shared_usage);
        let max_tokens = self.options.max_tokens.or(self.config.budget.max_tokens).map(u64::from);
        let (max_cost, cost) = (self.settings.max_cost(), spent.cost_usd.unwrap_or(0.0));
        if let Some(max) = max_tokens.filter(|max| spent.tokens() >= *max) {
            return Err(Error::over_budget(format!(
                "the run has used {} of its {max} tokens",
                spent.tokens()
            )));
        }
        if let Some(max) = max_cost.filter(|max| cost >= *max) {
            return Err(Error::over_budget(format!(
                "the run has cost ${cost:.2} of its ${max:.2}"
            )));
        }
        Ok(Limits {
            time: self.config.budget.agent_timeout,
            tokens: max_tokens.map(|max| max - spent.tokens()),
            cost_usd: max_cost.map(|max| max - cost),
        })
    }

    fn collect(&self, from: &Oid, handovers: &[Handover], left: TurnResult) -> Result<Work> {
        let TurnResult { tree, breaches } = left;
        let fault = |breach| Finding::new(Code::GitChanged, breach);
        let mut faults: Vec<_> = breaches.into_iter().map(fault).collect();
        let (tree, leaks) = self.refuse_secrets(from, &tree)?;
        faults.extend(leaks);
        let mut joint = Report::default();
        for handover in handovers {
            match handover.report() {
                Ok(report) if report.0.is_empty() => {}
                Ok(report) => {
                    disk::write_json(&handover.record.join(recorded::OUTPUT), &report)?;
                    joint = joint.and(report);
                }
                Err(why) => faults.push(Finding::new(
                    Code::BadReport,
                    format!("the report cannot be read: {why}"),
                )),
            }
        }
        self.record_patches(from, &tree, handovers)?;
        Ok(Work { tree, report: joint, faults })
    }

    /// Each agent is credited with its own file, and the first with all the rest.
    fn record_patches(&self, from: &Oid, to: &Oid, handovers: &[Handover]) -> Result<()> {
        let (repo, mut rest) = (self.repo(), to.clone());
        for (place, handover) in handovers.iter().enumerate().rev() {
            let is_own = |path: &str| handover.own_file.as_deref() == Some(path);
            let without = if place == 0 { from.clone() } else { repo.graft(&rest, from, is_own)? };
            let patch = handover.record.join(recorded::PATCH);
            disk::write_unsynced(&patch, repo.patch(&without, &rest)?)?;
            secrets::redact_file(&patch)?;
            rest = without;
        }
        Ok(())
    }
}

/// Waits for all, so that none is still writing when an error ends the turn.
fn side_by_side<T: Send>(
    items: &mut [T],
    work: impl Fn(usize, &mut T) -> Result<()> + Sync,
) -> Result<()> {
    let Some((first, others)) = items.split_first_mut() else { return Ok(()) };
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (1..)
            .zip(others)
            .map(|(place, item)| scope.spawn(process::as_this_thread(move || work(place, item))))
            .collect();
        let crashed = |_| Err(Error::broken("an agent's thread crashed", "`provegreen resume`"));
        let own = work(0, first);
        threads.into_iter().map(|it| it.join().unwrap_or_else(crashed)).fold(own, Result::and)
    })
}
