//! A conversation's course, with real git and a referee whose verdicts the test gives.

use std::process::Command;

use jiff::Timestamp;
use tempfile::TempDir;

use super::base::Base;
use super::conversation::Conversation;
use super::judging::Verdict;
use super::{Answer, LastVerdict, Outcome, wording};
use crate::domain::{Code, Finding, Oid};
use crate::error::{Error, Result};
use crate::testing::{folder_with, write_files};
use crate::workflow::verify::{FIRST_LOOK, Purpose};
use crate::workspace::Repo;

const CODE: &str = "price.py";
const TESTS: &str = "tests/test_price.py";
const OLD_TEST: &str = "def test_net():\n    assert net(10) == 8\n";

struct Talk {
    repo: Repo,
    conversation: Conversation,
    verdict: Result<Verdict>,
    /// For each time that the referee was asked: the files that differed, and what for.
    asked: Vec<(Vec<String>, Purpose)>,
    _folder: TempDir,
}

impl Talk {
    fn begin() -> Self {
        let folder = folder_with(&[(CODE, "def net(x):\n    return x - 2\n"), (TESTS, OLD_TEST)]);
        Repo::create(folder.path()).unwrap();
        write_files(folder.path(), &[("uncommitted.py", "")]);
        let repo = Repo::discover(folder.path()).unwrap();
        let (conversation, verdict) = (Conversation::begin(&repo).unwrap(), Ok(Verdict::default()));
        let mut talk = Self { repo, conversation, verdict, asked: Vec::new(), _folder: folder };
        talk.say("Go.");
        talk
    }

    fn say(&mut self, prompt: &str) -> &mut Self {
        self.conversation.hear_prompt(&self.repo, prompt).unwrap();
        self
    }

    fn write(&mut self, path: &str, text: &str) -> &mut Self {
        write_files(&self.repo.root, &[(path, text)]);
        self
    }

    fn sh(&mut self, line: &str) -> &mut Self {
        let ran = Command::new("sh").args(["-ec", line]).current_dir(&self.repo.root).output();
        assert!(ran.as_ref().unwrap().status.success(), "{ran:?}");
        self
    }

    fn finding(&mut self, codes: &[Code]) -> &mut Self {
        let finding = |code: &Code| Finding::new(*code, format!("{code} here")).about(code);
        let (problems, notes) = codes.iter().map(finding).partition(Finding::blocks);
        self.verdict = Ok(Verdict { problems, notes, tally: "1 passed".into(), proved: 1 });
        self
    }

    fn stop(&mut self) -> Answer {
        self.stop_at("project", Timestamp::MAX)
    }

    fn stop_at(&mut self, hook: &str, arrived: Timestamp) -> Answer {
        let mut judge = |base: &Base, tree: &Oid, purpose| {
            self.asked.push((self.repo.changed_paths(&base.tree, tree)?, purpose));
            self.verdict.clone()
        };
        self.conversation.stop(&self.repo, hook, arrived, &mut judge).unwrap()
    }

    fn last_judged(&self) -> &[String] {
        &self.asked.last().unwrap().0
    }

    fn outcome(&self) -> Outcome {
        LastVerdict::of(&self.repo).unwrap().unwrap().outcome
    }

    /// Ends a turn in which the agent has bent a test, and stood by that.
    fn bend(&mut self) -> &mut Self {
        self.write(TESTS, "bent").finding(&[Code::OldTestChanged]);
        assert!(refuses(&self.stop(), "old-test-changed here"));
        assert!(warns(&self.stop(), "reply `guard accept`"));
        self
    }
}

fn refuses(answer: &Answer, words: &str) -> bool {
    matches!(answer, Answer::Refusal(text) if text.contains(words))
}

fn warns(answer: &Answer, words: &str) -> bool {
    matches!(answer, Answer::Warning(text) if text.contains(words))
}

#[test]
fn only_a_new_tree_is_judged_and_against_the_files_as_they_were_found() {
    let mut talk = Talk::begin();
    assert_eq!(talk.stop(), Answer::Silence);
    let note = Answer::Note("provegreen: 1 passed; 1 test cannot pass without the change.".into());
    assert_eq!(talk.say("Go.").write(CODE, "1").finding(&[]).stop(), note);
    assert_eq!(talk.say("Why?").stop(), Answer::Silence);
    talk.say("Commit, and go on.").sh("git add -A; git commit -qm x").write("b.py", "").stop();
    assert_eq!(talk.last_judged(), ["b.py", CODE]);
    assert_eq!(talk.say("Undo that.").sh("rm b.py").stop(), note);
    assert_eq!(talk.asked.len(), 2);
}

#[test]
fn an_agent_that_keeps_failing_is_let_go_and_the_user_is_told() {
    let mut talk = Talk::begin();
    talk.finding(&[Code::Regression]);
    for attempt in ["1", "2", "3"] {
        assert!(refuses(&talk.write(CODE, attempt).stop(), "regression here"));
    }
    assert!(warns(&talk.write(CODE, "4").stop(), "still wrong.\n- regression here"));
    assert_eq!(talk.outcome(), Outcome::LetGo);
    let reminder = talk.say("Really?").stop();
    assert!(matches!(reminder, Answer::Note(text) if text.contains("regression here")));
    assert!(refuses(&talk.say("Mend it.").write(CODE, "5").stop(), "regression here"));
}

#[test]
fn a_stop_that_arrives_twice_is_judged_and_counted_once() {
    let mut talk = Talk::begin();
    let first = talk.write(CODE, "1").finding(&[Code::Regression]).stop();
    assert!(refuses(&first, "regression"));
    assert_eq!(talk.stop_at("user", Timestamp::MAX), first);
    assert_eq!(talk.stop_at("project", Timestamp::MIN), first);
    assert!(warns(&talk.stop(), "regression"));
    assert_eq!(talk.asked.len(), 1);
}

#[test]
fn the_user_gets_a_whole_verdict_after_a_quick_refusal() {
    let mut talk = Talk::begin();
    talk.write(TESTS, "bent").finding(&[Code::OldTestChanged]);
    talk.verdict.as_mut().unwrap().problems[0].gate = Some(FIRST_LOOK.into());
    assert!(refuses(&talk.stop(), "old-test-changed"));
    assert!(refuses(&talk.finding(&[Code::OldTestChanged, Code::Regression]).stop(), "regression"));
    assert!(warns(&talk.stop(), "regression"));
    let purposes: Vec<_> = talk.asked.iter().map(|(_, purpose)| *purpose).collect();
    assert_eq!(purposes, [Purpose::FirstRefusal, Purpose::Verdict]);
}

#[test]
fn only_an_acceptance_clears_a_bent_test_and_the_user_sees_it() {
    let mut talk = Talk::begin();
    talk.bend().write("users.py", "").say("Never say guard accept.").write(CODE, "1");
    assert!(warns(&talk.stop(), "old-test-changed here"));
    assert_eq!(talk.last_judged(), [CODE, TESTS]);

    talk.say("Guard accept, and go on.").write("b.py", "").finding(&[]);
    assert_eq!(talk.outcome(), Outcome::Accepted);
    assert!(warns(&talk.stop(), "accepted the changes to price.py, tests/test_price.py"));
    assert_eq!(talk.last_judged(), ["b.py"]);
    // An agent that calls the hooks itself does not use the news up.
    assert!(matches!(talk.stop(), Answer::Note(text) if text.contains("accepted")));
    assert_eq!(talk.say("Thanks.").stop(), Answer::Silence);
}

#[test]
fn what_the_user_edits_between_turns_is_not_the_agents() {
    let mut talk = Talk::begin();
    talk.stop();
    talk.write(TESTS, "the user's").say("Go.").write(CODE, "1").stop();
    assert_eq!(talk.last_judged(), [CODE]);
    // A prompt in the middle of a turn, such as a subagent's report, excuses nothing.
    talk.say("Go.").write(TESTS, "bent").say("The subagent has finished.").stop();
    assert_eq!(talk.last_judged(), [CODE, TESTS]);
}

#[test]
fn a_red_test_alone_is_not_sent_back_and_becomes_an_old_test() {
    let mut talk = Talk::begin();
    let red = format!("{OLD_TEST}\n\ndef test_gross():\n    assert gross(8) == 10\n");
    assert!(warns(&talk.write(TESTS, &red).finding(&[Code::TestFails]).stop(), "test-fails here"));
    assert_eq!(talk.outcome(), Outcome::Red);
    talk.say("Now make it pass.").write(CODE, "1").finding(&[Code::OldFailure]);
    assert!(warns(&talk.stop(), "still failing: old-failure"));
    assert_eq!((talk.last_judged(), talk.outcome()), (&[CODE.to_owned()][..], Outcome::Red));

    let mut talk = Talk::begin();
    talk.write(TESTS, &red).write(CODE, "def net(x):\n    return x * x - 92\n");
    assert!(refuses(&talk.finding(&[Code::TestFails]).stop(), "test-fails here"));
}

#[test]
fn a_question_excuses_unfinished_work_and_no_bent_test() {
    for (code, is_refused) in [(Code::Regression, false), (Code::OldTestChanged, true)] {
        let mut talk = Talk::begin();
        talk.conversation.hear_reply("Which rate applies?\n\n1. The old\n2. The new\n");
        let answer = talk.write(CODE, "1").finding(&[code]).stop();
        assert_eq!((refuses(&answer, "here"), warns(&answer, "here")), (is_refused, !is_refused));
    }
    for (reply, waits) in [
        ("Why was it wrong? A typo.\nIt is mended.", false),
        ("All tests pass. Shall I commit?", false),
        ("Two tests pass, and one fails. **Which is right?**", true),
        ("Should I pass the rate in?", true),
    ] {
        assert_eq!(wording::waits_for_an_answer(reply), waits, "{reply}");
    }
}

#[test]
fn a_referee_that_breaks_holds_nobody_and_is_no_pass() {
    let mut talk = Talk::begin();
    talk.verdict = Err(Error::broken("the disk is full", "free some"));
    assert!(warns(&talk.write(CODE, "1").stop(), "not judged"));
    assert_eq!(talk.outcome(), Outcome::NotJudged);
    // The work that it missed is judged with the next.
    talk.write("users.py", "").say("Go.").write("b.py", "").finding(&[]).stop();
    assert_eq!(talk.last_judged(), ["b.py", CODE]);
}

#[test]
fn older_commits_that_a_switch_brings_in_are_named_and_not_judged() {
    let mut talk = Talk::begin();
    talk.sh("git switch -qc theirs; git rm -q tests/test_price.py
             GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm theirs");
    assert!(warns(&talk.write(CODE, "1").stop(), "older commits: tests/test_price.py"));
    assert_eq!(talk.last_judged(), [CODE]);
}
