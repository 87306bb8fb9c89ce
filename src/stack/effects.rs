//! Whether running some files could write or delete anything, for machines that cannot confine them.
//!
//! A mutant of a pure function can make its caller delete more, so all that the tests can reach counts.

use std::collections::BTreeSet;

use super::source::any_stack;
use crate::text;

/// A file that `start` leads to, and the word in it by which it could write. One file leads to
/// another if it has that one's name, or its folder's, anywhere in its text.
pub fn first_writer<'a>(
    start: &[&str],
    files: &'a [(String, String)],
) -> Option<(&'a str, &'a str)> {
    let (mut next, mut rest): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| start.contains(&path.as_str()));
    while let Some((path, text)) = next.pop() {
        let words: BTreeSet<_> = text::identifiers(text).collect();
        if let Some(word) = words.iter().find(|word| any_stack(|it| it.writing_names.has(word))) {
            return Some((path, word));
        }
        let is_named = |name: &str| {
            let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
            text::identifiers(stem).all(|word| words.contains(word))
        };
        next.extend(rest.extract_if(.., |(other, _)| other.rsplit('/').take(2).any(is_named)));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_counts_only_if_the_tests_lead_to_it() {
        let files = [
            ("tests/test_age.py", "from age import is_old"),
            ("tests/test_purge.py", "from purge import purge"),
            ("app/age.py", "def is_old(days): return days > 30"),
            ("app/purge.py", "import age, disk"),
            ("app/disk.py", "import shutil"),
        ];
        let files = files.map(|(path, text)| (path.to_owned(), text.to_owned()));
        assert_eq!(first_writer(&["app/age.py", "tests/test_age.py"], &files), None);
        let found = first_writer(&["app/age.py", "tests/test_purge.py"], &files);
        assert_eq!(found, Some(("app/disk.py", "shutil")));
    }
}
