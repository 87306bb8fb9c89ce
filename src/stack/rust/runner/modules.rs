//! Follows a test's module path from the root of its target to the file that defines it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::syntax::{self, Declarations};
use crate::harness::files;
use crate::paths::without_dots;

pub struct Definition {
    pub file: PathBuf,
    /// `None` for a test that a macro made.
    pub lines: Option<RangeInclusive<u32>>,
    /// Without the cases that a macro such as `rstest` puts below a function.
    pub names: Vec<String>,
    pub expects_any_panic: bool,
}

impl Definition {
    pub fn of_file(file: &Path, names: Vec<String>) -> Self {
        Self { file: without_dots(file), lines: None, names, expects_any_panic: false }
    }
}

/// Parses each file once.
#[derive(Default)]
pub struct Modules(BTreeMap<PathBuf, Declarations>);

/// A module: its file, its place in that file, and the folder of its children.
struct Scope {
    file: PathBuf,
    inline: Vec<String>,
    folder: PathBuf,
}

impl Scope {
    fn of_file(file: PathBuf) -> Self {
        Self { folder: file.with_file_name(""), inline: Vec::new(), file }
    }
}

impl Modules {
    pub fn find(&mut self, root: &Path, test: &str) -> Definition {
        let names: Vec<_> =
            test.split("::").map(|n| n.trim_start_matches("r#").to_owned()).collect();
        let mut scope = Scope::of_file(root.to_owned());
        for (depth, name) in names.iter().enumerate() {
            let declared = self
                .0
                .entry(scope.file.clone())
                .or_insert_with_key(|file| syntax::declarations(&files::text(file)));
            let key = [scope.inline.as_slice(), std::slice::from_ref(name)].concat();
            let is_last = depth + 1 == names.len();
            let function = declared.functions.get(&key);
            if let Some(function) =
                function.filter(|_| is_last || !declared.modules.contains_key(&key))
            {
                return Definition {
                    lines: Some(function.lines.clone()),
                    expects_any_panic: function.expects_any_panic,
                    ..Definition::of_file(
                        &scope.file,
                        names.iter().take(depth + 1).cloned().collect(),
                    )
                };
            }
            if !is_last {
                scope = enter(scope, name, key, declared);
            }
        }
        Definition::of_file(&scope.file, names)
    }
}

fn enter(scope: Scope, name: &str, key: Vec<String>, declared: &Declarations) -> Scope {
    let modules = declared.modules.get(&key).map(Vec::as_slice).unwrap_or_default();
    let base =
        if scope.inline.is_empty() { scope.file.with_file_name("") } else { scope.folder.clone() };
    for module in modules {
        match (&module.path, module.inline) {
            (Some(path), true) => return Scope { folder: base.join(path), inline: key, ..scope },
            (None, true) => return Scope { folder: scope.folder.join(name), inline: key, ..scope },
            (Some(path), false) if without_dots(&base.join(path)).is_file() => {
                return Scope::of_file(without_dots(&base.join(path)));
            }
            _ => {}
        }
    }
    // This also finds a module that a macro declares.
    let folder = scope.folder.join(name);
    match [folder.with_extension("rs"), folder.join("mod.rs")].into_iter().find(|f| f.is_file()) {
        Some(file) => Scope { file, inline: Vec::new(), folder },
        None => Scope { folder, inline: key, ..scope },
    }
}
