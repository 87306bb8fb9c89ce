//! Reused worktrees outside the repository, furnished with what git does not track.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{Repo, Workspace, strays};
use crate::disk::{self, Lock};
use crate::domain::Oid;
use crate::error::{Cannot, Error, Result};

const ENVIRONMENTS: &[&str] = &[".venv", "venv"];
const PACKAGES: &str = "node_modules";

/// The folder for this checkout's worktrees. Runners crawl ones that lie inside a project.
pub(super) fn pool(checkout: &Repo) -> PathBuf {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let cache =
        cache.filter(|cache| !cache.starts_with(&checkout.top)).unwrap_or_else(env::temp_dir);
    let id = Oid::of(checkout.git_dir.as_os_str().as_encoded_bytes());
    cache.join("provegreen/worktrees").join(id.short())
}

/// The worktree that `run` holds, else a free one, else a new one.
pub(super) fn claim(checkout: &Repo, run: &str, head: &Oid) -> Result<(Repo, Lock)> {
    let pool = pool(checkout);
    // The last part is the checkout's own name, which some builds depend on.
    let folder =
        |slot: u32| pool.join(slot.to_string()).join(checkout.top.file_name().unwrap_or_default());
    let open =
        |slot| Repo::discover(&folder(slot)).ok().filter(|_| folder(slot).join(".git").is_file());
    let mut slots = (1..).take_while(|slot| pool.join(slot.to_string()).exists());
    let held = slots.find(|slot| {
        open(*slot).is_some_and(|it| it.holder().is_ok_and(|it| it.as_deref() == Some(run)))
    });
    let mut slot = held.unwrap_or(1);
    loop {
        if let Some(lock) = Lock::take(&pool.join(slot.to_string()).join("lock"))? {
            let repo = open(slot).map_or_else(|| add(checkout, &folder(slot), head), Ok)?;
            if repo.holder()?.is_none_or(|holder| holder == run) {
                return Ok((repo.at(&checkout.prefix), lock));
            }
        }
        slot += 1;
    }
}

fn add(checkout: &Repo, folder: &Path, head: &Oid) -> Result<Repo> {
    // Left by a repository that was deleted and made again at the same path.
    disk::remove_folder(folder)?;
    let add = checkout.git.call(&["worktree", "add", "--quiet", "--force", "--detach"]);
    add.args([folder.as_os_str(), head.0.as_ref()]).run()?;
    Repo::discover(folder)
}

impl Workspace {
    /// Provides the checkout's installed packages, submodules and the files in `copy`.
    pub fn furnish(&self, copy: &[String]) -> Result<()> {
        self.look_away();
        let manifests = self.index.git.call(&["ls-files", "-z"]).text()?;
        let with_manifest =
            manifests.split('\0').filter_map(|path| path.strip_suffix("package.json"));
        let above_root = Path::new(&self.repo.prefix).ancestors();
        for folder in above_root.chain(with_manifest.map(Path::new)) {
            let (from, to) = (self.checkout.top.join(folder), self.repo.top.join(folder));
            if !to.is_dir() {
                continue;
            }
            let is_lacking = |name: &&&str| {
                from.join(name).join("pyvenv.cfg").exists() && !to.join(name).exists()
            };
            for name in ENVIRONMENTS.iter().filter(is_lacking) {
                disk::remove(&to.join(name))
                    .and_then(|()| disk::link(&from.join(name), &to.join(name)))?;
            }
            if from.join(PACKAGES).is_dir()
                && !manifests.contains(&format!("{}/", folder.join(PACKAGES).display()))
            {
                disk::remove_folder(&to.join(PACKAGES))?;
                self.mirror_packages(&from.join(PACKAGES), &to.join(PACKAGES))?;
            }
        }
        for path in copy {
            self.copy_ignored(path)?;
        }
        self.repo.clone_submodules_of(&self.checkout)
    }

    /// Does `work`, then clears a worktree of the ignored files that it made. Builds rarely remove
    /// what a deleted file compiled to, so the next tree would inherit this one's code and tests.
    pub fn leaving_no_build<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.is_worktree() {
            return work();
        }
        let ignored = || self.index.status(&self.found.ignored).map(|status| status.left_out);
        let (top, before) = (&self.repo.top, ignored()?);
        let result = work();
        for path in ignored()?.difference(&before).filter(|it| !strays::holds_dependencies(top, it))
        {
            let path = top.join(path);
            let removed = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            removed.cannot("remove", &path)?;
        }
        result
    }

    /// Links each package. One that is itself a link into the checkout, as a workspace's own
    /// packages are, is pointed at the worktree, or the tests would run the checkout's code.
    fn mirror_packages(&self, from: &Path, to: &Path) -> Result<()> {
        disk::make_folder(to)?;
        for entry in fs::read_dir(from).cannot("read", from)?.flatten() {
            let (name, source) = (entry.file_name(), entry.path());
            let name_text = name.to_string_lossy();
            if (name_text.starts_with('@') || name_text == ".bin") && source.is_dir() {
                self.mirror_packages(&source, &to.join(&name))?;
            } else if from.ends_with(".bin") && !source.is_symlink() {
                // pnpm's scripts find their package from their own place.
                disk::copy(&source, &to.join(&name))?;
            } else if ![".cache", ".vite", ".vite-temp"].contains(&&*name_text) {
                let real = source.canonicalize().unwrap_or_else(|_| source.clone());
                let own = real.strip_prefix(&self.checkout.top).ok();
                let own = own.filter(|path| path.iter().all(|part| part != PACKAGES));
                disk::link(&own.map_or(source, |path| self.repo.top.join(path)), &to.join(&name))?;
            }
        }
        Ok(())
    }

    fn copy_ignored(&self, path: &str) -> Result<()> {
        let source = self.checkout.root.join(path);
        let from_top = self.checkout.in_checkout(path.trim_end_matches('/'));
        let check =
            self.checkout.git.call_as_configured(&["--no-literal-pathspecs", "check-ignore", "--"]);
        if source.exists() && check.args([from_top]).answer()?.is_some() {
            return disk::copy(&source, &self.repo.root.join(path));
        }
        let message =
            format!("`worktree.copy` names {path}, which is not an ignored file of the checkout");
        let hint = "create it and list it in .gitignore, or take it out of the list";
        Err(Error::bad_input(message, hint).at(crate::config::FILE, None))
    }
}
