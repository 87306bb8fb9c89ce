//! The command of a plain run: the project's own, if it ends and its status is that of its tests.

use super::Tool;
use super::package::Package;
use super::plan::{Call, Plan};
use crate::harness::command::require_own_status;
use crate::harness::shell::{Unwanted, Word};
use crate::pattern::is_one_of;

const WATCHING: Unwanted = Unwanted {
    switches: "--watch --watchAll --watch-preserve-output --hot --ui --standalone",
    with_value: "--watch-path",
    with_values: "",
};

/// `calls` are the starts of the runners, with their arguments as written.
pub fn line(
    package: &Package,
    command: Option<&str>,
    plan: &Plan,
    calls: &[(Tool, Call)],
) -> Option<String> {
    if calls.iter().any(|(_, call)| call.is_opaque) {
        return command.filter(|it| require_own_status(it).is_ok()).map(str::to_owned);
    }
    let own = command.map_or_else(|| package.run_command("test"), str::to_owned);
    let has_other_manager = !package.run_command("test").starts_with("npm ");
    let lacks_npm = own.starts_with("npm ") && (has_other_manager || !package.has_program("npm"));
    let is_usable = plan.calls.len() == calls.len()
        && plan.calls.iter().zip(calls).all(|(planned, call)| planned.0 == call.0)
        && plan.fan_outs.is_empty()
        && !plan.hides_status
        && !plan.has_other_steps
        && !lacks_npm
        && !calls.iter().any(|(tool, call)| watches(*tool, call, package));
    let start = |(tool, call): &(Tool, Call)| {
        let call = Call { args: run_once(*tool, call), ..call.clone() };
        format!("({})", call.after_its_commands(&call.with_flags(&[])))
    };
    Some(if is_usable { own } else { calls.iter().map(start).collect::<Vec<_>>().join(" && ") })
}

fn watches(tool: Tool, call: &Call, package: &Package) -> bool {
    let has = |words| call.args.iter().any(|word| is_one_of(&word.0, words));
    // Before version 3, Vitest watches even without a terminal.
    let needs_run = || {
        let vitest = package.installed("vitest").map(|folder| Package::at(&folder));
        let major = vitest.and_then(|it| it.field("version")?.split('.').next()?.parse().ok());
        major.is_none_or(|major: u32| major < 3)
    };
    call.has_flag(WATCHING.switches)
        || call.has_flag(WATCHING.with_value)
        || match tool {
            Tool::Vitest => has("watch dev -w") || !has("run --run") && needs_run(),
            Tool::Jest => call.program.ends_with(&[Word("test".into())]),
            Tool::Mocha => has("-w"),
            Tool::Node | Tool::Bun => false,
        }
}

fn run_once(tool: Tool, call: &Call) -> Vec<Word> {
    let mut args = WATCHING.remove_from(&call.args);
    match tool {
        Tool::Vitest => {
            args.retain(|word| !is_one_of(&word.0, "-w --run"));
            return super::vitest::with_run(args);
        }
        Tool::Jest => args.push(Word("--watchAll=false".into())),
        Tool::Mocha => args.retain(|word| word.0 != "-w"),
        Tool::Node if args.is_empty() => args.push(Word("--test".into())),
        Tool::Node | Tool::Bun => {}
    }
    args
}
