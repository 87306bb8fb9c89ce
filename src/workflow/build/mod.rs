//! One sentence to criteria, tests, code and review.

mod analysis;
mod coding;
mod inspection;
mod review;
mod reviewer;

use std::path::Path;

pub use analysis::analyse_alone;

use super::phases::UNATTENDED_RED;
use super::phases::round_name;
use crate::agent::Brief;
use crate::document::TaskFile;
use crate::domain::Task;
use crate::error::{Error, Result};
use crate::phase::{Attempts, Conclusion};
use crate::session::{Flow, Session, TaskState};

const STORIES: &str = "tasks";
const TEST_GUIDANCE: &str = "Write 5 to 10 assertions for each function: normal input, each boundary with one \
    value just past it, and bad input (one empty, and one of the wrong type where the language allows it). \
    Where the task does not say what an input gives, leave that input out.";

/// `task file` is given when a batch has had the request analysed already.
pub(super) fn run(
    session: &Session,
    request: &str,
    task_file: Option<&TaskFile>,
    review_criteria: bool,
) -> Flow<TaskState> {
    let start = super::begin(session, analysis::as_task(request), Vec::new())?;
    start.note_old_failures(session, "start")?;
    let repo = session.repo();
    let folder = story_folder(&repo.files(&start.tree)?, &repo.links(&start.tree)?)?;
    let task_file = match task_file {
        Some(task_file) => task_file.clone(),
        None => analysis::analyse(session, start.clone(), request, review_criteria)?,
    };
    let mut writing = Attempts::new(
        session,
        UNATTENDED_RED,
        "red",
        with_story(session, &start, &folder, &task_file, request)?,
    );
    writing.brief_with(Brief::default().text("guidance", "How many tests", TEST_GUIDANCE));
    let (mut round, mut draft) = (0, None);
    loop {
        round += 1;
        let Conclusion::Proved(red) = writing.conclude()? else { continue };
        let (name, red_tree) = (round_name("green", round), red.tree.clone());
        let mut coding = coding::Coding::new(session, &name, *red, draft)?;
        match review::reviewed_code(session, &name, &mut coding, &task_file)? {
            Conclusion::Proved(reviewed) => return Ok(*reviewed),
            Conclusion::Redirected(reply) => writing.apply_reply(reply),
        }
        draft = Some(coding.draft().since(red_tree));
    }
}

/// Where stories are saved: `tasks`, or where that link leads. A file written below a link, a
/// submodule or another file would replace it with a folder.
fn story_folder(files: &[String], links: &[(String, Option<String>)]) -> Result<String> {
    let link = links.iter().find(|(path, _)| path == STORIES);
    let folder = link.map_or(Some(STORIES), |(_, target)| target.as_deref());
    let is_usable = |folder: &&str| {
        let path = Path::new(folder);
        !folder.is_empty()
            && !path.starts_with("..")
            && !files.iter().any(|it| path.starts_with(it))
    };
    folder.filter(is_usable).map(str::to_owned).ok_or_else(|| {
        Error::bad_input(
            format!("the story cannot be saved: `{STORIES}` is not a folder of this project"),
            "make it one, or a link to one; or write the story yourself and run `provegreen tdd`",
        )
    })
}

/// The start of the task, with its task file saved as a story that lands in the red commit.
fn with_story(
    session: &Session,
    start: &TaskState,
    folder: &str,
    task_file: &TaskFile,
    request: &str,
) -> Result<TaskState> {
    let (repo, checkout) = (session.repo(), &session.workspace.checkout);
    let path_of = |id: &str| format!("{folder}/{id}.md");
    let id: String = session.journal.step::<_, Error>("story", || {
        let taken = repo.files(&start.tree)?;
        let is_free = |id: &String| {
            !taken.contains(&path_of(id)) && !checkout.root.join(path_of(id)).exists()
        };
        let numbered = (2..).map(|number| format!("{}-{number}", task_file.name()));
        Ok([task_file.name()].into_iter().chain(numbered).find(is_free).unwrap_or_default())
    })?;
    let task: Task = task_file.task(id, request);
    let path = path_of(&task.id);
    let tree = repo.overlay(&start.tree, &[(path.clone(), task.text.clone())])?;
    Ok(start.next_task(task, vec![path], (start.commit.clone(), tree)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_story_follows_a_link_and_never_replaces_what_is_no_folder() {
        let folder = |files: &[&str], link: Option<Option<&str>>| {
            let files: Vec<_> = files.iter().map(ToString::to_string).collect();
            let link = link.map(|target| ("tasks".to_owned(), target.map(str::to_owned)));
            story_folder(&files, link.as_slice()).ok()
        };
        assert_eq!(folder(&["tasks.py", "tasks/a.md"], None).unwrap(), "tasks");
        assert_eq!(folder(&["tasks", "docs/s/a.md"], Some(Some("docs/s"))).unwrap(), "docs/s");
        assert_eq!(folder(&["tasks"], None), None, "a file or a submodule");
        for target in [None, Some("../stories"), Some("submodule/stories")] {
            assert_eq!(folder(&["tasks", "submodule"], Some(target)), None, "{target:?}");
        }
    }
}
