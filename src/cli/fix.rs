//! `fix`, and `verify --bug`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Place;
use super::args::StartFlags;
use crate::config::{FixConfig, MinorPolicy};
use crate::disk;
use crate::document::ledger::{Entry, Layers, Ledger, Paths};
use crate::document::tracker::Tracker;
use crate::domain::{Bug, Standing};
use crate::error::{Error, Result};
use crate::journal::{Outcome, Stop};
use crate::phase::Reply;
use crate::text;
use crate::view::{Summary, terminal};
use crate::workflow::fix::{self, Request};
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
    let config = run::config_on_disk(&place.repo)?.fix;
    let files = place.repo.files_on_disk()?;
    let path = tracker_path(place, args.tracker.as_deref(), &config, &files)?;
    let tracker = if args.init {
        new_tracker(place, path, &config)?
    } else {
        read_tracker(place, path, &config)?
    };
    let request = Request {
        // The plan needs no other file, so it is not held up by doubts about one.
        paths: Paths::around(
            &tracker.path,
            tracker.language,
            if args.plan { &[] } else { &files },
        )?,
        bugs: args
            .bugs
            .iter()
            .map(|id| Ok(find(&tracker, id)?.id.clone()))
            .collect::<Result<_>>()?,
        p2: args.p2,
        keep_going: args.keep_going,
        pull_requests: args.pr,
        init: args.init,
    };
    if args.plan {
        return Ok(plan(&tracker, &request, &config));
    }
    check_fit_to_commit(place, &request)?;
    let launch = place.launch(args.start.run, Reply::default());
    Ok(run::begin(launch, Job::Fix(request), args.start.worktree)?.into())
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

fn tracker_path(
    place: &Place,
    given: Option<&Path>,
    config: &FixConfig,
    files: &[String],
) -> Result<Option<String>> {
    let configured = config.tracker.as_ref().map(|path| place.repo.root.join(path));
    let Some(path) = given.map(|path| place.folder.join(path)).or(configured) else {
        return Paths::find_tracker(files);
    };
    let in_folder = || {
        let folder = place.repo.locate(path.parent()?)?;
        Some(Path::new(&folder).join(path.file_name()?).to_str()?.to_owned())
    };
    Ok(Some(
        place.repo.locate(&path).or_else(in_folder).unwrap_or_else(|| path.display().to_string()),
    ))
}

fn read_tracker(place: &Place, path: Option<String>, config: &FixConfig) -> Result<Tracker> {
    let hint = "`provegreen fix --init` writes one from the tests that fail now; `--tracker PATH` names another";
    let path = path.ok_or_else(|| Error::bad_input("the project has no bug tracker", hint))?;
    let unreadable =
        |cause| Error::bad_input(format!("cannot read the tracker: {cause}"), hint).at(&path, None);
    let bytes =
        disk::read_start(&place.repo.root.join(&path), crate::document::LARGEST_TRACKER + 1);
    Tracker::read(&path, &bytes.map_err(unreadable)?, config)
}

fn new_tracker(place: &Place, path: Option<String>, config: &FixConfig) -> Result<Tracker> {
    let path = path.unwrap_or_else(|| Paths::DEFAULT_TRACKER.to_owned());
    if place.repo.root.join(&path).exists() {
        let hint = "`provegreen fix` works on it, and files the failing tests that it lacks";
        return Err(Error::bad_input("there is a tracker already", hint).at(path, None));
    }
    Tracker::empty(&path, config)
}

fn find<'a>(tracker: &'a Tracker, id: &str) -> Result<&'a Bug> {
    tracker.bug(id).ok_or_else(|| {
        let hint = match text::nearest(id, tracker.bugs().iter().map(|bug| bug.id.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`provegreen fix --plan` lists the open bugs".into(),
        };
        Error::bad_input(format!("there is no bug `{id}`"), hint).at(&tracker.path, None)
    })
}

fn check_fit_to_commit(place: &Place, request: &Request) -> Result<()> {
    let Paths { tracker, fix_log, rounds, product_issues, report, post_mortem, .. } =
        &request.paths;
    for path in [tracker, fix_log, rounds, product_issues, report, post_mortem] {
        let is_link = place.repo.root.join(path).is_symlink();
        if is_link || Path::new(path).is_absolute() || place.repo.ignores(path)? {
            let hint = "make it a plain file in the repository that git does not ignore; `--plan` reads any file";
            return Err(
                Error::bad_input("`fix` has to commit this file, and cannot", hint).at(path, None)
            );
        }
    }
    if request.pull_requests && which::which("gh").is_err() {
        return Err(Error::bad_input(
            "`--pr` needs GitHub's `gh`",
            "install it, and run `gh auth login`",
        ));
    }
    Ok(())
}

/// A bug that someone fixed by hand, and the log that is to hold the evidence.
pub(super) struct Claim {
    ledger: Ledger,
    entry: Entry,
    root: PathBuf,
}

impl Claim {
    pub fn about(place: &Place, id: &str, tracker: Option<&Path>) -> Result<Self> {
        let (config, files) = (run::config_on_disk(&place.repo)?.fix, place.repo.files_on_disk()?);
        let tracker = read_tracker(place, tracker_path(place, tracker, &config, &files)?, &config)?;
        let (paths, root) =
            (Paths::around(&tracker.path, tracker.language, &files)?, place.repo.root.clone());
        let ledger = Ledger::read(&paths, &config, |path| disk::read(&root.join(path)))?;
        let entry = Entry::about(find(&tracker, id)?, ledger.last_round(), &fix::today());
        Ok(Self { ledger, entry, root })
    }

    /// Writes what `verify` proved into the fix log, which lands with the next `fix` or `resume`.
    pub fn enter(mut self, verified: &Summary) -> Result<()> {
        let tests = verified.proved.clone().unwrap_or_default();
        if verified.status != Outcome::Done || tests.is_empty() {
            return Ok(());
        }
        let run = verified.run.as_deref().unwrap_or_default();
        let passing_run =
            format!("{} passed in `verify`, run {run}", text::count(tests.len(), "test"));
        let (commits, before) = (verified.title.clone().unwrap_or_default(), self.ledger.clone());
        self.ledger.log(&Entry { tests, passing_run, commits, ..self.entry });
        let changes = self.ledger.changes_since(&before);
        changes.iter().try_for_each(|(path, bytes)| disk::rewrite(&self.root.join(path), bytes))
    }
}
