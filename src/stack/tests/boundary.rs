//! Keeps the facts about languages and their tools inside `stack/`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::paths::{extension, file_name};
use crate::pattern::Words;
use crate::stack::{list, project, runner, source, tools};
use crate::syntax::file::File;

/// Each place that may name a language's files or tools, and why.
const EXEMPT: &[(&str, &str)] =
    &[("cli/demo.rs", "it writes the demo's project, which is in Rust")];
/// Names of tools and files that are also ordinary words, or belong to git or provegreen.
const ORDINARY: Words = Words("command coverage nr workspaces .gitignore index.lock");

fn tool_names() -> BTreeSet<&'static str> {
    let runners = runner::kinds().map(|kind| kind.name);
    let checks = tools::all().map(|it| it.tool.name).filter(|name| !name.contains(' '));
    let script_runners = tools::script_runners().flat_map(|it| it.programs.split_whitespace());
    let commands = project::usual_commands().into_iter().filter_map(|it| it.split(' ').next());
    let folders = list::conventions().flat_map(|it| it.manifests.library_folders.iter());
    let made = list::all().map(|stack| stack.ecosystem);
    let made =
        made.flat_map(|it| [it.packages.folders, it.caches.never_committed, it.caches.endings]);
    let folders = folders.chain(made.flat_map(Words::iter));
    runners.chain(checks).chain(script_runners).chain(commands).chain(folders).collect()
}

/// The strings in Rust code, outside its tests, that are a tool's name or name a stack's files.
fn facts_in(code: &str) -> Vec<String> {
    let tools = tool_names();
    let names_a_file = |word: &str| {
        let is_manifest = project::is_manifest(word) || project::is_manifest_even_among_tests(word);
        !extension(word).is_empty() && (source::is_source_path(word) || is_manifest)
    };
    let is_fact = |text: &String| {
        let is_extension = !text.contains('.') && source::is_source_path(&format!("a.{text}"));
        let mut words = text.split_whitespace().filter(|it| !ORDINARY.has(file_name(it)));
        !ORDINARY.has(text)
            && (is_extension
                || tools.contains(text.trim_end_matches('/'))
                || words.any(names_a_file))
    };
    let strings = |file: &File| {
        let code = file.parts.iter().filter(|part| !part.test_only);
        let nodes = code.flat_map(|it| it.node.descendants_except(|node| it.holes.contains(&node)));
        nodes.filter_map(|node| node.string()).filter(is_fact).collect()
    };
    source::conventions("a.rs").source("a.rs", code).unwrap().read(strings).unwrap()
}

#[test]
fn nothing_outside_the_stacks_names_an_extension_or_a_tool() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        let is_exempt = path.starts_with("stack/")
            || source::is_test_path(path)
            || EXEMPT.iter().any(|it| path.starts_with(it.0));
        if extension(path) == "rs" && !is_exempt {
            let facts = facts_in(&fs::read_to_string(entry.path()).unwrap());
            found.extend(facts.iter().map(|fact| format!("{path}: {fact:?}")));
        }
    }
    assert!(found.is_empty(), "move these into a stack's conventions: {found:#?}");
}

#[test]
fn each_way_of_naming_a_stack_is_noticed() {
    let code = r#"
        const LISTED: &str = "README.md go.mod";
        fn f(path: &str) -> bool {
            matches!(extension(path), "py" | "md") || path.ends_with("_test.go") || tool == "mypy"
        }
        fn g() -> &'static str { "go on with the tests" }
        #[cfg(test)]
        mod tests { const FILE: &str = "a.py"; }"#;
    assert_eq!(facts_in(code), ["README.md go.mod", "py", "_test.go", "mypy"]);
}
