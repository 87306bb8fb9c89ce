//! A git patch, read for showing. All of it is counted, and as much kept as a person would read.

use std::io::BufRead;

use crate::text;

const MOST_LINES_OF_A_FILE: usize = 400;
const MOST_LINES: usize = 3000;
const LONGEST_LINE: usize = 500;

#[derive(Default)]
pub struct Diff {
    pub files: Vec<FileDiff>,
}

#[derive(Default)]
pub struct FileDiff {
    pub path: String,
    pub lines: Vec<Line>,
    added: usize,
    removed: usize,
    left_out: usize,
    is_binary: bool,
}

pub struct Line {
    pub mark: Mark,
    /// In the new text.
    pub number: Option<u32>,
    /// With its leading sign.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Hunk,
    Added,
    Removed,
    Same,
}

impl Diff {
    pub fn read(patch: impl BufRead) -> Self {
        let mut files = Vec::<FileDiff>::new();
        // The next line's number, once a file's first hunk has begun.
        let (mut next, mut room) = (None, MOST_LINES);
        for line in patch.split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line);
            if let Some(paths) = line.strip_prefix("diff --git ") {
                files.push(FileDiff { path: path_in(paths), ..FileDiff::default() });
                next = None;
            }
            let Some(file) = files.last_mut() else { continue };
            let mark = match (line.chars().next(), next) {
                (Some('@'), _) if line.starts_with("@@ ") => Mark::Hunk,
                (_, None) => {
                    file.is_binary |= line == "GIT binary patch";
                    continue;
                }
                (Some('+'), _) => Mark::Added,
                (Some('-'), _) => Mark::Removed,
                (Some(' '), _) => Mark::Same,
                _ => continue,
            };
            let number = next.filter(|_| matches!(mark, Mark::Added | Mark::Same));
            next = match mark {
                Mark::Hunk => Some(first_line_of(&line).unwrap_or(0)),
                _ => number.map(|number: u32| number.saturating_add(1)).or(next),
            };
            file.added += usize::from(mark == Mark::Added);
            file.removed += usize::from(mark == Mark::Removed);
            if room == 0 || file.lines.len() == MOST_LINES_OF_A_FILE {
                file.left_out += 1;
                continue;
            }
            room -= 1;
            let text = text::visible(&text::head(line.trim_end_matches('\r'), LONGEST_LINE));
            file.lines.push(Line { mark, number, text });
        }
        Self { files }
    }

    pub fn size(&self) -> String {
        let sum = |count: fn(&FileDiff) -> usize| self.files.iter().map(count).sum::<usize>();
        let files = text::count(self.files.len(), "file");
        format!("{files}, +{} −{}", sum(|it| it.added), sum(|it| it.removed))
    }
}

impl FileDiff {
    pub fn size(&self) -> String {
        if self.is_binary {
            "not text".into()
        } else {
            format!("+{} −{}", self.added, self.removed)
        }
    }

    pub fn omission(&self) -> Option<String> {
        (self.left_out > 0)
            .then(|| format!("{} not shown", text::count(self.left_out, "more line")))
    }
}

/// From `a/PATH b/PATH`. Renames are not detected, so the halves are alike, whatever they hold.
fn path_in(paths: &str) -> String {
    let half = paths.get(paths.len() / 2 + 1..).unwrap_or(paths).trim_matches('"');
    text::visible(half.strip_prefix("b/").unwrap_or(half))
}

/// From `@@ -3,4 +5,6 @@`.
fn first_line_of(hunk: &str) -> Option<u32> {
    hunk.split_once(" +")?.1.split([',', ' ']).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn content_that_looks_like_a_header_stays_content() {
        let patch = "diff --git a/a b/c.sql b/a b/c.sql\n--- a/a b/c.sql\n+++ b/a b/c.sql\n\
                     @@ -7,2 +9,2 @@\n diff --git x y\n--- a comment\n+++ \x1b[2Jmore\r\n\
                     diff --git a/p.png b/p.png\nGIT binary patch\nliteral 1\n@@+z\n";
        let diff = Diff::read(patch.as_bytes());
        let sizes: Vec<_> = diff.files.iter().map(|it| (it.path.as_str(), it.size())).collect();
        assert_eq!(sizes, [("a b/c.sql", "+1 −1".into()), ("p.png", "not text".into())]);
        let lines: Vec<_> = diff.files[0].lines.iter().map(|it| (it.number, &*it.text)).collect();
        assert_eq!(lines[2..], [(None, "--- a comment"), (Some(10), r"+++ \u{1b}[2Jmore")]);
    }

    #[test]
    fn a_long_file_is_counted_whole_and_shown_in_part() {
        let patch = "diff --git a/x b/x\n@@ -0,0 +1,999 @@\n".to_owned() + &"+line\n".repeat(999);
        let diff = Diff::read(patch.as_bytes());
        assert_eq!(diff.size(), "1 file, +999 −0");
        assert_eq!(diff.files[0].omission().unwrap(), "600 more lines not shown");
    }
}
