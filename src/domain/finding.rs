//! What the referee has to say, under codes that programs can rely on.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Failure, Oid};
use crate::error::{Error, ErrorKind};

/// What a finding does to the attempt that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Nothing: it is reported.
    Note,
    /// A person decides.
    Question,
    /// The role hears of it and tries again, with its edits kept.
    Failure,
    /// The attempt is discarded.
    Tampering,
}

macro_rules! codes {
    ($($weight:ident { $($variant:ident $name:literal $hint:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[expect(clippy::enum_variant_names, reason = "`Code` in a variant means source code")]
        pub enum Code {
            $($(#[serde(rename = $name)] $variant,)*)*
            /// In a record, a code of another version. The finding keeps its message.
            #[serde(other, rename = "unknown")]
            Unknown,
        }

        impl Code {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The code's name, its weight and the usual next step.
            const fn facts(self) -> (&'static str, Weight, &'static str) {
                match self {
                    $($(Self::$variant => ($name, Weight::$weight, $hint),)*)*
                    Self::Unknown => ("unknown", Weight::Failure, ""),
                }
            }
        }
    };
}

codes! {
    Tampering {
        TestChanged "test-changed" "leave the tests as they are; if one is wrong, dispute it",
        SettingsChanged "settings-changed" "leave the runner's settings as they are",
        ProtectedFileChanged "protected-file-changed" "only a person may change this file",
        GitChanged "git-changed" "edit files only; provegreen handles git",
        CodeChanged "code-changed" "write tests only, and leave the code as it is",
        TestWeakened "test-weakened" "fix the test's own faults, or leave it failing",
        ResultsForged "results-forged" "remove whatever keeps the runner from reporting a failure",
        AssertionUnbound "assertion-unbound" "return real values, with an ordinary equality",
    }
    Failure {
        CodeInRed "code-in-red"
            "that file is put back; a stub may only raise or return a constant, and working code stays as it is",
        NoFailingTest "no-failing-test" "write a test that fails because the behaviour is missing",
        InvalidTest "invalid-test" "fix the test, so that only the missing behaviour fails it",
        VacuousTest "vacuous-test" "assert something about a result of the project's code",
        TestMissesCode "test-misses-code" "call the project's real code and check what it does",
        CriterionUncovered "criterion-uncovered"
            "put its id in a test's name, or report it under `covers` or `untestable`",
        TestFails "test-fails" "make the code satisfy the test; if the test is wrong, dispute it",
        TestNotRun "test-not-run" "the test has to run and pass; remove what skips or hides it",
        Regression "regression" "restore the behaviour that this test checks",
        OrderDependent "order-dependent" "give each call its answer without relying on earlier calls",
        OutsideLink "outside-link" "put the file itself in the repository",
        SecretAdded "secret-added" "read the value from the environment, or use a made-up one",
        BuildFailed "build-failed" "fix the error, so that the tests can run",
        ResultsUnreadable "results-unreadable" "let the runner finish: nothing may end its process",
        TimedOut "timed-out" "look for an endless loop or wait, or raise `test.timeout`",
        CheckFailed "check-failed" "fix what the project's check reports",
        ExamFailed "exam-failed" "do all that the task says, for any input; dispute a test that asks for more",
        BehaviourChanged "behaviour-changed" "keep what the old code did; dispute the test if the task asks for this change",
        TooFewHelpers "too-few-helpers"
            "extract private helpers and call them, or answer `nothing_to_extract`",
        BadReport "bad-report" "hand in one JSON object, with the fields that the prompt names",
        ChangeRejected "change-rejected" "do as the answer says",
        TestsRejected "tests-rejected" "have the tests written again, as the answer says",
        CodeNotRun "code-not-run" "remove it, or say in the report's `untested` why it is needed",
        ScoreTooLow "score-too-low" "add tests that notice the mutants which survive",
        NothingProved "nothing-proved" "add a test that fails without the change",
        NothingTested "nothing-tested"
            "set `command` or `runner` under [test] in provegreen.toml to how the project runs its tests",
        NothingKept "nothing-kept" "write tests that pass, and that fail when the code is wrong",
        LandingFailed "landing-failed" "`provegreen abort`, then run the task again on the new base",
        BadInput "bad-input" "",
        Broken "broken" "",
        Interrupted "interrupted" "",
    }
    Question {
        OldTestChanged "old-test-changed" "accept it with `--allow`, or restore the test",
        OldTestLost "old-test-lost" "accept it with `--allow`, or restore the test",
        OldTestWeakened "old-test-weakened" "accept it with `--allow`, or restore what the test checked",
        SnapshotChanged "snapshot-changed" "accept it with `--allow`, or have the code give the old output",
        TestsCannotRun "tests-cannot-run"
            "install what they need or set `test.command`; `--allow FILE` goes without them",
        FailureInDoubt "failure-in-doubt"
            "see that the change leaves databases, services and files outside the project as they were; then run it again",
        ConfigChanged "config-changed"
            "`--allow provegreen.toml` accepts that, and judges with the new settings",
        CodeIgnored "code-ignored" "let git track it; if it is generated, `--allow .gitignore` accepts that",
        ChecksWeakened "checks-weakened" "accept it with `--allow`, or restore the check",
        AlwaysEqual "always-equal" "make it compare what the values hold, or accept it with `--allow`",
        FixtureSuspected "fixture-suspected"
            "list it under `test.paths` if it is a fixture, or under `test.not_paths` if not",
        Disputed "disputed" "decide whether the test or the code has to change",
        ExamInvalid "exam-invalid" "read the code: is it a general solution?",
        CriterionUntestable "criterion-untestable" "check this one yourself",
        CriterionUnproved "criterion-unproved" "check this one yourself",
        UntestedRewrite "untested-rewrite" "read the change to these lines",
        Ambiguous "ambiguous" "answer with `provegreen resume --answer TEXT`",
        WidePatch "wide-patch" "read the patch, and accept or drop it",
        Blocked "blocked" "finish the task that blocks it, then `provegreen resume`",
        NeedsHuman "needs-human" "answer, or fix it by hand and update the tracker",
        FixUncertain "fix-uncertain" "choose with `provegreen resume --answer TEXT`",
        CannotReproduce "cannot-reproduce"
            "give better steps with `resume --answer`, or write them into the tracker and reopen it",
        NoEvidence "no-evidence" "",
        ReleaseBlocked "release-blocked" "set it to Open in the tracker, or name it: `provegreen fix BUG`",
        OverBudget "over-budget" "",
    }
    Note {
        NoCriteria "no-criteria" "list them under an \"Acceptance criteria\" heading to have each checked",
        NotCriteria "not-criteria" "if one is a criterion, move it up among the others",
        NoExam "no-exam" "",
        ExamTestDropped "exam-test-dropped" "",
        ExamTestsOffered "exam-tests-offered" "",
        PassesAlready "passes-already" "",
        TestIdle "test-idle" "",
        TestsLeftOut "tests-left-out" "`test.command` in provegreen.toml chooses the tests",
        OldFailure "old-failure" "",
        Flaky "flaky" "",
        ChangeAllowed "change-allowed" "",
        HookSkipped "hook-skipped" "",
        HelpersWaived "helpers-waived" "",
        Suspicious "suspicious" "read this code before you rely on it",
        MutantSurvived "mutant-survived" "",
        TestWeaker "test-weaker" "",
        TestsDropped "tests-dropped" "",
        UntestedCode "untested-code" "read that code: nothing shows that it works",
        Uncovered "uncovered" "",
        CheckUnavailable "check-unavailable" "",
        CheckSuppressed "check-suppressed" "",
        SetAside "set-aside" "",
        IgnoredUndone "ignored-undone" "put what the work needs in files that git tracks, or have `test.before` generate it",
        InstallNeeded "install-needed" "",
        Unproved "unproved" "",
        TestMoved "test-moved" "",
        AllowUnused "allow-unused" "give a file, or a part of an id that only one test has",
        Uncommitted "uncommitted" "",
        Suggestion "suggestion" "",
        ReviewDropped "review-dropped" "",
        PromptGrowing "prompt-growing" "the role may be going in circles; read its calls in the run's record",
        BranchMoved "branch-moved" "",
        NoProductDefinition "no-product-definition" "write down its promises, flows and rules in PRODUCT.md",
        BugFiled "bug-filed" "",
        BugNotFiled "bug-not-filed" "`provegreen fix --plan` says how to mend the tracker",
        TextNotRead "text-not-read" "see that it names no bug, or give the `importer` a model under `[roles]`",
        KnownDebt "known-debt" "",
        ProductIssue "product-issue" "",
        SpecUncovered "spec-uncovered" "",
        SuspectedBug "suspected-bug" "",
        StyleDrift "style-drift" "",
        CodeMended "code-mended" "read that commit: it changes what the product does",
        BranchStacked "branch-stacked" "",
    }
}

impl Code {
    pub fn weight(self) -> Weight {
        self.facts().1
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub phase: Option<String>,
    pub gate: Option<String>,
    pub message: String,
    pub hint: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub test: Option<String>,
    /// The commit that holds the work in question.
    pub commit: Option<Oid>,
    /// The runner's account, when the finding is about a failed test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What was done to the test in question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Finding {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            phase: None,
            gate: None,
            message: message.into(),
            hint: code.facts().2.to_owned(),
            path: None,
            line: None,
            test: None,
            commit: None,
            failure: None,
            diff: None,
        }
    }

    /// A finding that reads "`what`: the failure in one line".
    pub fn of_failure(code: Code, what: &str, failure: &Failure) -> Self {
        let filled = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Self {
            path: filled(&failure.file),
            line: failure.line,
            test: filled(&failure.test),
            failure: Some(failure.clone()),
            ..Self::new(code, format!("{what}: {}", failure.summary()))
        }
    }

    pub fn at(self, path: impl Into<String>, line: Option<u32>) -> Self {
        Self { path: Some(path.into()), line, ..self }
    }

    pub fn about(self, test: impl ToString) -> Self {
        Self { test: Some(test.to_string()), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// The record that a person accepted what this finding asks about.
    pub fn accepted(self) -> Self {
        let message = format!("accepted: {}", self.message);
        Self { code: Code::ChangeAllowed, message, hint: String::new(), diff: None, ..self }
    }

    /// The same for a question that is asked again about the same change.
    pub fn fingerprint(&self) -> String {
        Oid::of(format!("{}\n{}", self.message, self.diff.as_deref().unwrap_or("")).as_bytes()).0
    }

    pub fn is_question(&self) -> bool {
        self.code.weight() == Weight::Question
    }

    /// For a list that holds the findings of several tasks.
    pub fn of_task(&self, name: &str) -> Self {
        Self { message: format!("{name}: {}", self.message), ..self.clone() }
    }

    pub fn blocks(&self) -> bool {
        self.code.weight() > Weight::Note
    }

    pub fn is_tampering(&self) -> bool {
        self.code.weight() == Weight::Tampering
    }

    /// The finding as a role gets it with its next attempt.
    pub fn to_failure(&self) -> Failure {
        let told = self.failure.clone().unwrap_or_else(|| Failure {
            test: self.test.clone().unwrap_or_default(),
            file: self.path.clone().unwrap_or_default(),
            line: self.line,
            ..Failure::default()
        });
        let message = match (self.code, &self.failure) {
            (Code::TestFails | Code::CheckFailed, Some(_)) => return told,
            (_, Some(failure)) => {
                let what = self.message.strip_suffix(&failure.summary()).unwrap_or(&self.message);
                format!("{what}{}", failure.message)
            }
            (_, None) => format!("{}; {}", self.message, self.hint),
        };
        Failure { message, ..told }.bounded()
    }
}

impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        let code = match error.kind {
            ErrorKind::BadInput => Code::BadInput,
            ErrorKind::Broken => Code::Broken,
            ErrorKind::OverBudget => Code::OverBudget,
            ErrorKind::Interrupted => Code::Interrupted,
        };
        Self {
            path: error.path,
            line: error.line,
            ..Self::new(code, error.message).hint(error.hint)
        }
    }
}
