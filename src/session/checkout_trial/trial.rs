//! Running some tests in a place that must stay as it is.
//!
//! A second provegreen does that, since runners write files too, and not only their children.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::outcome::{Outcome, Outcomes, Subjects};
use super::shield::{Part, Shield};
use crate::config::TestConfig;
use crate::disk;
use crate::error::{Cannot, Error, Result};
use crate::harness::{Request, Selection, Site};
use crate::process::{Access, Process, Sandbox};
use crate::session::Session;
use crate::session::sandbox::writable_places;
use crate::stack::{ecosystems, runner};
use crate::workspace::Repo;

/// What the second provegreen is started with, before the folder that holds its trial.
pub const TRIAL_COMMAND: &str = "--trial-in";
const TRIAL: &str = "trial.json";
const FOUND: &str = "found.json";
const LOG: &str = "log";
const SHARED_TMP: &str = "/tmp";
/// In the trial's folder: the files that stand in for those of the place.
const FILES: &str = "files";

#[derive(Serialize, Deserialize)]
struct Trial {
    root: PathBuf,
    top: PathBuf,
    origin: Option<PathBuf>,
    cache: PathBuf,
    config: TestConfig,
    builds: bool,
    subjects: Subjects,
    /// The paths from the top that are replaced first, or removed if nothing stands in for them.
    replaced: Vec<String>,
    /// The device that `top` really lies on. Seen through an overlay, it is another.
    device: u64,
    /// What its children may write, if it starts in no sandbox and has to confine them itself.
    writable: Option<Vec<PathBuf>>,
}

impl Session<'_> {
    /// `replaced` are paths from the top, for which the tests see what the copy holds. That takes a
    /// shield which discards writes. The tests may write the places `opened` outside the checkout.
    pub(super) fn try_in(
        &self,
        place: &Repo,
        shield: &Shield,
        subjects: &Subjects,
        (replaced, opened): (&[String], &BTreeSet<PathBuf>),
    ) -> Result<Outcomes> {
        let mut all = Outcomes::new();
        for part in shield.parts(&self.config.test, self.has_build_step()) {
            let outcomes = self.start_trial(place, part, subjects, (replaced, opened))?;
            all.extend(outcomes.into_iter().filter(|(_, it)| *it != Outcome::NotRun));
        }
        Ok(all)
    }

    fn start_trial(
        &self,
        place: &Repo,
        Part { shield, config, builds }: Part,
        subjects: &Subjects,
        (replaced, more_places): (&[String], &BTreeSet<PathBuf>),
    ) -> Result<Outcomes> {
        let (folder, checkout) = (disk::temporary_folder()?, &self.workspace.checkout);
        let (is_copy, cache) = (place.top != checkout.top, self.repo().cache());
        // A build of the checkout's code would look fresh to the copy.
        let cache = if is_copy { cache } else { cache.join("checkout") };
        disk::make_folder(&cache)?;
        let mut writable = self.places_beside_the_checkout(more_places)?;
        writable.extend([folder.path().to_owned(), cache.clone()]);
        if is_copy || matches!(shield, Shield::Overlay(_)) {
            writable.push(place.top.clone());
        }
        for path in replaced {
            let own = self.repo().top.join(path);
            if own.is_symlink() || own.is_file() {
                disk::copy(&own, &folder.path().join(FILES).join(path))?;
            }
        }
        let mut trial = Trial {
            root: place.root.clone(),
            top: place.top.clone(),
            origin: is_copy.then(|| checkout.top.clone()),
            cache,
            config,
            builds,
            subjects: subjects.clone(),
            replaced: replaced.to_vec(),
            device: device_of(&place.top)?,
            writable: None,
        };
        let program = std::env::current_exe().cannot("find", Path::new("provegreen"))?;
        let (process, confinement) = match shield {
            Shield::Overlay(ref overlay) => {
                trial.writable = Some(writable);
                (Process::under(overlay, program, &place.root), None)
            }
            Shield::Sandbox(ref sandbox) => (
                Process::new(program, &place.root),
                Some(opened(sandbox.clone(), writable).enter()),
            ),
        };
        disk::write_json(&folder.path().join(TRIAL), &trial)?;
        let (process, log) =
            (process.arg(TRIAL_COMMAND).arg(folder.path()), self.new_log("trial")?);
        process.run(&log, self.config.test.timeout)?;
        drop(confinement);
        if folder.path().join(LOG).exists() {
            disk::copy(&folder.path().join(LOG), &log)?;
        }
        Ok(disk::read_json(&folder.path().join(FOUND))?.unwrap_or_default())
    }

    /// Where tests write besides the project, as far as that keeps the checkout closed.
    fn places_beside_the_checkout(&self, more: &BTreeSet<PathBuf>) -> Result<Vec<PathBuf>> {
        let checkout = &self.workspace.checkout;
        let places = writable_places(self.config, checkout)?
            .into_iter()
            .chain([SHARED_TMP.into()])
            .chain(more.iter().cloned());
        let shared = self.config.worktree.share.iter().map(|it| checkout.root.join(it));
        let own = shared.chain(checkout.git_places());
        let own: Vec<_> = own.chain([checkout.top.clone()]).flat_map(fs::canonicalize).collect();
        let is_apart =
            |place: &PathBuf| own.iter().all(|it| !it.starts_with(place) && !place.starts_with(it));
        Ok(places.filter_map(|it| it.canonicalize().ok()).filter(is_apart).collect())
    }
}

fn opened(mut sandbox: Sandbox, mut places: Vec<PathBuf>) -> Sandbox {
    places.retain(|it| !sandbox.has_own_tmp() || it != Path::new(SHARED_TMP));
    sandbox.set(Access::Write, places);
    sandbox
}

fn device_of(folder: &Path) -> Result<u64> {
    Ok(folder.metadata().cannot("read", folder)?.dev())
}

impl Trial {
    fn replace_files(&self, stand_ins: &Path) -> Result<()> {
        if !self.replaced.is_empty() && device_of(&self.top)? == self.device {
            return Err(Error::broken("the trial has no overlay", "report this as a bug"));
        }
        // A link may lead out from under the overlay.
        let is_covered = |path: &&String| {
            let folders = Path::new(path).ancestors().skip(1);
            !folders.map(|it| self.top.join(it)).any(|it| it.is_symlink())
        };
        for path in self.replaced.iter().filter(is_covered).map(|it| self.top.join(it)) {
            if path.is_symlink() || path.is_file() {
                disk::remove(&path)?;
            }
        }
        for path in self.replaced.iter().filter(is_covered) {
            if stand_ins.join(path).symlink_metadata().is_ok_and(|it| !it.is_dir()) {
                disk::remove_folder(&self.top.join(path))?;
                disk::copy(&stand_ins.join(path), &self.top.join(path))?;
            }
        }
        Ok(())
    }
}

/// The second provegreen's work, on the trial that lies in `folder`.
pub fn run_trial(folder: &Path) -> Result<()> {
    let Some(trial) = disk::read_json::<Trial>(&folder.join(TRIAL))? else { return Ok(()) };
    trial.replace_files(&folder.join(FILES))?;
    let Trial { root, top, origin, cache, config, builds, subjects, writable, .. } = trial;
    let (scratch, log) = (&folder.join("scratch"), &folder.join(LOG));
    disk::make_folder(scratch)?;
    let sandbox = match writable {
        Some(places) => Sandbox::for_mutants(&ecosystems::sandbox_needs())?.map(|it| (it, places)),
        None => None,
    };
    let _confinement = sandbox.map(|(sandbox, places)| opened(sandbox, places).enter());
    let site =
        Site { root: &root, top: &top, origin: origin.as_deref(), cache: &cache, config: &config };
    let runner = runner::open(&site)?;
    let run = |selection: Selection| {
        let step = config.before.clone().or(runner.build_step()).filter(|_| builds);
        let built =
            step.map(|step| runner::build(&step, &root, log, config.timeout)).transpose()?;
        let request = Request { selection, scratch, log, inspect: false };
        built.flatten().map_or_else(|| runner.run(&request), Ok)
    };
    disk::write_json(&folder.join(FOUND), &subjects.run(run)?)
}
