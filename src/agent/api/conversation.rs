//! The tool loop: ask, act on the reply, and correct the model when its reply cannot be used.

use std::fs;

use serde_json::{Value, json};

use super::client::Client;
use super::draft::Draft;
use super::failure::REWORD;
use super::{Api, Objection, Reply, Stop, tools};
use crate::agent::reply::Prose;
use crate::agent::{Turn, fault};
use crate::error::{Cannot, Result};
use crate::{secrets, text};

const MOST_REPLIES: usize = 60;
const MOST_CORRECTIONS_IN_A_ROW: usize = 3;

const CUT_OFF: &str = "It was cut off, or a fence was left open. Send less at a time, \
    use the edit tool for small changes, and fence a file that holds fences with ````.";
const BROKEN_CALL: &str = "A tool call was malformed, or its arguments were not a valid JSON \
    object. Call it again, or give the files in fenced blocks.";
const CALL_AS_TEXT: &str = "It spelt out a tool call as text. Make a real tool call, or give \
    each path on a line of its own, then a fenced block with the whole file.";
const ONLY_REASONING: &str = "Its reasoning tag was never closed. Give the answer alone.";

/// What came of one reply.
enum Step {
    Finished { report: Option<Value> },
    Progressed,
    Corrected,
}

struct Conversation<'a> {
    api: &'a Api,
    turn: &'a Turn<'a>,
    client: Client<'a>,
    draft: Draft<'a>,
    messages: Vec<Value>,
}

/// Plays the turn. No file changes until the model is done.
pub fn run(api: &Api, turn: &Turn) -> Result<()> {
    let prompt = fs::read_to_string(&turn.files.prompt).cannot("read", &turn.files.prompt)?;
    let mut conversation = Conversation {
        api,
        turn,
        client: Client::new(api, turn),
        draft: Draft::new(turn)?,
        messages: vec![json!({"role": "user", "content": prompt})],
    };
    let report = conversation.run()?;
    conversation.draft.apply()?;
    report.map_or(Ok(()), |report| turn.files.write_report(&report))
}

impl Conversation<'_> {
    fn run(&mut self) -> Result<Option<Value>> {
        let mut corrections = 0;
        for _ in 0..MOST_REPLIES {
            let reply = self.client.ask(&self.messages)?;
            self.check_provider(&reply)?;
            match self.act_on(&reply)? {
                Step::Finished { report } => return Ok(report),
                Step::Progressed => corrections = 0,
                Step::Corrected if corrections < MOST_CORRECTIONS_IN_A_ROW => corrections += 1,
                Step::Corrected => return self.give_up("kept sending unusable replies"),
            }
        }
        self.give_up(&format!("was not done after {MOST_REPLIES} replies"))
    }

    fn give_up(&self, reason: &str) -> Result<Option<Value>> {
        self.turn.cut_short(&format!("{} {reason}", self.api.model)).map(|()| None)
    }

    fn check_provider(&self, reply: &Reply) -> Result<()> {
        let model = &self.api.model;
        if reply.stop == Stop::Filtered {
            let message = format!("the provider's content filter stopped the reply of {model}");
            return Err(fault(message, REWORD));
        }
        if let Stop::Refused(words) = &reply.stop {
            return Err(fault(format!("{model} refused: {}", text::head(words, 400)), REWORD));
        }
        if self.client.wire.lost_context(&self.messages, reply) {
            let read = reply.tokens.input();
            let message = format!("{model} read only {read} tokens of a much longer prompt");
            return Err(fault(message, "name a model with a larger context"));
        }
        Ok(())
    }

    fn act_on(&mut self, reply: &Reply) -> Result<Step> {
        let answer = Prose::new(&reply.text).without_reasoning();
        if reply.stop == Stop::OutOfTokens {
            let is_empty = reply.calls.is_empty() && answer.is_none_or(|it| it.is_blank());
            return if is_empty { self.allow_more_reasoning() } else { self.discard(CUT_OFF) };
        }
        if reply.stop == Stop::BrokenCall || reply.calls.iter().any(|it| !it.arguments.is_object())
        {
            return self.discard(BROKEN_CALL);
        }
        match answer {
            _ if !reply.calls.is_empty() => {
                self.use_tools(reply, &answer.map(|it| it.remarks()).unwrap_or_default())
            }
            None => self.discard(ONLY_REASONING),
            Some(answer) if answer.ends_inside_a_block() => self.discard(CUT_OFF),
            Some(answer) => match self.accept(&answer) {
                Ok(report) => Ok(Step::Finished { report }),
                Err(objection) => self.correct(&reply.said, &objection),
            },
        }
    }

    fn use_tools(&mut self, reply: &Reply, remarks: &str) -> Result<Step> {
        let (results, edits_held) = tools::run(&reply.calls, remarks, &mut self.draft);
        self.answer(&reply.said, self.client.wire.results(&results))?;
        Ok(if edits_held { Step::Progressed } else { Step::Corrected })
    }

    /// Stages all the files of a closing reply, or none, and returns its report.
    fn accept(&mut self, answer: &Prose) -> Result<Option<Value>, Objection> {
        let remarks = answer.remarks();
        if tools::is_spelt_out_in(&remarks) {
            return Err(CALL_AS_TEXT.to_owned());
        }
        let report =
            answer.report().map_err(|it| format!("Its report is not JSON: {}.", it.cause))?;
        let mut draft = self.draft.clone();
        let files = answer.files(|name| self.draft.has(name));
        let written: Vec<_> =
            files.iter().map(|(path, text)| draft.write_block(path, text).map(|()| path)).collect();
        let checked =
            written.into_iter().map(|path| draft.check_omissions(path?, &self.draft, &remarks));
        let objections: Vec<_> = checked.filter_map(Result::err).collect();
        if !objections.is_empty() {
            return Err(format!(
                "Mend this, then send all of it again:\n{}",
                objections.join("\n")
            ));
        }
        self.draft = draft;
        Ok(report)
    }

    fn allow_more_reasoning(&self) -> Result<Step> {
        let mut settings = self.api.settings();
        let (model, limit) = (&self.api.model, self.client.reply_tokens);
        if settings.reply_tokens > limit {
            return Ok(Step::Corrected);
        }
        let cause = format!("{model} spent its whole reply of {limit} tokens on reasoning");
        if settings.raised_reply_tokens {
            return Err(fault(cause, "name a model that reasons less"));
        }
        settings.raised_reply_tokens = true;
        settings.reply_tokens *= 4;
        (self.turn.notify)(&format!("{cause}; allowing {}", settings.reply_tokens));
        Ok(Step::Corrected)
    }

    /// Keeps the reply out of the history too, where a broken one would spoil later requests.
    fn discard(&mut self, objection: &str) -> Result<Step> {
        self.correct(&[json!({"role": "assistant", "content": "(unusable reply)"})], objection)
    }

    fn correct(&mut self, said: &[Value], objection: &str) -> Result<Step> {
        let objection = text::head(objection, tools::LONGEST_RESULT);
        let content = format!("Nothing in your last reply was applied. {objection}");
        self.answer(said, vec![json!({"role": "user", "content": content})])?;
        Ok(Step::Corrected)
    }

    fn answer(&mut self, said: &[Value], mut answers: Vec<Value>) -> Result<()> {
        answers.iter_mut().for_each(secrets::redact_json);
        self.client.record(json!({"sent": answers}))?;
        self.messages.extend_from_slice(said);
        self.messages.extend(answers);
        Ok(())
    }
}
