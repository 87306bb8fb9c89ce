//! Which test projects a selection needs, and which of their tests.

use std::collections::BTreeSet;

use super::locate::Sources;
use super::project::{Framework, Project};
use super::results;
use super::solution::Solution;
use crate::domain::TestResult;
use crate::harness::Selection;

/// A longer filter could outgrow the command line.
const MOST_NAMES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    /// By the ends of their full names.
    Classes(BTreeSet<String>),
    /// As `Namespace.Class.Method`.
    Methods(BTreeSet<String>),
}

impl Scope {
    /// `None` if nothing that is selected can be in `project`.
    pub fn of(
        selection: Selection,
        project: &Project,
        solution: &Solution,
        sources: &Sources,
    ) -> Option<Self> {
        match selection {
            Selection::All => Some(Self::All),
            Selection::Files(files) | Selection::Named { files, .. } => {
                // Any project may link a file that none owns.
                let is_built = |file: &&String| {
                    solution.owner(file).is_none()
                        || solution.testers_of(file).iter().any(|it| it.path == project.path)
                };
                let classes = files.iter().filter(is_built).map(|file| sources.test_classes(file));
                Self::narrowed(classes.collect(), Self::Classes)
            }
            // NUnit finds a row that has a name by that name and its class, not by its method.
            Selection::Tests(tests)
                if project.targets.iter().any(|it| it.framework() == Some(Framework::NUnit))
                    && tests.iter().any(|test| results::title(test).is_some()) =>
            {
                let class = |test: &TestResult| {
                    let name = results::name_in(project, &test.family)?;
                    Some(name.rsplit_once('.').map(|(class, _)| vec![class.to_owned()]))
                };
                Self::narrowed(tests.iter().filter_map(class).collect(), Self::Classes)
            }
            Selection::Tests(tests) => {
                let method = |test: &TestResult| {
                    let name = results::name_in(project, &test.family)?;
                    let is_method = test.names.last().is_some_and(|it| name.ends_with(it.as_str()));
                    Some(is_method.then(|| vec![name.to_owned()]))
                };
                Self::narrowed(tests.iter().filter_map(method).collect(), Self::Methods)
            }
        }
    }

    /// Each part is some names, or `None` where no filter can be trusted to find the tests.
    fn narrowed(
        parts: Vec<Option<Vec<String>>>,
        scope: fn(BTreeSet<String>) -> Self,
    ) -> Option<Self> {
        parts.first()?;
        let is_plain =
            |name: &String| name.chars().all(|c| c.is_alphanumeric() || "._+".contains(c));
        let names = parts.into_iter().collect::<Option<Vec<_>>>().map(|names| names.concat());
        let names = names.filter(|it| it.len() <= MOST_NAMES && it.iter().all(is_plain));
        Some(names.map_or(Self::All, |names| scope(names.into_iter().collect())))
    }
}
