//! Messages to and from a program, one JSON value on each line. No wait outlasts the turn.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{iter, thread};

use serde_json::Value;

use crate::agent::Turn;
use crate::agent::program::{self, LONGEST_EVENT};
use crate::error::{Cannot, Result};
use crate::process::{Exit, Process, Running, check_interrupt};

const POLL: Duration = Duration::from_millis(25);
const LINES_READ_AHEAD: usize = 16;

/// The program ends when this is dropped.
pub struct Connection<'a> {
    turn: &'a Turn<'a>,
    outgoing: Sender<Value>,
    incoming: Receiver<Vec<u8>>,
    running: Running,
    log: File,
    started: Instant,
}

impl<'a> Connection<'a> {
    pub fn start(process: Process, turn: &'a Turn) -> Result<Self> {
        let path = program::stdout_log(turn);
        let log = File::create(&path).cannot("write", &path)?;
        let (running, input, output) = process.start_piped(&program::stderr_log(turn))?;
        let (outgoing, incoming) = (write_to(input), read_from(output));
        Ok(Self { turn, outgoing, incoming, running, log, started: Instant::now() })
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // If the program is gone, `receive` finds out how it ended.
        drop(self.outgoing.send(message));
    }

    /// The next message, or how the program ended without one. Lines that are not JSON are only
    /// logged: programs print banners and warnings there.
    pub fn receive(&mut self) -> Result<Result<Value, Exit>> {
        let mut has_ended = false;
        loop {
            check_interrupt()?;
            let Some(left) = self.turn.limits.time.checked_sub(self.started.elapsed()) else {
                return Ok(Err(Exit::TimedOut));
            };
            match self.incoming.recv_timeout(if has_ended { 20 * POLL } else { POLL }) {
                Ok(line) => {
                    self.log.write_all(&line).cannot("write", &program::stdout_log(self.turn))?;
                    if let Ok(message) = serde_json::from_slice(&line) {
                        return Ok(Ok(message));
                    }
                }
                // A child of the program can hold the pipe open after it has ended.
                Err(RecvTimeoutError::Timeout) if !has_ended => {
                    has_ended = self.running.has_ended();
                }
                Err(_) => return self.running.wait(left).map(Err),
            }
        }
    }
}

/// On a thread, since a program that does not read would block the writer.
fn write_to(mut input: ChildStdin) -> Sender<Value> {
    let (sender, messages) = mpsc::channel::<Value>();
    thread::spawn(move || {
        messages.iter().try_for_each(|message| input.write_all(format!("{message}\n").as_bytes()))
    });
    sender
}

fn read_from(output: ChildStdout) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(LINES_READ_AHEAD);
    let mut reader = BufReader::new(output);
    let mut lines = iter::from_fn(move || {
        let mut line = Vec::new();
        let length = reader.by_ref().take(LONGEST_EVENT).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    });
    thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
    receiver
}
