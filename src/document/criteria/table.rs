//! Criteria as the rows of a table.

use super::id::{self, OwnId};
use super::{Draft, is_section_name, without_emphasis, words};
use crate::document::markup;

#[derive(Default)]
pub struct Row {
    cells: Vec<String>,
}

impl Row {
    pub fn new(line: &str) -> Self {
        let line = line.replace("\\|", "\0");
        let cells = line.strip_prefix('|').unwrap_or(&line).trim_end_matches('|').split('|');
        Self { cells: cells.map(|cell| without_emphasis(cell.trim()).replace('\0', "|")).collect() }
    }

    fn first(&self) -> &str {
        self.cells.first().map_or("", String::as_str)
    }

    pub fn own_id(&self) -> Option<OwnId<'_>> {
        id::opening(self.first())
    }

    pub fn is_rule(&self) -> bool {
        self.cells.iter().all(|cell| cell.chars().all(|c| "-: ".contains(c)))
    }

    pub fn names_criteria(&self) -> bool {
        self.cells.iter().any(|name| is_section_name(name) && !name.eq_ignore_ascii_case("AC"))
    }

    pub fn names_verdict(&self) -> bool {
        self.cells.iter().any(|name| words::names_verdict(name))
    }

    /// Whether it gives a review's mark, such as "Pass", to the criterion `earlier`.
    pub fn marks(&self, header: &Row, earlier: &Draft) -> bool {
        let has_its_number = earlier.number.is_some_and(|it| match self.own_id() {
            Some(own) => id::key(&own.id) == format!("ac {it}"),
            None => self.first() == it.to_string(),
        });
        let is_it = match (self.own_id(), &earlier.id) {
            (Some(own), Some(id)) => id::key(&own.id) == id::key(id),
            // Each list counts from 1, so a number alone names nothing.
            _ => has_its_number && self.repeats(header, earlier),
        };
        let mut cells = header.cells.iter().zip(&self.cells);
        is_it
            && header.cells.iter().any(|it| names_criterion(it))
            && cells.any(|(name, cell)| words::names_verdict(name) && words::is_mark(cell))
    }

    /// Whether its wording of the criterion, if it has one, has no word that `earlier` lacks.
    fn repeats(&self, header: &Row, earlier: &Draft) -> bool {
        let mut columns = header.cells.iter().zip(&self.cells).skip(1);
        let second = columns.clone().next().filter(|(name, _)| {
            !words::names_verdict(name) && !name.to_lowercase().starts_with("test")
        });
        let wording = columns.find(|(name, _)| names_criterion(name)).or(second);
        let own = [self.own_id().map_or("", |it| it.rest), wording.map_or("", |it| it.1)];
        let earlier = markup::words(&earlier.text);
        markup::words(&own.join(" ")).split(' ').all(|word| earlier.contains(word))
    }

    /// Its text is a lone cell as it is, or several, each after the name of its column.
    pub fn draft(&self, header: &Row) -> Draft {
        let counters = ["#", "№", "no", "no.", "nr.", "id", "ac", "编号", "序号", ""];
        let is_counted = counters.contains(&header.first().to_lowercase().as_str());
        let number = self.first().trim_end_matches('.').parse().ok().filter(|_| is_counted);
        let first = Draft::from_text(if number.is_some() { "" } else { self.first() });
        let cells = [&first.text].into_iter().chain(self.cells.iter().skip(1));
        let filled: Vec<_> = cells.enumerate().filter(|(_, cell)| !cell.is_empty()).collect();
        let named = filled.iter().map(|(at, cell)| match header.cells.get(*at) {
            Some(name) if filled.len() > 1 => format!("{name}: {cell}"),
            _ => (*cell).clone(),
        });
        Draft { number, text: named.collect::<Vec<_>>().join("\n"), ..first }
    }
}

fn names_criterion(column: &str) -> bool {
    is_section_name(column) || column.eq_ignore_ascii_case("criterion")
}
