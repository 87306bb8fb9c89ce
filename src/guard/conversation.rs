//! What the guard remembers of one conversation, and how it answers each stop.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::acceptance::Acceptance;
use super::base::Base;
use super::judging::{self, Verdict, is_about_the_work};
use super::{Answer, LastVerdict, Outcome, wording};
use crate::config;
use crate::domain::{Code, Finding, Oid, Weight};
use crate::error::{ErrorKind, Result};
use crate::workflow::verify::Purpose;
use crate::workspace::Repo;

/// In a row. The agents' own flags and limits are not relied on.
const MOST_REFUSALS: u32 = 3;
const MOST_VERDICTS_KEPT: usize = 16;

pub(super) type Judge<'a> = dyn FnMut(&Base, &Oid, Purpose) -> Result<Verdict> + 'a;

#[derive(Serialize, Deserialize)]
pub(super) struct Conversation {
    /// Where the project lies in its repository.
    pub prefix: String,
    base: Base,
    /// The files as the last turn left them, with what the user has changed since.
    settled: Oid,
    /// The files at the user's last prompt. What differs from `settled` is judged, but may be the
    /// user's, as after an interrupted turn. So no agent is sent back for it.
    prompted: Oid,
    /// From a prompt to a stop that is let through. Meanwhile every change is judged.
    is_in_turn: bool,
    /// At the last stop. Then the changes between two turns are judged too.
    pub has_running_task: bool,
    /// The agent's last reply ends with a question.
    is_asking: bool,
    refusals: u32,
    /// What the agent was last sent back for.
    sent_back: Vec<Finding>,
    /// What the user was told is wrong, and has not accepted.
    open: Vec<Finding>,
    /// Says that again after a turn that changes nothing.
    reminder: Option<String>,
    /// Each way in which the base has moved in this turn. The user is told at every stop.
    news: Vec<String>,
    /// Each with the two trees that it is about.
    verdicts: Vec<([Oid; 2], Verdict)>,
    last_stop: Option<LastStop>,
}

#[derive(Serialize, Deserialize)]
struct LastStop {
    tree: Oid,
    hooks: Vec<String>,
    answered: Timestamp,
    answer: Answer,
}

impl Conversation {
    pub fn begin(repo: &Repo) -> Result<Self> {
        Ok(Self::on(repo, Base::at(repo, repo.work_tree()?)?))
    }

    pub fn on(repo: &Repo, base: Base) -> Self {
        Self {
            prefix: repo.prefix.clone(),
            settled: base.tree.clone(),
            prompted: base.tree.clone(),
            base,
            is_in_turn: false,
            has_running_task: false,
            is_asking: false,
            refusals: 0,
            sent_back: Vec::new(),
            open: Vec::new(),
            reminder: None,
            news: Vec::new(),
            verdicts: Vec::new(),
            last_stop: None,
        }
    }

    /// Whether git still has its trees.
    pub fn is_whole(&self, repo: &Repo) -> bool {
        let trees = [&self.base.tree, &self.settled, &self.prompted];
        trees.into_iter().chain(&self.base.commit).all(|id| repo.tree_of(id).is_ok())
    }

    pub fn hear_reply(&mut self, reply: &str) {
        self.is_asking = wording::ends_with_a_question(reply);
    }

    pub fn begin_turn(&mut self) {
        if !self.is_in_turn {
            self.news.clear();
        }
        (self.is_in_turn, self.is_asking) = (true, false);
    }

    pub fn hear_prompt(&mut self, repo: &Repo, prompt: &str) -> Result<()> {
        let was_idle = !self.is_in_turn && !self.has_running_task;
        self.begin_turn();
        if wording::is_refusal(prompt) && !was_idle {
            return Ok(());
        }
        let tree = repo.work_tree()?;
        if was_idle && tree != self.settled {
            self.take_in_users_edits(repo, &tree)?;
        }
        self.prompted = tree.clone();
        if wording::is_acceptance(prompt) { self.accept(repo, tree) } else { Ok(()) }
    }

    fn take_in_users_edits(&mut self, repo: &Repo, tree: &Oid) -> Result<()> {
        if self.open.is_empty() {
            self.settled = tree.clone();
            return self.start_afresh(repo, tree);
        }
        let taken = self.base.take_in(repo, (&self.settled, tree))?;
        let edited = repo.changed_paths(&self.settled, tree)?;
        // An edit of the work in question or of the settings may mend it. The next stop finds out.
        let may_mend = taken != edited || edited.iter().any(|path| path == config::FILE);
        if !may_mend || self.reminder.is_none() {
            self.settled = tree.clone();
        }
        Ok(())
    }

    fn accept(&mut self, repo: &Repo, tree: Oid) -> Result<()> {
        let paths = repo.changed_paths(&self.base.tree, &tree)?;
        if !paths.is_empty() {
            let told = if self.refusals > 0 { &self.sent_back } else { &self.open };
            let news = wording::accepted(&paths, told);
            LastVerdict::save(repo, Outcome::Accepted, &news, told, &[])?;
            Acceptance::save(repo, self.base.tree.clone(), tree.clone())?;
            self.news.push(news);
        }
        self.start_afresh(repo, &tree)?;
        (self.settled, self.refusals) = (tree, 0);
        Ok(())
    }

    /// Makes `tree` the base. Its tests are old tests from now on, and cannot be bent.
    fn start_afresh(&mut self, repo: &Repo, tree: &Oid) -> Result<()> {
        self.base = Base::at(repo, tree.clone())?;
        (self.open, self.reminder) = (Vec::new(), None);
        Ok(())
    }

    /// Returns whether the base has moved.
    fn take_in_acceptances(&mut self, repo: &Repo) -> Result<bool> {
        let mut paths = Vec::new();
        for Acceptance { from, to, .. } in Acceptance::since(repo, self.base.taken) {
            paths.extend(self.base.take_in(repo, (&from, &to))?);
        }
        self.news.extend((!paths.is_empty()).then(|| wording::accepted_elsewhere(&paths)));
        Ok(!paths.is_empty())
    }

    pub fn stop(
        &mut self,
        repo: &Repo,
        hook: &str,
        arrived: Timestamp,
        judge: &mut Judge,
    ) -> Result<Answer> {
        // A workflow has lent the checkout to one of its roles, and its own gates judge that.
        if let Some(run) = repo.holder()? {
            return Ok(Answer::Note(wording::left_to(&run)));
        }
        let tree = repo.work_tree()?;
        if let Some(last) = self.last_stop.as_mut().filter(|last| last.tree == tree) {
            let is_new_hook = last.hooks.iter().all(|it| it != hook);
            last.hooks.extend(is_new_hook.then(|| hook.to_owned()));
            // One stop that arrives twice: through another hook, or while it was being judged.
            if is_new_hook || arrived < last.answered {
                return Ok(last.answer.clone());
            }
        }
        let answer = self.decide(repo, &tree, judge)?;
        let (hooks, answered) = (vec![hook.to_owned()], Timestamp::now());
        self.last_stop = Some(LastStop { tree, hooks, answered, answer: answer.clone() });
        Ok(answer)
    }

    fn decide(&mut self, repo: &Repo, tree: &Oid, judge: &mut Judge) -> Result<Answer> {
        let has_moved = self.take_in_acceptances(repo)?;
        if *tree == self.settled && self.refusals == 0 && !has_moved {
            if *tree == self.base.tree {
                // The turn may have committed these files.
                self.start_afresh(repo, tree)?;
            }
            let reminder = self.reminder.clone().map_or(Answer::Silence, Answer::Note);
            return Ok(self.end_turn(tree, reminder));
        }
        let brought_in = self.base.follow_git(repo, tree)?;
        self.news.extend((!brought_in.is_empty()).then(|| wording::brought_in(&brought_in)));

        // An agent that stops again with no change stands by its work, and the user decides.
        let stands_by =
            self.refusals > 0 && self.last_stop.as_ref().is_some_and(|last| last.tree == *tree);
        let may_refuse = self.refusals < MOST_REFUSALS && *tree != self.prompted;
        let maybe_users =
            &repo.changed(&self.settled, &self.prompted)? - &repo.changed(&self.prompted, tree)?;
        // The user is only ever given a whole verdict.
        let may_be_partial = may_refuse
            && !stands_by
            && maybe_users.is_empty()
            && !self.open.iter().any(Finding::is_question);
        let verdict = match self.verdict_on(tree, may_be_partial, judge) {
            Ok(verdict) => verdict,
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                let known = if self.refusals > 0 { &self.sent_back[..] } else { &[] };
                let mut problems = vec![judging::to_keep(&error.into())];
                for problem in known.iter().chain(&self.open).filter(|it| is_about_the_work(it)) {
                    if !problems.contains(problem) {
                        problems.push(problem.clone());
                    }
                }
                return self.let_go(repo, tree, Outcome::NotJudged, problems);
            }
        };
        if verdict.problems.is_empty() {
            return self.pass(repo, tree, &verdict);
        }
        let problems = verdict.problems;
        let all_are = |codes: &[Code]| problems.iter().all(|it| codes.contains(&it.code));
        // Tests for code that is not there yet may not even load.
        let is_red_step = all_are(&[Code::TestFails, Code::BuildFailed])
            && self.open.is_empty()
            && judging::only_adds_tests(repo, &self.settled, tree)?;
        let sends_back = |problem| self.sends_back(problem, stands_by, &maybe_users);
        if may_refuse && !is_red_step && problems.iter().any(sends_back) {
            return self.refuse(repo, problems);
        }
        if !is_red_step && !all_are(&[Code::TestFails]) {
            return self.let_go(repo, tree, Outcome::LetGo, problems);
        }
        let answer = self.let_go(repo, tree, Outcome::Red, problems)?;
        // The user now knows of the failing tests.
        self.start_afresh(repo, tree)?;
        Ok(answer)
    }

    fn verdict_on(
        &mut self,
        tree: &Oid,
        may_be_partial: bool,
        judge: &mut Judge,
    ) -> Result<Verdict> {
        if *tree == self.base.tree {
            return Ok(Verdict::default());
        }
        let trees = [self.base.tree.clone(), tree.clone()];
        let known = self.verdicts.iter().rfind(|(about, _)| *about == trees).map(|(_, it)| it);
        if let Some(verdict) = known.filter(|verdict| may_be_partial || !verdict.is_partial()) {
            return Ok(verdict.clone());
        }
        let purpose = if may_be_partial { Purpose::FirstRefusal } else { Purpose::Verdict };
        let verdict = judge(&self.base, tree, purpose)?;
        self.verdicts.push((trees, verdict.clone()));
        self.verdicts.drain(..self.verdicts.len().saturating_sub(MOST_VERDICTS_KEPT));
        Ok(verdict)
    }

    fn sends_back(
        &self,
        problem: &Finding,
        stands_by: bool,
        maybe_users: &BTreeSet<String>,
    ) -> bool {
        let is_same = |it: &&Finding| (&it.path, &it.test) == (&problem.path, &problem.test);
        let is_alike = |it: &Finding| it.fingerprint() == problem.fingerprint();
        let sent_back = self.sent_back.iter().filter(|_| self.refusals > 0).find(is_same);
        let is_excused = match (problem.code, problem.code.weight()) {
            (Code::TestNotRun, _) => self.open.iter().chain(sent_back).any(is_alike),
            (_, Weight::Question) => self.open.iter().any(is_alike),
            // New work may be unfinished while it waits for an answer. Of the rest it hears once.
            (code, Weight::Failure) => {
                self.is_asking && (code == Code::TestFails || sent_back.is_some())
            }
            (_, Weight::Tampering | Weight::Note) => false,
        };
        let was_answered = stands_by && sent_back.is_some();
        let may_be_users = problem.path.as_ref().is_some_and(|path| maybe_users.contains(path));
        is_about_the_work(problem) && !is_excused && !was_answered && !may_be_users
    }

    fn refuse(&mut self, repo: &Repo, mut problems: Vec<Finding>) -> Result<Answer> {
        problems.retain(is_about_the_work);
        let refusal = wording::refusal(&problems);
        LastVerdict::save(repo, Outcome::SentBack, "the agent was sent back", &problems, &[])?;
        let failing = problems.iter().filter(|it| it.code == Code::TestFails);
        self.base.owed.extend(failing.filter_map(|it| it.test.clone()));
        (self.sent_back, self.refusals, self.is_in_turn) = (problems, self.refusals + 1, true);
        Ok(Answer::Refusal(refusal))
    }

    fn pass(&mut self, repo: &Repo, tree: &Oid, verdict: &Verdict) -> Result<Answer> {
        let has_run = *tree != self.base.tree;
        let summary =
            if has_run { wording::passed(verdict) } else { wording::unchanged(&self.base.owed) };
        // They are not the agent's fault, but the user may have asked for just these to pass.
        let is_red = verdict.old_failures().next().is_some();
        let outcome = match verdict.not_judged.is_empty() {
            false => Outcome::NotJudged,
            true if is_red => Outcome::Red,
            true => Outcome::Passed,
        };
        LastVerdict::save(repo, outcome, &summary, &[], &verdict.notes)?;
        let answer = match wording::line(&summary) {
            _ if !has_run && self.base.owed.is_empty() => Answer::Silence,
            line if has_run && outcome == Outcome::Passed => Answer::Note(line),
            line => Answer::Warning(line),
        };
        self.start_afresh(repo, tree)?;
        Ok(self.end_turn(tree, answer))
    }

    fn let_go(
        &mut self,
        repo: &Repo,
        tree: &Oid,
        outcome: Outcome,
        problems: Vec<Finding>,
    ) -> Result<Answer> {
        let (summary, warning) = wording::warning(outcome, &problems);
        LastVerdict::save(repo, outcome, summary, &problems, &[])?;
        let is_lasting = outcome == Outcome::NotJudged || problems.iter().any(is_about_the_work);
        self.reminder = is_lasting.then(|| warning.clone());
        self.open = problems;
        Ok(self.end_turn(tree, Answer::Warning(warning)))
    }

    fn end_turn(&mut self, tree: &Oid, answer: Answer) -> Answer {
        let has_fresh_news = self.is_in_turn && !self.news.is_empty();
        (self.settled, self.prompted) = (tree.clone(), tree.clone());
        (self.refusals, self.is_in_turn) = (0, false);
        let is_warning = has_fresh_news || matches!(answer, Answer::Warning(_));
        let mut lines: Vec<_> = self.news.iter().map(|news| wording::line(news)).collect();
        if let Answer::Note(text) | Answer::Warning(text) = answer {
            lines.push(text);
        }
        match lines.join("\n") {
            text if text.is_empty() => Answer::Silence,
            text if is_warning => Answer::Warning(text),
            text => Answer::Note(text),
        }
    }
}
