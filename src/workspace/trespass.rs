//! Taking an agent's commits off the user's branch, and nobody else's.

use super::{Workspace, landing};
use crate::domain::Oid;
use crate::error::Result;

/// Where a ref went, and why.
type Move = (Oid, String);

impl Workspace {
    /// Undoes a turn's move of the user's branch from `old`, and says so. `tip` was the run's own.
    /// A person, or another run, may move the branch from another work tree: that is left alone.
    pub(super) fn restore_home(
        &self,
        old: &Oid,
        tip: Option<&Oid>,
        blames_visits: bool,
    ) -> Result<Option<String>> {
        let home = &self.start.branch;
        let Some(now) = self.repo.tip(home)?.filter(|now| now != old) else { return Ok(None) };
        let mut moves = if blames_visits { self.moves_of("HEAD")? } else { Vec::new() };
        moves.truncate(moves.iter().take_while(|(_, why)| why != "provegreen").count());
        let made = moves.iter().filter(|(_, why)| why.starts_with("commit")).map(|(it, _)| it);
        let mut has_ours = false;
        for commit in made.chain(tip) {
            has_ours = has_ours
                || self.repo.contains(&now, commit)? && !self.repo.contains(old, commit)?;
        }
        let home_moves = self.moves_of(&format!("refs/heads/{home}"))?;
        // A move that is made from this work tree stands in both logs.
        has_ours |= home_moves.iter().take_while(|(to, _)| to != old).any(|it| moves.contains(it));
        if !(has_ours || blames_visits && self.visited_home(&moves)?) {
            return Ok(None);
        }
        let mut landings = home_moves.into_iter();
        let last = landings.find(|(to, why)| to == old || why.starts_with(landing::REASON));
        let rightful = last.map_or_else(|| old.clone(), |(to, _)| to);
        if rightful == now {
            let log = format!("`git log {}..{home}`", old.short());
            let breach =
                format!("commits were made on `{home}`, and lie below another run's: {log}");
            return Ok(has_ours.then_some(breach));
        }
        let kept = self.keep_commit("moved", &now)?;
        self.repo.set_branch(home, &rightful)?;
        Ok(Some(format!("commits were made on `{home}`; they are now under {kept}")))
    }

    /// While another work tree has the branch, git lets this one only look at it.
    fn visited_home(&self, moves: &[Move]) -> Result<bool> {
        let home = &self.start.branch;
        let arrival = format!(" to {home}");
        let went =
            moves.iter().any(|(_, why)| why.starts_with("checkout:") && why.ends_with(&arrival));
        Ok(self.repo.is_on(home)? || went && self.other_checkout_on(home)?.is_none())
    }

    /// From a ref's log, the latest first.
    pub(super) fn moves_of(&self, name: &str) -> Result<Vec<Move>> {
        let asked = ["reflog", "-n", "200", "--no-show-signature", "--format=%H %gs", name, "--"];
        let log = self.repo.git.call(&asked).answer()?.unwrap_or_default();
        let entries = log.lines().filter_map(|line| line.split_once(' '));
        Ok(entries.map(|(commit, why)| (Oid(commit.into()), why.into())).collect())
    }
}
