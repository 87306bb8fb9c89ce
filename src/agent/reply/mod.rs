//! Reads what a model wrote: whole files in fenced blocks, and a closing report.

mod fences;
mod label;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde_json::Value;

use fences::Block;

const REASONING_TAGS: &[&str] = &["think", "thinking", "thought", "reasoning"];

#[derive(Debug)]
pub struct BrokenReport<'a> {
    pub text: &'a str,
    pub cause: serde_json::Error,
}

/// A model's text, split into fenced blocks and the prose around them.
pub struct Prose<'a> {
    text: &'a str,
    blocks: Vec<Block<'a>>,
}

impl<'a> Prose<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, blocks: fences::blocks(text) }
    }

    /// What follows the model's leading reasoning, or nothing if the reasoning never ends.
    pub fn without_reasoning(self) -> Option<Self> {
        let start = self.text.trim_start();
        let opened = REASONING_TAGS.iter().find(|tag| start.starts_with(&format!("<{tag}>")));
        let end = match opened {
            Some(tag) => self.closing_tags(tag).first()?.end,
            None => self.end_of_unopened_reasoning().unwrap_or_default(),
        };
        Some(if end == 0 { self } else { Self::new(self.text.get(end..)?) })
    }

    /// Some chat templates put the opening tag in the prompt. Mid-line, a tag is only mentioned.
    fn end_of_unopened_reasoning(&self) -> Option<usize> {
        let edges_a_line = |tag: &Range<usize>| {
            self.text[..tag.start].ends_with('\n') || self.text[tag.end..].starts_with(['\r', '\n'])
        };
        let tags = REASONING_TAGS.iter().flat_map(|name| self.closing_tags(name));
        tags.filter(edges_a_line).map(|tag| tag.end).min()
    }

    /// Each `</name>` that is not part of a block.
    fn closing_tags(&self, name: &str) -> Vec<Range<usize>> {
        let tag = format!("</{name}>");
        let found = self.text.match_indices(&tag).filter(|(at, _)| !self.is_fenced(*at));
        found.map(|(at, _)| at..at + tag.len()).collect()
    }

    fn is_fenced(&self, offset: usize) -> bool {
        let index = self.blocks.partition_point(|block| block.span.end <= offset);
        self.blocks.get(index).is_some_and(|block| block.span.contains(&offset))
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn ends_inside_a_block(&self) -> bool {
        self.blocks.last().is_some_and(|block| !block.closed)
    }

    /// Each path with the block under it. `exists` vouches for names that do not look like paths.
    pub fn files(&self, exists: impl Fn(&str) -> bool) -> Vec<(&'a str, &str)> {
        let named = self.blocks.iter().map(|block| (block.label, block.body.as_str()));
        named.filter(|(name, _)| label::looks_like_path(name) || exists(name)).collect()
    }

    /// The text with the files taken out.
    pub fn remarks(&self) -> String {
        let mut remarks = String::new();
        let mut start = 0;
        for file in self.blocks.iter().filter(|block| label::looks_like_path(block.label)) {
            remarks.push_str(&self.text[start..file.span.start]);
            start = file.span.end;
        }
        remarks + &self.text[start..]
    }

    /// The JSON object that closes the text, fenced or bare. An error if it is there but broken.
    pub fn report(&self) -> Result<Option<Value>, BrokenReport<'_>> {
        let bare = self.bare_object().map(|text| (text, false));
        let block = self.blocks.iter().rfind(|block| may_be_report(block));
        let fenced = block.map(|block| (block.body.as_str(), !block.language.is_empty()));
        for (text, is_marked_as_json) in bare.into_iter().chain(fenced) {
            match serde_json::from_str(text) {
                Ok(report) => return Ok(Some(report)),
                Err(cause) if is_marked_as_json || holds_a_decision(text) => {
                    return Err(BrokenReport { text, cause });
                }
                Err(_) => {}
            }
        }
        Ok(None)
    }

    fn bare_object(&self) -> Option<&str> {
        let rest = self.text[self.blocks.last().map_or(0, |block| block.span.end)..].trim_start();
        let start = rest.rfind("\n{").or_else(|| rest.starts_with('{').then_some(0))?;
        Some(&rest[start..])
    }
}

/// Tells a broken report from other text in braces.
pub fn holds_a_decision(text: &str) -> bool {
    ["\"verdict\"", "\"outcome\""].iter().any(|key| text.contains(key))
}

fn may_be_report(block: &Block) -> bool {
    (block.language.is_empty() || block.language.eq_ignore_ascii_case("json"))
        && block.body.trim_start().starts_with('{')
        && !label::looks_like_path(block.label)
}
