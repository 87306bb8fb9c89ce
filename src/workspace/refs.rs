//! The run's branch, and the refs under `refs/provegreen/RUN/` that keep its work reachable.

use super::{Repo, Workspace, branch_of, locked, notice};
use crate::domain::Oid;
use crate::error::{Error, Result};

impl Repo {
    /// The branch and commit that `run` most likely began on, for a run whose record is lost.
    pub fn likely_start_of(&self, run: &str) -> Result<(String, Oid)> {
        let branch = if self.is_on(&branch_of(run))? {
            let latest_first = ["for-each-ref", "--merged=HEAD", "--sort=-committerdate"];
            let listing =
                self.git.call(&latest_first).args(["--format=%(refname:strip=2)", "refs/heads"]);
            listing.text()?.lines().find(|it| !it.starts_with(&branch_of(""))).map(str::to_owned)
        } else {
            self.current_branch()?
        };
        let tip = branch.as_ref().map(|branch| self.tip(branch)).transpose()?.flatten();
        let hint = "`git switch` to your own branch, then try again";
        branch
            .zip(tip)
            .ok_or_else(|| Error::bad_input(format!("the branch of run {run} is not known"), hint))
    }

    /// This checkout or, if it is on the branch of another's run or a host's copy of it, that one.
    pub fn or_owner_of_its_run(self, has_run: impl Fn(&Self, &str) -> bool) -> Result<Self> {
        if let Some(owner) = notice::pointed_to(&self.git_dir) {
            return Self::discover(&owner);
        }
        let branch = self.current_branch()?.unwrap_or_default();
        let Some(run) = branch.strip_prefix(&branch_of("")).filter(|run| !has_run(&self, run))
        else {
            return Ok(self);
        };
        let others = self.other_work_trees(|_| true)?;
        Ok(others.into_iter().find(|other| has_run(other, run)).unwrap_or(self))
    }
}

/// Removes an ended run's branch, unless someone has it checked out. Its tip stays under a ref.
pub fn retire_branch(repo: &Repo, run: &str) -> Result<()> {
    let branch = branch_of(run);
    let Some(tip) = repo.tip(&branch)? else { return Ok(()) };
    repo.set_ref(&format!("refs/provegreen/{run}/tip"), &tip)?;
    repo.git.call(&["branch", "--quiet", "-D", &branch]).answer()?;
    Ok(())
}

impl Workspace {
    /// Keeps `tree` reachable under `refs/provegreen/RUN/NAME`.
    pub fn keep(&self, name: &str, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        // An agent's work and its candidate are mostly the same tree.
        let content = [std::slice::from_ref(tree), parents].concat();
        let again = locked(&self.last_kept).take().filter(|(kept, _)| *kept == content);
        let commit = again.map_or_else(|| self.wrap(name, tree, parents), |(_, it)| Ok(it))?;
        *locked(&self.last_kept) = Some((content, commit.clone()));
        self.repo.set_ref(&self.ref_named(name), &commit)?;
        Ok(commit)
    }

    /// A commit of `tree` that is not meant to land.
    pub(super) fn wrap(&self, name: &str, tree: &Oid, parents: &[Oid]) -> Result<Oid> {
        let message = format!("provegreen: {name} of run {}", self.run);
        let commit = self.repo.git.call(&["commit-tree", "--no-gpg-sign", "-m", &message, &tree.0]);
        commit.args(parents.iter().flat_map(|it| ["-p", &it.0])).anonymous().oid()
    }

    /// Returns the name of the ref.
    pub(super) fn keep_commit(&self, kind: &str, commit: &Oid) -> Result<String> {
        let name = self.ref_named(&format!("{kind}-{}", commit.short()));
        self.repo.set_ref(&name, commit).map(|()| name)
    }

    pub fn ref_named(&self, name: &str) -> String {
        format!("refs/provegreen/{}/{}", self.run, name.replace('/', "-"))
    }

    pub(super) fn has_kept(&self, tree: &Oid) -> Result<bool> {
        let trees = self.repo.git.call(&["for-each-ref", "--format=%(tree)", &self.ref_named("")]);
        Ok(trees.text()?.lines().any(|kept| kept == tree.0))
    }

    pub fn move_branch(&self, commit: &Oid) -> Result<()> {
        if !self.has_branch {
            return Ok(());
        }
        let stays = locked(&self.foreign).as_ref() == Some(commit);
        if !stays && let Some(tip) = self.claim_foreign_commits()? {
            let message =
                format!("work on `{}` was set aside, as no pause awaited it", self.branch);
            self.note(message, format!("`git log -p {}` shows it", tip.short()));
        }
        if self.repo.tip(&self.branch)?.as_ref() != Some(commit) {
            self.checkout.set_branch(&self.branch, commit)?;
        }
        Ok(())
    }

    /// Notices commits on the run's branch that the run did not make.
    pub(super) fn look_for_foreign_commits(&self) -> Result<()> {
        let Some(tip) = self.repo.tip(&self.branch)? else { return Ok(()) };
        let known = [self.ref_named(""), format!("refs/heads/{}", self.start.branch)];
        let holders = self.repo.git.call(&["for-each-ref", "--count=1", "--contains", &tip.0]);
        *locked(&self.foreign) = holders.args(known).text()?.is_empty().then_some(tip);
        Ok(())
    }

    /// Keeps those commits under a ref, and returns their tip the first time.
    pub fn claim_foreign_commits(&self) -> Result<Option<Oid>> {
        let tip = locked(&self.foreign).take();
        tip.map(|tip| self.keep_commit("branch", &tip).map(|_| tip)).transpose()
    }
}
