//! A request that brought no reply: what happened, and whether asking again can help.

use std::io::ErrorKind;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::Stop;
use super::http::{Endpoint, LARGEST_BODY, Response};
use crate::secrets::redact;
use crate::text;

pub const REWORD: &str = "reword the task or name another model";
const ADD_CREDIT: &str = "add credit or wait for the quota to renew";
const WAIT: &str = "wait a while";

const QUOTA_WORDS: &[&str] = &[
    "insufficient_quota",
    "exceeded your current quota",
    "quota exhausted",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "spend limit",
    "spend_limit",
    "usage limit",
];
/// OpenRouter's, Azure's, OpenAI's and Anthropic's.
const MODERATION_WORDS: &[&str] =
    &["moderation", "flagged_input", "content_filter", "was flagged", "content filtering"];
/// Ollama passes on the error of whichever parser the model's tool calls need.
const PARSER_WORDS: &[&str] = &[
    "error parsing tool call",
    "failed to parse tool call",
    "failed to parse xml",
    "failed to parse json",
    "xml syntax error",
    "expected element type",
    "invalid character",
    "unexpected end of json",
    "eof",
];

pub struct RequestFailure {
    pub message: String,
    pub remedy: String,
    pub cause: Cause,
}

pub enum Cause {
    /// It may pass, after the delay that the server asked for, if it did.
    Passing(Option<Duration>),
    /// The server objects to something in the request, in these words.
    Request(String),
    /// The model did reply, and the server made an error of how that ended.
    Reply(Stop),
    Lasting,
}

impl RequestFailure {
    pub fn about_response(response: &Response, body: &Value, endpoint: &Endpoint) -> Self {
        let error = ServerError::new(response, body);
        let (cause, remedy) = error.diagnose(endpoint);
        let cause = match (response.header("x-should-retry"), cause) {
            (Some("true"), _) => Cause::Passing(error.asked_delay()),
            (Some("false"), Cause::Passing(_)) => Cause::Lasting,
            (_, cause) => cause,
        };
        let what = match error.status {
            200..300 => "sent no complete reply".to_owned(),
            status => format!("answered {status}"),
        };
        Self { message: format!("{} {what}: {}", endpoint.host, error.words), remedy, cause }
    }

    pub fn about_transport(error: &ureq::Error, endpoint: &Endpoint) -> Self {
        let Endpoint { host, vendor, is_local, .. } = endpoint;
        let (cause, what) = match error {
            ureq::Error::BodyExceedsLimit(_) => {
                (Cause::Lasting, format!("the reply is larger than {} MiB", LARGEST_BODY >> 20))
            }
            ureq::Error::Io(error) if *is_local && error.kind() == ErrorKind::ConnectionRefused => {
                (Cause::Lasting, "nothing listens there".to_owned())
            }
            _ => (Cause::Passing(None), error.to_string()),
        };
        Self {
            message: format!("the request to {host} failed: {what}"),
            remedy: format!("check the server, the network and {}", vendor.base_variable),
            cause,
        }
    }
}

struct ServerError<'a> {
    response: &'a Response,
    /// The part of the body that is about the error. Null for half a reply that has none.
    fields: &'a Value,
    /// The response's own, unless that is a success with an error inside.
    status: u16,
    /// The server's account, on one bounded line.
    words: String,
}

impl<'a> ServerError<'a> {
    fn new(response: &'a Response, body: &'a Value) -> Self {
        // Gemini wraps its error in a list, and OpenRouter may put its own beside half a reply.
        let places = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]];
        let rest = if response.is_success() { &Value::Null } else { body };
        let fields = places.into_iter().find(|it| !it.is_null()).unwrap_or(rest);
        let inner_status = status_in(fields).filter(|_| response.is_success());
        let message = [&fields["message"], fields, &fields["detail"]];
        let message = message.into_iter().find_map(Value::as_str).unwrap_or(&response.body);
        // OpenRouter says "Provider returned error", and adds that provider's words.
        let passed_on = fields["metadata"]["raw"].as_str().unwrap_or_default();
        let words = text::head(&text::line(&redact(&format!("{message} {passed_on}"))), 400);
        Self { response, fields, status: inner_status.unwrap_or(response.status), words }
    }

    fn diagnose(&self, Endpoint { vendor, .. }: &Endpoint) -> (Cause, String) {
        let (words, all) = (self.words.to_lowercase(), self.fields.to_string().to_lowercase());
        let mentions = |list: &[&str]| list.iter().any(|it| all.contains(it));
        let is_of_parser = PARSER_WORDS.iter().any(|it| words.starts_with(it));
        let delay = self.asked_delay();
        // OpenRouter says whose limit it is: the user's own, or one that all share at a provider.
        let limit = self.fields["metadata"]["limit_source"].as_str();
        let is_shared = limit.is_some_and(|it| it.starts_with("upstream"));
        let check_key = format!("check the key in {}", vendor.key_variable);
        let check_names = format!("check the model's name and {}", vendor.base_variable);
        let (cause, remedy) = match self.status {
            500 if is_of_parser => (Cause::Reply(Stop::BrokenCall), REWORD),
            400 if words.contains("higher max_") => (Cause::Reply(Stop::OutOfTokens), REWORD),
            200..300 | 400 | 403 if mentions(MODERATION_WORDS) => (Cause::Lasting, REWORD),
            401 => (Cause::Lasting, &*check_key),
            // Gemini asks for a short wait even then.
            429 if self.exceeds_quota("PerDay") => (Cause::Lasting, ADD_CREDIT),
            402 | 429 if delay.is_some() || is_shared => (Cause::Passing(delay), WAIT),
            status if status == 402 || mentions(QUOTA_WORDS) => (Cause::Lasting, ADD_CREDIT),
            403 if limit.is_some() => (Cause::Lasting, ADD_CREDIT),
            403 => (Cause::Lasting, &*check_key),
            200..300 => (Cause::Passing(None), &*check_names),
            408 | 409 | 425 | 429 | 500.. => (Cause::Passing(delay), WAIT),
            _ => {
                let parameter = self.fields["param"].as_str().unwrap_or_default();
                (Cause::Request(format!("{words} {parameter}")), &*check_names)
            }
        };
        (cause, remedy.to_owned())
    }

    /// Google's errors say more in a list of typed details.
    fn details(&self) -> impl Iterator<Item = &Value> {
        self.fields["details"].as_array().into_iter().flatten()
    }

    fn exceeds_quota(&self, period: &str) -> bool {
        let violations = self.details().filter_map(|it| it["violations"].as_array()).flatten();
        violations.filter_map(|it| it["quotaId"].as_str()).any(|id| id.contains(period))
    }

    fn asked_delay(&self) -> Option<Duration> {
        let number = |name| self.response.header(name)?.parse::<f64>().ok();
        let until_date = || {
            let parser = jiff::fmt::rfc2822::DateTimeParser::new();
            let date = parser.parse_timestamp(self.response.header("retry-after")?).ok()?;
            Some(date.duration_since(Timestamp::now()).as_secs_f64())
        };
        let in_details = || {
            let delay = self.details().find_map(|it| it["retryDelay"].as_str())?;
            // Google rounds it down.
            Some(delay.strip_suffix('s')?.parse::<f64>().ok()? + 1.0)
        };
        let seconds = (number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0))
            .or_else(|| number("retry-after"))
            .or_else(until_date)
            .or_else(in_details)
            .or_else(|| self.exceeds_quota("PerMinute").then_some(60.0))?;
        Duration::try_from_secs_f64(seconds.max(0.0)).ok()
    }
}

/// The status that an error would have come with, had the response not already begun.
fn status_in(error: &Value) -> Option<u16> {
    let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
    let by_type = match error["type"].as_str() {
        Some("invalid_request_error") => Some(400),
        Some("rate_limit_error") => Some(429),
        Some("api_error") => Some(500),
        Some("overloaded_error") => Some(529),
        _ => None,
    };
    code.filter(|code| (400..600).contains(code)).or(by_type)
}
