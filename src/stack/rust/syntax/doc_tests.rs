//! The examples in doc comments.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::pattern::Words;
use crate::syntax::file::File;
use crate::syntax::part::Doc;
use crate::syntax::{DocTest, SyntaxHash};

/// A code block with any other option is not Rust.
const OPTIONS: Words =
    Words("rust ignore should_panic no_run compile_fail test_harness standalone_crate edition E0");

struct Line<'a> {
    number: u32,
    text: &'a str,
    /// The index of the part that it documents, or nothing for the module around it.
    owner: Option<usize>,
}

pub fn find(file: &File) -> Vec<DocTest> {
    let tree = file.root.tree;
    let lines: Vec<_> =
        tree.comments_in(0..tree.source().len()).flat_map(|it| doc_lines(file, it)).collect();
    lines
        .chunk_by(|one, other| one.owner == other.owner)
        .flat_map(|lines| examples(file, lines))
        .collect()
}

pub fn docs(file: &File) -> Vec<Doc> {
    let tree = file.root.tree;
    // The first unbroken run of such comments, so that no attribute is taken along.
    let comments = |within: Range<usize>, openings: [&str; 2]| {
        let is_doc = |it: &Range<usize>| {
            openings.iter().any(|opening| tree.text(it.clone()).starts_with(opening))
        };
        let run = tree.comments_in(within).filter(is_doc).reduce(|run, next| {
            let adjoins = tree.text(run.end..next.start).trim().is_empty();
            if adjoins { run.start..next.end } else { run }
        })?;
        Some(run.start..run.start + tree.text(run).trim_end().len())
    };
    let items = file.parts.iter().filter(|part| !part.test_only).map(|part| {
        let start = part.first().range().start;
        let range = comments(part.range().start..part.node.range().start, ["///", "/**"]);
        Doc { owner: part.names.clone(), range: range.unwrap_or(start..start) }
    });
    let head = file.parts.iter().find(|part| !part.name().is_empty());
    let head = 0..head.map_or(tree.source().len(), |part| part.node.range().start);
    let module = Doc { owner: Vec::new(), range: comments(head, ["//!", "/*!"]).unwrap_or(0..0) };
    [module].into_iter().chain(items).collect()
}

fn doc_lines<'a>(file: &File<'a>, comment: Range<usize>) -> Vec<Line<'a>> {
    let (start, tree) = (comment.start, file.root.tree);
    let (opening, text) = tree.text(comment).split_at_checked(3).unwrap_or_default();
    if !matches!(opening, "///" | "//!" | "/**" | "/*!") || text.starts_with('/') {
        return Vec::new();
    }
    let owner = file.parts.iter().position(|part| {
        start < part.node.range().end
            && !part.holes.iter().any(|hole| hole.range().contains(&start))
    });
    let owner = owner.filter(|_| !opening.ends_with('!'));
    let lines: Vec<_> = match opening.starts_with("//") {
        true => vec![text.trim_end()],
        false => text
            .trim_end_matches("*/")
            .lines()
            .map(|it| it.trim_start().strip_prefix('*').unwrap_or(it))
            .collect(),
    };
    (tree.line_at(start)..).zip(lines).map(|(number, text)| Line { number, text, owner }).collect()
}

fn examples(file: &File, lines: &[Line]) -> Vec<DocTest> {
    let owner =
        lines.first().and_then(|line| file.parts.get(line.owner?)).map_or("", |part| part.name());
    let markdown: String =
        lines.iter().flat_map(|it| [it.text.strip_prefix(' ').unwrap_or(it.text), "\n"]).collect();
    let number_at =
        |offset: usize| Some(lines.get(markdown.get(..offset)?.matches('\n').count())?.number);
    let example = |(event, range): (Event, Range<usize>)| {
        let Event::Start(Tag::CodeBlock(kind)) = event else { return None };
        let text = markdown.get(range.clone())?.trim_end();
        let code: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let lines = number_at(range.start)?..=number_at(range.start + text.len())?;
        is_rust(&kind).then(|| DocTest {
            owner: owner.to_owned(),
            lines,
            hash: SyntaxHash::of(code),
        })
    };
    Parser::new(&markdown).into_offset_iter().filter_map(example).collect()
}

fn is_rust(kind: &CodeBlockKind) -> bool {
    let CodeBlockKind::Fenced(info) = kind else { return true };
    let mut options = info.split([',', ' ']).filter(|option| !option.is_empty());
    options.clone().any(|it| it == "rust")
        || options.all(|it| OPTIONS.iter().any(|known| it.starts_with(known)))
}
