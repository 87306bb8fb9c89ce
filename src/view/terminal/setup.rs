//! What `init` and `doctor` found.

use std::path::Path;

use super::layout::{columns, section};
use crate::setup::doctor::{Diagnosis, Health};
use crate::setup::init::Survey;
use crate::text::plain;
use crate::view::{FAINT, Tone, joined, paint};

pub fn survey(survey: &Survey, file: &Path) -> String {
    let agent = match (&survey.agent, survey.agents.first()) {
        (Some(agent), _) => agent.clone(),
        (None, Some(form)) => format!("none yet; set `agent` to `{form}`, with a model's name"),
        (None, None) => "none was found; set `agent` in the file, or pass `--agent`".into(),
    };
    let runner = survey.runner.as_ref().or(survey.lack.as_ref()).cloned().unwrap_or_default();
    let next = [
        ("provegreen doctor", "check that a run can start"),
        ("provegreen build \"WHAT YOU WANT\"", "take one sentence to tested, reviewed code"),
        ("provegreen verify", "judge this branch's commits, with no model"),
    ];
    joined(vec![
        section(
            &format!("Wrote {}", file.display()),
            columns(vec![("runner".into(), runner), ("agent".into(), agent)]),
        ),
        section("Next", columns(next.map(|(command, what)| (command.into(), what.into())).into())),
    ])
}

pub fn diagnoses(found: &[Diagnosis]) -> String {
    const INDENT: &str = "\n                 ";
    let row = |it: &Diagnosis| {
        let tone = match it.health {
            Health::Fine => Tone::Good,
            Health::Warning => Tone::Wary,
            Health::Fault => Tone::Bad,
        };
        let mark = paint(tone.style(), tone.mark());
        let remedy = match it.remedy.as_str() {
            "" => String::new(),
            remedy => format!("\n{} {}", paint(FAINT, "→"), plain(remedy)),
        };
        let words = (plain(&it.detail) + &remedy).replace('\n', INDENT);
        format!("{mark} {:<13}  {words}\n", it.subject)
    };
    found.iter().map(row).collect()
}
