//! The `>>>` examples in docstrings.

use super::docstring;
use crate::source::syntax::{Node, Quoted};
use crate::source::transplant::Doc;
use crate::source::{DocTest, Print};

pub fn find(root: Node) -> Vec<DocTest> {
    let docstrings = bodies(root).filter_map(|(owner, body)| Some((owner, docstring(body)?)));
    docstrings.flat_map(|(owner, docstring)| examples(owner, docstring)).collect()
}

pub fn docs(root: Node) -> Vec<Doc> {
    let doc = |(_, body): (&str, Node)| {
        let start = body.children().next()?.range().start;
        let owner = body.ancestors().map(|it| it.field_text("name").to_owned());
        Some(Doc {
            owner: owner.filter(|name| !name.is_empty()).collect(),
            range: docstring(body).map_or(start..start, |it| it.range()),
        })
    };
    bodies(root).filter_map(doc).collect()
}

/// Those of the module and of each definition, by name.
fn bodies(root: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    let definitions = root.descendants().filter(|node| node.kind().ends_with("_definition"));
    let owners = definitions.filter_map(|it| Some((it.field_text("name"), it.field("body")?)));
    [("", root)].into_iter().chain(owners)
}

/// One for each prompt, with its continuation lines and its output.
fn examples(owner: &str, docstring: Node) -> Vec<DocTest> {
    let lines: Vec<_> =
        (docstring.line()..).zip(Quoted::new(docstring.text()).body.lines()).collect();
    let is_prompt = |line: &str| line.trim_start().starts_with(">>>");
    let example = |chunk: &[(u32, &str)]| {
        let (&(first, prompt), &(last, _)) =
            chunk.first().zip(chunk.last()).filter(|(it, _)| is_prompt(it.1))?;
        let indent = &prompt[..prompt.len() - prompt.trim_start().len()];
        let text: Vec<_> = chunk
            .iter()
            .map(|(_, line)| line.strip_prefix(indent).unwrap_or(line).trim_end())
            .collect();
        Some(DocTest { owner: owner.to_owned(), lines: first..=last, print: Print::of(text) })
    };
    lines
        .chunk_by(|_, (_, next)| !is_prompt(next) && !next.trim().is_empty())
        .filter_map(example)
        .collect()
}
