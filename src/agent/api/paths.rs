//! Keeps the paths that a model names inside the project.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use super::Objection;

/// `name` as a plain path from `root`, with links resolved. `root` is canonical.
pub fn confine(root: &Path, name: &str) -> Result<String, Objection> {
    let name = name.trim().replace('\\', "/");
    if name.contains(char::is_control) {
        return Err("it is not a valid path".into());
    }
    if Path::new(&name).components().any(|part| part == Component::ParentDir) {
        return Err("give the path from the project root, without `..`".into());
    }
    let resolved = resolve(&root.join(&name))?;
    let relative = resolved.strip_prefix(root).ok().and_then(Path::to_str);
    let relative = relative.ok_or("it lies outside the project")?;
    if relative.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
        return Err("git's own files are off limits".into());
    }
    Ok(relative.to_owned())
}

/// Resolves the links in the part of `path` that exists.
fn resolve(path: &Path) -> Result<PathBuf, Objection> {
    const LONGEST_NAME: usize = 255;
    let is_missing =
        |path: &Path| path.symlink_metadata().is_err_and(|it| it.kind() == ErrorKind::NotFound);
    let existing = path.ancestors().find(|path| !is_missing(path)).unwrap_or(path);
    let mut resolved =
        existing.canonicalize().map_err(|cause| format!("it leads nowhere: {cause}"))?;
    resolved.extend(path.components().skip(existing.components().count()));
    if resolved.iter().any(|name| name.len() > LONGEST_NAME) {
        return Err("its name is too long".into());
    }
    Ok(resolved)
}
