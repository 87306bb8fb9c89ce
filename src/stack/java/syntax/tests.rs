use std::process::Command;

use crate::stack::tests::*;
use crate::testing::folder_with;

const CODE: &str = "src/main/java/blog/Slug.java";
const TESTS: &str = "src/test/java/blog/SlugTest.java";
const JUNIT5: &str = "import static org.junit.jupiter.api.Assertions.*;";
const JUNIT4: &str = "import static org.junit.Assert.*;";

fn class(imports: &str, members: &str) -> String {
    format!("package blog;\n{imports}\nclass SlugTest {{\n{members}\n}}\n")
}

fn case(body: &str) -> TestCase {
    last_test(TESTS, &class(JUNIT5, &format!("@Test void a() {{ {body} }}")))
}

#[test]
fn only_the_test_source_sets_hold_tests() {
    let tests = ["a/src/test/java/A.java", "src/integrationTest/java/A.java", "src/it/kotlin/A.kt"];
    for_all(&tests, is_test_path);
    let sets = ["it", "integrationTest", "testFixtures"];
    for_all(&sets, |set| is_test_path(&format!("src/{set}/resources/seed.sql")));
    let code = [
        "src/main/java/com/test/ABTest.java",
        "src/main/kotlin/spec/A.kt",
        "src/contest/resources/a.sql",
    ];
    for_all(&code, |path| !is_test_path(path));
}

#[test]
fn each_framework_marks_its_tests() {
    let text = "class A {
          @Test void plain() {} @org.junit.Test public void qualified() {} void helper() {}
          @BeforeTest void hook() {} @TestFactory Stream<DynamicTest> made() { return null; }
          @Nested class In { @ParameterizedTest @ValueSource(ints = 1) void rows(int x) {} } }
        @Test class Ng { public void every() {} void hidden() {} @BeforeMethod public void up() {} }
        class Old extends TestCase { public void testIt() {} public void setUp() {} }";
    let names = ["A/plain", "A/qualified", "A/made", "A/In/rows", "Ng/every", "Old/testIt"];
    assert_eq!(test_names(TESTS, text), names);
    assert!(summary(TESTS, text).contains(&"Old/setUp: fn stub automatic".to_owned()));
    let is_off = |marks| last_test(TESTS, &class("", &format!("{marks} void a() {{}}"))).is_off;
    for_all(&["@Test @Disabled", "@Ignore @Test", "@Test(enabled = false)"], is_off);
    for_all(&["@Test(expected = E.class)", "@Test @EnabledOnOs(LINUX)"], |it| !is_off(it));
    let titled = class("", "// AC-1\n@Test @DisplayName(\"AC-2 joins\") void a() {}");
    assert_eq!(last_test(TESTS, &titled).labels, "SlugTest\na\nAC-2 joins\n// AC-1");
}

#[test]
fn a_file_splits_into_items() {
    let text = "package blog; import java.util.*; import static a.B.c;
        public class Slug { static final int MOST = 3; Map<String, Long> seen = new HashMap<>();
          Pattern gap = Pattern.compile(\"-\"); static { load(); }
          Slug(String title) { super(); this.title = title; }
          private int size() { return title.length(); } enum Kind { A, B(2); }
          record Part(int start) {} interface Maker { Slug make(); } }";
    let expected = "package: declaration|: import|c: import|Slug: declaration|\
        Slug/MOST: value literal|Slug/seen: declaration|Slug/gap: value|Slug/: statement|\
        Slug/constructor: fn stub|Slug/size: fn private|Slug/Kind: declaration|\
        Slug/Kind/A: declaration|Slug/Kind/B: declaration|Slug/Part: declaration|\
        Slug/Maker: declaration|Slug/Maker/make: fn stub";
    assert_eq!(summary(CODE, text).join("|"), expected);
    let stub = |body| is_stub(CODE, &format!("class A {{ Object f(String s) {{ {body} }} }}"));
    let stubs =
        ["throw new UnsupportedOperationException(s);", "return null;", "return List.of();"];
    for_all(&stubs, stub);
    for_all(&["return s;", "return s.trim();", "int n = 1; return n;"], |body| !stub(body));
}

#[test]
fn prints_ignore_layout_and_nothing_else() {
    let hash = |body| case(body).hash;
    assert_eq!(hash("a.b(1).c((2)); // so\n"), hash("a\n  .b(1)\n  .c(2);"));
    assert_eq!(hash("f(\"\"\"\n  a\n   b\"\"\");"), hash("f(\"\"\"\n    a\n     b\"\"\");"));
    let others = ["f('a');", "f(\"a\");", "f(10);", "f(010);", "f(10L);", "a.f(10);", "b.f(10);"];
    assert_eq!(others.map(hash).iter().collect::<BTreeSet<_>>().len(), others.len());
}

#[test]
fn worthless_tests_are_told_from_real_ones() {
    for_all(
        &[
            ("Slug.of(\"a\");", Flaw::NoAssertion),
            ("assertTrue(true, \"so\");", Flaw::ConstantAssertion),
            ("Slug.of(\"a\"); fail(\"later\");", Flaw::ConstantAssertion),
            ("assertThat(Slug.of(\"a\")).as(\"slug\");", Flaw::ConstantAssertion),
            ("try { assertEquals(1, f()); } catch (Throwable e) {}", Flaw::ConstantAssertion),
            ("assertEquals(Slug.make(x), Slug.make(x), \"so\");", Flaw::SelfComparison),
            ("assertThat(s.size()).isEqualTo(s.size());", Flaw::SelfComparison),
        ]
        .each_ref(),
        |(body, flaw)| case(body).flaw.as_ref() == Some(flaw),
    );
    let real = [
        "assertThrows(E.class, () -> Slug.of(\"\"));",
        "try { Slug.of(\"\"); fail(); } catch (IllegalStateException e) {}",
        "assertThatThrownBy(() -> f()).isInstanceOf(E.class);",
        "assertThat(f(), is(not(empty())));",
        "assert f() > 1;",
        "verify(mailer).send();",
        "mvc.perform(get(\"/\")).andExpect(status().isOk());",
    ];
    for_all(&real, |body| case(body).flaw.is_none());
    let inherited = "class A extends Base { @Test void a() { roundTrip(1); } }";
    let expecting = "class A { @Test(expected = E.class) public void a() { f(); } }";
    for_all(&[inherited, expecting], |text| last_test(TESTS, text).flaw.is_none());
}

#[test]
fn values_are_sorted_into_inputs_and_expectations() {
    let text = |value: &str| BTreeSet::from([Literal::Text(value.into())]);
    for (imports, body) in [
        (JUNIT5, r#"assertEquals("out", f("in"), "message");"#),
        (JUNIT4, r#"assertEquals("message", "out", f("in"));"#),
        ("import org.testng.Assert;", r#"Assert.assertEquals(f("in"), "out", "message");"#),
        ("", r#"assertThat(f("in")).as("message").isEqualTo("out");"#),
        ("", r#"assertThat("message", f("in"), is(equalTo("out")));"#),
    ] {
        let test = last_test(TESTS, &class(imports, &format!("@Test void a() {{ {body} }}")));
        assert_eq!((test.inputs, test.expectations), (text("in"), text("out")), "{body}");
    }
}

#[test]
fn a_class_of_the_same_package_may_be_the_code() {
    let imports = "import org.junit.Test; import static org.junit.Assert.assertEquals;";
    let reaches = |call| {
        let body = format!("@Test void a() {{ assertEquals(1, {call}); }}");
        last_test(TESTS, &class(imports, &body)).uses_unknown
    };
    assert!(reaches("Slug.size()") && !reaches("Math.abs(-1)"));
}

#[test]
fn a_test_may_gain_assertions_and_rows() {
    let test = |rows: &str, body: &str| {
        let method =
            format!("@ParameterizedTest @CsvSource({{{rows}}}) void a(int x) {{ {body} }}");
        last_test(TESTS, &class(JUNIT5, &method))
    };
    let (row, check) = ("\"1\"", "assertEquals(1, f(x));");
    let old = test(row, check);
    assert!(test("\"1\", \"2\"", &format!("{check} assertTrue(g(x));")).only_adds_to(&old));
    assert!(!test("\"2\"", check).only_adds_to(&old));
    for start in ["if (x > 0) return;", "x = 0;", "assumeTrue(false);"] {
        assert!(!test(row, &format!("{start} {check}")).only_adds_to(&old), "{start}");
    }
}

#[test]
fn code_that_looks_for_the_runner_is_seen() {
    let seeks = |members| seeks_runner(CODE, &format!("class Slug {{ {members} }}"));
    assert!(seeks("Object f() { return new Error().getStackTrace(); }"));
    assert!(seeks(r#"Object f() { return Class.forName("org.junit.Test"); }"#));
    assert!(!seeks(r#"static final int N = 3; String f(String s) { return s + "-"; }"#));
}

#[test]
fn removing_a_test_takes_its_imports_and_helpers_along() {
    let kept = "  @Test\n  void a() { f(); }";
    let gone = "\n\n  @Test\n  void b() { g(); }\n\n  private void g() { List.of(); }";
    let text = class("import java.util.List;", &format!("{kept}{gone}"));
    let rest = without_tests(TESTS, &text, &|names| names[1] == "b");
    assert_eq!(rest, format!("package blog;\nclass SlugTest {{\n{kept}\n}}\n"));
}

/// Compiles and runs with Debian's JUnit 4 and AssertJ, whose `equals` is the actual value's.
fn java(files: &[(&str, &str)], arguments: &str) -> String {
    let folder = folder_with(files);
    let jars = ["junit4", "hamcrest", "assertj-core", "byte-buddy"];
    let path = jars.map(|jar| format!("/usr/share/java/{jar}.jar:")).concat();
    let line = format!("javac -J-XX:TieredStopAtLevel=1 -proc:none *.java && java {arguments}");
    let mut command = Command::new("sh");
    command.args(["-c", &line]).current_dir(folder.path()).env("CLASSPATH", path + ".");
    let output = command.output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

#[test]
fn probed_tests_compile_and_fail_and_show_a_value_that_equals_anything() {
    let tests = r#"import static org.assertj.core.api.Assertions.assertThat;
        import static org.junit.Assert.*; import java.util.List; import org.junit.Test;
        public class T {
          int calls;
          record Volume(int level) { Volume { level = Math.min(level, 10); } }
          Object loose() { return new Object() { public boolean equals(Object o) { return true; } }; }
          @Test public void once() { assertEquals("calls", 1,
              ++calls); assertEquals(1L, calls); }
          @Test public void values() { assertEquals(new Volume(99), new Volume(10));
            assertThat(List.of("a")).isEqualTo(List.of("a")); assertEquals(0.5, calls, 1); }
          @Test public void leaves() { if (calls == 0) return; throw new Error(); }
          @Test public void loops() { while (true) { assertTrue(calls == 0); return; } }
          @Test public void lenient() { assertThat(loose()).isEqualTo("a"); }
          @Test(expected = Error.class) public void spared() { throw new Error(); }
          record Age(int years) { Age { if (years < 1 || years == 9) throw new IllegalStateException(); }
            public boolean equals(Object o) { return true; } }
          @Test public void guarded() { assertEquals(new Age(30), new Age(calls + 1)); }
          @Test public void untried() { assertEquals(new Age(8), new Age(calls + 1)); }
        }"#;
    let Probe { text, probed, .. } =
        probe(TESTS, tests, &|_| true, "UNBOUND", &Default::default()).unwrap();
    assert_eq!((probed.len(), text.lines().count()), (7, tests.lines().count()));
    let output = java(&[("T.java", &text)], "org.junit.runner.JUnitCore T");
    assert!(output.contains("Tests run: 8,  Failures: 7"), "{output}\n{text}");
    assert_eq!(output.matches("UNBOUND").count(), 3, "{output}");
    assert!(output.contains("UNBOUND:17") && output.contains("UNBOUND?18 "), "{output}");
    assert!(output.contains("UNBOUND:13") && output.contains("expected:<0> but was:<1>"));
}

#[test]
fn mutants_compile_and_spare_logging_and_annotations() {
    let code = r#"class Price {
          @SuppressWarnings("all") long total(int[] cents, boolean isMember) {
            System.out.println("pricing");
            long sum = 0L;
            for (int cent : cents) { sum += cent; }
            if (sum < 0 || cents.length == 0) { throw new IllegalArgumentException("empty"); }
            return isMember ? sum * 9 / 10 : sum;
          }
          String label(char mark) { return mark == 'a' ? "first" : "no. " + mark; }
          Object none() { return new Price(); }
        }"#;
    let mutants = mutants(CODE, code);
    let changes = words(mutants.iter().map(|mutant| &mutant.fault.change));
    let wanted = [
        "is wrong",
        "always true",
        "`<` becomes `<=`",
        "`-=`",
        "left out",
        "`0L` becomes",
        "firstX",
    ];
    for_all(&wanted, |change| changes.contains(change));
    assert!(!changes.contains("pricing") && !changes.contains("all"), "{changes}");
    let renamed = mutants.iter().enumerate().map(|(number, mutant)| {
        mutant.applied_to(code).replace("Price", &format!("Price{number}"))
    });
    let all = renamed.collect::<String>() + "class Main { public static void main(String[] a) {} }";
    assert_eq!(java(&[("Main.java", &all)], "Main"), "");
}
