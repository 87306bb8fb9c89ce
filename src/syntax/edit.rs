//! Changes to a text that leave its other lines where they are.

use std::ops::Range;

use super::tree::Node;

pub struct Edit {
    range: Range<usize>,
    text: String,
    /// Orders the edits at one place so that they nest: closings, inner first, then openings.
    rank: (u8, isize),
}

impl Edit {
    pub fn after(node: Node, text: impl Into<String>) -> Self {
        let end = node.range().end;
        Self { range: end..end, text: text.into(), rank: (0, node.range().len() as isize) }
    }

    pub fn before(node: Node, text: impl Into<String>) -> Self {
        let start = node.range().start;
        Self { range: start..start, text: text.into(), rank: (1, -(node.range().len() as isize)) }
    }

    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into(), rank: (2, 0) }
    }

    pub fn removes(&self, node: Node) -> bool {
        self.range.start <= node.range().start && node.range().end <= self.range.end
    }
}

/// `node` on one line, with some of its parts replaced.
pub fn respelled(node: Node, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let start = node.range().start;
    let replace = |(range, text): (Range<usize>, String)| {
        Edit::replace(range.start - start..range.end - start, text)
    };
    apply(node.text(), changes.into_iter().map(replace).collect()).replace(['\r', '\n'], " ")
}

/// The line breaks of replaced text are kept.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.range.start, edit.rank));
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        let (Some(kept), Some(replaced)) =
            (text.get(done..edit.range.start), text.get(edit.range.clone()))
        else {
            continue;
        };
        result.push_str(kept);
        result.push_str(&edit.text);
        result.extend(replaced.matches('\n'));
        done = edit.range.end;
    }
    result + text.get(done..).unwrap_or_default()
}
