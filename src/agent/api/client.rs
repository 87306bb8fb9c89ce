//! Gets one reply from the provider: retries, adapts the request, meters and records.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::failure::{Cause, RequestFailure};
use super::{Api, Reply, Wire};
use crate::agent::{Turn, fault};
use crate::domain::Usage;
use crate::error::{Cannot, Result};
use crate::{process, secrets};

const RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// Every model allows this much.
const FEWEST_REPLY_TOKENS: u64 = 4096;
const USUAL_BYTES_PER_TOKEN: u64 = 4;

pub struct Client<'a> {
    api: &'a Api,
    turn: &'a Turn<'a>,
    started: Instant,
    spent: Usage,
    has_estimated: bool,
    /// The limit of the last request. Calls that run side by side change the agent's meanwhile.
    pub reply_tokens: u64,
    /// This call's messages are in its form, whatever another call learns meanwhile.
    pub wire: &'static dyn Wire,
}

impl<'a> Client<'a> {
    pub fn new(api: &'a Api, turn: &'a Turn) -> Self {
        Self {
            api,
            turn,
            started: Instant::now(),
            spent: Usage::default(),
            has_estimated: false,
            reply_tokens: 0,
            wire: api.settings().wire,
        }
    }

    pub fn ask(&mut self, messages: &[Value]) -> Result<Reply> {
        self.turn.limits.afford_more(self.spent)?;
        let mut retries = 0;
        loop {
            let request = self.request(messages);
            let failure = match self.send(&request)? {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            match failure.cause {
                Cause::Passing(asked) if retries < RETRIES => {
                    let delay = asked.unwrap_or_else(|| backoff(retries));
                    self.wait(delay, &failure.message)?;
                    retries += 1;
                }
                Cause::Request(words) if self.adapt(&request, &words, messages.len() == 1) => {}
                Cause::Reply(stop) => return Ok(Reply::withheld(stop)),
                _ => return Err(fault(failure.message, failure.remedy)),
            }
        }
    }

    /// Adds a line to the call's transcript.
    pub fn record(&self, mut entry: Value) -> Result<()> {
        secrets::redact_json(&mut entry);
        let path = self.turn.record.join("transcript.jsonl");
        let mut file =
            File::options().create(true).append(true).open(&path).cannot("open", &path)?;
        writeln!(file, "{entry}").cannot("write", &path)
    }

    fn request(&mut self, messages: &[Value]) -> Value {
        let settings = self.api.settings().clone();
        self.reply_tokens = settings.reply_tokens;
        let mut request = self.wire.request(&self.api.model, messages, &settings);
        if let Some(parameters) = request.as_object_mut() {
            parameters.retain(|name, _| !settings.refused_parameters.contains(&name.as_str()));
        }
        request
    }

    fn send(&mut self, request: &Value) -> Result<Result<Reply, RequestFailure>> {
        let (endpoint, request) = (&self.api.endpoint, request.to_string());
        let request_bytes = request.len();
        let response = match endpoint.post(self.wire.route(), request, self.time_left()?)? {
            Ok(response) => response,
            Err(error) => {
                self.record(json!({"failed": error.to_string()}))?;
                self.time_left()?;
                return Ok(Err(RequestFailure::about_transport(&error, endpoint)));
            }
        };
        let body = serde_json::from_str(&response.body).ok();
        let body = body.or_else(|| self.wire.assemble(&response.body));
        let body = body.unwrap_or_else(|| json!(response.body));
        self.record(json!({"status": response.status, "received": body}))?;
        let is_success = response.is_success() && body["error"].is_null();
        let Some(reply) = self.wire.reply(&body).filter(|_| is_success) else {
            return Ok(Err(RequestFailure::about_response(&response, &body, endpoint)));
        };
        self.meter(&reply, request_bytes);
        Ok(Ok(reply))
    }

    fn meter(&mut self, reply: &Reply, request_bytes: usize) {
        let mut tokens = reply.tokens;
        if (tokens.input(), tokens.output) == (0, 0) {
            tokens.fresh_input = request_bytes as u64 / USUAL_BYTES_PER_TOKEN;
            tokens.output = json!(reply.said).to_string().len() as u64 / USUAL_BYTES_PER_TOKEN;
            if !std::mem::replace(&mut self.has_estimated, true) {
                (self.turn.notify)("the server counts no tokens, so they are estimated");
            }
        }
        let usage = tokens.usage(self.api.price);
        self.spent += usage;
        (self.turn.meter)(usage);
    }

    fn time_left(&self) -> Result<Duration> {
        let left = self.turn.limits.time.checked_sub(self.started.elapsed());
        left.ok_or_else(|| self.turn.limits.out_of_time(&self.api.model))
    }

    fn wait(&self, delay: Duration, failure: &str) -> Result<()> {
        let shown = humantime::format_duration(Duration::from_secs(delay.as_secs().max(1)));
        if delay > LONGEST_WAIT.min(self.time_left()?) {
            return Err(fault(failure, format!("wait {shown}")));
        }
        (self.turn.notify)(&format!("{failure}; trying again in {shown}"));
        process::sleep(delay)
    }

    /// Changes what the server objected to. Each change takes something away, so this ends.
    fn adapt(&mut self, request: &Value, words: &str, is_first_request: bool) -> bool {
        if let Some(wire) = self.wire.successor().filter(|it| words.contains(it.route())) {
            // Only the prompt has the same form in both.
            if is_first_request {
                self.api.settings().wire = wire;
                self.wire = wire;
                (self.turn.notify)(&format!("{} asks for `{}`", self.api.model, wire.route()));
            }
            return is_first_request;
        }
        let was_sent = |name: &&str| request.get(name).is_some();
        let lacks_tools = words.contains("tool")
            && ["not support", "unsupported", "that support", "--"]
                .iter()
                .any(|it| words.contains(it));
        let named = self.wire.optional_parameters().iter().filter(|it| words.contains(**it));
        let refused = named.copied().chain(lacks_tools.then_some("tools")).find(was_sent);
        let mut settings = self.api.settings();
        if let Some(name) = refused {
            settings.refused_parameters.push(name);
            (self.turn.notify)(&format!("{} refuses `{name}`; going on without", self.api.model));
            return true;
        }
        let can_shrink = words.contains("max_tokens") && self.reply_tokens > FEWEST_REPLY_TOKENS;
        if can_shrink {
            settings.reply_tokens = settings.reply_tokens.min(self.reply_tokens / 2);
        }
        can_shrink
    }
}

/// 1, 2, 4, 8 seconds, spread so that parallel runs do not all return at once.
fn backoff(retries: u32) -> Duration {
    Duration::from_secs(1 << retries).mul_f64(1.0 + fastrand::f64() / 4.0)
}
