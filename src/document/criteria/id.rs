//! The ids that authors give their criteria.

/// These mark a criterion anywhere in a story. Others do so only among the criteria.
const KNOWN: &[&str] = &["AC", "FR", "NFR", "REQ", "BR", "INV", "PROP", "P", "R"];
const STANDARDS: &[&str] = &["UTF", "SHA", "ISO", "RFC", "HTTP", "CRC", "AES", "CVE", "PEP"];

pub struct OwnId<'a> {
    pub id: String,
    /// What the line says after it.
    pub rest: &'a str,
    pub is_known: bool,
    /// Punctuation or emphasis sets it off, so that it is not the subject of a sentence.
    pub is_set_off: bool,
}

/// The id that opens `text`: `AC-1: …`, `**FR-001** …`, `[AC 2.1] …`.
pub fn opening(text: &str) -> Option<OwnId<'_>> {
    let start = text.trim_start_matches(['*', '_', '`', '[', '(', '【', '@']);
    let after_letters = start.trim_start_matches(char::is_alphabetic);
    let prefix = start.strip_suffix(after_letters)?;
    let is_ac = prefix.eq_ignore_ascii_case("AC");
    let digits = after_letters.trim_start_matches(['-', '‑', '–', '_', ' ', '#']);
    let joint = after_letters.strip_suffix(digits)?;
    let (number, after) = split_number(digits)?;

    let is_hyphened = joint.chars().count() == 1 && joint != " ";
    let is_known = is_ac || KNOWN.contains(&prefix) && (is_hyphened || prefix.len() > 1);
    let is_capitals =
        (1..=5).contains(&prefix.chars().count()) && prefix.chars().all(char::is_uppercase);
    let is_range = ["..", "…", ",", "/", "-", "–"].iter().any(|mark| {
        after.strip_prefix(mark).is_some_and(|rest| !rest.starts_with(' ') || *mark == ",")
    });
    if is_range || !(is_known || is_capitals && joint != " " && !STANDARDS.contains(&prefix)) {
        return None;
    }
    let closed = after.trim_start_matches(['*', '_', '`', ']', ')', '】']);
    let marked = closed.trim_start().strip_prefix([':', '：', '·', '.', '—', '–', '-', '|', '、']);
    let marked =
        marked.filter(|rest| !closed.trim_start().starts_with('-') || rest.starts_with(' '));
    let is_set_off = marked.is_some() || closed != after || start != text || after.is_empty();
    let joint = if joint.is_empty() { "" } else { "-" };
    (is_known || is_set_off && (is_hyphened || marked.is_some())).then(|| OwnId {
        id: format!("{}{joint}{number}", prefix.to_uppercase()),
        rest: marked.unwrap_or(closed).trim(),
        is_known,
        is_set_off,
    })
}

/// Splits `2.1b: text` after `2.1b`.
fn split_number(text: &str) -> Option<(&str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut rest = text.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    while let Some(more) = rest.strip_prefix(['.', '-']).filter(|more| more.starts_with(is_digit)) {
        rest = more.trim_start_matches(is_digit);
    }
    let rest = rest.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(rest);
    let number = text.strip_suffix(rest)?;
    (!rest.starts_with(|c: char| c.is_ascii_alphanumeric())).then_some((number, rest))
}

/// The same for `AC-1`, `ac1` and `AC-01`, which a test's name cannot tell apart.
pub fn key(id: &str) -> String {
    let numbers = id.trim_start_matches(char::is_alphabetic);
    let parts = numbers.split(['-', '.', '_']).filter(|part| !part.is_empty());
    let parts: Vec<_> = parts.map(|part| part.trim_start_matches('0')).collect();
    format!("{} {}", id.strip_suffix(numbers).unwrap_or_default(), parts.join(".")).to_lowercase()
}
