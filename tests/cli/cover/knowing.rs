//! What the roles are told about the project.

use super::*;

#[test]
fn the_roles_get_the_packages_the_types_and_the_skills_that_fit() {
    let world = world_with(&[GOOD]);
    let skill = "---\ndescription: For tests.\n---\n";
    let manifest = swap(
        &world.read("package.json"),
        "\"scripts\"",
        r#""devDependencies": {"sinon": "^19.0.1"}, "scripts""#,
    );
    world.commit(&files([
        ("package.json", &manifest),
        (SOURCE, &swap(CODE, "(weight)", "(weight /* of a Parcel */)")),
        ("src/parcel.js", "class Parcel {\n  weigh(scale) {\n    return scale.secret;\n  }\n}\n"),
        (".claude/skills/sinon-fakes/SKILL.md", skill),
        (".github/skills/jest-testing/SKILL.md", skill),
        (".agents/skills/naming/SKILL.md", skill),
        (".agents/skills/naming/templates/price.js", CODE),
    ]));
    world.script("analyzer", [idle().reports(json!({"skills": ["naming", "jest-testing"]}))]);
    let ran = world.play(&["cover", "fee"]).ends(DONE);
    assert_eq!(ran.json["skills"], json!(["naming", "sinon-fakes"]));
    let prompt = &world.calls_of("writer")[0].prompt;
    for told in
        ["sinon ^19.0.1", "weigh(scale)", ".claude/skills/sinon-fakes/SKILL.md", "naming/SKILL.md"]
    {
        assert!(prompt.contains(told), "{told}: {prompt}");
    }
    assert!(!prompt.contains("secret") && !prompt.contains("jest"), "{prompt}");
}

#[test]
fn one_writer_adds_the_fixture_and_the_other_builds_on_it() {
    let world = world_with(&[]);
    let profile = "fixture = 'exports.scale'\n[[detect]]";
    world.commit(&files([(".provegreen/profiles/shop.toml", profile)]));
    let tests = |name: &str| {
        format!("{HEAD}test('{name}', () => assert.equal(fee(require('./scale.js').scale), 6));\n")
    };
    let first = idle()
        .and("test/price-fee.test.js", &tests("a"))
        .and("test/scale.js", "exports.scale = 2;\n");
    let second = idle().and("test/price-other.test.js", &tests("b"));
    world.script("analyzer", [large_analysis()]).script("writer", [first, second]);
    cover(&world).ends(DONE);
    let calls = world.calls_of("writer");
    assert!(calls[0].prompt.contains("The project has none yet"));
    assert_eq!(calls[1].input["infrastructure"], json!(["test/scale.js"]));
    assert_eq!(world.git("diff --name-only main~ main").lines().count(), 3);
}

#[test]
fn a_skill_that_is_not_committed_and_the_applications_start_are_in_the_brief() {
    let world = world_with(&[GOOD]);
    let namesake = "require('node:test')('cart', () => require('node:assert').ok('weigh'));\n";
    world.commit(&files([
        (".provegreen/profiles/shop.toml", "show = ['app.js']\n[[detect]]"),
        (SOURCE, &format!("{CODE}class Scale {{\n  weigh() {{}}\n}}\n")),
        ("app.js", "// Starts the shop.\n"),
        ("test/cart.test.js", namesake),
    ]));
    let skill = format!("---\ndescription: For tests.\n---\n{}", "Name the unit.\n".repeat(2000));
    world.write(&files([(".claude/skills/naming/SKILL.md", &skill)]));
    world.script("analyzer", [idle().reports(json!({"skills": ["naming"]}))]);
    assert!(!cover(&world).ends(DONE).json.to_string().contains("uncommitted work"));
    let prompt = &world.calls_of("writer")[0].prompt;
    assert!(prompt.contains("[The rest of this skill is left out"));
    assert!(prompt.contains("Name the unit.") && prompt.contains("Starts the shop."), "{prompt}");
    assert!(!world.calls_of("analyzer")[0].prompt.contains("Tests that name it"));
}
