//! The modules of a project. `./...` stops at each nested one, so each is tested in its own folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::files::{self, Entry, relative};
use crate::paths::without_dots;

pub struct Module {
    pub path: String,
    pub folder: PathBuf,
    /// A `go.work` lies above it and does not use it.
    pub is_left_out: bool,
}

/// The module that `root` lies in, and those below it.
pub fn find(root: &Path, top: &Path) -> Vec<Module> {
    let is_skipped = |it: &Entry| {
        !it.is_folder
            || it.name().starts_with('_')
            || it.is_hidden_or("testdata vendor node_modules")
    };
    let below = files::below(root, files::ANY_DEPTH, is_skipped).map(|it| root.join(it.path));
    let own = nearest("go.mod", root, top).map(|folder| (folder.to_owned(), root.to_owned()));
    let module = |(home, folder): (PathBuf, PathBuf)| {
        let text = fs::read_to_string(home.join("go.mod")).ok()?;
        let name = directives(&text, "module").into_iter().next().unwrap_or_default();
        let inside = relative(&folder, &home)?;
        let path = format!("{name}/{inside}").trim_end_matches('/').to_owned();
        Some(Module { path, is_left_out: is_left_out(&home, top), folder })
    };
    own.into_iter().chain(below.map(|folder| (folder.clone(), folder))).filter_map(module).collect()
}

fn nearest<'a>(file: &str, from: &'a Path, top: &Path) -> Option<&'a Path> {
    files::folders_up(from, top).find(|it| it.join(file).is_file())
}

fn is_left_out(module: &Path, top: &Path) -> bool {
    nearest("go.work", module, top).is_some_and(|workspace| {
        let text = files::text(workspace.join("go.work"));
        !directives(&text, "use").iter().any(|used| without_dots(&workspace.join(used)) == module)
    })
}

/// What follows `verb` in a `go.mod` or `go.work`, each entry of a block on its own.
pub fn directives(text: &str, verb: &str) -> Vec<String> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or_default().replace(['"', '`'], "");
        let line = line.replace('(', " ( ");
        let words: Vec<_> =
            block.iter().map(String::as_str).chain(line.split_whitespace()).collect();
        match words[..] {
            [_, ")"] => block = None,
            [opened, "("] => block = Some(opened.to_owned()),
            [first, _, ..] if first == verb => found.push(words[1..].join(" ")),
            _ => {}
        }
    }
    found
}

/// The module that `import` lies in, and the folder that it stands for.
pub fn folder_of(import: &str, modules: &[Module]) -> Option<PathBuf> {
    let inside = |module: &Module| {
        let rest = Path::new(import).strip_prefix(&module.path).ok()?;
        (!module.path.is_empty()).then(|| (module.path.len(), module.folder.join(rest)))
    };
    modules.iter().filter_map(inside).max().map(|(_, folder)| folder)
}
