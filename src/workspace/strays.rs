//! Files in the work tree that no commit would hold.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::WalkDir;

use crate::stack::ecosystems::{self, holds_dependencies};

/// What editors and agent programs keep for themselves.
const PERSONAL: &[&str] = &[".idea", ".vscode", ".claude", ".opencode", ".DS_Store"];
/// An ignored folder with more entries is data, and is not searched for new ones.
const MOST_ENTRIES: usize = 20_000;

/// Each leading part of `path`: `a/`, `a/b/`, `a/b/c`.
fn leading_parts(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    folders.chain(Some(path).filter(|path| !path.ends_with('/')))
}

fn name_of(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

pub(super) fn is_cache(path: &str) -> bool {
    leading_parts(path).any(|part| ecosystems::is_never_committed(name_of(part)))
}

/// The leading part of an untracked path that keeps it out of commits, if one does.
pub(super) fn left_out_part<'p>(
    top: &Path,
    path: &'p str,
    ignored: &BTreeSet<String>,
) -> Option<&'p str> {
    let is_nested_repository = path.ends_with('/');
    leading_parts(path)
        .find(|part| ignored.contains(*part) || is_cache(part) || holds_dependencies(top, part))
        .or(is_nested_repository.then_some(path))
}

/// `left_out` and what its folders hold. A folder that was not searched also appears as `NAME/*`.
pub(super) fn expand(top: &Path, left_out: &BTreeSet<String>) -> BTreeSet<String> {
    let is_movable = |path: &str| {
        let is_personal = leading_parts(path).any(|part| PERSONAL.contains(&name_of(part)));
        !(holds_dependencies(top, path) || is_personal || path.ends_with(".swp"))
    };
    let mut all = BTreeSet::new();
    for entry in left_out.iter().filter(|entry| is_movable(entry)) {
        let mut found = Vec::new();
        let mut walk = WalkDir::new(top.join(entry)).follow_root_links(false).into_iter();
        while let Some(item) = walk.next().filter(|_| found.len() <= MOST_ENTRIES) {
            let Ok(item) = item else { continue };
            let Some(path) = item.path().strip_prefix(top).ok().and_then(Path::to_str) else {
                continue;
            };
            let is_folder = item.file_type().is_dir();
            let path =
                format!("{}{}", path.trim_end_matches('/'), if is_folder { "/" } else { "" });
            if is_folder && (!is_movable(&path) || ecosystems::is_output_folder(name_of(&path))) {
                walk.skip_current_dir();
            }
            found.extend(Some(path).filter(|path| is_movable(path)));
        }
        if found.len() > MOST_ENTRIES {
            found = vec![entry.clone(), format!("{entry}*")];
        }
        all.extend(found);
    }
    all
}
