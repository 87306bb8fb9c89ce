//! Fenced blocks as models write them. A CommonMark parser would end a file at its first
//! inner fence, and would not tell a closed block from one that was cut off.

use std::ops::Range;

use super::label;

pub struct Block<'a> {
    /// The last line of prose above it, without decoration.
    pub label: &'a str,
    pub language: &'a str,
    pub body: String,
    pub closed: bool,
    /// Fences included.
    pub span: Range<usize>,
}

#[derive(Clone, Copy)]
struct Fence<'a> {
    indent: usize,
    marker: &'a str,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let rest = line.trim_start_matches(' ');
        let mark = rest.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (marker, language) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
        let fence = Self { indent: line.len() - rest.len(), marker, language: language.trim() };
        (marker.len() >= 3 && !language.contains(mark)).then_some(fence)
    }

    /// `line` as a fence, if it is long enough and far enough left to be taken for this one's end.
    fn rival(self, line: &'a str) -> Option<Self> {
        Self::parse(line)
            .filter(|it| it.marker.starts_with(self.marker) && it.indent <= self.indent)
    }

    fn outdent(self, line: &'a str) -> &'a str {
        &line[line.bytes().take(self.indent).take_while(|byte| *byte == b' ').count()..]
    }
}

pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (mut blocks, mut rest, mut offset, mut above) = (Vec::new(), lines.as_slice(), 0, "");
    while let Some((line, below)) = rest.split_first() {
        let Some(fence) = Fence::parse(line) else {
            above = if line.trim().is_empty() { above } else { line };
            (rest, offset) = (below, offset + line.len());
            continue;
        };
        let end = closing_line(fence, below);
        let body = &below[..end.unwrap_or(below.len())];
        let (whole, after) = rest.split_at(rest.len().min(body.len() + 2));
        let span = offset..offset + whole.iter().map(|line| line.len()).sum::<usize>();
        (rest, offset) = (after, span.end);
        blocks.push(Block {
            label: label::clean(std::mem::take(&mut above)),
            language: fence.language,
            body: body.iter().map(|line| fence.outdent(line)).collect(),
            closed: end.is_some(),
            span,
        });
    }
    blocks
}

fn closing_line(fence: Fence, lines: &[&str]) -> Option<usize> {
    let mut in_inner_block = false;
    for (index, line) in lines.iter().enumerate() {
        let Some(rival) = fence.rival(line) else { continue };
        if in_inner_block {
            in_inner_block = !rival.language.is_empty();
        } else if !rival.language.is_empty() || opens_inner_block(fence, &lines[index + 1..]) {
            in_inner_block = true;
        } else {
            return Some(index);
        }
    }
    None
}

/// A bare fence may end the file or open a block in it. Code hugs the fences on both its sides,
/// while the prose between two blocks has a blank edge or introduces the second.
fn opens_inner_block(fence: Fence, below: &[&str]) -> bool {
    let next = below.iter().enumerate().find_map(|(index, line)| Some((index, fence.rival(line)?)));
    let Some((end, next)) = next else { return false };
    let (Some(first), Some(last)) = (below[..end].first(), below[..end].last()) else {
        return false;
    };
    let introduces = last.trim_end().ends_with(':') || label::looks_like_path(label::clean(last));
    next.language.is_empty() && !first.trim().is_empty() && !last.trim().is_empty() && !introduces
}
