//! Where a checkout keeps its secrets, and keeping them out of git's trees.

use std::env;
use std::path::Path;

use walkdir::WalkDir;

use super::git::fields;
use super::{Repo, strays};
use crate::domain::Oid;
use crate::error::Result;
use crate::secrets;
use crate::stack::ecosystems;

/// An ignored folder may be huge, so the search for `.env` files in one ends early.
const DEEPEST: usize = 3;
const MOST_ENTRIES: usize = 1000;

/// A secret that a change put into a file.
pub struct Leak {
    pub path: String,
    /// `None` if the whole file was left out.
    pub line: Option<u32>,
    /// Of the variable.
    pub name: String,
}

impl Repo {
    /// Makes this checkout's secrets known to everything that redacts.
    pub fn learn_secrets(&self) -> Result<()> {
        let (repo, commit) = (self.clone(), self.last_commit_by_user()?);
        // A password may be the project's or the user's name, and a host needs its paths whole.
        let folders = [Some(self.top.clone()), env::home_dir(), Some(env::temp_dir())];
        let is_public = move |text: &str| {
            folders.iter().flatten().any(|folder| folder.to_string_lossy().contains(text))
                || commit.as_ref().is_some_and(|it| repo.holds(it, text))
        };
        secrets::learn(&self.top, &self.ignored_env_files()?, is_public);
        Ok(())
    }

    /// During a host's turn, HEAD may be the host's commit, which makes nothing public.
    fn last_commit_by_user(&self) -> Result<Option<Oid>> {
        let before_turn = |run| self.id_of(&format!("refs/provegreen/{run}/found^"));
        match self.holder()?.map(before_turn).transpose()?.flatten() {
            Some(commit) => Ok(Some(commit)),
            None => self.id_of("HEAD"),
        }
    }

    /// From the top.
    fn ignored_env_files(&self) -> Result<Vec<String>> {
        let asked =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let mut files = Vec::new();
        for path in fields(&self.git.call(&asked).bytes()?) {
            let path = String::from_utf8_lossy(path).into_owned();
            files.extend(if path.ends_with('/') { self.files_in(&path) } else { vec![path] });
        }
        files.retain(|path| secrets::is_env_file(path));
        files.sort();
        files.dedup();
        Ok(files)
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let from_top = |path: &Path| Some(path.strip_prefix(&self.top).ok()?.to_str()?.to_owned());
        let is_own = |path: String| {
            !ecosystems::holds_dependencies(&self.top, &path) && !strays::is_cache(&path)
        };
        let entries = WalkDir::new(self.top.join(folder)).max_depth(DEEPEST).into_iter();
        let entries = entries.filter_entry(|it| from_top(it.path()).is_some_and(is_own));
        let found = entries.flatten().take(MOST_ENTRIES).filter_map(|it| from_top(it.path()));
        found.chain([format!("{folder}.env")]).collect()
    }

    /// Whether a file of `commit` holds `text`, or `text` is the id of one of git's objects.
    /// It goes to git on stdin, since anyone can list a process's arguments.
    fn holds(&self, commit: &Oid, text: &str) -> bool {
        let ask =
            |args: &[&str], input: &str| self.git.call(args).input(input).answer().ok().flatten();
        let is_id = [40, 64].contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit());
        let is_object =
            || ask(&["cat-file", "--batch-check"], text).is_some_and(|it| !it.ends_with("missing"));
        let is_held =
            |line: &str| ask(&["grep", "-q", "-I", "-F", "-f", "-", &commit.0], line).is_some();
        is_id && is_object() || text.lines().filter(|it| !it.trim().is_empty()).all(is_held)
    }

    /// `to`, with gaps in place of the secrets that its files have gained since `from`.
    /// A gap that is still open counts as a leak, so that it never lands as a value.
    pub fn without_secrets(&self, from: &Oid, to: &Oid) -> Result<(Oid, Vec<Leak>)> {
        let (mut leaks, mut mended, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        let paths = if secrets::are_known() { self.changed_paths(from, to)? } else { Vec::new() };
        for path in paths {
            let Some(bytes) = self.bytes_of(to, &path)? else { continue };
            let (in_name, mut found) =
                (secrets::leaked_in(path.as_bytes()), secrets::leaked_in(&bytes));
            let Some(name) = found.iter().chain(&in_name).next().map(|it| it.name.clone()) else {
                leaks.extend(self.open_gap(from, &path, &bytes)?);
                continue;
            };
            let before = self.bytes_of(from, &path)?;
            // The rest of a copied `.env` may be as private, and only look less so.
            if before.is_none() && (!in_name.is_empty() || secrets::is_env_file(&path)) {
                leaks.push(Leak { path: path.clone(), line: None, name });
                left_out.push(path);
                continue;
            }
            let old = secrets::leaked_in(&before.unwrap_or_default());
            found.retain(|new| old.iter().all(|old| old.secret != new.secret));
            if let Some(first) = found.first() {
                let line = bytes[..first.place.start].split(|byte| *byte == b'\n').count();
                let (line, name) = (line.try_into().ok(), first.name.clone());
                leaks.push(Leak { path: path.clone(), line, name });
                mended.push((path, secrets::with_gaps(&bytes, &found)));
            }
        }
        if leaks.is_empty() {
            return Ok((to.clone(), leaks));
        }
        let tree = self.graft(to, from, |path| left_out.iter().any(|it| it == path))?;
        Ok((self.overlay(&tree, &mended)?, leaks))
    }

    fn open_gap(&self, from: &Oid, path: &str, bytes: &[u8]) -> Result<Option<Leak>> {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = (1..).zip(text.lines());
        let Some((line, name)) =
            lines.find_map(|(at, it)| Some((at, secrets::gaps_in(it).next()?)))
        else {
            return Ok(None);
        };
        let before = self.bytes_of(from, path)?.unwrap_or_default();
        let is_new = secrets::gaps_in(&String::from_utf8_lossy(&before)).all(|old| old != name);
        Ok(is_new.then(|| Leak { path: path.to_owned(), line: Some(line), name: name.to_owned() }))
    }

    fn bytes_of(&self, tree: &Oid, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.read_bytes(tree, &[path.to_owned()])?.remove(path))
    }
}
