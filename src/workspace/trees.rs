//! Reading, comparing and composing trees. Nothing here touches the work tree.

use std::collections::HashMap;
use std::sync::Arc;

use super::Repo;
use super::git::fields;
use crate::disk;
use crate::domain::{Change, Content, Oid};
use crate::error::{Cannot, Result};

/// Larger files are compared by id and never read.
const LARGEST_TEXT: usize = 4 << 20;

/// One line of `git diff-tree --raw`.
pub(super) struct Difference {
    pub path: Vec<u8>,
    pub before: Slot,
    pub after: Slot,
}

/// A file's mode and id. Zeros mean that there is no file.
pub(super) struct Slot {
    mode: String,
    id: String,
}

impl Slot {
    pub fn is_empty(&self) -> bool {
        self.mode == "000000"
    }

    pub fn submodule_commit(&self) -> Option<&str> {
        (self.mode == "160000").then_some(&self.id)
    }

    fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    fn index_line(&self, path: &[u8]) -> Vec<u8> {
        [format!("{} {}\t", self.mode, self.id).as_bytes(), path, b"\0"].concat()
    }
}

impl Repo {
    pub(super) fn differences(&self, from: &Oid, to: &Oid) -> Result<Vec<Difference>> {
        if from == to {
            return Ok(Vec::new());
        }
        let raw = self.git.ask_once(&["diff-tree", "-r", "-z", "--no-renames", &from.0, &to.0])?;
        let mut fields = fields(&raw);
        let next = || {
            let summary = String::from_utf8_lossy(fields.next()?);
            let words: Vec<_> = summary.trim_start_matches(':').split(' ').collect();
            let slot = |side: usize| {
                Some(Slot { mode: (*words.get(side)?).into(), id: (*words.get(side + 2)?).into() })
            };
            Some(Difference { before: slot(0)?, after: slot(1)?, path: fields.next()?.to_vec() })
        };
        Ok(std::iter::from_fn(next).collect())
    }

    pub fn changed_paths(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        Ok(self.differences(from, to)?.iter().map(|it| self.in_project(&it.path)).collect())
    }

    /// A digest of what the picked paths changed from and to, whatever else the trees hold.
    pub fn digest_changes(&self, from: &Oid, to: &Oid, pick: impl Fn(&str) -> bool) -> Result<Oid> {
        let differences = self.differences(from, to)?;
        let picked = differences.iter().filter(|it| pick(&self.in_project(&it.path)));
        let sides =
            picked.flat_map(|it| [&it.before, &it.after].map(|side| side.index_line(&it.path)));
        Ok(Oid::of(&sides.flatten().collect::<Vec<_>>()))
    }

    pub fn changes(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        let differences = self.differences(from, to)?;
        let slots = differences.iter().flat_map(|it| [&it.before, &it.after]);
        let texts =
            self.texts(slots.filter(|slot| slot.is_file()).map(|slot| slot.id.clone()).collect())?;
        let content = |slot: &Slot| {
            let text = texts.get(&slot.id).filter(|_| slot.is_file()).cloned();
            (!slot.is_empty()).then(|| text.map_or(Content::Opaque, Content::Text))
        };
        let change = |it: &Difference| Change {
            path: self.in_project(&it.path),
            before: content(&it.before),
            after: content(&it.after),
        };
        Ok(differences.iter().map(change).collect())
    }

    /// The text of those of `paths` that are text files in `tree`, in their order.
    pub fn read<P: AsRef<str>>(&self, tree: &Oid, paths: &[P]) -> Result<Vec<(String, String)>> {
        let name = |path: &P| format!("{tree}:{}", self.in_checkout(path.as_ref()));
        let mut texts = self.texts(paths.iter().map(name).collect())?;
        let found = |path: &P| Some((path.as_ref().to_owned(), texts.remove(&name(path))?));
        Ok(paths.iter().filter_map(found).collect())
    }

    /// The bytes of those of `paths` that are files in `tree`.
    pub fn read_bytes(&self, tree: &Oid, paths: &[String]) -> Result<HashMap<String, Vec<u8>>> {
        let name = |path: &String| format!("{tree}:{}", self.in_checkout(path));
        let mut blobs = self.blobs(paths.iter().map(name).collect(), usize::MAX)?;
        Ok(paths
            .iter()
            .filter_map(|path| Some((path.clone(), blobs.remove(&name(path))?)))
            .collect())
    }

    /// The named blobs that are text of a readable size.
    fn texts(&self, names: Vec<String>) -> Result<HashMap<String, String>> {
        let blobs =
            self.blobs(names, LARGEST_TEXT)?.into_iter().filter(|(_, body)| !body.contains(&0));
        Ok(blobs.map(|(name, body)| (name, String::from_utf8_lossy(&body).into_owned())).collect())
    }

    fn blobs(&self, names: Vec<String>, largest: usize) -> Result<HashMap<String, Vec<u8>>> {
        self.git.objects(|objects| {
            let mut blobs = HashMap::new();
            for name in names {
                if let Some(blob) =
                    objects.find(&name)?.filter(|it| it.is_blob && it.size <= largest)
                {
                    blobs.insert(name, objects.contents(&blob.id)?);
                }
            }
            Ok(blobs)
        })
    }

    fn listing(&self, tree: &Oid) -> Result<Arc<[u8]>> {
        self.git.ask_once(&["ls-tree", "-r", "-z", &tree.0])
    }

    /// Every file of the project.
    pub fn files(&self, tree: &Oid) -> Result<Vec<String>> {
        let listing = self.listing(tree)?;
        let paths = fields(&listing).filter_map(|entry| entry.splitn(2, |it| *it == b'\t').nth(1));
        let inside = paths.filter(|path| path.starts_with(self.prefix.as_bytes()));
        Ok(inside.map(|path| self.in_project(path)).collect())
    }

    /// Each symbolic link, and the path that it leads to: `None` if that is outside the repository.
    pub fn links(&self, tree: &Oid) -> Result<Vec<(String, Option<String>)>> {
        let listing = self.listing(tree)?;
        let link = |entry| {
            let (id, path) =
                str::from_utf8(entry).ok()?.strip_prefix("120000 blob ")?.split_once('\t')?;
            Some((id.to_owned(), path))
        };
        let links: Vec<_> = fields(&listing).filter_map(link).collect();
        let targets = self.texts(links.iter().map(|(id, _)| id.clone()).collect())?;
        let resolve = |(id, path): &(String, &str)| {
            let target = targets.get(id).and_then(|target| follow(path, target));
            (self.in_project(path.as_bytes()), target.map(|it| self.in_project(it.as_bytes())))
        };
        Ok(links.iter().map(resolve).collect())
    }

    /// The project's text files that hold any of `words`.
    pub fn files_mentioning(&self, tree: &Oid, words: &[&str]) -> Result<Vec<String>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let search = self.git.call(&["grep", "-l", "-z", "-I", "-w", "-F", "--no-color"]);
        let search = search.args(words.iter().flat_map(|word| ["-e", word])).args([&tree.0, "--"]);
        let found = search.args(Some(&self.prefix).filter(|prefix| !prefix.is_empty())).answer()?;
        let found = found.unwrap_or_default();
        let paths = found.split('\0').filter_map(|hit| Some(hit.split_once(':')?.1));
        Ok(paths.map(|path| self.in_project(path.as_bytes())).collect())
    }

    /// `onto`, with the paths that `pick` likes as they are in `from`.
    pub fn graft(&self, onto: &Oid, from: &Oid, pick: impl Fn(&str) -> bool) -> Result<Oid> {
        self.reapply(onto, (onto, from), pick)
    }

    /// `onto`, with the picked files that changed between two other trees as they ended up.
    pub(super) fn reapply(
        &self,
        onto: &Oid,
        (from, to): (&Oid, &Oid),
        pick: impl Fn(&str) -> bool,
    ) -> Result<Oid> {
        let differences = self.differences(from, to)?;
        let picked = differences.iter().filter(|it| pick(&self.in_project(&it.path)));
        self.edit(onto, picked.flat_map(|it| it.after.index_line(&it.path)).collect())
    }

    /// `onto`, with these files written.
    pub fn overlay(&self, onto: &Oid, files: &[(String, impl AsRef<[u8]>)]) -> Result<Oid> {
        let mut lines = Vec::new();
        for (path, text) in files {
            let path = self.in_checkout(path);
            let id =
                self.git.call(&["hash-object", "-w", "--stdin"]).input(text.as_ref()).text()?;
            let listed = self.git.call(&["ls-tree", &onto.0, "--", &path]).text()?;
            let mode = if listed.starts_with("100755") { "100755" } else { "100644" };
            lines.extend(Slot { mode: mode.into(), id }.index_line(path.as_bytes()));
        }
        self.edit(onto, lines)
    }

    fn edit(&self, tree: &Oid, index_lines: Vec<u8>) -> Result<Oid> {
        if index_lines.is_empty() {
            return Ok(tree.clone());
        }
        let scratch = self.scratch()?;
        let git = self.git.with_index(&scratch.path().join("index"));
        git.call(&["read-tree", &tree.0]).run()?;
        git.call(&["update-index", "-z", "--index-info"]).input(index_lines).run()?;
        git.call(&["write-tree"]).oid()
    }

    pub(super) fn scratch(&self) -> Result<tempfile::TempDir> {
        let folder = self.state().join("scratch");
        disk::make_folder(&folder)?;
        tempfile::tempdir_in(&folder).cannot("create a folder in", &folder)
    }

    /// A patch that `git apply` takes in the project root.
    pub fn patch(&self, from: &Oid, to: &Oid) -> Result<Vec<u8>> {
        let relative = format!("--relative={}", self.prefix);
        self.git.call(&["diff-tree", "-r", "-p", "--binary", &relative, &from.0, &to.0]).bytes()
    }
}

fn follow(link: &str, target: &str) -> Option<String> {
    let mut parts: Vec<_> = link.split('/').collect();
    parts.pop().filter(|_| !target.starts_with('/'))?;
    for part in target.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
