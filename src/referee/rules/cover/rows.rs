//! Which row of a table gave which result. Runners do not report rows in the order of their source.

use crate::domain::TestResult;
use crate::pattern::compiled;
use crate::syntax::{Literal, Row};

/// For each row, whether it may stay. `None` unless the values in their ids tell the failing
/// `results` from all others.
pub fn by_values(rows: &[Row], results: &[&TestResult]) -> Option<Vec<bool>> {
    let (failed, others): (Vec<&TestResult>, Vec<_>) =
        results.iter().partition(|it| it.failure().is_some());
    let mut keep = vec![true; rows.len()];
    for result in failed {
        let mut fitting = rows.iter().enumerate().filter(|(_, row)| shows(result, row));
        let (place, row) = fitting.next().filter(|_| fitting.next().is_none())?;
        if others.iter().any(|other| shows(other, row)) {
            return None;
        }
        keep[place] = false;
    }
    keep.contains(&false).then_some(keep)
}

/// Whether the result's id has all the values of `row`, in their order.
fn shows(result: &TestResult, row: &Row) -> bool {
    let id = result.id.0.as_str();
    let shown = id.strip_prefix(&result.family).unwrap_or(id);
    !row.literals.is_empty() && row.literals.iter().try_fold(shown, after).is_some()
}

/// What follows the first mention of `value`. A minus may be a sign or a gap, so it is passed over.
fn after<'t>(text: &'t str, value: &Literal) -> Option<&'t str> {
    match value {
        Literal::Text(value) => Some(text.split_once(value.as_str())?.1),
        Literal::Number(value) => {
            let (value, numbers) = (value.parse::<f64>().ok()?.abs(), compiled(r"\d+(\.\d+)?")?);
            text.get(numbers.find_iter(text).find(|it| it.as_str().parse() == Ok(value))?.end()..)
        }
    }
}
