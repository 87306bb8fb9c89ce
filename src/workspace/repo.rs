//! A checkout and the project in it: where they are, and their refs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::git::{Git, fields};
use crate::config;
use crate::domain::Oid;
use crate::error::{Cannot, Error, Result};
use crate::stack::project;

/// The names of the files that make `folder` the root of a project.
fn root_markers(folder: &Path) -> impl Iterator<Item = String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let is_marker = name == config::FILE || project::marks_a_root(&name);
        (is_marker && entry.path().is_file()).then_some(name)
    })
}

fn has_manifest(folder: &Path) -> bool {
    root_markers(folder).next().is_some()
}

#[derive(Clone)]
pub struct Repo {
    pub top: PathBuf,
    /// The project root: `top`, or a folder below it.
    pub root: PathBuf,
    /// From `top` to `root`: empty, or ending in `/`.
    pub prefix: String,
    pub(super) git_dir: PathBuf,
    /// Shared by all of a repository's worktrees.
    pub(super) common_dir: PathBuf,
    pub(super) git: Git,
    cache: PathBuf,
    pub(super) searches: Arc<Mutex<Vec<Search>>>,
    /// What no commit would hold, as the last whole survey found it.
    pub(super) last_left_out: Arc<Mutex<Option<BTreeSet<String>>>>,
}

/// A search for words reads every file, so it is kept to narrow down later ones.
pub(super) struct Search {
    pub tree: Oid,
    pub prefix: String,
    pub words: BTreeSet<String>,
    /// From the top.
    pub hits: Vec<String>,
}

/// The name of a run's own branch.
pub fn branch_of(run: &str) -> String {
    format!("provegreen/{run}")
}

impl Repo {
    /// The checkout around `folder`, with the nearest project root going up.
    pub fn discover(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().cannot("open", folder)?;
        let asked = [
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
        ];
        let answer = Git::in_folder(&folder).call(&asked).text().map_err(|error| {
            let hint =
                "run provegreen inside a git checkout; `git init` and a first commit make one";
            Error::bad_input(error.message, hint)
        })?;
        let mut lines = answer.lines().map(PathBuf::from);
        let [top, git_dir, common_dir] = [(); 3].map(|()| lines.next().unwrap_or_default());
        let top = top.canonicalize().cannot("open", &top)?;
        let mut inside = folder.ancestors().take_while(|folder| folder.starts_with(&top));
        let root = inside.find(|folder| has_manifest(folder));
        let below = root.and_then(|root| root.strip_prefix(&top).ok()).unwrap_or(Path::new(""));
        let prefix: String =
            below.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        let whole = Self {
            root: top.clone(),
            prefix: String::new(),
            git: Git::in_folder(&top),
            cache: git_dir.join("provegreen/cache"),
            searches: Arc::default(),
            last_left_out: Arc::default(),
            top,
            git_dir,
            common_dir,
        };
        Ok(whole.at(&prefix))
    }

    /// Makes `folder` a repository with one commit, which needs none of the user's git settings.
    pub fn create(folder: &Path) -> Result<()> {
        let git = Git::in_folder(folder);
        git.call(&["init", "--quiet", "--template=", "--initial-branch=main"]).run()?;
        let settings = [
            ("user.name", "provegreen"),
            ("user.email", "provegreen@localhost"),
            ("commit.gpgsign", "false"),
            ("core.autocrlf", "false"),
            ("core.hooksPath", ".git/hooks"),
        ];
        settings.iter().try_for_each(|(key, value)| git.call(&["config", key, value]).run())?;
        git.call(&["add", "--all"]).run()?;
        git.call(&["commit", "--quiet", "--message", "chore: start"]).run()
    }

    /// The same checkout, with the project at `prefix`.
    pub fn at(self, prefix: &str) -> Self {
        let root = self.top.join(prefix).components().collect();
        Self { root, prefix: prefix.to_owned(), ..self }
    }

    /// The prefix of the nearest project around a file.
    pub fn project_of(&self, path: &str) -> Option<String> {
        let path = self.in_checkout(path);
        let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]).chain([""]);
        folders.find(|folder| has_manifest(&self.top.join(folder))).map(str::to_owned)
    }

    /// Whether the project at `prefix` has a manifest like this one's, as a workspace's member does.
    pub fn is_of_a_kind_with(&self, prefix: &str) -> bool {
        root_markers(&self.top.join(prefix)).any(|name| self.root.join(name).is_file())
    }

    pub fn is_same_repository(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir
    }

    /// The same repository and project, with its files in a copy at `top`.
    pub(super) fn with_files_in(&self, top: &Path, index: &Path, cache: &Path) -> Self {
        let (git, last_left_out) = (self.git.for_copy(&self.git_dir, top, index), Arc::default());
        let (top, cache) = (top.to_owned(), cache.to_owned());
        Self { top, git, cache, searches: Arc::default(), last_left_out, ..self.clone() }
            .at(&self.prefix)
    }

    /// Where provegreen keeps what it knows about this checkout.
    pub fn state(&self) -> PathBuf {
        self.git_dir.join("provegreen")
    }

    /// Where runners keep what serves this work tree from one run to the next.
    pub fn cache(&self) -> PathBuf {
        self.cache.clone()
    }

    /// The user's git folders, and the `.git` among these files.
    pub fn git_places(&self) -> [PathBuf; 3] {
        [self.common_dir.clone(), self.git_dir.clone(), self.top.join(".git")]
    }

    /// A path from the top of the checkout, as seen from the project root.
    pub fn in_project(&self, from_top: &[u8]) -> String {
        let path = String::from_utf8_lossy(from_top);
        let (mut shared, mut up) = (self.prefix.as_str(), String::new());
        while !path.starts_with(shared) {
            shared = shared.trim_end_matches('/').rfind('/').map_or("", |end| &shared[..=end]);
            up.push_str("../");
        }
        up + &path[shared.len()..]
    }

    /// The reverse of [`Self::in_project`].
    pub fn in_checkout(&self, path: &str) -> String {
        let mut parts: Vec<_> = self.prefix.split_terminator('/').collect();
        for part in path.split('/') {
            match part {
                ".." => drop(parts.pop()),
                part => parts.push(part),
            }
        }
        parts.join("/")
    }

    /// A file's path from the project root, if it lies in the checkout.
    pub fn locate(&self, absolute: &Path) -> Option<String> {
        let resolved = absolute.canonicalize().ok()?;
        Some(self.in_project(resolved.strip_prefix(&self.top).ok()?.to_str()?.as_bytes()))
    }

    /// The project's files as they are now, without the ignored ones.
    pub fn files_on_disk(&self) -> Result<Vec<String>> {
        let listing = self
            .git
            .call(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
            .bytes()?;
        let inside =
            super::git::fields(&listing).filter(|path| path.starts_with(self.prefix.as_bytes()));
        Ok(inside.map(|path| self.in_project(path)).collect())
    }

    pub fn ignores(&self, path: &str) -> Result<bool> {
        let asked = self.git.call_as_configured(&[
            "--no-literal-pathspecs",
            "check-ignore",
            "--quiet",
            "--",
            &self.in_checkout(path),
        ]);
        Ok(asked.answer()?.is_some())
    }

    /// Each ignored one of `paths`, which are from the top, with the pattern that ignores it.
    pub fn ignore_patterns(&self, paths: &[String]) -> Result<Vec<(String, String)>> {
        let ask = ["--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin"];
        let answer = self.git.call_as_configured(&ask).input(paths.join("\0")).answer()?;
        let fields: Vec<_> = answer.iter().flat_map(|it| it.split('\0')).collect();
        let rows = fields.as_chunks().0.iter();
        Ok(rows.map(|[_, _, pattern, path]| ((*path).to_owned(), (*pattern).to_owned())).collect())
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<Oid>> {
        let commit = format!("{revision}^{{commit}}");
        let asked = ["rev-parse", "--verify", "--quiet", "--end-of-options", &commit];
        Ok(self.git.call(&asked).answer()?.map(Oid))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<Oid>> {
        self.resolve("HEAD")
    }

    pub fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.id_of(&format!("refs/heads/{branch}^{{commit}}"))
    }

    /// For names that provegreen makes. One that a person typed can end the git that is asked.
    pub(super) fn id_of(&self, name: &str) -> Result<Option<Oid>> {
        Ok(self.git.find(name)?.map(|object| object.id))
    }

    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        self.id_of(&format!("{commit}^{{tree}}"))?.ok_or_else(|| {
            Error::broken(format!("git has no commit {commit}"), "see what `git fsck` says")
        })
    }

    pub fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        Ok(self.git.call(&["merge-base", &one.0, &other.0]).answer()?.map(Oid))
    }

    pub fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.git.call(&["remote"]).text()?.lines().map(str::to_owned).collect())
    }

    /// The branch that a clone of `remote` starts on, if that is known here.
    pub fn default_branch_of(&self, remote: &str) -> Option<String> {
        let folder = format!("refs/remotes/{remote}/");
        let target = self.git.call(&["symbolic-ref", "--quiet", &format!("{folder}HEAD")]).answer();
        Some(target.ok()??.strip_prefix(&folder)?.to_owned())
    }

    /// The local branches, without those that provegreen made.
    pub fn users_branches(&self) -> Result<Vec<String>> {
        let listing = self.git.call(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"]);
        let is_users = |name: &&str| !name.starts_with(&branch_of(""));
        Ok(listing.text()?.lines().filter(is_users).map(str::to_owned).collect())
    }

    /// The files and new folders that differ from HEAD. No object is written for them.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status = self.git.call(&["status", "--porcelain", "-z", "--no-renames"]).bytes()?;
        Ok(fields(&status).filter_map(|entry| Some(self.in_project(entry.get(3..)?))).collect())
    }

    pub(super) fn contains(&self, tip: &Oid, commit: &Oid) -> Result<bool> {
        Ok(self.merge_base(tip, commit)?.as_ref() == Some(commit))
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.git.call(&["rev-parse", "--is-shallow-repository"]).text()? == "true")
    }

    pub(super) fn is_on(&self, branch: &str) -> Result<bool> {
        Ok(self.current_branch()?.as_deref() == Some(branch))
    }

    /// `None` on a detached HEAD.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let read = |path: PathBuf| std::fs::read_to_string(path).unwrap_or_default();
        // The file mostly settles it. With a reftable it holds a placeholder, and a branch can be
        // another's alias.
        if let Some(branch) =
            read(self.git_dir.join("HEAD")).trim_end().strip_prefix("ref: refs/heads/")
            && branch != ".invalid"
            && !read(self.common_dir.join("refs/heads").join(branch)).starts_with("ref:")
        {
            return Ok(Some(branch.to_owned()));
        }
        let head = self.git.call(&["symbolic-ref", "--quiet", "HEAD"]).answer()?;
        Ok(head.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The repository's other work trees whose lines in `git worktree list` `pick` accepts.
    pub(super) fn other_work_trees(&self, pick: impl Fn(&[&str]) -> bool) -> Result<Vec<Self>> {
        if !self.common_dir.join("worktrees").exists() {
            return Ok(Vec::new());
        }
        let listing = self.git.call(&["worktree", "list", "--porcelain", "-z"]).text()?;
        let open = |block: &str| {
            let facts: Vec<_> = block.split('\0').collect();
            let top = Path::new(facts.first()?.strip_prefix("worktree ")?).canonicalize().ok()?;
            let is_wanted = pick(&facts) && top != self.top && top.join(".git").exists();
            is_wanted.then(|| Ok(Self::discover(&top)?.at(&self.prefix)))
        };
        listing.split("\0\0").filter_map(open).collect()
    }

    pub(super) fn set_branch(&self, branch: &str, commit: &Oid) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        self.git.call(&["update-ref", "-m", "provegreen", &name, &commit.0]).anonymous().run()
    }

    /// For refs without a log: the git that stays running would give each entry the first one's time.
    pub(super) fn set_ref(&self, name: &str, commit: &Oid) -> Result<()> {
        self.git.with_batch_process(&["update-ref", "-z", "--stdin"], |git| {
            git.ask("start\0")?;
            git.ask(format!("update {name}\0{commit}\0\0commit\0")).map(drop)
        })
    }

    /// The folder from which git takes hooks.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        let asked = ["rev-parse", "--path-format=absolute", "--git-path", "hooks"];
        Ok(self.git.call_as_configured(&asked).text()?.into())
    }
}
