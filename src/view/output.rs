//! The way out to stdout, stderr and a report's file. Whoever wrote a text, it shows no secret
//! there, and gives no command to a terminal or a CI service.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::error::{Cannot, Result};
use crate::{secrets, text};

/// The styles that [`super::paint`] uses.
static STYLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\x1b\[(?:[012]|3[1-6])m").ok());

pub fn to_stdout(text: &str) -> io::Result<()> {
    write(anstream::stdout(), &sanitized(text))
}

pub fn to_stderr(text: &str) -> io::Result<()> {
    write(anstream::stderr(), &sanitized(text))
}

pub fn to_file(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text::plain(&sanitized(text))).cannot("write", path)
}

pub fn json_to_stdout(data: &impl Serialize) -> io::Result<()> {
    write(io::stdout(), &sanitized_json(data)?)
}

/// A reader that has gone away, as `head` does, has all that it wants.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|cause| if cause.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) })
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    unless_reader_left(stream.write_all(text.as_bytes()).and_then(|()| stream.flush()))
}

fn sanitized(text: &str) -> String {
    let line = |line: &str| {
        let styles = STYLE.iter().flat_map(|it| it.find_iter(line)).map(|it| it.as_str());
        let pieces: Vec<_> = STYLE.iter().flat_map(|it| it.split(line)).map(text::plain).collect();
        // A style in the middle could hide either from a search, and is stripped for a log.
        let bare = pieces.concat();
        let safe = text::without_ci_commands(&secrets::redact(&bare));
        if safe != bare {
            return safe;
        }
        pieces.into_iter().zip(styles.chain([""])).map(|(piece, style)| piece + style).collect()
    };
    secrets::redact(text).split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// No line of it can begin with `::`. The other commands get an escape that a parser undoes.
fn sanitized_json(data: &impl Serialize) -> io::Result<String> {
    let mut value = serde_json::to_value(data)?;
    secrets::redact_json(&mut value);
    let mut json = String::new();
    for c in format!("{value:#}\n").replace("##", "#\\u0023").chars() {
        match text::steers(c) && c != '\n' {
            true => json += &format!("\\u{:04x}", u32::from(c)),
            false => json.push(c),
        }
    }
    Ok(json)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::{BAD, FAINT, paint};

    #[test]
    fn text_keeps_our_styles_and_gives_no_command() {
        let styled = format!("{} a::b {}\n## Title\n", paint(BAD, "no"), paint(FAINT, "x"));
        assert_eq!(sanitized(&styled), styled);
        for (text, shown) in [
            ("a\n  ::error file=x::b", "a\n  : :error file=x::b"),
            ("\x1b[31m:\x1b[0m:stop-commands::x", ": :stop-commands::x"),
            ("a\r::error::b\x1b[2J\x1b]0;title\x07", "a::error::b"),
            ("a ##[error]b ###vso[task.complete]", "a ## [error]b ### vso[task.complete]"),
            ("##teamcity[buildStop]", "## teamcity[buildStop]"),
        ] {
            assert_eq!(sanitized(text), shown);
        }
    }

    #[test]
    fn json_gives_no_command_and_reads_the_same() {
        let data = serde_json::json!({"a": "\\##[error] ###[x] ###vso[y]\n::error::\u{9b}2J"});
        let json = sanitized_json(&data).unwrap();
        assert!(!json.contains("##") && !json.contains('\u{9b}'), "{json}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), data);
    }
}
