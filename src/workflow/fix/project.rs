//! The checkout before a run: where its tracker is, and whether the loop can work there.

use std::fs::File;
use std::path::Path;

use super::Request;
use crate::config::FixConfig;
use crate::document::LARGEST_TRACKER;
use crate::document::ledger::Paths;
use crate::document::ledger::import::Source;
use crate::document::tracker::Tracker;
use crate::domain::{Bug, Role};
use crate::error::{Error, Result};
use crate::paths::file_name;
use crate::workflow::run;
use crate::workspace::Repo;
use crate::{disk, text};

pub struct Project<'a> {
    repo: &'a Repo,
    pub config: FixConfig,
    pub files: Vec<String>,
    /// Whether the configuration names an agent that can be the test-engineer.
    pub has_agent: bool,
}

impl<'a> Project<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        let config = run::config_on_disk(repo)?;
        let has_agent = config.agent.is_some()
            || [Role::TestEngineer, Role::Reproducer]
                .iter()
                .any(|it| config.agent_for(*it).is_some());
        Ok(Self { repo, config: config.fix, files: repo.files_on_disk()?, has_agent })
    }

    /// The tracker at the absolute path `given`, else the configured one, else the project's one.
    pub fn tracker(&self, given: Option<&Path>) -> Result<Tracker> {
        let hint = "`provegreen fix --describe TEXT` needs none; `--init` writes one from the tests that \
                    fail now, and `--import FILE` from any list of bugs; `--tracker PATH` names another";
        let path = self.tracker_path(given)?;
        let path = path.ok_or_else(|| {
            let is_sheet =
                |it: &&String| ["bugs.csv", "bugs.tsv"].contains(&&*file_name(it).to_lowercase());
            let hint = self.files.iter().find(is_sheet).map_or(hint.into(), |sheet| {
                format!(
                    "if {sheet} is one, set `fix.tracker = {sheet:?}` in provegreen.toml; {hint}"
                )
            });
            Error::bad_input("the project has no bug tracker", hint)
        })?;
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

    /// As [`Self::tracker`], in a project that need not have one.
    pub fn tracker_if_any(&self, given: Option<&Path>) -> Result<Option<Tracker>> {
        self.tracker_path(given)?.map(|_| self.tracker(given)).transpose()
    }

    /// The tracker that gets the bugs of `source`, which is never that file itself.
    pub fn tracker_to_fill(&self, given: Option<&Path>, source: &str) -> Result<Tracker> {
        let path = match self.named_tracker(given) {
            Some(path) if path != source => path,
            Some(path) if given.is_some() => {
                let hint = "leave out `--tracker`, or name another file";
                return Err(
                    Error::bad_input("the file to import stays as it is", hint).at(path, None)
                );
            }
            _ => {
                let others: Vec<_> =
                    self.files.iter().filter(|it| *it != source).cloned().collect();
                let free = || Paths::free_tracker_name(&self.files).to_owned();
                self.tracker_among(&others)?.unwrap_or_else(free)
            }
        };
        match self.repo.root.join(&path) {
            file if file.exists() => self.tracker(Some(&file)),
            _ => Tracker::empty(&path, &self.config),
        }
    }

    fn tracker_path(&self, given: Option<&Path>) -> Result<Option<String>> {
        self.named_tracker(given).map_or_else(|| self.tracker_among(&self.files), |it| Ok(Some(it)))
    }

    fn tracker_among(&self, files: &[String]) -> Result<Option<String>> {
        Paths::find_tracker(files, |path| {
            Source::read(path, File::open(self.repo.root.join(path))).ok()
        })
    }

    fn named_tracker(&self, given: Option<&Path>) -> Option<String> {
        let configured = self.config.tracker.as_ref().map(|path| self.repo.root.join(path));
        let path = given.or(configured.as_deref())?;
        let in_folder = || {
            let folder = self.repo.locate(path.parent()?)?;
            Some(Path::new(&folder).join(path.file_name()?).to_str()?.to_owned())
        };
        let located = self.repo.locate(path).or_else(in_folder);
        Some(located.unwrap_or_else(|| path.display().to_string()))
    }

    pub fn check_fit_for(&self, request: &Request, tracker: &Tracker) -> Result<()> {
        request.described.iter().try_for_each(|it| tracker.check_can_hold(&it.text()))?;
        request.import.iter().try_for_each(|it| tracker.check_can_hold(&it.text))?;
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
