//! Paths as git writes them: with `/`, from the project root. Nothing here touches a file.

use std::path::{Component, Path, PathBuf};

pub fn file_name(path: &str) -> &str {
    split_at_last(path, b'/').map_or(path, |(_, name)| name)
}

/// Without a slash at its end, and empty for the root.
pub fn folder(path: &str) -> &str {
    split_at_last(path, b'/').map_or("", |(folder, _)| folder)
}

/// A file's name up to its last dot.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    split_at_last(name, b'.').filter(|(stem, _)| !stem.is_empty()).map_or(name, |(stem, _)| stem)
}

pub fn extension(path: &str) -> &str {
    split_at_last(file_name(path), b'.').map_or("", |(_, extension)| extension)
}

/// Several times as quick as `rsplit_once` on text this short, and asked of every file in a tree.
fn split_at_last(text: &str, mark: u8) -> Option<(&str, &str)> {
    let place = text.bytes().rposition(|byte| byte == mark)?;
    Some((text.get(..place)?, text.get(place + 1..)?))
}

/// Whether `path` goes on from `outer` with a slash.
pub fn is_below(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether `path` is `place`, or lies in that folder.
pub fn is_within(path: &str, place: &str) -> bool {
    let place = place.trim_end_matches('/');
    path == place || is_below(path, place)
}

/// The path of what is called `relative` in `folder`. It begins with `..` if it leaves the root.
pub fn joined(folder: &str, relative: &str) -> String {
    let mut parts: Vec<_> = folder.split_terminator('/').collect();
    for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// An absolute path with each `..` resolved by its text, whatever links there are.
pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        match part {
            Component::ParentDir => drop(path.pop()),
            Component::CurDir => {}
            part => path.push(part),
        }
        path
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_apart_at_its_last_slash_and_dot() {
        let parts = |path| [folder, file_name, stem, extension].map(|part| part(path));
        assert_eq!(parts("a.b/c.test.js"), ["a.b", "c.test.js", "c.test", "js"]);
        assert_eq!(parts("a.b/Makefile"), ["a.b", "Makefile", "Makefile", ""]);
        assert_eq!(parts(".env"), ["", ".env", ".env", "env"]);
    }

    #[test]
    fn a_folder_holds_no_neighbour_that_begins_like_it() {
        assert_eq!(["a", "a/b", "ab"].map(|path| is_within(path, "a/")), [true, true, false]);
        assert_eq!(["a", "a/b", "ab"].map(|path| is_below(path, "a")), [false, true, false]);
    }

    #[test]
    fn dots_are_resolved_as_far_as_the_root() {
        assert_eq!(joined("a/b", "./../c/"), "a/c");
        assert_eq!(joined("a", "../../../c"), "../../c");
        assert_eq!(without_dots(Path::new("/a/b/../c")), Path::new("/a/c"));
    }
}
