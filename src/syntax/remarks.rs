//! What a file says to its tools: comments, attributes and pragmas.

use std::ops::Range;

use super::file::Source;

pub struct Remark {
    pub range: Range<usize>,
    pub line: u32,
    pub is_comment: bool,
}

/// In source order. Text in a string is none.
pub fn remarks(source: Source) -> Vec<Remark> {
    let (text, kinds) = (source.text, &source.language.vocabulary().kinds);
    let Some(tree) = source.parser().and_then(|mut it| it.parse(text, None)) else {
        return Vec::new();
    };
    let (mut found, mut cursor) = (Vec::new(), tree.walk());
    loop {
        let node = cursor.node();
        let is_comment = node.kind().ends_with("comment");
        if is_comment || kinds.directives.has(node.kind()) {
            let line = u32::try_from(node.start_position().row + 1).unwrap_or(u32::MAX);
            // A grammar may leave a pragma's `#` out, and take the line break in.
            let before = text.get(..node.start_byte()).unwrap_or_default();
            let hash =
                before.trim_end().strip_suffix('#').filter(|_| kinds.pragmas.has(node.kind()));
            let end = text.get(..node.end_byte()).unwrap_or_default().trim_end().len();
            found.push(Remark { range: hash.unwrap_or(before).len()..end, line, is_comment });
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return found;
            }
        }
    }
}
