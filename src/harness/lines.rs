//! Files that code under test can make as large as it likes, read a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::iter;
use std::path::Path;

use crate::error::{Cannot, Result};
use crate::text;

const LONGEST: u64 = 4 << 20;

/// The lines of a file, each cut to a few megabytes. A file that cannot be read has none.
pub fn of(path: &Path) -> impl Iterator<Item = String> + use<> {
    let mut file = File::open(path).ok().map(BufReader::new);
    iter::from_fn(move || {
        let (file, mut line) = (file.as_mut()?, Vec::new());
        file.take(LONGEST).read_until(b'\n', &mut line).ok().filter(|size| *size > 0)?;
        if line.pop_if(|last| *last == b'\n').is_none() {
            file.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).into_owned())
    })
}

/// The lines of a tool's output. Tools colour it where they take the machine for a CI service's.
pub fn printed(path: &Path) -> impl Iterator<Item = String> + use<> {
    of(path).map(|line| text::plain(&line))
}

pub fn append(path: &Path, mut lines: impl Iterator<Item = String>) -> Result<()> {
    let file = File::options().create(true).append(true).open(path).cannot("write", path)?;
    let mut file = BufWriter::new(file);
    let written = lines.try_for_each(|line| writeln!(file, "{line}"));
    written.and_then(|()| file.flush()).cannot("write", path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::folder_with;

    #[test]
    fn a_huge_line_is_cut_and_the_next_is_whole() {
        let text = format!("{}\n\nlast", "x".repeat(3 * LONGEST as usize));
        let folder = folder_with(&[("log", &text)]);
        let lengths: Vec<_> = of(&folder.path().join("log")).map(|line| line.len()).collect();
        assert_eq!(lengths, [LONGEST as usize, 0, 4]);
    }
}
