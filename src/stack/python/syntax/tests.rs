use crate::stack::tests::*;

const TESTS: &str = "tests/test_a.py";
const CODE: &str = "src/a.py";

fn test_with(body: &str) -> TestCase {
    let head = "import contextlib, pytest\nfrom a import f\nfrom tests.util import run_case\n\n\
                def same(a, b):\n    assert a == b\n\n";
    last_test(TESTS, &format!("{head}def test_it(self):\n    {}\n", body.replace('\n', "\n    ")))
}

#[test]
fn tests_are_found_by_the_runners_rules() {
    let text = "import pytest\n\n@pytest.fixture\ndef test_client(): pass\n\nclass Fake:\n    def test_link(self): pass\n\n\
                class TestA:\n    # AC-1\n    @pytest.mark.slow\n    async def test_字段(self):\n        'AC-2'\n        assert f()\n\n\
                if True:\n    def test_b(): pass\n";
    assert_eq!(test_names(TESTS, text), ["TestA/test_字段", "test_b"]);
    let test = &read(TESTS, text).tests[0];
    assert_eq!(
        (test.lines.clone(), test.labels.as_str()),
        (11..=14, "TestA\ntest_字段\nAC-2\n# AC-1")
    );
    assert!(test_names(CODE, text).is_empty());
}

#[test]
fn a_test_that_slipped_into_another_is_a_test_of_its_own_unless_it_is_used() {
    let text = "def test_a():\n    assert f()\n    def test_b():\n        assert g()\n";
    assert_eq!(test_names(TESTS, text), ["test_a", "test_a/test_b"]);
    assert_eq!(test_names(TESTS, &format!("{text}    run(test_b)\n")), ["test_a"]);
}

#[test]
fn items_are_told_apart() {
    let text = "'doc'\nimport os.path\nfrom a import b as c, d\n__all__ = ['f']\nN = -1\nM = load()\nRow = list[str]\n\
                pytestmark = 1\nos.x = 1\nclass E(ValueError):\n    pass\nclass P:\n    x: int\n    y: list = field(default_factory=list)\n\
                \x20   def setUp(self): ...\ndef _f(x):\n    def g(): return x\n    return g()\n";
    let expected = [
        "os.path: import",
        "c: import",
        "d: import",
        "export f: import",
        "N: value literal",
        "M: value",
        "Row: declaration",
        "pytestmark: statement",
        ": statement",
        "E: declaration",
        "P: declaration",
        "P/x: declaration",
        "P/y: declaration",
        "P/setUp: fn stub automatic",
        "_f: fn private",
        "_f/g: fn private",
    ];
    assert_eq!(summary(CODE, text), expected);
}

#[test]
fn a_function_has_a_signature_branches_and_live_calls() {
    let text = "@cache\ndef f(\n    a,  # first\n    b: int = 1,\n) -> int:\n    if False:\n        _dead()\n    else:\n\
                \x20       self._m(key=_key)\n    return [x for x in map(_g, a) if x]\n    _late()\n";
    let item = read(CODE, text).items.remove(0);
    let ItemKind::Function(function) = item.kind else { panic!() };
    assert_eq!(
        (function.signature.as_str(), function.branches),
        ("def f(a, b: int = 1) -> int", 3)
    );
    assert_eq!(words(&item.calls), "_g _key _m a cache map");
}

#[test]
fn prints_ignore_formatting_and_nothing_else() {
    let alike = [
        ("x = f('a',b)", "\u{feff}x = f(\r\n    \"a\",  # why\r\n    (b),\r\n)\r\n"),
        ("def f():\n  'doc'\n  return 1, 0XFF", "def f():\n    return (1, 0xff)"),
        ("x = 'it\\'s' 'a'", "x = \"it'sa\""),
        ("x: A['b'] | C", "x: (A[\"b\"]\n | C)"),
        ("x = f'{a}b'", "x = f\"{a}b\""),
        ("class A():\n  x = 1; y = 2", "class A:\n  x = 1\n  y = \\\n 2"),
        ("from a import (b,\n c)", "from a import b\nfrom a import c"),
    ];
    for_all(&alike, |(one, other)| hashes(CODE, one) == hashes(CODE, other));
    let different = [
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
        ("def f():\n  if a:\n    b()\n    c()", "def f():\n  if a:\n    b()\n  c()"),
        ("x = (1,)", "x = (1)"),
        ("x = a[1,]", "x = a[1]"),
        ("x = 1", "x = 1.0"),
        ("x = 'a'", "x = b'a'"),
        ("x = (a + b) * c", "x = a + b * c"),
        ("x = 'a b'", "x = 'a  b'"),
        ("x = f'{a:2}'", "x = f'{a:3}'"),
        ("x = f'{a} \\n'", "x = f'{a}\\n'"),
        ("x = r'\\n'", "x = '\\n'"),
        ("assert a, b", "assert (a, b)"),
    ];
    for_all(&different, |(one, other)| hashes(CODE, one) != hashes(CODE, other));
}

#[test]
fn a_stub_computes_nothing() {
    let stub = |body: &str| is_stub(CODE, &format!("def __init__(self, x):\n    {body}"));
    let stubs = [
        "pass",
        "...",
        "'doc'",
        "raise NotImplementedError(x)",
        "return []",
        "del x; return set()",
        "self.x = x; self.y = {}",
        "super().__init__(x)",
    ];
    for_all(&stubs, stub);
    for_all(
        &["self.x = x + 1", "self.x = x.strip()", "return g()", "if x: raise E", "self.n += 1"],
        |it| !stub(it),
    );
    for_all(&["return x", "return f'{x}'", "return [x]", "x.y = 1"], |it| {
        !is_stub(CODE, &format!("def f(x): {it}"))
    });
}

#[test]
fn honest_tests_have_no_flaw() {
    let bodies = [
        "assert f(1) == 2",
        "with pytest.raises(ValueError):\n    f(1)",
        "self.assertEqual(f(1), 2)",
        "f.assert_called_once()",
        "same(f(1), 2)",
        "run_case('a')",
        "if f(1):\n    raise AssertionError",
        "try:\n    f(1)\n    assert False\nexcept ValueError:\n    pass",
        "try:\n    f(1)\nexcept ValueError:\n    return\npytest.fail('no error')",
        "try:\n    f(1)\n    pytest.fail('no error')\nexcept Exception:\n    pass",
        "try:\n    assert f(1)\nexcept Exception as e:\n    raise RuntimeError from e",
        "seen = []\nf(seen)\nassert seen == [1]",
        "assert f.Point(1) == f.Point(1)",
        "assert f() is f()",
        "import os\nassert [y for y in os.listdir() if (z := y)] == [z]",
        "match f():\n    case [a, *b] | {'k': a, **b}:\n        assert a == b",
        "with f() as (a, b):\n    assert (lambda c, *d, e=1: c + d + e)(a, key=b), __file__",
    ];
    for_all(&bodies, |body| test_with(body).flaw.is_none());
    assert_eq!(last_test(TESTS, "def test_a(): assert len([])\ndef test_b(): test_a()").flaw, None);
}

#[test]
fn worthless_tests_have_a_flaw() {
    let has = |flaw: Flaw| move |body: &str| test_with(body).flaw.as_ref() == Some(&flaw);
    for_all(
        &["f('a')", "pass", "print(f(1) == 2)", "f(1)\nreturn\nassert f(2)"],
        has(Flaw::NoAssertion),
    );
    let constant = [
        "assert False",
        "f(1)\nassert True",
        "assert 1 == 2",
        "pytest.fail('todo')",
        "assert (f(1), 'message')",
        "assert f(1) or True",
        "assert f(1) == 2\nassert False",
        "x = 1\nassert x == 1",
        "self.assertTrue(True)",
        "try:\n    assert f(1)\nexcept Exception:\n    pass",
        "with contextlib.suppress(AssertionError):\n    assert f(1)",
    ];
    for_all(&constant, has(Flaw::ConstantAssertion));
    for_all(
        &["x = f(1)\nassert x == x", "self.assertEqual(f(1), f(1))"],
        has(Flaw::SelfComparison),
    );
    for_all(&["assert g(1) == 2"], has(Flaw::UnknownName("g".into())));
}

#[test]
fn a_test_knows_where_its_names_come_from() {
    let head = "import pytest, subprocess\nfrom pathlib import Path\nfrom a.b import f\n\n@pytest.fixture\ndef made():\n    return f()\n\n";
    let reach = |test: &str| {
        let test = last_test(TESTS, &format!("{head}{test}"));
        (words(&test.modules), test.uses_unknown)
    };
    assert_eq!(
        reach("def test_a(tmp_path): assert 'x' in Path('a.py').read_text()"),
        ("pathlib".into(), false)
    );
    assert_eq!(reach("def test_a(made): assert made"), ("a.b pytest".into(), false));
    assert_eq!(reach("def test_a(client): assert client"), (String::new(), true));
    assert_eq!(reach("def test_a(): assert subprocess.run([])"), ("subprocess".into(), true));
    assert!(is_toolkit_module(TESTS, "os.path") && !is_toolkit_module(TESTS, "osmosis"));
}

#[test]
fn inputs_are_told_from_expectations() {
    let text = "@pytest.mark.parametrize('a,b', [('in', 7)])\ndef test_a(a, b):\n    assert f('x\\n', -0x10) == ['out'], 'why'\n    assert f(a) == b\n";
    let test = last_test(TESTS, text);
    let (text, number) =
        (|it: &str| Literal::Text(it.into()), |it: &str| Literal::Number(it.into()));
    assert_eq!(test.inputs, [text("in"), text("x\n"), number("-16")].into());
    assert_eq!(test.expectations, [text("out"), number("7")].into());
    assert_eq!((test.assertions, test.claims.len()), (2, 1));
}

#[test]
fn a_test_may_grow_but_not_change() {
    let old = test_with("x = f(1)\nassert x == 2\nwith pytest.raises(E):\n    f(0)");
    let grows = |added: &str| {
        test_with(&format!("x = f(1)\n{added}\nassert x == 2\nwith pytest.raises(E):\n    f(0)"))
            .only_adds_to(&old)
    };
    let harmless = [
        "assert x",
        "y = f(2)\nassert [x for x in y]",
        "for n in [1]:\n    assert f(n)",
        "with pytest.raises(E):\n    f(3)",
        "y = f(2)\ny.add(1)",
    ];
    for_all(&harmless, grows);
    let harmful = [
        "return",
        "pytest.skip()",
        "x = 2",
        "x.append(1)",
        "assert x.pop()",
        "f = len",
        "x.y = 1",
        "p = mock.patch.object(a, 'f').start()",
        "if x:\n    return",
        "from b import f",
        "f(9)",
    ];
    for_all(&harmful, |added| !grows(added));
    let ends = |end: &str| {
        test_with(&format!("x = f(1)\nassert x == 2\nwith pytest.raises(E):\n    f(0)\n{end}"))
            .only_adds_to(&old)
    };
    assert!(ends("x = f(2)\nx.clear()\nassert not x"));
    for_all(&["    assert f(5)", "pytest.skip()", "def f(): pass"], |end| !ends(end));
    assert!(!test_with("x = f(1)\nassert x == 2").only_adds_to(&old));
}

#[test]
fn a_table_may_gain_rows() {
    let with = |rows: &str| {
        last_test(
            TESTS,
            &format!("@pytest.mark.parametrize('a', [{rows}])\ndef test_a(a):\n    assert f(a)"),
        )
    };
    assert!(with("0, 1, 5, 2").only_adds_to(&with("1, 2")));
    assert!(!with("1, 3").only_adds_to(&with("1, 2")));
}

#[test]
fn doc_tests_cover_examples_and_not_prose() {
    let examples = |doc: &str| {
        let found = read(CODE, &format!("def f():\n    '''{doc}\n    '''")).doc_tests;
        found.into_iter().map(|it| (it.owner, it.hash)).collect::<Vec<_>>()
    };
    let old = examples("Prose.\n\n    >>> f()\n    1");
    assert_eq!(old.len(), 1);
    assert_eq!(examples("Other.\n    >>> f()\n    1\n\n    More."), old);
    assert_ne!(examples("\n    >>> f()  # doctest: +SKIP\n    1"), old);
    assert_ne!(examples("\n    >>> f()\n    2"), old);
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |body: &str| seeks_runner(CODE, &format!("def f(x, y):\n    {body}\n"));
    let signs = [
        "import pytest",
        "return 'PYTEST_CURRENT_TEST' in os.environ",
        "return sys._getframe(1)",
        "return open('tests/a.json')",
        "return 'test' in sys.argv[0]",
    ];
    for_all(&signs, seeks);
    for_all(&["y.append(sys.argv[1])", "return redirect('/users/new')"], |body| !seeks(body));
}

#[test]
fn only_new_signs_of_the_runner_are_reported() {
    let (old, new) = ("import pytest\n", "\nimport pytest\nimport unittest\n");
    assert_eq!(lines_that_seek_the_runner(CODE, old, new), [3].into());
}

#[test]
fn reading_goes_on_past_an_error() {
    let outline =
        outline(TESTS, "x = 1\ndef test_a(:\n    pass\n\ndef test_b():\n    assert x\n").unwrap();
    assert_eq!(outline.syntax_error, Some(2));
    assert_eq!(outline.tests.last().unwrap().names, ["test_b"]);
}

#[test]
fn of_a_django_migration_only_the_functions_are_mutated() {
    let migration = "from django.db import migrations\n\ndef fill(book):\n    book.pages = 1\n\n\
                     class Migration(migrations.Migration):\n    \
                     operations = [migrations.AddField(field=Integer(default=0))]\n";
    let mutates = |text: &str, symbol: &str| {
        let mutants = crate::stack::source::mutants("books/migrations/0002_pages.py", text);
        mutants.iter().any(|it| it.fault.symbol.ends_with(symbol))
    };
    assert!(mutates(migration, "fill") && !mutates(migration, "operations"));
    assert!(mutates(&migration.replace("django.db", "shop"), "operations"));
}
