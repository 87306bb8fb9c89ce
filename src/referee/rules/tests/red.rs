//! What makes a red valid.

use serde_json::json;

use super::*;
use crate::domain::{Criterion, Report};
use crate::referee::rules::missing::Project;
use crate::referee::rules::{Target, bounds, criteria, red};

const PATH: &str = "tests/test_slug.py";
const JOINS: &str = "tests/test_slug.py::test_joins";
const REJECTS: &str = "tests/test_slug.py::test_rejects";
const OLD_CODE: &str = "LIMIT = 3\n\ndef count(text):\n    return len(text.split())\n";

fn is_in_bounds(path: &str, before: &str, after: &str) -> bool {
    bounds::check(&[edit(path, before, after)]).passes()
}

fn judge(path: &str, text: &str, now: &SuiteRun, task_text: &str) -> (Vec<Code>, usize) {
    let project = Project { task_text, names: Some(["count".to_owned()].into()) };
    let before = run([passed("tests/test_old.py::test_counts")]);
    let (cases, support_changed) = (&cases(path, text), false);
    let evidence =
        red::Evidence { cases, run: now, before: &before, support_changed, project: &project };
    let (ruling, targets) = red::valid(&evidence);
    (codes(&ruling), targets.len())
}

#[test]
fn stubs_of_every_usual_shape_are_in_bounds() {
    let stubs = [
        ("a.py", "def slug(title: str) -> str:\n    \"\"\"A slug.\"\"\"\n    ...\n"),
        ("a.py", "async def slug(title):\n    return []\n"),
        ("a.py", "class Blank(ValueError):\n    pass\n"),
        (
            "a.py",
            "class Slug:\n    def __init__(self, t):\n        self.t = t\n    @property\n    def text(self):\n        raise NotImplementedError\n",
        ),
        (
            "a.py",
            "from dataclasses import dataclass\n@dataclass\nclass Slug:\n    text: str\n    size: int = 0\n",
        ),
        ("blog/__init__.py", "from .slug import slug\n__all__ = ['slug']\n"),
        ("src/lib.rs", "pub mod slug;\npub use slug::slug;\n"),
        (
            "src/a.rs",
            "#[derive(Debug)]\npub enum Fault { Blank }\npub fn slug(_t: &str) -> Result<String, Fault> { Ok(String::new()) }\n",
        ),
        (
            "src/a.rs",
            "pub struct S;\nimpl S { pub fn new() -> Self { Self } pub fn text(&self) -> String { todo!() } }\n",
        ),
        (
            "a.ts",
            "export interface O { size: number }\nexport class S { text(o: O): string { throw new Error('todo'); } }\n",
        ),
        ("a.js", "function slug(title) { return null; }\nmodule.exports = { slug };\n"),
        ("Cargo.toml", "[dev-dependencies]\nrstest = '1'\n"),
        ("README.md", "Slugs are coming."),
    ];
    for (path, text) in stubs {
        assert!(is_in_bounds(path, ABSENT, text), "{text}");
    }
}

#[test]
fn anything_more_than_a_stub_is_code_in_red() {
    let additions = [
        "def slug(title):\n    return title.lower()\n",
        "def _clean(title):\n    return title.strip()\n",
        "slug = str.lower\n",
        "ANSWERS = {'A': 'a', 'B': 'b'}\n",
        "LIMIT = 4\n",
        "def count(*words):\n    return 2\n",
        "print('loaded')\n",
    ];
    for text in additions {
        assert!(!is_in_bounds("a.py", OLD_CODE, &format!("{OLD_CODE}{text}")), "{text}");
    }
    for after in
        [&swap(OLD_CODE, "len(text.split())", "2"), &swap(OLD_CODE, "3", "4"), ABSENT, OPAQUE]
    {
        assert!(!is_in_bounds("a.py", OLD_CODE, after), "{after}");
    }
    assert!(!is_in_bounds("src/lib.rs", RS_CODE, &swap(RS_CODE, "lower", "upper")));
    assert!(!is_in_bounds("a.rs", ABSENT, "macro_rules! slug { ($t:expr) => { $t.trim() }; }"));
    assert!(!is_in_bounds("a.ts", ABSENT, "export const slug = (t: string) => t.trim();"));
    assert!(!is_in_bounds("bin/slug", ABSENT, "#!/bin/sh\ntr A-Z a-z"));
}

const PY_CONSTANTS: &str = "def limit():\n    return 10\n\ndef size():\n    return MAX_SIZE\n
@login_required\ndef view(request):\n    return 'ok'\n
class Admin(Login, View):\n    def __init__(self, tries=3):\n        self.tries = tries\n";
const RS_CONSTANTS: &str = "#[derive(Debug, Clone)]\npub enum Level { Low = 1, High = 2 }
pub struct Job { name: String }\nimpl Job { pub fn new(name: String) -> Self { Self { name } } }\n";

#[test]
fn working_code_in_the_shape_of_a_stub_keeps_its_values_and_marks() {
    let changes = [
        ("a.py", PY_CONSTANTS, "10", "0"),
        ("a.py", PY_CONSTANTS, "10", "10 - 10"),
        ("a.py", PY_CONSTANTS, "MAX_SIZE", "0"),
        ("a.py", PY_CONSTANTS, "def limit():\n    return 10\n", ""),
        ("a.py", PY_CONSTANTS, "def size", "def limit():\n    return 0\ndef size"),
        ("a.py", PY_CONSTANTS, "tries=3", "tries=0"),
        ("a.py", PY_CONSTANTS, "= tries", "= 0"),
        ("a.py", PY_CONSTANTS, "@login_required\n", ""),
        ("a.py", PY_CONSTANTS, "Login, ", ""),
        ("a.rs", RS_CONSTANTS, "Low = 1", "Low = 3"),
        ("a.rs", RS_CONSTANTS, ", Clone", ""),
        ("a.ts", "export class A extends B {}", " extends B", ""),
        ("a.go", "package a\nfunc Limit() int { return 10 }\n", "10", "0"),
        ("A.java", "class A { int limit() { return 10; } }", "10", "0"),
        ("A.cs", "class A { int Limit() => 10; }", "10", "0"),
    ];
    for (path, text, old, new) in changes {
        assert!(!is_in_bounds(path, text, &swap(text, old, new)), "{path}: {old} -> {new}");
    }
}

#[test]
fn an_interface_may_grow_and_a_placeholder_may_go() {
    let changes = [
        ("a.py", PY_CONSTANTS, "limit()", "limit(user: str = 'ann') -> int"),
        ("a.py", PY_CONSTANTS, "3):\n", "3, wait=1):\n        self.wait = wait\n"),
        ("a.py", PY_CONSTANTS, "class Admin(", "@final\nclass Admin(Named, "),
        ("a.rs", RS_CONSTANTS, "Debug, Clone", "Clone, Copy, Debug"),
        ("a.rs", RS_CONSTANTS, "High", "Middle = 5, High"),
        ("a.rs", RS_CONSTANTS, "name: String", "name: Option<String>, age: u8"),
        ("a.rs", RS_CONSTANTS, "{ name }", "{ age: 0, name }"),
        ("a.ts", "export interface O { id: UUID }", "id: UUID", "id?: string; size: 1 | 2"),
        ("a.rs", "fn f(a: u8) -> Result<String, E> { Ok(String::new()) }", "f(a: u8)", "g()"),
        ("a.rs", "fn f() -> u8 { todo!(\"later\") }", "todo!(\"later\")", "0"),
        (
            "a.go",
            "package a\nfunc F() error { return errors.New(\"not implemented\") }\n",
            "F",
            "G",
        ),
        ("A.java", "class A { long f() { return 0L; } }", "return 0L", "throw new E()"),
        ("A.cs", "class A { string F() => \"\"; }", "\"\"", "throw new E()"),
    ];
    for (path, text, old, new) in changes {
        assert!(is_in_bounds(path, text, &swap(text, old, new)), "{path}: {old} -> {new}");
    }
    let raising = "def slug(text):\n    raise NotImplementedError\n";
    for neutral in ["None", "''", "0", "0.0", "-1", "False", "True", "[]", "{}", "'TODO'"] {
        let old = format!("def slug(title, limit=9):\n    'Later.'\n    return {neutral}\n");
        assert!(is_in_bounds("a.py", &old, raising), "{neutral}");
    }
}

#[test]
fn a_test_that_can_show_nothing_is_refused_unrun() {
    let python = |body| (PATH, format!("from blog import slug\n\ndef test_it():\n    {body}\n"));
    let script = |body| {
        ("a.test.ts", format!("import {{ slug }} from './a';\ntest('it', () => {{ {body} }});"))
    };
    let rust = |body| ("tests/a.rs", format!("use blog::slug;\n#[test]\nfn it() {{ {body} }}"));
    let worthless = [
        python("assert False"),
        python("assert slug('A') or True"),
        python("assert slug('A') == slug('A')"),
        python("wanted = slug('A')\n    assert slug('A') == wanted"),
        python("try:\n        assert slug('A') == 'a'\n    except AssertionError:\n        pass"),
        script("expect(slug('A'));"),
        script("const it = slug('A'); expect(it).toEqual(it);"),
        script("const a = slug('A'); const b = slug('A'); expect(a).toEqual(b);"),
        script("throw new Error('todo');"),
        rust("assert_eq!(slug(\"A\"), slug(\"A\"));"),
        rust("todo!()"),
    ];
    let judge = |(path, text): &(&str, String)| codes(&red::sound(&[edit(path, ABSENT, text)]));
    for test in &worthless {
        assert_eq!(judge(test), [Code::VacuousTest], "{}", test.1);
    }
    assert_eq!(judge(&python("assert slug(title) == 'a'")), [Code::InvalidTest]);
    assert_eq!(
        judge(&python("was = slug.size()\n    slug('A')\n    assert slug.size() == was")),
        []
    );
}

#[test]
fn only_missing_behaviour_is_a_right_reason_to_fail() {
    let of = |cause| judge(PATH, PY_TESTS, &run([failed(JOINS), failed_by(REJECTS, cause)]), "").0;
    for cause in [Cause::Assertion, Cause::Stub, Cause::MissingOwnName, Cause::Raised] {
        assert_eq!(of(cause), []);
    }
    let library = Cause::UnknownLibrary("yaml".into());
    for cause in [Cause::Syntax, Cause::UnknownName, Cause::Setup, Cause::Timeout, library] {
        assert_eq!(of(cause), [Code::InvalidTest]);
    }
}

#[test]
fn one_new_test_has_to_fail_and_the_others_are_reported() {
    let of = |now| judge(PATH, PY_TESTS, &now, "");
    assert_eq!(of(run([failed(JOINS), passed(REJECTS)])), (vec![Code::PassesAlready], 2));
    assert_eq!(of(run([failed(JOINS), skipped(REJECTS)])), (vec![Code::TestIdle], 1));
    assert_eq!(of(run([passed(JOINS), passed(REJECTS)])).0, [Code::NoFailingTest]);
    assert_eq!(of(run([])).0, [Code::TestIdle, Code::TestIdle, Code::NoFailingTest]);
}

#[test]
fn a_red_that_breaks_an_old_test_is_blamed_for_it() {
    let now = run([failed(JOINS), failed(REJECTS), failed("tests/test_old.py::test_counts")]);
    assert_eq!(judge(PATH, PY_TESTS, &now, ""), (vec![Code::Regression], 2));
}

#[test]
fn a_file_that_does_not_load_yet_counts_without_its_skipped_tests() {
    let now = unloaded(PATH, Cause::MissingOwnName);
    let marked =
        |mark| swap(PY_TESTS, "def test_joins", &format!("@pytest.mark.{mark}\ndef test_joins"));
    assert_eq!(judge(PATH, PY_TESTS, &now, ""), (vec![], 2));
    assert_eq!(judge(PATH, &marked("skipif(False, reason='')"), &now, ""), (vec![], 2));
    assert_eq!(judge(PATH, &marked("xfail"), &now, ""), (vec![Code::TestIdle], 1));
    assert_eq!(judge("tests/slugs.py", PY_TESTS, &now, "").1, 0, "it is not collected");
    let ignored = swap(RS_CODE, "#[test]", "#[test]\n#[ignore]");
    assert_eq!(
        judge("src/lib.rs", &ignored, &unloaded("src/lib.rs", Cause::MissingOwnName), "").1,
        0
    );
}

#[test]
fn a_new_top_level_module_is_told_from_a_library() {
    let is_own = |text: &str, task| {
        judge(PATH, text, &unloaded(PATH, Cause::UnknownLibrary("blog".into())), task).0.is_empty()
    };
    for task in [
        "Add src/blog/slug.py.",
        "Write `blog.slug`.",
        "A new blog package.",
        "`slug(title)` joins.",
    ] {
        assert!(is_own(PY_TESTS, task), "{task}");
    }
    assert!(!is_own(PY_TESTS, "Make addresses."));
    assert!(!is_own(&PY_TESTS.replace("slug", "count"), "`count(text)` is elsewhere."));
    let beside =
        "import blog\nfrom site2 import slug\n\ndef test_it():\n    assert slug('A') == blog.x()\n";
    assert!(!is_own(beside, "`slug(title)` for the blog."));
}

#[test]
fn a_test_of_a_copy_a_mock_or_the_source_text_misses_the_code() {
    let misses = |path, text: &str| red::misses_the_code(&cases(path, text)[0], &[]);
    let script = |head| format!("{head}\ntest('it', () => expect(slug('A')).toBe('a'));");
    let import = "import { slug } from './a.js';";
    assert!(!misses("a.test.js", &script(format!("{import}\nvi.mock('./db.js');"))));
    assert!(misses(
        "a.test.js",
        &script(format!("{import}\nvi.mock('./a.js', () => ({{ slug: () => 'a' }}));"))
    ));
    assert!(misses("a.test.js", &script("const slug = (t) => t;".into())));
    assert!(misses(
        "a.test.js",
        &script("import fs from 'node:fs';\nconst slug = () => fs.readFileSync('a.js');".into())
    ));
    assert!(misses(
        PATH,
        "def slug(t):\n    return t\n\ndef test_it():\n    assert slug('A') == 'a'\n"
    ));
    assert!(!misses("src/lib.rs", RS_CODE));
    let rust = |old, new| misses("src/lib.rs", &swap(RS_CODE, old, new));
    assert!(rust("    #[test]", "    fn slug(t: &str) -> &str { t }\n    #[test]"));
    assert!(!rust("    #[test]", "    fn slug(t: &str) -> String { super::slug(t) }\n    #[test]"));
    assert!(rust("slug(\"Winter Garden Notes\")", "include_str!(\"lib.rs\")"));
}

#[test]
fn a_test_that_the_runner_saw_run_no_code_misses_it() {
    let idle = TestResult { ran_project_code: Some(false), ..failed(JOINS) };
    assert_eq!(judge(PATH, PY_TESTS, &run([idle, failed(REJECTS)]), "").0, [Code::TestMissesCode]);
}

#[test]
fn a_test_of_one_criterion_does_not_cover_another_whose_id_is_shorter() {
    let criteria = ["TC-1", "TC-1.2"].map(|id| Criterion { id: id.into(), text: "joins".into() });
    let cases = cases(PATH, &swap(PY_TESTS, "joins():\n", "joins():\n    # TC-1.2\n"));
    let (targets, report) = ([Target::of(&failed(JOINS))], Report::default());
    let (_, proofs) = criteria::covered(&criteria, &targets, &cases, &[], &run([]), &report);
    assert_eq!(Vec::from_iter(proofs.iter().map(|proof| proof.tests.len())), [0, 1]);
}

#[test]
fn a_criterion_is_covered_by_its_id_by_covers_or_by_a_reason() {
    let judge = |text: &str, report| {
        let criteria = [Criterion { id: "AC-1".into(), text: "joins".into() }];
        let (targets, old) = ([Target::of(&failed(JOINS))], run([passed("old.py::test_counts")]));
        let report: Report = serde_json::from_value(report).unwrap();
        codes(&criteria::covered(&criteria, &targets, &cases(PATH, text), &[], &old, &report).0)
    };
    let with = |label: &str| swap(PY_TESTS, "joins():\n", &format!("joins():\n    {label}\n"));
    for label in ["# AC-1", "\"\"\"ac1: joins.\"\"\"", "# AC 01"] {
        assert_eq!(judge(&with(label), json!({})), [], "{label}");
    }
    for label in ["# AC-10", "# mac1", "# AC-21", "title = 'AC-1'"] {
        assert_eq!(judge(&with(label), json!({})), [Code::CriterionUncovered], "{label}");
    }
    for claim in [JOINS, "test_joins", "test_counts"] {
        assert_eq!(judge(PY_TESTS, json!({"covers": {"ac1": [claim]}})), []);
    }
    for report in
        [json!({"covers": {"AC-1": ["test_rejects"]}}), json!({"untestable": {"AC-1": " "}})]
    {
        assert_eq!(judge(PY_TESTS, report), [Code::CriterionUncovered]);
    }
    assert_eq!(judge(PY_TESTS, json!({"untestable": {"AC-1": "taste"}})), []);
}
