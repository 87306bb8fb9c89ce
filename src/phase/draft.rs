//! Code outlives the tests that it was written for: when they are rewritten, its author goes on.

use super::Attempts;
use crate::agent::Brief;
use crate::domain::Oid;
use crate::error::Result;
use crate::referee::rules::{Edit, FileKind};
use crate::stack::source;

const TOLD: &str =
    "The tests have changed since your last turn. The code that you wrote then is in place.";

/// A role's last tree, and the red that it began on.
pub struct Draft {
    red: Oid,
    code: Oid,
}

impl Draft {
    /// Takes in the code of earlier turns, back to the first `red`.
    pub fn since(self, red: Oid) -> Self {
        Self { red, ..self }
    }
}

impl Attempts<'_> {
    pub fn draft(&self) -> Draft {
        Draft { red: self.state.tree.clone(), code: self.tree.clone() }
    }

    /// Has the first attempt begin with the code of `draft`, under the tests as they are now.
    pub fn going_on_from(mut self, draft: Option<Draft>) -> Result<Self> {
        let Some(draft) = draft else { return Ok(self) };
        self.tree = self.session.journal.step(&self.step("draft"), || self.carry_over(&draft))?;
        if self.tree != self.state.tree {
            self.brief_with(Brief::default().text("draft", "Your earlier work", TOLD));
        }
        Ok(self)
    }

    /// Where both changed a file, the draft's code replaces the new stubs, and any other file stays.
    fn carry_over(&self, Draft { red, code }: &Draft) -> Result<Oid> {
        let Self { session, state, .. } = self;
        let (repo, (mut edits, _)) = (session.repo(), session.edits(state, red, code)?);
        edits.retain(|it| !matches!(it.kind, FileKind::Test | FileKind::Protected));
        let rewritten = repo.changed_paths(red, &state.tree)?;
        let is_shared =
            |it: &Edit| rewritten.contains(&it.change.path) || !it.after.tests.is_empty();
        let (shared, own): (Vec<Edit>, _) = edits.into_iter().partition(is_shared);
        let tree = repo.graft(&state.tree, code, |path| own.iter().any(|it| it.path() == path))?;
        let mut merged = Vec::new();
        for edit in shared.iter().filter(|it| it.is_parsed() && it.change.after.is_some()) {
            let (_, tests) = repo.read(&state.tree, &[edit.path()])?.pop().unwrap_or_default();
            let text = source::with_tests_of(edit.path(), edit.change.new_text(), &tests);
            merged.push((edit.path().to_owned(), text));
        }
        repo.overlay(&tree, &merged)
    }
}
