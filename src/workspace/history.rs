//! What git's history tells: what a run's earlier processes did, and which commits are older than
//! a conversation.

use jiff::Timestamp;

use super::{Repo, Workspace, landing, locked};
use crate::domain::{Commit, Oid};
use crate::error::Result;

impl Repo {
    /// The tree that [`Self::patch`] turned into `tree`. `None` if the patch does not lead there,
    /// or if git no longer has the tree.
    pub fn before_patch(&self, tree: &Oid, patch: &[u8]) -> Result<Option<Oid>> {
        let scratch = self.temp_folder()?;
        let git = self.git.with_index(&scratch.path().join("index"));
        let undo = ["apply", "--cached", "--reverse", "--allow-empty", "--whitespace=nowarn"];
        let undo = git.call(&undo).args([format!("--directory={}", self.prefix)]).input(patch);
        if git.call(&["read-tree", &tree.0]).run().and_then(|()| undo.run()).is_err() {
            return Ok(None);
        }
        git.call(&["write-tree"]).oid().map(Some)
    }

    /// The oldest commit from `first` to `last` that holds `tree`.
    pub fn commit_with(&self, tree: &Oid, first: &Oid, last: &Oid) -> Result<Option<Oid>> {
        for commit in [first.clone()].into_iter().chain(self.commits_between(first, last)?) {
            if self.tree_of(&commit)? == *tree {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// The latest commits from before `time` that HEAD has come to rest on since it was at `start`.
    /// An amended commit's parent is none of them.
    pub fn older_commits_brought_in(&self, start: &Oid, time: Timestamp) -> Result<Vec<Oid>> {
        let Some(head) = self.head()?.filter(|head| head != start) else { return Ok(Vec::new()) };
        let (age, range) = (format!("--max-age={}", time.as_second()), format!("{start}..{head}"));
        let listing = self.git.call(&["rev-list", "--parents", &age, &range]).text()?;
        let newer: Vec<_> = listing.lines().filter_map(|line| line.split(' ').next()).collect();
        if newer.is_empty() {
            return Ok(vec![head]);
        }
        let mut older = Vec::new();
        for parent in listing.split_whitespace().filter(|it| !newer.contains(it)) {
            let parent = Oid(parent.to_owned());
            if !older.contains(&parent) && !self.contains(start, &parent)? {
                older.push(parent);
            }
        }
        Ok(older)
    }

    /// Oldest first, and without `from`.
    pub(super) fn commits_between(&self, from: &Oid, to: &Oid) -> Result<Vec<Oid>> {
        let listing = self.git.call(&["rev-list", "--reverse", &format!("{from}..{to}")]).text()?;
        Ok(listing.lines().map(|commit| Oid(commit.into())).collect())
    }
}

impl Workspace {
    /// The commits of the run's latest landing, by the log of the user's branch, if they are still there.
    pub fn last_landing(&self) -> Result<Vec<Commit>> {
        let Some(tip) = self.repo.tip(&self.start.branch)? else { return Ok(Vec::new()) };
        let moves = self.moves_of(&format!("refs/heads/{}", self.start.branch))?;
        let reason = format!("{}{}", landing::REASON, self.run);
        let mut older = moves.iter().skip_while(|(_, why)| *why != reason).map(|(to, _)| to);
        let Some((to, from)) = older.next().zip(older.next()) else { return Ok(Vec::new()) };
        if !self.repo.contains(&tip, to)? {
            return Ok(Vec::new());
        }
        let describe = |sha: Oid| {
            let phase = self.trailer_of(&sha, "Provegreen-Phase")?;
            Ok(Commit { phase, subject: self.subject_of(&sha)?, sha })
        };
        self.repo.commits_between(from, to)?.into_iter().map(describe).collect()
    }

    pub(super) fn trailer_of(&self, commit: &Oid, key: &str) -> Result<String> {
        let format = format!("--format=%(trailers:key={key},valueonly)");
        let asked = ["log", "-1", "--no-show-signature", &format, &commit.0, "--"];
        Ok(self.repo.git.call(&asked).text()?.trim().to_owned())
    }

    /// From a ref's log, the latest first: where it went, and why.
    fn moves_of(&self, name: &str) -> Result<Vec<(Oid, String)>> {
        let asked = ["reflog", "-n", "200", "--no-show-signature", "--format=%H %gs", name, "--"];
        let log = self.repo.git.call(&asked).answer()?.unwrap_or_default();
        let entries = log.lines().filter_map(|line| line.split_once(' '));
        Ok(entries.map(|(commit, why)| (Oid(commit.into()), why.into())).collect())
    }

    /// As [`Self::amendment`], where it is not known at which commit the branch was left: whatever
    /// the run did not make is a person's. It is still there to be claimed afterwards.
    pub fn amendment_to_any_tip(&self, pick: impl Fn(&str) -> bool) -> Result<Option<Oid>> {
        let Some(tip) = self.repo.tip(&self.branch)? else { return Ok(None) };
        let tree = self.repo.tree_of(&tip)?;
        self.check_nothing_left_elsewhere(&tree)?;
        if locked(&self.foreign).is_some() {
            Ok(Some(tree))
        } else {
            self.edited_inputs(&tip, pick)
        }
    }
}
