use std::collections::BTreeMap;

use super::*;
use crate::document::Language;
use crate::domain::{Cause, Status, TestId, TestResult};

const TEST: &str = "t.py::test_a[x|y]";

fn paths(tracker: &str, language: Language, files: &[&str]) -> Result<Paths> {
    Paths::around(tracker, language, &files.iter().map(|it| it.to_string()).collect::<Vec<_>>())
}

type Files = BTreeMap<String, Vec<u8>>;

fn read(files: &Files) -> Ledger {
    let paths = paths("b.csv", Language::English, &["test-spec.md"]).unwrap();
    Ledger::read(&paths, &FixConfig::default(), |path| Ok(files.get(path).cloned())).unwrap()
}

fn tracker(rows: &str) -> Files {
    [("b.csv".into(), format!("ID,Summary,Priority,Layer,Status\n{rows}\n").into())].into()
}

/// The files after `change`, as another machine would find them.
fn changed(mut files: Files, change: impl FnOnce(&mut Ledger)) -> Files {
    let before = read(&files);
    let mut after = before.clone();
    change(&mut after);
    files.extend(after.changes_since(&before));
    files
}

fn run_with(status: Status) -> SuiteRun {
    let test = TestResult {
        id: TestId(TEST.into()),
        family: TEST.into(),
        file: None,
        line: None,
        names: Vec::new(),
        status,
        ran_project_code: None,
        read_project_source: false,
    };
    SuiteRun { tests: vec![test], ..SuiteRun::default() }
}

fn evidence(round: u32) -> Entry {
    Entry {
        bug: "B-1".into(),
        round,
        tests: vec![TEST.into()],
        passing_run: "1 passed".into(),
        ..Entry::default()
    }
}

/// What blocks the release if B-1 was open in round 2, and the tracker and the log are now these.
fn blockers(rows: &str, entry: Option<Entry>, status: Status) -> Vec<Blocker> {
    let files = changed(tracker(rows), |ledger| {
        ledger.write_round(&Round { number: 2, serious: vec!["B-1".into()], ..Round::default() });
        entry.iter().for_each(|entry| ledger.log(entry));
    });
    read(&files).blockers(&run_with(status))
}

#[test]
fn a_bug_that_was_open_in_a_round_needs_evidence_however_it_left() {
    let unproved = [Blocker::Unproved("B-1".into())];
    for rows in ["B-1,a,P1,,Fixed", "B-1,a,P1,,Won't fix", "B-1,a,P2,,Open", ""] {
        assert_eq!(blockers(rows, None, Status::Passed), unproved, "{rows}");
        assert_eq!(blockers(rows, Some(evidence(2)), Status::Passed), [], "{rows}");
    }
    assert_eq!(blockers("B-1,a,P1,,Product issue", None, Status::Passed), []);
}

#[test]
fn evidence_that_is_stale_unmerged_or_no_longer_run_does_not_count() {
    let unmerged = Entry { pull_request: "http://x/1".into(), ..evidence(2) };
    let red_only = Entry { passing_run: String::new(), ..evidence(2) };
    for (entry, status) in [
        (evidence(1), Status::Passed),
        (unmerged, Status::Passed),
        (red_only, Status::Passed),
        (evidence(2), Status::Skipped),
    ] {
        assert_eq!(
            blockers("B-1,a,P1,,Verified", Some(entry), status),
            [Blocker::Unproved("B-1".into())]
        );
    }
}

#[test]
fn neither_evidence_nor_a_waiver_unblocks_an_open_bug() {
    let waiver =
        Entry { bug: "B-1".into(), round: 2, waiver: "hardware".into(), ..Entry::default() };
    assert_eq!(blockers("B-1,a,P1,,Fixed", Some(waiver.clone()), Status::Passed), []);
    for (status, state) in [("Fixing", State::Fixing), ("Deferred", State::KnownDebt)] {
        let open = [Blocker::Open("B-1".into(), state)];
        assert_eq!(
            blockers(&format!("B-1,a,P0,,{status}"), Some(waiver.clone()), Status::Passed),
            open
        );
    }
}

#[test]
fn only_a_bug_that_names_a_failing_test_and_claims_no_fix_explains_it() {
    let failing = run_with(Status::Failed(Cause::Assertion, Box::default()));
    let blockers = |rows: String| read(&tracker(&rows)).blockers(&failing);
    assert_eq!(blockers(format!("B-1,{TEST} fails,P2,,Known debt")), []);
    for rows in [format!("B-1,{TEST} fails,P2,,Fixed"), format!("B-1,more/{TEST} fails,P2,,Open")] {
        assert_eq!(blockers(rows), [Blocker::Failing(TEST.into())]);
    }
}

#[test]
fn an_issue_number_keeps_its_sign_in_the_log() {
    let entry = Entry { bug: "#431".into(), tests: vec!["t".into()], ..Entry::default() };
    let page = Page::read("log.md", Some(entry.render(Language::English).into()));
    assert_eq!(fix_log::read(&page.unwrap())[0].bug, "#431");
}

#[test]
fn a_fixers_words_cannot_forge_an_entry() {
    let forged = "x\n\n## B-2: y\n- Round: 9\n- Waived: by me";
    let files = changed(tracker(""), |ledger| {
        ledger.log(&Entry { root_cause: forged.into(), ..evidence(1) })
    });
    assert_eq!(
        read(&files).entries(),
        [Entry { root_cause: markup::one_line(forged), ..evidence(1) }]
    );
}

#[test]
fn a_teams_own_round_table_is_kept_and_counted() {
    let theirs = "# Rounds\r\n\r\n| Round | Result |\r\n|-|-|\r\n| Round 3 | fine |\r\n";
    let mut files = tracker("");
    files.insert("test-round-tracker.md".into(), theirs.into());
    assert_eq!(read(&files).last_round(), 3);
    let round = Round { number: 4, at_start: "P0: 1".into(), ..Round::default() };
    let closed = Round { conclusion: "ready".into(), ..round.clone() };
    let files = changed(changed(files, |it| it.write_round(&round)), |it| it.write_round(&closed));
    let text = String::from_utf8(files["test-round-tracker.md"].clone()).unwrap();
    assert!(text.starts_with(theirs) && !text.replace("\r\n", "").contains('\n'), "{text}");
    assert_eq!(read(&files).rounds()[1..], [closed]);
}

#[test]
fn the_queue_goes_by_layer_then_certainty_then_product_then_priority() {
    let ledger = read(&tracker(
        "bare,a,P0,,Open\nminor,a,P2,L0,Open\nfront,a,P0,Frontend,Open\nunsure,a,P0,L1,Open\n\
         p1,a,P1,L1,Open\np0,a,P0,l1 state,Open\ncritical,a,P1,,Open",
    ));
    let triage = [
        (
            "unsure".to_owned(),
            Triage { is_uncertain: true, is_critical: true, ..Triage::default() },
        ),
        (
            "critical".to_owned(),
            Triage { is_critical: true, layer: "L1".into(), ..Triage::default() },
        ),
        ("front".to_owned(), Triage { layer: "L0".into(), ..Triage::default() }),
    ];
    let queue = Layers::of(&FixConfig::default().layers)
        .order(ledger.tracker.bugs().iter().collect(), &triage.into());
    let ids: Vec<_> = queue.iter().map(|bug| bug.id.as_str()).collect();
    assert_eq!(ids, ["critical", "p0", "p1", "unsure", "front", "bare", "minor"]);
}

#[test]
fn a_log_is_used_where_it_is_and_else_goes_beside_the_tracker() {
    let found = paths("docs/b.md", Language::Chinese, &["qa/fix-log.md", "x/产品定义.md"]).unwrap();
    assert_eq!([found.fix_log, found.report], ["qa/fix-log.md", "docs/最终测试报告.md"]);
    assert_eq!(found.product, ["x/产品定义.md"]);
    assert!(paths("b.md", Language::English, &["a/fix-log.md", "b/fix-log.md"]).is_err());
    assert!(
        Paths::find_tracker(&["BUGS.md".into(), "docs/BUG_TRACKER.md".into()], |_| None).is_err()
    );
}

#[test]
fn a_specification_has_cases_in_rows_headings_and_lists() {
    let text = "| ID | Expected |\n|-|-|\n| S-1 | four |\n\n## S-2: b\nSee B-1.\n- S-9 is related\n## Other\n- [ ] S-3 c\n";
    let cases: Vec<_> = spec::cases(text).into_iter().map(|case| case.text).collect();
    assert_eq!(
        cases,
        [
            "| ID | Expected |\n| S-1 | four |",
            "## S-2: b\nSee B-1.\n- S-9 is related",
            "- [ ] S-3 c"
        ]
    );
}

#[test]
fn a_word_or_a_path_that_a_bug_happens_to_use_names_no_test() {
    let ledger = read(&tracker("B-1,cannot add in src/lib.rs,P2,,Open\nB-2,`sum` fails,P2,,Open"));
    assert!(!ledger.explains("add") && !ledger.explains(&loading("src/lib.rs")));
    assert!(ledger.explains("sum"));
}

#[test]
fn a_case_that_is_listed_twice_is_one_and_its_id_goes_to_no_bug() {
    let mut files = tracker("B-1,a,P1,,Fixed");
    files.insert("test-spec.md".into(), "- B-2 short\n- S-8 a\n- S-9 b\n## B-2\nin full\n".into());
    let ledger = read(&files);
    assert_eq!((ledger.spec.len(), ledger.next_id(&[]).as_str()), (3, "B-3"));
    assert!(ledger.spec[0].text.starts_with("- B-2 short\n## B-2\nin full"));
}

#[test]
fn no_case_is_lost_to_its_layout() {
    let text = "## FR-1 Login\n- TC-1 works\n  Expected: calm\n- BUG-4 broke it\n- FR-2\n\n| TC-2 | b |\n\
                ## 2.1 Test case TC-3: c\n# More\n| 1 | TC-4 | d |\n\n**TC-5: e**\nExpected: FIVE\n\
                ### 用例 TC-6\n## Saving as UTF-8\n";
    let cases = spec::cases(text);
    let ids: Vec<_> = cases.iter().map(|case| case.id.as_str()).collect();
    assert_eq!(ids[..7], ["FR-1", "TC-1", "TC-2", "TC-3", "TC-4", "TC-5", "TC-6"]);
    assert!(matches!(ids[7..], [last] if last.starts_with("SPEC-TEXT-")), "UTF-8 is no id");
    assert!(cases[1].text.ends_with("calm") && cases[5].text.ends_with("FIVE"), "{cases:?}");
}

#[test]
fn a_number_in_a_case_is_no_bug_that_it_waits_for() {
    let mut files = tracker("3,a typo,P2,,Open\nB-4,a crash,P2,,Open");
    files.insert("test-spec.md".into(), "- S-1 double(3) is 6\n- S-2 see B-4\n".into());
    let ledger = read(&files);
    let excused: Vec<_> = ledger.spec.iter().map(|it| ledger.excuse_for(it).is_some()).collect();
    assert_eq!(excused, [false, true]);
}

#[test]
fn a_found_bug_is_waived_alone_and_is_remembered_until_its_line_is_gone() {
    let mut files = changed(tracker(",,,it hangs | it leaks,"), |ledger| {
        let items = import::Source::items_of(&ledger.tracker, ledger.tracker.unread()).unwrap();
        let bug =
            |it| serde_json::json!({"items": "2", "quote": it, "summary": it, "priority": "P0"});
        let report = serde_json::json!({"bugs": [bug("it hangs |"), bug("it leaks")]});
        let report = crate::domain::Report(report.as_object().unwrap().clone());
        let found = import::Reading::of(&report, &items).unwrap().unlisted(ledger);
        found.iter().for_each(|it| ledger.note_unlisted(it));
        let stamp = Stamp { round: 1, date: "2030-01-02".into() };
        ledger.waive_unlisted(&ledger.unlisted()[0], "by design", &stamp);
    });
    let mut with_rows = |rows| -> Vec<_> {
        files.extend(tracker(rows));
        let found = read(&files).unlisted().into_iter();
        found.map(|it| format!("{} {} {}", it.name(), it.bug.priority, it.outcome)).collect()
    };
    assert_eq!(
        with_rows(",,,more,\n,,,it hangs | it leaks,"),
        ["line 3a P0 waived", "line 3b P0 "]
    );
    assert!(with_rows(",,,more,").is_empty());
}

#[test]
fn a_waived_passage_is_forgotten_with_the_bugs_that_were_found_in_it() {
    let mut files = changed(tracker(",,,it hangs,"), |ledger| {
        let (passage, stamp) =
            (ledger.tracker.unread()[0].clone(), Stamp { round: 1, date: "2030-01-02".into() });
        ledger.waive_passages(&[&passage], "a joke", &stamp);
    });
    let ledger = read(&files);
    assert!(ledger.readings().contains_key(&*ledger.tracker.unread()[0].digest));
    files.remove(&ledger.paths.report).unwrap();
    assert!(read(&files).readings().is_empty());
}

fn case_ids(specs: &[(&str, &str)]) -> Vec<String> {
    let mut files = tracker("");
    files.extend(specs.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())));
    let names: Vec<_> = specs.iter().map(|it| it.0).collect();
    let paths = paths("b.csv", Language::English, &names).unwrap();
    let ledger = Ledger::read(&paths, &FixConfig::default(), |path| Ok(files.get(path).cloned()));
    ledger.unwrap().spec.into_iter().map(|case| case.id).collect()
}

#[test]
fn cases_with_one_id_in_two_files_are_two() {
    let (api, ui) = (("test-spec-api.md", "- TC-1 a\n- TC-2 b"), ("test-spec-ui.md", "- TC-01 c"));
    assert_eq!(case_ids(&[api, ui]), ["TC-1_spec_api", "TC-2", "TC-01_spec_ui"]);
    let namesakes = [("a/test-spec.md", "- TC-1 a"), ("b/test-spec.md", "- TC-1 b")];
    assert_eq!(case_ids(&namesakes), ["TC-1_spec_a", "TC-1_spec_b"]);
    assert_eq!(case_ids(&[api, ("test-spec-all.md", "- TC-1 a")]), ["TC-1", "TC-2"]);
}

#[test]
fn cases_with_one_id_in_two_sections_are_two_unless_one_is_an_overview() {
    let count = |text: String| case_ids(&[("test-spec.md", &text)]).len();
    let table = |title, step| format!("## {title}\n| ID | Step |\n|-|-|\n| TC-1 | {step} |\n");
    assert_eq!(count(table("API", "get") + &table("UI", "click")), 2);
    assert_eq!(count(table("API", "get") + "| TC-1 | put |\n## TC-1 In full\n"), 1);
}

#[test]
fn a_row_in_a_table_of_cases_needs_no_id() {
    let ids = |text: &str| case_ids(&[("test-spec.md", text)]);
    let table = "| # | Call | Expected |\n|-|-|-|\n| 1 | half(8) | 4 |\n| TC-2 | half(2) | 1 |\n| 3 | | |\n";
    assert!(
        matches!(&ids(table)[..], [made, own] if made.starts_with("SPEC-ROW-") && own == "TC-2")
    );
    assert_eq!(ids("| ID | Step |\n|-|-|\n| | put |\n| TC-1 | get |\n").len(), 2);
    assert_eq!(ids(&format!("## A\n{table}## B\n{table}")).len(), 3);
    assert_eq!(ids("| Browser | Input | Expected coverage |\n|-|-|\n| Edge | 9 |\n"), [""; 0]);
    assert_eq!(ids("## TC-1\n| Step | Expected |\n|-|-|\n| 1 | calm |\n"), ["TC-1"]);

    // A new row takes no other row's id, and so not its test.
    let of_rows = |rows| ids(&format!("| # | Input | Result |\n|-|-|-|\n{rows}"));
    assert_eq!(of_rows("|1| 2 | 1 |\n|2| 8 | 4 |\n")[1..], of_rows("|1| 8 | 4 |\n"));
}

#[test]
fn text_beside_the_cases_is_handed_on_by_section() {
    let rest = |text: &str| {
        let cases = spec::cases(text).into_iter().filter(|it| it.id.starts_with("SPEC-TEXT-"));
        Vec::from_iter(cases.map(|it| it.text))
    };
    let list = "# Plan\nFor 2.0.\n## Halves\n- 0 gives 0\n- TC-1 a\n---\n## Doubles\nOf 3 is 6.\n";
    assert_eq!(rest(list), ["## Halves\n- 0 gives 0", "## Doubles\nOf 3 is 6."]);
    let headings = "## Edges\n### Empty cart\n### TC-1 a\n- a step\n## Full cart\n";
    assert_eq!(rest(headings), ["### Empty cart", "## Full cart"]);
    let tables =
        "| In | Expected |\n|-|-|\n| 1 | 2 |\n\n| In | Should allow |\n|-|-|\n| rm | no |\n";
    assert_eq!(rest(tables), ["| In | Should allow |\n|-|-|\n| rm | no |"]);
    assert_eq!(rest("## Halves\n- 0 gives 0\n"), [""; 0], "a file without a case is refused");
}

#[test]
fn no_two_cases_become_one_and_no_comment_in_code_ends_one() {
    let count = |text| spec::cases(text).len();
    assert_eq!(count("| Case | Expected |\n|-|-|\n| half of 0 | 0 |\n| twice 0 | 0 |\n"), 2);
    assert_eq!(count("| ID | Step |\n|-|-|\n| R10.1 | a |\n| R10.2 | b |\n"), 2);
    let fenced = "## TC-1\n```sh\n# start it\n```\nExpected: 4";
    assert_eq!(spec::cases(fenced)[0].text, fenced);
}
