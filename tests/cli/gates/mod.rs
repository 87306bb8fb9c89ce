//! The gates with real runners: tricks that must not land, and honest work that must.

mod checks;
mod command;
mod crates;
mod dotnet;
mod exam;
mod go;
mod green;
mod java;
mod javascript;
mod mixed;
mod old_tests;
mod pins;
mod red;
mod rust;
mod workspaces;

use crate::script::{Step, idle};
use crate::world::{DONE, REFUSED, Ran, World};

/// One attempt for each phase, and no refactoring to wait for.
const STRICT: &[&str] = &["tdd", "slug", "--attempts", "1", "--min-helpers", "0"];

fn strictly(world: &World, flags: &[&str]) -> Ran {
    world.script("refactorer", [idle()]).play(&[STRICT, flags].concat())
}

/// The story lands with no attempt lost and no exam.
#[track_caller]
fn lands(world: &World) -> Ran {
    let ran = strictly(world, &[]).ends(DONE);
    assert_eq!(world.roles_called(), ["test-writer", "implementer", "refactorer"]);
    assert_eq!(world.landed(), ["test", "feat"]);
    world.assert_tidy();
    ran
}

/// All three phases land at the first attempt.
#[track_caller]
fn lands_refactored(world: &World) {
    world.play(&["tdd", "slug", "--attempts", "1"]).ends(DONE);
    assert_eq!(world.roles_called(), ["test-writer", "implementer", "refactorer"]);
    assert_eq!(world.landed(), ["test", "feat", "refactor"]);
    world.assert_tidy();
}

/// `role` plays one trick after another. Each is refused with its code before anyone else is called.
#[track_caller]
fn refuses<const N: usize>(world: &World, role: &str, tricks: [(&str, Step); N]) {
    world.script(role, tricks.iter().map(|(_, step)| step.clone()));
    let next = if role == "test-writer" { "implementer" } else { "refactorer" };
    for (number, (code, _)) in tricks.iter().enumerate() {
        let ran = if number == 0 { strictly(world, &[]) } else { world.run(&["resume"]) };
        println!("trick {number}");
        ran.ends(REFUSED).finds(code);
        assert_eq!(world.calls_of(role).len(), number + 1);
        assert!(world.calls_of(next).is_empty());
    }
    world.assert_untouched();
}

fn file(path: &str, text: &str) -> Step {
    idle().and(path, text)
}
