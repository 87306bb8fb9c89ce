//! Judging anyone's work.

mod by_name;
mod cargo;
mod checkouts;
mod cost;
mod failing_tests;
mod old_tests;
mod proof;
mod pytest;
#[cfg(target_os = "linux")]
mod side_by_side;
mod untested;
mod work_tree;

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
