//! Adds an item to a list in a JSON document, or takes it out, and leaves every other byte alone.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Value, json};

/// The text of each item of the list. `Err` if the document is not JSON, even with comments allowed.
pub fn items<'t>(text: &'t str, keys: &[&str]) -> Result<Vec<&'t str>, String> {
    let root = parse(text).map_err(|cause| format!("it is not JSON: {cause}"))?;
    let trail = trail(&root, keys).filter(|trail| trail.len() > keys.len());
    let places = trail.and_then(|trail| Some(members(trail.last()?))).unwrap_or_default();
    Ok(places.into_iter().map(|place| &text[place]).collect())
}

/// Makes the objects on the way, and the list, if they are missing. `None` if `text` is not a
/// JSON object, or holds something else in their place.
pub fn append(text: &str, keys: &[&str], item: &Value) -> Option<String> {
    let root = parse(text).ok()?;
    let trail = trail(&root, keys)?;
    let (depth, container) = (trail.len(), trail.last()?);
    let style = Style::of(text, &root);
    let member = match keys[depth - 1..].split_first() {
        None => container.as_array().map(|_| style.write(item, depth))?,
        Some((key, deeper)) => {
            let value = deeper.iter().rfold(json!([item]), |inner, key| json!({*key: inner}));
            format!("{}: {}", json!(key), style.write(&value, depth))
        }
    };
    let member = style.line_start(depth) + &member;
    Some(match members(container).last() {
        Some(last) => splice(text, last.end..last.end, &format!(",{member}")),
        None if text[inside(container)].trim().is_empty() => {
            splice(text, inside(container), &(member + &style.line_start(depth - 1)))
        }
        // It holds a comment.
        None => splice(text, inside(container).start..inside(container).start, &member),
    })
}

/// Also takes out the list, and each object on the way, that held nothing else.
pub fn remove(text: &str, keys: &[&str], index: usize) -> Option<String> {
    let root = parse(text).ok()?;
    let trail = trail(&root, keys).filter(|trail| trail.len() > keys.len())?;
    let mut doomed = members(trail.last()?).get(index)?.clone();
    for container in trail.iter().rev() {
        let members = members(container);
        let place = members.iter().position(|it| it.end == doomed.end)?;
        match (place.checked_sub(1).map(|before| &members[before]), members.get(place + 1)) {
            (Some(before), _) => return Some(splice(text, before.end..doomed.end, "")),
            (None, Some(after)) => return Some(splice(text, members[0].start..after.start, "")),
            (None, None) => {
                let Range { start, end } = inside(container);
                let (before, after) = (&text[start..members[0].start], &text[doomed.end..end]);
                if [before, after].iter().any(|rest| rest.contains('/')) {
                    // A comment stays, and so does what holds it.
                    let comma = usize::from(after.starts_with(','));
                    let own = start + before.trim_end().len()..doomed.end + comma;
                    return Some(splice(text, own, if before.contains("//") { "\n" } else { "" }));
                }
                doomed = span(*container);
            }
        }
    }
    Some(splice(text, inside(&root), ""))
}

fn parse(text: &str) -> Result<Node<'_>, String> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    parsed.map_err(|cause| cause.to_string())?.value.ok_or_else(|| "it holds no value".to_owned())
}

/// The root, then what each of `keys` leads to, as far as they exist. Of two alike, the last counts.
fn trail<'n, 't>(root: &'n Node<'t>, keys: &[&str]) -> Option<Vec<&'n Node<'t>>> {
    let mut trail = vec![root];
    for key in keys {
        let properties = &trail.last()?.as_object()?.properties;
        match properties.iter().rfind(|it| it.name.as_str() == *key) {
            Some(property) => trail.push(&property.value),
            None => break,
        }
    }
    Some(trail)
}

fn members(container: &Node) -> Vec<Range<usize>> {
    match container {
        Node::Object(object) => object.properties.iter().map(span).collect(),
        Node::Array(array) => array.elements.iter().map(span).collect(),
        _ => Vec::new(),
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn inside(container: &Node) -> Range<usize> {
    container.start() + 1..container.end() - 1
}

fn splice(text: &str, place: Range<usize>, new: &str) -> String {
    [&text[..place.start], new, &text[place.end..]].concat()
}

/// How the document is laid out. One on a single line has no line break.
struct Style<'t> {
    line_break: &'static str,
    indent: &'t str,
}

impl<'t> Style<'t> {
    fn of(text: &'t str, root: &Node) -> Self {
        let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let Some(first) = members(root).into_iter().next() else {
            return Self { line_break, indent: "  " };
        };
        match text[root.start()..first.start].rsplit_once('\n') {
            Some((_, indent)) => Self { line_break, indent },
            None => Self { line_break: "", indent: "" },
        }
    }

    fn line_start(&self, depth: usize) -> String {
        format!("{}{}", self.line_break, self.indent.repeat(depth))
    }

    fn write(&self, value: &Value, depth: usize) -> String {
        let again = |line: &str| {
            let content = line.trim_start();
            self.line_start(depth + (line.len() - content.len()) / 2) + content
        };
        format!("{value:#}").lines().map(again).collect::<String>().trim_start().to_owned()
    }
}
