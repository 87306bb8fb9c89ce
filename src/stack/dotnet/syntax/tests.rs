use crate::stack::tests::*;

const TESTS: &str = "Shop.Tests/CartTests.cs";
const CODE: &str = "Shop/Cart.cs";

fn class(members: &str) -> String {
    format!("using Xunit;\nnamespace Shop;\npublic class Cart\n{{\n{members}\n}}\n")
}

fn test(body: &str) -> TestCase {
    last_test(TESTS, &class(&format!("[Fact] public async Task A() {{\n{body}\n}}")))
}

#[test]
fn test_projects_and_files_are_known_by_name() {
    for_all(
        &[TESTS, "Shop.Tests.Unit/data.json", "UnitTests/Kit.cs", "src/CartTests.cs"],
        is_test_path,
    );
    for_all(&[CODE, "Lab/BloodTest.cs", "Shop.Testing/Kit.cs", "Contests/A.cs"], |it| {
        !is_test_path(it)
    });
}

#[test]
fn tests_of_every_framework_are_found() {
    let text = "namespace N { class T {
        [Xunit.FactAttribute] void A() {} [Theory, InlineData(1)] void 乙(int x) {}
        [TestCase(1)] void C(int x) {} [DataTestMethod] void D() {} [SetUp] void E() {}
        class Inner { [Test] async Task F() {} } } }";
    assert_eq!(test_names(TESTS, text), ["T/A", "T/乙", "T/C", "T/D", "T/Inner/F"]);
    let is_off = |mark| last_test(TESTS, &class(&format!("[{mark}] void A() {{}}"))).is_off;
    for_all(&["Fact(Skip = \"x\")", "Test, Ignore(\"x\")", "Test][Explicit"], is_off);
    for_all(
        &["Fact(Skip = \"x\", SkipUnless = \"y\")", "TestMethod, ExpectedException(typeof(E))"],
        |it| !is_off(it),
    );
}

#[test]
fn members_and_endpoints_are_items() {
    let members =
        "const int Most = 3; readonly List<int> items = new(); public int Total { get; set; }
        public Cart(int total) { Total = total; } public int Twice => Total * 2;
        internal int Sum() { return Add(1); int Add(int x) => x; }";
    let expected = [
        "using Xunit: import",
        "namespace Shop: declaration",
        "Cart: declaration",
        "Cart/Most: value literal",
        "Cart/items: value",
        "Cart/Total: declaration",
        "Cart/constructor: fn stub",
        "Cart/Twice: fn",
        "Cart/Sum: fn private",
        "Cart/Sum/Add: fn private",
    ];
    assert_eq!(summary(CODE, &class(members)), expected);
    let program = "var app = Build();\napp.MapGet(\"/a\", (int x) => Twice(x)).WithName(\"a\");\nint Twice(int x) => 2 * x;";
    assert_eq!(summary(CODE, program), [": statement", "GET /a: fn", "Twice: fn private"]);
}

#[test]
fn a_stub_computes_nothing() {
    let is_stub = |member| is_stub(CODE, &class(member));
    let stubs = [
        "int A() => throw new NotImplementedException();",
        "string A() { return string.Empty; }",
        "Task<int> A() => Task.FromResult(0);",
        "List<int> A() => new List<int>();",
        "Cart? A() => default;",
        "Status Status => Status.Open;",
        "Access A() => Access.Read | Access.Write;",
        "int A { get { throw new NotImplementedException(); } }",
    ];
    for_all(&stubs, is_stub);
    let working = [
        "int A() => Compute(1);",
        "int A() => Prices.Sum();",
        "int A => Width * Height;",
        "bool A => Items.Count == 0;",
        "List<int> Items { get; } int A => Items.Count;",
        "int A(Cart it) => it.Total;",
        "int A { get { return total; } }",
        "Cart A(int x) => new Cart(x + 1) { Name = \"\" };",
        "Cart(int x) { Total = x * 2; }",
    ];
    for_all(&working, |it| !is_stub(it));
}

#[test]
fn worthless_tests_are_flawed_and_each_librarys_assertions_count() {
    let sound = [
        "Assert.Equal(expected: 3, actual: Calc.Add(1, 2));",
        "Assert.That(cart.Total, Is.EqualTo(3).Within(1));",
        "await Assert.That(cart.Total).IsEqualTo(3);",
        "cart?.Total.Should().BeGreaterThan(1).And.BeLessThan(4);",
        "cart.Total.ShouldBe(3);",
        "Should.Throw<E>(() => cart.Pay());",
        "await Assert.ThrowsAsync<E>(() => cart.Pay());",
        "var name = Assert.Single(cart.Items).Name.Trim();",
        "mail.Received(1).Send(\"a\");",
        "mock.Verify(it => it.Send());",
        "Money a = new(5); Money b = new(5); Assert.Equal(a, b);",
    ];
    for_all(&sound, |body| test(body).flaw.is_none());
    let flawed = [
        ("cart.Pay();", Flaw::NoAssertion),
        ("Assert.Pass();", Flaw::NoAssertion),
        ("Assert.True(false);", Flaw::ConstantAssertion),
        ("Assert.Fail(\"to do\");", Flaw::ConstantAssertion),
        ("Assert.That(cart.Total).IsEqualTo(3);", Flaw::ConstantAssertion),
        ("cart.Total.Should();", Flaw::ConstantAssertion),
        ("try { Assert.Equal(3, cart.Total); } catch { }", Flaw::ConstantAssertion),
        ("cart.Total.Should().Be(cart.Total);", Flaw::SelfComparison),
    ];
    for (body, flaw) in flawed {
        assert_eq!(test(body).flaw, Some(flaw), "{body}");
    }
}

#[test]
fn layout_is_no_change_but_a_directive_is() {
    let plain = class("[Theory]\n[InlineData(1)]\nvoid A(int x) {\nAssert.Equal(x, F(\"a\"));\n}");
    let tidy =
        plain.replace("]\n[", ", ").replace("Assert", "#pragma warning disable\n// Why.\n  Assert");
    assert_eq!(hashes(TESTS, &plain), hashes(TESTS, &tidy));
    for (old, new) in [
        ("Assert.Equal(x, F(\"a\"));", "#if NEVER\nAssert.Equal(x, F(\"a\"));\n#endif"),
        ("[Theory]", "#if NEVER\n[Theory]\n#endif"),
        ("using", "#define X\nusing"),
        ("[Theory]", "[Theory(Skip = \"x\")]"),
        ("Data(1)", "Data(2)"),
        ("\"a\"", "'a'"),
        ("Shop", "Other"),
    ] {
        assert_ne!(hashes(TESTS, &plain), hashes(TESTS, &plain.replace(old, new)), "{new}");
    }
    let grows = |old, new| {
        last_test(TESTS, &plain.replace(old, new)).only_adds_to(&last_test(TESTS, &plain))
    };
    assert!(
        grows("(1)]", "(1)]\n[InlineData(2)]") && grows("));", "));\nAssert.NotNull(F(\"b\"));")
    );
    assert!(
        !grows("[Theory]", "[Theory, Ignore]") && !grows("Assert", "if (x > 0) return;\nAssert")
    );
    assert!(grows("));", "));\nAssert.Empty(F(\"b\").Skip(1));"));
    assert!(!grows("));", "));\nAssert.Pass();"));
    let rows = plain.replace("(1)]", "(1)]\n[InlineData(2)]");
    assert_eq!(
        without_rows(TESTS, &rows, &["Cart".into(), "A".into()], &[true, false]),
        Some(plain)
    );
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |members: &str| seeks_runner(CODE, &format!("class C {{ {members} }}"));
    assert!(seeks("bool F() => Name.Contains(\"testhost\");"));
    assert!(seeks("object F() => new StackTrace();") && seeks("public static class Assert { }"));
    assert!(!seeks("static readonly char[] Gaps = [' ']; string F(string a) => a.Trim(Gaps);"));
}

#[test]
fn a_probe_fails_by_the_tests_own_assertion_on_the_same_lines() {
    for (member, ending) in [
        (
            "void A() => Assert.Equal(\"a\", F());",
            "); } Assert.Equal(0, global::System.Math.Abs(1)); }",
        ),
        ("void A() { Assert.That(F(), Is.EqualTo(new P(1, -2))); }", "Abs(1), Is.EqualTo(0)); }"),
        ("async Task A(int n) { await Assert.That(F()).IsEqualTo(n); }", "Abs(1)).IsEqualTo(0); }"),
        ("void A() { F().Should().Be(2.5m); return; }", "Abs(1).Should().Be(0); return; }"),
    ] {
        let text = class(&format!("[Test] {member}"));
        let probed = probe(TESTS, &text, &|_| true, "mark", &Default::default()).unwrap().text;
        assert_eq!(last_test(TESTS, &probed).lines, 5..=5);
        assert!(probed.contains(ending) && probed.contains("Binds(F(), 5, "), "{probed}");
    }
    let is_given_wrong_values = |body| {
        let text = class(&format!("[Test] void A() {{ {body} }}"));
        probe(TESTS, &text, &|_| true, "mark", &Default::default())
            .unwrap()
            .text
            .contains("Binds(F()")
    };
    let lenient = ["Assert.Equal(1.0, F(), 2);", "Assert.Equal(new Entity(Next(), 1), F());"];
    for_all(&lenient, |body| !is_given_wrong_values(body));
    let exact = [
        "Assert.Multiple(() => Assert.That(F(), Is.EqualTo(1)));",
        "var want = new Money(3); Assert.Equal(want, F());",
        "Assert.Equal([1, 2], F());",
        "Assert.Equal(new Entity(Ids.First, 1), F());",
    ];
    for_all(&exact, is_given_wrong_values);
}

#[test]
fn mutants_change_one_thing_and_still_parse() {
    let text = class(
        "[Obsolete(\"x\")] Cart? A(int n) {\nif (n > 2L) { Total += n; }\nreturn Find(n);\n}\nbool B => Total == 0;",
    );
    let mutated = mutants(CODE, &text).into_iter().map(|mutant| mutant.applied_to(&text));
    let changed_line = |new: String| {
        read(CODE, &new);
        new.lines().find(|line| !text.contains(line)).unwrap().to_owned()
    };
    let expected = [
        "bool B => !(Total == 0);",
        "bool B => Total != 0;",
        "bool B => Total == 1;",
        "if (((n > 2L) && false)) { Total += n; }",
        "if (((n > 2L) || true)) { Total += n; }",
        "if (n > 2L) { Total -= n; }",
        "if (n > 2L) { {} }",
        "if (n > 3L) { Total += n; }",
        "if (n >= 2L) { Total += n; }",
        "return default!;",
    ];
    assert_eq!(Vec::from_iter(mutated.map(changed_line).collect::<BTreeSet<_>>()), expected);
}
