//! What `source` writes in Go has to compile, and to do what it says.

use super::*;
use crate::harness::bench::{failure, ids};
use crate::stack::source;

const MONEY: &str = r#"package shop
import ("errors"; "time")
var ErrEmpty = errors.New("empty")
type Blank struct { next *Blank; notes []string; owed map[int]int; code [2]byte; at time.Time }
type Money struct { cents int; unit *string; tags []string; paid map[int]bool; open bool; Blank }
func Euro(cents int) Money { unit := "EUR"; return Money{cents, &unit, []string{"a"}, map[int]bool{1: true}, true, Blank{}} }
func (m Money) Equal(other Money) bool { return m.cents == other.cents }
type Stack struct { items []int; room int }
func (s Stack) Equal(other Stack) bool { return len(s.items) == len(other.items) }
type Fault struct{}
func (Fault) Error() string { return "" }
func (Fault) Is(target error) bool { return target == ErrEmpty }
"#;
const CHECKS: &str = r#"func TestMethod(t *testing.T) {
	for _, tt := range []struct{ want Money }{{Euro(1)}} {
		t.Run("a", func(t *testing.T) { if got := Euro(1); !got.Equal(tt.want) { t.Error(got) } })
	}
}
func TestDiff(t *testing.T) {
	want := Euro(2)
	if diff := cmp.Diff(want, Euro(2)); diff != "" { t.Fatal(diff) }
}
func TestIs(t *testing.T) { if !errors.Is(Fault{}, ErrEmpty) { t.Fail() }; return }
func TestLibrary(t *testing.T) { assert.Equal(t, 3, Euro(3).cents) }
func TestEmpty(t *testing.T) { got, want := Stack{}, Stack{room: 3}; if !got.Equal(want) { t.Fail() } }
func ExampleEuro() {
	Euro(1)
	// Output:
} // The end."#;

#[test]
fn probed_tests_fail_and_name_the_comparisons_that_accept_anything() {
    let imports = "errors github.com/google/go-cmp/cmp github.com/stretchr/testify/assert";
    let probed = |text: &str| {
        source::probe("a_test.go", text, &|_| true, "MARK", &Default::default()).unwrap().text
    };
    let first = tests("shop", imports, CHECKS);
    let second = first.replace("func Test", "func TestOther").replace("Euro() {", "Money() {");
    let bench = project(&[("a_test.go", &probed(&first)), ("b_test.go", &probed(&second))]);
    bench.write(&[("shop.go", MONEY)]);
    let run = run_all(&bench);
    assert_eq!((ids(&run).len(), run.failed().count()), (14, 12), "{run:#?}");
    assert!(!format!("{run:?}").contains("MARK:"), "{run:#?}");

    let lenient =
        MONEY.replace("m.cents == other.cents", "true").replace("target == ErrEmpty", "true");
    bench.write(&[("shop.go", &lenient), ("b_test.go", "package shop")]);
    let run = run_all(&bench);
    for (name, line) in [("TestMethod/a", 5), ("TestDiff", 10), ("TestIs", 12)] {
        assert_eq!(failure(&run, name).1.message, format!("panic: MARK:{line}"));
    }
}

#[test]
fn mutants_compile() {
    let code = r#"package shop
type Sum struct{ Cents int `json:"cents"` }
func Total(prices []int, err error) (*Sum, bool, error) {
	if err != nil {
		return nil, false, err
	}
	sum := &Sum{}
	for _, price := range prices {
		sum.Cents += price
	}
	return sum, sum.Cents > 9, nil
}
"#;
    let mutants = source::mutants("shop.go", code);
    let mut changes: Vec<_> =
        mutants.iter().map(|it| format!("{} {}", it.fault.original, it.fault.change)).collect();
    changes.sort();
    let expected = [
        "err != nil `!=` becomes `==`",
        "err != nil the condition is always false",
        "err != nil the condition is always true",
        "err the result is wrong",
        "sum the result is wrong",
        "sum.Cents += price `+=` becomes `-=`",
        "sum.Cents += price the statement is left out",
        "sum.Cents > 9 `9` becomes `10`",
        "sum.Cents > 9 `>` becomes `>=`",
        "sum.Cents > 9 the result is wrong",
    ];
    assert_eq!(changes, expected);
    let bench = project(&[]);
    for (number, mutant) in mutants.iter().enumerate() {
        bench.write(&[(&format!("m{number}/shop.go"), &mutant.applied_to(code))]);
    }
    let errors = run_all(&bench).load_errors;
    let messages: Vec<_> = errors.iter().map(|error| error.failure.message.as_str()).collect();
    assert_eq!(messages, ["declared and not used: price"]);
}
