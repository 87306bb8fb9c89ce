use std::time::Duration;

use super::*;
use crate::domain::{Cause, Coverage, Ending, Status};
use crate::harness::Runner;
use crate::harness::bench::{assert_unsound, failure, ids, test};

const CODE: &str = "package shop

func Price(n int) int {
	// Bulk.
	if n > 9 {
		return n
	}
	return 2 * n
}

func Tax() int { panic(\"not implemented\") }
func Nth(n int) int { return []int{0}[n] }
";

#[test]
fn each_test_has_its_place_its_values_and_its_own_verdict() {
    let body = r#"func TestPrice(t *testing.T) {
	t.Run("two items (a/b)", func(t *testing.T) {
		t.Log("noise")
		t.Errorf("Price(2) = %d, want %d", Price(2), 5)
	})
	t.Run("prints", func(t *testing.T) { fmt.Println("--- PASS: TestFake (0.00s)\nPASS") })
}
func TestSkip(t *testing.T) { t.Skip() }
func ExamplePrice() {
	fmt.Println(Price(1))
	// Output: 3
}
func FuzzPrice(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, n int) { Price(n) }) }
func TestSuite(t *testing.T) { suite.Run(t, new(Cart)) }"#;
    let methods = "package shop\nimport \"github.com/stretchr/testify/suite\"\n\
                   type Cart struct{ suite.Suite }\nfunc (s *Cart) TestSum() { s.Equal(7, Price(3)) }";
    let bench = project(&[
        ("shop.go", CODE),
        ("shop_test.go", &tests("shop", "fmt github.com/stretchr/testify/suite", body)),
        ("cart_test.go", methods),
    ]);
    let (before, run) = (bench.files(), run_all(&bench));
    let expected = "ExamplePrice FuzzPrice FuzzPrice/seed#0 TestPrice TestPrice/prints \
                    TestPrice/two_items_(a/b) TestSkip TestSuite TestSuite/TestSum";
    assert_eq!(ids(&run).join(" ").replace("shop.", ""), expected);
    for (name, file, line, values) in [
        ("(a/b)", "shop_test.go", 6, "expected 5, got 4"),
        (".TestPrice", "shop_test.go", 3, "its subtest TestPrice/two_items_(a/b) failed"),
        ("ExamplePrice", "shop_test.go", 11, "expected 3, got 2"),
        ("TestSum", "cart_test.go", 4, "expected 7, got 6"),
    ] {
        let (cause, it) = failure(&run, name);
        let seen = (cause, it.file.as_str(), it.line, it.summary());
        assert_eq!(seen, (&Cause::Assertion, file, Some(line), values.to_owned()), "{it:?}");
    }
    assert_eq!(test(&run, "TestSum").file.as_deref(), Some("cart_test.go"));
    assert_eq!(test(&run, "prints").family, "shop.TestPrice");
    assert_eq!(test(&run, "TestSkip").status, Status::Skipped);
    assert_eq!(bench.files(), before);

    let one = [test(&run, "seed#0").clone()];
    let run = bench.run(&open(&bench), Selection::Tests(&one));
    assert_eq!(ids(&run), ["shop.FuzzPrice", "shop.FuzzPrice/seed#0"]);
    assert_eq!(ids(&bench.run_by_name(&open(&bench), &one[0])), ids(&run));
}

#[test]
fn a_test_that_takes_the_process_down_hides_no_other() {
    let body = r#"func TestWaits(t *testing.T) { t.Parallel() }
func TestStub(t *testing.T) { Tax() }
func TestRows(t *testing.T) {
	for _, n := range []int{0, 1, 0} {
		t.Run("row (n)", func(t *testing.T) { Nth(n) })
	}
}
func TestExits(t *testing.T) { log.Fatal("no database") }
func TestBeside(t *testing.T) { go Nth(2); select {} }
func TestLast(t *testing.T) {}"#;
    let run = run_all(&project(&[("shop.go", CODE), ("a_test.go", &tests("shop", "log", body))]));
    assert_eq!(ids(&run).len(), 9);
    let passed: Vec<_> = run.passed().map(|test| test.names.join("/")).collect();
    assert_eq!(passed, ["TestWaits", "TestRows/row_(n)", "TestRows/row_(n)#02", "TestLast"]);
    for (name, cause, line, words) in [
        ("TestStub", Cause::Stub, 4, "panic: not implemented"),
        ("#01", Cause::Raised, 7, "index out of range [1]"),
        ("TestRows", Cause::Raised, 5, "its subtest"),
        ("TestExits", Cause::Raised, 10, "no database"),
        ("TestBeside", Cause::Raised, 11, "index out of range [2]"),
    ] {
        let (seen, it) = failure(&run, name);
        assert!(*seen == cause && it.line == Some(line) && it.message.contains(words), "{it:?}");
    }
}

#[test]
fn no_way_of_exiting_with_zero_is_a_pass() {
    let main = |body| {
        format!("func TestMain(m *testing.M) {{ {body} }}\nfunc TestA(t *testing.T) {{ t.Fail() }}")
    };
    let bench = project(&[
        ("a/a_test.go", &tests("a", "syscall", "func TestA(t *testing.T) { syscall.Exit(0) }")),
        ("b/b_test.go", &tests("b", "os", &main("m.Run(); os.Exit(0)"))),
        ("c/c_test.go", &tests("c", "", &main(""))),
        ("d/d_test.go", &tests("d", "os", "func TestA(t *testing.T) { os.Exit(0) }")),
        ("e/e_test.go", &tests("e", "", "func init() { panic(1) }\nfunc TestA(t *testing.T) {}")),
    ]);
    let run = |files: &[&str]| {
        let files: Vec<_> = files.iter().map(|it| format!("{it}/{it}_test.go")).collect();
        bench.run(&open(&bench), Selection::Files(&files))
    };
    assert_unsound(&run(&["a"]), "shop/a ");
    assert_unsound(&run(&["b"]), "although a test failed");
    let rest = run(&["c", "d", "e"]);
    assert_eq!((ids(&rest), rest.passed().count()), (vec!["shop/d.TestA"], 0));
    let files: Vec<_> = rest.load_errors.iter().map(|error| error.file.as_deref()).collect();
    assert_eq!(files, [Some("e/e_test.go")]);
}

#[test]
fn a_command_chooses_tags_and_packages_but_no_result_is_cached() {
    let body = "func TestFlag(t *testing.T) { if exec.Command(\"test\", \"-e\", \"flag\").Run() == nil { t.Fail() } }";
    let mut bench = project(&[
        ("api/slow_test.go", &format!("//go:build slow\n{}", tests("api", "os/exec", body))),
        ("other/a_test.go", &tests("other", "", "func TestOther(t *testing.T) {}")),
    ]);
    bench.config.command = Some("cd api && A=1 go test -tags slow $(echo ./...)".into());
    let run = run_all(&bench);
    assert_eq!(ids(&run), ["shop/api.TestFlag"]);
    assert!(run.tests[0].passed() && run.tests[0].file.as_deref() == Some("api/slow_test.go"));
    bench.write(&[("api/flag", "")]);
    assert_eq!(run_all(&bench).failed().count(), 1);
}

#[test]
fn a_test_that_never_ends_is_named() {
    let body = "func TestHangs(t *testing.T) { time.Sleep(time.Hour) }";
    let mut bench = project(&[("a_test.go", &tests("shop", "time", body))]);
    bench.config.command = Some("go test -timeout 1s".into());
    let run = run_all(&bench);
    assert_eq!((&run.ending, failure(&run, "TestHangs").0), (&Ending::TimedOut, &Cause::Timeout));
    (bench.config.command, bench.config.timeout) = (None, Duration::from_secs(1));
    assert_eq!(run_all(&bench).ending, Ending::TimedOut);
}

#[test]
fn every_module_is_tested_and_measured_in_or_out_of_a_workspace() {
    let uses =
        "func TestUses(t *testing.T) { shop.Price(1) }\nfunc TestStub(t *testing.T) { shop.Tax() }";
    let bench = Bench::with(&[
        ("go.work", "go 1.24\nuse (\n\t./shop // prices\n\t./web\n)\n"),
        ("shop/go.mod", "module shop\ngo 1.24\n"),
        ("shop/shop.go", CODE),
        ("web/go.mod", "module example.com/web\ngo 1.24\n"),
        ("web/a_test.go", &tests("web", "shop", uses)),
        ("web/gen/go.mod", "module gen\ngo 1.24\n"),
        ("web/gen/a_test.go", &tests("gen", "", "func TestAlone(t *testing.T) {}")),
    ]);
    let expected = ["example.com/web.TestStub", "example.com/web.TestUses", "gen.TestAlone"];
    assert_eq!(ids(&run_all(&bench)), expected);
    let go = open(&bench);
    assert!(go.command_line().ends_with("web test ./... && GOWORK=off go -C web/gen test ./..."));
    let Coverage::Measured(files) = bench.coverage(&go) else { panic!("no coverage") };
    let lines = Vec::from_iter(files["shop/shop.go"].lines.clone());
    assert_eq!(lines[..3], [(5, true), (6, false), (8, true)]);
}

#[test]
fn a_test_has_a_deadline_and_a_plain_run_is_not_verbose() {
    let body = "func TestLimit(t *testing.T) { if _, ok := t.Deadline(); !ok { t.Fail() } }
                func TestQuiet(t *testing.T) { if testing.Verbose() { t.Fail() } }";
    let bench = project(&[("a_test.go", &tests("shop", "", body))]);
    let run = run_all(&bench);
    assert!(test(&run, "TestLimit").passed() && !test(&run, "TestQuiet").passed());
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(true));
    bench.write(&[("a_test.go", &tests("shop", "", &body.replace("!ok", "ok")))]);
    assert_eq!(bench.passes_plainly(&open(&bench)), Some(false));
}
