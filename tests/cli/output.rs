//! What leaves the program stays text, and a report that does not arrive is no success.

use std::io;

use serde_json::json;

use crate::projects::node;
use crate::script::{idle, writes};
use crate::world::{BROKEN, DONE, Ran, WAITING};

#[test]
fn an_agents_words_command_no_ci_service_and_forge_no_trailer() {
    let project = node::project().failing();
    let world = project.world();
    let notes =
        "no\n::error::made up\n##[group]x\n\nSigned-off-by: Boss <boss@example.com>\n---\nMore.";
    let dispute = idle().reports(json!({"outcome": "dispute", "notes": notes}));
    world.script("implementer", [dispute, writes(&project.green).reports(json!({"notes": notes}))]);
    let asked = world.provegreen(&["green", "--agent", &world.agent()]).output().unwrap();
    let asked = Ran::from(asked).ends(WAITING).says("made up");
    let status = world.run(&["status"]).says("made up");
    assert!(status.json.to_string().contains("##[group]"));
    world.run(&["resume"]).ends(DONE);

    for text in [asked.text, status.text, world.printed(&["report"]), world.git("log")] {
        let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
        assert_eq!(text.lines().find(is_command), None);
    }
    let trailers =
        world.sh("git log -1 --format=%B | git interpret-trailers --parse | cut -d: -f1");
    assert_eq!(trailers, "Provegreen-Run\nProvegreen-Phase");
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_a_fault_and_a_closed_pipe_is_none() {
    let world = node::project().failing().world();
    world.play(&["green"]).ends(DONE);
    for args in [&["report"][..], &["report", "--json"], &["status"], &["schema"], &["--help"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = world.provegreen(args).stdout(full).output().unwrap();
        Ran::from(output).ends(BROKEN).says("cannot write to stdout");
        let (_, closed) = io::pipe().unwrap();
        let output = world.provegreen(args).stdout(closed).output().unwrap();
        assert_eq!(Ran::from(output).ends(DONE).text, "");
    }
    world.run(&["report", "-o", "/dev/full"]).ends(BROKEN);
    world.run(&["verify", "HEAD~..HEAD", "--markdown", "/dev/full"]).ends(BROKEN);
}
