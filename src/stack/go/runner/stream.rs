//! What `go test -json` printed, and how each package's run ended.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use crate::paths::is_below;
use crate::text;

const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: Option<String>,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Skip,
    Fail,
}

#[derive(Default)]
pub struct Stream {
    pub packages: BTreeMap<String, Record>,
    /// What the compiler and `go vet` said.
    pub build_output: Vec<String>,
}

#[derive(Default)]
pub struct Record {
    /// In the order in which they began.
    pub tests: Vec<Test>,
    places: HashMap<String, usize>,
    /// The places of the failed tests, in the order of their verdicts.
    failures: Vec<usize>,
    pub verdict: Option<Verdict>,
    /// The `testing` package printed its last word.
    is_closed: bool,
    is_unbuilt: bool,
    /// The last panic, with its trace.
    pub crash: Vec<String>,
    /// What was printed outside any test.
    pub output: Vec<String>,
}

#[derive(Default)]
pub struct Test {
    pub name: String,
    pub verdict: Option<Verdict>,
    pub output: Vec<String>,
    is_paused: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    /// Every test has its verdict, and the package's agrees.
    Whole,
    Unbuilt,
    /// It failed while no test was running, as in `init` or `TestMain`.
    FailedOutside,
    /// The process died in one of these tests.
    Died(Vec<&'a str>),
    Unsound(&'static str),
}

impl Stream {
    pub fn read(lines: impl Iterator<Item = String>) -> Self {
        let mut stream = Self::default();
        for line in lines {
            match serde_json::from_str::<Event>(&line) {
                Ok(Event { package: Some(package), action, test, output }) => {
                    stream.packages.entry(package).or_default().note(&action, test, &output);
                }
                Ok(event) => stream.build_output.extend(event.output.lines().map(str::to_owned)),
                // Before Go 1.24, this one line is not JSON.
                Err(_) => {
                    if let Some(package) = unbuilt_package(&line) {
                        let record = stream.packages.entry(package.to_owned()).or_default();
                        (record.is_unbuilt, record.verdict) = (true, Some(Verdict::Fail));
                    }
                }
            }
        }
        stream
    }
}

/// What a line of the stream would be without `-json`.
pub fn printed(line: String) -> Option<String> {
    let Ok(event) = serde_json::from_str::<Event>(&line) else { return Some(line) };
    Some(event.output.trim_end().to_owned()).filter(|text| !text.is_empty())
}

fn unbuilt_package(line: &str) -> Option<&str> {
    let rest = line.trim_end().strip_prefix("FAIL\t")?;
    rest.strip_suffix(" [build failed]").or_else(|| rest.strip_suffix(" [setup failed]"))
}

impl Record {
    fn note(&mut self, action: &str, test: Option<String>, output: &str) {
        let verdict = match action {
            "pass" => Some(Verdict::Pass),
            "skip" => Some(Verdict::Skip),
            "fail" => Some(Verdict::Fail),
            _ => None,
        };
        if output.starts_with("panic: ") || output.starts_with("fatal error: ") {
            self.crash.clear();
            keep(&mut self.crash, output);
        } else if !self.crash.is_empty() {
            keep(&mut self.crash, output);
        }
        let Some(name) = test.filter(|name| !name.starts_with("Benchmark")) else {
            self.verdict = verdict.or(self.verdict);
            self.is_closed |= matches!(output, "PASS\n" | "FAIL\n");
            self.is_unbuilt |= unbuilt_package(output).is_some();
            return keep(&mut self.output, output);
        };
        if action == "run" {
            self.places.insert(name.clone(), self.tests.len());
            return self.tests.push(Test { name, ..Test::default() });
        }
        let Some(&place) = self.places.get(&name) else { return };
        let test = &mut self.tests[place];
        test.is_paused = action == "pause" || test.is_paused && action != "cont";
        test.verdict = test.verdict.filter(|it| *it == Verdict::Fail).or(verdict).or(test.verdict);
        if verdict == Some(Verdict::Fail) {
            self.failures.push(place);
        }
        if !output.starts_with("=== ") && !output.starts_with("--- ") {
            keep(&mut test.output, output);
        }
    }

    pub fn outcome(&self) -> Outcome<'_> {
        let has_failures = !self.failures.is_empty();
        let is_whole = self.is_closed && self.tests.iter().all(|test| test.verdict.is_some());
        match self.verdict {
            None => Outcome::Unsound("ended with no verdict"),
            Some(Verdict::Fail) if self.is_unbuilt => Outcome::Unbuilt,
            Some(Verdict::Fail) if is_whole && has_failures => Outcome::Whole,
            Some(Verdict::Fail) => match self.panicked().map_or(self.running(), |it| vec![it]) {
                suspects if suspects.is_empty() => Outcome::FailedOutside,
                suspects => Outcome::Died(suspects),
            },
            Some(_) if has_failures => Outcome::Unsound("exited with 0 although a test failed"),
            Some(_) if is_whole || self.tests.is_empty() => Outcome::Whole,
            Some(_) => Outcome::Unsound("exited with 0 before its tests had ended"),
        }
    }

    /// The innermost tests that had begun, and were neither over nor waiting for their turn.
    pub fn running(&self) -> Vec<&str> {
        let open = || self.tests.iter().filter(|test| test.verdict.is_none() && !test.is_paused);
        let is_innermost = |test: &&Test| !open().any(|it| is_below(&it.name, &test.name));
        open().filter(is_innermost).map(|test| test.name.as_str()).collect()
    }

    /// `testing` fails a test that panics, then each one around it, and then lets the panic go on.
    fn panicked(&self) -> Option<&str> {
        let starts = |start| self.crash.iter().find(|line| line.starts_with(start));
        starts("testing.tRunner.func").or_else(|| starts("testing.(*InternalExample)"))?;
        let is_subtest =
            starts("created by testing.").is_some_and(|it| !it.ends_with("goroutine 1"));
        let mut failed = self.failures.iter().rev().map(|&place| self.tests[place].name.as_str());
        let mut culprit = failed.next()?;
        while let Some(inner) = failed.next().filter(|it| is_subtest && is_below(it, culprit)) {
            culprit = inner;
        }
        Some(culprit)
    }
}

/// The first and the latest lines, for a test may print without end.
fn keep(lines: &mut Vec<String>, output: &str) {
    if output.is_empty() {
        return;
    }
    if lines.len() >= MOST_LINES {
        lines.remove(MOST_LINES / 2);
    }
    lines.push(text::head(output.trim_end(), LONGEST_LINE));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn event(action: &str, test: Option<&str>, output: &str) -> String {
        serde_json::json!({"Action": action, "Package": "p", "Test": test, "Output": output})
            .to_string()
    }

    fn is_whole(text: &str) -> bool {
        let stream = Stream::read(text.lines().map(str::to_owned));
        stream.packages.get("p").is_some_and(|record| record.outcome() == Outcome::Whole)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_stream_that_is_cut_off_or_lacks_an_ending_is_never_whole(
            names in prop::collection::btree_set("Test[A-C](/[a-c])?", 1..6),
            cut: prop::sample::Index,
        ) {
            let of_test = |name| ["run", "pass"].map(|action| event(action, Some(name), ""));
            let mut lines: Vec<_> = names.iter().map(String::as_str).flat_map(of_test).collect();
            lines.extend([event("output", None, "PASS\n"), event("pass", None, "")]);
            let text = lines.join("\n");
            prop_assert!(is_whole(&text));
            prop_assert!(!is_whole(&text[..cut.index(text.len())]));
            if !lines.remove(cut.index(lines.len())).contains("run") {
                prop_assert!(!is_whole(&lines.join("\n")));
            }
        }

        #[test]
        fn no_events_cause_a_panic_or_hide_a_failure(
            events in prop::collection::vec((
                "run|pass|fail|skip|pause|cont|output",
                prop::option::of("A|A/b|A/b/c|B|"),
                "PASS\n|panic: x|testing\\.tRunner\\.func1|created by testing\\.|\\PC{0,4}",
            ), 0..30),
        ) {
            let lines = events.iter().map(|(action, test, text)| event(action, test.as_deref(), text));
            for record in Stream::read(lines).packages.values() {
                let has_failed = record.tests.iter().any(|it| it.verdict == Some(Verdict::Fail));
                let is_green = record.outcome() == Outcome::Whole && record.verdict != Some(Verdict::Fail);
                prop_assert!(!(has_failed && is_green));
            }
        }
    }
}
