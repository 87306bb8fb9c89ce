//! Reading, comparing and composing trees. Nothing here touches the work tree.

use std::collections::{BTreeSet, HashMap};

use super::Repo;
use super::tree_object::{Entry, FILE, LINK, PROGRAM, Slot};
use crate::domain::{Change, Content, Oid};
use crate::error::Result;

/// Larger files are compared by id and never read.
const LARGEST_TEXT: usize = 4 << 20;

/// A file that differs between two trees.
pub(super) struct Difference {
    /// From the top.
    pub path: Vec<u8>,
    pub before: Option<Slot>,
    pub after: Option<Slot>,
}

impl Difference {
    /// Whether no side is a link or a submodule.
    pub fn is_of_plain_file(&self) -> bool {
        [&self.before, &self.after].into_iter().flatten().all(Slot::is_file)
    }

    pub fn submodule_commit(&self) -> Option<&Oid> {
        self.after.as_ref()?.submodule_commit()
    }
}

impl Repo {
    /// In git's order.
    pub(super) fn differences(&self, from: &Oid, to: &Oid) -> Result<Vec<Difference>> {
        let mut differences = Vec::new();
        self.git.compare([from, to], |path, sides| {
            let [before, after] = sides.map(|side| side.map(Entry::slot));
            differences.push(Difference { path, before, after });
        })?;
        differences.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(differences)
    }

    pub fn changed_paths(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        Ok(self.differences(from, to)?.iter().map(|it| self.in_project(&it.path)).collect())
    }

    pub fn changed(&self, from: &Oid, to: &Oid) -> Result<BTreeSet<String>> {
        self.changed_paths(from, to).map(BTreeSet::from_iter)
    }

    /// A digest of what the picked paths changed from and to, whatever else the trees hold.
    pub fn digest_changes(&self, from: &Oid, to: &Oid, pick: impl Fn(&str) -> bool) -> Result<Oid> {
        let differences = self.differences(from, to)?;
        let picked = differences.iter().filter(|it| pick(&self.in_project(&it.path)));
        // People keep these digests, so the lines stay as `git update-index` would take them.
        let no_file = Slot { mode: 0, id: Oid("0".repeat(from.0.len())) };
        let line = |side: &Option<Slot>, path: &[u8]| {
            let Slot { mode, id } = side.as_ref().unwrap_or(&no_file);
            [format!("{mode:06o} {id}\t").as_bytes(), path, b"\0"].concat()
        };
        let sides = picked.flat_map(|it| [&it.before, &it.after].map(|side| line(side, &it.path)));
        Ok(Oid::of(&sides.flatten().collect::<Vec<_>>()))
    }

    pub fn changes(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        let differences = self.differences(from, to)?;
        let slots = differences.iter().flat_map(|it| [&it.before, &it.after]).flatten();
        let texts = self
            .texts(slots.filter(|slot| slot.is_file()).map(|slot| slot.id.0.clone()).collect())?;
        let content = |slot: &Slot| {
            let text = texts.get(&slot.id.0).filter(|_| slot.is_file()).cloned();
            text.map_or(Content::Opaque, Content::Text)
        };
        let change = |it: &Difference| Change {
            path: self.in_project(&it.path),
            before: it.before.as_ref().map(content),
            after: it.after.as_ref().map(content),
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
        let mut blobs = HashMap::new();
        for name in names {
            if let Some(blob) = self.git.find(&name)?.filter(|it| it.is_blob && it.size <= largest)
            {
                blobs.insert(name, self.git.contents(&blob.id)?);
            }
        }
        Ok(blobs)
    }

    /// Every file of the project, in git's order.
    pub fn files(&self, tree: &Oid) -> Result<Vec<String>> {
        let mut files = Vec::new();
        self.git.walk(tree, |path, _| {
            let inside = path.strip_prefix(self.prefix.as_bytes());
            files.extend(inside.map(|path| String::from_utf8_lossy(path).into_owned()));
        })?;
        Ok(files)
    }

    /// Each symbolic link, and the path that it leads to: `None` if that is outside the repository.
    pub fn links(&self, tree: &Oid) -> Result<Vec<(String, Option<String>)>> {
        let mut links = Vec::new();
        self.git.walk(tree, |path, entry| {
            if entry.mode == LINK
                && let Ok(path) = str::from_utf8(path)
            {
                links.push((path.to_owned(), entry.slot().id.0));
            }
        })?;
        let targets = self.texts(links.iter().map(|(_, id)| id.clone()).collect())?;
        let resolve = |(path, id): &(String, String)| {
            let target = targets.get(id).and_then(|target| follow(path, target));
            (self.in_project(path.as_bytes()), target.map(|it| self.in_project(it.as_bytes())))
        };
        Ok(links.iter().map(resolve).collect())
    }

    /// `onto`, with the paths that `pick` accepts as they are in `from`.
    pub fn graft(&self, onto: &Oid, from: &Oid, pick: impl Fn(&str) -> bool) -> Result<Oid> {
        self.reapply(onto, (onto, from), pick)
    }

    /// `onto`, with the picked files that changed between two other trees as they ended up.
    pub fn reapply(
        &self,
        onto: &Oid,
        (from, to): (&Oid, &Oid),
        pick: impl Fn(&str) -> bool,
    ) -> Result<Oid> {
        let differences = self.differences(from, to)?.into_iter();
        let picked = differences.filter(|it| pick(&self.in_project(&it.path)));
        self.git.rebuild(onto, picked.map(|it| (it.path, it.after)).collect())
    }

    /// `onto`, with these files written.
    pub fn overlay(&self, onto: &Oid, files: &[(String, impl AsRef<[u8]>)]) -> Result<Oid> {
        let mut placed = Vec::new();
        for (path, text) in files {
            let path = self.in_checkout(path).into_bytes();
            let id = self.git.call(&["hash-object", "-w", "--stdin"]).input(text.as_ref()).oid()?;
            let is_program = self.git.slot_at(onto, &path)?.is_some_and(|it| it.mode == PROGRAM);
            placed.push((path, Some(Slot { mode: if is_program { PROGRAM } else { FILE }, id })));
        }
        self.git.rebuild(onto, placed)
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
