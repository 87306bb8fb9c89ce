//! Finds the rows of a table that fail, so that they take no others with them.

use std::slice;

use crate::domain::{Oid, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::cover::{Extent, NewTestResults, Reject, rows};
use crate::referee::rules::{Case, unsound};
use crate::session::{Session, TaskState};
use crate::stack::source;

/// Where the results do not show their rows, each row may cost a run.
const MOST_TRIED: usize = 24;

/// The rejects of `new`, with their rows in the order of the source.
pub(super) fn rejects(
    session: &Session,
    state: &TaskState,
    tree: &Oid,
    new: &NewTestResults,
) -> Result<Vec<Reject>> {
    let (mut placed, mut tables) = (Vec::new(), Vec::new());
    for mut reject in new.rejects() {
        if let Extent::Test(case, keep) = &mut reject.extent
            && keep.contains(&true)
        {
            let path = session.layout(state).as_classified(&case.file).to_string();
            let (_, text) = session.repo().read(tree, &[&case.file])?.pop().unwrap_or_default();
            let own = (case.file.clone(), source::rows(&path, &text, &case.test.names));
            // Two tests may share a table. The second is judged again once that has changed.
            if !own.1.is_empty() && tables.contains(&own) {
                continue;
            }
            let results = new.rows_of(case);
            let table = Table { session, state, tree, case, path: &path, text: &text };
            let found = match rows::by_values(&own.1, &results) {
                _ if own.1.len() != keep.len() => None,
                None => table.by_running(keep, &new.results)?,
                known => known,
            };
            *keep = found.unwrap_or_else(|| vec![false; keep.len()]);
            tables.push(own);
        }
        placed.push(reject);
    }
    Ok(placed)
}

struct Table<'a> {
    session: &'a Session<'a>,
    state: &'a TaskState,
    tree: &'a Oid,
    case: &'a Case,
    /// As the file is classified.
    path: &'a str,
    text: &'a str,
}

impl Table<'_> {
    /// `in_order` is right if the runner reported the rows as they are written.
    fn by_running(&self, in_order: &[bool], results: &[TestResult]) -> Result<Option<Vec<bool>>> {
        if self.failures_with(in_order)? == Some(0) {
            return Ok(Some(in_order.to_vec()));
        }
        let dropped = |keep: &[bool]| keep.iter().filter(|it| !**it).count();
        let failures = results.iter().filter(|it| self.is_own_failure(it)).count();
        let mut keep = vec![true; in_order.len()];
        for place in (0..keep.len()).take(MOST_TRIED) {
            let others: Vec<_> = (0..keep.len()).map(|it| it != place).collect();
            keep[place] = self.failures_with(&others)?.is_none_or(|left| left >= failures);
            if dropped(&keep) == dropped(in_order) {
                return Ok(Some(keep));
            }
        }
        Ok(None)
    }

    /// How many of the test's results fail with only these rows. `None` if it gives none then.
    fn failures_with(&self, keep: &[bool]) -> Result<Option<usize>> {
        let Self { session, case, .. } = *self;
        let Some(rest) = source::without_rows(self.path, self.text, &case.test.names, keep) else {
            return Ok(None);
        };
        let tree = session.repo().overlay(self.tree, &[(case.file.clone(), &rest)])?;
        let own_file = Selection::Files(slice::from_ref(&case.file));
        let run = session.test(&format!("rows/{tree}"), self.state, &tree, own_file)?.run;
        // Its lines have moved.
        let cases = session.cases(self.state, &tree, slice::from_ref(&case.file))?;
        let moved = cases.iter().find(|it| it.test.names == case.test.names);
        let results = moved.map(|it| it.results(&run)).unwrap_or_default();
        let failures = results.iter().filter(|it| it.failure().is_some()).count();
        Ok((unsound(&run).is_none() && !results.is_empty()).then_some(failures))
    }

    fn is_own_failure(&self, result: &TestResult) -> bool {
        result.failure().is_some() && self.case.produced(result)
    }
}
