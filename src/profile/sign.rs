//! How a profile recognises the projects that it is for.

use globset::{GlobBuilder, GlobMatcher};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// It shows when all of its parts hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sign {
    /// A glob for the target's path.
    pub target: Option<String>,
    /// A glob for the files that `says` is about, in place of the target. One has to exist.
    /// After `./` it starts in the target's folder.
    pub files: Option<String>,
    /// A regular expression.
    pub says: Option<String>,
    /// A glob for a package that the target or its tests depend on, in any case.
    pub package: Option<String>,
}

pub struct Project<'a> {
    pub files: &'a [String],
    pub read: &'a dyn Fn(&str) -> String,
    pub packages: &'a [String],
}

impl Project<'_> {
    fn has_package(&self, pattern: &str) -> bool {
        let Ok(pattern) = glob(&pattern.to_lowercase()) else { return false };
        self.packages.iter().any(|package| pattern.is_match(package.to_lowercase()))
    }
}

impl Sign {
    pub(super) fn shows(&self, target: &str, project: &Project) -> bool {
        let pattern = self.says.as_deref().and_then(|says| Regex::new(says).ok());
        let says =
            |path: &str| pattern.as_ref().is_none_or(|it| it.is_match(&(project.read)(path)));
        self.target.as_deref().is_none_or(|pattern| matches(pattern, target))
            && self.package.as_deref().is_none_or(|pattern| project.has_package(pattern))
            && match self.files.as_deref() {
                None => says(target),
                Some(files) => {
                    let (folder, files) = match files.strip_prefix("./") {
                        Some(near) => (target.trim_end_matches(|c| c != '/'), near),
                        None => ("", files),
                    };
                    let Ok(files) = glob(files) else { return false };
                    let fits =
                        |path: &str| path.strip_prefix(folder).is_some_and(|it| files.is_match(it));
                    project.files.iter().any(|path| fits(path) && says(path))
                }
            }
    }

    pub(super) fn fault(&self) -> Option<String> {
        let bad_pattern = self.says.as_deref().and_then(|says| Regex::new(says).err());
        let mut globs = self.target.iter().chain(&self.files).chain(&self.package);
        let bad_glob = || globs.find_map(|it| glob(it).err());
        bad_pattern.map(|fault| fault.to_string()).or_else(bad_glob)
    }
}

pub(super) fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    let built = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
    built.map(|glob| glob.compile_matcher()).map_err(|fault| fault.to_string())
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    glob(pattern).is_ok_and(|glob| glob.is_match(text))
}
