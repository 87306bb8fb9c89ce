//! Furnishing a copy with what git does not track.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Workspace, locked, strays};
use crate::disk;
use crate::error::{Cannot, Error, Result};

const ENVIRONMENTS: &[&str] = &[".venv", "venv"];
const PACKAGES: &str = "node_modules";

impl Workspace {
    /// Provides the checkout's installed packages and the files in `copy`.
    pub fn furnish(&self, copy: &[String]) -> Result<()> {
        self.copy.index.look_away();
        let manifests = self.copy.index.git.call(&["ls-files", "-z"]).text()?;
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
        Ok(())
    }

    /// Does `work`, then clears a worktree of the ignored files that it made. Builds rarely remove
    /// what a deleted file compiled to, so the next tree would inherit this one's code and tests.
    pub fn leaving_no_build<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let ignored =
            || self.copy.index.status(&locked(&self.copy.ignored)).map(|status| status.left_out);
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

    /// What tests may depend on and no tree holds: the checkout's ignored files, and the folders
    /// that change when a package is installed.
    pub fn untracked_inputs(&self) -> Result<Vec<PathBuf>> {
        let (top, known) = (&self.checkout.top, self.ignored_in_checkout.get().cloned());
        let survey = || self.checkout.survey_of(|_| false).map(|survey| survey.left_out);
        let left_out = known.map_or_else(survey, Ok)?;
        let left_out = self.ignored_in_checkout.get_or_init(|| left_out);
        let mut files = strays::expand(top, left_out);
        files.retain(|path| !strays::is_cache(path) && !path.ends_with('/'));
        let installed = left_out.iter().filter(|path| strays::holds_dependencies(top, path));
        let installed = installed.flat_map(|path| {
            let versions = fs::read_dir(top.join(path).join("lib")).into_iter().flatten().flatten();
            versions.map(|it| it.path().join("site-packages")).chain([top.join(path)])
        });
        Ok(files.iter().map(|path| top.join(path)).chain(installed).collect())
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
