//! `openai:MODEL`: OpenAI, Azure and the many compatible servers. Picks the API and the key's header.

use super::chat_completions::ChatCompletions;
use super::http::{BEARER, Endpoint, Vendor, host_of};
use super::responses::Responses;
use super::{Api, Wire};
use crate::agent::{Agent, Spec};
use crate::error::Result;

const VENDOR: Vendor = Vendor {
    base_variable: "OPENAI_BASE_URL",
    key_variable: "OPENAI_API_KEY",
    key_header: BEARER,
    headers: &[],
};

const OWN_BASE: &str = "https://api.openai.com/v1";
/// Not all of Azure: a server of one's own there takes the usual header.
const AZURE_DOMAINS: &[&str] = &[
    ".openai.azure.com",
    ".openai.azure.us",
    ".openai.azure.cn",
    ".services.ai.azure.com",
    ".cognitiveservices.azure.com",
    ".api.cognitive.microsoft.com",
];

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let base = match spec.variable(VENDOR.base_variable) {
        Some(base) => base,
        None => VENDOR.require_key(spec).map(|()| OWN_BASE.to_owned())?,
    };
    let key = spec.variable(VENDOR.key_variable).unwrap_or_default();
    let vendor = Vendor { key_header: key_header(&base, &key), ..VENDOR };
    Ok(Api::open(spec, first_wire(&base), Endpoint::new(spec, vendor, &base)?))
}

/// OpenAI's current models take tools only in the Responses API, which most other servers lack.
fn first_wire(base: &str) -> &'static dyn Wire {
    let host = host_of(base);
    let is_own = host == "api.openai.com" || host.ends_with(".api.openai.com");
    if is_own { &Responses } else { &ChatCompletions }
}

/// Azure takes a key in a header of its own, and an Entra ID token, which is a JWT, as a bearer.
fn key_header(base: &str, key: &str) -> (&'static str, &'static str) {
    let host = host_of(base);
    let is_azure = AZURE_DOMAINS.iter().any(|domain| host.ends_with(domain));
    if is_azure && !key.starts_with("eyJ") { ("api-key", "") } else { BEARER }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openais_own_address_starts_with_the_responses_api() {
        for (base, route) in [
            (OWN_BASE, "/responses"),
            ("https://EU.api.openai.com:443/v1/", "/responses"),
            ("https://api.openai.com.proxy.test/v1", "/chat/completions"),
            ("https://proxy.test/api.openai.com", "/chat/completions"),
        ] {
            assert_eq!(first_wire(base).route(), route, "{base}");
        }
    }

    #[test]
    fn azure_gets_a_key_in_its_own_header() {
        for (base, key, header) in [
            ("https://mine.openai.azure.com/openai/deployments/m?api-version=1", "k", "api-key"),
            ("https://mine.services.ai.azure.com/openai/v1", "k", "api-key"),
            ("https://mine.openai.azure.com/openai/v1", "eyJ0.e30.x", "authorization"),
            ("https://gpu.westus.cloudapp.azure.com/v1", "k", "authorization"),
            (OWN_BASE, "k", "authorization"),
        ] {
            assert_eq!(key_header(base, key).0, header, "{base}");
        }
    }
}
