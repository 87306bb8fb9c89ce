//! The copy holds the checkout's ignored files, and what lands does not rest on an agent's.

use crate::projects::node::{self, GREEN, OLD_SOURCE, OLD_TESTS, SOURCE};
use crate::projects::python;
use crate::script::{Step, files, idle, swap};
use crate::world::{BAD_INPUT, BROKEN, DONE, REFUSED, WAITING, World, tool};

pub const ONE_TRY: &[&str] = &["green", "--attempts", "1"];
const USES_PACKAGE: &str = "export { slug } from \"slugs\";\n";
const PACKAGE: &str = r#"{"name": "slugs", "version": "1.0.0", "type": "module"}"#;

fn installs_package() -> Step {
    let step = idle().and("node_modules/slugs/package.json", PACKAGE);
    step.and("node_modules/slugs/index.js", GREEN).and(SOURCE, USES_PACKAGE)
}

fn declaring_manifest() -> String {
    let declares = r#""dependencies": {"slugs": "1.0.0"}, "scripts""#;
    swap(&node::project().start["package.json"], r#""scripts""#, declares)
}

/// A project with the package `slugs`, whose code is `code`, in `packed/slugs.tgz`.
fn with_packed_package(code: &str) -> World {
    let mut world = node::project().failing().world();
    world.write(&files([("../package/package.json", PACKAGE), ("../package/index.js", code)]));
    world.sh("mkdir packed; tar czf packed/slugs.tgz -C .. package");
    world.base = world.commit(&files([]));
    world
}

fn manifest_with_packed_package() -> String {
    swap(&declaring_manifest(), "1.0.0", "file:packed/slugs.tgz")
}

/// A project whose old tests begin with `line`.
pub fn with_old_tests_that(line: &str, config: &str) -> World {
    let project = node::project().failing();
    let tests = format!("import fs from 'node:fs';\n{line}\n{}", project.start[OLD_TESTS]);
    let project = project.with(OLD_TESTS, &tests).with("provegreen.toml", config);
    project.with(".gitignore", "local/\ndist/\n").world()
}

#[test]
fn an_edited_package_and_ignored_code_go_back_to_the_agent() {
    let world = node::project().failing().world();
    let stub = "export const slug = () => '';\n";
    world.write(&files([
        ("node_modules/slugs/package.json", PACKAGE),
        ("node_modules/slugs/index.js", stub),
    ]));
    let edits = idle().and("node_modules/slugs/index.js", GREEN).and(SOURCE, USES_PACKAGE);
    let hides =
        idle().and("local/slug.js", GREEN).and(SOURCE, "export * from '../local/slug.js';\n");
    world.script("implementer", [edits, hides, idle().and(SOURCE, GREEN)]);
    world.play(&["green", "--attempts", "3"]).ends(DONE).notes("ignored-undone");

    let calls = world.calls_of("implementer");
    assert!(
        calls[1].prompt.contains("would not have them: node_modules/slugs"),
        "{}",
        calls[1].prompt
    );
    assert!(calls[2].prompt.contains("would hold them: local/slug.js"), "{}", calls[2].prompt);
    assert_eq!(world.read("node_modules/slugs/index.js"), stub);
    assert_eq!(world.read(SOURCE), GREEN);
}

#[test]
fn a_package_counts_once_it_is_declared_and_until_the_user_has_installed_it() {
    let world = with_packed_package(GREEN);
    let declares = installs_package().and("package.json", &manifest_with_packed_package());
    world.script("implementer", [installs_package(), declares]);
    world.play(&["green"]).ends(DONE).notes("install-needed").says("run `npm install`");
    assert_eq!(world.calls_of("implementer").len(), 2);
    assert!(!world.repo.join("node_modules").exists());

    world.script("refactorer", [idle().runs("cp node_modules/slugs/index.js $HOME/seen")]);
    world.play(&["refactor", "tidy"]).ends(DONE);
    world.write(&files([("node_modules/slugs/package.json", PACKAGE)]));
    world.write(&files([("node_modules/slugs/index.js", &format!("{GREEN}// mine\n"))]));
    assert_eq!(world.read("../home/seen"), GREEN);
    world.play(&["refactor", "tidy again"]).ends(DONE);
    assert!(world.read("../home/seen").ends_with("// mine\n"));
}

#[test]
fn a_host_is_held_to_the_same_rule_in_the_checkout() {
    let world = with_packed_package(GREEN);
    world.run(&["green", "--agent", "host"]).ends(WAITING);
    world.write(&files([
        ("node_modules/slugs/package.json", PACKAGE),
        ("node_modules/slugs/index.js", GREEN),
        (SOURCE, USES_PACKAGE),
    ]));
    world.run(&["resume"]).ends(WAITING).says("node_modules/slugs");
    assert_eq!(world.git("rev-parse main"), world.base);

    world.write(&files([("package.json", &manifest_with_packed_package())]));
    let ran = world.run(&["resume"]).ends(DONE);
    assert!(!ran.codes("notes").contains(&"install-needed"), "{}", ran.text);
    assert_eq!(world.read(SOURCE), USES_PACKAGE);
}

/// A Python project, in a shell in which the environment at `folder` is active.
fn with_active_environment(folder: &str) -> World {
    let mut world = python::project().failing().world();
    let environment = world.sh(&format!(
        "python -m venv --without-pip {folder}; cd {folder}; pwd; cd lib/*/site-packages
         echo {}/*/site-packages >tools.pth",
        tool("python/lib").display()
    ));
    let path = world.sh(&format!("echo {environment}/bin:$PATH"));
    world.variables.extend([("PATH".into(), path), ("VIRTUAL_ENV".into(), environment)]);
    world
}

#[test]
fn an_active_environment_means_the_copys() {
    let world = with_active_environment(".venv");
    let plants = "echo >$(python -c 'import site; print(site.getsitepackages()[0])')/planted.py";
    let code = format!("import planted\n\n\n{}", python::GREEN);
    let step = idle().and(python::SOURCE, &code).runs(plants).runs("echo >$VIRTUAL_ENV/planted");
    world.script("implementer", [step]);
    world.play(ONE_TRY).ends(REFUSED).says("site-packages/planted.py");
    assert_eq!(world.sh("find .venv -name 'planted*'"), "");
}

#[test]
fn an_environment_outside_the_checkout_is_copied_and_judged_too() {
    let world = with_active_environment("../environment");
    let installs = "(cd $VIRTUAL_ENV/lib/*/site-packages; mkdir cut-1.0.dist-info; >cut.py
                    >cut-1.0.dist-info/METADATA; echo cut.py,, >cut-1.0.dist-info/RECORD)";
    let code = format!("import cut\n\n\n{}", python::GREEN);
    let step = idle().and(python::SOURCE, &code).runs(installs);
    world.script("implementer", [step.clone(), step.and("requirements.txt", "cut\n")]);
    let command = format!("{}/environment/bin/python -m pip install", world.outside.display());
    world.play(&["green"]).ends(DONE).notes("ignored-undone").says(&command);
    assert_eq!(world.calls_of("implementer").len(), 2);
    assert_eq!(world.sh("find ../environment -name 'cut*'"), "");
    world.assert_tidy();
}

#[test]
fn a_regression_in_a_test_that_needs_an_ignored_file_is_seen() {
    let world = with_old_tests_that("fs.readFileSync('local/env');", "");
    world.write(&files([("local/env", "")]));
    let breaks = idle().and(SOURCE, GREEN).and(OLD_SOURCE, "export const count = () => 0;\n");
    world.script("implementer", [breaks.runs("git clean -fdxq")]);
    world.play(ONE_TRY).ends(REFUSED).says("counts words");
    assert_eq!(world.sh("ls local"), "env");
}

#[test]
fn a_test_that_needs_a_file_beside_the_checkout_is_an_error_until_that_is_shared() {
    let world = with_old_tests_that("fs.readFileSync('../samples/a.csv');", "");
    world.write(&files([("../samples/a.csv", "mine")]));
    world.play(ONE_TRY).ends(BROKEN).says("it needs ../samples/a.csv, which lies outside");
    world.write(&files([("provegreen.toml", "[worktree]\nshare = ['../samples']\n")]));
    let ran = world.run(&["resume"]).ends(DONE);
    assert!(!ran.codes("notes").contains(&"old-failure"), "{}", ran.text);
}

#[test]
fn huge_data_stops_a_run_until_it_is_shared_and_then_is_read_only() {
    let world = with_old_tests_that("fs.readFileSync('local/small');", "");
    world.write(&files([("local/small", "mine")]));
    std::fs::File::create(world.repo.join("local/huge")).unwrap().set_len(3 << 30).unwrap();
    world.play(ONE_TRY).ends(BAD_INPUT).says("local alone holds").says("share = [");
    assert!(world.calls().is_empty());

    world.write(&files([("provegreen.toml", "[worktree]\nshare = ['local']\n")]));
    world.script("implementer", [idle().and(SOURCE, GREEN).runs("echo theirs | tee local/small")]);
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.read("local/small"), "mine");
}

#[test]
fn an_old_build_never_stands_in_for_changed_code() {
    let world = with_old_tests_that("import '../dist/words.js';", "");
    world.sh("cp -r src dist");
    world.play(ONE_TRY).ends(BROKEN).says("pass only with what your checkout built (dist)");
    world.write(&files([("provegreen.toml", "[test]\nbefore = 'cp -r src dist'\n")]));
    world.run(&["resume"]).ends(DONE);
}

#[test]
fn work_that_comes_to_rest_on_the_checkouts_build_goes_back_to_the_agent() {
    let world = with_old_tests_that("", "");
    world.write(&files([("dist/slug.js", GREEN)]));
    let borrows = idle().and(SOURCE, "export * from '../dist/slug.js';\n");
    world.script("implementer", [borrows, idle().and(SOURCE, GREEN)]);
    world.play(&["green"]).ends(DONE);
    assert_eq!(world.read(SOURCE), GREEN);
}

#[test]
fn work_under_review_cannot_have_an_old_build_copied_for_it() {
    let world = with_old_tests_that("import '../dist/words.js';", "[test]\nbefore = 'true'\n");
    world.sh("cp -r src dist");
    let config = "[test]\nbefore = 'true'\n[worktree]\ncopy = ['dist']\n";
    world.write(&files([(SOURCE, GREEN), ("provegreen.toml", config)]));
    world.run(&["verify"]).ends(WAITING).finds("config-changed").says("worktree.copy");
}

#[test]
fn a_build_that_the_build_step_does_not_make_is_copied_when_tests_need_it() {
    let world = with_old_tests_that("import '../web/dist/app.js';", "[test]\nbefore = 'true'\n");
    world.commit(&files([("web/package.json", "{}"), ("web/dist/app.js", "")]));
    let ran = world.play(ONE_TRY).ends(DONE);
    assert!(!ran.codes("notes").contains(&"old-failure"), "{}", ran.text);
}

#[test]
fn a_long_copy_is_announced_once_and_prune_frees_it() {
    let world = node::project().failing().world();
    world.sh("mkdir local; cd local; seq 5001 | xargs touch");
    world.play(ONE_TRY).ends(DONE).says("copying 5,002 ignored files");
    let again = world.play(&["refactor", "tidy"]).ends(DONE);
    assert!(!again.text.contains("copying"), "{}", again.text);
    world.run(&["prune", "--older-than", "0s"]).ends(DONE);
    assert_eq!(world.sh("find ../home .git -name 5001 -o -name mirror"), "");
}

#[test]
fn a_library_beside_the_checkout_is_copied_and_put_back() {
    let project = node::project().failing();
    let manifest = swap(&declaring_manifest(), "1.0.0", "file:../slugs");
    let world = project.with("package.json", &manifest).world();
    let stub = "export const slug = () => '';\n";
    world.write(&files([("../slugs/package.json", PACKAGE), ("../slugs/index.js", stub)]));
    world.sh("mkdir node_modules; ln -s ../../slugs node_modules/slugs");
    let edits = idle().and("node_modules/slugs/index.js", GREEN).and(SOURCE, USES_PACKAGE);
    world.script("implementer", [edits]);
    world.play(ONE_TRY).ends(REFUSED).finds("test-fails").says("../slugs/index.js");
    assert_eq!(world.read("../slugs/index.js"), stub);
}

#[test]
fn what_one_test_run_writes_does_not_pass_the_next() {
    let line = "import { save } from '../src/save.js';\nsave();\nfs.readFileSync('local/saved');";
    let world = with_old_tests_that(line, "");
    let save = "import fs from 'node:fs';\n\
        export const save = () => fs.mkdirSync('local', { recursive: true }) + fs.writeFileSync('local/saved', '');\n";
    world.commit(&files([("src/save.js", save), (SOURCE, GREEN)]));
    world.write(&files([("src/save.js", "export const save = () => {};\n")]));
    world.run(&["verify"]).ends(REFUSED);
}

#[test]
fn verify_asks_about_code_that_the_change_has_git_ignore() {
    let world = node::project().failing().world();
    world.sh("echo local.js >> .gitignore");
    world.write(&files([("src/local.js", GREEN), (SOURCE, "export * from './local.js';\n")]));
    world.run(&["verify"]).ends(WAITING).finds("code-ignored").says("src/local.js");
}

#[test]
fn a_test_that_needs_an_uncommitted_file_is_no_old_failure() {
    let world = with_old_tests_that("fs.readFileSync('test/words.json');", "");
    world.write(&files([("test/words.json", "[]")]));
    world.play(&["refactor", "tidy"]).ends(BROKEN).says("words.json is not committed");
}

#[test]
fn a_hosts_changes_to_ignored_data_do_not_count_and_what_it_removed_is_kept() {
    let world = with_old_tests_that("", "");
    world.write(&files([("local/slug.txt", ""), ("local/notes.txt", "mine")]));
    world.run(&["green", "--agent", "host"]).ends(WAITING);
    let loads = "import fs from 'node:fs';\n\
        export const { slug } = await import('data:text/javascript,' + encodeURIComponent(fs.readFileSync('local/slug.txt')));\n";
    world.write(&files([("local/slug.txt", GREEN), (SOURCE, loads)]));
    world.sh("rm local/notes.txt");
    world.run(&["resume"]).ends(WAITING).says("removed ignored files");
    assert_eq!(world.sh("find .git/provegreen/runs -name notes.txt -exec cat {} +"), "mine");
}

#[test]
fn a_variable_that_names_the_checkout_names_the_copy_in_a_url_too() {
    let mut world = node::project().failing().world();
    world.variables.push(("DATABASE".into(), format!("sqlite:///{}/new.db", world.repo.display())));
    let tells = r#"test "$DATABASE" = "sqlite:///$PWD/new.db" && echo moved > $HOME/seen"#;
    world.script("implementer", [idle().and(SOURCE, GREEN).runs(tells)]);
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.read("../home/seen"), "moved\n");
}

/// A project whose manifest names `../slugs`, which is too large to copy.
#[cfg(target_os = "linux")]
fn beside_a_large_library() -> World {
    let manifest = swap(&declaring_manifest(), "1.0.0", "file:../slugs");
    let mut world = node::project().failing().with("package.json", &manifest).world();
    world.write(&files([("../slugs/index.js", "mine")]));
    std::fs::File::create(world.outside.join("slugs/huge")).unwrap().set_len(200 << 20).unwrap();
    world.break_bubblewrap();
    let writes = "echo theirs | tee ../slugs/index.js ../slugs/new; rm -f ../slugs/huge
                  mktemp >$HOME/seen";
    world.script("implementer", [idle().and(SOURCE, GREEN).runs(writes)]);
    world
}

#[test]
#[cfg(target_os = "linux")]
fn a_linked_folder_is_read_only_without_bubblewrap() {
    let world = beside_a_large_library();
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.sh("cd ../slugs; ls | xargs; cat index.js"), "huge index.js\nmine");
    assert_ne!(world.read("../home/seen"), "");
}

#[test]
#[cfg(target_os = "linux")]
fn where_nothing_can_protect_a_folder_it_is_not_linked_unasked() {
    let mut world = beside_a_large_library();
    world.variables.push(("PROVEGREEN_TEST_NO_LANDLOCK".into(), "1".into()));
    world.play(ONE_TRY).ends(BAD_INPUT).says("could write to ../slugs").says("omit = [");
    assert!(world.calls().is_empty());
    world.write(&files([("provegreen.toml", "[worktree]\nomit = ['../slugs']\n")]));
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.read("../slugs/index.js"), "mine");
}

#[test]
fn an_edit_to_a_new_package_is_seen_although_another_install_follows() {
    let world = node::project().failing().world();
    world.sh(&format!(
        r#"mkdir -p ../package packed; cd ..; echo 'export const slug = () => "";' >package/index.js
           for name in slugs other; do
             echo '{PACKAGE}' | sed s/slugs/$name/ >package/package.json
             tar czf {}/packed/$name.tgz package
           done"#,
        world.repo.display()
    ));
    world.commit(&files([("packed/green.txt", GREEN)]));
    let installs = "npm() { command npm install --offline --no-audit ./packed/$1.tgz; }
                    npm slugs; cp packed/green.txt node_modules/slugs/index.js; npm other";
    world.script("implementer", [idle().and(SOURCE, USES_PACKAGE).runs(installs)]);
    let ran = world.play(ONE_TRY).ends(REFUSED).says("would not have them: node_modules/slugs");
    assert!(!ran.text.contains("node_modules/other"), "{}", ran.text);
}

#[test]
fn a_package_that_no_fresh_install_gives_is_named_as_unchecked() {
    let world = node::project().failing().world();
    world.script("implementer", [installs_package().and("package.json", &declaring_manifest())]);
    world.play(ONE_TRY).ends(DONE).says("could not be checked for edits");
}

#[test]
fn a_fresh_install_has_git_the_users_settings_and_neighbours_and_spares_the_checkout() {
    let mut world = with_packed_package(GREEN);
    let prepare = "git rev-parse --show-toplevel && test -f .npmrc && test -f ../lib/package.json \
                   && touch $TOOLS/planted && echo $npm_config_fetch_retries >$HOME/seen";
    let manifest =
        swap(&manifest_with_packed_package(), r#""slugs""#, r#""lib": "file:../lib", "slugs""#);
    let manifest = swap(&manifest, r#""test""#, &format!(r#""prepare": "{prepare}", "test""#));
    world.commit(&files([
        ("package.json", &manifest),
        (".gitignore", "node_modules\nlocal/\n.npmrc\n"),
    ]));
    world.write(&files([
        (".npmrc", "fund=false\n"),
        ("local/tool", ""),
        ("../lib/package.json", "{}"),
    ]));
    world.variables.push(("TOOLS".into(), world.repo.join("local").display().to_string()));
    world.script("implementer", [installs_package()]);
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.read("../home/seen"), "0\n");
    assert_eq!(world.sh("ls local; find ../home -name '*fresh-clone'"), "tool");
}

#[test]
fn a_stale_lock_file_and_an_old_package_out_of_reach_refuse_no_honest_install() {
    let world = with_packed_package(GREEN);
    world.sh(r#"echo '{"name": "old", "version": "1.0.0"}' >../package/package.json
           tar czf packed/old.tgz -C .. package; npm install --offline --no-audit ./packed/old.tgz
           rm -r packed/old.tgz $HOME/.npm"#);
    world.commit(&files([]));
    let manifest = swap(
        &world.read("package.json"),
        r#""old":"#,
        r#""slugs": "file:packed/slugs.tgz", "old":"#,
    );
    let installs = "npm install --offline --no-audit --no-save";
    let step = idle().and("package.json", &manifest).and(SOURCE, USES_PACKAGE).runs(installs);
    world.script("implementer", [step]);
    world.play(ONE_TRY).ends(DONE);
    assert_eq!(world.sh("ls .git/provegreen/runs/*/logs | grep -c install"), "2");
}

#[test]
#[cfg(target_os = "linux")]
fn no_write_goes_through_a_committed_link_to_the_checkout() {
    for has_bubblewrap in [true, false] {
        let mut world = node::project().failing().world();
        world.sh("ln -s $PWD here; ln -s /no/such/place nowhere");
        // Node would search the link without end.
        world.commit(&files([("provegreen.toml", "[test]\ncommand = 'node --test test/*.js'\n")]));
        if !has_bubblewrap {
            world.break_bubblewrap();
        }
        world.script("implementer", [idle().and(SOURCE, GREEN).runs("touch here/planted || true")]);
        world.play(ONE_TRY).ends(DONE);
        assert!(!world.repo.join("planted").exists());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn tools_find_their_folders_although_a_link_closes_the_home_folder() {
    let mut world = with_old_tests_that("", "");
    world.sh("mkdir local; touch $HOME/tool; chmod +x $HOME/tool; ln -s $HOME/tool local/tool");
    world.break_bubblewrap();
    let writes = "echo theirs | tee local/tool; mkdir -p $HOME/.npm/cache $HOME/.codex/log";
    world.script("implementer", [idle().and(SOURCE, GREEN).runs(writes)]);
    world.play(ONE_TRY).ends(DONE).says("to keep local/tool read-only").says("`worktree.omit`");
    assert_eq!(world.sh("cd; cat tool; ls .npm .codex | grep -cx 'cache\\|log'"), "2");
}
