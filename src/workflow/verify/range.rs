//! What `verify` judges: commits, or the work tree.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::workspace::Repo;

const MAIN_BRANCHES: &[&str] = &["main", "master", "trunk", "develop"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub base: Oid,
    pub head: Oid,
    /// No range was named, so `head` holds the files as they were on disk.
    #[serde(default)]
    pub is_work_tree: bool,
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_work_tree {
            true => write!(f, "the work tree against {}", self.base.short()),
            false => f.write_str(&self.commits()),
        }
    }
}

impl Range {
    /// `BASE..HEAD`, `BASE...HEAD` or `BASE`. The base is always the two's merge base, or what
    /// landed on it meanwhile would look like tests that the branch dropped.
    pub fn resolve(repo: &Repo, text: Option<&str>) -> Result<Self> {
        let history = History { repo, remotes: repo.remotes()? };
        text.map_or_else(|| history.work_tree(), |text| history.range(text))
    }

    /// As git takes it.
    pub fn commits(&self) -> String {
        format!("{}..{}", self.base.short(), self.head.short())
    }
}

struct History<'a> {
    repo: &'a Repo,
    remotes: Vec<String>,
}

impl History<'_> {
    fn range(&self, text: &str) -> Result<Range> {
        let (from, to) =
            text.split_once("...").or_else(|| text.split_once("..")).unwrap_or((text, ""));
        let (from, head) = (self.commit(from)?, self.commit(to)?);
        let Some(base) = self.repo.merge_base(&from, &head)? else {
            let message = format!("the two ends of `{text}` share no history");
            return Err(self.lacking(message, "name a base that the branch grew from"));
        };
        if base == head && from != head {
            let message = format!("`{text}` holds no commit");
            return Err(Error::bad_input(message, "write the older end first"));
        }
        Ok(Range { base, head, is_work_tree: false })
    }

    fn work_tree(&self) -> Result<Range> {
        let tip = self.commit("")?;
        let base = if self.is_on_a_main_branch()? { Some(tip.clone()) } else { self.fork(&tip)? };
        let hint = "name a range, such as `provegreen verify HEAD~1..HEAD`";
        let base = base.ok_or_else(|| {
            self.lacking("found no main branch that this one grew from".to_owned(), hint)
        })?;
        let head = self.repo.work_tree_as_commit(&tip)?;
        if head == base {
            let message = "there is nothing to judge: no file differs from the main branch";
            return Err(self.lacking(message.to_owned(), hint));
        }
        Ok(Range { base, head, is_work_tree: true })
    }

    /// A repository's only branch is its main one, whatever its name.
    fn is_on_a_main_branch(&self) -> Result<bool> {
        let Some(branch) = self.repo.current_branch()? else { return Ok(false) };
        let mut defaults = self.remotes.iter().map(|remote| self.repo.default_branch_of(remote));
        Ok(MAIN_BRANCHES.contains(&branch.as_str())
            || defaults.any(|default| default.as_ref() == Some(&branch))
            || self.remotes.is_empty() && self.repo.users_branches()? == [branch])
    }

    /// Where `tip` left the nearest of the main branches.
    fn fork(&self, tip: &Oid) -> Result<Option<Oid>> {
        let mut nearest: Option<Oid> = None;
        for name in self.main_branches() {
            let Some(main) = self.repo.resolve(&name)? else { continue };
            let Some(fork) = self.repo.merge_base(&main, tip)? else { continue };
            if nearest.as_ref().map_or(Ok(true), |it| self.is_ancestor(it, &fork))? {
                nearest = Some(fork);
            }
        }
        Ok(nearest)
    }

    fn main_branches(&self) -> Vec<String> {
        let remote = self.remotes.iter().flat_map(|remote| {
            let names = ["HEAD"].iter().chain(MAIN_BRANCHES);
            names.map(move |name| format!("refs/remotes/{remote}/{name}"))
        });
        remote.chain(MAIN_BRANCHES.iter().map(|name| format!("refs/heads/{name}"))).collect()
    }

    fn is_ancestor(&self, older: &Oid, newer: &Oid) -> Result<bool> {
        Ok(self.repo.merge_base(older, newer)?.as_ref() == Some(older))
    }

    /// A clone has no local `main` until someone checks it out, so a remote's branch will do.
    fn commit(&self, name: &str) -> Result<Oid> {
        let name = if name.is_empty() { "HEAD" } else { name };
        let is_branch = !name.starts_with("HEAD");
        let remote = self.remotes.iter().filter(|_| is_branch).map(|it| format!("{it}/{name}"));
        for name in [name.to_owned()].into_iter().chain(remote) {
            if let Some(commit) = self.repo.resolve(&name)? {
                return Ok(commit);
            }
        }
        let hint = match self.fetch("--tags", name) {
            Some(fetch) => format!("check its spelling; `{fetch}` gets what the remote has"),
            None => "`git log --oneline --all` lists the commits and branches".to_owned(),
        };
        Err(self.lacking(format!("git does not know the revision `{name}`"), &hint))
    }

    /// In a shallow clone, whatever is lacking was most likely never fetched.
    fn lacking(&self, message: String, hint: &str) -> Error {
        if !self.repo.is_shallow().unwrap_or(false) {
            return Error::bad_input(message, hint);
        }
        let fetch = self.fetch("--unshallow", "").unwrap_or("git fetch --unshallow URL".into());
        Error::bad_input(
            format!("{message}, and this clone is shallow"),
            format!(
                "`{fetch}` gets the history (in GitHub Actions, check out with `fetch-depth: 0`)"
            ),
        )
    }

    /// The command that gets every branch, even into a clone that follows only one.
    fn fetch(&self, option: &str, wanted: &str) -> Option<String> {
        let named = |name| self.remotes.iter().find(|remote| Some(remote.as_str()) == name);
        let remote =
            named(wanted.split('/').next()).or(named(Some("origin"))).or(self.remotes.first())?;
        Some(format!("git fetch {option} {remote} '+refs/heads/*:refs/remotes/{remote}/*'"))
    }
}
