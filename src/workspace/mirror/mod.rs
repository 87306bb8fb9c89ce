//! The files that git does not track, in a copy of the checkout.
//!
//! One rule covers the first copy, bringing it up to date and undoing a turn: beside a tree's own
//! files, the copy holds the checkout's ignored files as last surveyed, with some layers on top,
//! and nothing else. Only compilers keep folders of their own in it.

mod builds;
mod changes;
mod drift;
mod host;
mod inventory;
mod kept;
mod layer;
mod links;
mod listing;
mod neighbours;
mod outside;
mod place;
mod relocate;
mod stamp;
#[cfg(test)]
mod tests;
mod tracked;
mod untracked;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use builds::Builds;
pub use changes::Changes;
pub use kept::KeptPackage;
pub use links::OutwardLink;
pub(super) use neighbours::may_name_neighbour;
pub use outside::OutsideEnvironment;
pub use place::{Amount, Progress};
pub use stamp::stamp;

use super::Repo;
use super::snapshot::Index;
use super::stamps::mix;
use crate::config::WorktreeConfig;
use crate::domain::Oid;
use crate::error::Result;
use crate::stack::ecosystems;
use crate::{disk, paths};
use drift::{Drift, Source, Wanted};
use inventory::Inventory;
use layer::Layer;
use listing::Listing;
use relocate::Relocation;
use tracked::Tracked;
use untracked::GitsList;

/// In a copy's state folder.
pub(super) const STATE: &str = "mirror";
const PLAN: &str = "plan.json";

pub struct Mirror<'a> {
    checkout: &'a Repo,
    copy: &'a Repo,
    /// What is known about this copy.
    state: PathBuf,
    /// What the run keeps for whichever copy it works in.
    of_run: PathBuf,
    /// The copy's, whose last scan has seen most folders.
    index: Option<&'a Index>,
    first_survey: Option<&'a FirstSurvey>,
}

/// What git listed for a run's first copy, and a stamp of the ignored files then.
#[derive(Default)]
pub(super) struct FirstSurvey(OnceLock<(GitsList, u64)>);

/// What depends on the tree under test.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// The checkout's builds that the copy goes without, from the top.
    pub withheld: BTreeSet<String>,
    /// The layers of the kept packages that it gets.
    pub packages: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    /// Names the run that the plan is for.
    of_run: PathBuf,
    inventory: Inventory,
    /// What the checkout's builds are taken to be of.
    checkouts_tree: Option<Oid>,
    /// `None` until the copy has been made to match.
    choice: Option<Choice>,
}

impl<'a> Mirror<'a> {
    pub(super) fn new(checkout: &'a Repo, copy: &'a Repo, state: &Path, record: &Path) -> Self {
        let (state, of_run) = (state.join(STATE), record.join("ignored"));
        Self { checkout, copy, state, of_run, index: None, first_survey: None }
    }

    /// Lets it build on the walks that the run has made.
    pub(super) fn sharing(self, index: &'a Index, first_survey: &'a FirstSurvey) -> Self {
        Self { index: Some(index), first_survey: Some(first_survey), ..self }
    }

    /// Looks at the checkout. Files that appear there afterwards do not reach the copy.
    pub(super) fn survey(
        &self,
        config: &WorktreeConfig,
        outside: Option<OutsideEnvironment>,
    ) -> Result<()> {
        let (beside, neighbours) = self.find_neighbours(config)?;
        let (mut inventory, files) = self.take_inventory(config, beside)?;
        disk::remove_folder(&self.outside_top())?;
        if let Some(outside) = outside {
            outside.link_in(&self.outside_top())?;
            inventory.add_environment(outside);
        }
        listing::save(&neighbours, &self.neighbours_files())?;
        self.forget_setup()?;
        listing::save(&files, &self.checkouts_files())?;
        let checkouts_tree = self.checkout.id_of("HEAD^{tree}")?;
        self.save(&Plan { of_run: self.of_run.clone(), inventory, checkouts_tree, choice: None })
    }

    /// Git is asked again for a run's later copies only if an ignored file has changed, since that
    /// may be a build of other code.
    fn take_inventory(
        &self,
        config: &WorktreeConfig,
        beside: Inventory,
    ) -> Result<(Inventory, Listing)> {
        let take = |listed: &GitsList| {
            let (inventory, files) =
                inventory::take(self.checkout, &self.copy.top, config, beside.clone(), listed)?;
            let stamp = files.values().fold(0, |all, file| mix(all, file.stamp));
            Result::Ok(((inventory, files), stamp))
        };
        let first = self.first_survey.map(|first| &first.0);
        if let Some((listed, first_stamp)) = first.and_then(OnceLock::get)
            && let (taken, stamp) = take(listed)?
            && stamp == *first_stamp
        {
            return Ok(taken);
        }
        let listed = GitsList::of(self.checkout)?;
        let (taken, stamp) = take(&listed)?;
        if let Some(first) = first {
            first.get_or_init(|| (listed, stamp));
        }
        Ok(taken)
    }

    /// What no commit may take in, whatever `.gitignore` says. A folder ends in `/`.
    pub(super) fn roots(&self) -> BTreeSet<String> {
        self.last_inventory().roots
    }

    /// What the copy was last made to match.
    pub fn choice(&self) -> Option<Choice> {
        self.plan()?.choice
    }

    /// Makes the copy, which holds `tree`, hold what it should and nothing else.
    pub(super) fn restore(&self, tree: &Oid, choice: Choice, show: Progress) -> Result<()> {
        let Some(mut plan) = self.plan() else { return Ok(()) };
        let wanted = self.wanted(&plan, &choice)?;
        let drift = self.compare(&wanted, tree)?;
        let is_new = plan.choice.as_ref() != Some(&choice);
        if is_new && plan.choice.take().is_some() {
            self.save(&plan)?;
        }
        self.enforce(&wanted, drift, show)?;
        self.restore_neighbours()?;
        if is_new { self.save(&Plan { choice: Some(choice), ..plan }) } else { Ok(()) }
    }

    /// Undoes what a test run did to ignored data, which could pass or fail the next run for it.
    /// What tools made for themselves stays: caches, packages and lock files.
    pub fn clear_leftovers(&self, tree: &Oid) -> Result<()> {
        let Some((wanted, mut drift)) = self.drift(tree)? else { return Ok(()) };
        drift.changed.retain(|path| {
            let is_a_tools = || {
                let mut places = listing::folders_above(path).chain([path.as_os_str()]);
                self.is_in_cache(path)
                    || Path::new(path).extension().is_some_and(|it| it == "lock")
                    || places.any(|it| {
                        ecosystems::is_package_folder(&self.copy.top, &it.to_string_lossy())
                    })
            };
            wanted.entries.contains_key(path) || !is_a_tools()
        });
        self.enforce(&wanted, drift, &|_, _| {})
    }

    /// The checkout's ignored files that are neither packages nor builds, from the top.
    pub fn loose_files(&self) -> Result<Vec<String>> {
        let (builds, files) =
            (self.last_inventory().builds, listing::load(&self.checkouts_files())?);
        let files = files.iter().filter(|(_, entry)| !entry.is_folder());
        let is_loose = |path: &&str| {
            let mut above = Path::new(path).ancestors().skip(1);
            !ecosystems::is_among_packages(path)
                && !builds.iter().any(|build| paths::is_within(path, &build.path))
                && !above.any(|it| ecosystems::is_environment(&self.checkout.top.join(it)))
        };
        Ok(files.filter_map(|it| it.0.to_str()).filter(is_loose).map(str::to_owned).collect())
    }

    /// How the copy, which holds `tree`, has changed since it was restored. `None` if it has not.
    pub fn changes(&self, tree: &Oid) -> Result<Option<Changes>> {
        let Some((wanted, drift)) = self.drift(tree)? else { return Ok(None) };
        let Drift { found, changed, missing, .. } = drift;
        if changed.is_empty() && missing.is_empty() {
            return Ok(None);
        }
        let top = self.copy.top.clone();
        let altered = changed.iter().filter(|path| {
            found.get(*path).is_some_and(|it| !it.is_folder())
                && !self.is_in_cache(path)
                && !wanted.matches(path, &top.join(path))
        });
        Ok(Some(Changes {
            altered: altered.map(|path| path.to_string_lossy().into_owned()).collect(),
            removed: missing.into_iter().filter(|path| !found.contains_key(path)).collect(),
            changed: changed.into_iter().collect(),
            earlier: wanted.sources.into_iter().rev().map(|it| it.folder).collect(),
            present: found,
            outside: self.last_inventory().outside,
            top,
        }))
    }

    /// Makes what `worktree.setup` has just done a part of what the copy should hold.
    pub fn adopt_setup(&self, tree: &Oid) -> Result<()> {
        let Some((_, drift)) = self.drift(tree)? else { return Ok(()) };
        let made = drift.changed.iter().filter(|path| !self.is_in_cache(path));
        let gone = drift.missing.iter().filter(|path| !drift.found.contains_key(*path));
        let gone = gone.map(|path| path.to_string_lossy().into_owned()).collect();
        layer::save(&self.setup_layer(), &self.copy.top, made, gone)
    }

    pub fn forget_setup(&self) -> Result<()> {
        disk::remove_folder(&self.setup_layer())
    }

    /// Each place outside the copy that has a counterpart in it, with that counterpart.
    pub fn moves(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        Ok(self.relocation(&self.last_inventory(), &[])?.moves)
    }

    /// The places that the copy only links to, from the top, with the user's own folder for each.
    fn shared(&self) -> BTreeMap<String, PathBuf> {
        let real = |path: &String| self.checkout.top.join(path).canonicalize().ok();
        let shared = self.last_inventory().shared.into_iter();
        shared.filter_map(|path| real(&path).map(|real| (path, real))).collect()
    }

    /// If a test that looks for `place` finds it from the checkout and not from the copy, its path
    /// from the project root. Only what no commit could bring along counts.
    pub fn lacks(&self, place: &Path) -> Option<String> {
        let place = paths::without_dots(&self.copy.root.join(place));
        let shared = self.copy.top.ancestors().enumerate().find(|(_, it)| place.starts_with(it));
        let (up, above) = shared.filter(|_| !place.exists())?;
        let below = place.strip_prefix(above).unwrap_or(&place).to_string_lossy();
        let from_top = "../".repeat(up) + &below;
        let original = self.checkout.top.join(&from_top);
        if !original.exists() || original.is_file() && File::open(&original).is_err() {
            return None;
        }
        let Inventory { ignored, builds, .. } = self.last_inventory();
        let is_ignored = ignored.iter().any(|root| paths::is_within(&from_top, root))
            && builds.iter().all(|build| !paths::is_within(&from_top, &build.path));
        // Git lists no socket or FIFO.
        let is_special = !original.is_file() && !original.is_dir();
        let counts = if up == 0 { is_ignored || is_special } else { above.parent().is_some() };
        counts.then(|| self.copy.in_project(from_top.as_bytes()))
    }

    /// Whether `place` is in the checkout and not in the copy, because it is not committed.
    pub fn lacks_uncommitted(&self, place: &Path) -> bool {
        let place = paths::without_dots(&self.copy.root.join(place));
        let Some(path) = place.strip_prefix(&self.copy.top).ok().and_then(Path::to_str) else {
            return false;
        };
        !place.exists()
            && self.checkout.top.join(path).exists()
            && self.last_inventory().uncommitted.iter().any(|it| paths::is_within(path, it))
    }

    fn drift(&self, tree: &Oid) -> Result<Option<(Wanted, Drift)>> {
        let Some(plan) = self.plan() else { return Ok(None) };
        let Some(choice) = &plan.choice else { return Ok(None) };
        let wanted = self.wanted(&plan, choice)?;
        let drift = self.compare(&wanted, tree)?;
        Ok(Some((wanted, drift)))
    }

    fn compare(&self, wanted: &Wanted, tree: &Oid) -> Result<Drift> {
        let (tracked, scan) =
            (Tracked::of(self.checkout, tree)?, self.index.and_then(Index::cached_scan));
        let stamps = scan.as_ref().map(|scan| &*scan.stamps);
        wanted.compare(&self.copy.top, &tracked, stamps, &self.ledger())
    }

    fn enforce(&self, wanted: &Wanted, drift: Drift, show: Progress) -> Result<()> {
        if !drift.changed.is_empty() || !drift.missing.is_empty() {
            self.index.into_iter().for_each(Index::invalidate_scan);
        }
        wanted.enforce(&self.copy.top, drift, &self.ledger(), show)
    }

    fn wanted(&self, plan: &Plan, choice: &Choice) -> Result<Wanted> {
        let top = &self.checkout.top;
        let mut entries = listing::load(&self.checkouts_files())?;
        let mut sources = vec![Source { folder: top.clone(), origin: top.clone() }];
        self.hold_back(&mut entries, &mut sources)?;
        if let Some(outside) = &plan.inventory.outside {
            outside.layer(self.outside_top())?.lay_over(&mut entries, &mut sources);
        }
        choice.withheld.iter().for_each(|build| listing::remove_within(&mut entries, build));
        for folder in [self.setup_layer()].iter().chain(&choice.packages) {
            if let Some(layer) = Layer::load(folder)? {
                layer.lay_over(&mut entries, &mut sources);
            }
        }
        Ok(Wanted { relocation: self.relocation(&plan.inventory, &sources)?, entries, sources })
    }

    fn relocation(&self, inventory: &Inventory, sources: &[Source]) -> Result<Relocation> {
        let tops = sources.iter().map(|it| &it.origin).chain([&self.checkout.top]);
        let tops: BTreeSet<_> = tops.map(|top| (top.clone(), PathBuf::new())).collect();
        Relocation::new(&self.copy.top, tops.into_iter().chain(inventory.aliases.clone()))
    }

    fn is_in_cache(&self, path: &OsStr) -> bool {
        listing::folders_above(path).chain([path]).any(|place| {
            let name = place.to_string_lossy();
            match ecosystems::is_among_packages(&name) {
                true => ecosystems::is_package_cache(&name),
                false => ecosystems::is_cache(&self.copy.top, &name, place != path),
            }
        })
    }

    /// Whichever run it was for. One that cannot be read costs only a new survey.
    fn last_plan(&self) -> Option<Plan> {
        disk::read_json(&self.state.join(PLAN)).ok().flatten()
    }

    fn last_inventory(&self) -> Inventory {
        self.last_plan().map(|plan| plan.inventory).unwrap_or_default()
    }

    fn plan(&self) -> Option<Plan> {
        self.last_plan().filter(|plan| plan.of_run == self.of_run)
    }

    fn save(&self, plan: &Plan) -> Result<()> {
        disk::write_json(&self.state.join(PLAN), plan)
    }

    /// The listing that the last survey made.
    fn checkouts_files(&self) -> PathBuf {
        self.state.join("files")
    }

    fn outside_top(&self) -> PathBuf {
        self.state.join("outside")
    }

    fn setup_layer(&self) -> PathBuf {
        self.state.join("setup")
    }

    fn ledger(&self) -> PathBuf {
        self.state.join("placed")
    }
}
