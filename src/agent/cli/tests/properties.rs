//! What holds for every reader of an event stream, whatever happens to the stream.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::super::claude::Claude;
use super::super::codex::Codex;
use super::super::gemini::Gemini;
use super::super::opencode::Opencode;
use super::super::{CallSummary, Cli, Ending, LONGEST_COMPLAINT, events};
use crate::testing::folder_with;

/// A call that goes well: the tokens of each request, in and out, and the last message.
#[derive(Clone, Debug)]
struct Session {
    requests: Vec<(u64, u64)>,
    said: String,
}

impl Session {
    fn total(&self) -> (u64, u64) {
        self.requests.iter().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1))
    }

    fn as_each_program_prints_it(&self) -> [(Box<dyn Cli>, Vec<Value>); 4] {
        [
            (Box::new(Claude::default()), self.claude()),
            (Box::new(Codex), self.codex()),
            (Box::new(Gemini), self.gemini()),
            (Box::new(Opencode), self.opencode()),
        ]
    }

    fn claude(&self) -> Vec<Value> {
        let (input, output) = self.total();
        let messages = self.requests.iter().enumerate().map(|(id, (input, _))| {
            json!({"type": "assistant", "message": {"id": id, "usage": {"input_tokens": input}}})
        });
        let cached = input / 3;
        let usage = json!({"inputTokens": input - cached, "cacheReadInputTokens": cached, "outputTokens": output});
        let result = json!({"type": "result", "subtype": "success", "result": self.said, "modelUsage": {"m": usage}});
        messages.chain([result]).collect()
    }

    fn codex(&self) -> Vec<Value> {
        let (input, output) = self.total();
        let says = |text| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
        let usage = json!({"input_tokens": input, "cached_input_tokens": input / 3, "output_tokens": output});
        let end = json!({"type": "turn.completed", "usage": usage});
        vec![json!({"type": "turn.started"}), says("First a look."), says(&self.said), end]
    }

    fn gemini(&self) -> Vec<Value> {
        let (input, output) = self.total();
        let says = |text: String| json!({"type": "message", "role": "assistant", "content": text});
        let stats = json!({"input_tokens": input, "output_tokens": output / 2, "total_tokens": input + output});
        let mut events = vec![says("First a look.".into()), json!({"type": "tool_use"})];
        events.extend(self.said.chars().map(String::from).map(says));
        events.push(json!({"type": "result", "status": "success", "stats": stats}));
        events
    }

    fn opencode(&self) -> Vec<Value> {
        let steps = self.requests.iter().enumerate().flat_map(|(number, (input, output))| {
            let is_last = number + 1 == self.requests.len();
            let (text, reason) =
                if is_last { (&*self.said, "stop") } else { ("A look.", "tool-calls") };
            let tokens =
                json!({"input": input - input / 3, "output": output, "cache": {"read": input / 3}});
            [
                json!({"type": "step_start"}),
                json!({"type": "text", "part": {"text": text}}),
                json!({"type": "step_finish", "part": {"reason": reason, "tokens": tokens}}),
            ]
        });
        steps.collect()
    }
}

fn session() -> impl Strategy<Value = Session> {
    (vec((0..1_u64 << 40, 0..1_u64 << 40), 1..5), "[a-z字\"{}\\\\\n ]{0,20}!")
        .prop_map(|(requests, said)| Session { requests, said })
}

fn oddity() -> impl Strategy<Value = Value> {
    let failure = json!({"type": "turn.failed", "error": {"message": "status 字字".repeat(200)}});
    let words = ["result", "error", "success", "turn.failed", "step_finish", "status: 4字"];
    let others = [json!(null), json!(-1), json!(u64::MAX), json!(1e300), json!([]), json!({})];
    select([&words.map(Value::from)[..], &others, &[failure]].concat())
}

/// Follows `way` into `value`, as far as it leads.
fn part<'a>(value: &'a mut Value, way: &[Index]) -> &'a mut Value {
    let (Some((turn, rest)), Some(fields)) = (way.split_first(), value.as_object()) else {
        return value;
    };
    match fields.keys().nth(turn.index(fields.len().max(1))).cloned() {
        Some(key) => part(&mut value[key], rest),
        None => value,
    }
}

fn log_of(events: &[Value]) -> Vec<u8> {
    events.iter().flat_map(|event| format!("{event}\n").into_bytes()).collect()
}

fn read(cli: &dyn Cli, log: &[u8]) -> CallSummary {
    let folder = folder_with(&[]);
    fs::write(folder.path().join("log"), log).unwrap();
    cli.summary(&mut events(&folder.path().join("log")))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tokens_and_the_last_message_come_through_any_noise(
        session in session(),
        noise in vec(any::<u8>(), 0..60),
    ) {
        let noise = [&noise[..], b"\n{\"type\": \"new_in_a_later_version\"}\r\n[1]\n"].concat();
        for (cli, events) in session.as_each_program_prints_it() {
            let log: Vec<_> = events.chunks(1).flat_map(|it| [log_of(it), noise.clone()]).collect();
            let CallSummary { tokens, ending, .. } = read(&*cli, &log.concat());
            prop_assert_eq!((tokens.input(), tokens.output), session.total());
            let is_said = |text: &str| text.trim_end() == session.said;
            let has_finished =
                matches!(&ending, Some(Ending::Finished { last_message }) if is_said(last_message));
            prop_assert!(has_finished, "{:?}", ending);
        }
    }

    #[test]
    fn a_stream_cut_anywhere_has_no_ending(session in session(), cut in any::<Index>()) {
        for (cli, events) in session.as_each_program_prints_it() {
            let log = log_of(&events);
            let summary = read(&*cli, &log[..cut.index(log.len() - 1)]);
            prop_assert_eq!(summary.ending, None);
            prop_assert!(summary.tokens.input() <= session.total().0);
        }
    }

    #[test]
    fn odd_values_cause_no_panic_and_no_endless_complaint(
        session in session(),
        damage in vec((any::<Index>(), vec(any::<Index>(), 0..4), oddity()), 1..6),
    ) {
        for (cli, mut events) in session.as_each_program_prints_it() {
            for (event, way, oddity) in &damage {
                *part(event.get_mut(&mut events), way) = oddity.clone();
            }
            if let Some(Ending::Failed { message, .. }) = cli.summary(&mut events.into_iter()).ending {
                prop_assert!((1..=LONGEST_COMPLAINT).contains(&message.len()));
            }
        }
    }
}
