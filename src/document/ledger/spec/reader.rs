//! Finds the cases in a specification's text: table rows, headings, list items or bold titles.
//! Whatever else it says may hold cases too, and is handed on by section.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::SpecCase;
use crate::document::lines::{self, Shape};
use crate::document::markup;
use crate::document::tracker::id::{self, NAMED};

/// A case may stand in an overview and again in full. An id that two sections use in the same
/// form and for different words is two cases.
pub fn cases(text: &str) -> Vec<SpecCase> {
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

struct Line<'a> {
    text: &'a str,
    /// A heading's.
    level: Option<usize>,
    /// The last heading, which may be the line itself.
    title: &'a str,
    is_of_a_case: bool,
}

fn parts(text: &str) -> Vec<Part<'_>> {
    const UNDER_ANY_HEADING: usize = 7;
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let mark = r"#+|\||[-*+](?: \[.\])?|[0-9]+[.)]|\*\*";
        let lead = r"(?:[0-9][0-9.]*\s*\|?)?[^\p{L}\p{N}|#]*(?:(?i:test case|case|test|测试用例|用例)[\s:：]+)?";
        markup::pattern(&format!(r"^\s*(?:{mark})\s*{lead}((?:{NAMED})(?:\.[0-9]+)*)(?-u:\b)(.*)"))
    });
    let (mut parts, mut lines) = (Vec::<Part>::new(), Vec::new());
    // The cases that go on at this line, the outermost first.
    let (mut header, mut open) = ("", Vec::<(usize, Extent)>::new());
    let (mut title, mut above, mut headers_over_ids) = ("", "", HashSet::new());
    for line in markup::lines(text).map(|line| &text[line]) {
        above = header_of(line, above);
        headers_over_ids.extend((!above.is_empty() && START.is_match(line)).then_some(above));
    }
    let code = lines::markdown(text).into_iter().filter(|it| it.shape == Shape::Code);
    let code: HashSet<_> = code.map(|it| it.number).collect();
    for (line, number) in markup::lines(text).map(|line| &text[line]).zip(1..) {
        let (content, start) = (line.trim_start(), START.captures(line));
        let (indent, is_row) = (line.len() - content.len(), content.starts_with('|'));
        let level = match line.len() - line.trim_start_matches('#').len() {
            _ if code.contains(&number) => None,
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
        let row_id = || {
            let is_of_cases = headers_over_ids.contains(header) || has_expectations(header);
            // A row with only its first cell is a subtitle or a spare number.
            let is_filled = cells(line).skip(1).any(|it| !it.trim_matches(['-', ':']).is_empty());
            // Its number would not do: a new row above it would be given its id, and so its test.
            let values = Vec::from_iter(cells(line).skip(has_number(header, line).into()));
            (outer.is_none() && line != header && is_of_cases && is_filled)
                .then(|| format!("SPEC-ROW-{}", digest(&format!("{title}{values:?}"))))
        };
        let id = start.filter(is_case).map(|found| found[1].to_owned());
        match id.or_else(row_id) {
            Some(id) => {
                let text = if is_row { format!("{header}\n{line}") } else { line.to_owned() };
                open.push((parts.len(), level.map_or(Extent::Item(indent), Extent::Section)));
                parts.push(Part { case: SpecCase { id, text }, title, form: (header, level) });
            }
            None => outer.into_iter().for_each(|case| case.text.extend(["\n", line])),
        }
        lines.push(Line { text: line, level, title, is_of_a_case: !open.is_empty() });
    }
    // A file in which no case is known is refused as a whole.
    if !parts.is_empty() {
        parts.extend(rest(&lines, &parts));
    }
    parts.iter_mut().for_each(|it| it.case.text.truncate(it.case.text.trim_end().len()));
    parts
}

/// What no case holds, as one part for each section. Only the introduction's prose is left out.
fn rest<'a>(lines: &[Line<'a>], known: &[Part]) -> Vec<Part<'a>> {
    static ROW_OR_ITEM: LazyLock<Regex> =
        LazyLock::new(|| markup::pattern(r"^\s*(?:\||(?:[-*+]|[0-9]+[.)])\s)"));
    static SPARE_ROW: LazyLock<Regex> =
        LazyLock::new(|| markup::pattern(r"^\s*\|[0-9\s]*(?:\|\s*){2,}$"));
    let headers: HashSet<_> = known.iter().map(|it| it.form.0).collect();
    let sections = Vec::from_iter(lines.chunk_by(|_, next| next.level.is_none()));
    let mut parts = Vec::new();
    for (at, section) in sections.iter().enumerate() {
        let Line { title, level, .. } = section[0];
        let is_introduction = at == 0 && level.is_none_or(|it| it == 1);
        let prose_from = match is_introduction {
            true => section.iter().take_while(|it| !it.is_of_a_case).count(),
            false => 0,
        };
        let is_left = |(at, it): &(usize, &Line)| {
            !it.is_of_a_case
                && it.level.is_none()
                && !headers.contains(it.text)
                && !SPARE_ROW.is_match(it.text)
                && (*at >= prose_from || ROW_OR_ITEM.is_match(it.text))
        };
        let left = Vec::from_iter(section.iter().enumerate().filter(is_left).map(|it| it.1.text));
        let has_words = |it: &&str| it.contains(char::is_alphanumeric);
        let (from, to) = (left.iter().position(has_words), left.iter().rposition(has_words));
        let body = from.zip(to).map(|(from, to)| left[from..=to].join("\n"));
        // A heading over nothing at all may be a case by itself.
        let is_bare = || {
            !is_introduction
                && section.iter().all(|it| !it.is_of_a_case)
                && sections.get(at + 1).is_none_or(|next| next[0].level <= level)
        };
        if let Some(body) = body.or_else(|| is_bare().then(String::new)) {
            let text = format!("{title}\n{body}").trim().to_owned();
            let case = SpecCase { id: format!("SPEC-TEXT-{}", digest(&text)), text };
            parts.push(Part { case, title, form: ("", level) });
        }
    }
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

/// Whether its first cell counts the rows, and is neither its input nor its name.
fn has_number(header: &str, row: &str) -> bool {
    let names = ["", "id", "no", "nr", "number", "case", "编号", "序号"];
    cells(header).next().is_some_and(|it| names.contains(&&*markup::words(it)))
        && cells(row).next().is_some_and(|it| !it.contains(char::is_alphabetic))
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
