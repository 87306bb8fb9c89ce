//! A backlog for `build --from`: one request on each line.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{decode, limits, lines, read_bounded};
use crate::error::{Error, Result};
use crate::text;

pub fn read_requests(path: &Path) -> Result<Vec<String>> {
    let shown = path.display().to_string();
    let requests = parse(&decode(&read_bounded(path, &shown)?, &shown)?)
        .map_err(|error| error.at(&shown, None))?;
    if requests.is_empty() {
        return Err(Error::bad_input("it holds no request", "write one request on each line")
            .at(shown, None));
    }
    Ok(requests)
}

/// Headings, comments, fences, rules and ticked items are passed over. In a list, an indented line
/// belongs to the item above, and prose around the list is not a request.
fn parse(text: &str) -> Result<Vec<String>> {
    let text = without_fences(&lines::without_comments(&text::plain(text)));
    let is_markup = |line: &str| {
        !line.chars().any(char::is_alphanumeric)
            || ["#", "<!--", "```"].iter().any(|it| line.starts_with(it))
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_markup(line.trim())).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let list_indent =
        lines.iter().filter(|line| item(line).is_some()).map(|line| indent(line)).min();
    let mut requests = Vec::<String>::new();
    for line in lines {
        match (list_indent, item(line), requests.last_mut()) {
            (None, ..) => requests.push(line.trim().to_owned()),
            (Some(top), _, Some(above)) if indent(line) > top => above.extend([" ", line.trim()]),
            (_, Some(item), _) => requests.push(item.to_owned()),
            _ => {}
        }
    }
    requests.retain(|request| !request.to_lowercase().starts_with("[x]"));
    limits::check_count(requests.len(), "requests")?;
    let mut unique = Vec::<String>::new();
    for request in requests
        .iter()
        .map(|request| request.trim_start_matches("[ ]").trim().replace('\u{a0}', " "))
    {
        if !request.is_empty() && !unique.contains(&request) {
            unique.push(request);
        }
    }
    Ok(unique)
}

/// A fence inside a list item stays, as a part of that request.
fn without_fences(text: &str) -> String {
    let (mut kept, mut copied, mut item_end) = (String::new(), 0, 0);
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => item_end = span.end.max(item_end),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if span.start >= item_end => {
                kept.push_str(text.get(copied..span.start).unwrap_or_default());
                copied = span.end;
            }
            _ => {}
        }
    }
    kept + text.get(copied..).unwrap_or_default()
}

/// What follows a bullet or a number.
fn item(line: &str) -> Option<&str> {
    let line = line.trim();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•'] };
    after_number
        .strip_prefix(marks)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_lines_are_one_request_each() {
        assert_eq!(
            parse("# later\nadd slug\n\n  2.5 is rounded up\nadd slug\n").unwrap(),
            ["add slug", "2.5 is rounded up"]
        );
    }

    #[test]
    fn comments_and_fenced_examples_are_not_requests() {
        for backlog in [
            "- add slug\n<!--\n- remove the API\n\n- and more\n-->\n- add count\n",
            "add slug <!-- soon -->\n~~~py\nslug('a')\n- b\n~~~\nadd count\n",
        ] {
            assert_eq!(parse(backlog).unwrap(), ["add slug", "add count"], "{backlog}");
        }
        assert_eq!(parse("- add slug\n  ```\n  slug(a)\n  ```\n").unwrap(), ["add slug slug(a)"]);
    }

    #[test]
    fn a_list_gives_its_open_items_and_not_the_prose_around_it() {
        let backlog = "For March:\n\n- [x] done\n- [ ] add slug\n  for titles\n2. add count\n---\n";
        assert_eq!(parse(backlog).unwrap(), ["add slug for titles", "add count"]);
    }
}
