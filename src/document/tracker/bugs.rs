//! Records to bugs. A bug has an id and a state, and may stand in several places.

use std::collections::{HashMap, HashSet};

use super::record::{Form, Record};
use super::status::{self, Place, Source, Statement};
use super::vocabulary::{Vocabulary, is_other_type};
use super::{id, refusal, title};
use crate::document::markup;
use crate::domain::{Bug, Field, Priority, State};
use crate::error::{Error, Result};

/// A bug, and where it lies in the text.
pub(super) struct Found<'a> {
    pub bug: Bug,
    /// Its own record, then the rows and headings that repeat it.
    pub records: Vec<&'a Record>,
    pub places: Vec<Place>,
    /// A person closed it, so no agent has read what stands under it.
    pub is_closed_by_hand: bool,
}

#[derive(Default)]
pub(super) struct Bugs<'a> {
    /// In the order of the text.
    pub found: Vec<Found<'a>>,
    pub errors: Vec<Error>,
    /// The lines of the bugs that `errors` are about.
    pub unclear: HashSet<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub text: &'a str,
    pub vocabulary: &'a Vocabulary,
}

/// A record with an id, and what it says about its state.
struct Claim<'a> {
    id: String,
    record: &'a Record,
    statements: Vec<Statement<'a>>,
}

impl Claim<'_> {
    fn source(&self) -> Option<Source> {
        self.statements.first().map(|it| it.source)
    }
}

impl<'a> Reader<'a> {
    pub fn bugs(self, records: &'a [Record]) -> Bugs<'a> {
        let mut bugs = Bugs::default();
        for group in self.groups(self.claims(records)) {
            let lines: Vec<_> = group.iter().map(|claim| claim.record.line).collect();
            match self.bug(group) {
                Ok(found) => bugs.found.extend(found),
                Err(error) => {
                    bugs.errors.push(error);
                    bugs.unclear.extend(lines);
                }
            }
        }
        bugs.found.sort_by_key(|found| found.bug.line);
        // Only settled bugs may share an id.
        let mut last = HashMap::<String, &Bug>::new();
        for Found { bug, records, .. } in &bugs.found {
            let earlier = last.insert(bug.id.to_uppercase(), bug);
            let clash = earlier.filter(|it| !(it.state.is_settled() && bug.state.is_settled()));
            bugs.errors.extend(clash.map(|it| refusal::repeated_id(records[0], &bug.id, it.line)));
        }
        bugs
    }

    fn claims(self, records: &'a [Record]) -> Vec<Claim<'a>> {
        let headings = records.iter().filter(|it| it.is_heading() && it.has(Field::Id));
        let holders: HashSet<_> = headings.map(|it| it.section.heading).collect();
        let (mut claims, mut inside) = (Vec::new(), HashSet::new());
        for record in records {
            let is_part = inside.contains(&record.section.heading);
            let id = self.id(record);
            let is_named = id::is_named(&id);
            if is_part || record.is_heading() && (is_named || record.has(Field::Status)) {
                inside.extend((!record.is_document_title).then_some(record.line));
            }
            if id.is_empty() || self.is_other_type(record) || self.is_filler(record) {
                continue;
            }
            let mut statements = status::statements(record, self.text, self.vocabulary);
            // Sections and steps have numbers too, so a bare number needs more than its context.
            let is_described = record.cells.iter().filter(|it| it.field.is_some()).count() > 2;
            let is_bug_like = match record.form {
                Form::Heading(_) if is_named => is_described || !holders.contains(&record.line),
                Form::Heading(_) => !is_part && !self.title(record).is_label,
                _ => !is_part && id::is_id(&id),
            };
            statements.retain(|it| match it.source {
                _ if record.has(Field::Status) => true,
                Source::Context if !is_named => {
                    is_bug_like && !it.is_settled() && (is_described || !record.is_heading())
                }
                _ => is_bug_like,
            });
            claims.push(Claim { id, record, statements });
        }
        claims
    }

    /// The claims of each bug. The one that says most comes first.
    fn groups(self, mut claims: Vec<Claim<'a>>) -> Vec<Vec<Claim<'a>>> {
        claims.sort_by_key(|it| (it.source().is_none(), it.source(), !it.record.is_heading()));
        let mut groups = Vec::<Vec<Claim>>::new();
        let (mut by_id, mut by_number) = (HashMap::new(), HashMap::new());
        for claim in claims {
            let number = id::split(&claim.id).1.trim_start_matches('0').to_owned();
            let same_id = *by_id.entry(claim.id.to_uppercase()).or_insert(groups.len());
            let same_number = *by_number.entry(number).or_insert(groups.len());
            let is_at = |at: usize, is_same: fn(Self, &Claim, &Claim) -> bool| {
                groups.get(at).is_some_and(|group| is_same(self, &claim, &group[0])).then_some(at)
            };
            match is_at(same_id, Self::repeats).or_else(|| is_at(same_number, Self::abbreviates)) {
                Some(at) => {
                    by_id.insert(claim.id.to_uppercase(), at);
                    groups[at].push(claim);
                }
                None => groups.push(vec![claim]),
            }
        }
        groups
    }

    /// Whether the two are a row and a heading for one bug, as `| 7 |` and `### Bug #7` can be.
    fn abbreviates(self, one: &Claim, other: &Claim) -> bool {
        let is_bare = |claim: &Claim| matches!(id::split(&claim.id).0, "" | "#");
        let summaries = [one, other].map(|claim| self.value(claim.record, Field::Summary));
        (is_bare(one) || is_bare(other))
            && one.record.is_heading() != other.record.is_heading()
            && !summaries.contains(&String::new())
            && are_alike(&summaries[0], &summaries[1])
    }

    /// Whether `claim` is about the same bug as `first`, and not another one with its id.
    fn repeats(self, claim: &Claim, first: &Claim) -> bool {
        let (this, that) = (claim.record, first.record);
        let is_same_form = this.is_heading() == that.is_heading();
        let is_same_list =
            is_same_form && (this.is_heading() || this.section.heading == that.section.heading);
        let adds_nothing_open = claim.statements.first().is_none_or(Statement::is_settled);
        match this.has(Field::Status) {
            true if is_same_list => false,
            false if adds_nothing_open && id::is_named(&claim.id) => true,
            _ if !is_same_form && id::is_named(&claim.id) => true,
            _ => are_alike(&self.value(this, Field::Summary), &self.value(that, Field::Summary)),
        }
    }

    fn bug(self, group: Vec<Claim<'a>>) -> Result<Option<Found<'a>>> {
        let id = group[0].id.clone();
        let records: Vec<_> = group.iter().map(|claim| claim.record).collect();
        let statements: Vec<_> = group.into_iter().flat_map(|claim| claim.statements).collect();
        let Some((state, places)) = status::resolve(&id, &statements)? else { return Ok(None) };
        let value = |field| {
            let mut values = records.iter().map(|record| self.value(record, field));
            values.find(|value| !value.is_empty()).unwrap_or_default()
        };
        let entries: Vec<_> = records.iter().map(|record| record.describe(self.text)).collect();
        let bug = Bug {
            summary: without_tag(value(Field::Summary), &statements),
            priority: self.priority(&records, &id, state)?,
            state,
            layer: markup::visible(&value(Field::Layer)),
            module: value(Field::Module),
            steps: value(Field::Steps),
            expected: value(Field::Expected),
            entry: entries.join("\n\n"),
            line: records[0].line,
            id,
        };
        let is_closed_by_hand = state.is_settled() && !statements.iter().any(Statement::is_stamped);
        Ok(Some(Found { bug, records, places, is_closed_by_hand }))
    }

    /// Its own, else the one in an id such as `P1-4`, else its section's, else its heading's.
    fn priority(self, records: &[&Record], id: &str, state: State) -> Result<Option<Priority>> {
        let mut stated = records.iter().map(|record| (record, self.stated_priority(record)));
        if let Some((record, stated)) = stated.find(|(_, stated)| !stated.is_empty()) {
            return match self.vocabulary.priority(&stated) {
                None if !state.is_settled() => Err(refusal::unknown_priority(record, id, &stated)),
                priority => Ok(priority),
            };
        }
        let series = id::split(id).0.trim_end_matches('-');
        let in_id = Priority::ALL.into_iter().find(|it| it.to_string() == series);
        let in_heading = || {
            let heading = records.iter().find(|record| record.is_heading())?;
            title::priority_in(&self.text[heading.title.clone()], self.vocabulary)
        };
        Ok(in_id.or(records.iter().find_map(|it| it.section.priority)).or_else(in_heading))
    }

    pub fn id(self, record: &Record) -> String {
        id::clean(&self.value(record, Field::Id))
    }

    /// Empty if the cell only says that it is empty.
    pub fn value(self, record: &Record, field: Field) -> String {
        Some(record.value(self.text, field)).filter(|it| !markup::is_blank(it)).unwrap_or_default()
    }

    pub fn title(self, record: &Record) -> title::Title {
        title::Title::read(&self.text[record.title.clone()], self.vocabulary)
    }

    pub fn stated_priority(self, record: &Record) -> String {
        let priority = self.value(record, Field::Priority);
        if priority.is_empty() { self.value(record, Field::Severity) } else { priority }
    }

    /// Whether its type says that it is a story, a task or the like.
    pub fn is_other_type(self, record: &Record) -> bool {
        record.has(Field::Type) && is_other_type(&self.value(record, Field::Type))
    }

    /// Whether it is a row that holds only a subtitle, a total or a spare id.
    pub fn is_filler(self, record: &Record) -> bool {
        let is_empty = |field| self.value(record, field).is_empty();
        let filled =
            record.cells.iter().filter(|it| !markup::is_blank(&self.text[it.span.clone()]));
        !record.is_heading()
            && [Field::Status, Field::Priority, Field::Severity, Field::Summary]
                .into_iter()
                .all(is_empty)
            && (filled.count() <= 1 || !id::is_id(&self.id(record)))
    }
}

fn without_tag(summary: String, statements: &[Statement]) -> String {
    let closed = summary.trim_end_matches([']', '】']);
    let tags = statements.iter().filter(|it| it.source == Source::Tag);
    let mut rests = tags.filter_map(|tag| {
        closed
            .strip_suffix(&tag.words)
            .or_else(|| closed.strip_suffix([')', '）'])?.strip_suffix(&tag.words))
    });
    let is_mark = |c: char| c.is_whitespace() || "[(（【—–-|:：→".contains(c);
    rests.next().map_or(summary.as_str(), |rest| rest.trim_end_matches(is_mark)).to_owned()
}

/// Whether two summaries could be of one bug: they share over a third of the shorter one.
fn are_alike(one: &str, other: &str) -> bool {
    let terms = |summary: &str| -> HashSet<String> {
        let of_word = |word: &str| match word.chars().partition::<String, _>(char::is_ascii) {
            (latin, others) if others.chars().all(|c| c < '\u{3000}') => {
                Vec::from_iter((latin.len() > 3 || !others.is_empty()).then(|| word.to_owned()))
            }
            _ => word.chars().map(String::from).collect(),
        };
        markup::words(summary).split(' ').flat_map(of_word).collect()
    };
    let (these, those) = (terms(one), terms(other));
    let shared = these.intersection(&those).count();
    one.is_empty()
        || other.is_empty()
        || one == other
        || shared > 0 && 3 * shared > these.len().min(those.len())
}
