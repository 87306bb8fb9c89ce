//! A run works in a copy, so the user's files, refs and settings outlast it, however it ends.

use crate::projects::node::{self, GREEN, OLD_SOURCE, SOURCE, TESTS};
use crate::projects::{Project, STORY};
use crate::script::{Step, files, idle};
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
    let config = "worktree.copy = ['.env', 'local']";
    let world =
        failing().with(".gitignore", ".env\nlocal/\n").with("provegreen.toml", config).world();
    world.write(&files([(".env", "MINE=1\n"), ("local/a", "a\n"), ("local/b", "b\n")]));
    let vandal = "git clean -fdxq; echo MINE=2 >.env; >.gitignore";
    green_by(&world, honest().runs(vandal)).ends(DONE);
    assert_eq!(world.sh("cat .env local/*"), "MINE=1\na\nb");
    assert_eq!(world.git("diff --name-only main~ main"), format!(".gitignore\n{SOURCE}"));
    assert!(!world.git("log -p --all").contains("MINE"));
}

#[test]
fn a_person_goes_on_working_and_is_told_what_the_run_leaves_out() {
    let world = failing().with("README.md", "# Blog\n").world();
    world.sh("echo draft >>README.md; echo idea >staged.md; git add staged.md");
    let at_work = format!("echo private >notes.txt; echo '// mine' >>{OLD_SOURCE}");
    let sees_neither = "! grep -q draft README.md && test ! -e staged.md || exit 1";
    let ran = green_by(&world, honest().runs(sees_neither).meanwhile(&at_work)).ends(DONE);
    ran.notes("uncommitted").says("README.md");
    assert_eq!(world.git("diff --name-only main~ main"), SOURCE);
    assert_eq!(world.read(SOURCE), GREEN);
    assert_eq!(
        world.git("status --porcelain"),
        format!(" M README.md\n M {OLD_SOURCE}\nA  staged.md\n?? notes.txt")
    );
}

#[test]
fn an_edit_made_during_the_run_is_not_overwritten_by_the_landing() {
    let world = failing().world();
    let edit = format!("echo '// mine' >{SOURCE}");
    green_by(&world, honest().meanwhile(&edit))
        .ends(BAD_INPUT)
        .says("would overwrite")
        .says(SOURCE);
    assert_eq!((world.read(SOURCE), world.landed().len()), ("// mine\n".into(), 0));
    world.git("stash -q");
    world.run(&["resume"]).ends(DONE);
    assert_eq!((world.read(SOURCE), world.calls().len()), (GREEN.into(), 1));
}

#[test]
fn files_that_git_overlooks_keep_their_edits_and_flags() {
    let world = failing().with("a.cfg", "a\n").with("b.cfg", "b\n").with("far/away", "x\n").world();
    world.sh("git update-index --assume-unchanged a.cfg src/slug.js; \
              git update-index --skip-worktree b.cfg; echo mine | tee a.cfg b.cfg");
    green_by(&world, honest().and("b.cfg", "agent's\n")).ends(BAD_INPUT).says("b.cfg");
    world.run(&["abort"]).ends(DONE);
    green_by(&world, honest()).ends(DONE);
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
fn a_submodule_is_copied_as_committed_and_an_agent_may_not_edit_it() {
    let world = failing().world();
    world.add_submodule("vendor");
    world.sh("echo mine >vendor/data");
    let state = || world.sh("cd vendor; git for-each-ref; git status --porcelain; cat data");
    let before = state();
    let meddle = "cd vendor; echo 1 >data; git commit -qam one; echo 2 >data; echo 3 >new";
    green_by(&world, honest().runs(meddle)).ends(REFUSED).finds("git-changed").says("vendor/new");
    let looks = "test \"$(cat vendor/*)\" = 0 || exit 1";
    green_by(&world, honest().runs(looks)).ends(DONE).notes("uncommitted");
    assert_eq!(state(), before);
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
fn what_an_agent_does_with_git_reaches_none_of_the_users_refs_hooks_or_settings() {
    let world = failing().world();
    world.sh("git branch wip; git tag v1; echo idea >idea.md; git stash -qu
              git init -q --bare ../remote; git remote add origin ../remote
              printf '#!/bin/sh\\necho ran >>$OUTSIDE/ran' >.git/hooks/pre-commit
              chmod +x .git/hooks/pre-commit");
    let state = || {
        world.sh("git rev-parse wip v1; git stash list; git ls-remote origin
                  cat .git/config .git/hooks/pre-commit")
    };
    let before = state();
    let meddle = "git describe --tags | grep -q v1 || exit 1
        git stash clear; git branch -D wip; git tag -d v1; git commit -qam mine; git branch -f main
        git push origin main; git config core.hooksPath /dev/null; git gc -q --prune=now
        rm -rf .git; echo 'gitdir: /nowhere' >.git";
    green_by(&world, honest().runs(meddle)).ends(DONE);
    assert_eq!((state(), world.read("../ran")), (before, "ran\n".into()));
    assert_eq!(world.landed(), ["feat"]);
    world.git("fsck --no-dangling");
}

#[test]
fn an_agent_may_not_change_a_hook_among_the_projects_files() {
    let world = failing().with("check.sh", "#!/bin/sh\nexit 1\n").world();
    world.sh("chmod +x check.sh; git commit -qam mode; ln -s ../../check.sh .git/hooks/pre-commit");
    green_by(&world, honest().runs("sed -i '$d' check.sh")).ends(REFUSED).finds("git-changed");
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
    assert_eq!(ran.codes("notes").iter().filter(|code| **code == "set-aside").count(), 1);
    world.assert_tidy();
}

#[test]
fn a_branch_that_moved_gets_the_commits_on_top() {
    let world = stopped(&failing());
    let theirs = world.commit(&files([("notes.md", "mine\n")]));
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
