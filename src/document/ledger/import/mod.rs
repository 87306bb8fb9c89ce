//! An agent's reading of a list of bugs, held against the source: each bug quotes its place, and
//! each item is accounted for.

mod mark;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

pub use source::{Item, Source};

use super::{Judgement, Ledger, Unlisted};
use crate::document::Language;
use crate::document::markup::{self, mentions, one_line};
use crate::document::tracker::id;
use crate::document::tracker::{self, IMPORTED_FROM, NewBug, Passage};
use crate::domain::{Bug, Priority, Report};
use crate::text;

const LONGEST_SUMMARY: usize = 200;
const LONGEST_DETAILS: usize = 2000;
/// A shorter quote could be from anywhere, unless it is all that its item says.
const SHORTEST_QUOTE: usize = 8;

#[derive(Default)]
pub struct Reading<'a> {
    pub bugs: Vec<Found<'a>>,
    /// Each item that is in no bug, and why.
    pub left_out: Vec<(&'a Item, String)>,
}

pub struct Found<'a> {
    /// The one that is quoted.
    pub item: &'a Item,
    others: Vec<&'a Item>,
    pub quote: String,
    /// The source's own.
    id: Option<String>,
    said: Report,
}

impl<'a> Reading<'a> {
    /// The error says all that is wrong with the report.
    pub fn of(report: &Report, items: &'a [Item]) -> Result<Self, String> {
        let (mut reading, mut faults) = (Self::default(), Vec::new());
        let mut seen = BTreeSet::new();
        for said in objects(report, "bugs")? {
            let ranges = ranges(&said, items)?;
            seen.extend(ranges.iter().flat_map(|range| range.iter()).map(|item| item.number));
            match Found::of(said, &ranges) {
                Ok(bug) => reading.bugs.push(bug),
                Err(fault) => faults.push(fault),
            }
        }
        for said in objects(report, "left_out")? {
            let why = text::head(&one_line(&said.text("why")), LONGEST_SUMMARY);
            if why.is_empty() {
                faults.push(format!("gives no `why` for leaving out {}", said.text("items")));
            }
            let named = ranges(&said, items)?.into_iter().flatten();
            let new = named.filter(|item| seen.insert(item.number));
            reading.left_out.extend(new.map(|item| (item, why.clone())));
        }
        let dropped = items.iter().map(|item| item.number).filter(|it| !seen.contains(it));
        let dropped: Vec<_> = dropped.map(|number| number.to_string()).collect();
        if !dropped.is_empty() {
            faults.push(format!("does not account for these items: {}", dropped.join(", ")));
        }
        if faults.is_empty() { Ok(reading) } else { Err(text::head(&faults.join("; "), 4000)) }
    }

    pub fn join(&mut self, later: Self) {
        self.bugs.extend(later.bugs);
        self.left_out.extend(later.left_out);
    }

    /// What this reading of `items` says about each of the tracker's `passages`, whose lines they are.
    pub fn judge(&self, passages: &[Passage], items: &[Item]) -> Vec<Judgement> {
        let mut reasons: HashMap<_, _> =
            self.left_out.iter().map(|(item, why)| (item.number, why.as_str())).collect();
        let of_bugs = self.bugs.iter().flat_map(Found::items);
        reasons.extend(of_bugs.map(|item| (item.number, "part of a bug")));
        let dropped: BTreeSet<_> =
            items.iter().map(|it| it.number).filter(|it| !reasons.contains_key(it)).collect();
        let judge = |passage: &Passage| {
            let lines = || passage.lines.iter().map(|line| *line as usize);
            let mut why: Vec<_> = lines().filter_map(|line| reasons.get(&line).copied()).collect();
            why.dedup();
            match lines().any(|line| dropped.contains(&line)) {
                true => Judgement::Unread,
                false => Judgement::Read(text::head(&why.join("; "), LONGEST_SUMMARY)),
            }
        };
        passages.iter().map(judge).collect()
    }

    /// Its bugs, if it is a reading of the tracker's other text.
    pub fn unlisted(&self, ledger: &Ledger) -> Vec<Unlisted> {
        let unlisted = |(found, bug): (&Found, NewBug)| {
            let passages = ledger.tracker.unread().iter();
            let mut lines = passages.flat_map(|it| it.lines.iter().copied().zip(&it.line_digests));
            let (line, digest) = lines.find(|(line, _)| *line as usize == found.item.number)?;
            let (letter, outcome) = Default::default();
            Some(Unlisted { line_digest: digest.clone(), line, letter, bug, outcome })
        };
        let new_bugs = self.new_bugs(ledger, &ledger.paths.tracker);
        self.bugs.iter().zip(new_bugs).filter_map(unlisted).collect()
    }

    /// Leaves out the bugs that an earlier import of `source` has filed.
    pub fn pass_over_known(&mut self, ledger: &Ledger, source: &str) {
        let of_bugs = self.bugs.iter().flat_map(Found::items);
        let all = of_bugs.chain(self.left_out.iter().map(|(item, _)| *item));
        let all: Vec<_> = all.map(|item| (item.number, one_line(&item.text))).collect();
        let known = |found: &Found| {
            let is_own = |number: &usize| found.items().any(|it| it.number == *number);
            let is_it = |bug: &&Bug| {
                let has_its_id = found.id.as_ref().is_some_and(|id| bug.is_called(id));
                let quote = quote_in(bug, source).unwrap_or_default();
                let mut places = all.iter().filter(|it| it.1.contains(quote.trim_end_matches('…')));
                // An id may have been made up here, and "does not work" fits many a bug.
                match &found.item.id {
                    Some(own) => has_its_id || bug.entry.contains(&former_id(own)),
                    None if has_its_id => places.any(|it| is_own(&it.0)),
                    None => quote == found.quote && places.all(|it| is_own(&it.0)),
                }
            };
            ledger.imported_from(source).find(is_it)
        };
        for found in std::mem::take(&mut self.bugs) {
            match known(&found) {
                Some(bug) => {
                    let state = Language::English.state(bug.state);
                    self.left_out.push((found.item, format!("filed before as {}: {state}", bug.id)))
                }
                None => self.bugs.push(found),
            }
        }
        self.left_out.sort_by_key(|(item, _)| item.number);
    }

    /// One for each of [`Self::bugs`], under the source's id if that is free.
    pub fn new_bugs(&self, ledger: &Ledger, source: &str) -> Vec<NewBug> {
        let mut taken: Vec<_> = self.bugs.iter().filter_map(|found| found.id.clone()).collect();
        let mut used: BTreeSet<_> =
            ledger.tracker.bugs().iter().map(|it| id::key(&it.id)).collect();
        let new_bug = |Found { item, quote, id: own, said, .. }: &Found| {
            let free = own.clone().filter(|it| id::is_named(it) && used.insert(id::key(it)));
            let id = free.unwrap_or_else(|| ledger.next_id(&taken));
            taken.push(id.clone());
            let field = |name, limit| text::head(&one_line(&said.text(name)), limit);
            let former = own.as_deref().filter(|own| *own != id).map(former_id);
            let place = item.place() + &former.unwrap_or_default();
            let origin = format!("{} {place}: \"{quote}\"", origin(source));
            NewBug {
                id,
                summary: field("summary", LONGEST_SUMMARY),
                notes: format!("{} ({origin})", field("details", LONGEST_DETAILS)).trim().into(),
                test: String::new(),
                failure: String::new(),
                module: field("module", LONGEST_SUMMARY),
                priority: tracker::priority(&said.text("priority")).unwrap_or(Priority::P1),
                layer: String::new(),
            }
        };
        self.bugs.iter().map(new_bug).collect()
    }
}

impl<'a> Found<'a> {
    /// The quoted one first.
    pub fn items(&self) -> impl Iterator<Item = &'a Item> {
        [self.item].into_iter().chain(self.others.iter().copied())
    }

    fn of(said: Report, ranges: &[&'a [Item]]) -> Result<Self, String> {
        let bug = format!("the bug in {}", said.list("items").join(", "));
        for range in ranges {
            if let [first, rest @ ..] = range
                && let Some(next) = rest.iter().find(|it| first.shape.is_ended_by(it.shape))
            {
                return Err(format!("lets {bug} run on into {}, an item of its own", next.number));
            }
        }
        if said.text("summary").is_empty() {
            return Err(format!("gives no `summary` for {bug}"));
        }
        let (quote, mut others) =
            (one_line(&said.text("quote")), Vec::from_iter(ranges.iter().copied().flatten()));
        let is_quoted = |item: &&Item| {
            let is_whole = markup::words(&item.text) == markup::words(&quote);
            (quote.len() >= SHORTEST_QUOTE || is_whole) && one_line(&item.text).contains(&quote)
        };
        let Some(at) = others.iter().position(is_quoted) else {
            return Err(format!(
                "needs a `quote` for {bug}: a few words, exactly as one of its items has them"
            ));
        };
        let is_given = |id: &String| {
            !id.contains(char::is_whitespace) && others.iter().any(|it| mentions(&it.text, id))
        };
        let id = Some(said.text("id")).filter(is_given);
        let item = others.remove(at);
        let (quote, id) = (text::head(&quote, LONGEST_SUMMARY), item.id.clone().or(id));
        Ok(Self { item, others, quote, id, said })
    }
}

impl Ledger {
    pub fn imported_from(&self, source: &str) -> impl Iterator<Item = &Bug> {
        let origin = origin(source);
        self.tracker.bugs().iter().filter(move |bug| bug.entry.contains(&origin))
    }
}

fn origin(source: &str) -> String {
    format!("{IMPORTED_FROM}{source},")
}

/// In the notes of a bug that could not keep its id, for people and for a later import.
fn former_id(id: &str) -> String {
    format!(" (there {id})")
}

/// The words of `source` that `bug` was filed with.
fn quote_in<'a>(bug: &'a Bug, source: &str) -> Option<&'a str> {
    let (_, rest) = bug.entry.split_once(&origin(source))?.1.split_once(": \"")?;
    Some(rest.lines().next()?.rsplit_once("\")")?.0)
}

fn objects(report: &Report, field: &str) -> Result<Vec<Report>, String> {
    let object = |value: &Value| Some(Report(value.as_object()?.clone()));
    match report.0.get(field) {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(list) => list.as_array().and_then(|list| list.iter().map(object).collect()),
    }
    .ok_or_else(|| format!("needs `{field}` to be a list of objects"))
}

/// The items that `said` names, as in `4-7, 12`.
fn ranges<'a>(said: &Report, items: &'a [Item]) -> Result<Vec<&'a [Item]>, String> {
    let range = |range: &str| {
        let (from, to) = range.split_once(['-', '–']).unwrap_or((range, range));
        let (from, to): (usize, usize) = (from.trim().parse().ok()?, to.trim().parse().ok()?);
        let start = items.partition_point(|item| item.number < from);
        items
            .get(start..items.partition_point(|item| item.number <= to))
            .filter(|it| !it.is_empty())
    };
    let named = said.list("items").join(",");
    let ranges = named.split(',').map(|it| {
        range(it).ok_or_else(|| format!("has `{}` under `items`, which names no item", it.trim()))
    });
    ranges.collect()
}
