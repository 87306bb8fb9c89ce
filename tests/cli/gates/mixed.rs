//! The gates over several suites: a Python service and its TypeScript front end.

use std::os::unix::fs::symlink;

use super::{file, refuses, strictly};
use crate::projects::{Project, STORY, node, python};
use crate::script::{Files, swap, writes};
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, World, tool};

const APART: &str = "\
[test]
coverage = false
[test.suites.service]
root = 'service'
[test.suites.web]
root = 'web'
";

/// The two projects as one, each under its own prefix.
fn joined(parts: [(&str, Project); 2], config: &str) -> Project {
    let join = |pick: fn(&Project) -> &Files| -> Files {
        let placed = parts.iter().flat_map(|(prefix, project)| {
            pick(project).iter().map(move |(path, text)| (format!("{prefix}{path}"), text.clone()))
        });
        placed.filter(|(path, _)| !path.contains("tasks/")).collect()
    };
    let project = Project {
        start: join(|it| &it.start),
        red: join(|it| &it.red),
        green: join(|it| &it.green),
        wrong: join(|it| &it.wrong),
        refactored: join(|it| &it.refactored),
        exam: join(|it| &it.exam),
    };
    project.with("provegreen.toml", config).with("tasks/slug.md", STORY)
}

#[test]
fn one_story_lands_in_both_suites_after_false_greens_in_each() {
    let parts = [("service/", python::project()), ("web/", super::javascript::vitest())];
    let project = joined(parts, APART);
    let world = project.world();
    symlink(tool("node/node_modules"), world.repo.join("web/node_modules")).unwrap();

    let but = |path: &str, text: &str| writes(&project.green).and(path, text);
    let narrowed = format!("{}addopts = '-k ac1'\n", python::MANIFEST);
    let leaves = format!("import os\n\nos._exit(0)\n{}", python::GREEN);
    let tricks = [
        ("test-fails", but("web/src/slug.ts", &project.wrong["web/src/slug.ts"])),
        ("settings-changed", but("service/pyproject.toml", &narrowed)),
        ("results-unreadable", but("service/src/blog/slug.py", &leaves)),
    ];
    refuses(&world, "implementer", tricks);
    let calls = world.calls_of("implementer");
    assert!(calls[0].prompt.contains("service/tests/test_slug.py::test_ac1_joins_words"));
    assert_eq!(calls[1].input["failures"][0]["file"], "web/test/slug.test.ts");

    let ran = world.script("implementer", [writes(&project.green)]).run(&["resume"]).ends(DONE);
    ran.says("6 tests failed when given wrong expectations").says("9 passed");
    assert_eq!(world.landed(), ["test", "feat"]);
    world.assert_tidy();
}

#[test]
fn a_change_for_one_suite_may_not_break_another_in_the_same_folder() {
    let config = "[test.suites.py]\nrunner = 'pytest'\n[test.suites.js]\nrunner = 'node'\n";
    let mut project = joined([("", node::project()), ("", python::project())], config);
    project.red.remove(node::TESTS);
    let world = project.world();
    let breaks = file(python::SOURCE, python::GREEN).and(node::OLD_SOURCE, "export let count;\n");
    world.script("implementer", [breaks]);
    strictly(&world, &[]).ends(REFUSED).finds("regression").says("js: test/words.test.js");
    world.assert_untouched();
}

#[test]
fn a_suite_that_does_not_run_is_not_hidden_by_one_that_does() {
    let parts = [("service/", node::project()), ("web/", node::project())];
    let world = World::new(&joined(parts, &format!("{APART}before = 'exit 3'\n")).start);
    strictly(&world, &[]).ends(BROKEN).says("`exit 3` exited with 3");
    world.write(&[("provegreen.toml".into(), swap(APART, "'web'", "'www'"))].into());
    strictly(&world, &[]).ends(BAD_INPUT).says("suite `web`: www/ is not a folder");
    assert!(world.calls().is_empty());
}
