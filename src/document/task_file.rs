//! The analyst's task file, and the story that it is saved as.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::{Criterion, Report, Task};
use crate::text;

const MOST_CRITERIA: usize = 100;
const LONGEST_NAME: usize = 48;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskFile {
    pub title: String,
    pub description: String,
    pub interface: String,
    pub criteria: Vec<Criterion>,
    pub ambiguities: Vec<String>,
    /// The source files that the work should touch.
    pub files: Vec<String>,
}

impl TaskFile {
    /// The error completes "the report …".
    pub fn read(report: &Report, request: &str) -> Result<Self, String> {
        let or_request = |text: String| if text.is_empty() { request.to_owned() } else { text };
        let task_file = Self {
            title: text::head(&one_line(&or_request(report.text("title"))), 120),
            description: or_request(report.text("description")),
            interface: report.text("interface"),
            criteria: criteria(report.0.get("criteria")),
            ambiguities: report.list("ambiguities"),
            files: report
                .list("files")
                .iter()
                .map(|path| path.trim_start_matches("./").to_owned())
                .collect(),
        };
        match task_file.criteria.len() {
            0 if task_file.ambiguities.is_empty() => {
                Err("has no `criteria`, and no `ambiguities` to say why".into())
            }
            count if count > MOST_CRITERIA => Err(format!("has over {MOST_CRITERIA} criteria")),
            _ => Ok(task_file),
        }
    }

    /// A name for its file: the title's first words.
    pub fn name(&self) -> String {
        let title = self.title.to_lowercase();
        let mut name = String::new();
        for word in title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            if name.chars().count() + word.chars().count() > LONGEST_NAME && !name.is_empty() {
                break;
            }
            name.extend(word.chars().take(LONGEST_NAME).chain(['-']));
        }
        Some(name.trim_end_matches('-'))
            .filter(|name| !name.is_empty())
            .unwrap_or("task")
            .to_owned()
    }

    pub fn story(&self, request: &str) -> String {
        let bullets =
            |items: Vec<String>| items.iter().map(|item| format!("- {item}\n")).collect::<String>();
        let interface = self.interface.lines().map(|line| format!("    {line}\n"));
        let sections = [
            ("Request", format!("> {}\n", one_line(request))),
            ("Interface", interface.collect()),
            (
                "Acceptance criteria",
                bullets(self.criteria.iter().map(|it| format!("{}: {}", it.id, it.text)).collect()),
            ),
            (
                "Files",
                bullets(self.files.iter().map(|path| format!("`{}`", one_line(path))).collect()),
            ),
        ];
        let sections = sections.iter().filter(|(_, body)| !body.is_empty());
        let sections: String =
            sections.map(|(title, body)| format!("\n## {title}\n\n{body}")).collect();
        format!("# {}\n\n{}\n{sections}", self.title, self.description)
    }

    pub fn task(&self, id: String, request: &str) -> Task {
        Task {
            id,
            title: self.title.clone(),
            text: self.story(request),
            criteria: self.criteria.clone(),
            ..Task::default()
        }
    }
}

/// Objects or bare texts. Ids that are missing, repeated or unfit for a test's name are redone.
fn criteria(listed: Option<&Value>) -> Vec<Criterion> {
    let criterion = |value: &Value| {
        let text = one_line(value.get("text").unwrap_or(value).as_str()?);
        let id = value.get("id").and_then(Value::as_str).unwrap_or_default().trim().to_owned();
        (!text.is_empty()).then_some(Criterion { id, text })
    };
    let mut criteria: Vec<_> =
        listed.and_then(Value::as_array).into_iter().flatten().filter_map(criterion).collect();
    let is_fit = |id: &str| {
        id.starts_with(char::is_alphabetic)
            && id.ends_with(|c: char| c.is_ascii_digit())
            && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && criteria.iter().filter(|other| other.id.eq_ignore_ascii_case(id)).count() == 1
    };
    if !criteria.iter().all(|criterion| is_fit(&criterion.id)) {
        (1..)
            .zip(&mut criteria)
            .for_each(|(number, criterion)| criterion.id = format!("AC-{number}"));
    }
    criteria
}

fn one_line(text: &str) -> String {
    text::plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::read_story;
    use crate::testing::folder_with;

    fn task_file(report: Value) -> Result<TaskFile, String> {
        TaskFile::read(&serde_json::from_value(report).unwrap(), "make a slug")
    }

    #[test]
    fn a_saved_task_file_reads_back_as_a_story_with_the_same_criteria() {
        let criteria =
            json!([{"id": "AC-1", "text": "joins\nwords"}, {"id": "AC-2", "text": "drops `!`"}]);
        let task_file = task_file(json!({"title": "../Slugs: a start", "interface": "def slug(t)", "criteria": criteria, "files": ["a.py"]})).unwrap();
        assert_eq!(task_file.name(), "slugs-a-start");
        let folder = folder_with(&[("tasks/it.md", &task_file.story("make a slug"))]);
        let story = read_story("it", folder.path(), folder.path()).unwrap();
        assert_eq!(story.task.criteria, task_file.criteria);
    }

    #[test]
    fn criteria_without_usable_ids_are_numbered() {
        let task_file =
            task_file(json!({"criteria": ["first", {"id": 7, "text": "second"}]})).unwrap();
        assert_eq!(
            task_file.criteria.iter().map(|it| it.id.as_str()).collect::<Vec<_>>(),
            ["AC-1", "AC-2"]
        );
    }

    #[test]
    fn a_task_file_needs_criteria_or_a_question() {
        assert!(task_file(json!({"title": "x"})).is_err());
        assert!(task_file(json!({"ambiguities": "which?"})).is_ok());
    }
}
