//! Reading git's objects through one `git cat-file`.

use std::io;
use std::sync::Arc;

use super::batch_process::GitBatchProcess;
use super::git::{Git, ObjectCache};
use super::locked;
use super::tree_object::TreeObject;
use crate::domain::Oid;
use crate::error::Result;

const CAT_FILE: &[&str] = &["cat-file", "--batch-command"];
const MOST_CACHED_BYTES: usize = 16 << 20;

pub(super) struct Object {
    pub id: Oid,
    pub is_blob: bool,
    pub size: usize,
}

impl Git {
    /// Git reads a ref anew for each question.
    pub fn find(&self, name: &str) -> Result<Option<Object>> {
        if name.contains('\n') {
            return Ok(None);
        }
        self.with_batch_process(CAT_FILE, |git| describe(git, "info", name))
    }

    pub fn contents(&self, id: &Oid) -> Result<Vec<u8>> {
        self.with_batch_process(CAT_FILE, |git| {
            let missing = || io::Error::other(format!("there is no object {id}"));
            let size = describe(git, "contents", &id.0)?.ok_or_else(missing)?.size;
            git.body(size)
        })
    }

    /// The tree object that `name` is, or that the commit `name` has.
    pub fn tree_object(&self, name: &Oid) -> Result<Arc<TreeObject>> {
        if let Some(object) = locked(&self.trees).objects.get(name) {
            return Ok(Arc::clone(object));
        }
        let bytes = self.contents(&Oid(format!("{name}^{{tree}}")))?;
        let (size, object) = (bytes.len(), Arc::new(TreeObject::parse(bytes, name)?));
        let mut trees = locked(&self.trees);
        if trees.bytes > MOST_CACHED_BYTES {
            *trees = ObjectCache::default();
        }
        trees.bytes += size;
        trees.objects.insert(name.clone(), Arc::clone(&object));
        Ok(object)
    }
}

fn describe(git: &mut GitBatchProcess, verb: &str, name: &str) -> io::Result<Option<Object>> {
    let line = git.ask(format!("{verb} {name}\n"))?;
    let words: Vec<_> = line.split_whitespace().collect();
    let [id, kind, size] = words[..] else { return Ok(None) };
    Ok(size.parse().ok().map(|size| Object { id: Oid(id.into()), is_blob: kind == "blob", size }))
}
