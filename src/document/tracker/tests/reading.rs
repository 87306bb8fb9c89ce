use super::*;
use crate::config::Config;
use crate::domain::State;

#[track_caller]
fn assert_reads(name: &str, text: &str, bugs: &[&str]) {
    assert_eq!(digest(&read(name, text)), bugs, "{text}");
}

/// The line and the message.
#[track_caller]
fn complaint(text: &str) -> (u32, String) {
    let error = Tracker::read("BUGS.md", text.as_bytes(), &FixConfig::default()).err().expect(text);
    (error.line.unwrap_or(0), error.message)
}

fn state_of(status: &str) -> Option<State> {
    let text = format!("{HEADER}| B-1 | x | P1 | {status} |\n");
    Some(Tracker::read("BUGS.md", text.as_bytes(), &FixConfig::default()).ok()?.bugs()[0].state)
}

#[test]
fn legends_dashboards_templates_and_comments_are_not_bugs() {
    let text = format!(
        "# Bugs\n\n| Status | Description |\n|-|-|\n| Open | new |\n\n| Priority | Meaning |\n|-|-|\n| P0 | bad |\n\n\
         ```\n### B-9: template\n- Status: Open\n```\n<!--\n| B-8 | x | P0 | Open |\n-->\n\
         {HEADER}| **Older** |\n| [B-1](http://x/1) | a \\| b | **High** | 🔴 open |\n| B-2 | | | |\n\n\
         | Total | Open |\n|-|-|\n| 1 | 1 |\n"
    );
    assert_reads("BUGS.md", &text, &["B-1 P1 Open"]);
    assert_eq!(read("BUGS.md", text).bugs()[0].summary, "a | b");
}

#[test]
fn rows_go_on_after_a_blank_line_a_title_or_a_rule() {
    let text = format!(
        "{HEADER}| B-1 | a | P0 | Open |\n\n| B-2 | b | P1 | Open |\n|---|---|---|---|\n## More\n| B-3 | c | P1 | Open\nB-4 | d | P2 | Open\n"
    );
    assert_reads("BUGS.md", &text, &["B-1 P0 Open", "B-2 P1 Open", "B-3 P1 Open", "B-4 P2 Open"]);
}

#[test]
fn a_cell_more_than_the_header_is_a_layer_or_a_stray_pipe() {
    let rows = "| B-1 | a | P0 | FE | Open |\n| B-2 | `a | b` | P1 | Open |\n| B-3 | a || b | P2 | Fixed |\n";
    let tracker = read("BUGS.md", format!("{HEADER}{rows}"));
    assert_eq!(digest(&tracker), ["B-1 P0 Open FE", "B-2 P1 Open", "B-3 P2 Fixed"]);
    assert_eq!(tracker.bugs()[1].summary, "`a | b`");
    assert_eq!(read("BUGS.md", format!("{HEADER}|B-1|a|P0|Fixed|Open|")).unread()[0].lines, [3]);
    assert_eq!(complaint("|ID|Summary|Status|\n|-|-|-|\n|B-1|a|Open|Fixed|").0, 3);
}

#[test]
fn a_heading_takes_its_values_from_lines_in_any_style() {
    let styles = [
        "### B-1: a\n- **Priority**: P0\n- **Status**: Open\n",
        "## [B-1] a\n\n**Severity:** Critical  \n**Status:** 🔴 **OPEN** — since May\n",
        "## 🐛 B-1 — a\n**Priority:** P0 | **Status:** Open | **Owner:** me\n",
        "### B-1 a\n\n| Field | Value |\n|---|---|\n| Status | Open |\n| Priority | P0 |\n",
        "### B-1：甲\n- 优先级：致命\n- 状态：未解决\n",
        "## B-1\n#### Priority\nP0\n#### Status\n\nOpen\n",
        "## Critical\n### 1. B-1: a\n**Status: Open**\n",
        "### B-1: a\nStatus: Open, Owner: me, Priority: P0\n",
        "### B-1：甲\n优先级：致命，状态：未解决\n",
        "### B-1: a\nActual: it says, status: closed\nStatus: Open, Note: a, priority: low\nPriority: P0\n",
        "## It crashes\nID: B-1\nPriority: P0\nStatus: Open\n",
    ];
    styles.iter().for_each(|text| assert_reads("BUGS.md", text, &["B-1 P0 Open"]));
    assert_reads(
        "BUGS.md",
        "## 1. Intro\n## P2-4: a\nStatus: Open\n## Bug #7: b\nStatus: Done\n",
        &["P2-4 P2 Open", "Bug #7 - Fixed"],
    );
}

#[test]
fn details_under_a_heading_add_to_the_row_of_that_bug() {
    let text = format!(
        "{HEADER}| B-1 | a | P0 | Open |\n\n### B-1\n**Steps:**\n1. start\n2. stop\n\n**Expected:** calm\n"
    );
    let tracker = read("BUGS.md", text);
    assert_eq!(
        (&*tracker.bugs()[0].steps, &*tracker.bugs()[0].expected),
        ("1. start\n2. stop", "calm")
    );
}

#[test]
fn a_sheet_has_any_separator_titles_quotes_and_gaps() {
    for separator in [",", ";", "\t"] {
        let text = "\u{feff}Bugs, March\r\n\r\nSTATUS^Title^Bug ID^Severity\r\nopen^\"a\r\n\"\"b\"\"^c\"^B-1^high\r\n^^^\r\n\
                    open^\"5 inch^B-2^low\r\nclosed^\"x\"^B-3^low\r\n^Total: 3^^\r\n";
        let tracker = read("bugs.csv", text.replace('^', separator));
        assert_eq!(digest(&tracker), ["B-1 P1 Open", "B-2 P3 Open", "B-3 P3 Fixed"]);
        assert_eq!(tracker.bugs()[1].line, 7);
    }
}

#[test]
fn a_remark_may_follow_a_state_unless_it_casts_doubt_on_a_fix() {
    for (status, state) in [
        ("✅ **FIXED** (2030-01-01)", State::Fixed),
        ("Fixed in v1.2", State::Fixed),
        ("FIXED (the word is no longer printed)", State::Fixed),
        ("Fixed in the new parser", State::Fixed),
        ("Closed — not a bug", State::Dismissed),
        ("⚪ WON’T FIX", State::Dismissed),
        ("~~Fixed~~ Reopened", State::Open),
        ("Not fixed", State::Open),
        ("修复中（验证失败）", State::VerificationFailed),
        ("已知技术债（跳过上线）", State::KnownDebt),
        ("✅", State::Fixed),
    ] {
        assert_eq!(state_of(status), Some(state), "{status}");
    }
    for status in [
        "Fixed?",
        "Fixed, but reopened",
        "Fixed (not verified)",
        "已修复（待验证）",
        "已修复部分",
        "~~Fixed~~",
        "❌",
        "",
        "Fixed -> in progress",
        "Done 50%",
        "❌ Fixed",
    ] {
        assert_eq!(state_of(status), None, "{status}");
    }
}

#[test]
fn whatever_could_hide_an_open_bug_is_refused_with_its_line() {
    let fixed = format!("{HEADER}| B-1 | a | P1 | Fixed |\n");
    for (more, words) in [
        ("| B-2 | a | P1 | Purple |", "`Purple`"),
        ("| B-2 | a | P0/P1 | Open |", "`P0/P1`"),
        ("| b-1 | a | P1 | Open |", "line 3"),
        ("| - | a | P1 | Open |", "no id"),
        ("| B-2 | a | P1 |", "empty status"),
        ("### B-2: it crashes", "no status"),
        ("### It crashes\nStatus: Open", "no id"),
        ("### B-2\nStatus: Fixed\n\n**B-3**\nStatus: Open", "no id"),
        ("### B-2\n- Status: Fixed\n- Current status: Reopened", "no id"),
        ("### B-2\n- Status: Fixed\n- status: reopened", "no id"),
        ("```", "never ends"),
    ] {
        let (line, message) = complaint(&format!("{fixed}{more}\n"));
        assert!(line == 4 && message.contains(words), "{more}: {line}: {message}");
    }
    assert!(
        complaint("| ID | Priority | Zustand |\n|-|-|-|\n| X-1 | P0 | offen |\n")
            .1
            .contains("no status")
    );
    assert!(complaint("ID,Status\nB-1,Op\0en\n\n").1.contains("not text"));
    assert!(complaint("# Bugs\n\nThe login is broken.\n").1.contains("no list"));
}

#[test]
fn a_project_can_map_its_own_words() {
    let config = "[fix]\ncolumns.Zustand = 'status'\nstates.Lila = 'open'\nstates.Done = 'fixing'\npriorities.S1 = 'P0'";
    let text = "ID,Priority,Zustand\nB-1,s1,LILA\nB-2,P1,Done\n";
    let tracker =
        Tracker::read("b.csv", text.as_bytes(), &Config::parse(config).unwrap().fix).unwrap();
    assert_eq!(digest(&tracker), ["B-1 P0 Open", "B-2 P1 Fixing"]);
}

#[test]
fn a_summary_may_begin_with_code() {
    for text in [
        "## B-1: `a` fails [OPEN]",
        "## `B-1` `a` fails [OPEN]",
        "|Bug|Status|\n|-|-|\n|B-1 `a` fails|Open|",
    ] {
        assert_eq!(read("BUGS.md", text).bugs()[0].summary, "`a` fails");
    }
}

#[test]
fn a_label_may_count_its_bugs() {
    assert_reads("BUGS.md", "## ✅ 全部已修复（17 + 5 项）\n### B-1: 甲", &["B-1 - Fixed"]);
}
