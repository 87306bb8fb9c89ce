//! One sentence to criteria, tests, code and review.

mod analysis;
mod coding;
mod review;

pub use analysis::{SHEET_STEP, analyse_alone};

use super::tdd::round_name;
use crate::agent::Brief;
use crate::document::Sheet;
use crate::domain::Task;
use crate::error::Result;
use crate::phase::catalog::UNATTENDED_RED;
use crate::phase::{Attempts, Conclusion, Flow, Session, Stage};

const TEST_GUIDANCE: &str = "Write 5 to 10 assertions for each function: normal input, each boundary with one \
    value just past it, and bad input (one empty, and one of the wrong type where the language allows it). \
    Where the task does not say what an input gives, leave that input out.";

/// `sheet` is given when a batch has had the request analysed already.
pub(super) fn run(
    session: &Session,
    request: &str,
    sheet: Option<&Sheet>,
    review_criteria: bool,
) -> Flow<Stage> {
    let start = super::begin(session, analysis::as_task(request), Vec::new())?;
    start.note_old_failures(session, "start")?;
    let sheet = match sheet {
        Some(sheet) => sheet.clone(),
        None => analysis::analyse(session, start.clone(), request, review_criteria)?,
    };
    let mut writing = Attempts::new(
        session,
        UNATTENDED_RED,
        "red",
        with_story(session, &start, &sheet, request)?,
    );
    writing.brief_with(Brief::default().text("guidance", "How many tests", TEST_GUIDANCE));
    let mut round = 0;
    loop {
        round += 1;
        let Conclusion::Proved(red) = writing.conclude()? else { continue };
        match review::reviewed_code(session, &round_name("green", round), *red, &sheet)? {
            Conclusion::Proved(reviewed) => return Ok(*reviewed),
            Conclusion::Redirected(reply) => writing.heed(reply),
        }
    }
}

/// The start of the task, with its sheet saved as a story that lands in the red commit.
fn with_story(session: &Session, start: &Stage, sheet: &Sheet, request: &str) -> Result<Stage> {
    let (repo, checkout) = (session.repo(), &session.workspace.checkout);
    let path_of = |id: &str| format!("tasks/{id}.md");
    let id: String = session.journal.step::<_, crate::error::Error>("story", || {
        let taken = repo.files(&start.tree)?;
        let is_free = |id: &String| {
            !taken.contains(&path_of(id)) && !checkout.root.join(path_of(id)).exists()
        };
        let numbered = (2..).map(|number| format!("{}-{number}", sheet.name()));
        Ok([sheet.name()].into_iter().chain(numbered).find(is_free).unwrap_or_default())
    })?;
    let task: Task = sheet.task(id, request);
    let path = path_of(&task.id);
    let tree = repo.overlay(&start.tree, &[(path.clone(), task.text.clone())])?;
    Ok(start.next_task(task, vec![path], (start.commit.clone(), tree)))
}
