//! A stamp of all that a copy gets from the checkout besides a tree.

use std::path::Path;

use super::inventory::{self, Inventory};
use super::untracked::GitsList;
use super::{Mirror, OutsideEnvironment};
use crate::config::{Config, WorktreeConfig};
use crate::domain::Oid;
use crate::error::Result;
use crate::workspace::Repo;

/// It changes with any of those files. `None` if the tests on `tree` can also reach others: beside
/// the checkout, or through a link.
pub fn stamp(checkout: &Repo, tree: &Oid, config: &Config) -> Result<Option<Oid>> {
    let (nowhere, WorktreeConfig { copy, share, .. }) = (checkout.cache(), &config.worktree);
    let neighbours = Mirror::new(checkout, checkout, &nowhere, &nowhere).named_by_manifests()?;
    let reaches_others = !share.is_empty()
        || copy.iter().any(|path| path.starts_with(".."))
        || neighbours.iter().any(|path| checkout.top.join(path).exists())
        || checkout.links(tree)?.iter().any(|(_, inside)| inside.is_none());
    if reaches_others {
        return Ok(None);
    }
    let listed = GitsList::of(checkout)?;
    let (found, files) =
        inventory::take(checkout, &nowhere, &config.worktree, Inventory::default(), &listed)?;
    let outside =
        OutsideEnvironment::of(checkout, config).map(|OutsideEnvironment { folder, .. }| {
            let place = folder.strip_prefix("/").unwrap_or(&folder).to_string_lossy().into_owned();
            OutsideEnvironment { folder, place }.layer(Path::new("/").into())
        });
    let packages = outside.transpose()?.map(|layer| layer.entries);
    let facts = format!("{:?}", (found.uncommitted, files, packages));
    Ok(found.shared.is_empty().then(|| Oid::of(facts.as_bytes())))
}
