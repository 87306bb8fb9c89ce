//! Code that is kept out of git. The tests see it, and a fresh clone does not.

use crate::domain::{Code, Finding};
use crate::error::Result;
use crate::referee::Referee;
use crate::session::Session;
use crate::stack::source;
use crate::{paths, text};

pub(super) fn newly_ignored_code(session: &Session, referee: &Referee) -> Result<Vec<Finding>> {
    let mut findings = Vec::from_iter(ignored_test_setup(session, referee)?);
    for edit in referee.edits.iter().filter(|edit| edit.file_name() == ".gitignore") {
        let is_new = |pattern: &str| {
            let has = |text: &str| text.lines().any(|line| line.trim() == pattern);
            has(edit.change.new_text()) && !has(edit.change.old_text())
        };
        let mut files = session.workspace.mirror().loose_files()?;
        files.retain(|path| source::is_code(path));
        let hidden = session.workspace.checkout.ignore_patterns(&files)?;
        let hidden = text::list(hidden.into_iter().filter(|it| is_new(&it.1)).map(|it| it.0));
        if !hidden.is_empty() {
            let message =
                format!("{} now hides code that the tests ran with: {hidden}", edit.path());
            let finding = Finding::new(Code::CodeIgnored, message).at(edit.path(), None);
            findings.push(Finding { diff: Some(edit.change.unified()), ..finding });
        }
    }
    Ok(findings)
}

/// A runner loads some files unasked, however old the rule is that ignores them.
fn ignored_test_setup(session: &Session, referee: &Referee) -> Result<Option<Finding>> {
    let mut files = session.workspace.mirror().loose_files()?;
    files.retain(|path| {
        source::conventions(path).tests.folder_setup == Some(paths::file_name(path))
    });
    if files.is_empty() {
        return Ok(None);
    }
    let (head, repo) = (referee.head.tree, session.repo());
    let passing = session.passing_without("verify/without-ignored-setup", head, &files)?;
    let lost =
        text::list(referee.after.passed().map(|it| &it.id.0).filter(|it| !passing.contains(*it)));
    let names: Vec<_> = files.iter().map(|path| repo.in_project(path.as_bytes())).collect();
    let message =
        format!("these tests pass only with {}, which git ignores: {lost}", text::list(&names));
    let finding = Finding::new(Code::CodeIgnored, message)
        .hint("let git track it; if it is yours alone, `--allow .gitignore` accepts that");
    Ok((!lost.is_empty()).then(|| finding.at(".gitignore", None)))
}
