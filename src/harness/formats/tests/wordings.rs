use super::*;
use crate::domain::Cause;

#[test]
fn each_librarys_wording_gives_the_expected_and_the_actual_value() {
    for message in [
        "expected:<3> but was:<4>",
        "total ==> expected: <3> but was: <4>",
        "expected: java.lang.Long<3> but was: java.lang.Integer<4>",
        "Assert.AreEqual failed. Expected:<3>. Actual:<4>. ",
        "Assert.AreEqual failed. Expected:<3>. Actual:<4>.",
        "expected [3] but found [4]",
        "\nExpected: is <3>\n     but: was <4>",
        "Assert.Equal() Failure: Values differ\nExpected: 3\nActual:   4",
        "  Expected: 3\n  But was:  4\n",
        "expect(received).toBe(expected)\n\nExpected: 3\nReceived: 4",
        "\nexpected: 3\n     got: 4\n\n(compared using ==)",
        "#          got: 4\n#     expected: 3",
        "\nExpecting:\n <4>\nto be equal to:\n <3>\nbut was not.",
        "total\n    should be\n3\n    but was\n4\n",
        "Expected total to be 3, but found 4.",
        "Expected to be equal to 3\nbut found 4",
        "Failed asserting that 4 matches expected 3.",
        "assertion `left == right` failed\n  left: 4\n right: 3",
        "expected 4 to be 3 // Object.is equality",
        "assert 4 == 3",
        "AssertionError: 4 != 3",
        "a_test.go:9: Total(1) = 4, want 3",
        "expected 3, got 4",
    ] {
        assert_eq!(values::compared(message), Some(("3".into(), "4".into())), "{message}");
    }
    let nested = values::compared("expected: <List<a>> but was: <b\nc>");
    assert_eq!(nested, Some(("List<a>".into(), "b\nc".into())));
    assert_eq!(values::compared("index 3 is out of bounds"), None);
}

#[test]
fn a_fault_becomes_a_cause_and_a_failure_with_no_frames() {
    let trace = "Error: expect(received).toBe(expected)\nExpected: 3\nReceived: 4\n  at f (a.js:1)";
    let failure = Fault::new("", "Failed", trace).failure("t");
    assert_eq!(failure.summary(), "expected 3, got 4");
    assert!(failure.message.starts_with("Error: expect") && !failure.message.contains("a.js"));
    for (kind, message, cause) in [
        ("java.lang.AssertionError", "", Cause::Assertion),
        ("java.lang.UnsupportedOperationException", "", Cause::Stub),
        ("", "System.NotImplementedException : no", Cause::Stub),
        ("Timeout", "", Cause::Timeout),
        ("IOError", "unexpected end of file", Cause::Raised),
    ] {
        assert_eq!(Fault::new(kind, message, "").cause(), cause, "{kind} {message}");
    }
}
