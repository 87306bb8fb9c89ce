//! Where new tests for a file belong.

use std::collections::BTreeMap;

use crate::paths::extension;
use crate::syntax::paths::is_test;

/// The `number`th name, from 1, for a file of tests about `target` in a project with `files`.
pub fn test_file(target: &str, files: &[String], number: usize) -> String {
    let (folder, name) = split(target);
    let extension = extension(name);
    let stem = subject_of(target);
    let numbered = |gap: &str| if number == 1 { String::new() } else { format!("{gap}{number}") };
    let tests = || files.iter().filter(|it| is_test(it) && same_language(extension, it));
    let usual = || nearest_folder(target, tests());
    match extension {
        "py" => format!("{}test_{stem}{}.py", usual().unwrap_or("tests/"), numbered("_")),
        "rs" => {
            format!("{}tests/{stem}{}.rs", package_of(target, files, "Cargo.toml"), numbered("_"))
        }
        "go" => format!("{folder}{stem}{}_test.go", numbered("_")),
        "java" => {
            format!(
                "{}{stem}{}Test.java",
                folder.replacen("src/main/", "src/test/", 1),
                numbered("")
            )
        }
        "cs" => {
            let project = split(package_of(target, files, ".csproj").trim_end_matches('/')).1;
            format!("tests/{project}.Tests/{stem}{}Tests.cs", numbered(""))
        }
        _ if is_script(extension) => {
            let mark = if tests().any(|it| it.contains(".spec.")) { "spec" } else { "test" };
            let is_beside_code = |it: &String| !is_test(&format!("{}code.js", split(it).0));
            let folder =
                if tests().any(is_beside_code) { folder } else { usual().unwrap_or(folder) };
            format!("{folder}{stem}{}.{mark}.{extension}", numbered("-"))
        }
        _ => format!("{}{stem}{}_test.{extension}", usual().unwrap_or("tests/"), numbered("_")),
    }
}

/// Whether only tests within `target` itself can reach it, as in a private Rust module.
/// `declarers` are the files that could hold its `mod` line, with their text.
pub fn is_hidden(target: &str, files: &[String], declarers: &[(String, String)]) -> bool {
    let sources = format!("{}src/", package_of(target, files, "Cargo.toml"));
    let within = target.strip_prefix(&sources).unwrap_or(target).trim_end_matches(".rs");
    let mut modules = within.split('/').filter(|name| !matches!(*name, "lib" | "mod"));
    let is_public =
        |name| declarers.iter().any(|(_, text)| text.contains(&format!("pub mod {name};")));
    extension(target) == "rs"
        && !(files.contains(&format!("{sources}lib.rs")) && modules.all(is_public))
}

/// The folder, with its last slash, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The file's stem or, for one that stands for its folder, the folder's name.
pub fn subject_of(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    let own = stems.clone().next().unwrap_or_default();
    let telling = stems.find(|stem| !["__init__", "mod", "index", "src"].contains(stem));
    telling.unwrap_or(own).trim_matches('_')
}

fn is_script(extension: &str) -> bool {
    crate::syntax::paths::SCRIPT_EXTENSIONS.has(extension)
}

fn same_language(own: &str, path: &str) -> bool {
    extension(path) == own || is_script(own) && is_script(extension(path))
}

/// The innermost folder above `path` that has a file ending in `manifest`.
fn package_of<'a>(path: &str, files: &'a [String], manifest: &str) -> &'a str {
    let folders = files.iter().filter(|it| it.ends_with(manifest)).map(|it| split(it).0);
    folders.filter(|folder| path.starts_with(folder)).max_by_key(|it| it.len()).unwrap_or_default()
}

/// The folder of tests that shares most names with `path`, and among those the fullest.
fn nearest_folder<'a>(path: &str, tests: impl Iterator<Item = &'a String>) -> Option<&'a str> {
    let mut sizes = BTreeMap::<&str, usize>::new();
    tests.for_each(|test| *sizes.entry(split(test).0).or_default() += 1);
    let shared = |folder: &str| {
        folder.split_terminator('/').filter(|part| path.split('/').any(|it| it == *part)).count()
    };
    sizes.into_iter().max_by_key(|(folder, size)| (shared(folder), *size)).map(|(folder, _)| folder)
}
