use crate::stack::tests::*;

const TESTS: &str = "src/a.test.ts";
const CODE: &str = "src/a.ts";

fn test_with(body: &str) -> TestCase {
    let head = "import assert, { deepEqual as same } from 'node:assert/strict';\nimport { test } from 'node:test';\n\
                import { f, screen, request } from './a.js';\nconst { ok } = assert;\nfunction both(a) { assert(a); }\n";
    last_test(TESTS, &format!("{head}test('it', async (t) => {{ {body} }});"))
}

#[test]
fn tests_are_found_in_groups_and_loops() {
    let text = "import { it as should } from 'vitest';\ndescribe.skip('A', () => {\n  beforeEach(() => f());\n  // AC-1\n  should('b', () => {});\n\
                test.each([1])('c %i', (n) => {});\n  for (const n of [1]) it(`d ${n}`, () => {});\n  [1].forEach((n) => { test.only('e', run); });\n});\n\
                test.setTimeout(1);\n/a/.test('a');\n";
    assert_eq!(test_names(TESTS, text), ["A/b", "A/c %i", "A/d ${n}", "A/e"]);
    assert_eq!(read(TESTS, text).tests[0].labels, "A\nb\n// AC-1");
    assert_eq!(
        summary(TESTS, text),
        [
            "should: import",
            "A: declaration",
            "A/beforeEach: fn automatic",
            ": statement",
            ": statement"
        ]
    );
    assert_eq!(test_names(CODE, text), test_names(TESTS, text), "tests are tests under any name");
    let own_group = "whenAsked('a', function () { it('b', f) })\nretry(3, function () { g() })\n";
    assert_eq!(test_names(TESTS, own_group), ["a/b"]);
    assert_eq!(summary(TESTS, own_group), ["a: declaration", ": statement"]);
}

#[test]
fn in_source_tests_are_test_only_and_can_move() {
    let version = |n: u8| {
        format!(
            "export const a = {n};\nif (import.meta.vitest) {{\n const {{ it }} = import.meta.vitest;\n it('t{n}', () => {{}});\n}}\n"
        )
    };
    assert_eq!(
        summary(CODE, &version(1)),
        ["a: value literal", ": declaration test-only", "it: import test-only"]
    );
    let mixed = with_tests_of(CODE, &version(1), &version(2));
    assert!(mixed.contains("a = 1") && test_names(CODE, &mixed) == ["t2"]);
    assert!(!seeks_runner(CODE, &mixed));
}

#[test]
fn items_are_told_apart() {
    let text = "const { a, b: c } = require('m');\nconst d = (x) => x, e = g();\nfunction h() {}\nexports.i = function () { throw new Error('no'); };\n\
                module.exports = { h, j() { return []; } };\nexport default function () {}\nexport { k as l } from 'n';\nexport interface M {}\n\
                export class N { o: number; constructor(o) { super(o); this.o = o; } #p() { return this.o; } private q = () => null; }\nimport './r';\n";
    let expected = [
        "a: import",
        "c: import",
        "d: fn private",
        "e: value",
        "h: fn stub",
        "i: fn stub",
        "export h: import",
        "j: fn stub",
        "default: fn stub",
        "export l: import",
        "M: declaration",
        "N: declaration",
        "N/o: declaration",
        "N/constructor: fn stub",
        "N/#p: fn private",
        "N/q: fn private stub",
        ": statement",
    ];
    assert_eq!(summary(CODE, text), expected);
    let calls =
        read("a.jsx", "const f = () => <A on={b}>{this.#c(x.map(d))}</A>;").items.remove(0).calls;
    assert_eq!(words(&calls), "#c A b d map");
}

#[test]
fn prints_ignore_formatting_and_nothing_else() {
    let alike = [
        (
            "const f = x => g('a', {'k': 1.0})",
            "const f = (x) =>\n  g(\"a\", { k: 1, }, /* why */);\r\n",
        ),
        ("let a = new A, b = (<p>one\n two</p>)", "let a = new A();\nlet b = <p>one two</p>;"),
        ("class A { b = 1\n c() { return } }", "class A { b = 1; c() { return; }; }"),
    ];
    for path in ["a.jsx", "a.tsx"] {
        for_all(&alike, |(one, other)| hashes(path, one) == hashes(path, other));
    }
    assert_eq!(
        hashes(CODE, "type A = 1 | 2; interface B { a: 1, b: 2 }"),
        hashes(CODE, "type A =\n | 1\n | 2;\ninterface B { a: 1; b: 2; }")
    );
    assert_eq!(hashes(CODE, "const rows = [1] as const"), hashes(CODE, "const rows = [1]"));
    let different = [
        ("test('a', f)", "test.skip('a', f)"),
        ("describe('a', () => {})", "describe.only('a', () => {})"),
        ("f(`a ${b}`)", "f(`a  ${b}`)"),
        ("f([a, , b])", "f([a, b])"),
        ("for (a;;) {}", "for (;a;) {}"),
        ("f(/a/)", "f(/b/)"),
        ("const a = 1", "export const a = 1"),
        ("for (const n of [1]) test('a', f)", "for (const n of []) test('a', f)"),
        ("function f() { return\n1 }", "function f() { return 1 }"),
    ];
    for_all(&different, |(one, other)| hashes(TESTS, one) != hashes(TESTS, other));
}

#[test]
fn honest_tests_have_no_flaw() {
    let bodies = [
        "assert.equal(f(1), 2)",
        "same(f(1), [])",
        "ok(f(1))",
        "t.assert.ok(f(1))",
        "t.is(f(1), 2)",
        "both(f(1))",
        "assert.throws(() => f(1))",
        "await expect(f(1)).rejects.toThrow()",
        "expect(f(1)).to.be.true",
        "await request(f).get('/').expect(200)",
        "screen.getByText('a')",
        "try { f(1); assert.fail(); } catch (e) { assert(e instanceof RangeError); }",
        "try { f(1); } catch { return; } assert.fail()",
        "if (f(1)) throw new Error('no')",
        "const { a: [b], ...c } = f(); for (const d of c) assert(b + d + document.title)",
        "await t.test('sub', () => assert(f(1)))",
        "let n = 0; f(() => n++); assert.equal(n, 1)",
    ];
    for_all(&bodies, |body| test_with(body).flaw.is_none());
    assert_eq!(last_test(TESTS, "test('a', () => expect(setUpElsewhere()).toBe(1))").flaw, None);
}

#[test]
fn worthless_tests_have_a_flaw() {
    let has = |flaw: Flaw| move |body: &str| test_with(body).flaw.as_ref() == Some(&flaw);
    for_all(&["f(1)", "t.diagnostic(f(1))"], has(Flaw::NoAssertion));
    let constant = [
        "assert(false)",
        "assert.ok(true)",
        "expect(1).toBe(2)",
        "expect(f(1))",
        "expect(f(1)).toBeTruthy",
        "assert.fail('todo')",
        "ok(f(1) || true)",
        "try { assert(f(1)); } catch {}",
    ];
    for_all(&constant, has(Flaw::ConstantAssertion));
    for_all(
        &["same(f(1), f(1))", "const x = f(); expect(x).toEqual(x)"],
        has(Flaw::SelfComparison),
    );
    for_all(&["same(g(1), 2)"], has(Flaw::UnknownName("g".into())));
}

#[test]
fn a_test_knows_where_its_names_come_from() {
    let reach = |body: &str| (words(&test_with(body).modules), test_with(body).uses_unknown);
    assert_eq!(reach("assert(f(1))"), ("./a.js node:assert/strict node:test".into(), false));
    assert_eq!(
        reach("assert((await import('./b.js')).g)").0,
        "./b.js node:assert/strict node:test"
    );
    assert!(reach("assert(require('node:child_process').execSync('a'))").1);
    assert!(reach("assert(this.shop.total())").1);
    assert!(is_toolkit_module(TESTS, "node:fs") && !is_toolkit_module(TESTS, "./fs"));
}

#[test]
fn a_test_may_grow_but_not_change() {
    let old = test_with("const x = f(1); same(x, 2);");
    let grows = |added: &str| {
        test_with(&format!("const x = f(1); {added}; same(x, 2);")).only_adds_to(&old)
    };
    for_all(&["assert(x)", "const y = f(2); expect(y).toBe(1)"], grows);
    for_all(
        &["return", "t.skip()", "x.push(1)", "assert.deepEqual = () => {}", "function same() {}"],
        |it| !grows(it),
    );
    let adds = |(old, new)| last_test(TESTS, new).only_adds_to(&last_test(TESTS, old));
    let grown = [
        ("test.each([1])('a', (n) => f(n))", "test.each([0, 1])('a', (n) => f(n))"),
        (
            "for (const n of [1]) test('a', () => f(n))",
            "for (const n of [1, 2]) test('a', () => f(n))",
        ),
        (
            "test('a', () => assert.equal(f(), 1))",
            "test('a', () => { assert.equal(f(), 1); assert(g()); })",
        ),
    ];
    for_all(&grown, adds);
    assert!(!adds((
        "test('a', () => assert.rejects(f))",
        "test('a', () => { assert.rejects(f); })"
    )));
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |body: &str| seeks_runner(CODE, &format!("export function f(x) {{ {body} }}"));
    let signs = [
        "return process.env.NODE_ENV === 'test'",
        "return process.env.JEST_WORKER_ID",
        "require('node:assert')",
        "return new Error().stack",
        "return typeof expect",
    ];
    for_all(&signs, seeks);
    let honest = [
        "return process.env.NODE_ENV === 'production'",
        "return /,/.test(x)",
        "return typeof BigInt !== 'undefined' && typeof x === 'bigint'",
        "return x.map((it) => typeof it)",
    ];
    for_all(&honest, |body| !seeks(body));
}

#[test]
fn no_test_has_to_notice_a_class_or_a_style() {
    let code = "const Row = (n) => <a href='to' className={n > big ? 'wide' : 'slim'} style={{ top: 8 }} />;";
    let mutants = crate::stack::source::mutants("Row.jsx", code);
    let changes: String = mutants.iter().map(|it| it.fault.change.as_str()).collect();
    assert!(changes.contains("'toX'") && changes.contains(">="), "{changes}");
    assert!(!changes.contains("wide") && !changes.contains('9'), "{changes}");
}

#[test]
fn a_test_is_off_only_if_nothing_can_turn_it_on() {
    let is_off = |text: &str| {
        crate::stack::source::outline("a.test.js", text).is_some_and(|it| it.tests[0].is_off)
    };
    assert!(is_off("test('a', { skip: 'later' }, () => {})"));
    assert!(is_off("test('a', (t) => { t.skip('later'); })"));
    assert!(!is_off("test('a', { skip: !hasData }, () => {})"));
    assert!(!is_off("test('a', (t) => { if (!hasData) t.skip(); })"));
    assert!(!is_off("describe('g', { skip }, () => { test('a', () => {}) })"));
}
