//! Seeded, so that a failure can be seen again.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const COVERAGE: [&str; 3] = [
    "SF:a.c\nDA:1,10\nDA:2,0\nBRDA:1,0,0,1\nend_of_record",
    "<coverage><sources><source>.</source></sources><packages><class filename='a.c'>\
     <line number='1' hits='1' condition-coverage='50% (1/2)'/></class></packages></coverage>",
    "<report><package name=''><sourcefile name='Cargo.toml'><line nr='1' ci='1' mb='1' cb='1'/>\
     </sourcefile></package></report>",
];

/// A report in either format, and its outcomes as letters.
fn report() -> impl Strategy<Value = (String, String)> {
    let case = ("[a-z字é][a-z 字é()]{0,8}", select(&['P', 'F', 'S']));
    (vec(case, 1..6), any::<bool>()).prop_map(|(cases, is_trx)| {
        let element = |(name, letter): &(String, char)| {
            let (outcome, child) = match letter {
                'P' => ("Passed", ""),
                'F' => ("Failed", "<failure>expected: &lt;1&gt; but was: &lt;2&gt;</failure>"),
                _ => ("NotExecuted", "<skipped/>"),
            };
            match is_trx {
                true => format!("<UnitTestResult testName='{name}' outcome='{outcome}'/>"),
                false => format!("<testcase name='{name}'>{child}</testcase>"),
            }
        };
        let body: String = cases.iter().map(element).collect();
        let text = if is_trx { test_run(&body, COMPLETED) } else { suite(&body) };
        (text, cases.iter().map(|(_, letter)| letter).collect())
    })
}

fn encoded(text: &str, form: u8) -> Vec<u8> {
    let text = format!("{}{text}", if form.is_multiple_of(2) { "\u{feff}" } else { "" });
    match form / 2 {
        0 => text.into_bytes(),
        1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

/// What any of the coverage readers finds.
fn covered(text: &str) -> Covered {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let xml = cobertura::parse(text, root).or_else(|_| jacoco::parse(text, root, &[]));
    xml.unwrap_or_else(|_| lcov::parse(text, root))
}

#[test]
fn cut_off_coverage_covers_nothing() {
    for text in COVERAGE {
        assert_eq!(covered(text).len(), 1, "{text}");
        assert!((0..text.len()).all(|end| covered(&text[..end]).is_empty()), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_report_reads_in_any_encoding_and_never_when_cut_off(
        (text, outcomes) in report(), form in 0..6_u8, cut: Index,
    ) {
        let bytes = encoded(&text, form);
        prop_assert_eq!(results(&file::decode(&bytes)).map(|read| letters(&read)), Ok(outcomes));
        prop_assert!(results(&file::decode(&bytes[..cut.index(bytes.len())])).is_err());
    }

    #[test]
    fn a_damaged_report_never_panics_or_gains_a_case(
        text in prop_oneof![report().prop_map(|it| it.0), select(&COVERAGE).prop_map(String::from)],
        damage in vec((any::<Index>(), prop_oneof![any::<u8>(), select(b"<>/'&0,:(9")]), 1..4),
    ) {
        let count = |text: &str| results(text).map_or(0, |report| report.cases.len());
        let mut bytes = text.clone().into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        let damaged = file::decode(&bytes);
        prop_assert!(count(&damaged) <= count(&text) && covered(&damaged).len() <= 1);
        prop_assert!(Fault::new("", &damaged, &damaged).failure("t").message.len() <= 600);
    }
}
