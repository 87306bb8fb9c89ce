//! The comments that mean something to the compiler or to `go test`.

use std::ops::Range;

use crate::syntax::tree::Node;

/// Those above a declaration, such as `//go:build` and `//go:embed`.
pub fn above(node: Node) -> Vec<String> {
    let comments = comments_in(node, node.start_with_comments()..node.range().start);
    let directives = comments.filter(|it| it.starts_with("//go:") || it.starts_with("// +build"));
    directives.map(|it| it.split_whitespace().collect()).collect()
}

/// What an example has to print, given its function's name. Without that it is never run.
pub fn output_of_example(name: Node) -> Option<String> {
    let is_example = name.text().starts_with("Example") && name.role() == "name";
    let body = name.parent().filter(|_| is_example)?.field("body")?;
    let lines = comments_in(body, body.range())
        .flat_map(str::lines)
        .map(|line| line.trim_start().trim_start_matches("//").trim_start_matches("/*").trim_end());
    let starts_output = |line: &str| {
        let line = line.trim_start().to_lowercase();
        line.starts_with("output:") || line.starts_with("unordered output:")
    };
    let output: Vec<_> = lines.skip_while(|line| !starts_output(line)).collect();
    // `go test` reads it only from the last comment, so what follows after a gap turns it off.
    let lines = body.tree.comments_in(body.range()).map(|it| body.tree.line_at(it.start));
    let lines: Vec<_> = lines.collect();
    let last = lines.get(lines.len().saturating_sub(output.len())..)?;
    let has_gap = last.windows(2).any(|pair| pair[1] > pair[0] + 1);
    (!output.is_empty() && !has_gap).then(|| output.join("\n").trim_start().to_owned())
}

fn comments_in<'a>(node: Node<'a>, range: Range<usize>) -> impl Iterator<Item = &'a str> {
    node.tree.comments_in(range).map(move |comment| node.tree.text(comment))
}
