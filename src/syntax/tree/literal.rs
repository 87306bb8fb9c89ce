//! Strings and numbers, whatever their spelling.

use std::str::Chars;

use super::{Node, Shape};

/// A string's content or a number's value, whatever the language's spelling of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Literal {
    Text(String),
    Number(String),
}

/// A string token taken apart.
pub struct Quoted<'a> {
    /// The letters before the quotes, in lower case.
    pub prefix: String,
    pub body: &'a str,
}

impl<'a> Quoted<'a> {
    pub fn new(token: &'a str) -> Self {
        let rest = token.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "@$".contains(c));
        let letters = token[..token.len() - rest.len()].to_lowercase();
        let prefix = letters.replace(['u', '$'], "").replace('@', "r");
        let hashes = rest.len() - rest.trim_start_matches('#').len();
        let is_triple = rest.starts_with("\"\"\"") || rest.starts_with("'''");
        let fence = hashes + if is_triple { 3 } else { 1 };
        Self { prefix, body: rest.get(fence..rest.len().saturating_sub(fence)).unwrap_or_default() }
    }

    /// The body, alike for every choice of quotes.
    pub fn spelling(&self) -> String {
        self.unescape(|escaped, _| match escaped {
            '"' | '\'' | '`' => escaped.to_string(),
            _ => format!("\\{escaped}"),
        })
    }

    pub fn content(&self) -> String {
        self.unescape(|escaped, rest| match escaped {
            'n' => "\n".into(),
            'r' => "\r".into(),
            't' => "\t".into(),
            '0' => "\0".into(),
            '\n' => String::new(),
            'x' => code_point(rest, 2),
            'u' => code_point(rest, 4),
            'U' => code_point(rest, 8),
            '"' | '\'' | '`' | '\\' => escaped.to_string(),
            _ => format!("\\{escaped}"),
        })
    }

    fn unescape(&self, meaning: impl Fn(char, &mut Chars) -> String) -> String {
        let body = self.body.replace("\r\n", "\n");
        if self.prefix.contains('r') {
            return body;
        }
        let (mut chars, mut text) = (body.chars(), String::new());
        while let Some(next) = chars.next() {
            match (next == '\\').then(|| chars.next()).flatten() {
                Some(escaped) => text.push_str(&meaning(escaped, &mut chars)),
                None => text.push(next),
            }
        }
        text
    }
}

fn code_point(rest: &mut Chars, length: usize) -> String {
    let digits: String = match rest.as_str().starts_with('{') {
        true => rest.skip(1).take_while(|&c| c != '}').collect(),
        false => rest.take(length).collect(),
    };
    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).map_or(digits, String::from)
}

/// A number token's value in decimal, and its type suffix.
pub fn split_number(token: &str) -> (String, String) {
    let token = token.to_lowercase().replace('_', "");
    let (radix, rest) = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, token.strip_prefix(prefix)?)))
        .unwrap_or((10, &token));
    let is_digit = |c: char| c.is_digit(radix) || (radix == 10 && ".e+-".contains(c));
    let (digits, suffix) = rest.split_at(rest.find(|c| !is_digit(c)).unwrap_or(rest.len()));
    let value = match (u128::from_str_radix(digits, radix), digits.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string(),
        (_, Ok(fraction)) if digits.contains(['.', 'e']) => fraction.to_string(),
        _ => digits.to_owned(),
    };
    (value, suffix.to_owned())
}

impl<'a> Node<'a> {
    /// The tokens of a string without interpolations: several, if it joins adjacent ones.
    pub(super) fn quoted_pieces(self) -> Option<Vec<Quoted<'a>>> {
        if !self.is(Shape::Text) || self.descendants().any(|node| node.is(Shape::Interpolation)) {
            return None;
        }
        let pieces: Vec<_> = self.children().filter(|child| child.is(Shape::Text)).collect();
        let pieces = if pieces.is_empty() { vec![self] } else { pieces };
        Some(pieces.into_iter().map(|piece| Quoted::new(piece.text())).collect())
    }

    pub fn string(self) -> Option<String> {
        Some(self.quoted_pieces()?.iter().map(Quoted::content).collect())
    }

    pub fn literal(self) -> Option<Literal> {
        if !self.is(Shape::Number) {
            return self.string().map(Literal::Text);
        }
        let is_negated =
            self.parent().is_some_and(|it| it.operator() == "-" && it.only_child().is_some());
        let sign = if is_negated { "-" } else { "" };
        Some(Literal::Number(format!("{sign}{}", split_number(self.text()).0)))
    }

    /// The literals in it, each with its node. Docstrings are left out.
    pub fn literals(self) -> impl Iterator<Item = (Self, Literal)> {
        let is_piece =
            |node: Self| node.parent().is_some_and(|it| it.is(Shape::Text)) && node.is(Shape::Text);
        self.descendants_except(move |node| is_piece(node) || node.is_decoration())
            .filter_map(|node| Some((node, node.literal()?)))
    }
}
