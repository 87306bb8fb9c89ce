//! The user's git hooks. They run in the copy and on its `.git`, since they may run an agent's code.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Workspace;
use super::commits::succeed;
use super::git::{fields, joined};
use super::git_folder::Audience;
use crate::disk;
use crate::domain::Oid;
use crate::error::Result;
use crate::process::Process;

const OTHER_MESSAGE: &str = ". If it wants another message, give that, as in \
    `provegreen resume --message 'ABC-1 {type}({scope}): {title}'`";

impl Workspace {
    fn users_hooks(&self) -> Result<PathBuf> {
        match self.copy.settings.get("core.hookspath") {
            Some(path) if path.starts_with(['~', '%']) => self.checkout.hooks_folder(),
            Some(path) => Ok(self.checkout.top.join(path)),
            None => Ok(self.checkout.common_dir.join("hooks")),
        }
    }

    fn has_hook(&self, name: &str) -> Result<bool> {
        Ok(is_program(&self.users_hooks()?.join(name)) || self.copy.settings.names_hook(name))
    }

    pub fn has_pre_commit_hook(&self) -> Result<bool> {
        self.has_hook("pre-commit")
    }

    /// Readies the copy's `.git` for the hook, which then finds all changes since `base` staged.
    /// It runs apart from the commit, so that the gates can judge the tree that it leaves.
    pub fn pre_commit_hook(&self, base: &Oid) -> Result<Process> {
        self.ready_for_hook("pre-commit", base)?;
        Ok(self.hook("pre-commit"))
    }

    /// As [`Self::pre_commit_hook`], with `paths` staged as `tree` has them. A hook that reads what
    /// is staged sees those versions, and one that runs the tests has the files that are checked
    /// out.
    pub fn pre_commit_hook_on(&self, base: &Oid, tree: &Oid, paths: &[String]) -> Result<Process> {
        let hook = self.pre_commit_hook(base)?;
        let git = self.repo.git.with_index(&self.copy.git_folder.index());
        let paths = joined(paths.iter().map(|path| self.repo.in_checkout(path)));
        let stage = ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", &tree.0];
        git.call(&stage).input(paths.clone()).run()?;
        git.call(&["update-index", "--assume-unchanged", "-z", "--stdin"]).input(paths).run()?;
        Ok(hook)
    }

    /// The paths that differ between `tree` and what a hook has staged.
    pub fn staged_by_hook(&self, tree: &Oid) -> Result<Vec<String>> {
        let git = self.repo.git.with_index(&self.copy.git_folder.index());
        let staged = git.call(&["diff-index", "--cached", "--name-only", "-z", &tree.0]).bytes()?;
        Ok(fields(&staged).map(|path| self.repo.in_project(path)).collect())
    }

    pub(super) fn pass_message_hooks(
        &self,
        parent: &Oid,
        message: &str,
        log: &Path,
        timeout: Duration,
    ) -> Result<String> {
        let (file, mut message) =
            (self.copy.git_folder.path.join("COMMIT_EDITMSG"), message.into());
        for (name, source) in [("prepare-commit-msg", Some("message")), ("commit-msg", None)] {
            if self.has_hook(name)? {
                self.ready_for_hook(name, parent)?;
                disk::write_unsynced(&file, &message)?;
                let hook = self.hook(name).arg("--").arg(&file).args(source);
                succeed(&format!("the {name} hook"), hook, log, timeout).map_err(|mut error| {
                    error.hint += OTHER_MESSAGE;
                    error
                })?;
                message =
                    String::from_utf8_lossy(&disk::read(&file)?.unwrap_or_default()).into_owned();
            }
        }
        Ok(message)
    }

    /// As in git, how it ends changes nothing.
    pub(super) fn run_post_commit_hook(
        &self,
        made: &Oid,
        log: &Path,
        timeout: Duration,
    ) -> Result<()> {
        if self.has_hook("post-commit")? {
            self.ready_for_hook("post-commit", made)?;
            self.hook("post-commit").with_terminal().run(log, timeout)?;
        }
        Ok(())
    }

    fn hook(&self, name: &str) -> Process {
        let git = Process::new("git", &self.repo.top).env("GIT_EDITOR", ":");
        git.args(["hook", "run", "--ignore-missing", name])
    }

    /// A hook may find the project from its own place, so it gets the same place in the copy.
    fn ready_for_hook(&self, name: &str, head: &Oid) -> Result<()> {
        let users = self.users_hooks()?;
        if users != self.checkout.common_dir.join("hooks") {
            let own = users.strip_prefix(&self.checkout.top).map(|it| self.repo.top.join(it));
            let folder = own.ok().filter(|own| is_program(&own.join(name))).unwrap_or(users);
            return self.copy.reset_git_folder(head, Audience::Hooks(&folder));
        }
        let own = self.copy.git_folder.path.join("hooks");
        self.copy.reset_git_folder(head, Audience::Hooks(&own))?;
        for hook in hooks_in(&users) {
            let copied = own.join(hook.file_name().unwrap_or_default());
            disk::copy(&hook, &copied)?;
            // A link to something that only the checkout has.
            if !copied.exists() {
                disk::remove(&copied).and_then(|()| disk::link(&hook, &copied))?;
            }
        }
        Ok(())
    }

    /// The hooks among the project's own files that differ between two trees.
    pub(super) fn changed_hooks(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        let (top, users) = (&self.checkout.top, self.users_hooks()?);
        let linked = hooks_in(&users).filter_map(|hook| hook.canonicalize().ok());
        let places: Vec<_> = linked.chain([users.clone()]).filter(|it| it != top).collect();
        let mut changed = self.repo.changed_paths(from, to)?;
        changed.retain(|path| {
            let path = top.join(self.repo.in_checkout(path));
            places.iter().any(|place| path.starts_with(place))
        });
        Ok(changed)
    }
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0)
}

fn hooks_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension() != Some(OsStr::new("sample")))
}
