//! What decides which tests run, and which code their assertions are.

use super::modules::directives;

const TEST_LIBRARIES: &[&str] = &[
    "github.com/stretchr/testify",
    "github.com/google/go-cmp",
    "github.com/matryer/is",
    "github.com/onsi/",
    "gotest.tools",
];

pub fn of(path: &str, text: &str) -> Option<String> {
    let is_test_library = |module: &str| TEST_LIBRARIES.iter().any(|it| module.starts_with(it));
    let path = format!("/{path}");
    if path.split_once("/vendor/").is_some_and(|(_, module)| is_test_library(module)) {
        return Some(text.to_owned());
    }
    if !path.ends_with("/go.mod") && !path.ends_with("/go.work") {
        return None;
    }
    let mut parts = Vec::new();
    for verb in ["ignore", "replace", "module"] {
        let steering = directives(text, verb).into_iter();
        let steering = steering.filter(|entry| verb == "ignore" || is_test_library(entry));
        parts.extend(steering.map(|entry| format!("{verb} {entry}")));
    }
    parts.sort();
    (!parts.is_empty()).then(|| parts.join("\n"))
}
