use crate::stack::tests::*;

const PATH: &str = "slug_test.go";
const HEAD: &str =
    "package blog\nimport (\n\"testing\"\n\"github.com/stretchr/testify/assert\"\n)\n";
const TABLE: &str = r#"tests := []struct{ name, title, want string }{
		{"AC-1 joins", "Winter Garden", "winter-garden"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := Slug(tt.title); got != tt.want {
				t.Errorf("Slug(%q) gave %q", tt.title, got)
			}
		})
	}"#;

fn file(body: &str) -> String {
    format!("{HEAD}func TestSlug(t *testing.T) {{\n{body}\n}}\n")
}

fn test(body: &str) -> TestCase {
    last_test(PATH, &file(body))
}

fn code(text: &str) -> String {
    format!("package blog\n{text}\n")
}

#[test]
fn tests_are_what_go_test_runs() {
    let text = "package a\nfunc TestA(t *testing.T) {}\nfunc Testing(t *testing.T) {}\n\
                func TestMain(m *testing.M) {}\nfunc BenchmarkA(b *testing.B) {}\n\
                func FuzzA(f *testing.F) {}\nfunc ExampleA() {\n// Output: 1\n}\nfunc ExampleB() {}\n\
                func ExampleC() {\n// Output: 1\n\n// Off.\n}\nfunc (s *Suite) TestB() {}\n";
    assert_eq!(test_names(PATH, text), ["TestA", "FuzzA", "ExampleA", "Suite/TestB"]);
    assert!(summary(PATH, text).contains(&"TestMain: fn stub automatic".to_owned()));
    assert!(test_names("slug.go", text).is_empty());
    assert!(test("t.Skip()").is_off && !test("if testing.Short() { t.Skip() }").is_off);
    assert!(test("t.Skip(); cfg := New()").is_off && !test("s := New(); s.Skip(1)").is_off);
}

#[test]
fn items_have_their_kinds() {
    let text = code(
        "import (\n\"errors\"\n\"example.com/go-yaml/v3\"\n)\nconst (\nA = iota\nB\n)\n\
         var ErrEmpty = errors.New(\"empty\")\nvar table = load()\nvar _ Doer = (*Stack)(nil)\n\
         type Stack[T any] struct{}\nfunc (s *Stack[T]) push() { s.n++ }\nfunc len(any) int { return 3 }",
    );
    let expected = "package: import, errors: import, yaml: import, A: value literal, \
                    B: value literal, ErrEmpty: value literal, table: value, : declaration, \
                    Stack: declaration, Stack/push: fn private, len: statement";
    assert_eq!(summary("a.go", &text).join(", "), expected);
}

#[test]
fn a_stub_computes_nothing() {
    let is_stub = |body| is_stub("a.go", &code(&format!("func (s *Stack) F(n int) {{ {body} }}")));
    let stubs = [
        "",
        "panic(\"not implemented\")",
        "_ = n; return \"\", nil",
        "return &Stack{size: 1}, errors.New(\"to do\")",
        "return time.Second, errEmpty",
    ];
    for_all(&stubs, is_stub);
    let work = [
        "return n",
        "return s.Size",
        "return Slug(\"a\")",
        "return strings.ToLower(\"A\")",
        "s.Push(1)",
    ];
    for_all(&work, |body| !is_stub(body));
}

#[test]
fn a_print_ignores_layout_but_not_the_comments_that_count() {
    let plain = "package a\nimport \"os\"\nvar x = f(1, 0755)\nfunc ExampleA() { a(); b(\"\\n\")\n// Output: 1\n}\n";
    let formatted = "// Doc.\npackage a\n\nimport (\n\t\"os\"\n)\n\nvar x = f(\n\t1,\n\t0o755,\n)\n\n\
                     func ExampleA() {\n\ta() // First.\n\tb(\"\\n\")\n\t// Output: 1\n}\n";
    assert_eq!(hashes(PATH, plain), hashes(PATH, formatted));
    let changes = [
        ("package", "//go:build never\n\npackage"),
        ("var", "//go:embed other\nvar"),
        ("Output: 1", "Output: 2"),
        ("\"\\n\"", "`\\n`"),
        ("0755", "755"),
    ];
    for_all(&changes, |(old, new)| hashes(PATH, plain) != hashes(PATH, &plain.replace(old, new)));
    assert!(!last_test(PATH, &plain.replace(": 1", ": 2")).only_adds_to(&last_test(PATH, plain)));
    let grouped = |file| hashes(PATH, &code(&format!("var (\n//go:embed {file}\nwant string\n)")));
    assert_ne!(grouped("a"), grouped("b"));
    assert_eq!(grouped("a"), hashes(PATH, &code("//go:embed a\nvar want string")));
}

#[test]
fn only_a_test_that_is_worthless_for_certain_has_a_flaw() {
    let sound = [
        TABLE,
        "if _, err := Slug(\"?\"); err == nil { t.Fatal(\"no error\") }",
        "if !reflect.DeepEqual(Words(\"a\"), []string{\"a\"}) { t.Fail() }",
        "if Slug(\"a\") == \"a\" { return } else { t.Error() }",
        "select { case <-Done(): case <-time.After(1): t.Fatal() }",
        "defer func() { _ = recover() }(); Must(\"\"); t.Error(\"no panic\")",
        "n := 0; Each(func() { n++ }); if n != 2 { t.Error(n) }",
        "assert.Equal(t, \"a\", Slug(\"A\"))",
        "runCase(t, \"A\")",
        "t.Run(\"a\", testLetters)",
    ];
    for_all(&sound, |body| test(body).flaw.is_none());
    let flawed = [
        ("t.Log(Slug(\"a\"))", Flaw::NoAssertion),
        ("t.Run(\"a\", func(t *testing.T) { _ = Slug(\"a\").Error() })", Flaw::NoAssertion),
        ("Slug(\"a\"); t.Fatal(\"to do\")", Flaw::ConstantAssertion),
        ("if 1 != 2 { t.Error(Slug(\"a\")) }", Flaw::ConstantAssertion),
        ("assert.True(t, false)", Flaw::ConstantAssertion),
        ("if Slug(\"a\") != Slug(\"a\") { t.Error() }", Flaw::SelfComparison),
        ("got := Slug(\"a\"); assert.Equal(t, got, got)", Flaw::SelfComparison),
    ];
    for (body, flaw) in flawed {
        assert_eq!(test(body).flaw, Some(flaw), "{body}");
    }
    let suite = last_test(PATH, &code("func (s *Suite) TestA() { s.Require().NoError(Run()) }"));
    assert_eq!((suite.flaw, suite.assertions), (None, 1));
}

#[test]
fn a_test_may_gain_rows_and_checks() {
    let grows = |(old, new)| test(&TABLE.replace(old, new)).only_adds_to(&test(TABLE));
    let additions = [
        ("{\"AC-1", "{\"b\", \"B\", \"b\"},\n{\"AC-1"),
        ("if got", "if Slug(\"\") != \"\" { t.Fatal() }\nif got"),
    ];
    for_all(&additions, grows);
    let changes = [
        ("\"winter-garden\"", "\"\""),
        ("t.Errorf", "t.Logf"),
        ("got != tt.want", "got != tt.want && false"),
        ("if got", "t.Skip()\nif got"),
        ("t.Run(", "if tt.want != \"\" { continue }\nt.Run("),
    ];
    for_all(&changes, |change| !grows(change));
}

#[test]
fn a_test_tells_its_values_from_its_messages() {
    let text = |it: &str| BTreeSet::from([Literal::Text(it.into())]);
    let plain = test("if got, _ := Slug(\"A b\"); got != \"a-b\" { t.Errorf(\"wrong: %q\", got) }");
    assert_eq!((plain.inputs, plain.expectations, plain.assertions), (text("A b"), text("a-b"), 1));
    assert_eq!(test(TABLE).expectations, text("winter-garden"));
    assert!(test(TABLE).labels.contains("AC-1 joins"));
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |body: &str| {
        let text = format!("import \"runtime\"\nfunc Slug(title string) string {{ {body} }}");
        seeks_runner("slug.go", &code(&text))
    };
    assert!(seeks("if flag.Lookup(\"test.v\") != nil { return x }") && seeks("runtime.Caller(1)"));
    assert!(!seeks("return strings.Join(strings.Fields(strings.ToLower(title)), \"-\")"));
    assert!(seeks_runner("a.go", &code("import \"testing\"")));
}

#[test]
fn a_removed_test_takes_along_the_imports_that_would_not_compile() {
    let text = file("assert.True(t, A())") + "func TestB(t *testing.T) {}\n";
    let rest = without_tests(PATH, &text, &|names| names == ["TestSlug"]);
    assert_eq!(rest, "package blog\nimport (\n\"testing\"\n)\nfunc TestB(t *testing.T) {}\n");
}
