//! Build errors, and whether each shows missing code or a bad test.

use std::collections::BTreeSet;
use std::iter;
use std::path::Path;

use serde::Deserialize;

use super::workspace::Workspace;
use crate::domain::{Cause, Failure, LoadError};
use crate::harness::{files, lines};
use crate::pattern::first_group;
use crate::text::{identifiers, is_name_character, quoted};

/// A name that cannot be found: in an import, or anywhere else.
const UNRESOLVED: &[&str] =
    &["E0405", "E0412", "E0422", "E0423", "E0425", "E0432", "E0433", "E0531", "E0532", "E0574"];
/// A type lacks a method, variant, field or operator.
const LACKS_MEMBER: &[&str] = &["E0026", "E0559", "E0560", "E0599", "E0609", "E0615", "E0616"];
const LACKS_TRAIT: &[&str] = &["E0277", "E0368", "E0369", "E0407", "E0437", "E0600", "E0608"];
/// An item lacks a parameter, or is private.
const LACKS_IN_DEFINITION: &[&str] = &["E0023", "E0050", "E0061", "E0107", "E0603", "E0624"];
const CANNOT_INFER: &[&str] = &["E0282", "E0283", "E0284"];
/// A test that cannot find one of these forgot its import.
const STANDARD_TYPES: &[&str] = &[
    "Arc", "BTreeMap", "BTreeSet", "Duration", "HashMap", "HashSet", "Mutex", "PathBuf", "Rc",
    "RefCell", "VecDeque",
];

#[derive(Deserialize)]
pub struct Diagnostic {
    level: String,
    message: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Diagnostic>,
    pub rendered: Option<String>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    is_primary: bool,
    label: Option<String>,
    text: Vec<SpanLine>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct SpanLine {
    text: String,
    highlight_start: usize,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.level.starts_with("error") && !self.message.starts_with("aborting due to")
    }

    fn code(&self) -> &str {
        self.code.as_ref().map_or("", |code| &code.code)
    }

    fn primary(&self) -> Option<&Span> {
        self.spans.iter().find(|span| span.is_primary)
    }

    fn label(&self) -> &str {
        self.primary().and_then(|span| span.label.as_deref()).unwrap_or_default()
    }

    /// Where it is in the workspace, outside any macro of a dependency.
    fn place(&self, workspace: &Workspace) -> Option<&Span> {
        let mut calls = iter::successors(self.primary(), |s| s.expansion.as_ref().map(|e| &e.span));
        calls.find(|span| workspace.holds(&span.file_name))
    }
}

pub fn load_errors(diagnostics: &[Diagnostic], workspace: &Workspace) -> Vec<LoadError> {
    let names = Names::of(workspace);
    let mut errors = Vec::<(&str, LoadError)>::new();
    for diagnostic in diagnostics {
        let error = (diagnostic.code(), load_error(diagnostic, &names));
        // A library is compiled twice: with its tests and without.
        if !errors.contains(&error) {
            errors.push(error);
        }
    }
    let missing = errors.iter().filter(|(_, error)| error.cause == Cause::MissingOwnName);
    let missing: Vec<_> = missing.map(|(_, e)| (e.file.clone(), e.failure.line)).collect();
    let explained = errors.into_iter().map(|(code, mut error)| {
        let follows = missing.iter().any(|(file, line)| {
            *file == error.file && (*line == error.failure.line || CANNOT_INFER.contains(&code))
        });
        if follows && error.cause == Cause::Setup {
            error.cause = Cause::MissingOwnName;
        }
        error
    });
    explained.collect()
}

fn load_error(diagnostic: &Diagnostic, names: &Names) -> LoadError {
    let place = diagnostic.place(names.workspace);
    let file = place.map(|span| names.workspace.relative(&span.file_name));
    let label = diagnostic.label();
    let types = label.strip_prefix("expected ").and_then(|rest| rest.split_once(", found "));
    let (expected, actual) = types.unwrap_or_default();
    let lines = place.into_iter().flat_map(|span| &span.text).map(|line| line.text.trim());
    let failure = Failure {
        file: file.clone().unwrap_or_default(),
        line: place.map(|span| span.line_start),
        assertion: lines.collect::<Vec<_>>().join(" "),
        expected: expected.replace('`', ""),
        actual: actual.replace('`', ""),
        message: format!("{}: {label}", diagnostic.message).trim_end_matches([':', ' ']).into(),
        ..Failure::default()
    };
    let cause = place.map_or(Cause::Setup, |place| names.cause(diagnostic, place));
    LoadError { file, cause, failure: failure.bounded() }
}

/// An error of cargo's own: in a manifest, a dependency or a build script.
pub fn of_cargo(stderr: &Path) -> LoadError {
    let said = lines::of(stderr).skip_while(|line| !line.starts_with("error"));
    let message = said.take(20).collect::<Vec<_>>().join("\n");
    let absent = message.split_once("no matching package").and_then(|(_, r)| quoted(r).next());
    let cause = absent.map_or(Cause::Setup, |name| Cause::UnknownLibrary(name.to_owned()));
    let failure = Failure { file: "Cargo.toml".into(), message, ..Failure::default() }.bounded();
    LoadError { file: Some(failure.file.clone()), cause, failure }
}

/// For a doc test, of whose error there is only a line such as `error[E0425]: cannot find…`.
pub fn cause_in_example(error: &str, workspace: &Workspace) -> Cause {
    let (head, message) = error.split_once(": ").unwrap_or_default();
    let code = head.trim_start_matches("error").trim_matches(['[', ']']);
    let names = Names::of(workspace);
    let path = quoted(message).last().unwrap_or_default();
    match code {
        "" => Cause::Syntax,
        _ if LACKS_IN_DEFINITION.contains(&code) => Cause::MissingOwnName,
        _ if !UNRESOLVED.contains(&code) => names.lacks(code, message),
        _ if message.contains("in this scope") => Cause::UnknownName,
        _ => names.unresolved_path(first_segment(path), !path.contains("::") && code != "E0425"),
    }
}

/// What the workspace defines and depends on.
struct Names<'a> {
    workspace: &'a Workspace,
    crates: BTreeSet<String>,
    foreign_crates: BTreeSet<String>,
    /// Types, traits, modules, and foreign types for which it implements a trait.
    items: BTreeSet<String>,
}

impl<'a> Names<'a> {
    fn of(workspace: &'a Workspace) -> Self {
        let packages = || workspace.packages.iter();
        let targets = packages().flat_map(|package| &package.targets);
        let libraries = targets.clone().filter(|target| target.is_library()).map(|t| &t.name);
        let own = packages().map(|package| &package.name).chain(libraries);
        let dependencies = packages().flat_map(|package| &package.dependencies);
        let foreign = dependencies.map(|used| used.rename.as_ref().unwrap_or(&used.name).as_str());
        let folders = targets.filter(|target| target.test).flat_map(|t| t.src_path.parent());
        Self {
            workspace,
            crates: own
                .map(|name| name.replace('-', "_"))
                .chain(["crate", "self", "super"].map(String::from))
                .collect(),
            foreign_crates: foreign
                .chain(["std", "core", "alloc"])
                .map(|n| n.replace('-', "_"))
                .collect(),
            items: folders.collect::<BTreeSet<_>>().into_iter().flat_map(items_under).collect(),
        }
    }

    fn cause(&self, diagnostic: &Diagnostic, place: &Span) -> Cause {
        let (code, message) = (diagnostic.code(), diagnostic.message.as_str());
        let name = quoted(message).next().unwrap_or_default();
        match code {
            "E0583" => Cause::MissingOwnName,
            "E0463" => self.unresolved_path(name, true),
            _ if UNRESOLVED.contains(&code) || message.starts_with("cannot find") => {
                self.unresolved(diagnostic, place, name)
            }
            "" => Cause::Syntax,
            _ if LACKS_IN_DEFINITION.contains(&code) => {
                let notes = diagnostic.children.iter().filter(|child| child.level == "note");
                let others =
                    diagnostic.spans.iter().filter(|span| !span.is_primary && code != "E0061");
                let mut definitions = notes.flat_map(|note| &note.spans).chain(others);
                let is_own = definitions.any(|s| {
                    s.line_start != place.line_start && self.workspace.holds(&s.file_name)
                });
                if is_own { Cause::MissingOwnName } else { Cause::Setup }
            }
            _ => self.lacks(code, message),
        }
    }

    fn lacks(&self, code: &str, message: &str) -> Cause {
        let is_own = |text: &str| identifiers(text).any(|word| self.items.contains(word));
        let mentions_own =
            quoted(message).any(|text| text.contains(char::is_uppercase) && is_own(text));
        if LACKS_MEMBER.contains(&code) {
            let is_own = mentions_own || quoted(message).last().is_some_and(is_own);
            if is_own { Cause::MissingOwnName } else { Cause::UnknownName }
        } else if LACKS_TRAIT.contains(&code) && mentions_own {
            Cause::MissingOwnName
        } else {
            Cause::Setup
        }
    }

    fn unresolved(&self, diagnostic: &Diagnostic, place: &Span, name: &str) -> Cause {
        let said = format!("{} {}", diagnostic.message, diagnostic.label());
        let is_crate = ["unlinked crate", "undeclared crate", "missing crate", "external crate"];
        if is_crate.iter().any(|words| said.contains(words)) {
            return self.unresolved_path(first_segment(name), true);
        }
        let qualifier = place.text.first().and_then(|line| {
            let before: String =
                line.text.chars().take(line.highlight_start.saturating_sub(1)).collect();
            let path = before.rsplit(|c: char| !is_name_character(c) && c != ':').next()?;
            path.ends_with("::").then(|| first_segment(path).to_owned())
        });
        if diagnostic.code() == "E0432" {
            self.unresolved_path(first_segment(name), false)
        } else if let Some(first) = qualifier {
            let imports = self.imports(place);
            let renaming = imports.iter().find(|import| {
                identifiers(import).zip(identifiers(import).skip(1)).any(|it| it == ("as", &first))
            });
            self.unresolved_path(renaming.map_or(&first, |import| first_segment(import)), false)
        } else {
            let is_variable =
                said.starts_with("cannot find value") && !name.starts_with(char::is_uppercase);
            let is_wrong =
                is_variable || STANDARD_TYPES.contains(&name) || said.contains("attribute");
            if !is_wrong && self.sees_new_items(place) {
                Cause::MissingOwnName
            } else {
                Cause::UnknownName
            }
        }
    }

    /// `is_unknown` when it is the path's first segment that rustc cannot find.
    fn unresolved_path(&self, first: &str, is_unknown: bool) -> Cause {
        if self.crates.contains(first) || (self.items.contains(first) && !is_unknown) {
            Cause::MissingOwnName
        } else if is_unknown {
            Cause::UnknownLibrary(first.to_owned())
        } else {
            Cause::UnknownName
        }
    }

    /// Whether an item that the project gains could come into scope here with no edit.
    fn sees_new_items(&self, place: &Span) -> bool {
        let imports = self.imports(place);
        let mut globs = imports.iter().filter(|it| it.contains('*')).map(|it| first_segment(it));
        let is_integration_test = Path::new(&place.file_name).iter().any(|part| part == "tests");
        !is_integration_test
            || globs
                .any(|first| self.crates.contains(first) || !self.foreign_crates.contains(first))
    }

    /// What follows each `use` in the file.
    fn imports(&self, place: &Span) -> Vec<String> {
        let source = files::text(self.workspace.workspace_root.join(&place.file_name));
        let imports = source.split("use ").skip(1).filter_map(|rest| rest.split(';').next());
        imports.map(str::to_owned).collect()
    }
}

fn items_under(folder: &Path) -> Vec<String> {
    let pattern = r"\b(?:struct|enum|trait|type|union|mod|impl\b.* for) +&?(\w+)";
    let entries = files::below(folder, files::ANY_DEPTH, |it| it.name() == "target");
    let lines = entries
        .filter(|it| it.path.ends_with(".rs"))
        .flat_map(|it| lines::of(&folder.join(it.path)));
    lines.filter_map(|line| first_group(pattern, &line).map(str::to_owned)).collect()
}

fn first_segment(path: &str) -> &str {
    identifiers(path).next().unwrap_or_default()
}
