//! The files in which test libraries keep recorded output.

use std::collections::BTreeMap;

use crate::paths::{extension, folder};
use crate::pattern::{Words, compiled};

const EXTENSIONS: Words = Words("snap ambr golden snapshot");
/// An entry's name and value as Jest, Vitest and Bun write them, and then as syrupy does. The
/// first kind of file is run as code, so a value may hold no `${`.
const ENTRIES: [&str; 2] = [
    r"(?ms)^exports\[`((?:[^`\\]|\\.)*)`\] = `((?:[^`\\$]|\\.|\$+[^{`\\$]|\$+\\.)*\$*)`;",
    r"(?ms)^# name: ([^\n]*)\n(.*?)^# ---",
];

pub fn is_snapshot(path: &str) -> bool {
    EXTENSIONS.has(extension(path)) || folder(path).split('/').any(|it| it == "__snapshots__")
}

/// Each snapshot by its name. A file of any other form is one snapshot, with no name.
pub fn entries(text: &str) -> BTreeMap<&str, &str> {
    let read = |pattern| {
        let entry = compiled(pattern)?;
        let is_remark = |line: &str| {
            // For JavaScript these end a line too.
            let goes_on = line.contains(['\r', '\u{2028}', '\u{2029}']);
            line.is_empty() || (line.starts_with("//") || line.starts_with('#')) && !goes_on
        };
        let is_whole = entry.split(text).flat_map(str::lines).map(str::trim).all(is_remark);
        let all: Vec<_> = entry.captures_iter(text).map(|it| it.extract::<2>().1).collect();
        let named: BTreeMap<_, _> = all.iter().map(|[name, value]| (*name, *value)).collect();
        (is_whole && !named.is_empty() && named.len() == all.len()).then_some(named)
    };
    ENTRIES.into_iter().find_map(read).unwrap_or_else(|| [("", text)].into())
}
