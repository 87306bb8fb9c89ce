//! Changing a tracker: single values, and new bugs in the layout of the old ones.

use super::record::{Cell, Form, InsertionPoint, Record};
use super::status::{Source, Statement};
use super::{IMPORTED_FROM, Tracker, empty_table, id};
use crate::document::Language;
use crate::document::markup::{self, Span};
use crate::domain::{Bug, Field, Priority, State};
use crate::error::{Error, Result};

/// When a state was reached.
#[derive(Clone, Debug)]
pub struct Stamp {
    pub round: u32,
    pub date: String,
}

/// A bug to be filed. Any text but the id and the summary may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct NewBug {
    pub id: String,
    pub summary: String,
    pub notes: String,
    pub test: String,
    pub failure: String,
    pub module: String,
    pub priority: Priority,
    pub layer: String,
}

impl Tracker {
    /// The tracker with these bugs in `state`. Unknown ids are passed over.
    pub fn with_state(&self, ids: &[&str], state: State, stamp: &Stamp) -> Result<Self> {
        let ids: std::collections::HashSet<_> = ids.iter().collect();
        let mut expected = self.bugs.clone();
        let mut edits = Vec::new();
        let bugs = expected.iter_mut().zip(&self.entries);
        for (bug, entry) in bugs.filter(|(bug, _)| ids.contains(&bug.id.as_str())) {
            bug.state = state;
            for place in entry.places() {
                edits.push(self.restated(place, &self.status(&place.words, state, stamp)));
            }
        }
        self.edited(edits, expected.iter().map(essence).collect())
    }

    /// The edit that puts `status` in `place`.
    fn restated(&self, place: &Statement, status: &str) -> (Span, String) {
        let Statement { span, remark, form, .. } = place.clone();
        let is_set_off = self.text[..span.start].trim_end().ends_with(|c| "[(（【—–-|".contains(c));
        match (place.source, form) {
            // Quotes go around the whole cell.
            (Source::Status, Form::Sheet) => {
                let cell = span.start..remark.end;
                let old = form.read(&self.text[cell.clone()]);
                let remark = old.strip_prefix(self.text[span].trim_matches('"'));
                (cell, form.write(&format!("{status}{}", remark.unwrap_or_default())))
            }
            (Source::Section, _) => (span, format!(" [{}]", form.write(status))),
            (Source::Tag, _) if !is_set_off => (span, format!("[{}]", form.write(status))),
            // The emphasis closes after the remark.
            _ if place.words.matches("**").count() == 1 => {
                (span, format!("**{}", form.write(status)))
            }
            _ => (span, form.write(status)),
        }
    }

    /// The tracker with each bug's priority and layer filled in, where it has empty cells for them.
    pub fn with_triage<'a>(
        &self,
        triage: impl Fn(&str) -> Option<(Priority, &'a str)>,
    ) -> Result<Self> {
        let mut expected = self.bugs.clone();
        let mut edits = Vec::new();
        for (bug, record) in expected.iter_mut().zip(self.records()) {
            let Some((priority, layer)) = triage(&bug.id) else { continue };
            let empty =
                |field| record.cell(field).filter(|_| record.value(&self.text, field).is_empty());
            let cell = empty(Field::Priority).or_else(|| empty(Field::Severity));
            if let Some(cell) = cell.filter(|_| bug.priority.is_none()) {
                bug.priority = Some(priority);
                edits.push((cell.span.clone(), self.priority_word(priority)));
            }
            if let Some(cell) = empty(Field::Layer).filter(|_| !layer.is_empty()) {
                edits.push((cell.span.clone(), record.form.write(layer)));
            }
        }
        self.edited(edits, expected.iter().map(essence).collect())
    }

    /// The next free id, which is none of `taken` either. It continues no series that another system
    /// gives out, as the keys in an export are, or the ids that an import has kept.
    pub fn next_id<'a>(&'a self, taken: impl Iterator<Item = &'a str>) -> String {
        let is_key = |cell: &Cell| markup::words(&cell.label).ends_with("key");
        let mut models = self.insertion_points.iter().map(|it| &it.model);
        let has_keys = models.clone().any(|it| it.cell(Field::Id).is_some_and(is_key));
        let is_export = has_keys || models.any(|it| it.form == Form::Sheet && it.has(Field::Type));
        let own = self.bugs.iter().filter(|it| !is_export && !it.entry.contains(IMPORTED_FROM));
        // A Jira project may be called BUG, but none has a dash in its key.
        let fresh = if has_keys { "LOCAL-BUG-" } else { "BUG-" };
        let used = self.taken_ids.iter().map(String::as_str).chain(taken);
        id::next(own.map(|it| it.id.as_str()), fresh, used)
    }

    /// Each bug's own.
    fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.iter().map(|entry| &entry.records[0])
    }

    pub fn with_bug(&self, bug: &NewBug, stamp: &Stamp) -> Result<Self> {
        let Some(insertion_point) = self.insertion_point() else {
            return self.with_open_table()?.with_bug(bug, stamp);
        };
        let ending = markup::line_ending(&self.text);
        let lines = match insertion_point.model.form {
            Form::Heading(level) => self.new_entry(level, &insertion_point.model, bug, stamp),
            _ => vec![self.new_row(&insertion_point.model, bug, stamp)],
        };
        let addition = lines.iter().flat_map(|line| [ending, line]).collect();
        let mut expected: Vec<_> = self.bugs.iter().map(essence).collect();
        let has_priority = insertion_point.model.has_priority()
            || matches!(insertion_point.model.form, Form::Heading(_));
        let priority =
            if has_priority { Some(bug.priority) } else { insertion_point.model.section.priority };
        if priority.is_some_and(|given| given > bug.priority) {
            return Err(self.would_spoil());
        }
        expected.push((bug.id.clone(), State::Open, priority));
        self.edited(vec![(insertion_point.end..insertion_point.end, addition)], expected)
    }

    /// For a tracker that lists only closed bugs, or none with a status.
    fn with_open_table(&self) -> Result<Self> {
        let title = self.language.state(State::Open);
        let table = format!("\n\n## {title}\n\n{}", empty_table(self.language).trim_end());
        let end = self.text.trim_end_matches(['\r', '\n', '\x1a']).len();
        let addition = table.replace('\n', markup::line_ending(&self.text));
        let tracker =
            self.edited(vec![(end..end, addition)], self.bugs.iter().map(essence).collect())?;
        if tracker.insertion_points.is_empty() { Err(self.would_spoil()) } else { Ok(tracker) }
    }

    /// The last place that is not for settled bugs, and whose title names no priority.
    fn insertion_point(&self) -> Option<&InsertionPoint> {
        self.insertion_points.iter().max_by_key(|insertion_point| {
            let section = insertion_point.model.section;
            (
                !section.may_be_closed,
                std::cmp::Reverse(section.priority),
                section.state == Some(State::Open),
            )
        })
    }

    fn new_row(&self, model: &Record, bug: &NewBug, stamp: &Stamp) -> String {
        let values = self.values(model, bug, stamp);
        let value = |cell: &Cell| {
            let known = values.iter().find(|(field, _)| Some(*field) == cell.field);
            let value = known.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty());
            let blank = if model.form == Form::Table { "-" } else { "" };
            let at = cell.span.start - model.span.start..cell.span.end - model.span.start;
            (at, model.form.write(value.unwrap_or(blank)))
        };
        splice(&self.text[model.span.clone()], model.cells.iter().map(value).collect())
    }

    fn new_entry(&self, level: usize, model: &Record, bug: &NewBug, stamp: &Stamp) -> Vec<String> {
        let say = |english, chinese| self.language.pick(english, chinese);
        let (before, after) = self.label_style(model).unwrap_or(("- **", say("**: ", "**：")));
        let line = |field, label: &str, value: &str| {
            let label = model.cell(field).map_or(label, |cell| &cell.label);
            (!value.is_empty()).then(|| format!("{before}{label}{after}{}", markup::escape(value)))
        };
        let rank = if model.has(Field::Severity) { Field::Severity } else { Field::Priority };
        let lines = [
            Some(String::new()),
            Some(format!("{} {}: {}", "#".repeat(level), bug.id, markup::escape(&bug.summary))),
            line(rank, say("Priority", "优先级"), &self.priority_word(bug.priority)),
            line(Field::Layer, say("Layer", "架构层"), &bug.layer),
            line(Field::Status, say("Status", "状态"), &self.open_status(model, stamp)),
            line(Field::Module, say("Module", "涉及模块"), &bug.module),
            line(Field::Actual, say("Actual", "现象"), &bug.failure),
            line(Field::Notes, say("Notes", "备注"), &bug.notes),
        ];
        lines.into_iter().flatten().collect()
    }

    /// What stands before and after the label of the status, if that has a plain line to itself.
    fn label_style(&self, model: &Record) -> Option<(&str, &str)> {
        let cell = model.cell(Field::Status)?;
        let (before, after) =
            self.text[..cell.span.start].rsplit(['\r', '\n']).next()?.split_once(&cell.label)?;
        let is_plain = |part: &str| part.chars().all(|c| "-*_+:： ".contains(c));
        let is_closed = [before, after].concat().matches("**").count() % 2 == 0;
        (is_plain(before) && is_plain(after) && is_closed).then_some((before, after))
    }

    /// What has no column of its own goes with the summary, or else in any free column.
    fn values(&self, model: &Record, bug: &NewBug, stamp: &Stamp) -> Vec<(Field, String)> {
        let mut summary = bug.summary.clone();
        if !model.has(Field::Actual) && !bug.failure.is_empty() {
            summary = format!("{summary}: {}", bug.failure);
        }
        let mut notes = bug.notes.clone();
        match (model.has(Field::Summary), model.has(Field::Notes)) {
            (true, true) => {}
            (true, false) => summary = format!("{summary} ({notes})"),
            (false, _) => notes = format!("{summary} ({notes})"),
        }
        // Among kinds of bugs, "Bug" would make the others look like other types of issues.
        let mut records = self.entries.iter().flat_map(|entry| &entry.records);
        let has_kinds = records.any(|it| it.has_unclear_type(&self.text));
        vec![
            (Field::Id, bug.id.clone()),
            (Field::Status, self.open_status(model, stamp)),
            (Field::Priority, self.priority_word(bug.priority)),
            (Field::Severity, self.priority_word(bug.priority)),
            (Field::Summary, summary),
            (Field::Layer, bug.layer.clone()),
            (Field::Module, bug.module.clone()),
            (Field::Steps, bug.test.clone()),
            (Field::Actual, bug.failure.clone()),
            (Field::Type, if has_kinds { "" } else { self.language.pick("Bug", "缺陷") }.into()),
            (Field::Date, stamp.date.clone()),
            (Field::Notes, notes),
        ]
    }

    /// With an icon, if the `old` status has one.
    fn status(&self, old: &str, state: State, stamp: &Stamp) -> String {
        let icon = match state {
            _ if !old.contains(markup::is_icon) => "",
            State::Fixed | State::Verified => "✅ ",
            State::Fixing | State::VerificationFailed => "🔄 ",
            State::KnownDebt | State::ProductIssue | State::Dismissed => "⚪ ",
            State::Open | State::NeedsHuman | State::CannotReproduce => "🔴 ",
        };
        let (name, Stamp { round, date }) = (self.language.state(state), stamp);
        match (state, self.language) {
            (State::Fixed, Language::English) => format!("{icon}{name} (round {round}, {date})"),
            (State::Fixed, Language::Chinese) => format!("{icon}{name}（Round {round}, {date}）"),
            (State::Verified, Language::English) => format!("{icon}{name} (round {round})"),
            (State::Verified, Language::Chinese) => format!("{icon}{name}（Round {round}）"),
            _ => format!("{icon}{name}"),
        }
    }

    fn open_status(&self, model: &Record, stamp: &Stamp) -> String {
        self.status(&model.value(&self.text, Field::Status), State::Open, stamp)
    }

    /// As the tracker's other bugs of that priority have it.
    fn priority_word(&self, priority: Priority) -> String {
        let alike =
            self.bugs.iter().zip(self.records()).filter(|(bug, _)| bug.priority == Some(priority));
        let words = alike.flat_map(|(_, it)| {
            [Field::Priority, Field::Severity].map(|field| it.value(&self.text, field))
        });
        let mut words = words.filter(|word| word.chars().all(char::is_alphanumeric));
        words
            .find(|word| super::priority(word) == Some(priority))
            .unwrap_or_else(|| priority.to_string())
    }

    /// Reads the result again, and refuses it unless it holds exactly the bugs that it should.
    fn edited(&self, edits: Vec<(Span, String)>, mut expected: Vec<BugSummary>) -> Result<Self> {
        if edits.is_empty() {
            return Ok(self.clone());
        }
        let bytes = self.charset.encode(&splice(&self.text, edits));
        let edited =
            Self::read(&self.path, &bytes, &self.config).map_err(|_| self.would_spoil())?;
        let mut found: Vec<_> = edited.bugs.iter().map(essence).collect();
        [&mut found, &mut expected].into_iter().for_each(|bugs| bugs.sort_by(|a, b| a.0.cmp(&b.0)));
        if found == expected { Ok(edited) } else { Err(self.would_spoil()) }
    }

    fn would_spoil(&self) -> Error {
        let hint = "give the tracker id, summary, priority and status columns, and check `fix.states` in provegreen.toml";
        Error::bad_input(
            "the tracker would be misread after an update, so it is left as it is",
            hint,
        )
        .at(&self.path, None)
    }
}

type BugSummary = (String, State, Option<Priority>);

fn essence(bug: &Bug) -> BugSummary {
    (bug.id.clone(), bug.state, bug.priority)
}

fn splice(text: &str, mut edits: Vec<(Span, String)>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        result.extend([text.get(done..span.start).unwrap_or_default(), &replacement]);
        done = span.end;
    }
    result + &text[done..]
}
