//! A Markdown file that provegreen adds to, and whose other bytes it leaves alone.

use crate::document::charset::Charset;
use crate::document::markup::{self, Span};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct Page {
    pub text: String,
    charset: Charset,
}

impl Page {
    /// A missing file is an empty page.
    pub fn read(path: &str, bytes: Option<Vec<u8>>) -> Result<Self> {
        let (charset, text) = Charset::decode(&bytes.unwrap_or_default()).ok_or_else(|| {
            Error::bad_input("this file is not text", "save it as UTF-8").at(path, None)
        })?;
        Ok(Self { text, charset })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.charset.encode(&self.text)
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        markup::lines(&self.text).map(|line| &self.text[line])
    }

    pub fn line_that_starts_with(&self, start: &str) -> Option<Span> {
        let at = self.text.find(start)?;
        let length = self.text[at..].find(['\r', '\n']).unwrap_or(self.text.len() - at);
        Some(at..at + length)
    }

    /// Each line that is a table's row, and its cells as text.
    pub fn rows(&self) -> impl Iterator<Item = (Span, Vec<String>)> {
        markup::lines(&self.text).filter_map(|line| {
            let cells = markup::cells(&self.text, line.clone())?.into_iter();
            Some((line, cells.map(|cell| markup::unescape(&self.text[cell])).collect()))
        })
    }

    /// Adds a block after a blank line. An empty page gets `title` first.
    pub fn append(&mut self, title: &str, block: &str) {
        let lead = match self.text.chars().next_back() {
            None => format!("# {title}\n\n"),
            Some('\n' | '\r') => "\n".to_owned(),
            Some(_) => "\n\n".to_owned(),
        };
        let end = self.text.len();
        self.replace(end..end, &format!("{lead}{}\n", block.trim_end()));
    }

    pub fn replace(&mut self, span: Span, lines: &str) {
        let lines = lines.replace('\n', markup::line_ending(&self.text));
        self.text.replace_range(span, &lines);
    }
}

pub(super) fn row(cells: &[impl AsRef<str>]) -> String {
    let cell = |it: &str| if it.trim().is_empty() { "-".to_owned() } else { markup::escape(it) };
    let cells: Vec<_> = cells.iter().map(|it| cell(it.as_ref())).collect();
    format!("| {} |", cells.join(" | "))
}

pub(super) fn header(labels: &[&str]) -> String {
    format!("{}\n{}|", row(labels), "|---".repeat(labels.len()))
}

/// A list of labelled values, without the empty ones.
pub(super) fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let filled = facts.into_iter().filter(|(_, value)| !value.trim().is_empty());
    filled.map(|(label, value)| format!("- {label}: {}\n", markup::escape(value))).collect()
}
