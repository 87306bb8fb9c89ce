//! Approval from outside the branch. A fingerprint names exactly what was approved, so it needs
//! no stored state, and a later push cannot slip anything in under it.

use std::collections::BTreeSet;

use super::review::Review;
use crate::domain::{Finding, Judgement, Oid, Ruling, Weight};
use crate::error::Result;
use crate::phase::red;

/// Too long to collide on purpose, and short enough for a label on GitHub.
const DIGITS: usize = 32;

impl Review<'_> {
    /// Covers which old tests are in question, and every change to tests, fixtures and settings.
    /// `None` unless a person's word is all that `findings` need.
    pub(super) fn fingerprint(&self, findings: &[Finding]) -> Result<Option<String>> {
        if findings.iter().map(|it| it.code.weight()).max() != Some(Weight::Question) {
            return Ok(None);
        }
        let questions: BTreeSet<_> =
            findings.iter().map(|it| (it.code, &it.path, &it.test)).collect();
        let test_side = self.test_side()?;
        let is_covered = |path: &str| {
            test_side.iter().any(|edit| edit.path() == path)
                || findings.iter().any(|it| it.path.as_deref() == Some(path))
        };
        let repo = self.at_head().repo();
        let changes = repo.digest_changes(&self.stage.tree, &self.head, is_covered)?;
        let whole = serde_json::json!([changes, questions]).to_string();
        Ok(Some(Oid::of(whole.as_bytes()).0.chars().take(DIGITS).collect()))
    }
}

pub(super) fn accept(judgement: &mut Judgement) {
    let accepted = std::mem::take(&mut judgement.findings).into_iter().map(red::allowed);
    judgement.enter("old tests", Ruling::new("the changes were approved", accepted));
}
