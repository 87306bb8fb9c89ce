//! Cobertura XML, which Coverlet, coverage.py, gcovr and others write.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::Node;

use super::tally::{self, Tally};
use super::{Covered, Unreadable, xml};

/// Reads the files under `root`. The classes of one file are merged.
pub fn parse(text: &str, root: &Path) -> Result<Covered, Unreadable> {
    xml::with_root(text, |report| {
        xml::require(report, &["coverage"], "Cobertura")?;
        // Clover has the same root element.
        xml::at(report, "packages").ok_or("is not Cobertura: it has no <packages>")?;
        let sources: Vec<_> = xml::below(report, "source").map(xml::text).collect();
        let mut files = BTreeMap::<String, Tally>::new();
        for class in xml::below(report, "class") {
            let name = xml::attribute(class, "filename");
            let Some(path) = name.and_then(|name| tally::locate(name, &sources, root)) else {
                continue;
            };
            let file = files.entry(path).or_default();
            for line in xml::below(class, "line") {
                count(line, file);
            }
        }
        Ok(tally::finish(files))
    })
}

fn count(line: Node, file: &mut Tally) -> Option<()> {
    let number = xml::number(line, "number")?;
    file.line(number, tally::is_positive(line.attribute("hits")?));
    let (_, counts) = line.attribute("condition-coverage")?.split_once('(')?;
    let (taken, total) = counts.trim_end().strip_suffix(')')?.split_once('/')?;
    file.branches(number, taken.parse().ok()?, total.parse().ok()?);
    Some(())
}
