use super::*;

fn without(path: &str, text: &str, name: &str) -> String {
    without_tests(path, text, &|names| names.last().is_some_and(|it| it == name))
}

#[test]
fn a_test_goes_with_its_comment_and_what_only_it_needed() {
    let kept = "\n\n\ndef test_a():\n    assert a() == 1\n";
    let text = format!(
        "import json\nfrom m import a, b, c\n\n\ndef load():\n    return json.loads(c()){kept}\n\n\
         # Why.\n@mark\ndef test_b():\n    assert b() == load()\n"
    );
    assert_eq!(without("test_m.py", &text, "test_b"), format!("from m import a{kept}"));
    let windows = |text: &str| text.replace('\n', "\r\n");
    let expected = windows(&format!("from m import a{kept}"));
    assert_eq!(without("test_m.py", &windows(&text), "test_b"), expected);
}

#[test]
fn a_variable_leaves_its_declaration_with_its_comma() {
    let kept = "test('a', () => expect(a()).toBe(kb));\n";
    let text =
        format!("var gb = 3, mb = 2, kb = 1;\n{kept}test('b', () => expect(gb).toBe(mb));\n");
    assert_eq!(without("m.test.js", &text, "b"), format!("var kb = 1;\n{kept}"));
}

#[test]
fn a_group_goes_with_its_last_test() {
    let kept = "test('a', () => expect(a()).toBe(1));\n";
    let text =
        format!("describe('g', () => {{\n  it('b', () => expect(b()).toBe(2));\n}});\n{kept}");
    assert_eq!(without("m.test.js", &text, "b"), kept);
    let code = "fn a() -> u8 {\n    1\n}\n";
    let text = format!(
        "{code}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n    #[test]\n    fn b() {{\n        \
         assert_eq!(a(), 2);\n    }}\n}}\n"
    );
    assert_eq!(without("src/m.rs", &text, "b"), code);
}

#[test]
fn a_row_goes_only_if_the_table_has_one_for_each_result() {
    let test = |rows| {
        format!("@pytest.mark.parametrize('x', [{rows}])\ndef test_a(x):\n    assert a(x)\n")
    };
    let cut = |keep: &[bool]| without_rows("test_m.py", &test("1, 2, 3"), &["test_a".into()], keep);
    assert_eq!(cut(&[true, false, true]), Some(test("1, 3")));
    assert_eq!(cut(&[true, true, false]), Some(test("1, 2")));
    assert_eq!(cut(&[true, false]), None);
}

#[test]
fn a_row_goes_from_a_table_that_a_member_supplies() {
    let csharp = |mark: &str, member: &str| {
        ("ATests.cs", format!("class T {{ {member} [Theory, {mark}] void A(int x) {{ }} }}"))
    };
    let java = "class T { @ParameterizedTest @MethodSource void A(int x) { } \
                static Stream<Arguments> A() { return Stream.of(of(1)«, of(2), of(3)»); } }";
    let python = "ROWS = [1«, 2, 3»]\nclass TestA:\n    @pytest.mark.parametrize('x', ROWS)\n    \
                  def test_a(self, x): assert x\n";
    // What goes stands between `«` and `»`.
    for (path, text) in [
        csharp(
            "MemberData(nameof(R))",
            "TheoryData<int, int> R => new() { { 1, 1 }«, { 2, 2 }, { 3, 3 }» };",
        ),
        csharp("DynamicData(\"R\")", "static object[][] R { get; } = [[1]«, [2], [3]»];"),
        csharp(
            "TestCaseSource(nameof(R))",
            "IEnumerable<int> R() { yield return 1; «yield return 2; yield return 3; »}",
        ),
        csharp(
            "ClassData(typeof(R))",
            "class R : TheoryData<int> { R() { Add(1); «Add(2); Add(3); »} }",
        ),
        csharp(
            "MemberData(nameof(R))",
            "IEnumerable<object[]> R() { var all = new[] { (1, 1)«, (2, 2), (3, 3)» }; \
             foreach (var (a, b) in all) { log.Add(a); yield return [a, b]; } yield break; }",
        ),
        csharp(
            "MemberData(nameof(R))",
            "int[] All = [1«, 2, 3»]; IEnumerable<object[]> R => All.Select(n => new object[] { n });",
        ),
        csharp(
            "MemberData(nameof(R))",
            "TheoryData<int> R() { var it = new TheoryData<int> { 1«, 2» }; «it.Add(3); »return it; }",
        ),
        csharp("MemberData(nameof(R))", "TheoryData<int> R => new(1«, 2, 3»);"),
        csharp("InlineData(1), MemberData(nameof(R))", "static int[] R = new[] {«2, 3»};"),
        ("src/test/java/ATest.java", java.into()),
        ("test_a.py", python.into()),
    ] {
        let pieces = || text.split(['«', '»']);
        let (text, kept): (String, String) = (pieces().collect(), pieces().step_by(2).collect());
        let rest = without_rows(path, &text, &last_test(path, &text).names, &[true, false, false]);
        assert_eq!(rest.unwrap_or_default().replace(' ', ""), kept.replace(' ', ""));
    }
}

#[test]
fn an_assertion_that_lacks_its_await_or_its_call_is_a_slip() {
    let csharp = |mark: &str, code: &str| {
        last_test("ATests.cs", &format!("class T {{ [{mark}] void A() {{ {code} }} }}")).has_slip
    };
    assert!(csharp("Test", "act.Should().ThrowAsync<E>().WithMessage(M);"));
    assert!(csharp("Test", "Should.ThrowAsync<E>(act);"));
    assert!(csharp("Fact", "Assert.ThrowsAsync<E>(act);"));
    assert!(!csharp("Test", "Assert.ThrowsAsync<E>(act);"), "NUnit waits by itself");
    assert!(!csharp("Fact", "await act.Should().ThrowAsync<E>();"));
    assert!(!csharp("Fact", "act.Should().ThrowAsync<E>().Wait();"));
    assert!(!csharp("Fact", "store.Find(1).ThrowsAsync(new E());"));
    let script = |code: &str| {
        last_test("a.test.js", &format!("test('a', async () => {{ {code} }});")).has_slip
    };
    assert!(script("expect(f()).rejects.toThrow();") && script("assert.rejects(f());"));
    assert!(
        !script("await assert.rejects(f());") && !script("return expect(f()).resolves.toBe(1);")
    );
}

#[test]
fn new_tests_go_where_the_project_keeps_its_own() {
    let place = |target, files: &[&str], number| {
        test_file(target, &files.iter().map(|it| (*it).to_owned()).collect::<Vec<_>>(), &[], number)
    };
    assert_eq!(place("src/a/b.py", &[], 1), "tests/test_b.py");
    assert_eq!(
        place("a/__init__.py", &["test/a/test_c.py", "test/test_d.py"], 2),
        "test/a/test_a_2.py"
    );
    assert_eq!(place("src/b.ts", &["src/c.spec.ts"], 1), "src/b.spec.ts");
    assert_eq!(place("src/b.js", &["test/c.js"], 1), "test/b.test.js");
    assert_eq!(place("x/src/b.rs", &["Cargo.toml", "x/Cargo.toml"], 1), "x/tests/b.rs");
    assert_eq!(place("src/main/java/B.java", &[], 2), "src/test/java/B2Test.java");
    assert_eq!(place("src/S/B.cs", &["src/S/S.csproj"], 1), "tests/S.Tests/BTests.cs");
    let about = |target| test_file(target, &[], &["add".into(), "item".into()], 1);
    assert_eq!(about("src/cart.py"), "tests/test_cart_add_item.py");
    assert_eq!(about("src/main/java/Cart.java"), "src/test/java/CartAddItemTest.java");
}
