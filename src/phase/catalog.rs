//! The phases. Cheap gates come first, and the whole suite last.

use super::{Gate, OnTampering, Phase, Writes, briefing, exam, green, measure, probe, red, suite};
use crate::domain::Role;
use crate::journal::Outcome;

pub const RED: Phase = Phase {
    name: "red",
    role: Role::TestWriter,
    writes: Writes::Tests,
    commit_type: Some("test"),
    on_tampering: OnTampering::Stop,
    when_exhausted: Outcome::Refused,
    exits: &[],
    attempts: 3,
    brief: briefing::test_writer,
    gates: &[
        Gate { name: "only tests", check: red::bounds },
        Gate { name: "assertions", check: red::sound },
        Gate { name: "valid red", check: red::valid },
        Gate { name: "criteria", check: red::criteria },
        Gate { name: "old tests", check: red::old_tests },
    ],
};

const FROZEN: Gate = Gate { name: "frozen tests", check: green::frozen };
const TARGETS: Gate = Gate { name: "new tests", check: green::targets };
const CHECKS: Gate = Gate { name: "checks", check: green::checks };
const GENUINE: Gate = Gate { name: "genuine", check: probe::genuine };
const ALONE: Gate = Gate { name: "each alone", check: probe::alone };
const EXAM: Gate = Gate { name: "exam", check: exam::gate };
const SUITE: Gate = Gate { name: "whole suite", check: suite::gate };
const COVERAGE: Gate = Gate { name: "coverage", check: measure::gate };
const HELPERS: Gate = Gate { name: "helpers", check: green::helpers };

pub const GREEN: Phase = Phase {
    name: "green",
    role: Role::Implementer,
    writes: Writes::Code,
    commit_type: Some("feat"),
    attempts: 5,
    brief: briefing::implementer,
    gates: &[FROZEN, TARGETS, CHECKS, GENUINE, ALONE, EXAM, SUITE, COVERAGE],
    ..RED
};

pub const REFACTOR: Phase = Phase {
    name: "refactor",
    role: Role::Refactorer,
    writes: Writes::Code,
    commit_type: Some("refactor"),
    attempts: 2,
    brief: briefing::refactorer,
    gates: &[FROZEN, TARGETS, HELPERS, CHECKS, GENUINE, ALONE, EXAM, SUITE],
    ..RED
};
