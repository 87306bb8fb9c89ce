//! The project's linters and type checkers: are they met, or only silenced?

use crate::domain::{Code, Finding, Oid, Ruling};
use crate::error::Result;
use crate::referee::Lab;
use crate::referee::rules::checks::silencers::{Command, Restored, Silencer, Survey};
use crate::referee::rules::checks::{self, Project, pipeline};
use crate::referee::rules::lint::{self, CheckRun, Hidden};
use crate::stack::linters;
use crate::text;

pub struct Checks<'a> {
    pub lab: &'a dyn Lab,
    pub base: &'a Oid,
    pub head: &'a Oid,
    /// `checks.lint`, as the base has it.
    pub commands: &'a [String],
    /// Whether a person has accepted the change to a path.
    pub allowed: &'a dyn Fn(&str) -> bool,
}

impl Checks<'_> {
    /// A configured command that cannot be started is an error.
    pub fn judge(&self) -> Result<Ruling> {
        for command in self.commands {
            self.run(command, self.head)?;
        }
        self.judge_what_runs()
    }

    /// A configured command that cannot be started is a note, and its settings are compared.
    pub fn judge_what_runs(&self) -> Result<Ruling> {
        let (mut findings, mut names) = (Vec::new(), Vec::new());
        for command in self.commands {
            match self.run(command, self.head) {
                Err(error) if lint::could_not_start(&error) => {
                    let note = Finding::new(Code::CheckUnavailable, error.message);
                    findings.push(note.hint("install it, or fix `checks.lint`"));
                }
                now => {
                    findings.extend(self.complaint(&now?)?);
                    names.push(format!("`{command}`"));
                }
            }
        }
        findings.extend(self.silencing()?);
        let names = text::list(names);
        let evidence = if names.is_empty() { names } else { format!("nothing new from {names}") };
        Ok(Ruling::new(evidence, findings))
    }

    /// A command runs once on each tree.
    pub fn run(&self, command: &str, tree: &Oid) -> Result<CheckRun> {
        self.lab.check(&format!("lint/{tree}/{command}"), tree, command)
    }

    /// `None` if the command cannot be started on that tree.
    fn try_run(&self, command: &str, tree: &Oid) -> Result<Option<CheckRun>> {
        lint::if_started(self.run(command, tree))
    }

    fn complaint(&self, now: &CheckRun) -> Result<Option<Finding>> {
        if now.passed {
            return Ok(None);
        }
        let Some(before) = self.try_run(&now.command, self.base)? else {
            return Ok(Some(now.failure()));
        };
        let old = format!("`{}` fails, as it did before this work began", now.command);
        Ok(now.worse_than(&before).or(Some(Finding::new(Code::OldFailure, old))))
    }

    fn silencing(&self) -> Result<Vec<Finding>> {
        let changes = self.lab.repo().changes(self.base, self.head)?;
        if self.commands.is_empty() && !changes.iter().any(checks::may_silence) {
            return Ok(Vec::new());
        }
        let (base, head) = (self.project(self.base)?, self.project(self.head)?);
        let commands: Vec<_> = self.commands.iter().map(|it| Command::new(it, &base)).collect();
        let survey = Survey { changes: &changes, base: &base, head: &head, commands: &commands };
        let (silencers, mut findings) = survey.silencers();
        let (allowed, silencers): (Vec<_>, Vec<_>) =
            silencers.into_iter().partition(|it| (self.allowed)(&it.path));
        findings.extend(allowed.iter().map(Silencer::note));

        let undone: Vec<_> = silencers.iter().filter(|it| it.can_be_undone()).collect();
        let (mut cleared, mut questions) = (Vec::new(), Vec::new());
        let detected = self.detected(&base, &commands, &undone);
        let strict = self.without(&undone)?;
        for command in commands.iter().chain(&detected).filter(|_| !undone.is_empty()) {
            match self.hidden_from(command, &strict, &head)? {
                Hidden::Nothing => cleared.push(command),
                Hidden::Unknown => {}
                hidden => questions.extend(blame(&hidden, command, &undone)),
            }
        }
        let is_open = |it: &Finding| !questions.iter().any(|shown| shown.path == it.path);
        let compared = silencers.iter().filter_map(|it| it.question(&cleared));
        let compared = compared.chain(pipeline::weakenings(&changes, &base, &head));
        findings.extend(compared.filter(is_open));
        Ok([questions, findings].concat())
    }

    fn project(&self, tree: &Oid) -> Result<Project> {
        let paths = self.lab.repo().files(tree)?;
        let read: Vec<_> = paths.iter().filter(|path| checks::is_read(path)).collect();
        Ok(Project { texts: self.lab.repo().read(tree, &read)?.into_iter().collect(), paths })
    }

    /// The linters that the base sets up, that no configured command runs and that may be silenced.
    fn detected(
        &self,
        base: &Project,
        configured: &[Command],
        undone: &[&Silencer],
    ) -> Vec<Command> {
        if undone.is_empty() {
            return Vec::new();
        }
        let read = |path: &str| base.texts.get(path).cloned();
        let lines = linters::detect_with(&self.lab.repo().root, &read).into_iter().flatten();
        let is_needed = |command: &Command| {
            undone.iter().any(|it| it.bears_on(command))
                && !configured.iter().any(|it| it.shares_a_tool_with(command))
        };
        lines.map(|line| Command::new(&line, base)).filter(is_needed).collect()
    }

    /// The head's code, under the base's settings and without its new blanket suppressions.
    fn without(&self, silencers: &[&Silencer]) -> Result<Oid> {
        if silencers.is_empty() {
            return Ok(self.head.clone());
        }
        let is_whole = |path: &str| {
            silencers.iter().any(|it| it.path == path && it.restored == Restored::Whole)
        };
        let texts = silencers.iter().filter_map(|it| match &it.restored {
            Restored::Text(text) => Some((it.path.clone(), text)),
            _ => None,
        });
        let repo = self.lab.repo();
        repo.overlay(&repo.graft(self.head, self.base, is_whole)?, &texts.collect::<Vec<_>>())
    }

    fn hidden_from(&self, command: &Command, strict: &Oid, head: &Project) -> Result<Hidden> {
        let Some(run) = self.try_run(&command.line, strict)? else { return Ok(Hidden::Unknown) };
        if run.passed {
            return Ok(Hidden::Nothing);
        }
        let before = self.try_run(&command.line, self.base)?;
        let now = self.try_run(&command.line, self.head)?;
        Ok(match run.hidden(now.as_ref(), before.as_ref(), &head.paths) {
            Hidden::Nothing if command.is_chain() => Hidden::Unknown,
            hidden => hidden,
        })
    }
}

/// Attributes hidden complaints to the likeliest of the silencers.
fn blame(hidden: &Hidden, command: &Command, silencers: &[&Silencer]) -> Option<Finding> {
    let (Hidden::New(output) | Hidden::Old(output)) = hidden else { return None };
    let likelihood = |it: &&&Silencer| {
        let is_elsewhere = it.is_in_code() && !output.contains(crate::paths::file_name(&it.path));
        (is_elsewhere, !it.bears_on(command), !it.is_in_code(), !it.is_looser())
    };
    let culprit = silencers.iter().min_by_key(likelihood)?;
    hidden.finding(&command.line, &culprit.path, culprit.line)
}
