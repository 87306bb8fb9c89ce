//! From the name on the command line to a story's file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

const FOLDER: &str = "tasks";
const EXTENSIONS: [&str; 4] = ["md", "txt", "json", "feature"];

/// The file that `name` means, and the user story that `FILE.json#ID` picks in it.
pub fn story<'a>(name: &'a str, root: &Path, cwd: &Path) -> Result<(PathBuf, Option<&'a str>)> {
    if let Some(path) = find(name, root, cwd)? {
        return Ok((path, None));
    }
    if let Some((file, pick)) = name.rsplit_once('#')
        && let Some(path) = find(file, root, cwd)?
        && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        return Ok((path, Some(pick)));
    }
    Err(unknown(name, root, cwd))
}

fn places(name: &str, root: &Path, cwd: &Path) -> [PathBuf; 3] {
    [cwd.join(name), root.join(name), root.join(FOLDER).join(name)]
}

fn find(name: &str, root: &Path, cwd: &Path) -> Result<Option<PathBuf>> {
    let in_folder = |extension| root.join(FOLDER).join(format!("{name}.{extension}"));
    let mut exact = places(name, root, cwd).into_iter().chain(EXTENSIONS.map(in_folder));
    if let Some(path) = exact.find(|path| path.is_file()) {
        return Ok(Some(without_dots(&path)));
    }
    let mut longer = stories_in(&root.join(FOLDER));
    longer.retain(|path| stem(path).strip_prefix(name).is_some_and(|rest| rest.starts_with('-')));
    if longer.len() > 1 {
        let names: Vec<_> = longer.iter().take(10).map(|path| file_name(path)).collect();
        let message = format!("`{name}` begins the names of {} stories", longer.len());
        return Err(Error::bad_input(message, format!("name one: {}", names.join(", "))));
    }
    Ok(longer.pop())
}

/// Resolves the folder alone, so that a story that is a link keeps its own name.
fn without_dots(path: &Path) -> PathBuf {
    let resolved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    resolved().unwrap_or_else(|| path.to_owned())
}

fn stories_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_story = |path: &PathBuf| {
        path.is_file() && path.extension().is_some_and(|own| EXTENSIONS.iter().any(|e| own == *e))
    };
    let mut stories: Vec<_> = entries.filter(is_story).collect();
    stories.sort();
    stories
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn unknown(name: &str, root: &Path, cwd: &Path) -> Error {
    let folder = places(name, root, cwd).into_iter().find(|path| path.is_dir());
    let message = match folder {
        Some(_) => format!("`{name}` is a folder, not a story"),
        None => format!("there is no story `{name}`"),
    };
    let named_folder = cwd.join(name).parent().filter(|_| name.contains('/')).map(Path::to_owned);
    let folders = folder.or(named_folder).into_iter().chain([root.join(FOLDER)]);
    let wanted = stem(Path::new(name)).to_lowercase();
    let nearest = folders.flat_map(|folder| stories_in(&folder)).min_by_key(|path| {
        let stem = stem(path).to_lowercase();
        (!stem.contains(&wanted), strsim::damerau_levenshtein(&stem, &wanted))
    });
    let hint = match nearest {
        Some(path) => {
            format!("the nearest is `{}`", path.strip_prefix(root).unwrap_or(&path).display())
        }
        None => format!("write it in {FOLDER}/, or give the path of a story file"),
    };
    Error::bad_input(message, hint)
}
