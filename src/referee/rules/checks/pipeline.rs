//! Every check that CI, a hook or a script ran at the base has to run as strictly at the head.

use std::collections::BTreeSet;

use super::steps::{Step, Trace};
use super::{Project, is_read, line_of};
use crate::domain::{Change, Code, Finding};
use crate::paths::{file_name, is_within, joined};
use crate::pattern::{is_one_of, matches};
use crate::stack::common::checks::Job;
use crate::stack::common::vocabulary::{
    CEILINGS, CONFIG_FLAGS, FLOORS, MAY_FAIL_SWITCHES, NARROWING_FLAGS, NARROWING_SWITCHES,
    SKIPS_ALL_TESTS, VALUE_FLAGS, WIDENING_SWITCHES, WIDENS_ONLY_LINTERS,
};
use crate::stack::{source, tools};
use crate::text;

pub fn weakenings(changes: &[Change], base: &Project, head: &Project) -> Vec<Finding> {
    if !changes.iter().any(|change| is_read(&change.path)) {
        return Vec::new();
    }
    let (before, after) = (Trace::of_project(base).steps, Trace::of_project(head).steps);
    let comparison = Comparison { before: &before, after: &after, base, head };
    let mut findings = Vec::<Finding>::new();
    for old in before.iter().filter(|it| !it.context.is_aside && !after.contains(it)) {
        let Some((what, new)) = comparison.loss(old) else { continue };
        let Some((change, words)) = cause(old, new, changes) else { continue };
        let command = text::head(&old.words.join(" "), 80);
        let finding =
            Finding::new(Code::ChecksWeakened, format!("in {}, `{command}` {what}", change.path));
        let finding = finding.at(&change.path, Some(line_of(change, words)));
        if !findings.iter().any(|it| (&it.path, it.line) == (&finding.path, finding.line)) {
            findings.push(finding);
        }
    }
    findings
}

/// The changed file on the way to a step, and the text to point at.
fn cause<'a>(
    old: &'a Step,
    new: Option<&'a Step>,
    changes: &'a [Change],
) -> Option<(&'a Change, &'a str)> {
    let changed = |step: &'a Step| {
        let route = step.context.route.iter();
        route.filter_map(|(path, text)| {
            Some((changes.iter().find(|it| it.path == *path)?, text.as_str()))
        })
    };
    let differs = |(change, text): &(&Change, &str)| {
        let holding = |whole: &'_ str| {
            whole.lines().filter(|it| it.contains(text)).map(str::trim).collect::<String>()
        };
        holding(change.old_text()) != holding(change.new_text())
    };
    let all = || new.into_iter().chain([old]).flat_map(changed);
    all().find(differs).or_else(|| all().next())
}

struct Comparison<'a> {
    before: &'a [Step],
    after: &'a [Step],
    base: &'a Project,
    head: &'a Project,
}

impl<'a> Comparison<'a> {
    /// How the head checks less than `old` did, and the step that is left of it.
    fn loss(&self, old: &Step) -> Option<(String, Option<&'a Step>)> {
        let files: Vec<_> = self.head.code().filter(|it| old.tool.stack.holds(it)).collect();
        let files: Vec<_> = seen(old, &files, self.base);
        let skips_tests = old.words.iter().any(|word| matches(SKIPS_ALL_TESTS, word));
        if files.is_empty() || may_fail(old) || skips_tests && old.tool.tool.job == Job::Test {
            return None;
        }
        let heirs: Vec<_> = self.after.iter().filter(|new| self.succeeds(new, old)).collect();
        let on_time =
            |new: &&Step| old.context.event.is_empty() || new.context.event == old.context.event;
        let mut rivals: Vec<_> = heirs.iter().copied().filter(on_time).collect();
        rivals.sort_by_key(|new| (new.context.job != old.context.job, self.before.contains(new)));
        // What another job did all along does not make up for a job that now checks less.
        let is_edited =
            |new: &&Step| new.context.job == old.context.job && !self.before.contains(new);
        if rivals.iter().any(is_edited) {
            rivals.retain(|new| new.context.job == old.context.job || !self.before.contains(new));
        }
        let Some(first) = rivals.first().copied() else {
            return Some(match heirs.iter().find(|it| !it.context.event.is_empty()) {
                Some(new) => (format!("no longer runs on `{}`", old.context.event), Some(new)),
                None => ("no longer runs".to_owned(), None),
            });
        };
        let sound: Vec<_> = rivals.into_iter().filter(|new| laxer(new, old).is_none()).collect();
        let Some(best) = sound.first().copied() else {
            return Some((laxer(first, old)?, Some(first)));
        };
        let mut lost = files;
        for new in sound {
            let kept: BTreeSet<_> = seen(new, &lost, self.head).into_iter().collect();
            lost.retain(|file| !kept.contains(file));
        }
        (!lost.is_empty()).then(|| (format!("no longer covers {}", text::list(lost)), Some(best)))
    }

    /// Whether `new` runs the same tool, or one that has come to do its job.
    fn succeeds(&self, new: &Step, old: &Step) -> bool {
        let is_newcomer = || {
            !self.before.iter().any(|it| it.tool == new.tool && it.context.job == new.context.job)
        };
        let is_unknown = new.tool == tools::UNKNOWN || old.tool == tools::UNKNOWN;
        let (job, is_same_stack) =
            (new.tool.tool.job, new.tool.stack.extensions == old.tool.stack.extensions);
        // Whatever builds the code checks what a mere build did.
        let only_builds = old.tool.tool.job == Job::Build;
        match new.tool == old.tool {
            true => !is_unknown || new.words == old.words || !self.before.contains(new),
            false if is_unknown => is_newcomer(),
            false => {
                is_same_stack
                    && (job == old.tool.tool.job && is_newcomer()
                        || only_builds && matches!(job, Job::Test | Job::Lint))
            }
        }
    }
}

/// A step's flags, each with its value, and its other words.
fn arguments(step: &Step) -> (Vec<(String, &str)>, Vec<&str>) {
    let (mut flags, mut others) = (Vec::new(), Vec::new());
    let mut words = step.words.iter().skip(1).map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "-D" | "--deny" => flags.push((format!("-D{}", words.next().unwrap_or_default()), "")),
            "--all" => flags.push(("--workspace".to_owned(), "")),
            _ if step.narrows_by(word) => {
                flags.push((word.to_owned(), words.next().unwrap_or_default()))
            }
            _ if let Some((flag, value)) =
                word.split_once('=').filter(|it| matches(NARROWING_FLAGS, it.0)) =>
            {
                flags.push((flag.to_owned(), value));
            }
            _ if matches(NARROWING_SWITCHES, word) => flags.push((word.to_owned(), "")),
            _ if matches(NARROWING_FLAGS, word)
                || matches(VALUE_FLAGS, word)
                || is_one_of(word, CONFIG_FLAGS) =>
            {
                let values = words.next().unwrap_or_default().split(',');
                flags.extend(values.map(|value| (word.to_owned(), value)));
            }
            _ if word.starts_with('-') || word.starts_with("/p:") => {
                flags.push((word.to_owned(), ""))
            }
            _ => others.push(word),
        }
    }
    (flags, others)
}

fn may_fail(step: &Step) -> bool {
    let excuses = |(flag, value): &(String, &str)| {
        matches(MAY_FAIL_SWITCHES, format!("{flag}={value}").trim_end_matches('='))
    };
    step.context.may_fail || arguments(step).0.iter().any(excuses)
}

/// How `new` is less strict than `old`, apart from the files that it looks at.
fn laxer(new: &Step, old: &Step) -> Option<String> {
    if may_fail(new) {
        return Some("is now allowed to fail".to_owned());
    }
    let plain = |it: &str| it.replace(|c: char| c.is_ascii_digit() || " '\"".contains(c), "");
    let was_there = |new: &&String| {
        let ways = || new.split_once(": ").map_or("", |it| it.1).split("||").map(plain);
        let is_widened = |old: &String| {
            old.split_once(": ")
                .is_some_and(|it| it.1.split("||").all(|way| ways().any(|new| new == plain(way))))
        };
        old.context.conditions.iter().any(|old| plain(old) == plain(new) || is_widened(old))
    };
    if let Some(condition) = new.context.conditions.iter().find(|it| !was_there(it)) {
        return Some(format!(
            "now runs only under a condition ({})",
            text::head(&text::line(condition), 80)
        ));
    }
    if new.tool != old.tool {
        return None;
    }
    let (before, after) = (arguments(old).0, arguments(new).0);
    let shown =
        |(flag, value): &(String, &str)| format!("`{}`", format!("{flag} {value}").trim_end());
    // A longer list of the rules to apply checks more.
    let is_choice = |flag: &str| flag == "--select";
    let narrows = |it: &&(String, &str)| {
        let is_wider =
            it.0 == "--extend-select" || is_choice(&it.0) && before.iter().any(|old| old.0 == it.0);
        (matches(NARROWING_FLAGS, &it.0)
            || matches(NARROWING_SWITCHES, &it.0)
            || new.narrows_by(&it.0) && !it.1.is_empty())
            && !is_wider
            && !matches(WIDENING_SWITCHES, &it.0)
    };
    if let Some(flag) = after.iter().filter(|it| !before.contains(it)).find(narrows) {
        return Some(format!("is narrowed by {}", shown(flag)));
    }
    let is_missed = |(flag, value): &&(String, &str)| {
        let (mut later, limit) =
            (after.iter().filter(|it| it.0 == *flag), value.parse::<f64>().ok());
        match limit {
            Some(_) if matches(FLOORS, flag) => !later.any(|it| it.1.parse().ok() >= limit),
            Some(limit) if matches(CEILINGS, flag) => {
                !later.any(|it| it.1.parse().is_ok_and(|new: f64| new <= limit))
            }
            _ if is_choice(flag) => {
                later.clone().next().is_some()
                    && !later.any(|it| value.starts_with(it.1) || it.1 == "ALL")
            }
            _ if old.tool.tool.job == Job::Test && flag == WIDENS_ONLY_LINTERS => false,
            _ => matches(WIDENING_SWITCHES, flag),
        }
    };
    before
        .iter()
        .filter(|it| !after.contains(it))
        .find(is_missed)
        .map(|flag| format!("has lost {}", shown(flag)))
}

/// Those of `files` that a step looks at. `project` is the tree that the step is from.
fn seen<'f>(step: &Step, files: &[&'f str], project: &Project) -> Vec<&'f str> {
    let (context, is_test_run) = (&step.context, step.tool.tool.job == Job::Test);
    let is_chosen_by_name = |file: &str| {
        !is_test_run
            || source::is_test_path(file)
                && matches("(?i)(^|[^a-z])(tests?|spec)[^a-z]", file_name(file))
    };
    let holds = |place: &str, file: &str| place.is_empty() || is_within(file, place);
    let place = |word: &&str| {
        joined(&context.folder, word.split("::").next().unwrap_or(word).trim_end_matches("..."))
    };
    let mut places: Vec<_> = arguments(step).1.iter().map(place).collect();
    places.retain(|place| {
        project
            .code()
            .any(|it| holds(place, it) && step.tool.stack.holds(it) && is_chosen_by_name(it))
    });
    let sees = |file: &&str| {
        holds(&context.folder, file)
            && (places.is_empty()
                || !is_chosen_by_name(file)
                || places.iter().any(|it| holds(it, file)))
            && context.only.iter().all(|pattern| matches(pattern, file))
            && !context.except.iter().any(|pattern| matches(pattern, file))
    };
    files.iter().copied().filter(sees).collect()
}
