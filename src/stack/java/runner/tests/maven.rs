//! A start of Maven takes seconds, so one test has the real tool and the others a stand-in wrapper.

use std::fs;

use super::*;
use crate::domain::{Cause, Coverage, Status, SuiteRun};

const OPTIONS: &str = "--offline -Dmaven.repo.local=/usr/share/maven-repo";

fn pom(name: &str, rest: &str) -> String {
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><version>1</version>\
         <artifactId>{name}</artifactId><properties><maven.compiler.release>17\
         </maven.compiler.release></properties>{rest}</project>"
    )
}

fn module(name: &str, libraries: &[&str]) -> String {
    let dependency = |library: &&str| {
        let [group, id, version] = library.split(':').collect::<Vec<_>>()[..] else { panic!() };
        let scope = if group == "shop" { "compile" } else { "test" };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{id}</artifactId>\
             <version>{version}</version><scope>{scope}</scope></dependency>"
        )
    };
    let all: String = libraries.iter().map(dependency).collect();
    pom(name, &format!("<dependencies>{all}</dependencies>"))
}

const CORE_TESTS: &str = "package shop;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
class CartTest extends Contract {
  @Test @DisplayName(\"has one\") void counts() {
    assertEquals(1, Cart.size());
  }
  @Test @Disabled void later() {}
  @RepeatedTest(2) void again() {}
  @Nested class Empty { @Test void inside() {} }
}
class BrokenTest { @BeforeAll static void up() { throw new Error(); } @Test void never() {} }";

#[test]
fn every_module_is_built_from_its_sources_and_reported() {
    let bench = Bench::with(&[
        (".mvn/maven.config", OPTIONS),
        (".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"),
        (
            "pom.xml",
            &pom(
                "all",
                "<packaging>pom</packaging><modules><module>core</module><module>web</module></modules>",
            ),
        ),
        ("core/pom.xml", &module("core", &["org.junit.jupiter:junit-jupiter-engine:debian"])),
        (
            "core/src/main/java/shop/Cart.java",
            "package shop; public class Cart { public static int size() { return 2; } }",
        ),
        ("core/src/test/java/shop/CartTest.java", CORE_TESTS),
        (
            "core/src/test/java/shop/Contract.java",
            "package shop; abstract class Contract {\n@org.junit.jupiter.api.Test void shared() {} }",
        ),
        ("web/pom.xml", &module("web", &["shop:core:1", "junit:junit:4.x"])),
        (
            "web/src/test/java/shop/PageTest.java",
            "package shop; public class PageTest { @org.junit.Test public void shows() { Cart.size(); } }",
        ),
        ("core/target/classes/shop/Cart.class", "newer than its source"),
        (
            "web/target/surefire-reports/TEST-Old.xml",
            "<testsuite><testcase name='old'/></testsuite>",
        ),
    ]);
    let before = bench.files();
    let run = bench.run(&*open(&bench.site()).unwrap(), Selection::All);
    let in_core = ["#again[1]", "#again[2]", "#counts", "#later", "#shared", "$Empty#inside"];
    let mut expected = in_core.map(|name| format!("core:shop.CartTest{name}")).to_vec();
    expected.push("web:shop.PageTest#shows".into());
    assert_eq!(ids(&run), expected);

    let (cause, failure) = failure(&run, "counts");
    assert_eq!((cause, failure.summary()), (&Cause::Assertion, "expected 1, got 2".into()));
    assert_eq!((failure.line, &*failure.assertion), (Some(6), "assertEquals(1, Cart.size());"));
    assert_eq!(test(&run, "later").status, Status::Skipped);
    assert_eq!(test(&run, "[2]").family, "core:shop.CartTest#again");
    assert_eq!(test(&run, "inside").names, ["CartTest", "Empty", "inside"]);
    assert!(test(&run, "shared").file.as_ref().unwrap().ends_with("Contract.java"));
    assert!(test(&run, "shows").passed() && run.load_errors.len() == 1);
    assert_eq!(bench.files(), before);
}

const TESTS: &str = "src/test/java/shop/CartTest.java";
const PASS: &str = "echo \"<testsuite><testcase classname='shop.CartTest' name='a'/></testsuite>\" \
                    >target/surefire-reports/TEST-a.xml";

/// Its wrapper notes its arguments, and then does `script`.
fn stand_in(script: &str) -> Bench {
    let wrapper = format!("echo \"$*\" >arguments; mkdir -p target/surefire-reports\n{script}");
    let tests = "package shop; class CartTest { @Test void a() {} }";
    Bench::with(&[("pom.xml", "<project/>"), ("mvnw", &wrapper), (TESTS, tests)])
}

fn run(script: &str) -> SuiteRun {
    let bench = stand_in(script);
    bench.run(&*open(&bench.site()).unwrap(), Selection::All)
}

#[test]
fn a_log_that_contradicts_the_reports_is_unsound() {
    let after_a_pass = |line| run(&format!("{PASS}; echo '{line}'"));
    assert_unsound(&after_a_pass("[INFO] Scanning for projects..."), "ended before");
    assert_unsound(&after_a_pass("[ERROR] Tests run: 1, Failures: 1, Errors: 0"), "counted");
    assert_unsound(&run(&format!("{PASS}; exit 1")), "no failure");
    assert_unsound(&run("echo '[INFO] Tests run: 1, Failures: 0, Errors: 0'"), "no report");
    assert_unsound(&run("echo '[INFO] Tests are skipped.'"), "skips its tests");
    let unresolved = run("echo '[ERROR] Failed to execute goal: no artifact a:b'; exit 1");
    assert!(unresolved.load_errors[0].failure.message.ends_with("no artifact a:b"));
}

#[test]
fn a_selection_never_overrules_the_projects_choice_of_tests() {
    let bench = stand_in(PASS);
    let runner = open(&bench.site()).unwrap();
    let filter = |selection| {
        bench.run(&*runner, selection);
        let arguments = fs::read_to_string(bench.root.join("arguments")).unwrap();
        arguments.split_whitespace().find_map(|it| it.strip_prefix("-Dtest=")).map(String::from)
    };
    let (all, files) = (bench.run(&*runner, Selection::All), [TESTS.to_owned()]);
    assert_eq!(filter(Selection::Tests(&all.tests)).unwrap(), "shop.CartTest#a+a[*]");
    assert_eq!(filter(Selection::Files(&files)).unwrap(), "shop.CartTest,shop.CartTest$*");
    let plugin = "<plugin><artifactId>maven-surefire-plugin</artifactId><excludes/></plugin>";
    bench.write(&[("pom.xml", &format!("<project><plugins>{plugin}</plugins></project>"))]);
    assert_eq!(filter(Selection::Files(&files)), None);
}

#[test]
fn output_that_a_killed_run_set_aside_comes_back() {
    let bench = stand_in(PASS);
    bench.write(&[("target/.provegreen-shelf/classes/Mine", ""), ("target/classes/Probe", "")]);
    bench.run(&*open(&bench.site()).unwrap(), Selection::All);
    assert_eq!(bench.files().split_off(4), ["target/classes/Mine"]);
}

#[test]
fn coverage_attaches_jacoco_before_the_tests_and_reports_after_them() {
    let report = "<report><package name='shop'><sourcefile name='Cart.java'><line nr='1' ci='1'/>\
                  </sourcefile></package></report>";
    let bench = stand_in(&format!(
        "{PASS}; case \"$*\" in *:prepare-agent\\ test\\ *:report) mkdir -p target/site/jacoco
         cp report.xml target/site/jacoco/jacoco.xml; esac; exit 0"
    ));
    let runner = open(&bench.site()).unwrap();
    assert!(matches!(bench.coverage(&*runner), Coverage::Unavailable { .. }));
    bench.write(&[("report.xml", report), ("src/main/java/shop/Cart.java", "")]);
    let Coverage::Measured(files) = bench.coverage(&*runner) else { panic!() };
    assert_eq!(files["src/main/java/shop/Cart.java"].lines, [(1, true)].into());
}

/// Debian has no Failsafe, so Surefire takes its place in that phase.
#[test]
fn integration_tests_run_and_the_users_package_stays() {
    let build = "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><executions>\
        <execution><id>it</id><phase>integration-test</phase><goals><goal>test</goal></goals>\
        <configuration><includes><include>**/*IT.java</include></includes></configuration>\
        </execution></executions></plugin></plugins></build></project>";
    let class = |name, body| {
        format!(
            "package shop; public class {name} {{ @org.junit.Test public void a() {{ {body} }} }}"
        )
    };
    let bench = Bench::with(&[
        (".mvn/maven.config", OPTIONS),
        (".mvn/jvm.config", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"),
        ("pom.xml", &module("shop", &["junit:junit:4.x"]).replace("</project>", build)),
        (TESTS, &class("CartTest", "")),
        (INTEGRATION, &class("CartIT", "org.junit.Assert.fail();")),
        ("target/shop-1.jar", "mine"),
    ]);
    let (before, runner) = (bench.files(), open(&bench.site()).unwrap());
    assert_eq!(runner.command_line(), "mvn verify");
    let run = bench.run(&*runner, Selection::Files(&[INTEGRATION.into()]));
    assert_eq!(Vec::from_iter(run.failed().map(|it| &*it.id.0)), ["shop.CartIT#a"]);
    assert_eq!(bench.passes_plainly(&*runner), Some(false));
    assert_eq!(bench.files(), before);
    assert_eq!(fs::read_to_string(bench.root.join("target/shop-1.jar")).unwrap(), "mine");
}

const INTEGRATION: &str = "src/test/java/shop/CartIT.java";

#[test]
fn a_selection_gives_failsafe_its_own_classes_and_packages_only_for_them() {
    let bench = stand_in(PASS);
    let plugins =
        "<plugins><plugin><artifactId>maven-failsafe-plugin</artifactId></plugin></plugins>";
    let tests = "package shop; class CartIT { @Test void a() {} }";
    bench.write(&[("pom.xml", &pom("a", plugins)), (INTEGRATION, tests)]);
    let runner = open(&bench.site()).unwrap();
    let asked = |selection: Selection| {
        bench.run(&*runner, selection);
        let arguments = fs::read_to_string(bench.root.join("arguments")).unwrap();
        let is_choice = |word: &&str| !word.starts_with('-') || word.contains("test=");
        arguments.split_whitespace().filter(is_choice).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(asked(Selection::All), "post-integration-test");
    assert_eq!(
        asked(Selection::Files(&[INTEGRATION.into()])),
        "post-integration-test -Dtest=ProvegreenRunsNone -Dit.test=shop.CartIT,shop.CartIT$*"
    );
    assert!(asked(Selection::Files(&[TESTS.into()])).starts_with("test -Dtest=shop.CartTest,"));
    bench.write(&[(
        "pom.xml",
        &pom("a", &format!("<profiles><profile>{plugins}</profile></profiles>")),
    )]);
    assert_eq!(asked(Selection::All), "test");
}

#[test]
fn a_plain_build_that_ignores_its_failures_does_not_pass() {
    let passes = |script| {
        let bench = stand_in(script);
        bench.passes_plainly(&*open(&bench.site()).unwrap())
    };
    assert_eq!(passes("[ \"$*\" = test ]"), Some(true));
    assert_eq!(passes("echo '[ERROR] Tests run: 1, Failures: 1, Errors: 0'"), Some(false));
}
