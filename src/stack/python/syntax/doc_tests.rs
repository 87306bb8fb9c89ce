//! The `>>>` examples in docstrings.

use super::docstring;
use crate::syntax::part::Doc;
use crate::syntax::tree::{Node, Quoted};
use crate::syntax::{DocTest, SyntaxHash};

pub fn find(root: Node) -> Vec<DocTest> {
    let docstrings = bodies(root).filter_map(|(owner, body)| Some((owner, docstring(body)?)));
    let tests: Vec<_> = docstrings.filter(|(_, it)| it.text().contains(">>>")).collect();
    let paths: Vec<_> = tests.iter().map(|(_, docstring)| path_of(*docstring)).collect();
    let examples = tests.iter().zip(&paths).flat_map(|(&(owner, docstring), path)| {
        // Of several definitions of one name, the runner sees only one.
        let namesakes = paths.iter().filter(|it| *it == path).count();
        examples(owner, docstring, SyntaxHash::of((path, namesakes)))
    });
    examples.collect()
}

fn path_of(node: Node<'_>) -> Vec<&str> {
    node.ancestors().map(|it| it.field_text("name")).filter(|name| !name.is_empty()).collect()
}

pub fn docs(root: Node) -> Vec<Doc> {
    let doc = |(_, body): (&str, Node)| {
        let start = body.children().next()?.range().start;
        Some(Doc {
            owner: path_of(body).into_iter().map(str::to_owned).collect(),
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

/// One for each prompt, with its continuation lines and its output. A docstring's examples share
/// their variables, so each hash takes in `setting`: the owner, and the examples that set things up.
fn examples(owner: &str, docstring: Node, mut setting: SyntaxHash) -> Vec<DocTest> {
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
        let hash = SyntaxHash::of((setting, &text));
        if !only_calls(owner, &text) {
            setting = hash;
        }
        Some(DocTest { owner: owner.to_owned(), lines: first..=last, hash })
    };
    lines
        .chunk_by(|_, (_, next)| !is_prompt(next) && !next.trim().is_empty())
        .filter_map(example)
        .collect()
}

/// Whether an example is one call of `owner` on one line, and so binds no name.
fn only_calls(owner: &str, example: &[&str]) -> bool {
    let Some((prompt, rest)) = example.split_first() else { return false };
    let arguments = prompt.strip_prefix(&format!(">>> {owner}(")).filter(|_| !owner.is_empty());
    let arguments = arguments.and_then(|it| it.strip_suffix(')'));
    arguments.is_some_and(|it| !it.contains(['(', ')']) && !it.contains(":="))
        && !rest.iter().any(|line| line.starts_with("..."))
}
