//! Keeping what runs in the copy from writing to the user's files, through variables or links.

use std::env;

use super::Session;
use crate::domain::{Code, Finding, Oid};
use crate::error::{Error, Result};
use crate::journal::Event;
use crate::process::Sandbox;
use crate::stack::ecosystems;
use crate::workspace::mirror::OutwardLink;
use crate::{paths, process, text};

const REMEDY: &str = "Linux 6.2 or later, or bubblewrap, would make it read-only";

impl Session<'_> {
    pub(super) fn keep_children_off_the_checkout(&self, tree: &Oid) -> Result<()> {
        let (workspace, mirror) = (self.workspace, self.workspace.mirror());
        let links = mirror.outward_links(tree)?;
        let places: Vec<_> = links.iter().map(|link| link.place.as_path()).collect();
        let (record, needs) = (workspace.checkout.state(), ecosystems::sandbox_needs());
        let protection = match places.is_empty() {
            true => None,
            false => Sandbox::protecting(&places, &record, &needs)?,
        };
        match &protection {
            Some(protection) => self.tell_of_closed_home(protection, &links)?,
            None => self.allow_unprotected(&links)?,
        }
        for top in [self.repo().top.clone(), workspace.fresh_clone_top()] {
            process::redirect(&top, mirror.moves()?, protection.clone());
        }
        Ok(())
    }

    fn tell_of_closed_home(&self, protection: &Sandbox, links: &[OutwardLink]) -> Result<()> {
        let home = env::home_dir().and_then(|it| it.canonicalize().ok());
        let Some(home) = home.filter(|it| protection.bars_new_entries_in(it)) else {
            return Ok(());
        };
        let causes = links.iter().filter(|link| link.place.starts_with(&home));
        let names = text::list(causes.map(|link| self.repo().in_project(link.path.as_bytes())));
        let message = format!(
            "to keep {names} read-only, agents and tests can add no file directly to {}",
            home.display()
        );
        let hint = "if a tool fails for that, install bubblewrap, or name the folder under \
                    `worktree.copy` or `worktree.omit`";
        let note = Finding::new(Code::CheckUnavailable, message).hint(hint);
        self.journal.emit_once("home-closed", vec![Event::Noted(note)])
    }

    /// Only the user can decide that agents may write through `links`.
    fn allow_unprotected(&self, links: &[OutwardLink]) -> Result<()> {
        let (repo, mut names) = (self.repo(), Vec::new());
        for link in links.iter().filter(|link| link.exists) {
            let (path, mut asked) = (&link.path, self.config.worktree.share.iter());
            let name = repo.in_project(path.as_bytes());
            if asked.any(|it| paths::is_within(&paths::joined(&repo.prefix, it), path)) {
                names.push(name);
                continue;
            }
            let ways = if link.is_committed {
                // The gates judge a link that the work has added.
                let old = self.workspace.mirror().committed_links(&self.workspace.start.tree)?;
                if old.iter().all(|it| it.path != *path) {
                    continue;
                }
                format!("`share = [\"{name}\"]` allows that")
            } else if path.trim_start_matches("../").contains('/') && path.starts_with("../") {
                format!("`omit = [\"{name}\"]` leaves its folder out, and `share` allows that")
            } else {
                let can_copy = !path.starts_with("../../")
                    && !ecosystems::is_among_packages(path)
                    && !self.workspace.checkout.top.starts_with(&link.place);
                let copy = can_copy.then(|| format!("`copy = [\"{name}\"]` copies it, "));
                format!(
                    "{}`omit = [\"{name}\"]` leaves it out, and `share` links it all the same",
                    copy.unwrap_or_default()
                )
            };
            return Err(Error::bad_input(
                format!("agents and tests could write to {name}, which the copy only links to"),
                format!("under [worktree], {ways}; {REMEDY}"),
            ));
        }
        if names.is_empty() {
            return Ok(());
        }
        let message =
            format!("agents and tests can write to what you share: {}", text::list(names));
        let note = Finding::new(Code::CheckUnavailable, message).hint(REMEDY);
        self.journal.emit_once("shared-writable", vec![Event::Noted(note)])
    }
}
