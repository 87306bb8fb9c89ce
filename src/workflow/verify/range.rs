//! Which commits `verify` judges.

use serde::{Deserialize, Serialize};

use crate::domain::Oid;
use crate::error::{Error, Result};
use crate::workspace::Repo;

const USUAL_BASES: &[&str] = &[
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "upstream/main",
    "upstream/master",
    "main",
    "master",
    "trunk",
    "develop",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub base: Oid,
    pub head: Oid,
}

impl Range {
    /// `BASE..HEAD`, `BASE...HEAD` or `BASE`. The base is always the two's merge base, or what
    /// landed on it meanwhile would look like tests that the branch dropped.
    pub fn resolve(repo: &Repo, text: Option<&str>) -> Result<Self> {
        let Some(text) = text else { return Self::of_branch(repo) };
        let (base, head) =
            text.split_once("...").or_else(|| text.split_once("..")).unwrap_or((text, ""));
        let (from, head) = (commit(repo, base)?, commit(repo, head)?);
        let base = repo.merge_base(&from, &head)?;
        let unrelated = || {
            lacking(
                repo,
                format!("the two ends of `{text}` share no history"),
                "name a base that the branch grew from",
            )
        };
        let base = base.ok_or_else(unrelated)?;
        if base == head && from != head {
            return Err(Error::bad_input(
                format!("`{text}` holds no commit"),
                "write the older end first",
            ));
        }
        Ok(Self { base, head })
    }

    /// The commits since the nearest of the usual main branches.
    fn of_branch(repo: &Repo) -> Result<Self> {
        let (head, own) = (commit(repo, "")?, repo.current_branch()?);
        let mut nearest: Option<Oid> = None;
        for name in USUAL_BASES.iter().filter(|name| own.as_deref() != Some(name)) {
            let fork =
                repo.resolve(name)?.map(|tip| repo.merge_base(&tip, &head)).transpose()?.flatten();
            let Some(fork) = fork.filter(|fork| *fork != head) else { continue };
            if nearest.as_ref().map_or(Ok(true), |it| {
                repo.merge_base(it, &fork).map(|older| older.as_ref() == Some(it))
            })? {
                nearest = Some(fork);
            }
        }
        let hint = "name a range, such as `provegreen verify HEAD~1..HEAD`";
        let base = nearest.ok_or_else(|| {
            lacking(repo, "found no commit here that a main branch lacks".into(), hint)
        })?;
        Ok(Self { base, head })
    }
}

fn commit(repo: &Repo, name: &str) -> Result<Oid> {
    let name = if name.is_empty() { "HEAD" } else { name };
    let hint = match name.strip_prefix("origin/") {
        Some(branch) => format!("`git fetch origin {branch}:refs/remotes/{name}` gets it"),
        None => "`git fetch --all --tags` gets what the remotes have; `git branch -a` lists the branches".into(),
    };
    repo.resolve(name)?
        .ok_or_else(|| lacking(repo, format!("git does not know the revision `{name}`"), &hint))
}

/// In a shallow clone, whatever is lacking was most likely never fetched.
fn lacking(repo: &Repo, message: String, hint: &str) -> Error {
    if repo.is_shallow().unwrap_or(false) {
        let hint = "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` gets the history \
                    (in GitHub Actions, check out with `fetch-depth: 0`)";
        return Error::bad_input(format!("{message}, and this clone is shallow"), hint);
    }
    Error::bad_input(message, hint)
}
