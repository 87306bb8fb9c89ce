//! Decides, line by line, where each criterion starts and ends.

use std::collections::BTreeSet;

use super::sections::{Sections, is_caption};
use super::table::Row;
use super::words::{self, Step, Topic};
use super::{Candidate, Draft, Standing, id, without_emphasis};
use crate::document::lines::{Line, Shape, ordinal};

/// The candidates, and the lines among the criteria that look like one and were passed over.
pub fn read(lines: &[Line]) -> (Vec<Candidate>, Vec<u32>) {
    let mut reader = Reader::default();
    for line in lines {
        reader.read(line);
        if matches!(line.shape, Shape::Item { .. }) && reader.sections.is_aside_among_criteria() {
            reader.passed_over.push(line.number);
        }
        reader.after_blank = line.shape == Shape::Blank;
    }
    reader.found.retain(|it| !it.is_struck_out);
    (reader.found, reader.passed_over)
}

/// The criterion that further lines may still belong to.
struct Open {
    shape: Shape,
    indent: usize,
    /// It is named by an id or as a scenario, and its body follows.
    is_titled: bool,
    last_step: Option<Step>,
    list: StepList,
}

/// The list that a step such as `Then:` announces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StepList {
    None,
    Announced,
    Begun,
}

impl StepList {
    /// `indent` is that of the criterion. A list that is nested in it ends by its own indent.
    fn after(self, line: &Line, indent: usize) -> Self {
        match line.shape {
            _ if words::announces_list(&line.text) => Self::Announced,
            Shape::Item { .. } if self == Self::Announced && line.indent > indent => Self::None,
            Shape::Item { .. } if self != Self::None => Self::Begun,
            _ if line.indent > 0 => self,
            _ => Self::None,
        }
    }
}

#[derive(Default)]
struct Reader {
    sections: Sections,
    found: Vec<Candidate>,
    passed_over: Vec<u32>,
    ids: BTreeSet<String>,
    open: Option<Open>,
    after_blank: bool,
    /// Set inside a table.
    header: Option<Row>,
    /// The id in a Gherkin tag, for the scenario that follows.
    tag: Option<String>,
    /// A caption that names the Given, When and Then that follow.
    caption: Option<String>,
    in_preamble: bool,
}

impl Reader {
    fn read(&mut self, line: &Line) {
        if line.shape != Shape::Row {
            self.header = None;
        }
        // What is struck out takes only its nested lines with it.
        if line.shape != Shape::Blank && self.found.last().is_some_and(|it| it.is_struck_out) {
            self.open.take_if(|open| line.indent <= open.indent);
        }
        match line.shape {
            Shape::Blank => {}
            Shape::Heading(level) => self.read_heading(line, level),
            _ if self.topic() == Topic::Past => {}
            Shape::Code => self.append(line),
            Shape::Inset if self.topic() != Topic::Criteria && !words::is_scenario(&line.text) => {
                self.append(line)
            }
            Shape::Row => self.read_row(line),
            _ => match self.sections.enter_line(line) {
                Some(rest) => self.read_after_label(line, rest),
                None => self.read_prose(line),
            },
        }
    }

    fn topic(&self) -> Topic {
        self.sections.current().topic
    }

    fn read_heading(&mut self, line: &Line, level: u8) {
        let is_title = self.sections.enter_heading(line, level);
        let opens_section = self.sections.current().start == line.number;
        let is_inside =
            matches!(self.open, Some(Open { shape: Shape::Heading(own), .. }) if own < level);
        self.in_preamble = false;
        if self.topic() == Topic::Past {
            self.open = None;
        } else if is_title || !self.start_titled(line) {
            if is_inside && words::topic(&line.text) == Topic::Other {
                return self.append(line);
            }
            self.open = None;
            self.caption = (!opens_section && !is_title).then(|| line.text.clone());
        }
    }

    fn read_after_label(&mut self, line: &Line, rest: &str) {
        (self.open, self.caption, self.in_preamble) = (None, None, false);
        if !rest.is_empty() {
            self.read_prose(&Line { shape: Shape::Text, text: rest.to_owned(), ..line.clone() });
        }
    }

    fn read_prose(&mut self, line: &Line) {
        if line.text.starts_with('@') && line.text.split_whitespace().all(|t| t.starts_with('@')) {
            let ids = line.text.split_whitespace().filter_map(id::opening);
            self.tag = ids.filter(|own| own.is_known).map(|own| own.id).next().or(self.tag.take());
        } else if line.shape == Shape::Text && words::is_preamble(&line.text) {
            (self.open, self.tag, self.in_preamble) = (None, None, true);
        } else if self.start_titled(line) {
            self.in_preamble = false;
        } else if self.continues(line) {
            self.append(line);
        } else if !(self.in_preamble && words::step(&line.text).is_some()) {
            self.open = None;
            self.start_plain(line);
        }
    }

    /// Starts a criterion at an id, a scenario, or a numbered caption among the criteria.
    fn start_titled(&mut self, line: &Line) -> bool {
        let standing = match self.topic() {
            Topic::Aside => return false,
            Topic::Criteria => Standing::Listed,
            _ => Standing::Elsewhere,
        };
        let draft =
            self.with_id(line).or_else(|| self.scenario(line)).or_else(|| self.numbered(line));
        draft.map(|draft| self.start(line, draft, standing, true)).is_some()
    }

    fn with_id(&mut self, line: &Line) -> Option<Draft> {
        let is_listed = self.topic() == Topic::Criteria;
        let own = id::opening(&line.text).filter(|own| own.is_known || is_listed)?;
        let is_nested = self.open.as_ref().is_some_and(|open| line.indent > open.indent);
        let is_text = matches!(line.shape, Shape::Text | Shape::Inset);
        let is_new = !self.ids.contains(&own.id);
        let is_title = own.is_set_off || !is_nested && (!is_text || is_listed && is_new);
        is_title.then(|| {
            self.ids.insert(own.id);
            Draft::from_text(&line.text)
        })
    }

    fn scenario(&mut self, line: &Line) -> Option<Draft> {
        let last = self.found.last().map(|last| &last.draft);
        let after_scenario = last.is_some_and(|last| words::is_scenario(&last.text));
        let is_body = self.open.as_ref().is_some_and(|open| open.last_step.is_none())
            && last.is_some_and(|last| last.id.is_some() && !after_scenario);
        let (keyword, name) = line.text.split_once([':', '：', '—', '–'])?;
        // `Example:` opens a scenario in Gherkin, and is just an example in prose.
        let is_example = keyword.contains("Example") && !self.in_preamble && !after_scenario;
        if !words::is_scenario(&line.text) || is_body || is_example {
            return None;
        }
        let own = id::opening(name.trim()).filter(|own| own.is_known).map(|own| own.id);
        let id = self.tag.take().or(own);
        Some(Draft { id, may_share_id: true, ..Draft::from_text(&line.text) })
    }

    fn numbered(&self, line: &Line) -> Option<Draft> {
        let section = self.sections.current();
        let is_title = matches!(line.shape, Shape::Heading(_)) || is_caption(line);
        let plain = without_emphasis(&line.text);
        let (number, rest) = ordinal(&plain)?;
        (is_title && section.topic == Topic::Criteria && section.start != line.number)
            .then(|| Draft { number, ..Draft::from_text(rest) })
    }

    fn continues(&self, line: &Line) -> bool {
        let Some(open) = &self.open else { return false };
        let is_item = matches!(line.shape, Shape::Item { .. });
        let under_title = open.is_titled && !matches!(open.shape, Shape::Item { .. });
        let is_in_list =
            open.list == StepList::Announced || open.list == StepList::Begun && !self.after_blank;
        match (words::step(&line.text), open.last_step) {
            _ if line.indent > open.indent || matches!(open.shape, Shape::Heading(_)) => true,
            (Some(_), _) if under_title => true,
            (Some(Step::Then | Step::And), Some(_)) | (Some(Step::When), Some(Step::Given)) => true,
            (Some(Step::Given), None) if open.is_titled => true,
            (Some(Step::Given), Some(_)) => false,
            _ if is_item => under_title || is_in_list,
            _ if line.text.starts_with("Examples:") => true,
            _ if is_caption(line) => false,
            _ if self.after_blank => under_title && self.found.last().is_some_and(has_title_alone),
            _ => {
                open.shape != Shape::Text
                    || open.is_titled
                    || line.text.starts_with(char::is_lowercase)
            }
        }
    }

    fn start_plain(&mut self, line: &Line) {
        let is_given = words::step(&line.text) == Some(Step::Given);
        let caption = self.caption.take().filter(|_| is_given && !words::has_outcome(&line.text));
        let is_placeholder = ["tbd", "todo", "none", "n/a"]
            .contains(&line.text.trim_matches(['*', '_', '.']).to_lowercase().as_str());
        let standing = match (self.topic(), line.shape) {
            _ if is_placeholder => return,
            _ if is_caption(line) && !is_given => {
                return self.caption = Some(without_emphasis(&line.text));
            }
            (Topic::Criteria, Shape::Item { .. }) => Standing::Listed,
            (Topic::Criteria, _) if is_given => Standing::Listed,
            (Topic::Criteria, _) if !line.text.starts_with('<') => Standing::Sentence,
            (Topic::Requirements, Shape::Item { .. })
            | (Topic::Other, Shape::Item { checkbox: true, .. }) => Standing::Fallback,
            (Topic::Requirements | Topic::Other, _) if is_given => Standing::Fallback,
            _ => return,
        };
        let plain = without_emphasis(&line.text);
        let text = caption.map_or(plain.clone(), |caption| format!("{caption}\n{plain}"));
        self.start(line, Draft { text, ..Draft::default() }, standing, false);
    }

    fn read_row(&mut self, line: &Line) {
        let row = Row::new(&line.text);
        let is_listed = self.topic() == Topic::Criteria;
        let has_id = row.own_id().is_some_and(|own| own.is_known || is_listed);
        let is_sentence = self.found.last().is_some_and(|last| last.standing == Standing::Sentence);
        if !has_id && self.open.is_some() && !is_sentence {
            return self.append(line);
        }
        if !has_id && self.header.is_none() {
            return self.header = Some(row);
        }
        let header = self.header.get_or_insert_default();
        let is_wanted = is_listed || has_id || header.names_criteria();
        let standing = match () {
            () if is_listed => Standing::Listed,
            () if !has_id && header.names_verdict() => Standing::Fallback,
            () => Standing::Elsewhere,
        };
        let draft = row.draft(header);
        let is_review = self.found.iter().any(|it| !it.is_row && row.marks(header, &it.draft));
        if is_wanted && !is_review && !row.is_rule() && self.topic() != Topic::Aside {
            self.start(line, draft, standing, false);
            self.open = None;
        }
    }

    fn start(&mut self, line: &Line, mut draft: Draft, standing: Standing, is_titled: bool) {
        let section = self.sections.current();
        draft.prefix = section.group.map_or("AC-".to_owned(), |group| format!("AC-{group}."));
        draft.line = Some(line.number);
        if let Shape::Item { number, .. } = line.shape {
            draft.number = number;
        }
        let last_step = last_step(draft.text.lines().last().unwrap_or_default());
        let list = StepList::None.after(line, line.indent);
        self.open =
            Some(Open { shape: line.shape, indent: line.indent, is_titled, last_step, list });
        self.caption = None;
        self.found.push(Candidate {
            is_struck_out: is_struck_out(&draft.text) && !matches!(line.shape, Shape::Heading(_)),
            draft,
            standing,
            section: section.start,
            is_row: line.shape == Shape::Row,
        });
    }

    fn append(&mut self, line: &Line) {
        let (Some(open), Some(Candidate { draft, is_struck_out, .. })) =
            (&mut self.open, self.found.last_mut())
        else {
            return;
        };
        self.passed_over.extend(is_struck_out.then_some(line.number));
        if !draft.text.is_empty() {
            draft.text.push('\n');
        }
        if line.shape == Shape::Code {
            return draft.text.push_str(&line.text);
        }
        draft.text.push_str(&without_emphasis(&line.text));
        open.list = open.list.after(line, open.indent);
        open.last_step = last_step(&line.text).filter(|step| *step != Step::And).or(open.last_step);
    }
}

/// With at most one word in brackets after it. More could be what is required in its place.
fn is_struck_out(text: &str) -> bool {
    let Some((_, rest)) = text.strip_prefix("~~").and_then(|it| it.split_once("~~")) else {
        return false;
    };
    let rest = rest.trim_matches([' ', '.']);
    let remark = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    rest.is_empty() || remark.is_some_and(|it| it.chars().all(|c| c.is_ascii_alphabetic()))
}

fn has_title_alone(candidate: &Candidate) -> bool {
    !candidate.draft.text.contains('\n') && !candidate.draft.text.ends_with(['.', '。'])
}

fn last_step(text: &str) -> Option<Step> {
    words::step(text).map(|step| if words::has_outcome(text) { Step::Then } else { step })
}
