//! The packages and targets that `cargo metadata` lists, and which of them a selection needs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Value;

use crate::domain::TestResult;
use crate::harness::{Selection, files, manifest};
use crate::paths::without_dots;

#[derive(Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    pub workspace_root: PathBuf,
    /// The project root, which may be one member.
    #[serde(skip)]
    pub root: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<Target>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    pub rename: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Target {
    pub name: String,
    kind: Vec<String>,
    pub src_path: PathBuf,
    pub test: bool,
    doctest: bool,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl Target {
    /// The name of its table in a manifest.
    fn kind(&self) -> &str {
        let named = ["bin", "test", "example", "bench", "custom-build"];
        self.kind.iter().map(String::as_str).find(|kind| named.contains(kind)).unwrap_or("lib")
    }

    pub fn is_library(&self) -> bool {
        self.kind() == "lib"
    }

    /// The option that picks it, and any target of its name in another package.
    pub fn option(&self) -> String {
        match self.kind() {
            "lib" => "--lib".into(),
            kind => format!("--{kind}={}", self.name),
        }
    }

    pub fn uses_libtest(&self, manifest: &Path) -> bool {
        let manifest = manifest::read(manifest);
        let table = match manifest.get(self.kind()) {
            Some(Value::Array(tables)) => {
                tables.iter().find(|t| t.get("name").and_then(Value::as_str) == Some(&self.name))
            }
            table => table,
        };
        table.and_then(|table| table.get("harness")?.as_bool()).unwrap_or(true)
    }
}

/// What to run for a selection.
pub struct Plan<'a> {
    /// `None` leaves the choice to cargo.
    pub targets: Option<Vec<&'a Target>>,
    /// Parts of the names of the doc tests to run: none for all. `None` runs no doc test.
    pub doc_filters: Option<BTreeSet<String>>,
}

impl Plan<'_> {
    pub fn wants(&self, target: &Target) -> bool {
        self.targets.as_ref().is_none_or(|all| all.iter().any(|it| it.src_path == target.src_path))
    }
}

impl Workspace {
    /// The targets of every member, or of the one member that is the project.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let own = self.root.join("Cargo.toml");
        let is_member = self.workspace_root != self.root && own.exists();
        let packages = self.packages.iter().filter(move |p| !is_member || p.manifest_path == own);
        packages.flat_map(|package| &package.targets)
    }

    /// A path from the project root. rustc gives them from the root of the workspace.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        let path = without_dots(&self.workspace_root.join(path));
        let mut climbs = self.root.ancestors().enumerate();
        let found = climbs.find_map(|(up, folder)| Some((up, path.strip_prefix(folder).ok()?)));
        let (up, rest) = found.unwrap_or((0, &path));
        format!("{}{}", "../".repeat(up), rest.display())
    }

    /// Whether a path that rustc gave is in the workspace, and not in a dependency.
    pub fn holds(&self, path: &str) -> bool {
        let path = without_dots(&self.workspace_root.join(path));
        path.starts_with(&self.workspace_root) && path.is_file()
    }

    /// What the ids of a target's tests start with. It depends on no other target, so that a new
    /// test never renames an old one.
    pub fn prefix(&self, target: &Target) -> String {
        let own = self.root.join("Cargo.toml");
        let package = self.packages.iter().filter(|package| package.manifest_path == own);
        let is_own = package.flat_map(|p| &p.targets).any(|t| t.src_path == target.src_path);
        if is_own && target.is_library() {
            String::new()
        } else {
            format!("{}::", self.relative(&target.src_path))
        }
    }

    /// libtest's name for `test`, if it is one of this target's.
    pub fn name_in<'a>(&self, target: &Target, test: &'a TestResult) -> Option<&'a str> {
        let name = test.id.0.strip_prefix(&self.prefix(target))?;
        (!name.contains(".rs::") && !is_doc_test(test)).then_some(name)
    }

    pub fn plan(&self, selection: Selection) -> Plan<'_> {
        let tested = || self.targets().filter(|target| target.test);
        let (targets, documented): (Vec<_>, Vec<&String>) = match selection {
            Selection::All => {
                let doc_filters = self.has_doc_tests().then(BTreeSet::new);
                return Plan { targets: None, doc_filters };
            }
            Selection::Files(files) | Selection::Named { files, .. } => {
                let files: Vec<_> = files.iter().filter(|f| self.root.join(f).exists()).collect();
                let needs = |target: &&Target| files.iter().any(|f| self.may_define(target, f));
                let targets = tested().filter(needs).collect();
                let may_document = |file: &&String| {
                    matches!(selection, Selection::Files(_))
                        && (file.ends_with(".rs") || file.ends_with(".md"))
                        && !self.is_test_root(file)
                };
                (targets, files.iter().copied().filter(may_document).collect())
            }
            Selection::Tests(tests) => {
                let needs = |t: &&Target| tests.iter().any(|test| self.name_in(t, test).is_some());
                let doc_tests = tests.iter().filter(|test| is_doc_test(test));
                (tested().filter(needs).collect(), doc_tests.flat_map(|test| &test.file).collect())
            }
        };
        // rustdoc splits its arguments at spaces.
        let filters = documented.iter().filter_map(|file| file.rsplit(['/', ' ']).next());
        let filters: BTreeSet<_> = filters.map(str::to_owned).collect();
        let doc_filters = (self.has_doc_tests() && !filters.is_empty()).then_some(filters);
        Plan { targets: Some(targets), doc_filters }
    }

    /// The options that pick `targets`. None where they might also pick one that cannot be tested.
    pub fn options_for(&self, targets: &[&Target]) -> Vec<String> {
        let options: BTreeSet<_> = targets.iter().map(|target| target.option()).collect();
        let mut picked = self.targets().filter(|target| options.contains(&target.option()));
        if picked.any(|target| !target.test || !target.required_features.is_empty()) {
            return Vec::new();
        }
        options.into_iter().collect()
    }

    fn has_doc_tests(&self) -> bool {
        self.targets().any(|target| target.doctest)
    }

    fn is_test_root(&self, file: &str) -> bool {
        self.targets()
            .any(|target| target.kind() == "test" && target.src_path == self.root.join(file))
    }

    /// Errs towards yes, as `#[path]` can reach any file.
    fn may_define(&self, target: &Target, file: &str) -> bool {
        let path = self.root.join(file);
        if self.is_test_root(file) || !file.ends_with(".rs") {
            return target.src_path == path;
        }
        let is_near =
            |t: &Target| t.test && t.src_path.parent().is_some_and(|p| path.starts_with(p));
        is_near(target)
            || !self.targets().any(is_near)
            || files::text(&target.src_path).contains("#[path")
    }
}

fn is_doc_test(test: &TestResult) -> bool {
    test.id.0.contains(" (line ")
}
