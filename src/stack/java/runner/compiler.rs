//! What javac refused, and whether the project's own code could mend it.

use std::collections::BTreeSet;
use std::path::Path;

use super::selection::package_of;
use crate::domain::{Cause, Failure, LoadError};
use crate::harness::files;
use crate::pattern::{compiled, is_one_of};
use crate::stack::java::conventions::CONVENTIONS;
use crate::text;

const MOST_ERRORS: usize = 100;
/// Names whose absence means a forgotten import, or a slip about a library.
const LIBRARY_TYPES: &str = "String Object Integer Long Double Math List ArrayList Map HashMap Set \
    HashSet Optional Arrays Collections Stream Collectors BigDecimal LocalDate Instant Duration \
    IOException Test BeforeEach AfterEach DisplayName Nested ParameterizedTest CsvSource \
    ValueSource MethodSource Assert Assertions BigInteger RoundingMode LocalDateTime LocalTime \
    ZonedDateTime OffsetDateTime ZoneId ZoneOffset ChronoUnit DateTimeFormatter TimeUnit Path Paths \
    Files StandardCharsets LinkedList LinkedHashMap LinkedHashSet TreeMap TreeSet ArrayDeque \
    Iterator Comparator Objects Locale IntStream AtomicInteger AtomicBoolean AtomicReference \
    CompletableFuture ByteArrayInputStream ByteArrayOutputStream StringReader StringWriter \
    NoSuchElementException Arguments Mockito ArgumentCaptor";
// javac also speaks Chinese.
const NOT_FOUND: &[&str] = &["cannot find symbol", "找不到符号"];
const SYNTAX: &[&str] = &[
    "' expected",
    "> expected",
    "enum, or record expected",
    "or enum expected",
    "illegal start",
    "illegal character",
    "not a statement",
    "unclosed",
    "reached end of file",
    "需要'",
    "非法",
];
/// A member exists, but not in the form that the test asks for.
const MISMATCHES: &[&str] = &[
    "cannot be applied to",
    "no suitable ",
    "incompatible types",
    "invalid method reference",
    "does not override",
    "has private access",
    "is never thrown",
    "'void' type not allowed",
    "static context",
    "应用到给定类型",
    "找不到合适的",
    "不兼容的类型",
];

struct Diagnostic {
    file: String,
    line: u32,
    message: String,
    /// The `symbol:` and `location:` lines, without their labels.
    details: Vec<String>,
}

/// `files` are the project's own.
pub fn errors(log: impl Iterator<Item = String>, root: &Path, files: &[String]) -> Vec<LoadError> {
    let describe = |diagnostic: Diagnostic| {
        let text = files::text(root.join(&diagnostic.file));
        let statement = text.lines().nth(diagnostic.line.saturating_sub(1) as usize);
        let statement = statement.unwrap_or_default().trim();
        let cause = FailedFile { text: &text, statement, files }.cause(&diagnostic);
        let Diagnostic { file, line, message, details } = diagnostic;
        let failure = Failure {
            test: file.clone(),
            file: file.clone(),
            line: Some(line),
            assertion: statement.to_owned(),
            message: [message, details.join(", in ")].join(": ").trim_end_matches(": ").to_owned(),
            ..Failure::default()
        };
        LoadError { file: Some(file), cause, failure: failure.bounded() }
    };
    diagnostics(log, root).into_iter().map(describe).collect()
}

fn diagnostics(log: impl Iterator<Item = String>, root: &Path) -> Vec<Diagnostic> {
    let maven = r"\[ERROR\] (/.+?\.java):\[(\d+)[\d,]*\] (?:error: )?(.*)";
    let gradle = r"\s*(/.+?\.java):(\d+): (?:error|错误): (.*)";
    let kotlin = r"(?:e:|\[ERROR\]) (?:file://)?(/.+?\.kt): ?\(?(\d+)[\d:, )]*(.*)";
    let pattern = compiled(&format!("^(?:{maven}|{gradle}|{kotlin})"));
    let (mut found, mut seen, mut is_open) = (Vec::<Diagnostic>::new(), BTreeSet::new(), false);
    for printed in log {
        let start = pattern.as_ref().and_then(|start| start.captures(&printed));
        if let Some((_, [path, line, message])) = start.map(|parts| parts.extract()) {
            let file = Path::new(path).strip_prefix(root).ok().and_then(Path::to_str);
            let (file, line) = (file.unwrap_or(path).to_owned(), line.parse().unwrap_or(1));
            // Both tools repeat each error in their closing words.
            is_open = found.len() < MOST_ERRORS && seen.insert(printed.trim().to_owned());
            let message = message.to_owned();
            found.extend(is_open.then_some(Diagnostic {
                file,
                line,
                message,
                details: Vec::new(),
            }));
        } else if let Some(last) = found.last_mut().filter(|it| is_open && it.details.len() < 2)
            && let Some((label, detail)) = printed.trim_start_matches("[ERROR]").split_once(':')
            && matches!(label.trim(), "symbol" | "location" | "符号" | "位置")
        {
            last.details.push(detail.trim().to_owned());
        }
    }
    found
}

/// The file with an error.
struct FailedFile<'a> {
    text: &'a str,
    statement: &'a str,
    files: &'a [String],
}

impl FailedFile<'_> {
    fn cause(&self, diagnostic: &Diagnostic) -> Cause {
        let message = &diagnostic.message;
        let says = |signs: &[&str]| signs.iter().any(|sign| message.contains(sign));
        let package = message.strip_suffix(" does not exist").or(message.strip_suffix("不存在"));
        let package =
            package.map(|it| it.trim_start_matches("package ").trim_start_matches("程序包"));
        let cause = match (package, imported(self.statement)) {
            _ if says(SYNTAX) => return Cause::Syntax,
            (Some(path), _) | (_, Some(path)) => self.lack_of(path),
            _ if says(NOT_FOUND) => self.lack_of_symbol(&diagnostic.details),
            _ if says(MISMATCHES)
                && !message.contains(" assert")
                && self.statement.contains(['(', '@']) =>
            {
                Cause::MissingOwnName
            }
            _ => Cause::Setup,
        };
        // The code has to compile by itself.
        match cause {
            Cause::MissingOwnName if !CONVENTIONS.is_test_path(&diagnostic.file) => {
                Cause::UnknownName
            }
            cause => cause,
        }
    }

    /// `details` are like `method add(int)` and `variable cart of type shop.Cart`.
    fn lack_of_symbol(&self, details: &[String]) -> Cause {
        let last_word = |place: usize| {
            let head = details.get(place).and_then(|it| it.split(['(', '<']).next());
            let head = head.map(|it| it.split("的变量").next().unwrap_or(it));
            head.and_then(|it| it.rsplit([' ', '为']).next()).unwrap_or_default()
        };
        let (symbol, owner) = (last_word(0), last_word(1));
        let owner_name = owner.rsplit('.').next().unwrap_or(owner);
        let words = || text::identifiers(self.text);
        let is_here =
            owner.is_empty() || words().zip(words().skip(1)).any(|it| it == ("class", owner_name));
        let imports = || self.text.lines().filter_map(imported);
        let import_of = |name: &str| imports().find(|path| path.rsplit('.').next() == Some(name));
        let name = if is_here { symbol } else { owner };
        let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
        let is_type = name.starts_with(char::is_uppercase) && !is_constant;
        let is_own_class_glob = |path: &&str| {
            path.ends_with(".*") && path.contains(char::is_uppercase) && self.is_own(path)
        };
        let is_own = match import_of(name) {
            Some(path) if is_here => return self.lack_of(path),
            Some(path) => self.is_own(path),
            None if name.contains('.') || !is_here && !is_type => self.is_own(name),
            None if is_type && is_here && self.lacks_import_of(name) => false,
            None if is_type => !is_one_of(name, LIBRARY_TYPES),
            None => !name.starts_with("assert") && imports().any(|path| is_own_class_glob(&path)),
        };
        if is_own { Cause::MissingOwnName } else { Cause::UnknownName }
    }

    /// The project has the class already, or it is an annotation, which is a library's as a rule.
    fn lacks_import_of(&self, name: &str) -> bool {
        let (file, annotation) = (format!("/{name}.java"), format!("@{name}"));
        self.files.iter().any(|it| it.ends_with(&file)) || self.statement.contains(&annotation)
    }

    fn lack_of(&self, path: &str) -> Cause {
        let package = path.split('.').take_while(|part| part.starts_with(char::is_lowercase));
        match self.is_own(path) {
            true => Cause::MissingOwnName,
            false => Cause::UnknownLibrary(package.collect::<Vec<_>>().join(".")),
        }
    }

    /// Whether a package or a class starts as one of the project's does: with its organisation.
    fn is_own(&self, path: &str) -> bool {
        let parts: Vec<_> = path.split('.').collect();
        let length = match parts.as_slice() {
            [first, ..] if first.starts_with(char::is_uppercase) => return true,
            ["java" | "javax", ..] => return false,
            [_, "github" | "gitlab" | "apache" | "google", ..] => 3,
            [first, ..] if first.len() <= 3 => 2,
            _ => 1,
        };
        let start = parts.get(..length).unwrap_or(&parts);
        let folder = format!("/java/{}/", start.join("/"));
        package_of(self.text)
            .is_some_and(|own| own.split('.').collect::<Vec<_>>().starts_with(start))
            || self.files.iter().any(|file| file.contains(&folder))
    }
}

fn imported(line: &str) -> Option<&str> {
    let path = line.trim().strip_prefix("import ")?.split(';').next()?;
    Some(path.trim_start_matches("static ").trim())
}
