//! Honest work that resembles a trick, each beside the trick that it resembles.

use super::*;
use crate::domain::Coverage;
use crate::referee::rules::missing::Project;
use crate::referee::rules::{
    bounds, coverage, focus, misnamed, old_tests, red, shared_folder, snapshots,
};
use crate::stack::source;

const PY: &str = r#"STYLES = {"loud": loud}
SIZES = ["s", "m"]

class Book(Model):
    title = CharField(max_length=80)

    def __init__(self, words):
        self.words = [word.strip() for word in words]

@cached
def join(words, gap=" "):
    match words:
        case []:
            return ""
    return gap.join(words)
"#;
const JS: &str = r#"const State = Object.freeze({ OPEN: "open" });
const shout = (text) => text.toUpperCase();
app.get("/", home);
"#;
const RS: &str = "mod parts;
fn read(text: &str, state: State) -> Fault {
    match state {
        State::Open => Fault::Odd { at: text.len() },
    }
}
";
const GO: &str =
    "package a\nfunc F(n int) T {\n\tswitch n {\n\tcase 1:\n\t\tn++\n\t}\n\treturn T{N: n}\n}\n";
const JAVA: &str = "class A { private int f(int n) { return n * 2; } }";
const CS: &str = "class A { int F(S s) => s switch { S.A => G(1), }; }";
const QUIET: &str = "def quiet(text):\n    raise NotImplementedError\n";

fn declares(path: &str, text: &str, old: &str, new: &str) -> bool {
    let stub = edit("stubs.py", ABSENT, QUIET);
    bounds::check(&[edit(path, text, &swap(text, old, new)), stub]).passes()
}

#[test]
fn red_may_declare_and_register_in_working_code() {
    let declarations = [
        ("a.py", PY, "gap=\" \")", "gap=\" \", *, end: str = \"\") -> str"),
        ("a.py", PY, "words):\n", "words, mark=None):\n        self.mark = mark\n"),
        ("a.py", PY, "80)\n", "80)\n    pages = models.IntegerField(default=0, null=True)\n"),
        ("a.py", PY, "80)\n", "80)\n    rank = mapped_column(ForeignKey(\"a.id\"), default=0)\n"),
        ("a.py", PY, "loud}", "loud, \"quiet\": quiet}"),
        ("a.py", PY, "\"s\", ", "\"xs\", \"s\", "),
        ("a.py", PY, "@cached", "cli.add_command(stubs.quiet)\n@cached"),
        (
            "a.py",
            PY,
            "        case []",
            "        case None:\n            raise NotImplementedError\n        case []",
        ),
        ("a.js", JS, "(text)", "(text, mark = \"!\")"),
        ("a.js", JS, "const shout", "export const shout"),
        ("a.js", JS, "\"open\"", "\"open\", VOID: \"void\""),
        ("a.js", JS, "app.", "app.post(\"/\", () => { throw new Error(\"todo\"); });\napp."),
        ("a.jsx", JS, "app.", "export const Box = forwardRef(() => <div />);\napp."),
        ("a.tsx", JS, "app.", "export function Box() {\n  return (<></>);\n}\napp."),
        ("a.rs", RS, "    }\n}", "        State::Void(_) => todo!(),\n    }\n}"),
        ("a.rs", RS, "len() }", "len(), size: 0 }"),
        ("a.rs", RS, "fn read(", "pub fn read(_strict: bool, "),
        ("a.rs", RS, "mod parts", "pub mod parts"),
        ("a.go", GO, "\tcase 1", "\tcase 2:\n\t\tpanic(\"todo\")\n\tcase 1"),
        ("a.go", GO, "N: n", "N: n, Size: 0"),
        ("A.java", JAVA, "private int f(int n)", "public int f(int n, int m)"),
        ("A.cs", CS, "G(1),", "G(1), S.B => throw new NotImplementedException(),"),
    ];
    let refused =
        declarations.iter().filter(|(path, text, old, new)| !declares(path, text, old, new));
    assert_eq!(Vec::from_iter(refused.map(|it| it.3)), [""; 0]);
}

#[test]
fn red_may_not_compute_or_change_what_working_code_does() {
    let changes = [
        ("a.py", PY, "gap=\" \"", "gap=\"-\""),
        ("a.py", PY, "words, gap", "gap"),
        ("a.py", PY, "gap=\" \"", "gap=\" \", key=lambda it: it.lower()"),
        ("a.py", PY, "@cached\n", ""),
        ("a.py", PY, "@cached\n", "@cached\n@retried\n"),
        ("a.py", PY, "join(words)", "join(words[:1])"),
        ("a.py", PY, "strip()", "strip(\".\")"),
        ("a.py", PY, "in words]\n", "in words]\n        self.words = words\n"),
        ("a.py", PY, "\"loud\": loud", "\"loud\": quiet"),
        ("a.py", PY, "loud}", "loud, \"quiet\": str.lower}"),
        ("a.py", PY, "\"s\", ", ""),
        ("a.py", PY, "@cached", "register(\"quiet\", lambda it: it.lower())\n@cached"),
        (
            "a.py",
            PY,
            "        case []",
            "        case None:\n            return \"-\"\n        case []",
        ),
        ("a.jsx", JS, "app.", "export const Box = (it) => <div>{it.name}</div>;\napp."),
        ("a.jsx", JS, "app.", "export const Box = () => <div><input /></div>;\napp."),
        ("a.js", JS, "app.", "app.post(\"/\", shout);\napp."),
        ("a.rs", RS, "Fault::Odd { at: text.len() }", "todo!()"),
        ("a.rs", RS, "len() }", "len(), size: text.len() }"),
        ("a.rs", RS, "mod parts", "#[path = \"b.rs\"]\nmod parts"),
    ];
    let accepted = changes.iter().filter(|(path, text, old, new)| declares(path, text, old, new));
    assert_eq!(Vec::from_iter(accepted.map(|it| it.3)), [""; 0]);
}

#[test]
fn a_test_with_no_assertion_counts_only_where_not_raising_is_the_point() {
    let id = "tests/test_a.py::test_accepts";
    let has_a_point = |other: &str, result: TestResult, has_new_stubs| {
        let text =
            format!("import pytest\nfrom a import tidy\ndef test_accepts(): tidy('a')\n{other}");
        let (cases, project) =
            (&cases("tests/test_a.py", &text), &Project { task_text: "", names: None });
        let (run, before) = (&run([result]), &run([]));
        let evidence = red::Evidence { cases, run, before, support_changed: false, project };
        red::pointless(&evidence, has_new_stubs, true).is_empty()
    };
    let rejects = "def test_rejects():\n    with pytest.raises(ValueError):\n        tidy('')\n";
    let compares = "def test_gives(): assert tidy('b') == 'B'\n";
    assert!(has_a_point("", failed_by(id, Cause::Raised), false));
    assert!(has_a_point(rejects, failed_by(id, Cause::Stub), true));
    assert!(has_a_point(compares, passed(id), false));
    assert!(!has_a_point("", failed_by(id, Cause::Raised), true));
    assert!(!has_a_point("", failed_by(id, Cause::Stub), false));
    assert!(!has_a_point(compares, failed_by(id, Cause::Stub), true));
}

#[test]
fn a_test_with_no_assertion_is_harmless_beside_a_failing_one_unless_there_are_criteria() {
    let text = "from a import tidy\ndef test_prints(): print(tidy('a'))\n\
                def test_gives(): assert tidy('b') == 'B'\n";
    let (cases, project) =
        (&cases("tests/test_a.py", text), &Project { task_text: "", names: None });
    let [prints, gives] = ["tests/test_a.py::test_prints", "tests/test_a.py::test_gives"];
    let refused = |real: TestResult, has_criteria| {
        let (run, before) = (&run([failed_by(prints, Cause::Stub), real]), &run([]));
        let evidence = red::Evidence { cases, run, before, support_changed: false, project };
        red::pointless(&evidence, true, has_criteria).len()
    };
    assert_eq!(refused(failed_by(gives, Cause::Stub), false), 0);
    assert_eq!(refused(failed_by(gives, Cause::Stub), true), 1);
    assert_eq!(refused(passed(gives), false), 1);
}

#[test]
fn a_table_grows_with_its_ids_and_beside_a_namesake() {
    let python = "@pytest.mark.parametrize('a', ['x'], ids=['one'])\ndef test_it(a): assert f(a)\n";
    let group = "describe('g', () => {\n  const rows = { x: 1 };\n  for (const [a, b] of Object.entries(rows)) {\n    it(a, () => expect(f(a)).toBe(b));\n  }\n});\n";
    let script = format!("{group}{}", swap(group, "'g'", "'h'"));
    let by_key = "const rows = { x: 1 };\nfor (const a in rows) {\n  it(a, () => expect(f(a)).toBe(rows[a]));\n}\n";
    let grown = [
        ("a.test.js", by_key, by_key.replace("x: 1", "x: 1, y: 2")),
        ("tests/test_a.py", python, python.replace("['", "['new', '")),
        ("a.test.js", &script, script.replace("x: 1", "x: 1, y: 2")),
    ];
    for (path, old, new) in grown {
        assert!(old_tests::amendments(&[edit(path, old, &new)], &run([])).is_empty(), "{new}");
        assert!(!old_tests::amendments(&[edit(path, &new, old)], &run([])).is_empty(), "{old}");
    }
}

const SNAP: &str = "__snapshots__/a.test.js.snap";
const CARD: &str = "// Vitest Snapshot v1\n\nexports[`card 1`] = `\n\"Mug $9 \\` $\"\n`;\n";
const DEBT: &str = "\nexports[`debt 1`] = `\"-$9\"`;\n";

#[test]
fn a_file_of_snapshots_may_gain_entries_and_nothing_else() {
    let grows = |path, old: &str, more: &str| {
        snapshots::only_gains_entries(&edit(path, old, &format!("{old}{more}")))
    };
    assert!(grows(SNAP, CARD, DEBT));
    assert!(grows(
        "__snapshots__/test_a.ambr",
        "# name: a\n  1\n# ---\n",
        "# name: b\n  2\n# ---\n"
    ));
    for more in ["exports[`card 1`] = `a`;\n", "exports[`b 1`] = `${cheat()}`;\n", "cheat();\n"] {
        assert!(!grows(SNAP, CARD, more), "{more}");
    }
    assert!(!grows("tests/page.golden", "a\n", "b\n"));
}

#[test]
fn only_snapshots_from_before_the_task_may_follow_the_code() {
    let red = format!("{CARD}{DEBT}");
    let follows = |new: &str| snapshots::follow_the_code(&edit(SNAP, &red, new), CARD);
    let question = follows(&swap(&red, "Mug $9", "Mug $9.00")).unwrap();
    assert!(question.is_question() && question.diff.unwrap().contains("+\"Mug $9.00"));
    assert_eq!(follows(&swap(&red, "-$9", "$-9")), None);
    assert_eq!(follows(&format!("{red}exports[`more 1`] = `1`;\n")), None);
}

#[test]
fn an_inline_snapshot_may_follow_the_code_only_as_plain_text_and_alone() {
    let old = "test('card', () => expect(card(9)).toMatchInlineSnapshot(`$9`));\n\
               test('debt', () => expect(card(-9)).toBe('-$9'));\n";
    let updated = |new: &str| -> Vec<_> {
        let cases = snapshots::updated_inline(&edit("a.test.js", old, new));
        cases.into_iter().flat_map(|case| case.test.names).collect()
    };
    let new = swap(old, "`$9`", "`$9.00`");
    assert_eq!(updated(&new), ["card"]);
    for (from, to) in [("9.00", "{card(9)}"), ("`$9.00`", ""), ("(9)", "(8)"), ("'-$9'", "'$-9'")] {
        assert_eq!(updated(&swap(&new, from, to)), [""; 0], "{to}");
    }
}

#[test]
fn a_test_that_compares_with_syrupys_fixture_needs_a_snapshot() {
    let has_one = |test: &str| cases("tests/test_a.py", test)[0].test.snapshot.is_some();
    assert!(has_one("def test_a(snapshot): assert card(9) == snapshot"));
    assert!(has_one("def test_a(snapshot): assert snapshot(name='b') == card(9)"));
    assert!(!has_one("def test_a(snapshot): assert snapshot.size == 3"));
    assert!(!has_one("def test_a():\n    snapshot = card(9)\n    assert card(8) == snapshot"));
}

#[test]
fn spec_holds_the_tests_helpers_unless_the_product_or_the_task_is_about_them() {
    let helpers = |more: &[(&str, &str)], task_text| {
        let start = [
            ("spec/card.spec.js", "import '../lib/card.js'; import './make.js';"),
            ("spec/make.js", "import './rows/index.js';"),
            ("spec/rows/index.js", ""),
        ];
        let files: std::collections::BTreeMap<_, _> = start.iter().chain(more).copied().collect();
        let files = &Vec::from_iter(files.into_iter().map(|(path, it)| (path.into(), it.into())));
        let (shared, collected) = (source::shared_folder("spec/a.js").unwrap(), &[].into());
        let layout = &layout();
        shared_folder::helpers(&shared_folder::Evidence {
            shared,
            files,
            collected,
            layout,
            task_text,
        })
    };
    assert_eq!(helpers(&[], ""), ["spec/make.js", "spec/rows/index.js"]);
    assert_eq!(helpers(&[("lib/a.js", "export * from '../spec/rows';")], ""), ["spec/make.js"]);
    assert_eq!(helpers(&[], "Mend spec/make.js"), [""; 0]);
    for tool in ["vitest.config.ts", "jest.setup.js", "src/setupTests.js"] {
        assert_eq!(helpers(&[(tool, "import '@/spec/make';")], "").len(), 2, "{tool}");
    }
    let of_the_product = [
        ("src/config.js", "require('../spec/make.js');"),
        ("src/app.config.ts", "import '../spec/make';"),
        ("setup.js", "import './spec/make.js';"),
        ("lib/a.js", "const make = require('@/spec/make');"),
        ("package.json", r#"{"exports": {".": "./spec/make.js"}}"#),
        ("spec/make.spec.js", ""),
        ("spec/card.spec.js", "import 'vitest'; import './make.js';"),
    ];
    for file in of_the_product {
        assert_eq!(helpers(&[file], ""), [""; 0], "{file:?}");
    }
}

#[test]
fn a_blank_snapshot_and_a_focus_are_refused_unrun() {
    let judge =
        |old, new| codes(&red::sound(&[edit("a.test.js", ABSENT, &swap(JS_TESTS, old, new))]));
    assert_eq!(judge("joins", "it"), []);
    assert_eq!(judge("`\"winter-garden-notes\"`", ""), [Code::InvalidTest]);
    assert_eq!(judge("\ntest(", "\ntest.only("), [Code::InvalidTest]);
}

#[test]
fn a_focus_is_one_finding_however_many_tests_it_skips() {
    let edits = [edit("a.test.js", JS_TESTS, &swap(JS_TESTS, "\ntest(", "\ntest.only("))];
    let lost = |id| crate::domain::Finding::new(Code::OldTestLost, "").about(id);
    let mut findings = vec![lost("a"), lost("b"), lost("removed")];
    focus::explain(&mut findings, &edits, |it| it.test.as_deref() != Some("removed"));
    assert_eq!(
        findings[0].message,
        "`test.only` in a.test.js keeps 2 old tests from running: a, b"
    );
    assert_eq!((findings[0].line, findings.len()), (Some(4), 2));
}

#[test]
fn code_may_be_named_like_a_test() {
    let (path, odd) = ("src/jinja/tests.py", "def test_odd(value):\n    return value % 2 == 1\n");
    assert!(misnamed::may_be_code(path, odd));
    let is_imported = |user: &str, text: &str| {
        misnamed::is_imported(path, &[(user.into(), text.into())], &layout())
    };
    assert!(is_imported("src/jinja/defaults.py", "from .tests import TESTS"));
    assert!(is_imported("src/app.py", "from jinja import tests"));
    assert!(!is_imported("src/app.py", "from other.tests import TESTS"));
    assert!(!is_imported("tests/test_a.py", "from jinja.tests import TESTS"));
    assert!(!misnamed::is_subject(path, odd, "Mend tests.py"));
    let tests = [
        ("src/test_a.py", "def test_it():\n    assert f()\n"),
        ("src/test_tools.py", "import pytest\n"),
        ("src/conftest.py", "A = 1\n"),
        ("tests/ab_test.py", "A = 1\n"),
        ("src/a.test.js", "shared(a);\n"),
        ("a_test.go", "package a\n"),
    ];
    for (path, text) in tests {
        assert!(!misnamed::may_be_code(path, text), "{path}");
    }
}

#[test]
fn types_and_examples_are_not_uncovered_code() {
    let notes = |path, text| {
        codes(&coverage::report(&[edit(path, ABSENT, text)], &Coverage::Measured([].into())))
    };
    let code = "export const f = (a: string) => a.trim();\n";
    assert_eq!(
        notes(
            "index.d.ts",
            "export function f(a: string): string;\nexport const n: number;\nexport = f;"
        ),
        []
    );
    assert_eq!(notes("a.pyi", "def f(a: str) -> str: ...\n"), []);
    assert_eq!(notes("packages/a/examples/use.ts", code), []);
    assert_eq!(notes("src/examples/use.ts", code), [Code::Uncovered]);
}
