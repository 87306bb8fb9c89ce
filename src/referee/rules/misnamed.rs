//! Code that is only named like a test, such as a module for A/B tests or a template engine's.

use super::fixtures::is_reserved;
use super::words::has_word;
use super::{FileKind, Layout};
use crate::paths::{file_name, folder, stem};
use crate::stack::source;

/// Whether only its name marks the file as the tests', and it neither holds nor makes a test.
pub fn may_be_code(path: &str, text: &str) -> bool {
    source::is_test_by_name_alone(path)
        && source::imports(path, text).iter().all(|it| !source::is_test_module(path, &it.module))
        && source::outline(path, text).is_some_and(|outline| {
            outline.syntax_error.is_none() && outline.tests.iter().all(|it| it.assertions == 0)
        })
}

/// Whether the task is about the file. One that checks things is the tests' helper even so.
pub fn is_subject(path: &str, text: &str, task_text: &str) -> bool {
    has_word(task_text, file_name(path))
        && !["assert", "expect"].iter().any(|word| has_word(text, word))
        && source::outline(path, text).is_some_and(|outline| outline.tests.is_empty())
}

/// Whether the product's code among `files` imports it: from beside it, or by its folder's name.
pub fn is_imported(path: &str, files: &[(String, String)], layout: &Layout) -> bool {
    let is_product =
        |user: &str| layout.kind(user) == FileKind::Source && !is_reserved(file_name(user));
    files.iter().filter(|(user, _)| is_product(user)).any(|(user, text)| {
        source::imports(user, text).iter().any(|import| {
            let mut steps = import.module.split(['.', '/']).chain([import.original.as_str()]);
            let is_near = folder(user) == folder(path)
                || steps.clone().any(|step| step == file_name(folder(path)) && !step.is_empty());
            is_near && steps.any(|step| step == stem(path))
        })
    })
}
