//! A story line by line, each with its shape.
//!
//! People write looser Markdown than a parser accepts, so the parser only finds what must be
//! exact: code blocks and headings.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Blank,
    Heading(u8),
    /// `number` is the one that the author wrote.
    Item {
        number: Option<u32>,
        checkbox: bool,
    },
    Row,
    Text,
    /// Set in by four spaces after a blank line: code, or plain text that is laid out.
    Inset,
    Code,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub number: u32,
    pub indent: usize,
    pub shape: Shape,
    /// Without its indent, bullet, checkbox or heading marks.
    pub text: String,
}

pub fn gherkin(text: &str) -> Vec<Line> {
    let mut in_string = false;
    let read = |(raw, number): (&str, u32)| {
        let is_quotes = raw.trim().starts_with("\"\"\"") || raw.trim().starts_with("```");
        in_string ^= is_quotes;
        match () {
            () if in_string || is_quotes => Line::new(number, raw, Shape::Code),
            () if raw.trim().starts_with('#') => Line::new(number, "", Shape::Blank),
            () => Line::prose(number, raw),
        }
    };
    text.lines().zip(1..).map(read).collect()
}

pub fn markdown(text: &str) -> Vec<Line> {
    let text = without_comments(&text.replace(['\u{a0}', '\u{3000}'], " ").replace('\u{200b}', ""));
    let mut blocks = blocks(&text).into_iter().peekable();
    let mut start = 0;
    let read = |(raw, number): (&str, u32)| {
        let span = start..start + raw.len();
        start = span.end;
        while blocks.next_if(|(block, _)| block.end <= span.start).is_some() {}
        let block = blocks.peek().filter(|(block, _)| block.start < span.end);
        let line = Line::prose(number, raw);
        match block.map(|(_, block)| *block) {
            _ if line.shape == Shape::Blank => line,
            Some(Block::Code) => Line::new(number, raw, Shape::Code),
            Some(Block::Gherkin) if raw.trim().starts_with(['`', '~', '#']) => {
                Line::new(number, "", Shape::Blank)
            }
            Some(Block::Inset) if line.shape == Shape::Text => Line { shape: Shape::Inset, ..line },
            Some(Block::Heading(level)) if line.shape == Shape::Text => {
                Line::new(number, line.text.trim_matches('#'), Shape::Heading(level))
            }
            _ => line,
        }
    };
    text.split_inclusive('\n').zip(1..).map(read).collect()
}

#[derive(Clone, Copy)]
enum Block {
    Code,
    Gherkin,
    Inset,
    Heading(u8),
}

fn blocks(text: &str) -> Vec<(Range<usize>, Block)> {
    let block = |(event, span): (Event, Range<usize>)| {
        let source = text.get(span.clone())?.trim();
        let block = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => Block::Inset,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let opening = source.lines().nth(1).unwrap_or_default().trim();
                let opens = ["Feature:", "Scenario"].iter().any(|word| opening.starts_with(word));
                match language.to_lowercase().as_str() {
                    "gherkin" | "feature" | "cucumber" => Block::Gherkin,
                    "" | "text" if opens => Block::Gherkin,
                    _ => Block::Code,
                }
            }
            // A paragraph with a rule right under it is no heading to its author.
            Event::Start(Tag::Heading { level, .. }) if source.lines().count() <= 2 => {
                Block::Heading(level as u8)
            }
            _ => return None,
        };
        Some((span, block))
    };
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter().filter_map(block).collect()
}

/// Keeps the line count. A comment's marks in code are not a comment.
pub fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new(text).into_offset_iter() {
        let is_html = matches!(event, Event::Html(_) | Event::InlineHtml(_));
        let Some(html) = text.get(span.clone()).filter(|_| is_html) else { continue };
        for start in html.match_indices("<!--").map(|(at, _)| span.start + at) {
            let (Some(before), Some(rest)) = (text.get(copied..start), text.get(start..)) else {
                continue;
            };
            let comment = rest.split_inclusive("-->").next().unwrap_or(rest);
            kept.push_str(before);
            kept.extend(comment.matches('\n'));
            copied = start + comment.len();
        }
    }
    kept + text.get(copied..).unwrap_or_default()
}

impl Line {
    fn new(number: u32, raw: &str, shape: Shape) -> Self {
        let margin = raw.chars().take_while(|c| c.is_whitespace());
        let indent = margin.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        Self { number, indent, shape, text: raw.trim().to_owned() }
    }

    fn prose(number: u32, raw: &str) -> Self {
        let line = Self::new(number, raw.trim_start_matches('>'), Shape::Text);
        let is_rule = line.text.chars().all(|c| "-=*_ ".contains(c));
        let (shape, text) = match item(&line.text) {
            _ if is_rule => (Shape::Blank, ""),
            Some(item) => item,
            None if line.text.starts_with('|') => (Shape::Row, line.text.as_str()),
            None => return line,
        };
        Self { shape, text: text.to_owned(), ..line }
    }
}

fn item(text: &str) -> Option<(Shape, &str)> {
    let spaced = text.strip_prefix(['-', '*', '+', '–', '—']);
    let bullet = spaced.filter(|rest| rest.starts_with(char::is_whitespace));
    let bullet = bullet.or_else(|| text.strip_prefix(['•', '・', '●', '◦', '▪', '☐', '☑', '✅']));
    let marked = bullet.map(|rest| (None, rest)).or_else(|| ordinal(text));
    let (number, rest) = marked.unwrap_or((None, text));
    let boxed = ["[ ]", "[x]", "[X]", "[]"].iter().find_map(|mark| rest.trim().strip_prefix(mark));
    marked.map(drop).or(boxed.map(drop))?;
    let rest = boxed.unwrap_or(rest).trim();
    let (hashed, rest) = hash_number(rest).unwrap_or((None, rest));
    Some((Shape::Item { number: hashed.or(number), checkbox: boxed.is_some() }, rest))
}

fn leading_number(text: &str) -> Option<(Option<u32>, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((Some(text.strip_suffix(rest)?.parse().ok()?), rest))
}

/// `3. text`, `3) text`, `(3) text` or `3、text`.
pub fn ordinal(text: &str) -> Option<(Option<u32>, &str)> {
    let (number, rest) = leading_number(text.trim_start_matches(['(', '（']))?;
    let rest = rest.strip_prefix(['.', ')', '、', '）', '．'])?;
    (!rest.starts_with(|c: char| c.is_ascii_digit())).then_some((number, rest.trim()))
}

/// `#3 text`.
fn hash_number(text: &str) -> Option<(Option<u32>, &str)> {
    let (number, rest) = leading_number(text.strip_prefix('#')?)?;
    Some((number, rest.strip_prefix(' ')?))
}
