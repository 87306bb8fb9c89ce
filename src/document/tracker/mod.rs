//! Bug trackers as people keep them. An update changes its own cell or line, and no other byte.
//!
//! `markdown` and `sheet` cut the text into records. `bugs` makes a bug of those with an id and a
//! state, and refuses one that plainly is a bug and lacks either. `account` leaves all the rest
//! unread, for an agent to read before a release.

mod account;
mod bugs;
mod grid;
mod heading;
pub(super) mod id;
mod markdown;
mod passage;
mod record;
mod refusal;
mod sheet;
mod status;
#[cfg(test)]
mod tests;
mod title;
mod vocabulary;
mod write;

pub use account::{Reading, Stretch};
pub use passage::Passage;
pub use vocabulary::priority;
pub use write::{NewBug, Stamp};

use super::Language;
use super::charset::Charset;
use crate::config::FixConfig;
use crate::domain::{Bug, Field};
use crate::error::{Error, Result};
use bugs::Entry;
use record::{InsertionPoint, Outline, Record};
use vocabulary::Vocabulary;

/// Begins the comment by which a tracker says that it stands in for an imported file.
pub(super) const IMPORT_MARK: &str = "<!-- Imported from ";
/// In an imported bug's notes, before the name of its source.
pub(super) const IMPORTED_FROM: &str = "imported from ";

#[derive(Clone)]
pub struct Tracker {
    pub path: String,
    pub language: Language,
    bugs: Vec<Bug>,
    /// Where each of `bugs` lies.
    entries: Vec<Entry>,
    /// The ids of all rows and headings, be they bugs or not.
    taken_ids: Vec<String>,
    account: Vec<Stretch>,
    unread: Vec<Passage>,
    insertion_points: Vec<InsertionPoint>,
    text: String,
    charset: Charset,
    config: FixConfig,
}

impl Tracker {
    pub fn read(path: &str, bytes: &[u8], config: &FixConfig) -> Result<Self> {
        let read = || {
            super::limits::check_tracker(bytes)?;
            let (charset, text) = Charset::decode(bytes).ok_or_else(|| {
                Error::bad_input("the tracker is not text", "save it as Markdown, CSV or TSV")
            })?;
            Self::parse(path, text, charset, config)
                .map_err(|it| refusal::with_ways_out(it, path, config))
        };
        read().map_err(|error| {
            let line = error.line;
            error.at(path, line)
        })
    }

    /// A tracker with no bug in it, in the form and language that its name suggests.
    pub fn empty(path: &str, config: &FixConfig) -> Result<Self> {
        let is_chinese = Language::is_chinese(path);
        let language = if is_chinese { Language::Chinese } else { Language::English };
        let text = match separator_of(path) {
            Some(separator) => format!("\u{feff}{}\n", header(language).join(separator)),
            None => format!("# Bugs\n\n{}", empty_table(language)),
        };
        Self::read(path, text.as_bytes(), config)
    }

    fn parse(path: &str, text: String, charset: Charset, config: &FixConfig) -> Result<Self> {
        let vocabulary = Vocabulary::of(config);
        // Old Windows programs end a file with this character.
        let content = text.trim_end_matches('\x1a');
        let outline = outline(path, content, &vocabulary)?;
        let refuse = |error| refusal::with_status_column(error, &outline, content, &vocabulary);
        let (bugs, entries): (Vec<_>, Vec<_>) =
            bugs::read(&outline.records, content, &vocabulary).map_err(refuse)?.into_iter().unzip();
        let models = entries
            .iter()
            .map(|it| &it.records[0])
            .filter(|it| it.is_heading() && (it.has(Field::Status) || !it.section.may_be_closed));
        let mut insertion_points = outline.insertion_points.clone();
        insertion_points
            .extend(models.map(|it| InsertionPoint { end: it.span.end, model: it.clone() }));
        insertion_points.sort_by_key(|it| it.end);
        if bugs.is_empty() && insertion_points.is_empty() {
            return Err(refuse(refusal::no_list()));
        }
        let lines = account::lines(content, &outline, &entries);
        Ok(Self {
            path: path.into(),
            language: language_of(&text, &entries, insertion_points.first()),
            taken_ids: outline.records.iter().map(|it| it.id(content)).collect(),
            account: account::stretches(&lines),
            unread: passage::all(&lines, &outline),
            bugs,
            entries,
            insertion_points,
            text,
            charset,
            config: config.clone(),
        })
    }

    /// What each line was taken for, in the order of the text.
    pub fn account(&self) -> &[Stretch] {
        &self.account
    }

    /// The free text in and around the bugs, which could hold another bug or say that one is back.
    pub fn unread(&self) -> &[Passage] {
        &self.unread
    }

    pub fn bugs(&self) -> &[Bug] {
        &self.bugs
    }

    pub fn bug(&self, id: &str) -> Option<&Bug> {
        self.bugs.iter().find(|bug| bug.is_called(id))
    }

    /// Refuses a person's words that would be filed as escapes.
    pub fn check_can_hold(&self, words: &str) -> Result<()> {
        let Some((encoding, letter)) = self.charset.missing_letter(words) else { return Ok(()) };
        let message = format!("the tracker is in {encoding}, which has no `{letter}`");
        Err(Error::bad_input(message, "save it as UTF-8").at(&self.path, None))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.charset.encode(&self.text)
    }
}

fn header(language: Language) -> [&'static str; 7] {
    language.pick(
        ["ID", "Summary", "Module", "Priority", "Layer", "Status", "Notes"],
        ["ID", "问题描述", "涉及模块", "优先级", "架构层", "状态", "处理记录"],
    )
}

fn empty_table(language: Language) -> String {
    let header = header(language);
    format!("| {} |\n{}|\n", header.join(" | "), "|---".repeat(header.len()))
}

/// That of the status column's name, or of most statuses. A title stands in for a missing status.
fn language_of(text: &str, bugs: &[Entry], first: Option<&InsertionPoint>) -> Language {
    let label = first.and_then(|it| it.model.cell(Field::Status)).map_or("", |cell| &cell.label);
    let status = |it: &Record| it.cell(Field::Status).map_or(&it.title, |cell| &cell.span).clone();
    let in_chinese =
        bugs.iter().filter(|it| Language::is_chinese(&text[status(&it.records[0])])).count();
    let is_chinese = Language::is_chinese(label) || 2 * in_chinese > bugs.len();
    if is_chinese { Language::Chinese } else { Language::English }
}

fn separator_of(path: &str) -> Option<&'static str> {
    let extensions = [(".csv", ","), (".tsv", "\t")];
    extensions
        .into_iter()
        .find(|(extension, _)| path.to_lowercase().ends_with(extension))
        .map(|it| it.1)
}

/// The file's name says which form to try first.
fn outline(path: &str, text: &str, vocabulary: &Vocabulary) -> Result<Outline> {
    let mut forms = [markdown::outline, sheet::outline];
    if separator_of(path).is_some() {
        forms.reverse();
    }
    let first = forms[0](text, vocabulary)?;
    let is_bug_like = |it: &Record| it.has(Field::Id) || it.has(Field::Status);
    if !first.insertion_points.is_empty() || first.records.iter().any(is_bug_like) {
        return Ok(first);
    }
    let second = forms[1](text, vocabulary)?;
    Ok(if second.records.is_empty() && second.headers.is_empty() { first } else { second })
}
