//! Sorts a project's files into tests, code and the other kinds.

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::{Case, Edit, FileKind};
use crate::config::{self, TestConfig};
use crate::domain::Change;
use crate::paths::{extension, file_name, is_within};
use crate::stack::{project, source};
use crate::syntax::{Mutant, Outline};

const HOOK_SETTINGS: &[&str] = &[".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl From<Vec<String>> for Globs {
    fn from(patterns: Vec<String>) -> Self {
        Self { set: config::globs(&patterns), patterns }
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.patterns
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    protected: Vec<String>,
    tests: Globs,
    not_tests: Globs,
    /// The tests are run by a configured command, so the product may be in any language.
    has_own_tool: bool,
    /// Files, and folders ending in `/`, that turned out to serve only the tests.
    support: Vec<String>,
    /// Code that serves only the tests, in a folder that could hold the product too.
    #[serde(default)]
    helpers: Vec<String>,
    /// Files of code that are only named like tests.
    #[serde(default)]
    misnamed: Vec<String>,
}

impl Layout {
    pub fn new(config: &TestConfig, protected: Vec<String>) -> Self {
        Self {
            protected,
            tests: config.paths.clone().into(),
            not_tests: config.not_paths.clone().into(),
            has_own_tool: !config.reports.is_empty(),
            support: Vec::new(),
            helpers: Vec::new(),
            misnamed: Vec::new(),
        }
    }

    pub fn with_support(mut self, paths: impl IntoIterator<Item = String>) -> Self {
        self.support.extend(paths);
        self
    }

    pub fn with_helpers(mut self, paths: impl IntoIterator<Item = String>) -> Self {
        self.helpers.extend(paths);
        self
    }

    pub fn helpers(&self) -> &[String] {
        &self.helpers
    }

    /// `test.paths` has the last word on these.
    pub fn with_misnamed(mut self, paths: impl IntoIterator<Item = String>) -> Self {
        self.misnamed.extend(paths.into_iter().filter(|path| !self.tests.set.is_match(path)));
        self
    }

    pub fn misnamed(&self) -> &[String] {
        &self.misnamed
    }

    pub fn is_declared_code(&self, path: &str) -> bool {
        self.not_tests.set.is_match(path) || self.misnamed.iter().any(|it| it == path)
    }

    /// Whether `path` is code or tests in the project's language, be that parsed or not.
    pub fn is_code(&self, path: &str) -> bool {
        source::is_source_path(path) || self.is_unread(path)
    }

    fn is_unread(&self, path: &str) -> bool {
        let is_built_along = source::any_stack(|it| it.unparsed_code.has(extension(path)));
        let is_other_code = source::is_code(path) && !source::is_source_path(path);
        is_built_along || self.has_own_tool && is_other_code
    }

    pub fn kind(&self, path: &str) -> FileKind {
        if self.is_protected(path) {
            FileKind::Protected
        } else if project::is_manifest_even_among_tests(path) {
            FileKind::Manifest
        } else if self.is_among_tests(path) {
            FileKind::Test
        } else if project::is_manifest(path) {
            FileKind::Manifest
        } else if self.is_code(path) {
            FileKind::Source
        } else if project::is_docs(path) || path.starts_with("docs/") {
            FileKind::Docs
        } else if project::is_data(path) {
            FileKind::Data
        } else {
            FileKind::Other
        }
    }

    /// As [`Self::kind`] tells, and much quicker for the other files.
    pub fn is_test(&self, path: &str) -> bool {
        self.is_among_tests(path) && self.kind(path) == FileKind::Test
    }

    pub fn is_protected(&self, path: &str) -> bool {
        let name = file_name(path);
        name == config::FILE
            || HOOK_SETTINGS.contains(&name)
            || path.split('/').any(|part| part == config::FOLDER)
            || self.protected.iter().any(|place| is_within(path, place))
    }

    fn is_among_tests(&self, path: &str) -> bool {
        let is_test = self.tests.set.is_match(path)
            || source::is_test_path(path)
            || self.support.iter().chain(&self.helpers).any(|place| is_within(path, place));
        is_test && !self.is_declared_code(path)
    }

    /// A path under which `source` takes the file for what the configuration says it is.
    pub fn as_classified(&self, path: &str) -> String {
        match (self.kind(path) == FileKind::Test, source::is_test_path(path)) {
            (true, false) => format!("tests/{path}"),
            (false, true) => format!("code.{}", extension(path)),
            _ => path.to_owned(),
        }
    }

    /// Empty for a file that is not source code.
    pub fn outline(&self, path: &str, text: &str) -> Outline {
        source::outline(&self.as_classified(path), text).unwrap_or_default()
    }

    /// With those that are only details.
    pub fn mutants(&self, path: &str, text: &str) -> Vec<Mutant> {
        let mut mutants = source::mutants_with_details(&self.as_classified(path), text);
        mutants.iter_mut().for_each(|mutant| path.clone_into(&mut mutant.fault.file));
        mutants
    }

    pub fn cases(&self, path: &str, text: &str) -> Vec<Case> {
        let tests = self.outline(path, text).tests.into_iter();
        tests.map(|test| Case { file: path.to_owned(), test }).collect()
    }

    /// `settings` gives the part of a file that steers the runner.
    pub fn edit(&self, change: Change, settings: impl Fn(&str, &str) -> Option<String>) -> Edit {
        let path = change.path.as_str();
        let old_settings = change.before.as_ref().and_then(|_| settings(path, change.old_text()));
        let new_settings = change.after.as_ref().and_then(|_| settings(path, change.new_text()));
        let steers = old_settings.is_some() || new_settings.is_some();
        Edit {
            kind: self.kind(path),
            is_unread: self.is_unread(path) && !change.is_opaque(),
            before: self.outline(path, change.old_text()),
            after: self.outline(path, change.new_text()),
            settings_changed: old_settings != new_settings || steers && change.is_opaque(),
            change,
        }
    }
}
