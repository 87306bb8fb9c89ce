//! The `fix` command.

use std::path::PathBuf;

use clap::Args;

use super::Place;
use super::flags::StartFlags;
use crate::config::{FixConfig, MinorPolicy};
use crate::document::ledger::{Layers, Paths};
use crate::document::tracker::Tracker;
use crate::domain::Standing;
use crate::error::Result;
use crate::journal::{Outcome, Reply, Stop};
use crate::view::{Summary, terminal};
use crate::workflow::fix::{self, Project, Request};
use crate::workflow::{Job, run};

#[derive(Args)]
pub struct Fix {
    /// Work on these bugs only, whatever their priority [default: every open P0 and P1]
    #[arg(value_name = "BUG")]
    bugs: Vec<String>,
    /// The tracker: Markdown, CSV or TSV [default: the project's one BUGS.md, BUG_TRACKER.md or 技术问题追踪台.md]
    #[arg(long, value_name = "PATH")]
    tracker: Option<PathBuf>,
    /// Print the queue from the tracker alone, and change nothing
    #[arg(long)]
    plan: bool,
    /// Write a tracker from the tests that fail now
    #[arg(long, conflicts_with_all = ["plan", "bugs", "pr"])]
    init: bool,
    /// What to do about P2 and P3 bugs [default: skip]
    #[arg(long, value_name = "POLICY")]
    p2: Option<MinorPolicy>,
    /// Do not pause for a bug that needs a person; ask at the end
    #[arg(long)]
    keep_going: bool,
    /// Open a pull request for each fix through `gh`, instead of landing it
    #[arg(long)]
    pr: bool,
    #[command(flatten)]
    start: StartFlags,
}

/// The summary has a verdict whatever happens, and that is never `ready` by default.
pub(super) fn run(place: Result<Place>, args: Fix) -> Summary {
    let mut summary = place
        .and_then(|place| start(&place, args))
        .unwrap_or_else(|error| Summary::without_run(&error.into()));
    summary.standing.get_or_insert_default();
    summary
}

fn start(place: &Place, args: Fix) -> Result<Summary> {
    let project = Project::of(&place.repo)?;
    let given = args.tracker.map(|path| place.folder.join(path));
    let tracker = if args.init {
        project.new_tracker(given.as_deref())?
    } else {
        project.tracker(given.as_deref())?
    };
    let request = Request {
        // The plan needs no other file, so it is not held up by doubts about one.
        paths: Paths::around(
            &tracker.path,
            tracker.language,
            if args.plan { &[] } else { &project.files },
        )?,
        bugs: args
            .bugs
            .iter()
            .map(|id| Ok(fix::find_bug(&tracker, id)?.id.clone()))
            .collect::<Result<_>>()?,
        p2: args.p2,
        keep_going: args.keep_going,
        pull_requests: args.pr,
        init: args.init,
    };
    if args.plan {
        return Ok(plan(&tracker, &request, &project.config));
    }
    project.check_fit_for(&request)?;
    let spares_checkout = args.start.spares_checkout();
    let launch = place.launch(args.start.run, Reply::default());
    Ok(run::begin(launch, Job::Fix(request), spares_checkout)?.into())
}

fn plan(tracker: &Tracker, request: &Request, config: &FixConfig) -> Summary {
    let queue = fix::planned(tracker.bugs(), request, config);
    let tally = Layers::of(&config.layers).tally(tracker.bugs(), &Default::default());
    Summary {
        standing: Some(Standing {
            queue: queue.iter().map(|bug| bug.id.clone()).collect(),
            ..Standing::default()
        }),
        answer: Some(terminal::plan(tracker, &tally, &queue)),
        ..Summary::without_run(&Stop::new(Outcome::Done, Vec::new()))
    }
}
