//! A configured test command, taken apart so that its flags can serve other packages.

use crate::error::Result;
use crate::harness::command::{TestCommand, require_own_status, unreadable};
use crate::harness::shell::{self, Word};
use crate::pattern::{is_one_of, matches};

/// Each keeps the tests from running, or from reporting.
const REFUSED: &[&str] = &["c", "C", "n", "list", "fuzz"];
/// The flags that decide which files a package has.
const FOR_LISTING: &[&str] = &["tags", "race", "msan", "asan", "mod", "modfile", "overlay"];
const WITH_A_VALUE: &str = "asmflags bench benchtime blockprofile blockprofilerate buildmode \
    compiler count covermode coverpkg coverprofile cpu cpuprofile exec fuzz fuzzminimizetime \
    fuzztime gccgoflags gcflags installsuffix ldflags list memprofile memprofilerate mod modfile \
    mutexprofile mutexprofilefraction o outputdir overlay p parallel pgo pkgdir run shuffle skip \
    tags timeout toolexec trace vet";

/// Each part is shell text.
pub struct Command {
    pub line: String,
    /// What comes before the program, as in `cd api && CGO_ENABLED=1 `.
    pub lead: String,
    pub program: String,
    pub arguments: String,
}

impl Command {
    pub fn is_go_test(line: &str) -> bool {
        Self::split(line).is_some()
    }

    pub fn parse(line: &str) -> Result<Self> {
        require_own_status(line)?;
        let is_readable = |command: &Self| {
            let words = shlex::split(&command.arguments).unwrap_or_default();
            let Arguments { flags, .. } = Arguments::sort(words);
            !flags.iter().any(|(name, _)| REFUSED.contains(&name.as_str()))
        };
        Self::split(line).filter(is_readable).ok_or_else(|| {
            let hint = format!(
                "let `command` under [test] end with `go test` and its options, without -{}",
                REFUSED.join(", -")
            );
            unreadable(line, hint)
        })
    }

    fn split(line: &str) -> Option<Self> {
        let is_go = |word: &Word| matches(r"\bgo(1[.\d]+)?$", &word.value());
        let starts_tests = |word: &Word, rest: &[Word]| {
            is_go(word) && rest.first().is_some_and(|it| it.0 == "test")
        };
        let found = TestCommand::find(line, starts_tests).filter(|it| !it.has_later_steps())?;
        let (program, arguments) = (found.program.0, shell::join(found.arguments.get(1..)?));
        Some(Self { line: line.to_owned(), lead: found.lead, program, arguments })
    }
}

/// What follows `go test`, after the shell has expanded it.
#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    /// Each name, without its dashes, with its value if it has one.
    flags: Vec<(String, Option<String>)>,
    pub patterns: Vec<String>,
    /// For the test binary: `-args` and all after it.
    pub tail: Vec<String>,
}

impl Arguments {
    pub fn all_packages() -> Self {
        Self { patterns: vec!["./...".into()], ..Self::default() }
    }

    pub fn sort(words: impl IntoIterator<Item = String>) -> Self {
        let (mut sorted, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix('-').map(|it| it.trim_start_matches('-')) else {
                sorted.patterns.push(word);
                continue;
            };
            let takes_value = is_one_of(flag, WITH_A_VALUE);
            match flag.split_once('=') {
                Some((name, value)) => sorted.flags.push((name.into(), Some(value.into()))),
                None if flag == "args" => {
                    sorted.tail = [word].into_iter().chain(&mut words).collect()
                }
                None => {
                    sorted.flags.push((flag.into(), takes_value.then(|| words.next()).flatten()))
                }
            }
        }
        sorted
    }

    pub fn value_of(&self, wanted: &str) -> Option<&str> {
        self.flags.iter().rev().find(|(name, _)| name == wanted)?.1.as_deref()
    }

    pub fn for_testing(&self) -> Vec<String> {
        self.spelled(|_| true)
    }

    pub fn for_listing(&self) -> Vec<String> {
        self.spelled(|name| FOR_LISTING.contains(&name))
    }

    fn spelled(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let spell = |(name, value): &(String, Option<String>)| match value {
            Some(value) => format!("-{name}={value}"),
            None => format!("-{name}"),
        };
        self.flags.iter().filter(|(name, _)| is_wanted(name)).map(spell).collect()
    }
}
