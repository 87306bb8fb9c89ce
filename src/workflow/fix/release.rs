//! The end of a round: the verdict, the report, and what a person is asked if it is not `ready`.

use super::answers::{is_order_to_file, is_refusal, names, waived};
use super::on_ready::READY;
use super::other_text::{file_found, note_no_report};
use super::regression::Regression;
use super::round::FixLoop;
use super::specification::{GIVE_IDS, note_not_run};
use crate::document::Language;
use crate::document::ledger::{
    Blocker, Conclusion, Counts, Entry, Findings, Judgement, NotRun, SpecCase,
};
use crate::document::tracker::Stamp;
use crate::domain::{Bug, Code, Finding, Release, State};
use crate::error::Result;
use crate::journal::{Reply, Stop};
use crate::referee::rules;
use crate::session::Flow;
use crate::text;

const BLOCKED: &str = "The release is blocked. How should it go on?";
const ONLY_MINOR_BUGS: &str = "Some minor bugs need a person. How should it go on?";

pub(super) fn is_about_the_release(stop: &Stop) -> bool {
    matches!(stop.question.as_deref(), Some(BLOCKED | ONLY_MINOR_BUGS))
}

/// What a waiver calls a blocker that comes from the tracker's other text.
fn name_of_text(blocker: &Blocker) -> Option<String> {
    match blocker {
        Blocker::Unread(_) => Some("text".into()),
        Blocker::Unlisted(found) => Some(found.name()),
        _ => None,
    }
}

impl FixLoop<'_> {
    /// Ends a round after which another follows.
    pub(super) fn close_round(&mut self, regression: &Regression) -> Flow<()> {
        self.store.reread()?;
        self.end_round(regression, Conclusion::NewBugs, None)
    }

    /// Ends the last round, with the verdict and the final report.
    pub(super) fn conclude(&mut self, regression: &Regression) -> Flow<Vec<Blocker>> {
        self.store.reread()?;
        if self.judge(regression)?.0.iter().all(|it| name_of_text(it).is_some()) {
            self.other_text.read(&mut self.store)?;
            self.store.reread()?;
        }
        let (session, step) = (self.store.session, self.store.step("version"));
        let version: String =
            session.journal.step(&step, || session.repo().describe(self.store.tip()))?;
        let (mut blockers, mut not_run) = self.judge(regression)?;
        let (date, tally) = (self.store.stamp().date, rules::regression::tally(&regression.run));
        let other_text = self.other_text.judgements(&self.store.ledger);
        let findings = Findings {
            version: &version,
            date: &date,
            regression: &tally,
            blockers: &blockers,
            not_run: &not_run,
            other_text: &other_text,
        };
        let conclusion = if blockers.is_empty() { Conclusion::Ready } else { Conclusion::Blocked };
        self.end_round(regression, conclusion, Some(&findings))?;
        // The run may have been stopped while it wrote that, and the project edited meanwhile.
        self.store.reread()?;
        if blockers.is_empty() {
            (blockers, not_run) = self.judge(regression)?;
        }
        self.list_what_is_left(&not_run)?;
        note_no_report(&mut self.store, &other_text)?;
        self.standing.release = if blockers.is_empty() { Release::Ready } else { Release::Blocked };
        self.publish()?;
        Ok(blockers)
    }

    fn judge(&self, regression: &Regression) -> Result<(Vec<Blocker>, Vec<NotRun>)> {
        let not_run = self.specification.not_run(&self.store, &regression.run)?;
        let unexcused = not_run.iter().filter(|it| it.excuse.is_none());
        let mut blockers = self.store.ledger.blockers(&regression.run);
        blockers.extend(unexcused.map(|it| Blocker::Uncovered(it.case.clone())));
        blockers.extend((!self.store.has_code_of(&regression.tree)?).then_some(Blocker::Untested));
        // The other text is read last, so until then nobody need be asked about it.
        if blockers.is_empty() {
            let judged = self.other_text.judgements(&self.store.ledger).into_iter();
            let unread = judged.filter(|(_, it)| matches!(it, Judgement::Unread));
            blockers.extend(unread.map(|(passage, _)| Blocker::Unread(passage)));
        }
        let found = self.store.ledger.unlisted().into_iter().filter(|it| it.outcome.is_empty());
        blockers.extend(found.map(|it| Blocker::Unlisted(it.into())));
        Ok((blockers, not_run))
    }

    fn end_round(
        &mut self,
        regression: &Regression,
        conclusion: Conclusion,
        findings: Option<&Findings>,
    ) -> Flow<()> {
        let Some(mut round) = self.store.round.take() else { return Ok(()) };
        let is_current = self.store.has_code_of(&regression.tree)?;
        let title =
            |number| format!("close round {number}: {}", conclusion.name(Language::English));
        let (stamp, ledger) =
            (Stamp { round: round.number, ..self.store.stamp() }, &mut self.store.ledger);
        if is_current {
            ledger.mark_verified(&regression.run, &stamp)?;
        }
        // A tip that is the last verdict's own commit has all the inputs of that verdict.
        if conclusion == Conclusion::Ready && self.store.has_only_opened_a_round() {
            let last = round.number.saturating_sub(1);
            if self.store.session.workspace.subject_of(self.store.tip())?.ends_with(&title(last)) {
                self.standing.rounds = last;
                return Ok(self.store.discard()?);
            }
        }
        let ledger = &mut self.store.ledger;
        round.note_serious(ledger.tracker.bugs().iter());
        round.at_end = Counts::of(ledger.tracker.bugs()).to_string();
        round.conclusion = conclusion.name(ledger.tracker.language).into();
        ledger.write_round(&round);
        findings.into_iter().for_each(|findings| ledger.conclude(findings));
        self.store.save(&title(round.number))
    }

    fn list_what_is_left(&mut self, not_run: &[NotRun]) -> Result<()> {
        let in_state = |state| -> Vec<_> {
            let bugs = self.store.ledger.tracker.bugs().iter().filter(|bug| bug.state == state);
            bugs.map(|bug| bug.id.clone()).collect()
        };
        let lists = [
            (Code::KnownDebt, "left as known debt", in_state(State::KnownDebt)),
            (Code::ProductIssue, "moved to the product tracker", in_state(State::ProductIssue)),
        ];
        let mut filled = lists.into_iter().filter(|(.., ids)| !ids.is_empty());
        filled.try_for_each(|(code, what, ids)| {
            self.store.note(Finding::new(code, format!("{what}: {}", text::list(ids))))
        })?;
        note_not_run(&mut self.store, not_run)
    }

    /// What the run has to ask before it can end. With named bugs, the others are not its business.
    pub(super) fn open_questions(&self, blockers: &[Blocker]) -> Option<Stop> {
        let is_ours = |blocker: &&Blocker| match blocker {
            Blocker::Open(id, _) | Blocker::Unproved(id) => {
                self.request.bugs.is_empty() || self.request.bugs.contains(id)
            }
            Blocker::Uncovered(_)
            | Blocker::NoCases(_)
            | Blocker::Unread(_)
            | Blocker::Unlisted(..) => self.request.bugs.is_empty(),
            Blocker::Failing(_) | Blocker::Untested => true,
        };
        let mut findings: Vec<_> =
            blockers.iter().filter(is_ours).flat_map(|blocker| self.explain(blocker)).collect();
        let minor = self.stuck_bugs().filter(|bug| !bug.is_serious());
        findings.extend(minor.filter_map(|bug| self.parked.get(&bug.id)).flatten().cloned());
        let question = if blockers.is_empty() { ONLY_MINOR_BUGS } else { BLOCKED };
        let going_on = match self.stuck_bugs().any(|bug| self.set_aside.contains_key(&bug.id)) {
            true => "be asked about the work that was set aside, in another round",
            false => "reread the tracker after your edits, and run another round",
        };
        let mut stop = Stop::asking(question, findings);
        if blockers.iter().filter(is_ours).any(|it| matches!(it, Blocker::Unlisted(_))) {
            stop = stop.or("provegreen resume --answer file", "file the bugs that were found");
        }
        let stop = stop.or("provegreen resume", going_on).or(
            "provegreen resume --answer \"BUG: TEXT\"",
            "tell the agents this, and try that bug again",
        );
        (!stop.findings.is_empty()).then_some(stop)
    }

    fn explain(&self, blocker: &Blocker) -> Vec<Finding> {
        let message = blocker.describe(Language::English);
        let finding = match blocker {
            Blocker::Open(id, state) => {
                let is_parked = matches!(state, State::NeedsHuman | State::CannotReproduce);
                if let Some(findings) = self.parked.get(id).filter(|_| is_parked) {
                    return findings.clone();
                }
                let finding = Finding::new(Code::ReleaseBlocked, message);
                let line = self.store.ledger.tracker.bug(id).map(|bug| bug.line);
                match self.store.ledger.waiting_in_pull_requests().find(|entry| entry.bug == *id) {
                    Some(entry) => finding.hint(format!(
                        "merge {}, pull, then `provegreen resume`",
                        entry.pull_request
                    )),
                    None => finding.at(&self.store.ledger.paths.tracker, line),
                }
            }
            Blocker::Unproved(id) => Finding::new(Code::NoEvidence, message).hint(format!(
                "prove its fix with `provegreen verify BASE..HEAD --bug {id}`, or waive that with \
                 `provegreen resume --answer \"waive {id}: WHY\"`"
            )),
            Blocker::Uncovered(id) => {
                let case = self.store.ledger.spec.iter().find(|case| case.id == *id);
                let line = case.and_then(SpecCase::line_without_id).map(|it| text::head(it, 120));
                let message = line.iter().fold(message, |start, line| format!("{start}: {line}"));
                Finding::new(Code::ReleaseBlocked, message).hint(format!(
                    "{} has a test written; or release without: `provegreen resume --answer \"waive {id}: WHY\"`",
                    if self.request.pull_requests { "`fix` without `--pr`" } else { "`provegreen resume`" }
                ))
            }
            Blocker::NoCases(path) => Finding::new(Code::ReleaseBlocked, message).hint(format!(
                "{GIVE_IDS}; or release without: `provegreen resume --answer \"waive {path}: WHY\"`"
            )),
            Blocker::Unread(passage) => Finding::new(Code::ReleaseBlocked, message)
                .at(&self.store.ledger.paths.tracker, Some(passage.first_line()))
                .hint(
                    "`provegreen resume` asks the importer again; if you know that no such text is a bug: \
                     `provegreen resume --answer \"waive text: no bug\"`",
                ),
            Blocker::Unlisted(found) => Finding::new(Code::ReleaseBlocked, message)
                .at(&self.store.ledger.paths.tracker, Some(found.line))
                .hint(format!(
                    "`provegreen resume --answer file` files what was found, and goes on; if this is no bug: \
                     `provegreen resume --answer \"waive {}: no bug\"`",
                    found.name()
                )),
            Blocker::Failing(_) | Blocker::Untested => Finding::new(Code::ReleaseBlocked, message)
                .hint("`provegreen resume` runs another round"),
        };
        vec![finding]
    }

    fn stuck_bugs(&self) -> impl Iterator<Item = &Bug> {
        let is_stuck = |bug: &&Bug| match bug.state {
            State::NeedsHuman | State::CannotReproduce => {
                bug.is_serious() || self.parked.contains_key(&bug.id)
            }
            state => state == State::KnownDebt && bug.is_serious(),
        };
        self.store.ledger.tracker.bugs().iter().filter(is_stuck).filter(|bug| self.is_in_scope(bug))
    }

    /// A waiver, or an answer about stuck bugs: those that it names, else all of them.
    pub(super) fn take_answer(&mut self, blockers: &[Blocker], reply: Reply) -> Flow<()> {
        let stuck: Vec<_> = self.stuck_bugs().cloned().collect();
        self.standing.release = Release::Blocked;
        self.publish()?;
        let answer = reply.answer.unwrap_or_default();
        let blocking = blockers.iter().filter_map(|blocker| match blocker {
            Blocker::Unproved(id)
            | Blocker::Open(id, _)
            | Blocker::Uncovered(id)
            | Blocker::NoCases(id) => Some(id.clone()),
            _ => None,
        });
        if let Some(ids) = waived(&answer, blocking) {
            let is_meant =
                |name| waived(&answer, [name].into_iter()).is_some_and(|it| !it.is_empty());
            let texts = blockers.iter().filter(|it| name_of_text(it).is_some_and(is_meant));
            self.waive(ids, texts.cloned().collect(), &answer)?;
        } else if is_order_to_file(&answer) {
            file_found(&mut self.store)?;
        } else if !answer.trim().is_empty() && !is_refusal(&answer) {
            let ledger = &self.store.ledger;
            let names_a_bug = ledger.tracker.bugs().iter().any(|bug| names(&answer, &bug.id));
            let names_a_case = ledger.spec.iter().any(|case| names(&answer, &case.id));
            let names_any = names_a_bug || names_a_case;
            if names_a_case || !names_any {
                self.specification.try_again(Some(&answer));
            }
            for bug in stuck.iter().filter(|bug| !names_any || names(&answer, &bug.id)) {
                self.answers.entry(bug.id.clone()).or_default().push(answer.clone());
                self.parked.entry(bug.id.clone()).or_default();
                self.wanted.insert(bug.id.clone());
                self.set_aside.remove(&bug.id);
            }
        } else if reply.deliberate && answer.trim().is_empty() {
            self.wanted.extend(self.set_aside.keys().cloned());
            self.specification.try_again(None);
        }
        // A minor bug is asked about once.
        for bug in stuck.iter().filter(|bug| !bug.is_serious() && !self.wanted.contains(&bug.id)) {
            self.parked.remove(&bug.id);
        }
        Ok(())
    }

    /// A bug that is still open cannot be waived.
    fn waive(&mut self, mut ids: Vec<String>, texts: Vec<Blocker>, answer: &str) -> Flow<()> {
        ids.retain(|id| !self.store.ledger.tracker.bug(id).is_some_and(Bug::blocks_release));
        if ids.is_empty() && texts.is_empty() {
            let why = "nothing was waived: write `waive BUG: WHY`, for a closed bug or a case without a test";
            self.store.remark(why)?;
        }
        let answer = answer.to_owned();
        self.store.write("waive evidence", move |ledger, stamp| {
            let mut passages = Vec::new();
            for text in &texts {
                match text {
                    Blocker::Unread(passage) => passages.push(passage),
                    Blocker::Unlisted(found) => ledger.waive_unlisted(found, &answer, stamp),
                    _ => {}
                }
            }
            ledger.waive_passages(&passages, &answer, stamp);
            let Stamp { round, date } = stamp;
            for id in ids.clone() {
                let entry = match ledger.tracker.bug(&id) {
                    Some(bug) => Entry::about(bug, *round, date),
                    None => {
                        Entry { bug: id, round: *round, date: date.clone(), ..Entry::default() }
                    }
                };
                ledger.log(&Entry { waiver: answer.clone(), ..entry });
            }
            Ok(())
        })
    }

    pub(super) fn finish(&self, blockers: &[Blocker]) -> Flow<()> {
        if blockers.is_empty() {
            self.store.session.journal.remember(READY, self.store.tip().clone())?;
        }
        Ok(())
    }
}
