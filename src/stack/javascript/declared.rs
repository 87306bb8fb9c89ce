//! What `package.json` declares.

use serde_json::Value;

use crate::domain::Requirement;
use crate::paths;
use crate::stack::common::ecosystem::Declaration;

const LISTS: &[&str] =
    &["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

pub fn is_manifest(path: &str) -> bool {
    paths::file_name(path) == "package.json"
}

pub fn declarations(text: &str) -> Vec<Declaration> {
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    let entries = LISTS.iter().filter_map(|list| manifest.get(list)?.as_object()).flatten();
    entries.map(|(name, range)| (Requirement::named(name), range.to_string())).collect()
}
