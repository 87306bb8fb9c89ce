//! The phases. Cheap gates come first, and the whole suite last.

use crate::briefing;
use crate::domain::Role;
use crate::gate::{
    checks, cover, criteria, exam, green, more_tests, mutants, old_tests, pins, probe, red,
    specified, suite,
};
use crate::journal::Outcome;
use crate::phase::{Gate, OnTampering, Phase};
use crate::session::{RED_PHASE, Writes};

pub const RED: Phase = Phase {
    name: RED_PHASE,
    role: Role::TestWriter,
    writes: Writes::Tests,
    commit_type: Some("test"),
    on_tampering: OnTampering::Stop,
    when_exhausted: Outcome::Refused,
    hears_disputes: true,
    exits: &[],
    attempts: 3,
    brief: briefing::test_writer,
    gates: &[BOUNDS, SOUND, VALID, CRITERIA, OLD_TESTS],
};

const BOUNDS: Gate = Gate { name: "only tests", check: red::bounds };
const SOUND: Gate = Gate { name: "assertions", check: red::sound };
const VALID: Gate = Gate { name: "valid red", check: red::valid };
const CRITERIA: Gate = Gate { name: "criteria", check: red::criteria };
const OLD_TESTS: Gate = Gate { name: "old tests", check: old_tests::gate };
const FROZEN: Gate = Gate { name: "frozen tests", check: green::frozen };
const TARGETS: Gate = Gate { name: "new tests", check: green::targets };
const CHECKS: Gate = Gate { name: "checks", check: checks::gate };
const GENUINE: Gate = Gate { name: "genuine", check: probe::genuine };
const ALONE: Gate = Gate { name: "each alone", check: probe::alone };
const EXAM: Gate = Gate { name: "exam", check: exam::gate };
const SUITE: Gate = Gate { name: "whole suite", check: suite::gate };
const OLD_FORMS: Gate = Gate { name: "old tests", check: suite::old_tests };
const ALL_RUNS: Gate = Gate { name: "all code runs", check: mutants::all_code_runs };
const OPEN_CRITERIA: Gate = Gate { name: "criteria", check: criteria::gate };
const PINS: Gate = Gate { name: "old lines", check: pins::gate };
const COVERAGE: Gate = Gate { name: "coverage", check: suite::coverage };
const HELPERS: Gate = Gate { name: "helpers", check: green::helpers };

pub const GREEN: Phase = Phase {
    name: "green",
    role: Role::Implementer,
    writes: Writes::Code,
    commit_type: Some("feat"),
    attempts: 5,
    brief: briefing::implementer,
    gates: &[
        FROZEN,
        TARGETS,
        CHECKS,
        GENUINE,
        ALONE,
        EXAM,
        SUITE,
        OLD_FORMS,
        ALL_RUNS,
        PINS,
        OPEN_CRITERIA,
        COVERAGE,
    ],
    ..RED
};

pub const REFACTOR: Phase = Phase {
    name: "refactor",
    role: Role::Refactorer,
    writes: Writes::Code,
    commit_type: Some("refactor"),
    attempts: 2,
    brief: briefing::refactorer,
    gates: &[
        FROZEN, TARGETS, HELPERS, CHECKS, GENUINE, ALONE, EXAM, SUITE, OLD_FORMS, ALL_RUNS, PINS,
    ],
    ..RED
};

pub const UNATTENDED_RED: Phase = Phase {
    on_tampering: OnTampering::SpendAnAttempt,
    when_exhausted: Outcome::Waiting,
    gates: &[
        BOUNDS,
        SOUND,
        Gate { name: "per function", check: more_tests::assertions_per_function },
        VALID,
        CRITERIA,
        OLD_TESTS,
    ],
    ..RED
};

/// Without coverage, which the review measures.
pub const UNATTENDED_GREEN: Phase = Phase {
    on_tampering: OnTampering::SpendAnAttempt,
    gates: &[
        FROZEN,
        TARGETS,
        CHECKS,
        GENUINE,
        ALONE,
        EXAM,
        SUITE,
        OLD_FORMS,
        ALL_RUNS,
        PINS,
        OPEN_CRITERIA,
    ],
    ..GREEN
};

pub const CROSS_CHECK: Phase =
    Phase { name: "cross-check", role: Role::CrossChecker, commit_type: None, ..UNATTENDED_GREEN };

pub const REVIEW_PATCH: Phase =
    Phase { role: Role::Reviewer, gates: UNATTENDED_GREEN.gates, ..REFACTOR };

pub const MORE_TESTS: Phase = Phase {
    name: "more-tests",
    writes: Writes::PassingTests,
    gates: &[
        BOUNDS,
        SOUND,
        Gate { name: "valid tests", check: more_tests::valid },
        Gate { name: "wanted lines", check: more_tests::reach },
        OLD_TESTS,
        Gate { check: more_tests::checks, ..CHECKS },
        Gate { check: more_tests::genuine, ..GENUINE },
        Gate { check: more_tests::whole_suite, ..SUITE },
        OLD_FORMS,
    ],
    ..UNATTENDED_RED
};

const ONLY_NEW_TESTS: Gate = Gate { name: "only tests", check: cover::only_new_tests };
const NOT_WEAKENED: Gate = Gate { name: "not weakened", check: cover::not_weakened };
const FILTERED: Gate = Gate { name: "kept tests", check: cover::as_filtered };
const ALL_PASS: Gate = Gate { name: "new tests", check: cover::all_pass };

/// `cover`'s writers. Each of their tests is judged later, and alone.
pub const WRITE: Phase = Phase {
    name: "write",
    role: Role::Writer,
    commit_type: None,
    on_tampering: OnTampering::SpendAnAttempt,
    brief: |_, _, brief| Ok(brief),
    gates: &[ONLY_NEW_TESTS, Gate { name: "written", check: cover::some_test }],
    ..RED
};

pub const MEND: Phase = Phase {
    name: "mend",
    role: Role::Executor,
    hears_disputes: false,
    gates: &[ONLY_NEW_TESTS, NOT_WEAKENED, Gate { check: cover::all_mended, ..ALL_PASS }],
    ..WRITE
};

/// The executor is called only if the tests that are left fail one of these.
pub const KEEP: Phase = Phase {
    name: "cover",
    writes: Writes::PassingTests,
    gates: &[ONLY_NEW_TESTS, NOT_WEAKENED, FILTERED, ALL_PASS, CHECKS, SUITE, OLD_FORMS],
    ..MEND
};

/// `fix`'s test-engineer. Its criteria are cases of the test specification.
pub const TEST_CASES: Phase = Phase {
    name: "cases",
    role: Role::TestEngineer,
    hears_disputes: false,
    brief: briefing::test_writer,
    gates: &[ONLY_NEW_TESTS, Gate { name: "cases", check: specified::gate }],
    ..WRITE
};

pub(super) fn round_name(phase: &str, round: u32) -> String {
    if round == 1 { phase.to_owned() } else { format!("{phase}{round}") }
}
