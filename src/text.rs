//! Text from outside, made safe to keep and to show.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// The start of `text` in at most `limit` bytes, cut between characters.
pub fn head(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end])
}

/// The end of `text` in at most `limit` bytes, cut between characters.
pub fn tail(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let start = text.ceil_char_boundary(text.len() - limit.saturating_sub('…'.len_utf8()));
    format!("…{}", &text[start..])
}

/// The end of a log of any size, as plain text. Empty if it cannot be read.
pub fn tail_of_file(path: &Path, limit: usize) -> String {
    let read = || -> std::io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        let window = 2 * limit as u64;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(window)))?;
        let mut bytes = Vec::new();
        file.take(window).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    tail(plain(&String::from_utf8_lossy(&read().unwrap_or_default())).trim(), limit)
}

/// Drops colours and control characters, so that text cannot steer a terminal.
pub fn plain(text: &str) -> String {
    let stripped = anstream::adapter::strip_str(text).to_string();
    stripped.chars().filter(|c| !steers(*c) || *c == '\n').collect()
}

/// [`plain`], on one line.
pub fn line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line with its control characters spelled out, for code, where they would be worth seeing.
pub fn visible(text: &str) -> String {
    let shown = |c: char| if steers(c) { c.escape_unicode().to_string() } else { c.to_string() };
    text.chars().map(shown).collect()
}

/// Control characters, and those that turn the direction of writing around.
pub fn steers(c: char) -> bool {
    c.is_control() && c != '\t' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Puts a space into whatever a CI service would obey in a log: GitHub's `::name::` at the start
/// of a line, and anywhere its `##[`, Azure's `##vso[` and TeamCity's `##teamcity[`.
pub fn without_ci_commands(text: &str) -> String {
    static COMMAND: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?mi)(^\s*:)(:)|(##)((?:vso|teamcity)?\[)").ok());
    COMMAND
        .as_ref()
        .map_or(text.into(), |it| it.replace_all(text, "${1}${3} ${2}${4}"))
        .into_owned()
}

/// The pieces of `text`, and whether each is quoted in backticks. Stray backticks quote nothing.
pub fn quotes(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    [false, true].into_iter().cycle().zip(text.split(move |c| is_paired && c == '`'))
}

/// What stands in backticks, or after one that is never closed.
pub fn quoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// The runs of letters, digits and underscores.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_character(c)).filter(|word| !word.is_empty())
}

pub fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `1 test`, `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many are left out.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.map(|candidate| (strsim::jaro_winkler(typed, candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(head("字段字段", 10), "字段…");
        assert_eq!(tail("字段字段", 7), "…段");
        assert_eq!(head("short", 5), "short");
    }

    #[test]
    fn escape_sequences_are_dropped() {
        assert_eq!(plain("\x1b[31mred\x1b[0m\r\n\x07ne\u{202e}xt"), "red\nnext");
    }
}
