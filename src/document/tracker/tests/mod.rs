mod accounting;
mod properties;
mod reading;
mod writing;

use super::{NewBug, Stamp, Tracker};
use crate::config::FixConfig;
use crate::domain::Priority;

const HEADER: &str = "| ID | Summary | Priority | Status |\n|---|---|---|---|\n";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Tracker {
    Tracker::read(name, bytes.as_ref(), &FixConfig::default()).unwrap()
}

/// `ID PRIORITY STATE LAYER` for each bug.
fn digest(tracker: &Tracker) -> Vec<String> {
    let line = |bug: &crate::domain::Bug| {
        let priority = bug.priority.map_or("-".into(), |it| it.to_string());
        format!("{} {priority} {:?} {}", bug.id, bug.state, bug.layer).trim_end().to_owned()
    };
    tracker.bugs().iter().map(line).collect()
}

fn stamp() -> Stamp {
    Stamp { round: 2, date: "2030-01-02".into() }
}

fn new_bug(tracker: &Tracker, failure: &str) -> NewBug {
    NewBug {
        id: tracker.next_id([].into_iter()),
        summary: format!("t.py::test_x {}", tracker.language.pick("fails", "未通过")),
        notes: tracker.language.pick("found in round 2", "Round 2 发现").into(),
        test: "t.py::test_x".into(),
        failure: failure.into(),
        module: "t.py".into(),
        priority: Priority::P1,
        layer: "L2".into(),
    }
}
