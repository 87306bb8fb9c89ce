//! The mutants of a task's code, and the gate for new code that no test runs.

use std::thread;
use std::time::Duration;

use crate::domain::{Oid, Ruling};
use crate::error::Result;
use crate::phase::GateContext;
use crate::referee::evidence::chosen::Chosen;
use crate::referee::evidence::mutants::{MutantsAhead, Mutation};
use crate::referee::rules::regression::{self, Comparison};
use crate::referee::rules::survivors::Mutated;
use crate::referee::rules::unrun;
use crate::referee::trial::NotRun;
use crate::referee::{End, Lab, Referee};
use crate::session::{Flow, Proof, RunLab, Writes};

/// Follows the whole suite. The mutants show which code the tests reach, in child processes too.
pub fn all_code_runs(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() || context.by_person {
        return Ok(Ruling::default());
    }
    Ok(match of_task(context.lab, context.tree, &context.proof)? {
        Some(Ok(mutated)) => {
            unrun::rule(&mutated, &context.edits, &context.report.text("untested"))
        }
        _ => Ruling::default(),
    })
}

/// Gets the referee of the whole `suite`, and meanwhile tries the mutants that come next.
pub(super) fn beside<'a>(
    context: &GateContext<'a>,
    suite: impl FnOnce() -> Result<Referee<'a>>,
) -> Result<Referee<'a>> {
    let GateContext { session, state, tree, .. } = *context;
    let is_due = context.phase.writes == Writes::Code
        && !context.by_person
        && context.lab.mutant_limits().mutants > 0;
    let sandbox = is_due.then(|| session.sandbox_beside_the_suite()).transpose()?;
    let Some(sandbox) = sandbox.flatten() else { return suite() };
    let (layout, edits) = (&session.layout(state), &context.edits_of_task(tree)?);
    let near = targets(context.head(), &context.proof)?;
    thread::scope(|scope| {
        let aside = session.start_aside(scope, "mutants", &sandbox, || {
            session.with_mutants_ahead(state, |lab| {
                MutantsAhead::try_out(End { lab, tree }, layout, edits, near)
            })
        });
        let referee = suite()?;
        let Comparison { broken, suspects } = regression::compare(&referee.before, &referee.after);
        if broken.is_empty()
            && suspects.is_empty()
            && let Some((tried, ahead)) = aside.finish(Duration::MAX).flatten()
            && tried.agrees_with(&referee.after)
            && !tried.has_unreached
        {
            session.ahead().absorb(ahead);
        }
        Ok(referee)
    })
}

/// The mutants of all that the task has changed up to `tree`, on which `proof` holds.
/// The steps are named for the trees, so the gate and the workflow share one experiment.
pub fn of_task(lab: &RunLab, tree: &Oid, proof: &Proof) -> Result<Option<Result<Mutated, NotRun>>> {
    let RunLab { session, state } = *lab;
    let step = &format!("mutants/{}/{tree}", state.base.1.short());
    let (edits, _) = &session.edits(state, &state.base.1, tree)?;
    let (head, suite) = (End { lab, tree }, &session.shared_suite(&proof.suite)?);
    Mutation { step, head, edits, suite, near: &targets(head, proof)?, is_decisive: false }.run()
}

/// One that is not found by its name meets the mutants with the whole suite.
fn targets(head: End, proof: &Proof) -> Result<Chosen> {
    let mut cases = head.lab.cases(head.tree, &proof.target_files())?;
    cases.retain(|case| proof.targets.iter().any(|target| target.is_from(case)));
    Ok(Chosen::by_name(head, &cases)?.unwrap_or_else(|| Chosen::files(proof.target_files())))
}
