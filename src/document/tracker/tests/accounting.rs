//! Each line is part of a bug, is known to be none by its place, is left unread, or is refused.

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
fn a_bug_that_lacks_its_id_or_a_clear_state_is_refused_with_its_line() {
    let cases = [
        "## BUG-2: Seats lack their ✅ icon",
        "## BUG-2: Seats (pending)",
        "## BUG-2: Seats ✅",
        "## Planned items\n|ID|Severity|Title|\n|-|-|-|\n|OPS-1|High|Seats|",
        "## BUG-2: Seats — Open file fails",
        "## BUG-2: Seats [FIXED] (reopened)",
        "## [2031-02-09] Seats\nStatus: Open",
        "## 9 Feb 2031: Seats\nStatus: Open",
        "## 2024: Seats\nStatus: Open",
        "## 14-Mar-2024: Seats\nStatus: Open",
        "## 14-Mar-24 Seats\nStatus: Open",
        "## 14/3/24 Seats\nStatus: Open",
    ];
    for more in cases {
        let text = format!("{FIXED}{more}\n");
        let error = refusal(&text);
        assert_eq!(error.line, line_of(&text, "Seats"), "{text}{error}");
        assert!(error.hint.contains("`provegreen fix --import 'my bugs.md'`"), "{}", error.hint);
    }
}

fn unread_lines(name: &str, text: &str) -> Vec<u32> {
    read(name, text).unread().iter().flat_map(|it| it.lines.clone()).collect()
}

#[test]
fn no_word_or_title_excuses_text_outside_the_bugs() {
    let table = format!("# Bugs\n\n{HEADER}| B-1 | a | P1 | Fixed |\n");
    let cases = [
        ("# Bugs\nSeats are sold twice.\n\n", HEADER),
        ("# Bugs\n- Owner: Seats cause issues\n\n", HEADER),
        (FIXED, "## Seats are sold twice"),
        (FIXED, "## 2. Seats are sold twice"),
        (FIXED, "## Partly fixed\n### BUG-2: Seats"),
        (FIXED, "## Closed captions\n### BUG-2: Seats"),
        (FIXED, "## Seats were sold twice\nStatus: Fixed"),
        (FIXED, "## Notes\n- Seats are sold twice"),
        (FIXED, "## Fixed\n- Seats are still sold twice"),
        (FIXED, "## Open\n- [x] Seats are sold twice"),
        (FIXED, "---\nSeats are sold twice."),
        (FIXED, "Seats\n=====\n"),
        (FIXED, "**BUG-2: Seats are sold twice**"),
        (FIXED, "1. BUG-2 Seats are sold twice"),
        (FIXED, &format!("{HEADER}| B-1 | a | P1 | Fixed |\n\nSeats are sold twice.")),
        ("## 1. The logo\nStatus: Fixed\n", "### 1.2 Seats are sold twice"),
        (&table, "\nSeats are sold twice."),
        (&table, "| | Seats are sold twice | | |"),
        (&table, "## Legend\n| What | How far |\n|-|-|\n| Seats | Open |"),
        (&table, "## Counts\n| What | Reports |\n|-|-|\n| Seats are sold twice | 3 |"),
        (&table, "## Recap\n- B-1 Seats (reopened)"),
        (&table, "## Template\n```\nSeats are sold twice\n```"),
        (&table, "<!-- Seats are sold twice -->"),
    ];
    for (start, more) in cases {
        let text = format!("{start}{more}\n");
        assert!(
            unread_lines("BUGS.md", &text).contains(&line_of(&text, "Seats").unwrap()),
            "{text}"
        );
    }
    assert_eq!(
        unread_lines("b.csv", "Seats are sold twice\nID,Status\nB-1,Fixed\n,,or thrice\n"),
        [1, 4]
    );
}

#[test]
fn what_the_structure_explains_needs_no_reader() {
    let cases = [
        ("## BUG-2: Seats\n---\nStatus: Open, Priority: High", Reading::Bug),
        ("## BUG-2: Seats\n- Status: ✅ Fixed (2030-01-02)\n- File: src/a.py", Reading::Bug),
        ("## T-2: Seats\nType: Story\nStatus: Open", Reading::OtherType),
        ("## Open bugs\n| ID | Status | Seats |\n|-|-|-|", Reading::Title),
    ];
    for (more, reading) in cases {
        let text = format!("{FIXED}{more}\n");
        let (tracker, line) = (read("BUGS.md", &text), line_of(&text, "Seats").unwrap());
        assert_eq!(tracker.unread(), [], "{more}");
        let stretch = tracker.account().iter().rfind(|it| *it.lines.start() <= line);
        assert_eq!(stretch.map(|it| it.reading), Some(reading), "{more}");
    }
    assert_eq!(read("BUGS.md", format!("## 技术问题追踪台\n{HEADER}")).unread(), []);
}

#[track_caller]
fn assert_seats_are_unread(text: &str) {
    assert!(unread_lines("BUGS.md", text).contains(&line_of(text, "Seats").unwrap()), "{text}");
}

#[test]
fn a_closed_bug_that_is_listed_again_is_left_unread() {
    let table = format!("# Bugs\n{HEADER}| B-1 | seats | P1 | Fixed |\n");
    for more in ["## Reopened\n### B-1: Seats", "## Open bugs\n|ID|Title|\n|-|-|\n|B-1|Seats|"] {
        let text = format!("{table}{more}\n");
        assert_seats_are_unread(&text);
        assert_seats_are_unread(&text.replace("Fixed", "Verified (round 1)"));
        assert_seats_are_unread(&text.replace("# Bugs", "## Known issues"));
    }
    assert_seats_are_unread(&format!("{table}## B-1 is back: Seats\n"));
    assert_seats_are_unread(&format!("{table}## B-1: Seats [In progress]\n"));
    assert_seats_are_unread(&format!("{FIXED}## BUG-1: Seats\n"));
}

#[test]
fn a_closed_heading_explains_only_its_fields() {
    let appended = [
        "### Seats [OPEN] (P0)",
        "**Still open:**\n- [ ] Seats (P0)",
        "### Notes\nSeats",
        "Notes:\n- Seats",
        "**Update 3 May:** Seats",
        "Update: Seats",
    ];
    let others = ["## Release 1.2\nStatus: Released\n", "## Tidy up\nType: Task\n"];
    for start in others.map(|it| format!("{FIXED}{it}")).into_iter().chain([FIXED.into()]) {
        appended.iter().for_each(|more| assert_seats_are_unread(&format!("{start}{more}\n")));
    }
    assert_seats_are_unread(&format!("{FIXED}{}Issue: Seats\n", others[0]));
    for status in ["Verified (round 1)", "Known debt"] {
        let with = |more: &str| format!("## B-1: a\nStatus: {status}\n{more}\n");
        appended.iter().for_each(|more| assert_seats_are_unread(&with(more)));
        let owner = |more| read("BUGS.md", with(more)).unread()[0].bug.clone();
        let owners = [appended[0], appended[5], "---\nSeats", "**B-2**: Seats"].map(owner);
        assert_eq!(owners, [None, Some("B-1".into()), None, None]);
    }
}

#[test]
fn no_place_in_a_closed_bug_hides_that_it_is_back() {
    let row = |cells| format!("|ID|Title|Date|Status|Notes|Owner|\n|-|-|-|-|-|-|\n|B-1|{cells}|\n");
    let rows = [
        "a||Fixed|Seats vanish again|",
        "a||Verified (round 1)||Seats",
        "a|May, Seats again|Fixed||",
        "a||Fixed; Seats vanish again||",
        "a||Verified (round 1), Seats again||",
        "Seats (reopened)||Fixed||",
    ];
    rows.into_iter().for_each(|cells| assert_seats_are_unread(&row(cells)));
    for text in [
        "|ID|Title|Status|\n|-|-|-|\n|B-1 (Seats again)|a|Fixed|",
        "## B-1: a\nStatus: Fixed\nNotes: Seats vanish again",
        "## B-1: a\nStatus: Fixed, by: me, reopened: Seats",
        "## B-1: Seats [OPEN]\nStatus: Fixed",
        "## B-1: Seats of orders (completed)",
        "## Fixed\n### B-1: Seats vanish again",
        "## Reopened\n### B-1: Seats\nStatus: Fixed",
    ] {
        assert_seats_are_unread(text);
    }
    assert_eq!(unread_lines("b.csv", "ID,Status,Notes\nB-1,Fixed,back\nB-2,Fixed,\n"), [2]);
    assert_eq!(read("BUGS.md", row("a|2030-01-02|Fixed|n/a|—")).unread(), []);
}

#[test]
fn a_bug_s_report_keeps_its_digest_through_the_loop_s_updates() {
    let reports = [
        "|ID|Priority|Layer|Status|Notes|\n|-|-|-|-|-|\n|B-1|||Open (since May)|it hangs|",
        "## B-1: a [OPEN]\n**Status:** 🔴 Open, Notes: it hangs\n",
        "## Open\n### B-1: a\nIt hangs.\n## Recap\n|ID|Title|\n|-|-|\n|B-1|it hangs|",
    ];
    let digests = |tracker: &Tracker| -> Vec<_> {
        tracker.unread().iter().filter(|it| it.bug.is_some()).map(|it| it.digest.clone()).collect()
    };
    for text in reports {
        let mut tracker = read("BUGS.md", text);
        let before = digests(&tracker);
        tracker = tracker.with_triage(|_| Some((Priority::P0, "L1"))).unwrap();
        for state in [State::NeedsHuman, State::KnownDebt, State::Fixed, State::Verified] {
            tracker = tracker.with_state(&["B-1"], state, &stamp()).unwrap();
            assert_eq!(digests(&tracker), before, "{state:?}: {text}");
        }
        assert_ne!(digests(&read("BUGS.md", text.replace("hangs", "hangs again"))), before);
    }
}

#[test]
fn a_title_or_a_table_of_numbers_may_be_the_bug() {
    for more in [
        "## Seats crash on Safari (P0, OPEN)\n### Attempt 1\n- Status: Done",
        &format!("## Release 1.2 blocked: Seats are lost\n{HEADER}| B-1 | a | P1 | Fixed |"),
        "---\n| Crash | Issue |\n|-|-|\n| Seats | #431 |",
        "---\n| Seats crash on save | Reports |\n|-|-|\n| Windows | 3 |",
    ] {
        assert_seats_are_unread(&format!("{FIXED}{more}\n"));
    }
}

#[test]
fn a_passage_is_known_again_until_its_words_or_its_titles_change() {
    let text = "# Bugs\nBy Ann.\n## Ours\n### B-1: a [OPEN]\n---\nSee the wiki.\n";
    let digest = |text: &str| read("BUGS.md", text).unread().last().unwrap().digest.clone();
    assert_eq!(digest(text), digest(&fixed(text, "B-1").replace('\n', "\r\n\r\n")));
    assert_ne!(digest(text), digest(&text.replace("wiki", "crash")));
    assert_ne!(digest(text), digest(&text.replace("Ours", "Theirs")));

    let is_introduction =
        |start| read("BUGS.md", format!("{start}{HEADER}")).unread()[0].is_introduction;
    assert!(is_introduction("\n# Bugs\n\nBy Ann\nand Bo.\n\n"));
    for start in
        ["# Bugs\n- By Ann\n", "# Bugs\nBy Ann.\n\nIt hangs.\n", "# Bugs\n## Open\nIt hangs.\n"]
    {
        assert!(!is_introduction(start), "{start}");
    }
}

#[test]
fn a_new_bug_takes_no_number_that_a_forge_gives_out() {
    let tracker = read("BUGS.md", format!("{HEADER}|#431|a|P1|Open|\n|#9|b|P1|Open|\n"));
    assert_eq!(tracker.next_id([].into_iter()), "BUG-001");
    assert_eq!(tracker.next_id(["BUG-001"].into_iter()), "BUG-002");
}

#[test]
fn a_state_stands_in_a_title_or_a_section_and_is_updated_there() {
    let cases = [
        ("### B-1: a [OPEN]", "### B-1: a [DONE]"),
        ("### [Open] B-1: a", "### [DONE] B-1: a"),
        ("### B-1: a — 🔴 Open", "### B-1: a — ✅ DONE"),
        ("## Fixed\n### B-1: a (REOPENED)", "## Fixed\n### B-1: a (DONE)"),
        ("### B-1: a (OPEN)\nStatus: Open", "### B-1: a (DONE)\nStatus: DONE"),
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
    let details = format!("{HEADER}|7|slow start|P1|Open|\n### Bug #7: Start is slow\n");
    assert_eq!(digest(&read("BUGS.md", &details)), ["7 P1 Open"]);
    let stated = format!("{details}Status: Open");
    assert_eq!(digest(&read("BUGS.md", &stated)), ["Bug #7 P1 Open"]);
    assert!(refusal(&stated.replace("slow start", "warm beer")).message.contains("also the id"));
    let twice = format!(
        "## Hall\n{HEADER}|1|seats sold twice|P1|Open|\n## Bar\n{HEADER}|1|warm beer|P1|Open|\n"
    );
    assert!(refusal(&twice).message.contains("also the id"));
}

#[test]
fn a_title_in_a_recap_is_no_second_bugs_id() {
    for title in ["No backup", "Backups", "No UTF-8 in 2 files"] {
        let text = format!(
            "### 1. {title}\nStatus: Open\n## Recap\n|Issue|Status|\n|-|-|\n|{title}|Open|\n"
        );
        assert_eq!(refusal(&text).line, Some(6), "{title}");
        let closed = text.replace("Open", "Fixed");
        assert_eq!(digest(&read("BUGS.md", &closed)), ["1 - Fixed"]);
        assert!(unread_lines("BUGS.md", &closed).contains(&6));
    }
}

#[test]
fn only_bugs_are_bugs_and_a_new_one_takes_no_key_of_the_export() {
    let sheet = "Summary,Issue key,Issue Type,Status\na,H-1,Bug,Open\nb,H-2,Crash,Open\nc,H-3,Epic,Funnel\n";
    let tracker = read("jira.csv", sheet);
    assert_eq!(digest(&tracker), ["H-1 - Open", "H-2 - Open"]);
    let filed = tracker.with_bug(&new_bug(&tracker, "no"), &stamp()).unwrap();
    assert!(filed.bytes().ends_with(b",LOCAL-BUG-001,Bug,Open\n"));
    assert_eq!(filed.next_id(["H-1"].into_iter()), "LOCAL-BUG-002");
    assert_eq!(
        read("jira.csv", sheet.replace("H-", "BUG-")).next_id([].into_iter()),
        "LOCAL-BUG-001"
    );
}

#[test]
fn a_tracker_of_closed_bugs_gets_a_table_for_a_new_one() {
    let tracker = read("BUGS.md", "## ✅ 全部已修复\n| 编号 | 描述 |\n|-|-|\n| B-1 | 甲 |\n");
    let filed = tracker.with_bug(&new_bug(&tracker, "no"), &stamp()).unwrap();
    assert_eq!(digest(&filed), ["B-1 - Fixed", "B-2 P1 Open L2"]);
}

#[test]
fn ids_come_in_many_shapes() {
    for id in ["#431", "#2024", "20245", "BUG-R07", "B-7-1", "B-4A-1", "BUG-1.2", "1.2", "C1"] {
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
    let others = ["Status: Open\nPriority: P0/P1"].map(str::to_owned);
    for lines in statuses.iter().chain(&others) {
        let text = format!("{FIXED}## BUG-2: b\n{lines}\n");
        let hint = refusal(&text).hint;
        let config = Config::parse(hint.split_once('\n').expect(&hint).1).unwrap().fix;
        let tracker = Tracker::read("BUGS.md", text.as_bytes(), &config).unwrap();
        let states: Vec<_> = tracker.bugs().iter().map(|bug| bug.state).collect();
        assert_eq!(states, [State::Fixed, State::Open], "{hint}");
    }
}

#[test]
fn a_second_hint_can_be_pasted_after_the_first() {
    let (mut text, mut settings) = (HEADER.to_owned(), String::new());
    for rows in ["|B-1|a|P1|Lila|\n", "|B-2|b|P1|Rosa|\n|B-3|c|P1|Rot|\n|B-4|d|P1|**Rot**|\n"] {
        text += rows;
        let read =
            |it: &str| Tracker::read("b.md", text.as_bytes(), &Config::parse(it).unwrap().fix);
        let hint = read(&settings).err().unwrap().hint;
        settings += &hint[hint.find('\n').unwrap()..];
        assert!(read(&settings).unwrap().bugs().iter().all(|bug| bug.state == State::Open));
    }
}

#[test]
fn nothing_around_a_bug_lowers_its_own_priority() {
    for (text, priority) in [
        (&*format!("{HEADER}|B-1|a|P0|Open|\n### B-1: a\nStatus: Open\nPriority: P2"), "P0"),
        ("## Minor\n### B-1: a [P0]\nStatus: Open", "P0"),
        ("## Low\n### B-1: CRITICAL: a\nStatus: Open", "P0"),
        ("## Critical\n### B-1: vim mode (normal)\nStatus: Open", "P0"),
        ("### B-1: setQuality(low) crashes (low-memory)\nStatus: Open", "-"),
        ("# Minor Planet Tracker bugs\n### B-1: a\nStatus: Open", "-"),
        ("## Low-level storage\n### B-1: a\nStatus: Open", "-"),
        ("## Low priority (can wait)\n### B-1: a\nStatus: Open", "P3"),
        ("## P2 and other annoyances\n### B-1: a\nStatus: Open", "P2"),
    ] {
        assert_eq!(digest(&read("BUGS.md", text)), [format!("B-1 {priority} Open")], "{text}");
    }
}

#[test]
fn a_title_or_a_value_that_may_say_more_is_left_unread() {
    for (text, line) in [
        (&*format!("{FIXED}## Still open: BUG-1, BUG-13 (P0)"), 6),
        (&format!("{FIXED}## Reopened: #12"), 6),
        (&format!("{FIXED}## BUG-2: a\nStatus: Open\nType: test"), 6),
        (&format!("# Seats are sold twice (P0, open)\n{HEADER}"), 1),
        (&format!("{HEADER}|B-1|REOPENED: a|P0|Fixed|"), 3),
        (&format!("{HEADER}|B-1|a — still there on Safari|P0|Fixed|"), 3),
        (&format!("{HEADER}|B-1|a|P0|Fixed (1/3)|"), 3),
        (&format!("{HEADER}|B-1|a — fix reverted|P0|Fixed|"), 3),
        (&format!("{HEADER}|B-1|a|P0|⬜ Done|"), 3),
        (&format!("{HEADER}|B-1|a (reopened by QA)|P0|Verified (round 1)|"), 3),
        (&format!("{HEADER}|B-1|a|P2|Open; it wipes the data|"), 3),
        ("|ID|Type|Status|\n|-|-|-|\n|BUG-2|Feature|Open|", 3),
        (&format!("{HEADER}|B-1|a|P0|✅ Fixed → 🔄|"), 3),
        ("## B-1: 甲\n状态：已修复\n日期：2024-05-01又出现了", 3),
    ] {
        assert!(unread_lines("BUGS.md", text).contains(&line), "{text}");
    }
    assert_eq!(read("BUGS.md", format!("{HEADER}|B-1|a fails|P0|Fixed in v1.2|")).unread(), []);
}

#[test]
fn a_subtitle_or_a_task_under_an_open_bug_is_not_just_its_report() {
    let owners = |more: &str| {
        let tracker = read("BUGS.md", format!("## B-1: a\nStatus: Open\n{more}\n"));
        tracker.unread().iter().map(|it| it.bug.is_some()).collect::<Vec<_>>()
    };
    assert_eq!(owners("### Steps to reproduce\n- click"), [true]);
    assert_eq!(owners("### Seats are sold twice\nIn the hall."), [false]);
    assert_eq!(owners("- [ ] Seats are sold twice"), [false]);
}

#[test]
fn an_update_changes_no_word_of_a_summary() {
    for summary in [
        "in [open](open.js)",
        "promisify(open)",
        "state → open",
        "a - Open, Save fail",
        "File - Open",
    ] {
        let text = format!("## B-1: {summary}\nStatus: Open");
        assert_eq!(fixed(&text, "B-1"), text.replace("Status: Open", "Status: DONE"));
    }
    for (before, after) in [
        ("a (reopened, Safari only)", "a (DONE, Safari only)"),
        ("a — Open (Safari only)", "a — DONE (Safari only)"),
        ("a REOPENED", "a [DONE]"),
        ("a - reopened in v2.1", "a - DONE in v2.1"),
    ] {
        let under = |title| format!("## Fixed\n### B-1: {title}");
        assert_eq!(digest(&read("BUGS.md", under(before))), ["B-1 - Open"], "{before}");
        assert_eq!(fixed(&under(before), "B-1"), under(after));
    }
}

#[test]
fn a_state_in_capitals_needs_no_brackets() {
    let text = "## B-1: a FIXED (no longer printed)\n## B-2: b **OPEN**\n## B-3: REOPENED: c";
    assert_eq!(digest(&read("BUGS.md", text)), ["B-1 - Fixed", "B-2 - Open", "B-3 - Open"]);
    assert_eq!(digest(&read("BUGS.md", "## Open bugs (blocking)\n### B-1: a")), ["B-1 - Open"]);
}

#[test]
fn a_table_of_counts_lists_no_bugs() {
    for header in ["|Status|#|", "|Status|Number|"] {
        let text = format!("{FIXED}## Totals\n{header}\n|-|-|\n|Open|3|\n|Fixed|3|\n");
        assert_eq!(digest(&read("BUGS.md", text)), ["BUG-1 - Fixed"]);
    }
}

#[test]
fn an_unknown_type_among_issue_types_is_left_unread_and_a_category_is_a_bug() {
    let sheet =
        "ID,Type,Status\nH-1,Bug,Open\nH-2,Technical task,Open\nH-3,Security,Open\nH-4,,Open\n";
    assert_eq!(digest(&read("b.csv", sheet)), ["H-1 - Open", "H-3 - Open", "H-4 - Open"]);
    assert!(unread_lines("b.csv", sheet).contains(&3));

    let categories = read("b.csv", "ID,Summary,Type,Status\nH-1,a,UI,Open\nH-2,b,Crash,Open\n");
    let filed = categories.with_bug(&new_bug(&categories, "no"), &stamp()).unwrap();
    assert_eq!(digest(&filed), ["H-1 - Open", "H-2 - Open", "BUG-001 - Open"]);
}

#[test]
fn the_hint_names_the_column_that_seems_to_be_the_status() {
    for (name, text) in [
        ("b.md", "|ID|Title|Wer|Zustand|\n|-|-|-|-|\n|BUG-1|a|Ann|Open|\n"),
        ("b.md", "## 1. a\nZustand (neu): Open\nWer: Ann\n"),
        ("b.csv", "ID;Title;Zustand;Wer;Ort\n1;a;offen;Ann;X\n2;b;zu;Bo;X\n3;c;zu;Cy;X\n"),
    ] {
        let read = |it: &str| Tracker::read(name, text.as_bytes(), &Config::parse(it).unwrap().fix);
        let mut settings =
            "[fix.states]\noffen = 'open'\nzu = 'fixed'\n[fix.columns]\nX = 'date'".to_owned();
        let hint = read(&settings).err().unwrap().hint;
        settings += &hint[hint.find('\n').expect(&hint)..];
        assert_eq!(read(&settings).expect(&hint).bugs()[0].state, State::Open);
    }
}
