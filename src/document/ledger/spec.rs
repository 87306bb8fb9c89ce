//! A test specification: cases with ids, as table rows, headings, list items or bold titles.
//! In a table of cases, a row needs no id.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Ledger;
use crate::document::Language;
use crate::document::criteria::id::key;
use crate::document::markup::{self, mentions};
use crate::document::tracker::id::{self, NAMED};
use crate::domain::{Bug, State};
use crate::paths::file_name;

const MANUAL: [&str; 2] = ["cannot be automated", "无法自动化"];

#[derive(Clone, Debug, PartialEq)]
pub struct SpecCase {
    pub id: String,
    /// All that the specification says about it.
    pub text: String,
}

impl SpecCase {
    pub(super) fn id_in_its_file(&self) -> &str {
        self.id.split_once("_spec").map_or(&self.id, |(own, _)| own)
    }

    /// The line that it begins with, if that does not have its id.
    pub fn line_without_id(&self) -> Option<&str> {
        let line = self.text.lines().nth(self.text.trim_start().starts_with('|').into())?;
        (!line.contains(&self.id)).then_some(line)
    }

    pub fn is_about(&self, bug: &Bug) -> bool {
        // A bare number in a case is a value.
        let names_it = id::is_named(&bug.id) && mentions(&self.text, &bug.id);
        bug.is_called(&self.id) || mentions(&bug.entry, &self.id) || names_it
    }
}

/// A case that no test covers. Without an excuse, it blocks the release.
pub struct NotRun {
    pub case: String,
    pub excuse: Option<Excuse>,
}

pub enum Excuse {
    /// With the test-engineer's reason.
    Manual(String),
    /// A test would only find this bug again.
    KnownBug(String),
    Waived,
}

impl NotRun {
    pub fn describe(&self, language: Language) -> String {
        let why = match &self.excuse {
            None => return self.case.clone(),
            Some(Excuse::Manual(why)) => format!("{}: {why}", language.pick(MANUAL[0], MANUAL[1])),
            Some(Excuse::KnownBug(id)) => format!("{} {id}", language.pick("waits for", "等待")),
            Some(Excuse::Waived) => language.pick("waived", "人工豁免").to_owned(),
        };
        format!("{} ({why})", self.case)
    }
}

impl Ledger {
    /// Why no test is to be written for `case`, if the files give a reason.
    pub fn excuse_for(&self, case: &SpecCase) -> Option<Excuse> {
        let is_open = |bug: &&Bug| !bug.state.is_settled() || bug.state == State::ProductIssue;
        let bug = self.tracker.bugs().iter().filter(is_open).find(|bug| case.is_about(bug));
        let waived = self.is_waived(&case.id).then_some(Excuse::Waived);
        bug.map(|bug| Excuse::KnownBug(bug.id.clone())).or(waived)
    }

    pub(super) fn is_waived(&self, name: &str) -> bool {
        self.entries.iter().any(|it| it.bug == name && !it.waiver.is_empty())
    }

    /// Why `case` cannot be automated, if the last final report says so.
    pub fn reported_as_manual(&self, case: &SpecCase) -> Option<String> {
        let starts = MANUAL.map(|words| format!("- {} ({words}: ", case.id));
        let why = |line: &str| {
            let rest = starts.iter().find_map(|start| line.strip_prefix(start))?;
            Some(markup::unescape(rest.strip_suffix(')')?))
        };
        self.report.lines().find_map(why)
    }
}

/// The cases of all files, and the files that have more than a title and yet no case. An id that
/// files use for different cases gets its file's name after it, so that no test stands for both.
pub(super) fn read(paths: &[String], texts: &[String]) -> (Vec<SpecCase>, Vec<String>) {
    let by_file: Vec<_> = texts.iter().map(|text| cases(text)).collect();
    let mut texts_of = HashMap::<_, HashSet<_>>::new();
    for case in by_file.iter().flatten() {
        texts_of.entry(key(&case.id)).or_default().insert(case.text.clone());
    }
    let (mut all, mut ids, mut without_cases) = (Vec::new(), HashSet::new(), Vec::new());
    for ((path, text), cases) in paths.iter().zip(texts).zip(by_file) {
        let mut lines = text.lines().filter(|line| line.contains(char::is_alphanumeric));
        if cases.is_empty()
            && (lines.next().is_some_and(|it| !it.starts_with("# ")) || lines.next().is_some())
        {
            without_cases.push(path.clone());
        }
        for mut case in cases {
            if texts_of[&key(&case.id)].len() > 1 {
                case.id += &suffix_for(path, paths);
            }
            all.extend(ids.insert(case.id.clone()).then_some(case));
        }
    }
    (all, without_cases)
}

/// `_spec_ui` for `test-spec-ui.md`, and then its folder if another of `paths` has that name too.
fn suffix_for(path: &str, paths: &[String]) -> String {
    let name = file_name(path);
    let has_namesake =
        paths.iter().any(|it| it != path && file_name(it).eq_ignore_ascii_case(name));
    let folder = path.strip_suffix(name).filter(|_| has_namesake).unwrap_or_default();
    let stem = name.to_lowercase().replacen("test-", "", 1).replace(".md", "");
    format!("_{}", markup::words(&format!("{stem} {folder}")).replace(' ', "_"))
}

/// A case may stand in an overview and again in full. An id that two sections use in the same
/// form and for different words is two cases.
pub(super) fn cases(text: &str) -> Vec<SpecCase> {
    let (parts, mut first, mut ambiguous) = (parts(text), HashMap::new(), HashSet::new());
    for part in &parts {
        let earlier = *first.entry((&part.case.id, part.form)).or_insert(part);
        if earlier.title != part.title && earlier.case.text != part.case.text {
            ambiguous.insert(part.case.id.clone());
        }
    }
    let (mut cases, mut places) = (Vec::<SpecCase>::new(), HashMap::new());
    for Part { mut case, title, .. } in parts {
        if ambiguous.contains(&case.id) {
            case.id += &format!("_spec_{}", digest(title));
        }
        let place = *places.entry(case.id.clone()).or_insert(cases.len());
        match cases.get_mut(place) {
            Some(earlier) => earlier.text.extend(["\n", &case.text]),
            None => cases.push(case),
        }
    }
    cases
}

/// One place that tells of a case.
struct Part<'a> {
    case: SpecCase,
    /// The last heading, which may be its own.
    title: &'a str,
    /// Its table's header, or its heading's level. A list item has neither.
    form: (&'a str, Option<usize>),
}

/// How far a case's text goes.
#[derive(Clone, Copy)]
enum Extent {
    /// To the next heading of this level or above.
    Section(usize),
    /// Over the lines that are indented further.
    Item(usize),
}

fn parts(text: &str) -> Vec<Part<'_>> {
    const UNDER_ANY_HEADING: usize = 7;
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let mark = r"#+|\||[-*+](?: \[.\])?|[0-9]+[.)]|\*\*";
        let lead = r"(?:[0-9][0-9.]*\s*\|?)?[^\p{L}\p{N}|#]*(?:(?i:test case|case|test|测试用例|用例)[\s:：]+)?";
        markup::pattern(&format!(r"^\s*(?:{mark})\s*{lead}({NAMED})(?-u:\b)(.*)"))
    });
    let mut parts = Vec::<Part>::new();
    // The cases that go on at this line, the outermost first.
    let (mut header, mut open) = ("", Vec::<(usize, Extent)>::new());
    let (mut title, mut above, mut headers_over_ids) = ("", "", HashSet::new());
    for line in markup::lines(text).map(|line| &text[line]) {
        above = header_of(line, above);
        headers_over_ids.extend((!above.is_empty() && START.is_match(line)).then_some(above));
    }
    for line in markup::lines(text).map(|line| &text[line]) {
        let (content, start) = (line.trim_start(), START.captures(line));
        let (indent, is_row) = (line.len() - content.len(), content.starts_with('|'));
        let level = match line.len() - line.trim_start_matches('#').len() {
            0 => (start.is_some() && line.starts_with("**")).then_some(UNDER_ANY_HEADING),
            level => Some(level),
        };
        header = header_of(line, header);
        title = if level.is_some() { line } else { title };
        open.retain(|(_, extent)| match *extent {
            Extent::Section(own) => level.is_none_or(|level| level > own),
            Extent::Item(own) => indent > own || content.is_empty(),
        });
        let outer = open.last().and_then(|(at, _)| parts.get_mut(*at)).map(|it| &mut it.case);
        // Inside a case, an id may only point to a bug, a requirement or another case.
        let is_case = |found: &Captures| {
            let is_reference = |outer: &&mut SpecCase| {
                id::series(&outer.id) == id::series(&found[1])
                    || id::says_bug(&found[1])
                    || !found[2].contains(char::is_alphanumeric)
            };
            level.is_some() || !outer.as_ref().is_some_and(is_reference)
        };
        let made_up_id = || {
            let is_of_cases = headers_over_ids.contains(header) || has_expectations(header);
            // A row with only its first cell is a subtitle or a spare number.
            let is_filled = cells(line).skip(1).any(|it| !it.trim_matches(['-', ':']).is_empty());
            // Its number would not do: a new row above it would be given its id, and so its test.
            let values = Vec::from_iter(cells(line).skip(is_numbered(header).into()));
            (outer.is_none() && line != header && is_of_cases && is_filled)
                .then(|| digest(&format!("{title}{values:?}")))
        };
        let id = start.filter(is_case).map(|found| found[1].to_owned());
        match id.or_else(|| Some(format!("SPEC-ROW-{}", made_up_id()?))) {
            Some(id) => {
                let text = if is_row { format!("{header}\n{line}") } else { line.to_owned() };
                open.push((parts.len(), level.map_or(Extent::Item(indent), Extent::Section)));
                parts.push(Part { case: SpecCase { id, text }, title, form: (header, level) });
            }
            None => outer.into_iter().for_each(|case| case.text.extend(["\n", line])),
        }
    }
    parts.iter_mut().for_each(|it| it.case.text.truncate(it.case.text.trim_end().len()));
    parts
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim().strip_prefix('|').into_iter().flat_map(|it| it.split('|')).map(str::trim)
}

/// `above` is the header of the line before. Empty outside a table.
fn header_of<'a>(line: &'a str, above: &'a str) -> &'a str {
    match line.trim_start().starts_with('|') {
        true if above.is_empty() => line,
        true => above,
        false => "",
    }
}

/// Whether its first column counts the rows, and is not their input.
fn is_numbered(header: &str) -> bool {
    let names = ["", "id", "no", "nr", "number", "case", "编号", "序号"];
    cells(header).next().is_some_and(|it| names.contains(&&*markup::words(it)))
}

fn has_expectations(header: &str) -> bool {
    static COLUMN: LazyLock<Regex> = LazyLock::new(|| {
        let what = "result|output|outcome|behaviou?r|value|response|status|error";
        markup::pattern(&format!(
            "^(?:预期|期望|expect\\w* (?:{what})|(?:expect\\w*|(?:test )?case|scenario|output|(?:测试)?用例|场景|输出)$)"
        ))
    });
    let labels = Vec::from_iter(cells(header).map(markup::words));
    labels.iter().any(|it| COLUMN.is_match(it))
        || ["input", "result"].iter().all(|label| labels.iter().any(|it| it == label))
}

/// Digits, which stay one word in a test's name.
fn digest(text: &str) -> String {
    let [a, b, c, d, ..] = sha1_smol::Sha1::from(text).digest().bytes();
    (u32::from_be_bytes([a, b, c, d]) % 90_000_000 + 10_000_000).to_string()
}
