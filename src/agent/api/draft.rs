//! The project as a model sees it: the files that git does not ignore, under its staged edits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use tempfile::NamedTempFile;

use super::omissions::{self, Versions};
use super::{Objection, paths, rewrite};
use crate::agent::Turn;
use crate::error::{Cannot, Result};
use crate::process::without_git_variables;

const LARGEST_FILE: u64 = 2 << 20;

#[derive(Clone)]
pub struct Draft<'a> {
    turn: &'a Turn<'a>,
    root: PathBuf,
    listed: Rc<BTreeSet<&'a str>>,
    /// By path, exactly as it will be written.
    staged: BTreeMap<String, Rc<str>>,
}

impl<'a> Draft<'a> {
    pub fn new(turn: &'a Turn) -> Result<Self> {
        let root = turn.root.canonicalize().cannot("find", turn.root)?;
        let listed = Rc::new(turn.project_files.iter().map(String::as_str).collect());
        Ok(Self { turn, root, listed, staged: BTreeMap::new() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.listed.contains(path) || self.staged.contains_key(path)
    }

    /// The files at or under `name`, in order, and that path in its plain form.
    pub fn files_under(&self, name: &str) -> Result<(String, BTreeSet<&str>), Objection> {
        let path = about(name, || paths::confine(&self.root, name))?;
        let files: BTreeSet<_> =
            self.files().filter(|it| Path::new(it).starts_with(&path)).collect();
        if files.is_empty() {
            return Err(format!("{name}: the project has no files there"));
        }
        Ok((path, files))
    }

    /// The file's text, without BOM or CRLF.
    pub fn read(&self, name: &str) -> Result<String, Objection> {
        about(name, || {
            let path = paths::confine(&self.root, name)?;
            let missing = || match self.longer_path(&path) {
                Some(longer) => format!("there is no such file. Did you mean {longer}?"),
                None => "there is no such file".to_owned(),
            };
            Ok(rewrite::normalised(&self.current(&path)?.ok_or_else(missing)?))
        })
    }

    pub fn write(&mut self, name: &str, text: &str) -> Result<(), Objection> {
        let (path, text) = about(name, || self.prepare(name, text))?;
        if let Some(text) = text {
            self.staged.insert(path, text.into());
        }
        Ok(())
    }

    /// A closing summary may quote a part of a file that the tools changed, under its path.
    pub fn write_block(&mut self, name: &str, text: &str) -> Result<(), Objection> {
        let path = about(name, || paths::confine(&self.root, name))?;
        let staged = self.staged.get(&path).map(|staged| rewrite::normalised(staged));
        if staged.is_some_and(|it| it.contains(text.trim()) && it.trim() != text.trim()) {
            return Err(format!("{name}: this excerpt would replace the whole file. Leave it out"));
        }
        self.write(name, text)
    }

    /// Objects if the file has lost something since `before`, of which `remarks` do not tell.
    pub fn check_omissions(
        &self,
        name: &str,
        before: &Self,
        remarks: &str,
    ) -> Result<(), Objection> {
        let path = about(name, || paths::confine(&self.root, name))?;
        let (Ok(old), Ok(new)) = (before.read(name), self.read(name)) else { return Ok(()) };
        let on_disk = |path| fs::read_to_string(self.root.join(path)).unwrap_or_default();
        let others = self.staged.iter().filter(|(other, _)| **other != path);
        let others: Vec<_> = others.map(|(path, new)| (path, on_disk(path), new)).collect();
        let others: Vec<_> =
            others.iter().map(|(path, old, new)| Versions { path, old, new }).collect();
        omissions::check(&Versions { path: &path, old: &old, new: &new }, &others, remarks)
    }

    /// Writes every file beside its place before it moves any, so a full disk changes nothing.
    pub fn apply(&self) -> Result<()> {
        let mut written = Vec::new();
        for (path, text) in &self.staged {
            let target = self.root.join(path);
            written.push((
                write_beside(&target, text).cannot("write", &target)?.into_temp_path(),
                target,
            ));
        }
        written.into_iter().try_for_each(|(file, path)| file.persist(&path).cannot("write", &path))
    }

    fn files(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().copied().chain(self.staged.keys().map(String::as_str))
    }

    /// The plain path and the bytes to write there, if they differ from what is there.
    fn prepare(&self, name: &str, text: &str) -> Result<(String, Option<String>), Objection> {
        let path = paths::confine(&self.root, name)?;
        let old = self.current(&path)?;
        let new = old.as_ref().map_or(text.to_owned(), |old| rewrite::in_style_of(old, text));
        // Models repeat files that they may not change, which does no harm.
        if old.as_deref() == Some(&new) {
            return Ok((path, None));
        }
        if old.is_none() {
            self.check_new(name, &path)?;
        }
        if let Some(reason) = (self.turn.forbids)(&path) {
            return Err(reason);
        }
        rewrite::refuse_patch(&path, old.as_deref().unwrap_or_default(), &new)?;
        Ok((path, Some(new)))
    }

    fn current(&self, path: &str) -> Result<Option<Rc<str>>, Objection> {
        if let Some(text) = self.staged.get(path) {
            return Ok(Some(Rc::clone(text)));
        }
        let file = self.root.join(path);
        match fs::metadata(&file) {
            Err(_) => Ok(None),
            Ok(found) if !found.is_file() => Err("it is not a file".into()),
            Ok(_) if !self.listed.contains(path) => {
                Err("it is not one of the project's files".into())
            }
            Ok(found) if found.len() > LARGEST_FILE => Err("it is too large".into()),
            Ok(_) => {
                fs::read_to_string(file).map(|it| Some(it.into())).map_err(|it| it.to_string())
            }
        }
    }

    fn check_new(&self, name: &str, path: &str) -> Result<(), Objection> {
        let overlaps =
            |it: &String| Path::new(it).starts_with(path) || Path::new(path).starts_with(it);
        if name.ends_with('/') || self.staged.keys().any(overlaps) {
            return Err("one name cannot be both a file and a folder".into());
        }
        let has_a_home = path.rsplit_once('/').is_some_and(|(it, _)| self.root.join(it).is_dir());
        if let Some(longer) = self.longer_path(path).filter(|_| !has_a_home && name == path) {
            return Err(format!("did you mean {longer}? For a new file, write ./{path}"));
        }
        if self.is_ignored(path) {
            return Err("git ignores this path, so it could not be committed".into());
        }
        Ok(())
    }

    /// A file whose path ends in `path`: models leave folders out.
    fn longer_path(&self, path: &str) -> Option<&str> {
        self.files().find(|file| *file != path && Path::new(file).ends_with(path))
    }

    fn is_ignored(&self, path: &str) -> bool {
        let mut git = Command::new("git");
        without_git_variables(&mut git).args(["check-ignore", "-q", &format!("./{path}")]);
        git.current_dir(&self.root).output().is_ok_and(|output| output.status.success())
    }
}

fn about<T>(name: &str, act: impl FnOnce() -> Result<T, Objection>) -> Result<T, Objection> {
    act().map_err(|objection| format!("{name}: {objection}"))
}

fn write_beside(target: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    // As for any new file, the umask narrows this.
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(target) {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}
