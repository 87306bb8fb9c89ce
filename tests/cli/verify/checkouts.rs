//! Ranges, and the checkouts in which they are judged.

use super::*;

#[test]
fn the_default_range_ignores_what_landed_on_main_meanwhile() {
    let project = node::project();
    let world = World::new(&project.start);
    world.run(&["verify"]).ends(BAD_INPUT).says("nothing to judge").says("HEAD~1..HEAD");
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
    world.sh("git switch -q --detach && printf '[user]\\nuseConfigOnly = true\\n' > ~/.gitconfig");
    world.write(&project.wrong);
    verify(&world, &[]).ends(DONE).notes("uncommitted");
    assert_eq!(world.read(node::SOURCE), project.wrong[node::SOURCE]);
}

#[test]
fn results_are_probed_where_the_cache_is_a_link_to_another_place() {
    let project = node::project();
    let world = World::new(&project.start);
    world.sh("mkdir ../disk ~/.cache && ln -s \"$OUTSIDE/disk\" ~/.cache/provegreen");
    world.commit(&all(&[&project.red, &project.green]));
    verify(&world, &[]).ends(DONE).says("when given wrong expectations");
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
        [("shallow", "--depth 1", &["HEAD~1"][..]), ("narrow", "--single-branch", &["main..HEAD"])]
    {
        world.git(&format!("clone -q {option} file://{} ../{name}", origin.display()));
        world.repo = world.outside.join(name);
        let command = [&["verify"], range].concat();
        let ran = world.run(&command).ends(BAD_INPUT);
        world.sh(ran.json["findings"][0]["hint"].as_str().unwrap().split('`').nth(1).unwrap());
        world.run(&command).ends(DONE);
    }
}
