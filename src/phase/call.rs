//! One call of an agent: its files, its limits, and the tree that it leaves.

use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};
use std::{env, fs};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Flow, Session, Stage, Writes};
use crate::agent::{self, Brief, Limits, Played, Turn, TurnFiles, recorded};
use crate::domain::{Code, Finding, Oid, Report, Role, Usage};
use crate::error::{Cannot, Error, Result};
use crate::gate::FileKind;
use crate::journal::{Attempt, Event, HostTurn, Stop};
use crate::{config, disk, process, text};

const LARGEST_REPORT: u64 = 1 << 20;

pub(super) struct Call<'a> {
    pub step: &'a str,
    pub attempt: Attempt,
    pub writes: Writes,
    pub stage: &'a Stage,
    /// What the role finds: the stage's tree, or its own last attempt.
    pub tree: &'a Oid,
    /// No attempt follows this one, so it may go to the strong tier.
    pub is_last_try: bool,
}

/// What a call left.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Work {
    pub tree: Oid,
    pub report: Report,
    /// What is wrong with it whatever the tree holds.
    pub faults: Vec<Finding>,
}

/// A call under way. For the host it outlasts the process.
#[derive(Serialize, Deserialize)]
struct Handover {
    files: TurnFiles,
    record: PathBuf,
    began: Timestamp,
    prompt_bytes: usize,
}

/// The work tree at the end of a turn.
#[derive(Serialize, Deserialize)]
struct Left {
    tree: Oid,
    /// What the turn did to git itself.
    breaches: Vec<String>,
}

impl Session<'_> {
    pub(super) fn call(&self, call: &Call, brief: impl FnOnce() -> Result<Brief>) -> Flow<Work> {
        let mut turn_folder = None;
        let work = self.journal.step_with_events(call.step, || -> Flow<_> {
            let (handover, left) = match self.returned_by_host(call.step)? {
                Some(returned) => returned,
                None => (self.play(call, &brief()?)?, self.take_work()?),
            };
            turn_folder = handover.files.prompt.parent().map(Path::to_owned);
            let millis =
                Timestamp::now().duration_since(handover.began).as_millis().try_into().unwrap_or(0);
            let called = Event::Called {
                attempt: call.attempt.clone(),
                millis,
                prompt_bytes: handover.prompt_bytes,
            };
            Ok((self.collect(call, &handover, left)?, vec![called]))
        })?;
        if let Some(folder) = turn_folder {
            self.workspace.forget_turn()?;
            let _ = fs::remove_dir_all(folder);
        }
        Ok(work)
    }

    /// Ends a turn that an earlier process began. A host's work is recorded here and now, because
    /// the replay may show other trees before it comes to that call.
    pub(super) fn close_open_turn(&self) -> Result<()> {
        let Some(turn) = self.workspace.open_turn()? else { return Ok(()) };
        let step = format!("{turn}/returned");
        if self.journal.awaits_answer(&turn) && self.journal.result::<Left>(&step)?.is_none() {
            self.journal.finish(&step, &self.take_work()?, Vec::new())?;
        } else {
            self.workspace.drop_turn()?;
            super::tell_moves(self.journal, self.workspace, None)?;
        }
        self.workspace.forget_turn()
    }

    fn returned_by_host(&self, step: &str) -> Result<Option<(Handover, Left)>> {
        let handover = self.journal.result(&format!("{step}/handed"))?;
        Ok(handover.zip(self.journal.result(&format!("{step}/returned"))?))
    }

    fn take_work(&self) -> Result<Left> {
        let is_watched = self.workspace.open_turn()?.is_some();
        let mut breaches = self.settle_turn()?;
        breaches.extend((!is_watched).then(|| "the run's record of the turn was removed".into()));
        Ok(Left { breaches, tree: self.workspace.take_snapshot()? })
    }

    fn play(&self, call: &Call, brief: &Brief) -> Flow<Handover> {
        let (role, journal) = (call.attempt.role, self.journal);
        let limits = self.limits()?;
        let (agent, spec) = self.cast.playing(call)?;
        let folder = tempfile::Builder::new().prefix("provegreen-turn-").tempdir();
        let folder = folder.cannot("create a folder in", &env::temp_dir())?;
        let files = TurnFiles {
            prompt: folder.path().join(recorded::PROMPT),
            input: folder.path().join(recorded::INPUT),
            output: folder.path().join(recorded::OUTPUT),
        };
        let handover = self.write_brief(call, brief, &agent.delivery(&files), files)?;

        let (layout, project_files) = (self.layout(call.stage), self.repo().files(call.tree)?);
        let forbids = |path: &str| match (layout.kind(path), call.writes) {
            (_, Writes::Nothing) => Some("this role only reads".to_owned()),
            (FileKind::Protected, _) => Some("only a person may change this file".to_owned()),
            (FileKind::Test, Writes::Code) => {
                Some("the tests are frozen; dispute one that is wrong".to_owned())
            }
            _ => None,
        };
        let is_locked = |path: &&str| {
            let is_frozen = matches!(layout.kind(path), FileKind::Protected | FileKind::Test);
            is_frozen && forbids(path).is_some() && !call.stage.proof.litter.contains(*path)
        };
        let read_only: Vec<_> =
            project_files.iter().map(String::as_str).filter(is_locked).collect();
        self.show(&call.stage.commit, call.tree)?;
        self.workspace.begin_turn(call.step, &read_only)?;
        let (attempt, task) = (call.attempt.clone(), call.stage.task.id.clone());
        journal.tell(Event::Calling { attempt, agent: spec.to_owned(), task })?;
        let played = agent.play(&Turn {
            role,
            task: &call.stage.task.id,
            attempt: call.attempt.number,
            earlier_calls: journal.finished_calls(role),
            root: &self.repo().root,
            files: &handover.files,
            record: &handover.record,
            project_files: &project_files,
            forbids: &forbids,
            limits,
            // A journal that cannot be written fails the step right after this.
            meter: &|usage| {
                self.purse().into_iter().for_each(|mut purse| *purse += usage);
                drop(journal.tell(Event::Spent { attempt: call.attempt.clone(), usage }));
            },
            notify: &|text| journal.watcher.remark(text),
        })?;
        let _ = folder.keep();
        if played == Played::Done {
            return Ok(handover);
        }
        journal.finish(&format!("{}/handed", call.step), &handover, Vec::new())?;
        let TurnFiles { prompt, input, output } = handover.files;
        let root = self.repo().root.clone();
        let question = format!(
            "It is the {role}'s turn. In {}, do what {} says.",
            root.display(),
            prompt.display()
        );
        let next = vec![HostTurn { role, prompt, input, output, root }];
        let stop =
            Stop { next, pause: Some(call.step.to_owned()), ..Stop::asking(question, Vec::new()) };
        Err(stop.or("provegreen resume", "judge the work").into())
    }

    fn write_brief(
        &self,
        call: &Call,
        brief: &Brief,
        delivery: &str,
        files: TurnFiles,
    ) -> Result<Handover> {
        let role = call.attempt.role;
        let (calls, number) = self.journal.next_number(recorded::CALLS)?;
        let record = calls.join(format!("{number:03}-{role}"));
        let own = self
            .repo()
            .read(&call.stage.base.1, &[format!("{}/prompts/{role}.md", config::FOLDER)])?;
        let instructions = own.first().map_or(agent::instructions(role), |(_, text)| text);
        let prompt = process::redact(&brief.prompt(instructions, delivery));
        let input = process::redact(
            &serde_json::to_string_pretty(brief.input()).cannot("write", &files.input)?,
        );
        for (text, handed, name) in
            [(&prompt, &files.prompt, recorded::PROMPT), (&input, &files.input, recorded::INPUT)]
        {
            disk::write(handed, text)?;
            disk::write(&record.join(name), text)?;
        }
        Ok(Handover { files, record, began: Timestamp::now(), prompt_bytes: prompt.len() })
    }

    fn purse(&self) -> Option<MutexGuard<'_, Usage>> {
        self.purse.map(|purse| purse.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// What the budget leaves for the next call.
    fn limits(&self) -> Result<Limits> {
        let spent = self.purse().map_or_else(|| self.journal.spent(), |purse| *purse);
        let max_tokens = self.options.max_tokens.or(self.config.budget.max_tokens).map(u64::from);
        let (max_cost, cost) = (self.settings.max_cost(), spent.cost_usd.unwrap_or(0.0));
        if let Some(max) = max_tokens.filter(|max| spent.tokens() >= *max) {
            return Err(Error::over_budget(format!(
                "the run has used {} of its {max} tokens",
                spent.tokens()
            )));
        }
        if let Some(max) = max_cost.filter(|max| cost >= *max) {
            return Err(Error::over_budget(format!(
                "the run has cost ${cost:.2} of its ${max:.2}"
            )));
        }
        Ok(Limits {
            time: self.config.budget.agent_timeout,
            tokens: max_tokens.map(|max| max - spent.tokens()),
            cost_usd: max_cost.map(|max| max - cost),
        })
    }

    fn collect(&self, call: &Call, handover: &Handover, left: Left) -> Result<Work> {
        let Left { tree, breaches } = left;
        let fault = |breach| Finding::new(Code::GitChanged, breach);
        let mut faults: Vec<_> = breaches.into_iter().map(fault).collect();
        let report = match read_report(&handover.files.output) {
            Ok(report) => report,
            Err(why) => {
                faults.push(Finding::new(
                    Code::BadReport,
                    format!("the report cannot be read: {why}"),
                ));
                Report::default()
            }
        };
        if !report.0.is_empty() {
            disk::write_json(&handover.record.join(recorded::OUTPUT), &report)?;
        }
        let patch = handover.record.join(recorded::PATCH);
        disk::write(&patch, self.repo().patch(call.tree, &tree)?)?;
        process::redact_file(&patch)?;
        // An exam stays out of every ref, where the next attempt could look it up.
        if call.attempt.role != Role::Examiner {
            self.workspace.keep(call.step, &tree, std::slice::from_ref(&call.stage.commit))?;
        }
        Ok(Work { tree, report, faults })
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
    serde_json::from_str(&process::redact(&text))
        .map_err(|cause| text::head(&cause.to_string(), 200))
}
