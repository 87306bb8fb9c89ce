//! The tutorial's commands, run as they are shown.

use std::path::Path;

use crate::script::files;
use crate::world::World;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const END_OF_BLOCK: &str = "-- end of block --";

#[test]
fn each_command_prints_what_the_tutorial_shows() {
    let blocks = TUTORIAL.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n'));
    let mut steps = Vec::<(&str, Vec<&str>)>::new();
    for (language, text) in blocks {
        match language {
            "sh" => steps.push((text, Vec::new())),
            _ => steps.last_mut().unwrap().1.extend(text.lines().flat_map(|it| it.split('…'))),
        }
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_provegreen")).parent().unwrap().display();
    let script = steps.iter().map(|(commands, _)| format!("{commands}echo '{END_OF_BLOCK}'\n"));
    let script =
        format!("exec 2>&1; cd ..; PATH='{programs}':$PATH\n{}", String::from_iter(script));
    let printed = World::new(&files([])).sh(&script);

    let outputs: Vec<_> = printed.split_terminator(END_OF_BLOCK).collect();
    assert_eq!(outputs.len(), steps.len(), "{printed}");
    for ((commands, shown), output) in steps.iter().zip(outputs) {
        for part in shown {
            assert!(output.contains(part.trim()), "{commands}\nlacks `{part}`:\n{output}");
        }
    }
}
