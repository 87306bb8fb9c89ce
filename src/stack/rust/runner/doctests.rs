//! Doc tests. Each runs in a process of its own whose output rustdoc holds back, so the lines
//! between `running N tests` and the last of the N results are libtest's alone.

use super::binaries::{self, Verdict};
use super::modules::Definition;
use super::workspace::Workspace;
use super::{diagnostics, panics};
use crate::domain::{Ending, SuiteRun, TestResult};
use crate::harness::launch::Call;
use crate::harness::lines;

pub fn read(call: &Call, workspace: &Workspace, run: &mut SuiteRun) {
    let (verdicts, whole) = verdicts(lines::printed(&call.out));
    let output = panics::read(&call.out);
    let nothing = panics::Captured::default();
    for (name, verdict) in &verdicts {
        let captured = output.tests.get(name).unwrap_or(&nothing);
        run.tests.push(result(name, *verdict, captured, workspace));
    }
    let failed = verdicts.iter().any(|(_, verdict)| *verdict == Verdict::Failed);
    let did_not_build = verdicts.is_empty() && !call.exit.success();
    let has_none = did_not_build && call.error_tail(300).contains("no library targets");
    if run.ending != Ending::Finished || has_none {
        return;
    }
    if did_not_build && whole {
        if run.load_errors.is_empty() {
            run.load_errors.push(diagnostics::of_cargo(&call.err));
        }
    } else if !whole || (failed == call.exit.success() && run.load_errors.is_empty()) {
        let said = call.error_tail(300);
        let why =
            format!("the doc tests {}, which their report does not explain: {said}", call.exit);
        run.ending = Ending::Unsound(why);
    }
}

/// Also says whether every block of results is complete.
fn verdicts(lines: impl Iterator<Item = String>) -> (Vec<(String, Verdict)>, bool) {
    let (mut verdicts, mut awaited) = (Vec::new(), None);
    for line in lines {
        match awaited {
            None => {
                let count = line.strip_prefix("running ").and_then(|rest| rest.split(' ').next());
                awaited = count.and_then(|count| count.parse::<usize>().ok());
            }
            Some(0) if line.starts_with("test result: ") => awaited = None,
            Some(0) => {}
            Some(count) => {
                if let Some(verdict) = verdict(&line) {
                    verdicts.push(verdict);
                    awaited = Some(count - 1);
                } else if line.starts_with("test result: ") {
                    return (verdicts, false);
                }
            }
        }
    }
    (verdicts, awaited.is_none())
}

fn verdict(line: &str) -> Option<(String, Verdict)> {
    let (title, word) = line.strip_prefix("test ")?.split_once(" ... ")?;
    let verdict = match word.split([',', ' ']).next()? {
        "ok" => Verdict::Passed,
        "FAILED" => Verdict::Failed,
        "ignored" => Verdict::Ignored,
        _ => return None,
    };
    // A mode may follow the name, as in `(line 4) - compile fail`.
    Some((title.get(..=title.rfind(')')?)?.to_owned(), verdict))
}

/// `name` reads `src/lib.rs - shapes::Square::area (line 4)`.
fn result(
    name: &str,
    verdict: Verdict,
    captured: &panics::Captured,
    workspace: &Workspace,
) -> TestResult {
    let (start, line) = name.rsplit_once("(line ").unwrap_or((name, ""));
    let (file, item) = start.rsplit_once(" - ").unwrap_or((start, ""));
    let names: Vec<_> = item.trim().split_terminator("::").map(str::to_owned).collect();
    let modules = names.iter().take_while(|name| name.starts_with(char::is_lowercase)).count();
    let owner = names.get(modules.min(names.len().saturating_sub(1))..).unwrap_or_default();
    let family = format!("doc test {}", owner.join("::")).trim_end().to_owned();
    let mut place = Definition::of_file(&workspace.workspace_root.join(file), names);
    place.lines = line.trim_end_matches(')').parse().ok().map(|line| line..=line);
    let fault = (verdict == Verdict::Failed).then(|| captured.explain_example(&place, workspace));
    binaries::result(name.to_owned(), family, workspace.relative(file), &place, verdict, fault)
}
