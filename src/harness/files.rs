//! Lists and reads the files of the tree under test. What cannot be read is taken to be empty.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::paths::{file_name, without_dots};
use crate::pattern::is_one_of;

pub const ANY_DEPTH: usize = usize::MAX;

pub struct Entry {
    /// From the folder that was listed.
    pub path: String,
    /// A link to a folder is none.
    pub is_folder: bool,
}

impl Entry {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// Whether its name begins with a dot, or is one of `names`.
    pub fn is_hidden_or(&self, names: &str) -> bool {
        self.name().starts_with('.') || is_one_of(self.name(), names)
    }
}

/// All that lies at most `depth` steps below `folder`, sorted. A skipped folder is not entered.
pub fn below<F: Fn(&Entry) -> bool>(
    folder: &Path,
    depth: usize,
    is_skipped: F,
) -> impl Iterator<Item = Entry> + use<F> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name();
    let (folder, mut walk) = (folder.to_owned(), walk.into_iter());
    let describe = move |found: &DirEntry| {
        let path = found.path().strip_prefix(&folder).ok()?.to_str()?.to_owned();
        Some(Entry { path, is_folder: found.file_type().is_dir() })
    };
    std::iter::from_fn(move || {
        loop {
            let Ok(found) = walk.next()? else { continue };
            match describe(&found).filter(|entry| depth > 0 && !is_skipped(entry)) {
                None if found.file_type().is_dir() => walk.skip_current_dir(),
                None => {}
                entry => return entry,
            }
        }
    })
}

/// What lies in `folder` itself, sorted.
pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    paths_in(folder).into_iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()))
}

pub fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// `path` from `root`, if it lies below that.
pub fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(without_dots(path).strip_prefix(root).ok()?.to_str()?.to_owned())
}

/// `from` and the folders above it, as far as `top`.
pub fn folders_up<'a>(from: &'a Path, top: &Path) -> impl Iterator<Item = &'a Path> {
    from.ancestors().take_while(move |folder| folder.starts_with(top))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn a_skipped_folder_hides_what_it_holds_and_nothing_beside_it() {
        let files = [".git/x", "a/out/x", "a/z/x", "b", "out/x", "z"].map(|path| (path, ""));
        let folder = folder_with(&files);
        let listed = |depth| {
            let entries = below(folder.path(), depth, |it| it.is_hidden_or("out"));
            entries.map(|it| it.path).collect::<Vec<_>>().join(" ")
        };
        assert_eq!([0, 1, 2, ANY_DEPTH].map(listed), ["", "a b z", "a a/z b z", "a a/z a/z/x b z"]);
    }
}
