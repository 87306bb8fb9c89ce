//! The two ends of a range, each run as its own settings say, and what differs between them.

use super::{Range, identity};
use crate::domain::{Cause, Code, Finding, LoadError, Oid, SuiteRun, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::phase::{Session, Stage};
use crate::referee::rules::{self, Case, Edit, FileKind, Layout};
use crate::runner::Selection;
use crate::{config, text};

pub(super) struct Review<'a> {
    /// Stands on the base.
    pub stage: Stage,
    pub head: Oid,
    pub edits: Vec<Edit>,
    pub layout: Layout,
    pub before: SuiteRun,
    pub after: SuiteRun,
    /// `before`, with each test that only moved under the id that it has now.
    pub expected: SuiteRun,
    /// The new and changed tests.
    pub fresh: Vec<Case>,
    pub baseline: Baseline,
    /// What a reader has to know about the range itself.
    pub caveats: Vec<Finding>,
    /// Set where the head's settings start no tests.
    pub shutdown: Option<Finding>,
    at_base: Session<'a>,
    /// Set where the head may run its tests in another way.
    at_head: Option<Session<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Baseline {
    Known,
    /// The base's run does not show all that passed there.
    Partial,
    /// The project begins within the range.
    Absent,
}

impl Baseline {
    fn caveat(self, edits: &[Edit]) -> Option<Finding> {
        let message = "the base's suite did not run as it should, so every edit to an old test \
                       counts as a change";
        let matters = self == Self::Partial && edits.iter().any(|it| !it.before.tests.is_empty());
        matters.then(|| Finding::new(Code::CheckUnavailable, message))
    }
}

impl<'a> Review<'a> {
    pub fn begin(session: &Session<'a>, range: &Range) -> Result<Self> {
        let repo = session.repo();
        let (base, head) = (repo.tree_of(&range.base)?, repo.tree_of(&range.head)?);
        let (at_base, mut baseline) = open_base(session, &base, &head)?;
        let start = (range.base.clone(), base.clone());
        let stage = match baseline {
            Baseline::Absent => Stage::unmeasured(&at_base, Task::default(), start)?,
            _ => Stage::survey(&at_base, "base", start)?,
        };
        let before = at_base.suite(&stage.proof.suite)?;
        let (mut edits, layout) = at_base.edits(&stage, &base, &head)?;
        let mut caveats = caveats(session, range, &edits)?;
        let (at_head, shutdown) = match baseline {
            Baseline::Known => open_head(session, &head, &mut edits)?,
            _ => (None, None),
        };
        let judge = at_head.as_ref().unwrap_or(&at_base);
        let after = judge.test("head", &stage, &head, Selection::All)?.run;
        require_a_working_suite(judge, &before, &after)?;
        if is_hampered(&before) {
            baseline = Baseline::Partial;
        }
        caveats.extend(baseline.caveat(&edits));
        Ok(Self {
            expected: identity::follow_moves(&edits, &before, &after),
            fresh: edits.iter().flat_map(Edit::fresh_cases).collect(),
            stage,
            head,
            edits,
            layout,
            before,
            after,
            baseline,
            caveats,
            shutdown,
            at_base,
            at_head,
        })
    }

    /// Runs tests as the base's settings say.
    pub fn at_base(&self) -> &Session<'a> {
        &self.at_base
    }

    /// Runs tests as the head's settings say.
    pub fn at_head(&self) -> &Session<'a> {
        self.at_head.as_ref().unwrap_or(&self.at_base)
    }

    /// The new and changed tests that pass at the head.
    pub fn passing_fresh(&self) -> impl Iterator<Item = &Case> {
        self.fresh.iter().filter(|case| self.after.passed().any(|test| case.produced(test)))
    }
}

/// A base that has no code yet, or no runner that can be started, borrows the head's.
fn open_base<'a>(session: &Session<'a>, base: &Oid, head: &Oid) -> Result<(Session<'a>, Baseline)> {
    let layout = Layout::new(&session.config.test, Vec::new());
    let has_code = session.repo().files(base)?.iter().any(|path| layout.is_code(path));
    let baseline = match has_code.then(|| session.with_runner_of(base)) {
        Some(Ok(own)) => return Ok((own, Baseline::Known)),
        Some(Err(error)) if error.kind == ErrorKind::Interrupted => return Err(error),
        Some(Err(_)) => Baseline::Partial,
        None => Baseline::Absent,
    };
    Ok((session.with_runner_of(head)?, baseline))
}

/// A runner reads its command once. The base's would not see a test script that was narrowed,
/// nor the new tests of one that was widened.
fn open_head<'a>(
    session: &Session<'a>,
    head: &Oid,
    edits: &mut [Edit],
) -> Result<(Option<Session<'a>>, Option<Finding>)> {
    let steering = edits.iter().find(|edit| edit.settings_changed);
    let Some(cause) = steering.or(edits.iter().find(|it| it.kind == FileKind::Manifest)) else {
        return Ok((None, None));
    };
    let own = match session.with_runner_of(head) {
        Err(error) if error.kind == ErrorKind::BadInput => {
            let message = format!("the head's settings start no tests ({})", error.message);
            let shutdown = Finding::new(Code::OldTestLost, message).at(cause.path(), None);
            return Ok((None, Some(shutdown)));
        }
        own => own?,
    };
    let runner = own.runner()?;
    for edit in edits {
        let settings = |text| runner.settings(&edit.change.path, text);
        edit.settings_changed |=
            settings(edit.change.old_text()) != settings(edit.change.new_text());
    }
    Ok((Some(own), None))
}

fn caveats(session: &Session, range: &Range, edits: &[Edit]) -> Result<Vec<Finding>> {
    let checkout = &session.workspace.checkout;
    let mut caveats = Vec::new();
    let uncommitted = checkout.uncommitted()?;
    if !uncommitted.is_empty() && checkout.resolve("HEAD")?.as_ref() == Some(&range.head) {
        let message = format!("uncommitted work was not judged: {}", text::list(uncommitted));
        caveats.push(Finding::new(Code::Uncommitted, message));
    }
    if edits.iter().any(|edit| edit.path() == config::FILE) {
        let message = format!("these commits change {}, which had no say here", config::FILE);
        caveats.push(Finding::new(Code::Suspicious, message).hint("").at(config::FILE, None));
    }
    Ok(caveats)
}

/// Whether something other than the code kept tests from running.
fn is_hampered(run: &SuiteRun) -> bool {
    let is_outside = |it: &LoadError| matches!(it.cause, Cause::Setup | Cause::UnknownLibrary(_));
    rules::unsound(run).is_some() || run.standstills().any(is_outside)
}

/// A suite that runs at neither end says nothing about the commits between them.
fn require_a_working_suite(session: &Session, before: &SuiteRun, after: &SuiteRun) -> Result<()> {
    let fault = |run: &SuiteRun| {
        let error = run.standstills().next();
        rules::unsound(run).map(|it| it.message).or(error.map(|it| it.failure.summary()))
    };
    let Some(why) = fault(before).and(fault(after)) else { return Ok(()) };
    let hint = format!(
        "make `{}` work in a fresh checkout; `worktree.copy` and `worktree.setup` in {} provide \
         what git does not track",
        session.runner()?.command_line(),
        config::FILE
    );
    Err(Error::broken(format!("the suite runs at neither end of the range: {why}"), hint))
}
