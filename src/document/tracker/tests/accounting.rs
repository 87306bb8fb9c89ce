//! Each heading, row and list item is a bug, is known to be none, or is refused.

use super::*;
use crate::config::Config;
use crate::document::tracker::Reading;
use crate::domain::State;
use crate::error::Error;

const FIXED: &str = "# Bugs\n\n## BUG-1: a\nStatus: Fixed\n\n";

fn refusal(text: &str) -> Error {
    Tracker::read("my bugs.md", text.as_bytes(), &FixConfig::default()).err().expect(text)
}

/// The line that has `needle`.
fn line_of(text: &str, needle: &str) -> Option<u32> {
    (1..).zip(text.lines()).find(|(_, line)| line.contains(needle)).map(|(number, _)| number)
}

fn fixed(text: &str, id: &str) -> String {
    let tracker = read("BUGS.md", text).with_state(&[id], State::Fixed, &stamp()).unwrap();
    let bytes = String::from_utf8(tracker.bytes()).unwrap();
    bytes.replace("Fixed (round 2, 2030-01-02)", "DONE")
}

#[test]
fn what_could_be_a_bug_is_refused_with_its_line() {
    let table = format!("# Bugs\n\n{HEADER}| B-1 | a | P1 | Fixed |\n");
    let cases = [
        (FIXED, "## Seats are sold twice\nIt happens daily."),
        (FIXED, "## 2. Seats are sold twice"),
        (FIXED, "## Why are Seats sold twice?"),
        (FIXED, "## Invalid file format <a id=Seats>"),
        (FIXED, "## BUG-2: Seats lack their ✅ icon"),
        (FIXED, "## Seats: wrong date format"),
        (FIXED, "## Notes\n### Seats\nSeverity: High"),
        (FIXED, "## Open\n- Seats are sold twice"),
        (FIXED, "## High priority\n1. Seats are sold twice"),
        (FIXED, "## Other issues\n### Seats are fixed to the floor"),
        (FIXED, "## Fixed\n- Seats are sold twice (REOPENED)"),
        (FIXED, "## Fixed\n- the logo\n\n**Still open:**\n- Seats are sold twice"),
        (FIXED, "## Fixed\n### BUG-2: Seats\nReopened on Monday."),
        (FIXED, "## Partly fixed\n### BUG-2: Seats"),
        (FIXED, "## Closed captions\n### BUG-2: Seats"),
        (FIXED, "## BUG-2: Seats (completed)"),
        (FIXED, "## BUG-2: Seats [OPEN]\nStatus: Fixed"),
        (FIXED, "**BUG-2: Seats are sold twice**"),
        (FIXED, "## [2031-02-09] Seats\nStatus: Open"),
        (FIXED, "## 9 Feb 2031: Seats\nStatus: Open"),
        (&table, "\n- Seats are sold twice"),
        (&table, "| | Seats are sold twice | | |"),
        (&table, "## Misc\n- [ ] Seats are sold twice"),
        (&table, "## Misc\n| What | How far |\n|-|-|\n| Seats | Open |"),
        (&table, "## Misc\n| # | Problem |\n|-|-|\n| 1 | Seats |"),
        (&table, "## Misc\n- Seats are sold twice\n## Bar\n| B-2 | b | P1 | Fixed |"),
        (&table, "## Recap\n- B-1 Seats (reopened)"),
        (&table, "## Seats are sold twice\nIt happens daily."),
        (&table, "## Seats are sold twice\n### Steps\n1. book"),
        (&table, "## Seats have the wrong format"),
        (&table, "## Broken Seats links"),
        (&table, "## Seats\n- they are sold twice"),
        (&table, "## Seats feature\n- they are sold twice"),
        (&table, "## Bug log\n- Seats are sold twice"),
        (&table, "## Sprint 3\n- Seats: sold twice"),
        (&table, "## Open\n- Seats are sold twice, see [the map](#map)"),
        (&table, "## Open\n<!-- add\nhere -->\n\nSeats are sold twice."),
        (&table, "## Misc\nSeats are sold twice."),
        ("# Bugs\n- Seats are sold twice\n\n", HEADER),
    ];
    for (start, more) in cases {
        let text = format!("{start}{more}\n");
        let error = refusal(&text);
        assert_eq!(error.line, line_of(&text, "Seats"), "{text}{error}");
        assert!(error.hint.contains("`provegreen fix --import 'my bugs.md'`"), "{}", error.hint);
    }
}

#[test]
fn a_preface_a_legend_and_a_how_to_stop_nothing() {
    let text = format!(
        "# Bugs\nWhat we know.\n- **Last updated**: in May\n- Owner: Ann\n- Keep one row per bug\n\
         - P0 - stops the show\n- [The list](#fixed)\n## Project information\n- A box office\n\
         ## Open\nThere are no open bugs in this release.\n## High priority\n_None_\n\
         ## Fixed\n{HEADER}| B-1 | a | P1 | Fixed |\n## Severity levels\n- Data is lost\n\
         ## 7. Reporting a bug\n1. Say what went wrong\n## Technical notes\n### Caching\n- It is off\n\
         ## Change log\n- Began in May\n## Seat map feature (2031-02-09)\n- It zooms\n"
    );
    assert_eq!(digest(&read("BUGS.md", text)), ["B-1 P1 Fixed"]);
}

#[test]
fn a_new_bug_takes_no_number_that_a_forge_gives_out() {
    let tracker = read("BUGS.md", format!("{HEADER}|#431|a|P1|Open|\n|#9|b|P1|Open|\n"));
    assert_eq!(tracker.next_id([].into_iter()), "BUG-001");
    assert_eq!(tracker.next_id(["BUG-001"].into_iter()), "BUG-002");
}

#[test]
fn a_refusal_names_the_other_lines_too() {
    let error = refusal(&format!("{FIXED}## Open\n- one thing\n- another\n- a third\n"));
    assert!(error.message.ends_with("lines 8, 9 are not clear either"), "{error}");
}

#[test]
fn what_is_known_to_be_no_bug_is_shown_with_its_reason() {
    let cases = [
        ("## Next steps\n- [ ] Seats need a look", Reading::Text),
        ("## Notes\n### Triage\nChecklist for triage:\n- [ ] Seats", Reading::Text),
        ("## Wishes (not bugs)\n- Seats in red", Reading::Closed),
        ("## Fixed\n- Seats were sold twice", Reading::Closed),
        ("## Open\n- [x] Seats were sold twice", Reading::Closed),
        ("## Open\n- No Seats bugs yet", Reading::Tally),
        (
            "## Summary\n| Severity | Count | Status |\n|-|-|-|\n| High | 1 | Seats next |",
            Reading::Tally,
        ),
        ("## Best order for the bugs\n- BUG-1 Seats", Reading::Recap),
        ("## T-2: Seats\nType: Story\nStatus: Open", Reading::OtherType),
    ];
    for (more, reading) in cases {
        let text = format!("{FIXED}{more}\n");
        let (tracker, line) = (read("BUGS.md", &text), line_of(&text, "Seats").unwrap());
        assert_eq!(digest(&tracker), ["BUG-1 - Fixed"], "{more}");
        let stretch = tracker.account().iter().find(|it| it.lines.contains(&line));
        assert_eq!(stretch.map(|it| it.reading), Some(reading), "{more}");
    }
}

#[test]
fn a_state_stands_in_a_title_or_a_section_and_is_updated_there() {
    let cases = [
        ("### B-1: a [OPEN]", "### B-1: a [DONE]"),
        ("### [Open] B-1: a", "### [DONE] B-1: a"),
        ("### B-1: a — 🔴 Open", "### B-1: a — ✅ DONE"),
        ("## Open\n### B-1: a ✅", "## Open\n### B-1: a ✅ [DONE]"),
        ("### B-1: a **OPEN**", "### B-1: a [DONE]"),
        ("## Fixed\n### B-1: a (REOPENED)", "## Fixed\n### B-1: a (DONE)"),
        ("### B-1: a (REOPENED)\nStatus: Fixed", "### B-1: a (DONE)\nStatus: DONE"),
        ("## Open bugs\n### B-1: a (pending)", "## Open bugs\n### B-1: a (pending) [DONE]"),
        ("## Open\n|ID|Title|\n|-|-|\n|B-1|a|", "## Open\n|ID|Title|\n|-|-|\n|B-1|a [DONE]|"),
    ];
    for (before, after) in cases {
        assert_eq!(digest(&read("BUGS.md", before)), ["B-1 - Open"], "{before}");
        assert_eq!(fixed(before, "B-1"), after);
        for state in
            [State::VerificationFailed, State::NeedsHuman, State::KnownDebt, State::Verified]
        {
            let once = read("BUGS.md", before).with_state(&["B-1"], state, &stamp()).unwrap();
            once.with_state(&["B-1"], State::ProductIssue, &stamp()).unwrap();
        }
    }
    let chinese = read("BUGS.md", "## 严重\n### B-1: 甲 — ✅ 已修复\n### B-2: 乙 — 🔴 未解决\n");
    assert_eq!(digest(&chinese), ["B-1 P1 Fixed", "B-2 P1 Open"]);
    assert_eq!(chinese.bugs()[1].summary, "乙");
}

#[test]
fn a_status_that_the_loop_wrote_outranks_a_stale_title() {
    let text = "## Open\n### B-1: a [OPEN]\nStatus: Verified (round 2)\n";
    assert_eq!(digest(&read("BUGS.md", text)), ["B-1 - Verified"]);
}

#[test]
fn a_recap_row_is_the_same_bug_and_is_updated_with_it() {
    let text = "### B-4: slow start\nStatus: Open\n## Recap\n|Bug|Priority|Status|\n|-|-|-|\n|B-4 slow|High|Open|\n";
    assert_eq!(digest(&read("BUGS.md", text)), ["B-4 P1 Open"]);
    assert_eq!(fixed(text, "B-4"), text.replace("Open", "DONE"));
    assert!(refusal(&text.replace("|Open|", "|Fixed|")).message.contains("both open and closed"));
    let short =
        format!("{HEADER}|7|slow start|P1|Open|\n### Bug #7: Start is slow\nStatus: Open\n");
    assert_eq!(digest(&read("BUGS.md", short)), ["Bug #7 P1 Open"]);
    let twice = format!(
        "## Hall\n{HEADER}|1|seats sold twice|P1|Open|\n## Bar\n{HEADER}|1|warm beer|P1|Open|\n"
    );
    assert!(refusal(&twice).message.contains("also the id"));
}

#[test]
fn only_bugs_are_bugs_and_a_new_one_takes_no_story_s_id() {
    let sheet = "Summary,Issue key,Issue Type,Status\na,H-1,Bug,Open\nb,H-2,Crash,Open\nc,H-3,Epic,Funnel\n";
    let tracker = read("jira.csv", sheet);
    assert_eq!(digest(&tracker), ["H-1 - Open", "H-2 - Open"]);
    let filed = tracker.with_bug(&new_bug(&tracker, "no"), &stamp()).unwrap();
    assert!(filed.bytes().ends_with(b",H-4,Bug,Open\n"));
}

#[test]
fn a_tracker_of_closed_bugs_gets_a_table_for_a_new_one() {
    let tracker = read("BUGS.md", "## ✅ 全部已修复\n| 编号 | 描述 |\n|-|-|\n| B-1 | 甲 |\n");
    let filed = tracker.with_bug(&new_bug(&tracker, "no"), &stamp()).unwrap();
    assert_eq!(digest(&filed), ["B-1 - Fixed", "B-2 P1 Open L2"]);
}

#[test]
fn ids_come_in_many_shapes() {
    for id in ["#431", "BUG-R07", "B-7-1", "B-4A-1", "BUG-1.2", "1.2", "C1"] {
        let tracker = read("BUGS.md", format!("## {id}: a\nStatus: Open\n"));
        assert_eq!(digest(&tracker), [format!("{id} - Open")]);
    }
    assert_eq!(digest(&read("BUGS.md", "## 2031-02-09 B-1: a\nStatus: Open\n")), ["B-1 - Open"]);
}

#[test]
fn the_setting_in_a_hint_can_be_pasted_and_changes_nothing_else() {
    let long = "parked until the plan arrives ".repeat(20);
    let statuses =
        [long.as_str(), "Fixed?", r#"Lila "x" \ y"#, "🟣"].map(|it| format!("Status: {it}"));
    let others = ["Status: Open\nPriority: P0/P1", "Zustand: Open"].map(str::to_owned);
    for lines in statuses.iter().chain(&others) {
        let text = format!("{FIXED}## BUG-2: b\n{lines}\n");
        let hint = refusal(&text).hint;
        let config = Config::parse(hint.split_once('\n').expect(&hint).1).unwrap().fix;
        let tracker = Tracker::read("BUGS.md", text.as_bytes(), &config).unwrap();
        let states: Vec<_> = tracker.bugs().iter().map(|bug| bug.state).collect();
        assert_eq!(states, [State::Fixed, State::Open], "{hint}");
    }
}
