//! Tells the tests' helpers from the product's code, in a folder whose name could mean either.

use std::collections::BTreeSet;

use super::fixtures::is_reserved;
use super::words::has_word;
use super::{FileKind, Layout};
use crate::paths::{file_name, folder, is_below, is_within, stem};
use crate::stack::common::conventions::SharedFolder;
use crate::stack::source;

pub struct Evidence<'a> {
    pub shared: &'a SharedFolder,
    /// The code in the folder, and the files elsewhere that have its name in them.
    pub files: &'a [(String, String)],
    /// The files in which the runner finds tests.
    pub collected: &'a BTreeSet<String>,
    pub layout: &'a Layout,
    pub task_text: &'a str,
}

/// Where the folder holds tests of code outside it: those of its files that the product cannot
/// reach, that have no tests of their own, and that the task is not about.
pub fn helpers(evidence: &Evidence) -> Vec<String> {
    let Evidence { shared, files, collected, layout, task_text } = *evidence;
    let uses = |(path, text): &(String, String)| (shared.paths_used_by)(path, text);
    let (inside, outside): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| is_below(path, shared.name));
    let (tests, mut helpers): (Vec<_>, Vec<_>) = inside
        .iter()
        .copied()
        .partition(|(path, _)| collected.contains(path) || source::is_test_path(path));
    let is_own_test = |test: &str, path: &str| {
        let rest = file_name(test).strip_prefix(stem(path));
        folder(test) == folder(path) && rest.is_some_and(|it| it.starts_with('.'))
    };
    let is_subject = |(path, _): &mut &(String, String)| {
        has_word(task_text, path) || tests.iter().any(|(test, _)| is_own_test(test, path))
    };
    let is_of_product = |(path, _): &&(String, String)| match layout.kind(path) {
        FileKind::Source => !is_reserved(path) && !(shared.is_for_a_tool)(path),
        kind => kind == FileKind::Manifest,
    };
    let mut product: Vec<_> = helpers.extract_if(.., is_subject).collect();
    product.extend(outside.into_iter().filter(is_of_product));
    while let Some(user) = product.pop() {
        let used = uses(user);
        product.extend(helpers.extract_if(.., |(path, _)| used.iter().any(|it| means(it, path))));
    }

    let tests_other_code = |file: &&(String, String)| {
        let is_outside =
            |it: &String| !is_within(it, shared.name) && !source::is_toolkit_module(&file.0, it);
        uses(file).iter().any(is_outside)
    };
    if tests.is_empty() || !tests.iter().chain(&helpers).any(tests_other_code) {
        return Vec::new();
    }
    helpers.into_iter().map(|(path, _)| path.clone()).collect()
}

/// An import may leave out the extension or give another, name a folder, or be a pattern.
fn means(used: &str, path: &str) -> bool {
    if let Some((start, _)) = used.split_once('*') {
        return start.contains('/') && path.starts_with(start);
    }
    folder(used) == folder(path) && [file_name(used), stem(used)].contains(&stem(path))
        || used == folder(path) && source::is_folder_module(stem(path))
}
