//! How much of the targets the whole suite runs, before and after.

use std::collections::BTreeMap;

use super::request::{Request, Target};
use crate::domain::{Code, Coverage, CoverageGain, FileCoverage, Finding, Gain};
use crate::error::Result;
use crate::harness::Selection;
use crate::journal::Event;
use crate::phase::{Session, Stage};
use crate::syntax::{ItemKind, Outline};

type Files = Option<BTreeMap<String, FileCoverage>>;

/// `None`, with a note that says why, if it cannot be measured.
pub(super) fn measure(session: &Session, step: &str, stage: &Stage) -> Result<Files> {
    if !session.journal.remember(&format!("{step}/wanted"), session.config.test.coverage)? {
        return Ok(None);
    }
    if session.suite(&stage.proof.suite)?.tests.is_empty() {
        return Ok(Some(BTreeMap::new()));
    }
    match session.coverage(step, stage, &stage.tree, Selection::All)? {
        Coverage::Measured(files) => Ok(Some(files)),
        Coverage::Unavailable { why, remedy } => {
            let note =
                Finding::new(Code::CheckUnavailable, format!("coverage is not measured: {why}"));
            let note = vec![Event::Noted(note.hint(remedy))];
            session.journal.tell_once(&format!("{step}/told"), note).map(|()| None)
        }
    }
}

pub(super) fn of(
    session: &Session,
    name: &str,
    request: &Request,
    (start, before): (&Stage, &Files),
    end: &Stage,
) -> Result<CoverageGain> {
    let is_same = end.tree == start.tree || before.is_none();
    let after =
        if is_same { before.clone() } else { measure(session, &format!("{name}/coverage"), end)? };
    let (mut earlier, mut later) = (Tally::default(), Tally::default());
    for target in &request.targets {
        let now = Tally::of(session, end, target, &after)?;
        let then = Tally::of(session, start, target, before)?;
        // A file that no test loads is missing from a report, and is as long as it is in the other.
        let unloaded =
            now.or(then).map_or_else(|| Tally::guess(session, start, target), Ok)?.unrun();
        earlier.add(then.unwrap_or(unloaded));
        later.add(now.unwrap_or(unloaded));
    }
    let gain = |part: fn(&Tally) -> Share| Gain {
        before: before.as_ref().and(part(&earlier).percent()),
        after: after.as_ref().and(part(&later).percent()),
    };
    Ok(CoverageGain { lines: gain(|it| it.lines), branches: gain(|it| it.branches) })
}

#[derive(Clone, Copy, Default)]
struct Tally {
    lines: Share,
    branches: Share,
}

#[derive(Clone, Copy, Default)]
struct Share {
    hit: u32,
    all: u32,
}

impl Tally {
    fn of(
        session: &Session,
        stage: &Stage,
        target: &Target,
        files: &Files,
    ) -> Result<Option<Self>> {
        let Some(file) = files.as_ref().and_then(|it| it.get(&target.path)) else {
            return Ok(None);
        };
        let outline = outline_of(session, stage, target)?;
        let share = |places: &mut dyn Iterator<Item = (u32, bool)>| {
            let own = places.filter(|(line, _)| target.has_line(&outline, *line));
            own.fold(Share::default(), |sum, (_, hit)| sum.and(Share { hit: hit.into(), all: 1 }))
        };
        Ok(Some(Self {
            lines: share(&mut file.lines.clone().into_iter()),
            branches: share(&mut file.branches.iter().copied()),
        }))
    }

    /// The lines of its functions, for a file that no report has.
    fn guess(session: &Session, stage: &Stage, target: &Target) -> Result<Self> {
        let outline = outline_of(session, stage, target)?;
        let items = target.items(&outline).into_iter();
        let functions = items.filter(|item| matches!(item.kind, ItemKind::Function(_)));
        let all = functions.map(|item| item.lines.end() - item.lines.start()).sum::<u32>().max(1);
        Ok(Self { lines: Share { hit: 0, all }, ..Self::default() })
    }

    fn unrun(self) -> Self {
        Self { lines: Share { hit: 0, ..self.lines }, branches: Share { hit: 0, ..self.branches } }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            lines: self.lines.and(other.lines),
            branches: self.branches.and(other.branches),
        };
    }
}

impl Share {
    fn and(self, other: Self) -> Self {
        Self { hit: self.hit + other.hit, all: self.all + other.all }
    }

    /// Rounded down, so that 100 means all.
    fn percent(self) -> Option<f64> {
        (self.all > 0).then(|| (1000.0 * f64::from(self.hit) / f64::from(self.all)).floor() / 10.0)
    }
}

fn outline_of(session: &Session, stage: &Stage, target: &Target) -> Result<Outline> {
    Ok(session.layout(stage).outline(&target.path, &target.text(session.repo(), &stage.tree)?))
}
