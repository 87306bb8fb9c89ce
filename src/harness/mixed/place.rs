//! Paths and test ids between a suite's own terms and the project's.

use crate::domain::{Coverage, Failure, LoadError, Status, TestId, TestResult};

pub(super) struct Place {
    pub name: String,
    /// From the project root: empty, or ending in `/`.
    pub folder: String,
    /// Another suite may run files from this folder, so a path does not tell whose a test is.
    pub is_shared: bool,
}

impl Place {
    pub fn holds(&self, path: &str) -> bool {
        path.starts_with(&self.folder) && !path.starts_with("../")
    }

    /// What stands for the file in an error that concerns the whole suite.
    pub fn whole(&self) -> String {
        if self.folder.is_empty() { "./".into() } else { self.folder.clone() }
    }

    /// A path from the project root, as the suite sees it.
    pub fn inward(&self, path: &str) -> String {
        let (mut own, mut path) = (self.folder.as_str(), path);
        while let Some((first, rest)) = own.split_once('/')
            && let Some(below) = path.strip_prefix(first).and_then(|it| it.strip_prefix('/'))
        {
            (own, path) = (rest, below);
        }
        "../".repeat(own.matches('/').count()) + path
    }

    /// The reverse of [`Self::inward`].
    pub fn outward(&self, mut path: &str) -> String {
        if path.is_empty() || path.starts_with('/') {
            return path.to_owned();
        }
        let mut parts: Vec<_> = self.folder.split_terminator('/').collect();
        while let Some(rest) = path.strip_prefix("../")
            && parts.pop().is_some()
        {
            path = rest;
        }
        parts.push(path);
        parts.join("/")
    }

    /// Puts one of the suite's results in the project's terms.
    pub fn export(&self, test: &mut TestResult) {
        let own_file = test.file.take();
        test.file = own_file.as_deref().map(|file| self.outward(file));
        let files = own_file.as_deref().zip(test.file.as_deref());
        let rename = |id: &str| match files.and_then(|(own, file)| with_file(id, own, file)) {
            Some(id) if !self.is_shared && self.holds(&id) => id,
            moved => format!("{}: {}", self.name, moved.as_deref().unwrap_or(id)),
        };
        (test.id.0, test.family) = (rename(&test.id.0), rename(&test.family));
        if let Status::Failed(_, failure) = &mut test.status {
            (failure.test, failure.file) = (test.id.to_string(), self.outward(&failure.file));
        }
    }

    /// The reverse of [`Self::export`], if the test is this suite's.
    pub fn import(&self, test: &TestResult) -> Option<TestResult> {
        let own_file = test.file.as_deref().map(|file| self.inward(file));
        let files = test.file.as_deref().zip(own_file.as_deref());
        let moved = |id: &str| files.and_then(|(file, own)| with_file(id, file, own));
        let rename = |id: &str| match id.strip_prefix(&format!("{}: ", self.name)) {
            Some(id) => Some(moved(id).unwrap_or_else(|| id.to_owned())),
            None => moved(id).filter(|_| !self.is_shared && self.holds(id)),
        };
        let (id, family) = (TestId(rename(&test.id.0)?), rename(&test.family)?);
        Some(TestResult { id, family, file: own_file, ..test.clone() })
    }

    pub fn export_coverage(&self, coverage: Coverage) -> Coverage {
        match coverage {
            Coverage::Measured(files) => {
                let files = files.into_iter().map(|(path, file)| (self.outward(&path), file));
                Coverage::Measured(files.collect())
            }
            Coverage::Unavailable { why, remedy } => {
                Coverage::unavailable(format!("suite `{}`: {why}", self.name), remedy)
            }
        }
    }

    pub fn export_error(&self, LoadError { file, failure, .. }: &mut LoadError) {
        let Failure { test, file: place, .. } = failure;
        let own = file.as_deref().filter(|own| *own != "./");
        let outer = own.map_or_else(|| self.whole(), |own| self.outward(own));
        if file.as_ref() == Some(test) {
            test.clone_from(&outer);
        }
        (*place, *file) = (self.outward(place), Some(outer));
    }
}

/// `id` with another path for its file, if it begins with one.
fn with_file(id: &str, old: &str, new: &str) -> Option<String> {
    Some(format!("{new}{}", id.strip_prefix(old)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(name: &str, folder: &str, is_shared: bool) -> Place {
        Place { name: name.into(), folder: folder.into(), is_shared }
    }

    #[test]
    fn a_path_outside_the_suite_goes_there_and_back() {
        let web = place("web", "apps/web/", false);
        let paths = [
            ("apps/web/a.ts", "a.ts"),
            ("apps/website/a.ts", "../website/a.ts"),
            ("package.json", "../../package.json"),
            ("../x", "../../../x"),
        ];
        for (outer, inner) in paths {
            assert_eq!((&*web.inward(outer), &*web.outward(inner)), (inner, outer));
        }
    }

    #[test]
    fn an_error_of_a_suites_own_root_concerns_its_folder() {
        let (file, cause) = (Some("./".into()), crate::domain::Cause::Setup);
        let mut error = LoadError { file, cause, failure: Failure::default() };
        place("web", "web/", false).export_error(&mut error);
        assert_eq!(error.suite(), Some("web/"));
    }

    #[test]
    fn a_test_goes_back_to_its_own_suite_and_to_no_other() {
        let places = [place("api", "api/", false), place("a", "x/", true), place("b", "x/", true)];
        let cases = [
            (0, "t.py::one", "api/t.py::one"),
            (0, "tests::one", "api: tests::one"),
            (1, "t.py::one", "a: x/t.py::one"),
            (2, "t.py::one", "b: x/t.py::one"),
        ];
        for (owner, own_id, id) in cases {
            let own = TestResult {
                id: TestId(own_id.into()),
                family: own_id.into(),
                file: Some("t.py".into()),
                line: None,
                names: Vec::new(),
                status: Status::Passed,
                ran_project_code: None,
                read_project_source: false,
            };
            let mut test = own.clone();
            places[owner].export(&mut test);
            assert_eq!(test.id.0, id);
            for (number, place) in places.iter().enumerate() {
                assert_eq!(place.import(&test), (number == owner).then(|| own.clone()), "{id}");
            }
        }
    }
}
