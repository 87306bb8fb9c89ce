//! A test tool that stays alive and takes orders through files, which pass any wrapper.
//!
//! It reads `tests.json` in its folder and writes `ready`. Then it waits for `order.json`, removes
//! it, and runs that batch. It appends its [`Event`]s to `events.jsonl`. When it takes too long, it
//! is ended and started again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::json;

use super::{Batch, Duty, End, Outcome, Standby, Verdict};
use crate::disk;
use crate::error::{Cannot, Result};
use crate::harness::switchboard::Switchboard;
use crate::process::{self, Process, Running};

const POLL: Duration = Duration::from_micros(500);

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// Within a batch, it begins a further try, which gets the whole limit again.
    Ready,
    Started {
        test: usize,
    },
    Ended {
        test: usize,
        passed: bool,
        seconds: f64,
    },
    /// `crashed` if something failed outside the tests.
    Done {
        crashed: bool,
    },
}

pub struct Server<'a> {
    folder: PathBuf,
    log: PathBuf,
    command: Box<dyn Fn() -> Result<Process> + 'a>,
    /// How long it may take to get ready.
    patience: Duration,
    /// It has been launched, and has yet to say that it is ready.
    starting: Option<Connection>,
    connection: Option<Connection>,
}

struct Connection {
    process: Running,
    events: BufReader<File>,
    line: Vec<u8>,
}

impl<'a> Server<'a> {
    /// It is started by its first batch. `root` is where the tests' paths start from.
    pub fn new(
        duty: &Duty,
        (folder, root): (&Path, &Path),
        patience: Duration,
        command: impl Fn() -> Result<Process> + 'a,
    ) -> Result<Self> {
        let tests = duty.tests.iter().map(|(number, test)| {
            let file = test.file.as_ref().map(|file| root.join(file).display().to_string());
            json!({ "number": number, "id": test.id, "file": file, "names": test.names })
        });
        let Switchboard { position, reach } = duty.switchboard;
        let [position, reach] = [position, reach].map(|it| it.to_string_lossy());
        let plan = json!({ "position": position, "reach": reach, "tests": Vec::from_iter(tests) });
        disk::write_unsynced(&folder.join("tests.json"), plan.to_string())?;
        let (folder, log, command) =
            (folder.to_owned(), duty.request.log.to_owned(), Box::new(command));
        Ok(Self { folder, log, command, patience, starting: None, connection: None })
    }

    /// Lets it get ready while something else is done.
    pub fn start_ahead(&mut self) -> Result<()> {
        self.starting = Some(self.launch()?);
        Ok(())
    }

    /// Starts it, unless it runs. `false` if it does not get ready.
    pub fn start(&mut self) -> Result<bool> {
        if self.connection.is_none() {
            let mut connection = self.starting.take().map_or_else(|| self.launch(), Ok)?;
            let first = connection.next(Instant::now(), self.patience)?;
            self.connection = matches!(first, Ok(Event::Ready)).then_some(connection);
        }
        Ok(self.connection.is_some())
    }

    fn launch(&self) -> Result<Connection> {
        let path = self.folder.join("events.jsonl");
        disk::remove(&self.folder.join("order.json"))?;
        disk::write_unsynced(&path, "")?;
        let events = BufReader::new(File::open(&path).cannot("read", &path)?);
        let process = (self.command)()?.start(&self.log)?;
        Ok(Connection { process, events, line: Vec::new() })
    }

    pub fn stop(&mut self) {
        self.connection = None;
    }

    fn order(&self, Batch { tests, is_survey, .. }: &Batch) -> Result<()> {
        let (draft, order) = (self.folder.join("order.draft"), self.folder.join("order.json"));
        let written = fs::write(&draft, json!({ "tests": tests, "survey": is_survey }).to_string());
        written.and_then(|()| fs::rename(&draft, &order)).cannot("write", &order)
    }
}

impl Standby for Server<'_> {
    fn run(&mut self, batch: &Batch) -> Result<Outcome> {
        self.start()?;
        let Some(mut connection) = self.connection.take() else {
            return Ok(Outcome { end: End::Crashed, ..Outcome::default() });
        };
        self.order(batch)?;
        let (mut began, mut verdicts, mut running) = (Instant::now(), Vec::new(), None);
        let end = loop {
            match connection.next(began, batch.limit)? {
                Ok(Event::Ready) => began = Instant::now(),
                Ok(Event::Started { test }) => running = Some(test),
                Ok(Event::Ended { test, passed, seconds }) => {
                    let took = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                    verdicts.push(Verdict { test, has_passed: passed, took });
                    running = None;
                }
                Ok(Event::Done { crashed }) => {
                    self.connection = Some(connection);
                    break if crashed { End::Crashed } else { End::Orderly };
                }
                Err(end) => break end,
            }
        };
        let cut_short = running.filter(|_| end != End::Orderly);
        verdicts.extend(cut_short.map(|test| Verdict { test, has_passed: false, took: POLL }));
        Ok(Outcome { verdicts, end, took: began.elapsed() })
    }
}

impl Connection {
    /// The next event, or why there will be none.
    fn next(&mut self, began: Instant, limit: Duration) -> Result<Result<Event, End>> {
        loop {
            let has_ended = self.process.has_ended();
            let is_read = self.events.read_until(b'\n', &mut self.line).is_ok();
            if self.line.ends_with(b"\n") {
                let event = serde_json::from_slice(&std::mem::take(&mut self.line));
                return Ok(event.or(Err(End::Crashed)));
            } else if has_ended || !is_read {
                return Ok(Err(End::Crashed));
            } else if began.elapsed() > limit {
                return Ok(Err(End::Hung));
            }
            process::sleep(POLL)?;
        }
    }
}
