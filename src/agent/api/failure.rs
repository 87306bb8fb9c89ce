//! A request that brought no reply: what happened, and whether asking again can help.

use std::io::ErrorKind;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::http::{Endpoint, LARGEST_BODY, Response};
use crate::secrets::redact;
use crate::text;

const QUOTA_WORDS: &[&str] = &[
    "insufficient_quota",
    "exceeded your current quota",
    "quota exhausted",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "spend limit",
    "usage limit",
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
    Lasting,
}

impl RequestFailure {
    pub fn about_response(response: &Response, endpoint: &Endpoint) -> Self {
        let Endpoint { host, vendor, .. } = endpoint;
        let words = error_words(&response.body);
        let body = response.body.to_lowercase();
        let out_of_quota = QUOTA_WORDS.iter().any(|words| body.contains(words));
        let check_names = || format!("check the model's name and {}", vendor.base_variable);
        let (cause, remedy) = match response.status {
            401 | 403 => (Cause::Lasting, format!("check the key in {}", vendor.key_variable)),
            status if status == 402 || (out_of_quota && status >= 400) => {
                (Cause::Lasting, "add credit or wait for the quota to renew".to_owned())
            }
            200..300 => (Cause::Passing(None), check_names()),
            408 | 409 | 425 | 429 | 500.. => {
                (Cause::Passing(asked_delay(response)), "wait a while".to_owned())
            }
            _ => (Cause::Request(words.to_lowercase()), check_names()),
        };
        let what = match response.status {
            200..300 => "sent no complete reply".to_owned(),
            status => format!("answered {status}"),
        };
        Self { message: format!("{host} {what}: {words}"), remedy, cause }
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

/// The server's own account, on one bounded line.
fn error_words(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
    let words = places.into_iter().find_map(Value::as_str).unwrap_or(body);
    let words = text::plain(&redact(words));
    text::head(&words.split_whitespace().collect::<Vec<_>>().join(" "), 400)
}

fn asked_delay(response: &Response) -> Option<Duration> {
    let header = |name| Some(response.headers.get(name)?.to_str().ok()?.trim());
    let number = |name| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date =
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?);
        Some(date.ok()?.duration_since(Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0);
    let seconds = seconds.or_else(|| number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}
