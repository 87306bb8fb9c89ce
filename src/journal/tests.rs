use std::fs;

use super::*;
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
    fs::write(&path, fs::read_to_string(&path).unwrap().replacen("began", "?", 1)).unwrap();
    assert_eq!(Record::read(folder.path()).unwrap_err().line, Some(2));
}

#[test]
fn a_run_has_one_writer() {
    let folder = folder_with(&[]);
    let _first = journal_with_two_steps(folder.path());
    assert!(Journal::open(folder.path(), &Nobody).is_err());
    assert!(Record::read(folder.path()).unwrap().unwrap().is_at_work());
}
