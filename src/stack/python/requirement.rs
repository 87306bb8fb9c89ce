//! Python's way to write a requirement.

use crate::domain::{Package, Requirement};

/// Such as `httpx[http2]>=1; extra == "web"`.
pub fn parse(text: &str) -> Option<Requirement> {
    let (wanted, condition) = text.trim().split_once(';').unwrap_or((text.trim(), ""));
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let (name, rest) = wanted.split_at(wanted.find(|c| !is_in_name(c)).unwrap_or(wanted.len()));
    let extras = rest.trim().strip_prefix('[').and_then(|it| it.split(']').next());
    let extras = extras.into_iter().flat_map(|list| list.split(','));
    let only_for = condition.split("extra").skip(1).filter_map(|it| it.split(['"', '\'']).nth(1));
    name.starts_with(|c: char| c.is_ascii_alphanumeric()).then(|| Requirement {
        extras: extras.map(|it| Package::normal_name(it.trim())).collect(),
        only_for: only_for.map(Package::normal_name).collect(),
        ..Requirement::named(name)
    })
}
