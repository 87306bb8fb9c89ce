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
    /// Words in lower case for the part of the subject that the file is about. Empty for all of it.
    pub topic: &'a [String],
    /// From 1. Each gives another name.
    pub number: usize,
}

impl Placement<'_> {
    /// The subject, the topic, and the number unless that is 1. With no `gap`, words get capitals.
    pub fn name(&self, gap: &str) -> String {
        let spelled = |word: &String| {
            let mut letters = word.chars();
            let first = letters.next().into_iter().flat_map(char::to_uppercase);
            if gap.is_empty() { first.chain(letters).collect() } else { word.clone() }
        };
        let number = (self.number > 1).then(|| self.number.to_string());
        let words = self.topic.iter().map(spelled).chain(number);
        words.fold(self.subject.to_owned(), |name, word| format!("{name}{gap}{word}"))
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
