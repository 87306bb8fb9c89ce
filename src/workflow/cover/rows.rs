//! Finds the rows of a table that fail, so that they take no others with them.

use std::slice;

use crate::domain::{Oid, TestResult};
use crate::error::Result;
use crate::harness::Selection;
use crate::referee::rules::cover::{Extent, NewTestResults, Reject, rows};
use crate::referee::rules::{Case, unsound};
use crate::session::{Session, TaskState};
use crate::stack::source;
use crate::syntax::Row;

/// Where the results do not show their rows, each row may cost a run.
const MOST_TRIED: usize = 24;

/// The rejects of `new`, each cut down to its failing rows where that can be done.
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
            let table = Table::of(session, state, tree, case)?;
            let own = (table.file.clone(), table.rows());
            // Two tests may share a table. The second is judged again once that has changed.
            if !own.1.is_empty() && tables.contains(&own) {
                continue;
            }
            tables.push(own);
            let found = table.rows_to_keep(keep, new)?;
            let Table { file, names, .. } = table;
            match found.filter(|it| it.contains(&true)) {
                Some(keep) => reject.extent = Extent::Rows { file, names, keep },
                None => keep.fill(false),
            }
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
    /// Where the rows are written: in the test, or in a member that it names.
    file: String,
    names: Vec<String>,
    /// Empty unless it is UTF-8.
    text: String,
}

impl<'a> Table<'a> {
    /// That of the test's own file or, if that has none, of another new file.
    fn of(
        session: &'a Session<'a>,
        state: &'a TaskState,
        tree: &'a Oid,
        case: &'a Case,
    ) -> Result<Self> {
        let at = |file: &String, names: &[String]| -> Result<Self> {
            let bytes = session.repo().read_bytes(tree, slice::from_ref(file))?.remove(file);
            let text = bytes.and_then(|it| String::from_utf8(it).ok()).unwrap_or_default();
            Ok(Self { session, state, tree, case, file: file.clone(), names: names.to_vec(), text })
        };
        let own = at(&case.file, &case.test.names)?;
        if !own.rows().is_empty() {
            return Ok(own);
        }
        let is_source = |name: &String| case.test.row_sources.contains(name);
        let (edits, _) = session.edits(state, &state.base.1, tree)?;
        for edit in edits.iter().filter(|edit| edit.change.before.is_none()) {
            for item in edit.after.items.iter().filter(|it| it.names.last().is_some_and(is_source))
            {
                let other = at(&edit.change.path, &item.names)?;
                if !other.rows().is_empty() {
                    return Ok(other);
                }
            }
        }
        Ok(own)
    }

    fn classified(&self) -> String {
        self.session.layout(self.state).as_classified(&self.file).to_string()
    }

    fn rows(&self) -> Vec<Row> {
        source::rows(&self.classified(), &self.text, &self.names)
    }

    /// `passed` tells of each result whether it did. `None` if their rows cannot be found.
    fn rows_to_keep(&self, passed: &[bool], new: &NewTestResults) -> Result<Option<Vec<bool>>> {
        let written = self.rows();
        match rows::by_values(&written, &new.rows_of(self.case)) {
            Some(keep) if self.passes_with(&keep)? => Ok(Some(keep)),
            // The runner may have reported the rows as they are written.
            _ if written.len() == passed.len() && self.passes_with(passed)? => {
                Ok(Some(passed.to_vec()))
            }
            _ => self.by_leaving_out(written.len(), &new.results),
        }
    }

    /// Only a run shows that these are the test's rows, and that nothing else counts on their places.
    fn passes_with(&self, keep: &[bool]) -> Result<bool> {
        Ok(self.failures_with(keep)? == Some(0))
    }

    /// A row may give several results, as one for each target framework.
    fn by_leaving_out(&self, rows: usize, results: &[TestResult]) -> Result<Option<Vec<bool>>> {
        let failures = results.iter().filter(|it| self.is_own_failure(it)).count();
        let (mut keep, mut explained) = (vec![true; rows], 0);
        for place in (0..rows).take(if failures == 0 { 0 } else { MOST_TRIED }) {
            let others: Vec<_> = (0..rows).map(|it| it != place).collect();
            let gone = self.failures_with(&others)?.map_or(0, |left| failures.saturating_sub(left));
            (keep[place], explained) = (gone == 0, explained + gone);
            if explained >= failures {
                return Ok(self.passes_with(&keep)?.then_some(keep));
            }
        }
        Ok(None)
    }

    /// How many of the test's results fail with only these rows. `None` if it gives none then.
    fn failures_with(&self, keep: &[bool]) -> Result<Option<usize>> {
        let Self { session, case, .. } = *self;
        let Some(rest) = source::without_rows(&self.classified(), &self.text, &self.names, keep)
        else {
            return Ok(None);
        };
        let tree = session.repo().overlay(self.tree, &[(self.file.clone(), &rest)])?;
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
