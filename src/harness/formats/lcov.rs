//! The lcov format, which most coverage tools can write.

use std::collections::BTreeMap;
use std::path::Path;

use super::Covered;
use super::tally::{self, Tally, is_positive};

/// Reads the files under `root`. A record without its end is dropped; repeated ones are merged.
pub fn parse(text: &str, root: &Path) -> Covered {
    let mut files = BTreeMap::<String, Tally>::new();
    let mut open: Option<(String, Tally)> = None;
    for line in text.lines().map(str::trim) {
        if let Some(path) = line.strip_prefix("SF:") {
            open = tally::locate(path, &[], root).map(|path| (path, Tally::default()));
        } else if line == "end_of_record" {
            if let Some((path, record)) = open.take() {
                files.entry(path).or_default().merge(record);
            }
        } else if let Some((_, record)) = &mut open {
            count(line, record);
        }
    }
    tally::finish(files)
}

fn count(entry: &str, record: &mut Tally) -> Option<()> {
    let (kind, fields) = entry.split_once(':')?;
    let (line, rest) = fields.split_once(',')?;
    match kind {
        "DA" => record.line(line.parse().ok()?, is_positive(rest.split(',').next()?)),
        "BRDA" => {
            let (branch, count) = rest.rsplit_once(',')?;
            record.branch(line.parse().ok()?, branch.to_owned(), is_positive(count));
        }
        _ => {}
    }
    Some(())
}
