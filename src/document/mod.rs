//! The files that people write for provegreen to read.

mod charset;
mod criteria;
mod encoding;
mod front_matter;
mod json;
mod language;
pub mod ledger;
mod limits;
mod lines;
mod locate;
mod markup;
mod requests;
mod task_file;
#[cfg(test)]
mod tests;
pub mod tracker;

use std::path::{Path, PathBuf};

pub use encoding::decode;
pub use language::Language;
pub use limits::LARGEST_TRACKER;
pub use markup::mentions;
pub use requests::read_requests;
pub use task_file::TaskFile;

use crate::domain::Task;
use crate::error::{Error, Result};
use crate::{disk, text};
use lines::{Line, Shape};

const LARGEST_STORY: u64 = 1 << 20;
const LONGEST_TITLE: usize = 120;

pub struct Story {
    /// Absolute.
    pub path: PathBuf,
    pub task: Task,
}

/// Finds and reads the story that `name` means: `tasks/NAME.md` under `root`, or a path from `cwd`.
pub fn read_story(name: &str, root: &Path, cwd: &Path) -> Result<Story> {
    let (path, pick) = locate::story(name, root, cwd)?;
    read_at(path, pick, root)
}

/// The task that was read from `file` before, as the file has it now.
pub fn reread_story(earlier: &Task, file: &str, root: &Path) -> Result<Task> {
    let path = root.join(file);
    // A story that was picked from several has the file's name and its own id as its name.
    let was_picked = path.file_stem().is_some_and(|stem| *stem != *earlier.id);
    let task = read_at(path, earlier.alias.as_deref().filter(|_| was_picked), root)?.task;
    Ok(Task { id: earlier.id.clone(), ..task })
}

/// The lines that stand among a story's criteria, look like one, and were taken for none.
pub fn lines_passed_over(story: &str) -> Vec<u32> {
    let of_body = |(_, body): (_, String)| criteria::passed_over(&lines::markdown(&body));
    front_matter::split(story).map(of_body).unwrap_or_default()
}

fn read_at(path: PathBuf, pick: Option<&str>, root: &Path) -> Result<Story> {
    let shown = path.strip_prefix(root).unwrap_or(&path).display().to_string();
    let text = decode(&read_bounded(&path, &shown)?, &shown)?;
    let task = parse(&path, text::plain(&text), pick).map_err(|error| {
        let line = error.line;
        error.at(shown, line)
    })?;
    Ok(Story { path, task })
}

fn read_bounded(path: &Path, shown: &str) -> Result<Vec<u8>> {
    let refuse = |message: String, hint| Error::bad_input(message, hint).at(shown, None);
    let bytes = disk::read_start(path, LARGEST_STORY + 1).map_err(|cause| {
        refuse(format!("cannot read it: {cause}"), "check its path and permissions")
    })?;
    if bytes.len() as u64 > LARGEST_STORY {
        let hint = "split it, or move its data to a file that it names";
        return Err(refuse("it is over the limit of 1 MiB".into(), hint));
    }
    Ok(bytes)
}

fn parse(path: &Path, text: String, pick: Option<&str>) -> Result<Task> {
    let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let has_extension = |wanted| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(wanted));
    if text.trim().is_empty() {
        return Err(empty_story());
    }
    limits::check_story(&text)?;
    if has_extension("json") {
        return json::task(id, &text, pick);
    }
    let (front, body) = front_matter::split(&text)?;
    let lines =
        if has_extension("feature") { lines::gherkin(&body) } else { lines::markdown(&body) };
    let title = front.title.as_deref().or_else(|| title_line(&lines)).ok_or_else(empty_story)?;
    Ok(Task {
        title: as_title(title).unwrap_or(id.clone()),
        id,
        criteria: criteria::find(&lines)?,
        scope: front.scope.or_else(|| front_matter::scope_line(&lines)),
        may_change: front.may_change,
        alias: front.id,
        blocked_by: front.blocked_by,
        text,
        ..Task::default()
    })
}

fn empty_story() -> Error {
    Error::bad_input("the story is empty", "describe the behaviour that you want in it")
}

/// The top heading, or else the first line that says something.
fn title_line(lines: &[Line]) -> Option<&str> {
    let mut said = lines.iter().filter(|line| !line.text.is_empty() && !line.text.starts_with('@'));
    let top = said.clone().find(|line| line.shape == Shape::Heading(1));
    let line = top.filter(|line| !criteria::is_section_name(&line.text)).or_else(|| said.next())?;
    Some(line.text.trim_start_matches("Feature:"))
}

fn as_title(text: &str) -> Option<String> {
    let line = text::plain(text.trim().lines().next()?).replace("**", "");
    Some(text::head(&line, LONGEST_TITLE))
}

/// What a skill's front matter says that it is for.
pub fn description(text: &str) -> Option<String> {
    front_matter::split(text.trim_start_matches('\u{feff}')).ok()?.0.description
}
