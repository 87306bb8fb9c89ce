//! One HTTP request, which Ctrl-C and the clock can end at once.

use std::io::{self, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use ureq::http::{HeaderMap, HeaderValue, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use crate::agent::Spec;
use crate::error::{Error, Result};
use crate::process::check_interrupt;

pub const BEARER: (&str, &str) = ("authorization", "Bearer ");
/// A stream can take over a hundred bytes for each token.
pub const LARGEST_BODY: u64 = 32 << 20;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(25);

pub struct Vendor {
    pub base_variable: &'static str,
    pub key_variable: &'static str,
    /// The header's name, and what goes before the key.
    pub key_header: (&'static str, &'static str),
    pub headers: &'static [(&'static str, &'static str)],
}

impl Vendor {
    pub fn require_key(&self, spec: &Spec) -> Result<()> {
        let name = self.key_variable;
        spec.variable(name).map(drop).ok_or_else(|| {
            let hint = format!("put your API key in {name}, or name another agent");
            Error::bad_input(format!("{name} is not set"), hint)
        })
    }
}

pub struct Endpoint {
    pub vendor: Vendor,
    /// Host and port, for messages. The rest of a URL may hold a secret.
    pub host: String,
    pub is_local: bool,
    base: String,
    key: Option<HeaderValue>,
    agent: ureq::Agent,
}

pub struct Response {
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }
}

pub type Exchange = Result<Response, ureq::Error>;

impl Endpoint {
    pub fn new(spec: &Spec, vendor: Vendor, base: &str) -> Result<Self> {
        let url = web_address(base).ok_or_else(|| {
            let message = format!("{} is not a web address", vendor.base_variable);
            Error::bad_input(message, "write it as http://HOST:PORT/PATH or https://HOST/PATH")
        })?;
        let key = spec.variable(vendor.key_variable);
        let key = key.map(|key| HeaderValue::try_from(format!("{}{key}", vendor.key_header.1)));
        let key = key.transpose().map_err(|_| {
            let message = format!("{} holds a control character", vendor.key_variable);
            Error::bad_input(message, "set it again, to the key alone")
        })?;
        let name = url.host().unwrap_or_default();
        let host = url.port().map_or(name.to_owned(), |port| format!("{name}:{port}"));
        let is_local = is_local(name);
        Ok(Self { vendor, host, is_local, base: base.to_owned(), key, agent: http_agent(is_local) })
    }

    /// Gives up, with a time-out, after `patience`.
    pub fn post(&self, route: &str, body: String, patience: Duration) -> Result<Exchange> {
        let mut request =
            self.agent.post(with_route(&self.base, route)).content_type("application/json");
        for (name, value) in self.vendor.headers {
            request = request.header(*name, *value);
        }
        if let Some(key) = &self.key {
            request = request.header(self.vendor.key_header.0, key);
        }
        let request = request.config().timeout_global(Some(patience)).build();
        // A blocking read cannot be cancelled, so on Ctrl-C its thread is left behind.
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(request.send(body).and_then(read)).is_ok());
        loop {
            check_interrupt()?;
            match receiver.recv_timeout(POLL) {
                Ok(exchange) => return Ok(exchange),
                Err(RecvTimeoutError::Timeout) => {}
                Err(lost) => return Ok(Err(io::Error::other(lost).into())),
            }
        }
    }
}

/// In lower case. Empty if `base` is no web address.
pub fn host_of(base: &str) -> String {
    web_address(base).as_ref().and_then(Uri::host).unwrap_or_default().to_lowercase()
}

fn with_route(base: &str, route: &str) -> String {
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}{route}{query}", base.trim_end_matches('/'))
}

fn web_address(base: &str) -> Option<Uri> {
    let url: Uri = base.parse().ok()?;
    (matches!(url.scheme_str()?, "http" | "https") && !url.host()?.is_empty()).then_some(url)
}

fn is_local(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

fn http_agent(is_local: bool) -> ureq::Agent {
    // ureq's default provider is AWS-LC, a C library that takes minutes to build.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, and is far smaller")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .user_agent(concat!("provegreen/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .http_status_as_error(false)
        // A redirect would carry the key to a host that the user never named.
        .max_redirects(0)
        .build()
        .into()
}

fn read(response: ureq::http::Response<ureq::Body>) -> Exchange {
    let (head, body) = response.into_parts();
    let mut bytes = Vec::new();
    // ureq's own limit counts the bytes before they are decompressed.
    if body.into_reader().take(LARGEST_BODY + 1).read_to_end(&mut bytes)? as u64 > LARGEST_BODY {
        return Err(ureq::Error::BodyExceedsLimit(LARGEST_BODY));
    }
    let body = String::from_utf8_lossy(&bytes).into_owned();
    Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
}
