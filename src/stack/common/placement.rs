//! What a stack needs to know to say where new tests for a file belong.

use std::collections::BTreeMap;

pub struct Placement<'a> {
    /// The file that is to be tested.
    pub target: &'a str,
    /// Its stem or, if it stands for its folder, the folder's name.
    pub subject: &'a str,
    /// All files of the project.
    pub files: &'a [String],
    /// Those of them that are tests in the target's language.
    pub tests: Vec<&'a str>,
    /// From 1. Each gives another name.
    pub number: usize,
}

impl Placement<'_> {
    /// The subject, followed by `gap` and the number unless that is 1.
    pub fn name(&self, gap: &str) -> String {
        let Self { subject, number, .. } = *self;
        if number == 1 { subject.to_owned() } else { format!("{subject}{gap}{number}") }
    }

    /// The folder of tests that shares most names with the target, and among those the fullest.
    pub fn usual_folder(&self) -> Option<&str> {
        let mut sizes = BTreeMap::<&str, usize>::new();
        self.tests.iter().for_each(|test| *sizes.entry(folder_of(test)).or_default() += 1);
        let is_shared = |part: &&str| self.target.split('/').any(|it| it == *part);
        let shared = |folder: &str| folder.split_terminator('/').filter(is_shared).count();
        let best = sizes.into_iter().max_by_key(|(folder, size)| (shared(folder), *size));
        best.map(|(folder, _)| folder)
    }
}

/// With its last slash.
pub fn folder_of(path: &str) -> &str {
    path.trim_end_matches(|c| c != '/')
}

/// The innermost folder above `path` that has a file ending in `manifest`.
pub fn package_of<'a>(path: &str, files: &'a [String], manifest: &str) -> &'a str {
    let folders = files.iter().filter(|it| it.ends_with(manifest)).map(|it| folder_of(it));
    folders.filter(|folder| path.starts_with(folder)).max_by_key(|it| it.len()).unwrap_or_default()
}
