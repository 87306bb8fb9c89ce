//! Uncommitted inputs of a run that lands more than once, and may change those very files.

use super::Workspace;
use crate::domain::Oid;
use crate::error::Result;

impl Workspace {
    /// The tree of `tip`, with the uncommitted inputs that have not landed yet.
    pub fn with_pending_inputs(&self, tip: &Oid) -> Result<Oid> {
        let tree = self.repo.tree_of(tip)?;
        if !self.is_worktree() {
            let landed = self.landed_inputs(tip)?;
            let is_pending = |path: &str| !landed.iter().any(|it| it == path);
            return self.repo.reapply(&tree, (&self.found.head, &self.found.tree), is_pending);
        }
        if self.checkout.current_branch()?.as_ref() != Some(&self.start.branch) {
            return Ok(tree);
        }
        let is_input = |path: &str| self.start.inputs.iter().any(|it| it == path);
        self.repo.graft(&tree, &self.checkout.survey()?, is_input)
    }

    /// The files found uncommitted that some commit up to `tip` holds just as they were found.
    /// Putting one of those back would undo whatever has been made of it since.
    pub(super) fn landed_inputs(&self, tip: &Oid) -> Result<Vec<String>> {
        let (range, mut landed) = (format!("{}..{tip}", self.found.head), Vec::new());
        for path in self.repo.changed_paths(&self.found.head, &self.found.tree)? {
            let touching = ["rev-list", "--reverse", &range, "--", &self.repo.in_checkout(&path)];
            for commit in self.repo.git.call(&touching).text()?.lines() {
                if !self.repo.changed_paths(&Oid(commit.into()), &self.found.tree)?.contains(&path)
                {
                    landed.push(path);
                    break;
                }
            }
        }
        Ok(landed)
    }
}
