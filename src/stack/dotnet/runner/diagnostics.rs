//! Build errors, and which of them only mean that the project lacks something yet.

use std::path::Path;

use super::listing::is_project;
use super::locate::Sources;
use super::solution::Solution;
use crate::domain::{Cause, Failure, LoadError};
use crate::harness::{files, lines};
use crate::pattern::{groups, is_one_of};
use crate::text::identifiers;

const MOST_ERRORS: usize = 200;
/// MSBuild's word that a step failed, which it also gives when tests do.
const ECHOES: &[&str] = &["MSB4181", "MSB6006"];
/// The compiler's codes for bad syntax, besides most of those from 1000 to 1059.
const SYNTAX: &[u32] = &[106, 116, 201, 1513, 1514, 1519, 1520, 1525, 1526, 1529, 1585, 1733, 8803];
/// The codes for a use that a type or member does not allow yet: more arguments, a setter.
const MISFITS: &[u32] = &[19, 21, 122, 200, 272, 305, 308, 1501, 1729, 1739, 1929, 7036];
/// The compiler's common warnings, besides those about null from 8600 to 8799.
const WARNINGS: &[u32] =
    &[108, 114, 162, 168, 169, 183, 184, 219, 414, 472, 612, 618, 649, 1998, 4014, 8073];
/// Names from common libraries. A test that lacks one lacks a `using` or a package.
const FOREIGN: &str = "A Arg Assert AssertionScope BigInteger ClassicAssert CollectionAssert CultureInfo \
     Does Encoding Faker FakeTimeProvider Fixture Has HttpStatusCode IClassFixture ICollectionFixture \
     ILogger IServiceCollection ITestOutputHelper Is It JsonDocument JsonSerializer Mock NullLogger \
     Record Regex ServiceCollection Should Stopwatch StringAssert StringBuilder Substitute TestContext \
     TheoryData Throws Times WebApplicationFactory";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// As printed: an absolute path, or the name of a tool.
    origin: String,
    line: Option<u32>,
    code: String,
    message: String,
    /// The absolute path of the project that was being built.
    project: String,
}

/// The errors in MSBuild's output, each once.
pub fn read(output: &Path) -> Vec<Diagnostic> {
    let pattern = r"^\s*(.*?)(?:\((\d+)[,\d]*\))? ?: error (\w*): ?(.*?)(?: ?\[(/.*?(?:proj|\.targets))(?:::.*)?\])?\s*$";
    let parse = |printed: String| {
        let [origin, line, code, message, project] = groups(pattern, &printed).pop()?;
        // A restore may be run for the whole solution or for one project, with the same error.
        let project = if is_project(&origin) { origin.clone() } else { project };
        Some(Diagnostic { origin, line: line.parse().ok(), code, message, project })
    };
    let all = lines::printed(output).filter(|line| line.contains(": error ")).filter_map(parse);
    let mut errors = Vec::<Diagnostic>::new();
    for error in all.filter(|error| !ECHOES.contains(&error.code.as_str())).take(MOST_ERRORS) {
        match errors.last_mut().filter(|last| error.continues(last)) {
            Some(last) if last.message.contains(error.message.trim()) => {}
            Some(last) => last.message.extend([" ", error.message.trim()]),
            None => errors.push(error),
        }
    }
    errors.sort();
    errors.dedup();
    errors
}

impl Diagnostic {
    /// MSBuild prints each line of a message as an error. The compiler's have only one.
    fn continues(&self, earlier: &Self) -> bool {
        let place = |it: &Self| (it.origin.clone(), it.line, it.code.clone(), it.project.clone());
        self.number().is_none() && place(self) == place(earlier) && self.missing_package().is_none()
    }

    /// The file that it lies in or, if that is the SDK's, its project. From the root.
    pub fn file(&self, root: &Path) -> Option<String> {
        let places = [&self.origin, &self.project].into_iter();
        places.filter_map(|it| files::relative(Path::new(it), root)).next()
    }

    pub fn project(&self, root: &Path) -> Option<String> {
        let places = [&self.origin, &self.project].into_iter().filter(|it| is_project(it));
        places.filter_map(|it| files::relative(Path::new(it), root)).next()
    }

    /// An analyzer's findings are all warnings by nature.
    pub fn may_be_a_warning(&self) -> bool {
        self.number().is_none_or(|it| (8600..8800).contains(&it) || WARNINGS.contains(&it))
    }

    fn number(&self) -> Option<u32> {
        self.code.strip_prefix("CS")?.parse().ok()
    }

    pub fn load_error(&self, root: &Path, solution: &Solution, sources: &Sources) -> LoadError {
        let line = self.line.filter(|_| Path::new(&self.origin).starts_with(root));
        let file = self.file(root);
        let file = file.as_deref();
        let place = file.zip(line);
        let code = place.and_then(|(file, line)| sources.lines_from(file, line).next());
        let code = code.unwrap_or_default().trim();
        let is_in_tests = file.is_some_and(|file| sources.serves_tests(file));
        let cause = match self.number() {
            Some(number) if (1000..1060).contains(&number) || SYNTAX.contains(&number) => {
                Cause::Syntax
            }
            Some(number) if is_in_tests => self.cause_in_a_test(number, code, solution, sources),
            _ => self.missing_package().map_or(Cause::Setup, Cause::UnknownLibrary),
        };
        let failure = Failure {
            test: file.unwrap_or("the build").to_owned(),
            file: file.unwrap_or_default().to_owned(),
            line,
            assertion: code.to_owned(),
            message: format!("{} {}", self.code, self.message).trim_start().to_owned(),
            ..Failure::default()
        };
        LoadError { file: file.map(str::to_owned), cause, failure: failure.bounded() }
    }

    fn missing_package(&self) -> Option<String> {
        let rest = self.message.strip_prefix("Unable to find package ")?;
        Some(rest.split(' ').next()?.trim_end_matches('.').to_owned())
    }

    fn cause_in_a_test(
        &self,
        number: u32,
        code: &str,
        solution: &Solution,
        sources: &Sources,
    ) -> Cause {
        let quoted: Vec<_> = self.message.split('\'').skip(1).step_by(2).collect();
        let name = quoted.first().and_then(|it| identifiers(it).next()).unwrap_or_default();
        let is_own_namespace = |namespace: &str| {
            let first = identifiers(namespace).next().unwrap_or_default();
            let mut projects = solution.projects.iter();
            !matches!(first, "Microsoft" | "System")
                && (projects.any(|it| identifiers(it.name()).next() == Some(first))
                    || sources.has_namespace(first))
        };
        let is_own = |text: &&str| {
            let outer = text.split(['(', '<']).next().unwrap_or_default();
            identifiers(outer).last().is_some_and(|name| sources.code_declares(name))
        };
        // A type that the code has already needs a `using`, which only the test can add.
        let could_be_new = name.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
            && !name.ends_with("Attribute")
            && !is_one_of(name, FOREIGN)
            && !sources.code_has_type(name);
        let is_import =
            code.trim_start_matches("global ").starts_with("using ") && !code.contains('(');
        match (number, quoted.as_slice()) {
            (234, [_, namespace, ..]) if is_own_namespace(namespace) => Cause::MissingOwnName,
            (234, [name, namespace, ..]) => Cause::UnknownLibrary(format!("{namespace}.{name}")),
            (246, _) if is_import && is_own_namespace(name) => Cause::MissingOwnName,
            (246, _) if is_import => Cause::UnknownLibrary(name.to_owned()),
            (246, _) if could_be_new && !code.starts_with(&format!("[{name}")) => {
                Cause::MissingOwnName
            }
            (103, _) if could_be_new && code.contains(&format!("{name}.")) => Cause::MissingOwnName,
            (117 | 1061, [_, member, ..]) if member.starts_with("Should") => Cause::UnknownName,
            (117 | 1061, [owner, ..]) | (426, [_, owner, ..]) if is_own(owner) => {
                Cause::MissingOwnName
            }
            (103 | 117 | 246 | 426 | 1061, _) => Cause::UnknownName,
            _ if MISFITS.contains(&number) && quoted.iter().any(is_own) => Cause::MissingOwnName,
            _ => Cause::Setup,
        }
    }
}
