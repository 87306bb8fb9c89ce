//! `cmd:COMMAND`: any shell command that edits the project.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::{Agent, Played, Spec, Turn, TurnFiles, program};
use crate::domain::Usage;
use crate::error::Result;
use crate::process::Process;

struct Command {
    line: String,
}

pub fn open(spec: &Spec) -> Result<Box<dyn Agent>> {
    Ok(Box::new(Command { line: spec.argument.to_owned() }))
}

impl Agent for Command {
    fn delivery(&self, files: &TurnFiles) -> String {
        files.delivery_in_place()
    }

    /// If the command reports it, which only a call can show.
    fn knows_cost(&self) -> bool {
        true
    }

    fn play(&self, turn: &Turn) -> Result<Played> {
        let process = Process::shell(&self.line, turn.root)
            .env("PROVEGREEN_ROLE", turn.role.name())
            .env("PROVEGREEN_TASK", turn.task)
            .env("PROVEGREEN_ATTEMPT", turn.attempt.to_string())
            .env("PROVEGREEN_INPUT", &turn.files.input)
            .env("PROVEGREEN_OUTPUT", &turn.files.output)
            .stdin_from(&turn.files.prompt);
        let exit = program::run(process, turn);
        let usage = reported_usage(&turn.files.output).inspect(|usage| (turn.meter)(*usage));
        let exit = exit?;
        if !exit.success() {
            return Err(program::failure("the agent's command", exit, turn));
        }
        if turn.limits.cost_usd.is_some() && usage.and_then(|usage| usage.cost_usd).is_none() {
            (turn.notify)("the command gave no `usage.cost_usd`, so the cost limit misses it");
        }
        Ok(Played::Done)
    }
}

fn reported_usage(output: &Path) -> Option<Usage> {
    #[derive(Deserialize)]
    struct Output {
        usage: Usage,
    }
    let bytes = output.is_file().then(|| fs::read(output).ok())??;
    let Output { usage } = serde_json::from_slice(&bytes).ok()?;
    Some(Usage { cost_usd: usage.cost_usd.filter(|cost| *cost >= 0.0), ..usage })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::agent::fixture::{Call, PROMPT, agent};
    use crate::error::ErrorKind;

    #[test]
    fn the_command_gets_the_prompt_and_its_variables_in_the_project_root() {
        let call = Call::new(&[]);
        let spec = "cmd:cat - \"$PROVEGREEN_INPUT\" > seen; \
                    echo \" $PROVEGREEN_ROLE $PROVEGREEN_TASK $PROVEGREEN_ATTEMPT\" >> seen";
        call.play(&*agent(spec, &[])).unwrap();
        assert_eq!(call.read("seen"), format!("{PROMPT}{{}} implementer story-7 2\n"));
    }

    #[test]
    fn a_failing_command_is_quoted_and_its_usage_still_counts() {
        let call = Call::new(&[]);
        let spec = r#"cmd:echo '{"usage": {"input_tokens": 7, "cost_usd": 0.5}}' \
                      > "$PROVEGREEN_OUTPUT"; echo chatter; echo no credit >&2; exit 9"#;
        let error = call.play(&*agent(spec, &[])).unwrap_err();
        assert_eq!(error.message, "the agent's command exited with 9:\nno credit");
        assert!(error.hint.ends_with("`provegreen resume`"));
        assert_eq!((call.usage().input_tokens, call.usage().cost_usd), (7, Some(0.5)));
    }

    #[test]
    fn a_command_that_hangs_is_ended_at_the_time_limit() {
        let mut call = Call::new(&[]);
        call.limits.time = Duration::from_millis(200);
        let error = call.play(&*agent("cmd:sleep 60", &[])).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Broken);
        assert!(error.message.ends_with("within 200ms"), "{error}");
    }

    #[test]
    fn a_cost_limit_that_cannot_see_the_command_is_pointed_out() {
        let mut call = Call::new(&[]);
        call.limits.cost_usd = Some(1.0);
        call.play(&*agent("cmd:true", &[])).unwrap();
        assert!(call.notices().contains("cost limit"));
    }
}
