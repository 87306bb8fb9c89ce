//! Bug trackers as people keep them. An update changes its own cell or line, and no other byte.

mod bugs;
mod grid;
mod heading;
pub(super) mod id;
mod markdown;
mod record;
mod sheet;
#[cfg(test)]
mod tests;
mod vocabulary;
mod write;

pub use vocabulary::priority;
pub use write::{NewBug, Stamp};

use super::Language;
use super::charset::Charset;
use crate::config::FixConfig;
use crate::domain::{Bug, Field};
use crate::error::{Error, Result};
use record::{InsertionPoint, Outline, Record};
use vocabulary::Vocabulary;

#[derive(Clone)]
pub struct Tracker {
    pub path: String,
    pub language: Language,
    bugs: Vec<Bug>,
    /// Where each of `bugs` lies.
    records: Vec<Record>,
    insertion_points: Vec<InsertionPoint>,
    text: String,
    charset: Charset,
    config: FixConfig,
}

impl Tracker {
    pub fn read(path: &str, bytes: &[u8], config: &FixConfig) -> Result<Self> {
        Self::parse(path, bytes, config).map_err(|error| {
            let line = error.line;
            error.at(path, line)
        })
    }

    /// A tracker with no bug in it, in the form and language that its name suggests.
    pub fn empty(path: &str, config: &FixConfig) -> Result<Self> {
        let header = if Language::is_chinese(path) {
            ["ID", "问题描述", "涉及模块", "优先级", "架构层", "状态", "处理记录"]
        } else {
            ["ID", "Summary", "Module", "Priority", "Layer", "Status", "Notes"]
        };
        let text = match separator_of(path) {
            Some(separator) => format!("\u{feff}{}\n", header.join(separator)),
            None => {
                format!("# Bugs\n\n| {} |\n{}|\n", header.join(" | "), "|---".repeat(header.len()))
            }
        };
        Self::read(path, text.as_bytes(), config)
    }

    fn parse(path: &str, bytes: &[u8], config: &FixConfig) -> Result<Self> {
        super::limits::check_tracker(bytes)?;
        let (charset, text) = Charset::decode(bytes).ok_or_else(|| {
            Error::bad_input("the tracker is not text", "save it as Markdown, CSV or TSV")
        })?;
        let vocabulary = Vocabulary::of(config);
        // Old Windows programs end a file with this character.
        let Outline { records, insertion_points } =
            outline(path, text.trim_end_matches('\x1a'), &vocabulary)?;
        let (bugs, records) = bugs::read(records, &text, &vocabulary)?;
        let Some(first) = insertion_points.first() else {
            let hint = "it needs a table with ID and Status columns, or a heading for each bug with a \
                        `Status:` line; map other column names under [fix.columns] in provegreen.toml";
            return Err(Error::bad_input("no list of bugs was found in the tracker", hint));
        };
        let label = first.model.cell(Field::Status).map_or("", |cell| &cell.label);
        let in_chinese =
            records.iter().filter(|it| Language::is_chinese(&it.value(&text, Field::Status)));
        let is_chinese = Language::is_chinese(label) || 2 * in_chinese.count() > records.len();
        let language = if is_chinese { Language::Chinese } else { Language::English };
        Ok(Self {
            path: path.into(),
            language,
            bugs,
            records,
            insertion_points,
            text,
            charset,
            config: config.clone(),
        })
    }

    pub fn bugs(&self) -> &[Bug] {
        &self.bugs
    }

    pub fn bug(&self, id: &str) -> Option<&Bug> {
        self.bugs.iter().find(|bug| bug.is_called(id))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.charset.encode(&self.text)
    }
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
    if first.insertion_points.is_empty() && first.records.is_empty() {
        forms[1](text, vocabulary)
    } else {
        Ok(first)
    }
}
