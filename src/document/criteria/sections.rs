//! Where a line stands: under which headings, and under which label.

use super::words::{self, Topic};
use crate::document::lines::{Line, Shape};

#[derive(Clone)]
pub struct Section {
    pub topic: Topic,
    /// The line that set the topic.
    pub start: u32,
    /// The number of the requirement or user story that it is part of.
    pub group: Option<String>,
}

struct Label {
    section: Section,
    /// The indent of a label that is a list item. It covers only what is nested in it.
    item_indent: Option<usize>,
    is_bold: bool,
    is_empty: bool,
    /// Its criteria come under further labels, such as `Errors:`.
    is_divided: bool,
}

#[derive(Default)]
pub struct Sections {
    headings: Vec<(u8, Section)>,
    label: Option<Label>,
    is_past_title: bool,
}

impl Sections {
    pub fn current(&self) -> Section {
        self.label.as_ref().map_or_else(|| self.under_heading(), |label| label.section.clone())
    }

    /// As under `### Notes`, inside "Acceptance criteria".
    pub fn is_aside_among_criteria(&self) -> bool {
        matches!(self.current().topic, Topic::Aside | Topic::Past)
            && self.headings.iter().any(|(_, section)| section.topic == Topic::Criteria)
    }

    fn under_heading(&self) -> Section {
        let top = Section { topic: Topic::Other, start: 0, group: None };
        self.headings.last().map_or(top, |(_, section)| section.clone())
    }

    /// Returns whether the heading is the story's title, which may hold any words and ids.
    pub fn enter_heading(&mut self, line: &Line, level: u8) -> bool {
        let is_title = !std::mem::replace(&mut self.is_past_title, true) && level == 1;
        self.label = None;
        self.headings.retain(|(outer, _)| *outer < level);
        let outer = self.under_heading();
        let topic = words::topic(&line.text);
        let group = words::group_number(&line.text).filter(|_| !is_title).or(outer.group.clone());
        let section = match (topic, outer.topic) {
            (Topic::Aside | Topic::Past, _) if is_title => outer,
            (_, Topic::Past) => outer,
            (Topic::Other | Topic::Requirements, Topic::Criteria | Topic::Aside)
            | (Topic::Other, Topic::Requirements) => Section { group, ..outer },
            _ => Section { topic, start: line.number, group },
        };
        self.headings.push((level, section));
        is_title
    }

    /// Takes note of a line that is no heading. If it is a label that starts a section, returns
    /// what follows the label on that line.
    pub fn enter_line<'a>(&mut self, line: &'a Line) -> Option<&'a str> {
        self.label.take_if(|label| label.item_indent.is_some_and(|indent| line.indent <= indent));
        let (name, rest) = line.text.split_once([':', '：']).unwrap_or((&line.text, ""));
        let rest = rest.strip_prefix("**").unwrap_or(rest).trim();
        let is_item = matches!(line.shape, Shape::Item { .. });
        let is_among_criteria = self.current().topic == Topic::Criteria;
        let topic = match words::topic(name) {
            Topic::Past if rest.is_empty() && !is_item => Topic::Aside,
            Topic::Past => Topic::Other,
            _ if is_item && is_among_criteria => Topic::Other,
            Topic::Criteria if rest.is_empty() || name.len() > "**AC".len() => Topic::Criteria,
            topic if rest.is_empty() && line.indent == 0 => topic,
            _ => Topic::Other,
        };
        let is_marked = is_caption(line) || name.split_whitespace().count() <= 4;
        if topic == Topic::Other || !is_marked || topic == Topic::Requirements && is_among_criteria
        {
            self.pass(line);
            return None;
        }
        self.label = Some(Label {
            section: Section { topic, start: line.number, ..self.under_heading() },
            item_indent: is_item.then_some(line.indent),
            is_bold: line.text.starts_with("**"),
            is_empty: rest.is_empty(),
            is_divided: false,
        });
        Some(rest)
    }

    /// A label's section ends at the next caption of its own style.
    fn pass(&mut self, line: &Line) {
        let Some(label) = &mut self.label else { return };
        let is_part = words::is_scenario(&line.text)
            || words::step(&line.text).is_some()
            || super::id::opening(&line.text).is_some();
        let is_peer = is_caption(line) && !is_part && line.text.starts_with("**") == label.is_bold;
        label.is_divided |= is_peer && label.is_empty;
        label.is_empty = false;
        if is_peer && !label.is_divided {
            self.label = None;
        }
    }
}

/// A line that announces what follows: all bold, or with a colon at its end.
pub fn is_caption(line: &Line) -> bool {
    let is_bold = line.text.starts_with("**") && line.text.ends_with("**");
    let has_colon = line.text.trim_end_matches('*').ends_with([':', '：']);
    line.shape == Shape::Text && line.indent == 0 && (is_bold || has_colon)
}
