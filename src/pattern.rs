//! Matching text and paths against word lists, globs and regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;

use crate::paths::file_name;

/// Compiled once, and only when needed. `None` if a project's own pattern is not valid.
pub fn compiled(pattern: &str) -> Option<Rc<Regex>> {
    thread_local!(static KNOWN: RefCell<HashMap<String, Option<Rc<Regex>>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        let compile = || Regex::new(pattern).ok().map(Rc::new);
        known.entry(pattern.to_owned()).or_insert_with(compile).clone()
    })
}

pub fn matches(pattern: &str, text: &str) -> bool {
    compiled(pattern).is_some_and(|regex| regex.is_match(text))
}

/// The groups of each match. One that took no part is empty.
pub fn groups<const N: usize>(pattern: &str, text: &str) -> Vec<[String; N]> {
    let Some(regex) = compiled(pattern) else { return Vec::new() };
    let groups = |found: regex::Captures| {
        std::array::from_fn(|at| found.get(at + 1).map_or("", |it| it.as_str()).to_owned())
    };
    regex.captures_iter(text).map(groups).collect()
}

/// Whether `word` is in a list that spaces separate.
pub fn is_one_of(word: &str, words: &str) -> bool {
    // The first search is far quicker, and settles most words.
    words.contains(word) && words.split_ascii_whitespace().any(|it| it == word)
}

/// Whether `path` has one of `names`. A name may hold one `*`, and with a `/` it is a whole path.
pub fn is_named(names: &str, path: &str) -> bool {
    let own = file_name(path);
    // Whole trees are sorted by such lists, and the last letter settles most names.
    let may_fit =
        |name: &&str| name.ends_with('*') || name.as_bytes().last() == path.as_bytes().last();
    names.split_ascii_whitespace().filter(may_fit).any(|name| {
        let path = if name.contains('/') { path } else { own };
        name.split_once('*').map_or(name == path, |(start, end)| {
            path.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
        })
    })
}

/// A regular expression for the paths that a glob names, with all that lies below them.
pub fn of_glob(glob: &str) -> String {
    let glob = glob.trim_start_matches("./").trim_matches('/');
    let regex = globset::Glob::new(glob).map_or(regex::escape(glob), |it| it.regex().to_owned());
    format!("{}(/|$)", regex.trim_start_matches("(?-u)").trim_end_matches('$'))
}

/// Whether an entry in a list of files, which is a glob or a regular expression, names one of these.
pub fn names_any<'a>(entry: &str, mut paths: impl Iterator<Item = &'a str>) -> bool {
    let pattern = match entry.contains(['^', '$', '\\', '|']) || entry.contains(".*") {
        true if compiled(entry).is_some() => entry.to_owned(),
        _ if entry == "." => String::new(),
        _ if entry.starts_with('/') => of_glob(entry),
        _ => of_glob(&format!("**/{}", entry.trim_start_matches(['!']).trim_start_matches("./"))),
    };
    compiled(&pattern).is_some_and(|regex| paths.any(|path| regex.is_match(path)))
}

/// A list of words that spaces separate.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        is_one_of(word, self.0)
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    /// Whether `path` has one of these names, as in [`is_named`].
    pub fn has_file(self, path: &str) -> bool {
        is_named(self.0, path)
    }

    /// Whether `module` is one of these, or lies within one.
    pub fn has_module(self, module: &str) -> bool {
        let is_boundary = |rest: &str| rest.is_empty() || rest.starts_with(['.', '/', ':']);
        self.iter().any(|known| module.strip_prefix(known).is_some_and(is_boundary))
    }
}

/// In the first match, the first group that took part, or else the whole match.
pub fn first_group<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
    let groups = compiled(pattern)?.captures(text)?;
    groups.iter().skip(1).flatten().next().or(groups.get(0)).map(|group| group.as_str())
}

/// Whether a glob matches, where `*` does not cross a slash.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    let glob = globset::GlobBuilder::new(glob).literal_separator(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(path))
}
