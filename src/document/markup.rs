//! Text on its way out of a document, and into one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::{secrets, text};

pub(super) type Span = Range<usize>;

/// For patterns that are part of the program.
#[expect(clippy::expect_used, reason = "the tests use every pattern")]
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Each line's span without its ending, whichever ending that is.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Span> {
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let line = start..start + rest.find(['\r', '\n']).unwrap_or(rest.len());
        start = line.end + ending_at(text, line.end).len();
        Some(line)
    })
}

pub(super) fn ending_at(text: &str, offset: usize) -> &'static str {
    let endings = ["\r\r\n", "\r\n", "\n", "\r"];
    let rest = text.get(offset..).unwrap_or_default();
    endings.into_iter().find(|ending| rest.starts_with(ending)).unwrap_or_default()
}

/// `span` without the white space at its ends. A blank one keeps a space on its left.
pub(super) fn trimmed(text: &str, span: Span) -> Span {
    let inner = &text[span.clone()];
    if inner.trim().is_empty() {
        let at = span.start + usize::from(inner.starts_with(' '));
        return at..at;
    }
    span.start + (inner.len() - inner.trim_start().len())..span.start + inner.trim_end().len()
}

/// What a reader sees of a short Markdown value: no emphasis, link targets, tags or struck words.
pub(super) fn visible(value: &str) -> String {
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\[([^\]]*)\]\([^)]*\)|~~.*?~~|<(?:s|del)>.*?</(?:s|del)>|</?[a-zA-Z][^>]*>|[*`\u{200b}\u{feff}]|&nbsp;",
        )
    });
    HIDDEN.replace_all(value, "$1").trim().trim_matches('_').to_owned()
}

/// Lower-case words with single spaces between them, for looking a name up.
pub(super) fn words(value: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let lower: String = value.chars().filter(|c| !"'’".contains(*c)).map(narrow).collect();
    let lower = lower.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Whether a cell only says that it is empty.
pub(super) fn is_blank(value: &str) -> bool {
    value.chars().all(|c| c.is_whitespace() || "-–—/?".contains(c))
        || ["n/a", "tbd", "none", "无", "待定"].iter().any(|it| value.eq_ignore_ascii_case(it))
}

pub(super) fn is_icon(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

pub(super) fn one_line(value: &str) -> String {
    secrets::redact(&text::plain(value)).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Anyone's text as one line of Markdown that opens no cell, tag, comment or link.
pub(super) fn escape(value: &str) -> String {
    let line = one_line(value).replace('\\', r"\\");
    line.replace('|', r"\|").replace('<', r"\<").replace("](", r"]\(").replace("~~", r"\~\~")
}

pub(super) fn unescape(value: &str) -> String {
    static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([\\|<(~_*\[\]#])"));
    ESCAPED.replace_all(value, "$1").into_owned()
}

/// Anyone's text as one spreadsheet cell that is no formula.
pub(super) fn quote(value: &str) -> String {
    let line = one_line(value);
    let line = if line.starts_with(['=', '+', '-', '@']) { format!("'{line}") } else { line };
    // A spreadsheet may split on another separator than the file's own.
    if line.contains([',', ';', '|', '"']) {
        format!("\"{}\"", line.replace('"', "\"\""))
    } else {
        line
    }
}

pub(super) fn unquote(cell: &str) -> String {
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\"").trim().to_owned(),
        None => cell.to_owned(),
    }
}

/// Whether `text` holds this id of a bug or a test, and not just one that begins or ends alike.
pub fn mentions(text: &str, id: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || "_[/".contains(c);
    let id = id.split_whitespace().collect::<Vec<_>>().join(" ");
    let stands_alone = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + id.len()..]);
        let is_part = after.strip_prefix("::").is_some_and(|rest| rest.starts_with(goes_on));
        !before.ends_with(|c| goes_on(c) && c != '[')
            && !before.ends_with("::")
            && !after.starts_with(goes_on)
            && !is_part
    };
    !id.is_empty() && text.match_indices(&id).any(stands_alone)
}

/// The cells of a table's row.
pub(super) fn cells(text: &str, line: Span) -> Option<Vec<Span>> {
    let content = &text[line.clone()];
    let pipes = content.match_indices('|').filter(|(at, _)| !content[..*at].ends_with('\\'));
    let pipes: Vec<_> = pipes.map(|(at, _)| line.start + at).collect();
    let starts = [line.start].into_iter().chain(pipes.iter().map(|at| at + 1));
    let ends = pipes.iter().chain([&line.end]);
    let mut cells: Vec<_> = starts.zip(ends).map(|(from, to)| trimmed(text, from..*to)).collect();
    cells.pop_if(|last| Span::is_empty(last));
    if text[cells.first()?.clone()].trim_matches(['>', ' ']).is_empty() {
        cells.remove(0);
    }
    (!pipes.is_empty()).then_some(cells)
}

/// The ending of the first line.
pub(super) fn line_ending(text: &str) -> &'static str {
    let ending = lines(text).next().map(|line| ending_at(text, line.end));
    ending.filter(|ending| !ending.is_empty()).unwrap_or("\n")
}
