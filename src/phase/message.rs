//! A proven phase's commit, and what its message says.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Phase;
use crate::domain::{Code, Commit, Finding, Report};
use crate::error::{Error, Result};
use crate::journal::Event;
use crate::referee::rules::Case;
use crate::session::{Session, TaskState, Writes};
use crate::stack::source;
use crate::{paths, secrets, text};

const LONGEST_SUBJECT: usize = 72;
/// commitlint's conventional rules allow 100, and a line may gain two when it is quoted.
const LONGEST_LINE: usize = 98;
const USUAL_MESSAGE: &str = "{type}({scope}): {title}";

/// Commits the state's tree, and moves the state onto that commit.
pub fn commit(
    session: &Session,
    step: &str,
    phase: &Phase,
    state: &mut TaskState,
    report: &Report,
) -> Result<()> {
    let made: Commit =
        session.journal.step_with_events::<_, Error>(&format!("{step}/commit"), || {
            session.journal.watcher.activity("committing");
            let message = compose(session, phase, state, report)?;
            session.check_out_tree(&state.commit, &state.tree)?;
            let (log, timeout) = (session.new_log("commit")?, session.config.budget.commit_timeout);
            let sha =
                session.workspace.commit(&state.commit, &state.tree, &message, &log, timeout)?;
            let skipped =
                phase.writes == Writes::Tests && session.workspace.has_pre_commit_hook()?;
            let note = Finding::new(
                Code::HookSkipped,
                "the pre-commit hook was skipped for red, which fails by design; it sees red's files at green",
            );
            let events = skipped.then_some(Event::Noted(note)).into_iter().collect();
            Ok((
                Commit {
                    phase: phase.name.into(),
                    subject: session.workspace.subject_of(&sha)?,
                    sha,
                },
                events,
            ))
        })?;
    state.commit = made.sha.clone();
    state.commits.push(made);
    Ok(())
}

fn compose(session: &Session, phase: &Phase, state: &TaskState, report: &Report) -> Result<String> {
    let TaskState { task, proof, .. } = state;
    let changed = session.repo().changed_paths(&state.commit, &state.tree)?;
    let by_file =
        || changed.iter().find(|path| source::is_code(path)).and_then(|path| module_of(path));
    let project = || Some(session.repo().root.file_name()?.to_string_lossy().into_owned());
    let scope = proof.scope.clone().or_else(by_file).or_else(project).unwrap_or_default();
    let scope: String = scope
        .trim()
        .chars()
        .map(|c| if c.is_whitespace() || "():".contains(c) { '-' } else { c })
        .collect();
    let (kind, title) = (phase.commit_type.unwrap_or_default(), decapitalise(&task.title));
    let follows_green =
        phase.writes == Writes::PassingTests && !proof.targets.is_empty() && proof.red.is_some();
    let title = if follows_green { format!("{title}, further cases") } else { title };
    let template = session.options.message.as_deref().unwrap_or(USUAL_MESSAGE);
    let fill = |line: &str| {
        line.replace("{type}", kind).replace("{scope}", &scope).replace("{title}", &title)
    };
    let mut own_lines = template.lines().filter(|line| !line.trim().is_empty()).map(fill);
    let subject = own_lines.next().unwrap_or_else(|| fill(USUAL_MESSAGE));
    let short = template.contains("{title}").then(|| shorten(&subject, &title));
    let cut_title = short.iter().filter(|it| **it != subject).map(|_| task.title.clone()).collect();
    let subject = short.unwrap_or(subject);

    let mut body = vec![cut_title, report.text("root_cause"), report.notes()];
    let mut trailers: Vec<_> = own_lines.collect();
    trailers.push(format!("Provegreen-Run: {}", session.journal.id));
    trailers.push(format!("Provegreen-Phase: {}", phase.name));
    trailers.extend((!task.id.is_empty()).then(|| format!("Provegreen-Task: {}", task.id)));
    if phase.writes == Writes::Tests {
        body.insert(1, task.report.clone());
        let lines = proof.criteria.iter().map(|it| match &it.untestable {
            Some(why) => format!("- {}: no test ({})", it.id, why.replace('\n', " ")),
            None => format!("- {}: {}", it.id, text::list(&it.tests)),
        });
        body.push(lines.collect::<Vec<_>>().join("\n"));
        trailers
            .extend(proof.allowed.iter().map(|allowed| format!("Provegreen-Allowed: {allowed}")));
    }
    Ok(assemble(&subject, &body, &trailers))
}

/// Agents and tests wrote much of these parts. None may add a trailer, end the message early, steer
/// a terminal or a CI service, or show a secret.
fn assemble(subject: &str, body: &[String], trailers: &[String]) -> String {
    /// What git or a forge takes for a trailer, a comment, or the start of a patch.
    static SPECIAL_LINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(?:(?:[A-Za-z][A-Za-z-]*|BREAKING CHANGE)[ \t]*:(?:[^:/]|$)|---|#|diff -|.*-- >8 --)").ok()
    });
    static SKIPS_CI: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]").ok()
    });
    let replace = |pattern: &Option<Regex>, text: &str, with: &str| {
        pattern.as_ref().map_or(text.into(), |it| it.replace_all(text, with)).into_owned()
    };
    let quoted = |line: &str| match SPECIAL_LINE.as_ref().is_some_and(|it| it.is_match(line)) {
        true => format!("> {line}\n"),
        false => format!("{line}\n"),
    };
    let mut paragraphs = vec![text::line(subject) + "\n"];
    // A secret that is cut in two could no longer be found.
    let safe = |part: &String| secrets::redact(&text::plain(part)).to_string();
    let paragraph = |part: &String| {
        let part = replace(&SKIPS_CI, &safe(part), "(${1})");
        let lines = part.lines().flat_map(|line| wrap(line, LONGEST_SUBJECT));
        lines.map(|line| quoted(&line)).collect()
    };
    paragraphs.extend(body.iter().map(paragraph));
    let folded = |trailer| {
        wrap(&safe(trailer), LONGEST_LINE).join("\n ").replace("\n BREAKING", " BREAKING") + "\n"
    };
    paragraphs.push(trailers.iter().map(folded).collect());
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    let message = replace(&SKIPS_CI, &paragraphs.join("\n"), "(${1})");
    text::without_ci_commands(&secrets::redact(&message))
}

/// The module that the tests are about: one that they import, else their file's subject.
pub fn scope_of(cases: &[Case], project_files: &[String]) -> Option<String> {
    let subject = module_of(&cases.first()?.file);
    let is_own = |name: &str| {
        // Every file of a project may have the extension that an import ends in.
        let is_named = |path: &&String| {
            path.strip_suffix(paths::extension(path)).is_some_and(|rest| rest.contains(name))
        };
        let mut namesakes = project_files.iter().filter(is_named);
        subject.as_deref() == Some(name)
            || namesakes
                .any(|it| !source::is_test_path(it) && module_of(it).as_deref() == Some(name))
    };
    let mut imports = BTreeMap::<&str, usize>::new();
    for case in cases {
        let modules = case.test.modules.iter();
        for module in modules.filter(|it| !source::is_toolkit_module(&case.file, it)) {
            *imports.entry(module).or_default() += 1;
        }
    }
    let mut votes = BTreeMap::<&str, usize>::new();
    for (module, count) in imports {
        if let Some(name) = module.rsplit(['.', '/', ':']).find(|it| !it.is_empty() && is_own(it)) {
            *votes.entry(name).or_default() += count;
        }
    }
    let best =
        votes.into_iter().max_by_key(|(name, votes)| (Some(*name) == subject.as_deref(), *votes));
    best.map(|(name, _)| name.to_owned()).or(subject)
}

/// `tests/test_split.py` and `src/split/mod.rs` are both about `split`.
fn module_of(path: &str) -> Option<String> {
    const GENERIC: &[&str] =
        &["", "..", "__init__", "__tests__", "index", "lib", "main", "mod", "src", "test", "tests"];
    let stems = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    let mut names = stems.map(|stem| {
        let marks = ["_test", "_tests", "_spec", "Test", "Tests"];
        marks.iter().fold(stem.trim_start_matches("test_"), |stem, it| stem.trim_end_matches(it))
    });
    names.find(|name| !GENERIC.contains(name)).map(str::to_owned)
}

/// A conventional subject does not begin with a capital. An abbreviation, a name or an id keeps its
/// own, and is quoted as code.
fn decapitalise(title: &str) -> String {
    let title = title.lines().next().unwrap_or_default().trim().trim_end_matches('.');
    let first = title.split(' ').next().unwrap_or_default().trim_end_matches([':', ',']);
    let rest = title.strip_prefix(first).unwrap_or_default();
    if !first.starts_with(char::is_uppercase) {
        title.to_owned()
    } else if first.chars().skip(1).any(|c| c.is_uppercase() || c.is_ascii_digit()) {
        format!("`{first}`{rest}")
    } else {
        first.to_lowercase() + rest
    }
}

/// Cuts the title, wherever in the subject it stands.
fn shorten(subject: &str, title: &str) -> String {
    let excess = subject.chars().count().saturating_sub(LONGEST_SUBJECT);
    if excess == 0 {
        return subject.to_owned();
    }
    let room = title.chars().count().saturating_sub(excess + 1);
    let start: String = title.chars().take(room).collect();
    let whole_words = start.rsplit_once(' ').map_or(start.as_str(), |(kept, _)| kept);
    let (before, after) = subject.rsplit_once(title).unwrap_or((subject, ""));
    format!("{before}{whole_words}…{after}")
}

/// A word may be wider than `width`, and is cut only where it would not fit any line.
fn wrap(line: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in line.split_whitespace() {
        for piece in Vec::from_iter(word.chars()).chunks(LONGEST_LINE) {
            match lines.last_mut() {
                Some(last) if last.is_empty() => last.extend(piece),
                Some(last) if last.chars().count() + piece.len() < width => {
                    last.extend([' '].iter().chain(piece))
                }
                _ => lines.push(piece.iter().collect()),
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_message_becomes_more_than_text() {
        let notes =
            "Done [skip ci], see\nhttps://example.com\n\nCo-authored-by: A\n---\n::error::x";
        let body = [notes.to_owned(), "- AC-1: a \x1b[2Jb\nSigned-off-by : B".to_owned()];
        let message =
            assemble("feat(a\x07): b\nc", &body, &["Provegreen-Task: t\nAcked-by: C".into()]);
        let expected = "feat(a): b c\n\nDone (skip ci), see\nhttps://example.com\n\n\
                        > Co-authored-by: A\n> ---\n: :error::x\n\n\
                        - AC-1: a b\n> Signed-off-by : B\n\nProvegreen-Task: t Acked-by: C\n";
        assert_eq!(message, expected);
    }

    #[test]
    fn a_message_keeps_to_commitlints_conventional_rules() {
        let titles = ["BUG-1: totals are wrong", "CSV export.", "Two-word names", "iOS build"];
        let lowered = ["`BUG-1`: totals are wrong", "`CSV` export", "two-word names", "iOS build"];
        assert_eq!(titles.map(decapitalise), lowered);
        assert_eq!(decapitalise("B-2 half is wrong"), "`B-2` half is wrong");

        let (words, word) = ("word ".repeat(40), "x".repeat(150));
        let subject = shorten(&format!("feat(a): {words}[A-1]"), words.trim());
        assert!(subject.chars().count() <= 72 && subject.ends_with("word… [A-1]"), "{subject}");
        let long = [format!("Key: {words}"), format!("Key: {word}")];
        let message = assemble(&subject, &long, &long);
        assert!(message.lines().all(|line| line.chars().count() <= 100), "{message}");
        assert_eq!(message.matches('x').count(), 300);
    }
}
