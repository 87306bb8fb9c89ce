//! Moves inline tests and doc tests from one version of a file to another.

use super::edit;
use super::edit::Edit;
use super::file::File;
use super::part::{Doc, Part, Role};

pub fn with_docs_of(code: &File, docs: &File) -> String {
    let (source, language) = (code.root.tree, code.language());
    let mut offered = language.docs(docs);
    let replacement = |Doc { owner, range }| {
        let theirs = offered.remove(offered.iter().position(|it| it.owner == owner)?);
        let text = docs.root.tree.text(theirs.range);
        let before = source.text(0..range.start).rsplit('\n').next()?;
        let gap = match (range.is_empty(), before.trim().is_empty()) {
            (false, _) => String::new(),
            (true, true) => format!("\n{before}"),
            (true, false) => return None,
        };
        let differs = !text.is_empty() && text != source.text(range.clone());
        differs.then(|| Edit::replace(range, format!("{text}{gap}")))
    };
    edit::apply(source.source(), language.docs(code).into_iter().filter_map(replacement).collect())
}

pub fn with_tests_of(code: &File, tests: &File) -> String {
    let (source, donor) = (code.root.tree.source(), tests.root.tree);
    let (old, new) = (regions(code), regions(tests));
    let text_of = |part: &&Part| part.node.tree.text(part.range()).to_owned();
    if old.iter().map(text_of).eq(new.iter().map(text_of)) {
        return source.to_owned();
    }
    if [code, tests].iter().all(|file| file.parts.iter().all(|part| part.test_only)) {
        return donor.source().to_owned();
    }
    let mut edits: Vec<_> = old.iter().map(|part| Edit::replace(part.range(), "")).collect();
    for part in new {
        if let Some(end) = end_of_scope(code, part.scope()) {
            edits.push(Edit::replace(end..end, format!("\n{}\n", donor.text(part.range()))));
        }
    }
    edit::apply(source, edits)
}

/// The outermost parts that exist only for tests.
fn regions<'f, 'a>(file: &'f File<'a>) -> Vec<&'f Part<'a>> {
    let mut regions: Vec<&Part> = Vec::new();
    for part in file.parts.iter().filter(|part| part.test_only) {
        if !regions.last().is_some_and(|outer| outer.node.contains(part.node)) {
            regions.push(part);
        }
    }
    regions
}

/// Where members can be added to the module or type with these names, if the file has it.
fn end_of_scope(file: &File, names: &[String]) -> Option<usize> {
    if names.is_empty() {
        return Some(file.root.tree.source().len());
    }
    let is_scope = |part: &&Part| {
        matches!(part.role, Role::Group | Role::Class) && part.names == names && !part.test_only
    };
    Some(file.parts.iter().find(is_scope)?.holes.first()?.tokens().last()?.range().start)
}
