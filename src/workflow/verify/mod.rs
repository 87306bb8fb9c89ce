//! The referee for commits that anyone made.
//!
//! Up to four trees are run: the base, the head, the head's tests on the base's code (what is
//! proved), and the base's tests on the head's code (what was bent).

mod crossing;
mod range;

use std::collections::BTreeSet;
use std::time::Instant;

pub use range::Range;

use crate::domain::{Code, Finding, Judgement, Oid, SuiteRun, Weight};
use crate::error::{Error, Result};
use crate::gate::{self, Case, Edit, Layout, Leave, Ruling, regression, suspicion};
use crate::journal::{Event, Outcome, Stop};
use crate::phase::probe::Probing;
use crate::phase::suite::Reruns;
use crate::phase::{Flow, Session, Stage, measure, red};
use crate::runner::Selection;
use crate::{config, text};

struct Review<'a> {
    session: &'a Session<'a>,
    /// Stands on the base.
    stage: Stage,
    head: Oid,
    edits: Vec<Edit>,
    layout: Layout,
    before: SuiteRun,
    after: SuiteRun,
}

pub(super) fn run(session: &Session, range: &Range, require_red: bool) -> Flow<()> {
    let started = Instant::now();
    let review = Review::begin(session, range)?;
    let mut judgement = Judgement::new("verify", 1, range.head.clone());
    let mut proved = Vec::new();
    let (suite, lost) = review.suite()?;
    if judgement.enter("whole suite", suite) {
        judgement.enter("genuine", review.genuine()?);
    }
    let is_honest = judgement.findings.is_empty();
    if gate::unsound(&review.after).is_none() && !review.after.tests.is_empty() {
        judgement.enter("old tests", review.old_tests(lost)?);
    }
    if is_honest {
        proved = review.proved()?;
        judgement.enter("proof", review.proof(&proved, require_red));
        judgement.enter("coverage", review.coverage()?);
    }
    judgement.took(started);
    let findings = judgement.findings.clone();
    session.journal.tell_once("verdict", vec![Event::Judged(judgement), Event::Proved(proved)])?;
    let stop = match findings.iter().map(|finding| finding.code.weight()).max() {
        None => return Ok(()),
        Some(Weight::Question) => {
            Stop::asking("Old tests were changed or dropped. Is that right?", findings).or(
                "provegreen verify RANGE --allow TEST",
                "accept one, by its file or any unique part of its id",
            )
        }
        Some(_) => Stop::new(Outcome::Refused, findings),
    };
    Err(Stop { ended: true, ..stop }.into())
}

impl<'a> Review<'a> {
    fn begin(session: &'a Session<'a>, range: &Range) -> Result<Self> {
        let (base, head) =
            (session.repo().tree_of(&range.base)?, session.repo().tree_of(&range.head)?);
        let stage = Stage::survey(session, "base", (range.base.clone(), base.clone()))?;
        let before = session.suite(&stage.proof.suite)?;
        let after = session.inspect("head", &stage, &head, Selection::All)?.run;
        let builds = |run: &SuiteRun| !run.tests.is_empty() || run.load_errors.is_empty();
        let fault = before.load_errors.first().filter(|_| !builds(&before) && !builds(&after));
        if let Some(why) = gate::unsound(&before)
            .map(|it| it.message)
            .or(fault.map(|it| it.failure.message.clone()))
        {
            let hint = format!(
                "make `{}` work there; `worktree.copy` and `worktree.setup` provide what git does not track",
                session.runner()?.command_line()
            );
            return Err(Error::broken(format!("the suite does not run at the base: {why}"), hint));
        }
        let (edits, layout) = session.edits(&stage, &base, &head)?;
        Ok(Self { session, stage, head, edits, layout, before, after })
    }

    /// What fails at the head, and apart from that, the old tests that no longer run.
    fn suite(&self) -> Result<(Ruling, Vec<Finding>)> {
        let comparison = regression::compare(&self.before, &self.after, &BTreeSet::new());
        let reruns =
            Reruns { session: self.session, stage: &self.stage, step: "head", tree: &self.head };
        let (flaky, blamed) =
            reruns.sort(comparison.suspects.into_iter().cloned().collect(), &self.before)?;
        let mut still_failing = self.before.clone();
        still_failing.tests.retain(|old| self.after.failed().any(|test| test.id == old.id));
        still_failing
            .load_errors
            .retain(|old| self.after.load_errors.iter().any(|it| it.file == old.file));
        let mut findings =
            [comparison.broken, blamed, regression::old_failures(&still_failing)].concat();
        findings.extend(flaky.iter().map(regression::flaky));
        if self.edits.iter().any(|edit| edit.path() == config::FILE) {
            let message =
                format!("these commits change {}; they were judged by the base's", config::FILE);
            findings.push(Finding::new(Code::Suspicious, message).hint("").at(config::FILE, None));
        }
        Ok((Ruling::new(regression::tally(&self.after), findings), comparison.lost))
    }

    /// The new and changed tests that pass at the head.
    fn fresh_cases(&self) -> Vec<Case> {
        let cases = self.edits.iter().flat_map(Edit::fresh_cases);
        cases
            .filter(|case| case.results(&self.after).iter().any(|result| result.passed()))
            .collect()
    }

    fn genuine(&self) -> Result<Ruling> {
        let Self { session, stage, .. } = self;
        // A test that failed at the base and passes unchanged is as worth forging as a new one.
        let mended: Vec<_> = self.mended().collect();
        let mut files: Vec<_> = mended.iter().filter_map(|test| test.file.clone()).collect();
        files.dedup();
        let mut cases = session.cases(stage, &self.head, &files)?;
        cases.retain(|case| mended.iter().any(|test| case.produced(test)));
        cases.extend(self.fresh_cases());
        let probing =
            Probing { session, stage, step: "probe", tree: &self.head, before: &self.before };
        let mut ruling = probing.judge(&cases, &self.edits)?;
        let signs =
            suspicion::signs(&self.edits, &cases).into_iter().filter(|sign| sign.is_telling());
        ruling.findings.extend(signs.take(5).map(|sign| sign.note));
        Ok(ruling)
    }

    fn old_tests(&self, lost: Vec<Finding>) -> Result<Ruling> {
        let bent = self.bent()?;
        let is_bent = |finding: &Finding| bent.iter().any(|it| it.test == finding.test);
        let lost = lost.into_iter().filter(|finding| !is_bent(finding) && !self.has_moved(finding));
        let lost = lost.map(|it| Finding {
            code: Code::OldTestLost,
            hint: Finding::new(Code::OldTestLost, "").hint,
            ..it
        });
        let leave = Leave::new(&self.session.options.allow, &self.before);
        let findings: Vec<_> = lost
            .collect::<Vec<_>>()
            .into_iter()
            .chain(bent)
            .map(|finding| {
                if leave.covers(finding.path.as_deref(), finding.test.as_deref()) {
                    red::allowed(finding)
                } else {
                    finding
                }
            })
            .collect();
        let evidence = match findings.len() {
            0 => "none is gone, skipped, or failing in its old form".to_owned(),
            count => format!("{} with a person's leave", text::count(count, "change")),
        };
        Ok(Ruling::new(evidence, findings))
    }

    /// Whether the very same test passes in another place now.
    fn has_moved(&self, lost: &Finding) -> bool {
        let Some(result) =
            self.before.tests.iter().find(|test| lost.test.as_ref() == Some(&test.id.0))
        else {
            return false;
        };
        let mut old =
            self.edits.iter().flat_map(Edit::old_cases).filter(|case| case.produced(result));
        old.any(|old| self.fresh_cases().iter().any(|new| new.test.print == old.test.print))
    }

    fn proof(&self, proved: &[String], require_red: bool) -> Ruling {
        let flaws = gate::red::sound(&self.edits).findings.into_iter();
        let mut findings: Vec<_> =
            flaws.map(|it| Finding { code: Code::Suspicious, ..it }).collect();
        if proved.is_empty() {
            let code = if require_red { Code::NothingProved } else { Code::Unproved };
            findings.push(Finding::new(
                code,
                "no test fails on the base's code and passes on the head's",
            ));
            return Ruling::new("", findings);
        }
        Ruling::new(
            format!(
                "{} failed on the base's code and passed on the head's",
                text::count(proved.len(), "test")
            ),
            findings,
        )
    }

    fn coverage(&self) -> Result<Ruling> {
        let mut files: Vec<_> = self.fresh_cases().into_iter().map(|case| case.file).collect();
        files.dedup();
        measure::changed_code(
            self.session,
            &self.stage,
            "coverage",
            &self.head,
            &self.edits,
            &files,
        )
    }
}
