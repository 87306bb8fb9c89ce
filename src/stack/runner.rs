//! Chooses a project's test runner.

use super::{dotnet, go, java, javascript, other, python, rust};
use crate::error::{Error, Result};
use crate::harness::{Kind, Runner, Site, mixed};

/// In order of precedence.
pub const KINDS: &[Kind] = &[
    other::runner::KIND,
    java::runner::MAVEN,
    java::runner::GRADLE,
    python::runner::KIND,
    rust::runner::NEXTEST,
    rust::runner::KIND,
    dotnet::runner::TEST,
    dotnet::runner::RUN,
    go::runner::KIND,
    javascript::runner::WORKSPACES,
    javascript::runner::VITEST,
    javascript::runner::JEST,
    javascript::runner::BUN,
    javascript::runner::NODE,
];

pub fn open(site: &Site) -> Result<Box<dyn Runner>> {
    if !site.config.suites.is_empty() {
        return mixed::open(site);
    }
    let named = site.config.runner.as_deref();
    let chosen =
        KINDS.iter().find(|kind| named.map_or_else(|| (kind.detect)(site), |n| n == kind.name));
    let Some(kind) = chosen else {
        let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        let message = match named {
            Some(name) => format!("`{name}` is not a test runner that provegreen knows"),
            None => format!("found no test runner in {}", site.root.display()),
        };
        let hint =
            format!("set `runner` under [test] in provegreen.toml to one of: {}", names.join(", "));
        return Err(Error::bad_input(message, hint));
    };
    (kind.open)(site)
}
