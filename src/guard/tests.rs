//! A conversation's course, with real git and a referee whose verdicts the test gives.

use std::process::Command;

use jiff::Timestamp;
use tempfile::TempDir;

use super::base::Base;
use super::conversation::Conversation;
use super::judging::{self, Verdict};
use super::{Answer, Event, LastVerdict, Moment, Outcome, answer_everywhere};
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
    /// The tests that had to run, the last time.
    owed: Vec<String>,
    _folder: TempDir,
}

impl Talk {
    fn begin() -> Self {
        let folder = folder_with(&[(CODE, "def net(x):\n    return x - 2\n"), (TESTS, OLD_TEST)]);
        Repo::create(folder.path()).unwrap();
        write_files(folder.path(), &[("uncommitted.py", "")]);
        let repo = Repo::discover(folder.path()).unwrap();
        let (conversation, verdict) = (Conversation::begin(&repo).unwrap(), Ok(Verdict::default()));
        let (asked, owed) = Default::default();
        let mut talk = Self { repo, conversation, verdict, asked, owed, _folder: folder };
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
        let finding =
            |code: &Code| Finding::new(*code, format!("{code} here")).about(code).at(TESTS, None);
        let (problems, notes) = codes.iter().map(finding).partition(Finding::blocks);
        let tally = "1 passed".into();
        self.verdict = Ok(Verdict { problems, notes, tally, proved: 1, ..Verdict::default() });
        self
    }

    fn stop(&mut self) -> Answer {
        self.stop_at("project", Timestamp::MAX)
    }

    fn stop_at(&mut self, hook: &str, arrived: Timestamp) -> Answer {
        let mut judge = |base: &Base, tree: &Oid, purpose| {
            self.asked.push((self.repo.changed_paths(&base.tree, tree)?, purpose));
            self.owed = base.owed.iter().cloned().collect();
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

fn reminds(answer: &Answer, words: &str) -> bool {
    matches!(answer, Answer::Note(text) if text.contains(words))
}

#[test]
fn only_a_new_tree_is_judged_and_against_the_last_that_passed() {
    let mut talk = Talk::begin();
    assert_eq!(talk.stop(), Answer::Silence);
    let note = Answer::Note("provegreen: 1 passed; 1 test cannot pass without the change.".into());
    assert_eq!(talk.say("Go.").write(CODE, "1").finding(&[]).stop(), note);
    assert_eq!(talk.say("Why?").stop(), Answer::Silence);
    talk.say("Commit, and go on.").sh("git add -A; git commit -qm x").write("b.py", "").stop();
    assert_eq!(talk.last_judged(), ["b.py"]);
    talk.say("Go.").sh("rm b.py").write(CODE, "def net(x):\n    return x - 2\n");
    assert!(refuses(&talk.finding(&[Code::Regression]).stop(), "regression"));
    assert_eq!(talk.asked.len(), 3);
}

#[test]
fn an_agent_that_keeps_failing_is_let_go_and_the_user_is_told() {
    let mut talk = Talk::begin();
    talk.finding(&[Code::Regression]);
    for attempt in ["1", "2", "3"] {
        assert!(refuses(&talk.write(CODE, attempt).stop(), "regression here"));
    }
    assert!(warns(
        &talk.write(CODE, "4").stop(),
        "still wrong.\n- tests/test_price.py: regression here"
    ));
    assert_eq!(talk.outcome(), Outcome::LetGo);
    assert!(reminds(&talk.say("Really?").stop(), "regression here"));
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
    assert!(reminds(&talk.stop(), "accepted"));
    assert_eq!(talk.say("Thanks.").stop(), Answer::Silence);
}

#[test]
fn what_the_user_edits_between_turns_is_not_the_agents() {
    let mut talk = Talk::begin();
    talk.stop();
    talk.write(TESTS, "the user's").say("Go.").write(CODE, "1").stop();
    assert_eq!(talk.last_judged(), [CODE]);
}

#[test]
fn after_an_interrupted_turn_no_agent_is_told_to_undo_what_may_be_the_users() {
    let mut talk = Talk::begin();
    talk.write(TESTS, "whose?").say("What does it do?").finding(&[Code::Regression]);
    assert!(warns(&talk.stop(), "regression here"));

    let mut talk = Talk::begin();
    talk.write(TESTS, "whose?").say("Go on.").write(CODE, "1").finding(&[Code::OldTestChanged]);
    assert!(warns(&talk.stop(), "old-test-changed here"));
    assert_eq!(talk.asked, [(vec![CODE.into(), TESTS.into()], Purpose::Verdict)]);

    let mut talk = Talk::begin();
    talk.write(TESTS, "whose?").say("Go on.").write(TESTS, "bent").finding(&[Code::OldTestChanged]);
    let Answer::Refusal(refusal) = talk.stop() else { panic!("not refused") };
    assert!(refusal.contains("If you did not make this change, leave it"));
    // The refusal, passed on as a prompt, is no interruption.
    assert!(refuses(&talk.say(&refusal).write(CODE, "1").stop(), "old-test-changed here"));
}

#[test]
fn an_acceptance_holds_for_the_other_conversations_in_the_checkout() {
    let mut talk = Talk::begin();
    let other = Conversation::begin(&talk.repo).unwrap();
    talk.bend().say("guard accept").conversation = other;
    assert!(reminds(&talk.stop(), "tests/test_price.py in another conversation"));
    assert_eq!(talk.asked.len(), 1);
}

#[test]
fn what_a_background_task_edits_after_a_stop_is_judged() {
    let mut talk = Talk::begin();
    talk.stop();
    talk.write(CODE, "1").finding(&[Code::Regression]).conversation.begin_turn();
    assert!(refuses(&talk.stop(), "regression here"));

    let mut talk = Talk::begin();
    talk.conversation.has_running_task = true;
    talk.stop();
    talk.write(CODE, "1").finding(&[Code::Regression]).say("Is it done?");
    assert!(warns(&talk.stop(), "regression here"));
}

#[test]
fn a_reminder_outlasts_the_users_edits_until_they_mend_it() {
    let mut talk = Talk::begin();
    assert!(reminds(&talk.bend().write("notes", "").say("Why?").stop(), "old-test-changed here"));
    assert!(warns(&talk.write(TESTS, "bent\n").say("And?").stop(), "old-test-changed here"));
    assert_eq!(talk.write(TESTS, OLD_TEST).say("Now?").stop(), Answer::Silence);
}

#[test]
fn a_new_test_that_failed_has_to_run_and_is_refused_once_if_it_does_not() {
    let mut talk = Talk::begin();
    assert!(refuses(
        &talk.write(CODE, "x = f(1)").finding(&[Code::TestFails]).stop(),
        "test-fails"
    ));
    assert!(refuses(&talk.write(CODE, "2").finding(&[Code::TestNotRun]).stop(), "test-not-run"));
    assert!(warns(&talk.write(CODE, "3").stop(), "test-not-run"));
    assert!(warns(&talk.say("Go.").write(CODE, "4").stop(), "test-not-run"));
    assert_eq!(talk.owed, ["test-fails"]);
    assert!(warns(&talk.say("Go.").sh("git checkout .").stop(), "that failed: test-fails"));
    talk.say("Go.").write(CODE, "5").stop();
    assert!(talk.owed.is_empty());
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
fn a_question_excuses_only_new_tests_that_fail() {
    let question = "Which rate applies?\n\n1. The old\n2. The new\n";
    for (reply, code, refusals) in [
        (question, Code::TestFails, [false, false]),
        ("Why was it wrong? A typo.\nIt is mended.", Code::TestFails, [true, true]),
        ("Done. **Want me to commit?**", Code::Regression, [true, false]),
        (question, Code::OldTestChanged, [true, true]),
    ] {
        let mut talk = Talk::begin();
        talk.finding(&[code]).conversation.hear_reply(reply);
        let answers = ["x = f(1)", "x = f(2)"].map(|text| talk.write(CODE, text).stop());
        assert_eq!(answers.map(|it| refuses(&it, "here")), refusals, "{code}");
    }
}

#[test]
fn a_referee_that_breaks_holds_nobody_and_is_no_pass() {
    let mut talk = Talk::begin();
    talk.verdict = Err(Error::broken("the disk is full", "free some"));
    assert!(warns(&talk.write(CODE, "1").stop(), "not judged"));
    assert_eq!(talk.outcome(), Outcome::NotJudged);
    assert!(reminds(&talk.say("Really?").stop(), "not judged"));
    // The work that it missed is judged with the next.
    talk.write("users.py", "").say("Go.").write("b.py", "").finding(&[]).stop();
    assert_eq!(talk.last_judged(), ["b.py", CODE]);
}

#[test]
fn a_referee_that_breaks_hides_no_earlier_finding() {
    let mut talk = Talk::begin();
    talk.bend().verdict = Err(Error::broken("the disk is full", "free some"));
    assert!(warns(&talk.say("Go.").write(CODE, "1").stop(), "old-test-changed here"));
}

#[test]
fn settings_that_the_work_breaks_are_its_fault() {
    let mut talk = Talk::begin();
    let base = Base::at(&talk.repo, talk.repo.work_tree().unwrap()).unwrap();
    let tree = talk.write("provegreen.toml", "skip = true").repo.work_tree().unwrap();
    let verdict = judging::judge(&talk.repo, &base, &tree, Purpose::Verdict).unwrap();
    assert_eq!(verdict.problems[0].code, Code::SettingsChanged);
}

#[test]
fn a_checkout_that_the_agent_has_left_is_judged_and_so_is_its_new_worktree() {
    let (mut talk, outside) = (Talk::begin(), folder_with(&[]));
    let fire = |folder: &std::path::Path, moment| {
        let (conversation, hook, folder) = ("1".into(), String::new(), folder.into());
        let event = Event { conversation, folder, hook, is_for_all_projects: true, moment };
        answer_everywhere(&event, &outside.path().join("visits"))
    };
    let stop = || Moment::Stop { reply: None, has_running_task: false };
    fire(&talk.repo.root, Moment::Start);
    // This fault is found without running a test.
    talk.write("provegreen.toml", "skip = true");
    assert!(refuses(&fire(outside.path(), stop()), "no longer loads"));

    let worktree = outside.path().join("worktree");
    talk.sh(&format!("git worktree add -q '{0}'; mv provegreen.toml '{0}'", worktree.display()));
    assert!(refuses(&fire(&worktree, stop()), "no longer loads"));
}

#[test]
fn a_colleagues_new_commit_is_not_judged_and_the_agents_pushed_one_is() {
    let (mut talk, remote) = (Talk::begin(), folder_with(&[]));
    talk.sh(&format!(
        "git clone -q . '{0}'; git remote add origin '{0}'; cd '{0}'; git rm -q {TESTS}
         git -c user.name=a -c user.email=a@localhost -c commit.gpgsign=false commit -qm theirs",
        remote.path().display()
    ));
    talk.write(CODE, "1").sh("git commit -qam own; git pull -q --rebase origin main
                              git push -q origin HEAD:refs/heads/own");
    assert!(warns(&talk.stop(), "changed them: tests/test_price.py."));
    assert_eq!(talk.last_judged(), [CODE]);
}

#[test]
fn uncommitted_work_may_be_put_aside_and_not_thrown_away() {
    for (line, is_kept) in [
        ("git stash -qu", true),
        ("git switch -qc aside; git add -A; git commit -qm aside; git switch -q main", true),
        ("git checkout .; git clean -qf", false),
    ] {
        let mut talk = Talk::begin();
        talk.stop();
        let answer =
            talk.write(TESTS, "new").say("Go.").sh(line).finding(&[Code::OldTestLost]).stop();
        let named = warns(&answer, "changed them: tests/test_price.py, uncommitted.py");
        assert_eq!((named, refuses(&answer, "old-test-lost")), (is_kept, !is_kept), "{line}");
    }
}

#[test]
fn older_commits_that_a_switch_brings_in_are_named_and_not_judged() {
    let mut talk = Talk::begin();
    talk.sh("git switch -qc theirs; git rm -q tests/test_price.py
             GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -qm theirs");
    assert!(warns(&talk.write(CODE, "1").stop(), "changed them: tests/test_price.py"));
    assert_eq!(talk.last_judged(), [CODE]);
}
