use serde_json::json;

use super::source::LONGEST_ITEM;
use super::*;
use crate::config::FixConfig;
use crate::document::Language;
use crate::document::ledger::Paths;
use crate::document::tracker::{Stamp, Tracker};

const NOTES: &str = "# Notes\r\n\r\n- [ ] the total is 0 | empty\r\n  - for two items\r\n\
                     - [ ] OLD-7 login hangs\r\n---\r\n- [x] a typo\r\n";

fn items(text: &str) -> Vec<Item> {
    Source::read("notes.md", Ok(text.as_bytes())).unwrap().items()
}

fn report(value: &Value) -> Report {
    Report(value.as_object().unwrap().clone())
}

fn honest() -> Value {
    json!({
        "bugs": [
            {"items": "3-4", "quote": "total is 0 | empty", "summary": "No total", "id": "MADE-1"},
            {"items": [5], "quote": "login  hangs", "summary": "Hang", "id": "OLD-7", "priority": "P0"},
        ],
        "left_out": [{"items": "1, 6-7", "why": "a title, and done"}],
    })
}

fn filed(ledger: &mut Ledger, said: &Value, items: &[Item]) -> Vec<String> {
    let mut reading = Reading::of(&report(said), items).unwrap();
    reading.pass_over_known(ledger, "notes.md");
    let (bugs, stamp) = (reading.new_bugs(ledger, "notes.md"), Stamp { round: 0, date: "".into() });
    bugs.iter().for_each(|bug| ledger.file(bug, &stamp).unwrap());
    bugs.iter().map(|bug| format!("{} {}", bug.id, bug.priority)).collect()
}

fn empty_ledger() -> Ledger {
    let (config, paths) = (FixConfig::default(), Paths::around("BUGS.md", Language::English, &[]));
    let tracker = Tracker::empty("BUGS.md", &config).unwrap().bytes();
    let file = |path: &str| Ok((path == "BUGS.md").then(|| tracker.clone()));
    Ledger::read(&paths.unwrap(), &config, file).unwrap()
}

#[test]
fn a_reading_that_drops_swallows_or_invents_is_refused() {
    let faults = [
        ("/left_out/0/items", json!("1"), "account for these items: 7"),
        ("/left_out/0/why", json!(""), "no `why`"),
        ("/bugs/0/items", json!("3-5"), "run on into 5"),
        ("/bugs/0/items", json!("4-3"), "names no item"),
        ("/bugs/0/items", json!("3-4, 99"), "names no item"),
        ("/bugs/0/quote", json!("login hangs"), "needs a `quote`"),
        ("/bugs/0/quote", json!("the"), "needs a `quote`"),
        ("/bugs/0/quote", json!(null), "needs a `quote`"),
        ("/bugs/0/summary", json!(" "), "no `summary`"),
        ("/bugs", json!("two"), "list of objects"),
    ];
    for (place, value, words) in faults {
        let mut said = honest();
        *said.pointer_mut(place).unwrap() = value;
        let fault = Reading::of(&report(&said), &items(NOTES)).err().unwrap_or_default();
        assert!(fault.contains(words), "{place}: {fault}");
    }
}

#[test]
fn a_bug_keeps_an_id_that_the_source_gives_and_is_filed_once() {
    let (mut ledger, items) = (empty_ledger(), items(NOTES));
    assert_eq!(filed(&mut ledger, &honest(), &items), ["BUG-001 P1", "OLD-7 P0"]);
    assert_eq!(ledger.next_id(&[]), "BUG-002");
    assert!(ledger.tracker.bugs()[0].entry.contains("notes.md, line 3: \"total is 0 | empty\""));
    assert!(filed(&mut ledger, &honest(), &items).is_empty());
}

#[test]
fn a_later_bug_is_not_taken_for_a_filed_one_with_its_words_or_its_id() {
    let mut ledger = empty_ledger();
    let bug = |item, quote| json!({"items": item, "quote": quote, "summary": "A", "id": "BUG-001"});
    let first = json!({"bugs": [bug(1, "does not work")]});
    assert_eq!(filed(&mut ledger, &first, &items("- crop does not work")), ["BUG-001 P1"]);

    let grown = items("- crop does not work\n- zoom does not work\n- BUG-001 login hangs");
    let second = json!({
        "bugs": [bug(2, "does not work"), bug(3, "login hangs")],
        "left_out": [{"items": 1, "why": "filed"}],
    });
    assert_eq!(filed(&mut ledger, &second, &grown), ["BUG-002 P1", "BUG-003 P1"]);
}

#[test]
fn each_issue_of_an_export_is_an_item_under_its_number() {
    let items = items(
        r#"[{"body":"says \"no\"\r\nand stops","number":431,"title":"Crash"},{"number":9,"title":"Wish"}]"#,
    );
    let bug = |items| json!({"items": items, "quote": "\"no\" and stops", "summary": "Crash"});
    let swallowed = Reading::of(&report(&json!({"bugs": [bug("1-2")]})), &items);
    assert!(swallowed.is_err_and(|fault| fault.contains("run on into 2")));
    let said = json!({"bugs": [bug("1")], "left_out": [{"items": 2, "why": "a wish"}]});
    assert_eq!(filed(&mut empty_ledger(), &said, &items), ["#431 P1"]);
}

#[test]
fn no_row_of_a_sheet_and_no_end_of_a_long_line_can_be_lost() {
    let sheet = Source::read("a.CSV", Ok(&b"crash on save,\"first\nsecond\"\nslow start,x\n"[..]));
    let bug = |items| json!({"bugs": [{"items": items, "quote": "crash on save", "summary": "A"}]});
    let fault = |said| Reading::of(&report(&said), &sheet.as_ref().unwrap().items()).err().unwrap();
    assert!(fault(bug("1-3")).contains("run on into 3"));
    assert_eq!(fault(bug("1-2")), "does not account for these items: 3");

    let line = "é".repeat(LONGEST_ITEM) + "end";
    let parts: Vec<_> = items(&line).into_iter().map(|item| item.text).collect();
    assert!(parts.concat() == line && parts.iter().all(|part| part.len() <= LONGEST_ITEM));
}

#[test]
fn a_nested_or_long_record_is_shown_whole() {
    let issue = |number| json!({"number": number, "title": "A", "labels": [{"a": 1}, {"a": 2}]});
    let ids = |export: Value| -> Vec<_> {
        items(&export.to_string()).into_iter().map(|it| it.id.unwrap_or_default()).collect()
    };
    assert_eq!(ids(json!([[issue(1), issue(2)], [issue(3)], []])), ["#1", "#2", "#3"]);
    assert_eq!(ids(json!([{"project": "x", "bugs": [issue(1), issue(2)]}])), ["", "#1", "#2"]);
    assert_eq!(ids(json!({"data": {"nodes": [issue(1), issue(2)]}})), ["#1", "#2"]);
    assert_eq!(ids(json!([["B-1", "it hangs"], ["B-2", "it leaks"]])).len(), 2);

    let body = "frame\n".repeat(3000) + "KeyError: total";
    let long = items(&json!([{"number": 7, "body": body}]).to_string());
    assert!(long.iter().all(|it| it.text.len() <= LONGEST_ITEM));
    let said = json!({"bugs": [{"items": 1, "quote": "KeyError: total", "summary": "A"}]});
    let mut ledger = empty_ledger();
    assert_eq!(filed(&mut ledger, &said, &long), ["#7 P1"]);
    assert!(ledger.tracker.bugs()[0].entry.contains("notes.md, item 1"));
}

#[test]
fn an_issue_whose_number_the_tracker_uses_gets_another_and_is_filed_once() {
    let mut ledger = empty_ledger();
    let tracker = b"|ID|Summary|Status|Notes|\n|-|-|-|-|\n|1|old|Open||\n";
    ledger.tracker = Tracker::read("BUGS.md", tracker, &FixConfig::default()).unwrap();
    let items = items(r#"[{"number":1,"title":"it hangs"},{"number":2,"title":"it leaks"}]"#);
    let bug = |item, quote| json!({"items": item, "quote": quote, "summary": "A"});
    let said = json!({"bugs": [bug(1, "it hangs"), bug(2, "it leaks")]});
    assert_eq!(filed(&mut ledger, &said, &items), ["3 P1", "#2 P1"]);
    assert!(filed(&mut ledger, &said, &items).is_empty());
}

#[test]
fn an_id_that_cannot_be_kept_stays_in_the_notes() {
    let mut ledger = empty_ledger();
    let said =
        json!({"bugs": [{"items": 1, "quote": "context is lost", "summary": "A", "id": "O1"}]});
    assert_eq!(filed(&mut ledger, &said, &items("### O1 — context is lost")), ["BUG-001 P1"]);
    assert!(ledger.tracker.bugs()[0].entry.contains("line 1 (there O1)"));
}
