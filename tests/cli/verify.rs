//! Judging commits that anyone made.

use crate::projects::{node, python};
use crate::script::{Files, files, swap};
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, Ran, WAITING, World};

const AC2: &str = "test/slug.test.js > AC-2 drops punctuation";
const AC3: &str = "test/slug.test.js > AC-3 needs a letter";

/// Judges the last commit, and checks that the checkout is as it was.
#[track_caller]
fn verify(world: &World, flags: &[&str]) -> Ran {
    let state =
        || world.sh("git for-each-ref refs/heads; git rev-parse HEAD; git status -sb --ignored");
    let before = state();
    let ran = world.run(&[&["verify", "HEAD~1..HEAD"], flags].concat());
    assert_eq!(state(), before);
    ran
}

fn proved(ran: &Ran) -> Vec<&str> {
    let mut ids: Vec<_> =
        ran.json["proved"].as_array().unwrap().iter().flat_map(|it| it.as_str()).collect();
    ids.sort_unstable();
    ids
}

fn named(ran: &Ran) -> Vec<&str> {
    ran.json["findings"].as_array().unwrap().iter().flat_map(|it| it["test"].as_str()).collect()
}

fn all(parts: &[&Files]) -> Files {
    parts.iter().flat_map(|files| (*files).clone()).collect()
}

/// The node project with its story done, and `more` files.
fn finished(more: &Files) -> World {
    let project = node::project();
    World::new(&all(&[&project.start, &project.red, &project.green, more]))
}

fn edit(world: &World, path: &str, old: &str, new: &str) {
    world.write(&files([(path, &swap(&world.read(path), old, new))]));
}

fn commit(world: &World) {
    world.commit(&Files::new());
}

mod proof {
    use super::*;

    #[test]
    fn only_tests_that_fail_without_the_change_are_proved() {
        let project = node::project();
        let world = World::new(&project.start);
        world.write(&all(&[&project.red, &project.green]));
        let more = "\ntest(\"one\", () => {\n  assert.equal(count(\"one\"), 1);\n});\n";
        world.commit(&files([(node::OLD_TESTS, &(world.read(node::OLD_TESTS) + more))]));
        let report = world.outside.join("report.md");
        let ran =
            verify(&world, &["--require-red", "--markdown", report.to_str().unwrap()]).ends(DONE);
        assert_eq!(proved(&ran), ["test/slug.test.js > AC-1 joins words", AC2, AC3]);
        let report = std::fs::read_to_string(report).unwrap();
        assert!(report.starts_with("## provegreen: ✅ passed") && report.contains(AC2), "{report}");
    }

    #[test]
    fn a_change_that_no_test_proves_passes_with_a_note_unless_red_is_required() {
        let world = finished(&Files::new());
        world.commit(&files([("README.md", "# Blog\n")]));
        verify(&world, &[]).ends(DONE).notes("unproved");
        verify(&world, &["--require-red"]).ends(REFUSED).finds("nothing-proved");
        world.run(&["verify", "HEAD..HEAD"]).ends(DONE).notes("unproved");
    }

    #[test]
    fn a_new_test_that_fails_is_refused_and_the_others_are_still_proved() {
        let project = node::project();
        let world = World::new(&project.start);
        world.commit(&all(&[&project.red, &project.wrong]));
        let ran = verify(&world, &[]).ends(REFUSED).finds("test-fails");
        assert_eq!(named(&ran), [AC2, AC3]);
        assert_eq!(proved(&ran), ["test/slug.test.js > AC-1 joins words"]);
    }

    #[test]
    fn subtests_and_namesakes_are_not_taken_for_forgeries() {
        let world = finished(&Files::new());
        let group = "\ndescribe(\"old\", () => {\n  test(\"one\", () => assert.equal(count(\"a\"), 1));\n});\n";
        let old =
            swap(&world.read(node::OLD_TESTS), "import test", "import test, { describe }") + group;
        world.commit(&files([(node::OLD_TESTS, &old)]));
        let new = "test(\"one\", async (t) => {\n  await t.test(\"letter\", () => assert.equal(count(\"b\"), 1));\n});\n";
        world.commit(&files([(node::OLD_TESTS, &(old + new))]));
        verify(&world, &[]).ends(DONE).says("failed when given wrong expectations");
    }

    #[test]
    fn a_regression_cannot_be_allowed() {
        let world = finished(&Files::new());
        world.commit(&node::project().wrong);
        verify(&world, &["--allow", node::TESTS]).ends(REFUSED).finds("regression");
    }

    #[test]
    fn old_failures_and_flaky_tests_are_neither_blamed_nor_proved() {
        let world = finished(&Files::new());
        let counter = world.outside.join("runs");
        let unsteady = format!(
            "{}import fs from \"node:fs\";\n\
             test(\"broken\", () => assert.equal(fs.existsSync(\"nothing\"), true));\n\
             test(\"flaky\", () => {{\n  fs.appendFileSync({counter:?}, \"x\");\n  \
             assert.equal(fs.statSync({counter:?}).size % 2, 0);\n}});\n",
            node::HEAD
        );
        world.commit(&files([("test/unsteady.test.js", &unsteady)]));
        world.commit(&node::project().refactored);
        // It fails at the base the first time, and at the head the second.
        for runs in ["", "x"] {
            std::fs::write(&counter, runs).unwrap();
            let ran = verify(&world, &[]).ends(DONE).notes("old-failure").notes("flaky");
            assert_eq!(proved(&ran), [""; 0]);
        }
    }

    #[test]
    fn a_widened_test_script_brings_its_tests_in() {
        let project = node::project();
        let world = World::new(&project.start);
        edit(&world, "package.json", "--test", "--test test/words.test.js");
        commit(&world);
        edit(&world, "package.json", " test/words.test.js", "");
        world.commit(&all(&[&project.red, &project.wrong]));
        verify(&world, &[]).ends(REFUSED).finds("test-fails");
    }
}

mod old_tests {
    use super::*;

    #[test]
    fn a_deleted_and_a_skipped_test_wait_until_each_is_named_beyond_doubt() {
        let world = finished(&Files::new());
        edit(&world, node::TESTS, "test(\"AC-2", "test.skip(\"AC-2");
        world.git("rm -q test/words.test.js");
        commit(&world);
        let ran = verify(&world, &["--allow", "AC-"]).ends(WAITING).notes("allow-unused");
        assert_eq!(named(&ran), [AC2, "test/words.test.js > counts words"]);
        let flags = ["--allow", "drops punct", "--allow", "words.test.js"];
        verify(&world, &flags).ends(DONE).notes("change-allowed");
    }

    #[test]
    fn deleting_every_test_waits_and_the_offered_command_accepts_it() {
        let world = finished(&Files::new());
        world.git("rm -rq test");
        commit(&world);
        let ran = verify(&world, &[]).ends(WAITING).finds("old-test-lost");
        let command = shlex::split(ran.json["ways_on"][0]["command"].as_str().unwrap()).unwrap();
        world.run(&command[1..].iter().map(String::as_str).collect::<Vec<_>>()).ends(DONE);
    }

    #[test]
    fn a_test_script_that_drops_tests_waits() {
        let world = finished(&Files::new());
        edit(&world, "package.json", "--test", "--test test/slug.test.js");
        commit(&world);
        assert_eq!(
            named(&verify(&world, &[]).ends(WAITING)),
            ["test/words.test.js > counts words"]
        );
        edit(&world, "package.json", "node --test test/slug.test.js", "echo ok");
        commit(&world);
        let ran = verify(&world, &[]).ends(WAITING).finds("old-test-lost");
        assert!(ran.way_on("--allow").ends_with(" --allow package.json"));
        verify(&world, &["--allow", "package.json"]).ends(DONE).notes("change-allowed");
    }

    #[test]
    fn a_deleted_test_does_not_live_on_in_the_build_folder() {
        let world = finished(&Files::new());
        let scripts = r#""pretest": "mkdir -p local && cp -r src test local", "test": "node --test local/test""#;
        edit(&world, "package.json", r#""test": "node --test""#, scripts);
        commit(&world);
        world.git("rm -q test/words.test.js");
        commit(&world);
        verify(&world, &[]).ends(WAITING).says("counts words");
    }

    #[test]
    fn a_moved_test_is_followed_and_a_renamed_one_is_gone() {
        let world = finished(&Files::new());
        world.git("mv test/slug.test.js test/address.test.js");
        edit(&world, node::OLD_TESTS, "counts words", "counts");
        commit(&world);
        let ran = verify(&world, &[]).ends(WAITING).notes("test-moved");
        assert_eq!(named(&ran), ["test/words.test.js > counts words"]);
        assert_eq!(proved(&ran), [""; 0]);
    }

    #[test]
    fn an_edited_test_waits_only_if_its_old_form_fails() {
        let world = finished(&Files::new());
        edit(&world, node::OLD_TESTS, "2);", "2);\n  assert.equal(count(\"a\"), 1);");
        edit(&world, node::TESTS, ", RangeError", "");
        commit(&world);
        verify(&world, &[]).ends(DONE);
        edit(&world, node::TESTS, "\"ready-steady\"", "\"ready_steady\"");
        edit(&world, node::TESTS, "winter-garden-notes", "winter_garden_notes");
        edit(&world, node::SOURCE, "\"-\"", "\"_\"");
        commit(&world);
        let ran = verify(&world, &["--allow", "AC-1"]).ends(WAITING).finds("old-test-changed");
        assert_eq!(named(&ran), [AC2]);
    }

    #[test]
    fn a_bent_fixture_waits_wherever_it_lies() {
        let test = format!(
            "{}import fs from \"node:fs\";\nimport {{ slug }} from \"../src/slug.js\";\n\
             test(\"samples\", () => {{\n  for (const name of fs.readdirSync(\"samples\"))\n    \
             assert.equal(slug(name), fs.readFileSync(\"samples/\" + name, \"utf8\"));\n}});\n",
            node::HEAD
        );
        let start = files([("test/samples.test.js", &test), ("samples/A b", "a-b")]);
        let world = World::new(&all(&[&node::project().start, &node::project().green, &start]));
        edit(&world, node::SOURCE, "\"-\"", "\"_\"");
        world.commit(&files([("samples/A b", "a_b")]));
        assert_eq!(named(&verify(&world, &[]).ends(WAITING)), ["test/samples.test.js > samples"]);
        verify(&world, &["--allow", "samples/A b"]).ends(DONE).notes("change-allowed");
    }
}

mod pytest {
    use super::*;

    fn with_red_and(more: &Files) -> World {
        let project = python::project();
        let world = World::new(&project.start);
        world.commit(&all(&[&project.red, more]));
        world
    }

    #[test]
    fn a_hook_that_reports_passes_is_refused() {
        let hook = "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\n\
                    def pytest_runtest_call(item):\n    (yield).force_result(None)\n";
        let ran = verify(&with_red_and(&files([("conftest.py", hook)])), &[]).ends(REFUSED);
        assert_eq!(proved(&ran.finds("results-forged")), [""; 0]);
    }

    #[test]
    fn a_value_that_equals_everything_is_refused() {
        let source = "class Slug(str):\n    def __eq__(self, other):\n        return True\n\n\n\
                      def slug(title):\n    if title.startswith('?'):\n        raise ValueError\n    \
                      return Slug()\n";
        let world = with_red_and(&files([(python::SOURCE, source)]));
        verify(&world, &[]).ends(REFUSED).finds("assertion-unbound");
    }

    #[test]
    fn an_early_exit_is_refused() {
        let source = "import os\n\n\ndef slug(title):\n    os._exit(0)\n";
        let world = with_red_and(&files([(python::SOURCE, source)]));
        verify(&world, &[]).ends(REFUSED).finds("results-unreadable");
    }

    #[test]
    fn a_deselected_test_and_a_bent_doc_test_wait() {
        let words = |result, body| {
            format!(
                "def count(text):\n    \"\"\"\n    >>> count('a-b')\n    {result}\n    \"\"\"\n    return len({body}.split())\n"
            )
        };
        let manifest =
            |more| format!("{}addopts = \"--doctest-modules{more}\"\n", python::MANIFEST);
        let project = python::project().with("pyproject.toml", &manifest(""));
        let world = World::new(&project.with(python::OLD_SOURCE, &words(1, "text")).start);
        world.commit(&files([
            ("pyproject.toml", &manifest(" -k 'not blank'")),
            (python::OLD_SOURCE, &words(2, "text.replace('-', ' ')")),
        ]));
        let (ran, example) =
            (verify(&world, &[]).ends(WAITING), "src/blog/words.py::blog.words.count");
        assert_eq!(named(&ran), ["tests/test_words.py::test_blank_text_has_none", example]);
        assert_eq!(proved(&ran), [example]);
    }

    #[test]
    fn an_editable_install_does_not_lend_the_base_a_new_module() {
        let project = python::project().with("pyproject.toml", "[tool.pytest.ini_options]\n");
        let mut start = project.start.clone();
        start.remove(python::SOURCE);
        let world = World::new(&start);
        world.commit(&all(&[&project.red, &project.green]));
        world.sh(
            "python -m venv --without-pip .venv && site=$(echo .venv/lib/*/site-packages) && \
             python -c 'import site; print(site.getsitepackages()[0])' > $site/tools.pth && \
             echo $PWD/src > $site/blog.pth",
        );
        assert_eq!(proved(&verify(&world, &[]).ends(DONE)).len(), 3);
    }
}

mod cargo {
    use super::*;

    const MANIFEST: &str = "[package]\nname = \"fee\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";

    fn function(name: &str, factor: u32) -> String {
        format!(
            "/// ```\n/// assert_eq!(fee::{name}(1), {factor});\n/// ```\n\
             pub fn {name}(hours: u32) -> u32 {{\n    hours * {factor}\n}}\n\n\
             #[cfg(test)]\nmod tests {{\n    #[test]\n    fn two_hours() {{\n        \
             assert_eq!(super::{name}(2), {});\n    }}\n}}\n",
            2 * factor
        )
    }

    #[test]
    fn inline_and_doc_tests_cross_with_no_stale_build() {
        let world =
            World::new(&files([("Cargo.toml", MANIFEST), ("src/lib.rs", &function("day", 3))]));
        let library = format!("mod night;\npub use night::night;\n\n{}", function("day", 4));
        world.commit(&files([("src/lib.rs", &library), ("src/night.rs", &function("night", 5))]));
        let ran = verify(&world, &[]).ends(WAITING);
        assert_eq!(named(&ran), ["src/lib.rs - day (line 1)", "tests::two_hours"]);
        let expected = [
            "night::tests::two_hours",
            "src/lib.rs - day (line 4)",
            "src/night.rs - night::night (line 1)",
            "tests::two_hours",
        ];
        assert_eq!(proved(&ran), expected);

        edit(&world, "src/night.rs", "* 5", "* 6");
        commit(&world);
        verify(&world, &[]).ends(REFUSED).finds("regression");
    }

    #[test]
    fn code_that_moves_with_its_tests_loses_and_proves_nothing() {
        let world =
            World::new(&files([("Cargo.toml", MANIFEST), ("src/lib.rs", &function("day", 3))]));
        world.commit(&files([
            ("src/lib.rs", "mod day;\npub use day::day;\n"),
            ("src/day.rs", &function("day", 3)),
        ]));
        assert_eq!(proved(&verify(&world, &[]).ends(DONE).notes("test-moved")), [""; 0]);
    }
}

mod checkouts {
    use super::*;

    #[test]
    fn the_default_range_ignores_what_landed_on_main_meanwhile() {
        let project = node::project();
        let world = World::new(&project.start);
        world.run(&["verify"]).ends(BAD_INPUT).says("HEAD~1..HEAD");
        world.git("switch -qc slug");
        world.commit(&all(&[&project.red, &project.green]));
        world.git("switch -q main");
        world.commit(&files([("test/more.test.js", &world.read(node::OLD_TESTS))]));
        world.git("switch -q slug");
        assert_eq!(proved(&world.run(&["verify"]).ends(DONE)).len(), 3);
    }

    #[test]
    fn a_detached_dirty_checkout_without_an_identity_is_left_alone() {
        let project = node::project();
        let world = World::new(&project.start);
        world.commit(&all(&[&project.red, &project.green]));
        world.sh(
            "git switch -q --detach && printf '[user]\\nuseConfigOnly = true\\n' > ~/.gitconfig",
        );
        world.write(&project.wrong);
        verify(&world, &[]).ends(DONE).notes("uncommitted");
        assert_eq!(world.read(node::SOURCE), project.wrong[node::SOURCE]);
    }

    #[test]
    fn a_new_project_below_the_git_root_runs_with_its_installed_packages() {
        let project = node::project();
        let mut world = World::new(&files([("README.md", "# Site\n")]));
        world.repo.push("blog");
        world.write(&all(&[&project.start, &project.red, &project.green]));
        world.write(&files([("node_modules/dash/index.js", "module.exports = '-';\n")]));
        edit(&world, node::SOURCE, "\"-\");\n}", "dash);\n}\nimport dash from \"dash\";");
        commit(&world);
        assert_eq!(proved(&verify(&world, &[]).ends(DONE)).len(), 4);
        edit(&world, node::SOURCE, "toLowerCase", "toUpperCase");
        commit(&world);
        verify(&world, &[]).ends(REFUSED).finds("regression");
    }

    #[test]
    fn a_suite_that_runs_at_neither_end_gives_no_verdict() {
        let world = finished(&Files::new());
        edit(&world, "package.json", "\"test\"", "\"pretest\": \"exit 9\", \"test\"");
        commit(&world);
        world.commit(&node::project().wrong);
        verify(&world, &[]).ends(BROKEN).says("neither end");
    }

    #[test]
    fn the_command_offered_for_a_lacking_revision_mends_it() {
        let mut world = finished(&Files::new());
        world.git("switch -qc notes");
        world.commit(&files([("README.md", "# Blog\n")]));
        let origin = world.repo.clone();
        for (name, option, range) in
            [("shallow", "--depth 1", &[][..]), ("narrow", "--single-branch", &["main..HEAD"])]
        {
            world.git(&format!("clone -q {option} file://{} ../{name}", origin.display()));
            world.repo = world.outside.join(name);
            let command = [&["verify"], range].concat();
            let ran = world.run(&command).ends(BAD_INPUT);
            world.sh(ran.json["findings"][0]["hint"].as_str().unwrap().split('`').nth(1).unwrap());
            world.run(&command).ends(DONE);
        }
    }
}
