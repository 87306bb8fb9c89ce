//! A package as `go list` describes it, and where its tests are defined.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::domain::{Status, TestId, TestResult};
use crate::harness::files::relative;
use crate::stack::go::conventions::CONVENTIONS;
use crate::syntax::TestCase;
use crate::text::identifiers;

pub const FIELDS: &str = "-json=Dir,ImportPath,TestGoFiles,XTestGoFiles";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Package {
    #[serde(default)]
    pub dir: PathBuf,
    pub import_path: String,
    #[serde(default)]
    test_go_files: Vec<String>,
    #[serde(default)]
    x_test_go_files: Vec<String>,
    #[serde(skip)]
    definitions: OnceCell<Vec<Definition>>,
}

struct Definition {
    file: PathBuf,
    test: TestCase,
    text: String,
}

impl Package {
    pub fn test_files(&self) -> impl Iterator<Item = PathBuf> {
        self.test_go_files.iter().chain(&self.x_test_go_files).map(|name| self.dir.join(name))
    }

    /// The name of the top-level test, if `test` is one of this package's.
    pub fn name_of<'t>(&self, test: &'t TestResult) -> Option<&'t str> {
        let name = test.names.first()?;
        (test.id.0.strip_prefix(&self.import_path)?.strip_prefix('.')? == test.names.join("/"))
            .then_some(name)
    }

    pub fn result(&self, name: &str, status: Status, root: &Path) -> TestResult {
        let names: Vec<_> = name.split('/').map(str::to_owned).collect();
        let definition = self.definition(&names);
        let first = names.first().map_or(name, String::as_str);
        TestResult {
            id: TestId(self.id_of(name)),
            family: self.id_of(first),
            file: definition.and_then(|it| relative(&it.file, root)),
            line: definition.map(|it| *it.test.lines.start()),
            names,
            status,
            ran_project_code: None,
            read_project_source: false,
        }
    }

    pub fn id_of(&self, name: &str) -> String {
        format!("{}.{name}", self.import_path)
    }

    /// A subtest belongs to the function that starts it, unless it is a method of a suite.
    fn definition(&self, names: &[String]) -> Option<&Definition> {
        let all = self.definitions.get_or_init(|| self.test_files().flat_map(read).collect());
        let function = all.iter().find(|it| Some(&it.test.names[..]) == names.get(..1))?;
        let methods =
            all.iter().filter(|it| it.test.names.get(1).is_some_and(|it| Some(it) == names.get(1)));
        let is_started =
            |it: &&Definition| identifiers(&function.text).any(|word| word == it.test.names[0]);
        methods.max_by_key(is_started).or(Some(function))
    }
}

fn read(file: PathBuf) -> Vec<Definition> {
    let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
    let lines: Vec<_> = text.lines().collect();
    let define = |test: TestCase| {
        let own =
            lines.get((*test.lines.start() as usize).saturating_sub(1)..*test.lines.end() as usize);
        Definition { file: file.clone(), text: own.unwrap_or_default().join("\n"), test }
    };
    CONVENTIONS
        .outline("a_test.go", &text)
        .unwrap_or_default()
        .tests
        .into_iter()
        .map(define)
        .collect()
}
