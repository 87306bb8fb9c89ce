//! The files that a conversation's work is judged against.

use std::collections::BTreeSet;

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
    pub taken: Timestamp,
    /// New tests that the agent was sent back for. No tree holds them, and yet they have to run.
    pub owed: BTreeSet<String>,
}

impl Base {
    pub fn at(repo: &Repo, tree: Oid) -> Result<Self> {
        Ok(Self { tree, commit: repo.head()?, taken: Timestamp::now(), owed: BTreeSet::new() })
    }

    /// For a checkout whose files nobody saw at `time`.
    pub fn as_committed_at(repo: &Repo, time: Timestamp) -> Result<Option<Self>> {
        let Some(commit) = repo.last_commit_before(time)? else { return Ok(None) };
        let tree = repo.tree_of(&commit)?;
        Ok(Some(Self { tree, commit: Some(commit), taken: time, owed: BTreeSet::new() }))
    }

    /// Takes in the files that differ between two trees, as the second has them, unless the work
    /// under judgement had changed them before. Returns their paths.
    pub fn take_in(&mut self, repo: &Repo, (from, to): (&Oid, &Oid)) -> Result<Vec<String>> {
        let (before, unsettled) = (self.tree.clone(), repo.changed(&self.tree, from)?);
        self.tree = repo.reapply(&before, (from, to), |path| !unsettled.contains(path))?;
        repo.changed_paths(&before, &self.tree)
    }

    /// A switch, pull, rebase or stash changes files, and that is not the conversation's work. This
    /// takes in those that `tree` has exactly as git left them, and returns their paths.
    pub fn follow_git(&mut self, repo: &Repo, tree: &Oid) -> Result<Vec<String>> {
        let Some(mut commit) = self.commit.clone() else { return Ok(Vec::new()) };
        let (before, uncommitted) = (self.tree.clone(), repo.changed(&commit, &self.tree)?);
        for other in repo.commits_brought_in(&commit, self.taken)? {
            let edited = repo.changed(&other, tree)?;
            let is_theirs = |path: &str| !uncommitted.contains(path) && !edited.contains(path);
            self.tree = repo.graft(&self.tree, tree, is_theirs)?;
            commit = other;
        }
        // Uncommitted work that has left the files is not lost if git keeps it.
        let gone = &uncommitted - &repo.changed(&commit, tree)?;
        if !gone.is_empty() {
            for place in repo.places_for_work_put_aside()? {
                let kept = &gone - &repo.changed(&place, &before)?;
                self.tree = repo.graft(&self.tree, tree, |path| kept.contains(path))?;
            }
        }
        self.commit = Some(commit);
        repo.changed_paths(&before, &self.tree)
    }
}
