//! Finding secrets in text: whole, escaped, or cut short by whoever printed them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use aho_corasick::AhoCorasick;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::Value;

use super::values::{Needle, Variable};

/// A part of a secret is hidden from this length on if it stands at a cut,
const PART_AT_A_CUT: usize = 5;
/// from this one if it mixes letters and digits,
const MIXED_PART: usize = 12;
/// and from this one in any case.
const ANY_PART: usize = 20;
/// A line of a private key.
const USABLE_PART: usize = 64;
const ELLIPSES: [&str; 3] = ["…", "...", "\\u2026"];
const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The name, the secret's id, which of its spellings, and which bytes of that if not all.
static MARK: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"«\$([^«» ]*) ([0-9a-f]{8}) (\d+)(?: (\d+)-(\d+))?»").ok());

struct Secret {
    name: String,
    /// Says where it was found, and nothing about its value.
    id: String,
    /// As it is, and then as programs escape it.
    spellings: Vec<String>,
    margin: usize,
}

pub(super) struct Secrets {
    all: Vec<Secret>,
    index: OnceLock<Index>,
    is_public: Box<dyn Fn(&str) -> bool + Send + Sync>,
    asked: Mutex<HashMap<String, bool>>,
}

/// Short pieces of every spelling. A hit on one is then followed as far as it goes.
struct Index {
    automaton: Option<AhoCorasick>,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy)]
struct Piece {
    secret: usize,
    spelling: usize,
    offset: usize,
}

/// A secret, or a part of one, in a text.
pub struct Occurrence {
    pub name: String,
    pub place: Range<usize>,
    pub secret: usize,
    spelling: usize,
    /// Where in that spelling it begins.
    offset: usize,
    is_whole: bool,
}

impl Occurrence {
    pub(super) fn label(&self) -> String {
        format!("${}", self.name)
    }

    /// Keys of one kind begin alike, so a long beginning shows nothing.
    pub(super) fn is_usable(&self) -> bool {
        self.is_whole || self.place.len() >= USABLE_PART && self.offset > 0
    }
}

impl Secrets {
    pub fn new(
        variables: impl IntoIterator<Item = Variable>,
        is_public: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        let (mut all, mut seen) = (Vec::new(), HashMap::<_, usize>::new());
        for variable in variables {
            for Needle { text, margin } in variable.secrets() {
                let origin =
                    format!("{} {}", variable.name, variable.file.as_deref().unwrap_or(""));
                let count = seen.entry(origin.clone()).and_modify(|it| *it += 1).or_default();
                let mut id =
                    sha1_smol::Sha1::from(format!("{origin} {count}")).digest().to_string();
                id.truncate(8);
                let name = variable.name.replace(|c: char| !c.is_alphanumeric(), "_");
                all.push(Secret { name, id, spellings: spellings(text), margin });
            }
        }
        Self {
            all,
            index: OnceLock::new(),
            is_public: Box::new(is_public),
            asked: Mutex::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn redact(&self, text: &str) -> String {
        let text = match MARK.as_ref().filter(|_| has_mark(text)) {
            Some(mark) => mark.replace_all(text, "$$${1}"),
            None => text.into(),
        };
        self.replace_in(&text, Occurrence::label)
    }

    pub fn seal(&self, text: &str) -> String {
        self.replace_in(text, |found| {
            let Occurrence { name, place, spelling, offset, .. } = found;
            let secret = &self.all[found.secret];
            let is_all = place.len() == secret.spellings[*spelling].len();
            let part = format!(" {offset}-{}", offset + place.len());
            format!("«${name} {} {spelling}{}»", secret.id, if is_all { "" } else { &part })
        })
    }

    pub fn unseal(&self, text: &str) -> String {
        let original = |mark: &Captures| {
            let number = |group| mark.get(group)?.as_str().parse::<usize>().ok();
            let secret = self.all.iter().find(|secret| secret.id == mark[2])?;
            let spelling = secret.spellings.get(number(3)?)?;
            spelling.get(number(4).unwrap_or(0)..number(5).unwrap_or(spelling.len()))
        };
        let restore = |mark: &Captures| original(mark).unwrap_or(&mark[0]).to_owned();
        MARK.as_ref().map_or(text.into(), |mark| mark.replace_all(text, restore)).into_owned()
    }

    fn replace_in(&self, text: &str, with: impl Fn(&Occurrence) -> String) -> String {
        let bytes = text.as_bytes();
        String::from_utf8_lossy(&replace(bytes, &self.find(bytes), with)).into_owned()
    }

    /// In order, and without overlaps.
    pub fn find(&self, text: &[u8]) -> Vec<Occurrence> {
        let Index { automaton, pieces } = self.index.get_or_init(|| self.index());
        let hits = automaton.iter().filter_map(|it| it.try_find_overlapping_iter(text).ok());
        let (mut found, mut followed) = (Vec::new(), HashMap::new());
        for hit in hits.flatten() {
            let piece = pieces[hit.pattern().as_usize()];
            let alignment = (piece.secret, piece.spelling, hit.start().wrapping_sub(piece.offset));
            if followed.get(&alignment).is_none_or(|end| *end <= hit.start()) {
                let occurrence = self.follow(text, hit.start(), piece);
                followed.insert(alignment, occurrence.place.end);
                found.extend(self.worth_hiding(text, occurrence));
            }
        }
        found.sort_by_key(|it| (it.place.start, Reverse(it.place.end), !it.is_whole, it.spelling));
        let mut end = 0;
        found.retain_mut(|it| {
            let overlap = end.max(it.place.start) - it.place.start;
            (it.place.start, it.offset) = (it.place.start + overlap, it.offset + overlap);
            end = end.max(it.place.end);
            !it.place.is_empty()
        });
        found
    }

    fn index(&self) -> Index {
        let (mut patterns, mut pieces) = (Vec::new(), Vec::new());
        for (secret, Secret { spellings, .. }) in self.all.iter().enumerate() {
            for (spelling, text) in spellings.iter().enumerate() {
                if spellings[..spelling].contains(text) {
                    continue;
                }
                let (text, short) = (text.as_bytes(), PART_AT_A_CUT.min(text.len()));
                let ends = [0, text.len() - short].map(|start| (start, &text[start..][..short]));
                for (offset, pattern) in text.windows(MIXED_PART).enumerate().chain(ends) {
                    patterns.push(pattern);
                    pieces.push(Piece { secret, spelling, offset });
                }
            }
        }
        let automaton = (!patterns.is_empty()).then(|| AhoCorasick::new(patterns).ok()).flatten();
        Index { automaton, pieces }
    }

    /// The longest stretch around `at` in which `text` agrees with the piece's spelling.
    fn follow(&self, text: &[u8], at: usize, piece: Piece) -> Occurrence {
        let Piece { secret, spelling, offset } = piece;
        let Secret { name, spellings, .. } = &self.all[secret];
        let whole = &spellings[spelling];
        let ((before, after), (head, tail)) =
            (text.split_at(at), whole.as_bytes().split_at(offset));
        let back = before.iter().rev().zip(head.iter().rev()).take_while(|(a, b)| a == b).count();
        let on = after.iter().zip(tail).take_while(|(a, b)| a == b).count();
        let part = whole.ceil_char_boundary(offset - back)..whole.floor_char_boundary(offset + on);
        let start = at + part.start - offset;
        let (place, is_whole) = (start..start + part.len(), part.len() == whole.len());
        Occurrence { name: name.clone(), place, secret, spelling, offset: part.start, is_whole }
    }

    fn worth_hiding(&self, text: &[u8], mut found: Occurrence) -> Option<Occurrence> {
        let Secret { spellings, margin, .. } = &self.all[found.secret];
        let (whole, end) = (&spellings[found.spelling], found.offset + found.place.len());
        let part = whole.get(found.offset..end)?;
        let (before, after) = (text.get(..found.place.start)?, text.get(found.place.end..)?);
        let is_telling = if found.is_whole {
            !is_inside_an_id(part, before, after)
        } else {
            let is_at_a_cut =
                found.offset == 0 && begins_cut(after) || end == whole.len() && ends_cut(before);
            let is_mixed = part.contains(char::is_numeric) && part.contains(char::is_alphabetic);
            let shortest = match (is_at_a_cut, is_mixed) {
                (true, _) => PART_AT_A_CUT,
                (false, true) => MIXED_PART,
                (false, false) => ANY_PART,
            };
            *margin == 0 && part.len() >= shortest
        };
        if !is_telling || self.is_public(&spellings[0]) || self.is_public(part) {
            return None;
        }
        found.place = found.place.start + margin..found.place.end - margin;
        found.offset += margin;
        Some(found)
    }

    fn is_public(&self, text: &str) -> bool {
        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        *asked.entry(text.to_owned()).or_insert_with(|| (self.is_public)(text))
    }
}

pub(super) fn has_mark(text: &str) -> bool {
    text.contains("«$")
}

pub(super) fn replace(
    text: &[u8],
    found: &[Occurrence],
    with: impl Fn(&Occurrence) -> String,
) -> Vec<u8> {
    let (mut changed, mut end) = (Vec::with_capacity(text.len()), 0);
    for occurrence in found {
        changed.extend(&text[end..occurrence.place.start]);
        changed.extend(with(occurrence).bytes());
        end = occurrence.place.end;
    }
    changed.extend(&text[end..]);
    changed
}

/// A short secret of hexadecimal digits turns up in git's ids by chance.
fn is_inside_an_id(secret: &str, before: &[u8], after: &[u8]) -> bool {
    secret.len() < MIXED_PART
        && secret.bytes().all(|byte| byte.is_ascii_hexdigit())
        && before.last().into_iter().chain(after.first()).any(u8::is_ascii_hexdigit)
}

/// Some printers close the quote before they say that there is more.
fn begins_cut(after: &[u8]) -> bool {
    let after = after.strip_prefix(b"'").or(after.strip_prefix(b"\"")).unwrap_or(after);
    ELLIPSES.iter().any(|ellipsis| after.starts_with(ellipsis.as_bytes()))
}

fn ends_cut(before: &[u8]) -> bool {
    ELLIPSES.iter().any(|ellipsis| before.ends_with(ellipsis.as_bytes()))
}

/// Marks name a spelling by its place in this list, so a new one goes at the end.
fn spellings(value: String) -> Vec<String> {
    let in_json = |text: &str| {
        let quoted = Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let json = in_json(&value);
    let by_number = |is_escaped: fn(char) -> bool| -> String {
        let escape = |c: char| match is_escaped(c) {
            true => c.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")).collect(),
            false => c.to_string(),
        };
        json.chars().map(escape).collect()
    };
    let others = [
        json.clone(),
        in_json(&json),
        by_number(|c| !c.is_ascii()),
        by_number(|c| "<>&".contains(c)),
        value.replace('\\', "\\\\").replace('\'', "\\'"),
        utf8_percent_encode(&value, IN_URLS).to_string(),
        maud::html!((value)).into_string(),
    ];
    [value].into_iter().chain(others).collect()
}
