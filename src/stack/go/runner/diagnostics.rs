//! Tells a name that the project has yet to define from a mistake in a test.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::failure::Place;
use super::modules::{Module, folder_of};
use crate::domain::{Cause, Failure, LoadError};
use crate::harness::files::{self, relative};
use crate::pattern::{first_group, groups};
use crate::stack::go::conventions::CONVENTIONS;
use crate::stack::go::syntax::usual_name;

const MISSING_PACKAGE: &str = concat!(
    r"(?:provides|providing|not contain) package ([^\s:;]+)|package (\S+) is not in (?:std|GOROOT)",
    r#"|cannot find package "([^"]+)"|^(\S+): no non-test Go files"#,
);
/// What a test meets when it calls a function, or uses a type, as it is going to be. The group
/// holds the name, which may come from a library.
const OLD_SIGNATURES: &[&str] = &[
    r"\(type \*?(\S+) has no field or method",
    r"^unknown field \S+ in struct literal of type (\S+)",
    r"^(?:too many|not enough) arguments in call to (\S+)",
    r"^assignment mismatch: .* but (\S+) returns",
    r"^([^\s(]+)\(.*\(no value\) used as value",
    r"^cannot use .* in argument to ([^\s:]+)",
    r"(\S+) does not implement .*\(missing method",
];

pub struct Diagnostics<'a> {
    pub root: &'a Path,
    pub modules: &'a [Module],
    /// Where go ran, which its paths start from.
    pub folder: &'a Path,
}

impl Diagnostics<'_> {
    pub fn load_errors(&self, output: &[String]) -> Vec<LoadError> {
        let mut seen = BTreeSet::new();
        let starts = output.iter().enumerate().filter(|(_, it)| !it.starts_with(['\t', '#']));
        let read = |(index, line): (usize, &String)| {
            let details = output[index + 1..].iter().take_while(|it| it.starts_with('\t'));
            self.load_error(line, &details.map(|it| format!("\n{}", it.trim())).collect::<String>())
        };
        starts.filter(|(_, line)| seen.insert(*line)).filter_map(read).collect()
    }

    /// The folders of the project's own packages that are imported and hold no code yet.
    pub fn missing_packages(&self, output: &[String]) -> BTreeSet<PathBuf> {
        let own = |line: &String| folder_of(&missing_package(line)?, self.modules);
        output.iter().filter_map(own).collect()
    }

    fn load_error(&self, line: &str, details: &str) -> Option<LoadError> {
        let of_package = missing_package(line).map(|name| match folder_of(&name, self.modules) {
            Some(_) => Cause::MissingOwnName,
            None => Cause::UnknownLibrary(name),
        });
        let Some((place, rest)) = Place::read(line.trim_start_matches("vet: "), self.folder) else {
            let failure = Failure { message: line.to_owned(), ..Failure::default() };
            return Some(LoadError { file: None, cause: of_package?, failure: failure.bounded() });
        };
        let message = rest.split_once(": ")?.1;
        // Its advice to `go get` the package would be wrong for the project's own.
        let shown = match of_package {
            Some(Cause::MissingOwnName) => message.trim_end_matches("; to add it:").to_owned(),
            _ => format!("{message}{details}"),
        };
        let cause = of_package.unwrap_or_else(|| self.cause(message, &place));
        let file = relative(&place.file, self.root);
        let test = file.clone().unwrap_or_default();
        let failure = Failure { test, ..place.failure(shown, self.root) }.bounded();
        // A value has no type only because of an earlier error, which is the one to go by.
        let is_sequel = message == "too many errors" || details.contains("unknown type");
        (!is_sequel).then_some(LoadError { file, cause, failure })
    }

    fn cause(&self, message: &str, place: &Place) -> Cause {
        let text = files::text(&place.file);
        let of_name = |name: &str| match name.trim_start_matches('*').split_once('.') {
            Some((package, _)) if self.is_library(package, &text) => Cause::UnknownName,
            _ => Cause::MissingOwnName,
        };

        if let Some(name) = message.strip_prefix("undefined: ").and_then(|it| it.split(' ').next())
        {
            let may_be_ours = name.contains('.') || may_be_declared(name, &place.source(), &text);
            if may_be_ours { of_name(name) } else { Cause::UnknownName }
        } else if let Some(name) = OLD_SIGNATURES.iter().find_map(|it| first_group(it, message)) {
            of_name(name)
        } else if message.contains("syntax error")
            || CONVENTIONS.outline("a.go", &text).is_some_and(|it| it.syntax_error.is_some())
        {
            Cause::Syntax
        } else {
            Cause::Setup
        }
    }

    /// Whether `text` imports `name` from outside the project.
    fn is_library(&self, name: &str, text: &str) -> bool {
        let head = text.split("\nfunc ").next().unwrap_or(text);
        groups(r#"(?:(\w+)[ \t]+)?"([^"\s]+)""#, head).iter().any(|[alias, path]| {
            let own_name = if matches!(&**alias, "" | "import") { usual_name(path) } else { alias };
            own_name == name && folder_of(path, self.modules).is_none()
        })
    }
}

fn missing_package(line: &str) -> Option<String> {
    first_group(MISSING_PACKAGE, line).map(str::to_owned)
}

/// Whether the package could give a test this bare name, which is not a forgotten import or a slip
/// in a variable: one word in lower case has to be called, or used as a type.
fn may_be_declared(name: &str, line: &str, text: &str) -> bool {
    let package =
        text.lines().find_map(|it| it.strip_prefix("package ")?.split_whitespace().next());
    let is_outside = package.is_some_and(|it| it.ends_with("_test")) && !text.contains(". \"");
    let name_alone = regex::escape(name);
    let use_of_a_declaration =
        format!(r"\b{name_alone}[({{]|(?:[*\]]|new\(|var \w+ ){name_alone}(?:[^.\w]|$)");
    !is_outside
        && (name.contains(char::is_uppercase)
            || Regex::new(&use_of_a_declaration).is_ok_and(|pattern| pattern.is_match(line)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::stack::go::runner::{failure, settings};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_from_go_causes_a_panic_or_loses_an_error(
            pieces in prop::collection::vec(r"a\.go:|[0-9]{1,12}|: |    |provides package |replace|[\t\n()é/.]", 0..20),
        ) {
            let (text, root) = (pieces.concat(), Path::new("/nowhere"));
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            failure::reported(&lines, root, root);
            failure::crashed(&lines, root);
            settings::of("go.mod", &text);
            lines.push("./last.go:1:2: syntax error".into());
            let errors = Diagnostics { root, modules: &[], folder: root }.load_errors(&lines);
            prop_assert_eq!(errors.last().map(|error| &error.cause), Some(&Cause::Syntax));
        }
    }
}
