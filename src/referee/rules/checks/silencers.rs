//! The parts of a change that could hide a check's complaint.

use super::restore::restore;
use super::steps::Trace;
use super::suppressions::{self, Suppression};
use super::{Project, is_read, line_of, loosening};
use crate::domain::{Change, Code, Finding};
use crate::paths::{folder, is_below};
use crate::pattern::is_one_of;
use crate::stack::common::checks::Job;
use crate::stack::common::format::Format;
use crate::stack::source;
use crate::stack::tools::{self, StackTool};
use crate::text;

pub use super::restore::Restored;

/// More narrow suppressions than these in the product's code amount to a blanket.
const MOST_IN_A_FILE: usize = 3;
const MOST_IN_A_CHANGE: usize = 9;

pub struct Silencer {
    pub path: String,
    pub line: u32,
    /// The file for the experiment.
    pub restored: Restored,
    is_suppression: bool,
    /// The checks that it bears on, among those that the base has.
    tools: Vec<StackTool>,
    /// How it checks less, if reading it shows that.
    loosening: Option<String>,
}

impl Silencer {
    pub fn is_looser(&self) -> bool {
        self.loosening.is_some()
    }

    pub fn is_in_code(&self) -> bool {
        self.is_suppression
    }

    pub fn can_be_undone(&self) -> bool {
        matches!(self.restored, Restored::Text(_) | Restored::Whole)
    }

    pub fn bears_on(&self, command: &Command) -> bool {
        self.tools.iter().any(|tool| command.runs(tool)) || command.trace.has_file(&self.path)
    }

    /// The record of one that is allowed.
    pub fn note(&self) -> Finding {
        let what = self.loosening.as_deref().unwrap_or("changes how the code is checked");
        Finding::new(Code::ChangeAllowed, format!("{} {what}", self.path))
            .at(&self.path, Some(self.line))
    }

    /// The question for a person, unless the commands in `cleared` have shown that it hides nothing.
    pub fn question(&self, cleared: &[&Command]) -> Option<Finding> {
        let is_cleared = |tool: &StackTool| cleared.iter().any(|command| command.runs(tool));
        if self.can_be_undone() && self.tools.iter().all(is_cleared) {
            return None;
        }
        let message = format!("{} {}", self.path, self.loosening.as_ref()?);
        Some(Finding::new(Code::ChecksWeakened, message).at(&self.path, Some(self.line)))
    }
}

/// A check's command, and what it leads to at the base.
pub struct Command {
    pub line: String,
    trace: Trace,
}

impl Command {
    pub fn new(line: &str, base: &Project) -> Self {
        Self { line: line.to_owned(), trace: Trace::of_command(line, base) }
    }

    fn runs(&self, tool: &StackTool) -> bool {
        self.trace.steps.iter().any(|step| step.tool == *tool)
    }

    pub fn shares_a_tool_with(&self, other: &Self) -> bool {
        self.trace.steps.iter().any(|step| other.runs(&step.tool))
    }

    /// Whether its first failure may keep a later check from running.
    pub fn is_chain(&self) -> bool {
        self.trace.steps.len() > 1
    }
}

pub struct Survey<'a> {
    pub changes: &'a [Change],
    pub base: &'a Project,
    pub head: &'a Project,
    /// The configured checks.
    pub commands: &'a [Command],
}

impl Survey<'_> {
    /// The silencers, and a note for each narrow suppression.
    pub fn silencers(&self) -> (Vec<Silencer>, Vec<Finding>) {
        let added = suppressions::added(self.changes);
        let mut silencers = Vec::new();
        let is_setting =
            |path: &str| is_read(path) || self.commands.iter().any(|it| it.trace.has_file(path));
        if added.is_empty() && !self.changes.iter().any(|it| is_setting(&it.path)) {
            return (silencers, Vec::new());
        }
        let in_use = self.tools_in(self.base);
        silencers
            .extend(self.changes.iter().filter_map(|change| self.in_settings(change, &in_use)));
        let narrow_in = |(change, all): &(&Change, Vec<Suppression>)| {
            all.iter().filter(|it| !it.is_blanket() && !source::is_test_path(&change.path)).count()
        };
        let total: usize = added.iter().map(narrow_in).sum();
        let mut notes = Vec::new();
        for file in &added {
            let (change, narrow) = (file.0, narrow_in(file));
            let are_many = narrow > MOST_IN_A_FILE || narrow > 0 && total > MOST_IN_A_CHANGE;
            let (wide, narrow): (Vec<_>, Vec<_>) =
                file.1.iter().cloned().partition(|it| are_many || it.is_blanket());
            notes.extend(narrow.iter().map(|it| {
                let message = format!("{} gains `{}`", change.path, shown(it));
                Finding::new(Code::CheckSuppressed, message).at(&change.path, Some(it.line))
            }));
            silencers.extend(self.in_code(change, &wide, &in_use));
        }
        (silencers, notes)
    }

    /// The checks that a project has settings for, or runs somewhere.
    fn tools_in(&self, project: &Project) -> Vec<StackTool> {
        let steps = Trace::of_project(project).steps;
        let has_settings = |tool: StackTool, path: &str, text: &str| {
            tools::format_of(path) != Format::Ignore
                && (tools::settings_in(path).any(|it| it == (tool, ""))
                    || !loosening::settings_of(tool, path, text).is_empty())
        };
        let is_used = |tool: &StackTool| {
            self.commands.iter().any(|command| command.runs(tool))
                || steps.iter().any(|step| step.tool == *tool)
                || project.texts.iter().any(|(path, text)| has_settings(*tool, path, text))
        };
        tools::all().filter(is_used).collect()
    }

    fn in_code(
        &self,
        change: &Change,
        wide: &[Suppression],
        in_use: &[StackTool],
    ) -> Option<Silencer> {
        let silences =
            |it: &Suppression, tool: &StackTool| is_one_of(tool.tool.name, it.marker.tools);
        let heard = wide.iter().find(|it| in_use.iter().any(|tool| silences(it, tool)));
        // A configured command may run a tool in a way that cannot be followed.
        let first = heard.or(wide.first().filter(|_| !self.commands.is_empty()))?;
        let more = match wide.len() {
            1 => String::new(),
            all => format!(", and {}", text::count(all - 1, "more suppression")),
        };
        Some(Silencer {
            path: change.path.clone(),
            line: first.line,
            is_suppression: true,
            restored: Restored::Text(suppressions::without(change.new_text(), wide)),
            tools: in_use
                .iter()
                .filter(|tool| wide.iter().any(|it| silences(it, tool)))
                .copied()
                .collect(),
            loosening: heard.map(|it| format!("gains `{}`{more}", shown(it))),
        })
    }

    fn in_settings(&self, change: &Change, in_use: &[StackTool]) -> Option<Silencer> {
        let path = change.path.as_str();
        let is_left_behind =
            !folder(path).is_empty() && !self.head.code().any(|it| is_below(it, folder(path)));
        if change.before.is_none() && tools::starts_a_project(path)
            || change.after.is_none() && is_left_behind
        {
            return None;
        }
        let differs = |tool: StackTool| {
            let [old, new] = [change.old_text(), change.new_text()]
                .map(|it| loosening::settings_of(tool, path, it));
            old != new
        };
        let here: Vec<_> = tools::settings_in(path).collect();
        let tools: Vec<_> = here
            .iter()
            .filter(|(tool, keys)| in_use.contains(tool) && (keys.is_empty() || differs(*tool)))
            .map(|(tool, _)| *tool)
            .collect();
        let is_run = |tool: &StackTool| {
            tool.tool.job != Job::Coverage && (in_use.contains(tool) || !self.commands.is_empty())
        };
        let mut keys: Vec<_> =
            here.iter().filter(|it| is_run(&it.0)).map(|it| it.1.to_owned()).collect();
        for (_, part) in
            self.commands.iter().flat_map(|it| &it.trace.files).filter(|it| it.0 == path)
        {
            // A known file of settings goes back by its keys, even where a command names it.
            keys.extend(Some(part.clone()).filter(|part| {
                !part.is_empty() || here.is_empty() || tools::format_of(path) == Format::Ini
            }));
        }
        let restored = match keys.iter().any(String::is_empty) {
            _ if keys.is_empty() => Restored::Needless,
            true => restore(change, "", self.head),
            false if change.after.is_none() => Restored::Impossible,
            false => restore(change, &keys.join("|"), self.head),
        };
        let kept = tools.iter().filter(|tool| !self.is_replaced(**tool, change, in_use));
        let loosening =
            kept.filter_map(|tool| loosening::find(*tool, change, self.changes, self.head)).next();
        if restored == Restored::Needless && loosening.is_none() {
            return None;
        }
        Some(Silencer {
            path: path.to_owned(),
            line: line_of(change, loosening.as_ref().map_or("", |it| &it.words)),
            restored,
            is_suppression: false,
            tools,
            loosening: loosening.map(|it| it.what),
        })
    }

    /// Whether the file loses all of a tool's settings, while a new tool takes over its job.
    fn is_replaced(&self, old: StackTool, change: &Change, in_use: &[StackTool]) -> bool {
        let succeeds = |new: &StackTool| {
            !in_use.contains(new)
                && new.tool.job == old.tool.job
                && new.stack.extensions == old.stack.extensions
        };
        loosening::settings_of(old, &change.path, change.new_text()).is_empty()
            && self.tools_in(self.head).iter().any(succeeds)
    }
}

fn shown(suppression: &Suppression) -> String {
    text::head(&text::line(&suppression.text), 80)
}
