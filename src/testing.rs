//! Shared by the unit tests.

#[path = "../tests/support/solutions.rs"]
pub mod solutions;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::domain::{Cause, Status, SuiteRun, TestId, TestResult};

/// A path under the folder that `scripts/install-tools` fills. A missing tool fails the test.
pub fn tool(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools").join(path);
    assert!(path.exists(), "{} is missing: run scripts/test", path.display());
    path
}

/// A throwaway folder that holds `files`.
pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("provegreen-test-").tempdir().unwrap();
    write_files(folder.path(), files);
    folder
}

pub fn write_files(root: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// From words such as `FILE:NAME=pass`, with `skip` and `fail` for the other results.
pub fn suite_run(results: &str) -> SuiteRun {
    let result = |word: &str| {
        let (id, status) = word.split_once('=').unwrap();
        TestResult {
            id: TestId(id.into()),
            family: id.into(),
            file: id.split(':').next().map(str::to_owned),
            line: None,
            names: Vec::new(),
            status: match status {
                "pass" => Status::Passed,
                "skip" => Status::Skipped,
                _ => Status::Failed(Cause::Assertion, Box::default()),
            },
            ran_project_code: None,
            read_project_source: false,
        }
    };
    SuiteRun { tests: results.split(' ').map(result).collect(), ..SuiteRun::default() }
}
