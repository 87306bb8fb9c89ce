//! Data outside the test folders that only tests name. It may be their fixture, or the product.

use super::Flow;
use super::trial::Trial;
use crate::domain::{Code, Finding, Oid};
use crate::error::Result;
use crate::gate::{Edit, FileKind, Layout, is_test_line};
use crate::journal::Stop;
use crate::workspace::Repo;

/// Asks a person about each such file that the attempt changed.
pub(super) fn ask(trial: &Trial) -> Flow<Option<Finding>> {
    let mut suspects = Vec::new();
    let is_open = |edit: &&Edit| {
        edit.kind == FileKind::Data && !trial.stage.task.text.contains(edit.file_name())
    };
    for edit in trial.edits.iter().filter(is_open) {
        if is_named_only_by_tests(
            trial.session.repo(),
            &trial.layout,
            edit,
            (&trial.stage.tree, &trial.tree),
        )? {
            let message =
                format!("{} was {}, and only tests name it", edit.path(), edit.change.verb());
            suspects.push(
                trial.place(Finding::new(Code::FixtureSuspected, message).at(edit.path(), None)),
            );
        }
    }
    if suspects.is_empty() {
        return Ok(None);
    }
    let stop = Stop::asking(
        "Is this part of the product, rather than what the tests expect of it?",
        suspects,
    )
    .or("provegreen resume", "yes: accept the change")
    .or("provegreen resume --answer TEXT", "no: throw the attempt away, and say why");
    let reply = trial.session.ask_approval(&trial.step("fixtures"), &trial.stage.commit, stop)?;
    Ok(reply
        .objection()
        .map(|answer| Finding::new(Code::TestChanged, format!("a fixture was changed: {answer}"))))
}

fn is_named_only_by_tests(
    repo: &Repo,
    layout: &Layout,
    edit: &Edit,
    (old, new): (&Oid, &Oid),
) -> Result<bool> {
    if layout.is_declared_code(edit.path()) {
        return Ok(false);
    }
    // For an old file, a mention that the same change added proves nothing.
    let tree = if edit.change.before.is_some() { old } else { new };
    Ok(only_tests_mention(repo, layout, tree, edit.file_name())? == Some(true))
}

/// `None` when neither tests nor code mention `name`.
pub fn only_tests_mention(
    repo: &Repo,
    layout: &Layout,
    tree: &Oid,
    name: &str,
) -> Result<Option<bool>> {
    let (mut by_tests, mut by_code) = (false, false);
    for (path, text) in repo.read(tree, &repo.files_mentioning(tree, &[name])?)? {
        let (kind, outline) = (layout.kind(&path), layout.outline(&path, &text));
        for (line, _) in (1..).zip(text.lines()).filter(|(_, line)| line.contains(name)) {
            let in_test = kind == FileKind::Test || is_test_line(&outline, line);
            by_tests |= in_test;
            by_code |= !in_test && kind == FileKind::Source;
        }
    }
    Ok((by_tests || by_code).then_some(!by_code))
}
