//! The hidden commands that a coding agent's hooks call.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use clap::ValueEnum;

use crate::host::{Host, guard_hook, hook};
use crate::process;

/// `None` if the arguments are not a hook's.
pub(super) fn answer() -> Option<ExitCode> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let args = args.iter().map(|arg| arg.to_str()).collect::<Option<Vec<_>>>()?;
    let answer = match args[..] {
        ["hook"] => hook::answer(io::stdin().lock()),
        [guard_hook::COMMAND, host, ref scope @ ..] => {
            let (host, mut input) = (Host::from_str(host, false).ok()?, Vec::new());
            // What could not be read is reported as input that is not JSON.
            let _ = io::stdin().read_to_end(&mut input);
            process::catch_interrupts();
            let answer = guard_hook::answer(host, scope.contains(&guard_hook::FOR_USER), &input);
            process::end_redirections();
            answer
        }
        _ => return None,
    };
    if let Some(answer) = answer {
        let _ = writeln!(io::stdout(), "{answer}");
    }
    Some(ExitCode::SUCCESS)
}
