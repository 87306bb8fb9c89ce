//! Keeps the facts about languages and their tools inside `stack/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::paths::{extension, file_name};
use crate::pattern::Words;
use crate::stack::common::Stack;
use crate::stack::{list, project, runner, source, tools};
use crate::syntax::file::File;

/// Each place that may name a language's files or tools, and why.
const EXEMPT: &[(&str, &str)] =
    &[("cli/demo.rs", "it writes the demo's project, which is in Python")];
/// How the paths begin of the files that still name some grammars' own kinds of node.
const KNOW_GRAMMARS: Words = Words("syntax/echo syntax/mutant");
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
    strings_in(code).into_iter().filter(is_fact).collect()
}

/// Without those of its tests.
fn strings_in(code: &str) -> Vec<String> {
    let strings = |file: &File| {
        let code = file.parts.iter().filter(|part| !part.test_only);
        let nodes = code.flat_map(|it| it.node.descendants_except(|node| it.holes.contains(&node)));
        nodes.filter_map(|node| node.string()).collect()
    };
    source::conventions("a.rs").source("a.rs", code).unwrap().read(strings).unwrap()
}

/// What `look` finds in the files of code below `src/` that are `wanted`.
fn search(wanted: impl Fn(&str) -> bool, look: impl Fn(&str) -> Vec<String>) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        if extension(path) == "rs" && !source::is_test_path(path) && wanted(path) {
            let facts = look(&fs::read_to_string(entry.path()).unwrap());
            found.extend(facts.iter().map(|fact| format!("{path}: {fact:?}")));
        }
    }
    found
}

fn is_outside(path: &str) -> bool {
    !path.starts_with("stack/") && EXEMPT.iter().all(|it| !path.starts_with(it.0))
}

/// Each stack's folder, and the extension of a file in its language.
const FOLDERS: [(&str, &str); list::STACKS.len()] = [
    ("dotnet", "cs"),
    ("go", "go"),
    ("java", "java"),
    ("javascript", "ts"),
    ("python", "py"),
    ("rust", "rs"),
];

fn stack_of(extension: &str) -> &'static Stack {
    list::all().find(|it| it.conventions.parses(&format!("a.{extension}"))).unwrap()
}

#[test]
fn nothing_outside_the_stacks_names_an_extension_or_a_tool() {
    let found = search(is_outside, facts_in);
    assert!(found.is_empty(), "move these into a stack's conventions: {found:#?}");
}

#[test]
fn no_stack_names_the_programs_of_another() {
    let mut found = Vec::new();
    for (folder, own) in FOLDERS {
        let others =
            FOLDERS.iter().filter(|it| it.1 != own).flat_map(|it| stack_of(it.1).programs());
        let others: BTreeSet<_> = others.filter(|it| !ORDINARY.has(it)).collect();
        // A sentence may hold one such word, and a list holds several.
        let is_foreign = |text: &String| {
            others.contains(&**text) || text.split(' ').filter(|it| others.contains(it)).count() > 1
        };
        found.extend(search(
            |path| path.starts_with(&format!("stack/{folder}/")),
            |code| strings_in(code).into_iter().filter(is_foreign).collect(),
        ));
    }
    assert!(found.is_empty(), "ask the `Registry` in place of these: {found:#?}");
}

#[test]
fn nothing_outside_the_stacks_imports_from_one() {
    let imports = |code: &str| {
        let paths = FOLDERS.map(|(folder, _)| format!("stack::{folder}::"));
        paths.into_iter().filter(|path| code.contains(path)).collect()
    };
    assert_eq!(search(is_outside, imports), [""; 0]);
}

#[test]
fn nothing_outside_the_stacks_names_a_node_of_one_grammar() {
    let mut stacks_with = BTreeMap::<String, usize>::new();
    for (_, extension) in FOLDERS {
        let grammar = stack_of(extension).conventions.language.unwrap().grammar(extension).unwrap();
        let ids =
            (0..grammar.node_kind_count() as u16).filter(|id| grammar.node_kind_is_named(*id));
        let kinds: BTreeSet<_> = ids.filter_map(|id| grammar.node_kind_for_id(id)).collect();
        kinds.into_iter().for_each(|kind| *stacks_with.entry(kind.into()).or_default() += 1);
    }
    // A kind of one word is mostly an ordinary word too.
    let is_of_one = |word: &&str| {
        (word.contains('_') || *word == "crate") && stacks_with.get(*word) == Some(&1)
    };
    let kinds = |code: &str| {
        let texts = strings_in(code).into_iter().filter(|it| !it.contains(['.', ',', '`', '{']));
        texts.filter(|text| text.split_whitespace().any(|word| is_of_one(&word))).collect()
    };
    let reads_code = |path: &str| path.starts_with("syntax/") || path.starts_with("referee/");
    let found = search(
        |it| reads_code(it) && !KNOW_GRAMMARS.iter().any(|start| it.starts_with(start)),
        kinds,
    );
    assert!(found.is_empty(), "move these into a stack's vocabulary: {found:#?}");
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
