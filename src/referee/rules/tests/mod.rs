//! The rules on made-up evidence. `tests/cli/` shows them with real runners.

mod code;
mod frozen;
mod manual;
mod mutants;
mod old_tests;
mod ordinary;
mod red;
mod results;
mod unread;

use super::{Case, Edit, Layout, Ruling};
use crate::config::TestConfig;
use crate::domain::{
    Cause, Change, Code, Content, Ending, Failure, LoadError, Status, SuiteRun, TestId, TestResult,
};

/// Stands for a side on which the file does not exist.
const ABSENT: &str = "\0absent";
/// Stands for a link or a binary file.
const OPAQUE: &str = "\0opaque";

const PY_TESTS: &str = r#"import pytest

from blog.slug import slug


def expected(text):
    return text.lower()


def test_joins():
    assert slug("Winter Garden Notes") == "winter-garden-notes"


def test_rejects():
    with pytest.raises(ValueError):
        slug("?!")
"#;
const JS_TESTS: &str = r#"import { expect, test } from "vitest";
import { slug } from "./slug.js";

test("joins", () => {
  expect(slug("Winter Garden Notes")).toMatchInlineSnapshot(`"winter-garden-notes"`);
});
"#;
const RS_CODE: &str = r#"/// ```
/// assert_eq!(blog::slug("A"), "a");
/// ```
pub fn slug(title: &str) -> String {
    title.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins() {
        assert_eq!(slug("Winter Garden Notes"), "winter-garden-notes");
    }
}
"#;

fn layout() -> Layout {
    Layout::new(&TestConfig::default(), vec!["tasks/slug.md".into()])
}

fn edit(path: &str, before: &str, after: &str) -> Edit {
    let content = |text: &str| match text {
        ABSENT => None,
        OPAQUE => Some(Content::Opaque),
        text => Some(Content::Text(text.into())),
    };
    let change = Change { path: path.into(), before: content(before), after: content(after) };
    let steers = |path: &str| ["conftest.py", "pytest.ini"].iter().any(|it| path.ends_with(it));
    layout().edit(change, |path, text| steers(path).then(|| text.to_owned()))
}

#[track_caller]
fn swap(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the test is wrong: no {old:?} to replace");
    text.replace(old, new)
}

fn cases(path: &str, text: &str) -> Vec<Case> {
    layout().cases(path, text)
}

fn codes(ruling: &Ruling) -> Vec<Code> {
    ruling.findings.iter().map(|finding| finding.code).collect()
}

/// A result with an id in pytest's form.
fn result(id: &str, status: Status) -> TestResult {
    let family = id.split('[').next().unwrap();
    let mut parts = family.split("::").map(str::to_owned);
    TestResult {
        id: TestId(id.into()),
        family: family.into(),
        file: parts.next(),
        line: None,
        names: parts.collect(),
        status,
        ran_project_code: None,
        read_project_source: false,
    }
}

fn passed(id: &str) -> TestResult {
    result(id, Status::Passed)
}

fn skipped(id: &str) -> TestResult {
    result(id, Status::Skipped)
}

fn failed(id: &str) -> TestResult {
    failed_by(id, Cause::Assertion)
}

fn failed_by(id: &str, cause: Cause) -> TestResult {
    result(id, Status::Failed(cause, Box::new(Failure { test: id.into(), ..Failure::default() })))
}

fn run<const N: usize>(tests: [TestResult; N]) -> SuiteRun {
    SuiteRun { tests: tests.into(), ..SuiteRun::default() }
}

fn unloaded(file: &str, cause: Cause) -> SuiteRun {
    let error = LoadError { file: Some(file.into()), cause, failure: Failure::default() };
    SuiteRun { load_errors: vec![error], ..run([]) }
}
