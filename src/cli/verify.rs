//! `verify`.

use super::Place;
use super::args::Verify;
use super::flags::RunFlags;
use crate::error::Result;
use crate::journal::Reply;
use crate::view::{Summary, markdown, output};
use crate::workflow::fix::ManualFix;
use crate::workflow::run;
use crate::workflow::verify::{Range, Request};

/// The Markdown is written whatever happens, so that a pull request never shows an older verdict.
pub(super) fn run(place: Result<Place>, args: Verify) -> Result<Summary> {
    let judged = place.and_then(|place| {
        let range = Range::resolve(&place.repo, args.range.as_deref())?;
        let about = |bug: String| {
            ManualFix::about(&place.repo, &bug, &place.folder, args.tracker.as_deref())
                .map(Box::new)
        };
        let claim = args.bug.map(about).transpose()?;
        let require_red = args.require_red || claim.is_some();
        let (approved, min_score) = (args.approved, args.min_score);
        let request = Request { require_red, min_score, approved, claim, ..Request::about(range) };
        let flags =
            || RunFlags { allow: args.allow.clone(), mutants: args.mutants, ..RunFlags::default() };
        let launch = || place.launch(flags(), Reply::default());
        Ok(run::verify_once(launch, request, args.again)?.into())
    });
    let mut summary = judged.unwrap_or_else(|error| Summary::without_run(&error.into()));
    summary.proved.get_or_insert_default();
    if let Some(path) = &args.markdown {
        output::to_file(path, &markdown::report(&summary))?;
    }
    Ok(summary)
}
