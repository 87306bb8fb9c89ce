//! Takes back red's edits to working code one at a time, and leaves the new names that it declared.

use std::ops::RangeInclusive;

use super::edit::excerpt;
use super::{Edit, bounds};
use crate::syntax::{Item, ItemKind};

/// Puts the old form of one item back, or takes a new statement out.
#[derive(Clone)]
pub struct Undo<'e> {
    pub edit: &'e Edit,
    lines: RangeInclusive<u32>,
    old_text: String,
}

pub fn all_of(edit: &Edit) -> Vec<Undo<'_>> {
    let mut gone = bounds::gone(edit);
    gone.retain(|item| bounds::is_working(item) && item.kind != ItemKind::Import);
    let undo = |new: &Item| {
        let old = gone.iter().position(|old| old.names == new.names).map(|at| gone.remove(at));
        let old_text = old.map(|old| excerpt(edit.change.old_text(), &old.lines));
        let old_text = old_text.or_else(|| (new.kind == ItemKind::Statement).then(String::new))?;
        Some(Undo { edit, lines: new.lines.clone(), old_text })
    };
    let added = bounds::added(edit).into_iter().filter(|item| item.kind != ItemKind::Import);
    added.filter_map(undo).collect()
}

/// The new text of `edit`, after those of `undone` that are its own.
pub fn text_after(edit: &Edit, undone: &[Undo]) -> String {
    let own = || undone.iter().filter(|undo| undo.edit.path() == edit.path());
    let line = |(number, line): (u32, &str)| match own().find(|it| it.lines.contains(&number)) {
        Some(undo) if *undo.lines.start() == number => undo.old_text.clone(),
        Some(_) => String::new(),
        None => format!("{line}\n"),
    };
    (1..).zip(edit.change.new_text().lines()).map(line).collect()
}
