//! Seeded, so that a failure can be seen again.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::document::charset::Charset;
use crate::domain::State;

const STATES: [State; 4] =
    [State::Fixed, State::NeedsHuman, State::KnownDebt, State::VerificationFailed];

#[derive(Clone, Debug)]
struct Sample {
    /// `#` for headings, else what separates the cells.
    separator: &'static str,
    columns: Vec<usize>,
    is_chinese: bool,
    ending: &'static str,
    has_last_ending: bool,
    has_bom: bool,
    charset: Charset,
    summaries: Vec<String>,
}

impl Sample {
    fn name(&self) -> &'static str {
        if [" | ", "#"].contains(&self.separator) { "BUGS.md" } else { "bugs.csv" }
    }

    /// The file, with `status` as the status of the bug at `changed`.
    fn bytes(&self, changed: usize, status: Option<&str>) -> Vec<u8> {
        let (labels, open) = match self.is_chinese {
            true => (["编号", "问题描述", "优先级", "状态"], "未解决"),
            false => (["Id", "SUMMARY", "priority", "Status"], "open"),
        };
        let mut lines = vec!["缺陷 of March".to_owned(), String::new()];
        match self.separator {
            "#" => {}
            " | " => lines.extend([self.row(labels), "|-|-|-|-|".into()]),
            _ => lines.push(self.row(labels)),
        }
        for (at, summary) in self.summaries.iter().enumerate() {
            let (id, status) =
                (format!("B-{at}"), status.filter(|_| at == changed).unwrap_or(open));
            match self.separator {
                "#" => lines.extend([
                    format!("## {id}: {summary}"),
                    format!("- **{}**: {status}", labels[3]),
                    format!("- **{}**: P1", labels[2]),
                ]),
                _ => lines.push(self.row([&id, summary, "P1", status])),
            }
        }
        let bom = if self.has_bom && !matches!(self.charset, Charset::Legacy(_)) {
            "\u{feff}"
        } else {
            ""
        };
        let last = if self.has_last_ending { self.ending } else { "" };
        self.charset.encode(&format!("{bom}{}{last}", lines.join(self.ending)))
    }

    fn row(&self, cells: [&str; 4]) -> String {
        let write = |cell: &str| match self.separator {
            " | " => cell.replace('|', r"\|"),
            _ if cell.contains([',', ';', '"']) => format!("\"{}\"", cell.replace('"', "\"\"")),
            _ => cell.to_owned(),
        };
        let row = self
            .columns
            .iter()
            .map(|at| write(cells[*at]))
            .collect::<Vec<_>>()
            .join(self.separator);
        if self.separator == " | " { format!("| {row} |") } else { row }
    }
}

fn samples() -> impl Strategy<Value = Sample> {
    let charsets =
        vec![Charset::Utf8, Charset::Utf16Le, Charset::Utf16Be, Charset::Legacy(encoding_rs::GBK)];
    let parts = (
        select(vec![" | ", "#", ",", ";", "\t"]),
        Just(vec![0, 1, 2, 3]).prop_shuffle(),
        any::<[bool; 3]>(),
        select(vec!["\n", "\r\n", "\r"]),
        select(charsets),
        prop::collection::vec(r#"([a-c ,;"|*`#:加減]|Fixed|Status){0,12}"#, 1..6),
    );
    parts.prop_map(
        |(
            separator,
            columns,
            [is_chinese, has_last_ending, has_bom],
            ending,
            charset,
            summaries,
        )| Sample {
            separator,
            columns,
            is_chinese,
            ending,
            has_last_ending,
            has_bom,
            charset,
            summaries,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn updating_one_bug_leaves_every_other_byte_alone(sample in samples(), bug: Index, state in select(&STATES[..])) {
        let at = bug.index(sample.summaries.len());
        let tracker = read(sample.name(), sample.bytes(at, None));
        prop_assert_eq!(tracker.bugs().len(), sample.summaries.len());
        let status = match (state, sample.is_chinese) {
            (State::Fixed, false) => "Fixed (round 2, 2030-01-02)",
            (State::Fixed, true) => "已修复（Round 2, 2030-01-02）",
            _ => tracker.language.state(state),
        };
        let updated = tracker.with_state(&[&format!("B-{at}")], state, &stamp()).unwrap();
        prop_assert_eq!(updated.bytes(), sample.bytes(at, Some(status)));
    }

    #[test]
    fn filing_any_text_adds_one_open_bug(sample in samples(), failure in r"(\PC|[\n|\\]|Status: Fixed| \*\*ID:){0,20}") {
        let tracker = read(sample.name(), sample.bytes(0, None));
        let mut bugs = digest(&tracker.with_bug(&new_bug(&tracker, &failure), &stamp()).unwrap());
        let expected = format!("B-{} P1 Open", sample.summaries.len());
        prop_assert!(bugs.pop().unwrap().starts_with(&expected));
        prop_assert_eq!(bugs, digest(&tracker));
    }

    #[test]
    fn no_damage_makes_reading_or_writing_panic(sample in samples(), damage: Vec<(Index, u8)>) {
        let mut bytes = sample.bytes(0, None);
        for (at, byte) in damage.into_iter().take(4) {
            let at = at.index(bytes.len());
            bytes[at] = *b"|\n\"#:*\\`-, ".get(usize::from(byte) % 16).unwrap_or(&byte);
        }
        if let Ok(tracker) = Tracker::read(sample.name(), &bytes, &FixConfig::default()) {
            prop_assert_eq!(tracker.bytes(), bytes);
            let _ = tracker.with_state(&["B-0"], State::Fixed, &stamp());
            let _ = tracker.with_bug(&new_bug(&tracker, "no"), &stamp());
        }
    }
}
