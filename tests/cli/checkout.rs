//! The user's files and settings outlast a run, however it ends.

use crate::projects::node::{self, GREEN, OLD_SOURCE, SOURCE, TESTS};
use crate::projects::{Project, STORY};
use crate::script::{Step, files, idle, writes};
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, Ran, World};

fn failing() -> Project {
    node::project().failing()
}

fn honest() -> Step {
    idle().and(SOURCE, GREEN)
}

fn green_by(world: &World, step: Step) -> Ran {
    world.script("implementer", [step]).play(&["green", "--attempts", "1"])
}

/// A run that is stopped, and does honest work when it is resumed.
fn stopped(project: &Project) -> World {
    let world = project.world();
    green_by(&world, idle().runs("exit 1")).ends(BROKEN);
    world.script("implementer", [honest()]);
    world
}

#[test]
fn staged_and_uncommitted_inputs_come_back_exactly() {
    let world = node::project().world();
    world.script("implementer", [idle().runs("git add -A; git reset -q --hard main; exit 1")]);
    world.write(&files([
        ("tasks/slug.md", &format!("{STORY}\nStaged.\n")),
        ("provegreen.toml", "# a\n"),
    ]));
    world.sh("git add tasks; echo Unstaged. >>tasks/slug.md; git add -N provegreen.toml");
    let state = || world.sh("git status --porcelain; git diff; git diff --cached");
    let before = state();
    world.play(&["tdd", "slug"]).ends(BROKEN);
    assert_eq!(state(), before);
}

#[test]
fn ignored_files_that_an_agent_changes_removes_or_unignores_stay_the_users() {
    let world = failing().with(".gitignore", ".env\nlocal/\n").world();
    world.write(&files([(".env", "SECRET=1\n"), ("local/a", "a\n"), ("local/b", "b\n")]));
    world.sh("chmod 600 .env");
    let vandal = "echo SECRET=2 >.env; rm local/a; echo new >local/new; >.gitignore";
    let ran = green_by(&world, honest().runs(vandal)).ends(DONE).says(".env").says("local/new");
    assert_eq!(world.sh("cat .env local/*; stat -c %a .env"), "SECRET=1\na\nb\n600");
    assert_eq!(world.git("diff --name-only main~ main"), format!(".gitignore\n{SOURCE}"));
    assert!(!world.git("log -p --all").contains("SECRET"));
    let record = ran.json["record"].as_str().unwrap();
    assert_eq!(world.sh(&format!("cat {record}/set-aside/*/.env")), "SECRET=2");
}

#[test]
fn an_ignored_file_in_the_way_of_an_attempt_comes_back() {
    let project = failing().with(".gitignore", "notes\n");
    let world = project.world();
    green_by(&world, writes(&project.wrong).and(".gitignore", "").and("notes", "agent's\n"))
        .ends(REFUSED);
    world.write(&files([("notes/mine", "mine\n")]));
    world.script("implementer", [idle()]).run(&["resume"]).ends(REFUSED);
    assert_eq!(world.read("notes/mine"), "mine\n");
    world.assert_untouched();

    let ran =
        world.script("implementer", [honest()]).run(&["resume"]).ends(DONE).says("notes/mine");
    let record = ran.json["record"].as_str().unwrap();
    assert_eq!(world.sh(&format!("cat {record}/set-aside/*/notes/mine")), "mine");
}

#[test]
fn files_that_git_overlooks_keep_their_edits_and_flags() {
    let world = failing().with("a.cfg", "a\n").with("b.cfg", "b\n").with("far/away", "x\n").world();
    world.sh("git update-index --assume-unchanged a.cfg src/slug.js; \
              git update-index --skip-worktree b.cfg; echo mine | tee a.cfg b.cfg");
    green_by(&world, honest().and("b.cfg", "agent's\n")).ends(DONE);
    assert_eq!(
        world.sh("cat a.cfg b.cfg; git ls-files -v '*.cfg'"),
        "mine\nmine\nh a.cfg\nS b.cfg"
    );
    assert_eq!(world.git("diff --name-only main~ main"), SOURCE);
    world.assert_tidy();
}

#[test]
fn a_sparse_checkout_stays_sparse() {
    let world = failing().with("far/away", "x\n").world();
    world.git("sparse-checkout set --sparse-index src test");
    green_by(&world, honest().and("docs/new.md", "New.\n")).ends(DONE);
    assert_eq!(world.git("diff --name-only main~ main"), format!("docs/new.md\n{SOURCE}"));
    assert!(!world.repo.join("far").exists());
    world.assert_tidy();
}

#[test]
fn line_endings_filters_links_modes_and_odd_names_are_gits_business() {
    let world = failing()
        .with(".gitattributes", "*.js text eol=crlf\n*.txt filter=rot\n")
        .with("old/a.md", "")
        .world();
    world.sh("git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
              git config core.autocrlf true; git config core.safecrlf true; rm -r src test; git checkout -q .");
    let odd = "printf 'abc' >'字 \"*\".txt'; printf x >./-n; ln -s slug.js src/link; printf x >run; chmod +x run";
    green_by(&world, honest().runs(odd).runs("mv old new; ln -s new old")).ends(DONE);
    assert_eq!(world.git(&format!("show main:{SOURCE}")), GREEN.trim_end());
    assert_eq!(world.sh("git show 'main:字 \"*\".txt'; cat 字*"), "nopabc");
    assert_eq!(
        world.git("ls-tree --format='%(objectmode)' main -- -n old run src/link"),
        "100644\n120000\n100755\n120000"
    );
    assert!(world.read(TESTS).contains("\r\n"));
    world.assert_tidy();
}

#[test]
fn a_project_below_the_root_of_a_linked_worktree_ignores_git_dir() {
    let below =
        failing().start.into_iter().map(|(path, text)| (format!("apps/my blog/{path}"), text));
    let mut world = World::new(&below.collect());
    world.sh("git worktree add -q -b work ../linked; git init -q ../decoy");
    let decoy = world.outside.join("decoy/.git").display().to_string();
    world.script("implementer", [honest().runs("git add -A; git commit -qm mine")]);
    let mut command = world.provegreen(&["green", "--agent", &world.agent()]);
    command.current_dir(world.outside.join("linked/apps/my blog/src"));
    command.env("GIT_DIR", &decoy).env("GIT_INDEX_FILE", format!("{decoy}/index"));
    Ran::from(command.output().unwrap()).ends(DONE);
    world.assert_untouched();
    world.repo = world.outside.join("linked");
    assert_eq!(world.git("status --short --branch"), "## work");
    assert_eq!(world.git("diff --name-only main work"), format!("apps/my blog/{SOURCE}"));
    assert_eq!(world.sh("find ../decoy/.git -name index -o -name provegreen"), "");
}

#[test]
fn edits_in_a_submodule_are_neither_judged_nor_lost() {
    let world = failing().world();
    world.add_submodule("vendor");
    world.sh("echo mine >vendor/data");
    green_by(&world, honest()).ends(BAD_INPUT).says("vendor");
    world.git("-C vendor checkout -q .");
    let meddle = "cd vendor; echo 1 >data; git commit -qam one; echo 2 >data; echo 3 >new";
    green_by(&world, honest().runs(meddle)).ends(REFUSED).finds("git-changed").says("vendor/new");
    world.assert_tidy();
    assert_eq!(world.git("-C vendor show stash:data"), "2");
}

#[test]
fn an_agents_own_use_of_git_is_folded_in() {
    let diverge = "git switch -qc side; echo 1 >x.md; git add x.md; git commit -qm 1; \
                   git switch -q -; echo 2 >x.md; git add x.md; git commit -qm 2";
    for (meddle, expected) in [
        ("git commit -qam mine; git reset -q --soft HEAD~; git stash -q; git stash apply -q", ""),
        ("git switch -qc feature; git commit -qam mine; git switch -q --detach", ""),
        (&format!("{diverge}; git merge side; echo 3 >x.md"), "\nx.md"),
        (&format!("git commit -qam mine; {diverge}; git rebase side; echo 3 >x.md"), "\nx.md"),
    ] {
        let world = failing().world();
        green_by(&world, honest().runs(meddle)).ends(DONE);
        assert_eq!(world.git("log -1 --format=%P main"), world.base, "{meddle}");
        assert_eq!(world.git("diff --name-only main~ main"), format!("{SOURCE}{expected}"));
        assert_eq!(world.git("status"), "On branch main\nnothing to commit, working tree clean");
    }
}

#[test]
fn an_agent_may_not_change_the_users_branch_hooks_or_settings() {
    let world = failing().with("check.sh", "#!/bin/sh\n").world();
    world.sh("chmod +x check.sh; git commit -qam mode; ln -s ../../check.sh .git/hooks/pre-commit");
    let state = || {
        world.sh("git rev-parse main; cat .git/config; ls -l .git/hooks/pre-commit | cut -d'>' -f2")
    };
    let before = state();
    let meddling = [
        "git switch -q main; git commit -qam mine",
        "git reset -q --hard; git switch -q main; git commit -q --allow-empty -m mine; git switch -q -",
        "git commit -qam mine; git checkout -q -B main; git switch -q -",
        "git commit -qam mine; git branch -f main",
        "rm .git/hooks/pre-commit",
        "git config core.hooksPath /dev/null",
    ];
    for meddle in meddling {
        green_by(&world, honest().runs(meddle)).ends(REFUSED).finds("git-changed");
        assert_eq!(state(), before, "{meddle}");
        world.assert_tidy();
    }
}

#[test]
fn an_agent_cannot_land_red_by_moving_the_users_branch() {
    let world = node::project().world();
    world.write(&node::project().red);
    green_by(&world, honest().runs("git commit -qam mine; git branch -f main")).ends(REFUSED);
    assert_eq!(world.git("rev-parse main"), world.base);
}

#[test]
fn a_file_saved_during_a_test_run_is_reported_and_is_not_taken_for_litter() {
    let save_once = "test.before = 'mkdir ../saved && echo mine >words.json || true'";
    let world = failing().with("provegreen.toml", save_once).with("words.json", "[]").world();
    let ran = green_by(&world, honest().and("words.json", "[1]")).ends(DONE);
    assert_eq!(world.rescued(&ran, "words.json"), "mine");
    assert_eq!(world.git("show main:words.json"), "[1]");
}

#[test]
fn litter_of_the_tests_is_never_committed_or_left() {
    let litter = "echo $$ | tee stamp.txt >report.out";
    let config = format!("test.before = '{litter}'");
    let world = failing().with("provegreen.toml", &config).with("stamp.txt", "0\n").world();
    let ran = green_by(&world, honest().and("test/data.txt", "saved").runs(litter)).ends(DONE);
    assert_eq!(world.rescued(&ran, "test/data.txt"), "saved");
    assert!(world.git("log --all --format= --name-only").contains("test/data.txt"));
    assert_eq!(world.git("diff --name-only main~ main"), SOURCE);
    assert_eq!(ran.codes("notes").iter().filter(|code| **code == "set-aside").count(), 2);
    world.assert_tidy();
}

#[test]
fn a_branch_that_moved_gets_the_commits_on_top() {
    let world = stopped(&failing());
    world.write(&files([("notes.md", "mine\n")]));
    world.run(&["resume"]).ends(BAD_INPUT).says("notes.md");
    let theirs = world.commit(&files([]));
    let ran = world.run(&["resume"]).ends(DONE).notes("branch-moved");
    assert_eq!(world.git("rev-parse main~"), theirs);
    assert_eq!(ran.json["commits"][0]["sha"], world.git("rev-parse main").as_str());
    world.assert_tidy();
}

#[test]
fn a_branch_that_conflicts_or_breaks_the_suite_is_left_alone() {
    let world = stopped(&failing());
    let old = format!("{}import {{ slug }} from '../src/slug.js';\n", node::HEAD)
        + "test('is a stub', () => assert.throws(() => slug('a')));\n";
    for (change, why) in
        [((SOURCE, "// theirs\n"), "conflicts"), (("test/old.test.js", &*old), "suite fails")]
    {
        let theirs = world.commit(&files([change]));
        world.run(&["resume"]).ends(REFUSED).finds("landing-failed").says(why);
        assert_eq!(world.git("rev-parse main"), theirs);
        world.assert_tidy();
        world.git("reset -q --hard HEAD~");
    }
    world.commit(&files([(OLD_SOURCE, &(world.read(OLD_SOURCE) + "// fine\n"))]));
    world.sh("git switch -q $(git branch --list 'provegreen/*'); echo AMENDED >mine.txt");
    let ran = world.run(&["resume"]).ends(DONE).says("no pause awaited it");
    let shows_it = ran.text.split('`').find(|it| it.starts_with("git log -p")).unwrap();
    assert!(world.sh(shows_it).contains("AMENDED"));
    assert_eq!(world.calls().len(), 2);
}
