//! New code that no test runs. A defensive line here and there is no fault; a block of it is.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::survivors::Mutated;
use super::{Edit, Ruling};
use crate::domain::{Code, Finding};
use crate::referee::trial::Fate;
use crate::text;

/// So many statements are too many if they are also this share of the change's.
const SEVERAL: usize = 4;
const SHARE: usize = 4;
/// So many are too many in a change of any size.
const MANY: usize = 16;

/// Lines that have mutants in common.
struct Statement {
    lines: RangeInclusive<u32>,
    is_run: bool,
}

/// `edits` are the role's own, and `reason` is why it says that such code is needed.
pub fn rule(mutated: &Mutated, edits: &[Edit], reason: &str) -> Ruling {
    let functions = statements(mutated, edits);
    let (mut places, mut unrun) = (Vec::new(), 0);
    for ((file, symbol), statements) in &functions {
        let blocks = statements.split(|statement| statement.is_run);
        for block in blocks.filter(|block| block.len() > 1 || block.len() == statements.len()) {
            let (Some(first), Some(last)) = (block.first(), block.last()) else { continue };
            unrun += block.len();
            places.push((*file, *first.lines.start(), *last.lines.end(), *symbol));
        }
    }
    places.sort_unstable();
    let all: usize = functions.values().map(Vec::len).sum();
    let is_much = unrun >= MANY || unrun >= SEVERAL && unrun * SHARE >= all;
    let Some(&(file, line, ..)) = places.first().filter(|_| is_much) else {
        return Ruling::default();
    };
    let places =
        places.iter().map(|(file, from, to, symbol)| format!("`{symbol}` at {file}:{from}-{to}"));
    let what = format!("no test runs this new code: {}", text::list(places));
    let finding = match reason {
        "" => Finding::new(Code::CodeNotRun, what),
        _ => Finding::new(Code::UntestedCode, format!("{what}. Its author says: {reason}")),
    };
    Ruling::new("", [finding.at(file, Some(line))])
}

/// The new statements by file and function, in the order of their lines.
fn statements<'m>(
    mutated: &'m Mutated,
    edits: &[Edit],
) -> BTreeMap<(&'m str, &'m str), Vec<Statement>> {
    let added = added_lines(edits);
    let fates = mutated.results.fates.iter().filter(|(_, fate)| **fate != Fate::DidNotBuild);
    let mut mutants: Vec<_> =
        fates.filter_map(|(place, fate)| Some((mutated.mutants.get(*place)?, fate))).collect();
    mutants.retain(|(it, _)| added.contains(&(it.fault.file.as_str(), it.fault.line)));
    mutants.sort_by_key(|(mutant, _)| *mutant.lines.start());
    let mut functions = BTreeMap::<_, Vec<Statement>>::new();
    for (mutant, fate) in mutants {
        let (lines, is_run) = (mutant.lines.clone(), *fate != Fate::Unreached);
        let own = functions.entry((&*mutant.fault.file, &*mutant.fault.symbol)).or_default();
        match own.last_mut().filter(|last| last.lines.contains(lines.start())) {
            Some(last) => {
                last.lines = *last.lines.start()..=*last.lines.end().max(lines.end());
                last.is_run |= is_run;
            }
            None => own.push(Statement { lines, is_run }),
        }
    }
    functions
}

/// The new lines that neither stand in for old ones nor were moved from elsewhere.
fn added_lines(edits: &[Edit]) -> BTreeSet<(&str, u32)> {
    let old_lines = edits.iter().flat_map(|edit| edit.change.old_text().lines());
    let old_lines: BTreeSet<_> = old_lines.map(str::trim).collect();
    let mut added = BTreeSet::new();
    for edit in edits.iter().filter(|edit| !edit.is_illustration()) {
        let surplus = edit.change.surplus_lines();
        let lines = (1..).zip(edit.change.new_text().lines());
        let new =
            lines.filter(|(at, line)| surplus.contains(at) && !old_lines.contains(line.trim()));
        added.extend(new.map(|(at, _)| (edit.path(), at)));
    }
    added
}
