//! Several suites as one runner, so that every gate judges all of them.

mod place;
mod standby;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::standby::{Duty, Standby};
use super::{Registry, Request, Runner, Selection, Site, build_step, shell};
use crate::config::TestConfig;
use crate::disk;
use crate::domain::{Coverage, Ending, Failure, LoadError, SuiteRun};
use crate::error::{Error, Result};
use place::Place;

struct Mixed {
    suites: Vec<Suite>,
    test_paths: Vec<String>,
    cache: PathBuf,
}

struct Suite {
    place: Place,
    root: PathBuf,
    config: TestConfig,
    runner: Box<dyn Runner>,
    registry: Registry,
}

pub fn open(site: &Site, registry: Registry) -> Result<Box<dyn Runner>> {
    let configs = &site.config.suites;
    let open = |(name, config): (&String, &TestConfig)| {
        let folder = config.folder();
        let overlaps = |(other_name, other): (&String, &TestConfig)| {
            let other = other.folder();
            other_name != name && (other.starts_with(&folder) || folder.starts_with(&other))
        };
        let place = Place { name: name.clone(), is_shared: configs.iter().any(overlaps), folder };
        Suite::open(site, place, config, registry).map_err(|error| about(name, error))
    };
    let suites: Vec<_> = configs.iter().map(open).collect::<Result<_>>()?;
    let test_paths = suites.iter().flat_map(|it| it.config.rooted(it.runner.test_paths()));
    Ok(Box::new(Mixed { test_paths: test_paths.collect(), suites, cache: site.cache.to_owned() }))
}

fn about(suite: &str, error: Error) -> Error {
    let hint = error.hint.replace("[test]", &format!("[test.suites.{suite}]"));
    Error { message: format!("suite `{suite}`: {}", error.message), hint, ..error }
}

impl Suite {
    fn open(site: &Site, place: Place, config: &TestConfig, registry: Registry) -> Result<Self> {
        let root: PathBuf = site.root.join(&place.folder).components().collect();
        if !root.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            let message = format!("{} is not a folder of the project", place.folder);
            return Err(Error::bad_input(message, "fix `root` under [test]"));
        }
        let cache = site.cache.join("suites").join(&place.name);
        disk::make_folder(&cache)?;
        let runner = (registry.open)(&Site { root: &root, cache: &cache, config, ..*site })?;
        Ok(Self { place, root, config: config.clone(), runner, registry })
    }

    fn build_step(&self) -> Option<String> {
        self.config.before.clone().or_else(|| self.runner.build_step())
    }

    fn in_its_folder(&self, command: String) -> String {
        match self.place.folder.trim_end_matches('/') {
            "" => command,
            folder => format!("(cd {} && {command})", shell::quote(folder)),
        }
    }

    /// Does `work` after the suite's own build step, whose failure concerns no other suite.
    fn built<T>(
        &self,
        request: &Request,
        work: impl FnOnce(Option<SuiteRun>) -> Result<T>,
    ) -> Result<T> {
        let build = |it: String| {
            build_step::run(&it, &self.root, request.log, self.config.timeout, self.registry)
        };
        work(self.build_step().map(build).transpose()?.flatten())
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let mut run =
            self.built(request, |failed| failed.map_or_else(|| self.runner.run(request), Ok))?;
        let blocker = self.blocker(&run, request.selection);
        run.tests.iter_mut().for_each(|test| self.place.export(test));
        run.load_errors.iter_mut().for_each(|error| self.place.export_error(error));
        run.load_errors.extend(blocker);
        if let Ending::Unsound(why) = &mut run.ending {
            *why = format!("suite `{}`: {why}", self.place.name);
        }
        Ok(run)
    }

    fn passes_plainly(&self, request: &Request) -> Result<Option<bool>> {
        self.built(request, |failed| {
            if failed.is_some() {
                return Ok(Some(false));
            }
            if let Some(has_passed) = self.runner.passes_plainly(request.log)? {
                return Ok(Some(has_passed));
            }
            // A suite that cannot tell, but has no failure, must not hide what the others tell.
            let run = self.runner.run(request)?;
            let is_clean = run.failed().next().is_none() && run.load_errors.is_empty();
            Ok((is_clean && run.ending == Ending::Finished).then_some(true))
        })
    }

    /// Says that errors in some files kept all tests from running. Among the results of other
    /// suites, that would not show.
    fn blocker(&self, run: &SuiteRun, selection: Selection) -> Option<LoadError> {
        let has_error = |file| run.load_errors.iter().any(|it| it.file.as_ref() == file);
        let is_told = has_error(None)
            || selection.files().is_some_and(|all| all.iter().map(Some).all(has_error));
        let worst = run.worst_load_error().filter(|_| run.tests.is_empty())?;
        let (name, why) = (&self.place.name, worst.failure.summary());
        let message = format!("suite `{name}` ran no test: {why}");
        let failure = Failure { test: name.clone(), message, ..Failure::default() };
        let file = Some(self.place.whole());
        (!is_told).then(|| LoadError { file, cause: worst.cause.clone(), failure })
    }
}

impl Mixed {
    /// Does `work` for each suite that has a share in the selection, with that share.
    fn each(
        &self,
        request: &Request,
        mut work: impl FnMut(&Suite, &Request) -> Result<()>,
    ) -> Result<()> {
        let is_nowhere = |file: &str| self.suites.iter().all(|suite| !suite.place.holds(file));
        for suite @ Suite { place, .. } in &self.suites {
            let files = request.selection.files().into_iter().flatten();
            let files = files.filter(|file| place.holds(file) || is_nowhere(file));
            let files: Vec<_> = files.map(|file| place.inward(file)).collect();
            let tests: Vec<_>;
            let selection = match request.selection {
                Selection::All => Selection::All,
                Selection::Files(_) => Selection::Files(&files),
                Selection::Named { names, .. } => Selection::Named { files: &files, names },
                Selection::Tests(all) => {
                    tests = all.iter().filter_map(|test| place.import(test)).collect();
                    Selection::Tests(&tests)
                }
            };
            if selection.is_empty() {
                continue;
            }
            let scratch = request.scratch.join(&place.name);
            disk::make_folder(&scratch)?;
            work(suite, &Request { selection, scratch: &scratch, ..*request })
                .map_err(|error| about(&place.name, error))?;
        }
        Ok(())
    }
}

impl Runner for Mixed {
    fn name(&self) -> &'static str {
        "several suites"
    }

    fn command_line(&self) -> String {
        let line = |suite: &Suite| suite.in_its_folder(suite.runner.command_line());
        self.suites.iter().map(line).collect::<Vec<_>>().join("; ")
    }

    fn command_for_one_file(&self) -> Option<String> {
        let line = |suite: &Suite| Some(suite.in_its_folder(suite.runner.command_for_one_file()?));
        let lines: Vec<_> = self.suites.iter().filter_map(line).collect();
        (!lines.is_empty()).then(|| lines.join(" or "))
    }

    fn other_tests(&self) -> Vec<String> {
        let suites = self.suites.iter();
        suites
            .flat_map(|suite| {
                suite.runner.other_tests().into_iter().map(|it| suite.in_its_folder(it))
            })
            .collect()
    }

    fn shortest_suite_to_overlap(&self) -> Duration {
        self.suites.iter().map(|it| it.runner.shortest_suite_to_overlap()).max().unwrap_or_default()
    }

    fn builds_as_it_runs(&self) -> bool {
        self.suites
            .iter()
            .any(|suite| suite.build_step().is_some() || suite.runner.builds_as_it_runs())
    }

    fn test_paths(&self) -> &[String] {
        &self.test_paths
    }

    fn lock_step(&self, path: &str) -> Option<&'static str> {
        self.suites.iter().find_map(|suite| suite.runner.lock_step(&suite.place.inward(path)))
    }

    fn run(&self, request: &Request) -> Result<SuiteRun> {
        let mut all = SuiteRun::default();
        self.each(request, |suite, request| suite.run(request).map(|run| all.absorb(run)))?;
        Ok(all)
    }

    fn stand_by(&self, duty: &Duty) -> Result<Option<Box<dyn Standby + '_>>> {
        self.suites_on_standby(duty).map(Some)
    }

    fn runs_while_building(&self, path: &str) -> bool {
        self.suites.iter().any(|it| it.runner.runs_while_building(&it.place.inward(path)))
    }

    fn passes_plainly(&self, log: &Path) -> Result<Option<bool>> {
        let mut all = Some(true);
        for suite in &self.suites {
            let ask = |request: &Request| suite.passes_plainly(request);
            match Request::for_all(&self.cache, log, ask)
                .map_err(|it| about(&suite.place.name, it))?
            {
                Some(true) => {}
                Some(false) => return Ok(Some(false)),
                None => all = None,
            }
        }
        Ok(all)
    }

    fn coverage(&self, request: &Request) -> Result<Coverage> {
        let mut all = Coverage::Measured(BTreeMap::new());
        self.each(request, |suite @ Suite { place, runner, config, .. }, request| {
            if config.coverage && matches!(all, Coverage::Measured(_)) {
                all.absorb(
                    place.export_coverage(suite.built(request, |_| runner.coverage(request))?),
                );
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn settings(&self, path: &str, text: &str) -> Option<String> {
        let part = |suite: &Suite| suite.runner.settings(&suite.place.inward(path), text);
        self.suites.iter().filter_map(part).reduce(|all, part| all + "\n" + &part)
    }
}
