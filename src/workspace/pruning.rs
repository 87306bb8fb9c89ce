//! Removing what old runs left in git and in linked worktrees, and knowing what that would lose.

use std::path::Path;

use jiff::Timestamp;
use walkdir::WalkDir;

use super::{Repo, branch_of, pool, strays};
use crate::domain::Oid;
use crate::error::Result;
use crate::lock::Lock;
use crate::stack::ecosystems;

/// The refs that hold a person's files or commits, which had to make way for the run.
const RESCUES: &[&str] = &["rescue", "branch-", "moved-"];

/// A linked worktree of an earlier release that no run holds, and that none can take while this lives.
pub struct IdleWorktree {
    pub repo: Repo,
    pub last_used: Timestamp,
    _lock: Lock,
}

impl Repo {
    /// Whether any work tree is on the run's branch.
    pub fn is_held_by(&self, run: &str) -> Result<bool> {
        let listing = self.git.call(&["worktree", "list", "--porcelain", "-z"]).text()?;
        let line = format!("branch refs/heads/{}", branch_of(run));
        Ok(listing.split('\0').any(|fact| fact == line))
    }

    /// Whether the run's refs or its record hold files or commits that it took out of the way.
    pub fn has_rescued(&self, run: &str, record: &Path) -> Result<bool> {
        let is_rescue = |name: &String| {
            let name = name.rsplit('/').next().unwrap_or(name);
            RESCUES.iter().any(|kind| name.starts_with(kind))
        };
        let mut shelved = WalkDir::new(record.join("set-aside")).into_iter().flatten();
        let is_a_file = |it: walkdir::DirEntry| {
            let below = it.path().strip_prefix(record).unwrap_or(it.path());
            !it.file_type().is_dir() && !strays::is_cache(&below.to_string_lossy())
        };
        Ok(self.refs_of(run)?.iter().any(is_rescue) || shelved.any(is_a_file))
    }

    /// Whether a branch or a tag holds `commit`, or git has lost it anyway.
    pub fn keeps_without_runs(&self, commit: &Oid) -> Result<bool> {
        let Some(commit) = self.resolve(&commit.0)? else { return Ok(true) };
        let beyond = self.git.call(&["rev-list", "-1", &commit.0, "--not", "--tags", "--remotes"]);
        let run_branches = format!("--exclude={}", branch_of("[0-9]*"));
        Ok(beyond.args([run_branches.as_str(), "--branches"]).text()?.is_empty())
    }

    pub fn forget_run(&self, run: &str) -> Result<()> {
        let deletions: String =
            self.refs_of(run)?.iter().map(|name| format!("delete {name}\n")).collect();
        self.git.call(&["update-ref", "--stdin"]).input(deletions).run()
    }

    fn refs_of(&self, run: &str) -> Result<Vec<String>> {
        let own = [format!("refs/provegreen/{run}/"), format!("refs/heads/{}", branch_of(run))];
        let names = self.git.call(&["for-each-ref", "--format=%(refname)"]).args(own).text()?;
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub fn idle_worktrees(&self) -> Result<Vec<IdleWorktree>> {
        let pool = pool::pool(self);
        let Ok(pool) = pool.canonicalize() else { return Ok(Vec::new()) };
        let mut idle = Vec::new();
        for repo in self.other_work_trees(|_| true)? {
            let Some(slot) = repo.top.parent().filter(|slot| slot.parent() == Some(&pool)) else {
                continue;
            };
            let Some(lock) = Lock::take(&slot.join("lock"))? else { continue };
            if repo.holder()?.is_none() {
                let used = repo.git_dir.join("HEAD").metadata().and_then(|it| it.modified());
                let last_used = used.ok().and_then(|it| it.try_into().ok()).unwrap_or_default();
                idle.push(IdleWorktree { repo, last_used, _lock: lock });
            }
        }
        Ok(idle)
    }

    pub fn remove_worktree(&self, worktree: &IdleWorktree) -> Result<()> {
        self.git.call(&["worktree", "remove", "--force"]).args([&worktree.repo.top]).run()
    }
}

impl IdleWorktree {
    /// Whether someone has edited or committed here. Installed packages and caches do not count.
    pub fn holds_work(&self) -> Result<bool> {
        let repo = self.repo.clone().at("");
        let is_work = |path: &String| {
            !strays::is_cache(path) && !ecosystems::holds_dependencies(&repo.top, path)
        };
        let only_here =
            repo.git.call(&["rev-list", "-1", "HEAD", "--not", "--glob=refs/*"]).text()?;
        Ok(!only_here.is_empty() || repo.uncommitted()?.iter().any(is_work))
    }
}
