//! The lcov format, which every coverage tool here can write.

use std::collections::BTreeMap;
use std::path::Path;

use crate::domain::FileCoverage;

/// Reads the files under `root`. A record without its end is dropped; repeated ones are merged.
pub fn parse(text: &str, root: &Path) -> BTreeMap<String, FileCoverage> {
    let mut files = BTreeMap::<String, Record>::new();
    let mut open: Option<(String, Record)> = None;
    for line in text.lines().map(str::trim) {
        if let Some(path) = line.strip_prefix("SF:") {
            open = relative(path, root).map(|path| (path, Record::default()));
        } else if line == "end_of_record" {
            if let Some((path, record)) = open.take() {
                files.entry(path).or_default().merge(record);
            }
        } else if let Some((_, record)) = &mut open {
            record.read(line);
        }
    }
    files.into_iter().map(|(path, record)| (path, record.into())).collect()
}

fn relative(path: &str, root: &Path) -> Option<String> {
    let path = Path::new(path.trim_start_matches("./"));
    let path = if path.is_absolute() { path.strip_prefix(root).ok()? } else { path };
    Some(path.to_str()?.to_owned())
}

#[derive(Default)]
struct Record {
    lines: BTreeMap<u32, bool>,
    branches: BTreeMap<(u32, String), bool>,
}

impl Record {
    fn read(&mut self, entry: &str) -> Option<()> {
        let (kind, fields) = entry.split_once(':')?;
        let (line, rest) = fields.split_once(',')?;
        let ran = |count: &str| count.parse::<f64>().is_ok_and(|count| count > 0.0);
        match kind {
            "DA" => {
                *self.lines.entry(line.parse().ok()?).or_default() |= ran(rest.split(',').next()?)
            }
            "BRDA" => {
                let (branch, count) = rest.rsplit_once(',')?;
                *self.branches.entry((line.parse().ok()?, branch.to_owned())).or_default() |=
                    ran(count);
            }
            _ => {}
        }
        Some(())
    }

    fn merge(&mut self, other: Self) {
        for (line, ran) in other.lines {
            *self.lines.entry(line).or_default() |= ran;
        }
        for (branch, taken) in other.branches {
            *self.branches.entry(branch).or_default() |= taken;
        }
    }
}

impl From<Record> for FileCoverage {
    fn from(record: Record) -> Self {
        let branches = record.branches.into_iter().map(|((line, _), taken)| (line, taken));
        Self { lines: record.lines, branches: branches.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_of_one_file_merge_and_a_cut_off_one_is_dropped() {
        let report = "SF:/p/a.py\nDA:1,0\nDA:2,0\nBRDA:1,0,to 2,-\nBRDA:1,0,to 3,4\nend_of_record\n\
                      SF:a.py\nDA:1,3\nend_of_record\nSF:/elsewhere/a.py\nDA:2,1\nend_of_record\n\
                      SF:b.py\nDA:1,1\n";
        let expected = FileCoverage {
            lines: [(1, true), (2, false)].into(),
            branches: vec![(1, false), (1, true)],
        };
        assert_eq!(parse(report, Path::new("/p")), [("a.py".to_owned(), expected)].into());
    }
}
