//! What a role is told. Each part goes into the prompt and into the input file alike.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::domain::{Criterion, Failure, Role, Task};
use crate::text;

const TEST_FILE: &str = "test_file";
const MOST_FAILURES: usize = 10;
const MOST_FAILURE_BYTES: usize = 4000;

/// The built-in instructions for a role.
pub fn instructions(role: Role) -> &'static str {
    match role {
        Role::Analyst => include_str!("../../prompts/analyst.md"),
        Role::CrossChecker => include_str!("../../prompts/cross-checker.md"),
        Role::Reviewer => include_str!("../../prompts/reviewer.md"),
        Role::TestWriter => include_str!("../../prompts/test-writer.md"),
        Role::Implementer => include_str!("../../prompts/implementer.md"),
        Role::Refactorer => include_str!("../../prompts/refactorer.md"),
        Role::Triager => include_str!("../../prompts/triager.md"),
        Role::Reproducer => include_str!("../../prompts/reproducer.md"),
        Role::Fixer => include_str!("../../prompts/fixer.md"),
        Role::TestEngineer => include_str!("../../prompts/test-engineer.md"),
        Role::Importer => include_str!("../../prompts/importer.md"),
        Role::Examiner => include_str!("../../prompts/examiner.md"),
        Role::Analyzer => include_str!("../../prompts/analyzer.md"),
        Role::Writer => include_str!("../../prompts/writer.md"),
        Role::Executor => include_str!("../../prompts/executor.md"),
    }
}

/// In `cover` the reviewer reads tests and not code, so it has instructions of another name.
pub const TEST_REVIEWER: (&str, &str) =
    ("test-reviewer", include_str!("../../prompts/test-reviewer.md"));

/// The examiner's instructions when it pins old lines, and when one of its tests is disputed.
pub const PINS: (&str, &str) = ("examiner-pins", include_str!("../../prompts/examiner-pins.md"));
pub const APPEAL: (&str, &str) =
    ("examiner-dispute", include_str!("../../prompts/examiner-dispute.md"));

/// For the tests' writer, once there is code whose mutants have survived.
pub const SURVIVORS: (&str, &str) = ("survivors", include_str!("../../prompts/survivors.md"));

#[derive(Clone, Debug, Default)]
pub struct Brief {
    input: Map<String, Value>,
    sections: String,
    /// In place of the role's usual ones: their name, and their text.
    instructions: Option<(&'static str, &'static str)>,
}

impl Brief {
    /// Adds `value` to the input under `key`, and says `body` in the prompt unless it is empty.
    pub fn part(mut self, key: &str, value: impl Serialize, title: &str, body: &str) -> Self {
        self.input.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        if !body.trim().is_empty() {
            self.sections += &format!("\n## {title}\n\n{}\n", body.trim_end());
        }
        self
    }

    pub fn text(self, key: &str, title: &str, text: &str) -> Self {
        self.part(key, text, title, text)
    }

    /// Text that must not be read as part of the prompt's own Markdown.
    pub fn quote(self, key: &str, title: &str, text: &str) -> Self {
        self.part(key, text, title, &fenced(text))
    }

    pub fn list(self, key: &str, title: &str, items: &[String]) -> Self {
        self.part(
            key,
            items,
            title,
            &items.iter().map(|item| format!("- {item}\n")).collect::<String>(),
        )
    }

    pub fn task(self, task: &Task) -> Self {
        let value = serde_json::json!({"id": task.id, "title": task.title, "text": task.text});
        self.part("task", value, "Task", &fenced(&task.text))
    }

    pub fn criteria(self, criteria: &[Criterion]) -> Self {
        // The task has them in full; this ties each to its id.
        let line = |it: &Criterion| {
            format!(
                "- {}: {}\n",
                it.id,
                text::head(it.text.lines().next().unwrap_or_default(), 200)
            )
        };
        self.part("criteria", criteria, "Criteria", &criteria.iter().map(line).collect::<String>())
    }

    pub fn failures(self, title: &str, failures: &[Failure]) -> Self {
        let mut body = String::new();
        let mut shown = 0;
        for failure in failures.iter().take(MOST_FAILURES) {
            if body.len() < MOST_FAILURE_BYTES {
                body += &describe(failure);
                shown += 1;
            }
        }
        if shown < failures.len() {
            body += &format!("- and {} more\n", failures.len() - shown);
        }
        self.part("failures", failures.get(..shown), title, &body)
    }

    pub fn and(mut self, more: &Self) -> Self {
        self.input.extend(more.input.clone());
        self.sections += &more.sections;
        self.instructions = more.instructions.or(self.instructions);
        self
    }

    pub fn instructed_as(self, instructions: (&'static str, &'static str)) -> Self {
        Self { instructions: Some(instructions), ..self }
    }

    /// The name under which a project can replace the instructions, and the built-in ones.
    pub fn instructions_for(&self, role: Role) -> (&'static str, &'static str) {
        self.instructions.unwrap_or((role.name(), instructions(role)))
    }

    pub fn test_file(self, path: &str) -> Self {
        self.text(TEST_FILE, "Your test file", path)
    }

    pub fn own_file(&self) -> Option<&str> {
        self.input.get(TEST_FILE)?.as_str()
    }

    pub fn input(&self) -> &Map<String, Value> {
        &self.input
    }

    pub fn prompt(&self, instructions: &str, delivery: &str) -> String {
        format!(
            "{}\n{}\n## Handing in\n\n{}\n",
            instructions.trim_end(),
            self.sections,
            delivery.trim_end()
        )
    }
}

fn describe(failure: &Failure) -> String {
    let line = failure.line.map(|line| format!(":{line}")).unwrap_or_default();
    let mut text = match (failure.test.as_str(), failure.file.as_str()) {
        ("", "") => "- the attempt as a whole\n".to_owned(),
        (test, "") => format!("- {test}\n"),
        ("", file) => format!("- {file}{line}\n"),
        (test, file) => format!("- {test} ({file}{line})\n"),
    };
    let parts = [
        ("assertion", &failure.assertion),
        ("expected", &failure.expected),
        ("actual", &failure.actual),
        ("message", &failure.message),
    ];
    for (name, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
        text += &format!("  {name}: {}\n", part.replace('\n', "\n    "));
    }
    text
}

/// In a fence longer than any run of backticks inside.
fn fenced(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
