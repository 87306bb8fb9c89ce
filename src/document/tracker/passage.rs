//! The text that the reader has not understood, in passages that can be known again.

use std::collections::HashMap;

use super::account::{Line, Reading};
use super::record::{Form, Outline};
use crate::document::markup::one_line;
use crate::text;

/// The free text of one bug, or the other text between one title or bug and the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Never empty.
    pub lines: Vec<u32>,
    /// The titles above it, and the header of its table.
    pub under: String,
    /// The start of its first line.
    pub opening: String,
    /// Changes with its words and its titles, and not with its place or its bug's state.
    pub digest: String,
    /// One for each of `lines`, which changes with that line's words alone.
    pub line_digests: Vec<String>,
    /// It is no more than the document's title and one paragraph below that.
    pub is_introduction: bool,
    /// The id of the bug in whose report it stands.
    pub bug: Option<String>,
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

pub(super) fn all(lines: &[Line], outline: &Outline) -> Vec<Passage> {
    let level = |form| if let Form::Heading(level) = form { level } else { usize::MAX };
    let titles = outline.records.iter().filter(|it| it.is_heading()).chain(&outline.headers);
    let levels: HashMap<_, _> = titles.map(|it| (it.line, level(it.form))).collect();
    let (mut above, mut passages) = (Vec::<(usize, String)>::new(), Vec::new());
    let goes_on =
        |one: &Line, next: &Line| one.bug == next.bug && !levels.contains_key(&next.number);
    let title = lines.iter().find(|it| it.reading.is_some());
    let title = title.filter(|it| it.text.starts_with("# ") || it.reading == Some(Reading::Title));
    let title = title.filter(|it| it.bug.is_none() && it.text.starts_with('#'));
    for part in lines.chunk_by(goes_on) {
        let Line { number, text: heading, bug, .. } = part[0];
        if let Some(level) = levels.get(&number) {
            above.retain(|(outer, _)| outer < level);
            // A bug's title may hold its state, which changes.
            above.push((*level, text::head(&one_line(bug.unwrap_or(heading)), 300)));
        }
        let unread: Vec<_> = part.iter().filter(|it| !it.rest.is_empty()).collect();
        let Some(first) = unread.first() else { continue };
        let under = above.iter().map(|(_, title)| title.as_str()).collect::<Vec<_>>().join(" > ");
        let words = unread.iter().map(|it| format!("{}\n{}", bug.unwrap_or_default(), it.rest));
        let line_digests: Vec<_> = words.map(|it| digest(&it)).collect();
        let is_prose = |(number, it): (u32, &&Line)| {
            it.number == number
                && it.text.trim_start_matches(['>', ' ']).starts_with(char::is_alphabetic)
        };
        let below: Vec<_> = unread.iter().copied().filter(|it| it.number != number).collect();
        let is_paragraph = below.first().is_none_or(|it| (it.number..).zip(&below).all(is_prose));
        passages.push(Passage {
            lines: unread.iter().map(|it| it.number).collect(),
            opening: text::head(&one_line(first.text), 80),
            digest: digest(&format!("{under}\n{}", line_digests.concat())),
            is_introduction: title.is_some_and(|it| it.number == number) && is_paragraph,
            bug: bug.map(str::to_owned),
            line_digests,
            under,
        });
    }
    passages
}

fn digest(words: &str) -> String {
    format!("{:.12}", sha1_smol::Sha1::from(words).digest().to_string())
}
