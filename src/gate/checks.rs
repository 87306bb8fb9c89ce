//! The referee's verdict on the project's checks, with what a phase adds: its hook and frozen
//! tests.

use crate::domain::{Code, Finding, Ruling};
use crate::error::Result;
use crate::phase::GateContext;
use crate::referee::evidence::checks::Checks;
use crate::referee::rules::{AllowList, FileKind};
use crate::session::{Flow, RunLab, Writes};

pub fn gate(context: &mut GateContext) -> Flow<Ruling> {
    if context.is_proven() {
        return Ok(Ruling::default());
    }
    let GateContext { session, state, .. } = *context;
    let allow_list =
        AllowList::new(session.options.allow.iter().chain(&state.task.may_change), &context.before);
    // No role could take a suppression out of a frozen test.
    let is_frozen = |path: &str| {
        context.phase.writes != Writes::Tests && context.layout.kind(path) == FileKind::Test
    };
    let checks = Checks {
        lab: &RunLab { session, state },
        base: &state.base.1,
        head: context.tree,
        commands: &session.config.checks.lint,
        allowed: &|path| is_frozen(path) || allow_list.covers(Some(path), None),
    };
    let mut ruling = checks.judge()?;
    for note in ruling.findings.iter_mut().filter(|it| it.code == Code::ChangeAllowed) {
        if !allow_list.covers_finding(note) {
            note.code = Code::CheckSuppressed;
        }
    }
    for finding in ruling.findings.iter_mut().filter(|it| it.code == Code::CheckFailed) {
        if let Some(command) = finding.failure.as_ref().map(|failure| failure.test.clone())
            && is_about_frozen_tests(context, &checks, &command, finding)?
        {
            let message = format!("`{command}` fails, but only on the frozen tests");
            *finding = Finding::new(Code::OldFailure, message);
        }
    }
    if let Some(hook) = &context.hook {
        ruling.findings.splice(0..0, (!hook.passed).then(|| hook.failure()));
        ruling.evidence = match ruling.evidence.as_str() {
            "" => format!("nothing new from {}", hook.command),
            others => format!("{others}, {}", hook.command),
        };
    }
    Ok(ruling)
}

/// What a check says about frozen tests, nobody is allowed to fix.
fn is_about_frozen_tests(
    context: &GateContext,
    checks: &Checks,
    command: &str,
    finding: &Finding,
) -> Result<bool> {
    let Some(red) = &context.state.proof.red else { return Ok(false) };
    let new_output = finding.to_failure().message;
    let names_code = context.edits_of_task(context.tree)?.iter().any(|edit| {
        edit.kind != FileKind::Test
            && new_output.contains(edit.file_name())
            && edit.after.tests.is_empty()
    });
    let names_tests = context.target_files().iter().any(|file| new_output.contains(file));
    Ok(names_tests
        && !names_code
        && checks.run(command, context.tree)?.worse_than(&checks.run(command, red)?).is_none())
}
