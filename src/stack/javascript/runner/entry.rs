//! The one format in which every JavaScript runner reports. `reporters/report.cjs` writes it.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::failure::Fault;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    Test(Test),
    Load(FileFault),
    /// An error or an exit outside any test.
    Stray(FileFault),
    End(End),
}

#[derive(Deserialize)]
pub struct Test {
    pub file: PathBuf,
    /// A file can belong to several of Vitest's or Jest's projects.
    pub project: Option<String>,
    pub names: Vec<String>,
    pub line: Option<u32>,
    pub skipped: bool,
    pub fault: Option<Box<Fault>>,
}

#[derive(Deserialize)]
pub struct FileFault {
    pub file: Option<PathBuf>,
    pub fault: Fault,
}

#[derive(Deserialize)]
pub struct End {
    /// The tool's own verdict, which its exit status must match.
    pub failed: bool,
    pub base: PathBuf,
    pub builtins: Vec<String>,
}

/// What a reporter wrote. An end counts only if nothing garbled follows it.
pub fn read(folder: &Path) -> Vec<Entry> {
    let Ok(file) = File::open(folder.join("report.jsonl")) else { return Vec::new() };
    let mut entries = Vec::new();
    for entry in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
        let Ok(entry) = entry else {
            entries.pop_if(|last| matches!(last, Entry::End(_)));
            break;
        };
        entries.push(entry);
    }
    entries
}
