//! `verify`.

use super::Place;
use super::args::{RunFlags, Verify};
use super::fix::Claim;
use crate::error::{Cannot, Result};
use crate::phase::Reply;
use crate::process;
use crate::view::{Summary, markdown};
use crate::workflow::{Job, Range, run};

/// The Markdown is written whatever happens, so that a pull request never shows an older verdict.
pub(super) fn run(place: Result<Place>, args: Verify) -> Result<Summary> {
    let judged = place.and_then(|place| {
        let job = Job::Verify {
            range: Range::resolve(&place.repo, args.range.as_deref())?,
            require_red: args.require_red || args.bug.is_some(),
            approved: args.approved,
        };
        let claim =
            args.bug.map(|bug| Claim::about(&place, &bug, args.tracker.as_deref())).transpose()?;
        let ran = run::begin(
            place.launch(RunFlags { allow: args.allow, ..RunFlags::default() }, Reply::default()),
            job,
            true,
        )?;
        let summary = Summary::from(ran);
        claim.map_or(Ok(()), |claim| claim.enter(&summary))?;
        Ok(summary)
    });
    let mut summary = judged.unwrap_or_else(|error| Summary::without_run(&error.into()));
    summary.proved.get_or_insert_default();
    if let Some(path) = &args.markdown {
        std::fs::write(path, process::redact(&markdown::report(&summary))).cannot("write", path)?;
    }
    Ok(summary)
}
