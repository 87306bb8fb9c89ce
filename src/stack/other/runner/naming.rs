//! Test ids from reports whose dialect is not known.

use std::path::Path;

use crate::harness::formats::Case;
use crate::harness::reported::Naming;
use crate::harness::sources::key;
use crate::pattern::{compiled, is_one_of};

/// What tools call the suite around all tests, as keys. It would lengthen every id for nothing.
const WHOLE_RUN: &str = "all alltests cliarguments ctest default empty jesttests mocha mochatests \
                         pytest rootsuite rspec testsuite tests vitesttests";
/// A date, a time, a duration or a random id, with the rest of the name.
const OF_ONE_RUN: &str = r"(?xs) (
      \b(Mon|Tue|Wed|Thu|Fri|Sat|Sun),?\ (\d|[A-Z][a-z]{2}\ +\d)
    | \b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\ +\d\d?,?\ \d\d
    | \d{4}[-/.]\d\d[-/.]\d\d | \d\d?[-/.]\d\d?[-/.]\d{4} | \d\d?:\d\d | \d+\.\d+\ ?m?s\b
    | [0-9a-f]{8}-[0-9a-f]{4}- | \d{8}
    ) .*";

/// `SUITE > CLASS::NAME`, without the suites and the class that only repeat the rest.
pub fn of(case: &Case) -> Naming {
    let (group, suites) = match case.suites.split_last() {
        Some((last, outer)) if case.class.is_empty() => (Some(last), outer),
        _ => (Some(&case.class).filter(|class| !case.name.starts_with(*class)), &case.suites[..]),
    };
    let in_group = |name: &str| group.map_or(name.to_owned(), |group| format!("{group}::{name}"));
    let (class, known) = (key(&case.class), key(&in_group(&case.name)));
    let is_the_class = |suite: &String| suite.split("::").next().map(key).as_ref() == Some(&class);
    // Those around a suite that is the class only sort the classes, as PHPUnit's do.
    let inner = suites.rsplit(is_the_class).next().unwrap_or_default();
    let tells_more = |suite: &&String| {
        let suite = key(suite);
        !known.contains(&suite) && !is_one_of(&suite, WHOLE_RUN)
    };
    let path: String = inner.iter().filter(tells_more).map(|suite| format!("{suite} > ")).collect();
    let others: Vec<_> = suites.iter().filter(|suite| !is_the_class(suite)).cloned().collect();
    let bare = without_parameters(&case.name);
    Naming {
        id: format!("{path}{}", in_group(&case.name)),
        family: format!("{path}{}", in_group(bare)),
        name: case.method.as_deref().map_or(bare, without_parameters).to_owned(),
        place: others.join(" > "),
        is_stand_in: false,
    }
}

/// Takes out of the names of a case's suites what differs between runs, or between work trees.
pub fn settle_suites(case: &mut Case, root: &Path) {
    // `/users/1` is more likely a route.
    let is_on_this_machine = |word: &&str| {
        let top = word.strip_prefix('/').and_then(|path| path.split_once('/'));
        top.is_some_and(|(top, _)| !top.is_empty() && Path::new("/").join(top).is_dir())
    };
    let root = root.to_string_lossy();
    for suite in &mut case.suites {
        let relative = suite.replace(&format!("{root}/"), "").replace(&*root, "");
        let words: Vec<_> = relative.split(' ').filter(|it| !is_on_this_machine(it)).collect();
        *suite = words.join(" ");
        if let Some(found) = compiled(OF_ONE_RUN).and_then(|pattern| pattern.find(suite)) {
            let kept = suite[..found.start()].trim_end_matches(|c: char| !c.is_alphanumeric());
            suite.truncate(kept.len());
        }
    }
    case.suites.retain(|suite| !suite.is_empty());
}

fn without_parameters(name: &str) -> &str {
    let is_call = |(start, _): &(&str, &str)| !start.contains(' ') && name.ends_with([')', ']']);
    let split = name.split_once(" with data set ").or(name.split_once(['(', '[']).filter(is_call));
    split.map(|(start, _)| start).filter(|start| !start.is_empty()).unwrap_or(name)
}
