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
fn a_table_that_is_made_of_two_lists_has_no_rows() {
    let script = "const A = [1, 2]; const B = [3, 4]; const R = A.map((n, i) => [n, B[i]]);\n\
                  test.each(R)('a', (n, m) => expect(f(n)).toBe(m));";
    let python = |table: &str| {
        format!(
            "A = [1, 2]\nB = [3, 4]\nR = {table}\n\
             @pytest.mark.parametrize('n, m', R)\ndef test_a(n, m): assert f(n) == m\n"
        )
    };
    let csharp = "class T { int[] A = [1, 2]; int[] B = [3, 4]; \
                  IEnumerable<object[]> R => A.Zip(B, (n, m) => new object[] { n, m }); \
                  [Theory, MemberData(nameof(R))] void F(int n, int m) { } }";
    let texts = [
        ("a.test.js", script.into()),
        ("test_a.py", python("list(zip(A, B))")),
        ("test_a.py", python("zip([1, 2], [3, 4])")),
        ("ATests.cs", csharp.into()),
        ("test_a.py", python("[(A, 1), (B, 2), (A, 3)]")),
    ];
    let counts = texts.map(|(path, text)| rows(path, &text, &last_test(path, &text).names).len());
    assert_eq!(counts, [0, 0, 0, 0, 3]);
}

#[test]
fn a_test_is_specific_by_its_matcher_and_not_by_the_names_of_its_values() {
    let script = |code| ("a.test.js", format!("test('a', () => {{ {code}; }});"));
    let python = |code| ("test_a.py", format!("def test_a():\n    {code}\n"));
    let csharp = |code| ("ATests.cs", format!("class T {{ [Test] void A() {{ {code}; }} }}"));
    let java =
        |code| ("src/test/java/ATest.java", format!("class T {{ @Test void a() {{ {code}; }} }}"));
    let specific = [
        script("assert.equal(isFree(1), true)"),
        script("expect(save).not.toHaveBeenCalled()"),
        script("expect(f()).toBeNull()"),
        script("expect(f()).to.be.empty"),
        python("store.get.assert_called_once_with(1)"),
        python("assert not store.get.called"),
        python("assert f() is None"),
        csharp("store.Received(1).Get(1)"),
        csharp("store.Verify(it => it.Get(1))"),
        csharp("F().Should().BeEmpty()"),
        csharp("Assert.That(F(), Is.Null)"),
        java("verify(store).get(1)"),
        java("assertTrue(f().isEmpty())"),
    ];
    let weak = [
        script("const received = fee(6); assert.ok(received !== 'x')"),
        script("const r = verifyFee(3); assert.ok(r !== 'x')"),
        script("const r = verify(3); assert.ok(r)"),
        script("verifyFee(3); assert.ok(empty > 0, 'is called')"),
        script("assert.equal(r !== 'x', true)"),
        script("const differs = r !== 'x'; expect(differs).toBe(true)"),
        script("expect(f()).not.toBeNull()"),
        python("assert f() is not None"),
        python("assert (f() != 1) == True"),
        csharp("F().Received.Should().BePositive()"),
        csharp("Assert.That(F(), Is.Not.Null)"),
    ];
    let is_specific = |(path, text): &&(&str, String)| last_test(path, text).is_specific;
    let wrong = specific.iter().filter(|it| !is_specific(it));
    let wrong: Vec<_> = wrong.chain(weak.iter().filter(is_specific)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_assertion_that_is_waited_for_within_its_statement_is_no_slip() {
    for code in [
        "(await Assert.ThrowsAsync<E>(f)).Message.Should().Be(M);",
        "(await act.Should().ThrowAsync<E>()).Which.Code.Should().Be(3);",
        "Should.ThrowAsync<E>(f).Result.Message.ShouldBe(M);",
        "act.Should().ThrowAsync<E>().GetAwaiter().GetResult().WithMessage(M);",
    ] {
        let test = last_test("ATests.cs", &format!("class T {{ [Fact] void A() {{ {code} }} }}"));
        assert!(!test.has_slip && test.flaw.is_none(), "{code}");
    }
}

#[test]
fn raises_needs_no_with_if_it_is_handed_what_to_call() {
    let is_slip = |code: &str| {
        let text = format!("import pytest\nclass TestA:\n    def test_a(self):\n        {code}\n");
        last_test("test_a.py", &text).has_slip
    };
    assert!(is_slip("self.assertRaises(E)") && is_slip("pytest.raises(E, match='x')"));
    assert!(!is_slip("self.assertRaises(*case)") && !is_slip("pytest.raises(E, func=f)"));
}

#[test]
fn an_assertion_that_lacks_its_await_or_its_call_is_a_slip() {
    let csharp = |mark: &str, code: &str| {
        last_test("ATests.cs", &format!("class T {{ [{mark}] void A() {{ {code} }} }}")).has_slip
    };
    assert!(csharp("Test", "act.Should().ThrowAsync<E>().WithMessage(M);"));
    assert!(csharp("Test", "Should.ThrowAsync<E>(act);"));
    assert!(csharp("Fact", "Assert.ThrowsAsync<E>(act);"));
    assert!(csharp("Fact", "(await F()).Result.Should().ThrowAsync<E>();"));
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

#[test]
fn a_test_is_about_errors_in_each_librarys_words() {
    let is_about_errors = |code: &str| {
        last_test("ATests.cs", &format!("class T {{ [Test] void A() {{ {code}; }} }}"))
            .is_about_errors
    };
    for code in [
        "Assert.Throws<FormatException>(() => Parse())",
        "Assert.That(() => Parse(), Throws.TypeOf<FormatException>())",
        "Assert.That(() => Parse(), Throws.ArgumentNullException)",
        "Assert.Catch<FormatException>(() => Parse())",
        "Assert.IsType<FormatException>(Record.Exception(() => Parse()))",
        "act.Should().NotThrow()",
    ] {
        assert!(is_about_errors(code), "{code}");
    }
    assert!(!is_about_errors("Assert.That(Parse(), Is.Not.Null)"));
}
