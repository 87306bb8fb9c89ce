//! Killing the program at each line of its journal, which is before and after every step.
//!
//! Debug builds die after the line that `PROVEGREEN_TEST_KILL_AT` counts to.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use crate::projects::{STORY, node};
use crate::script::{files, writes};
use crate::world::{DONE, Ran, World};

/// A command, and how it goes when nothing disturbs it.
pub struct Crashes<'a> {
    new_world: &'a dyn Fn() -> World,
    args: &'a [&'a str],
    journal: Vec<Value>,
    ending: Ending,
}

/// All that a kill must not change.
#[derive(Debug, PartialEq)]
struct Ending {
    code: Option<i32>,
    /// Each commit on `main`, with its changes.
    history: String,
    roles_called: Vec<String>,
    checkout: String,
}

impl Ending {
    fn of(world: &World, ran: &Ran) -> Self {
        // Trackers and logs hold times and commit ids, so only their names are compared.
        let history = "git log --format=%s --name-status main; \
                       git log --format=%s --patch main -- . ':!*.md'";
        let checkout = "git branch; git status --porcelain; git stash list; \
                        git ls-files -z --others -- . ':!*__pycache__*' ':!target' | xargs -0 -r cksum";
        Self {
            code: ran.code,
            history: world.sh(history),
            roles_called: world.roles_called(),
            checkout: world.sh(checkout).replace(ran.json["run"].as_str().unwrap_or("?"), "RUN"),
        }
    }
}

impl<'a> Crashes<'a> {
    /// Runs `args` once with the scripted agent. `new_world` makes the same world each time.
    pub fn of(new_world: &'a dyn Fn() -> World, args: &'a [&'a str], exit_code: i32) -> Self {
        let world = new_world();
        let ending = Ending::of(&world, &world.play(args).ends(exit_code));
        Self { new_world, args, journal: journal(&world), ending }
    }

    /// A new run for every `stride`th line, killed there and then resumed to its end.
    pub fn survive_every(&self, stride: usize) {
        for line in (1..self.journal.len()).step_by(stride) {
            self.survive_after(line, |_| {});
        }
    }

    /// A new run that is killed at `line`, meets `trouble`, and is resumed to its end.
    pub fn survive_after(&self, line: usize, trouble: impl FnOnce(&World)) {
        let world = (self.new_world)();
        self.start(&world, line);
        trouble(&world);
        self.assert_ends_well(&world, &world.run(&["resume"]), line);
    }

    /// One run, killed again at each new line. This costs far less than a run for each.
    pub fn survive_in_a_row(&self) -> World {
        self.survive_in_a_row_despite(|_| {})
    }

    /// Each kill also tears the journal's last line, and is followed by `trouble`.
    pub fn survive_in_a_row_despite(&self, trouble: impl Fn(&World)) -> World {
        let world = (self.new_world)();
        self.start(&world, 1);
        let (mut kills, mut repeated_lines) = (1, 0);
        loop {
            let before = journal(&world);
            let line = 2 + open_steps(&before) + repeated_lines;
            let mut file = fs::File::options().append(true).open(journal_file(&world)).unwrap();
            file.write_all([&br#"{"at":"2030-01-0"#[..], &[0; 300]][kills % 2]).unwrap();
            trouble(&world);
            let ran = killed_at(&world, &["resume"], line);
            let after = journal(&world);
            if ran.code.is_some() || after.last().is_some_and(|it| it.get("stopped").is_some()) {
                assert!(kills >= progress(&self.journal), "only {kills} kills:\n{}", ran.text);
                let ran = Ran { code: ran.code.or(self.ending.code), ..world.run(&["status"]) };
                self.assert_ends_well(&world, &ran, after.len());
                return world;
            }
            kills += 1;
            repeated_lines =
                if progress(&after) > progress(&before) { 0 } else { repeated_lines + 1 };
        }
    }

    /// A kill between the effect of `step` and its record.
    pub fn survive_losing(&self, step: &str) {
        let index = self.journal.iter().position(|entry| entry["finished"]["step"] == step);
        self.survive_losing_line(1 + index.unwrap_or_else(|| panic!("there is no step {step}")));
    }

    /// A kill when the checkout has been given back, and the run's end is not recorded.
    pub fn survive_losing_the_end(&self) {
        self.survive_losing_line(self.journal.len());
    }

    fn survive_losing_line(&self, line: usize) {
        self.survive_after(line, |world| {
            let text = fs::read_to_string(journal_file(world)).unwrap();
            let kept: String = text.split_inclusive('\n').take(line - 1).collect();
            fs::write(journal_file(world), kept).unwrap();
        });
    }

    fn start(&self, world: &World, kill_at: usize) {
        let ran = killed_at(world, &[self.args, &["--agent", &world.agent()]].concat(), kill_at);
        assert_eq!(ran.code, None, "it outlived line {kill_at}:\n{}", ran.text);
    }

    fn assert_ends_well(&self, world: &World, ran: &Ran, line: usize) {
        assert_eq!(Ending::of(world, ran), self.ending, "killed at line {line}:\n{}", ran.text);
    }
}

pub fn killed_at(world: &World, args: &[&str], line: usize) -> Ran {
    let mut command = world.provegreen(args);
    command.env("PROVEGREEN_TEST_KILL_AT", line.to_string()).output().unwrap().into()
}

fn journal_file(world: &World) -> PathBuf {
    let runs = fs::read_dir(world.repo.join(".git/provegreen/runs")).unwrap();
    runs.map(|run| run.unwrap().path()).max().unwrap().join("journal.jsonl")
}

fn journal(world: &World) -> Vec<Value> {
    let text = fs::read_to_string(journal_file(world)).unwrap();
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["entry"].take()).collect()
}

/// The steps that have begun, and those that have finished.
fn steps(journal: &[Value]) -> [BTreeSet<&str>; 2] {
    ["/began", "/finished/step"]
        .map(|place| journal.iter().filter_map(|entry| entry.pointer(place)?.as_str()).collect())
}

fn progress(journal: &[Value]) -> usize {
    steps(journal).iter().map(BTreeSet::len).sum()
}

/// A resumed run begins each of these again.
fn open_steps(journal: &[Value]) -> usize {
    let [began, finished] = steps(journal);
    began.difference(&finished).count()
}

/// An uncommitted story, an ignored file, and a green that takes two attempts.
fn story_with_a_setback() -> World {
    let mut project = node::project();
    project.start.remove("tasks/slug.md");
    let world = project.world();
    world.write(&files([("tasks/slug.md", STORY), ("local/notes.txt", "mine\n")]));
    world.script("implementer", [writes(&project.wrong), writes(&project.green)]);
    world
}

#[test]
fn a_story_survives_a_kill_before_and_after_every_step() {
    let crashes = Crashes::of(&story_with_a_setback, &["tdd", "slug"], DONE);
    crashes.survive_in_a_row();
    crashes.survive_every(17);
}

#[test]
fn a_story_survives_a_kill_between_an_effect_and_its_record() {
    let crashes = Crashes::of(&story_with_a_setback, &["tdd", "slug"], DONE);
    crashes.survive_losing("red/1/commit");
    crashes.survive_losing("land/1");
    crashes.survive_losing_the_end();
}
