use super::*;
use crate::domain::Cause::{self, *};

const CODE: &str =
    "package shop\ntype Cart struct{}\nfunc Price(n int) int { return n }\nfunc Reset() {}\n";

fn causes_in(run: &SuiteRun, file: &str) -> Vec<(u32, Cause)> {
    let own = run.load_errors.iter().filter(|error| error.file.as_deref() == Some(file));
    own.map(|error| (error.failure.line.unwrap_or_default(), error.cause.clone())).collect()
}

#[test]
fn only_what_the_project_could_define_is_a_missing_name() {
    let statements = [
        ("Discount()", MissingOwnName),
        ("round(1)", MissingOwnName),
        ("_ = maxItems", MissingOwnName),
        ("Cart{}.Add()", MissingOwnName),
        ("_ = Cart{Owner: 1}", MissingOwnName),
        ("Price(1, 2)", MissingOwnName),
        ("Price(\"a\")", MissingOwnName),
        ("_, _ = Price(1)", MissingOwnName),
        ("_ = Reset()", MissingOwnName),
        ("_ = wnat", UnknownName),
        ("fmt.Println()", UnknownName),
        ("var _ bytes.Buffer", UnknownName),
        ("var _ *shelf", MissingOwnName),
        ("strings.Nope()", UnknownName),
        ("t.Nope()", UnknownName),
        ("unused := 1", Setup),
    ];
    let lines: Vec<_> = statements.iter().map(|(line, _)| *line).collect();
    let body = format!("func TestA(t *testing.T) {{ {}\n}}", lines.join("\n"));
    let bench = project(&[("shop.go", CODE), ("a_test.go", &tests("shop", "strings", &body))]);
    let expected: Vec<_> = (3..).zip(statements.map(|(_, cause)| cause)).collect();
    assert_eq!(causes_in(&run_all(&bench), "a_test.go"), expected);
}

#[test]
fn a_missing_package_hides_neither_other_mistakes_nor_other_packages() {
    let test = |package, imports, body| {
        tests(package, imports, &format!("func TestA(t *testing.T) {{ {body} }}"))
    };
    let bench = project(&[
        ("shop.go", CODE),
        ("a_test.go", &test("shop_test", "shop", "shop.Discount()\nPrice(1)")),
        ("new/a_test.go", &test("new", "shop/tax", "tax.Rate()")),
        ("both/a_test.go", &test("both", "shop/tax example.com/pad", "tax.Rate(pad.Left)")),
        ("slip/a_test.go", &test("slip", "shop/tax", "tax.Rate(")),
        ("bare/a_test.go", &test("bare_test", "shop/bare", "bare.New()")),
        ("vet/a_test.go", &test("vet", "", "t.Errorf(\"%d\", \"a\")")),
        ("fine/a_test.go", &test("fine", "", "")),
    ]);
    let run = run_all(&bench);
    let library = UnknownLibrary("example.com/pad".into());
    assert_eq!(causes_in(&run, "a_test.go"), [(3, MissingOwnName), (4, UnknownName)]);
    assert_eq!(causes_in(&run, "new/a_test.go"), [(3, MissingOwnName)]);
    assert_eq!(causes_in(&run, "both/a_test.go"), [(2, library), (2, MissingOwnName)]);
    assert_eq!(causes_in(&run, "slip/a_test.go"), [(3, Syntax)]);
    assert_eq!(causes_in(&run, "bare/a_test.go"), [(3, MissingOwnName)]);
    assert_eq!(causes_in(&run, "vet/a_test.go"), [(3, Setup)]);
    assert_eq!(crate::harness::bench::ids(&run), ["shop/fine.TestA"]);

    bench.write(&[("go.mod", "modul shop")]);
    assert_eq!(causes_in(&run_all(&bench), "go.mod"), [(0, Syntax)]);
}

#[test]
fn build_errors_are_read_as_go_printed_them_before_version_1_24() {
    let body = "func TestA(t *testing.T) { Discount() }";
    let mut bench = project(&[("shop.go", CODE), ("a_test.go", &tests("shop", "", body))]);
    bench.config.command = Some("GODEBUG=gotestjsonbuildtext=1 go test ./...".into());
    let run = run_all(&bench);
    assert!(crate::harness::bench::ids(&run).is_empty());
    assert_eq!(causes_in(&run, "a_test.go"), [(3, MissingOwnName)]);
}

#[test]
fn an_error_that_only_follows_from_a_missing_name_is_no_mistake_of_the_tests() {
    let body = "func TestA(t *testing.T) { at, _ := Sold()\n_ = time.Unix(at.Parts()) }";
    let bench = project(&[("shop.go", CODE), ("a_test.go", &tests("shop", "time", body))]);
    assert_eq!(causes_in(&run_all(&bench), "a_test.go"), [(3, MissingOwnName)]);
}
