//! Submodules, whose files no snapshot of the project holds.

use super::Repo;
use super::git::{Git, fields};
use super::trees::Difference;
use crate::error::{Error, Result};
use crate::text;

impl Repo {
    /// The path from the top of each submodule that is checked out, and git in it.
    fn submodules(&self) -> Result<Vec<(String, Git)>> {
        if !self.top.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let each = ["submodule", "foreach", "--quiet", "--recursive", r#"echo "$displaypath""#];
        let listing = self.git.call(&each).answer()?.unwrap_or_default();
        let open = |path: &str| (path.to_owned(), Git::in_folder(&self.top.join(path)));
        Ok(listing.lines().map(open).collect())
    }

    fn edited_submodules(&self) -> Result<Vec<(String, Git)>> {
        let mut edited = Vec::new();
        for (path, git) in self.submodules()? {
            if git.call(&["diff", "--quiet", "--ignore-submodules", "HEAD"]).answer()?.is_none() {
                edited.push((path, git));
            }
        }
        Ok(edited)
    }

    pub fn edited_submodule_paths(&self) -> Result<Vec<String>> {
        Ok(self.edited_submodules()?.into_iter().map(|(path, _)| path).collect())
    }

    /// The user's own edits in one could not be told from an agent's.
    pub(super) fn check_submodules_clean(&self) -> Result<()> {
        let edited = text::list(self.edited_submodule_paths()?);
        if edited.is_empty() {
            return Ok(());
        }
        let message = format!("a submodule has uncommitted changes: {edited}");
        Err(Error::bad_input(message, "commit or stash them there, or use `--worktree`"))
    }

    /// Returns what was wrong.
    pub(super) fn stash_submodule_edits(&self) -> Result<Vec<String>> {
        let stash = |(path, git): (String, Git)| {
            git.call(&["stash", "--quiet"]).anonymous().run()?;
            Ok(format!("the submodule {path} was edited; the edits are in its stash"))
        };
        self.edited_submodules()?.into_iter().map(stash).collect()
    }

    /// Paths from the top. A folder ends in `/`.
    pub(super) fn untracked_in_submodules(&self) -> Result<Vec<String>> {
        let mut untracked = Vec::new();
        for (path, git) in self.submodules()? {
            let listing = git.call(&["ls-files", "-z", "--others", "--directory"]).bytes()?;
            let names = fields(&listing).map(String::from_utf8_lossy);
            untracked.extend(names.map(|name| format!("{path}/{name}")));
        }
        Ok(untracked)
    }

    /// Checks out the commits that `differences` name, where the submodule has them.
    pub(super) fn move_submodules(&self, differences: &[Difference]) -> Result<()> {
        for difference in differences {
            let folder = self.top.join(&*String::from_utf8_lossy(&difference.path));
            let commit = difference.submodule_commit();
            if let Some(commit) = commit.filter(|_| folder.join(".git").exists()) {
                let checkout =
                    ["checkout", "--quiet", "--no-overwrite-ignore", "--detach", &commit.0];
                Git::in_folder(&folder).call(&checkout).anonymous().answer()?;
            }
        }
        Ok(())
    }

    /// Clones from `checkout`'s own copies where it has them, so no network is needed.
    pub(super) fn clone_submodules_of(&self, checkout: &Repo) -> Result<()> {
        let asked =
            ["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"];
        let listing = self.git.call(&asked).answer()?.unwrap_or_default();
        for (key, path) in listing.split('\0').filter_map(|entry| entry.split_once('\n')) {
            let local = checkout.top.join(path);
            if local.join(".git").exists() {
                let url = format!("{}.url={}", key.trim_end_matches(".path"), local.display());
                let settings = ["-c", "protocol.file.allow=always", "-c", &url];
                let update = self.git.call(&settings).args(["submodule", "--quiet", "update"]);
                update.args(["--init", "--recursive", "--force", "--", path]).run()?;
            }
        }
        Ok(())
    }
}
