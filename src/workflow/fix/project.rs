//! The checkout before a run: where its tracker is, and whether the loop can work there.

use std::path::Path;

use super::Request;
use crate::config::FixConfig;
use crate::document::LARGEST_TRACKER;
use crate::document::ledger::Paths;
use crate::document::tracker::Tracker;
use crate::domain::Bug;
use crate::error::{Error, Result};
use crate::workflow::run;
use crate::workspace::Repo;
use crate::{disk, text};

pub struct Project<'a> {
    repo: &'a Repo,
    pub config: FixConfig,
    pub files: Vec<String>,
}

impl<'a> Project<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        Ok(Self { repo, config: run::config_on_disk(repo)?.fix, files: repo.files_on_disk()? })
    }

    /// The tracker at the absolute path `given`, else the configured one, else the project's one.
    pub fn tracker(&self, given: Option<&Path>) -> Result<Tracker> {
        let hint = "`provegreen fix --init` writes one from the tests that fail now; `--tracker PATH` names another";
        let path = self.tracker_path(given)?;
        let path = path.ok_or_else(|| Error::bad_input("the project has no bug tracker", hint))?;
        let unreadable = |cause| {
            Error::bad_input(format!("cannot read the tracker: {cause}"), hint).at(&path, None)
        };
        let bytes = disk::read_start(&self.repo.root.join(&path), LARGEST_TRACKER + 1);
        Tracker::read(&path, &bytes.map_err(unreadable)?, &self.config)
    }

    pub fn new_tracker(&self, given: Option<&Path>) -> Result<Tracker> {
        let path = self.tracker_path(given)?.unwrap_or_else(|| Paths::DEFAULT_TRACKER.to_owned());
        if self.repo.root.join(&path).exists() {
            let hint = "`provegreen fix` works on it, and files the failing tests that it lacks";
            return Err(Error::bad_input("there is a tracker already", hint).at(path, None));
        }
        Tracker::empty(&path, &self.config)
    }

    fn tracker_path(&self, given: Option<&Path>) -> Result<Option<String>> {
        let configured = self.config.tracker.as_ref().map(|path| self.repo.root.join(path));
        let Some(path) = given.or(configured.as_deref()) else {
            return Paths::find_tracker(&self.files);
        };
        let in_folder = || {
            let folder = self.repo.locate(path.parent()?)?;
            Some(Path::new(&folder).join(path.file_name()?).to_str()?.to_owned())
        };
        let located = self.repo.locate(path).or_else(in_folder);
        Ok(Some(located.unwrap_or_else(|| path.display().to_string())))
    }

    pub fn check_fit_for(&self, request: &Request) -> Result<()> {
        for path in request.paths.written() {
            let is_link = self.repo.root.join(path).is_symlink();
            if is_link || Path::new(path).is_absolute() || self.repo.ignores(path)? {
                let message = "`fix` has to commit this file, and cannot";
                let hint = "make it a plain file in the repository that git does not ignore; `--plan` reads any file";
                return Err(Error::bad_input(message, hint).at(path, None));
            }
        }
        if request.pull_requests && which::which("gh").is_err() {
            let hint = "install it, and run `gh auth login`";
            return Err(Error::bad_input("`--pr` needs GitHub's `gh`", hint));
        }
        Ok(())
    }
}

pub fn find_bug<'a>(tracker: &'a Tracker, id: &str) -> Result<&'a Bug> {
    tracker.bug(id).ok_or_else(|| {
        let hint = match text::nearest(id, tracker.bugs().iter().map(|bug| bug.id.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`provegreen fix --plan` lists the open bugs".into(),
        };
        Error::bad_input(format!("there is no bug `{id}`"), hint).at(&tracker.path, None)
    })
}
