//! The tools that a model is given. Their definitions go with every request, so they are terse.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use super::draft::Draft;
use super::{Objection, ToolCall, ToolResult, rewrite};
use crate::process::check_interrupt;
use crate::text;

pub const LONGEST_RESULT: usize = 16_000;
const MOST_CALLS_IN_A_REPLY: usize = 32;
const MOST_MATCHES: usize = 50;
const MOST_ENTRIES: usize = 200;
const LONGEST_MATCH: usize = 200;
const WRITE: &str = "write";

type Outcome = Result<String, Objection>;

struct Tool {
    name: &'static str,
    description: &'static str,
    required: &'static [&'static str],
    /// With their types.
    optional: &'static [(&'static str, &'static str)],
    action: Action,
}

enum Action {
    Look(fn(&Draft, &Value) -> Outcome),
    Change(fn(&mut Draft, &Value) -> Result<(), Objection>),
}

const TOOLS: &[Tool] = &[
    Tool {
        name: "read",
        description: "Read a file, or lines start to end of it",
        required: &["path"],
        optional: &[("start", "integer"), ("end", "integer")],
        action: Action::Look(read),
    },
    Tool {
        name: "search",
        description: "Find lines that match a regex",
        required: &["pattern"],
        optional: &[("path", "string")],
        action: Action::Look(search),
    },
    Tool {
        name: "list",
        description: "List a folder",
        required: &[],
        optional: &[("path", "string")],
        action: Action::Look(list),
    },
    Tool {
        name: "edit",
        description: "Replace old, which must occur exactly once, with new",
        required: &["path", "old", "new"],
        optional: &[],
        action: Action::Change(edit),
    },
    Tool {
        name: WRITE,
        description: "Create or replace a whole file",
        required: &["path", "content"],
        optional: &[],
        action: Action::Change(write),
    },
];

/// Each tool's name, description and, under `schema_key`, its JSON schema.
pub fn definitions(schema_key: &str) -> Vec<Value> {
    let define = |tool: &Tool| {
        let required = tool.required.iter().map(|name| (*name, "string"));
        let all = required.chain(tool.optional.iter().copied());
        let properties: Map<_, _> =
            all.map(|(name, kind)| (name.to_owned(), json!({"type": kind}))).collect();
        let schema = json!({"type": "object", "properties": properties, "required": tool.required});
        json!({"name": tool.name, "description": tool.description, schema_key: schema})
    };
    TOOLS.iter().map(define).collect()
}

/// Whether `remarks` holds a tool call that the server failed to take for one.
pub fn is_spelt_out_in(remarks: &str) -> bool {
    static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r#"(?mx) ^\s* (<tool_call> | <function= | <invoke\ | \[TOOL_CALLS\])
             | "(name|tool)" \s*:\s* "\w+" \s*,\s* "(arguments|parameters|input|args)" \s*:
             | "arguments" \s*:\s* "?\{"#,
        )
        .ok()
    });
    CALL.as_ref().is_some_and(|call| call.is_match(remarks))
}

/// Runs one reply's calls. Its changes hold together or not at all; the flag says which.
pub fn run<'a>(
    calls: &'a [ToolCall],
    remarks: &str,
    draft: &mut Draft,
) -> (Vec<ToolResult<'a>>, bool) {
    let mut trial = draft.clone();
    let attempt = |(index, call)| match index {
        ..MOST_CALLS_IN_A_REPLY => run_one(call, &mut trial),
        _ => Err(format!("a reply may make at most {MOST_CALLS_IN_A_REPLY} calls")),
    };
    let outcomes: Vec<Outcome> = calls.iter().enumerate().map(attempt).collect();
    // Only now is it known what has moved between files. An edit quotes what it removes.
    let check = |(call, outcome): (&ToolCall, Outcome)| {
        if call.name == WRITE && outcome.is_ok() {
            trial.check_omissions(string(&call.arguments, "path")?, draft, remarks)?;
        }
        outcome
    };
    let outcomes: Vec<Outcome> = calls.iter().zip(outcomes).map(check).collect();
    let held = calls.iter().zip(&outcomes).all(|(call, it)| it.is_ok() || !is_change(call));
    if held {
        *draft = trial;
    }
    let result = |(call, outcome): (&'a ToolCall, Outcome)| {
        let text = match outcome {
            Ok(_) if !held && is_change(call) => {
                "Not applied, because another change in this reply failed. Send it again.".into()
            }
            Ok(text) => text,
            Err(objection) => format!("Error: {objection}"),
        };
        ToolResult { call, text: text::head(&text, LONGEST_RESULT) }
    };
    (calls.iter().zip(outcomes).map(result).collect(), held)
}

fn action_of(call: &ToolCall) -> Option<&'static Action> {
    TOOLS.iter().find(|tool| tool.name == call.name).map(|tool| &tool.action)
}

fn is_change(call: &ToolCall) -> bool {
    matches!(action_of(call), Some(Action::Change(_)))
}

fn run_one(call: &ToolCall, draft: &mut Draft) -> Outcome {
    match action_of(call) {
        Some(Action::Look(look)) => look(draft, &call.arguments),
        Some(Action::Change(change)) => change(draft, &call.arguments).map(|()| "Done.".into()),
        None => {
            let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
            Err(format!("there is no tool `{}`, only {}", call.name, names.join(", ")))
        }
    }
}

fn string<'a>(arguments: &'a Value, name: &str) -> Result<&'a str, Objection> {
    arguments[name].as_str().ok_or_else(|| format!("`{name}` must be given, as a string"))
}

fn number(arguments: &Value, name: &str) -> Option<usize> {
    arguments[name].to_string().trim_matches('"').parse().ok()
}

fn read(draft: &Draft, arguments: &Value) -> Outcome {
    const ROOM: usize = LONGEST_RESULT - 100;
    let text = draft.read(string(arguments, "path")?)?;
    let total = text.lines().count();
    let start = number(arguments, "start").unwrap_or(1).max(1);
    let end = number(arguments, "end").unwrap_or(total);
    let (mut shown, mut last) = (String::new(), start - 1);
    for line in text.split_inclusive('\n').take(end).skip(start - 1) {
        if !shown.is_empty() && shown.len() + line.len() > ROOM {
            break;
        }
        shown.push_str(&text::head(line, ROOM));
        last += 1;
    }
    Ok(match shown {
        _ if shown.is_empty() => format!("[nothing there: the file has {total} lines]"),
        _ if shown == text => shown,
        _ => format!("[lines {start}-{last} of {total}]\n{shown}"),
    })
}

fn search(draft: &Draft, arguments: &Value) -> Outcome {
    let pattern = string(arguments, "pattern")?;
    let regex = Regex::new(pattern).or_else(|_| Regex::new(&regex::escape(pattern)));
    let regex = regex.map_err(|cause| cause.to_string())?;
    let (_, files) = draft.files_under(string(arguments, "path").unwrap_or_default())?;
    let matches_in = |path: &str| -> Vec<String> {
        let text = draft.read(path).unwrap_or_default();
        let found = (1..).zip(text.lines()).filter(|(_, line)| regex.is_match(line));
        let shown = |(at, line)| format!("{path}:{at}:{}", text::head(line, LONGEST_MATCH));
        found.take(MOST_MATCHES + 1).map(shown).collect()
    };
    let files = files.into_iter().take_while(|_| check_interrupt().is_ok());
    Ok(first_lines(files.flat_map(matches_in), MOST_MATCHES))
}

fn list(draft: &Draft, arguments: &Value) -> Outcome {
    let (folder, files) = draft.files_under(string(arguments, "path").unwrap_or_default())?;
    let entry = |file: &str| {
        let inside = Path::new(file).strip_prefix(&folder).ok().and_then(Path::to_str);
        let deeper = inside.and_then(|it| it.split_once('/')).map_or("", |(_, deeper)| deeper);
        file.strip_suffix(deeper).unwrap_or(file).to_owned()
    };
    let entries: BTreeSet<_> = files.into_iter().map(entry).collect();
    Ok(first_lines(entries.into_iter(), MOST_ENTRIES))
}

fn first_lines(mut lines: impl Iterator<Item = String>, most: usize) -> String {
    let mut shown: Vec<_> = lines.by_ref().take(most).collect();
    shown.extend(lines.next().map(|_| "[there are more: ask for less]".to_owned()));
    if shown.is_empty() { "[none]".to_owned() } else { shown.join("\n") }
}

fn edit(draft: &mut Draft, arguments: &Value) -> Result<(), Objection> {
    let path = string(arguments, "path")?;
    let old = rewrite::normalised(string(arguments, "old")?);
    let new = rewrite::normalised(string(arguments, "new")?);
    let text = draft.read(path)?;
    let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;
    match text.find(&old).zip(text.rfind(&old)) {
        Some((first, last)) if first == last => draft.write(path, &text.replacen(&old, &new, 1)),
        Some((first, last)) => Err(format!(
            "{path}: `old` occurs more than once, first at line {} and last at line {}. \
             Add lines around it",
            line_at(first),
            line_at(last)
        )),
        None => Err(format!("{path}: `old` does not occur. {}", near_miss(&text, &old))),
    }
}

fn near_miss(text: &str, old: &str) -> String {
    let opening = old.lines().map(str::trim).find(|line| !line.is_empty());
    match text.lines().position(|line| Some(line.trim()) == opening) {
        Some(index) => format!("Read from line {} and copy it exactly, with its spaces", index + 1),
        None => "Read the file and copy the text exactly".to_owned(),
    }
}

fn write(draft: &mut Draft, arguments: &Value) -> Result<(), Objection> {
    draft.write(string(arguments, "path")?, string(arguments, "content")?)
}
