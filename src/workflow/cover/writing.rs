//! The writers' turns: for the scenarios, for the mutants that survived, and for a review.

use super::analysis::{self, Analysis, Method};
use super::draft::Draft;
use super::sifting;
use super::subject::Subject;
use crate::agent::Brief;
use crate::domain::{Code, Fault, Finding, Role};
use crate::error::Result;
use crate::journal::Event;
use crate::phase::catalog::WRITE;
use crate::phase::{Attempts, Flow, Session, Setback, Stage, briefing};
use crate::referee::rules::cover::style;
use crate::stack::source;
use crate::text;

const MOST_LISTED: usize = 30;

#[derive(Clone, Copy)]
pub(super) enum Aim<'a> {
    /// With what the run's last try came to.
    Scenarios(&'a Draft),
    Survivors,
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
        let declarers = session.repo().read(&subject.stage.tree, &source::declarers(path))?;
        let is_inline =
            !subject.outline.tests.is_empty() || source::is_hidden(path, files, &declarers);
        // A validator's rules depend on each other.
        let is_whole = is_inline || subject.text.contains("AbstractValidator<");
        let names = (1..).map(|number| source::test_file(path, files, number));
        let home = &subject.target.home;
        let names =
            names.map(|file| home.as_ref().map_or(file.clone(), |home| home.take_in(&file)));
        let free = names.filter(|file| !files.contains(file));
        let shares = analysis::shares(analysis.methods.clone(), subject.may_split && !is_whole);
        let share =
            |(methods, file)| Share { methods, file: if is_inline { path.clone() } else { file } };
        let shares = shares.into_iter().zip(free).map(share).collect();
        Ok(Self { session, name, subject, analysis, shares, calls: 0 })
    }

    /// Returns `draft` itself unless what the writers make of it is at least as good.
    pub fn write(&mut self, draft: Draft, aim: Aim) -> Flow<Draft> {
        let (session, name) = (self.session, format!("{}/write{}", self.name, self.calls + 1));
        let stage = Stage { tree: draft.tree.clone(), ..self.subject.stage.clone() };
        let mut attempts = Attempts::new(session, WRITE, &name, stage).after(self.calls);
        attempts.share_among(self.briefs(&draft, aim)?);
        let written = match aim {
            Aim::Scenarios(_) => first_turn(&mut attempts)?,
            Aim::Survivors | Aim::Suggestions(_) => attempts.attempt()?.ok(),
        };
        self.calls = attempts.number();
        let Some(written) = written.filter(|stage| stage.tree != draft.tree) else {
            return Ok(draft.refused(attempts.findings()));
        };
        let newer = sifting::sift(session, &name, self.subject, draft.rewritten(written.tree))?;
        let tree = newer.tree.clone();
        let best = draft.or_better(newer);
        let message = "the writer's next version caught fewer mutants, so the earlier one stays";
        let note = (best.tree != tree).then(|| Event::Noted(Finding::new(Code::SetAside, message)));
        session.journal.tell_once(&format!("{name}/worse"), note.into_iter().collect())?;
        Ok(best)
    }

    /// How the writers' files differ in style.
    pub fn drift(&self, draft: &Draft) -> Result<Vec<Finding>> {
        let stage = &self.subject.stage;
        let (mut edits, _) = self.session.edits(stage, &stage.base.1, &draft.tree)?;
        edits.retain(|edit| self.shares.iter().any(|share| share.file == edit.path()));
        Ok(match edits.as_slice() {
            [one, other] => style::drift(one, other),
            _ => Vec::new(),
        })
    }

    fn briefs(&self, draft: &Draft, aim: Aim) -> Result<Vec<Brief>> {
        let Self { session, subject, analysis, .. } = self;
        let common = subject.infrastructure(session, subject.brief(Role::Writer))?;
        let names = subject.methods().into_iter().map(|method| method.name).collect();
        let common = briefing::style_example(session, &subject.stage, &names, common)?;
        let common = (analysis.style.tell(common))
            .text("scaffolding", "What the tests stand on", &subject.profile.scaffolding)
            .text("notes", "The analyzer's notes", &analysis.notes);
        let mut briefs = Vec::new();
        for (place, share) in self.shares.iter().enumerate() {
            let survivors = draft.survivors().iter().filter(|it| self.owner_of(it) == place);
            let survivors: Vec<_> = survivors.take(MOST_LISTED).collect();
            let brief = with_share(common.clone(), share);
            briefs.extend(match aim {
                Aim::Scenarios(earlier) => Some(with_history(with_survivors(brief, &[]), earlier)),
                Aim::Survivors if survivors.is_empty() => None,
                Aim::Survivors => Some(with_history(with_survivors(brief, &survivors), draft)),
                Aim::Suggestions(suggestions) => Some(with_history(with_survivors(brief, &[]), draft).list(
                    "suggestions",
                    "Your file is written. Now apply those of these suggestions that concern it",
                    suggestions,
                )),
            });
        }
        Ok(briefs)
    }

    /// The share whose methods hold the fault, else the first.
    fn owner_of(&self, fault: &Fault) -> usize {
        let last = |name: &str| name.rsplit(['.', ':']).next().unwrap_or_default().to_owned();
        let holds =
            |share: &Share| share.methods.iter().any(|it| last(&it.name) == last(&fault.symbol));
        self.shares.iter().position(holds).unwrap_or(0)
    }
}

/// `None` when the attempts are used up. Other targets may still get their tests.
fn first_turn(attempts: &mut Attempts) -> Flow<Option<Stage>> {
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
