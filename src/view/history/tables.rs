//! The parts of a report that are tables in every format.

use super::History;
use crate::domain::{Role, Usage};
use crate::view::summary::CallCost;
use crate::view::{dollars, duration};

/// Backticks in a cell quote code. A table without rows is not shown.
pub struct Table {
    pub title: &'static str,
    pub head: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A column that nothing fills is left out.
    pub fn new<const N: usize>(
        title: &'static str,
        head: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let filled: Vec<_> =
            (0..N).filter(|column| rows.iter().any(|row| !row[*column].is_empty())).collect();
        let cells = |row: &[String; N]| filled.iter().map(|it| row[*it].clone()).collect();
        let head = filled.iter().map(|column| head[*column]).collect();
        Self { title, head, rows: rows.iter().map(cells).collect() }
    }
}

impl History<'_> {
    pub fn cost_by_role(&self) -> Table {
        let calls: Vec<_> = self.runs().flat_map(|run| &run.summary.calls).collect();
        let mut roles = Role::ALL.to_vec();
        let first_call = |role: &Role| calls.iter().position(|call| call.role == *role);
        roles.retain(|role| first_call(role).is_some());
        roles.sort_by_key(first_call);
        let rows = roles.iter().map(|role| {
            let own: Vec<_> = calls.iter().copied().filter(|call| call.role == *role).collect();
            cost_of(role.name(), &own)
        });
        let total = (roles.len() > 1).then(|| cost_of("all", &calls));
        let head = ["Role", "Calls", "Time", "Tokens in", "Tokens out", "Cost"];
        Table::new("Cost by role", head, rows.chain(total))
    }

    pub fn burn_down(&self) -> Table {
        let rounds = self.summary.standing.iter().flat_map(|standing| &standing.burn_down);
        let rows = rounds.filter(|tally| tally.round > 0).map(|tally| {
            let [p0, p1, lesser] =
                [0, 1, 2].map(|rank| format!("{} → {}", tally.at_start[rank], tally.at_end[rank]));
            [tally.round.to_string(), p0, p1, lesser]
        });
        Table::new("Open bugs by round", ["Round", "P0", "P1", "P2 and P3"], rows)
    }
}

fn cost_of(who: &str, calls: &[&CallCost]) -> [String; 6] {
    let mut usage = Usage::default();
    calls.iter().for_each(|call| usage += call.usage);
    let tokens = |count: u64| if usage.tokens() == 0 { String::new() } else { count.to_string() };
    [
        who.to_owned(),
        calls.len().to_string(),
        duration(calls.iter().fold(0, |sum, call| call.millis.saturating_add(sum))),
        tokens(usage.input_tokens),
        tokens(usage.output_tokens),
        usage.cost_usd.map(dollars).unwrap_or_default(),
    ]
}
