//! What a test uses, through the helpers, fixtures and hooks of its own file.

use std::collections::BTreeSet;

use super::file::File;
use super::part::Part;
use super::tree::{Import, Node, Shape};

pub struct Reach<'f, 'a> {
    pub helpers: Vec<&'f Part<'a>>,
    pub modules: BTreeSet<String>,
    pub uses_unknown: bool,
}

impl<'f, 'a> Reach<'f, 'a> {
    pub fn of(test: &'f Part<'a>, file: &'f File<'a>) -> Self {
        let mut reach = Self { helpers: Vec::new(), modules: BTreeSet::new(), uses_unknown: false };
        reach.helpers.extend(file.hooks().filter(|hook| test.names.starts_with(hook.scope())));
        let mut pending: Vec<_> = reach.helpers.iter().copied().chain([test]).collect();
        while let Some(part) = pending.pop() {
            for used in reach.note_uses(part, file) {
                let is_code = !file.is_test && !used.test_only;
                if is_code {
                    reach.note_unknown(file);
                }
                let is_new = used.node != test.node
                    && !reach.helpers.iter().any(|known| known.node == used.node);
                if is_new && (!is_code || used.scope() == test.scope()) {
                    reach.helpers.push(used);
                    pending.push(used);
                }
            }
        }
        for import in file
            .imports
            .iter()
            .filter(|import| import.ambient && !file.vocabulary().is_toolkit(&import.module))
        {
            reach.modules.insert(import.module.clone());
            reach.uses_unknown = true;
        }
        reach.modules.retain(|module| !file.mocked.contains(module));
        reach
    }

    /// Records where the names in `part` come from, and returns those of this file's parts.
    fn note_uses(&mut self, part: &Part<'a>, file: &'f File<'a>) -> Vec<&'f Part<'a>> {
        let mut words: BTreeSet<_> = part.needs.iter().map(String::as_str).collect();
        self.uses_unknown |= words.iter().any(|need| file.definitions(need).next().is_none());
        for node in part.nodes().flat_map(Node::descendants) {
            file.language().imports(node).iter().for_each(|import| self.note_import(import, file));
            if node.is(Shape::Name) {
                self.note_origin(node, file);
            }
            if node.is_word() {
                words.insert(node.text());
            }
        }
        self.uses_unknown |= file.vocabulary().launchers.iter().any(|word| words.contains(word));
        words.into_iter().flat_map(|word| meanings(word, part, file)).collect()
    }

    /// Any glob import may have brought the name in.
    fn note_unknown(&mut self, file: &File) {
        self.modules.extend(file.globs().map(|glob| glob.module.clone()));
        self.uses_unknown = true;
    }

    fn note_origin(&mut self, name: Node, file: &File) {
        let mut imports =
            file.imports.iter().filter(|import| import.name == name.text()).peekable();
        if imports.peek().is_none() && !file.knows(name.text()) {
            // Only a module can start a path without being bound.
            if name.role() == "path" && name.text().starts_with(char::is_lowercase) {
                self.modules.insert(name.text().to_owned());
            } else {
                self.note_unknown(file);
            }
        }
        imports.for_each(|import| self.note_import(import, file));
    }

    fn note_import(&mut self, import: &Import, file: &File) {
        let launchers = file.vocabulary().launchers;
        self.uses_unknown |=
            launchers.has_module(&import.module) || launchers.has(&import.original);
        self.modules.insert(import.module.clone());
    }
}

/// The definitions that `word` may stand for in `user`. One among the tests hides the code's.
fn meanings<'f, 'a>(word: &str, user: &Part, file: &'f File<'a>) -> Vec<&'f Part<'a>> {
    let is_near = |part: &&Part| part.test_only && part.scope() == user.scope();
    let has_path = || {
        let mut nodes = user.nodes().flat_map(Node::descendants);
        nodes.any(|node| node.is(Shape::Label) && node.text() == word)
    };
    let near: Vec<_> = file.definitions(word).filter(is_near).collect();
    if near.is_empty() || has_path() { file.definitions(word).collect() } else { near }
}
