//! Tests that passed at the base.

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
fn deleting_every_test_waits_and_is_no_pass_even_once_accepted() {
    let world = finished(&Files::new());
    world.git("rm -rq test");
    commit(&world);
    let ran = verify(&world, &[]).ends(WAITING).finds("old-test-lost");
    let command = shlex::split(ran.json["ways_on"][0]["command"].as_str().unwrap()).unwrap();
    world
        .run(&command[1..].iter().map(String::as_str).collect::<Vec<_>>())
        .ends(REFUSED)
        .finds("nothing-tested");
}

#[test]
fn a_test_script_that_drops_tests_waits() {
    let world = finished(&Files::new());
    edit(&world, "package.json", "--test", "--test test/slug.test.js");
    commit(&world);
    assert_eq!(named(&verify(&world, &[]).ends(WAITING)), ["test/words.test.js > counts words"]);
    edit(&world, "package.json", "node --test test/slug.test.js", "echo ok");
    commit(&world);
    let ran = verify(&world, &[]).ends(WAITING).finds("old-test-lost");
    assert!(ran.way_on("--allow").contains(" --allow package.json"));
    verify(&world, &["--allow", "package.json"]).ends(DONE).notes("change-allowed");
}

#[test]
fn a_deleted_test_does_not_live_on_in_the_build_folder() {
    let world = finished(&Files::new());
    let scripts =
        r#""pretest": "mkdir -p local && cp -r src test local", "test": "node --test local/test""#;
    edit(&world, "package.json", r#""test": "node --test""#, scripts);
    commit(&world);
    world.git("rm -q test/words.test.js");
    commit(&world);
    verify(&world, &[]).ends(WAITING).says("counts words");
}

#[test]
fn a_moved_test_is_followed_and_a_rewritten_one_is_gone() {
    let world = finished(&Files::new());
    world.git("mv test/slug.test.js test/address.test.js");
    edit(&world, node::OLD_TESTS, "counts words", "counts");
    edit(&world, node::OLD_TESTS, "one two", "a b");
    commit(&world);
    let ran = verify(&world, &[]).ends(WAITING).notes("test-moved");
    assert_eq!(named(&ran), ["test/words.test.js > counts words"]);
    assert_eq!(proved(&ran), [""; 0]);
}

#[test]
fn an_edited_test_waits_if_its_old_form_fails_or_no_mutant_clears_it() {
    let world = finished(&Files::new());
    edit(&world, node::OLD_TESTS, "2);", "2);\n  assert.equal(count(\"a\"), 1);");
    edit(&world, node::TESTS, ", RangeError", "");
    commit(&world);
    assert_eq!(named(&verify(&world, &[]).ends(WAITING).says("mutants are turned off")), [AC3]);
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
