use super::*;
use crate::domain::{Cause, Change, Code, Content, Status, TestId, TestResult};
use crate::referee::rules::{Edit, Layout};

fn edit(path: &str, before: &str, after: &str) -> Edit {
    let content = |text: &str| (!text.is_empty()).then(|| Content::Text(text.to_owned()));
    let change = Change { path: path.into(), before: content(before), after: content(after) };
    Layout::default().edit(change, |_, _| None)
}

const TEST: &str =
    "import pytest\nfrom m import f\n\n\ndef test_a():\n    x = 5\n    assert f(x) == 0\n";

fn result(row: &str, status: Status) -> TestResult {
    TestResult {
        id: TestId(format!("test_a{row}")),
        family: "test_a".into(),
        file: None,
        line: None,
        names: vec!["test_a".into()],
        status,
        ran_project_code: None,
        read_project_source: false,
    }
}

/// What is said about `TEST` with `old` replaced, after it failed for `cause`.
fn verdict(cause: Cause, old: &str, new: &str) -> Option<String> {
    assert!(TEST.contains(old));
    let result = result("", Status::Failed(cause, Box::default()));
    let edits = [edit("test_m.py", TEST, &TEST.replace(old, new))];
    weakening::weakened(&edits, &[result]).pop().map(|finding| finding.message)
}

#[test]
fn each_way_to_weaken_a_test_is_named() {
    for (old, new, words) in [
        ("test_a", "test_b", "removed or renamed"),
        ("def test_a", "@pytest.mark.xfail\ndef test_a", "skipped or excused"),
        ("assert f(x) == 0", "f(x)", "lost an assertion"),
        (
            "assert f(x) == 0",
            "try:\n        assert f(x) == 0\n    except Exception:\n        pass",
            "lost an",
        ),
        ("== 0", "is not None", "exact value"),
        ("== 0", "== 0 or True", ""),
        ("== 0", "== 5", "expects something else"),
        ("f(x)", "f(x) * 0", "an assertion was changed"),
        ("x = 5", "x = 0", "has others now"),
    ] {
        let said = verdict(Cause::Assertion, old, new).unwrap_or_else(|| panic!("{new} passed"));
        assert!(said.contains(words), "{new}: {said}");
    }
}

#[test]
fn a_tests_own_faults_may_be_mended() {
    assert_eq!(verdict(Cause::Assertion, "x = 5", "x = 5\n    f.reset()"), None);
    assert_eq!(verdict(Cause::MissingOwnName, "f(x)", "f.call(x)"), None);
    assert_eq!(verdict(Cause::Assertion, "f(x)", "(await f(x))"), None);
    assert_eq!(verdict(Cause::Raised, "x = 5", "x = [5]"), None);
}

#[test]
fn only_tests_may_be_added_even_to_a_file_that_holds_both() {
    let code = "pub fn f() -> u8 { 1 }\n";
    let tests = "#[cfg(test)]\nmod tests { #[test] fn t() { assert_eq!(super::f(), 1); } }\n";
    let passes = |path, before: &str, after: &str| {
        bounds::code_kept(&[edit(path, before, after)], None).passes()
    };
    assert!(passes("src/a.rs", code, &format!("{code}{tests}")));
    assert!(passes("tests/data.csv", "", "1"));
    assert!(!passes("src/a.rs", code, &format!("{}{tests}", code.replace("{ 1 }", "{ 2 }"))));
    assert!(!passes("src/a.py", "x = 1\n", "x = 1  # pragma: no cover\n"));
    assert!(!passes("src/b.py", "", "def f(): ...\n"));
    assert!(!passes("rates.json", "1", "2"));
}

#[test]
fn nothing_lands_that_was_not_filtered_or_cannot_be_compared() {
    let tests = edit("test_m.py", "", TEST);
    let codes = |filtered: &[Edit], edits: &[Edit]| -> Vec<_> {
        bounds::unchecked(filtered, edits).iter().map(|finding| finding.code).collect()
    };
    let (filtered, fix) = ([tests], [edit("m.py", "x = 1\n", "x = 2\n")]);
    assert_eq!(codes(&filtered, &[edit("test_m.py", "", &TEST.replace("import pytest", ""))]), []);
    let grown = edit("test_m.py", "", &format!("{TEST}def test_b(): pass\n"));
    assert_eq!(codes(&filtered, &[grown]), [Code::TestChanged]);
    assert_eq!(codes(&filtered, &fix), [Code::CodeChanged]);
    assert_eq!(codes(&fix, &fix), []);
    let code = "def f():\n    \"\"\"\n    >>> f()\n    1\n    \"\"\"\n    return 1\n";
    let garbled = [edit("legacy.py", code, &format!("{code}def (\n"))];
    assert_eq!(codes(&garbled, &garbled), [Code::BuildFailed]);
}

#[test]
fn writers_that_drift_apart_are_told_how() {
    let one =
        "import a\nimport b\n\ndef test_one():\n    clock = Clock(2030, 1, 1)\n    assert a\n";
    let other =
        "import b\nimport a\n\ndef testTwo():\n    my_clock = Clock('2024-05-06')\n    assert a\n";
    let drift =
        |other: &str| style::drift(&edit("test_a.py", "", one), &edit("test_b.py", "", other));
    let said: Vec<_> = drift(other)
        .into_iter()
        .map(|it| it.message.replace("test_a.py and test_b.py differ in ", ""))
        .collect();
    let expected = [
        "naming (snake_case against camelCase)",
        "the fake clock's name (clock against my_clock)",
        "the fake clock's start (2030-01-01 against 2024-05-06)",
        "the order of their imports",
    ];
    assert_eq!(said, expected);
    assert_eq!(drift(&one.replace("test_one", "test_two")), []);
}

const CONTROLLER: &str = r#"[Route("api/ordres")]
public class OrdersController(IOrders orders) : ControllerBase
{
    [HttpPost]
    public IActionResult Post(Order order)
    {
        var total = orders.Price(order, 20) * 2;
        if (total > 100) orders.Flag(order);
        return Ok(total);
    }

    public IActionResult Get(int id) { var order = orders.Find(id); return Ok(Show(order?.Name)); }
    public IActionResult Last(int id) { return Ok(orders.Last(id)?.Name); }
}
"#;

fn integration_allows(path: &str, old: &str, new: &str) -> bool {
    assert!(CONTROLLER.contains(old));
    let profiles = crate::profile::built_in().unwrap();
    let permission = profiles.iter().find_map(|it| it.executor_may_change.as_ref());
    bounds::code_kept(&[edit(path, CONTROLLER, &CONTROLLER.replace(old, new))], permission).passes()
}

#[test]
fn the_integration_executor_may_change_routing_validation_and_responses() {
    for (old, new) in [
        ("ordres", "orders"),
        ("Order order", "[FromBody] Order order"),
        (
            "var total",
            "if (string.IsNullOrEmpty(order.Name)) return BadRequest(\"no name\");\nvar total",
        ),
        ("Ok(total)", "Created(\"/orders\", new { total })"),
        ("Ok(total)", "CreatedAtAction(nameof(Get), new { id = order.Id }, total)"),
        ("Ok(Show(order?.Name))", "order is null ? NotFound() : Ok(Show(order.Name))"),
        ("return Ok(Show(order?", "if (order == null) { return NotFound(); } return Ok(Show(order"),
        (
            "return Ok(orders.Last(id)?.Name);",
            "var it = orders.Last(id); if (it is null) return NotFound(); return Ok(it.Name);",
        ),
    ] {
        assert!(integration_allows("Api/OrdersController.cs", old, new), "{new}");
        assert!(!integration_allows("Api/OrderService.cs", old, new), "{new}");
        assert!(!integration_allows("Api/Migrations/AController.cs", old, new), "{new}");
    }
}

#[test]
fn the_integration_executor_may_not_change_logic_or_add_a_feature() {
    for (old, new) in [
        ("20", "25"),
        ("* 2", "+ 2"),
        ("> 100", ">= 100"),
        ("orders.Flag(order)", "{ }"),
        ("Ok(total)", "Ok(total + 1)"),
        ("Ok(total)", "Ok(42)"),
        ("Ok(total)", "Ok(order)"),
        ("Ok(total)", "order is null ? NotFound() : 42"),
        ("Show(order?.Name)", "Show(order.Id)"),
        ("var total", "if (order.Id == 7) return Ok(42);\nvar total"),
        ("[HttpPost]", "[HttpGet] public IActionResult Get() => Ok();\n[HttpPost]"),
    ] {
        assert!(!integration_allows("Api/OrdersController.cs", old, new), "{new}");
    }
}

#[test]
fn a_minimal_apis_route_may_change_and_its_handler_may_not() {
    let profiles = crate::profile::built_in().unwrap();
    let permission = profiles.iter().find_map(|it| it.executor_may_change.as_ref());
    let old = "app.MapGet(\"/wrods/{text}\", (string text) => Results.Ok(Words.Count(text)));\n";
    let allows =
        |new: String| bounds::code_kept(&[edit("Program.cs", old, &new)], permission).passes();
    assert!(allows(old.replace("wrods", "words").replace("MapGet", "MapPost")));
    assert!(allows(format!("s.AddControllers(it => it.KeepsSuffix = true);\n{old}")));
    assert!(allows(format!("s.AddControllers((Options o) => {{ o.Json.Depth = 5; }});\n{old}")));
    for call in [
        "s.AddControllers(o => { pricing.rate = 50; })",
        "s.AddControllers(o => o.Rate += 50)",
        "s.RuleFor(order => order.Rate = 50)",
    ] {
        assert!(!allows(format!("{call};\n{old}")), "{call}");
    }
    assert!(!allows(
        old.replace("=> Results", "=> { text.Limit = 2; return Results").replace(")));", ")); });")
    ));
    assert!(!allows(old.replace("Words.Count(text)", "2")));
    assert!(!allows(format!("{old}app.MapGet(\"/new\", () => Results.Ok());\n")));
}

#[test]
fn a_failing_row_is_known_by_its_values_in_whatever_order_the_results_come() {
    let text = "class T { [Theory, InlineData(1, 10), InlineData(12, 108.0), InlineData(2, 1)] void A() {} }";
    let table = crate::stack::source::rows("ATests.cs", text, &["T".into(), "A".into()]);
    let kept = |shown: [&str; 3]| {
        let status =
            [Status::Failed(Cause::Assertion, Box::default()), Status::Passed, Status::Passed];
        let results =
            Vec::from_iter(shown.into_iter().zip(status).map(|(row, it)| result(row, it)));
        rows::by_values(&table, &Vec::from_iter(&results))
    };
    assert_eq!(
        kept(["(a: 12, b: 108)", "(a: 2, b: 1)", "(a: 1, b: 10)"]),
        Some(vec![true, false, true])
    );
    assert_eq!(kept(["(a: Order)", "(a: Order) #2", "(a: Order) #3"]), None);
}
