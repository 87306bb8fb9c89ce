//! The two ends of a range, each set up to run its tests as its own settings say.

use super::last_suite::{LastSuite, Results};
use super::meanwhile::Meanwhile;
use super::{Range, Request};
use crate::domain::{Code, Finding, Oid, SuiteRun, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::referee::Referee;
use crate::referee::rules::{self, FileKind, Layout};
use crate::session::{BaselineCache, Session, TaskState};
use crate::{config, text};

const DOUBT: &str = "base/doubt";

pub(super) struct Ends<'a> {
    /// At the base, whose whole suite has run.
    pub state: TaskState,
    pub head: Oid,
    /// What a reader has to know about the ends themselves.
    pub caveats: Vec<Finding>,
    at_base: Session<'a>,
    /// Set where the head may run its tests in another way.
    at_head: Option<Session<'a>>,
    last: LastSuite,
}

impl<'a> Ends<'a> {
    pub fn open(session: &Session<'a>, request: &Request) -> Result<Self> {
        let range = &request.range;
        let (repo, layout) = (session.repo(), Layout::new(&session.config.test, Vec::new()));
        let (base, head) = (repo.tree_of(&range.base)?, repo.tree_of(&range.head)?);
        let has_code = repo.files(&base)?.iter().any(|path| layout.is_code(path));
        let own_runner = match has_code.then(|| session.with_runner_of(&base)) {
            Some(Err(error)) if error.kind == ErrorKind::Interrupted => return Err(error),
            own => own.and_then(Result::ok),
        };
        // A base that has no code yet, or no runner that can be started, borrows the head's.
        let is_borrowed = own_runner.is_none();
        let at_base = own_runner.map_or_else(|| session.with_runner_of(&head), Ok)?;
        let start = (range.base.clone(), base);
        let mut last = LastSuite::load(session);
        let state = match has_code {
            true => survey(&at_base, request, (start, &head), &mut last)?,
            false => TaskState::unmeasured(&at_base, Task::default(), start)?,
        };
        let doubt = session.journal.result::<Option<Finding>>(DOUBT)?.flatten();
        let caveats = doubt.into_iter().chain(unjudged_work(session, range)?).collect();
        let mut ends = Self { state, head, caveats, at_base, at_head: None, last };
        if !is_borrowed {
            ends.open_head()?;
        }
        Ok(ends)
    }

    /// A runner reads its command once. The base's would not see a test script that was narrowed,
    /// nor the new tests of one that was widened.
    fn open_head(&mut self) -> Result<()> {
        let (edits, _) = self.at_base.edits(&self.state, &self.state.tree, &self.head)?;
        let steering = edits.iter().find(|edit| edit.settings_changed);
        let Some(cause) = steering.or(edits.iter().find(|it| it.kind == FileKind::Manifest)) else {
            return Ok(());
        };
        match self.at_base.with_runner_of(&self.head) {
            Err(error) if error.kind == ErrorKind::BadInput => {
                let message = format!("the head's settings start no tests ({})", error.message);
                self.caveats.push(Finding::new(Code::OldTestLost, message).at(cause.path(), None));
            }
            own => self.at_head = Some(own?),
        }
        Ok(())
    }

    /// The next change has the same base, or this head for its base.
    pub fn save_results(&self) {
        let trees = [self.state.tree.clone(), self.head.clone()];
        self.at_base.save_results(BaselineCache::OfVerdicts, &trees);
    }

    /// Tells the next verdict what to expect. A head that `is_refused` will not be its base.
    pub fn save_last_suite(&self, referee: &Referee, is_refused: bool) {
        let results = match is_refused {
            true => Results::of(&self.state.tree, &referee.before),
            false => Results::of(&self.head, &referee.after),
        };
        self.last.followed_by(self.at_head().suite_time(), results).save(&self.at_base);
    }

    pub fn at_base(&self) -> &Session<'a> {
        &self.at_base
    }

    pub fn at_head(&self) -> &Session<'a> {
        self.at_head.as_ref().unwrap_or(&self.at_base)
    }

    /// A suite that runs at neither end says nothing about what lies between them.
    pub fn require_a_working_suite(&self, referee: &Referee) -> Result<()> {
        let fault = |run: &SuiteRun| {
            let error = run.suite_blockers().next();
            rules::unsound(run).map(|it| it.message).or(error.map(|it| it.message_with_place()))
        };
        let Some(why) = fault(&referee.before).and(fault(&referee.after)) else { return Ok(()) };
        let hint = format!(
            "make `{}` work in a fresh checkout, or set `test.command` in {}; `worktree.setup` there \
             provides what your checkout lacks",
            self.at_head().runner()?.command_line(),
            config::FILE
        );
        Err(Error::broken(format!("the suite runs at neither end of the change: {why}"), hint))
    }
}

/// Gets the results of the base's whole suite and, where it saves time, runs the head's with them.
fn survey(
    session: &Session,
    request: &Request,
    (base, head): ((Oid, Oid), &Oid),
    last: &mut LastSuite,
) -> Result<TaskState> {
    session.journal.watcher.stage("the base");
    session.expect_suite_time(last.took);
    let is_known = session.use_cached_baseline(BaselineCache::OfVerdicts, "base", &base, &[])?;
    // Until there is a verdict, these results may be what stands in its way.
    session.save_results(BaselineCache::OfVerdicts, &[]);
    let plan = || Meanwhile::plan(session, request, &base, head);
    if !is_known
        && let Some(meanwhile) = plan()?
        && let Some(foresight) = meanwhile.foresee(last)?
    {
        session.journal.remember(DOUBT, meanwhile.run(Some(&foresight), last)?)?;
        return TaskState::survey(session, "base", base);
    }
    let state = TaskState::survey(session, "base", base.clone())?;
    if let Some(meanwhile) = plan()? {
        meanwhile.run(None, last)?;
    }
    Ok(state)
}

fn unjudged_work(session: &Session, range: &Range) -> Result<Option<Finding>> {
    let checkout = &session.workspace.checkout;
    let (paths, hint) = if range.is_work_tree {
        (checkout.edited_submodule_paths()?, "commit it in the submodule to have it judged")
    } else if checkout.resolve("HEAD")?.as_ref() == Some(&range.head) {
        (checkout.uncommitted()?, "`provegreen verify` with no range judges it")
    } else {
        return Ok(None);
    };
    let message = format!("uncommitted work was not judged: {}", text::list(&paths));
    Ok((!paths.is_empty()).then(|| Finding::new(Code::Uncommitted, message).hint(hint)))
}
