//! Test ids from reports whose dialect is not known.

use crate::runner::formats::Case;
use crate::runner::reported::Naming;

/// `CLASS::NAME`, unless the name already starts with its class.
pub fn of(case: &Case) -> Naming {
    let group = match case.class.is_empty() {
        true => case.suites.last(),
        false => Some(&case.class).filter(|class| !case.name.starts_with(*class)),
    };
    let qualified = |name: &str| group.map_or(name.to_owned(), |group| format!("{group}::{name}"));
    let bare = without_parameters(&case.name);
    Naming {
        id: qualified(&case.name),
        family: qualified(bare),
        name: case.method.as_deref().map_or(bare, without_parameters).to_owned(),
        is_stand_in: false,
    }
}

fn without_parameters(name: &str) -> &str {
    let is_call = |(start, _): &(&str, &str)| !start.contains(' ') && name.ends_with([')', ']']);
    let split = name.split_once(" with data set ").or(name.split_once(['(', '[']).filter(is_call));
    split.map(|(start, _)| start).filter(|start| !start.is_empty()).unwrap_or(name)
}
