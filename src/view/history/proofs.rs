//! What was asked for, and how the tests of each thing went from red to green.

use crate::domain::{CriterionProof, Failure, RedTest};
use crate::journal::{Event, Record};
use crate::view::Tone;
use crate::workflow::phases::GREEN;

/// A criterion, or else the tests that stand for none, such as a bug's.
pub struct Proof {
    pub id: String,
    pub text: String,
    pub tests: Vec<TestCourse>,
    task: String,
}

pub struct TestCourse {
    pub id: String,
    was_red: bool,
    /// How it failed before the code was written.
    pub failure: Option<String>,
    /// The last attempt at the code passed every gate. A pass in a refused one proves nothing.
    is_green: bool,
}

impl TestCourse {
    pub fn before(&self) -> (Tone, &'static str) {
        if self.was_red { (Tone::Bad, "red") } else { (Tone::Plain, "passed already") }
    }

    pub fn after(&self) -> (Tone, &'static str) {
        if self.is_green { (Tone::Good, "green") } else { (Tone::Wary, "not proved") }
    }

    pub fn has_turned_green(&self) -> bool {
        self.was_red && self.is_green
    }
}

pub(super) fn of(record: &Record) -> Vec<Proof> {
    let mut proofs = Vec::<Proof>::new();
    let (mut criteria, mut at_work_on) = (&[][..], "");
    for event in record.events() {
        match event {
            Event::Calling { task, .. } => at_work_on = task,
            Event::Criteria(latest) => criteria = latest,
            Event::Red { task, title, tests } => {
                at_work_on = task;
                proofs.retain(|proof| proof.task != *task);
                proofs.extend(at_red(task, title, criteria, tests));
            }
            Event::Judged(judgement) if judgement.phase == GREEN.name => {
                let own = proofs.iter_mut().filter(|proof| proof.task == at_work_on);
                for test in own.flat_map(|proof| &mut proof.tests) {
                    test.is_green = judgement.findings.is_empty();
                }
            }
            Event::Proved(ids) if !ids.is_empty() => proofs.push(verified(ids)),
            _ => {}
        }
    }
    proofs
}

fn at_red(task: &str, title: &str, criteria: &[CriterionProof], tests: &[RedTest]) -> Vec<Proof> {
    let proof = |id: &str, text: String, is_own: &dyn Fn(&String) -> bool| {
        let course = |test: &RedTest| TestCourse {
            id: test.id.clone(),
            was_red: test.was_red,
            failure: test.failure.as_ref().map(Failure::summary),
            is_green: false,
        };
        let tests = tests.iter().filter(|test| is_own(&test.id)).map(course).collect();
        Proof { id: id.to_owned(), text, tests, task: task.to_owned() }
    };
    let of_criterion = |it: &CriterionProof| {
        let excuse = it.untestable.as_ref().map(|why| format!(" (no test: {why})"));
        proof(&it.id, it.text.clone() + &excuse.unwrap_or_default(), &|id| it.tests.contains(id))
    };
    let (name, text) = match (criteria, task) {
        ([], "") => ("Task", title),
        ([], _) => (task, title.strip_prefix(task).unwrap_or(title).trim()),
        _ => ("Other tests", ""),
    };
    let rest = proof(name, text.to_owned(), &|id| criteria.iter().all(|it| !it.tests.contains(id)));
    criteria.iter().map(of_criterion).chain(Some(rest).filter(|it| !it.tests.is_empty())).collect()
}

fn verified(ids: &[String]) -> Proof {
    let course =
        |id: &String| TestCourse { id: id.clone(), was_red: true, failure: None, is_green: true };
    Proof {
        id: "Proved".into(),
        text: "These fail on the base's code and pass on the head's.".into(),
        tests: ids.iter().map(course).collect(),
        task: String::new(),
    }
}
