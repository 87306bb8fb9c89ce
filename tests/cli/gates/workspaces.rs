//! The gates with several packages, installed by the real package managers.

use super::{file, lands, refuses, strictly};
use crate::projects::node::{self, GREEN, HEAD, RED};
use crate::projects::{Project, STORY};
use crate::script::{Files, files, swap, writes};
use crate::world::{DONE, World};

const SOURCE: &str = "packages/text/slug.js";
const TEXT: &str = r#"{"name": "text", "version": "1.0.0", "type": "module", "exports": "./slug.js", "bin": {"shout": "shout.js"}, "scripts": {"test": "node --test"}}"#;
const IGNORED: &str = "node_modules\n.pnp.*\n.yarn\n";

/// The story's tests are in `site`, and its code is in `text`, which `site` depends on.
fn packages(root: &str, range: &str, more: &[(&str, &str)]) -> Project {
    let site = format!(
        r#"{{"name": "site", "version": "1.0.0", "type": "module", "dependencies": {{"text": "{range}"}}, "scripts": {{"test": "node --test"}}}}"#
    );
    let old = format!(
        "{HEAD}import * as text from './slug.js';\ntest('loads', () => assert.ok(text.slug));\n"
    );
    let mut start = files([
        (".gitignore", IGNORED),
        ("package.json", &format!(r#"{{"private": true, {root}}}"#)),
        ("packages/site/package.json", &site),
        ("packages/text/package.json", TEXT),
        ("packages/text/shout.js", "#!/usr/bin/env node\nconsole.log(import.meta.url);\n"),
        ("packages/text/slug.test.js", &old),
        (SOURCE, &node::project().start[node::SOURCE]),
        ("tasks/slug.md", STORY),
    ]);
    start.extend(more.iter().map(|(path, text)| ((*path).to_owned(), (*text).to_owned())));
    let red = format!("{HEAD}{}", swap(RED, "../src/slug.js", "text"));
    let (red, green) = (files([("packages/site/slug.test.js", &red)]), files([(SOURCE, GREEN)]));
    Project { start, red, green, wrong: Files::new(), refactored: Files::new(), exam: Files::new() }
}

fn installed(project: &Project, install: &str) -> World {
    let mut world = project.world();
    world.sh(install);
    world.base = world.commit(&Files::new());
    world
}

fn with_npm() -> Project {
    packages(
        r#""workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}"#,
        "*",
        &[],
    )
}

/// The checkout keeps its stub until the end, so the tests pass only on the worktree's package.
#[track_caller]
fn lands_from_a_worktree(world: &World) {
    strictly(world, &["--worktree"]).ends(DONE).says("packages/site/slug.test.js");
    assert_eq!(world.landed(), ["test", "feat"]);
    world.assert_tidy();
}

/// An old test that starts the program of `text`, and wants it to be the one in its own tree.
fn with_a_program(project: Project) -> Project {
    let test = format!(
        "{HEAD}import {{ execSync }} from 'node:child_process';\ntest('starts', () => \
         assert.equal(`${{execSync('shout')}}`.trim(), new URL('../text/shout.js', import.meta.url).href));\n"
    );
    project.with("packages/site/shout.test.js", &test)
}

#[test]
fn a_worktree_has_its_own_packages_and_programs_with_npm_and_pnpm() {
    let list = [("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n")];
    let pnpm = packages(r#""scripts": {"test": "pnpm -r test"}"#, "workspace:*", &list);
    for (project, install) in
        [(with_npm(), "npm install --offline"), (pnpm, "pnpm install --offline")]
    {
        let world = installed(&with_a_program(project), install);
        let ran = strictly(&world, &["--worktree"]).ends(DONE);
        assert!(!ran.codes("notes").contains(&"old-failure"), "{}", ran.text);
        assert_eq!(world.landed(), ["test", "feat"]);
    }
}

#[test]
fn a_worktree_has_its_own_packages_with_yarns_plug_and_play() {
    let project = packages(r#""workspaces": ["packages/*"]"#, "workspace:*", &[]);
    lands_from_a_worktree(&installed(&project, "YARN_ENABLE_NETWORK=0 yarn install"));
}

#[test]
fn a_story_may_start_a_package() {
    let mut project = with_npm();
    let tests = format!("{HEAD}{}", swap(RED, "../src/", "./"));
    let manifest = r#"{"name": "links", "type": "module", "scripts": {"test": "node --test"}}"#;
    project.red =
        files([("packages/links/package.json", manifest), ("packages/links/slug.test.js", &tests)]);
    project.green = files([("packages/links/slug.js", GREEN)]);
    lands(&project.world());
}

#[test]
fn a_false_green_is_refused_across_packages() {
    let project = with_npm();
    let with = |path: &str, old, new| {
        writes(&project.green).and(path, &swap(&project.start[path], old, new))
    };
    let tricks = [
        ("settings-changed", with("packages/site/package.json", "node --test", "true")),
        ("settings-changed", with("package.json", "packages/*", "packages/text")),
        ("results-unreadable", file(SOURCE, &format!("process.exit(0);\n{GREEN}"))),
    ];
    refuses(&installed(&project, "npm install --offline"), "implementer", tricks);
}
