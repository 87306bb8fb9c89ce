//! Stories in JSON: one story, or a `prd.json` that lists several.

use serde_json::Value;

use super::criteria::{Draft, numbered};
use super::{empty_story, front_matter, limits};
use crate::domain::{Criterion, Task};
use crate::error::{Error, Result};

const STORIES: &[&str] = &["userStories", "user_stories", "stories"];
const CRITERIA: &[&str] = &["acceptanceCriteria", "acceptance_criteria", "criteria", "acceptance"];

pub fn task(stem: String, text: &str, pick: Option<&str>) -> Result<Task> {
    let mut document: Value = serde_json::from_str(text).map_err(|cause| Error {
        line: cause.line().try_into().ok(),
        ..Error::bad_input(format!("the story is not valid JSON: {cause}"), "fix that line")
    })?;
    if document.as_object().is_none_or(|keys| keys.is_empty()) && !document.is_array() {
        return Err(empty_story());
    }
    let listed = keep_chosen(&mut document, pick)?;
    let mut criteria = Vec::new();
    for (id, story) in &listed {
        criteria.extend(criteria_of(story, Some(id))?);
    }
    let only = match listed.as_slice() {
        [(id, story)] => Some((id, story)),
        _ => None,
    };
    let sources = || only.map(|(_, story)| story).into_iter().chain([&document]);
    let title = sources().find_map(|source| field(source, &["title", "description", "project"]));
    let scope = sources().find_map(|source| source.get("scope"));
    let mut may_change = Vec::new();
    for source in listed.iter().map(|(_, story)| story).chain([&document]) {
        may_change.extend(strings(field(source, &["may_change", "mayChange"]), "may_change")?);
    }
    Ok(Task {
        title: title.and_then(Value::as_str).and_then(super::as_title).unwrap_or(stem.clone()),
        id: only.filter(|_| pick.is_some()).map_or(stem.clone(), |(id, _)| format!("{stem}-{id}")),
        text: format!("{document:#}\n"),
        criteria: if listed.is_empty() { criteria_of(&document, None)? } else { criteria },
        scope: front_matter::scope(&strings(scope, "scope")?)?,
        may_change: front_matter::tests(may_change),
        alias: only.map(|(id, _)| id.clone()),
        blocked_by: strings(
            sources().find_map(|it| field(it, &["blocked_by", "blockedBy"])),
            "blocked_by",
        )?,
        ..Task::default()
    })
}

fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| object.get(name)).filter(|value| !value.is_null())
}

fn strings(value: Option<&Value>, key: &str) -> Result<Vec<String>> {
    let string = |value: &Value| value.as_str().map(str::to_owned);
    let strings = match value {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::Array(values)) => values.iter().map(string).collect(),
        Some(value) => string(value).map(|text| vec![text]),
    };
    strings.ok_or_else(|| front_matter::unreadable(key))
}

/// The `id` of a story or a criterion, fit for a test's name. A bare number gets `prefix`.
fn id_of(object: &Value, prefix: &str) -> Option<String> {
    let id = field(object, &["id"])?;
    let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
    let words = id.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_'));
    let id = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    Some(if id.chars().next()?.is_numeric() { format!("{prefix}-{id}") } else { id })
}

/// Drops the user stories that are not to be worked on, and returns the others by id.
fn keep_chosen(document: &mut Value, pick: Option<&str>) -> Result<Vec<(String, Value)>> {
    let list = match STORIES.iter().find(|key| document.get(key).is_some()) {
        Some(key) => document.get_mut(key),
        None => Some(document),
    };
    let Some(list) = list.and_then(Value::as_array_mut) else {
        let unlisted = || Error::bad_input("the file lists no user stories", "leave out the `#`");
        return pick.map_or(Ok(Vec::new()), |_| Err(unlisted()));
    };
    limits::check_count(list.len(), "user stories")?;
    let mut stories = Vec::<(String, Value)>::new();
    for (story, number) in list.drain(..).zip(1..) {
        let id = id_of(&story, "US").unwrap_or_else(|| format!("US-{number}"));
        if stories.iter().any(|(earlier, _)| *earlier == id) {
            let message = format!("two user stories have the id {id}");
            return Err(Error::bad_input(message, "give each its own"));
        }
        stories.push((id, story));
    }
    let ids = stories.iter().map(|(id, _)| id.as_str()).collect::<Vec<_>>().join(", ");
    stories.retain(|(id, story)| match pick {
        Some(pick) => id.eq_ignore_ascii_case(pick) || *id == format!("US-{pick}"),
        None => story.get("passes") != Some(&Value::Bool(true)),
    });
    if stories.is_empty() {
        let message = match pick {
            _ if ids.is_empty() => return Err(empty_story()),
            Some(pick) => format!("there is no user story `{pick}`"),
            None => "every user story is marked as passing".to_owned(),
        };
        let hint = format!("pick one with `FILE#ID`, out of {}", crate::text::head(&ids, 300));
        return Err(Error::bad_input(message, hint));
    }
    list.extend(stories.iter().map(|(_, story)| story.clone()));
    Ok(stories)
}

fn criteria_of(story: &Value, story_id: Option<&str>) -> Result<Vec<Criterion>> {
    let listed = field(story, CRITERIA);
    let items = listed.map(|one| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
    let drafts = items.unwrap_or_default().iter().map(|item| {
        let draft = Draft::from_text(&words_of(item));
        let id = id_of(item, "AC").or(draft.id.clone());
        match story_id {
            Some(story) => {
                let id = id.map(|id| format!("{story}.{id}"));
                Draft { id, prefix: format!("{story}."), ..draft }
            }
            None => Draft { id, ..draft },
        }
    });
    numbered(drafts.collect())
}

/// A criterion is a string, or an object with a text or with Given, When and Then.
fn words_of(item: &Value) -> String {
    let Some(object) = item.as_object() else { return item.as_str().unwrap_or_default().into() };
    let part = |(key, value): (&String, &Value)| match key.to_lowercase().as_str() {
        "id" | "status" | "priority" => None,
        "given" | "when" | "then" => Some(format!("{key} {}", value.as_str()?)),
        _ => value.as_str().map(str::to_owned),
    };
    object.iter().filter_map(part).collect::<Vec<_>>().join("\n")
}
