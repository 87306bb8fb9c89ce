//! `verify --bug`: a bug that someone fixed by hand, and the entry that holds the evidence.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::project::{Project, find_bug};
use super::store::today;
use crate::config::FixConfig;
use crate::document::ledger::{Entry, Ledger, Paths};
use crate::error::Result;
use crate::journal::{Event, Stop};
use crate::session::{Flow, Session};
use crate::workflow::verify::Range;
use crate::workspace::Repo;
use crate::{disk, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ManualFix {
    bug: String,
    /// `--tracker`, as it was given.
    tracker: Option<String>,
    paths: Paths,
    config: FixConfig,
}

impl ManualFix {
    /// `given` is the tracker's path from `folder`.
    pub fn about(repo: &Repo, id: &str, folder: &Path, given: Option<&Path>) -> Result<Self> {
        let project = Project::of(repo)?;
        let tracker = project.tracker(given.map(|path| folder.join(path)).as_deref())?;
        let claim = Self {
            bug: find_bug(&tracker, id)?.id.clone(),
            tracker: given.map(|path| path.display().to_string()),
            paths: Paths::around(&tracker.path, tracker.language, &project.files)?,
            config: project.config,
        };
        // A log that cannot be read is better found before the suites have run.
        claim.ledger(repo)?;
        Ok(claim)
    }

    /// Enters a verdict that passed. Any other keeps the bug in the commands that it offers.
    pub fn settle(&self, session: &Session, range: &Range, verdict: Flow<()>) -> Flow<()> {
        match verdict {
            Ok(()) => Ok(session.journal.step("claim", || self.enter(session, range))?),
            Err(halt) => Err(self.named_in(*halt.0).into()),
        }
    }

    fn named_in(&self, mut stop: Stop) -> Stop {
        let tracker = self.tracker.iter().flat_map(|path| ["--tracker", path]);
        let flags = shlex::try_join(["--bug", &self.bug].into_iter().chain(tracker));
        let flags = flags.unwrap_or_default();
        for (command, _) in &mut stop.ways_on {
            if command.starts_with("provegreen verify") {
                *command = format!("{} {flags}", command.trim_end());
            }
        }
        stop
    }

    /// Writes to the checkout's fix log as it is now, which lands with the next `fix` or `resume`.
    fn enter(&self, session: &Session, range: &Range) -> Result<()> {
        let (checkout, record) = (&session.workspace.checkout, session.journal.record()?);
        let proved = record.events().find_map(|event| match event {
            Event::Proved(tests) if !tests.is_empty() => Some(tests.clone()),
            _ => None,
        });
        let Some(tests) = proved else { return Ok(()) };
        let passing_run =
            format!("{} passed in `verify`, run {}", text::count(tests.len(), "test"), record.id);
        let before = self.ledger(checkout)?;
        let about =
            Entry::about(find_bug(&before.tracker, &self.bug)?, before.last_round(), &today());
        let mut ledger = before.clone();
        ledger.log(&Entry { tests, passing_run, commits: range.commits(), ..about });
        let changes = ledger.changes_since(&before);
        changes.iter().try_for_each(|(path, bytes)| disk::rewrite(&checkout.root.join(path), bytes))
    }

    fn ledger(&self, checkout: &Repo) -> Result<Ledger> {
        Ledger::read(&self.paths, &self.config, |path| disk::read(&checkout.root.join(path)))
    }
}
