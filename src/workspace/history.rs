//! What git's history tells: what a run's earlier processes did, and which commits are not a
//! conversation's.

use std::collections::HashSet;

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

    /// The latest commits that HEAD has come to rest on since it was at `start`, and that are older
    /// than `time` or were made elsewhere. An amended commit's parent is none of them.
    pub fn commits_brought_in(&self, start: &Oid, time: Timestamp) -> Result<Vec<Oid>> {
        let Some(head) = self.head()?.filter(|head| head != start) else { return Ok(Vec::new()) };
        let (age, range) = (format!("--max-age={}", time.as_second()), format!("{start}..{head}"));
        let oldest_first = ["rev-list", "--parents", "--topo-order", "--reverse", &age, &range];
        let newer = self.git.call(&oldest_first).text()?;
        let made_here = self.commits_made_here(&age, &range)?;
        let (mut own, mut parents) = (HashSet::new(), Vec::new());
        for line in newer.lines() {
            let (commit, rest) = line.split_once(' ').unwrap_or((line, ""));
            // Whatever rests on a commit from here holds its changes too.
            if made_here.contains(commit) || rest.split(' ').any(|parent| own.contains(parent)) {
                own.insert(commit);
                parents.extend(rest.split_whitespace());
            }
        }
        if own.is_empty() {
            return Ok(vec![head]);
        }
        let mut others = Vec::new();
        for parent in parents.into_iter().filter(|it| !own.contains(it)) {
            let parent = Oid(parent.to_owned());
            if !others.contains(&parent) && !self.contains(start, &parent)? {
                others.push(parent);
            }
        }
        Ok(others)
    }

    /// Those that no remote has and, since they may have been pushed, those that a log saw made.
    fn commits_made_here(&self, age: &str, range: &str) -> Result<HashSet<String>> {
        let local =
            ["rev-list", "--ignore-missing", age, range, "--not", "--remotes", "FETCH_HEAD", "--"];
        let local = self.git.call(&local).text()?;
        let log = ["log", "--walk-reflogs", "--all", "--no-show-signature", age, "--format=%H %gs"];
        let log = self.git.call(&log).text()?;
        let entries = log.lines().filter_map(|line| line.split_once(':')?.0.split_once(' '));
        let made = entries.filter(|(_, action)| makes_a_commit(action)).map(|(commit, _)| commit);
        Ok(local.lines().chain(made).map(str::to_owned).collect())
    }

    /// Where HEAD's line of commits stood at `time`.
    pub fn last_commit_before(&self, time: Timestamp) -> Result<Option<Oid>> {
        let age = format!("--min-age={}", time.as_second());
        let asked = ["rev-list", "-1", "--first-parent", "--ignore-missing", &age, "HEAD", "--"];
        Ok(self.git.call(&asked).text()?.lines().next().map(|commit| Oid(commit.into())))
    }

    /// Where work that has just left the work tree may be kept: the last stash, its untracked
    /// files, and the newest branches that HEAD lacks.
    pub fn places_for_work_put_aside(&self) -> Result<Vec<Oid>> {
        let newest = ["--sort=-committerdate", "--count=3", "--format=%(objectname)", "refs/heads"];
        let branches = self.git.call(&["for-each-ref", "--no-merged=HEAD"]).args(newest).text()?;
        let mut places: Vec<_> = branches.lines().map(|commit| Oid(commit.into())).collect();
        for stash in ["refs/stash", "refs/stash^3"] {
            places.extend(self.resolve(stash)?);
        }
        Ok(places)
    }

    /// Oldest first, and without `from`.
    pub(super) fn commits_between(&self, from: &Oid, to: &Oid) -> Result<Vec<Oid>> {
        let listing = self.git.call(&["rev-list", "--reverse", &format!("{from}..{to}")]).text()?;
        Ok(listing.lines().map(|commit| Oid(commit.into())).collect())
    }
}

/// `action` is what a ref's log says before the colon, such as `pull --rebase (pick)`.
fn makes_a_commit(action: &str) -> bool {
    let steps = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];
    ["commit", "cherry-pick", "revert", "am"].iter().any(|command| action.starts_with(command))
        || steps.iter().any(|step| action.ends_with(step))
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
