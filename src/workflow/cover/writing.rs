//! The writers' turns: for the scenarios, for the gaps that are left, and for a review.

use std::ops::Range;

use super::analysis::{self, Analysis, Method};
use super::draft::Draft;
use super::filtering;
use super::subject::Subject;
use crate::agent::Brief;
use crate::domain::{Code, Fault, Finding, Oid, Role};
use crate::error::Result;
use crate::journal::Event;
use crate::phase::{Attempts, Setback};
use crate::referee::rules::cover::style;
use crate::session::{Flow, Session, TaskState};
use crate::stack::source;
use crate::syntax::Item;
use crate::text;
use crate::workflow::phases::WRITE;

const MOST_LISTED: usize = 30;
const LONGEST_DIFF: usize = 12_000;
const WRITE_AGAIN: &str =
    "These passed, and were taken out with what fails. Write them again without that, row by row";
const ADD_THE_FIXTURE: &str = "The project has none yet, so add it, in a file of its own beside your \
    test file. Another writer comes after you, and builds on it for the target's other methods.";

#[derive(Clone, Copy)]
pub(super) enum WriteGoal<'a> {
    /// With what the run's last try came to.
    Scenarios(&'a Draft),
    /// The mutants that survived, and the tests that were lost.
    Gaps,
    Suggestions(&'a [String]),
}

pub(super) struct Writers<'a> {
    session: &'a Session<'a>,
    name: &'a str,
    subject: &'a Subject<'a>,
    analysis: Analysis,
    shares: Vec<Share>,
    calls: u32,
}

struct Share {
    methods: Vec<Method>,
    file: String,
}

impl<'a> Writers<'a> {
    pub fn new(
        session: &'a Session<'a>,
        name: &'a str,
        subject: &'a Subject<'a>,
        analysis: Analysis,
    ) -> Result<Self> {
        let (path, files) = (&subject.target.path, &subject.files);
        let declarers = session.repo().read(&subject.state.tree, &source::declarers(path))?;
        let is_inline =
            !subject.outline.tests.is_empty() || source::is_hidden(path, files, &declarers);
        // A validator's rules depend on each other.
        let is_whole = is_inline || subject.text.contains("AbstractValidator<");
        let parts = analysis::shares(analysis.methods.clone(), subject.may_split && !is_whole);
        let (is_split, mut shares) = (parts.len() > 1, Vec::<Share>::new());
        for methods in parts {
            let named = |topic: &[String], number| {
                let file = source::test_file(path, files, topic, number);
                subject.target.home.as_ref().map_or(file.clone(), |home| home.take_in(&file))
            };
            let topic = analysis::topic(&methods);
            let plain = (!is_split).then(|| named(&[], 1));
            let mut names = plain.into_iter().chain((1..).map(|number| named(&topic, number)));
            let is_free =
                |file: &String| !files.contains(file) && shares.iter().all(|it| it.file != *file);
            let file = names.find(is_free).filter(|_| !is_inline).unwrap_or_else(|| path.clone());
            shares.push(Share { methods, file });
        }
        Ok(Self { session, name, subject, analysis, shares, calls: 0 })
    }

    /// Returns `draft` itself unless what the writers make of it is at least as good.
    pub fn write(&mut self, draft: Draft, goal: WriteGoal) -> Flow<Draft> {
        let session = self.session;
        let (mut start, mut places) = (draft.tree.clone(), 0..self.shares.len());
        let is_first = matches!(goal, WriteGoal::Scenarios(_));
        if is_first && places.len() > 1 && self.subject.lacks_fixture(session)? {
            let briefs = self.briefs(&draft, &start, goal, 0..1)?.into_iter();
            let briefs = briefs.map(|it| it.text("fixture", "The shared fixture", ADD_THE_FIXTURE));
            if let Ok(tree) = self.turn(&start, briefs.collect(), goal)? {
                start = tree;
            }
            places.start = 1;
        }
        let name = self.next_name();
        let briefs = self.briefs(&draft, &start, goal, places)?;
        let written = match self.turn(&start, briefs, goal)? {
            Ok(tree) => tree,
            Err(_) if start != draft.tree => start,
            Err(findings) => return Ok(draft.refused(&findings)),
        };
        let mut newer =
            filtering::filter_tests(session, &name, self.subject, draft.rewritten(written))?;
        newer.note_losses(&draft.tests, "is gone from the writer's next version");
        let tree = newer.tree.clone();
        let best = draft.or_better(newer);
        let message = "the writer's next version caught fewer mutants, so the earlier one stays";
        let note = (best.tree != tree).then(|| Event::Noted(Finding::new(Code::SetAside, message)));
        session.journal.emit_once(&format!("{name}/worse"), note.into_iter().collect())?;
        Ok(best)
    }

    fn next_name(&self) -> String {
        format!("{}/write{}", self.name, self.calls + 1)
    }

    /// Calls a writer for each of `briefs` at once. Gives what they made of `tree`, or why nothing.
    fn turn(
        &mut self,
        tree: &Oid,
        briefs: Vec<Brief>,
        goal: WriteGoal,
    ) -> Flow<Result<Oid, Vec<Finding>>> {
        let state = TaskState { tree: tree.clone(), ..self.subject.state.clone() };
        let mut attempts =
            Attempts::new(self.session, WRITE, self.next_name(), state).after(self.calls);
        attempts.share_among(briefs);
        let written = match goal {
            WriteGoal::Scenarios(_) => first_turn(&mut attempts)?,
            WriteGoal::Gaps | WriteGoal::Suggestions(_) => attempts.attempt()?.ok(),
        };
        self.calls = attempts.number();
        let written = written.map(|state| state.tree).filter(|written| written != tree);
        Ok(written.ok_or_else(|| attempts.findings().to_vec()))
    }

    /// How the writers' files differ in style.
    pub fn drift(&self, draft: &Draft) -> Result<Vec<Finding>> {
        let state = &self.subject.state;
        let (mut edits, _) = self.session.edits(state, &state.base.1, &draft.tree)?;
        edits.retain(|edit| self.shares.iter().any(|share| share.file == edit.path()));
        Ok(match edits.as_slice() {
            [one, other] => style::drift(one, other),
            _ => Vec::new(),
        })
    }

    /// For the shares at `places`, whose writers start from `tree`.
    fn briefs(
        &self,
        draft: &Draft,
        tree: &Oid,
        goal: WriteGoal,
        places: Range<usize>,
    ) -> Result<Vec<Brief>> {
        let Self { session, subject, analysis, .. } = self;
        let common = subject.infrastructure(session, tree, subject.brief(Role::Writer))?;
        let common = subject.style_example(session, common)?;
        let common = (analysis.style.add_to(common))
            .text("scaffolding", "What the tests stand on", &subject.profile.scaffolding)
            .text("notes", "The analyzer's notes", &analysis.notes);
        let mut briefs = Vec::new();
        for (place, share) in self.shares.iter().enumerate().filter(|it| places.contains(&it.0)) {
            let survivors = draft.survivors().iter().filter(|it| self.owner_of(it) == place);
            let survivors: Vec<_> = survivors.take(MOST_LISTED).collect();
            let lost = draft.losses.iter().filter(|it| self.writer_of(it.file.as_deref()) == place);
            let lost: Vec<_> = lost.take(MOST_LISTED).map(|it| it.family.clone()).collect();
            let brief = with_share(common.clone(), share);
            briefs.extend(match goal {
                WriteGoal::Scenarios(earlier) => Some(with_history(with_survivors(brief, &[]), earlier)),
                WriteGoal::Gaps if survivors.is_empty() && lost.is_empty() => None,
                WriteGoal::Gaps => {
                    let brief = with_history(with_survivors(brief, &survivors), draft);
                    Some(self.with_losses(brief, &lost, draft, place)?)
                }
                WriteGoal::Suggestions(suggestions) => Some(with_history(with_survivors(brief, &[]), draft).list(
                    "suggestions",
                    "Your file is written. Now apply those of these suggestions that concern it",
                    suggestions,
                )),
            });
        }
        Ok(briefs)
    }

    fn with_losses(
        &self,
        brief: Brief,
        lost: &[String],
        draft: &Draft,
        place: usize,
    ) -> Result<Brief> {
        if lost.is_empty() {
            return Ok(brief);
        }
        let mut changes = self.session.repo().changes(&draft.unfiltered, &draft.tree)?;
        changes.retain(|it| self.writer_of(Some(&it.path)) == place);
        let diff: String = changes.iter().map(|change| change.unified()).collect();
        let brief = brief.list("lost", WRITE_AGAIN, lost);
        Ok(brief.quote("taken_out", "What was taken out", &text::head(&diff, LONGEST_DIFF)))
    }

    /// The share that has this file, else the first.
    fn writer_of(&self, file: Option<&str>) -> usize {
        self.shares.iter().position(|share| Some(share.file.as_str()) == file).unwrap_or(0)
    }

    /// The share whose methods hold the fault, else one whose methods use what does, else the first.
    fn owner_of(&self, fault: &Fault) -> usize {
        let last = |name: &str| name.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
        let holder = |name: &str| {
            let holds = |share: &Share| share.methods.iter().any(|it| last(&it.name) == name);
            self.shares.iter().position(holds)
        };
        let (own, Subject { outline, text, .. }) = (last(&fault.symbol), self.subject);
        let uses_it = |item: &&Item| {
            let mut lines = (1..).zip(text.lines()).filter(|(at, _)| item.lines.contains(at));
            lines.any(|(_, line)| text::identifiers(line).any(|word| word == own))
        };
        let mut users = outline.items.iter().filter(uses_it).filter_map(|it| it.names.last());
        holder(&own).or_else(|| users.find_map(|name| holder(name))).unwrap_or(0)
    }
}

/// `None` when the attempts are used up. Other targets may still get their tests.
fn first_turn(attempts: &mut Attempts) -> Flow<Option<TaskState>> {
    loop {
        match attempts.advance()? {
            Err(Setback::Disputed) => drop(attempts.pause(attempts.stop_for(Setback::Disputed))?),
            outcome => return Ok(outcome.ok()),
        }
    }
}

fn with_share(brief: Brief, share: &Share) -> Brief {
    let lines = |method: &Method| {
        let scenarios = method.scenarios.iter().map(|it| format!("  - {it}\n"));
        format!("- `{}`\n{}", method.name, scenarios.collect::<String>())
    };
    let body: String = share.methods.iter().map(lines).collect();
    brief
        .part("methods", &share.methods, "Your methods and their scenarios", &body)
        .test_file(&share.file)
}

fn with_survivors(brief: Brief, survivors: &[&Fault]) -> Brief {
    let mut body: String = survivors.iter().map(|fault| format!("- {fault}\n")).collect();
    if !body.is_empty() {
        body += "\nKeep the tests that are in your file, and add one that fails for each of these \
                 mistakes. Skip a mistake that changes no behaviour.";
    }
    brief.part("survivors", survivors, "Mistakes in the code that no test noticed", &body)
}

fn with_history(brief: Brief, draft: &Draft) -> Brief {
    let dropped =
        draft.dropped.iter().map(|it| format!("{} {}", it.test, text::head(&it.why, 200)));
    let refused = draft.refusals.iter().map(|finding| text::head(&finding.message, 300));
    let suspected = draft.suspected.iter().map(|it| format!("{}: {}", it.test, it.summary()));
    brief
        .list(
            "dropped",
            "Taken out so far",
            &Vec::from_iter(dropped.chain(refused).take(MOST_LISTED)),
        )
        .list(
            "suspected_bugs",
            "Reported as suspected bugs; do not write these again, or expect what the code gave",
            &Vec::from_iter(suspected.take(MOST_LISTED)),
        )
}
