//! The order in which bugs are worked on.

use std::collections::BTreeMap;

use crate::document::markup;
use crate::domain::{Bug, Priority};

/// The project's layers, lowest first, each as `L1 state` or a single word.
pub struct Layers(Vec<(String, String)>);

/// What a triager adds to a bug. The default is what the tracker alone gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Triage {
    pub layer: String,
    pub priority: Option<Priority>,
    pub owner: String,
    pub is_critical: bool,
    pub is_internal: bool,
    pub is_uncertain: bool,
    pub options: Vec<String>,
    /// The part of a long product definition that bears on the bug.
    pub context: String,
}

impl Layers {
    pub fn of(layers: &[String]) -> Self {
        Self(layers.iter().map(|layer| (layer.clone(), markup::words(layer))).collect())
    }

    /// The place and code of the lowest layer that `value` names, by code or by name.
    pub fn find(&self, value: &str) -> Option<(usize, &str)> {
        let value = markup::words(value);
        let is_named = |words: &str| {
            let (code, name) = words.split_once(' ').unwrap_or((words, words));
            let has_code =
                value.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == code);
            has_code || value == words || value.replace(' ', "") == name.replace(' ', "")
        };
        let (at, (layer, _)) = self.0.iter().enumerate().find(|(_, (_, words))| is_named(words))?;
        Some((at, layer.split_whitespace().next()?))
    }

    /// P0 and P1 come first. Within those and within the rest: the lowest layer, and no layer
    /// last; then certain, product-critical, and priority.
    pub fn order<'a>(
        &self,
        mut bugs: Vec<&'a Bug>,
        triage: &BTreeMap<String, Triage>,
    ) -> Vec<&'a Bug> {
        bugs.sort_by_cached_key(|bug| {
            let (is_uncertain, is_critical) =
                triage.get(&bug.id).map_or((false, false), |it| (it.is_uncertain, it.is_critical));
            let layer = self.of_bug(bug, triage).map_or(usize::MAX, |(at, _)| at);
            (!bug.is_serious(), layer, is_uncertain, !is_critical, bug.rank())
        });
        bugs
    }

    /// A table of the bugs that are not settled, by layer and priority.
    pub fn tally(&self, bugs: &[Bug], triage: &BTreeMap<String, Triage>) -> String {
        let mut rows = BTreeMap::<_, [usize; 4]>::new();
        for bug in bugs.iter().filter(|bug| !bug.state.is_settled()) {
            rows.entry(self.of_bug(bug, triage).unwrap_or((usize::MAX, "none"))).or_default()
                [bug.rank() as usize] += 1;
        }
        let line = |name: &str, cells: [String; 4]| {
            format!("{name:<10}{}", cells.map(|it| format!("{it:>6}")).concat())
        };
        let rows =
            rows.iter().map(|((_, code), counts)| line(code, counts.map(|it| it.to_string())));
        [line("Layer", Priority::ALL.map(|it| it.to_string()))]
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn of_bug(&self, bug: &Bug, triage: &BTreeMap<String, Triage>) -> Option<(usize, &str)> {
        self.find(&bug.layer).or_else(|| self.find(&triage.get(&bug.id)?.layer))
    }
}
