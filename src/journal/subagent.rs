//! What a host's hooks see of its subagents. They run beside each other and cannot take the
//! journal's lock, so they add to a log in the call's folder, which is read when the call ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::text;

const LOG: &str = "subagents.jsonl";
const LONGEST_NAME: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubagentEvent {
    Started,
    OpenedPrompt,
    Stopped,
}

#[derive(Serialize, Deserialize)]
struct Line {
    at: Timestamp,
    id: String,
    name: String,
    #[serde(rename = "sighting")]
    event: SubagentEvent,
}

/// The subagent that played a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subagent {
    pub name: String,
    pub started: Timestamp,
    pub stopped: Timestamp,
}

pub fn note(record: &Path, id: &str, name: &str, event: SubagentEvent) {
    let line = Line { at: Timestamp::now(), id: id.to_owned(), name: name.to_owned(), event };
    let line = serde_json::to_string(&line).unwrap_or_default() + "\n";
    let log = File::options().create(true).append(true).open(record.join(LOG));
    // Without it the call is still timed, from the hand-over.
    let _ = log.and_then(|mut log| log.write_all(line.as_bytes()));
}

impl Subagent {
    /// If several opened the prompt, their time runs from the first's start to the last's stop.
    pub fn that_played(record: &Path) -> Option<Self> {
        let log = fs::read_to_string(record.join(LOG)).ok()?;
        let lines: Vec<Line> = log.lines().filter_map(|it| serde_json::from_str(it).ok()).collect();
        let all = |event| lines.iter().filter(move |line| line.event == event);
        let is_players = |line: &&Line| all(SubagentEvent::OpenedPrompt).any(|it| it.id == line.id);
        let (first, last) = (
            all(SubagentEvent::Started).find(is_players)?,
            all(SubagentEvent::Stopped).rfind(is_players)?,
        );
        let name = text::head(&text::line(&last.name), LONGEST_NAME);
        Some(Self { name, started: first.at, stopped: last.at })
    }
}
