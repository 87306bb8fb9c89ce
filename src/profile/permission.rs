//! What a profile lets the executor change in the code itself.

use serde::{Deserialize, Serialize};

use super::sign::{glob, matches};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Permission {
    /// In words, for the executor and for the report.
    pub what: String,
    /// Globs for the files that may change, and for those among them that may not.
    pub files: Vec<String>,
    pub never: Vec<String>,
    /// Globs for the names of the calls that may change, with their arguments and their guards.
    pub calls: Vec<String>,
    /// The same for calls that hand data back. One may replace another, with the same data.
    pub results: Vec<String>,
}

impl Permission {
    pub fn covers_file(&self, path: &str) -> bool {
        let is_among = |globs: &[String]| globs.iter().any(|glob| matches(glob, path));
        is_among(&self.files) && !is_among(&self.never)
    }

    /// Tests for the names of `calls` and of `results`.
    pub fn covers_names(&self) -> [impl Fn(&str) -> bool; 2] {
        [&self.calls, &self.results].map(|patterns| {
            let globs: Vec<_> = patterns.iter().filter_map(|pattern| glob(pattern).ok()).collect();
            move |name: &str| globs.iter().any(|glob| glob.is_match(name))
        })
    }

    pub(super) fn fault(&self) -> Option<String> {
        [&self.files, &self.never, &self.calls, &self.results]
            .into_iter()
            .flatten()
            .find_map(|it| glob(it).err())
    }
}
