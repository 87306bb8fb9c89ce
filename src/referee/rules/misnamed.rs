//! Code that is only named like a test, such as a module for A/B tests or a template engine's.

use super::fixtures::is_reserved;
use super::words::{has_word, words};
use super::{FileKind, Layout};
use crate::paths::{file_name, folder, stem};
use crate::stack::source;
use crate::syntax::{Item, ItemKind};

/// Whether only its name marks the file as the tests', and it neither holds nor makes a test.
pub fn may_be_code(path: &str, text: &str) -> bool {
    source::is_test_by_name_alone(path)
        && source::imports(path, text).iter().all(|it| !source::is_test_module(path, &it.module))
        && source::outline(path, text).is_some_and(|outline| {
            outline.syntax_error.is_none() && outline.tests.iter().all(|it| it.assertions == 0)
        })
}

/// Whether the task is about the file. One that checks things, or only holds data, is the tests'
/// helper even so.
pub fn is_subject(path: &str, text: &str, task_text: &str) -> bool {
    let is_code = |it: &Item| matches!(it.kind, ItemKind::Function(_) | ItemKind::Declaration);
    has_word(task_text, file_name(path))
        && !checks_things(text)
        && source::outline(path, text).is_some_and(|outline| {
            outline.tests.is_empty()
                && (outline.items.is_empty() || outline.items.iter().any(is_code))
        })
}

fn checks_things(text: &str) -> bool {
    let text = text.to_lowercase();
    text.contains("assert") || text.contains("expect")
}

/// Whether the product's code among `files` imports it: from beside it, or by its folder's name.
pub fn is_imported(path: &str, files: &[(String, String)], layout: &Layout) -> bool {
    files.iter().filter(|(user, _)| is_product(user, layout)).any(|(user, text)| {
        source::imports(user, text).iter().any(|import| {
            let mut steps = import.module.split(['.', '/']).chain([import.original.as_str()]);
            let is_near = folder(user) == folder(path)
                || steps.clone().any(|step| step == file_name(folder(path)) && !step.is_empty());
            is_near && steps.any(|step| step == stem(path))
        })
    })
}

/// Whether the file is code that does not just set the tests or the tools up.
fn is_product(path: &str, layout: &Layout) -> bool {
    let sets_up = words(file_name(path)).iter().any(|it| matches!(&**it, "setup" | "config"));
    layout.kind(path) == FileKind::Source && !is_reserved(path) && !sets_up
}
