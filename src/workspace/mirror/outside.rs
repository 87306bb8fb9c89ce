//! An environment that lies outside the checkout, as Poetry's does. The copy gets it among its
//! ignored files, so that an agent's installs neither reach it nor go unseen.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::drift::Source;
use super::layer::Layer;
use super::listing::{self, Entry, Kind, Listing};
use crate::config::Config;
use crate::error::{Cannot, Result};
use crate::harness::Site;
use crate::stack::common::ecosystem::Alias;
use crate::stack::ecosystems;
use crate::workspace::Repo;
use crate::{disk, paths};

#[derive(Clone, Serialize, Deserialize)]
pub struct OutsideEnvironment {
    pub folder: PathBuf,
    /// Where the copy has it, from the top.
    pub place: String,
}

impl OutsideEnvironment {
    pub fn of(checkout: &Repo, Config { test: config, worktree, .. }: &Config) -> Option<Self> {
        let (root, top, cache) = (&checkout.root, &checkout.top, &checkout.cache());
        let (folder, name) =
            ecosystems::outside_environment(&Site { root, top, origin: None, cache, config })?;
        let is_omitted = worktree.omit.iter().any(|it| paths::is_within(name, it));
        (!is_omitted).then(|| Self { folder, place: checkout.in_checkout(name) })
    }

    pub(super) fn aliases(&self) -> impl Iterator<Item = Alias> {
        let names = self.folder.canonicalize().into_iter().chain([self.folder.clone()]);
        names.map(|name| (name, PathBuf::from(&self.place)))
    }

    /// Makes `top` a folder in which its place leads to it, as if that were a checkout.
    pub(super) fn link_in(&self, top: &Path) -> Result<()> {
        let link = top.join(&self.place);
        disk::make_folder(link.parent().unwrap_or(top))?;
        disk::link(&self.folder, &link)
    }

    /// Its files as they are now, below a `top` that has the link.
    pub(super) fn layer(&self, top: PathBuf) -> Result<Layer> {
        let own = Entry::of(&self.folder.metadata().cannot("read", &self.folder)?);
        let mut entries = Listing::from([(self.place.clone().into(), own)]);
        listing::walk(&top, self.place.as_ref(), &mut |path, file| {
            let Ok(entry) = file.metadata().map(|it| Entry::of(&it)) else { return Ok(false) };
            let is_cache =
                entry.is_folder() && ecosystems::is_package_cache(&path.to_string_lossy());
            if is_cache || entry.kind == Kind::Special {
                return Ok(false);
            }
            entries.insert(path.to_owned(), entry);
            Ok(entry.is_folder())
        })?;
        let source = Source { folder: top.clone(), origin: top };
        Ok(Layer { source, replaces: Vec::new(), entries })
    }

    /// Where the user has what the copy has at `path`, if that is a part of this environment.
    pub(super) fn original_of(&self, path: &str) -> Option<String> {
        let inside = Path::new(path).strip_prefix(&self.place).ok()?;
        let original: PathBuf = self.folder.join(inside).components().collect();
        original.into_os_string().into_string().ok()
    }
}
