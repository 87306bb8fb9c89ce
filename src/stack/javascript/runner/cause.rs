//! Why a test failed. No runner says, so it is read from the error and the test's imports.

use super::failure::{Fault, Sources};
use super::modules::Owner;
use crate::domain::Cause;
use crate::pattern::{first_group, is_one_of, matches};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Loading,
    Running,
}

/// Names that the language or the runner provides.
const GLOBALS: &str = "assert expect t vi jest test it describe mock console process globalThis \
                       Array Date JSON Map Math Number Object Promise Reflect Set String";

const STUB: &str =
    r"(?i)not[ _-]?(?:yet[ _-])?implemented|unimplemented|^todo\b|^stub\b|implement me";
const NO_MODULE: &str = concat!(
    r#"Cannot find (?:module|package) '([^']+)'|Failed to resolve import "([^"]+)""#,
    r#"|Failed to load url (\S+)|Package import specifier "([^"]+)"|No such built-in module: (\S+)"#,
    r#"|is not defined by "exports" in (.+?package\.json)|specifier in "([^"]+)" package"#
);
const NO_EXPORT: &str = concat!(
    r#"[Tt]he requested module '([^']+)' (?:does not provide|is a CommonJS)"#,
    r#"|'"([^"]+)"' has no (?:exported member|default export)"#,
    r"|(?:Export named '[^']+' not found|Missing 'default' export) in module '([^']+)'"
);
const NO_MEMBER: &str = concat!(
    r"Could not locate module \S+ mapped as|\bTS(?:2339|2551|2353|2554)\b",
    r"|^Property `.*` does not exist in the provided object|^The property .* is not defined on the",
    r"|^\S+ does not exist$|^The argument 'methodName' must be a method"
);
const NO_NAME: &str = r"\bTS(?:2304|2552|2582)\b|^Cannot find name '|^Invalid Chai property";
const NO_SNAPSHOT: &str = r"(?s)^the snapshot `.*` does not exist|New snapshot was not written";
const NOT_CALLABLE: &str = r"^(.+?) is not a (?:function|constructor)";
const UNPARSED: &str = concat!(
    r"Parse failure|PARSE_ERROR|Transform failed|Failed to parse source",
    r"|encountered an unexpected token|SyntaxError|Syntax Error"
);
/// It also takes the pieces of a broken statement for unknown names.
const UNPARSED_BY_TSC: &str = r"\bTS1[01][0-8]\d\b";

pub fn of(fault: &Fault, moment: Moment, test_file: &str, sources: &Sources) -> Cause {
    let message = fault.message.as_str();
    let is_loading = moment == Moment::Loading;
    let is_syntax =
        fault.name.contains("Syntax") && !message.contains("JSON") || matches(UNPARSED, message);
    if fault.timeout {
        Cause::Timeout
    } else if matches(NO_SNAPSHOT, message) {
        Cause::Setup
    } else if fault.name == "TypeCheckError" {
        // Types that do not fit yet are what a type test is for, and what a new parameter causes.
        let unfit = if is_loading || fault.hook { Cause::MissingOwnName } else { Cause::Assertion };
        missing(fault, test_file, sources).unwrap_or(unfit)
    } else if fault.assertion {
        Cause::Assertion
    } else if is_loading && matches(UNPARSED_BY_TSC, message) {
        Cause::Syntax
    } else if let Some(cause) = missing(fault, test_file, sources) {
        let is_masking = cause == Cause::MissingOwnName && sources.inspect;
        is_masking.then(|| unknown_library(test_file, sources)).flatten().unwrap_or(cause)
    } else if is_loading && is_syntax {
        Cause::Syntax
    } else if matches(STUB, message) || matches(STUB, &fault.name) {
        Cause::Stub
    } else if is_loading || fault.hook {
        Cause::Setup
    } else {
        Cause::Raised
    }
}

/// The cause, if the error says that a module or a name does not exist.
fn missing(fault: &Fault, test_file: &str, sources: &Sources) -> Option<Cause> {
    let message = fault.message.as_str();
    let owner = |specifier| sources.modules.owner(specifier, sources.builtins);
    let thrown_in_test = || fault.frames(sources).next().filter(|frame| frame.file == test_file);
    if let Some(specifier) = first_group(NO_MODULE, message) {
        return Some(match owner(specifier) {
            // The file is there, and the import lacks its extension.
            Owner::Project if message.contains("Did you mean to import") => Cause::Setup,
            Owner::Project => Cause::MissingOwnName,
            Owner::Library => Cause::UnknownName,
            Owner::Nobody(name) => Cause::UnknownLibrary(name),
        });
    }
    let is_own = if let Some(specifier) = first_group(NO_EXPORT, message) {
        owner(specifier) == Owner::Project
    } else if matches(NO_NAME, message) {
        false
    } else if matches(NO_MEMBER, message) {
        true
    } else if fault.name == "ReferenceError" {
        thrown_in_test().map(|_| false)?
    } else {
        let callee = first_group(NOT_CALLABLE, message)?;
        is_own_callee(callee, test_file, thrown_in_test()?.line, sources)
    };
    Some(if is_own { Cause::MissingOwnName } else { Cause::UnknownName })
}

/// Compilers rename imports, so the start of `a.b.c` is read from the source, not the message.
fn is_own_callee(callee: &str, file: &str, line: u32, sources: &Sources) -> bool {
    let mut names = callee.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$'));
    let (Some(source), Some(member)) = (sources.read(file), names.rfind(|name| !name.is_empty()))
    else {
        return true;
    };
    let start = source.start_of_chain(line, member).unwrap_or(member);
    match source.imports().iter().find(|import| import.names.contains(&start)) {
        Some(import) => sources.modules.owner(import.specifier, sources.builtins) == Owner::Project,
        None => !is_one_of(start, GLOBALS),
    }
}

/// Loading stops at the first missing module, which hides the imports after it.
fn unknown_library(file: &str, sources: &Sources) -> Option<Cause> {
    let source = sources.read(file)?;
    let imports = source.imports();
    let mut real = imports.iter().filter(|import| !source.mocks(import.specifier));
    real.find_map(|import| match sources.modules.owner(import.specifier, sources.builtins) {
        Owner::Nobody(name) => Some(Cause::UnknownLibrary(name)),
        _ => None,
    })
}
