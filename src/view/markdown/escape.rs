//! Text from agents, tests and commits must not become markup, links or mentions.

use crate::{secrets, text};

/// Once it is escaped, a secret could no longer be found.
fn line(text: &str) -> String {
    text::line(&secrets::redact(text))
}

pub(super) fn escape(text: &str) -> String {
    let escaped = |c: char| match c {
        '@' => "@\u{200b}".to_owned(),
        c if "\\`*_[]<>&|~#!$".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    let text: String = line(text).chars().map(escaped).collect();
    text.replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}

pub(super) fn code(text: &str) -> String {
    match text::head(&line(text), 400).replace('`', "'").as_str() {
        "" => String::new(),
        text => format!("`{text}`"),
    }
}

/// Keeps what is quoted in backticks as code, where nothing is markup.
pub(super) fn prose(text: &str) -> String {
    with_code(text, "|")
}

/// In a table, a bar ends the cell even inside code.
pub(super) fn cell(text: &str) -> String {
    with_code(text, "\\|")
}

fn with_code(text: &str, bar: &str) -> String {
    let text = line(text);
    let piece = |(is_code, piece): (bool, &str)| {
        if is_code {
            return format!("`{}`", piece.replace('|', bar));
        }
        let space = |is_there| if is_there { " " } else { "" };
        let is_blank = piece.trim().is_empty();
        let (before, after) = (piece.starts_with(' '), piece.ends_with(' ') && !is_blank);
        format!("{}{}{}", space(before), escape(piece), space(after))
    };
    text::quotes(&text).map(piece).collect()
}

/// A block whose fence is longer than any that its lines could close it with.
pub(super) fn fenced(language: &str, body: &str) -> String {
    let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_stays_code_and_stray_backticks_open_nothing() {
        assert_eq!(prose("use `--allow a_b` `x` on *it*"), "use `--allow a_b` `x` on \\*it\\*");
        assert_eq!(prose("` <b> `` <i> `"), "\\` \\<b\\> \\`\\` \\<i\\> \\`");
    }

    #[test]
    fn a_bar_stays_in_its_cell() {
        assert_eq!(cell("`a || b` | c"), r"`a \|\| b` \| c");
    }

    #[test]
    fn an_address_is_no_link() {
        assert_eq!(escape("http://a www.b"), "http:\u{200b}//a www\u{200b}.b");
    }
}
