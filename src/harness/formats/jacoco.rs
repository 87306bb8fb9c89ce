//! JaCoCo's XML report, which names a file by its package and not by its path.

use std::collections::BTreeMap;
use std::path::Path;

use super::tally::{self, Tally};
use super::{Covered, Unreadable, xml};

/// Reads the files that lie in one of the source `folders`, such as `src/main/java`.
pub fn parse(text: &str, root: &Path, folders: &[String]) -> Result<Covered, Unreadable> {
    xml::with_root(text, |report| {
        xml::require(report, &["report"], "a JaCoCo report")?;
        let mut files = BTreeMap::<String, Tally>::new();
        for source in xml::below(report, "sourcefile") {
            let steps = [source.parent(), Some(source)].into_iter().flatten();
            let name: Vec<_> = steps.filter_map(|step| xml::attribute(step, "name")).collect();
            let path = tally::locate(&name.join("/"), folders, root);
            let Some(path) = path.filter(|path| root.join(path).is_file()) else { continue };
            let file = files.entry(path).or_default();
            for line in xml::children(source, "line") {
                let count = |name| xml::number::<u32>(line, name).unwrap_or_default();
                file.line(count("nr"), count("ci") > 0);
                file.branches(count("nr"), count("cb"), count("cb").saturating_add(count("mb")));
            }
        }
        Ok(tally::finish(files))
    })
}
