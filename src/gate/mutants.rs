//! The mutants of a task's code, and the gate for new code that no test runs.

use crate::domain::{Oid, Ruling};
use crate::error::Result;
use crate::phase::GateContext;
use crate::referee::End;
use crate::referee::evidence::mutants::Mutation;
use crate::referee::rules::survivors::Mutated;
use crate::referee::rules::unrun;
use crate::referee::trial::NotRun;
use crate::session::{Flow, Proof, RunLab};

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

/// The mutants of all that the task has changed up to `tree`, on which `proof` holds.
/// The steps are named for the trees, so the gate and the workflow share one experiment.
pub fn of_task(lab: &RunLab, tree: &Oid, proof: &Proof) -> Result<Option<Result<Mutated, NotRun>>> {
    let RunLab { session, state } = *lab;
    let step = &format!("mutants/{}/{tree}", state.base.1.short());
    let (edits, _) = &session.edits(state, &state.base.1, tree)?;
    let (suite, near) = (&session.suite(&proof.suite)?, &proof.target_files());
    Mutation { step, head: End { lab, tree }, edits, suite, near, is_decisive: false }.run()
}
