//! What a story says to provegreen itself: its scope, and the old tests that it may change.

use std::collections::BTreeSet;

use yaml_rust2::parser::{Event, Parser};

use super::lines::{Line, Shape};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct FrontMatter {
    pub title: Option<String>,
    pub scope: Option<String>,
    pub may_change: Vec<String>,
    pub id: Option<String>,
    /// Of a skill.
    pub description: Option<String>,
    pub blocked_by: Vec<String>,
}

/// The front matter, and the text with blank lines in its place.
///
/// Each key is read alone, so that a slip in one that provegreen ignores does no harm.
pub fn split(text: &str) -> Result<(FrontMatter, String)> {
    let lines: Vec<_> = text.lines().collect();
    let (head, body) = lines.split_at(length(&lines));
    let mut front = FrontMatter::default();
    let mut rest = head;
    while let Some((first, following)) = rest.split_first() {
        let number = u32::try_from(head.len() - following.len()).ok();
        let (value, next) =
            following.split_at(following.iter().take_while(|l| continues(l)).count());
        if let Some((key, start)) = entry(first) {
            let value = [&[start], value].concat().join("\n");
            front.read(&key, &value).map_err(|error| Error { line: number, ..error })?;
            rest = next;
        } else {
            rest = following;
        }
    }
    Ok((front, "\n".repeat(head.len()) + &body.join("\n")))
}

/// Front matter that is never closed ends at the first line that is not YAML.
fn length(lines: &[&str]) -> usize {
    let mut filled = lines.iter().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let Some((open, _)) = filled.next().filter(|(_, line)| line.trim() == "---") else { return 0 };
    let first_key = filled.find(|(_, line)| !line.starts_with('#'));
    let Some((start, _)) = first_key.filter(|(_, line)| entry(line).is_some()) else { return 0 };
    let mut inside = lines.iter().enumerate().skip(open + 1);
    let close = inside.clone().find(|(_, line)| matches!(line.trim_end(), "---" | "..."));
    match close.filter(|(end, _)| !lines.iter().take(*end).any(|line| line.starts_with("## "))) {
        Some((end, _)) => end + 1,
        None => {
            let is_prose = |line: &str| line.is_empty() || line.starts_with('#');
            inside
                .find(|(at, line)| *at > start && is_prose(line))
                .map_or(lines.len(), |(at, _)| at)
        }
    }
}

fn entry(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim().trim_matches(['"', '\'']).to_lowercase().replace(['-', '_'], "");
    (!key.is_empty() && key.chars().all(char::is_alphanumeric)).then_some((key, value))
}

fn continues(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t', '#', ']']) || line.starts_with("- ")
}

impl FrontMatter {
    fn read(&mut self, key: &str, value: &str) -> Result<()> {
        let values = || scalars(value).or_else(|| unquoted(value));
        match key {
            "title" => self.title = values().and_then(|values| values.into_iter().next()),
            "description" => self.description = values().map(|values| values.join(" ")),
            "id" => self.id = values().and_then(|values| values.into_iter().next()),
            "blockedby" | "dependson" | "dependencies" => {
                let listed = values().or_else(|| (key != "blockedby").then(Vec::new));
                self.blocked_by.extend(tests(listed.ok_or_else(|| unreadable("blocked_by"))?));
            }
            "scope" => self.scope = scope(&values().ok_or_else(|| unreadable("scope"))?)?,
            "maychange" => {
                self.may_change.extend(tests(values().ok_or_else(|| unreadable("may_change"))?));
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn unreadable(key: &str) -> Error {
    let hint = "close its quotes and brackets, and put each value in double quotes";
    Error::bad_input(format!("`{key}` is neither a string nor a list of strings"), hint)
}

/// A YAML string or list of strings.
fn scalars(value: &str) -> Option<Vec<String>> {
    let yaml = format!("key: {}", value.replace('\t', "  "));
    let mut parser = Parser::new_from_str(&yaml);
    let (mut scalars, mut mappings) = (Vec::new(), 0);
    loop {
        match parser.next_token().ok()?.0 {
            Event::Scalar(text, ..) => scalars.push(text.trim().to_owned()),
            Event::MappingStart(..) => mappings += 1,
            Event::StreamEnd => break,
            _ => {}
        }
    }
    let values = scalars.into_iter().skip(1).filter(|text| !["", "~", "null"].contains(&&**text));
    (mappings == 1).then(|| values.collect())
}

/// Values that YAML would want in quotes, such as `*.snap` or `parse: keeps order`.
fn unquoted(value: &str) -> Option<Vec<String>> {
    let lines: Vec<_> = value.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_inline = lines.len() == 1 && !value.starts_with('\n');
    let read = |line: &&str| {
        let text = if is_inline { line } else { line.strip_prefix("- ")?.trim() };
        (!text.starts_with(['[', '{', '"', '\''])).then(|| text.to_owned())
    };
    lines.iter().map(read).collect()
}

pub fn scope(names: &[String]) -> Result<Option<String>> {
    let scope = names.join(",");
    if scope.contains(|c: char| c.is_control() || matches!(c, '(' | ')')) {
        let hint = "give a short name, such as `scope: parser`";
        return Err(Error::bad_input("`scope` does not fit in a commit subject", hint));
    }
    Ok(Some(scope).filter(|scope| !scope.is_empty()))
}

/// Splits `a.py, b.py`, but not a test's name that has a comma in it.
pub fn tests(values: Vec<String>) -> Vec<String> {
    let split = |value: String| {
        let parts: Vec<_> = value.split([',', '\n']).map(|part| part.trim().to_owned()).collect();
        if parts.iter().any(|part| part.contains([' ', '[', '{'])) { vec![value] } else { parts }
    };
    values.into_iter().flat_map(split).filter(|test| !test.is_empty()).collect()
}

/// The name on a `Scope: name` line, if there is just one and it is not an estimate of size.
pub fn scope_line(lines: &[Line]) -> Option<String> {
    let prose = lines.iter().filter(|line| line.shape != Shape::Code);
    let named = prose.filter_map(|line| {
        let text = line.text.replace(['*', '`'], "");
        let (_, value) = entry(&text).filter(|(key, _)| key == "scope")?;
        Some(value.trim().to_owned())
    });
    let mut names: BTreeSet<_> = named.collect();
    let name = names.pop_first().filter(|name| !name.is_empty() && names.is_empty())?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '/'));
    let vague = ["small", "medium", "large", "s", "m", "l", "xl", "tbd", "none", "n/a"];
    (is_name && !vague.contains(&name.to_lowercase().as_str())).then_some(name)
}
