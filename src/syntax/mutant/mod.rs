//! Small mistakes that good tests notice.

mod mutator;
mod results;
mod rewrite;
mod spelling;
pub mod switch;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

pub use rewrite::Rewrite;
pub use spelling::{MutantSpelling, WrongResult};

use super::file::File;
use crate::domain::Fault;
use mutator::Mutator;

/// The kinds of mutant. One that survives tells more, the earlier its kind stands here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mistake {
    Result,
    Operator,
    Condition,
    Removal,
    Error,
    Call,
    /// Of what a framework acts on, and no statement: a constraint on a field, or wiring.
    Declaration,
    Constant,
    Text,
    /// Too slight to demand a test for, or often no change at all: a message, a log line, an order.
    /// It only shows whether an edit has made a test catch less.
    Detail,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mutant {
    pub fault: Fault,
    pub mistake: Mistake,
    /// The lines that it is a mutant of.
    pub lines: RangeInclusive<u32>,
    /// The whole expression or statement that it replaces.
    range: Range<usize>,
    replacement: String,
}

impl Mutant {
    pub fn is_detail(&self) -> bool {
        self.mistake == Mistake::Detail
    }

    /// `text` is the file that the mutant was made from.
    pub fn applied_to(&self, text: &str) -> String {
        let part = |range: Range<usize>| text.get(range).unwrap_or_default();
        [part(0..self.range.start), &self.replacement, part(self.range.end..text.len())].concat()
    }
}

pub fn mutants(file: &File) -> Vec<Mutant> {
    let parts =
        file.parts.iter().filter(|it| !it.test_only && !file.language().is_derived(it, file));
    in_fair_order(parts.flat_map(|part| Mutator::new(file, part).mutants()))
}

/// Orders mutants so that any start of the list is a fair sample: each symbol's first, then each
/// one's second, and within a symbol one of each kind before a second of any. Details come last.
pub fn in_fair_order(mutants: impl IntoIterator<Item = Mutant>) -> Vec<Mutant> {
    let symbol = |it: &Mutant| (it.fault.file.clone(), it.fault.symbol.clone());
    let mut of_each_kind = with_turns(mutants, |it| (symbol(it), it.mistake));
    of_each_kind.sort_by_key(|(turn, it)| (*turn, it.mistake));
    let of_each_kind = of_each_kind.into_iter().map(|(_, mutant)| mutant);
    let mut of_each_symbol = with_turns(of_each_kind, |it| (symbol(it), it.is_detail()));
    of_each_symbol.sort_by_key(|(turn, it)| (it.is_detail(), *turn));
    of_each_symbol.into_iter().map(|(_, mutant)| mutant).collect()
}

/// Each mutant with the number of earlier ones in its group.
fn with_turns<Group: Ord>(
    mutants: impl IntoIterator<Item = Mutant>,
    group: impl Fn(&Mutant) -> Group,
) -> Vec<(usize, Mutant)> {
    let mut seen = BTreeMap::<Group, usize>::new();
    let with_turn = |mutant: Mutant| {
        let count = seen.entry(group(&mutant)).or_default();
        *count += 1;
        (*count - 1, mutant)
    };
    mutants.into_iter().map(with_turn).collect()
}
