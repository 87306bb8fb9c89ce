//! From a thrown error to a place in the project and a short account.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use serde::Deserialize;

use super::modules::Modules;
use super::syntax::Source;
use crate::domain::Failure;
use crate::harness::formats;

/// An error as the reporters describe it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    pub name: String,
    pub message: String,
    stack: String,
    expected: String,
    actual: String,
    pub assertion: bool,
    pub timeout: bool,
    pub hook: bool,
}

pub struct Frame {
    pub file: String,
    pub line: u32,
    column: usize,
}

impl Fault {
    /// From Bun's report, whose frames start from `base`.
    pub fn of_report(fault: &formats::Fault, base: &Path) -> Self {
        let anchored = |frame: &str| {
            let place = frame.trim().strip_prefix("at ")?;
            let inner = place.strip_suffix(')').and_then(|it| it.split_once(" ("));
            Some(format!("at {}\n", base.join(inner.map_or(place, |it| it.1)).display()))
        };
        let Failure { expected, actual, .. } = fault.failure("");
        let is_syntax = fault.kind == "BuildMessage";
        Self {
            name: if is_syntax { "SyntaxError".into() } else { fault.kind.clone() },
            message: fault.message.clone(),
            stack: fault.trace.lines().filter_map(anchored).collect(),
            expected,
            actual,
            assertion: fault.kind == "AssertionError",
            timeout: fault.kind == "TimeoutError" && fault.trace.is_empty(),
            hook: false,
        }
    }

    /// The frames in the project's own files, innermost first.
    pub fn frames<'a>(&'a self, sources: &'a Sources) -> impl Iterator<Item = Frame> + 'a {
        let frame = |line: &str| {
            let place = line.trim().strip_prefix("at ")?;
            let place = place
                .strip_suffix(')')
                .and_then(|rest| rest.split_once(" ("))
                .map_or(place, |(_, inner)| inner);
            let (place, column) = place.rsplit_once(':')?;
            let (path, line) = place.rsplit_once(':')?;
            let path = path.trim_start_matches("async ");
            let path =
                path.strip_prefix("file://").map_or_else(|| path.to_owned(), percent_decoded);
            let inside = Path::new(&path).strip_prefix(sources.modules.root()).ok()?.to_str()?;
            let frame = Frame {
                file: inside.to_owned(),
                line: line.parse().ok()?,
                column: column.parse().ok()?,
            };
            (!inside.contains("node_modules/")).then_some(frame)
        };
        self.stack.lines().filter_map(frame)
    }

    /// Points at the failing statement of the test's own file, or else at the nearest frame.
    pub fn failure(&self, test: &str, file: &str, line: Option<u32>, sources: &Sources) -> Failure {
        let frame = self.frames(sources).find(|frame| frame.file == file);
        let frame = frame.or_else(|| self.frames(sources).next());
        let frame = frame.or_else(|| self.place_in_message(file, sources));
        let statement = |at: &Frame| sources.read(&at.file)?.statement_at(at.line, at.column);
        let root = format!("{}/", sources.modules.root().display());
        let is_named = !self.assertion && !["", "Error"].contains(&self.name.as_str());
        let name = if is_named { format!(" ({})", self.name) } else { String::new() };
        let message = self.message.split("\nRequire stack:").next().unwrap_or_default();
        Failure {
            test: test.to_owned(),
            assertion: frame.as_ref().and_then(statement).unwrap_or_default(),
            line: frame.as_ref().map(|frame| frame.line).or(line),
            file: frame.map_or_else(|| file.to_owned(), |frame| frame.file),
            expected: self.expected.clone(),
            actual: self.actual.clone(),
            message: without_preamble(message).replace(&root, "") + &name,
        }
        .bounded()
    }

    /// Compilers give a line in their message, and loaders name the module that was imported.
    fn place_in_message(&self, file: &str, sources: &Sources) -> Option<Frame> {
        let stated = || {
            let rest = self.message.split_once(&format!("{file}:"))?.1;
            let babel = || rest.lines().next()?.rsplit_once(" (").map(|(_, place)| place);
            let place = if rest.starts_with(' ') { babel()? } else { rest };
            place.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        let imported = || {
            let source = sources.read(file)?;
            let summary = self.message.lines().next()?;
            let is_named =
                |name: &str| summary.contains(&format!("{}'", name.trim_start_matches(['.', '/'])));
            source.imports().iter().find(|import| is_named(import.specifier))?.line
        };
        Some(Frame { file: file.to_owned(), line: stated().or_else(imported)?, column: 0 })
    }
}

/// Jest puts a page of advice before a syntax error.
fn without_preamble(message: &str) -> &str {
    let details = message.split_once("Details:").filter(|_| message.contains("unexpected token"));
    details.map_or(message, |(_, details)| details).trim()
}

fn percent_decoded(url: &str) -> String {
    let mut parts = url.split('?').next().unwrap_or_default().split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (code, rest) = part.split_at_checked(2).unwrap_or(("", part));
        bytes.extend(u8::from_str_radix(code, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The project's files as they are during one run, each parsed once.
pub struct Sources<'a> {
    pub modules: &'a Modules,
    pub builtins: &'a [String],
    pub inspect: bool,
    parsed: RefCell<BTreeMap<String, Option<Rc<Source>>>>,
}

impl<'a> Sources<'a> {
    pub fn new(modules: &'a Modules, builtins: &'a [String], inspect: bool) -> Self {
        Self { modules, builtins, inspect, parsed: RefCell::default() }
    }

    pub fn read(&self, file: &str) -> Option<Rc<Source>> {
        let parse = || {
            let text = std::fs::read_to_string(self.modules.root().join(file)).ok()?;
            Source::parse(file, text).map(Rc::new)
        };
        self.parsed.borrow_mut().entry(file.to_owned()).or_insert_with(parse).clone()
    }

    /// Drops a file's syntax tree. Those of a whole large suite would fill the memory.
    pub fn forget(&self, file: &str) {
        self.parsed.borrow_mut().remove(file);
    }

    /// The project's name for a test file: that of its source, if it is a compiler's output.
    pub fn name(&self, path: &Path) -> String {
        let inside =
            || path.strip_prefix(self.modules.root()).unwrap_or(path).display().to_string();
        self.source_of(path).unwrap_or_else(inside)
    }

    pub fn is_built(&self, path: &Path) -> bool {
        self.source_of(path).is_some()
    }

    fn source_of(&self, path: &Path) -> Option<String> {
        let root = self.modules.root();
        let (folder, rest) = path.strip_prefix(root).ok()?.to_str()?.split_once('/')?;
        let is_output =
            ["dist", "build", "out", "lib", "tmp"].iter().any(|name| folder.contains(name));
        let stem = rest.strip_suffix("js").filter(|_| is_output)?;
        let names = ["", "src/", "test/", "tests/"]
            .map(|top| ["ts", "tsx"].map(|end| format!("{top}{stem}{end}")));
        names.into_iter().flatten().find(|name| root.join(name).is_file())
    }
}
