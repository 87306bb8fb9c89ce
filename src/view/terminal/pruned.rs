//! What `prune` removed and kept.

use super::layout::{columns, section};
use crate::text;
use crate::view::joined;
use crate::workflow::run::{Leftover, Pruning};

pub fn pruned(leftovers: &[Leftover], pruning: &Pruning) -> String {
    if leftovers.is_empty() {
        let age = humantime::format_duration(pruning.older_than);
        return format!("No run or copy has been idle for {age}. `--older-than` sets that.\n");
    }
    let list = |title: &str, belongs: fn(&Leftover) -> bool| {
        let row = |it: &Leftover| {
            let loss = it.unlanded.map(|why| format!(": {why}")).unwrap_or_default();
            (it.name.clone(), text::head(&text::line(&it.what), 60) + &loss)
        };
        section(title, columns(leftovers.iter().filter(|it| belongs(it)).map(row).collect()))
    };
    joined(vec![
        list(if pruning.dry_run { "Would remove" } else { "Removed" }, |it| it.removed),
        list("Kept for unlanded work, which `--unlanded` removes too", |it| {
            !it.removed && !it.in_use
        }),
        list("Kept while in use, which `provegreen abort RUN` ends", |it| it.in_use),
    ])
}
