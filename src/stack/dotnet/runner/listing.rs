//! The solution and project files under a folder.

use std::collections::BTreeSet;
use std::path::Path;

use crate::harness::files::{self, Entry};
use crate::harness::formats;
use crate::paths;
use crate::pattern::groups;

const PROJECTS: &[&str] = &[".csproj", ".fsproj", ".vbproj"];
const SOLUTIONS: &[&str] = &[".sln", ".slnx"];

/// The projects to test: those of `target`, else those of the solutions in `root`, else all.
pub fn entry_projects(root: &Path, target: Option<&str>) -> Vec<String> {
    let solutions = match target {
        Some(path) if is_project(path) => return vec![path.to_owned()],
        Some(path) => vec![path.to_owned()],
        None => solutions_in(root),
    };
    if solutions.is_empty() {
        return files_under(root, "", PROJECTS);
    }
    let listed = solutions.iter().flat_map(|file| listed_in(root, file));
    let found = listed.filter(|path| is_project(path)).filter_map(|path| on_disk(root, path));
    Vec::from_iter(found.collect::<BTreeSet<_>>())
}

/// A solution that was written on Windows may spell a path in another case.
fn on_disk(root: &Path, path: String) -> Option<String> {
    if root.join(&path).is_file() {
        return Some(path);
    }
    files_under(root, "", PROJECTS).into_iter().find(|it| it.eq_ignore_ascii_case(&path))
}

/// The projects that a `.sln`, `.slnx` or `.slnf` file names. All three put them in quotes.
fn listed_in(root: &Path, file: &str) -> Vec<String> {
    let text = formats::read(&root.join(file)).unwrap_or_default();
    let mut folder = paths::folder(file).to_owned();
    // A filter's paths start from the solution that it names.
    if let Some([solution]) = groups(r#"(?i)"path"\s*:\s*"([^"]+)""#, &text).first() {
        folder = paths::folder(&joined(&folder, solution)).to_owned();
    }
    let entries = groups(r#"(?s:<!--.*?-->)|"([^"\n]+proj)""#, &text);
    entries.iter().map(|[entry]| joined(&folder, &entry.replace("&amp;", "&"))).collect()
}

pub fn solutions_in(root: &Path) -> Vec<String> {
    files::names_in(root)
        .filter(|name| !name.starts_with('.') && ends_in(name, SOLUTIONS))
        .collect()
}

/// The solution in whose name the projects are built.
pub fn solution_file(root: &Path, target: Option<&str>) -> Option<String> {
    let named = target.filter(|path| ends_in(path, SOLUTIONS)).map(str::to_owned);
    named.or_else(|| solutions_in(root).pop())
}

/// Whether a solution or a project lies in `root` itself.
pub fn begins_at(root: &Path) -> bool {
    files::names_in(root)
        .any(|name| !name.starts_with('.') && (is_project(&name) || ends_in(&name, SOLUTIONS)))
}

pub fn is_project(path: &str) -> bool {
    ends_in(path, PROJECTS)
}

pub fn ends_in(path: &str, endings: &[&str]) -> bool {
    let path = path.to_lowercase();
    endings.iter().any(|ending| path.ends_with(ending))
}

/// The paths from `root` of the files below `folder` that have one of these endings.
pub fn files_under(root: &Path, folder: &str, endings: &[&str]) -> Vec<String> {
    let is_skipped = |it: &Entry| it.is_hidden_or("bin obj node_modules target");
    let entries = files::below(&root.join(folder), files::ANY_DEPTH, is_skipped);
    entries
        .map(|it| paths::joined(folder, &it.path))
        .filter(|path| ends_in(path, endings))
        .collect()
}

/// Whether `path` lies in `folder`, which is empty for the root.
pub fn holds(folder: &str, path: &str) -> bool {
    folder.is_empty() || paths::is_below(path, folder)
}

/// The path from the root of what a file in `folder` calls `relative`.
pub fn joined(folder: &str, relative: &str) -> String {
    paths::joined(folder, &relative.trim().replace('\\', "/"))
}

/// An absolute `path` as seen from `root`. It begins with `..` if it lies outside.
pub fn from_root(path: &Path, root: &Path) -> String {
    let mut starts = root.ancestors().enumerate();
    let way = starts.find_map(|(up, start)| Some((up, path.strip_prefix(start).ok()?)));
    let (up, down) = way.unwrap_or((0, path));
    "../".repeat(up) + down.to_string_lossy().trim_end_matches('/')
}
