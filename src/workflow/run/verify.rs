//! Starting `verify`, which may take two runs.

use super::{Launch, RunResult, begin};
use crate::domain::Code;
use crate::error::{ErrorKind, Result};
use crate::journal::Outcome;
use crate::workflow::Job;
use crate::workflow::verify::{self, Request};

/// Where the base's `provegreen.toml` gives no verdict, the new one gets its turn.
pub fn begin_verify<'a>(
    launch: impl Fn() -> Launch<'a>,
    mut request: Request,
) -> Result<RunResult> {
    let Launch { repo, options, .. } = launch();
    request.trusts_new_config = options.allow.iter().any(|it| it == crate::config::FILE);
    let first = begin(launch(), Job::Verify(request.clone()), true);
    let has_no_verdict = match &first {
        Ok(RunResult { stop, .. }) => {
            matches!(stop.outcome, Outcome::BadInput | Outcome::Broken)
                || stop.findings.iter().any(|finding| finding.code == Code::NothingTested)
        }
        Err(error) => error.kind == ErrorKind::BadInput,
    };
    if !has_no_verdict
        || request.trusts_new_config
        || !verify::is_config_changed(repo, &request.range)?
    {
        return first;
    }
    begin(launch(), Job::Verify(Request { trusts_new_config: true, ..request }), true)
}
