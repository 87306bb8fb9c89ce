//! Tests that the code's author never saw, and how a bad one is taken out of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Case, Layout, Ruling, Target};
use crate::domain::{Code, CriterionProof, Finding, Oid};
use crate::stack::source;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExamKind {
    /// Written from the task's words.
    #[default]
    Task,
    /// Pins: they hold what old lines did before the change rewrote them.
    Pins,
}

/// Kept as text in the journal, and never in a commit that lands. One without targets records that
/// the examiner was asked in vain.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exam {
    pub kind: ExamKind,
    /// For pins, the tree whose lines they hold.
    pub pinned_tree: Option<Oid>,
    pub files: Vec<(String, String)>,
    pub targets: Vec<Target>,
    /// Which of the targets stand for which criterion.
    pub criteria: Vec<CriterionProof>,
    /// The code has failed it, so its author has seen some of its values.
    pub is_seen: bool,
    /// Why each disputed test stands.
    pub upheld: BTreeMap<String, String>,
}

impl ExamKind {
    /// The code of a finding about a failed test.
    pub fn failure_code(self) -> Code {
        match self {
            Self::Task => Code::ExamFailed,
            Self::Pins => Code::BehaviourChanged,
        }
    }
}

impl Exam {
    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn cases(&self, layout: &Layout) -> Vec<Case> {
        self.files.iter().flat_map(|(path, text)| layout.cases(path, text)).collect()
    }

    pub fn targets_for(&self, criterion: &str) -> Vec<&Target> {
        let proofs = self.criteria.iter().filter(|proof| proof.id == criterion);
        let ids: Vec<_> = proofs.flat_map(|proof| &proof.tests).collect();
        self.targets.iter().filter(|target| ids.contains(&&target.id)).collect()
    }

    /// Says whose tests failed, since nobody will find them in the project.
    pub fn explain(&self, ruling: Ruling) -> Ruling {
        let what = match self.kind {
            ExamKind::Task => "the code fails the examiner's tests, which are not in the project",
            ExamKind::Pins => "old behaviour has changed, as the examiner's tests of it show",
        };
        let explain = |finding: Finding| {
            let upheld = self.upheld.get(&subject(&finding));
            let upheld = upheld.map(|why| format!(" (disputed, and upheld: {why})"));
            let message = format!("{what}{}: {}", upheld.unwrap_or_default(), finding.message);
            let Finding { code, hint, .. } = Finding::new(self.kind.failure_code(), "");
            Finding { code, hint, message, ..finding }
        };
        Ruling::new(ruling.evidence, ruling.findings.into_iter().map(explain))
    }

    /// Takes out the test that each finding is about or, failing that, its file. `false` if one of
    /// them is about nothing in particular.
    pub fn drop_blamed(&mut self, layout: &Layout, findings: &[Finding]) -> bool {
        let (cases, mut is_all_blamed) = (self.cases(layout), true);
        let (mut tests, mut ids, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for finding in findings {
            let target = self.targets.iter().find(|it| Some(&it.id) == finding.test.as_ref());
            let is_blamed = |case: &&Case| match target {
                Some(target) => target.is_from(case),
                None => {
                    finding.path.as_ref() == Some(&case.file)
                        && finding.line.is_some_and(|line| case.test.lines.contains(&line))
                }
            };
            let file = finding.path.as_ref().filter(|path| self.paths().contains(path));
            match (cases.iter().find(is_blamed), target, file) {
                (Some(case), ..) => tests.push(case),
                (_, Some(target), _) => ids.push(target.id.clone()),
                (.., Some(file)) => files.push(file),
                _ => is_all_blamed = false,
            }
        }
        self.files.retain(|(path, _)| !files.contains(&path));
        self.targets.retain(|target| {
            !ids.contains(&target.id) && target.file.as_ref().is_none_or(|it| !files.contains(&it))
        });
        self.drop_tests(layout, &tests);
        is_all_blamed
    }

    pub fn drop_tests(&mut self, layout: &Layout, tests: &[&Case]) {
        self.targets.retain(|target| !tests.iter().any(|case| target.is_from(case)));
        for (path, text) in &mut self.files {
            let own: Vec<_> = tests.iter().filter(|case| case.file == *path).collect();
            if own.is_empty() {
                continue;
            }
            let is_unwanted = |names: &[String]| own.iter().any(|case| case.test.names == names);
            *text = source::without_tests(&layout.as_classified(path), text, &is_unwanted);
            // The tests below have moved up.
            self.targets.iter_mut().for_each(|target| target.line = None);
        }
    }
}

/// The test that a finding is about or, if its file did not load, that file.
pub fn subject(finding: &Finding) -> String {
    finding.test.clone().or(finding.path.clone()).unwrap_or_default()
}

/// Whether `quote` really stands in `task`, apart from spacing, case and marks.
pub fn is_quoted_from(quote: &str, task: &str) -> bool {
    let (quote, task) = (super::words::words(quote), super::words::words(task));
    quote.len() > 1 && task.windows(quote.len()).any(|part| part == quote)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TESTS: &str = "from a import f\n\n\ndef test_one():\n    assert f(1) == 2\n\n\n\
                         def test_two():\n    assert f(2) == 3\n";

    fn after(finding: Finding) -> (bool, Exam) {
        let files = ["tests/test_a.py", "tests/test_b.py"].map(|it| (it.into(), TESTS.into()));
        let mut exam = Exam { files: files.into(), ..Exam::default() };
        exam.targets = exam.cases(&Layout::default()).iter().map(Target::unloaded).collect();
        (exam.drop_blamed(&Layout::default(), &[finding]), exam)
    }

    #[test]
    fn a_fault_costs_its_test_or_else_its_file() {
        let fault = || Finding::new(Code::InvalidTest, "");
        for finding in
            [fault().at("tests/test_a.py", Some(5)), fault().about("tests/test_a.py::test_one")]
        {
            let (is_blamed, exam) = after(finding);
            assert!(is_blamed && exam.targets.len() == 3);
            assert!(!exam.files[0].1.contains("test_one") && exam.files[0].1.contains("test_two"));
            assert_eq!(exam.files[1].1, TESTS);
        }
        let (_, exam) = after(fault().at("tests/test_a.py", Some(1)));
        assert_eq!((exam.paths(), exam.targets.len()), (vec!["tests/test_b.py".into()], 2));
        assert!(!after(fault().at("a.py", Some(5))).0);
    }

    #[test]
    fn a_test_is_upheld_only_with_the_tasks_own_words() {
        let task = "- AC-1: Words are joined\n  by `hyphens`.";
        assert!(is_quoted_from("words are joined by hyphens", task));
        for quote in ["", "words", "words are joined by underscores"] {
            assert!(!is_quoted_from(quote, task), "{quote}");
        }
    }
}
