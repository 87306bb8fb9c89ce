//! An installed package. Paths in it are from the top of the checkout.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Oid;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub novelty: Novelty,
    pub requires: Vec<Requirement>,
    /// The manifest that it was installed from, if it is the project itself or all its packages.
    pub follows: Option<String>,
    /// Its files and folders.
    pub places: Vec<String>,
    /// What its installer took away.
    pub replaces: Vec<String>,
    /// The user's folder for it and its like. It is absolute if it lies outside the checkout.
    pub folder: String,
    pub install: Install,
}

/// How a person installs a package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Install {
    pub folder: String,
    pub command: String,
    /// What names the package to `command`. Empty if that reads the manifest.
    pub arguments: String,
}

impl Install {
    pub fn from_manifest(folder: &str, command: &str) -> Self {
        Self { folder: folder.to_owned(), command: command.to_owned(), arguments: String::new() }
    }
}

/// What a turn did to a package.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Novelty {
    #[default]
    Unchanged,
    Added,
    /// Another version was in its place.
    Replaced,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Requirement {
    pub name: String,
    /// The optional parts of that package that are asked for.
    pub extras: BTreeSet<String>,
    /// The optional parts of the requiring package that need it. Empty if it is always needed.
    pub only_for: BTreeSet<String>,
}

/// Why a fresh install would bring a package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InstallReason {
    /// The manifests name it, or a package that needs it, in these words.
    Declared { name: String, words: BTreeSet<String> },
    /// A lock file pins it, or a package that needs it.
    Locked { name: String, version: String },
    /// It was installed from this version of a manifest.
    Follows { manifest: String, text: Oid },
}

impl Package {
    /// The same for every way to spell a name.
    pub fn normal_name(name: &str) -> String {
        name.to_lowercase().replace(['_', '.'], "-")
    }
}

impl Requirement {
    pub fn named(name: &str) -> Self {
        Self { name: Package::normal_name(name), ..Self::default() }
    }
}
