//! `replay:PATH`: does again what the agents of a recorded run did.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Agent, Played, Spec, Turn, TurnFiles, fault, recorded};
use crate::domain::Role;
use crate::error::{Cannot, Error, Result};
use crate::process::Process;
use crate::text;

/// Below the git root, `git apply` silently skips every path that lacks the folder's prefix.
const APPLY: &str =
    r#"git apply --whitespace=nowarn --directory="$(git rev-parse --show-prefix)" "$PATCH""#;
const REMEDY: &str = "a recording fits only the commit and the task that it was made from; \
                      name another agent";

struct Replay {
    calls: PathBuf,
}

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    let calls = Path::new(spec.argument).join(recorded::CALLS).canonicalize().ok();
    let calls = calls.filter(|calls| calls.is_dir()).ok_or_else(|| {
        Error::bad_input(
            format!("there is no recording at `{}`", spec.argument),
            format!("name a run's record: the folder that holds `{}/`", recorded::CALLS),
        )
    })?;
    Ok(Box::new(Replay { calls }))
}

impl Agent for Replay {
    fn delivery(&self, files: &TurnFiles) -> String {
        files.delivery_in_place()
    }

    /// It costs nothing.
    fn knows_cost(&self) -> bool {
        true
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        let calls = self.finished_calls(turn.role)?;
        let call = calls.get(turn.earlier_calls).ok_or_else(|| {
            let held = text::count(calls.len(), &format!("{} call", turn.role));
            fault(format!("the recording has run out: {} has {held}", self.calls.display()), REMEDY)
        })?;
        apply(&call.join(recorded::PATCH), turn)?;
        let output = call.join(recorded::OUTPUT);
        if output.is_file() {
            let report = fs::read(&output).cannot("read", &output)?;
            fs::write(&turn.files.output, report).cannot("write", &turn.files.output)?;
        }
        Ok(Played::Done)
    }
}

impl Replay {
    fn finished_calls(&self, role: Role) -> Result<Vec<PathBuf>> {
        let number = |folder: &Path| {
            let (number, name) = folder.file_name()?.to_str()?.split_once('-')?;
            number.parse::<u64>().ok().filter(|_| name == role.name())
        };
        let entries = fs::read_dir(&self.calls).cannot("read", &self.calls)?;
        let mut calls: Vec<_> = entries
            .filter_map(|entry| Some(entry.ok()?.path()))
            .filter(|folder| number(folder).is_some() && folder.join(recorded::PATCH).is_file())
            .collect();
        calls.sort_by_key(|folder| number(folder));
        Ok(calls)
    }
}

fn apply(patch: &Path, turn: &Turn) -> Result<()> {
    if fs::metadata(patch).cannot("read", patch)?.len() == 0 {
        return Ok(());
    }
    let log = turn.record.join("apply.log");
    let process = Process::shell(APPLY, turn.root).env("PATCH", patch);
    if process.run(&log, turn.limits.time)?.success() {
        return Ok(());
    }
    let reason = text::tail_of_file(&log, 1000);
    Err(fault(format!("{} does not apply:\n{reason}", patch.display()), REMEDY))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use serde_json::json;

    use super::*;
    use crate::agent::fixture::{Call, agent, refusal};
    use crate::testing::folder_with;

    fn patch(old: &str, new: &str) -> String {
        format!("diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-{old}\n+{new}\n")
    }

    /// The project lies one folder below the git root, and its file is read-only.
    fn replay(recording: &[(&str, &str)], earlier_calls: usize) -> (Call, Result<Played>) {
        let mut call = Call::new(&[("a.py", "one\n")]).in_repository();
        call.earlier_calls = earlier_calls;
        fs::set_permissions(call.root.join("a.py"), fs::Permissions::from_mode(0o444)).unwrap();
        let recording = folder_with(recording);
        let played = call.play(&*agent(&format!("replay:{}", recording.path().display()), &[]));
        (call, played)
    }

    #[test]
    fn the_roles_next_finished_call_is_played_below_the_git_root() {
        let recording = [
            ("calls/997-test-writer/changes.patch", ""),
            ("calls/998-implementer/prompt.md", "never finished"),
            ("calls/999-implementer/changes.patch", ""),
            ("calls/1000-implementer/changes.patch", &patch("one", "two")),
            ("calls/1000-implementer/output.json", r#"{"notes": "second"}"#),
        ];
        let (call, played) = replay(&recording, 1);
        assert_eq!(played.unwrap(), Played::Done);
        assert_eq!(call.read("a.py"), "two\n");
        assert_eq!(call.report(), Some(json!({"notes": "second"})));

        let (call, played) = replay(&recording, 0);
        assert_eq!((played.unwrap(), call.report()), (Played::Done, None));
        assert!(replay(&recording, 2).1.unwrap_err().message.ends_with("has 2 implementer calls"));
    }

    #[test]
    fn a_patch_for_other_code_is_an_error() {
        let (_, played) = replay(&[("calls/001-implementer/changes.patch", &patch("x", "y"))], 0);
        assert!(played.unwrap_err().message.contains("changes.patch does not apply"));
    }

    #[test]
    fn a_folder_without_calls_is_refused_at_once() {
        let folder = folder_with(&[]);
        let error = refusal(&format!("replay:{}", folder.path().display()), &[]);
        assert!(error.message.starts_with("there is no recording"));
    }
}
