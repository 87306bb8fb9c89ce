//! The copy's ignored files: providing them, and undoing what a turn did to them.
//!
//! They are put back before anything is judged, so work that relies on an edited package or on
//! ignored code simply fails its tests. The role is told what was undone.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use indicatif::{HumanBytes, HumanCount};

use super::Session;
use crate::domain::{Code, Finding, Install, Oid};
use crate::error::Result;
use crate::journal::Event;
use crate::referee::rules::dependencies::{self, Manifests};
use crate::referee::rules::{FileKind, Layout};
use crate::stack::common::changes::IgnoredChanges;
use crate::stack::{ecosystems, source};
use crate::workspace::mirror::{Amount, Builds, Changes, Choice, KeptPackage, OutsideEnvironment};
use crate::{paths, text};

/// A smaller copy is over before anyone wonders.
const WORTH_A_REMARK: Amount = Amount { files: 5000, bytes: 200 << 20 };

impl Session<'_> {
    /// Gives the copy, which holds `tree`, the checkout's ignored files: with the packages that
    /// `tree` declares, and with no build of other code.
    pub(super) fn sync_ignored_files(&self, tree: &Oid) -> Result<()> {
        let is_new = self.workspace.survey_ignored_once(&self.config.worktree, || {
            OutsideEnvironment::of(&self.workspace.checkout, self.config)
        })?;
        if is_new || !self.workspace.mirror().committed_links(tree)?.is_empty() {
            self.keep_children_off_the_checkout(tree)?;
        }
        let choice = self.choice_for(tree)?;
        let is_in_sync = self.workspace.mirror().choice().as_ref() == Some(&choice);
        if is_in_sync { Ok(()) } else { self.restore_to(tree, choice) }
    }

    /// Undoes whatever has happened to the ignored files of the copy, which holds `tree`.
    pub(super) fn restore_ignored_files(&self, tree: &Oid) -> Result<()> {
        self.restore_to(tree, self.choice_for(tree)?)
    }

    pub(super) fn restore_to(&self, tree: &Oid, choice: Choice) -> Result<()> {
        let watcher = self.journal.watcher;
        let show = |done: Amount, all: Amount| {
            let (files, bytes) = (HumanCount(all.files), HumanBytes(all.bytes));
            let copying = format!("copying {files} ignored files ({bytes})");
            if done.files == 0 && all.exceeds(WORTH_A_REMARK) {
                watcher.remark(&format!("{copying}; later runs copy only what has changed"));
            }
            let percent = 50 * done.files / all.files.max(1) + 50 * done.bytes / all.bytes.max(1);
            watcher.activity(&format!("{copying}: {percent}%"));
        };
        self.workspace.restore_ignored(tree, choice, &show)
    }

    pub(super) fn choice_for(&self, tree: &Oid) -> Result<Choice> {
        let Builds { all, outdated, needed } = self.builds(tree)?;
        // A build rarely removes what a deleted file compiled to, so it has to start from nothing.
        let withheld = if self.has_build_step() { &(&all - &needed) | &outdated } else { outdated };
        let packages = self.packages_of(tree)?.into_iter().flatten().map(|it| it.layer).collect();
        Ok(Choice { withheld, packages })
    }

    pub(super) fn builds(&self, tree: &Oid) -> Result<Builds> {
        let layout = LazyCell::new(|| Layout::new(&self.config.test, Vec::new()));
        let is_test =
            |path: &str| layout.kind(&self.repo().in_project(path.as_bytes())) == FileKind::Test;
        self.workspace.mirror().builds(tree, is_test)
    }

    pub(super) fn has_build_step(&self) -> bool {
        self.config.test.before.is_some()
            || self.runner.get().is_some_and(|runner| runner.build_step().is_some())
    }

    /// The kept packages that `tree` declares: those of earlier runs, and this one's.
    fn packages_of(&self, tree: &Oid) -> Result<[Vec<KeptPackage>; 2]> {
        let mirror = self.workspace.mirror();
        let (mut earlier, mut own) = (mirror.kept_by_earlier_runs()?, mirror.kept_by_run()?);
        earlier.retain(|old| own.iter().all(|new| new.layer != old.layer));
        if !earlier.is_empty() || !own.is_empty() {
            let (start, now) = (self.manifests(&self.workspace.start.tree)?, self.manifests(tree)?);
            let holds = |kept: &KeptPackage, start| {
                kept.reasons.iter().any(|reason| dependencies::holds(reason, start, &now))
            };
            earlier.retain(|kept| holds(kept, None));
            own.retain(|kept| holds(kept, Some(&start)));
        }
        Ok([earlier, own])
    }

    fn manifests(&self, tree: &Oid) -> Result<Manifests> {
        let whole = self.repo().clone().at("");
        let mut paths = whole.files(tree)?;
        paths.retain(|path| ecosystems::decides_installs(path));
        Ok(Manifests::new(whole.read(tree, &paths)?))
    }

    /// Ends the turn of the call `step`, which left `tree`. Keeps the packages that it
    /// declared and installed, and undoes all else that it did to ignored files.
    pub(super) fn undo_ignored_changes(&self, step: &str, tree: &Oid) -> Result<()> {
        let mirror = self.workspace.mirror();
        let in_checkout = mirror.hold_back_changes_to_checkout(&self.config.worktree)?;
        let in_copy = if self.workspace.is_turn_in_copy()? { mirror.changes(tree)? } else { None };
        let (mut packages, mut files) = (BTreeSet::new(), mirror.restore_neighbours()?);
        in_checkout.iter().try_for_each(|changes| self.tell_of_lost_files(changes, tree))?;
        let mut failures = Vec::new();
        for changes in in_checkout.iter().chain(&in_copy) {
            let (more_packages, more_files) = self.keep_declared(changes, tree, &mut failures)?;
            packages.extend(more_packages);
            files.extend(more_files);
        }
        self.tell_undone(step, packages, files, failures)?;
        mirror.forget_checkout()?;
        if in_copy.is_some() { self.restore_ignored_files(tree) } else { Ok(()) }
    }

    /// The copy may hold the last version of an ignored file that a host removed.
    fn tell_of_lost_files(&self, changes: &Changes, tree: &Oid) -> Result<()> {
        let (builds, kept) = (self.builds(tree)?.all, self.workspace.mirror().earlier_files());
        let lost = changes.lost(|path| builds.iter().any(|build| paths::is_within(path, build)));
        let lost = text::list(lost.filter(|path| kept.join(path).is_file()));
        if lost.is_empty() {
            return Ok(());
        }
        let message = format!("the turn removed ignored files from your checkout: {lost}");
        let note = Finding::new(Code::SetAside, message)
            .hint(format!("until the run is pruned, they are in {}", kept.display()));
        self.journal.emit_once(&format!("lost/{lost}"), vec![Event::Noted(note)])
    }

    /// Returns the packages and the other files that are not kept. Adds the installs that failed to
    /// `failures`.
    fn keep_declared(
        &self,
        changes: &Changes,
        tree: &Oid,
        failures: &mut Vec<Finding>,
    ) -> Result<(BTreeSet<String>, Vec<String>)> {
        let (packages, mut kept) = (changes.packages(), Vec::new());
        if !packages.is_empty() {
            let (start, now) = (self.manifests(&self.workspace.start.tree)?, self.manifests(tree)?);
            let reasons = dependencies::reasons(&packages, &start, &now);
            let declared = packages.iter().zip(reasons).filter(|(_, reasons)| !reasons.is_empty());
            let mut declared: Vec<_> = declared.collect();
            let new = declared.iter().map(|it| it.0);
            let rejected = self.compare_with_fresh_install(changes.top(), new, tree)?;
            declared.retain(|(package, _)| !rejected.places.contains(&package.places));
            failures.extend(rejected.failures);
            kept.extend(declared.iter().map(|(package, _)| *package));
            self.workspace.mirror().keep(changes, declared)?;
        }
        Ok(changes.besides(&kept))
    }

    /// The role hears of everything. The report leaves out what running tests and builds leaves.
    fn tell_undone(
        &self,
        step: &str,
        packages: BTreeSet<String>,
        files: Vec<String>,
        failures: Vec<Finding>,
    ) -> Result<()> {
        let list = |paths: &mut dyn Iterator<Item = &String>| {
            text::list(paths.map(|path| self.repo().in_project(path.as_bytes())))
        };
        let mut undone: Vec<_> = failures.into_iter().map(|it| (it, true)).collect();
        if !packages.is_empty() {
            let message = format!(
                "changes to installed packages do not count, since a fresh install would not have them: {}",
                list(&mut packages.iter())
            );
            let hint = "edit no package; to add or upgrade one, declare it in the manifest and \
                        install it with the project's package manager";
            undone.push((Finding::new(Code::IgnoredUndone, message).hint(hint), true));
        }
        if !files.is_empty() {
            let (code, data): (Vec<_>, Vec<_>) = files.iter().partition(|it| source::is_code(it));
            let message = format!(
                "changes to files that git does not track do not count, since no commit would hold them: {}",
                list(&mut code.iter().chain(&data).copied())
            );
            let is_news = !code.is_empty() && !self.has_build_step();
            undone.push((Finding::new(Code::IgnoredUndone, message), is_news));
        }
        if undone.is_empty() {
            return Ok(());
        }
        let told: Vec<_> =
            undone.iter().map(|(it, _)| format!("{}; {}", it.message, it.hint)).collect();
        let notes = undone.into_iter().filter(|it| it.1).map(|(note, _)| Event::Noted(note));
        self.journal.finish(&format!("{step}/undone"), &told, notes.collect())
    }

    /// What was undone after the call `step`, for its role's next brief.
    pub fn undone_after(&self, step: &str) -> Result<Vec<String>> {
        Ok(self.journal.result(&format!("{step}/undone"))?.unwrap_or_default())
    }

    /// Says how to give the checkout the packages that `tree`, which has landed, newly needs.
    pub fn tell_of_new_packages(&self, step: &str, tree: &Oid) -> Result<()> {
        let [_, mut landed] = self.packages_of(tree)?;
        landed.retain(|kept| !kept.is_in_checkout);
        if landed.is_empty() || self.journal.result::<()>(step)?.is_some() {
            return Ok(());
        }
        let names: BTreeSet<_> = landed.iter().map(|kept| &kept.package.name).collect();
        let message =
            format!("the work needs packages that your checkout lacks: {}", text::list(names));
        let hint = format!("run {}", self.install_commands(&landed).join(", then "));
        self.workspace.mirror().leave_to_later_runs(landed)?;
        let note = Finding::new(Code::InstallNeeded, message).hint(hint);
        self.journal.emit_once(step, vec![Event::Noted(note)])
    }

    fn install_commands(&self, packages: &[KeptPackage]) -> Vec<String> {
        let mut commands = BTreeMap::<_, BTreeSet<&str>>::new();
        for Install { folder, command, arguments } in packages.iter().map(|it| &it.package.install)
        {
            commands.entry((folder, command)).or_default().insert(arguments);
        }
        let checkout = &self.workspace.checkout;
        let lines = commands.into_iter().map(|((folder, command), arguments)| {
            let line = format!("{command} {}", Vec::from_iter(arguments).join(" "));
            match checkout.top.join(folder) {
                folder if folder == checkout.root => format!("`{}`", line.trim_end()),
                folder => format!("`{}` in {}", line.trim_end(), folder.display()),
            }
        });
        lines.collect()
    }
}
