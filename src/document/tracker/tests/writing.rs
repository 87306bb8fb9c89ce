use super::*;
use crate::document::{Language, mentions};
use crate::domain::State;

fn text(tracker: &Tracker) -> String {
    String::from_utf8(tracker.bytes()).unwrap()
}

/// What filing a bug adds.
fn filed(name: &str, before: &str, failure: &str) -> String {
    let tracker = read(name, before);
    let after = tracker.with_bug(&new_bug(&tracker, failure), &stamp()).unwrap();
    assert!(
        after.bugs().iter().any(|bug| mentions(&bug.entry, "t.py::test_x")),
        "{}",
        text(&after)
    );
    let diff = similar::TextDiff::from_lines(before.to_owned(), text(&after));
    let added = diff.iter_all_changes().filter(|it| it.tag() != similar::ChangeTag::Equal);
    added.map(|it| it.value().to_owned()).collect()
}

#[test]
fn a_gbk_sheet_is_updated_in_chinese_and_in_gbk() {
    let gbk = |text: &str| encoding_rs::GBK.encode(text).0.into_owned();
    let tracker = read("b.csv", gbk("编号,问题描述,优先级,状态\r\nB-1,減半算错,高,未解决\r\n"));
    let fixed = tracker.with_state(&["B-1"], State::Fixed, &stamp()).unwrap();
    assert_eq!(
        fixed.bytes(),
        gbk("编号,问题描述,优先级,状态\r\nB-1,減半算错,高,\"已修复（Round 2, 2030-01-02）\"\r\n")
    );
    assert_eq!(tracker.language, Language::Chinese);
}

#[test]
fn a_legacy_encoding_is_read_and_kept() {
    use encoding_rs::{BIG5, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    let cases = [
        (WINDOWS_1252, "Größe falsch"),
        (WINDOWS_1251, "Неверная сумма"),
        (BIG5, "減半計算錯誤"),
        (SHIFT_JIS, "合計が正しくない"),
    ];
    for (encoding, summary) in cases {
        let sheet = format!("ID,Summary,Status\r\nB-1,{summary},Open\r\n");
        let tracker = read("b.csv", encoding.encode(&sheet).0);
        assert_eq!(tracker.bugs()[0].summary, summary);
        let filed = tracker.with_bug(&new_bug(&tracker, summary), &stamp()).unwrap().bytes();
        assert_eq!(encoding.decode(&filed).0.matches(summary).count(), 2);
    }
}

#[test]
fn a_status_with_an_icon_keeps_one() {
    let tracker = read("BUGS.md", "## B-1: a\n- **Status:** 🔴 **OPEN**  \n- **Fix:** none\n");
    let verified = tracker.with_state(&["B-1"], State::Verified, &stamp()).unwrap();
    assert_eq!(
        text(&verified),
        "## B-1: a\n- **Status:** ✅ Verified (round 2)  \n- **Fix:** none\n"
    );
}

#[test]
fn an_update_keeps_the_values_that_follow_the_status_on_its_line() {
    for rest in [", Priority: P0, Assigned to: me", "; Owner: me", ", Notes: still fails"] {
        let tracker = read("BUGS.md", format!("## B-1: a\nStatus: Open (new, ref: 4){rest}\n"));
        let fixed = tracker.with_state(&["B-1"], State::Fixed, &stamp()).unwrap();
        assert_eq!(
            text(&fixed),
            format!("## B-1: a\nStatus: Fixed (round 2, 2030-01-02) (new, ref: 4){rest}\n")
        );
    }
}

#[test]
fn an_update_keeps_the_remark_on_a_status() {
    let cases = [
        ("BUGS.md", format!("{HEADER}|B-1|a|P1|STATE — only on [Safari](x), not sure|")),
        ("BUGS.md", "## B-1: a\n- **Status**: STATE. Workaround: restart it.".into()),
        ("BUGS.md", format!("{HEADER}|B-1|a|P1|STATE on Safari only (for now)|")),
        ("BUGS.md", format!("{HEADER}|B-1|a|P1|**STATE but now wipes data**|")),
        ("b.csv", "ID,Status\nB-1,STATE/with Ann".into()),
        ("b.csv", "ID,Status\nB-1,\"STATE, but \"\"rare\"\"\"".into()),
    ];
    for (name, template) in cases {
        let mut tracker = read(name, template.replace("STATE", "Open"));
        for (state, words) in [
            (State::KnownDebt, "Known debt"),
            (State::Verified, "Verified (round 2)"),
            (State::ProductIssue, "Product issue"),
        ] {
            tracker = tracker.with_state(&["B-1"], state, &stamp()).unwrap();
            assert_eq!(text(&tracker), template.replace("STATE", words));
        }
    }
}

#[test]
fn a_new_bug_goes_into_the_table_of_open_bugs_in_its_layout() {
    let before = format!("## Open\n{HEADER}\n## Resolved\n{HEADER}| B-009 | a | High | Fixed |\n");
    assert_eq!(
        filed("BUGS.md", &before, "no"),
        "| B-010 | t.py::test_x fails: no (found in round 2) | High | Open |\n"
    );
    let tracker = read("BUGS.md", before);
    assert_eq!(tracker.with_bug(&new_bug(&tracker, "no"), &stamp()).unwrap().bugs()[0].id, "B-010");

    let chinese = "| ID | 发现日期 | 问题描述 | 优先级 | 状态 | 处理记录 |\r\n|-|-|-|-|-|-|\r\n| T-1 | - | 甲 | P0 | FE | 未解决 | — |\r\n";
    assert_eq!(
        filed("BUGS.md", chinese, "no"),
        "| T-2 | 2030-01-02 | t.py::test_x 未通过: no | P1 | L2 | 未解决 | Round 2 发现 |\r\n"
    );
}

#[test]
fn a_new_bug_gets_a_heading_where_the_others_have_one() {
    assert_eq!(
        filed("BUGS.md", "## B-1: a\n**Severity:** Low\n**Status:** Open\n", "no"),
        "\n## B-2: t.py::test_x fails\n**Severity:** P1\n**Layer:** L2\n**Status:** Open\n**Module:** t.py\n\
         **Actual:** no\n**Notes:** found in round 2\n"
    );
}

#[test]
fn outside_text_stays_text() {
    let sheet = "ID;Summary;Actual;Status\nB-1;a;b;Open\n";
    assert_eq!(
        filed("b.csv", sheet, "=1+1;\"x\"\ny"),
        "B-2;t.py::test_x fails (found in round 2);\"'=1+1;\"\"x\"\" y\";Open\n"
    );
    let table = filed("BUGS.md", HEADER, "a | Fixed |\n<!-- ![x](http://y)");
    assert!(table.contains(r"a \| Fixed \| \<!-- ![x]\(http://y)"), "{table}");
}

#[test]
fn triage_fills_empty_cells_only() {
    let tracker = read("b.csv", "ID,Priority,Layer,Status\nB-1,,,Open\nB-2,P0,FE,Open\n");
    let triaged = tracker.with_triage(|_| Some((Priority::P2, "L1"))).unwrap();
    assert_eq!(text(&triaged), "ID,Priority,Layer,Status\nB-1,P2,L1,Open\nB-2,P0,FE,Open\n");
}

#[test]
fn an_update_that_would_be_misread_is_refused() {
    let config =
        FixConfig { states: [("Needs human".into(), State::Fixed)].into(), ..FixConfig::default() };
    let tracker = Tracker::read("b.csv", b"ID,Status\nB-1,Open\n", &config).unwrap();
    assert!(tracker.with_state(&["B-1"], State::NeedsHuman, &stamp()).is_err());
}

#[test]
fn a_remark_without_punctuation_is_kept_and_left_unread() {
    for (status, remark) in [("In progress", "by Ann"), ("🔴 **Blocked**", "by BUG-3")] {
        let tracker = read("BUGS.md", format!("{HEADER}|B-1|a|P2|{status} {remark}|"));
        let skipped = tracker.with_state(&["B-1"], State::KnownDebt, &stamp()).unwrap();
        assert!(text(&skipped).ends_with(&format!("Known debt {remark}|")), "{}", text(&skipped));
        assert_eq!(skipped.unread()[0].lines, [3]);
    }
}

#[test]
fn what_a_legacy_encoding_lacks_is_written_as_an_escape() {
    let tracker = read("b.csv", b"ID;Summary;Status\nB-1;Gr\xf6\xdfe falsch;Open\n");
    let filed = tracker.with_bug(&new_bug(&tracker, "я → 0"), &stamp()).unwrap();
    assert!(filed.bugs()[1].summary.contains(r"\u{44f} \u{2192} 0"), "{}", filed.bugs()[1].summary);
}
