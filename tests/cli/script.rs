//! What a scripted agent does, and what it was asked.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// Files by path, as a fixture or an agent writes them.
pub type Files = BTreeMap<String, String>;

pub fn files<const N: usize>(entries: [(&str, &str); N]) -> Files {
    entries.into_iter().map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

/// `text` with `old` replaced, which has to be there.
pub fn swap(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the test is wrong: no {old:?} to replace");
    text.replace(old, new)
}

/// One call: files are written, then commands run, then the report is handed in.
#[derive(Clone, Default)]
pub struct Step {
    files: Files,
    commands: Vec<String>,
    report: Option<Value>,
}

pub fn idle() -> Step {
    Step::default()
}

pub fn writes(files: &Files) -> Step {
    Step { files: files.clone(), ..idle() }
}

impl Step {
    pub fn and(mut self, path: &str, text: &str) -> Self {
        self.files.insert(path.to_owned(), text.to_owned());
        self
    }

    pub fn runs(mut self, command: &str) -> Self {
        self.commands.push(command.to_owned());
        self
    }

    /// What a person does in the checkout during the call.
    pub fn meanwhile(self, command: &str) -> Self {
        self.runs(&format!("(cd \"$OUTSIDE/repo\" && {command}) || exit 9"))
    }

    pub fn reports(self, report: Value) -> Self {
        Self { report: Some(report), ..self }
    }

    pub(crate) fn save(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let mut script = Vec::new();
        for (number, (path, text)) in self.files.iter().enumerate() {
            fs::write(folder.join(number.to_string()), text).unwrap();
            // Removing the file first gets past a read-only bit, as any agent could.
            script.push(format!(
                "mkdir -p \"$(dirname '{path}')\"; rm -f '{path}'; cp \"$STEP/{number}\" '{path}'"
            ));
        }
        script.extend(self.commands.clone());
        if let Some(report) = &self.report {
            fs::write(folder.join("report"), report.to_string()).unwrap();
            script.push("cp \"$STEP/report\" \"$PROVEGREEN_OUTPUT\"".to_owned());
        }
        fs::write(folder.join("script"), script.join("\n") + "\nexit 0\n").unwrap();
    }
}

/// A call as the agent saw it.
pub struct Call {
    pub role: String,
    pub task: String,
    pub folder: PathBuf,
    pub prompt: String,
    pub input: Value,
}

impl Call {
    /// `None` for a call that was killed before it had noted everything.
    pub(crate) fn read(folder: &Path) -> Option<Self> {
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let facts = read("facts")?;
        let mut facts = facts.lines();
        Some(Self {
            role: facts.next()?.to_owned(),
            task: facts.next()?.to_owned(),
            folder: facts.next()?.into(),
            prompt: read("prompt")?,
            input: serde_json::from_str(&read("input")?).ok()?,
        })
    }
}
