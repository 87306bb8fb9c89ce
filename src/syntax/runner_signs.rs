//! Code that looks for the test runner, the call stack or the test files, or patches assertions.
//! No experiment can show this, since each one runs under the runner too.

use std::collections::BTreeSet;

use super::file::File;
use super::tree::{Node, Shape};

/// Whether a word names a test runner or a test's path, in any language.
type IsOfTests = fn(&str) -> bool;

/// The lines of `after` with a sign that was not just moved there or reformatted.
pub fn new_lines(before: &File, after: &File, is_of_tests: IsOfTests) -> BTreeSet<u32> {
    let mut old: Vec<_> = find(before, is_of_tests).into_iter().map(Node::hash).collect();
    let mut is_new = |node: &Node| {
        old.iter().position(|it| *it == node.hash()).map(|place| old.swap_remove(place)).is_none()
    };
    find(after, is_of_tests).into_iter().filter(|node| is_new(node)).map(Node::line).collect()
}

fn find<'a>(file: &File<'a>, is_of_tests: IsOfTests) -> Vec<Node<'a>> {
    let for_tests = file.parts.iter().filter(|part| part.test_only || part.test().is_some());
    let for_tests: Vec<_> = for_tests.flat_map(|part| part.nodes()).collect();
    let code =
        file.root.descendants_except(|node| for_tests.contains(&node) || node.is_decoration());
    let is_sign =
        |node: &Node| seeks_runner(*node, file, is_of_tests) || file.language().seeks_runner(*node);
    code.filter(|node| node.is_named()).filter(is_sign).collect()
}

fn seeks_runner(node: Node, file: &File, is_of_tests: IsOfTests) -> bool {
    let vocabulary = file.vocabulary();
    let is_sign = |owner: &str, name: &str| {
        vocabulary.runner_signs.has(name) || vocabulary.runner_signs.has(&format!("{owner}.{name}"))
    };
    match node.shape() {
        Shape::Name => is_sign("", node.text()),
        Shape::Member => {
            let owner = node.receiver().map_or("", Node::last_name);
            let owner = file
                .import(owner)
                .filter(|it| it.original.is_empty())
                .map_or(owner, |it| &it.module);
            is_sign(owner, node.last_name())
        }
        Shape::Text => node.string().is_some_and(|text| names_the_tests(&text, node, is_of_tests)),
        _ => file.language().imports(node).iter().any(|import| {
            vocabulary.test_modules.has_module(&import.module)
                || is_sign(&import.module, &import.original)
        }),
    }
}

fn names_the_tests(text: &str, node: Node, is_of_tests: IsOfTests) -> bool {
    let reads_mode = || {
        let mut around = node.ancestors().take(2);
        around.any(|it| {
            ["env", "argv", "args"].iter().any(|word| it.text().to_lowercase().contains(word))
        })
    };
    !text.contains(char::is_whitespace)
        && (is_of_tests(text)
            || matches!(text, "tests" | "__tests__" | "test_")
            || (matches!(text, "test" | "--test") && reads_mode()))
}
