//! Which `provegreen.toml` counts. The work under review must not choose how it is judged.

use super::{Range, Request};
use crate::config::{Config, FILE};
use crate::domain::{Change, Code, Content, Finding, Oid};
use crate::error::Result;
use crate::session::Session;
use crate::workspace::Repo;
use crate::{disk, document};

/// The file's text at the base and now. Empty where there is none.
struct Versions {
    old: String,
    new: String,
    /// The new text is the head's, and not an uncommitted edit beside a range of commits.
    is_judged: bool,
}

impl Versions {
    fn of(repo: &Repo, range: &Range) -> Result<Self> {
        let decode = |bytes: Option<Vec<u8>>| document::decode(&bytes.unwrap_or_default(), FILE);
        let committed =
            |commit: &Oid| decode(repo.read_bytes(commit, &[FILE.into()])?.remove(FILE));
        let (old, at_head) = (committed(&range.base)?, committed(&range.head)?);
        let on_disk = decode(disk::read(&repo.root.join(FILE))?)?;
        let checked_out = repo.resolve("HEAD")?.as_ref().map(committed).transpose()?;
        let new =
            if checked_out.unwrap_or_default() == on_disk { at_head.clone() } else { on_disk };
        Ok(Self { is_judged: new == at_head, old, new })
    }
}

pub fn config(repo: &Repo, request: &Request) -> Result<Config> {
    let Versions { old, new, .. } = Versions::of(repo, &request.range)?;
    let new = Config::parse(&new)?;
    Ok(if request.trusts_new_config { new } else { with_additions(Config::parse(&old)?, &new) })
}

pub fn is_config_changed(repo: &Repo, range: &Range) -> Result<bool> {
    Versions::of(repo, range).map(|versions| versions.old != versions.new)
}

/// `old`, with whatever in `new` can only make the referee see more.
fn with_additions(mut old: Config, new: &Config) -> Config {
    let more = new.checks.lint.iter().filter(|it| !old.checks.lint.contains(it));
    old.checks.lint.extend(more.cloned().collect::<Vec<_>>());
    old.sandbox |= new.sandbox;
    old.test.timeout = old.test.timeout.max(new.test.timeout);
    old.mutants.limit = old.mutants.limit.max(new.mutants.limit);
    old.mutants.time = old.mutants.time.max(new.mutants.time);
    old.test.coverage = new.test.coverage;
    old
}

/// The keys whose new value could hide something from the referee.
fn risky_keys(old: &Config, new: &Config) -> Vec<&'static str> {
    let lacks = |new: &[String], old: &[String]| old.iter().any(|it| !new.contains(it));
    let (was, is) = (&old.test, &new.test);
    let keys = [
        ("test.runner", was.runner != is.runner),
        ("test.command", was.command != is.command),
        ("test.before", was.before != is.before),
        ("test.reports", was.reports != is.reports),
        ("test.paths", was.paths != is.paths),
        ("test.not_paths", was.not_paths != is.not_paths),
        ("test.suites", was.suites != is.suites),
        ("checks.lint", lacks(&new.checks.lint, &old.checks.lint)),
        // With these two, a build of the old code could stand in for the new.
        ("worktree.copy", lacks(&old.worktree.copy, &new.worktree.copy)),
        ("worktree.share", lacks(&old.worktree.share, &new.worktree.share)),
        ("worktree.omit", lacks(&old.worktree.omit, &new.worktree.omit)),
        ("worktree.setup", old.worktree.setup != new.worktree.setup),
        (
            "worktree.known_failures",
            lacks(&old.worktree.known_failures, &new.worktree.known_failures),
        ),
    ];
    keys.into_iter().filter_map(|(key, differs)| differs.then_some(key)).collect()
}

/// Says what a changed file did, or was not allowed to do.
pub(super) fn finding(session: &Session, request: &Request) -> Result<Option<Finding>> {
    let Versions { old, new, is_judged } =
        Versions::of(&session.workspace.checkout, &request.range)?;
    let at_base = Config::parse(&old).unwrap_or_default();
    let keys = risky_keys(&at_base, &Config::parse(&new)?);
    if keys.is_empty() {
        return Ok(None);
    }
    let what = format!("{FILE} changes {}", keys.join(", "));
    let used = match request.trusts_new_config {
        true => "the new values were used, since the base's give no verdict",
        false => "the base's values were used",
    };
    let question = Finding::new(Code::ConfigChanged, format!("{what}; {used}"));
    // Settings that the base has can be broken on purpose, by renaming a script that they run.
    let is_first = risky_keys(&at_base, &Config::default()).is_empty();
    let finding = if session.options.allow.iter().any(|name| name == FILE) {
        Finding::new(Code::ConfigChanged, what).accepted()
    } else if request.trusts_new_config && is_first {
        Finding::new(Code::Suspicious, question.message).hint("check that they run all tests")
    } else if is_judged {
        let [before, after] = [old, new].map(|text| Some(Content::Text(text)));
        Finding { diff: Some(Change { path: FILE.into(), before, after }.unified()), ..question }
    } else {
        Finding {
            code: Code::Uncommitted,
            message: format!("the uncommitted {}", question.message),
            ..question
        }
    };
    Ok(Some(finding.at(FILE, None)))
}
