//! Expected and actual values, which reports hold only as each assertion library's wording.

use crate::pattern::compiled;

/// `e` is the expected value and `a` the actual one. The first match wins.
const WORDINGS: &[&str] = &[
    // JUnit 4 and 5, MSTest
    r"expected: ?[\w.$]*<(?<e>(?s:.*?))>(?: but was|\. Actual): ?[\w.$]*<(?<a>(?s:.*?))>(?:\.?$|\. )",
    // TestNG
    r"expected \[(?<e>(?s:.*?))\] but found \[(?<a>(?s:.*?))\]$",
    // Hamcrest
    r"^\s*Expected: (?:is )?<?(?<e>.*?)>?\n\s*but: (?:was )?<?(?<a>.*?)>?$",
    // xUnit, NUnit, AssertJ, Jest, Bun, RSpec, Minitest, testify
    r"\bexpected ?: *(?<e>.*)\n\s*(?:actual|but was|received|got) *: *(?<a>.*?)(?: +\(compared using .*)?$",
    // Perl's Test::More
    r"\bgot: (?<a>.*)\n[#\s]*expected: (?<e>.*)",
    // AssertJ before 3.19
    r"Expecting:?\s+<(?<a>(?s:.*?))>\s+to be equal to:\s+<(?<e>(?s:.*?))>$",
    // Shouldly
    r"should be\n(?<e>(?s:.*?))\n\s*but was\n(?<a>.*)",
    // FluentAssertions, TUnit
    r"Expected .*?to be (?:equal to )?(?<e>.*?),?\s+but (?:found|received) (?<a>.*?)\.?$",
    // PHPUnit
    r"Failed asserting that (?<a>.*) (?:matches expected|is identical to) (?<e>.*)\.$",
    // Rust
    r"^\s*left: (?<a>.*)\n\s*right: (?<e>.*)",
    // Chai, Vitest
    r"expected (?<a>.*?) to (?:be|(?:deeply |strictly )?equal) (?<e>.*?)(?: // .*)?$",
    // pytest, unittest
    r"^(?:AssertionError: )?assert (?<a>.*) == (?<e>.*)",
    r"^AssertionError: (?<a>.*) != (?<e>.*)",
    // Go, and assertions written by hand
    r"(?:\bgot:?| =) (?<a>.*?)[,;]? want(?:ed)?:? (?<e>.*)",
    r"\bexpected:? (?<e>.*?)[,;]? (?:but )?got:? (?<a>.*)",
];

/// The expected value, then the actual one.
pub fn compared(message: &str) -> Option<(String, String)> {
    let found =
        WORDINGS.iter().find_map(|it| compiled(&format!("(?im){it}"))?.captures(message))?;
    let value = |name| Some(found.name(name)?.as_str().trim().to_owned());
    value("e").zip(value("a"))
}
