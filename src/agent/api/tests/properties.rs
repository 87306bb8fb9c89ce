//! Replies that no careful model would give.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Scene, WIRES, says};

const TOOLS: &[&str] = &["read", "edit", "write", "search", "list", "", "读"];
const FIELDS: &[&str] = &["path", "old", "new", "content", "pattern", "start", "end"];
const TEXTS: &[&str] = &[
    "src/a.py",
    "tests/test_a.py",
    "./tests/../tests/test_a.py",
    "../out",
    "src",
    "",
    "x",
    "(",
    "\0",
];

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        6 => select(TEXTS).prop_map(Value::from),
        1 => ".{0,8}".prop_map(Value::from),
        1 => select(vec![json!(null), json!(0), json!(-1), json!(u64::MAX), json!(1e300), json!([[]])]),
    ]
}

fn arguments() -> impl Strategy<Value = Value> {
    let fields = prop::collection::vec(value(), FIELDS.len());
    let object = fields.prop_map(|values| FIELDS.iter().copied().zip(values).collect());
    prop_oneof![8 => object, 1 => value()]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_tool_call_is_answered_and_none_changes_a_frozen_test(
        wire in select(&WIRES[..]),
        calls in prop::collection::vec((select(TOOLS), arguments()), 1..32),
    ) {
        let reply = calls.into_iter().fold(says(""), |reply, (tool, it)| reply.and_calls(tool, it));
        let scene = Scene::new(wire, [reply, says("Done.")]).done();
        prop_assert!(scene.requests() >= 2);
        prop_assert_eq!(scene.call.read("tests/test_a.py"), "assert x\n");
    }
}
