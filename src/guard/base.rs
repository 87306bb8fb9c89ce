//! The files that a conversation's work is judged against.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Base {
    /// With whatever was uncommitted.
    pub tree: Oid,
    /// What was checked out. `None` before a repository's first commit.
    pub commit: Option<Oid>,
    taken: Timestamp,
}

impl Base {
    pub fn at(repo: &Repo, tree: Oid) -> Result<Self> {
        Ok(Self { tree, commit: repo.head()?, taken: Timestamp::now() })
    }

    /// Takes in the files that differ between two trees, as the second has them.
    pub fn with_changes(&self, repo: &Repo, change: (&Oid, &Oid)) -> Result<Self> {
        Self::at(repo, repo.reapply(&self.tree, change, |_| true)?)
    }

    /// A switch, pull or rebase brings in commits that are not the conversation's work. This takes
    /// in the files that `tree` has exactly as those commits do, and returns their paths.
    pub fn follow_older_commits(&mut self, repo: &Repo, tree: &Oid) -> Result<Vec<String>> {
        let Some(own) = self.commit.clone() else { return Ok(Vec::new()) };
        let (before, uncommitted) = (self.tree.clone(), repo.changed(&own, &self.tree)?);
        for older in repo.older_commits_brought_in(&own, self.taken)? {
            let edited = repo.changed(&older, tree)?;
            let is_theirs = |path: &str| !uncommitted.contains(path) && !edited.contains(path);
            self.tree = repo.graft(&self.tree, tree, is_theirs)?;
            self.commit = Some(older);
        }
        repo.changed_paths(&before, &self.tree)
    }
}
