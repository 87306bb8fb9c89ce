//! The text that was not read as bugs, in passages that can be known again.

use std::collections::{BTreeMap, HashMap};

use super::account::Reading;
use super::bugs::Found;
use super::record::{Form, Outline};
use crate::document::markup::{self, Span};
use crate::text;

/// The unread lines between one title or table header and the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Never empty.
    pub lines: Vec<u32>,
    /// The titles above it, and the header of its table.
    pub under: String,
    /// The start of its first line.
    pub opening: String,
    /// Changes with its words and its titles, and not with its place.
    pub digest: String,
    /// One for each of `lines`, which changes with that line's words alone.
    pub line_digests: Vec<String>,
    /// It is one paragraph, and only the document's title comes before it.
    pub is_introduction: bool,
    /// It stands in the report of a bug that the loop has dealt with, or put off.
    pub is_in_handled_bug: bool,
}

impl Passage {
    pub fn first_line(&self) -> u32 {
        self.lines.first().copied().unwrap_or_default()
    }

    /// `line 3`, or `lines 3-9`.
    pub fn place(&self) -> String {
        match self.lines.as_slice() {
            [first, .., last] => format!("lines {first}-{last}"),
            _ => format!("line {}", self.first_line()),
        }
    }
}

pub(super) fn all(
    text: &str,
    lines: &[Span],
    readings: &[Option<Reading>],
    outline: &Outline,
    bugs: &[Found],
) -> Vec<Passage> {
    const UNDER_ANY_HEADING: usize = 7;
    let level = |form| if let Form::Heading(level) = form { level } else { UNDER_ANY_HEADING };
    let titles = outline.records.iter().filter(|it| it.is_heading()).chain(&outline.headers);
    let levels: HashMap<_, _> = titles.map(|it| (it.line, level(it.form))).collect();
    // A bug's title may hold its state, which changes.
    let ids: HashMap<_, _> =
        bugs.iter().flat_map(|it| it.records.iter().map(|own| (own.line, &*it.bug.id))).collect();
    let handled =
        bugs.iter().filter(|it| !it.is_closed_by_hand).filter_map(|it| it.records.first());
    let handled: BTreeMap<_, _> = handled.map(|it| (it.span.start, it.own_end)).collect();

    let numbered: Vec<_> = (1..).zip(lines).zip(readings).collect();
    let (mut above, mut passages) = (Vec::<(usize, String)>::new(), Vec::new());
    for section in numbered.chunk_by(|_, ((next, _), _)| !levels.contains_key(next)) {
        let ((number, title), _) = section[0];
        if let Some(level) = levels.get(&number) {
            above.retain(|(outer, _)| outer < level);
            let title = ids.get(&number).copied().unwrap_or(&text[title.clone()]);
            above.push((*level, text::head(&markup::one_line(title), 300)));
        }
        let unread = section.iter().filter(|(_, reading)| **reading == Some(Reading::Unread));
        let unread_starts: Vec<_> = unread.clone().map(|((_, line), _)| line.start).collect();
        let (numbers, words): (Vec<u32>, Vec<_>) =
            unread.map(|((number, line), _)| (*number, text[(*line).clone()].trim())).unzip();
        let (Some(first), Some(opening)) = (numbers.first(), words.first()) else { continue };
        let under = above.iter().map(|(_, title)| title.as_str()).collect::<Vec<_>>().join(" > ");
        let mut before = readings.iter().take(*first as usize - 1).flatten();
        let is_introduction = passages.is_empty()
            && before.next() == Some(&Reading::Title)
            && before.next().is_none()
            && numbers.windows(2).all(|pair| pair[0] + 1 == pair[1])
            && words
                .iter()
                .all(|it| it.trim_start_matches(['>', ' ']).starts_with(char::is_alphabetic));
        let is_in_handled_bug = unread_starts
            .iter()
            .all(|start| handled.range(..=start).next_back().is_some_and(|(_, end)| start <= end));
        passages.push(Passage {
            lines: numbers,
            digest: digest(&format!("{under}\n{}", words.join("\n"))),
            line_digests: words.iter().copied().map(digest).collect(),
            under,
            opening: text::head(&markup::one_line(opening), 80),
            is_introduction,
            is_in_handled_bug,
        });
    }
    passages
}

fn digest(words: &str) -> String {
    format!("{:.12}", sha1_smol::Sha1::from(words).digest().to_string())
}
