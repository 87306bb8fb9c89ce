//! Telling whether a turn edited a package that it installed, by installing that once more.

use std::collections::{BTreeMap, BTreeSet};

use super::{Session, open_folders};
use crate::domain::{Code, Finding, Oid, Package};
use crate::error::Result;
use crate::journal::Event;
use crate::process::Process;
use crate::stack::common::changes::IgnoredChanges;
use crate::stack::ecosystems;
use crate::{disk, text};

impl Session<'_> {
    /// The places of those `packages` that a fresh clone of `tree` would get in another form.
    pub(super) fn edited_packages<'p>(
        &self,
        changes: &dyn IgnoredChanges,
        packages: impl Iterator<Item = &'p Package>,
        tree: &Oid,
    ) -> Result<BTreeSet<&'p Vec<String>>> {
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for package in packages {
            let Some(place) = package.places.first() else { continue };
            let Some(fresh) = ecosystems::fresh_install(place) else { continue };
            by_folder.entry(&package.install.folder).or_default().push((package, place, fresh));
        }
        let mut edited = BTreeSet::new();
        for (folder, packages) in by_folder {
            let Some((.., fresh)) = packages.first() else { continue };
            let clone = disk::temporary_folder()?;
            self.repo().export(tree, clone.path())?;
            let _opened = open_folders([clone.path()])?;
            let (folder, log) = (clone.path().join(folder), self.new_log("install")?);
            let command = (fresh.command)(&folder);
            self.journal.watcher.activity(&format!("running {command} in a fresh clone"));
            let is_installed = folder.is_dir()
                && Process::shell(command, &folder).run(&log, self.config.test.timeout)?.success();
            let mut unknown = BTreeSet::new();
            for (package, place, fresh) in packages {
                let compare =
                    || (fresh.is_same)(&changes.top().join(place), &clone.path().join(place));
                match is_installed.then(compare).flatten() {
                    Some(true) => {}
                    Some(false) => drop(edited.insert(&package.places)),
                    None => drop(unknown.insert(&package.name)),
                }
            }
            if !unknown.is_empty() {
                let unknown = text::list(unknown);
                let message = format!(
                    "`{command}` in a fresh clone did not give these packages, so an edit to them \
                     may have been missed: {unknown}"
                );
                let note = Finding::new(Code::CheckUnavailable, message)
                    .hint(format!("its output is in {}", log.display()));
                self.journal
                    .emit_once(&format!("not-installed/{unknown}"), vec![Event::Noted(note)])?;
            }
        }
        Ok(edited)
    }
}
