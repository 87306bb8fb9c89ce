use crate::stack::go::runner::command::{Arguments, Command};
use crate::stack::go::runner::settings;

#[test]
fn hiding_tests_or_swapping_their_library_is_a_setting_and_a_dependency_is_not() {
    let with = |more| settings::of("api/go.mod", &format!("module shop\n{more}"));
    for honest in ["go 1.26", "require github.com/stretchr/testify v1.9.0", "replace a.b/c => ../c"]
    {
        assert_eq!(with(honest), None, "{honest}");
    }
    for steering in ["ignore ./api", "replace(\n\t\"github.com/stretchr/testify\" => ./x\n)"] {
        assert!(with(steering).is_some(), "{steering}");
    }
    assert!(settings::of("x/go.mod", "module github.com/google/go-cmp").is_some());
    assert!(settings::of("vendor/github.com/stretchr/testify/assert/a.go", "").is_some());
    assert_eq!(settings::of("vendor/example.com/pad/a.go", ""), None);
}

#[test]
fn a_command_must_end_with_a_go_test_that_runs_tests() {
    for line in
        ["make test", "cargo test", "go test ./... | tee log", "go test -c", "go test -list ."]
    {
        assert!(Command::parse(line).is_err(), "{line}");
    }
    let words = "-race --tags a,b ./x -run=A ./y -args -v z".split(' ').map(str::to_owned);
    let arguments = Arguments::sort(words);
    assert_eq!(arguments.for_listing(), ["-race", "-tags=a,b"]);
    assert_eq!((arguments.patterns.join(" "), arguments.tail.len()), ("./x ./y".into(), 3));
}
