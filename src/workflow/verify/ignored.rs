//! Code that the change itself keeps out of git. The tests see it, and a fresh clone does not.

use crate::domain::{Code, Finding};
use crate::error::Result;
use crate::phase::Session;
use crate::referee::Referee;
use crate::stack::source;
use crate::text;

pub(super) fn newly_ignored_code(session: &Session, referee: &Referee) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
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
