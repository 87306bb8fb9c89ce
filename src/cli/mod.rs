//! Arguments in, a report and an exit code out.

mod args;
mod cover;
mod demo;
mod fix;
mod flags;
mod hooks;
mod install;
#[cfg(test)]
mod manual;
mod prompt;
mod prune;
mod reference;
mod report;
mod runs;
mod setup;
mod start;
mod verify;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::error::{Cannot, Error, Result};
use crate::journal::{Outcome, Reply, Runs, Stop};
use crate::process;
use crate::session::{self, Options};
use crate::view::{Progress, Summary, output, terminal};
use crate::workflow::Job;
use crate::workflow::run::{self, Launch, RunResult};
use crate::workspace::Repo;
use args::{Cli, Command};
use flags::{RunFlags, StartFlags};

pub fn main() -> ExitCode {
    process::leave_uvx();
    // Hooks run at an agent's every step, and the parser alone would take longer than most do.
    if let Some(code) = hooks::answer() {
        return code;
    }
    process::catch_interrupts();
    if let [_, command, folder] = &Vec::from_iter(std::env::args_os())[..]
        && command == session::TRIAL_COMMAND
    {
        return match session::run_trial(Path::new(folder)) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                finish(print(&Summary::without_run(&error.into()), false), Outcome::Refused)
            }
        };
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(complaint) => return reject(&complaint),
    };
    let progress = Progress::on_stderr();
    let only_looks = matches!(cli.command, Command::Status { .. } | Command::Report(_));
    let result = dispatch(cli.command, &progress);
    drop(progress);
    process::end_redirections();
    let is_answered = only_looks && result.is_ok();
    let summary = result.unwrap_or_else(|error| Summary::without_run(&error.into()));
    finish(print(&summary, cli.json), if is_answered { Outcome::Done } else { summary.status })
}

fn dispatch(command: Command, progress: &Progress) -> Result<Summary> {
    let here = || Place::at(&std::env::current_dir().cannot("open", Path::new("."))?, progress);
    match command {
        Command::Tdd(args) => start::tdd(&here()?, args),
        Command::Build(args) => prompt::run_interactively(&here()?, start::build, args),
        Command::Green { tests, start } => start::green(&here()?, &tests, start),
        Command::Refactor { request, start } => start::refactor(&here()?, &request, start),
        Command::Fix(args) => Ok(fix::run(here(), args)),
        Command::Cover(args) => prompt::run_interactively(&here()?, cover::run, args),
        Command::Verify(args) => verify::run(here(), args),
        Command::Resume(args) => prompt::run_interactively(&here()?, runs::resume, args),
        Command::Abort { run } => runs::abort(&here()?, run.as_deref()),
        Command::Status { run } => runs::status(&here()?, run.as_deref()),
        Command::Report(args) => report::run(&here()?, args),
        Command::Prune(args) => prune::run(&here()?, args),
        Command::Init(args) => setup::init(&here()?, args),
        Command::Doctor(args) => setup::doctor(here(), args, progress),
        Command::Completions { shell } => Ok(reference::completions(shell)),
        Command::Man { markdown } => Ok(reference::manual(markdown)),
        Command::Schema => Ok(reference::schema()),
        Command::Install(args) => install::run(here, args),
        Command::Demo { agent } => demo::run(agent, progress),
    }
}

/// Where the command was given.
struct Place<'a> {
    folder: PathBuf,
    repo: Repo,
    progress: &'a Progress,
}

impl<'a> Place<'a> {
    fn at(folder: &Path, progress: &'a Progress) -> Result<Self> {
        let has_run = |repo: &Repo, run: &str| Runs::under(&repo.state()).named(run).is_ok();
        let repo = Repo::discover(folder)?.or_owner_of_its_run(has_run)?;
        repo.learn_secrets()?;
        Ok(Self { folder: folder.to_owned(), repo, progress })
    }

    fn runs(&self) -> Runs {
        Runs::under(&self.repo.state())
    }

    fn begin(&self, job: Job, flags: StartFlags) -> Result<Summary> {
        let spares_checkout = flags.spares_checkout();
        Ok(run::begin(self.launch(flags.run, Reply::default()), job, spares_checkout)?.into())
    }

    fn launch(&self, flags: RunFlags, reply: Reply) -> Launch<'_> {
        let RunFlags {
            agent,
            attempts,
            jobs,
            allow,
            min_helpers,
            exam,
            mutants,
            max_tokens,
            max_cost,
            message,
        } = flags;
        let agent = agent.map(|spec| self.pin(spec));
        let allow = allow.iter().map(|name| self.in_project(name)).collect();
        let options = Options {
            agent,
            attempts,
            jobs,
            allow,
            min_helpers,
            exam,
            mutants,
            max_tokens,
            max_cost,
            message,
            apply_review: false,
            is_attended: prompt::is_attended(),
        };
        Launch { repo: &self.repo, watcher: self.progress, options, reply, shared_usage: None }
    }

    /// A recording's full path, so that the run can be resumed from any folder.
    fn pin(&self, spec: String) -> String {
        let Some(name) = spec.strip_prefix("replay:").filter(|name| !name.is_empty()) else {
            return spec;
        };
        let path = self.folder.join(name);
        let run = self.runs().named(name).ok().filter(|_| !path.exists());
        format!("replay:{}", run.map_or(path, |record| record.folder).display())
    }

    /// A path as the shell completed it, seen from the project root. Anything else stays as it is.
    fn in_project(&self, name: &str) -> String {
        let (path, rest) = name.split_at(name.find("::").unwrap_or(name.len()));
        let located =
            self.repo.locate(&self.folder.join(path)).filter(|located| !located.is_empty());
        located.map_or_else(|| name.to_owned(), |located| located + rest)
    }
}

impl From<RunResult> for Summary {
    fn from(ran: RunResult) -> Self {
        let mut summary = Self::of(&ran.record, &ran.stop);
        if !summary.next.is_empty() {
            summary.drop_history();
        }
        summary
    }
}

fn print(summary: &Summary, as_json: bool) -> io::Result<()> {
    let text = summary.runs.as_deref().map_or_else(|| terminal::report(summary), terminal::runs);
    let text =
        summary.guard.iter().map(|it| terminal::guard(it) + "\n").collect::<String>() + &text;
    if as_json {
        output::json_to_stdout(summary)?;
    }
    // Nothing could be said about a stderr that cannot be written.
    if let Some(answer) = summary.answer.as_ref().filter(|_| !as_json) {
        output::to_stdout(answer)?;
    } else if summary.run.is_none() && summary.runs.is_none() {
        let _ = output::to_stderr(&text);
    } else if !as_json {
        if summary.runs.is_none() {
            // Sets the report apart from the progress, which is on stderr too.
            let _ = output::to_stderr("\n");
        }
        output::to_stdout(&text)?;
    }
    Ok(())
}

/// A script must not act on an exit code whose report it never got.
fn finish(printed: io::Result<()>, outcome: Outcome) -> ExitCode {
    let Err(cause) = printed else { return exit_code(outcome) };
    let hint = "free some space or send it elsewhere; `provegreen report` shows a run again";
    let error = Error::broken(format!("cannot write to stdout: {cause}"), hint);
    let _ = output::to_stderr(&terminal::report(&Summary::without_run(&error.into())));
    exit_code(Outcome::Broken)
}

/// Help, the version, or a fault in the arguments.
fn reject(complaint: &clap::Error) -> ExitCode {
    let printed = output::unless_reader_left(complaint.print());
    if !complaint.use_stderr() {
        return finish(printed, Outcome::Done);
    }
    if wants_json() {
        let text = complaint.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let stop = Stop::from(Error::bad_input(
            message,
            "`provegreen --help` lists the commands and flags",
        ));
        return finish(output::json_to_stdout(&Summary::without_run(&stop)), Outcome::BadInput);
    }
    exit_code(Outcome::BadInput)
}

fn wants_json() -> bool {
    std::env::args_os().any(|arg| arg == "--json")
}

fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Outcome::Done => 0,
        Outcome::Refused => 1,
        Outcome::BadInput => 2,
        Outcome::Waiting => 3,
        Outcome::Broken => 4,
        Outcome::Interrupted => 130,
    })
}
