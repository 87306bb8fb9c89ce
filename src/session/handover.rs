//! The files through which one agent gets its brief and hands in its report.

use std::path::{Path, PathBuf};
use std::{env, fs};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::agent::{Agent, Brief, TurnFiles, recorded};
use crate::domain::{Oid, Report};
use crate::error::{Cannot, Result};
use crate::journal::{Attempt, Event, HostTurn, Subagent};
use crate::{config, disk, secrets, text};

const LARGEST_REPORT: u64 = 1 << 20;

/// A call under way. For the host it outlasts the process.
#[derive(Serialize, Deserialize)]
pub(super) struct Handover {
    pub attempt: Attempt,
    pub files: TurnFiles,
    pub record: PathBuf,
    /// The one file that is this agent's, where several work at once.
    pub own_file: Option<String>,
    began: Timestamp,
    pub ended: Option<Timestamp>,
    prompt_bytes: usize,
}

impl Session<'_> {
    /// A project's own instructions are read from `base`, where no agent has changed them.
    pub(super) fn hand_over(
        &self,
        attempt: Attempt,
        brief: &Brief,
        agent: &dyn Agent,
        base: &Oid,
    ) -> Result<Handover> {
        let folder = tempfile::Builder::new().prefix(&folder_prefix(&self.journal.id)).tempdir();
        let folder = folder.cannot("create a folder in", &env::temp_dir())?.keep();
        let files = TurnFiles {
            prompt: folder.join(recorded::PROMPT),
            input: folder.join(recorded::INPUT),
            output: folder.join(recorded::OUTPUT),
        };
        let record = self.journal.new_folder(recorded::CALLS, attempt.role.name())?;
        let (name, built_in) = brief.instructions_for(attempt.role);
        let own = self.repo().read(base, &[format!("{}/prompts/{name}.md", config::FOLDER)])?;
        let instructions = own.first().map_or(built_in, |(_, text)| text);
        let prompt = secrets::redact(&brief.prompt(instructions, &agent.delivery(&files)));
        let mut input = brief.input().clone().into();
        secrets::redact_json(&mut input);
        let input = format!("{input:#}");
        for (text, handed, name) in
            [(&prompt, &files.prompt, recorded::PROMPT), (&input, &files.input, recorded::INPUT)]
        {
            disk::write_unsynced(handed, text)?;
            disk::write_unsynced(&record.join(name), text)?;
        }
        let (own_file, began) = (brief.own_file().map(str::to_owned), Timestamp::now());
        Ok(Handover {
            attempt,
            files,
            record,
            own_file,
            began,
            ended: None,
            prompt_bytes: prompt.len(),
        })
    }
}

impl Handover {
    /// One that an earlier version made, as its record tells of it.
    pub fn to_host(attempt: Attempt, record: PathBuf, turn: &HostTurn) -> Self {
        let HostTurn { prompt, input, output, .. } = turn.clone();
        let copy = record.join(recorded::PROMPT).metadata().ok();
        let written = copy.as_ref().and_then(|copy| copy.modified().ok()?.try_into().ok());
        Self {
            attempt,
            files: TurnFiles { prompt, input, output },
            record,
            own_file: None,
            began: written.unwrap_or_else(Timestamp::now),
            ended: None,
            prompt_bytes: copy.and_then(|copy| copy.len().try_into().ok()).unwrap_or(0),
        }
    }

    pub fn called(&self) -> Event {
        let subagent = Subagent::that_played(&self.record);
        let took = match &subagent {
            Some(subagent) => subagent.stopped.duration_since(subagent.started),
            None => self.ended.unwrap_or_else(Timestamp::now).duration_since(self.began),
        };
        let (attempt, millis) = (self.attempt.clone(), took.as_millis().try_into().unwrap_or(0));
        Event::Called { attempt, millis, prompt_bytes: self.prompt_bytes, subagent }
    }

    /// Removes its files, and not those of a call that is still under way.
    pub fn clear(&self) {
        self.files.prompt.parent().into_iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    }

    /// `Err` says why it cannot be read.
    pub fn report(&self) -> Result<Report, String> {
        read_report(&self.files.output)
    }
}

fn folder_prefix(run: &str) -> String {
    format!("provegreen-turn-{run}-")
}

/// Removes all of a run's hand-off files, also those that a killed process left.
pub fn clear_handovers(run: &str) {
    let prefix = folder_prefix(run);
    let entries = fs::read_dir(env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix)) {
        let _ = fs::remove_dir_all(entry.path());
    }
}

fn read_report(path: &Path) -> Result<Report, String> {
    match path.metadata() {
        Err(_) => return Ok(Report::default()),
        Ok(file) if !file.is_file() || file.len() > LARGEST_REPORT => {
            return Err("it is over 1 MiB".into());
        }
        Ok(_) => {}
    }
    let bytes = fs::read(path).map_err(|cause| cause.to_string())?;
    let text = crate::document::decode(&bytes, recorded::OUTPUT).map_err(|error| error.message)?;
    if text.trim().is_empty() {
        return Ok(Report::default());
    }
    let unreadable = |cause: serde_json::Error| text::head(&cause.to_string(), 200);
    let mut report = serde_json::from_str(&text).map_err(unreadable)?;
    secrets::redact_json(&mut report);
    serde_json::from_value(report).map_err(unreadable)
}
