//! The links through which a write would leave the copy.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustix::fs::{Access, access};

use super::Mirror;
use super::listing::{self, Kind};
use crate::domain::Oid;
use crate::error::Result;
use crate::paths;

/// As many as Linux follows.
const LONGEST_CHAIN: usize = 40;

pub struct OutwardLink {
    /// From the top.
    pub path: String,
    /// What has to be read-only.
    pub place: PathBuf,
    /// If its target does not, `place` is the folder in which a write would create it.
    pub exists: bool,
    pub is_committed: bool,
}

impl Mirror<'_> {
    /// Those of the copy, which holds `tree`. One that leads into another's place is left out.
    pub fn outward_links(&self, tree: &Oid) -> Result<Vec<OutwardLink>> {
        let shared = self.shared().into_iter().filter_map(|(path, real)| {
            let place = self.part_to_protect(real)?;
            Some(OutwardLink { path, place, exists: true, is_committed: false })
        });
        let mut links: Vec<_> = shared.collect();
        links.extend(self.committed_links(tree)?.into_iter().chain(self.neighbours_links()?));
        links.sort_by(|a, b| (!a.exists, &a.place).cmp(&(!b.exists, &b.place)));
        links.dedup_by(|later, first| later.place.starts_with(&first.place));
        Ok(links)
    }

    /// Those of submodules too. They are followed from the copy, where a relative one may lead
    /// elsewhere.
    pub fn committed_links(&self, tree: &Oid) -> Result<Vec<OutwardLink>> {
        let own = self.copy.links(tree)?.into_iter().filter(|(_, inside)| inside.is_none());
        let own = own.map(|(name, _)| paths::joined(&self.copy.prefix, &name));
        let outward = |path: String| self.outward(&self.copy.top.join(&path), path, true);
        Ok(own.chain(self.checkout.links_in_submodules(tree)?).filter_map(outward).collect())
    }

    /// The copy may not have its neighbours yet, so these are followed as it will get them.
    fn neighbours_links(&self) -> Result<Vec<OutwardLink>> {
        let mut links = listing::load(&self.neighbours_files())?;
        links.retain(|_, entry| entry.kind == Kind::Link);
        let Some(above) = self.checkout.top.parent().filter(|_| !links.is_empty()) else {
            return Ok(Vec::new());
        };
        let relocation = self.relocation(&self.last_inventory(), &[])?;
        let outward = |link: &Path| {
            let target = relocation.link(above, link, fs::read_link(above.join(link)).ok()?);
            // A relative one has stayed among the copies.
            let path = format!("../{}", link.display());
            self.outward(&target.is_absolute().then_some(target)?, path, false)
        };
        Ok(links.keys().map(Path::new).filter_map(outward).collect())
    }

    /// If a write to `link` would leave the copy and its neighbours.
    fn outward(&self, link: &Path, path: String, is_committed: bool) -> Option<OutwardLink> {
        let own = self.copy.top.parent().unwrap_or(&self.copy.top);
        let target = destination(link).filter(|it| !it.starts_with(own))?;
        let exists = target.exists();
        let place = match exists {
            true => self.part_to_protect(target)?,
            false => target.parent().filter(|it| !is_too_wide(it, &self.copy.top))?.to_owned(),
        };
        can_write(&place).then_some(OutwardLink { path, place, exists, is_committed })
    }

    fn part_to_protect(&self, place: PathBuf) -> Option<PathBuf> {
        match is_too_wide(&place, &self.copy.top) {
            true => Some(self.checkout.top.clone()).filter(|top| top.starts_with(&place)),
            false => Some(place),
        }
    }
}

/// Where a write to `link` ends up, whether that exists or not. `None` for a device or a loop.
pub(super) fn destination(link: &Path) -> Option<PathBuf> {
    let mut place = link.to_owned();
    for _ in 0..LONGEST_CHAIN {
        let folder = place.parent().and_then(|it| it.canonicalize().ok());
        // `/dev/stdout` leads to another file in each process.
        if folder.as_ref().is_some_and(|it| it == Path::new("/dev") || it.starts_with("/proc")) {
            return None;
        }
        let Some(folder) = folder else {
            return Some(place.canonicalize().unwrap_or_else(|_| paths::without_dots(&place)));
        };
        let Ok(target) = fs::read_link(&place) else {
            let to_be = || folder.join(place.file_name().unwrap_or_default());
            return Some(place.canonicalize().unwrap_or_else(|_| to_be()));
        };
        place = folder.join(target);
    }
    None
}

/// Whether `place` holds a folder that tools must write, and so cannot be made read-only.
pub(super) fn is_too_wide(place: &Path, copy: &Path) -> bool {
    let needed = [Some(copy.to_owned()), Some(env::temp_dir()), env::home_dir()];
    needed.into_iter().flatten().any(|it| it.canonicalize().unwrap_or(it).starts_with(place))
}

pub(super) fn can_write(place: &Path) -> bool {
    (place.is_file() || place.is_dir()) && access(place, Access::WRITE_OK).is_ok()
}
