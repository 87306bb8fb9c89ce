//! The `fix` command.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;

use super::Place;
use super::flags::StartFlags;
use crate::config::{FixConfig, MinorPolicy};
use crate::document::ledger::import::Source;
use crate::document::ledger::{Layers, Paths};
use crate::document::tracker::Tracker;
use crate::domain::Standing;
use crate::error::{Error, Result};
use crate::view::{Summary, terminal};
use crate::workflow::Job;
use crate::workflow::fix::{self, Description, Project, Request, SingleBug};

const STDIN: &str = "-";

#[derive(Args)]
pub struct Fix {
    /// Work on these bugs only, whatever their priority [default: every open P0 and P1]
    #[arg(value_name = "BUG")]
    bugs: Vec<String>,
    /// Fix this one bug. It needs no tracker, and is filed if there is one; `-` reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["bugs", "plan", "init", "import"])]
    describe: Option<String>,
    /// A traceback, log or full report of the described bug; `-` reads stdin
    #[arg(long, value_name = "FILE", requires = "describe")]
    trace: Option<PathBuf>,
    /// Have an agent read any list of bugs into the tracker, for you to approve; `-` reads stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bugs", "plan", "init", "pr"])]
    import: Option<PathBuf>,
    /// The tracker: Markdown, CSV or TSV [default: the project's one BUGS.md, BUG_TRACKER.md or 技术问题追踪台.md]
    #[arg(long, value_name = "PATH")]
    tracker: Option<PathBuf>,
    /// Print the queue from the tracker alone, and change nothing
    #[arg(long)]
    plan: bool,
    /// Write a tracker from the tests that fail now; with an agent, test the specification first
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

/// Work on a tracker has a verdict whatever happens, and that is never `ready` by default.
pub(super) fn run(place: Result<Place>, args: Fix) -> Summary {
    let has_verdict = args.describe.is_none() && args.import.is_none();
    let mut summary = place
        .and_then(|place| start(&place, args))
        .unwrap_or_else(|error| Summary::without_run(&error.into()));
    if has_verdict {
        summary.standing.get_or_insert_default();
    }
    summary
}

fn start(place: &Place, args: Fix) -> Result<Summary> {
    let project = Project::of(&place.repo)?;
    let given = args.tracker.map(|path| place.folder.join(path));
    if args.describe.as_deref() == Some(STDIN) && args.trace.as_deref() == Some(Path::new(STDIN)) {
        return Err(Error::bad_input("stdin can be read only once", "leave `--trace -` out"));
    }
    let read = |path: Option<PathBuf>| path.map(|path| read_source(place, &path)).transpose();
    // Messages and their hints give a path from the project's root, in whichever folder one is.
    let import = args.import.map(|path| match place.repo.root.join(&path) {
        from_root if from_root.exists() && !place.folder.join(&path).exists() => from_root,
        _ => path,
    });
    let (trace, import) = (read(args.trace)?.map(|it| it.text), read(import)?);
    let words = match args.describe {
        Some(words) if words == STDIN => Some(read_source(place, Path::new(STDIN))?.text),
        words => words,
    };
    let described = words.map(|it| Description::new(&it, trace.as_deref())).transpose()?;
    if let Some(description) = described.clone() {
        // Only a tracker that was asked for stands in the way of a fix.
        let tracker = project.tracker_if_any(given.as_deref());
        if given.is_none() && !args.pr && !matches!(tracker, Ok(Some(_))) {
            let product = Paths::find_product(&project.files).unwrap_or_default();
            let tracker_fault = tracker.err().map(|error| error.to_string());
            let bug = SingleBug { description, product, tracker_fault };
            return place.begin(Job::FixOne(bug), args.start);
        } else if tracker?.is_none() {
            let hint = "leave `--pr` out, and run this on a branch of its own";
            return Err(Error::bad_input("`--pr` needs a tracker, to wait for the merge in", hint));
        }
    }
    let tracker = match &import {
        Some(source) => project.tracker_to_fill(given.as_deref(), &source.name)?,
        None if args.init => project.new_tracker(given.as_deref())?,
        None => project.tracker(given.as_deref())?,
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
        init_has_agent: args.init && (project.has_agent || args.start.run.agent.is_some()),
        import,
        described,
    };
    if args.plan {
        return Ok(plan(&tracker, &request, &project.config));
    }
    project.check_fit_for(&request, &tracker)?;
    place.begin(Job::Fix(request), args.start)
}

/// A file from anywhere, or stdin for `-`.
fn read_source(place: &Place, path: &Path) -> Result<Source> {
    if path == Path::new(STDIN) {
        return Source::read("stdin", Ok(io::stdin()));
    }
    let file = place.folder.join(path);
    let source = Source::read(&path.display().to_string(), File::open(&file))?;
    // The name is committed, and the folders of this machine are no business of the project.
    let outside = || format!("…/{}", file.file_name().unwrap_or_default().display());
    let name = place.repo.locate(&file).unwrap_or_else(outside);
    Ok(Source { name, file: file.canonicalize().ok(), ..source })
}

fn plan(tracker: &Tracker, request: &Request, config: &FixConfig) -> Summary {
    let queue = fix::planned(tracker.bugs(), request, config);
    let tally = Layers::of(&config.layers).tally(tracker.bugs(), &Default::default());
    let account = serde_json::json!({"account": tracker.account()});
    Summary {
        standing: Some(Standing {
            queue: queue.iter().map(|bug| bug.id.clone()).collect(),
            ..Standing::default()
        }),
        ..Summary::answering(terminal::plan(tracker, &tally, &queue), account)
    }
}
