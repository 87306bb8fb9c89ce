//! The comments and attributes with which code silences a check.

use std::collections::BTreeSet;
use std::ops::Range;

use super::restore::spliced;
use crate::domain::Change;
use crate::pattern::{compiled, is_one_of, matches};
use crate::stack::common::checks::{Checks, Marker, Scope};
use crate::stack::common::vocabulary::ALL_RULES;
use crate::stack::source;
use crate::stack::tools;

#[derive(Clone)]
pub struct Suppression {
    pub marker: &'static Marker,
    pub text: String,
    pub line: u32,
    range: Range<usize>,
    is_comment: bool,
    /// Empty for all.
    rules: BTreeSet<String>,
    /// Its whole line, without the indentation.
    code: String,
    /// The text of the suppression that it widens.
    earlier: Option<String>,
}

impl Suppression {
    pub fn is_blanket(&self) -> bool {
        let is_behind_code = self.marker.needs_no_rule && !self.code.starts_with(&self.text);
        self.marker.scope == Scope::File || self.rules.is_empty() && !is_behind_code
    }

    fn is_same_kind(&self, other: &Self) -> bool {
        (self.marker.tools, self.marker.scope) == (other.marker.tools, other.marker.scope)
    }

    fn covers(&self, other: &Self) -> bool {
        self.is_same_kind(other)
            && (self.rules.is_empty()
                || !other.rules.is_empty() && other.rules.is_subset(&self.rules))
    }

    /// Text for its place that silences nothing, and leaves the layout as a formatter wants it.
    fn defused(&self) -> String {
        let blank = |c: char| if c.is_whitespace() || "#/*".contains(c) { c } else { 'x' };
        match &self.earlier {
            Some(earlier) => earlier.clone(),
            None if self.is_comment => self.text.chars().map(blank).collect(),
            None => format!("/* {}*/", "\n".repeat(self.text.matches('\n').count())),
        }
    }
}

fn stack_of(path: &str, text: &str) -> Option<&'static Checks> {
    let has_sign = |stack: &Checks| stack.signs.split_whitespace().any(|sign| text.contains(sign));
    tools::stacks().find(|stack| stack.holds(path) && has_sign(stack))
}

pub fn may_hold(path: &str, text: &str) -> bool {
    stack_of(path, text).is_some()
}

fn find(path: &str, text: &str) -> Vec<Suppression> {
    let Some(stack) = stack_of(path, text) else { return Vec::new() };
    let mut all = Vec::<Suppression>::new();
    for remark in source::remarks(path, text) {
        let Some(((before, words), after)) = text
            .get(..remark.range.start)
            .zip(text.get(remark.range.clone()))
            .zip(text.get(remark.range.end..))
        else {
            continue;
        };
        for marker in stack.markers.iter().filter(|_| may_hold(path, words)) {
            let Some(found) = compiled(marker.pattern).and_then(|it| it.captures(words)) else {
                continue;
            };
            let whole = found.get_match();
            let range = before.len() + whole.start()..before.len() + whole.end();
            if all.iter().any(|it| it.range.start < range.end && range.start < it.range.end)
                || !matches(marker.then, after)
            {
                continue;
            }
            let named = found.get(1).map_or("", |it| it.as_str());
            let named = named.split("reason =").next().unwrap_or(named);
            let rules = named.split(|c: char| c.is_whitespace() || ",\"{}".contains(c));
            let mut rules: BTreeSet<_> =
                rules.filter(|it| !it.is_empty()).map(str::to_owned).collect();
            if rules.iter().any(|rule| is_one_of(rule, ALL_RULES)) {
                rules.clear();
            }
            let line_start = before.rfind('\n').map_or(0, |at| at + 1);
            all.push(Suppression {
                marker,
                text: whole.as_str().to_owned(),
                line: remark.line,
                range,
                is_comment: remark.is_comment,
                rules,
                code: text[line_start..].lines().next().unwrap_or_default().trim().to_owned(),
                earlier: None,
            });
        }
    }
    all
}

/// The suppressions that each file gains. One that only moved, or names fewer rules, is not new.
pub fn added(changes: &[Change]) -> Vec<(&Change, Vec<Suppression>)> {
    let mut old: Vec<_> = changes
        .iter()
        .flat_map(|change| {
            find(&change.path, change.old_text()).into_iter().map(move |it| (change, it))
        })
        .collect();
    let mut new: Vec<_> = changes.iter().map(|it| (it, find(&it.path, it.new_text()))).collect();
    // The likeliest pairs are made first, so that what is left over is on the line that is new.
    for (same_file, same_code) in [(true, true), (false, true), (true, false), (false, false)] {
        for (change, suppressions) in &mut new {
            suppressions.retain(|it| {
                let was = old.iter().position(|(from, old)| {
                    let is_renamed = from.after.is_none() && change.before.is_none();
                    // A blanket over other code than before is a new one.
                    let may_move = !it.is_blanket()
                        || is_renamed
                        || same_code && it.marker.scope == Scope::Spot;
                    old.covers(it)
                        && (!same_code || old.code == it.code)
                        && (from.path == change.path || !same_file && may_move)
                });
                was.map(|at| old.swap_remove(at)).is_none()
            });
        }
    }
    for (change, suppressions) in &mut new {
        for it in suppressions.iter_mut().filter(|it| it.marker.scope == Scope::File) {
            let was =
                old.iter().position(|(from, old)| from.path == change.path && old.is_same_kind(it));
            it.earlier = was.map(|at| old.swap_remove(at).1.text);
        }
    }
    new.retain(|(_, suppressions)| !suppressions.is_empty());
    new
}

pub fn without(text: &str, suppressions: &[Suppression]) -> String {
    spliced(text, suppressions.iter().map(|it| (it.range.clone(), it.defused())).collect())
}
