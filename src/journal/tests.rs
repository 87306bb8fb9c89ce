use std::fs;

use serde_json::json;

use super::*;
use crate::config::Config;
use crate::testing::folder_with;

struct Nobody;

impl Watcher for Nobody {
    fn event(&self, _: &Event) {}
    fn activity(&self, _: &str) {}
    fn remark(&self, _: &str) {}
    fn beside(&self, _: &str) -> Box<dyn Watcher> {
        Box::new(Self)
    }
}

fn journal_with_two_steps(folder: &Path) -> Journal<'static> {
    let heading = Heading {
        format: FORMAT,
        version: VERSION,
        command: "tdd".into(),
        title: "t".into(),
        plan: Value::Null,
        settings: Value::Null,
        is_batch: false,
        parent: None,
    };
    let journal = Journal::create(folder, heading, &Nobody).unwrap();
    journal.step::<_, Error>("first", || Ok(1)).unwrap();
    journal.step::<_, Error>("second", || Ok(2)).unwrap();
    journal
}

#[test]
fn a_torn_last_line_is_dropped_and_its_step_runs_again() {
    let folder = folder_with(&[]);
    drop(journal_with_two_steps(folder.path()));
    let path = folder.path().join(record::JOURNAL);
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 9]).unwrap();

    let journal = Journal::open(folder.path(), &Nobody).unwrap();
    assert_eq!(journal.step::<_, Error>("first", || Ok(10)).unwrap(), 1);
    assert_eq!(journal.step::<_, Error>("second", || Ok(20)).unwrap(), 20);
    assert_eq!(
        Record::read(folder.path()).unwrap().unwrap().length,
        path.metadata().unwrap().len()
    );
}

#[test]
fn damage_before_the_end_is_an_error_with_its_line() {
    let folder = folder_with(&[]);
    drop(journal_with_two_steps(folder.path()));
    let path = folder.path().join(record::JOURNAL);
    fs::write(&path, fs::read_to_string(&path).unwrap().replacen("\"first\"", "7", 1)).unwrap();
    assert_eq!(Record::read(folder.path()).unwrap_err().line, Some(2));
}

#[test]
fn a_run_has_one_writer() {
    let folder = folder_with(&[]);
    let _first = journal_with_two_steps(folder.path());
    assert!(Journal::open(folder.path(), &Nobody).is_err());
    assert!(Record::read(folder.path()).unwrap().unwrap().is_at_work());
}

fn add_lines(folder: &Path, entries: &[Value]) {
    let mut file = File::options().append(true).open(folder.join(record::JOURNAL)).unwrap();
    for entry in entries {
        writeln!(file, "{}", json!({"at": Timestamp::now(), "entry": entry})).unwrap();
    }
}

#[test]
fn unknown_kinds_are_passed_over_and_a_finding_outlives_its_code() {
    let folder = folder_with(&[]);
    drop(journal_with_two_steps(folder.path()));
    let note = json!({"noted": {"code": "dropped-since", "message": "WORDS", "hint": ""}});
    let step = json!({"step": "third", "value": 3, "events": [{"mused": {}}, "sighed", note]});
    let entries =
        [json!({"dreamt": [1]}), json!({"happened": {"mused": 1}}), json!({"finished": step})];
    add_lines(folder.path(), &entries);
    add_lines(folder.path(), &entries[..1]);

    let record = Record::read(folder.path()).unwrap().unwrap();
    let known: Vec<_> = record.events().filter(|it| !matches!(it, Event::Unknown(_))).collect();
    assert!(matches!(known[..], [Event::Noted(note)] if note.message == "WORDS"), "{known:?}");
    assert_eq!(record.length, folder.path().join(record::JOURNAL).metadata().unwrap().len());
}

#[test]
fn settings_are_read_without_the_keys_that_were_dropped() {
    let stored = json!({
        "gone": 1,
        "test": {"timeout": "5s", "suites": {"a": {"gone": 1}, "b": {"gone": 2, "root": "b"}}},
        "checks": {"timeout": "1s"},
    });
    let config: Config = stored::read(&stored).unwrap();
    assert_eq!(config.test.timeout.as_secs(), 5);
    assert_eq!(config.test.suites["b"].root.as_deref(), Some("b"));
    assert!(stored::read::<Config>(&json!({"sandbox": "?"})).unwrap_err().contains("sandbox"));
}
