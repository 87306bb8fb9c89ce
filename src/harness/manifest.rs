//! Parts of TOML files, in a form that ignores layout, comments and the order of keys.

use std::path::Path;

use serde_json::Value as Json;
use toml::{Table, Value};

use super::files;

/// Empty if the file is missing or does not parse.
pub fn read(path: &Path) -> Table {
    files::text(path).parse().unwrap_or_default()
}

/// The value at a dotted key.
pub fn at<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    let mut steps = key.split('.');
    let first = table.get(steps.next()?)?;
    steps.try_fold(first, |value, step| value.get(step))
}

/// The values that exist at these dotted keys.
pub fn pick(table: &Table, keys: &[&str]) -> Table {
    keys.iter().filter_map(|key| Some((key.to_string(), at(table, key)?.clone()))).collect()
}

/// What `choose` takes from a file, if anything. A file that does not parse has no parts: the
/// runner will refuse it, which is an honest failure and never a pass.
pub fn parts(text: &str, choose: impl FnOnce(&Table) -> Table) -> Option<String> {
    let chosen = choose(&text.parse().ok()?);
    let mut json: Json = serde_json::to_value(&chosen).ok().filter(|_| !chosen.is_empty())?;
    json.sort_all_objects();
    Some(format!("{json:#}"))
}
