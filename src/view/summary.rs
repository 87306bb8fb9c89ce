//! A run as one value. Serialised, it is what `--json` prints.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::domain::{
    Check, Code, Commit, CoverResult, CriterionProof, Finding, Judgement, MutantScore, Release,
    Role, Standing, Usage,
};
use crate::guard::LastVerdict;
use crate::journal::{Attempt, Event, FORMAT, HostTurn, Outcome, Record, Stop, Subagent};

#[derive(Serialize)]
pub struct Summary {
    pub format: u32,
    pub run: Option<String>,
    pub command: Option<String>,
    pub title: Option<String>,
    pub status: Outcome,
    pub aborted: bool,
    /// Near the start, because coding agents cut the middle out of long output.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<HostTurn>,
    /// The branch that the commits landed on.
    pub branch: Option<String>,
    pub commits: Vec<Commit>,
    /// Why the run stopped.
    pub findings: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub question: Option<String>,
    pub ways_on: Vec<WayOn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proved: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantScore>,
    #[serde(flatten)]
    pub standing: Option<Standing>,
    #[serde(flatten)]
    pub covered: Option<CoverResult>,
    /// What a command that only looks has to say, in place of a run's report.
    #[serde(skip)]
    pub answer: Option<String>,
    /// The same answer for programs: an object, whose fields join these.
    #[serde(flatten)]
    pub facts: Option<serde_json::Value>,
    /// What `--approved` takes to accept exactly these changes to old tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    pub criteria: Vec<CriterionProof>,
    pub attempts: Vec<Judgement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<Review>,
    pub calls: Vec<CallCost>,
    pub usage: Total,
    pub record: Option<PathBuf>,
    /// A batch's runs, in the order in which they landed, then the others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<Summary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<Vec<Listing>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guard: Option<LastVerdict>,
}

#[derive(Serialize)]
pub struct Review {
    pub verdict: String,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct WayOn {
    pub command: String,
    pub effect: String,
}

#[derive(Serialize)]
pub struct CallCost {
    pub phase: String,
    pub role: Role,
    pub attempt: u32,
    /// Which of several agents that worked at the same time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<u32>,
    /// `false` for a call that broke off or is under way.
    pub finished: bool,
    /// How long the run had been at work when it began.
    pub started_millis: u64,
    pub millis: u64,
    pub prompt_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<Subagent>,
    #[serde(flatten)]
    pub usage: Usage,
}

#[derive(Default, Serialize)]
pub struct Total {
    pub calls: usize,
    #[serde(flatten)]
    pub spent: Usage,
}

impl Summary {
    /// For a command that stopped before it had a run.
    pub fn without_run(stop: &Stop) -> Self {
        let way = |(command, effect): &(String, String)| WayOn {
            command: command.clone(),
            effect: effect.clone(),
        };
        Self {
            format: FORMAT,
            run: None,
            command: None,
            title: None,
            status: stop.outcome,
            aborted: stop.aborted,
            branch: None,
            commits: Vec::new(),
            findings: stop.findings.clone(),
            notes: Vec::new(),
            question: stop.question.clone(),
            ways_on: stop.ways_on.iter().map(way).collect(),
            next: stop.next.clone(),
            proved: None,
            mutants: None,
            standing: None,
            covered: None,
            answer: None,
            facts: None,
            fingerprint: None,
            criteria: Vec::new(),
            attempts: Vec::new(),
            calls: Vec::new(),
            usage: Total::default(),
            record: None,
            tasks: None,
            reviews: Vec::new(),
            runs: None,
            guard: None,
        }
    }

    /// For a command that has no run, only something to say.
    pub fn answering(answer: String, facts: serde_json::Value) -> Self {
        let done = Stop::new(Outcome::Done, Vec::new());
        Self { answer: Some(answer), facts: Some(facts), ..Self::without_run(&done) }
    }

    /// For a run that this process did not work on.
    pub fn as_it_stands(record: &Record) -> Self {
        let unfinished = Stop::new(Outcome::Interrupted, Vec::new());
        let stop = match record.stop() {
            Some(stop) => stop.clone(),
            None if record.is_at_work() => {
                Stop { question: Some("It is at work in another process.".into()), ..unfinished }
            }
            None => unfinished.or("provegreen resume", "go on from where it was killed"),
        };
        Self::of(record, &stop)
    }

    pub fn of(record: &Record, stop: &Stop) -> Self {
        let mut summary = Self {
            run: Some(record.id.clone()),
            command: Some(record.heading.command.clone()),
            title: Some(record.heading.title.clone()),
            record: Some(record.folder.clone()),
            ..Self::without_run(stop)
        };
        record.timed_events().for_each(|(now, event)| summary.absorb(now, event));
        let has_verdict = matches!(stop.outcome, Outcome::Done | Outcome::Waiting) && !stop.aborted;
        if let Some(standing) = summary.standing.as_mut().filter(|_| !has_verdict) {
            standing.release = Release::Blocked;
        }
        summary.warn_of_growing_prompts();
        if record.heading.is_batch {
            summary.gather(record.tasks());
        }
        summary
    }

    /// A host reads the output after every turn, and pays for each word of it each time.
    pub fn drop_history(&mut self) {
        (self.attempts, self.calls, self.criteria, self.reviews) = Default::default();
        self.tasks.iter_mut().flatten().for_each(Self::drop_history);
    }

    fn gather(&mut self, mut records: Vec<Record>) {
        records.sort_by_key(|record| (record.landed.is_none(), record.landed));
        let mut tasks = Vec::new();
        for record in &records {
            let killed = Stop::new(Outcome::Interrupted, Vec::new());
            let task = Self::of(record, record.stop().unwrap_or(&killed));
            self.usage.calls += task.usage.calls;
            self.usage.spent += task.usage.spent;
            self.commits.extend(task.commits.clone());
            self.branch = self.branch.take().or(task.branch.clone());
            tasks.push(task);
        }
        self.tasks = Some(tasks);
    }

    /// A brief holds only the last failure, so it has no reason to grow call after call.
    fn warn_of_growing_prompts(&mut self) {
        for role in Role::ALL {
            let calls = self.calls.iter().filter(|call| call.role == *role && call.finished);
            let sizes: Vec<_> = calls.map(|call| call.prompt_bytes).collect();
            let mut streaks = sizes.chunk_by(|before, after| before < after);
            let is_steep =
                |streak: &&[usize]| matches!(streak, [first, _, .., last] if last * 4 >= first * 5);
            if let Some([first, .., last]) = streaks.rfind(is_steep) {
                let message =
                    format!("the {role}'s prompt keeps growing: from {first} to {last} bytes");
                self.note(&Finding::new(Code::PromptGrowing, message));
            }
        }
    }

    fn absorb(&mut self, now: u64, event: &Event) {
        match event {
            Event::Calling { attempt, .. } => self.calls.push(CallCost {
                phase: attempt.phase.clone(),
                role: attempt.role,
                attempt: attempt.number,
                share: attempt.share,
                finished: false,
                started_millis: now,
                millis: 0,
                prompt_bytes: 0,
                subagent: None,
                usage: Usage::default(),
            }),
            Event::Spent { attempt, usage } => {
                self.usage.spent += *usage;
                self.call_of(attempt).into_iter().for_each(|call| call.usage += *usage);
            }
            Event::Called { attempt, millis, prompt_bytes, subagent } => {
                self.usage.calls += 1;
                if let Some(call) = self.call_of(attempt) {
                    (call.finished, call.millis, call.prompt_bytes) =
                        (true, *millis, *prompt_bytes);
                    call.subagent.clone_from(subagent);
                }
            }
            Event::Judged(judgement) => {
                // The notes of a refused attempt are about work that is gone, unless it is all there is.
                if judgement.findings.is_empty()
                    || self.command.as_ref() == Some(&judgement.phase) && self.calls.is_empty()
                {
                    judgement.notes.iter().for_each(|note| self.note(note));
                }
                self.attempts.push(judgement.clone());
            }
            Event::Reviewed { verdict, checks } => {
                let verdict = super::review_verdict(verdict);
                self.reviews.push(Review { verdict: verdict.to_owned(), checks: checks.clone() });
            }
            Event::Noted(note) => self.note(note),
            Event::Criteria(criteria) => self.criteria.clone_from(criteria),
            Event::Red { .. }
            | Event::ReusedCall { .. }
            | Event::ReusedReply(_)
            | Event::Unknown(_) => {}
            Event::Fingerprint(it) => self.fingerprint = Some(it.clone()),
            Event::Standing(standing) => self.standing = Some(standing.clone()),
            Event::Covered(covered) => self.covered = Some(covered.clone()),
            Event::Proved(tests) => self.proved = Some(tests.clone()),
            Event::Mutants(score) => self.mutants.get_or_insert_default().add(score.clone()),
            Event::Landed { branch, commits } => {
                self.branch = Some(branch.clone());
                self.commits.extend(commits.iter().cloned());
            }
        }
    }

    fn call_of(&mut self, attempt: &Attempt) -> Option<&mut CallCost> {
        self.calls.iter_mut().rev().find(|it| {
            (it.role, it.attempt, it.share) == (attempt.role, attempt.number, attempt.share)
        })
    }

    fn note(&mut self, note: &Finding) {
        if self.notes.iter().all(|it| (&it.message, &it.hint) != (&note.message, &note.hint)) {
            self.notes.push(note.clone());
        }
    }
}

/// A run's line in `status`.
#[derive(Serialize)]
pub struct Listing {
    pub run: String,
    pub started: Timestamp,
    pub command: String,
    pub title: String,
    /// A status, or `running`, `killed` or `aborted`.
    pub state: &'static str,
    pub resumable: bool,
}

impl Listing {
    pub fn of(record: &Record) -> Self {
        let state = match record.stop() {
            None if record.is_at_work() => "running",
            None => "killed",
            Some(stop) if stop.aborted => "aborted",
            Some(stop) => stop.outcome.name(),
        };
        Self {
            run: record.id.clone(),
            started: record.started,
            command: record.heading.command.clone(),
            title: record.heading.title.clone(),
            state,
            resumable: !record.has_ended() && state != "running",
        }
    }
}
